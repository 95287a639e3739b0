r"""Sheather and Jones's plug-in bandwidths for a Gaussian density estimate.

Notes
-----
With :math:`R(g) = \int g^2`, the asymptotic mean integrated squared error is least at

.. math:: h = \{2 \sqrt{\pi} \, n \, R(f'')\}^{-1/5}.

:math:`R(f'')` is unknown, so it is replaced by :math:`S(g)`, a kernel estimate with a pilot
bandwidth g. Let T be the like estimate of :math:`R(f^{(3)})`, and s the spread of the data.
The solve-the-equation bandwidth is the h that satisfies the equation above when

.. math:: g = 1.357 \{S(a) / T(b)\}^{1/7} h^{5/7}, \quad a = 1.24 s n^{-1/7}, \quad
    b = 1.23 s n^{-1/9}.

The direct bandwidth uses :math:`g = \{2.394 / (n T(b))\}^{1/7}`, and needs no solving.

References
----------
Sheather, S. J. and Jones, M. C. (1991). A reliable data-based bandwidth selection method for
kernel density estimation. Journal of the Royal Statistical Society B, 53, 683-690.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property

from rlocal._support.messages import SampleError
from rlocal.bandwidths import brent
from rlocal.bandwidths.pairs import CoarsePairs, FinePairs, Pairs, roughness
from rlocal.bandwidths.sample_summary import SampleSummary
from rlocal.bandwidths.selector import Choice
from rlocal.bandwidths.switching import (
    DEFAULT_BINS,
    DEFAULT_SEARCH,
    CoarseBins,
    HeavyTies,
    SearchOptions,
    binned_if_close,
    is_close,
    resolves_ties,
)
from rlocal.bandwidths.univariate import UnivariateSelector, checked_spread

_MOST_WIDENINGS = 100


class _Equation:
    """The optimal bandwidth, given pilot estimates of the density's roughness.

    Inside, lengths are in a `unit` that is a power of two: dividing by it is exact, and keeps
    seventh powers in range.
    """

    def __init__(self, pairs: Pairs, spread: float) -> None:
        self.pairs = pairs
        self.n = pairs.n
        self.unit = 2.0 ** math.frexp(spread)[1]
        self.spread = spread / self.unit
        self.oversmoothed = 1.144 * self.spread * self.n**-0.2
        self.third = self._roughness(3, 1.23 * self.spread * self.n ** (-1 / 9))  # T(b)

    def _roughness(self, order: int, g: float) -> float:
        table = self.pairs.at(g * self.unit)
        return roughness(table, self.n, order, g, self.unit) * self.n / (self.n - 1)

    def _optimal(self, pilot: float) -> float:
        return (2 * math.sqrt(math.pi) * self.n * self._roughness(2, pilot)) ** -0.2

    @cached_property
    def _pilot_factor(self) -> float:
        second = self._roughness(2, 1.24 * self.spread * self.n ** (-1 / 7))  # S(a)
        return 1.357 * (second / self.third) ** (1 / 7)

    def _excess(self, h: float) -> float:
        return self._optimal(self._pilot_factor * h ** (5 / 7)) - h

    def direct(self) -> float:
        """The bandwidth at one fixed pilot."""
        return self._optimal((2.394 / (self.n * self.third)) ** (1 / 7)) * self.unit

    def solve(self, lower: float | None, upper: float | None, tol: float | None) -> float:
        """The bandwidth that is optimal for the pilot that it implies."""
        excess = cache(self._excess)
        low = lower / self.unit if lower else 0.1 * self.oversmoothed
        high = upper / self.unit if upper else self.oversmoothed
        for attempt in range(1 if lower and upper else _MOST_WIDENINGS):
            if excess(low) * excess(high) <= 0:
                root = brent.root(excess, low, high, tol / self.unit if tol else 0.1 * low)
                return root * self.unit
            low, high = (low / 1.2, high) if attempt % 2 else (low, high * 1.2)
        raise SampleError(
            "The SJ equation has no solution in the range searched. "
            "Widen lower= and upper=, or use bw='nrd0'."
        )

    def root_above(self, least: float) -> float | None:
        """The largest solution, if it is above `least`."""
        high = 1.5 * self.oversmoothed
        while (low := max(high / 1.1, least / self.unit)) < high:
            if self._excess(low) > 0 >= self._excess(high):
                return brent.root(self._excess, low, high, 1e-5 * low) * self.unit
            high = low
        return None


@dataclass(frozen=True)
class SheatherJones(UnivariateSelector):
    """The solve-the-equation bandwidth, or with `direct` the direct plug-in one."""

    direct: bool = False
    search: SearchOptions = DEFAULT_SEARCH

    def choose(self, sample: SampleSummary) -> Choice:
        """The bandwidth from binned data, unless the bins or ties mislead it."""
        spread = checked_spread("SJ", sample)
        pairs = CoarsePairs(sample, self.search.bins or DEFAULT_BINS)
        binned = self._bandwidth(_Equation(pairs, spread), self.search.tol)
        if self.search.bins is not None or _bins_are_fine(pairs, binned):
            return Choice(binned)
        typical = spread * sample.size**-0.2
        equation = _Equation(FinePairs(sample, typical / 2), spread)
        exact = self._bandwidth(equation, 1e-5 * min(typical, binned))
        if self.search.has_limits or not resolves_ties(exact, sample):
            return binned_if_close(CoarseBins("SJ", binned, exact))
        # The equation can have a second root, above the one that resolves the ties.
        smooth = None if self.direct else equation.root_above(sample.spacing / 2)
        if smooth and is_close(binned, smooth):
            return Choice(binned)
        chosen = smooth or sample.spacing
        return Choice(chosen, (HeavyTies("SJ", binned, chosen, sample.spacing),))

    def _bandwidth(self, equation: _Equation, tol: float | None) -> float:
        if self.direct:
            return equation.direct()
        return equation.solve(self.search.lower, self.search.upper, tol)


def _bins_are_fine(pairs: CoarsePairs, h: float) -> bool:
    """Whether the binned answer needs no check.

    A bin that catches too much, as the wide one does or any may on rounded data, is a spike. It
    matters once its square is comparable to n, the size of the sampling noise.
    """
    return pairs.table.step < 0.1 * h and pairs.fullest**2 < 0.5 * pairs.n
