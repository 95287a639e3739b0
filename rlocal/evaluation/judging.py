"""What `cv`, `tune` and `compare` share: some learners, judged on the same rows and splits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats, Ints
from rlocal._support.messages import counted, quietly
from rlocal.evaluation.learners import Learner, Refit, SplitsItsRows
from rlocal.evaluation.nested import BestSetting, TunedByGroups, sharing_searches
from rlocal.evaluation.plan import SplitPlan
from rlocal.evaluation.prediction_error import ErrorEstimate, error_632_plus, held_out_errors
from rlocal.evaluation.retuning import smoother_rivals, traced_selector
from rlocal.evaluation.scoring import Scorer
from rlocal.frames.frame import ModelFrame
from rlocal.losses.mean_loss import MeanLoss
from rlocal.models.case_weights import are_counts
from rlocal.models.class_report import prior_text
from rlocal.models.model import Model
from rlocal.neighbors.model import KnnFit
from rlocal.random.stream import Stream
from rlocal.resampling.running import run_job

_TRACED = (
    "The bandwidths are those that a selector finds on these rows, so each fold chose its own."
)
_RETUNED = "The model came from tune(), so each fold chose its own setting."
_BY_GROUPS = (
    "Each fold chose k or the bandwidths by leaving out whole groups. The model that was passed "
    "left out single rows, and may smooth too little: the error is that of this result's fit."
)
_BY_ROWS = (
    "Each fold tuned the model in its own way, which knows nothing of groups=. The error holds, "
    "but more smoothing may lower it."
)


class Entrant(NamedTuple):
    """A way to fit some rows of a `frame`, and how its predictions are scored."""

    learner: Learner
    scorer: Scorer
    frame: ModelFrame
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, fit: Model, loss: Any, with_probabilities: bool = False) -> "Entrant":
        """All that led to `fit`, as far as it can be traced."""
        scorer = Scorer.of(fit, loss)
        refit = Refit.of(fit, with_probabilities or scorer.judges_probabilities, scorer.loss)
        if found := fit.choice and fit.choice.search_for(fit):
            search, rows = found
            learner = _with_probabilities(search, refit.n_classes)
            return cls(learner, scorer.take(rows), refit.frame.keeping(rows), (_RETUNED,))
        if isinstance(fit, KnnFit) and fit.parent:
            parent = cls.of(fit.parent, loss, with_probabilities)
            if isinstance(tuned := parent.learner, BestSetting):
                then = (*tuned.then, fit.specification)
                return parent._replace(learner=replace(tuned, then=then))
        return cls(refit, scorer, refit.frame).selecting(traced_selector(fit))

    def selecting(self, selector: Any) -> "Entrant":
        """With any selector in the place of its fixed bandwidths."""
        refit: Any = self.learner
        if selector is None:
            return self
        specification = replace(refit.specification, bandwidth=selector)
        learner = replace(refit, specification=specification, chooses=True)
        return self._replace(learner=learner, notes=(_TRACED,))

    def take(self, rows: Ints) -> "Entrant":
        """On some of its rows."""
        if np.array_equal(rows, np.arange(self.scorer.n)):
            return self
        learner, scorer = self.learner.take(rows), self.scorer.take(rows)
        return Entrant(learner, scorer, self.frame.keeping(rows), self.notes)

    def respecting(self, groups: Ints, fit: Model) -> "Entrant":
        """With its own tuning, by the loss of `fit`, done by leaving out whole groups."""
        learner = self.learner
        if isinstance(learner, BestSetting):
            plan = replace(learner.plan, groups=groups, folds=None, has_copies=False)
            return self._replace(learner=replace(learner, plan=plan))
        if not (isinstance(learner, Refit) and learner.chooses):
            return self
        if not validates_itself(learner, fit):
            return self._replace(notes=(*self.notes, _BY_ROWS))
        scorer = Scorer.of(fit, None).take(learner.rows)
        by_groups = TunedByGroups(**vars(learner), groups=groups, scorer=scorer)
        return self._replace(learner=by_groups, notes=(*self.notes, _BY_GROUPS))


def validates_itself(learner: Refit, fit: Model) -> bool:
    """Whether the learner's choice is one that whole groups can make."""
    if isinstance(own := learner.specification, SplitsItsRows):
        return own.with_training_sets([learner.rows]) is not own
    return bool(smoother_rivals(replace(fit, specification=learner.specification)))


def _with_probabilities(learner: Any, n_classes: int) -> Any:
    if isinstance(learner, BestSetting):
        rivals = tuple(_with_probabilities(rival, n_classes) for rival in learner.rivals)
        return replace(learner, rivals=rivals)
    return replace(learner, n_classes=max(n_classes, learner.n_classes))


def as_cases(fit: Model) -> Model:
    """The model that is judged, with a row for each case, and any record of its tuning."""
    cases = getattr(fit, "judged_as", fit).as_cases()
    return cases if cases is fit else cases.chosen_by(fit.choice)


def is_of_counts(fit: Model, cases: Model) -> bool:
    """Whether its `cases` came from a table of counts."""
    return cases is not fit and are_counts(fit.training_frame.weights)


def common_rows(frames: Sequence[ModelFrame]) -> list[Ints]:
    """Where each frame has the rows that all have, in the order of the first."""
    first = frames[0]
    if all(frame.index.equals(first.index) for frame in frames if frame is not first):
        return [np.arange(len(first))] * len(frames)
    is_labelled = all(frame.index.is_unique for frame in frames)
    keys = [frame.index if is_labelled else _numbered(frame.rows) for frame in frames]
    shared = reduce(lambda kept, other: kept[kept.isin(other)], keys)
    if shared.size < 2:
        raise ValueError("The models have no rows in common. Fit them all to the same data.")
    return [key.get_indexer(shared) for key in keys]


def _numbered(rows: Ints) -> pd.Index:
    """A row that stands for several cases is there once for each."""
    return pd.MultiIndex.from_arrays([rows, pd.Series(rows).groupby(rows).cumcount()])


def have_same_truth(one: Entrant, other: Entrant) -> bool:
    """Whether two entrants on the same rows predict the same values, under one kind of loss."""
    first, second = one.scorer, other.scorer
    if first.label != second.label or len(first.responses) != len(second.responses):
        return False
    if first.classes and second.classes:  # however the classes are labelled and ordered
        return np.array_equal(*(pd.factorize(c.codes)[0] for c in (first.classes, second.classes)))
    if not first.responses:
        values = [np.sort(each.frame.matrix(), axis=1) for each in (one, other)]
        return np.array_equal(values[0], values[1], equal_nan=True)
    return np.array_equal(first.truth, second.truth)


class Verdict(NamedTuple):
    """The held-out rows of one entrant, and their `mean` loss."""

    estimate: ErrorEstimate
    mean: MeanLoss
    notes: tuple[str, ...]

    @property
    def caution(self) -> str | None:
        """About rows that could not be predicted."""
        if not (n_failed := self.estimate.n_failed):
            return None
        return (
            f"{counted(n_failed, 'row')} of {n_failed + self.mean.n} could not be predicted from "
            "the others, as when a level is theirs alone, their class has too few, or no other row "
            "is near. The error is that of the rest."
        )


@dataclass(frozen=True, eq=False)
class Trial:
    """Entrants on the same rows, of which `n_dropped` more were dropped for missing values."""

    entrants: tuple[Entrant, ...]
    plan: SplitPlan
    n_dropped: int

    @property
    def title(self) -> str:
        """The name of the method."""
        return "The .632+ bootstrap" if self.plan.method == "boot632+" else self.plan.scheme().title

    def verdicts(self, stream: Stream, n_jobs: int) -> Iterator[tuple[int, Verdict]]:
        """One for each entrant, with its position. Each gets the same splits."""
        scheme = self.plan.scheme()
        start = stream.copy()
        learners = [entrant.learner for entrant in self.entrants]
        for learner, served in sharing_searches(learners, scheme.count):
            scorer = self.entrants[served[0][0]].scorer
            if self.plan.method == "boot632+" and scorer.loss is None:
                raise ValueError(
                    "method='boot632+' is for predictions of a response. For a density, use "
                    "'kfold'."
                )
            stream.state = start.state.copy()
            with quietly():
                job = partial(held_out_errors, learner, scorer, scheme, stream)
                estimates, runner = run_job(job, stream, n_jobs)
                every_row = np.arange(scorer.n)
                is_blended = self.plan.method == "boot632+"
                fitted = learner.predict(every_row, every_row) if is_blended else None
            for position, variant in served:
                estimate = estimates[variant]
                mean = self.mean_loss(estimate.losses, estimate)
                if fitted is not None:
                    mean = mean._replace(
                        error=error_632_plus(mean.error, scorer, fitted[:, variant])
                    )
                notes = (*self.entrants[position].notes, *runner.notes)
                yield position, Verdict(estimate, mean, notes)

    def mean_loss(self, losses: Floats, estimate: ErrorEstimate) -> MeanLoss:
        """The rows of a group, or of a block after a rolling origin, are not independent."""
        is_in_blocks = self.plan.method == "rolling" and estimate.last_split.max() > 0
        groups = estimate.last_split if is_in_blocks else self.plan.groups
        mean = self.entrants[0].scorer.mean(losses, groups)
        if not mean.n:
            raise ValueError(
                "No row could be predicted from the others, as when each has a level of its own or "
                "a radius holds no neighbours. Change the model."
            )
        return mean

    def facts(self, n_judged: int) -> dict[str, str]:
        """The lines of a printout about the rows."""
        plan = self.plan
        dropped = f" ({self.n_dropped} more dropped for missing values)" if self.n_dropped else ""
        facts = {"Rows": f"{plan.n}{dropped}"}
        if n_judged < plan.n:
            facts["Rows predicted"] = str(n_judged)
        if len(plan.periods):
            ends = pd.Index([plan.periods[plan.n_training], plan.periods[-1]]).astype(str)
            facts["Periods predicted"] = " to ".join(map(str, ends))
        scorer = self.entrants[0].scorer
        if any(column.is_time for column in scorer.responses):
            facts["Unit of time"] = "days"
        if scorer.weights is not None:
            facts["Weights"] = "sampling weights"
        if scorer.prior is not None and scorer.classes:
            prior = pd.Series(scorer.prior, list(scorer.classes.levels))
            facts["Classes weighted as"] = prior_text(prior)
        if plan.has_copies:
            facts["Copies"] = f"held out together, as only {plan.n_units} rows are distinct"
        elif plan.has_groups:
            facts["Groups"] = f"{plan.n_units}, each held out whole"
        return facts


def _weighted_alike(entrants: list[Entrant]) -> list[Entrant]:
    """All are judged under the prior that those with one share, and under any sampling weights."""
    scorers = [entrant.scorer for entrant in entrants]
    all_weights = [
        each.weights / each.weights.mean() for each in scorers if each.weights is not None
    ]
    if not all(np.allclose(each, all_weights[0]) for each in all_weights):
        raise ValueError("The models have different weights, so no one error suits them all.")
    # By row, as the models may have their levels in different orders.
    priors = [s.prior[s.classes.codes] for s in scorers if s.prior is not None and s.classes]
    is_shared = bool(priors) and all(np.allclose(each, priors[0]) for each in priors)
    alike = []
    for entrant, scorer in zip(entrants, scorers, strict=True):
        prior = None
        if is_shared and scorer.classes:
            prior = np.zeros(len(scorer.classes.levels))
            prior[scorer.classes.codes] = priors[0]
        weights = all_weights[0] if all_weights else None
        alike.append(entrant._replace(scorer=replace(scorer, prior=prior, weights=weights)))
    return alike


def trial_of(
    fits: Sequence[Model], entrants: Sequence[Entrant], are_counted: bool, **splitting: Any
) -> tuple[Trial, list[Ints]]:
    """The trial on the rows that all the entrants have, and where those are in each.

    Rows that `are_counted` came from a table of counts, so that equal ones are no copies.
    """
    rows = common_rows([entrant.frame for entrant in entrants])
    n_given = max(len(fit.training_frame) + fit.training_frame.n_omitted for fit in fits)
    entrants = [entrant.take(own) for entrant, own in zip(entrants, rows, strict=True)]
    entrants = _weighted_alike(entrants)
    plan = SplitPlan.read(entrants[0].frame, **splitting)
    if not are_counted:
        widest = max((entrant.frame for entrant in entrants), key=lambda each: len(each.predictors))
        plan = plan.with_copies_together(widest)
    if plan.has_groups and plan.groups is not None:
        pairs = zip(entrants, fits, strict=True)
        entrants = [entrant.respecting(plan.groups, fit) for entrant, fit in pairs]
    return Trial(tuple(entrants), plan, n_given - plan.n), rows
