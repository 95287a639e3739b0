"""Finding each query's neighbourhood among the unique training points, with all its ties."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rlocal._engine.duplicates import distinct_rows, each_distinct
from rlocal._engine.search.choice import build_index
from rlocal._engine.search.distances import Norm, PowerNorm
from rlocal._engine.search.index import Index, Neighbours, check_neighbours
from rlocal._engine.search.projection import ProjectionForest
from rlocal._support import checks
from rlocal._support.arrays import Array, Bools, Floats, Ints, blocks, ranges, stable_order
from rlocal._support.limits import MOST_CELLS
from rlocal._support.messages import shown
from rlocal.distances.powers import NAMED_POWERS
from rlocal.distances.space import Space
from rlocal.frames.rows import Rows

Answer = TypeVar("Answer")

_BLOCK_CELLS, _HELD_CELLS = 2**17, 2**21


def padded(values: Array, is_usable: Bools, missing: float = np.nan) -> Array:
    """The `values` of the usable rows, with `missing` in the places of the others."""
    if is_usable.all():
        return values
    of_all = np.full((is_usable.size, *values.shape[1:]), missing)
    of_all[is_usable] = values
    return of_all


class NeighbourhoodSize(NamedTuple):
    """One or more increasing values of k, which one search serves. A k of 0 means the `radius`."""

    ks: Ints
    radius: float = 0.0

    @classmethod
    def of(cls, k: int | None, radius: float | None = None) -> "NeighbourhoodSize":
        """A single size."""
        return cls(np.array([k or 0]), radius or 0.0)


class Neighbourhoods(NamedTuple):
    """The nearest unique points to some queries. Each array has a row for each query.

    Attributes
    ----------
    queries : ndarray of int
        Their positions among all the queries.
    distances, points : ndarray
        Nearest first.
    counts : ndarray
        How many training rows are at each of the points, less one that is left out.
    own : ndarray of int
        The point from which a row is left out, or -1.
    tolerance : ndarray
        The rounding error of the query's distances.
    sizes : ndarray of int
        How many of the points are in the neighbourhood, for each k.
    """

    queries: Ints
    distances: Floats
    points: Ints
    counts: Floats
    own: Ints
    tolerance: Floats
    sizes: Ints

    def take(self, block: slice) -> "Neighbourhoods":
        """Some of the queries."""
        return Neighbourhoods._make(field[block] for field in self)

    def inside(self) -> Bools:
        """Which of the points are in the largest neighbourhood."""
        return np.arange(self.points.shape[1]) < self.sizes[:, -1:]

    def n_rows(self) -> Floats:
        """How many training rows are in the largest neighbourhood."""
        return (self.counts * self.inside()).sum(axis=1)


class IndexOptions(NamedTuple):
    """Where and how to search. An approximate index is sized to find `recall` of the k nearest."""

    space: Space
    kind: str = "auto"
    recall: float = 1.0
    k: int = 1

    @classmethod
    def checked(cls, space: Space, index: Any, recall: Any, k: int) -> "IndexOptions":
        """Read ``index=`` and ``recall=``."""
        index = checks.option("index", index, ("auto", "kdtree", "brute", "projection"))
        if not (checks.is_number(recall) and 0 < recall <= 1):
            raise ValueError(
                f"recall={shown(recall)} cannot be used. Give a proportion, above 0 and up to 1."
            )
        distance = space.distance
        is_plain = isinstance(distance, PowerNorm) and distance.p in NAMED_POWERS.values()
        if not {"kdtree": isinstance(distance, Norm), "projection": is_plain}.get(index, True):
            raise ValueError(
                f"index={index!r} cannot search this distance ({space.description}). Leave index "
                "out."
            )
        if index == "projection" and not k:
            raise ValueError(
                "index='projection' is sized for k neighbours, not for a radius. Leave one out."
            )
        return cls(space, index, float(recall), k)

    def build(self, points: Floats) -> Index:
        """The index over some points."""
        distance = self.space.distance
        if self.kind == "projection" and isinstance(distance, PowerNorm):
            return ProjectionForest(points, distance, self.k, self.recall)
        return build_index(points, distance, self.kind)


class NeighbourSearch:
    """An index over the unique rows of `x`, so that heavy ties cost nothing.

    Rows of different `classes` are never merged. With `leaves_out_points`, the rows at a point are
    copies of each other, which leave-one-out leaves out together.
    """

    def __init__(
        self,
        options: IndexOptions,
        x: Floats,
        classes: Array | None = None,
        leaves_out_points: bool = False,
    ) -> None:
        self.options = options
        self.leaves_out_points = leaves_out_points
        self.space = options.space
        self.n = len(x)
        columns = list(x.T) if classes is None else [*x.T, classes]
        self.point_of, self.first_rows = distinct_rows(columns)
        self.counts = np.bincount(self.point_of)
        self.has_ties = self.counts.size < self.n
        self.index = options.build(x[self.first_rows] if self.has_ties else x)

    def coordinates(self, rows: Ints) -> Floats:
        """Those of some training rows."""
        return self.index.data[self.point_of[rows]]

    def apart_from_copies(self, labels: Ints | None) -> "NeighbourSearch":
        """The same search, whose leave-one-out also leaves out the rows that share a label."""
        if labels is None:
            return self
        x = self.coordinates(np.arange(self.n))
        return NeighbourSearch(self.options, x, labels, leaves_out_points=True)

    def for_each_row(self, rows: Rows, predict: Callable[[Floats], Floats]) -> Floats:
        """What `predict` gives at the coordinates of new rows, and NaN for a row without any."""
        usable, queries = self.space.locate(rows)
        return padded(each_distinct(queries, predict), usable)

    @cached_property
    def _members(self) -> tuple[Ints, Ints]:
        """The rows in the order of their points, and where each point's rows begin."""
        return stable_order(self.point_of), np.cumsum(self.counts) - self.counts

    def rows_at(self, points: Ints) -> tuple[Ints, Ints]:
        """For each training row at `points`, its point's position in that list, and the row."""
        if not self.has_ties:
            return np.arange(points.size), points
        members, starts = self._members
        counts = self.counts[points]
        return np.repeat(np.arange(points.size), counts), members[ranges(starts[points], counts)]

    def pairs(self, queries: Floats, size: NeighbourhoodSize) -> tuple[Ints, Ints, Floats]:
        """Each query, each training row in its neighbourhood, and their distance, in order."""

        def listed(near: Neighbourhoods) -> tuple[Ints, Ints, Floats]:
            inside = near.inside()
            at, rows = self.rows_at(near.points[inside])
            return np.repeat(near.queries, near.sizes[:, 0])[at], rows, near.distances[inside][at]

        check_neighbours(len(queries) * size.ks[-1], f"k={size.ks[-1]} for {len(queries):,} rows")
        if len(queries) * self.n > MOST_CELLS and (self.has_ties or size.radius):
            total = 0
            for counts in self.map(Neighbourhoods.n_rows, queries, size):
                total += int(counts.sum())
                check_neighbours(total, f"Only a part of the {len(queries):,} rows")
        nothing = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)
        parts = zip(nothing, *self.map(listed, queries, size), strict=True)
        query, rows, distances = map(np.concatenate, parts)
        if not self.has_ties and (query[1:] >= query[:-1]).all():
            return query, rows, distances
        order = np.lexsort((rows, distances, query) if self.has_ties else (query,))
        return query[order], rows[order], distances[order]

    def map(
        self,
        task: Callable[[Neighbourhoods], Answer],
        queries: Floats | None,
        size: NeighbourhoodSize,
        *,
        cells_each: int = 1,
        block_cells: int = _BLOCK_CELLS,
        in_threads: bool = True,
    ) -> Iterator[Answer]:
        """Apply `task` to the neighbourhoods of a block of the queries at a time.

        Without `queries`, each unique point is a query that leaves one of its rows out. A task that
        needs `cells_each` numbers for a query gets blocks that are small enough.
        """
        from rlocal._engine.loops.neighbourhoods import TIE
        from rlocal._engine.loops.threads import mapped

        leaves_out = queries is None
        points = self.index.data if queries is None else queries
        tolerance = self.space.rounding_error(points)

        def with_rounding(at: Ints | slice, distance: Floats | float) -> Floats:
            return distance * (1 + TIE) + tolerance[at]

        def answer(block: tuple[Ints, Neighbours]) -> Answer:
            at, nearest = block
            own = at if leaves_out else np.full(at.size, -1)
            if leaves_out and self.leaves_out_points:
                nearest = _without(nearest, own)
            return task(self._neighbourhoods(at, nearest, own, tolerance[at], size))

        if k := int(size.ks[-1]):
            searches = self.index.with_ties(points, k + leaves_out, with_rounding)
        else:
            searches = self.index.within(points, with_rounding(slice(None), size.radius))
        held, cells = [], 0
        for at, (distances, nearest) in searches:
            length = block_cells // max(nearest.shape[1], size.ks.size, cells_each)
            held += [(at[b], Neighbours(distances[b], nearest[b])) for b in blocks(at.size, length)]
            cells += nearest.size
            if cells >= _HELD_CELLS:
                yield from mapped(answer, held, in_threads)
                held, cells = [], 0
        yield from mapped(answer, held, in_threads)

    def _neighbourhoods(
        self, at: Ints, nearest: Neighbours, own: Ints, tolerance: Floats, size: NeighbourhoodSize
    ) -> Neighbourhoods:
        from rlocal._engine.loops.neighbourhoods import measure

        distances, points = nearest
        counts: Floats = np.empty(points.shape)
        sizes = np.empty((at.size, size.ks.size), np.int64)
        measure(
            distances, points, self.counts, own, tolerance, size.ks, size.radius,
            n_rows=counts, sizes=sizes,
        )  # fmt: skip
        needed = sizes[:, -1].max() + 1  # a kernel's bandwidth ends one point further
        if points.shape[1] > 2 * needed:
            distances = distances[:, :needed].copy()
            points = points[:, :needed].copy()
            counts = counts[:, :needed].copy()
        return Neighbourhoods(at, distances, points, counts, own, tolerance, sizes)


def _without(nearest: Neighbours, own: Ints) -> Neighbours:
    """Each query's `own` point goes last, at an infinite distance."""
    is_own = nearest.rows == own[:, None]
    order = is_own.argsort(axis=1, kind="stable")
    distances = np.where(is_own, np.inf, nearest.distances)
    return Neighbours(
        np.take_along_axis(distances, order, 1), np.take_along_axis(nearest.rows, order, 1)
    )
