"""Cubic B-splines, and least squares on them in linear time.

The solver rotates the rows and never forms the normal equations, which lose all their digits when
two knots are close or the penalty is heavy.
"""

from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Array, Bools, Floats, Ints, blocks, read_only

_BLOCK_CELLS = 2**19


class BandedRows(NamedTuple):
    """Rows of a matrix that each have four neighbouring `entries`, and the columns of the first."""

    starts: Ints
    entries: Floats

    def times(self, coefficients: Floats) -> Floats:
        """The matrix times a vector."""
        from rlocal._engine.loops.spline_bands import fill_products

        products = np.empty(self.starts.size)
        fill_products(*self, coefficients, out=products)
        return products

    def column_squares(self) -> Floats:
        """The sum of squares of each column."""
        columns = self.starts[:, None] + np.arange(4)
        return np.bincount(columns.ravel(), (self.entries**2).ravel()).astype(float)


def b_splines(knots: Floats, points: Floats, derivative: int = 0) -> BandedRows:
    """The cubic B-splines on distinct `knots`, or a derivative, at points within their range."""
    from rlocal._engine.loops.spline_bands import fill_basis

    starts = knots[1:-1].searchsorted(points, "right")
    entries = np.empty((points.size, 4))
    fill_basis(
        knots[np.arange(-3, knots.size + 3).clip(0, knots.size - 1)],
        points,
        starts,
        derivative,
        out=entries,
    )
    return BandedRows(starts, entries)


class Triangle(NamedTuple):
    """A least-squares problem reduced to |Rc - z|² + `unexplained`, where R is upper triangular."""

    rows: BandedRows
    z: Floats
    unexplained: float

    @classmethod
    def of(cls, rows: BandedRows, y: Floats, scales: Floats, size: int) -> "Triangle":
        """From `rows` in order of their starts, each with its `y` and scale, and `size` columns."""
        from rlocal._engine.loops.spline_bands import triangulate

        triangle = np.zeros((size + 3, 5))
        unexplained = triangulate(*rows, y, scales, row=np.empty(4), triangle=triangle)
        entries, z = triangle[:size, :4].copy(), triangle[:size, 4].copy()
        return cls(BandedRows(np.arange(size), entries), z, unexplained)

    def with_penalty(self, penalty: BandedRows) -> "Penalised":
        """The same with a multiple of |Pc|² added, for the rows P of a `penalty`."""
        starts = np.append(self.rows.starts, penalty.starts)
        entries = np.vstack([self.rows.entries, penalty.entries])
        order, size = starts.argsort(kind="stable"), self.z.size
        y = np.append(self.z, np.zeros(penalty.starts.size))[order]
        rows = BandedRows(read_only(starts[order]), read_only(entries[order]))
        return Penalised(rows, read_only(y), order >= size, size)

    def solved(self) -> "Solution":
        """The coefficients that minimise it."""
        from rlocal._engine.loops.spline_bands import back_substitute

        size = self.z.size + 3
        coefficients, roots = np.zeros(size), np.zeros((size, 4, 4))
        triangle = np.column_stack([self.rows.entries, self.z])
        back_substitute(triangle, coefficients=coefficients, roots=roots)
        return Solution(coefficients, roots, self.rows.entries)


class Penalised(NamedTuple):
    """The `rows` of a triangle with `size` columns, in order among those of a penalty."""

    rows: BandedRows
    y: Floats
    is_penalty: Bools
    size: int

    def solved(self, weight: float) -> "Solution":
        """With that multiple of the penalty."""
        scales = np.where(self.is_penalty, weight**0.5, 1)
        return Triangle.of(self.rows, self.y, scales, self.size).solved()


class Solution(NamedTuple):
    """The `coefficients`, then three zeros; `roots` of the diagonal blocks of (R'R)^-1; and R."""

    coefficients: Floats
    roots: Floats
    factor: Floats

    def quadratic_forms(self, rows: BandedRows) -> Floats:
        """Each row's b'(R'R)^-1 b."""
        from rlocal._engine.loops.spline_bands import fill_quadratic_forms

        forms = np.empty(rows.starts.size)
        fill_quadratic_forms(*rows, self.roots, out=forms)
        return forms

    def sandwiched(self, meat: Triangle) -> "Solution":
        """The same, but with the `quadratic_forms` of (R'R)^-1 M'M (R'R)^-1 for a `meat` M."""
        size, roots = len(self.factor), np.zeros_like(self.roots)
        for part in blocks(size - 3, _BLOCK_CELLS // size):
            columns = np.arange(part.start, part.stop + 3)
            solved = np.pad(
                self._inverse_times(np.arange(size)[:, None] == columns), [(0, 3), (0, 0)]
            )
            products = sum(meat.rows.entries[:, [k]] * solved[k : k + size] for k in range(4))
            fours = np.lib.stride_tricks.sliding_window_view(products, 4, axis=1).swapaxes(0, 1)
            # With the columns reversed, R' is a root that is upper triangular once put back.
            roots[part] = np.swapaxes(np.linalg.qr(fours[:, :, ::-1], "r"), 1, 2)[:, ::-1, ::-1]
        return self._replace(roots=roots)

    def _inverse_times(self, columns: Array) -> Floats:
        from scipy.linalg import cho_solve_banded

        return cho_solve_banded((self.factor.T, True), 1.0 * columns, check_finite=False)

    def bilinear_forms(self, left: BandedRows, right: BandedRows) -> Floats:
        """The a'(R'R)^-1 b, with a row for each a of `left` and a column for each b of `right`."""
        dense = np.zeros((len(self.factor), left.starts.size))
        np.put_along_axis(dense, left.starts + np.arange(4)[:, None], left.entries.T, axis=0)
        solved = self._inverse_times(dense).T
        return np.einsum(
            "ijk,jk->ij", solved[:, right.starts[:, None] + np.arange(4)], right.entries
        )
