r"""Kernel regression: the Nadaraya-Watson and the local linear estimator.

Notes
-----
At a point x, row i has the weight K_i, a product of one kernel for each regressor. For a number
that is K((X_ij - x_j) / h_j) / h_j. Any sampling weight is one more factor. Nadaraya and Watson
estimate E(y | x) by the weighted mean

.. math:: \bar y(x) = \frac{\sum_i K_i y_i}{\sum_i K_i}.

The local linear estimator fits a + b'(X_i - x) by weighted least squares, with a slope for each
numeric regressor, and takes the intercept. With the regressors' weighted mean, their weighted
covariance S, and their weighted covariance c with the response, that is

.. math:: \hat m(x) = \bar y + b'(x - \bar X), \qquad b = S^{-1} c.

It reproduces a line exactly, even at the edge of the data, where the weighted mean is biased.
Without the slopes it is Nadaraya and Watson's, so one piece of code computes both. Both are linear
smoothers:

.. math:: \hat m(x) = \sum_i l_i(x) y_i, \qquad
    l_i(x) = \frac{K_i}{\sum_k K_k} \left(1 + (x - \bar X)' S^{-1} (X_i - \bar X)\right).

References
----------
- Nadaraya, E. A. (1964). On estimating regression. *Theory of Probability and Its Applications*,
  9, 141-142.
- Watson, G. S. (1964). Smooth regression analysis. *Sankhya A*, 26, 359-372.
- Fan, J. and Gijbels, I. (1996). *Local Polynomial Modelling and Its Applications*. Chapman & Hall.
- Racine, J. S. and Li, Q. (2004). Nonparametric estimation of regression functions with both
  categorical and continuous data. *Journal of Econometrics*, 119, 99-130.

Examples
--------
Nadaraya and Watson's ratio as it is written, and as `KernelRegression` computes it for `npreg`:

>>> X, y, h, x = np.array([0.0, 1.0, 3.0]), np.array([1.0, 2.0, 7.0]), 0.8, 1.5
>>> K = np.exp(-0.5 * ((X - x) / h) ** 2)
>>> print(nadaraya_watson(K @ y, K.sum()).round(6))
2.590778
>>> print(rl.npreg("y ~ X", {"X": X, "y": y}, bws=h).predict({"X": [x]}).round(6).item())
2.590778
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rlocal._engine.kernel_sums.local_fit import UNDERFLOW, regression_pairs, solve_local
from rlocal._engine.kernel_sums.unique_points import Moments, ProductKernel
from rlocal._support.arrays import Bools, Floats, Ints
from rlocal.bandwidths.kernel_data import RegressionData
from rlocal.bandwidths.variable_kernels import NumericKernel
from rlocal.regression.local_sums import (
    ALL_WEIGHTS,
    derivative_sums,
    local_sums,
    regression_request,
    sums_with_variance,
)
from rlocal.regression.local_weights import LocalWeights

_STEP = 2.0**-20  # bandwidths, for a numerical derivative
# `_difference_error` of the usual kernels.
_DIFFERENCE_ERRORS = {
    "gaussian": math.sqrt(2 - 2 * math.exp(-0.25)),
    "epanechnikov": 0.700446286306,
    "rectangular": 1.0,
    "triangular": math.sqrt(1.5),
}


def nadaraya_watson(weighted_sum: Floats, total_weight: Floats) -> Floats:
    """The sum of K_i y_i over the sum of K_i at each point. It is NaN where no row has weight."""
    return weighted_sum / np.where(total_weight != 0, total_weight, np.nan)


class LocalFit:
    """The local linear fit at each of the points `x`, from the weighted sums of products there.

    If `x` has no columns there are no slopes, and it is Nadaraya and Watson's. The `moments` are
    about the row nearest to each point, so that no digits cancel.

    Attributes
    ----------
    mean : ndarray
        The estimate m(x).
    slopes : ndarray
        b, with a row for each regressor.
    shift : ndarray
        What the slopes add to the weighted mean.
    leverage : ndarray
        l_i(x) / K_i for a row that lies at x.
    is_singular : ndarray of bool
        Where the data do not determine a slope, which is then left out.
    """

    def __init__(self, moments: Moments, x: Floats, no_slopes: Bools | bool = False) -> None:
        p = x.shape[1]
        # The sums are of K_i, of K_i times each regressor, of K_i y_i, and then of K_i times each
        # product. All of X_i and y_i are measured from the `origins`, the nearest row's values.
        sums, origins = moments.sums.T, moments.origins.T
        total = sums[0]
        self.moments, self._no_slopes = moments, no_slopes
        self._x_bar = sums[1 : p + 1] / total
        self._y_bar = nadaraya_watson(sums[p + 1], total)
        self._offset = offset = x.T - origins[:p] - self._x_bar

        system = self._system()
        self._variances = np.diagonal(system[:, :p]).T.copy()
        self.slopes, self._scaled_offset, self.is_singular = solve_local(system, no_slopes)

        self.shift = (self.slopes * offset).sum(axis=0)
        self.mean = origins[p] + (self._y_bar + self.shift)
        self.leverage = (1 + (self._scaled_offset * offset).sum(axis=0)) / total

    def is_ill_conditioned(self, least: float = 1e-8) -> Bools:
        """Where S is singular, or a local variance is under `least` times the squared offset."""
        return self.is_singular | (self._variances < least * self._offset**2).any(axis=0)

    def _system(self) -> Floats:
        """[S | c | offset], with the points along the last axis."""
        (p, n), sums = self._x_bar.shape, self.moments.sums.T
        means = [*self._x_bar, self._y_bar]
        system = np.zeros((p, p + 2, n))
        for pair, (a, b) in enumerate(regression_pairs(p)[p + 2 :] - 1, start=p + 2):
            system[a, b] = sums[pair] / sums[0] - means[a] * means[b]
        system[:, p + 1] = self._offset
        return system

    def slope_coefficients(self, j: int) -> Floats:
        """Row i's weight in slope j, in the form of `weight_coefficients`."""
        system = self._system()
        system[:, -2] = np.eye(len(system))[:, [j]]
        return self.centred_coefficients(solve_local(system, self._no_slopes)[0])

    def centred_coefficients(self, multipliers: Floats) -> Floats:
        """The `multipliers` times X_i less its weighted mean, in the same form."""
        intercept = -(multipliers * self._x_bar).sum(axis=0)
        return np.column_stack([intercept, *multipliers, np.zeros_like(intercept)])

    def weight_coefficients(self) -> Floats:
        """l_i(x) over K_i / sum K, as an intercept and coefficients of (X_i, y_i) less origins."""
        coefficients = self.centred_coefficients(self._scaled_offset)
        coefficients[:, 0] += 1
        return coefficients

    def residual_coefficients(self) -> Floats:
        """Row i's residual from the local line, in the same form."""
        intercept = (self.slopes * self._x_bar).sum(axis=0) - self._y_bar
        return np.column_stack([intercept, *-self.slopes, np.ones_like(intercept)])


class LocalEstimate(NamedTuple):
    """The estimate at some points. At those that are far from all the data, no weight is left."""

    mean: Floats
    error: Floats
    is_far: Bools
    is_ill_conditioned: Bools


@dataclass(frozen=True, eq=False)
class KernelRegression:
    """The estimator of `degree` 0 (Nadaraya-Watson) or 1 (local linear), at given bandwidths.

    Its methods take a row for each point, as ``data.points`` lays them out.
    """

    data: RegressionData
    bandwidths: Floats
    degree: int

    def estimate(self, points: Floats) -> LocalEstimate:
        r"""The fit, and its asymptotic standard error.

        With the response's weighted variance and R(K), the integral of the squared kernel:

        .. math:: \mathrm{se}^2 = \frac{\hat\sigma^2(x) \prod_j R(K) / h_j}{\sum_i K_i}.
        """
        kernel = self._kernel(points)
        fit, sd, is_far = self._fit(points, kernel)
        error = np.where(is_far, np.inf, sd * self._unit_error(points, kernel, fit))
        return LocalEstimate(fit.mean + self.data.level, error, is_far, fit.is_ill_conditioned())

    def gradients(self, points: Floats) -> tuple[Floats, Floats]:
        r"""The gradients and their standard errors, with a row for each numeric regressor.

        A local line has its slope b, and the weighted mean has its derivative

        .. math:: \frac{\sum_i (\partial K_i / \partial x_j) (y_i - \bar y)}{\sum_i K_i}.

        The error is that of a difference quotient of the fit, across one bandwidth.
        """
        kernel = self._kernel(points)
        fit, sd, is_far = self._fit(points, kernel)
        errors = np.where(is_far, np.inf, sd * self._unit_gradient_errors(points, kernel, fit))
        if self.degree:
            return fit.slopes, errors
        slopes = [self._derivative(j, points, kernel, fit) for j in range(len(self.data.numeric))]
        return np.where(is_far, 0, slopes), errors

    def unit_gradient_errors(self, points: Floats) -> Floats:
        """The errors of `gradients` for a response whose local variance is 1."""
        kernel = self._kernel(points)
        fit, _, is_far = self._fit(points, kernel)
        return np.where(is_far, np.inf, self._unit_gradient_errors(points, kernel, fit))

    def smoother_weights(self, points: Floats) -> Floats:
        """The l_i(x), with a row for each point and a column for each row of the data."""
        of_rows = self.weights(points).of_unique_points()[:, self.data.point_of]
        return of_rows if self.data.weights is None else of_rows * self.data.weights

    def weights(self, points: Floats) -> LocalWeights:
        """The l_i(x), as an object that need not list them."""
        return self.local_fit(points, self._kernel(points))[1]

    def slope_weights(self, points: Floats, j: int) -> LocalWeights | None:
        """Those of a gradient, if they too are the kernel times a line."""
        kernel = self._kernel(points)
        if not (self.degree or (kernel.inverse_widths is None and not kernel.is_bounded)):
            return None
        fit, weights = replace(self, degree=1).local_fit(points, kernel)
        if self.degree:
            return replace(weights, coefficients=fit.slope_coefficients(j))
        multipliers = np.zeros_like(fit.slopes)  # a Gaussian's derivative is a multiple of itself
        multipliers[j] = 2 * kernel.precisions[..., j]
        return replace(weights, coefficients=fit.centred_coefficients(multipliers))

    def quotient_weights(self, points: Floats, j: int) -> Floats:
        """At the unique points, those of a difference quotient of the fit.

        Its step is tiny, except that a uniform kernel has no slope, and takes one bandwidth.
        """
        kernel = self._kernel(points)
        return self._quotient(
            lambda at: self.local_fit(at, kernel)[1].of_unique_points().T, points, j
        ).T

    def _quotient(self, function: Callable[[Floats], Floats], points: Floats, j: int) -> Floats:
        """Any kernel may jump, so the steps are beside each point and not across it."""
        width = self.data.local_widths(self.bandwidths, points)[j]
        steps = _STEP * np.array([-2, -1, 1, 2])
        if self.data.numeric[j].kernel.name == "rectangular":
            steps = np.array([-0.5, 0.5])
        elif self.data.numeric[j].kernel.name in _DIFFERENCE_ERRORS:
            steps = steps[1:3]
        width = np.maximum(width, 4 * np.spacing(abs(points[:, j])) / abs(steps).min())
        moved = [points + np.outer(step * width, np.arange(points.shape[1]) == j) for step in steps]
        pairs = list(zip(moved[::2], moved[1::2], strict=True))
        rise = sum(function(above) - function(below) for below, above in pairs)
        return rise / np.sum([above[:, j] - below[:, j] for below, above in pairs], axis=0)

    def left_out(self) -> tuple[LocalFit, LocalWeights]:
        """The fit at each unique point, without one row there that has their mean response."""
        points = self.data.unique.columns.T.copy()
        return self.local_fit(points, self._kernel(points), np.arange(len(points)))

    def local_fit(
        self, points: Floats, kernel: ProductKernel, own: Ints | None = None
    ) -> tuple[LocalFit, LocalWeights]:
        """The fit to the centred response, and its weights. Each point may leave `own` out."""
        request = regression_request(self.data, self.degree, points)
        if own is not None:
            request = request._replace(own=own)
        sums = local_sums(self.data, kernel, request, ALL_WEIGHTS)
        no_slopes = sums.is_far if own is None else sums.is_empty
        fit = LocalFit(sums.moments, points[:, : len(request.features) - 1], no_slopes)
        return fit, LocalWeights(self.data, kernel, request, sums, fit.weight_coefficients())

    def _kernel(self, points: Floats) -> ProductKernel:
        return self.data.product_kernel(self.data.precisions(self.bandwidths), points)

    def _fit(self, points: Floats, kernel: ProductKernel) -> tuple[LocalFit, Floats, Bools]:
        """The fit to the centred response, its local sd, and which points are far."""
        data = self.data
        (moments, _, is_far), variance = sums_with_variance(data, kernel, self.degree, points)
        fit = LocalFit(moments, points[:, : len(data.numeric) * self.degree], no_slopes=is_far)
        return fit, np.sqrt(variance), is_far

    def _unit_error(self, points: Floats, kernel: ProductKernel, fit: LocalFit) -> Floats:
        """The fit's asymptotic error over the local standard deviation."""
        data, moments = self.data, fit.moments
        # The sums lack a factor that could underflow, so its log is kept apart.
        log_factor = np.maximum(moments.log_scales, UNDERFLOW) + data.log_peak(kernel)
        log_factor += np.log(data.local_widths(self.bandwidths, points)).sum(axis=0)
        log_factor -= sum(math.log(each.roughness * each.stretch) for each in data.numeric)
        totals = moments.sums[:, 0]  # negative only under a kernel of higher order
        return np.exp(-log_factor / 2) / np.sqrt(np.where(totals < 0, np.nan, totals))

    def _unit_gradient_errors(self, points: Floats, kernel: ProductKernel, fit: LocalFit) -> Floats:
        widths = self.data.local_widths(self.bandwidths, points)
        multiple = _difference_error(self.data.numeric[0])
        return multiple * self._unit_error(points, kernel, fit) / widths

    def _derivative(self, j: int, points: Floats, kernel: ProductKernel, fit: LocalFit) -> Floats:
        """That of the weighted mean, in regressor j."""
        name = self.data.numeric[j].kernel.name
        if name == "rectangular":
            return 0 * fit.mean
        if name not in ("gaussian", "epanechnikov"):  # the sums cannot give its derivative
            return self._quotient(lambda at: self._fit(at, kernel)[0].mean, points, j)
        sums, log_factor = derivative_sums(self.data, kernel, j, points, fit.mean)
        log_total = fit.moments.log_scales + np.log(fit.moments.sums[:, 0])
        return sums * np.exp(log_factor - log_total)


def _difference_error(variable: NumericKernel) -> float:
    """The root of the integral of (K(u + 1/2) - K(u - 1/2))², over that of K(u)²."""
    kernel = variable.kernel
    if kernel.name in _DIFFERENCE_ERRORS:
        return _DIFFERENCE_ERRORS[kernel.name]
    u = np.linspace(-1, 1, 20_001) * min(kernel.radius + 1, 50)
    above, below = kernel.density(u + 0.5, 1), kernel.density(u - 0.5, 1)
    return float(np.linalg.norm(above - below) / np.linalg.norm(above))
