r"""P-values from replicates.

Notes
-----
If the null hypothesis of a **permutation test** holds, then the data's statistic :math:`t_0` is one
more draw from the distribution of the :math:`R` replicates, so against larger values

.. math:: p = \frac{1 + \#\{t^*_r \ge t_0\}}{R + 1}

is exact. Replicates that differ from :math:`t_0` only by rounding error are counted. The two-sided
test applies this to the distances from a centre. That is chosen from :math:`t_0` and the replicates
alike, so the test stays exact.

A **bootstrap** p-value is one less the level of the interval that just reaches the null value.

References
----------
- Davison, A. C. and Hinkley, D. V. (1997). Bootstrap Methods and Their Application, chapters 4
  and 5. Cambridge University Press.
"""

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.resampling.bca import acceleration, ties
from rlocal.resampling.intervals import FIT_ROUNDINGS, normal_cdf, normal_quantile, rounding_error

ALTERNATIVES = ("two.sided", "less", "greater")
_PLAINLY_NOT_ZERO = 4  # standard errors of a mean


def upper_tail(value: float, t: Floats) -> float:
    """The proportion of `value` and the replicates that are at least `value`."""
    with np.errstate(invalid="ignore"):
        return (1 + np.count_nonzero((t >= value) | ties(value, t))) / (t.size + 1)


def null_centre(t0: float, t: Floats) -> float:
    """Zero, unless the statistic is plainly centred elsewhere, as a ratio is. Then its mean."""
    pooled = np.append(t, t0)
    pooled = pooled[np.isfinite(pooled)]
    if not pooled.size:
        return 0.0
    is_elsewhere = abs(pooled.mean()) > _PLAINLY_NOT_ZERO * pooled.std() / np.sqrt(pooled.size)
    return float(pooled.mean()) if is_elsewhere else 0.0


def by_permutation(t0: float, t: Floats, alternative: str, centre: float | None = None) -> float:
    """How often a permutation gives a statistic as extreme as the data's."""
    if np.isfinite(t0) and (abs(t - t0) <= FIT_ROUNDINGS * rounding_error(t0, t)).all():
        return 1.0
    if alternative == "two.sided":
        centre = null_centre(t0, t) if centre is None else centre
        return upper_tail(abs(t0 - centre), abs(t - centre))
    return upper_tail(t0, t) if alternative == "greater" else upper_tail(-t0, -t)


def percentile_tails(t: Floats, null: float) -> Floats:
    """The tail probabilities at which the lower, and the upper, percentile limit is `null`."""
    return np.array([upper_tail(-null, -t), upper_tail(null, t)])


def normal_tails(t0: float, t: Floats, null: float) -> Floats:
    """The same for the normal interval."""
    if np.isinf(t).any():
        return np.ones(2)
    z = (2 * t0 - t.mean() - null) / t.std(ddof=1)
    return normal_cdf([-z, z])


def bca_tails(t: Floats, null: float, below: float, influence: Floats) -> Floats:
    """The same for BCa, whose adjustment of the levels is undone."""
    sides = np.array([1, -1])
    z0 = normal_quantile(below)
    least = 1 / (t.size + 1)
    adjusted = percentile_tails(t, null)
    if adjusted.min() == least:  # no limit is beyond the replicates
        return adjusted
    shifted = sides * normal_quantile(adjusted) - z0
    z = shifted / np.maximum(1 + acceleration(influence) * shifted, 1e-9) - z0
    return normal_cdf(sides * z).clip(min=least)


def by_inversion(tails: Floats, alternative: str) -> float:
    """The p-value that two such tail probabilities give."""
    greater, less = tails
    return float({"greater": greater, "less": less}.get(alternative, min(2 * tails.min(), 1)))
