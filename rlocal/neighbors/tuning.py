"""Reading ``k=`` and ``radius=``, and choosing k by leave-one-out."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlocal._engine.search.distances import Norm
from rlocal._support import checks
from rlocal._support.arrays import Ints
from rlocal._support.messages import SampleError, counted, shown
from rlocal.frames.frame import ModelFrame
from rlocal.losses.classes import Costs
from rlocal.models.held_out import copies_of
from rlocal.neighbors.k_nearest import NeighbourRule
from rlocal.neighbors.leave_one_out import ErrorCurve, error_curve, is_running_total
from rlocal.neighbors.neighbourhoods import NeighbourhoodSize, NeighbourSearch

_FIRST_RANGE = 30
_LARGEST_DEFAULT = 1000
_MOST_DEFAULT_NEIGHBOURS = 50_000_000
_COARSE_STEP = 1.1


def checked_k(k: Any, n: int, name: str = "k", spare: int = 0) -> int:
    """A number of neighbours that `n` rows can supply, with some rows to `spare`."""
    if checks.is_number(k) and not 1 <= k <= n - spare:
        remedy = f"Choose {name} between 1 and {n - spare}" if n > spare else "Give more rows"
        raise SampleError(
            f"{name}={k}, but the training data has {counted(n, 'complete row')}. {remedy}."
        )
    return checks.whole(name, k)


def copies_in(frame: ModelFrame, search: NeighbourSearch) -> Ints | None:
    """The `copy_labels` of the rows of a search."""
    return copies_of(frame) if search.has_ties else None


class SizeChoice(NamedTuple):
    """What ``k=`` and ``radius=`` ask for: a k, `choices` for it, a radius, or none of them."""

    k: int | None = None
    choices: Ints | None = None
    radius: float | None = None

    @classmethod
    def checked(cls, k: Any, radius: Any, n: int) -> "SizeChoice":
        """Read the arguments, for `n` training rows."""
        if radius is not None:
            if k is not None:
                raise ValueError(
                    f"k={shown(k)} and radius={shown(radius)} each set the neighbourhood. "
                    "Give only one."
                )
            return cls(radius=checks.number("radius", radius, minimum=0))
        if k is None:
            return cls()
        if not pd.api.types.is_list_like(k):
            return cls(checked_k(k, n))
        if not len(k):
            raise ValueError(f"k={k!r} is empty. Give a number, or some to choose from.")
        return cls(choices=np.unique([checked_k(each, n) for each in k]))

    @property
    def largest(self) -> int:
        """The most neighbours that the first search needs, or 0 for a radius."""
        if self.choices is not None:
            return int(self.choices[-1])
        return self.k or (_FIRST_RANGE if self.radius is None else 0)

    def choose(
        self, rule: NeighbourRule, frame: ModelFrame
    ) -> tuple[int | None, ErrorCurve | None]:
        """The k to use and, unless there was no choice, the curve that it was chosen from."""
        if self.k is not None or self.radius is not None:
            return self.k, None
        rule = rule.apart_from_copies(copies_in(frame, rule.search))
        if self.choices is None:
            curve = _default_curve(rule)
        else:
            curve = error_curve(rule, NeighbourhoodSize(self.choices))
        return curve.best, curve


def _default_curve(rule: NeighbourRule) -> ErrorCurve:
    """Start with a short range, and widen it while the best k is near its end."""
    n = rule.search.n
    affordable = max(_MOST_DEFAULT_NEIGHBOURS // n, _FIRST_RANGE)
    limit = max(min(n - 1, _LARGEST_DEFAULT, affordable), 1)
    if rule.search.options.kind == "projection":  # the forest was sized for this many
        limit = min(limit, rule.search.options.k)
    largest = min(round(_FIRST_RANGE * min(_imbalance(rule), limit)), limit)
    if affordable < 3 * _FIRST_RANGE or not isinstance(rule.search.space.distance, Norm):
        largest = limit  # a second search would cost too much
    while True:
        curve = error_curve(rule, NeighbourhoodSize(_tried(largest, is_running_total(rule))))
        if largest == limit or curve.best <= 2 * largest / 3:
            return curve
        largest = min(3 * largest, limit)


def _imbalance(rule: NeighbourRule) -> float:
    """How many votes of one class a vote of another can outweigh. k needs that much more room."""
    if not rule.labels or (rule.weights is None and not isinstance(rule.loss, Costs)):
        return 1
    codes = rule.y[:, 0].astype(np.int64)
    present = np.unique(codes)
    stakes = np.bincount(codes, rule.weights)[present] / np.bincount(codes)[present]
    if isinstance(rule.loss, Costs):
        stakes *= np.ptp(rule.loss.matrix[np.ix_(present, present)], axis=1)
    return float(stakes.max() / stakes[stakes > 0].min()) if stakes.any() else 1


def _tried(largest: int, every_k: bool) -> Ints:
    """Where each k needs a pass of its own, those beyond the first range are 10% apart."""
    if every_k or largest <= _FIRST_RANGE:
        return np.arange(1, largest + 1)
    count = int(np.log(largest / _FIRST_RANGE) / np.log(_COARSE_STEP)) + 2
    coarse = np.geomspace(_FIRST_RANGE, largest, count).round().astype(np.int64)
    return np.union1d(np.arange(1, _FIRST_RANGE), coarse)
