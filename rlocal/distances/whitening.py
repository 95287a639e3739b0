r"""Mahalanobis distance, which is Euclidean once the predictors have been whitened.

Notes
-----
With S the covariance matrix of the training rows, or one that is given,

.. math:: d(x, z) = \sqrt{(x - z)^\top S^{-1} (x - z)}

To whiten is to rotate the standardised predictors to their principal axes, and divide each by its
sd. An axis without variance is dropped, so that the rows' own S may be singular.

References
----------
- Mahalanobis, P. C. (1936). On the generalised distance in statistics. Proceedings of the National
  Institute of Sciences of India 2(1), 49-55.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from typing_extensions import override

from rlocal._engine.search.distances import EUCLIDEAN
from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.messages import SampleError, counted, listed
from rlocal.distances.space import ROUNDING, Metric, Space, check_numeric, spread_of
from rlocal.frames.columns.tables import as_table
from rlocal.frames.columns.vectors import as_matrix
from rlocal.frames.rows import Rows

_COLLINEAR = 1e-8  # a direction with this fraction of the largest sd is only rounding error
_SINGULAR = 1e-14  # the same for a variance in a given matrix
_ASYMMETRY = 1e-8  # between correlations


class WhitenedSpace(Space):
    """The predictors, less `centre` and over `divisors`, have `sds` along principal `axes`."""

    distance = EUCLIDEAN

    def __init__(
        self, description: str, centre: Floats, divisors: Floats, sds: Floats, axes: Floats
    ) -> None:
        self.description, self.centre, self.divisors = description, centre, divisors
        self.offset = float(np.linalg.norm(centre / divisors))
        self.sds, self.whitener = sds, axes.T / sds

    @classmethod
    def of(cls, training: Rows) -> "WhitenedSpace":
        """By the covariance of the training rows. A redundant predictor adds nothing."""
        check_numeric("'mahalanobis'", training)
        n = len(training)
        values = training.matrix()
        centre = values.mean(axis=0)
        divisors = np.array([spread_of(column) for column in training.predictors])
        varying = np.count_nonzero(np.isfinite(divisors))
        if n <= varying or not varying:
            raise SampleError(
                f"metric='mahalanobis' needs more rows than predictors, and one that varies, but "
                f"there are {n} rows and {varying} varying predictors. Use metric='euclidean'."
            )
        triangle = np.linalg.qr((values - centre) / divisors, mode="r")
        _, sds, axes = np.linalg.svd(triangle / np.sqrt(n - 1), full_matrices=False)
        kept = sds > max(_COLLINEAR * sds[0], ROUNDING * float(np.linalg.norm(centre / divisors)))
        rank = "" if kept.sum() == varying else f" (collinear predictors: rank {kept.sum()})"
        return cls(f"Mahalanobis{rank}", centre, divisors, sds[kept], axes[kept])

    @override
    def coordinates(self, rows: Rows) -> Floats:
        standard = np.ascontiguousarray((rows.matrix() - self.centre) / self.divisors)
        # One product for each row, as a matrix product's rounding depends on the other rows.
        return (standard[:, None] @ self.whitener)[:, 0]

    @override
    def rounding_error(self, points: Floats) -> Floats:
        largest_input = self.offset + self.sds[0] * np.linalg.norm(points, axis=1)
        return ROUNDING * largest_input / self.sds[-1]


@dataclass(frozen=True, eq=False, repr=False)
class Mahalanobis(Metric):
    """The result of `mahalanobis`: the variables' `sds`, `correlations` and any `names`."""

    sds: Floats
    correlations: Floats
    names: tuple[str, ...] | None

    @override
    def fit(self, training: Rows, scale: bool) -> Space:
        check_numeric(repr(self), training)
        at = self._positions([column.name for column in training.predictors])
        variances, axes = np.linalg.eigh(self.correlations[np.ix_(at, at)])
        if variances[0] <= _SINGULAR * variances[-1]:
            raise ValueError(
                "cov is singular, so it has no inverse. Leave out a predictor that the others "
                "determine."
            )
        centre = training.matrix().mean(axis=0)
        description = "Mahalanobis, by a given covariance"
        return WhitenedSpace(
            description, centre, self.sds[at], np.sqrt(variances[::-1]), axes.T[::-1]
        )

    def _positions(self, predictors: list[str]) -> list[int]:
        if self.names is None:
            if len(predictors) != self.sds.size:
                raise ValueError(
                    f"cov is {self.sds.size} by {self.sds.size}, but the model has "
                    f"{counted(len(predictors), 'predictor')}: {listed(predictors)}. Give a row "
                    "and a column for each, or a DataFrame that names them."
                )
            return list(range(self.sds.size))
        places = {name: position for position, name in enumerate(self.names)}
        if absent := [name for name in predictors if name not in places]:
            raise ValueError(
                f"cov has no column for {listed(absent)}, only for {listed(self.names)}. Label it "
                "as the formula's terms, or give an array in their order."
            )
        return [places[name] for name in predictors]

    def __repr__(self) -> str:
        return f"mahalanobis(<{self.sds.size} x {self.sds.size}>)"


def mahalanobis(cov: Any) -> Mahalanobis:
    r"""The metric of a user's covariance matrix, which is checked."""
    matrix, names = _square_matrix(cov)
    if not (np.diag(matrix) > 0).all():
        raise ValueError(
            f"cov has {np.diag(matrix).min():g} on its diagonal. Every variance must be positive."
        )
    sds = np.sqrt(np.diag(matrix))
    correlations = matrix / sds / sds[:, None]
    if abs(correlations - correlations.T).max() > _ASYMMETRY:
        raise ValueError("cov is not symmetric. Give a covariance matrix, such as data.cov().")
    if np.linalg.eigvalsh(correlations)[0] < -_ASYMMETRY:
        raise ValueError(
            "cov is not positive definite, so some distances would not be real. Give a covariance "
            "matrix, such as that of the complete rows."
        )
    return Mahalanobis(sds, (correlations + correlations.T) / 2, names)


def _square_matrix(cov: Any) -> tuple[Floats, tuple[str, ...] | None]:
    """With its rows in the order of its columns, and their names unless they are only numbered."""
    matrix = as_matrix("cov", [[cov]] if checks.is_number(cov) else cov)
    size = matrix.shape[1]
    if len(matrix) != size or not size:
        raise ValueError(
            f"cov is {len(matrix)} by {size}, but must be square. Give a covariance matrix, such "
            "as data.cov()."
        )
    if not hasattr(cov, "columns"):
        return matrix, None
    table = as_table("cov", cov)
    rows, columns = (tuple(map(str, labels)) for labels in (table.index, table.columns))
    numbered = tuple(map(str, range(size)))
    if rows == numbered:
        return matrix, None if columns == numbered else columns
    if set(rows) != set(columns) or len(set(rows)) < size:
        raise ValueError(
            f"cov has the rows {listed(rows)}, but the columns {listed(columns)}. Give both the "
            "same labels, once each."
        )
    return matrix[[rows.index(name) for name in columns]], columns
