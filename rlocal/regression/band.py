r"""Confidence limits for a weighted sum of the responses, at many points at once.

Notes
-----
At each point the centre is :math:`\sum_i l_i(x) y_i`. The limits leave out a probability p on each
side. Pointwise, p is half of one less the level. Simultaneously, :math:`p = 1 - \Phi(c)`, where c
is the quantile at that level of

.. math:: \max_x \left| \sum_i l_i(x) z_i \right| / \| l(x) \|

over draws of independent standard normal z. For a number, the limits are the centre plus and minus
its standard error times Student's upper p quantile. For a probability they are Clopper and
Pearson's, at the effective sample size :math:`m = 1 / \sum_i l_i^2`.

References
----------
- Korn, E. L. and Graubard, B. I. (1998). Confidence intervals for proportions with small expected
  number of positive counts estimated from survey data. *Survey Methodology*, 24, 193-201.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Array, Bools, Floats

N_DRAWS = 1000


class NoBandError(ValueError):
    """No band with a known coverage can be given for this model or these data."""


class Band(NamedTuple):
    """A fit and its limits at some rows. A classifier's arrays have a column for each class.

    The limits are NaN outside the data. `target` is "true" if they are for the true function, and
    "smoothed" if they are only for what the smoother would make of it without noise.
    """

    estimate: Floats
    corrected: Floats
    pointwise: tuple[Floats, Floats]
    simultaneous: tuple[Floats, Floats]
    pointwise_label: str
    simultaneous_label: str
    target: str

    @property
    def leaves(self) -> Bools:
        """Where the fit lies outside the simultaneous band, by more than rounding error."""
        lower, upper = self.simultaneous
        slack = 1e-8 * np.fmax.reduce(abs(self.estimate), axis=None, initial=0)
        return (self.estimate < lower - slack) | (self.estimate > upper + slack)


class Sums(NamedTuple):
    """Weighted sums, with a row for each point and a column for each response or class.

    `df` is the degrees of freedom of `se`, and `size` the effective number of rows. For a response
    with a `floor` or a `ceiling`, the variance grows by `rise` for each unit above the centre, and
    by `fall` for each unit below it: see `band_bounds.py`.
    """

    centre: Floats
    se: Floats
    df: Floats
    size: Floats
    rise: Floats | float = 0.0
    fall: Floats | float = 0.0
    floor: Floats | float = -np.inf
    ceiling: Floats | float = np.inf

    def student_limits(self, tail: float) -> tuple[Floats, Floats]:
        """The limits for a number."""
        from scipy.special import stdtrit

        t = -stdtrit(self.df, tail)
        below, above = (
            t * (t * rate / 2 + np.hypot(self.se, t * rate / 2)) for rate in (self.fall, self.rise)
        )
        return (
            np.maximum(self.centre - below, self.floor),
            np.minimum(self.centre + above, self.ceiling),
        )

    def binomial_limits(
        self, tail: float, outcomes: tuple[float, float], is_clustered: bool
    ) -> tuple[Floats, Floats]:
        """Those for the mean of two `outcomes`. Clusters lower the size by the design effect."""
        from scipy.special import betaincinv, ndtri, stdtrit

        low, step = outcomes[0], outcomes[1] - outcomes[0]
        p, size = ((self.centre - low) / step).clip(0, 1), self.size
        if is_clustered:
            variance = (self.se / step * stdtrit(self.df, tail) / ndtri(tail)) ** 2
            with np.errstate(divide="ignore", invalid="ignore"):
                size = np.fmin(size, np.where(p * (1 - p) > 0, p * (1 - p) / variance, np.inf))
        hits, misses = size * p, size * (1 - p)
        lower = np.where(hits == 0, 0, betaincinv(hits, misses + 1, tail))
        upper = np.where(misses == 0, 1, 1 - betaincinv(misses, hits + 1, tail))
        return low + step * lower, low + step * upper


@lru_cache(1)  # every curve of a plot asks for the same draws
def _white_noise(n_terms: int, n_draws: int, seed: int) -> Array:
    return np.random.default_rng(seed % 2**32).standard_normal((n_terms, n_draws), np.float32)


class LargestDeviation:
    """Draws of the largest standardised sum of white noise, over all the points added so far."""

    def __init__(self, n_terms: int, level: float, seed: int) -> None:
        self._level = level
        n_draws = int(np.clip(20 / (1 - level), N_DRAWS, 10 * N_DRAWS))
        draw = _white_noise if n_draws == N_DRAWS else _white_noise.__wrapped__
        self._noise = draw(n_terms, n_draws, seed)
        self._largest = np.zeros(n_draws)
        self._n_points = 0

    def add(self, weights: Floats) -> None:
        """Take in more points, with a row of weights for each."""
        largest = abs(weights).max(axis=1)
        unit = weights[largest > 0] / largest[largest > 0, None]
        unit /= np.linalg.norm(unit, axis=1, keepdims=True)
        unit[abs(unit) < 1e-12] = 0  # subnormal numbers would slow the product
        deviations = abs(unit.astype(np.float32) @ self._noise)
        self._largest = np.maximum(self._largest, deviations.max(axis=0, initial=0))
        self._n_points += len(unit)

    def tail(self) -> float:
        """The simultaneous p, which lies between Bonferroni's and the pointwise one."""
        from scipy.special import ndtr

        pointwise = (1 - self._level) / 2
        bonferroni = pointwise / max(self._n_points, 1)
        if pointwise * self._largest.size < 5:  # too few draws lie beyond the quantile
            return bonferroni
        simulated = ndtr(-np.quantile(self._largest, self._level))
        return float(np.clip(simulated, bonferroni, pointwise))
