"""Searching where one coordinate is a factor with many small levels.

Any two levels are equally far apart, so a tree cannot prune among them. But a query's neighbours
are each among the k nearest of its own level, or among the k nearest when every level counts as
another. Those are two easy searches, which give the very same distances.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from rlocal._engine.search.distances import Norm
from rlocal._engine.search.index import Index, Neighbours, in_order
from rlocal._engine.search.kdtree import KdTree
from rlocal._support.arrays import Floats, Ints

_FEWEST_LEVELS = 50
_SMALL = 4  # times k, the rows of a level that may not hold all of its queries' neighbours
_APART = 1e200  # between levels, in the search within one


def many_levelled_axis(data: Floats, distance: Norm) -> int | None:
    """The factor with the most levels, if it has many."""
    factors = np.flatnonzero(np.isfinite(distance.largest_differences(data.shape[1]))).tolist()
    sizes = [np.unique(data[:, axis]).size for axis in factors]
    return factors[np.argmax(sizes)] if max(sizes, default=0) >= _FEWEST_LEVELS else None


class ByLevel(KdTree):
    """A k-d tree, but for queries at small levels of the factor at `axis`."""

    def __init__(
        self, data: Floats, distance: Norm, axis: int, build: Callable[[Floats, Norm], Index]
    ) -> None:
        super().__init__(data, distance)
        self.axis, self.build = axis, build
        self.levels, self.sizes = np.unique(data[:, axis], return_counts=True)

    @cached_property
    def _within_levels(self) -> Index:
        apart = self._with(self.data, self._places(self.data) * _APART)
        return KdTree(apart, self.distance.uncapped(self.axis))

    @cached_property
    def _across_levels(self) -> Index:
        return self.build(self._at_level(self.data, 0), self.distance)

    def _places(self, points: Floats) -> Ints:
        """The position of each point's level, or -1 if no row has it or it is missing."""
        from rlocal._engine.loops.norms import MISSING

        values = points[:, self.axis]
        places = self.levels.searchsorted(values).clip(max=self.levels.size - 1)
        return np.where((self.levels[places] == values) & (values != MISSING), places, -1)

    def _at_level(self, points: Floats, level: float) -> Floats:
        from rlocal._engine.loops.norms import MISSING

        return self._with(points, np.where(points[:, self.axis] == MISSING, MISSING, level))

    def _with(self, points: Floats, values: Floats) -> Floats:
        changed = points.copy()
        changed[:, self.axis] = values
        return changed

    def _search(self, queries: Floats, neighbours: Neighbours) -> None:
        k = neighbours.rows.shape[1]
        places = self._places(queries)
        is_small = (places < 0) | (self.sizes[places] < _SMALL * k)
        if not is_small.all():
            usual = Neighbours.empty(int((~is_small).sum()), k)
            super()._search(queries[~is_small], usual)
            neighbours.distances[~is_small], neighbours.rows[~is_small] = usual
        if is_small.any():
            merged = self._merged(queries[is_small], places[is_small], k)
            neighbours.distances[is_small], neighbours.rows[is_small] = (a[:, :k] for a in merged)

    def _merged(self, queries: Floats, places: Ints, k: int) -> Neighbours:
        width = min(k, self.sizes[places].max())
        own = self._within_levels.nearest(self._with(queries, places * _APART), width, raw=True)
        other = self._across_levels.nearest(self._at_level(queries, _APART), k, raw=True)
        distances, rows = (np.hstack(pair) for pair in zip(own, other, strict=True))
        is_same = (self.data[rows, self.axis] == queries[:, [self.axis]]) & (places >= 0)[:, None]
        is_misjudged = is_same != (np.arange(width + k) < width)
        distances[is_misjudged], rows[is_misjudged] = np.inf, self.n
        return in_order(distances, rows)
