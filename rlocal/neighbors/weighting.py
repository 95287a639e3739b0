r"""The weights of neighbours.

Notes
-----
Most kernels weigh a row by its distance, :math:`w_i = K(d_i / h)`. The bandwidth :math:`h` is the
distance to the (k + 1)-th row, or the radius. Two kernels use its rank :math:`i` instead: "rank" is
:math:`w_i = k + 1 - i`, and "optimal", in :math:`d` dimensions, is

.. math:: w_i = \frac{1}{k} \left(1 + \frac{d}{2}
          - \frac{d}{2 k^{2/d}} \left(i^{1 + 2/d} - (i - 1)^{1 + 2/d}\right)\right)

Tied rows share the weights of their ranks equally. :math:`K` may also be the user's function.

References
----------
- Hechenbichler, K. and Schliep, K. P. (2004). Weighted k-nearest-neighbor techniques and ordinal
  classification. Discussion Paper 399, SFB 386, Ludwig-Maximilians University Munich.
- Samworth, R. J. (2012). Optimal weighted nearest neighbour classifiers. *Annals of Statistics*,
  40, 2733-2763.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rlocal._engine.kernels import GAUSSIAN, KERNELS
from rlocal._support import checks
from rlocal._support.arrays import Bools, Floats, Ints
from rlocal._support.kernel_function import KernelFunction
from rlocal.neighbors.neighbourhoods import Neighbourhoods, NeighbourhoodSize

CLIP = 1e-6  # keeps every weight positive and finite


def _gaussian(u: Floats, k: Any) -> Floats:
    from scipy.special import ndtri

    return GAUSSIAN.shape(u * ndtri(1 / (2 * k + 2)))


# The constants cancel in a prediction.
BY_DISTANCE: dict[str, Callable[[Floats, Any], Floats]] = {
    "triangular": lambda u, k: KERNELS["triangular"].shape(u),
    "epanechnikov": lambda u, k: KERNELS["epanechnikov"].shape(u),
    "biweight": lambda u, k: 2 * KERNELS["biweight"].shape(u),
    "triweight": lambda u, k: 2 * KERNELS["triweight"].shape(u),
    "cos": lambda u, k: 4 / math.pi * KERNELS["optcosine"].shape(u),
    "inv": lambda u, k: 1 / u,
    "gaussian": _gaussian,
}


def _optimal(a: Any, b: Any, k: Any, d: int) -> Floats:
    growth = b ** (1 + 2 / d) - a ** (1 + 2 / d)
    return 1 / k * ((b - a) * (1 + d / 2) - d / (2 * k ** (2 / d)) * growth)


# The total weight of the ranks from a + 1 to b, among k neighbours in d dimensions.
BY_RANK: dict[str, Callable[[Any, Any, Any, int], Floats]] = {
    "rank": lambda a, b, k, d: (b - a) * (k + 1 - (a + b + 1) / 2),
    "optimal": _optimal,
}
KERNEL_NAMES = ("rectangular", *BY_DISTANCE, *BY_RANK)


def as_kernel(kernel: Any) -> str | KernelFunction:
    """Read ``kernel=``."""
    if isinstance(kernel, KernelFunction):
        return kernel
    if not callable(kernel):
        return checks.option("kernel", kernel, KERNEL_NAMES)
    function = KernelFunction(kernel)
    if not function(np.linspace(CLIP, 1 - CLIP, 101)).any():
        raise ValueError(
            f"kernel={function.name} is zero from 0 to 1, where the neighbours' scaled distances "
            "lie. Give a function that is positive near 0."
        )
    return function


class NeighbourWeights(NamedTuple):
    """By query and neighbouring point, the weight of one row there and of all of them.

    They hold for the values of k at `columns`, whose neighbourhoods have `sizes` points.
    """

    per_row: Floats
    per_point: Floats
    sizes: Ints
    columns: slice

    def take(self, block: slice) -> "NeighbourWeights":
        """Those of some of the queries."""
        return NeighbourWeights(
            self.per_row[block], self.per_point[block], self.sizes[block], self.columns
        )


class NeighbourKernel(NamedTuple):
    """One of `KERNEL_NAMES` or a function, and the number of predictors."""

    name: str | KernelFunction = "rectangular"
    dimension: int = 1

    def weights(self, neighbours: Neighbourhoods, size: NeighbourhoodSize) -> NeighbourWeights:
        """The weights at a single size. Equal weights serve any number of k."""
        if self.name == "rectangular":
            ones = np.broadcast_to(1.0, neighbours.points.shape)
            return NeighbourWeights(ones, neighbours.counts, neighbours.sizes, slice(None))
        (weights,) = KernelWeights(self, neighbours, size)
        return weights


def own_weights(neighbours: Neighbourhoods, weights: NeighbourWeights) -> Floats:
    """By query and k, the weight of each other row at the point from which one is left out."""
    is_own = neighbours.points[:, : weights.per_point.shape[1]] == neighbours.own[:, None]
    at = is_own.argmax(axis=1)[:, None]
    has_others = np.take_along_axis(is_own & (weights.per_point > 0), at, axis=1)
    return np.take_along_axis(weights.per_row, at, axis=1) * (has_others & (at < weights.sizes))


@dataclass(frozen=True, eq=False)
class KernelWeights:
    """The weights of some neighbourhoods for each k in turn, whose ties are found only once."""

    kernel: NeighbourKernel
    neighbours: Neighbourhoods
    size: NeighbourhoodSize

    def __iter__(self) -> Iterator[NeighbourWeights]:
        for column, k in enumerate(self.size.ks.tolist()):
            columns = slice(column, column + 1)
            sizes = self.neighbours.sizes[:, columns]
            width = max(sizes.max(), 1)
            per_row = np.broadcast_to(self._per_row(k, width), (len(sizes), width))
            per_point = per_row * self.neighbours.counts[:, :width]
            yield NeighbourWeights(per_row, per_point, sizes, columns)

    def _per_row(self, k: int, width: int) -> Floats | float:
        """The weight of one row at each of the first `width` points. A k of 0 means the radius."""
        name = self.kernel.name
        if name == "rectangular":
            return 1.0
        n_rows = k or np.maximum(self.neighbours.n_rows(), 1)[:, None]
        if name in BY_RANK:
            return self.by_rank(n_rows, width)
        h = np.maximum(self.bandwidth(k), np.finfo(float).tiny)
        u = np.minimum(self.distances[:, :width], h) / h
        u = u.clip(CLIP, 1 - CLIP)
        return BY_DISTANCE[name](u, n_rows) if isinstance(name, str) else name(u)

    def by_rank(self, k: Any, width: int) -> Floats:
        """The mean weight of the ranks that each row ties for. Those beyond k have none."""
        before, through = (ranks[:, :width] for ranks in self.ranks)
        first, last = np.minimum(before, k), np.minimum(through, k)
        total = BY_RANK[str(self.kernel.name)](first, last, k, self.kernel.dimension)
        return total / np.maximum(through - before, 1)

    def bandwidth(self, k: int) -> Any:
        """The distance to the (k + 1)-th row, or to the last if there is none."""
        if not k:
            return self.size.radius
        place = (self._cumulative_counts[:, : k + 2] <= k).sum(axis=1)
        return np.take_along_axis(self.distances, np.minimum(place, self._last)[:, None], axis=1)

    @cached_property
    def distances(self) -> Floats:
        """The same for points that tie, and zero where they are within rounding error of it."""
        distances = self._at_first_tied(self.neighbours.distances.clip(max=np.finfo(float).max))
        return np.where(distances > self.neighbours.tolerance[:, None], distances, 0)

    @cached_property
    def ranks(self) -> tuple[Floats, Floats]:
        """How many rows come before each point's group of ties, and how many up to its end."""
        through = self._cumulative_counts
        before = through - self.neighbours.counts
        if not self._starts_group.all():
            ends = np.where(np.roll(self._starts_group, -1, axis=1), through, np.inf)[:, ::-1]
            return self._at_first_tied(before), np.minimum.accumulate(ends, axis=1)[:, ::-1]
        if (through == through[0]).all():  # the usual case, in which one row serves all queries
            return before[:1], through[:1]
        return before, through

    @cached_property
    def _last(self) -> Ints:
        return np.maximum(np.isfinite(self.neighbours.distances).sum(axis=1) - 1, 0)

    @cached_property
    def _cumulative_counts(self) -> Floats:
        return self.neighbours.counts.cumsum(axis=1)

    @cached_property
    def _starts_group(self) -> Bools:
        """Which points are further than the one before them by more than rounding error."""
        from rlocal._engine.loops.neighbourhoods import TIE

        distances = self.neighbours.distances
        tolerance = self.neighbours.tolerance[:, None]
        starts = np.ones(distances.shape, bool)
        starts[:, 1:] = distances[:, 1:] > distances[:, :-1] * (1 + TIE) + tolerance
        return starts

    def _at_first_tied(self, increasing: Floats) -> Floats:
        """For each point, the value at the first point that it ties with."""
        return np.maximum.accumulate(np.where(self._starts_group, increasing, 0), axis=1)
