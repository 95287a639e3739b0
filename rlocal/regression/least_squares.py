r"""Least squares for one model matrix, and for many sets of weights or responses at once.

Notes
-----
With the weights :math:`w_i`, the fit of :math:`z` has the coefficients

.. math:: \hat\beta = (X^T W X)^{-1} X^T W z.

One QR decomposition, :math:`W^{1/2} X = QT`, gives these. For other weights the normal equations
are solved in the basis :math:`X T^{-1}`, which is nearly orthogonal, so that they lose no digits.

References
----------
- McCullagh, P. and Nelder, J. A. (1989). Generalized Linear Models, 2nd edition. Chapman and Hall.
"""

from functools import cached_property

import numpy as np

from rlocal._support.arrays import Bools, Floats, blocks
from rlocal.regression.level_columns import LevelColumns

# The proportion of a column that the earlier ones leave unexplained, if it is aliased: of its
# length, or in least squares of its length beyond the first column, which is the intercept.
_ALIASED = 1e-11
NEARLY_ALIASED = 1e-7
_MOST_CONDITION = 1e5  # of normal equations that are solved as they are
MOST_PRODUCT_CELLS = 2**23
_MOST_PRODUCTS_OF_LEVELS = 2**21
_FEW_COLUMNS, _MANY_COLUMNS, _BLOCK_ROWS = 16, 100, 2048
_UPPER = np.triu(np.ones((_FEW_COLUMNS, _FEW_COLUMNS)))


def triangle_of(x: Floats) -> Floats:
    """The T of x = QT. It is square, even if x has too few rows."""
    p = x.shape[1]
    if p <= _FEW_COLUMNS and len(x) > 16 * _BLOCK_ROWS:  # blocks that fit in the cache are quicker
        return triangle_of(np.vstack([triangle_of(x[at]) for at in blocks(len(x), _BLOCK_ROWS)]))
    if p <= _FEW_COLUMNS <= len(x):  # NumPy takes longer to clear the lower half than to factor
        return np.linalg.qr(x, "raw")[0].T[:p] * _UPPER[:p, :p]
    triangle = np.asarray(np.linalg.qr(x, "r"))
    return np.pad(triangle, ((0, p - len(triangle)), (0, 0))) if len(triangle) < p else triangle


def _triangle_by_levels(levels: LevelColumns, weights: Floats, z: Floats | None = None) -> Floats:
    absorbed = levels.absorbed(weights, z)
    return triangle_of(levels.with_same_products(absorbed, triangle_of(absorbed.residuals)))


def _without_aliased(triangle: Floats, p: int, tolerance: float) -> tuple[Bools, Floats]:
    """Which of the first `p` columns to keep, and the triangle of those and the rest."""
    squares = triangle * triangle
    least = np.maximum(_ALIASED**2 * squares.sum(axis=0), tolerance**2 * squares[1:].sum(axis=0))
    kept = np.ones(len(triangle), bool)
    while True:
        is_aliased = (triangle.diagonal() ** 2 <= least[kept])[: len(triangle) + p - kept.size]
        if not is_aliased.any():
            return kept[:p], triangle
        # A later column is known to be aliased too only if those before this one explain it.
        first, stays = is_aliased.argmax(), np.ones(len(triangle), bool)
        later = slice(first, is_aliased.size)
        stays[later] = np.square(triangle[first:, later]).sum(axis=0) > least[kept][later]
        stays[first] = False
        kept[kept] = stays
        triangle = _triangle_of_some(triangle, stays)


def _triangle_of_some(triangle: Floats, stays: Bools) -> Floats:
    """That of the columns that stay. A large one loses a single column by plane rotations."""
    if len(triangle) < _MANY_COLUMNS or np.count_nonzero(~stays) > 1:
        return triangle_of(triangle[:, stays])
    from scipy.linalg import qr_delete

    identity, lost = np.eye(len(triangle), order="F"), stays.argmin()
    return qr_delete(identity, triangle, lost, which="col", check_finite=False)[1][:-1]


def independent_columns(x: Floats) -> Bools:
    """Which columns are not combinations of earlier ones."""
    return _without_aliased(triangle_of(x), x.shape[1], 0)[0]


def undetermined(x: Floats, targets: Floats) -> Bools:
    """Which `targets`, each a combination of the coefficients, a model matrix says nothing of."""
    return by_singular_values(x, np.zeros(len(x)), targets)[1]


def by_singular_values(
    x: Floats, z: Floats, targets: Floats, absorbed: Floats | float = 0.0
) -> tuple[Floats, Bools]:
    """A least-squares solution, and which of the `targets` another solution could change.

    `absorbed` is the length of any part that each column has already lost to others.
    """
    triangle = triangle_of(np.column_stack([x, z]))
    x, z = triangle[:, :-1], triangle[:, -1]
    lengths = np.hypot(np.linalg.norm(x, axis=0), absorbed)
    lengths[lengths == 0] = 1
    u, sizes, v = np.linalg.svd(x / lengths, full_matrices=False)
    kept = sizes > _ALIASED * np.maximum(sizes[:1], 1)
    scaled = targets / lengths
    solution = (z @ u[:, kept] / sizes[kept]) @ v[kept] / lengths
    known = np.square(scaled @ v[kept].T).sum(axis=1)
    return solution, known < (1 - 1e-9) * np.square(scaled).sum(axis=1)


class LeastSquares:
    """The weighted fit of `z` on the columns of `x` that are not aliased.

    Attributes
    ----------
    kept : ndarray of bool
        Which columns those are. Everything else is about them alone.
    triangle : ndarray
        The T of the weighted model matrix.
    """

    def __init__(self, x: Floats, z: Floats, weights: Floats, tolerance: float = 0.0) -> None:
        n, p = x.shape
        self._levels = LevelColumns.of(x)
        if self._levels:
            triangle = _triangle_by_levels(self._levels, weights, z)
        else:
            both = np.empty((p + 1, n))
            both[:p], both[p] = x.T, z
            both *= np.sqrt(weights)
            triangle = triangle_of(both.T)
        squares = triangle * triangle
        self._lengths = squares.sum(axis=0).tolist()
        pairs = zip(squares.diagonal().tolist()[:p], self._lengths, strict=False)
        self._is_faint = [not own > NEARLY_ALIASED**2 * whole for own, whole in pairs]
        if any(self._is_faint):
            self.kept, triangle = _without_aliased(triangle, p, tolerance)
        else:
            self.kept = np.ones(p, bool)
        self.x = x if len(triangle) > p else x[:, self.kept]
        if self._levels and self.x is not x:
            self._levels = LevelColumns.of(self.x)
        self.weights = weights
        self.triangle, self._effects = triangle[:-1, :-1], triangle[:-1, -1]
        self.coefficients = np.linalg.solve(self.triangle, self._effects)

    def with_first_columns(self, count: int) -> Floats:
        """The coefficients of the fit on that many columns, with 0 for each later one."""
        first = np.linalg.solve(self.triangle[:count, :count], self._effects[:count])
        return np.pad(first, (0, self._effects.size - count))

    def is_well_posed(self, largest: float) -> bool:
        """Whether no column is nearly aliased, and no length is extreme or missing."""
        is_moderate = (largest**-2 < each < largest**2 for each in self._lengths)
        return not any(self._is_faint) and all(is_moderate)

    @cached_property
    def from_basis(self) -> Floats:
        """What turns a row of coefficients of the `basis` into those of the columns."""
        return np.linalg.inv(self.triangle).T

    @cached_property
    def basis(self) -> Floats:
        """Combinations of the columns that are orthonormal under the weights."""
        return self.times(self.from_basis.T)

    def times(self, matrix: Floats) -> Floats:
        """``x @ matrix``."""
        if not (levels := self._levels):
            return self.x @ matrix
        product = matrix[levels.span][levels.level]
        for rows in blocks(len(product), _BLOCK_ROWS):
            product[rows] *= levels.values[rows, None]
            product[rows] += levels.others[rows] @ np.delete(matrix, levels.span, axis=0)
        return product

    def triangle_under(self, weights: Floats) -> Floats:
        """The T for other weights."""
        if self._levels:
            return _triangle_by_levels(self._levels, weights)
        return triangle_of(self.x * np.sqrt(weights)[:, None])

    @property
    def absorbs_levels(self) -> bool:
        """Whether refits take one level at a time, and need no cross-products."""
        return bool(self._levels) and self.x.size * self.x.shape[1] > _MOST_PRODUCTS_OF_LEVELS

    @property
    def leverages(self) -> Floats:
        """The weight of each row's response in its own fit."""
        return self.weights * np.einsum("ij,ij->i", self.basis, self.basis)

    def of_responses(self, z: Floats) -> Floats:
        """The coefficients for each row of `z`."""
        return (z * self.weights) @ self.basis @ self.from_basis

    @cached_property
    def _products(self) -> Floats | None:
        if self.basis.size * self.basis.shape[1] > MOST_PRODUCT_CELLS:
            return None
        return (self.basis[:, :, None] * self.basis[:, None]).reshape(len(self.x), -1)

    def _gram(self, weights: Floats) -> Floats:
        rows = np.flatnonzero(weights)
        scaled = self.basis[rows] * np.sqrt(weights[rows, None])
        return scaled.T @ scaled

    def of_weights(self, weights: Floats, z: Floats) -> tuple[Floats, Bools]:
        """For each row of `weights`, a solution, and which coefficients it leaves free.

        `z` is one response for them all, or has a row for each.
        """
        count, p = len(weights), self.x.shape[1]
        if self.absorbs_levels:
            responses = np.broadcast_to(z, weights.shape)
            solutions, are_free = zip(*map(self._carefully, responses, weights), strict=True)
            return np.array(solutions), np.array(are_free)
        if count == 1 or self._products is None:
            grams = np.array([self._gram(each) for each in weights])
        else:
            grams = (weights @ self._products).reshape(count, p, p)
        targets = weights @ (self.basis * z[:, None]) if z.ndim == 1 else (weights * z) @ self.basis
        coefficients, unsolved = self.of_normal_equations(grams, targets)
        is_free = np.zeros(coefficients.shape, bool)
        for at in np.flatnonzero(unsolved):
            own = z if z.ndim == 1 else z[at]
            coefficients[at], is_free[at] = self._carefully(own, weights[at])
        return coefficients, is_free

    def _carefully(self, z: Floats, weights: Floats) -> tuple[Floats, Bools]:
        if not (levels := self._levels):
            return carefully(self.x, z, weights)
        lengths, slopes, residuals = levels.absorbed(weights, z)
        if not np.isfinite(slopes).all():
            return np.full(self.x.shape[1], np.nan), np.zeros(self.x.shape[1], bool)
        q, slopes, of_z = levels.others.shape[1], slopes[:, :-1], slopes[:, -1]
        lost = np.linalg.norm(lengths[:, None] * slopes, axis=0)
        targets = np.vstack([np.eye(q), slopes])
        solution, is_free = by_singular_values(residuals[:, :-1], residuals[:, -1], targets, lost)
        return (
            levels.joined(solution, of_z - slopes @ solution),
            levels.joined(is_free[:q], is_free[q:] | (lengths == 0)),
        )

    def of_normal_equations(self, grams: Floats, targets: Floats) -> tuple[Floats, Bools]:
        """Solve those of the `basis`, and say which are too ill-conditioned for that."""
        p = grams.shape[1]
        is_finite = np.isfinite(targets).all(axis=1) & np.isfinite(grams).all(axis=(1, 2))
        # A determinant near that of a sphere with the same trace is a quick proof of health.
        with np.errstate(all="ignore"):
            spheres = p * np.log(np.trace(grams, axis1=1, axis2=2) / max(p, 1))
            is_ill = ~(spheres - np.linalg.slogdet(grams)[1] < np.log(_MOST_CONDITION))
        is_ill &= is_finite & (p > 0)
        if is_ill.any():
            sizes = np.linalg.eigvalsh(grams[is_ill])
            is_ill[is_ill] = sizes[:, 0] * _MOST_CONDITION <= sizes[:, -1]
        grams[is_ill | ~is_finite] = np.eye(p)
        solutions = np.linalg.solve(grams, targets[..., None])[..., 0]
        solutions[~is_finite] = np.nan
        return solutions @ self.from_basis, is_ill


def carefully(x: Floats, z: Floats, weights: Floats) -> tuple[Floats, Bools]:
    """A weighted solution whatever the rank, and which coefficients it leaves free."""
    rows = np.flatnonzero(weights)
    roots = np.sqrt(weights[rows])
    return by_singular_values(x[rows] * roots[:, None], z[rows] * roots, np.eye(x.shape[1]))
