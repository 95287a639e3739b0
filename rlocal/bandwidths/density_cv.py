r"""Unbiased and biased cross-validation for the bandwidth of a Gaussian density estimate.

Notes
-----
Write :math:`R(g) = \int g^2` and :math:`t_{ij} = (x_i - x_j)^2 / h^2`.

Unbiased (least-squares) cross-validation estimates the integrated squared error, less a constant,
by :math:`R(\hat f) - 2 n^{-1} \sum_i \hat f_{-i}(x_i)`. With n in place of n - 1, that is

.. math:: UCV(h) = \frac{1}{2 n h \sqrt\pi} + \frac{1}{n^2 h \sqrt\pi}
    \sum_{i<j} (e^{-t_{ij}/4} - \sqrt 8 e^{-t_{ij}/2}).

Biased cross-validation estimates the asymptotic error, :math:`R(K) / (n h) + h^4 R(f'') / 4`:

.. math:: BCV(h) = \frac{1}{2 n h \sqrt\pi} + \frac{1}{64 n^2 h \sqrt\pi}
    \sum_{i<j} (t_{ij}^2 - 12 t_{ij} + 12) e^{-t_{ij}/4}.

Each is minimised between the oversmoothed bandwidth, :math:`1.144 s n^{-1/5}`, and a tenth of it.

References
----------
Scott, D. W. (1992). Multivariate Density Estimation: Theory, Practice, and Visualization. Wiley.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass
from functools import cache, partial
from typing import ClassVar

from rlocal._support.messages import SampleError
from rlocal.bandwidths import brent
from rlocal.bandwidths.copied_rows import CopiesLeftOut, original_rows
from rlocal.bandwidths.pairs import CoarsePairs, FinePairs, Pairs
from rlocal.bandwidths.sample_summary import NORMAL_IQR, SampleSummary
from rlocal.bandwidths.selector import Choice
from rlocal.bandwidths.switching import (
    DEFAULT_BINS,
    DEFAULT_SEARCH,
    CoarseBins,
    SearchOptions,
    binned_if_close,
)
from rlocal.bandwidths.univariate import UnivariateSelector

_MOST_INFLATION = 5


class InflatedRange(CoarseBins):
    """Outliers inflate the sd, so that the usual range misses the minimum."""


@dataclass(frozen=True)
class _CrossValidation(UnivariateSelector):
    search: SearchOptions = DEFAULT_SEARCH
    method: ClassVar[str]

    @abstractmethod
    def criterion(self, pairs: Pairs, h: float) -> float:
        """The estimate of the error at the bandwidth `h`."""

    def choose(self, sample: SampleSummary) -> Choice:
        """The minimum for binned data, unless the bins or outliers mislead it."""
        if sample.sd == 0:
            raise SampleError(
                f"The {self.method} bandwidth cannot be found, because every value is "
                f"{sample.x[0]:g}. Use bw='nrd0', or give a number."
            )
        search, n = self.search, sample.size
        low, high = _search_range(sample.sd, n, search.lower, search.upper)
        coarse = partial(self.criterion, CoarsePairs(sample, search.bins or DEFAULT_BINS))
        binned = brent.minimize(coarse, low, high, search.tol or 0.1 * low)
        choice = Choice(binned)
        if search.bins is None:
            robust = sample.iqr / NORMAL_IQR
            is_inflated = 0 < _MOST_INFLATION * robust < sample.sd and not search.has_limits
            if is_inflated:
                low, high = _search_range(robust, n, None, None)
            fine = cache(partial(self.criterion, FinePairs(sample, low)))
            exact = _descend(fine, high if is_inflated else binned, low, high)
            cause = InflatedRange if is_inflated else CoarseBins
            choice = binned_if_close(cause(self.method, binned, exact))
        margin = 0.01 * choice.bw if choice.findings else search.tol or 0.1 * low
        if low + margin <= choice.bw <= high - margin:
            return choice
        return choice._replace(caution=self._at_an_end(choice.bw, low, high, sample))

    def _at_an_end(self, h: float, low: float, high: float, sample: SampleSummary) -> str:
        if h > (low + high) / 2:
            cause = "The criterion still falls at the upper end, as it often does for smooth data."
        elif sample.rounding:
            cause = "The lower end is common where values are tied, as some of these are."
        else:
            cause = "The criterion still falls at the lower end, as it does for tight clusters."
        return (
            f"The {self.method} minimum occurred at one end of the range, {low:.4g} to {high:.4g}. "
            f"{cause} Try bw='SJ', or bw_{self.method}() with lower= and upper=."
        )


class UnbiasedCV(_CrossValidation):
    """Unbiased, or least-squares, cross-validation."""

    method = "ucv"

    def choose(self, sample: SampleSummary) -> Choice:
        """Copies of a value count once, unless the bins are given."""
        if self.search.bins is not None or (originals := original_rows([sample.x])) is None:
            return super().choose(sample)
        choice = super().choose(sample.keeping(originals))
        return choice._replace(findings=(CopiesLeftOut(sample.x.size - originals.size),))

    def criterion(self, pairs: Pairs, h: float) -> float:
        """UCV(h)."""
        table = pairs.at(h)
        total = table.total(h, (1,), 1 / 4) - math.sqrt(8) * table.total(h, (1,), 1 / 2)
        return (0.5 + total / pairs.n) / (pairs.n * h * math.sqrt(math.pi))


class BiasedCV(_CrossValidation):
    """Biased cross-validation."""

    method = "bcv"

    def criterion(self, pairs: Pairs, h: float) -> float:
        """BCV(h)."""
        total = pairs.at(h).total(h, (12, -12, 1), 1 / 4) / 64
        return (0.5 + total / pairs.n) / (pairs.n * h * math.sqrt(math.pi))


def _search_range(
    spread: float, n: float, lower: float | None, upper: float | None
) -> tuple[float, float]:
    oversmoothed = 1.144 * spread * n**-0.2
    low, high = lower or 0.1 * oversmoothed, upper or oversmoothed
    if low >= high:
        raise ValueError(
            f"The search range, {low:.4g} to {high:.4g}, is empty. Give both lower= and upper=."
        )
    return low, high


def _descend(f: brent.Function, start: float, low: float, high: float) -> float:
    """The minimum of the basin that `start` is in. Small steps cannot jump out of it."""
    best, factor = start, 1.05
    while True:
        below, above = max(best / factor, low), min(best * factor, high)
        lowest = min(best, below, above, key=f)
        if lowest == best:
            return brent.minimize(f, below, above, 1e-3 * best, best)
        best = lowest
