"""What every index can answer, and the search that suits any distance: sorting all of them."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rlocal._engine.duplicates import distinct_rows, has_many_duplicates
from rlocal._engine.search.distances import Distance, Norm
from rlocal._support.arrays import Floats, Ints, blocks, ranges
from rlocal._support.limits import check_size

_BLOCK_CELLS = 2**22
SORTED_CELLS = 2**17
# Sorting every distance is quicker than keeping the best, beyond this many and this part of all.
_MANY = 64
_LARGE_FRACTION = 1 / 12


class Neighbours(NamedTuple):
    """For each query, its neighbours' distances and rows: nearest first, then earliest first."""

    distances: Floats
    rows: Ints

    @classmethod
    def empty(cls, n_queries: int, k: int) -> "Neighbours":
        """Room for a search to fill in."""
        return cls(np.empty((n_queries, k)), np.empty((n_queries, k), np.int64))

    @classmethod
    def none(cls, n_queries: int, k: int) -> "Neighbours":
        """Infinitely distant rows: at least one for each query."""
        shape = n_queries, max(k, 1)
        return cls(np.full(shape, np.inf), np.zeros(shape, np.int64))


def check_neighbours(count: int, cause: str) -> None:
    """Refuse a list of neighbours that could not be held."""
    check_size(
        count, f"{cause} makes {{}} neighbours", "Ask for fewer, or for fewer rows at a time"
    )


class Index:
    """A search structure over the rows of a matrix, which must not change while it is in use."""

    name = "brute force"

    def __init__(self, data: Floats, distance: Distance) -> None:
        self.data = data
        self.distance = distance
        self.n, self.dimension = data.shape

    def recall(self, k: int) -> float:
        """The proportion of the true k nearest rows that it finds."""
        return 1.0

    def nearest(self, queries: Floats, k: int, raw: bool = False) -> Neighbours:
        """Exactly `k` neighbours of each query. Raw Euclidean distances are squared."""
        check_neighbours(len(queries) * k, f"k={k} for {len(queries):,} queries")
        if has_many_duplicates(queries):
            same, first = distinct_rows(list(queries.T))
            distances, rows = self.nearest(queries[first], k, raw)
            return Neighbours(distances.take(same, axis=0), rows.take(same, axis=0))
        neighbours = Neighbours.empty(len(queries), k)
        if len(queries):
            search = self._sort_all if self._sorts(k) else self._search
            search(np.ascontiguousarray(queries), neighbours)
        if raw:
            return neighbours
        return Neighbours(self.distance.finished(neighbours.distances), neighbours.rows)

    def nearest_others(self, rows: Ints, k: int, raw: bool = False) -> Neighbours:
        """Like `nearest` for some of its own rows, each of which is left out by position."""
        distances, others = self.nearest(self.data.take(rows, axis=0), k + 1, raw)
        # Any rows that come before the row itself move up into its place.
        hidden = np.flatnonzero(others[:, 0] != rows)
        if hidden.size:
            is_other = others.take(hidden, axis=0)[:, :-1] != rows[hidden, None]
            is_before = np.logical_and.accumulate(is_other, axis=1)
            for part in (distances, others):
                own = part.take(hidden, axis=0)
                part[hidden, 1:] = np.where(is_before, own[:, :-1], own[:, 1:])
        return Neighbours(distances[:, 1:], others[:, 1:])

    def with_ties(
        self, queries: Floats, k: int, limit: Callable[[Ints, Floats], Floats]
    ) -> Iterator[tuple[Ints, Neighbours]]:
        """Blocks of query positions, with over `k` neighbours and all that are within a limit.

        ``limit(positions, distances)`` gives it from each k-th distance.
        """
        # For a few queries, a wider search costs less than a second one would.
        width = k + (1 if len(queries) > _MANY else 12)
        pending = np.arange(len(queries))
        if not isinstance(self.distance, Norm):  # too slow to compute twice
            width = self.n
        while pending.size:
            width = min(width, self.n)
            unfinished = []
            for block in blocks(pending.size, _BLOCK_CELLS // width):
                positions = pending[block]
                distances, rows = self.nearest(queries[positions], width)
                done = distances[:, -1] > limit(positions, distances[:, min(k, width) - 1])
                if width == self.n or done.all():
                    yield positions, Neighbours(distances, rows)
                else:
                    yield positions[done], Neighbours(distances[done], rows[done])
                    unfinished.append(positions[~done])
            pending = np.concatenate([pending[:0], *unfinished])
            width = 2 * width + 4
            width = self.n if self._sorts(width) else width

    def within(self, queries: Floats, radii: Floats) -> Iterator[tuple[Ints, Neighbours]]:
        """Blocks of query positions, with all the rows within their radii and then infinities."""
        from rlocal._engine.loops.threads import mapped

        queries = np.ascontiguousarray(queries)
        limits = self.distance.unfinished(radii)

        def search(part: tuple[Ints, int]) -> tuple[Ints, Neighbours]:
            at, most = part
            distances, rows = in_order(*self._gather(queries[at], limits[at], most))
            finished = np.where(distances < np.inf, self.distance.finished(distances), np.inf)
            return at, Neighbours(finished, rows)

        parts = self._parts_within(queries, limits)
        for block in blocks(len(parts), _BLOCK_CELLS // SORTED_CELLS):
            yield from mapped(search, parts[block], isinstance(self.distance, Norm))

    def _parts_within(self, queries: Floats, limits: Floats) -> list[tuple[Ints, int]]:
        """Groups of queries, each with the most rows that one of them can have within its limit."""
        positions = np.arange(len(queries))
        return [(positions[part], self.n) for part in blocks(len(queries), SORTED_CELLS // self.n)]

    def _gather(self, queries: Floats, limits: Floats, most: int) -> Neighbours:
        """The rows within the raw limits, in any order."""
        distances = self.distance.raw(queries, self.prepared_data)
        query, rows = np.divmod(np.flatnonzero(distances <= limits[:, None]), self.n)
        counts = np.bincount(query, minlength=len(queries))
        neighbours = Neighbours.none(len(queries), counts.max())
        places = ranges(0 * counts, counts)
        neighbours.distances[query, places] = distances[query, rows]
        neighbours.rows[query, places] = rows
        return neighbours

    def _sorts(self, k: int) -> bool:
        return k > max(_MANY, _LARGE_FRACTION * self.n)

    def _search(self, queries: Floats, neighbours: Neighbours) -> None:
        """Fill in `neighbours`, with raw distances."""
        self._sort_all(queries, neighbours)

    @cached_property
    def prepared_data(self) -> Any:
        return self.distance.prepared(self.data)

    def _sort_all(self, queries: Floats, neighbours: Neighbours) -> None:
        from rlocal._engine.loops.threads import for_each

        prepared = self.prepared_data
        k = neighbours.rows.shape[1]

        def search(block: slice) -> None:
            distances, rows = in_order(self.distance.raw(queries[block], prepared))
            neighbours.distances[block], neighbours.rows[block] = distances[:, :k], rows[:, :k]

        parts = blocks(len(queries), SORTED_CELLS // self.n)
        for_each(search, parts, in_threads=isinstance(self.distance, Norm))


def in_order(distances: Floats, rows: Ints | None = None) -> Neighbours:
    """Each query's `rows`, or else positions, by distance. It is far quicker than an argsort.

    A distance's last bits give way to its position, so that one plain sort orders both. Where
    those bits mattered, the query is sorted again.
    """
    n = distances.shape[1]
    last_bits = (1 << (n - 1).bit_length()) - 1
    keys = (distances.view(np.int64) & (np.iinfo(np.int64).max ^ last_bits)) | np.arange(n)
    keys.sort(axis=1)
    keys &= last_bits
    cells = keys + n * np.arange(len(keys))[:, None]
    distances = distances.take(cells)
    ordered = keys if rows is None else rows.take(cells)
    is_misplaced = distances[:, 1:] < distances[:, :-1]
    if rows is not None:
        is_misplaced |= (distances[:, 1:] == distances[:, :-1]) & (ordered[:, 1:] < ordered[:, :-1])
    for query in np.flatnonzero(is_misplaced.any(axis=1)):
        if rows is None:
            again = distances[query].argsort(kind="stable")
        else:
            again = np.lexsort((ordered[query], distances[query]))
        distances[query], ordered[query] = distances[query, again], ordered[query, again]
    return Neighbours(distances, ordered)
