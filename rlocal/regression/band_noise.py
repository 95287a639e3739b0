r"""The standard error of a weighted sum of the responses, and its degrees of freedom.

Notes
-----
For independent rows, :math:`\mathrm{se}^2 = \sum_i l_i^2 v_i`, where :math:`v_i` is the mean
squared residual of the 30 rows nearest to row i. For clusters g, with residuals e from fits that
left the cluster out,

.. math:: \mathrm{se}^2 = \sum_g \Big( \sum_{i \in g} l_i e_i \Big)^2.

Either is a sum of squares with some weights a, and has :math:`(\sum a)^2 / \sum a^2` degrees of
freedom.

References
----------
- Satterthwaite, F. E. (1946). An approximate distribution of estimates of variance components.
  *Biometrics Bulletin*, 2, 110-114.
"""

from typing import Any, Protocol

import numpy as np

from rlocal._support.arrays import Bools, Floats, Ints
from rlocal.regression.cells import Cells

N_NEAREST = 30


class Noise(Protocol):
    """What the residuals say about the errors."""

    def errors(self, weights: Floats) -> tuple[Floats, Floats]:
        """The standard errors and degrees of freedom, for rows of weights on the cells' means."""


def nearest_rows(queries: Floats, points: Floats, counts: Floats, size: int = N_NEAREST) -> Any:
    """A sparse matrix that marks, for each query, the nearest points that hold `size` rows."""
    from scipy.sparse import csr_array
    from scipy.spatial import KDTree

    if not points.shape[1]:
        return csr_array(np.ones((len(queries), len(points))))
    k = min(size + 1, len(points))
    distances, nearest = KDTree(points).query(queries, range(1, k + 1))
    last = np.minimum((counts[nearest].cumsum(axis=1) < size - 1e-6).sum(axis=1), k - 1)
    is_in = distances <= distances[np.arange(len(queries)), last, None] * (1 + 1e-9)
    marks = np.ones(is_in.sum()), (is_in.nonzero()[0], nearest[is_in])
    return csr_array(marks, shape=(len(queries), len(points)))


def satterthwaite(total: Floats, total_of_squares: Floats) -> Floats:
    """The degrees of freedom, from the sums of a and of its square."""
    is_positive = total_of_squares > 0
    return np.divide(total**2, total_of_squares, out=np.ones_like(total), where=is_positive)


class IndependentNoise:
    """Variances that are pooled over nearby rows, where nearness is between the `points`.

    Rows that are fitted exactly, whatever their response, are not `informative`.
    """

    def __init__(
        self,
        cells: Cells,
        points: Floats,
        residuals: Floats,
        informative: Bools,
        most_df: float,
        is_binary: bool,
    ) -> None:
        squares = cells.row_weights**2 * informative
        self._squares, self._fourths = cells.total(squares), cells.total(squares**2)
        used = np.flatnonzero(self._squares)
        self._squares, self._fourths = self._squares[used], self._fourths[used]
        pool = nearest_rows(points, points[used], cells.sizes[used])
        totals = (pool @ self._squares)[:, None]
        variances = pool @ cells.total(squares[:, None] * residuals**2)[used] / totals
        if is_binary:  # a run of equal outcomes does not show that the other cannot occur
            variances = np.maximum(variances, 1 / (pool @ cells.sizes[used] + 4)[:, None])
        self._variances = variances / cells.sizes[:, None]
        self._pool = pool.multiply(1 / (totals * cells.sizes[:, None])).T.tocsr()
        self._most_df = most_df

    def errors(self, weights: Floats) -> tuple[Floats, Floats]:
        """See `Noise`."""
        squares = weights**2
        a = self._pool @ squares.T
        df = satterthwaite(self._squares @ a, self._fourths @ a**2)
        return np.sqrt(squares @ self._variances), np.minimum(df, self._most_df)[:, None]


class ClusteredNoise:
    """Errors that may be correlated in any way within each of the `clusters`."""

    def __init__(self, cells: Cells, residuals: Floats, clusters: Ints) -> None:
        from scipy.sparse import csr_array

        shares = cells.row_weights / cells.weights[cells.of_row]
        self._n_clusters = int(clusters.max()) + 1

        def by_cluster(values: Floats) -> Any:
            return csr_array((values, (clusters, cells.of_row)), (self._n_clusters, len(cells)))

        self._shares, self._squared_shares = by_cluster(shares), by_cluster(shares**2)
        self._scores = [by_cluster(shares * column) for column in residuals.T]

    def errors(self, weights: Floats) -> tuple[Floats, Floats]:
        """See `Noise`."""
        variances = [((scores @ weights.T) ** 2).sum(axis=0) for scores in self._scores]
        # Each cluster's variance, if half of the noise were common to its rows.
        a = (self._shares @ weights.T) ** 2 + self._squared_shares @ (weights**2).T
        df = satterthwaite(a.sum(axis=0), (a**2).sum(axis=0))
        return np.sqrt(variances).T, np.minimum(df, self._n_clusters - 1)[:, None]
