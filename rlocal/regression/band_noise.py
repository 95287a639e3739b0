r"""The standard error of a weighted sum of the responses, and its degrees of freedom.

Notes
-----
For independent rows, :math:`\mathrm{se}^2 = \sum_i l_i^2 v_i`, where :math:`v_i` is the mean
squared residual of the 30 rows nearest to row i, or of 8 to 30 if its levels have just so many. For
clusters g, with residuals e from fits that left the cluster out,

.. math:: \mathrm{se}^2 = \sum_g \Big( \sum_{i \in g} l_i e_i \Big)^2.

Either is a sum of squares with some weights a, and has :math:`(\sum a)^2 / \sum a^2` degrees of
freedom. Near any one point there may be few clusters, and the sandwich then has so few that its
limits are useless. So it is averaged, in proportion to degrees of freedom, with a working model
that counts for 10: pooled variances, and one correlation between the rows of a cluster.

References
----------
- Satterthwaite, F. E. (1946). An approximate distribution of estimates of variance components.
  *Biometrics Bulletin*, 2, 110-114.
"""

from typing import Any, Protocol

import numpy as np

from rlocal._engine.duplicates import distinct_rows
from rlocal._support.arrays import Bools, Floats, Ints, blocks
from rlocal.regression.cells import Cells

N_NEAREST = 30
LEVEL_WIDTH = 0.3  # the bandwidth of a factor, in finding the nearest rows
_FEWEST_POOLED = 8
_WORKING_DF = 10
_MOST_OVERSTATED = 2
_BLOCK_CELLS = 2**22


class Noise(Protocol):
    """What the residuals say about the errors."""

    def errors(self, weights: Floats) -> tuple[Floats, Floats]:
        """The standard errors and degrees of freedom, for rows of weights on the cells' means."""


def residual_divisors(rest: Floats | float, variances: Floats, n_regressors: int) -> Floats:
    """What scales residuals to the noise, from 1 - H_ii and their variances under unit noise.

    One regressor has HC3's 1 - H_ii. At an isolated row that can overstate the noise thousands of
    times, so it may do so at most twofold.
    """
    if n_regressors > 1:
        return np.sqrt(variances)
    return np.maximum(rest, np.sqrt(variances / _MOST_OVERSTATED))


def pool_sizes(indicators: Floats, counts: Floats) -> Floats:
    """How many rows to pool at each point. A small group of levels borrows none if it can help it.

    The points have those `indicators` of levels, and `counts` of rows.
    """
    if not indicators.shape[1]:
        return np.full(counts.size, N_NEAREST)
    groups = distinct_rows(list(indicators.T)).groups
    totals = np.bincount(groups, counts)[groups]
    return np.where(totals < _FEWEST_POOLED, N_NEAREST, np.minimum(totals, N_NEAREST))


def nearest_rows(
    queries: Floats, points: Floats, counts: Floats, size: Floats | int = N_NEAREST
) -> Any:
    """A sparse matrix that marks, for each query, the nearest points that hold `size` rows."""
    from scipy.sparse import csr_array
    from scipy.spatial import KDTree

    if not points.shape[1]:
        return csr_array(np.ones((len(queries), len(points))))
    needed = np.reshape(size, (-1, 1))
    k = min(int(needed.max()) + 1, len(points))
    distances, nearest = KDTree(points).query(queries, range(1, k + 1))
    last = np.minimum((counts[nearest].cumsum(axis=1) < needed - 1e-6).sum(axis=1), k - 1)
    is_in = distances <= distances[np.arange(len(queries)), last, None] * (1 + 1e-9)
    marks = np.ones(is_in.sum()), (is_in.nonzero()[0], nearest[is_in])
    return csr_array(marks, shape=(len(queries), len(points)))


def local_means(
    cells: Cells, points: Floats, values: Floats, used: Bools, size: int = N_NEAREST
) -> Floats:
    """At each cell's point, the mean of the `values` of the nearest rows that are `used`."""
    totals = cells.total(np.column_stack([values * used, used]))
    held = np.flatnonzero(totals[:, 1])
    near = nearest_rows(points, points[held], totals[held, 1], size) @ totals[held]
    return near[:, 0] / near[:, 1]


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
        n_pooled: Floats | int = N_NEAREST,
    ) -> None:
        squares = cells.row_weights**2 * informative
        self._squares, self._fourths = cells.total(squares), cells.total(squares**2)
        used = np.flatnonzero(self._squares)
        self._squares, self._fourths = self._squares[used], self._fourths[used]
        pool = nearest_rows(points, points[used], cells.sizes[used], n_pooled)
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
    """Errors that may be correlated in any way within each of the `clusters`.

    The working model's correlation is the one that gives the sandwich's variance, on average, to
    the `typical` rows of weights.
    """

    def __init__(
        self,
        cells: Cells,
        points: Floats,
        residuals: Floats,
        clusters: Ints,
        typical: Floats,
        is_binary: bool,
    ) -> None:
        from scipy.sparse import csr_array

        proportions = cells.row_weights / cells.weights[cells.of_row]
        self._n_clusters = int(clusters.max()) + 1

        def by_cluster(values: Floats) -> Any:
            return csr_array((values, (clusters, cells.of_row)), (self._n_clusters, len(cells)))

        self._proportions, self._squared_proportions = (
            by_cluster(proportions),
            by_cluster(proportions**2),
        )
        self._scores = [by_cluster(proportions * column) for column in residuals.T]

        typical = typical / np.sqrt(typical**2 @ (1 / cells.sizes))[:, None]
        unclustered = (typical**2 @ cells.total((proportions[:, None] * residuals) ** 2)).sum(
            axis=0
        )
        sandwich = self._sandwich(typical).sum(axis=0)
        design_effect = np.maximum(sandwich / np.maximum(unclustered, 1e-300), 1)
        greatest = max(self._working(typical)[0].sum(axis=0).mean(), 1 + 1e-9)
        self._correlation = np.minimum((design_effect - 1) / (greatest - 1), 1)
        n_pooled = int(N_NEAREST * design_effect.max())
        informative = np.ones(len(residuals), bool)
        self._independent = IndependentNoise(
            cells, points, residuals, informative, np.inf, is_binary, n_pooled
        )

    def _sandwich(self, weights: Floats) -> Floats:
        return np.array([((scores @ weights.T) ** 2).sum(axis=0) for scores in self._scores]).T

    def _working(self, weights: Floats) -> tuple[Floats, Floats]:
        """Each cluster's variance at each point, if its errors were identical, and independent."""
        return (self._proportions @ weights.T) ** 2, self._squared_proportions @ (weights**2).T

    def errors(self, weights: Floats) -> tuple[Floats, Floats]:
        """See `Noise`."""
        parts = []
        for block in blocks(max(len(weights), 1), _BLOCK_CELLS // self._n_clusters):
            identical, independent = self._working(weights[block])
            rho = self._correlation
            a = rho.max() * identical + (1 - rho.max()) * independent
            df = satterthwaite(a.sum(axis=0), (a**2).sum(axis=0))[:, None]
            ratio = identical.sum(axis=0) / independent.sum(axis=0).clip(min=1e-300)
            working = self._independent.errors(weights[block])[0] ** 2
            working *= 1 - rho + rho * ratio[:, None]
            total = df * self._sandwich(weights[block]) + _WORKING_DF * working
            parts.append((total / (df + _WORKING_DF), df + _WORKING_DF))
        variances, dfs = map(np.concatenate, zip(*parts, strict=True))
        return np.sqrt(variances), np.minimum(dfs, self._n_clusters - 1)
