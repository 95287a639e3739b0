r"""Minkowski's family of distances: Euclidean, Manhattan, Chebyshev and those between.

Notes
-----
.. math:: d(x, z) = \Big( \sum_j w_j \, |x_j - z_j|^p / s_j^p \Big)^{1/p}

The scale s_j is the variable's sd in the training rows, or 1 without scaling. The order p is 2 for
Euclidean distance and 1 for Manhattan. Chebyshev's, for infinite p, is the largest weighted
difference. Each weight and scale become one divisor, which leaves a plain p-norm to search.

References
----------
- Mardia, K. V., Kent, J. T. and Bibby, J. M. (1979). Multivariate Analysis. Academic Press.
"""

import math
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from typing_extensions import override

from rlocal._engine.search.distances import GREATEST_POWER, LEAST_POWER, PowerNorm
from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.interface import public
from rlocal._support.messages import shown
from rlocal.distances.space import ROUNDING, Metric, Space, check_numeric, scaling_note, spread_of
from rlocal.frames.columns.tables import weights_in_order
from rlocal.frames.columns.vectors import as_weights
from rlocal.frames.rows import Rows

NAMED_POWERS = {"euclidean": 2.0, "manhattan": 1.0, "chebyshev": math.inf}


@dataclass(frozen=True, eq=False)
class PowerSpace(Space):
    """Each predictor is divided by its divisor."""

    description: str
    distance: PowerNorm
    divisors: Floats

    @classmethod
    def of(cls, description: str, p: float, divisors: Floats, training: Rows) -> "PowerSpace":
        """The space of order `p` for some training rows."""
        if p in NAMED_POWERS.values():
            return cls(description, PowerNorm(p), divisors)
        width = (np.ptp(training.matrix(), axis=0) / divisors).max()
        return cls(description, PowerNorm(p, 2.0 ** math.frexp(width)[1]), divisors)

    @override
    def coordinates(self, rows: Rows) -> Floats:
        points = rows.matrix()
        points /= self.divisors  # centring would only add a rounding error
        return points

    @override
    def rounding_error(self, points: Floats) -> Floats:
        return ROUNDING * np.linalg.norm(points, 1 if self.distance.p < 2 else 2, axis=1)


@dataclass(frozen=True, eq=False, repr=False)
class Minkowski(Metric):
    """The result of `minkowski`."""

    p: float
    weights: Any = None

    @override
    def fit(self, training: Rows, scale: bool) -> Space:
        name = next((name for name, p in NAMED_POWERS.items() if p == self.p), None)
        check_numeric(repr(name or self), training)
        divisors = np.array([spread_of(c) if scale else 1.0 for c in training.predictors])
        label = name.title() if name else f"Minkowski (p = {self.p:g})"
        if self.weights is not None:
            names = [column.name for column in training.predictors]
            given = weights_in_order(self.weights, names, "The model")
            weights = as_weights("weights", given, len(names))
            with np.errstate(divide="ignore"):
                divisors /= weights ** (1 if self.p == math.inf else 1 / self.p)
            label = f"Weighted {label}"
        return PowerSpace.of(label + scaling_note(scale), self.p, divisors, training)

    def __repr__(self) -> str:
        weights = "" if self.weights is None else f", weights={shown(self.weights)}"
        return f"minkowski({self.p:g}{weights})"


def checked_power(name: str, p: Any) -> float:
    """The order of a Minkowski distance."""
    if not (checks.is_number(p) and (LEAST_POWER <= p <= GREATEST_POWER or p == math.inf)):
        raise ValueError(
            f"{name}={shown(p)} cannot be used. Give a number from {LEAST_POWER} to "
            f"{GREATEST_POWER}, or math.inf for the largest difference."
        )
    return float(p)


@public()
def minkowski(p: float, weights: Any = None) -> Minkowski:
    r"""A weighted Minkowski metric for `knn`, like R's ``dist(method = "minkowski")``.

    After any scaling, the distance is

    .. math:: d(x, z) = \Big( \sum_j w_j |x_j - z_j|^p \Big)^{1/p}

    Parameters
    ----------
    p : float
        From 0.1 to 20. With ``math.inf`` the distance is the largest ``w |difference|``.
    weights : sequence, dict or Series, optional
        One for each predictor in the formula's order, or by name. A predictor that is not named
        has weight 1.

    Returns
    -------
    Minkowski
        To pass as ``metric=``.

    References
    ----------
    - Mardia, K. V., Kent, J. T. and Bibby, J. M. (1979). Multivariate Analysis. Academic Press.

    Examples
    --------
    >>> table = {"a": [0, 3], "b": [0, 2], "y": ["u", "v"]}
    >>> fit = rl.knn("y ~ a + b", table, 2, metric=rl.minkowski(2, {"b": 4}), scale=False)
    >>> fit.neighbors({"a": [0], "b": [0]})["distance"].tolist()
    [0.0, 5.0]
    """
    return Minkowski(checked_power("p", p), deepcopy(weights))
