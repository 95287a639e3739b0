"""Observations whose first variables are responses, and the weights that regressors give them."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from typing_extensions import override

from rlocal._engine.kernel_sums.boxes import suits_boxes
from rlocal._engine.kernel_sums.direct import KeptWeights, direct_moments
from rlocal._engine.kernel_sums.exact import kernel_moments
from rlocal._engine.kernel_sums.unique_points import Request
from rlocal._support.arrays import Floats, Ints, blocks
from rlocal.bandwidths.kernel_data import KernelData
from rlocal.bandwidths.variable_kernels import NumericKernel, VariableKernel
from rlocal.frames.columns.column import Column

_BLOCK_CELLS = 2**18
_MOST_LISTED = 2000  # points on one axis, beyond which a series is quicker than their weights


class ConditionalData(KernelData):
    """Joint data. Where all the variables are responses, nothing is given.

    Only then may the bandwidths be numbers of neighbours.
    """

    def __init__(
        self,
        kernels: Sequence[VariableKernel],
        columns: Sequence[Column] | Sequence[Floats],
        n_responses: int,
        bwtype: str = "fixed",
    ) -> None:
        super().__init__(kernels, columns, bwtype)
        self.n_responses = n_responses
        self.has_regressors = n_responses < len(kernels)
        self.of_responses = np.argsort(self.order)[:n_responses]  # among the precisions

    @override
    def keeping(self, rows: Ints) -> "ConditionalData":
        values = [x[rows] for x in self.values]
        return ConditionalData(self.kernels, values, self.n_responses, self.bwtype)

    @property
    @override
    def factor_rate(self) -> float:
        return super().factor_rate if self.has_regressors else 2 / (1 + self.kernel_order)

    @cached_property
    def regressors(self) -> KernelData:
        """The data without the responses."""
        return KernelData(self.kernels[self.n_responses :], self.values[self.n_responses :])

    @cached_property
    def of_regressors(self) -> Ints:
        """Where the precisions of the `regressors` are among all."""
        return np.argsort(self.order)[self.n_responses :][self.regressors.order]

    @cached_property
    def regressor_point(self) -> Ints:
        """Each unique point's position among those of the `regressors`."""
        positions = np.empty(len(self.unique), np.int64)
        positions[self.point_of] = self.regressors.point_of
        return positions

    def weights_by_block(
        self, precisions: Floats, request: Request
    ) -> Iterator[tuple[slice, Floats]]:
        """For some queries at a time, the proportions of their weight on the regressors' points.

        A query with an empty window has NaN.
        """
        points = self.regressors.unique
        kernel = self.regressors.product_kernel(precisions[self.of_regressors], request.queries)
        room = points.padded[1].size
        for block in blocks(len(request.queries), max(_BLOCK_CELLS // room, 16)):
            part = request._replace(queries=request.queries[block], own=request.own[block])
            size = len(part.queries)
            kept = KeptWeights(np.empty((size, room)), np.empty((size, 2), np.int64))
            totals = direct_moments(points, kernel, part, kept=kept).sums
            weights = np.zeros((size, room))
            for row, (start, count) in enumerate(kept.windows.tolist()):
                weights[row, start : start + count] = kept.weights[row, :count]
            with np.errstate(invalid="ignore"):
                weights /= totals
            yield block, weights[:, : len(points)]

    def local_means(self, precisions: Floats, values: Floats, request: Request) -> Floats:
        """At each query, the weighted means of `values`, which have a row for each such point."""
        points = self.regressors.unique
        kernel = self.regressors.product_kernel(precisions[self.of_regressors], request.queries)
        is_one_axis = list(points.kinds) == ["numeric"] and len(points) > _MOST_LISTED
        if not (is_one_axis or suits_boxes(points, kernel, len(request.queries))):
            return np.vstack([w @ values for _, w in self.weights_by_block(precisions, request)])
        pairs = np.array([(0, a) for a in range(values.shape[1] + 1)])
        request = request._replace(features=np.ascontiguousarray(values.T), pairs=pairs)
        _, origins, sums = kernel_moments(points, kernel, request)
        with np.errstate(invalid="ignore"):
            return origins + sums[:, 1:] / sums[:, :1]

    def areas_below(self, precisions: Floats, pairs: Sequence[tuple[Floats, Floats]]) -> Floats:
        """The product of the responses' integrated kernels. Each has a pair of arrays, y and Y."""
        places = self.of_responses.tolist()
        first, *others = (
            self._area_below(j, precisions[j], *pair) for j, pair in zip(places, pairs, strict=True)
        )
        return first * np.prod(others, axis=0) if others else first

    def _area_below(self, j: int, precision: float, at: Floats, centres: Floats) -> Floats:
        variable = self.in_order[j]
        if not self.counts_neighbours(variable):
            return area_below(variable, precision, at - centres)
        widths = self.widths_along(j, precision, centres if self.bwtype == "adaptive_nn" else at)
        return area_below(variable, variable.precision(1.0), (at - centres) / widths)


def area_below(variable: VariableKernel, precision: float, differences: Floats) -> Floats:
    """The part of a numeric or ordered variable's kernel that is at or below each difference."""
    bw = variable.bandwidth(precision)
    if isinstance(variable, NumericKernel):
        return variable.kernel.area_below(differences / (bw * variable.sd))
    steps = np.trunc(differences)
    divisor = 2 if variable.polynomial else 1 + bw
    tails = bw ** np.where(steps < 0, -steps, steps + 1) / divisor
    return np.where(steps < 0, tails, 1 - tails)
