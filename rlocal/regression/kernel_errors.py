"""The robust standard errors of a kernel regression. `standard_errors.py` states the method."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.frames.rows import Rows
from rlocal.regression.band_noise import LEVEL_WIDTH
from rlocal.regression.cells import Coding
from rlocal.regression.kernel_regression import KernelRegression
from rlocal.regression.local_weights import LocalWeights
from rlocal.regression.standard_errors import pooled, squared_residuals, weighted_variances

_MOST_LEVELS = 30


@dataclass(frozen=True, eq=False)
class RobustErrors:
    """Those of an `estimator` that was fitted to `rows`. Far from them, they are infinite."""

    estimator: KernelRegression
    rows: Rows

    @cached_property
    def left_out(self) -> tuple[Floats, Floats]:
        """Each row's residual from the fit without it, and that fit's sum of squared weights."""
        data = self.estimator.data
        fit, weights = self.estimator.left_out()
        leverage, at = fit.leverage, data.point_of
        if weights.kernel.inverse_widths is not None:
            leverage = leverage * weights.kernel.inverse_widths.prod(axis=0)
        # Tied rows share one fit, which a row's own deviation from their mean then shifts.
        deviations = data.y - data.level - data.means[at]
        residuals = (data.means - fit.mean)[at] + deviations * (1 + leverage[at])
        return residuals, weights.variances(np.ones(leverage.size))[at]

    @cached_property
    def noise(self) -> Floats:
        """The variance of a row's noise at each unique point."""
        data = self.estimator.data
        squares = squared_residuals(*self.left_out, len(data.kernels))
        places, n_numeric = self._places()
        return pooled(places, data.point_of, squares, n_numeric)

    def _places(self) -> tuple[Floats, int]:
        """The unique points, in units that say which are near, and how many numbers each has.

        The noise may depend on a regressor that the mean does not, so none is smoothed out.
        """
        data = self.estimator.data
        pairs = zip(self.rows.predictors, self.estimator.bandwidths, strict=True)
        kept = [(column, h) for column, h in pairs if len(column.levels) <= _MOST_LEVELS]
        if not kept:
            return np.empty((len(data.unique), 0)), 0
        rows = Rows(tuple(column for column, _ in kept), self.rows.index)
        coding = Coding.of(rows)
        points = coding.points(rows.select(np.unique(data.point_of, return_index=True)[1]))
        widths = np.full(points.shape[1], LEVEL_WIDTH)
        bandwidths = np.array([kept[j][1] for j in coding.numeric]) / coding.scales
        widths[: bandwidths.size] = bandwidths.clip(1e-3, 1) if data.bwtype == "fixed" else 1
        return points / widths, bandwidths.size

    def of_fit(self, points: Floats) -> Floats:
        """That of the fit at each point."""
        return self._errors(self.estimator.weights(points))

    def of_gradient(self, points: Floats, j: int) -> Floats:
        """That of the gradient in the j-th numeric regressor."""
        estimator = self.estimator
        if slope := estimator.slope_weights(points, j):
            return self._errors(slope)
        variances = weighted_variances(
            lambda at: estimator.quotient_weights(points[at], j), len(points), self._totals
        )
        return np.where(estimator.weights(points).sums.is_far, np.inf, np.sqrt(variances))

    def of_difference(self, upper: Floats, lower: Floats) -> Floats:
        """That of the fit at `upper` less the fit at `lower`, which share rows."""
        differs, errors = np.flatnonzero((upper != lower).any(axis=1)), np.zeros(len(upper))
        if differs.size:
            high, low = (self.estimator.weights(points[differs]) for points in (upper, lower))
            variances = weighted_variances(
                lambda at: high.of_unique_points(at) - low.of_unique_points(at),
                differs.size,
                self._totals,
            )
            errors[differs] = np.where(high.sums.is_far | low.sums.is_far, np.inf, variances**0.5)
        return errors

    @property
    def _totals(self) -> Floats:
        return self.noise * self.estimator.data.unique.counts

    def _errors(self, weights: LocalWeights) -> Floats:
        largest = self.noise.max() or 1.0  # so that no unit can make the squares underflow
        variances = weights.variances(self.noise / largest) * largest
        return np.where(weights.sums.is_far, np.inf, np.sqrt(variances))
