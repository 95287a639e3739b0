r"""The bandwidths of a distribution function, conditional or not.

Notes
-----
With the estimate that leaves out row i, least-squares cross-validation minimises

.. math:: \frac{1}{n G} \sum_{i=1}^n \sum_{g=1}^G
    \left(1[Y_i \le t_g] - \hat F_{-i}(t_g \mid X_i)\right)^2.

The :math:`t_g` are the response's quantiles at equally spaced probabilities from 0 to 1. With
several responses, each :math:`t_g` holds the same quantile of all. The full integral has the
observations in their place, and skips the terms with g = i.

References
----------
- Bowman, A., Hall, P. and Prvan, T. (1998). Bandwidth selection for the smoothing of distribution
  functions. *Biometrika*, 85, 799-808.
- Li, Q., Lin, J. and Racine, J. S. (2013). Optimal bandwidth selection for nonparametric
  conditional distribution and quantile functions. *Journal of Business and Economic Statistics*,
  31, 57-65.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from typing_extensions import override

from rlocal._engine.kernel_sums.direct import distance_moments
from rlocal._engine.kernel_sums.exact import log_total_weight
from rlocal._support.arrays import Floats, Ints, blocks
from rlocal.bandwidths.conditional_cv import ConditionalCrossValidation, left_out_request
from rlocal.bandwidths.conditional_data import ConditionalData
from rlocal.bandwidths.criteria import Criterion
from rlocal.bandwidths.product_selectors import check_varying
from rlocal.bandwidths.selector import Selection

_BLOCK_CELLS = 2**21
_STEP = 1e-6
_OF_RESPONSE, _OF_REGRESSOR = 1.587, 1.06  # 4^(1/3) and (4/3)^(1/5)


@dataclass(frozen=True)
class DistributionCrossValidation(ConditionalCrossValidation):
    """The bandwidths with the least squared error at `n_grid` quantiles, or if None at all rows."""

    method: str = "cv.ls"
    n_grid: int | None = 100

    fewest_ties: ClassVar[float] = 0.5  # below that, a step at each value is a fair estimate

    @override
    def criterion(self, data: ConditionalData) -> Criterion:
        return DistributionCriterion(data, self.n_grid)


@dataclass(frozen=True)
class DistributionReference:
    """The rule of thumb: 1.587 units for a response and 1.06 for a regressor. Factors get 0."""

    method: ClassVar[str] = "normal-reference"

    def select(self, data: ConditionalData) -> Selection:
        """The rule's bandwidths."""
        check_varying(data)
        units = np.array([each.unit if each.kind == "numeric" else 0 for each in data.kernels])
        is_response = np.arange(units.size) < data.n_responses
        return Selection(units * np.where(is_response, _OF_RESPONSE, _OF_REGRESSOR))


class DistributionCriterion(Criterion):
    """The mean squared error of the indicators, with its gradient."""

    data: ConditionalData
    can_be_flat = False

    def __init__(self, data: ConditionalData, n_grid: int | None = 100) -> None:
        self.data, self.n_grid = data, n_grid
        responses = zip(data.kernels, data.values[: data.n_responses], strict=False)
        self._y = [variable.coordinates(values) for variable, values in responses]
        self._grid = self._y
        if n_grid is not None:
            probabilities = np.linspace(0, 1, n_grid)
            self._grid = [
                np.quantile(
                    y, probabilities, method="linear" if each.kind == "numeric" else "inverted_cdf"
                )
                for each, y in zip(data.kernels, self._y, strict=False)
            ]
        self._n_terms = data.n * self._grid[0].size
        if data.has_regressors:
            from scipy.sparse import csr_array

            self._point_of = data.regressors.point_of
            self._totals = csr_array((np.ones(data.n), (self._point_of, np.arange(data.n))))
            self._others = left_out_request(data.regressors)

    def _parts(self) -> Iterator[tuple[slice, list[tuple[Floats, Floats]]]]:
        """Some of the t_g at a time, paired with each response's values."""
        for block in blocks(self._grid[0].size, max(_BLOCK_CELLS // self.data.n, 1)):
            yield block, [(t[block], y[:, None]) for t, y in zip(self._grid, self._y, strict=True)]

    def _means(self, values: Floats) -> Floats:
        return self._totals @ values / self.data.regressors.unique.counts[:, None]

    def _left_out(self, precisions: Floats, values: Floats) -> Floats:
        """For each row, the weighted mean of the others' `values`, or 0 if its window is empty."""
        data = self.data
        if not data.has_regressors:
            return (values.sum(axis=0) - values) / (data.n - 1)
        points, means = data.regressors.unique, self._means(values)
        fits = data.local_means(precisions, means, self._others)[self._point_of]
        if len(points) < data.n:  # what was left out had its point's mean, and not its own values
            own = precisions[data.of_regressors]
            kernel = data.regressors.product_kernel(own, self._others.queries)
            logs = log_total_weight(points, kernel, self._others)
            leverages = np.exp(-np.where(points.counts > 1, logs, np.inf))
            fits += leverages[self._point_of, None] * (means[self._point_of] - values)
        return fits if self.is_smooth else np.nan_to_num(fits)

    def _errors(self, fits: Floats, block: slice, pairs: list[tuple[Floats, Floats]]) -> Floats:
        errors = fits - np.logical_and.reduce([t >= y for t, y in pairs])
        if self.n_grid is None:
            np.fill_diagonal(errors[block], 0)
        return errors

    @override
    def __call__(self, precisions: Floats) -> float:
        total = 0.0
        for block, pairs in self._parts():
            fits = self._left_out(precisions, self.data.areas_below(precisions, pairs))
            errors = self._errors(fits, block, pairs)
            total += np.einsum("ig,ig", errors, errors)
        return float(total) / self._n_terms

    @override
    def with_gradient(self, precisions: Floats) -> tuple[float, Floats]:
        data = self.data
        total, gradient = 0.0, np.zeros(precisions.size)
        steps = _STEP * np.diag(precisions)[data.of_responses]
        for block, pairs in self._parts():
            # The fit is linear in the areas, so it changes by the fit to their changes.
            areas = data.areas_below(precisions, pairs)
            changes = [data.areas_below(precisions + step, pairs) - areas for step in steps]
            smoothed = self._left_out(precisions, np.hstack([areas, *changes]))
            fits, *rises = np.hsplit(smoothed, 1 + len(steps))
            errors = self._errors(fits, block, pairs)
            total += np.einsum("ig,ig", errors, errors)
            for j, step, rise in zip(data.of_responses, steps, rises, strict=True):
                gradient[j] += 2 * np.einsum("ig,ig", errors, rise) / step[j]
            if data.has_regressors:
                gradient[data.of_regressors] += self._slopes(precisions, areas, fits, errors)
        return float(total) / self._n_terms, gradient / self._n_terms

    def _slopes(self, precisions: Floats, areas: Floats, fits: Floats, errors: Floats) -> Floats:
        """In a regressor's precision, a fit falls by the mean of distance * (area - fit)."""
        regressors = self.data.regressors
        own = precisions[self.data.of_regressors]
        kernel = regressors.product_kernel(own, self._others.queries)
        request = self._others._replace(features=np.ascontiguousarray(self._means(areas).T))
        terms = self._totals @ np.column_stack([-np.einsum("ig,ig->i", errors, fits), errors])
        one = np.zeros_like(terms)
        one[:, 0] = 1
        forms = np.zeros((len(terms), areas.shape[1])), terms, one
        _, sums = distance_moments(regressors.unique, kernel, request, forms=forms)
        _, plain = distance_moments(regressors.unique, kernel, self._others)
        return -2 * (sums[:, :-1] / plain[:, -1:]).sum(axis=0)

    @override
    def of_rows(self, rows: Ints) -> Criterion:
        return DistributionCriterion(self.data.keeping(rows), self.n_grid)

    @override
    def scale_at(self, value: float) -> float:
        # Without regressors, bandwidths move the criterion by only about 1/n of itself.
        return max(value, 1e-300) / (1 if self.data.has_regressors else self.data.n)
