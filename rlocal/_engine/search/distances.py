"""Distances between points, as an index needs them."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from typing_extensions import override

from rlocal._support.arrays import Floats, blocks

LEAST_POWER, GREATEST_POWER = 0.1, 20  # beyond these, powers of a difference leave a float's range
_CACHED_CELLS = 2**17


class Distance(ABC):
    """An index compares raw values, which are in the distances' order and may be cheaper."""

    def prepared(self, points: Floats) -> Any:
        """`points` as `raw` takes them."""
        return points

    @abstractmethod
    def raw(self, queries: Floats, prepared: Any) -> Floats:
        """A matrix with a row for each query and a column for each point."""

    def finished(self, raw: Floats) -> Floats:
        """The distances for some raw values, which may be overwritten."""
        return raw

    def unfinished(self, distances: Floats) -> Floats:
        """The raw values of some distances."""
        return distances

    def between(self, queries: Floats, points: Floats) -> Floats:
        """The distance from each query to each point."""
        return self.finished(self.raw(queries, self.prepared(points)))


class Norm(Distance):
    """A distance that is built up by coordinates, which a k-d tree can search."""

    p: float  # raw values grow as this power of a difference

    @property
    @abstractmethod
    def compiled(self) -> Any:
        """Its record in `rlocal._engine.loops.norms`."""

    def largest_differences(self, dimension: int) -> Floats:
        """For each coordinate, the difference beyond which the distance no longer grows."""
        return np.full(dimension, np.inf)

    def uncapped(self, axis: int) -> "Norm":
        """The same, with no largest difference in one coordinate."""
        return self

    @override
    def prepared(self, points: Floats) -> Any:
        from rlocal._engine.loops.nearest import Points

        return Points.of(points, self.compiled)

    @override
    def between(self, queries: Floats, points: Floats) -> Floats:
        return self.raw(queries, self.prepared(points), is_finished=True)

    @override
    def raw(self, queries: Floats, prepared: Any, is_finished: bool = False) -> Floats:
        from rlocal._engine.loops import nearest, threads

        distances = np.empty((len(queries), prepared.rows.size))

        takes_root = is_finished and self == EUCLIDEAN

        def measure(block: slice) -> None:
            for part in blocks(block.stop - block.start, _CACHED_CELLS // prepared.rows.size):
                out, run = distances[block][part], np.empty(nearest.RUN)
                nearest.every_distance(
                    prepared, queries[block][part], takes_root, run=run, distances=out
                )
                if is_finished and not takes_root:
                    out[:] = self.finished(out)

        threads.for_blocks(measure, len(queries), prepared.columns.size / 4)
        return distances


@dataclass(frozen=True)
class PowerNorm(Norm):
    """Minkowski's distance of order `p`. `unit` is about as large as the data are wide."""

    p: float
    unit: float = 1.0

    @cached_property
    @override
    def compiled(self) -> Any:
        from rlocal._engine.loops import norms

        special = {1: norms.Sum(), 2: norms.Squares(), math.inf: norms.Largest()}
        if self.p in special:
            return special[self.p]
        if self.p == int(self.p):
            return norms.WholePowers(int(self.p), 1 / self.unit)
        return norms.Powers(self.p, 1 / self.unit)

    @override
    def finished(self, raw: Floats) -> Floats:
        if self.p in (1, math.inf):
            return raw
        return np.sqrt(raw, out=raw) if self.p == 2 else raw ** (1 / self.p) * self.unit

    @override
    def unfinished(self, distances: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return distances if self.p == math.inf else (distances / self.unit) ** self.p


EUCLIDEAN = PowerNorm(2)
