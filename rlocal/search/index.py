"""What every index can answer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Floats, Ints, blocks

_BLOCK_CELLS = 2**22
_MOST_NEIGHBOURS = 10**9


class Neighbours(NamedTuple):
    """For each query, its neighbours' distances and rows: nearest first, then earliest first."""

    distances: Floats
    rows: Ints


class Index(ABC):
    """A search structure over the rows of a matrix.

    Distances are Euclidean. If there are `caps`, they are instead sums of absolute differences,
    each cut off at its column's cap, which covers Manhattan and Gower distance.
    """

    name: str

    def __init__(self, data: Floats, caps: Floats | None) -> None:
        self.n, self.dimension = data.shape
        self.caps = np.empty(0) if caps is None else caps

    @abstractmethod
    def _search(self, queries: Floats, found: Neighbours) -> None:
        """Fill in `found`, with Euclidean distances left squared."""

    def nearest(self, queries: Floats, k: int, squared: bool = False) -> Neighbours:
        """Exactly `k` neighbours of each query."""
        shape = len(queries), k
        if shape[0] * k > _MOST_NEIGHBOURS:
            raise ValueError(
                f"k={k} for {shape[0]:,} queries makes {shape[0] * k:,} neighbours, and the limit "
                f"is {_MOST_NEIGHBOURS:,}. Choose a smaller k, or ask for fewer rows at a time."
            )
        found = Neighbours(np.empty(shape), np.empty(shape, np.int64))
        if len(queries):
            self._search(np.ascontiguousarray(queries), found)
        if not (squared or self.caps.size):
            np.sqrt(found.distances, out=found.distances)
        return found

    def with_ties(
        self, queries: Floats, k: int, limit: Callable[[Ints, Floats], Floats]
    ) -> Iterator[tuple[Ints, Neighbours]]:
        """Blocks of query positions, with at least `k` neighbours and all that tie with the k-th.

        ``limit(positions, distances)`` says how far a tie with each k-th distance reaches.
        """
        pending, width = np.arange(len(queries)), k + 1
        while pending.size:
            width, unfinished = min(width, self.n), []
            for block in blocks(pending.size, _BLOCK_CELLS // width):
                positions = pending[block]
                distances, rows = self.nearest(queries[positions], width)
                done = distances[:, -1] > limit(positions, distances[:, min(k, width) - 1])
                if width == self.n or done.all():
                    yield positions, Neighbours(distances, rows)
                else:
                    yield positions[done], Neighbours(distances[done], rows[done])
                    unfinished.append(positions[~done])
            pending, width = np.concatenate([pending[:0], *unfinished]), 2 * width + 4
