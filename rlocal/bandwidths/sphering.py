"""Covariance matrices: their roots, and data that are transformed to have the identity."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.bandwidths.given_matrix import check_full_rank, sds_and_correlation

MOST_VARIABLES = 6


def matrix_power(matrix: Floats, power: float) -> Floats:
    """The symmetric power of a positive definite matrix."""
    values, vectors = np.linalg.eigh(matrix)
    return (vectors * values**power) @ vectors.T


def covariance(x: Floats, weights: Floats | None = None) -> Floats:
    """That of the columns, with the divisor n - 1."""
    return np.atleast_2d(np.cov(x.T, aweights=weights))


def check_selectable(x: Floats, names: Sequence[str] | None = None) -> None:
    """Reject data for which no bandwidth matrix can be chosen."""
    d = x.shape[1]
    if d > MOST_VARIABLES:
        raise ValueError(
            f"There are {d} variables, and a bandwidth matrix can be chosen for at most "
            f"{MOST_VARIABLES}. Use fewer variables, or a bandwidth for each."
        )
    check_full_rank(x, names or [f"column {j}" for j in range(d)])


class Standardised(NamedTuple):
    """Centred data `z`, and the matrix `root` whose product with a row restores it."""

    z: Floats
    root: Floats

    def restored(self, H: Floats) -> Floats:
        """A bandwidth matrix for `z`, in the units of the data."""
        product = self.root @ H @ self.root.T
        return (product + product.T) / 2


def standardised(
    x: Floats, spheres: bool, names: Sequence[str] | None = None, weights: Floats | None = None
) -> Standardised:
    """The data over the symmetric root of their covariance, or else each column over its sd."""
    check_selectable(x, names)
    sds, correlation = sds_and_correlation(covariance(x, weights))
    root: Floats = np.eye(len(sds))
    if spheres:
        # A rotation of the correlation's root, which stays accurate whatever the columns' units.
        root = matrix_power(correlation, 0.5)
        left, _, right = np.linalg.svd(sds[:, None] * root)
        root = root @ (left @ right).T
    columns = np.ascontiguousarray(x.T)
    z = (np.linalg.inv(root) / sds) @ (columns - columns.mean(axis=1, keepdims=True))
    return Standardised(z.T, sds[:, None] * root)
