r"""Kernels of order 4, 6 and 8, which lower the bias at the price of some negative weights.

Notes
-----
A kernel of order :math:`r` has area 1, and its moments of degree 1 to :math:`r - 1` are 0. From a
usual kernel :math:`K` with moments :math:`\mu_j`, it is

.. math:: K_r(z) = K(z) \sum_{j < r/2} a_j z^{2j}, \qquad \sum_j \mu_{2i + 2j} a_j = 1[i = 0].

Its bandwidth is that of :math:`K`, as it has no standard deviation of its own.

References
----------
- Li, Q. and Racine, J. S. (2007). *Nonparametric Econometrics: Theory and Practice*. Princeton
  University Press.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.polynomial import legendre, polynomial
from typing_extensions import override

from rlocal._engine.kernel_sums.unique_points import GaussianProfile, Profile
from rlocal._engine.kernels import KERNELS
from rlocal._engine.user_kernel import PiecewiseKernel
from rlocal._support.arrays import Floats

_DEGREE = 12
_GAUSSIAN_END = 26.0  # bandwidths: the square of a weight beyond them would underflow
_GAUSSIAN_BULK = 10.0
_PIECES_PER_BANDWIDTH = 8


@dataclass(frozen=True, eq=False)
class HigherOrderKernel(PiecewiseKernel):
    """The kernel of some `order` that is made from the one called `base`."""

    base: str = "gaussian"

    @cached_property
    def convolution(self) -> Profile:
        """The kernel convolved with itself, over its peak. It is twice as wide."""

        def overlap(t: Floats) -> Floats:
            half, weights = _rule(np.minimum(self.support * (1 - t), _GAUSSIAN_BULK))
            centre = (self.support * t)[..., None]
            return (self.density(centre + half, 1) * self.density(centre - half, 1) * weights).sum(
                -1
            )

        return _profile(lambda t: overlap(t) / self.roughness, 2 * self.support)

    @override
    def __reduce__(self) -> Any:
        return of_order, (self.base, self.order)


def _rule(radius: Any) -> tuple[Floats, Floats]:
    """Gauss-Legendre nodes and weights within each `radius` of 0, along a last axis."""
    nodes, weights = legendre.leggauss(100)
    return np.multiply.outer(radius, nodes), np.multiply.outer(radius, weights)


def _profile(function: Callable[[Floats], Floats], extent: float) -> Profile:
    """The polynomial pieces of a smooth function from 0 to 1, which spans `extent` bandwidths."""
    from scipy.interpolate import PPoly

    count = int(extent * _PIECES_PER_BANDWIDTH)
    edges, powers = np.linspace(0, 1, count + 1), np.arange(_DEGREE + 1)
    nodes = (1 - np.cos(np.pi * (powers + 0.5) / powers.size)) / 2
    terms = np.linalg.solve(nodes[:, None] ** powers, function(edges[:-1] + nodes[:, None] / count))
    return Profile(PPoly((terms * float(count) ** powers[:, None])[::-1], edges), is_signed=True)


@cache
def of_order(base: str, order: int) -> HigherOrderKernel:
    """The kernel of an even `order` above 2, from the one in `KERNELS` that is called `base`."""
    usual = KERNELS[base]
    z, weights = _rule(min(usual.support, 1.2 * _GAUSSIAN_BULK))
    powers = z[:, None] ** np.arange(0, order, 2)
    moments = powers.T * (weights * usual.density(z, 1)) @ powers
    terms = np.linalg.solve(moments, np.eye(order // 2)[0])

    def density(z: Floats) -> Floats:
        return usual.density(z, 1) * polynomial.polyval(z * z, terms)

    end = min(usual.support, _GAUSSIAN_END)
    shape = _profile(lambda t: end * density(end * t), end)
    if usual.is_gaussian:
        scaled = terms * end * usual.density(np.zeros(1), 1)
        shape = GaussianProfile(shape.pieces, True, tuple(scaled.tolist()), end)
    roughness = end * float(weights @ density(z) ** 2)
    return HigherOrderKernel(f"{base} of order {order}", shape, 1 / end, roughness, 0, order, base)
