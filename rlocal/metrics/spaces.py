"""Euclidean, Manhattan and Gower distance, fitted to the training rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import EPSILON, Floats
from rlocal._support.messages import UnsupportedError, listed, shown
from rlocal.columns.column import Column
from rlocal.formula.blueprint import Rows


@dataclass(frozen=True, eq=False)
class Space:
    """A metric with what it learnt in training.

    Each predictor is divided by its divisor. `caps` are as in `rlocal.search.index.Index`.
    """

    description: str
    divisors: Floats
    caps: Floats | None

    def coordinates(self, rows: Rows) -> Floats:
        """One point for each row. Centring would move no distance, and add a rounding error."""
        return rows.matrix() / self.divisors

    def rounding_error(self, points: Floats) -> Floats:
        """How far rounding of the coordinates can part two equal distances from each point."""
        return 4 * EPSILON * np.linalg.norm(points, 2 if self.caps is None else 1, axis=1)


def fit_space(metric: Any, training: Rows, scale: bool) -> Space:
    """The space of a named metric. "auto" is Gower if any predictor is a factor."""
    choices = ("auto", "euclidean", "manhattan", "gower")
    if not isinstance(metric, str):
        raise UnsupportedError(f"metric={shown(metric)} is not supported. Use {listed(choices)}.")
    name = checks.option("metric", metric, choices, ("chebyshev", "mahalanobis", "haversine"))
    columns = training.predictors
    if name == "gower" or (name == "auto" and any(column.is_factor for column in columns)):
        return _gower(columns)
    factors = [c.name for c in columns if c.is_factor and c.storage != "logical"]
    if factors:
        raise ValueError(
            f"metric={metric!r} needs numbers, but there are factors: {listed(factors)}. "
            "Use metric='gower', or leave them out."
        )
    divisors = np.array([_sd(column) if scale else 1.0 for column in columns])
    label, caps = "Euclidean", None
    if name == "manhattan":
        label, caps = "Manhattan", np.full(len(columns), np.inf)
    return Space(f"{label}, {'scaled' if scale else 'unscaled'}", divisors, caps)


def _sd(column: Column) -> float:
    """Infinite for a constant, which then adds nothing to any distance."""
    return np.inf if column.is_constant else float(column.values.std(ddof=1))


def _gower(columns: tuple[Column, ...]) -> Space:
    """The mean over predictors of a mismatch, or of a difference as a share of the range."""
    share = 1 / len(columns)
    is_nominal = np.array([column.kind == "nominal" for column in columns])
    ranges = np.array(
        [np.inf if column.is_constant else np.ptp(column.values) for column in columns]
    )
    divisors = np.where(is_nominal, 1, ranges) / share
    return Space("Gower", divisors, np.where(is_nominal, share, np.inf))
