r"""Sums of values under a product kernel, from which other kernel estimators can be built.

Notes
-----
At a point x, with :math:`z_{ij} = (x_j - X_{ij}) / h_j` for a numeric variable, the sum is

.. math:: S(x) = \sum_i v_i \left(\prod_j k_j(x_j, X_{ij})\right)^p.

A factor's :math:`k_j` is one of those in `rlocal.bandwidths.variable_kernels`. A numeric variable's
depends on its operator: :math:`K(z)` for "normal", :math:`(K * K)(z)` for "convolution",
:math:`K'(z) / h` for "derivative", and :math:`h \int_{-\infty}^z K` for "integral". Each may also
be divided by :math:`h`, which makes the normal one a density.

References
----------
- Li, Q. and Racine, J. S. (2007). *Nonparametric Econometrics: Theory and Practice*. Princeton
  University Press.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rlocal._engine.kernel_sums.exact import kernel_moments
from rlocal._engine.kernel_sums.unique_points import Request
from rlocal._support.arrays import Floats, blocks
from rlocal.bandwidths.kernel_data import KernelData
from rlocal.bandwidths.variable_kernels import NumericKernel, VariableKernel

# The power of the bandwidth that each operator brings.
OPERATORS = {"normal": 0, "convolution": 0, "derivative": -1, "integral": 1}
_BLOCK_CELLS = 2**18
_FEW_COLUMNS = 16  # of values: for more, a product with the listed weights is quicker


@dataclass(frozen=True, eq=False)
class KernelSum:
    """The sum at given `bandwidths`, with an operator for each variable and the `power` p.

    Its methods take a row for each point, as ``data.points`` lays them out.
    """

    data: KernelData
    bandwidths: Floats
    operators: tuple[str, ...]
    power: int = 1
    divides: bool = False

    def at(self, points: Floats, values: Floats) -> Floats:
        """S, with a row for each point and a column for each column of `values`."""
        return self._sums(points, values, leaves_out=False)

    def left_out(self, values: Floats) -> Floats:
        """The same at each observation, without its own term."""
        return self._sums(self.data.coordinates(self.data.values), values, leaves_out=True)

    def weights(self, points: Floats, is_scaled: bool = False) -> Floats:
        """The product kernel between each point and each observation, without the power.

        Only if it `is_scaled` has it the powers of the bandwidths.
        """
        data = self.data
        centres, precisions = data.coordinates(data.values), data.precisions(self.bandwidths)
        weights = np.ones((len(points), data.n))
        for j, (variable, position) in enumerate(zip(data.in_order, data.order, strict=True)):
            at, own = points[:, [j]], centres[:, j]
            if not isinstance(variable, NumericKernel):
                weights *= _of_factor(variable, precisions[j], at - own)
                continue
            h, operator = self.bandwidths[position], self.operators[position]
            if data.bwtype != "fixed":
                h = data.widths_along(j, h, own if data.bwtype == "adaptive_nn" else at)
            weights *= _of_number(variable, operator, (at - own) / h)
            if is_scaled:
                weights *= h ** (OPERATORS[operator] - self.divides)
        return weights

    def _sums(self, points: Floats, values: Floats, leaves_out: bool) -> Floats:
        is_plain = self.data.bwtype == "fixed" and set(self.operators) == {"normal"}
        if is_plain and self.power in (1, 2) and values.shape[1] <= _FEW_COLUMNS and len(points):
            return self._from_moments(points, values, leaves_out)
        sums = np.empty((len(points), values.shape[1]))
        for block in blocks(len(points), max(_BLOCK_CELLS // self.data.n, 1)):
            weights = self.weights(points[block], is_scaled=True) ** self.power
            if leaves_out:
                np.fill_diagonal(weights[:, block], 0)
            sums[block] = weights @ values
        return sums

    def _from_moments(self, points: Floats, values: Floats, leaves_out: bool) -> Floats:
        """By the engine, whose points each hold the mean of their rows' values."""
        data, unique, point_of = self.data, self.data.unique, self.data.point_of
        kernel = data.product_kernel(data.precisions(self.bandwidths), points)
        log_peak = data.log_peak(kernel)
        if not self.divides:
            log_peak += np.log(self.bandwidths[data.order[: len(data.numeric)]]).sum()
        if self.power == 2:
            kernel, log_peak = kernel.squared(len(data.numeric)), 2 * log_peak
        means = np.array([np.bincount(point_of, column) for column in values.T]) / unique.counts
        pairs = np.array([(0, a) for a in range(len(means) + 1)])
        own = point_of if leaves_out else np.full(len(points), -1)
        request = Request(means, pairs, np.ascontiguousarray(points), own)
        log_scales, origins, sums = kernel_moments(unique, kernel, request)
        sums = (sums[:, 1:] + sums[:, :1] * origins) * np.exp(log_scales + log_peak)[:, None]
        return sums + np.exp(log_peak) * (means.T[point_of] - values) if leaves_out else sums


def _of_number(variable: NumericKernel, operator: str, z: Floats) -> Floats:
    kernel, sd = variable.kernel, variable.sd
    if operator == "normal":
        return kernel.density(z, sd)
    if operator == "integral":
        return kernel.area_below(z / sd)
    if operator == "derivative":
        return kernel.slope(z / sd) / sd**2
    shape: Any
    precision, shape, log_peak = variable.convolved(variable.precision(1.0))
    t = abs(z) * precision**0.5
    if not shape:
        return np.exp(log_peak - t**2)
    heights = shape(t) if callable(shape) else np.where(t < 1, np.polyval(shape[::-1], t), 0)
    return np.exp(log_peak) * heights


def _of_factor(variable: VariableKernel, precision: float, differences: Floats) -> Floats:
    steps = np.minimum(np.floor(abs(differences)), 1 if variable.kind == "nominal" else np.inf)
    weights = np.exp(variable.log_peak(precision) - precision * steps)
    return np.where(steps > 0, weights * (variable.polynomial or (1,))[0], weights)
