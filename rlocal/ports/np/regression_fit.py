"""The result of ``npreg``."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats, read_only
from rlocal._support.messages import warn_differs
from rlocal.frames.rows import Rows
from rlocal.models.report import Report
from rlocal.models.standard_errors import wants_errors
from rlocal.plots import canvas, planes
from rlocal.ports.np import departures, printing
from rlocal.ports.np.bandwidths import RegressionBandwidths
from rlocal.regression.banded_plots import numeric_scale, plot_fit
from rlocal.regression.kernel_model import Estimates, KernelRegressionModel

ERRORS = {"robust": "robust, from local residuals", "asymptotic": "asymptotic, as in np 0.60"}


@dataclass(frozen=True, eq=False, repr=False)
class RegressionFit(KernelRegressionModel):
    """The result of `npreg`.

    Attributes
    ----------
    mean, merr : ndarray
        The fit and its standard error, at the training rows or at `exdat`.
    grad, gerr : ndarray
        The gradients and their errors at the same rows, with a column for each regressor. For a
        factor, the gradient is the difference from the first level, or from the level below.
    errors : {"robust", "asymptotic"}
        The method of `merr`, `gerr` and `se_fit`.
    bws : RegressionBandwidths
        The bandwidths and how they were chosen.
    bw : ndarray
        The bandwidths, in formula order.
    R2, MSE : float
        np's measures of fit, on the training rows and with their weights.
    """

    bws: RegressionBandwidths
    mean: Floats
    errors: str
    _asymptotic: Floats
    gradients: bool
    exdat: Rows | None

    @property
    def bw(self) -> Floats:
        """The bandwidths, in formula order."""
        return self.bws.bw

    @override
    def outdated_by(self, changes: Mapping[str, Any]) -> Collection[str]:
        return self.bws.outdated_by(changes)

    def _about_errors(self, of_gradients: bool = False) -> list[str]:
        if self.errors == "robust":
            return []
        texts = [] if self.bws.bwtype == "fixed" else [departures.LOCAL_ERRORS]
        if of_gradients and any(column.is_factor for column in self.frame.predictors):
            texts.append(departures.FACTOR_ERRORS)
        return texts

    @property
    def merr(self) -> Floats:
        """The standard errors of `mean`."""
        warn_differs(self._about_errors())
        return self._merr

    @cached_property
    def _merr(self) -> Floats:
        is_robust = self.errors == "robust"
        return read_only(self.standard_errors(self._rows)) if is_robust else self._asymptotic

    @property
    def _rows(self) -> Rows:
        return self.rows_of(self.exdat)

    @cached_property
    def _gradients(self) -> Estimates:
        return self.gradient_estimates(self._rows)

    @property
    def grad(self) -> Floats:
        """The gradients, with a column for each regressor."""
        return read_only(self._gradients.values)

    @property
    def gerr(self) -> Floats:
        """The standard errors of `grad`."""
        warn_differs(self._about_errors(of_gradients=True))
        return self._gerr

    @cached_property
    def _gerr(self) -> Floats:
        is_robust = self.errors == "robust"
        return read_only(self.gradient_errors(self._rows) if is_robust else self._gradients.errors)

    @cached_property
    def _fitted(self) -> Floats:
        return self.mean if self.exdat is None else read_only(self.estimates(self.frame).values)

    @property
    def R2(self) -> float:
        """The squared correlation of the response and the fit, both about the response's mean."""
        y = self.frame.response.values
        observed, fitted = np.array([y, self._fitted]) - np.average(y, weights=self.frame.weights)
        if self.frame.weights is not None:
            observed, fitted = np.sqrt(self.frame.weights) * [observed, fitted]
        norms = np.linalg.norm(observed) * np.linalg.norm(fitted)
        return float(observed @ fitted / norms) ** 2 if norms else 0.0

    @property
    def MSE(self) -> float:
        """The mean squared residual."""
        squares = (self.frame.response.values - self._fitted) ** 2
        return float(np.average(squares, weights=self.frame.weights))

    @override
    def predict_mean(self, rows: Rows) -> Floats:
        mean, _, findings = self.estimates(rows)
        warn_differs(findings)
        return mean

    @override
    def predict(
        self, newdata: Any = None, se_fit: bool = False, *, se: bool = False
    ) -> pd.Series | pd.DataFrame:
        """Predict each row of `newdata`, or of the training data.

        Parameters
        ----------
        newdata : DataFrame, optional
            A row with a missing regressor gets a missing prediction.
        se_fit, se : bool
            Either gives a DataFrame of the `fit` and its standard error, `se_fit`.
        """
        rows, response = self.rows_of(newdata), self.frame.response
        if newdata is None and self.exdat is None:
            mean, errors, findings = Estimates(self.mean.copy(), self._asymptotic)
        else:
            mean, errors, findings = self.estimates(rows)
        if wants_errors(se, se_fit):
            if self.errors == "robust":
                errors = self.standard_errors(rows)
            warn_differs([*findings, *self._about_errors()])
            return pd.DataFrame({"fit": response.restored(mean), "se_fit": errors}, rows.index)
        warn_differs(findings)
        return pd.Series(response.restored(mean), rows.index, name=response.name)

    @override
    def fitted(self) -> pd.Series:
        """`mean` with its row labels. As in np, that is the fit at `exdat` if there was one."""
        response = self.frame.response
        return pd.Series(response.restored(self.mean.copy()), self._rows.index, name=response.name)

    @override
    def residuals(self) -> pd.Series:
        """The response minus the fit, at the training rows."""
        response = self.frame.response
        return pd.Series(response.values - self._fitted, self.frame.index, name=response.name)

    @override
    def tidy(self) -> pd.DataFrame:
        """The regressors, `mean` and `merr`; and after ``gradients=True``, `grad` and `gerr`."""
        columns = {"mean": self.fitted().array, "merr": self._merr}
        if self.gradients:
            for j, name in enumerate(self.bws.xnames):
                columns[f"grad.{name}"] = self._gradients.values[:, j]
                columns[f"gerr.{name}"] = self._gerr[:, j]
        return pd.concat([self._rows.to_pandas(), pd.DataFrame(columns, self._rows.index)], axis=1)

    @override
    def plot(
        self,
        ax: Any = None,
        *,
        kind: str = "fit",
        which: str | Sequence[str] | None = None,
        by: str | bool | None = None,
        bands: Any = None,
        **style: Any,
    ) -> Any:
        """Draw the model.

        Parameters
        ----------
        ax : Axes or array of Axes, optional
        kind : {"fit", "gradients", "surface", "residuals", "bandwidth"}
            "fit" is the data and the fit against each regressor, with 95% bands for the true
            function, and "gradients" its slope likewise. "surface" is the fit over two regressors,
            "residuals" are against the fit, and "bandwidth" is the criterion against each one.
        which : str or list of str, optional
            The regressors to show. The others are held at their median or commonest level.
        by : str or False, optional
            A factor whose levels each get a curve. The default is the first with up to four.
        bands : bool or dict, optional
            A dict gives `level`, `cluster` or `block`. By default, a band that cannot be had or
            would be slow is left out, and the legend says so.
        **style
            For the curves or the points.
        """
        kind = checks.option(
            "kind", kind, ("fit", "gradients", "surface", "residuals", "bandwidth")
        )
        frame, response = self.bws.frame, numeric_scale(self.frame.response)
        if kind == "bandwidth":
            return self.bws.plot(ax, which=which, **style)
        if kind == "residuals":
            residuals = response.values - self._fitted
            return canvas.plot_residuals(
                ax, response, response.restored(self._fitted), residuals, style
            )
        if kind == "surface":
            labelled = replace(frame, responses=(response,))
            plane = planes.Plane(labelled, which, planes.RESOLUTION // 2)
            fit = self.bws.model.predict_mean
            return planes.plot_surface(plane, fit, "Kernel regression", ax, style)
        options = style | {"by": by, "bands": bands}
        return plot_fit(self, ax, which, options, of_gradients=kind == "gradients")

    @override
    def __repr__(self) -> str:
        n_evaluated = None if self.exdat is None else self.mean.size
        heading = printing.data_line("Regression", len(self.frame), n_evaluated, self.bw.size)
        facts = {
            "Kernel Regression Estimator": printing.ESTIMATORS[self.bws.regtype],
            "Bandwidth Type": printing.TYPES[self.bws.bwtype],
            **self.bws.about_weights(),
        }
        return self.bws.printed(heading, facts)

    @override
    def report(self) -> Report:
        report = self.bws.report()
        facts = {**report.facts, "Residual standard error": self.MSE**0.5, "R-squared": self.R2}
        facts["Standard errors"] = ERRORS[self.errors]
        about_errors = (f"Differs from R: {text}" for text in self._about_errors(self.gradients))
        return replace(
            report, title="Kernel regression", facts=facts, notes=(*report.notes, *about_errors)
        )
