"""Bootstrap confidence limits, as functions of the replicates (Davison and Hinkley 1997, ch. 5).

Tail probabilities come as an array with one row per level: the lower tail point, then the upper.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import EPSILON, Floats

_NORMAL = NormalDist()
_quantile = np.vectorize(_NORMAL.inv_cdf, otypes=[float])
_probability = np.vectorize(_NORMAL.cdf, otypes=[float])


class Limits(NamedTuple):
    """Lower and upper limits, one row per level, and their ranks among the replicates."""

    ends: Floats
    ranks: Floats | None = None


def tails_of(levels: Floats) -> Floats:
    """The tail probabilities of some confidence levels."""
    return np.column_stack([1 - levels, 1 + levels]) / 2


def quantiles(t: Floats, tails: Floats) -> Limits:
    """Order statistics, interpolated on the normal scale. Beyond either end, the extreme."""
    ordered, count = np.sort(t), t.size
    ranks = (count + 1) * tails
    ranks = np.where(abs(ranks - ranks.round()) < 1e-9, ranks.round(), ranks)
    k = np.clip(ranks, 1, count).astype(np.int64)
    ends, between = ordered[k - 1], (ranks > k) & (k < count)
    k, below, above = k[between], ends[between], ordered[k[between]]
    z, z_below, z_above = map(_quantile, (tails[between], k / (count + 1), (k + 1) / (count + 1)))
    with np.errstate(invalid="ignore"):
        interpolated = below + (z - z_below) / (z_above - z_below) * (above - below)
    ends[between] = np.where(np.isinf(below), below, interpolated)
    return Limits(ends, ranks)


def normal(t0: float, t: Floats, tails: Floats, variance: float | None) -> Limits:
    """The estimate less its bias, within a normal multiple of its standard error."""
    if np.isinf(t).any():
        return Limits(np.where(tails < 0.5, -np.inf, np.inf))
    se = t.std(ddof=1) if variance is None else np.sqrt(variance)
    return Limits(t0 - np.mean(t - t0) + _quantile(tails) * se)


def basic(t0: float, t: Floats, tails: Floats) -> Limits:
    """The percentile limits, reflected about the estimate."""
    ends, ranks = quantiles(t, tails[:, ::-1])
    return Limits(2 * t0 - ends, ranks)


def studentized(t0: float, t: Floats, tails: Floats, v0: float, v: Floats) -> Limits:
    """The basic limits of the replicates' t statistics. One with no variance is infinite."""
    with np.errstate(divide="ignore", invalid="ignore"):
        z = np.nan_to_num((t - t0) / np.sqrt(v), nan=0.0, posinf=np.inf, neginf=-np.inf)
        ends, ranks = quantiles(z, tails[:, ::-1])
        return Limits(t0 - (np.sqrt(v0) * ends if v0 else np.zeros_like(ends)), ranks)


def rounding_error(t0: float, t: Floats) -> float:
    """How far apart two replicates can be and still be the same number in exact arithmetic."""
    finite, size = t[np.isfinite(t)], abs(t0) if np.isfinite(t0) else 0.0
    return 16 * EPSILON * max(size, float(np.median(np.abs(finite))) if finite.size else 0)


def bca(t: Floats, tails: Floats, share_below: float, influence: Floats) -> Limits:
    """Percentile limits, moved to allow for bias and for a changing standard error."""
    largest = np.abs(influence).max()
    scaled = influence / largest if largest else influence
    acceleration = np.sum(scaled**3) / (6 * np.sum(scaled**2) ** 1.5) if largest else 0.0
    bias = _NORMAL.inv_cdf(share_below)
    shifted = bias + _quantile(tails)
    # Past its pole the formula would jump to the opposite tail, so it stays at the extreme.
    return quantiles(t, _probability(bias + shifted / np.maximum(1 - acceleration * shifted, 1e-9)))
