r"""The mean of held-out losses, and an interval for the error on new rows.

Notes
-----
Held-out losses are correlated, as each row helps to predict the others, so the usual interval is
too short (Bates, Hastie and Tibshirani 2024). Here **the variance is doubled**, a factor found by
simulation. With Student's quantile :math:`t`, :math:`z = t \sqrt 2` goes into

- Wilson's interval for a proportion, such as a misclassification rate;
- :math:`\text{error} \times \exp(\pm z \, \text{se} / \text{error})` for other positive losses;
- and :math:`\text{error} \pm z \, \text{se}` for the rest.

With :math:`G` groups of dependent rows, whose losses about the mean have the totals :math:`T_g`,
:math:`\text{se}^2 = G (G - 1)^{-1} \sum_g T_g^2 / n^2`, on :math:`G - 1` degrees of freedom.
With weights :math:`w_i`, it is a weighted mean of at most :math:`(\sum w_i)^2 / \sum w_i^2` units.

References
----------
- Bates, S., Hastie, T. and Tibshirani, R. (2024). Cross-validation: what does it estimate and how
  well does it do it? Journal of the American Statistical Association, 119, 1434-1445.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints, effective_size, first_least

_INFLATION = 2


class MeanLoss(NamedTuple):
    """The `error` of `n` rows in `n_units` independent groups, and its `se` as such."""

    error: float
    se: float
    n: int
    n_units: int
    is_positive: bool

    @classmethod
    def of(
        cls, losses: Floats, groups: Ints | None = None, weights: Floats | None = None
    ) -> "MeanLoss":
        """A row whose loss is NaN, or whose weight is 0, takes no part."""
        is_known = ~np.isnan(losses) if weights is None else ~np.isnan(losses) & (weights > 0)
        known = losses[is_known]
        if not known.size:
            return cls(np.nan, np.nan, 0, 0, False)
        relative: Any = 1.0 if weights is None else weights[is_known] / weights[is_known].mean()
        error = float((relative * known).mean())
        totals = relative * (known - error) if np.isfinite(error) else np.full(known.size, np.nan)
        if groups is not None:
            totals = np.bincount(groups[is_known], totals)[np.bincount(groups[is_known]) > 0]
        count = totals.size
        unit = abs(totals).max() or 1.0  # keeps the squares in range
        spread = unit * np.linalg.norm(totals / unit) / known.size
        se = spread * math.sqrt(count / (count - 1)) if count > 1 else np.nan
        if weights is not None and count > 1:
            count = max(min(count, round(effective_size(relative))), 2)
        return cls(error, float(se), known.size, count, bool(known.min() >= 0))

    def multiplier(self, level: Any) -> float:
        """How many standard errors the interval reaches on each side."""
        from scipy.special import stdtrit

        level = checks.probability("level", level)
        return float(stdtrit(self.n_units - 1, (1 + level) / 2)) * math.sqrt(_INFLATION)

    def interval(self, level: Any, is_proportion: bool = False) -> tuple[float, float]:
        """The lower and upper limits."""
        z, error = self.multiplier(level), self.error
        if is_proportion:
            variance = error * (1 - error)
            n = min(variance / self.se**2, self.n) if variance and self.se else self.n_units
            return wilson_interval(error, max(n, self.n_units), z)
        if self.is_positive and error > 0:
            factor = math.exp(min(z * self.se / error, 700))
            return error / factor, error * factor
        return error - z * self.se, error + z * self.se


def best_position(errors: Floats, n_predicted: Floats) -> int:
    """The first with the least error, to rounding, among those that predict the most rows."""
    return first_least(np.where(n_predicted == n_predicted.max(), errors, np.inf))


def wilson_interval(proportion: float, n: float, z: float) -> tuple[float, float]:
    """The probabilities from which a `proportion` of `n` trials is within `z` standard errors."""
    centre = (n * proportion + z**2 / 2) / (n + z**2)
    reach = z * math.sqrt(n * proportion * (1 - proportion) + z**2 / 4) / (n + z**2)
    return max(centre - reach, 0.0), min(centre + reach, 1.0)


def interval_text(limits: tuple[float, float]) -> str:
    """For a printout."""
    return " to ".join(
        f"{limit:.0f}" if 100 <= abs(limit) < 1e9 else f"{limit:.3g}" for limit in limits
    )
