"""Covariance matrices: their roots, their checks, and data transformed to have the identity."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rlocal._support.arrays import Floats
from rlocal._support.messages import SampleError, counted, listed

MOST_VARIABLES = 6
_SINGULAR = 1e-12  # the least eigenvalue of a usable correlation matrix


def matrix_power(matrix: Floats, power: float) -> Floats:
    """The symmetric power of a positive definite matrix."""
    values, vectors = np.linalg.eigh(matrix)
    return (vectors * values**power) @ vectors.T


def covariance(x: Floats) -> Floats:
    """That of the columns, with the divisor n - 1."""
    return np.atleast_2d(np.cov(x.T))


def correlation(matrix: Floats) -> Floats:
    """A covariance matrix, scaled to a unit diagonal."""
    sds = np.sqrt(np.diag(matrix))
    return matrix / sds / sds[:, None]


def checked_matrix(name: str, value: Any, d: int) -> Floats:
    """A copy of a user's bandwidth matrix, which must be symmetric and positive definite."""
    wanted = f"Give the kernel's covariance, a symmetric and positive definite {d} by {d} matrix."
    try:
        matrix = np.array(value, float)
    except (TypeError, ValueError):
        raise ValueError(f"{name} is not a matrix of numbers. {wanted}") from None
    if matrix.size == d == 1:
        matrix = matrix.reshape(1, 1)
    if matrix.shape != (d, d):
        raise ValueError(f"{name} has the shape {matrix.shape}. {wanted}")
    if not np.isfinite(matrix).all():
        raise ValueError(f"{name} has missing or infinite entries. {wanted}")
    if not (np.diag(matrix) > 0).all():
        raise ValueError(f"{name} has the diagonal {listed(np.diag(matrix))}. {wanted}")
    scaled = correlation(matrix)
    if abs(scaled - scaled.T).max() > 1e-6:
        raise ValueError(f"{name} is not symmetric. {wanted}")
    if np.linalg.eigvalsh(scaled)[0] < _SINGULAR:
        raise ValueError(f"{name} is singular, or not positive definite. {wanted}")
    return (matrix + matrix.T) / 2


def checked_covariance(x: Floats, names: Sequence[str] | None = None) -> Floats:
    """The covariance of data that can have a bandwidth matrix."""
    n, d = x.shape
    if d > MOST_VARIABLES:
        raise ValueError(
            f"There are {d} variables, and a bandwidth matrix can be chosen for at most "
            f"{MOST_VARIABLES}. Use fewer variables, or a bandwidth for each."
        )
    if n <= d:
        raise SampleError(
            f"A bandwidth matrix for {counted(d, 'variable')} needs at least {d + 1} rows, and "
            f"there {'is' if n == 1 else 'are'} {n}. Give the bandwidths, or more rows."
        )
    labels = np.array(names or [f"column {j}" for j in range(d)], object)
    is_constant = np.array([column.min() == column.max() for column in x.T])
    if is_constant.any():
        raise SampleError(
            f"No bandwidth can be chosen for {listed(labels[is_constant])}, which is constant. "
            "Leave it out, or give the bandwidths."
        )
    matrix = covariance(x)
    values, vectors = np.linalg.eigh(correlation(matrix))
    if values[0] < _SINGULAR:
        raise SampleError(
            f"The variables {listed(labels[abs(vectors[:, 0]) > 1e-4])} are collinear, so they "
            "have no joint density. Leave one of them out."
        )
    return matrix


class Standardised(NamedTuple):
    """Centred data `z`, and the matrix `root` whose product with a row restores it."""

    z: Floats
    root: Floats

    def restored(self, H: Floats) -> Floats:
        """A bandwidth matrix for `z`, in the units of the data."""
        product = self.root @ H @ self.root.T
        return (product + product.T) / 2


def standardised(x: Floats, spheres: bool, names: Sequence[str] | None = None) -> Standardised:
    """The data over the symmetric root of their covariance, or else each column over its sd."""
    matrix = checked_covariance(x, names)
    sds = np.sqrt(np.diag(matrix))
    root = np.eye(len(sds))
    if spheres:
        # A rotation of the correlation's root, which stays accurate whatever the columns' units.
        root = matrix_power(correlation(matrix), 0.5)
        left, _, right = np.linalg.svd(sds[:, None] * root)
        root = root @ (left @ right).T
    columns = np.ascontiguousarray(x.T)
    z = (np.linalg.inv(root) / sds) @ (columns - columns.mean(axis=1, keepdims=True))
    return Standardised(z.T, sds[:, None] * root)
