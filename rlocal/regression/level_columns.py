r"""Least squares with a factor of many levels, whose columns are absorbed one level at a time.

Notes
-----
No two of a factor's columns :math:`d_g` share a row, so they are orthogonal under any weights.
Every other column :math:`x` is its projection on them, with the slopes

.. math:: m_g = d_g^T W x / d_g^T W d_g,

plus a residual. For indicators, those are the levels' means. The other columns' coefficients come
from the residuals alone, and each level's then follows from its slopes (Frisch, Waugh and Lovell).
"""

from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Array, Floats, Ints

_FEWEST_LEVELS = 30


class Absorbed(NamedTuple):
    """The levels' weighted `lengths`, the other columns' `slopes`, and weighted `residuals`."""

    lengths: Floats
    slopes: Floats
    residuals: Floats


class LevelColumns(NamedTuple):
    """The `span` of a model matrix whose columns share no row, and the `others`.

    Each row has one of the `values` in the column of its `level`. That of the baseline is 0.
    """

    span: slice
    level: Ints
    values: Floats
    others: Floats

    @classmethod
    def of(cls, x: Floats) -> "LevelColumns | None":
        """The longest such span, if it is long enough to matter."""
        if x.shape[1] < _FEWEST_LEVELS:
            return None
        start, span, is_taken = 0, slice(0, 0), np.zeros(len(x), bool)
        level = longest = np.zeros(len(x), np.int64)
        for j, column in enumerate(x.T):
            rows = np.flatnonzero(column != 0)
            if is_taken[rows].any():
                start, is_taken[:], level = j, False, np.zeros(len(x), np.int64)
            is_taken[rows], level[rows] = True, j - start
            if j + 1 - start > span.stop - span.start:
                span, longest = slice(start, j + 1), level
        if span.stop - span.start < _FEWEST_LEVELS:
            return None
        values = x[np.arange(len(x)), span.start + longest]
        return cls(span, longest, values, np.delete(x, span, axis=1))

    def absorbed(self, weights: Floats, z: Floats | None = None) -> Absorbed:
        """For the other columns and, last, any response. Rows without weight are left out."""
        rows, count = np.flatnonzero(weights), self.span.stop - self.span.start
        roots, level = np.sqrt(weights[rows]), self.level[rows]
        own = roots * self.values[rows]
        columns = (
            self.others.T[:, rows] if z is None else np.vstack([self.others.T[:, rows], z[rows]])
        )
        columns = np.ascontiguousarray(columns) * roots
        squares = np.bincount(level, own * own, count)
        slopes = np.zeros((len(columns), count))
        for column, its_slopes in zip(columns, slopes, strict=True):
            for _ in range(2):  # the second pass takes out the first one's rounding error
                step = np.bincount(level, own * column, count) / np.where(squares, squares, 1)
                column -= own * step[level]
                its_slopes += step
        return Absorbed(np.sqrt(squares), slopes.T, columns.T)

    def with_same_products(self, absorbed: Absorbed, triangle: Floats) -> Floats:
        """A square matrix with the columns' cross-products, from the residuals' triangle."""
        lengths = absorbed.lengths
        others = np.vstack([lengths[:, None] * absorbed.slopes, triangle])
        before, after = np.hsplit(others, [self.span.start])
        return np.hstack([before, np.eye(len(others), lengths.size) * lengths, after])

    def joined(self, of_others: Array, of_levels: Array) -> Array:
        """Values for all the columns, in their order."""
        return np.insert(of_others, self.span.start, of_levels)
