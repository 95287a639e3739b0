r"""Pilot bandwidths g for the functionals :math:`\hat\psi_r(g)` of a density in d variables.

Notes
-----
To first order, the bias of :math:`\hat\psi_r(g)` for r of order j is

.. math:: n^{-1} g^{-d-j} D^r\phi(0) + g^2 P_r / 2, \qquad P_r = \sum_k \psi_{r + 2 e_k}.

One g serves all r of an order, which keeps the estimated squared bias of the density positive. It
minimises a sum of these squared biases, so :math:`t = 1 / (n g^{d + j + 2})` solves a quadratic.
The functionals of order j + 2 are estimated in turn, and the last are those of a normal density.

References
----------
- Duong, T. and Hazelton, M. L. (2003). Plug-in bandwidth matrices for bivariate kernel density
  estimation. Journal of Nonparametric Statistics 15, 17-30.
- Chacon, J. E. and Duong, T. (2010). Multivariate plug-in bandwidth selection with unconstrained
  pilot matrices. Test 19, 375-398.
"""

import math
from functools import cache
from itertools import product

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.bandwidths.pair_means import Functionals, MultiIndex, Pairs, multi_indices
from rlocal.bandwidths.sphering import covariance


def _moved(r: MultiIndex, k: int, by: int) -> MultiIndex:
    return (*r[:k], r[k] + by, *r[k + 1 :])


def normal_derivatives(V: Floats, order: int) -> Functionals:
    """Those of an even order at 0, of the normal density with covariance V."""
    precision, d = np.linalg.inv(V).tolist(), len(V)

    @cache
    def derivative(r: MultiIndex) -> float:
        if not any(r):
            return float(np.linalg.det(2 * math.pi * V) ** -0.5)
        k = r.index(max(r))
        s = _moved(r, k, -1)
        return -sum(s[m] * precision[k][m] * derivative(_moved(s, m, -1)) for m in range(d) if s[m])

    return {r: derivative(r) for r in multi_indices(d, order)}


def normal_functionals(z: Floats, order: int, masses: Floats | None = None) -> Functionals:
    """Those of the normal density with the data's covariance."""
    return normal_derivatives(2 * covariance(z, masses), order)


def as_tensor(psi: Functionals) -> Floats:
    """With an axis for each derivative, which says the variable that it is in."""
    d, order = len(first := next(iter(psi))), sum(first)
    entries = [psi[tuple(map(axes.count, range(d)))] for axes in product(range(d), repeat=order)]
    return np.reshape(entries, [d] * order)


def solved_pilot(a: float, b: float, c: float, n: float, power: int) -> float:
    """The g at which t = 1 / (n g**power) is the positive root of a t**2 + b t = c."""
    t = (math.sqrt(b**2 + 4 * a * c) - b) / (2 * a)
    return (n * t) ** (-1 / power)


def _laplacian(psi: Functionals, r: MultiIndex) -> float:
    """P_r."""
    return sum(psi[_moved(r, k, 2)] for k in range(len(r)))


def _orderings(r: MultiIndex) -> int:
    return math.factorial(sum(r)) // math.prod(map(math.factorial, r))


def _iterated_laplacian(psi: Functionals, d: int, times: int) -> float:
    return sum(_orderings(r) * psi[tuple(2 * k for k in r)] for r in multi_indices(d, times))


def samse_pilot(higher: Functionals, n: float, d: int, order: int) -> float:
    """Duong and Hazelton's g for an order, from the functionals two orders `higher`."""
    even = [tuple(2 * k for k in r) for r in multi_indices(d, order // 2)]
    kernel = normal_derivatives(np.eye(d), order)
    K, P = np.array([(kernel[r], _laplacian(higher, r)) for r in even]).T
    j = order + d
    return solved_pilot(2 * j * K @ K, (j - 2) * K @ P, P @ P, n, j + 2)


def scalar_pilot(pairs: Pairs, is_convolved: bool = False) -> float:
    """Chacon and Duong's g for order 4, in two stages. Cross-validation's kernel `is_convolved`."""
    n, d = pairs.sizes
    peak, moments = (2 * math.pi) ** (-d / 2), d * (d + 2) * (d + 4)
    eighth = normal_functionals(pairs.z, 8, pairs.masses)
    a = 30 * peak**2 * moments * (d + 6)
    b = -960 * peak * (d + 4) * _iterated_laplacian(eighth, d, 4)
    c = sum(_orderings(r) * _laplacian(eighth, r) ** 2 for r in multi_indices(d, 6))
    if is_convolved:
        a, b, c = a * 2 ** (-d - 6), b * 2 ** (-d / 2 - 8), 4 * c
    sixth = pairs.functionals(6, solved_pilot(a, b, c, n, d + 8))
    curvature = _iterated_laplacian(sixth, d, 3)
    a, b, c = 6 * peak**2 * moments, 3 * peak * (d + 2) * curvature, curvature**2
    if is_convolved:
        a, b, c = a * 2**-d, b * 2 ** (1 - d / 2), 4 * c
    return solved_pilot(a, b, c, n, d + 6)


def samse_sixth(pairs: Pairs, stages: int) -> Functionals:
    """The functionals of order 6: estimated if there are two stages, and otherwise normal."""
    if stages == 1:
        return normal_functionals(pairs.z, 6, pairs.masses)
    n, d = pairs.sizes
    return pairs.functionals(6, samse_pilot(normal_functionals(pairs.z, 8, pairs.masses), n, d, 6))
