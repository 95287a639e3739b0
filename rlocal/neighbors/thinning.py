r"""Keeping only some training rows of a k-NN classifier, under any metric.

Notes
-----
Wilson's editing removes noise. It keeps the rows that the other rows classify correctly:

.. math:: E = \{i : \hat y^{(-i)}(x_i) = y_i\}

Hart's condensing removes rows that the boundary does not need. It finds a small consistent subset
:math:`S`, whose 1-NN rule has :math:`\hat y_S(x_i) = y_i` for every training row.

References
----------
- Wilson, D. L. (1972). Asymptotic properties of nearest neighbor rules using edited data. *IEEE
  Transactions on Systems, Man, and Cybernetics*, 2, 408-421.
- Hart, P. E. (1968). The condensed nearest neighbor rule. *IEEE Transactions on Information
  Theory*, 14, 515-516.
- Angiulli, F. (2005). Fast condensed nearest neighbor rule. *Proceedings of the 22nd International
  Conference on Machine Learning*, 25-32.
"""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np
from typing_extensions import override

from rlocal._engine.search.choice import build_index
from rlocal._support.arrays import Floats, Ints
from rlocal._support.messages import SampleError
from rlocal.distances.space import Space
from rlocal.frames.frame import ModelFrame
from rlocal.losses.classes import ZERO_ONE
from rlocal.models.held_out import sorted_rows
from rlocal.models.model import Specification
from rlocal.neighbors.k_nearest import NeighbourRule, neighbour_rule
from rlocal.neighbors.leave_one_out import left_out_predictions
from rlocal.neighbors.neighbourhoods import IndexOptions, NeighbourhoodSize
from rlocal.neighbors.tuning import SizeChoice, checked_k
from rlocal.neighbors.weighting import NeighbourKernel

if TYPE_CHECKING:
    from rlocal.neighbors.model import KnnFit

_NEAREST = NeighbourhoodSize.of(1)
_NEAREST_ONLY_ROUNDS = 25


def edited_rows(rule: NeighbourRule, size: NeighbourhoodSize) -> Ints:
    """The rows that are not misclassified when they are left out."""
    predicted = left_out_predictions(rule, size)[:, 0]
    return np.flatnonzero((predicted == rule.y[:, 0]) | np.isnan(predicted))


def condensed_rows(x: Floats, y: Floats, labels: tuple[Any, ...], space: Space) -> Ints:
    """A subset whose 1-NN rule is right wherever that of all the rows is.

    It starts from one row of each class. Hart then adds one misclassified row at a time. Here, as
    in Angiulli's rule, each stored row brings in its nearest misclassified one at every round.
    """
    from rlocal._engine.loops.neighbourhoods import TIE

    def rule_of(rows: Ints) -> NeighbourRule:
        options = IndexOptions(space)
        return neighbour_rule(x[rows], y[rows, None], ZERO_ONE, NeighbourKernel(), options, labels)

    n = len(x)
    tolerance = space.rounding_error(x)
    # A row that its identical rows outvote can never be right, and so has no say.
    can_be_right = rule_of(np.arange(n)).predict(x, _NEAREST)[:, 0] == y
    candidates = np.flatnonzero(can_be_right) if can_be_right.any() else np.arange(1)
    added = candidates[np.unique(y[candidates], return_index=True)[1]]
    is_stored, is_wrong = np.zeros((2, n), bool)
    to_stored = np.full(n, np.inf)
    rounds = 0
    while added.size:
        is_stored[added] = True
        is_wrong[added] = False
        rule = rule_of(np.flatnonzero(is_stored))

        # Only the rows whose nearest stored row is a new one are classified again.
        rest = np.flatnonzero(can_be_right & ~is_stored)
        index = build_index(x[added], space.distance, n_queries=rest.size)
        to_added = index.nearest(x[rest], 1).distances[:, 0]
        changed = rest[to_added <= to_stored[rest] * (1 + TIE) + tolerance[rest]]
        to_stored[rest] = np.minimum(to_stored[rest], to_added)
        is_wrong[changed] = rule.predict(x[changed], _NEAREST)[:, 0] != y[changed]

        wrong = np.flatnonzero(is_wrong)
        query, stored, distance = rule.search.pairs(x[wrong], _NEAREST)
        rounding = tolerance[wrong[query]] + TIE * distance
        chosen = _least_of_each(stored, distance, rounding)
        # Where classes alternate along a line, nearest rows alone would advance one run a round.
        if rounds >= _NEAREST_ONLY_ROUNDS:
            chosen = np.append(chosen, _least_of_each(stored, -distance, rounding))
        added = np.unique(wrong[query[chosen]]) if query.size else wrong[:1]
        rounds += 1
    return np.flatnonzero(is_stored)


def _least_of_each(groups: Ints, values: Floats, tolerance: Floats) -> Ints:
    """The position of each group's first value that is its least, to within `tolerance`."""
    least = np.full(groups.max(initial=0) + 1, np.inf)
    np.minimum.at(least, groups, values)
    positions = np.flatnonzero(values <= least[groups] + tolerance)
    return positions[np.unique(groups[positions], return_index=True)[1]]


@dataclass(frozen=True, eq=False)
class Thinned(Specification):
    """Fit the `parent`, and keep some of its rows. A new ``k`` or ``radius`` applies afterwards."""

    parent: Specification
    resized: Mapping[str, Any] = field(default_factory=dict, kw_only=True)

    method: ClassVar[str]

    @abstractmethod
    def choose(self, model: "KnnFit") -> tuple[Ints, int | None, float | None]:
        """The rows to keep, and the k or radius that they then use."""

    @override
    def fit(self, frame: ModelFrame) -> "KnnFit":
        return self.applied_to(cast("KnnFit", self.parent.fit(frame)))

    def applied_to(self, model: "KnnFit") -> "KnnFit":
        """Thin a parent that is already fitted."""
        if not model.classifies:
            name = model.frame.responses[0].name
            raise TypeError(
                f"{self.method}() is for classes, but {name!r} is numeric. Fit factor({name})."
            )
        rows, k, radius = self.choose(model)
        if self.resized:
            wanted = self.resized
            k, _, radius = SizeChoice.checked(wanted.get("k"), wanted.get("radius"), rows.size)
            if k is None and radius is None:
                raise ValueError(
                    f"After {self.method}(), leave-one-out cannot choose k, as the rows were "
                    "chosen by their classes. Give k as a number."
                )
        return replace(
            model,
            frame=model.frame.keeping(rows),
            specification=replace(self, parent=model.specification),
            k=k,
            radius=radius,
            rule=model.rule.among(rows),
            tuning_curve=None,
            parent=model,
        )


@dataclass(frozen=True, eq=False)
class Edited(Thinned):
    """Wilson's editing, in which `k` neighbours judge a row if not the parent's own."""

    k: int | None = None

    method = "edit"

    @override
    def choose(self, model: "KnnFit") -> tuple[Ints, int | None, float | None]:
        size = model.size
        if self.k is not None:
            size = NeighbourhoodSize.of(checked_k(self.k, len(model.frame)))
        rows = edited_rows(model.rule, size)
        if not rows.size:
            raise SampleError(
                "Every row is misclassified by its neighbours, so edit() would leave none. "
                "Try another k, or other predictors."
            )
        return rows, model.k and min(model.k, rows.size), model.radius


class Condensed(Thinned):
    """Hart's condensing. The rows are sorted first, so that their order does not matter."""

    method = "condense"

    @override
    def choose(self, model: "KnnFit") -> tuple[Ints, int | None, float | None]:
        search = model.rule.search
        response = model.frame.response
        order = sorted_rows(model.frame)
        x, y = search.coordinates(order), response.values[order]
        return np.sort(order[condensed_rows(x, y, response.levels, search.space)]), 1, None
