"""The statistic of `significance`, for many responses at once.

At fixed bandwidths a gradient is a weighted sum of the responses, and their local variance is made
of two more. The weights are the same in every replicate, so all replicates take three matrix
products. They are made for a block of points at a time, and tied rows share theirs.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from rlocal._support.arrays import Bools, Floats, blocks
from rlocal.frames.frame import ModelFrame
from rlocal.regression.kernel_model import compared_levels
from rlocal.regression.kernel_regression import KernelRegression

_BLOCK_CELLS, _FEWEST_POINTS = 2**20, 64
# The share of the weight that other rows must have, for a local mean and for a local line. Below
# it, the local variance is lost to rounding, or one slope's ratio to it outweighs all the rest.
_ISOLATED = (1e-12, 1e-7)
_SAME_FITS = 1e-18  # the variance of a difference that is only rounding error


def point_blocks(estimator: KernelRegression) -> Iterator[slice]:
    """Slices of the unique points, few enough that their weights take little memory."""
    count = len(estimator.data.unique)
    return blocks(count, max(_BLOCK_CELLS // count, _FEWEST_POINTS))


class GradientStatistic:
    """The mean squared gradient, over a frame's rows and the `tested` regressors.

    With `pivot`, each gradient is first divided by its standard error. Factors have one only when
    they are tested together with numbers, so that the two are on one scale.

    Attributes
    ----------
    is_isolated : ndarray of bool
        The unique points that were left out, as no other row has weight enough for a variance.
    """

    def __init__(
        self, estimator: KernelRegression, frame: ModelFrame, tested: Sequence[int], pivot: bool
    ) -> None:
        data = estimator.data
        self._estimator, self._data, self._points = estimator, data, data.unique.columns.T
        self._columns = [data.order.tolist().index(j) for j in tested]
        self._pivot = pivot and min(self._columns) < len(data.numeric)
        self._order = np.argsort(data.point_of)
        self._starts = (data.unique.counts.cumsum() - data.unique.counts).astype(np.int64)
        unique_rows = frame.select(self._order[self._starts])
        self._compared = {
            column: [data.points(rows.predictors) for rows in compared_levels(unique_rows, j)]
            for column, j in zip(self._columns, tested, strict=True)
            if frame.predictors[j].is_factor
        }
        self.is_isolated: Bools = np.zeros(len(self._points), bool)

    def __call__(self, y: Floats, advance: Callable[[float], object]) -> Floats:
        """For each column of responses. `advance` is told how many columns' work has been done."""
        counts, estimator = self._data.unique.counts, self._estimator
        y = y[self._order] - self._data.level
        sums = self._by_point(y)
        squares = self._by_point(y * y) if self._pivot else sums
        total = np.zeros(y.shape[1])
        for block in point_blocks(estimator):
            if self._pivot:
                variances = self._local_variances(block, sums, squares)
            for j in self._columns:
                weights = self._gradient_weights(block, j)
                gradients, shares = np.square(weights @ sums), counts[block]
                if self._pivot:
                    gradients /= variances
                    shares = shares / self._unit_variances(block, j, weights)
                total += shares @ gradients
            advance(total.size * (block.stop - block.start) / counts.size)
        return total / (self._data.n * len(self._columns))

    def _by_point(self, values: Floats) -> Floats:
        has_ties = self._starts.size < len(values)
        return np.add.reduceat(values, self._starts) if has_ties else values

    def _local_variances(self, block: slice, sums: Floats, squares: Floats) -> Floats:
        """They are infinite where there are none, so that those points add nothing."""
        of_mean = replace(self._estimator, degree=0).weights(self._points[block]).of_unique_points()
        others = 1 - np.diagonal(of_mean, block.start)
        self.is_isolated[block] = others < _ISOLATED[self._estimator.degree]
        variances = of_mean @ squares
        variances -= np.square(of_mean @ sums)
        variances[self.is_isolated[block]] = np.inf
        variances[variances <= 0] = np.inf
        return variances

    def _gradient_weights(self, block: slice, j: int) -> Floats:
        estimator, points = self._estimator, self._points[block]
        if j in self._compared:
            high, low = (estimator.weights(at[block]) for at in self._compared[j])
            return high.of_unique_points() - low.of_unique_points()
        slope = estimator.slope_weights(points, j)
        return slope.of_unique_points() if slope else estimator.quotient_weights(points, j)

    def _unit_variances(self, block: slice, j: int, weights: Floats) -> Floats:
        """The gradient's variance, for a response whose local variance is 1."""
        if j in self._compared:
            variances = np.square(weights) @ self._data.unique.counts
            variances[variances < _SAME_FITS] = 0
        else:
            variances = np.square(self._estimator.unit_gradient_errors(self._points[block])[j])
        return np.where(variances > 0, variances, np.inf)
