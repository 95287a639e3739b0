"""The distances between all pairs of values, binned as in R or finely enough to be exact."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.kernel_sums.binned import Grid, linear_bins

# A fine table serves bandwidths within this factor, with this many bins to the smallest, and
# distances out to this many times the largest.
_SPAN, _BINS_PER_BANDWIDTH, _REACH = 12, 20, 12
_MOST_UNSORTED_BINS = 2**17


class PairTable(NamedTuple):
    """How many pairs lie each whole number of steps apart."""

    step: float
    counts: Floats

    def total(self, h: float, term: Callable[[Floats], Floats]) -> float:
        """The sum over pairs of ``term((distance / h)**2)``, for a term that decays."""
        counts = self.counts[: math.ceil(min(1000**0.5 * h / self.step, self.counts.size))]
        return float(counts @ term((np.arange(counts.size) * (self.step / h)) ** 2))


class Pairs(Protocol):
    """The pairs of a sample of size `n`."""

    n: int

    def at(self, h: float) -> PairTable:
        """A table that is good for the bandwidth `h`."""


def _lagged_products(masses: Floats, n_lags: int) -> Floats:
    size = 2 ** (masses.size + n_lags).bit_length()
    spectrum = np.fft.rfft(masses, size)
    return np.fft.irfft(spectrum.real**2 + spectrum.imag**2)[:n_lags]


class PairsAsInR:
    """`nb` bins over the range. R truncates towards zero, so the bin there is twice as wide."""

    def __init__(self, x: Floats, nb: int) -> None:
        low, high = float(x.min()), float(x.max())
        self.n, step = x.size, 1.01 * (high - low) / nb
        bins = (x / step).astype(np.int64)
        bins -= int(low / step)
        occupancy = np.bincount(bins)
        counts = np.rint(_lagged_products(occupancy * 1.0, occupancy.size))
        counts[0] = (counts[0] - self.n) / 2
        self.table = PairTable(step, counts)
        self.fullest = int(occupancy.max())

    def at(self, h: float) -> PairTable:
        """The same table, whatever the bandwidth."""
        return self.table


class FinePairs:
    """Bins that follow the bandwidth, however far apart the extremes are."""

    def __init__(self, x: Floats, smallest: float) -> None:
        self.n, self._x, self._smallest = x.size, x, 0.9 * smallest
        self._tables: dict[int, PairTable] = {}

    def at(self, h: float) -> PairTable:
        """A table whose sums are within about 1e-3 of the unbinned ones."""
        band = math.floor(math.log(h / self._smallest, _SPAN))
        if band not in self._tables:
            self._tables[band] = self._table(self._smallest * _SPAN**band / _BINS_PER_BANDWIDTH)
        return self._tables[band]

    @cached_property
    def _gaps(self) -> Floats:
        return np.diff(np.sort(self._x), prepend=-np.inf, append=np.inf)

    def _table(self, step: float) -> PairTable:
        n_lags = _SPAN * _BINS_PER_BANDWIDTH * _REACH
        positions = (self._x - self._x.min()) / step
        if positions.max() > _MOST_UNSORTED_BINS:
            # Values out of reach of all others form no pair, and wide gaps may as well be narrow.
            gaps = np.minimum(self._gaps / step, n_lags + 1)
            has_partner = np.minimum(gaps[:-1], gaps[1:]) <= n_lags
            positions = np.cumsum(gaps[:-1][has_partner])
        size = int(positions.max(initial=0)) + 2
        masses = linear_bins(positions, None, Grid(0, size - 1, size))
        counts = _lagged_products(masses, min(n_lags, size))
        # Each value is split between two bins, and has been paired with itself.
        fractions = positions - np.floor(positions)
        split = float(np.einsum("i,i", fractions, 1 - fractions))
        counts[0] = (counts[0] - positions.size + 2 * split) / 2
        counts[1] -= split
        return PairTable(step, counts)
