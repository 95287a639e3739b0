"""Sheather and Jones's (1991) plug-in bandwidths."""

import math
from functools import cache

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.bandwidth import brent
from rlocal.bandwidth.pairs import FinePairs, Pairs, PairsAsInR
from rlocal.bandwidth.rules import NORMAL_IQR, Choice, iqr, sd
from rlocal.bandwidth.switching import DEFAULT_BINS, closer_to_exact

_MOST_WIDENINGS = 100


def sheather_jones(
    x: Floats,
    direct: bool = False,
    nb: int | None = None,
    lower: float | None = None,
    upper: float | None = None,
    tol: float | None = None,
) -> Choice:
    """The solve-the-equation bandwidth, or with `direct` the direct plug-in one."""
    spread = min(sd(x), iqr(x) / NORMAL_IQR)
    if spread == 0:
        raise ValueError(
            "The SJ bandwidth cannot be found, because the interquartile range (IQR) is 0: at "
            "least half of the values are equal. Use bw='nrd0', or give a number."
        )

    unit = 2.0 ** math.frexp(spread)[1]  # dividing by it is exact, and keeps 7th powers in range
    x, spread = x / unit, spread / unit
    lower, upper, tol = (None if value is None else value / unit for value in (lower, upper, tol))

    def select(pairs: Pairs, tol: float | None) -> float:
        equation = _Equation(pairs, spread)
        return equation.direct() if direct else equation.solve(lower, upper, tol)

    binned = PairsAsInR(x, nb or DEFAULT_BINS)
    in_r = select(binned, tol)
    if nb is not None or _bins_are_fine(binned, in_r):
        return Choice(in_r * unit)
    typical = spread * x.size**-0.2
    exact = select(FinePairs(x, typical / 2), 1e-5 * min(typical, in_r))
    return closer_to_exact("SJ", in_r * unit, exact * unit)


def _bins_are_fine(pairs: PairsAsInR, h: float) -> bool:
    """Whether R's answer needs no check.

    A bin that catches too much, as the wide one does or any may on rounded data, is a spike. It
    matters once its square is comparable to n, the size of the sampling noise.
    """
    return pairs.table.step < 0.1 * h and pairs.fullest**2 < 0.5 * pairs.n


class _Equation:
    """The optimal bandwidth, given pilot estimates of the density's roughness."""

    def __init__(self, pairs: Pairs, spread: float) -> None:
        self.pairs, self.n, self.spread = pairs, pairs.n, spread
        self.third = self._third_derivative(1.23 * spread * self.n ** (-1 / 9))

    def _second_derivative(self, g: float) -> float:
        total = self.pairs.at(g).total(g, lambda t: np.exp(-t / 2) * ((t - 6) * t + 3))
        return self._normalised(3 * self.n + 2 * total) / g**5

    def _third_derivative(self, g: float) -> float:
        total = self.pairs.at(g).total(g, lambda t: np.exp(-t / 2) * (((t - 15) * t + 45) * t - 15))
        return self._normalised(15 * self.n - 2 * total) / g**7

    def _normalised(self, total: float) -> float:
        return total / (self.n * (self.n - 1) * math.sqrt(2 * math.pi))

    def _optimal(self, pilot: float) -> float:
        return (2 * math.sqrt(math.pi) * self.n * self._second_derivative(pilot)) ** -0.2

    def direct(self) -> float:
        """The bandwidth at one fixed pilot."""
        return self._optimal((2.394 / (self.n * self.third)) ** (1 / 7))

    def solve(self, lower: float | None, upper: float | None, tol: float | None) -> float:
        """The bandwidth that is optimal for the pilot that it implies."""
        second = self._second_derivative(1.24 * self.spread * self.n ** (-1 / 7))
        factor = 1.357 * (second / self.third) ** (1 / 7)
        excess = cache(lambda h: self._optimal(factor * h ** (5 / 7)) - h)
        oversmoothed = 1.144 * self.spread * self.n**-0.2
        low, high = lower or 0.1 * oversmoothed, upper or oversmoothed
        for attempt in range(1 if lower and upper else _MOST_WIDENINGS):
            if excess(low) * excess(high) <= 0:
                return brent.root(excess, low, high, tol or 0.1 * low)
            low, high = (low / 1.2, high) if attempt % 2 else (low, high * 1.2)
        raise ValueError(
            "The SJ equation has no solution in the range searched. "
            "Widen lower= and upper=, or use bw='nrd0'."
        )
