"""ks's binned sums, whose digits its selectors and grids keep wherever they are sound."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

import numpy as np
from typing_extensions import override

from rlocal._engine.kernel_sums.binned import Grid
from rlocal._engine.kernel_sums.lattices import multilinear_bins
from rlocal._support.arrays import Floats, Ints
from rlocal.bandwidths.pair_means import (
    Functionals,
    GaussianMeans,
    Pairs,
    gaussian_derivatives,
    separable_sums,
)

SUPPORT = 3.7
BINS = {1: 401, 2: 151, 3: 31, 4: 15}  # along each axis


def is_binned_by_default(n: int, d: int) -> bool:
    """Whether ks bins n rows of d variables unless it is told."""
    return d in BINS and n > {1: 1, 2: 500}.get(d, 1000)


class Lattice(NamedTuple):
    """Evenly spaced nodes along each axis."""

    low: Floats
    high: Floats
    shape: tuple[int, ...]

    @classmethod
    def around(cls, x: Floats, margins: Floats | float, shape: Sequence[int]) -> "Lattice":
        """The range of each variable, widened at both ends."""
        low, high = np.array([(column.min(), column.max()) for column in x.T]).T
        return cls(low - margins, high + margins, tuple(shape))

    @property
    def steps(self) -> Floats:
        """The distance between nodes, for each axis."""
        return (self.high - self.low) / (np.array(self.shape) - 1)

    @property
    def axes(self) -> list[Floats]:
        """The nodes' values."""
        return [Grid(*each).nodes() for each in zip(*self, strict=True)]

    def positions(self, x: Floats) -> Floats:
        """Points in steps from the first node, with a row for each variable."""
        return (np.ascontiguousarray(x.T) - self.low[:, None]) / self.steps[:, None]

    def holds(self, x: Floats) -> np.ndarray:
        """Whether each point is within the lattice."""
        sides = zip(x.T, self.low, self.high, strict=True)
        return reduce(np.logical_and, [(low <= v) & (v <= high) for v, low, high in sides])

    def offsets(self, lags: Sequence[Ints]) -> list[Floats]:
        """Lags along each axis, in the units of the data."""
        return [lag * step for lag, step in zip(lags, self.steps, strict=True)]

    def kernel_lags(self, V: Floats, order: int = 0) -> tuple[list[Ints], Ints]:
        """The lags at which ks samples a kernel, and the nodes by which it displaces the sum."""
        reach = (4 + order) * math.sqrt(np.linalg.eigvalsh(V)[-1])
        limits = np.minimum(np.ceil(reach / self.steps), np.array(self.shape) - 1).astype(int)
        return [np.arange(1 - limit, limit) for limit in limits], 1 - limits % 2


def normal_on_lattice(offsets: Sequence[Floats], V: Floats) -> Floats:
    """The centred normal density at every combination of the offsets along each axis."""
    precision, open_grid = np.linalg.inv(V), np.ix_(*offsets)
    exponent = np.zeros([each.size for each in offsets])
    for j, along in enumerate(open_grid):
        cross = sum(precision[j, k] * open_grid[k] for k in range(j))
        exponent -= along * (precision[j, j] / 2 * along + cross)
    return np.exp(np.maximum(exponent, -700)) / math.sqrt(np.linalg.det(2 * math.pi * V))


def binned_density(x: Floats, weights: Floats | None, H: Floats, lattice: Lattice) -> Floats:
    """The binned estimate from the rows within the lattice, displaced as it is in ks."""
    from scipy import fft

    counts = multilinear_bins(lattice.positions(x), lattice.shape, weights)
    lags, shifts = lattice.kernel_lags(H)
    kernel = normal_on_lattice(lattice.offsets(lags), H)
    sizes = list(zip(lattice.shape, lags, shifts, strict=True))
    padded = [fft.next_fast_len(int(size + lag[-1] + 1), real=True) for size, lag, _ in sizes]
    sums = fft.irfftn(fft.rfftn(counts, padded) * fft.rfftn(kernel, padded), padded)
    kept = tuple(slice(lag[-1] - shift, lag[-1] - shift + size) for size, lag, shift in sizes)
    return np.maximum(sums[kept], 0) / counts.sum()


def _counts(z: Floats, lattice: Lattice) -> Floats:
    return multilinear_bins(lattice.positions(z), lattice.shape, None)


def _pair_shares(counts: Floats, n: int, lags: Sequence[Ints]) -> Floats:
    """The share of all pairs of the n binned rows that lie at each combination of lags."""
    from scipy import fft

    padded = [
        fft.next_fast_len(int(size + lag[-1] + 1), real=True)
        for size, lag in zip(counts.shape, lags, strict=True)
    ]
    # Axis by axis, so that neither the padding nor the lags out of reach are transformed.
    shares = fft.rfft(counts, padded[-1])
    for axis, size in enumerate(padded[:-1]):
        shares = fft.fft(shares, size, axis, overwrite_x=True)
    shares *= shares.conj()
    for axis in range(len(lags) - 1):
        shares = fft.ifft(shares, axis=axis, overwrite_x=True).take(lags[axis], axis)
    return fft.irfft(shares, padded[-1]).take(lags[-1], -1) / n**2


@dataclass(frozen=True, eq=False)
class BinnedPairs(Pairs):
    """The pairs of rows as ks bins them.

    `margins` replace the usual one, and `shapes` replace `shape`, for a derivative order. With a
    margin for order 0, one lattice serves every Q.
    """

    shape: tuple[int, ...]
    margins: dict[int, Floats | float] = field(default_factory=dict)
    shapes: dict[int, tuple[int, ...]] = field(default_factory=dict)
    _binned: dict[Hashable, tuple[Lattice, Floats]] = field(default_factory=dict, init=False)

    def _bins(self, margins: Floats | float, shape: tuple[int, ...]) -> tuple[Lattice, Floats]:
        """A lattice and its counts. The last is kept, as several orders may share it."""
        key = (*np.ravel(margins).tolist(), shape)
        if key not in self._binned:
            self._binned.clear()
            lattice = Lattice.around(self.z, margins, shape)
            self._binned[key] = lattice, _counts(self.z, lattice)
        return self._binned[key]

    @override
    def functionals(self, order: int, g: float) -> Functionals:
        d, shape = len(self.shape), self.shapes.get(order, self.shape)
        lattice, counts = self._bins(self.margins.get(order, SUPPORT * g), shape)
        lags, shifts = lattice.kernel_lags(g**2 * np.eye(d), order)
        shares = _pair_shares(counts, len(self.z), [*map(np.add, lags, shifts)])
        factors = [gaussian_derivatives(each, g, order) for each in lattice.offsets(lags)]
        return separable_sums(shares, factors, order)

    @override
    def table(self, narrowest: float, widest: float) -> GaussianMeans:
        if 0 not in self.margins:
            return _RebinnedMeans(self.z)
        lattice, counts = self._bins(self.margins[0], self.shape)
        every_lag = [np.arange(1 - size, size) for size in self.shape]
        return _BinnedMeans(lattice, _pair_shares(counts, len(self.z), every_lag))


class _RebinnedMeans(NamedTuple):
    """The rows `z`, which are binned afresh for each kernel, on a lattice of the default shape."""

    z: Floats

    def mean(self, V: Floats) -> tuple[float, Floats]:
        """Q(V), without a derivative."""
        lattice = Lattice.around(self.z, SUPPORT * np.sqrt(V.diagonal()), (BINS[len(V)],) * len(V))
        lags, shifts = lattice.kernel_lags(V)
        shares = _pair_shares(_counts(self.z, lattice), len(self.z), [*map(np.add, lags, shifts)])
        kernel = normal_on_lattice(lattice.offsets(lags), V)
        return float(np.vdot(shares, kernel)), np.full_like(V, np.nan)


class _BinnedMeans(NamedTuple):
    """The `shares` of pairs at every lag of a lattice, with lag 0 in the middle."""

    lattice: Lattice
    shares: Floats

    def mean(self, V: Floats) -> tuple[float, Floats]:
        """Q(V). It jumps as V changes, so no derivative is given."""
        lags, shifts = self.lattice.kernel_lags(V)
        centres = np.array(self.lattice.shape) - 1 + shifts
        reached = [
            slice(at + lag[0], at + lag[-1] + 1) for at, lag in zip(centres, lags, strict=True)
        ]
        kernel = normal_on_lattice(self.lattice.offsets(lags), V)
        return float(np.vdot(self.shares[tuple(reached)], kernel)), np.full_like(V, np.nan)
