"""Loess's local polynomials about any centres. See `loess_smoother.py`."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import EPSILON, Bools, Floats, blocks
from rlocal._support.progress import progress

BLOCK_CELLS = 2**17
_FIT_CELLS = 2**15  # a fit makes several arrays of this size, which should stay in the cache
_LEAST_SIZE = 1e-3  # of a singular value, as rounding error is divided by its square


class Polynomials(NamedTuple):
    """With a row for each centre.

    Attributes
    ----------
    is_flat : ndarray of bool
        Whether no row within the radius had weight, so that the fit is the mean of the nearest.
    is_ill_conditioned : ndarray of bool
        Whether the rows' weights in the fit would lose their digits if they came from `roots`.
    roots : ndarray
        A with AA' the pseudoinverse of X'WX.
    heights : ndarray
        The value at the centre, and then the slope in each predictor.
    """

    centres: Floats
    radii: Floats
    is_flat: Bools
    is_singular: Bools
    is_ill_conditioned: Bools
    roots: Floats
    heights: Floats


@dataclass(frozen=True, eq=False)
class LoessNeighbourhoods:
    """Rows with `weights`, of which each fit takes the nearest `size`.

    Attributes
    ----------
    x : ndarray
        With a row for each predictor.
    local : list of int
        The predictors that count in distances.
    stretch : float
        A multiple of each radius.
    terms : list of tuple
        The predictors that each term of the polynomial multiplies.
    """

    x: Floats
    weights: Floats
    size: int
    stretch: float
    local: list[int]
    terms: list[tuple[int, ...]]

    def fit(self, centres: Floats, y: Floats) -> Polynomials:
        """The polynomial about each centre."""
        if len(centres) * y.size <= _FIT_CELLS:
            return self._fit(centres, y)
        parts = []
        with progress(len(centres), "Loess", "fit") as bar:
            for at in blocks(len(centres), _FIT_CELLS // y.size):
                parts.append(self._fit(centres[at], y))
                bar.update(at.stop - at.start)
        return Polynomials._make(map(np.concatenate, zip(*parts, strict=True)))

    def operator(self, fits: Polynomials, count: int, rows: slice = slice(None)) -> Floats:
        """The weights of `rows` in the first `count` heights. The axes are centre, height, row."""
        differences = self.x[:, rows] - fits.centres[:, :, None]
        weights = self._kernel(self._distances(differences), fits.radii, fits.is_flat)
        design = self._design(differences, weights * self.weights[rows], fits.is_flat)
        orthonormal = fits.roots[:, : len(self.terms)].swapaxes(1, 2) @ design[:, :-1]
        return fits.roots[:, :count] @ orthonormal

    def stable_operator(self, fits: Polynomials, count: int) -> Floats:
        """The same for all rows in the ill-conditioned fits, from the Q of each decomposition."""
        chosen = np.flatnonzero(fits.is_ill_conditioned)
        operator = np.empty((chosen.size, count, self.weights.size))
        for at in blocks(chosen.size, BLOCK_CELLS // self.weights.size):
            own = Polynomials._make(each[chosen[at]] for each in fits)
            differences = self.x - own.centres[:, :, None]
            kernel = self._kernel(self._distances(differences), own.radii, own.is_flat)
            root_weights = np.sqrt(kernel * self.weights)
            design = self._design(differences, root_weights, own.is_flat)[:, :-1]
            q, triangles = np.linalg.qr(design.swapaxes(1, 2))
            roots, u, _ = self._decomposed(triangles)
            operator[at] = roots[:, :count] @ (q @ u).swapaxes(1, 2) * root_weights[:, None]
        return operator

    def _fit(self, centres: Floats, y: Floats) -> Polynomials:
        differences = self.x - centres[:, :, None]
        distances = self._distances(differences)
        radii = self.stretch * np.partition(distances, self.size - 1, axis=1)[:, self.size - 1]
        nearest = distances.min(axis=1, where=self.weights > 0, initial=np.inf)
        is_flat, radii = nearest >= radii, np.maximum(radii, nearest)
        root_weights = np.sqrt(self._kernel(distances, radii, is_flat) * self.weights)
        design = self._design(differences, root_weights, is_flat)
        design[:, -1] = root_weights * y
        k, p = len(self.terms), len(self.x)
        triangles = np.asarray(np.linalg.qr(design.swapaxes(1, 2), "r"))[:, :k]
        roots, u, sizes = self._decomposed(triangles[:, :, :k])
        heights = roots[:, : p + 1] @ (u.swapaxes(1, 2) @ triangles[:, :, k:])
        is_singular, is_ill_conditioned = np.isinf(sizes[:, -1]), sizes.min(axis=1) < _LEAST_SIZE
        flags = is_flat, is_singular, is_ill_conditioned
        return Polynomials(centres, radii, *flags, roots, heights[:, :, 0])

    def _decomposed(self, triangles: Floats) -> tuple[Floats, Floats, Floats]:
        """The `roots`, and the left singular vectors and values. Those left out are infinite."""
        k, p = len(self.terms), len(self.x)
        # With columns of length 1, no unit decides what the pseudoinverse leaves out.
        lengths = np.linalg.norm(triangles, axis=1, keepdims=True)
        lengths[lengths == 0] = 1
        u, sizes, vt = np.linalg.svd(triangles / lengths)
        sizes = np.where(sizes > 100 * EPSILON * sizes[:, :1], sizes, np.inf)
        roots = np.zeros((len(triangles), max(k, p + 1), k))  # a constant has slopes of 0
        roots[:, :k] = (vt / lengths / sizes[:, :, None]).swapaxes(1, 2)
        return roots, u, sizes

    def _distances(self, differences: Floats) -> Floats:
        if len(self.local) == 1:
            return abs(differences[:, self.local[0]])
        return np.sqrt(sum(differences[:, j] ** 2 for j in self.local))

    def _kernel(self, distances: Floats, radii: Floats, is_flat: Bools) -> Floats:
        u = np.minimum(distances / np.where(is_flat, 1, radii)[:, None], 1)
        u = 1 - u * u * u
        tricubes = u * u * u
        tricubes[is_flat] = distances[is_flat] <= radii[is_flat, None]
        return tricubes

    def _design(self, differences: Floats, scales: Floats, is_flat: Bools) -> Floats:
        """Each term times the rows' `scales`, and then room for the response."""
        design = np.empty((len(scales), len(self.terms) + 1, scales.shape[1]))
        design[:, 0] = scales
        for at, (*others, last) in enumerate(self.terms[1:], 1):
            lower = design[:, self.terms.index(tuple(others))]
            np.multiply(lower, differences[:, last], out=design[:, at])
        design[is_flat, 1:] = 0
        return design


def polynomial_terms(p: int, degree: int, drop_square: tuple[int, ...]) -> list[tuple[int, ...]]:
    """The constant, the `p` predictors, and their products, up to a degree."""
    terms = [
        term
        for power in range(degree + 1)
        for term in combinations_with_replacement(range(p), power)
    ]
    return [term for term in terms if term not in [(j, j) for j in drop_square]]
