"""The specification and the model of a kernel regression."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._engine.duplicates import distinct_rows
from rlocal._support.arrays import Array, Floats, blocks
from rlocal._support.findings import Finding, Findings
from rlocal._support.messages import counted
from rlocal.bandwidths.kernel_data import RegressionData
from rlocal.bandwidths.product_selectors import GivenBandwidths
from rlocal.bandwidths.selector import Selection, Selector
from rlocal.bandwidths.variable_kernels import KernelTypes, variable_kernels
from rlocal.bandwidths.weighted_rows import check_counts, shares_of
from rlocal.frames.columns.column import Column
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models.case_weights import one_row_per_case
from rlocal.models.model import Regressor, Specification
from rlocal.regression.banded_plots import PlotsBands
from rlocal.regression.kernel_cv import RegressionCrossValidation, RegressionTask
from rlocal.regression.kernel_errors import RobustErrors
from rlocal.regression.kernel_regression import KernelRegression
from rlocal.regression.weighted_cv import WeightedCrossValidation

_BLOCK_CELLS = 2**24


@dataclass(frozen=True)
class BinaryResponse(Finding):
    """The response is a factor, so the fit is the probability of its `second_level`."""

    name: str
    second_level: Any


@dataclass(frozen=True)
class FarFromData(Finding):
    """At some rows no weight is left, so the fit is that of the nearest responses."""

    count: int


@dataclass(frozen=True)
class IllConditionedSlopes(Finding):
    """At some rows the nearby data hardly determine a slope."""

    count: int


class Estimates(NamedTuple):
    """Values and their standard errors, which are NaN at incomplete rows."""

    values: Floats
    errors: Floats
    findings: Findings = ()


@dataclass(frozen=True)
class ProductKernelRegression(Specification):
    """A kernel regression of `degree` 0 (Nadaraya-Watson) or 1 (local linear)."""

    degree: int = 0
    kernels: KernelTypes = field(default_factory=KernelTypes)
    bandwidth: Selector[RegressionTask] | GivenBandwidths = field(
        default_factory=RegressionCrossValidation
    )

    @override
    def fit(self, frame: ModelFrame) -> "KernelRegressionModel":
        given, frame = frame, one_row_per_case(frame)
        variables, about_variables = variable_kernels(frame.predictors, self.kernels)
        about_response = _about_response(frame.response)
        y, bwtype, selector = frame.response.values, self.kernels.bwtype, self.bandwidth
        data = RegressionData(variables, frame.predictors, y, bwtype, shares_of(frame, bwtype))
        if isinstance(selector, GivenBandwidths):
            selection = selector.select(data)
        else:
            check_counts(given, frame)
            if data.weights is not None and isinstance(selector, RegressionCrossValidation):
                selector = WeightedCrossValidation(selector.method, selector.n_starts)
            selection = selector.select(RegressionTask(data, self.degree))
        return KernelRegressionModel(
            frame,
            KernelRegression(data, selection.bandwidths, self.degree),
            selection,
            specification=self,
            findings=(*about_variables, *about_response, *selection.findings),
        )


def _about_response(response: Column) -> Findings:
    if not response.is_factor or response.storage == "logical":
        return ()
    if len(response.levels) != 2:
        raise ValueError(
            f"The response {response.name!r} has {counted(len(response.levels), 'level')}, so it "
            "has no mean. Give numbers or two levels, or classify with knn() or naive_bayes()."
        )
    return (BinaryResponse(response.name, response.levels[1]),)


@dataclass(frozen=True, eq=False, repr=False)
class KernelRegressionModel(PlotsBands, Regressor):
    """A kernel regression that predicts typed rows. It is a `LinearSmoother`."""

    estimator: KernelRegression
    selection: Selection
    specification: ProductKernelRegression = field(kw_only=True)

    @property
    @override
    def tuned_specification(self) -> ProductKernelRegression:
        return replace(self.specification, bandwidth=GivenBandwidths(self.estimator.bandwidths))

    @property
    def sampling_weights(self) -> Floats | None:
        """Those of the training rows, if they have any."""
        return self.frame.weights

    @override
    def predict_mean(self, rows: Rows) -> Floats:
        return self._by_row(rows, self.estimator.estimate)[0]

    @override
    def predict(self, newdata: Any = None) -> pd.Series:
        rows, response = self.rows_of(newdata), self.frame.response
        # The mean of a factor is a probability, and not one of its levels.
        return pd.Series(response.restored(self.predict_mean(rows)), rows.index, name=response.name)

    def smoother_weights(self, rows: Rows) -> Floats:
        """The weight of each training row's response in the fit at each of `rows`."""
        return self._by_row(rows, lambda points: self.estimator.smoother_weights(points).T).T

    def estimates(self, rows: Rows) -> Estimates:
        """The fit at each of `rows`, with its asymptotic standard error."""
        mean, error, is_far, is_ill_conditioned = self._by_row(rows, self.estimator.estimate)
        findings: Findings = tuple(self.estimator.data.about_edges(self.estimator.bandwidths, rows))
        if count := int(np.nansum(is_far)):
            findings += (FarFromData(count),)
        if count := int(np.nansum(is_ill_conditioned * (1 - is_far))):
            findings += (IllConditionedSlopes(count),)
        return Estimates(mean, error, findings)

    def gradient_estimates(self, rows: Rows) -> Estimates:
        """With a column for each regressor: a slope, or for a factor a difference of two fits.

        A nominal level is compared with the first. An ordered one is compared with the one below,
        except that the lowest gets the same as the next. The errors are asymptotic, and take the
        two fits as independent.
        """
        order, q = self.estimator.data.order, len(self.estimator.data.numeric)
        values, errors = np.empty((2, order.size, len(rows)))
        if q:
            both = self._by_row(rows, self.estimator.gradients)
            values[order[:q]], errors[order[:q]] = both
        for j in order[q:].tolist():
            upper, lower = compared_levels(rows, j)
            high, low = self.estimates(upper), self.estimates(lower)
            values[j] = high.values - low.values
            is_same = upper.predictors[j].values == lower.predictors[j].values
            errors[j] = np.where(is_same, 0, np.hypot(high.errors, low.errors))
        return Estimates(values.T, errors.T)

    @override
    def predict_gradient(self, rows: Rows, position: int) -> Floats:
        data = self.estimator.data
        if rows.predictors[position].is_factor:
            return super().predict_gradient(rows, position)
        return self._by_row(rows, self.estimator.gradients)[0, data.order.tolist().index(position)]

    @override
    def leave_one_out_residuals(self) -> Floats:
        return self._robust.left_out[0]

    def standard_errors(self, rows: Rows) -> Floats:
        """The robust standard error of the fit at each of `rows`."""
        if len(self.frame) < 2:
            return np.full(len(rows), np.nan)
        return self._by_row(rows, self._robust.of_fit)

    def gradient_errors(self, rows: Rows) -> Floats:
        """The robust standard errors of `gradient_estimates`, with a column for each regressor."""
        data, errors = self.estimator.data, np.full((len(rows), len(rows.predictors)), np.nan)
        complete = np.flatnonzero(rows.complete())
        if len(self.frame) < 2 or not complete.size:
            return errors
        for place, j in enumerate(data.order.tolist()):
            if place < len(data.numeric):
                errors[:, j] = self._by_row(rows, partial(self._robust.of_gradient, j=place))
                continue
            compared = compared_levels(rows.select(complete), j)
            upper, lower = (data.points(each.predictors) for each in compared)
            groups, first = distinct_rows([*upper.T, lower[:, place]])
            errors[complete, j] = self._robust.of_difference(upper[first], lower[first])[groups]
        return errors

    @cached_property
    def _robust(self) -> RobustErrors:
        return RobustErrors(self.estimator, self.frame)

    def _by_row(self, rows: Rows, compute: Callable[[Floats], Sequence[Array] | Array]) -> Floats:
        """Compute once for each distinct complete row. The rows run along the last axis."""
        data, complete = self.estimator.data, np.flatnonzero(rows.complete())
        if complete.size:
            points = data.points(rows.select(complete).predictors)
        else:  # any point will do, to learn the shape of the answer
            points = data.unique.columns.T[:1]
        groups, first = distinct_rows(list(points.T))
        size = _BLOCK_CELLS // (points.shape[1] + 3) ** 2
        parts = [compute(points[first[block]]) for block in blocks(first.size, size)]
        known = np.concatenate(parts, axis=-1, dtype=float).take(groups[: complete.size], axis=-1)
        if complete.size == len(rows):
            return known
        results = np.full((*known.shape[:-1], len(rows)), np.nan)
        results[..., complete] = known
        return results


def compared_levels(rows: Rows, position: int) -> tuple[Rows, Rows]:
    """The two sets of rows whose fits differ by a factor's gradient."""
    factor = rows.predictors[position]
    upper, lower = factor.values, 0 * factor.values
    if factor.kind == "ordered":
        upper = np.minimum(np.maximum(factor.values, 1), len(factor.levels) - 1)
        lower = np.maximum(upper - 1, 0)
    return _with(rows, position, upper), _with(rows, position, lower)


def _with(rows: Rows, position: int, values: Floats) -> Rows:
    columns = list(rows.predictors)
    columns[position] = columns[position].holding(values)
    return Rows(tuple(columns), rows.index)
