"""The robust standard errors of a kernel regression. `standard_errors.py` states the method."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.bandwidths.weighted_rows import MOST_SUBTRACTED, has_one_row, without_own_points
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
        if data.weights is not None:
            return self._left_out_whole(data.weights)
        fit, weights = self.estimator.left_out()
        leverage, at = fit.leverage, data.point_of
        if weights.kernel.inverse_widths is not None:
            leverage = leverage * weights.kernel.inverse_widths.prod(axis=0)
        # Tied rows share one fit, which a row's own deviation from their mean then shifts.
        deviations = data.y - data.level - data.means[at]
        residuals = (data.means - fit.mean)[at] + deviations * (1 + leverage[at])
        return residuals, weights.variances(np.ones(leverage.size))[at]

    def _left_out_whole(self, w: Floats) -> tuple[Floats, Floats]:
        """The same for rows with the sampling weights `w`."""
        data = self.estimator.data
        points, at = data.unique.columns.T.copy(), data.point_of
        kernel = data.product_kernel(data.precisions(self.estimator.bandwidths), points)
        fit, weights = self.estimator.local_fit(points, kernel)
        mean_weights = data.totals(w) / data.unique.counts
        means, leverage, spreads = fit.mean, fit.leverage, weights.variances(mean_weights)
        is_large = data.unique.counts * leverage > MOST_SUBTRACTED
        if (out := np.flatnonzero(is_large & has_one_row(data))).size:
            kernel, request = without_own_points(
                kernel, weights.request, out, np.arange(len(points))
            )
            fit, weights = self.estimator.local_fit(points[out], kernel, request.own)
            means[out], leverage[out], spreads[out] = fit.mean, 0, weights.variances(mean_weights)
        own = w * leverage[at]
        rest = np.maximum(1 - own, np.finfo(float).eps)
        return (data.y - data.level - means[at]) / rest, (spreads[at] - own**2).clip(0) / rest**2

    @cached_property
    def noise(self) -> Floats:
        """The variance of a row's noise at each unique point, or that of a unit of weight."""
        data = self.estimator.data
        squares = squared_residuals(*self.left_out, len(data.kernels))
        places, n_numeric = self._places()
        pool = partial(pooled, places, data.point_of, n_numeric=n_numeric)
        if (w := data.weights) is None:
            return pool(squares)
        # The weights may depend on the noise, so each square counts as it does in the variance.
        return pool(w**2 * squares) / pool(w**2) * data.totals(w) / data.unique.counts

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
        stretches = [variable.stretch for variable in data.numeric]
        bandwidths = np.array([kept[j][1] for j in coding.numeric]) * stretches / coding.scales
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
