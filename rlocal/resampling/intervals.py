r"""Bootstrap confidence limits, as functions of the replicates. BCa has its own file.

Notes
-----
With the estimate :math:`t_0`, and :math:`t^*_\alpha` the :math:`(R + 1)\alpha`-th least of its
:math:`R` replicates, the limit for the tail probability :math:`\alpha` is

=========== ========================================================
percentile  :math:`t^*_\alpha`
basic       :math:`2 t_0 - t^*_{1 - \alpha}`
normal      :math:`t_0 - \text{bias} + \Phi^{-1}(\alpha) \, \text{se}`
studentized :math:`t_0 - \sqrt{v_0} \, z^*_{1 - \alpha}`
=========== ========================================================

where :math:`z^* = (t^* - t_0) / \sqrt{v^*}`, and :math:`v_0` and :math:`v^*` estimate the variances
of :math:`t_0` and :math:`t^*`. `tails` has a row for each confidence level: the lower
:math:`\alpha`, then the upper.

References
----------
- Davison, A. C. and Hinkley, D. V. (1997). Bootstrap Methods and Their Application, chapter 5.
  Cambridge University Press.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import EPSILON, Floats

normal_quantile = np.vectorize(NormalDist().inv_cdf, otypes=[float])
normal_cdf = np.vectorize(NormalDist().cdf, otypes=[float])

FIT_ROUNDINGS = 1e4  # how many times `rounding_error` a fit can move when its rows are reordered


class Limits(NamedTuple):
    """Lower and upper limits, one row per level, and their ranks among the replicates."""

    ends: Floats
    ranks: Floats | None = None

    def margin(self, count: int) -> float:
        """How many ranks the outermost limit is from either end of `count` replicates."""
        if self.ranks is None:
            return np.inf
        return min(self.ranks.min(), count + 1 - self.ranks.max())


def tails_of(levels: Floats) -> Floats:
    """The tail probabilities of some confidence levels."""
    return np.column_stack([1 - levels, 1 + levels]) / 2


def percentile(t: Floats, tails: Floats) -> Limits:
    """Order statistics, interpolated on the normal scale. Beyond either end, the extreme."""
    ordered = np.sort(t)
    count = t.size
    ranks = (count + 1) * tails
    ranks = np.where(abs(ranks - ranks.round()) < 1e-9, ranks.round(), ranks)
    k = np.clip(ranks, 1, count).astype(np.int64)
    ends = ordered[k - 1]
    between = (ranks > k) & (k < count)
    k = k[between]
    below, above = ordered[k - 1], ordered[k]
    z = normal_quantile(tails[between])
    z_below = normal_quantile(k / (count + 1))
    z_above = normal_quantile((k + 1) / (count + 1))
    with np.errstate(invalid="ignore"):
        interpolated = below + (z - z_below) / (z_above - z_below) * (above - below)
    ends[between] = np.where(np.isinf(below), below, interpolated)
    return Limits(ends, ranks)


def normal(t0: float, t: Floats, tails: Floats, variance: float | None) -> Limits:
    """The estimate less its bias, within a normal multiple of its standard error."""
    if np.isinf(t).any():
        return Limits(np.where(tails < 0.5, -np.inf, np.inf))
    se = t.std(ddof=1) if variance is None else np.sqrt(variance)
    return Limits(t0 - np.mean(t - t0) + normal_quantile(tails) * se)


def basic(t0: float, t: Floats, tails: Floats) -> Limits:
    """The percentile limits, reflected about the estimate."""
    ends, ranks = percentile(t, tails[:, ::-1])
    return Limits(2 * t0 - ends, ranks)


def studentized(t0: float, t: Floats, tails: Floats, v0: float, v: Floats) -> Limits:
    """The basic limits of the replicates' t statistics. One with no variance is infinite."""
    with np.errstate(divide="ignore", invalid="ignore"):
        z = np.nan_to_num((t - t0) / np.sqrt(v), nan=0.0, posinf=np.inf, neginf=-np.inf)
        ends, ranks = percentile(z, tails[:, ::-1])
        return Limits(t0 - (np.sqrt(v0) * ends if v0 else np.zeros_like(ends)), ranks)


def is_constant(t0: float, t: Floats) -> bool:
    """Whether all the replicates are the same number, but for rounding error."""
    return bool(np.isfinite(t).all() and np.ptp(t) <= rounding_error(t0, t))


def rounding_error(t0: float, t: Floats) -> float:
    """How far apart two replicates can be and still be the same number in exact arithmetic."""
    finite = t[np.isfinite(t)]
    size = abs(t0) if np.isfinite(t0) else 0.0
    return 16 * EPSILON * max(size, float(np.median(np.abs(finite))) if finite.size else 0)
