"""What in one variable's values would bias a kernel estimate: rounding, edges and poles."""

import numpy as np

from rlocal._engine.duplicates import distinct_rows
from rlocal._support.arrays import Floats
from rlocal.densities.reflection import Bounds

_ROWS_AT_AN_EDGE = 7  # within a bandwidth of the last; a normal tail has about 2
_FRACTIONS = 4.0 ** -np.arange(1, 5)
_STEEPEST = 1.5  # the density at a bound, over its mean within two bandwidths


def unrounded(x: Floats, step: float, bounds: Bounds) -> Floats:
    """Each value's rows, spread evenly over the part of its step that is within the bounds."""
    if not step:
        return x
    groups, _ = distinct_rows([x], sort=True)
    counts = np.bincount(groups)
    # Shuffled, or rows that are tied in two variables would lie on a diagonal.
    shuffle = np.random.default_rng(groups[:1000]).permutation(x.size)
    order = shuffle[groups[shuffle].argsort(kind="stable")]
    ranks = np.empty(x.size)
    ranks[order] = np.arange(x.size) - np.repeat(counts.cumsum() - counts, counts)
    low, high = np.clip([x - step / 2, x + step / 2], *bounds)
    return low + (high - low) * (ranks + 0.5) / counts[groups]


def support_of(x: Floats, bandwidth: float, bounds: Bounds) -> Bounds:
    """The bounds, or the last value where the data are dense and then stop well short of them."""
    ends = []
    for last, bound in zip((x.min(), x.max()), bounds, strict=True):
        n_near = np.count_nonzero(abs(x - last) < bandwidth) - 1
        is_edge = n_near * min(abs(bound - last) / bandwidth, 1) >= _ROWS_AT_AN_EDGE
        ends.append(float(last) if is_edge else bound)
    return Bounds(*ends)


def has_pole(x: Floats, bandwidth: float, support: Bounds) -> bool:
    """Whether the values crowd against an end of the support, as if the density had no limit."""
    from scipy.special import bdtrc

    for end in filter(np.isfinite, support):
        distances = abs(x - end) / (2 * bandwidth)
        near = np.sort(distances[distances < 1])[1:]  # the first may be the end itself
        counts = near.searchsorted(_FRACTIONS)
        if near.size and bdtrc(counts - 1, near.size, _STEEPEST * _FRACTIONS).min() < 0.005:
            return True
    return False
