r"""Bands for counts, amounts and other responses that are bounded on one side.

Notes
-----
Where such a response happens to be low, so is its estimated variance, and Student's upper limit
falls short. So, as in Wilson's interval, the variance is taken at the limit u and not at the fit f:

.. math:: (u - f)^2 = t^2 \{ \mathrm{se}^2 + (u - f)\, \theta / m \}.

Here m is the effective number of rows, and :math:`\theta`, the noise's third moment over its
second, is the rate at which the variance grows with the mean. It is 1 for Poisson counts. It is
estimated as a multiple of the mean excess over the bound, among the nearest rows that exceed it.
The multiple comes from all the residuals, but is at least :math:`2p - 1` where a share p of the
rows lie on the bound, as for a rare event. A ceiling is the mirror image of a floor.

References
----------
- Wilson, E. B. (1927). Probable inference, the law of succession, and statistical inference.
  *Journal of the American Statistical Association*, 22, 209-212.
"""

from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Bools, Floats
from rlocal.regression.band import Sums
from rlocal.regression.band_noise import N_NEAREST, local_means
from rlocal.regression.cells import Cells

_FEWEST_HEAPED, _LEAST_HEAP = 5, 0.02
_LEAST_SKEWNESS = 0.5
_N_EXCESSES = 15


class _Side(NamedTuple):
    """A bound, with each cell's θ and the part of it that is due to rare events."""

    bound: float
    rates: Floats
    rare: Floats


class ResponseBounds:
    """The floor and the ceiling of `y`, if it has them. Nearness is between the cells' `points`.

    Only the rows that are `used` are looked at.
    """

    def __init__(
        self, cells: Cells, points: Floats, y: Floats, residuals: Floats, used: Bools
    ) -> None:
        self._sizes = cells.sizes
        self._floor = _side(cells, points, y, residuals, used)
        self._ceiling = _side(cells, points, -y, -residuals, used)

    def allowed_for(self, sums: Sums, weights: Floats, is_difference: bool) -> Sums:
        """The `sums` with those `weights`, with what the bounds imply for their limits."""
        if not (self._floor or self._ceiling):
            return sums
        largest = abs(weights).max(axis=1, keepdims=True).clip(min=1e-300)
        squares = (weights / largest) ** 2 / self._sizes
        if is_difference:  # a run of rows on the bound does not show that none can leave it
            rare = np.max([side.rare for side in (self._floor, self._ceiling) if side], axis=0)
            unit = rare.max() or 1
            least = np.sqrt(squares @ (rare / unit) ** 2 / (N_NEAREST + 4))[:, None]
            return sums._replace(se=np.maximum(sums.se, least * largest * unit))
        if floor := self._floor:
            rise = (squares @ floor.rates)[:, None] * largest**2
            sums = sums._replace(rise=rise, floor=floor.bound)
        if ceiling := self._ceiling:
            fall = (squares @ ceiling.rates)[:, None] * largest**2
            sums = sums._replace(fall=fall, ceiling=-ceiling.bound)
        return sums._replace(centre=sums.centre.clip(sums.floor, sums.ceiling))


def _side(cells: Cells, points: Floats, y: Floats, residuals: Floats, used: Bools) -> _Side | None:
    """A floor is a heap of rows at the least value, or zero if the noise is skewed away from it."""
    least = float(y.min())
    is_heaped = np.count_nonzero(y == least) >= max(_FEWEST_HEAPED, _LEAST_HEAP * y.size)
    if not (is_heaped or least >= 0):
        return None
    bound = least if is_heaped else 0.0
    if not (exceeds := used & (y > bound)).any():
        return None
    scales = local_means(cells, points, y - bound, exceeds, _N_EXCESSES)
    relative = (residuals / scales[cells.of_row])[used]
    second, third = np.mean(relative**2), np.mean(relative * relative**2)
    noticeable = max(_LEAST_SKEWNESS, 2 * np.sqrt(6 / relative.size))
    if not (is_heaped or third > noticeable * second**1.5):
        return None
    rare = (2 * local_means(cells, points, 1.0 * (y == bound), used) - 1).clip(min=0)
    return _Side(bound, np.maximum(third / (second or 1), rare) * scales, rare * scales)
