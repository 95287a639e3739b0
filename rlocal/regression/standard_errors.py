r"""Standard errors of a smoother's own fit, which allow the noise to vary with the regressors.

Notes
-----
A fit, a slope or a difference of two fits is a weighted sum of the responses, so its variance is

.. math:: \mathrm{se}^2 = \sum_i l_i(x)^2 v_i.

The noise variance :math:`v_i` is the mean of :math:`e^2` over the 30 rows nearest to row i. With
the residuals :math:`r` and the hat matrix :math:`H`, one regressor has HC3's
:math:`e_i = r_i / (1 - H_{ii})`, which is the residual of the fit without row i. With several, that
overstates the noise, and :math:`r_i` is instead divided by the length of row i of :math:`I - H`.

These errors say how much the fit varies about the smoothed curve. They leave out its bias.

References
----------
- MacKinnon, J. G. and White, H. (1985). Some heteroskedasticity-consistent covariance matrix
  estimators with improved finite sample properties. *Journal of Econometrics*, 29, 305-325.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support.arrays import Floats, Ints, blocks
from rlocal._support.progress import progress
from rlocal.frames.rows import Rows
from rlocal.models.model import Model
from rlocal.models.standard_errors import wants_errors
from rlocal.regression.band_noise import nearest_rows, pool_sizes, residual_divisors

_BLOCK_CELLS = 2**21
_INTERPOLATED = 1e-6  # 1 less a leverage, below which a residual is only rounding error


def squared_residuals(left_out: Floats, spreads: Floats, n_regressors: int) -> Floats:
    """The e², from leave-one-out residuals and the sums of those fits' squared weights."""
    return (left_out / residual_divisors(1, 1 + spreads, n_regressors)) ** 2


def noise_along(x: Floats, residuals: Floats, leverages: Floats, spreads: Floats) -> Floats:
    """The v_i for one regressor, from each row's H_ii and its sum of H_ij².

    A row that the fit only interpolates tells nothing, and takes its variance from the others.
    """
    known = np.flatnonzero(leverages < 1 - _INTERPOLATED)
    if not known.size:
        return np.full(x.size, np.nan)
    h = leverages[known]
    of_others = (spreads[known] - h**2) / (1 - h) ** 2
    squares = squared_residuals(residuals[known] / (1 - h), of_others, 1)
    values, at = np.unique(x[known], return_inverse=True)
    return np.interp(x, values, pooled(values[:, None], at, squares))


def pooled(points: Floats, point_of: Ints, values: Floats, n_numeric: int = 1) -> Floats:
    """At each of the distinct `points`, the mean of the nearest rows' `values`.

    Any coordinates after the first `n_numeric` indicate levels.
    """
    counts = np.bincount(point_of) * 1.0
    sums = np.column_stack([np.bincount(point_of, values), counts])
    sizes = pool_sizes(points[:, n_numeric:], counts)
    parts = blocks(len(points), max(_BLOCK_CELLS // 32, len(points) // 8))
    near = np.vstack([nearest_rows(points[at], points, counts, sizes[at]) @ sums for at in parts])
    return near[:, 0] / near[:, 1]


def weighted_variances(weights: Callable[[slice], Floats], count: int, noise: Floats) -> Floats:
    """The sum of l_i² v_i at `count` points, whose `weights` are listed a block at a time."""
    variances = np.empty(count)
    with progress(count, "Standard errors", "point") as bar:
        for block in blocks(count, _BLOCK_CELLS // noise.size):
            variances[block] = weights(block) ** 2 @ noise
            bar.update(block.stop - block.start)
    return variances


class PredictsErrors(Model):
    """A curve whose `predict` also gives standard errors."""

    standard_errors: Callable[[Rows], Floats]

    @override
    def predict(
        self, newdata: Any = None, se: bool = False, *, se_fit: bool = False
    ) -> pd.Series | pd.DataFrame:
        """The fit at each point of `newdata`, or at the training rows.

        Parameters
        ----------
        newdata : sequence or DataFrame, optional
        se, se_fit : bool
            Either gives a DataFrame of the `fit` and its robust standard error, `se_fit`.
        """
        rows = self.rows_of(newdata)
        fit = super().predict(rows)  # type: ignore[safe-super]
        if not wants_errors(se, se_fit):
            return fit
        errors = np.where(fit.isna(), np.nan, self.standard_errors(rows))
        return pd.DataFrame({"fit": fit.array, "se_fit": errors}, rows.index)
