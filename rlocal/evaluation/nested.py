"""Choosing among settings by cross-validation, as a step that is itself done in each fold.

References
----------
- Varma, S. and Simon, R. (2006). Bias in error estimation when using cross-validation for model
  selection. BMC Bioinformatics, 7, 91.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints, blocks
from rlocal._support.messages import SampleError
from rlocal.evaluation.learners import Learner, Refit, SplitsItsRows
from rlocal.evaluation.plan import SplitPlan
from rlocal.evaluation.prediction_error import held_out_errors
from rlocal.evaluation.retuning import smoother_rivals
from rlocal.evaluation.scoring import Scorer
from rlocal.losses.mean_loss import MeanLoss, best_position
from rlocal.models.model import Model
from rlocal.neighbors.specification import Knn
from rlocal.random.stream import stream_for
from rlocal.resampling.running import Runner

_MOST_CELLS = 2**24  # of the predictions of one search
_FOLDS_OF_GROUPS = 5


def sharing_searches(
    learners: Sequence[Learner], scheme_count: int
) -> Iterator[tuple[Learner, list[tuple[int, int]]]]:
    """Learners that stand for all of them, each with the positions that its variants serve.

    Those that differ only in k become one, whose search at the largest k serves the rest.
    """
    families: dict[Any, dict[int, int]] = {}
    for position, learner in enumerate(learners):
        specification = learner.specification if type(learner) is Refit else None
        is_knn = isinstance(specification, Knn) and specification.index != "projection"
        if (
            isinstance(learner, Refit)
            and is_knn
            and checks.is_number(k := vars(specification)["k"])
        ):
            others = (v for name, v in vars(specification).items() if name != "k")
            key = id(learner.frame), *(v if np.isscalar(v) else id(v) for v in others)
            families.setdefault(key, {})[position] = int(k)
        else:
            yield learner, [(position, 0)]
    for family in families.values():
        first: Any = learners[next(iter(family))]
        n = first.rows.size
        ks = np.unique(list(family.values()))
        # A k that some training rows cannot supply must not take the others down with it.
        shared, alone = ks[ks <= n // 4], ks[ks > n // 4]
        most = _MOST_CELLS // (n * first.shape[1] * min(scheme_count, 20))
        for some in [*(shared[block] for block in blocks(shared.size, most)), *alone[:, None]]:
            specification = replace(first.specification, k=int(some[-1]))
            variants = {k: variant for variant, k in enumerate(some.tolist())}
            served = [(position, variants[k]) for position, k in family.items() if k in variants]
            yield replace(first, specification=specification, ks=some), served


def best_of(means: Sequence[MeanLoss]) -> int:
    """The first with the least error, among those that predict the most rows."""
    return best_position(np.array([m.error for m in means]), np.array([m.n for m in means]))


def chosen_by_splits(rivals: Sequence[Learner], scorer: Scorer, plan: SplitPlan) -> int:
    """The best of some learners. The splits take nothing from the user's stream."""
    scheme = plan.scheme()
    means = [MeanLoss.of(np.empty(0))] * len(rivals)
    for learner, served in sharing_searches(rivals, scheme.count):
        try:
            estimates = held_out_errors(learner, scorer, scheme, stream_for(0), Runner())
        except SampleError:
            continue
        for position, variant in served:
            means[position] = scorer.mean(estimates[variant].losses)
    if not any(mean.n for mean in means):
        raise SampleError("No setting can be fitted to a part of these rows. Give more data.")
    return best_of(means)


@dataclass(frozen=True, eq=False)
class BestSetting(Learner):
    """What `tune` does: fit the one of the `rivals` that is best on splits of the training rows.

    `then` are the specifications of any editing or condensing that follows the choice.
    """

    rivals: tuple[Learner, ...]
    scorer: Scorer
    plan: SplitPlan
    then: tuple[Any, ...] = ()

    @property
    @override
    def shape(self) -> tuple[int, int]:
        return self.rivals[0].shape

    @override
    def take(self, rows: Ints) -> "BestSetting":
        rivals = tuple(rival.take(rows) for rival in self.rivals)
        return BestSetting(rivals, self.scorer.take(rows), self.plan.take(rows), self.then)

    @override
    def predict(self, training: Ints, at: Ints) -> Floats:
        inner = self.take(np.unique(training))
        best = chosen_by_splits(inner.rivals, inner.scorer, inner.plan)
        winner: Any = self.rivals[best]
        for thinning in self.then:
            winner = replace(winner, specification=replace(thinning, parent=winner.specification))
        return winner.predict(training, at)


@dataclass(frozen=True, eq=False, kw_only=True)
class TunedByGroups(Refit):
    """A fit whose k or bandwidths are chosen by leaving out whole `groups`, not single rows."""

    groups: Ints
    scorer: Scorer

    @override
    def take(self, rows: Ints) -> "TunedByGroups":
        return replace(
            self, rows=self.rows[rows], groups=self.groups[rows], scorer=self.scorer.take(rows)
        )

    @override
    def fit(self, training: Ints) -> Model:
        distinct = np.unique(training)
        plan = SplitPlan(self.rows.size, count=_FOLDS_OF_GROUPS, groups=self.groups).take(distinct)
        own = self.specification_for(self.rows[distinct])
        if isinstance(own, SplitsItsRows) and plan.n_units > 1:
            scheme = plan.scheme()
            sets = [scheme.split(each).training for each in scheme.resamples(stream_for(0))]
            own = own.with_training_sets(sets)
        model = own.fit(self.frame.take(self.rows[distinct]))
        specifications = smoother_rivals(model) if plan.n_units > 1 else []
        if not specifications and distinct.size == training.size:
            return model
        best = model.tuned_specification
        if specifications:
            rows = self.rows[distinct]
            rivals = [
                Refit(each, self.frame, rows, self.inputs, 0, False) for each in specifications
            ]
            best = specifications[chosen_by_splits(rivals, self.scorer.take(distinct), plan)]
        return best.fit(self.frame.take(self.rows[training]))
