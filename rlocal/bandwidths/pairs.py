"""The distances between all pairs of values, in a fixed number of bins or all but exactly."""

import math
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from rlocal._engine.kernel_sums.binned import Grid, in_blocks, linear_bins
from rlocal._support.arrays import Floats, Ints, read_only
from rlocal.bandwidths.sample_summary import SampleSummary

# A fine table serves bandwidths within this factor, with this many bins to the smallest, and
# distances out to this many times the largest.
_SPAN, _BINS_PER_BANDWIDTH, _CUTOFF = 12, 20, 12
_SPARE = 64  # more than a run of lanes
_MOST_UNSORTED_BINS = 2**17


class PairTable(NamedTuple):
    """How many pairs lie each whole number of steps apart."""

    step: float
    counts: Floats

    def total(self, h: float, polynomial: tuple[float, ...], precision: float = 0.5) -> float:
        """The sum over pairs of polynomial(t) * exp(-precision * t), t = (distance / h)**2."""
        from rlocal._engine.loops.bins import gaussian_terms

        size = math.ceil(min(1000**0.5 * h / self.step, self.counts.size))
        terms = _as_array(polynomial)
        work = np.empty((2, size + _SPARE))
        return gaussian_terms(self.counts, self.step / h, precision, terms, size, work=work)


@cache
def _as_array(terms: tuple[float, ...]) -> Floats:
    return read_only(np.array(terms, float))


def lagged_products(masses: Floats, n_lags: int) -> Floats:
    """For each lag, the sum of the products of masses that far apart."""
    size = 2 ** (masses.size + n_lags).bit_length()
    spectrum = np.fft.rfft(masses, size)
    spectrum *= spectrum.conj()
    return np.fft.irfft(spectrum)[:n_lags]


class CoarsePairs:
    """`nb` bins over the range. Values are truncated towards zero, whose bin is twice as wide."""

    def __init__(self, values: SampleSummary, nb: int) -> None:
        from rlocal._engine.loops.bins import count_truncated

        self.n, step = values.size, 1.01 * (values.high - values.low) / nb
        first = int(values.low / step)

        def count(block: slice) -> Ints:
            counts = np.zeros(int(values.high / step) - first + 1, np.int64)
            count_truncated(values.x[block], step, first, counts=counts)
            return counts

        if values.masses is None:
            occupancy = 1.0 * reduce(np.add, in_blocks(count, values.x.size, nb))
            counts = np.rint(lagged_products(occupancy, occupancy.size))
        else:
            bins = (values.x / step).astype(np.int64) - first
            occupancy = 1.0 * np.bincount(bins, values.masses)
            counts = lagged_products(occupancy, occupancy.size)
        counts[0] = (counts[0] - self.n) / 2
        self.table = PairTable(step, read_only(counts))
        self.fullest = float(occupancy.max())

    def at(self, h: float) -> PairTable:
        """The same table, whatever the bandwidth."""
        return self.table


class FinePairs:
    """Bins that follow the bandwidth, however far apart the extremes are."""

    def __init__(self, values: SampleSummary, smallest: float) -> None:
        self.n, self._values, self._smallest = values.size, values, 0.9 * smallest
        self._tables: dict[int, PairTable] = {}

    def at(self, h: float) -> PairTable:
        """A table whose sums are within about 1e-3 of the unbinned ones."""
        band = math.floor(math.log(h / self._smallest, _SPAN))
        if band not in self._tables:
            self._tables[band] = self._table(self._smallest * _SPAN**band / _BINS_PER_BANDWIDTH)
        return self._tables[band]

    def _table(self, step: float) -> PairTable:
        n_lags = _SPAN * _BINS_PER_BANDWIDTH * _CUTOFF
        x, low, high = self._values.x, self._values.low, self._values.high
        weights = self._values.masses
        if high - low > _MOST_UNSORTED_BINS * step:
            x, rows = _closed_up(x, (n_lags + 1) * step, _MOST_UNSORTED_BINS * step / 16)
            weights = None if weights is None else weights[rows]
            low, high = x.min(), x.max()
        size = int((high - low) / step) + 2
        masses, split = linear_bins(x, weights, Grid(low, low + (size - 1) * step, size))
        counts = lagged_products(masses, min(n_lags, size))
        # Each value is split between two bins, and has been paired with itself.
        own: float = x.size
        if weights is not None:
            upper = (x - low) / step % 1
            own, split = float(weights @ weights), float(weights**2 @ (upper * (1 - upper)))
        counts[0] = (counts[0] - own + 2 * split) / 2
        counts[1] -= split
        return PairTable(step, read_only(counts))


Pairs = CoarsePairs | FinePairs


def _closed_up(x: Floats, cutoff: float, core: float) -> tuple[Floats, Ints]:
    """Values with the same distances below `cutoff`, over a short range. Only the tails are sorted.

    Beyond the `core` about the middle, wide spacings are narrowed and lone values are dropped.
    Also returns the position that each had.
    """
    x = x - np.quantile(x[:: x.size // 64 + 1], 0.5, method="lower")
    is_outer = abs(x) > core
    outer, inner = np.flatnonzero(is_outer), np.flatnonzero(~is_outer)
    parts, rows = [x[inner]], [inner]
    for side in (1, -1):
        tail = outer[side * x[outer] > 0]
        tail = tail[np.argsort(side * x[tail])]
        spacings = np.diff(side * x[tail], prepend=core, append=np.inf)
        spacings = np.minimum(spacings, cutoff)
        has_neighbour = np.minimum(spacings[:-1], spacings[1:]) < cutoff
        parts.append(side * (core + np.cumsum(spacings[:-1][has_neighbour])))
        rows.append(tail[has_neighbour])
    return np.concatenate(parts), np.concatenate(rows)


def roughness(table: PairTable, n: float, order: int, g: float, unit: float = 1.0) -> float:
    """The integral of the density's squared derivative of order r, with pilot bandwidth `g`.

    The estimate is (-1)**r / (n**2 g**(2r + 1)) times the sum, over all i and j, of the normal
    density's derivative of order 2r at (x_i - x_j) / g.

    It is for the data in some `unit`, which keeps the powers in range, and so is `g`.
    """
    terms = _hermite_terms(order)
    total = n * terms[0] + 2 * table.total(g * unit, terms)
    return total / (n**2 * math.sqrt(2 * math.pi) * g ** (2 * order + 1))


@cache
def _hermite_terms(order: int) -> tuple[float, ...]:
    """Hermite's polynomial of twice that degree, in the square of its variable, positive at 0."""
    terms = np.polynomial.hermite_e.herme2poly(np.eye(2 * order + 1)[-1])
    return tuple((-1) ** order * float(term) for term in terms[::2])
