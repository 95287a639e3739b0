"""The results of ``npcdens``, ``npcdist``, ``npqreg`` and ``npudist``."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support.arrays import Floats, read_only
from rlocal._support.messages import counted, warn_differs
from rlocal.densities.conditional_distribution import quantile_errors
from rlocal.densities.conditional_models import (
    ConditionalDensityModel,
    ConditionalModel,
    DistributionModel,
    Quantile,
    QuantileModel,
)
from rlocal.frames.rows import Rows
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.models.standard_errors import wants_errors
from rlocal.ports.np import printing
from rlocal.ports.np.conditional_bandwidths import ConditionalBandwidths, DistributionBandwidths

_STEP = 1e-5  # bandwidths
_NO_ERRORS = "np gives every quantile a standard error of 0. rlocal estimates it."


def about_far_rows(model: ConditionalModel, rows: Rows) -> tuple[str, ...]:
    """The departure at rows where np has no weights."""
    if not (count := int(model.estimator.is_far(model.regressors_of(rows)).sum())):
        return ()
    return (
        f"At {counted(count, 'row')}, far from all the data, np's weights underflow or vanish, and "
        "it returns 0 or an arbitrary quantile. rlocal uses the nearest rows, with an infinite "
        "error, or gives a missing value if no row has any weight.",
    )


@dataclass(frozen=True, eq=False, repr=False)
class NpFit(ConditionalModel):
    """A model with its values at the training rows, or at some that were `evaluated`."""

    bws: Any
    evaluated: Rows | None
    errors: str

    _TITLE: ClassVar[str]
    _FIELDS: ClassVar[tuple[str, str]]

    @abstractmethod
    def _values_at(self, rows: Rows) -> Floats: ...

    def _errors_at(self, rows: Rows, values: Floats) -> Floats:
        """By default, those of a probability."""
        variances = values * (1 - values).clip(min=0)  # a higher order can take them beyond 1
        return self._from_variance(rows, np.where(values > 1 + 1e-9, np.nan, variances))

    @property
    def _rows(self) -> Rows:
        return self.rows_of(self.evaluated)

    @cached_property
    def _values(self) -> Floats:
        return read_only(self._values_at(self._rows))

    @cached_property
    def _errors(self) -> Floats:
        return read_only(self._errors_at(self._rows, self._values))

    def _from_variance(self, rows: Rows, variances: Floats) -> Floats:
        """The standard errors of a local mean, from the variance of one of its terms."""
        estimate, x = self.estimator, self.regressors_of(rows)
        is_np = self.errors == "asymptotic"
        sizes = estimate.asymptotic_rows(x) if is_np else estimate.effective_rows(x)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            return np.where((sizes == 0) & (variances >= 0), np.inf, np.sqrt(variances / sizes))

    def _series(self, values: Floats, rows: Rows) -> pd.Series:
        name = "density" if isinstance(self, ConditionalDensityModel) else "probability"
        return pd.Series(values, rows.index, name=name, copy=True)

    @override
    def predict(
        self, newdata: Any = None, se_fit: bool = False, *, se: bool = False
    ) -> pd.Series | pd.DataFrame:
        """The estimate at each row of `newdata`, or of the training data.

        With `se_fit` or `se` it is a DataFrame, with columns `fit` and `se_fit`. The errors are
        those of the smoothed function, and leave out its bias.
        """
        rows = self.rows_of(newdata)
        values = self._values if rows is self._rows else self._values_at(rows)
        if newdata is not None:
            warn_differs(about_far_rows(self, rows))
        fit = self._series(values, rows)
        if wants_errors(se, se_fit):
            return fit.to_frame("fit").assign(se_fit=self._errors_at(rows, values))
        return fit

    @override
    def fitted(self) -> pd.Series:
        """The estimates with their row labels. As in np, they are at any evaluation rows."""
        return self._series(self._values, self._rows)

    @override
    def tidy(self) -> pd.DataFrame:
        """The variables, followed by the estimate and its standard error."""
        columns = dict(zip(self._FIELDS, (self.fitted().array, self._errors), strict=True))
        return pd.concat([self._rows.to_pandas(), pd.DataFrame(columns, self._rows.index)], axis=1)

    def _facts(self) -> dict[str, str]:
        return {"Bandwidth Type": printing.TYPES[self.bws.bwtype]}

    def _heading(self) -> str:
        evaluated = self.evaluated
        more = "" if evaluated is None else f" and {len(evaluated)} evaluation points,"
        gap = "\n" if more and self.estimator.data.has_regressors else ""
        size = f"{len(self.frame)} training points,{more}{gap} in {self.bws.bw.size} variable(s)"
        return f"{self._TITLE}: {size}"

    @override
    def __repr__(self) -> str:
        return self.bws.printed(self._heading(), self._facts())

    @override
    def report(self) -> Report:
        report = self.bws.report()
        title = self._TITLE.capitalize().removesuffix(" data")
        note = "Standard errors are those of the smoothed function, and leave out its bias."
        facts = {**report.facts, **self._facts()}
        return replace(report, title=f"{title} estimate", facts=facts, notes=(note,))


class GivenRegressors(NpFit):
    """One that has regressors."""

    bws: ConditionalBandwidths

    @property
    def xbw(self) -> Floats:
        """The regressors' bandwidths."""
        return self.bws.xbw

    @property
    def ybw(self) -> Floats:
        """The responses' bandwidths."""
        return self.bws.ybw

    @property
    def xeval(self) -> pd.DataFrame:
        """The regressors at which it was evaluated."""
        return self._rows.to_pandas()[self.bws.xnames]


class _OfBothSides(GivenRegressors):
    @property
    def yeval(self) -> pd.DataFrame:
        """The responses at which it was evaluated."""
        return self._rows.to_pandas()[self.bws.ynames]

    @property
    def conderr(self) -> Floats:
        """The standard errors, which are those of the smoothed function."""
        return self._errors

    @cached_property
    def congrad(self) -> Floats:
        """The gradient in each regressor. A factor's is the change from its base or lower level."""
        rows, k = self._rows, self.ybw.size
        gradients = np.empty((len(rows), self.xbw.size))
        for j, (column, h) in enumerate(zip(rows.predictors[k:], self.xbw, strict=True)):
            x = column.values
            if column.kind == "numeric":
                step = _STEP * min(h, np.ptp(self.frame.predictors[k + j].values) or h)
                step = np.maximum(step, np.spacing(abs(x)))
                low, high = x - step, x + step
            elif column.kind == "ordered":
                low = np.maximum(x - 1, 0)
                high = np.minimum(low + 1, len(column.levels) - 1)
            else:
                low, high = 0 * x, x
            before, after = rows.predictors[: k + j], rows.predictors[k + j + 1 :]
            below, above = (
                self._values_at(Rows((*before, column.holding(each), *after), rows.index))
                for each in (low, high)
            )
            gradients[:, j] = (above - below) / (1 if column.is_factor else high - low)
        return read_only(gradients)


class _OfProbabilities(NpFit, DistributionModel):
    @override
    def _values_at(self, rows: Rows) -> Floats:
        return self.predict_mean(rows)


class ConditionalDensityFit(_OfBothSides, ConditionalDensityModel):
    """The result of `npcdens`.

    Attributes
    ----------
    condens, conderr, congrad : ndarray
        The density with its standard error and gradients, at the training or evaluation rows.
    log_likelihood : float
        The sum of the logs of `condens`.
    bws : ConditionalBandwidths
    """

    _TITLE, _FIELDS = "Conditional Density Data", ("condens", "conderr")

    @property
    def condens(self) -> Floats:
        """f(y | x)."""
        return self._values

    @cached_property
    def log_likelihood(self) -> float:
        """The sum of the logs of `condens`."""
        return float(np.nansum(self.log_density(self._rows)))

    @override
    def _values_at(self, rows: Rows) -> Floats:
        return np.exp(self.log_density(rows))

    @override
    def _errors_at(self, rows: Rows, values: Floats) -> Floats:
        are_factors = all(column.is_factor for column in self.regression_frame.responses)
        if are_factors and self.errors != "asymptotic":
            return super()._errors_at(rows, values)
        return self._from_variance(rows, self.estimator.unit_variance(values))

    @override
    def _facts(self) -> dict[str, str]:
        return super()._facts() | {"Log Likelihood": layout.number(self.log_likelihood)}


class ConditionalDistributionFit(_OfBothSides, _OfProbabilities):
    """The result of `npcdist`.

    Attributes
    ----------
    condist, conderr, congrad : ndarray
        The distribution function with its standard error and gradients, at the training or
        evaluation rows.
    bws : ConditionalBandwidths
    """

    _TITLE, _FIELDS = "Conditional distribution data", ("condist", "conderr")

    @property
    def condist(self) -> Floats:
        """F(y | x)."""
        return self._values


class QuantileFit(GivenRegressors, QuantileModel):
    """The result of `npqreg`.

    Attributes
    ----------
    quantile, quanterr : ndarray
        The quantile and its standard error, at the training or evaluation rows.
    tau : float
    bws : ConditionalBandwidths
    """

    specification: Quantile

    _TITLE, _FIELDS = "Quantile regression data", ("quantile", "quanterr")

    @property
    def tau(self) -> float:
        """The quantile's probability."""
        return self.specification.tau

    @property
    def quantile(self) -> Floats:
        """The y at which F(y | x) is `tau`."""
        return self._values

    @property
    def quanterr(self) -> Floats:
        """The standard errors, which are those of the smoothed distribution's quantile."""
        warn_differs([_NO_ERRORS])
        return self._errors

    @override
    def _values_at(self, rows: Rows) -> Floats:
        return self.predict_mean(rows)

    @override
    def _errors_at(self, rows: Rows, values: Floats) -> Floats:
        return quantile_errors(self.estimator, rows.matrix(), self.tau)

    @override
    def _series(self, values: Floats, rows: Rows) -> pd.Series:
        response = self.frame.response
        return pd.Series(response.restored(values), rows.index, name=response.name, copy=True)

    @override
    def _facts(self) -> dict[str, str]:
        return super()._facts() | {"Tau": layout.number(self.tau)}


class DistributionFit(_OfProbabilities):
    """The result of `npudist`.

    Attributes
    ----------
    dist, derr : ndarray
        The distribution function and its standard error, at the training rows or at `edat`.
    bws : DistributionBandwidths
    bw : ndarray
    """

    bws: DistributionBandwidths

    _TITLE, _FIELDS = "Distribution Data", ("dist", "derr")

    @property
    def bw(self) -> Floats:
        """The bandwidths, in formula order."""
        return self.bws.bw

    @property
    def dist(self) -> Floats:
        """F(x)."""
        return self._values

    @property
    def derr(self) -> Floats:
        """The standard errors, which are those of the smoothed function."""
        return self._errors
