"""Kernel sums with their variances, for rows that may be weighted or in clusters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rlocal._engine.duplicates import distinct_rows
from rlocal._support.arrays import Floats, Ints, blocks, effective_size
from rlocal._support.progress import progress
from rlocal.densities.corrected_kernel import RADIUS, CorrectedKernel

_CELLS_PER_BANDWIDTH = 128
_CELLS, _MOST_QUERIES = 2**15, 128  # in one matrix of weights

# From some points to a function of some observations, which gives a matrix of weights.
KernelMatrix = Callable[[Floats], Callable[[Floats], Floats]]


@dataclass(frozen=True, eq=False)
class Sampling:
    """The weight of each row of a whole sample, and its cluster unless rows are independent."""

    weights: Floats
    clusters: Ints | None = None

    @cached_property
    def area(self) -> float:
        """The total weight."""
        return float(self.weights.sum())

    @cached_property
    def proportions(self) -> Floats:
        """The proportion of that in each cluster, or each independent row."""
        if self.clusters is None:
            return self.weights / self.area
        return np.bincount(self.clusters, self.weights) / self.area

    @cached_property
    def effective_size(self) -> float:
        """How many clusters or rows of equal weight would tell as much."""
        return effective_size(self.proportions)

    @cached_property
    def usual_weight(self) -> float:
        """The weight of the row that a random part of the mass is in, on average."""
        return float(self.weights @ self.weights) / self.area


class Sums(NamedTuple):
    """At each point, with the kernel's weights K and the rows' weights w.

    Attributes
    ----------
    estimate : ndarray
        The sum of w K.
    squares : ndarray
        The sum of (w K)², which is its variance if rows arrive as a Poisson process.
    row_weight : ndarray
        The mean of w near the point.
    variance : ndarray
        The sandwich estimate, from the independent rows or clusters.
    """

    estimate: Floats
    squares: Floats
    row_weight: Floats
    variance: Floats


@dataclass(frozen=True, eq=False)
class MergedSample:
    """Some rows of a sample, merged where they all but coincide, and sorted by the first variable.

    Attributes
    ----------
    weights, squared_weights : ndarray
        The totals at each of the `points`.
    by_cluster : sparse array or None
        The `weights` split into a column for each cluster.
    """

    points: Floats
    weights: Floats
    squared_weights: Floats
    by_cluster: Any
    sampling: Sampling

    @classmethod
    def of(
        cls, points: Floats, rows: Ints, sampling: Sampling, bandwidths: Floats
    ) -> "MergedSample":
        """From the `points` of a sample's `rows`. Merging bounds the work for one variable."""
        from scipy.sparse import csr_array

        weights = sampling.weights[rows]
        cells = np.floor((points - points[:1]) / bandwidths * _CELLS_PER_BANDWIDTH)
        groups, first = distinct_rows(list(cells.T), sort=True) if rows.size else (rows, rows)
        totals, squares = (1.0 * np.bincount(groups, w) for w in (weights, weights**2))
        means = points[first]
        for j, offsets in enumerate((points - means[groups]).T):
            means[:, j] += np.bincount(groups, weights * offsets) / totals
        by_cluster = None
        if sampling.clusters is not None:
            shape = first.size, sampling.proportions.size
            by_cluster = csr_array((weights, (groups, sampling.clusters[rows])), shape)
        return cls(means, totals, squares, by_cluster, sampling)

    def sums(self, kernel: KernelMatrix, queries: Floats, bandwidth: float) -> Sums:
        """The sums at some points. The first variable's `bandwidth` says which rows are near."""
        order = queries[:, 0].argsort()
        first = np.ascontiguousarray(self.points[:, 0])
        starts, stops = first.searchsorted(
            queries[order, 0] + RADIUS * bandwidth * np.array([[-1], [1]])
        )
        n_clusters = 1 if self.by_cluster is None else self.by_cluster.shape[1]
        totals = np.empty((len(Sums._fields), len(queries)))
        with progress(len(queries), "Band", "point") as bar:
            for block in blocks(len(queries), min(_MOST_QUERIES, 64 * _CELLS // n_clusters)):
                at = order[block]
                near = range(starts[block][0], stops[block][-1])
                totals[:, at] = self._sums_over(near, kernel(queries[at]), at.size, n_clusters)
                bar.update(at.size)
        return Sums(*totals)

    def _sums_over(
        self, near: range, kernel: Callable[[Floats], Floats], size: int, n_clusters: int
    ) -> Sums:
        linear, quadratic = np.zeros((2, size, 2))
        of_clusters = np.zeros((n_clusters, size))
        for block in blocks(len(near), max(_CELLS // size, n_clusters)):
            rows = slice(near.start + block.start, near.start + block.stop)
            heights = kernel(self.points[rows])
            weights = np.column_stack([self.weights[rows], self.squared_weights[rows]])
            linear += heights @ weights
            quadratic += heights**2 @ weights
            if self.by_cluster is not None:
                of_clusters += self.by_cluster[rows].T @ heights.T
        estimate, squares, sampling = linear[:, 0], quadratic[:, 1], self.sampling
        if self.by_cluster is None:
            variance = squares - 2 * estimate * linear[:, 1] / sampling.area
            variance += estimate**2 / sampling.effective_size
        else:
            deviations = of_clusters - np.outer(sampling.proportions, estimate)
            variance = (deviations**2).sum(axis=0) / (1 - 1 / sampling.effective_size)
        return Sums(estimate, squares, ratio(squares, quadratic[:, 0]), variance)


def product_of(kernels: Sequence[CorrectedKernel]) -> KernelMatrix:
    """The product of a kernel for each variable. A grid's repeated values are worked out once."""

    def at(queries: Floats) -> Callable[[Floats], Floats]:
        distinct = [np.unique(x, return_inverse=True) for x in queries.T]
        local = [kernel.at(x) for kernel, (x, _) in zip(kernels, distinct, strict=True)]

        def heights(points: Floats) -> Floats:
            product = local[0](points[:, 0])[distinct[0][1]]
            for j in range(1, len(local)):
                product *= local[j](points[:, j])[distinct[j][1]]
            return product

        return heights

    return at


def ratio(top: Floats, bottom: Floats) -> Floats:
    """The quotient, or 0 where the `bottom` is not positive."""
    return np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 0)
