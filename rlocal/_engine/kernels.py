"""The smoothing kernels, each scaled to a standard deviation of 1."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from rlocal._support.arrays import Floats

LOG_ROOT_2_PI = 0.5 * math.log(2 * math.pi)


@dataclass(frozen=True)
class Kernel:
    """A symmetric density.

    Attributes
    ----------
    shape : callable
        The density on (-1, 1), or on the whole line for the Gaussian.
    shape_sd, shape_roughness : float
        The standard deviation of `shape`, and the integral of its square.
    degree : int
        That of a polynomial which equals `shape` from 0 to 1, to rounding error.
    order : int
        The degree of its first moment that is not 0. Above 2, some of its values are negative.
    """

    name: str
    shape: Callable[[Floats], Floats]
    shape_sd: float
    shape_roughness: float
    degree: int = 0
    order: int = 2

    @property
    def is_gaussian(self) -> bool:
        """Whether this is the one kernel without a bounded support."""
        return self.name == "gaussian"

    @property
    def support(self) -> float:
        """How many standard deviations out the kernel becomes zero."""
        return math.inf if self.is_gaussian else 1 / self.shape_sd

    @property
    def roughness(self) -> float:
        """The integral of the squared density."""
        return self.shape_roughness * self.shape_sd

    @property
    def radius(self) -> float:
        """How many standard deviations out its area is spent, to rounding error."""
        return min(self.support, 8.5)

    @cached_property
    def _peak(self) -> float:
        return float(self.shape(np.zeros(1))[0])

    @cached_property
    def _half(self) -> Polynomial:
        return Chebyshev.interpolate(self.shape, self.degree, [0, 1]).convert(kind=Polynomial)

    @property
    def polynomial(self) -> tuple[float, ...]:
        """The coefficients of `shape` from 0 to 1, over its peak. The Gaussian has none."""
        return (
            () if self.is_gaussian else (1.0, *(float(c) / self._peak for c in self._half.coef[1:]))
        )

    @property
    def pieces(self) -> tuple[Floats, int]:
        """Edges across the `radius`, between which `area_below` is a polynomial; its degree."""
        n_edges, degree = (19, 16) if self.is_gaussian else (3, self.degree + 1)
        return np.linspace(-self.radius, self.radius, n_edges), degree

    def precision(self, bw: Any) -> Any:
        """The precision of a `ProductKernel`, for the standard deviation `bw`."""
        return (0.5 if self.is_gaussian else self.shape_sd**2) / bw**2

    def log_peak(self, bw: Any) -> Any:
        """The log density at zero."""
        return np.log(self._peak * self.shape_sd / bw)

    def area_below(self, z: Floats) -> Floats:
        """The distribution function, at some standard deviations from the centre."""
        if self.is_gaussian:
            from scipy.special import ndtr

            return ndtr(z)
        return 0.5 + np.sign(z) * self._half.integ()(np.minimum(abs(z) * self.shape_sd, 1))

    def slope(self, z: Floats) -> Floats:
        """The derivative of the density, at some standard deviations from the centre."""
        if self.is_gaussian:
            return -z * self.shape(z)
        t = np.minimum(abs(z) * self.shape_sd, 1)
        return np.where(t < 1, np.sign(z) * self._shape_slope(t) * self.shape_sd**2, 0.0)

    def _shape_slope(self, t: Floats) -> Floats:
        return self._half.deriv()(t)

    def density(self, distance: Floats, bw: float) -> Floats:
        """The kernel with standard deviation `bw`."""
        unit = bw / self.shape_sd
        values = self.shape(distance / unit) / unit
        return values if self.is_gaussian else np.where(abs(distance) < unit, values, 0.0)

    def __reduce__(self) -> tuple[Callable[[str], "Kernel"], tuple[str]]:
        return _named, (self.name,)


_PI = math.pi
KERNELS = {
    kernel.name: kernel
    for kernel in (
        Kernel("gaussian", lambda t: np.exp(-0.5 * t * t - LOG_ROOT_2_PI), 1, 0.5 / _PI**0.5),
        Kernel("epanechnikov", lambda t: 0.75 * (1 - t * t), 5**-0.5, 3 / 5, 2),
        Kernel("rectangular", lambda t: np.full_like(t, 0.5), 3**-0.5, 1 / 2),
        Kernel("triangular", lambda t: 1 - abs(t), 6**-0.5, 2 / 3, 1),
        Kernel("biweight", lambda t: 15 / 16 * (1 - t * t) ** 2, 7**-0.5, 5 / 7, 4),
        Kernel("triweight", lambda t: 35 / 32 * (1 - t * t) ** 3, 1 / 3, 350 / 429, 6),
        Kernel(
            "cosine", lambda t: (1 + np.cos(_PI * t)) / 2, (1 / 3 - 2 / _PI**2) ** 0.5, 3 / 4, 15
        ),
        Kernel(
            "optcosine", lambda t: _PI / 4 * np.cos(_PI * t / 2), (1 - 8 / _PI**2) ** 0.5,
            _PI**2 / 16, 12,
        ),
    )
}  # fmt: skip
GAUSSIAN = KERNELS["gaussian"]


def _named(name: str) -> Kernel:
    return KERNELS[name]
