r"""The scales on which ks's transformation estimators smooth.

Notes
-----
If :math:`\hat g` is the kernel estimate from :math:`t(X_i)`, then that of X is
:math:`\hat f(x) = \hat g(t(x)) \, t'(x)`. It puts no mass where t is not defined.

References
----------
Wand, M. P., Marron, J. S. and Ruppert, D. (1991). Transformations in density estimation. Journal of
the American Statistical Association 86, 343-353.
"""

import math
from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Floats
from rlocal._support.messages import SampleError
from rlocal.densities.kernel_density import KernelDensity


class Logarithm(NamedTuple):
    """log(x + shift), with a shift for each variable."""

    shifts: Floats

    def __str__(self) -> str:
        return ", ".join(f"log(x + {shift:.4g})" for shift in self.shifts)

    def __call__(self, x: Floats) -> Floats:
        """The transformed points."""
        from scipy.special import xlogy

        # The C library's log, as in R. NumPy's own can differ in the last bit, which moves dpik.
        return xlogy(1, np.maximum(x + self.shifts, 0))

    def inverse(self, y: Floats) -> Floats:
        """The points on the scale of the data."""
        return np.exp(y) - self.shifts

    def log_slope(self, y: Floats) -> Floats:
        """The log of the Jacobian, at transformed rows."""
        return -y.sum(axis=1)

    def check(self, x: Floats) -> None:
        """Refuse data that have no logarithm."""
        if (outside := x[x + self.shifts <= 0]).size:
            raise SampleError(
                f"x has the value {outside[0]:g}, at which {self} is not finite. Give a larger "
                "adj_positive."
            )


class Probit:
    """The normal quantile of one variable."""

    def __str__(self) -> str:
        return "qnorm(x)"

    def __call__(self, x: Floats) -> Floats:
        """The transformed points."""
        from scipy.special import ndtri

        return ndtri(x.clip(0, 1))

    def inverse(self, y: Floats) -> Floats:
        """The points on the scale of the data."""
        from scipy.special import ndtr

        return ndtr(y)

    def log_slope(self, y: Floats) -> Floats:
        """The log of the derivative, at transformed rows."""
        return (y[:, 0] ** 2 + math.log(2 * math.pi)) / 2

    def check(self, x: Floats) -> None:
        """Refuse data that have no normal quantile."""
        if (outside := x[(x <= 0) | (x >= 1)]).size:
            raise SampleError(
                f"x has the value {outside[0]:g}, and unit_interval=True needs values strictly "
                "between 0 and 1. Use density(x, bounds=(0, 1))."
            )


Scale = Logarithm | Probit


class Transformed(NamedTuple):
    """The `estimate` on a `scale`, as a density of the data."""

    estimate: KernelDensity
    scale: Scale

    def log_density(self, points: Floats) -> Floats:
        """At each row. It is minus infinity beyond the scale's ends."""
        y = self.scale(points)
        logs = np.where(np.isnan(y).any(axis=1), np.nan, -np.inf)
        if (is_inside := np.isfinite(y).all(axis=1)).any():
            y = y[is_inside]
            logs[is_inside] = self.estimate.log_density(y) + self.scale.log_slope(y)
        return logs
