r"""Cross-validating a kernel regression whose rows have sampling weights.

Notes
-----
With weights :math:`w_i` that sum to 1, and the weighted fit that leaves out all of row i, the
criterion estimates the squared error in the population:

.. math:: \sum_i w_i (y_i - \hat m_{-i}(X_i))^2, \qquad
    y_i - \hat m_{-i}(X_i) = \frac{y_i - \hat m(X_i)}{1 - l_i(X_i)}.

Copies of a row are left out together, as they are without weights.
"""

from dataclasses import dataclass
from typing import cast

import numpy as np
from typing_extensions import override

from rlocal._engine.copies import copy_labels
from rlocal._engine.kernel_sums.unique_points import ProductKernel
from rlocal._support.arrays import Floats, Ints
from rlocal._support.messages import UnsupportedError
from rlocal.bandwidths.criteria import Criterion
from rlocal.bandwidths.kernel_data import RegressionData
from rlocal.bandwidths.weighted_rows import MOST_SUBTRACTED, has_one_row, without_own_points
from rlocal.regression.kernel_cv import Batch, RegressionCriterion, RegressionCrossValidation
from rlocal.regression.kernel_regression import LocalFit
from rlocal.regression.local_sums import LocalSums, local_sums


def regression_criterion(
    data: RegressionData, degree: int, method: str, joins_copies: bool = True
) -> RegressionCriterion:
    """The criterion that suits the data's weights, or their lack."""
    if data.weights is not None:
        return WeightedCriterion(data, degree, method)
    return RegressionCriterion(data, degree, method, joins_copies)


@dataclass(frozen=True)
class WeightedCrossValidation(RegressionCrossValidation):
    """The same search, by the `WeightedCriterion`."""

    @override
    def criterion(self, data: RegressionData, degree: int) -> RegressionCriterion:
        return WeightedCriterion(data, degree, self.method)


class WeightedCriterion(RegressionCriterion):
    """A batch's request says which points are out of their fits. Other rows are subtracted."""

    def __init__(self, data: RegressionData, degree: int, method: str) -> None:
        if method != "cv.ls":
            raise UnsupportedError(
                f"bwmethod={method!r} takes no sampling weights, as its penalty is for equal "
                "ones. Use bwmethod='cv.ls'."
            )
        super().__init__(data, degree, method)

    @override
    def _allow_for_copies(self) -> None:
        data, whole = self.data, self._batches[0]
        self._weights = self._with_copies = cast(Floats, data.weights)
        labels = copy_labels([*data.values, data.y]) if whole.points.size < data.n else None
        if labels is not None:
            self._with_copies = np.bincount(labels, self._weights)[labels] * 1.0
            self.n_copies = data.n - int(labels.max()) - 1
        own = np.where(has_one_row(data, labels), whole.points, -1)
        self._batches = [whole._replace(request=whole.request._replace(own=own))]

    @override
    def __call__(self, precisions: Floats) -> float:
        batch, kernel, _, fit = self._quick_fit(self._batches[0], precisions)
        return self._score(batch, kernel, fit)[0]

    @override
    def _fit(self, batch: Batch, precisions: Floats) -> tuple[ProductKernel, LocalSums, LocalFit]:
        return self._quick_fit(batch, precisions)[1:]

    def _quick_fit(
        self, batch: Batch, precisions: Floats
    ) -> tuple[Batch, ProductKernel, LocalSums, LocalFit]:
        """The fits to all the rows, except where one would be nearly all of its own."""
        kernel = self.data.product_kernel(precisions, batch.request.queries)
        request = batch.request._replace(own=np.full(batch.points.size, -1))
        sums = local_sums(self.data, kernel, request, self.cutoff)
        fit = batch.fit(sums.moments)
        is_large = batch.counts * fit.leverage > MOST_SUBTRACTED
        at = np.flatnonzero(is_large & (batch.request.own >= 0))
        if at.size:
            without = without_own_points(kernel, request, at, batch.points)
            again = local_sums(self.data, *without, self.cutoff)
            sums.moments.put(at, again.moments)
            sums.is_empty[at], sums.is_far[at] = again.is_empty, again.is_far
            request.own[at] = batch.points[at]
            fit = batch.fit(sums.moments, no_slopes=sums.is_empty)
        return batch._replace(request=request), kernel, sums, fit

    @override
    def _score(
        self, batch: Batch, kernel: ProductKernel, fit: LocalFit
    ) -> tuple[float, Floats, Floats]:
        data, size = self.data, batch.points.size
        position = np.full(len(data.unique), -1)
        position[batch.points] = np.arange(size)
        rows = np.flatnonzero(position[data.point_of] >= 0)
        at = position[data.point_of[rows]]
        own = self._with_copies[rows] * (batch.request.own[at] < 0)
        rest = np.maximum(1 - own * fit.leverage[at], np.finfo(float).eps)
        errors = (data.y[rows] - data.level - fit.mean[at]) / rest
        weighted = errors * self._weights[rows] / self._weights[rows].sum()
        by_mean = np.bincount(at, -2 * weighted / rest, size) * 1.0
        by_leverage = np.bincount(at, 2 * weighted * errors * own / rest, size) * 1.0
        return float(weighted @ errors), by_mean, by_leverage

    @override
    def of_rows(self, rows: Ints) -> Criterion:
        return WeightedCriterion(self.data.keeping(rows), self.degree, self.method)
