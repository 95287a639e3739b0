r"""The kernel test that a linear model's mean has the right form.

Notes
-----
If the form is right, the residuals :math:`u_i` of nearby rows are unrelated. With the product
kernel :math:`K_{ij}`, whose numeric parts are divided by their bandwidths, and the product
:math:`H` of those bandwidths,

.. math:: I_n = \frac{1}{n^2} \sum_{i \ne j} u_i u_j K_{ij}, \qquad
    \Omega = \frac{2 H}{n^2} \sum_{i \ne j} u_i^2 u_j^2 K_{ij}^2, \qquad
    J_n = n \sqrt{H / \Omega} \, I_n.

Under the null hypothesis :math:`J_n` tends to a standard normal, but slowly. So the model is
refitted to its own fit plus resampled residuals, and the p-value is the proportion of the
replicates above the statistic.

References
----------
- Hsiao, C., Li, Q. and Racine, J. S. (2007). A consistent model specification test with mixed
  discrete and continuous data. *Journal of Econometrics*, 140, 802-826.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Floats, blocks
from rlocal.bandwidths.kernel_data import KernelData
from rlocal.densities.kernel_sum import KernelSum

_MOST_RESIDUAL_CELLS = 2**22


class Misfit(NamedTuple):
    """I, Omega and J, for each set of residuals."""

    In: Floats
    omega: Floats
    Jn: Floats


@dataclass(frozen=True, eq=False)
class SpecificationTest:
    """The test with the kernel of some `data` at fixed `bandwidths`."""

    data: KernelData
    bandwidths: Floats

    def statistics(self, residuals: Floats) -> Misfit:
        """Those of each column of `residuals`."""
        data, unit = self.data, abs(residuals).max() or 1.0  # so that no fourth power overflows
        operators = ("normal",) * self.bandwidths.size

        def over_pairs(power: int) -> Floats:
            values = (residuals / unit) ** power
            sums = KernelSum(data, self.bandwidths, operators, power, True).left_out(values)
            return np.einsum("ib,ib->b", values, sums) / data.n**2

        volume = self.bandwidths[data.order[: len(data.numeric)]].prod()
        products, squares = over_pairs(1), 2 * over_pairs(2)
        studentised = data.n * products / np.sqrt(np.where(squares > 0, squares, np.inf))
        with np.errstate(over="ignore"):
            return Misfit(products * unit**2, squares * volume * unit**4, studentised)

    def replicates(self, design: Floats, errors: Callable[[], Floats], count: int) -> Misfit:
        """Those of `count` refits of a model matrix of full rank, each to newly drawn `errors`."""
        basis, parts = np.linalg.qr(design)[0], []
        for block in blocks(count, max(_MOST_RESIDUAL_CELLS // self.data.n, 1)):
            drawn = np.column_stack([errors() for _ in range(count)[block]])
            parts.append(self.statistics(drawn - basis @ (basis.T @ drawn)))
        return Misfit(*np.hstack(parts))
