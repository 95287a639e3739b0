"""The observations of a product kernel, and the kernel that some bandwidths make of them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from typing_extensions import override

from rlocal._engine.duplicates import counted_values
from rlocal._engine.kernel_sums.unique_points import (
    ProductKernel,
    UniquePoints,
    unique_points,
    unique_values,
)
from rlocal._support.arrays import Floats, Ints
from rlocal._support.findings import Finding
from rlocal.bandwidths.variable_kernels import NumericKernel, VariableKernel
from rlocal.frames.columns.column import Column
from rlocal.frames.rows import Rows


class OnWindowEdge(Finding):
    """Only rounding error puts some rows inside a uniform window, so they count as outside."""


class KernelData:
    """Observations and a kernel for each variable. Identical rows are merged on first use.

    `kernels` and bandwidths are in the formula's order. Everything else is in the engine's `order`,
    with the numeric variables first.

    Under a `bwtype` other than "fixed", a numeric variable's bandwidth is a number of neighbours k,
    which stands in for its precision too. The kernel's width is then the distance to the k-th
    nearest distinct value: from the point at which it is evaluated ("generalized_nn"), or from the
    observation ("adaptive_nn").
    """

    def __init__(
        self,
        kernels: Sequence[VariableKernel],
        columns: Sequence[Column] | Sequence[Floats],
        bwtype: str = "fixed",
        weights: Floats | None = None,
    ) -> None:
        self.kernels = kernels
        self.values = [each.values if isinstance(each, Column) else each for each in columns]
        self.n = self.values[0].size
        self.weights = weights
        order = sorted(range(len(kernels)), key=lambda j: kernels[j].kind != "numeric")
        self.order = np.array(order)
        self.in_order = [kernels[j] for j in order]
        self.numeric = [variable for variable in kernels if isinstance(variable, NumericKernel)]
        self.bwtype = bwtype if self.numeric else "fixed"

    @cached_property
    def _merged(self) -> tuple[UniquePoints, Ints]:
        kinds = [variable.kind for variable in self.in_order]
        return unique_points(self.coordinates(self.values), kinds, self.weights)

    @cached_property
    def unique(self) -> UniquePoints:
        """The unique points. For one numeric variable, a plain sort is the quickest way."""
        if len(self.kernels) > 1 or not self.numeric or "_merged" in vars(self):
            return self._merged[0]
        x = self.values[0]
        if self.weights is not None:
            return unique_values(x, self.weights)
        values, counts = counted_values(x)
        totals = np.broadcast_to(1.0, x.size) if counts is None else 1.0 * counts
        return UniquePoints(values[None], totals, ["numeric"])

    def unmerged(self) -> UniquePoints:
        """The rows as they stand, for a sum that would not repay sorting them."""
        counts = np.ones(self.n) if self.weights is None else self.weights
        kinds = [variable.kind for variable in self.in_order]
        return UniquePoints(self.coordinates(self.values).T, counts, kinds, is_sorted=False)

    @property
    def point_of(self) -> Ints:
        """Each row's position among the unique points."""
        return self._merged[1]

    @property
    def kernel_order(self) -> int:
        """That of the numeric variables' kernel. Above 2, some weights are negative."""
        return self.numeric[0].kernel.order if self.numeric else 2

    @property
    def factor_rate(self) -> float:
        """The power of 1 / n at which a factor's best bandwidth shrinks."""
        return 2 / (2 * self.kernel_order + len(self.numeric))

    def keeping(self, rows: Ints) -> "KernelData":
        """Some of the rows, with the same kernels."""
        weights = None if self.weights is None else self.weights[rows]
        return KernelData(self.kernels, [x[rows] for x in self.values], self.bwtype, weights)

    def coordinates(self, variables: Sequence[Floats] | Floats) -> Floats:
        """Complete values and codes, with an array for each variable, as queries."""
        return np.array([self.kernels[j].coordinates(variables[j]) for j in self.order]).T

    def points(self, columns: Sequence[Column]) -> Floats:
        """The same from typed columns."""
        return self.coordinates([column.values for column in columns])

    def counts_neighbours(self, variable: VariableKernel) -> bool:
        """Whether a variable's bandwidth is a number of neighbours."""
        return self.bwtype != "fixed" and variable.kind == "numeric"

    def precisions(self, bws: Floats) -> Floats:
        """The precisions for some bandwidths."""
        pairs = zip(self.in_order, bws[self.order].tolist(), strict=True)
        return np.array([bw if self.counts_neighbours(k) else k.precision(bw) for k, bw in pairs])

    def bandwidths(self, precisions: Floats) -> Floats:
        """The inverse of `precisions`."""
        pairs = zip(self.in_order, precisions.tolist(), strict=True)
        bws = np.empty(precisions.size)
        bws[self.order] = [p if self.counts_neighbours(k) else k.bandwidth(p) for k, p in pairs]
        return bws

    def widths(self, precisions: Floats, points: Floats) -> Floats:
        """Under a nearest-neighbour type, a row of bandwidths for each numeric variable."""
        numeric = range(len(self.numeric))
        return np.array([self.widths_along(j, precisions[j], points[:, j]) for j in numeric])

    def widths_along(self, j: int, k: float, values: Floats) -> Floats:
        """The j-th numeric variable's bandwidth at each of its `values`, from `k` neighbours."""
        distances = _neighbour_distances(self.unique.distinct[j], int(k), values.ravel())
        return distances.reshape(values.shape)

    def local_widths(self, bws: Floats, points: Floats) -> Floats:
        """The numeric variables' bandwidths at some points under any type, with a row for each.

        They are on the kernel's usual scale.
        """
        q = len(self.numeric)
        stretches = np.array([variable.stretch for variable in self.numeric])[:, None]
        if self.bwtype != "fixed":
            return self.widths(self.precisions(bws), points) * stretches
        return np.broadcast_to(bws[self.order[:q], None] * stretches, (q, len(points)))

    def product_kernel(self, precisions: Floats, queries: Floats) -> ProductKernel:
        """The product kernel at some queries, scaled to a height of 1."""
        polynomials = tuple(variable.polynomial for variable in self.in_order)
        q = len(self.numeric)
        if self.bwtype == "fixed":
            return ProductKernel(precisions, polynomials)
        at_one = np.array([variable.precision(1.0) for variable in self.numeric])
        if self.bwtype == "adaptive_nn":
            inverse_widths = 1 / self.widths(precisions, self.unique.columns.T)
            return ProductKernel(np.append(at_one, precisions[q:]), polynomials, inverse_widths)
        by_query = np.tile(precisions, (len(queries), 1))
        by_query[:, :q] = at_one / self.widths(precisions, queries).T ** 2
        return ProductKernel(by_query, polynomials)

    def about_edges(self, bws: Floats, rows: Rows) -> list[Finding]:
        """A finding if an observation is on the edge of a row's uniform window."""
        if not self.numeric or self.numeric[0].kernel.name != "rectangular":
            return []
        from rlocal._engine.loops.kernel_moments import INSIDE

        points = self.points(rows.select(np.flatnonzero(rows.complete())).predictors)
        centres = points
        others = self.unique.columns.T
        if self.bwtype == "adaptive_nn":
            centres, others = others, centres
        for j, widths in enumerate(self.local_widths(bws, centres) if len(points) else ()):
            x = np.unique(others[:, j])
            ends = centres[:, j] + np.array([-widths, widths])
            beside = x.take(np.searchsorted(x, ends) - np.array([0, 1])[:, None, None], mode="clip")
            distances = abs(beside - centres[:, j]) / widths
            if ((distances >= INSIDE) & (distances < 1)).any():
                return [OnWindowEdge()]
        return []

    def log_peak(self, product_kernel: ProductKernel) -> Floats | float:
        """The log of the product kernel's true height, which makes it a density."""
        q = len(self.numeric)
        precisions = product_kernel.precisions  # a factor's is the same at every query
        of_factors = zip(self.in_order[q:], np.atleast_2d(precisions)[-1, q:], strict=True)
        numbers = sum(kernel.log_peak(precisions[..., j]) for j, kernel in enumerate(self.numeric))
        return numbers + sum(kernel.log_peak(precision) for kernel, precision in of_factors)


def _neighbour_distances(distinct: Floats, k: int, points: Floats) -> Floats:
    """For each point, the (k + 1)-th smallest of its distinct distances to some sorted values.

    The smallest is 0 if the point is among the values. If there are too few, it is the largest.
    """
    from rlocal._engine.loops import sliding, threads

    distances = np.empty(points.size)

    def search(block: slice) -> None:
        starts = np.searchsorted(distinct, points[block])
        sliding.distinct_distance(distinct, points[block], starts, k, out=distances[block])

    threads.for_blocks(search, points.size, 3 * k + 50)
    return distances


class RegressionData(KernelData):
    """Each unique point also has its mean response, and the scatter about that.

    Any `weights` are positive, and sum to 1 at most. A point's count is then its total weight.
    """

    def __init__(
        self,
        kernels: Sequence[VariableKernel],
        columns: Sequence[Column] | Sequence[Floats],
        y: Floats,
        bwtype: str,
        weights: Floats | None = None,
    ) -> None:
        super().__init__(kernels, columns, bwtype, weights)
        self.y = y
        self.level = float(np.median(y))  # taken out of the response, so that no offset matters
        centred = y - self.level
        # Mean squared errors below this are rounding noise, and no reason to prefer a bandwidth.
        self.rounding_floor = max(1e-20 * float(np.mean(centred**2)), 1e-300)
        self.means = self.totals(centred) / self.unique.counts
        self.scatter = self.totals((centred - self.means[self.point_of]) ** 2)

    def totals(self, values: Floats) -> Floats:
        """The weighted sum of the rows' `values` at each unique point."""
        weighted = values if self.weights is None else values * self.weights
        return np.bincount(self.point_of, weighted).astype(float, copy=False)

    @override
    def keeping(self, rows: Ints) -> "RegressionData":
        values = [x[rows] for x in self.values]
        weights = None if self.weights is None else self.weights[rows]
        return RegressionData(self.kernels, values, self.y[rows], self.bwtype, weights)
