"""Measures of spread, and the rules of thumb that rest on them."""

from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Floats

NORMAL_IQR = 1.349


class Choice(NamedTuple):
    """A bandwidth, and how and why it differs from R's, if it does."""

    bw: float
    departures: tuple[str, ...] = ()


def sd(x: Floats) -> float:
    """The standard deviation, which is exactly 0 for a constant."""
    centred = x - x[0]
    centred -= centred.mean()
    return float(np.einsum("i,i", centred, centred) / (x.size - 1)) ** 0.5


def iqr(x: Floats) -> float:
    """The interquartile range, by R's default quantiles."""
    # NumPy selects one order statistic with vector instructions, but several without them.
    rest, quartiles = x.copy(), []
    for share in (0.75, 0.25):
        position, weight = divmod((x.size - 1) * share, 1)
        rest.partition(int(position))
        value, above = rest[int(position)], rest[int(position) + 1 :]
        quartiles.append(value + weight * (above.min() - value))
        rest = rest[: int(position) + 1] if x.size > 4 else rest
    return float(quartiles[0] - quartiles[1])


def nrd0(x: Floats) -> Choice:
    """Silverman's rule, with R's stand-ins where the spread is zero."""
    deviation = sd(x)
    spread = min(deviation, iqr(x) / 1.34) or deviation or abs(float(x[0])) or 1.0
    return Choice(0.9 * spread * x.size**-0.2)


def nrd(x: Floats) -> Choice:
    """Scott's rule."""
    return Choice(1.06 * min(sd(x), iqr(x) / 1.34) * x.size**-0.2)


def robust_spread(x: Floats) -> float:
    """The least of the sd, the scaled IQR and the scaled MAD that is positive, as in np."""
    mad = 1.4826 * float(np.median(np.abs(x - np.median(x))))
    spreads = (sd(x), iqr(x) / 1.3489795003921634, mad)
    return min((spread for spread in spreads if spread > 0), default=0.0)
