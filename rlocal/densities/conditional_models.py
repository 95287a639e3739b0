"""The specifications and models of conditional densities, distributions and quantiles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.messages import UnsupportedError, listed
from rlocal.bandwidths.conditional_cv import ConditionalCrossValidation
from rlocal.bandwidths.conditional_data import ConditionalData
from rlocal.bandwidths.distribution_cv import DistributionCrossValidation
from rlocal.bandwidths.product_selectors import GivenBandwidths, check_enough_rows
from rlocal.bandwidths.selector import Selection, Selector
from rlocal.bandwidths.variable_kernels import KernelTypes, variable_kernels
from rlocal.densities import conditional_distribution
from rlocal.densities.conditional_density import ConditionalDensity
from rlocal.densities.conditional_frames import joined, separated
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.vectors import as_probabilities
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.losses.numeric import pinball
from rlocal.models.model import Classifier, DensityModel, Model, Regressor, Specification
from rlocal.plots import conditionals, effects

Fitted = TypeVar("Fitted", bound="ConditionalModel")

FAN = (0.05, 0.25, 0.5, 0.75, 0.95)


@dataclass(frozen=True)
class Conditional(Specification):
    """A `ConditionalDensity`, with `kernels` for the regressors.

    In a frame that has no responses, they are the first `n_responses` predictors, or else all.
    """

    kernels: KernelTypes = field(default_factory=KernelTypes)
    response_kernels: KernelTypes = field(default_factory=KernelTypes)
    bandwidth: Selector[ConditionalData] = field(default_factory=ConditionalCrossValidation)
    n_responses: int | None = None

    @override
    def fit(self, frame: ModelFrame) -> "ConditionalModel":
        return self._fit(ConditionalDensityModel, joined(frame), self._count(frame))

    def _count(self, frame: ModelFrame) -> int:
        return len(frame.responses) or self.n_responses or len(frame.predictors)

    def _fit(self, kind: type[Fitted], frame: ModelFrame, k: int) -> Fitted:
        columns = (*frame.responses, *frame.predictors)
        variables, findings = variable_kernels(columns, self.response_kernels, for_density=True)
        if k == len(columns):  # a distribution function's bandwidths shrink as n^(-1/(1 + order))
            q = sum(not column.is_factor for column in columns)
            order = self.response_kernels.ckerorder
            rate = len(frame) ** (1 / (2 * order + q) - 1 / (1 + order))
            variables = [replace(v, unit=v.unit * rate ** (v.kind == "numeric")) for v in variables]
        elif self.kernels != self.response_kernels:
            variables[k:] = variable_kernels(columns, self.kernels, for_density=True)[0][k:]
        data = ConditionalData(variables, columns, k, self.kernels.bwtype)
        if method := getattr(self.bandwidth, "method", None):
            check_enough_rows(data, method, 2)
        selection = self.bandwidth.select(data)
        return kind(
            frame,
            ConditionalDensity(data, selection.bandwidths),
            selection,
            specification=replace(self, n_responses=k),
            findings=(*findings, *selection.findings),
        )


@dataclass(frozen=True)
class Distribution(Conditional):
    """The distribution function of a `ConditionalDensity`, which may have no regressors."""

    bandwidth: Selector[ConditionalData] = field(default_factory=DistributionCrossValidation)

    @override
    def fit(self, frame: ModelFrame) -> "ConditionalModel":
        k, frame = self._count(frame), joined(frame)
        check_ordered(frame.predictors[:k])
        return self._fit(DistributionModel, frame, k)


@dataclass(frozen=True)
class Quantile(Distribution):
    """The `tau` quantile of a `ConditionalDensity`."""

    tau: float = 0.5

    @override
    def fit(self, frame: ModelFrame) -> "ConditionalModel":
        check_has_quantiles(frame.responses)
        return self._fit(QuantileModel, frame, 1)


@dataclass(frozen=True)
class Mode(Conditional):
    """The likeliest level of a factor, under its `ConditionalDensity`."""

    @override
    def fit(self, frame: ModelFrame) -> "ConditionalModel":
        return self._fit(ModeModel, frame, 1)


def check_ordered(responses: Sequence[Column]) -> None:
    """Reject a nominal variable."""
    for column in responses:
        if column.kind == "nominal":
            raise ValueError(
                f"{column.name!r} is an unordered factor, so it has no distribution function. "
                f"Write ordered({column.name}), or estimate its density."
            )


def check_has_quantiles(responses: Sequence[Column]) -> None:
    """Reject all but one numeric response."""
    if len(responses) != 1 or responses[0].is_factor:
        kinds = ", ".join(f"{column.name!r} ({column.kind})" for column in responses)
        raise ValueError(f"Quantiles need one numeric response, but there is {kinds}. Give one.")


@dataclass(frozen=True, eq=False, repr=False)
class ConditionalModel(Model):
    """A fitted `ConditionalDensity`."""

    estimator: ConditionalDensity
    selection: Selection
    specification: Conditional = field(kw_only=True)

    knows_empty_levels = True

    @property
    @override
    def tuned_specification(self) -> Conditional:
        return replace(self.specification, bandwidth=GivenBandwidths(self.estimator.bandwidths))

    @cached_property
    def regression_frame(self) -> ModelFrame:
        """The training rows, with the responses apart from the regressors."""
        return separated(self.frame, self.estimator.data.n_responses)

    def regressors_of(self, rows: Rows) -> Floats:
        """The regressors' values and codes, with a column each."""
        data = self.estimator.data
        return rows.matrix()[:, len(rows.predictors) - len(data.kernels) + data.n_responses :]

    def quantiles(self, newdata: Any = None, probs: Any = FAN) -> pd.DataFrame:
        """The response's quantiles at each row of `newdata`, with a column for each of `probs`."""
        if not self.estimator.data.has_regressors:
            raise ValueError(f"{self.frame.formula!r} has no regressors. Use density().quantile().")
        frame, probabilities = (
            self.regression_frame,
            as_probabilities("probs", probs, with_ends=True),
        )
        check_has_quantiles(frame.responses)
        rows = frame if newdata is None else frame.typed(newdata, self.knows_empty_levels)
        values = conditional_distribution.quantiles(self.estimator, rows.matrix(), probabilities)
        columns = dict(zip(probabilities, map(frame.response.restored, values.T), strict=True))
        return pd.DataFrame(columns, rows.index)

    def _curve(self) -> tuple[str, Callable[[Floats], Floats]]:
        """What a slice shows, and its heights at some rows (y, x)."""
        return "Conditional density", lambda points: np.exp(self.estimator.log_density(points))

    @override
    def plot(
        self,
        ax: Any = None,
        *,
        kind: str | None = None,
        which: str | Sequence[str] | None = None,
        at: Any = None,
        probs: Any = FAN,
        **style: Any,
    ) -> Any:
        """Draw a panel for each regressor, with the others held at typical values.

        Parameters
        ----------
        ax : Axes or array of Axes, optional
        kind : {"slices", "fan"}, optional
            Curves along the response at several values of the regressor, or quantiles along the
            regressor. The default is a fan for a quantile regression, and otherwise slices.
        which : str or list of str, optional
            The regressors to show.
        at : sequence, optional
            The values of one regressor at which to slice. The default is five, across its range.
        probs : sequence of float
            The quantiles of the fan.
        **style
            For the lines.
        """
        label, heights = self._curve()
        if not self.estimator.data.has_regressors:
            checks.refuse(kind=kind, at=at)
            return effects.plot_profiles(
                self.frame, lambda rows: heights(rows.matrix()), label, (), ax, which, style
            )
        frame, tau = self.regression_frame, getattr(self.specification, "tau", None)
        kind = checks.option("kind", kind or ("fan" if tau else "slices"), ("slices", "fan"))
        if kind == "slices":
            return conditionals.plot_slices(frame, heights, label, ax, which, at, style)
        if at is not None:
            raise ValueError("at= is for kind='slices'. Choose a fan's quantiles with probs=.")
        check_has_quantiles(frame.responses)

        def quantiles(rows: Rows, probabilities: Floats) -> Floats:
            return conditional_distribution.quantiles(self.estimator, rows.matrix(), probabilities)

        fan = np.unique(as_probabilities("probs", probs, with_ends=True))
        return conditionals.plot_fan(frame, quantiles, fan, tau or 0.5, ax, which, style)


class ConditionalDensityModel(ConditionalModel, DensityModel):
    """Its rows hold the responses and the regressors."""

    @override
    def log_density(self, rows: Rows) -> Floats:
        return self.estimator.log_density(rows.matrix())


class DistributionModel(ConditionalModel):
    """Its rows hold the responses and any regressors."""

    def predict_mean(self, rows: Rows) -> Floats:
        """F(y | x), which is the mean of the indicator that the response is at most y."""
        return conditional_distribution.distribution_function(self.estimator, rows.matrix())

    @override
    def predict(self, newdata: Any = None) -> pd.Series | pd.DataFrame:
        """The distribution function at each row of `newdata`, or of the training data."""
        rows = self.rows_of(newdata)
        return pd.Series(self.predict_mean(rows), rows.index, name="probability")

    @property
    def judged_as(self) -> ConditionalDensityModel:
        """Its density, with the same selector. `cv` scores that by its log-likelihood."""
        specification = Conditional(**vars(self.specification))
        return ConditionalDensityModel(
            self.frame, self.estimator, self.selection, specification=specification
        )

    @property
    @override
    def loss(self) -> Any:
        names = listed(column.name for column in self.frame.predictors)
        raise UnsupportedError(
            f"No loss judges the distribution function of {names}. cv() judges its density."
        )

    @override
    def _curve(self) -> tuple[str, Callable[[Floats], Floats]]:
        estimate = self.estimator
        label = "Conditional distribution" if estimate.data.has_regressors else "Distribution"
        return label, lambda at: conditional_distribution.distribution_function(estimate, at)


class ModeModel(Classifier, ConditionalModel):
    """Its rows hold the regressors."""

    def densities(self, rows: Rows) -> Floats:
        """f(y | x), with a column for each level."""
        x, codes = rows.matrix(), range(len(self.frame.response.levels))
        logs = [self.estimator.log_density(np.insert(x, 0, code, axis=1)) for code in codes]
        return np.exp(logs).T

    @override
    def predict_probabilities(self, rows: Rows) -> Floats:
        densities = self.densities(rows)  # an ordered kernel spreads some beyond the levels
        return densities / densities.sum(axis=1, keepdims=True)


class QuantileModel(ConditionalModel, Regressor):
    """Its rows hold the regressors."""

    specification: Quantile

    @property
    @override
    def loss(self) -> Any:
        return pinball(self.specification.tau)

    @override
    def predict_mean(self, rows: Rows) -> Floats:
        tau = np.array([self.specification.tau])
        return conditional_distribution.quantiles(self.estimator, rows.matrix(), tau)[:, 0]
