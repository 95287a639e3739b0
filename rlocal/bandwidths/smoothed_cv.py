r"""Smoothed cross-validation for one variable, with a pilot that narrows as h widens.

Notes
-----
The criterion is that of `rlocal.bandwidths.matrix_cv`. With the pilot :math:`g = C n^{-23/45}
h^{-2}` its minimum converges at the rate :math:`n^{-1/2}`, where

.. math:: C = (441 / 64 \pi)^{1/18} (4 \pi)^{-1/5} \psi_4^{-2/5} \psi_8^{-1/9}.

References
----------
Jones, M. C., Marron, J. S. and Park, B. U. (1991). A simple root n bandwidth selector. Annals of
Statistics 19, 1919-1932.
"""

import math

import numpy as np

from rlocal.bandwidths import brent
from rlocal.bandwidths.matrix_pilots import normal_derivatives, normal_functionals
from rlocal.bandwidths.pair_means import Pairs


def _functional(pairs: Pairs, order: int, stages: int) -> float:
    """Psi of an even order, from a normal density that many `stages` of estimates away."""
    if not stages:
        return normal_functionals(pairs.z, order)[order,]
    peak, higher = (
        normal_derivatives(np.eye(1), order)[order,],
        _functional(pairs, order + 2, stages - 1),
    )
    g = abs(2 * peak / (higher * pairs.sizes[0])) ** (1 / (order + 3))
    return pairs.functionals(order, g)[order,]


def pilot_constant(pairs: Pairs, stages: int) -> float:
    """G times the square of h."""
    fourth, eighth = (abs(_functional(pairs, order, stages)) for order in (4, 8))
    C = (
        (441 / (64 * math.pi)) ** (1 / 18)
        * (4 * math.pi) ** -0.2
        * fourth**-0.4
        * eighth ** (-1 / 9)
    )
    return C * pairs.sizes[0] ** (-23 / 45)


def smoothed_minimum(pairs: Pairs, constant: float, low: float, high: float, tol: float) -> float:
    """The h between `low` and `high` at which the criterion is least."""
    n, _ = pairs.sizes
    widest = max(math.hypot(constant / h**2, h) for h in (low, high))
    table = pairs.table(math.sqrt(2) * constant / high**2, math.sqrt(2) * widest)

    def scv(h: float) -> float:
        V = 2 * (constant / h**2) ** 2
        twice, once, pilot = (table.mean(np.array([[V + k * h**2]]))[0] for k in (2, 1, 0))
        return 1 / (2 * math.sqrt(math.pi) * n * h) + max(twice - 2 * once + pilot, 0)

    return brent.minimize(scv, low, high, tol)
