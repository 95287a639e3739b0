"""The kernel estimate of a conditional density."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rlocal._engine.kernel_sums.exact import log_total_weight
from rlocal._engine.kernel_sums.local_fit import UNDERFLOW
from rlocal._engine.kernel_sums.unique_points import Request
from rlocal._support.arrays import Bools, Floats
from rlocal.bandwidths.conditional_data import ConditionalData
from rlocal.bandwidths.variable_kernels import NumericKernel
from rlocal.densities.kernel_density import KernelDensity
from rlocal.frames.columns.vectors import LARGEST

_NO_DIGITS = -1e10  # the difference of two logs below this is rounding error


@dataclass(frozen=True, eq=False)
class ConditionalDensity:
    r"""The joint kernel density of responses and regressors, over that of the regressors.

    Attributes
    ----------
    data : ConditionalData
    bandwidths : ndarray
        One for each variable, with the responses first.

    Notes
    -----
    With product kernels :math:`L` for the responses and :math:`W` for the regressors,

    .. math:: \hat f(y \mid x) = \frac{\hat f(y, x)}{\hat f(x)} = \sum_i w_i(x) L(y, Y_i), \qquad
        w_i(x) = \frac{W(x, X_i)}{\sum_j W(x, X_j)}.

    It is a kernel density of :math:`1 / \sum_i w_i^2` effective rows, which gives its variance.

    References
    ----------
    - Hall, P., Racine, J. S. and Li, Q. (2004). Cross-validation and the estimation of conditional
      probability densities. *Journal of the American Statistical Association*, 99, 1015-1026.
    """

    data: ConditionalData
    bandwidths: Floats

    @cached_property
    def joint(self) -> KernelDensity:
        """The density of all the variables."""
        return KernelDensity(self.data, self.bandwidths)

    @cached_property
    def marginal(self) -> KernelDensity:
        """The density of the regressors."""
        return KernelDensity(self.data.regressors, self.bandwidths[self.data.n_responses :])

    @cached_property
    def precisions(self) -> Floats:
        """The bandwidths as the engine takes them."""
        return self.data.precisions(self.bandwidths)

    def log_density(self, points: Floats) -> Floats:
        """The log of the estimate at each row (y, x). It is NaN where no row has any weight."""
        if not self.data.has_regressors:
            return self.joint.log_density(points)
        marginal = self.marginal.log_density(points[:, self.data.n_responses :])
        return self.joint.log_density(points) - np.where(marginal > _NO_DIGITS, marginal, np.nan)

    def is_far(self, x: Floats) -> Bools:
        """At which regressors every row's weight is 0, or too small for a float."""
        if not self.data.has_regressors:
            return np.zeros(len(x), bool)
        return self._log_totals(x, power=1) < UNDERFLOW

    def effective_rows(self, x: Floats) -> Floats:
        """1 / sum(w_i^2): how many equally weighted rows would give the same variance."""
        if not self.data.has_regressors:
            return np.full(len(x), float(self.data.n))
        logs = self._log_totals(x, power=1)
        with np.errstate(invalid="ignore"):
            return np.where(logs < UNDERFLOW, 0, np.exp(2 * logs - self._log_totals(x, power=2)))

    def asymptotic_rows(self, x: Floats) -> Floats:
        """The limit of `effective_rows` as all the bandwidths shrink: n f(x) prod(h / R(K))."""
        return self.data.n * np.exp(self.marginal.log_density(x)) / _roughness(self.marginal)

    def unit_variance(self, density: Floats) -> Floats:
        """The variance of the estimate from one row, at most: f prod(R(K) / h) over responses."""
        return density * _roughness(self.joint) / _roughness(self.marginal)

    def _log_totals(self, x: Floats, power: int) -> Floats:
        """Those of the regressors' weights, at a height of 1, or of their squares."""
        regressors = self.data.regressors
        is_known = (abs(x) <= LARGEST).all(axis=1)
        request = Request.of_totals(regressors.unique, regressors.coordinates(x[is_known].T))
        kernel = regressors.product_kernel(regressors.precisions(self.marginal.bandwidths), x)
        if power == 2:
            kernel = kernel.squared(len(regressors.numeric))
        logs = np.full(len(x), np.nan)
        logs[is_known] = log_total_weight(regressors.unique, kernel, request)
        return logs


def _roughness(estimate: KernelDensity) -> float:
    pairs = zip(estimate.data.kernels, estimate.bandwidths, strict=True)
    return math.prod(each.roughness / h for each, h in pairs if isinstance(each, NumericKernel))
