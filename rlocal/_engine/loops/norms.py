"""Distances that are built up one coordinate at a time, which is what lets a tree bound them.

A norm is a NamedTuple, and each loop is compiled apart for each norm that is used. Its sums are
taken in coordinate order without fused rounding, so all searches get the same bits. No root is
taken here, as that would not change which rows are nearest.
"""

from typing import Any, NamedTuple

import numpy as np

from rlocal._engine.loops import lanes
from rlocal._engine.loops.compiler import overridable
from rlocal._engine.loops.lanes import absolute, add, larger, multiply, smaller, spread, subtract
from rlocal._support.arrays import Floats

MISSING = 1e300  # a finite stand-in, which a tree can sort
_TINY = 1e-300


@overridable
def joined(norm: Any, total: Any, difference: Any) -> Any:
    """`total` with one more coordinate's difference taken in. Both may be floats or lanes."""
    return add(total, multiply(difference, difference))


@overridable
def roughly_joined(norm: Any, total: Any, difference: Any) -> Any:
    """The same for lanes, where the last bit does not matter."""
    return joined(norm, total, difference)


@overridable
def to_run(norm: Any, columns: Floats, start: int, query: Floats, limit: float) -> Any:
    """The distances from `query` to a run of points. One that is over `limit` may be infinite."""
    total = spread(0.0)
    for axis in range(query.size):
        total = joined(norm, total, subtract(lanes.load(columns[axis], start), query[axis]))
    return total


@overridable
def to_box(norm: Any, box: Floats, query: Floats) -> float:
    """Summed as a point's distance is, so that rounding cannot lift it above any of theirs."""
    total = 0.0
    for axis in range(query.size):
        outside = max(max(box[axis, 0] - query[axis], query[axis] - box[axis, 1]), 0.0)
        total = joined(norm, total, outside)
    return total


@overridable
def to_plane(norm: Any, difference: float) -> float:
    """A lower bound for the points that are at least `difference` away in one coordinate."""
    return joined(norm, 0.0, difference)


class Squares(NamedTuple):
    """Euclidean distance."""

    def roughly_joined(self, total: Any, difference: Any) -> Any:
        return lanes.multiply_add(difference, difference, total)


SQUARES = Squares()


class Sum(NamedTuple):
    """Manhattan distance."""

    def joined(self, total: Any, difference: Any) -> Any:
        return add(total, absolute(difference))


class Largest(NamedTuple):
    """Chebyshev distance."""

    def joined(self, total: Any, difference: Any) -> Any:
        return larger(total, absolute(difference))


class WholePowers(NamedTuple):
    """Minkowski distance. Differences are multiplied by `shrink` so that powers stay in range."""

    p: int
    shrink: float

    def joined(self, total: Any, difference: Any) -> Any:
        size = term = multiply(absolute(difference), self.shrink)
        for _ in range(1, self.p):
            term = multiply(term, size)
        return add(total, term)


class Powers(NamedTuple):
    """The same for any order. A power is slow, so one difference first rules points out."""

    p: float
    shrink: float

    def joined(self, total: float, difference: float) -> float:
        return total + (abs(difference) * self.shrink) ** self.p if difference else total

    def to_run(self, columns: Floats, start: int, query: Floats, limit: float) -> Any:
        widest, by_lane = spread(0.0), spread(np.inf)
        for axis in range(query.size):
            widest = larger(
                widest, absolute(subtract(lanes.load(columns[axis], start), query[axis]))
            )
        near = lanes.at_most(widest, spread((limit + _TINY) ** (1 / self.p) / self.shrink * 1.001))
        while near:
            lane, total = lanes.lowest_bit(near), 0.0
            near &= near - 1
            for axis in range(query.size):
                total = joined(self, total, columns[axis, start + lane] - query[axis])
                if total > limit:
                    break
            by_lane = lanes.with_lane(by_lane, lane, total if total <= limit else np.inf)
        return by_lane


class Mean(NamedTuple):
    """Gower's distance: a weighted mean over the coordinates that both points have.

    A coordinate comes multiplied by its weight, and its difference is cut off at its cap. Where
    it is asymmetric, two zeros count with `absence_weight` only. With nothing to compare, the
    distance is infinite.
    """

    weights: Floats
    caps: Floats
    is_asymmetric: Any
    absence_weight: float
    squares: bool

    def to_run(self, columns: Floats, start: int, query: Floats, limit: float) -> Any:
        total, counted = spread(0.0), spread(0.0)
        for axis in range(query.size):
            if query[axis] == MISSING:
                continue
            values = lanes.load(columns[axis], start)
            part = smaller(absolute(subtract(values, query[axis])), self.caps[axis])
            weight = spread(self.weights[axis])
            if self.is_asymmetric[axis] and query[axis] == 0:
                weight = larger(part, self.absence_weight)
            if self.squares:
                part = multiply(part, part)
            total = add(total, lanes.where_below(values, MISSING, part, 0.0))
            counted = add(counted, lanes.where_below(values, MISSING, weight, 0.0))
        return smaller(lanes.divide(total, counted), np.inf)

    def to_box(self, box: Floats, query: Floats) -> float:
        total, most_counted = 0.0, 0.0
        for axis in range(query.size):
            if query[axis] != MISSING:
                most_counted += self.weights[axis]
                if box[axis, 1] != MISSING:
                    outside = max(max(box[axis, 0] - query[axis], query[axis] - box[axis, 1]), 0.0)
                    part = min(outside, self.caps[axis])
                    total += part * part if self.squares else part
        return total / most_counted if total else 0.0

    def to_plane(self, difference: float) -> float:
        return 0.0  # the coordinate may be missing on the other side
