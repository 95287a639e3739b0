r"""The kernel of a density's band, which has next to no bias, even at a bound.

Notes
-----
At :math:`x`, write :math:`u = (X - x) / h`. The kernel is :math:`K(u) = q(u) \phi(u)`, with the
quadratic :math:`q` that gives it the moments 1, 0 and 0 over the support (Jones). Far from the
bounds that is :math:`(3 - u^2) \phi(u) / 2`. Densities often change fast at a bound, so over the
last two bandwidths :math:`h` falls to half of its value.

References
----------
Jones, M. C. (1993). Simple boundary correction for kernel density estimation. *Statistics and
Computing*, 3, 135-146.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.densities.reflection import Bounds

RADIUS = 6  # bandwidths, beyond which a kernel is taken as 0
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(48)
_NARROWEST, _TAPER = 0.5, 2.0


class LocalKernels(NamedTuple):
    """The kernel at each of some `points`. The `roughness` is the integral of its square."""

    points: Floats
    widths: Floats
    coefficients: Floats
    roughness: Floats

    def __call__(self, values: Floats) -> Floats:
        """The weight of some observations, with a row for each point."""
        u = ((values - self.points[:, None]) / self.widths[:, None]).clip(-30, 30)
        polynomial = self.coefficients[:, -1:]
        for coefficient in self.coefficients.T[-2::-1]:
            polynomial = polynomial * u + coefficient[:, None]
        return polynomial * np.exp(-0.5 * u * u)


@dataclass(frozen=True)
class CorrectedKernel:
    """One variable's kernel. With `degree` 0 it is the plain normal one, scaled to the support."""

    bandwidth: float
    support: Bounds
    degree: int = 2

    def at(self, points: Floats) -> LocalKernels:
        """The kernels of some points in the support."""
        widths = np.full(points.size, self.bandwidth)
        if self.degree:
            room = np.minimum(points - self.support.lower, self.support.upper - points)
            widths *= np.interp(room / self.bandwidth, [0, _TAPER], [_NARROWEST, 1])
        u, du = self._quadrature(points, widths)
        powers = np.polynomial.polynomial.polyvander(u, self.degree)
        terms = powers * np.exp(-0.5 * u * u)[:, :, None]
        moments = (terms * du[:, :, None]).transpose(0, 2, 1) @ powers
        coefficients = np.linalg.inv(moments)[:, 0]
        roughness = ((terms @ coefficients[:, :, None])[:, :, 0] ** 2 * du).sum(axis=1)
        return LocalKernels(points, widths, coefficients / widths[:, None], roughness / widths)

    def _quadrature(self, points: Floats, widths: Floats) -> tuple[Floats, Floats]:
        """Gauss and Legendre's nodes and weights in u, with a row for each point."""
        ends = (np.array(self.support)[:, None] - points) / widths
        low, high = ends.clip(-RADIUS, RADIUS)[:, :, None]
        half = (high - low) / 2
        return low + half * (1 + _NODES), half * _NODE_WEIGHTS

    def path_length(self, points: Floats) -> float:
        """The sum of the angles between successive points' kernels, none above a right angle."""
        points = np.unique(points)
        _, first = np.unique(np.floor((points - points[0]) / self.bandwidth * 10), True)
        points = np.append(points[first], points[-1])
        left, right = self.at(points[:-1]), self.at(points[1:])
        u, du = self._quadrature(left.points, left.widths)
        values = left.points[:, None] + left.widths[:, None] * u
        products = (left(values) * right(values) * du).sum(axis=1) * left.widths
        cosines = products / np.sqrt(left.roughness) / np.sqrt(right.roughness)
        return float(np.arccos(cosines.clip(0, 1)).sum())
