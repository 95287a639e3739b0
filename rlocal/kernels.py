"""The smoothing kernels, each scaled to a standard deviation of 1."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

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
    """

    name: str
    shape: Callable[[Floats], Floats]
    shape_sd: float
    shape_roughness: float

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
        Kernel("epanechnikov", lambda t: 0.75 * (1 - t * t), 5**-0.5, 3 / 5),
        Kernel("rectangular", lambda t: np.full_like(t, 0.5), 3**-0.5, 1 / 2),
        Kernel("triangular", lambda t: 1 - abs(t), 6**-0.5, 2 / 3),
        Kernel("biweight", lambda t: 15 / 16 * (1 - t * t) ** 2, 7**-0.5, 5 / 7),
        Kernel("cosine", lambda t: (1 + np.cos(_PI * t)) / 2, (1 / 3 - 2 / _PI**2) ** 0.5, 3 / 4),
        Kernel(
            "optcosine", lambda t: _PI / 4 * np.cos(_PI * t / 2), (1 - 8 / _PI**2) ** 0.5,
            _PI**2 / 16,
        ),
    )
}  # fmt: skip
GAUSSIAN = KERNELS["gaussian"]


def _named(name: str) -> Kernel:
    return KERNELS[name]
