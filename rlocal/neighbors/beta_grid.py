"""Interpolating and integrating over beta, the strength of a vote in Bayesian k-NN.

The log of a softmax's denominator is smooth in u = asinh(beta / pi), whose singularities keep a
fixed distance from the real line. So one pass over the neighbours finds it at a few Chebyshev
nodes, and the polynomial through those serves as fine a grid as the sample size needs.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial import chebyshev

from rlocal._support.arrays import Floats

_GAUSS = np.polynomial.legendre.leggauss(16)
_TOLERANCE, _MOST_HALVINGS, _MOST_EDGES = 1e-10, 100, 2000


@dataclass(frozen=True, eq=False)
class BetaGrid:
    """Beta from 0 to `largest`, as a position from -1 to 1 that is linear in u."""

    largest: float
    n_nodes: int

    @property
    def _half(self) -> float:
        return math.asinh(self.largest / math.pi) / 2

    def beta(self, position: Floats) -> Floats:
        """The beta at each position."""
        return math.pi * np.sinh((position + 1) * self._half)

    def position(self, beta: Floats) -> Floats:
        """The position of each beta."""
        return np.arcsinh(beta / math.pi) / self._half - 1

    @cached_property
    def nodes(self) -> Floats:
        """The values of beta at which the likelihood is computed."""
        return self.beta(chebyshev.chebpts1(self.n_nodes))

    def interpolation(self, beta: Floats) -> Floats:
        """The matrix that takes values at the nodes to values at `beta`."""
        at_nodes, wanted = (
            chebyshev.chebvander(self.position(b), self.n_nodes - 1) for b in (self.nodes, beta)
        )
        return np.linalg.solve(at_nodes.T, wanted.T)

    def edges(self, size: int) -> Floats:
        """Intervals of beta for a `quadrature` of about `size` values, finest at the two ends."""
        return self.beta(-np.cos(np.linspace(0, math.pi, -(-size // _GAUSS[0].size) + 1)))


def quadrature(edges: Floats) -> tuple[Floats, Floats]:
    """Values of beta and their weights, by Gauss and Legendre's rule on each interval."""
    beta, weights = _on_intervals(_GAUSS, edges[:-1], edges[1:])
    return beta.ravel(), weights.ravel()


def _on_intervals(rule: tuple[Floats, Floats], low: Floats, high: Floats) -> tuple[Floats, Floats]:
    points, weights = rule
    halves = (high - low)[:, None] / 2
    return low[:, None] + halves * (points + 1), halves * weights


def refined(edges: Floats, log_density: Callable[[Floats], Floats]) -> Floats:
    """With more edges wherever a density has a jump, a pole or a narrow peak.

    An interval is halved until Gauss's rule agrees on it with one that reaches to its ends.
    """
    points = chebyshev.chebpts2(17) * (1 - 1e-12)  # a pole may be at the very end
    moments = [0 if degree % 2 else 2 / (1 - degree**2) for degree in range(points.size)]
    to_ends = points, np.linalg.solve(chebyshev.chebvander(points, points.size - 1).T, moments)
    low, high = edges[:-1], edges[1:]
    greatest = np.full(low.size, -np.inf)  # the log mass of the interval that each came from
    for _ in range(_MOST_HALVINGS):
        both = [_on_intervals(rule, low, high) for rule in (_GAUSS, to_ends)]
        one, other = (np.logaddexp.reduce(log_density(b) + np.log(w), axis=1) for b, w in both)
        greatest = np.maximum(greatest, one)
        unit = np.maximum(np.maximum(greatest, other), np.finfo(float).min)
        is_rough = abs(np.exp(one - unit) - np.exp(other - unit)) > _TOLERANCE
        is_rough &= high - low > 1e-13 * high
        if not is_rough.any() or edges.size > _MOST_EDGES:
            break
        middle = (low + high)[is_rough] / 2
        edges = np.union1d(edges, middle)
        low, high = np.append(low[is_rough], middle), np.append(middle, high[is_rough])
        greatest = np.tile(greatest[is_rough], 2)
    return edges
