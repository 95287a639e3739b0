"""Unbiased and biased cross-validation for a Gaussian density estimate (Scott 1992)."""

import math
from functools import cache, partial

import numpy as np

from rlocal._support.arrays import Floats
from rlocal._support.messages import warn
from rlocal.bandwidth import brent
from rlocal.bandwidth.pairs import FinePairs, Pairs, PairsAsInR
from rlocal.bandwidth.rules import NORMAL_IQR, Choice, iqr, sd
from rlocal.bandwidth.switching import DEFAULT_BINS, closer_to_exact

_MOST_INFLATION = 5

_TERMS = {
    "ucv": lambda t: np.exp(-t / 4) - math.sqrt(8) * np.exp(-t / 2),
    "bcv": lambda t: np.exp(-t / 4) * ((t - 12) * t + 12) / 64,
}


def criterion(method: str, pairs: Pairs, h: float) -> float:
    """The estimate of integrated squared error that "ucv" or "bcv" minimises."""
    total = pairs.at(h).total(h, _TERMS[method])
    return (0.5 + total / pairs.n) / (pairs.n * h * math.sqrt(math.pi))


def cross_validate(
    method: str,
    x: Floats,
    nb: int | None = None,
    lower: float | None = None,
    upper: float | None = None,
    tol: float | None = None,
) -> Choice:
    """The bandwidth that minimises the criterion, up to the oversmoothed one."""
    deviation = sd(x)
    if deviation == 0:
        raise ValueError(
            f"The {method} bandwidth cannot be found, because every value is {x[0]:g}. "
            "Use bw='nrd0', or give a number."
        )
    low, high = _search_range(deviation, x.size, lower, upper)
    binned = partial(criterion, method, PairsAsInR(x, nb or DEFAULT_BINS))
    choice = Choice(brent.minimize(binned, low, high, tol or 0.1 * low))
    if nb is None:
        robust, start, cause = iqr(x) / NORMAL_IQR, choice.bw, None
        if 0 < _MOST_INFLATION * robust < deviation and not (lower or upper):
            low, high = _search_range(robust, x.size, None, None)
            start, cause = high, "outliers inflate the sd that sets its search range"
        exact = cache(partial(criterion, method, FinePairs(x, low)))
        choice = closer_to_exact(method, choice.bw, _descend(exact, start, low, high), cause)
    margin = 0.01 * choice.bw if choice.departures else tol or 0.1 * low
    if not low + margin <= choice.bw <= high - margin:
        warn(
            f"The {method} minimum occurred at one end of the range, {low:.4g} to {high:.4g}. "
            f"Tied values often cause this. Try bw='SJ', or bw_{method}() with lower= and upper=."
        )
    return choice


def _search_range(
    spread: float, n: int, lower: float | None, upper: float | None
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
