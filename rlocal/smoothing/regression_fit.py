"""A fitted kernel regression."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats, read_only
from rlocal._support.messages import warn_differs
from rlocal.columns.levels import label_text
from rlocal.formula.blueprint import Rows
from rlocal.results.base import Model
from rlocal.results.effects import plot_effects
from rlocal.results.report import Report
from rlocal.smoothing import np_layout
from rlocal.smoothing.regression_bandwidths import RegressionBandwidths
from rlocal.smoothing.regression_estimates import Estimates, estimate


def estimate_with(bws: RegressionBandwidths, rows: Rows) -> Estimates:
    """Fit at `rows`, with the data and the settings of `bws`."""
    return estimate(bws._data, bws.bw, bws.regtype == "ll", rows)


@dataclass(frozen=True, eq=False, repr=False)
class RegressionFit(Model):
    """The result of `npreg`.

    Attributes
    ----------
    mean, merr : ndarray
        The fit and np's asymptotic standard error, at the training rows or at `exdat`.
    bws : RegressionBandwidths
        The bandwidths and how they were chosen.
    bw : ndarray
        The bandwidths, in formula order.
    R2, MSE : float
        np's measures of fit, on the training rows.
    """

    mean: Floats
    merr: Floats
    bws: RegressionBandwidths
    _evaluated: Rows | None  # None for the training rows

    @property
    def bw(self) -> Floats:
        """The bandwidths, in formula order."""
        return self.bws.bw

    @cached_property
    def _fitted(self) -> Floats:
        if self._evaluated is None:
            return self.mean
        return read_only(estimate_with(self.bws, self.frame).mean)

    @property
    def R2(self) -> float:
        """The squared correlation of the response and the fit, both about the response's mean."""
        y = self.frame.response.values
        observed, fitted = y - y.mean(), self._fitted - y.mean()
        norms = np.linalg.norm(observed) * np.linalg.norm(fitted)
        return float(observed @ fitted / norms) ** 2 if norms else 0.0

    @property
    def MSE(self) -> float:
        """The mean squared residual."""
        return float(np.mean((self.frame.response.values - self._fitted) ** 2))

    def predict(self, newdata: Any = None, se_fit: bool = False) -> pd.Series | pd.DataFrame:
        """Predict each row of `newdata`, or of the training data.

        Parameters
        ----------
        newdata : DataFrame, optional
            A row with a missing regressor gets a missing prediction.
        se_fit : bool
            Whether to return a DataFrame with columns `fit` and `se_fit`.
        """
        rows, response = self._rows_of(newdata), self.frame.response
        found = Estimates(self.mean, self.merr, ())
        if newdata is not None or self._evaluated is not None:
            found = estimate_with(self.bws, rows)
        warn_differs(found.departures)
        mean = response.restored(found.mean.copy())
        if checks.flag("se_fit", se_fit):
            return pd.DataFrame({"fit": mean, "se_fit": found.error}, rows.index)
        return pd.Series(mean, rows.index, name=response.name)

    def fitted(self) -> pd.Series:
        """`mean` with its row labels. As in np, that is the fit at `exdat` if there was one."""
        index, response = self._mean_rows.index, self.frame.response
        return pd.Series(response.restored(self.mean.copy()), index, name=response.name)

    @property
    def _mean_rows(self) -> Rows:
        return self.frame if self._evaluated is None else self._evaluated

    def residuals(self) -> pd.Series:
        """The response minus the fit, at the training rows."""
        response = self.frame.response
        return pd.Series(response.values - self._fitted, self.frame.index, name=response.name)

    def tidy(self) -> pd.DataFrame:
        """The regressors, followed by `mean` and `merr`."""
        rows = self._mean_rows
        regressors = pd.DataFrame({c.name: c.to_pandas() for c in rows.predictors}, rows.index)
        fit = pd.DataFrame({"mean": self.mean, "merr": self.merr}, rows.index)
        return pd.concat([regressors, fit], axis=1)

    def plot(
        self, ax: Any = None, *, which: str | Sequence[str] | None = None, **style: Any
    ) -> Any:
        """Draw the data, and the fit against each regressor within two standard errors.

        Parameters
        ----------
        ax : Axes or array of Axes, optional
        which : str or list of str, optional
            The regressors to show. The others are held at their median or commonest level.
        **style
            For the curves.
        """
        response = self.frame.response
        if response.is_factor:
            response = replace(
                response, name=f"P({response.name} = {label_text(response.levels[1])})"
            )
        return plot_effects(
            self.frame, response, lambda rows: estimate_with(self.bws, rows)[:2], ax, which, style
        )

    def __repr__(self) -> str:
        regressors = self.bws._data.regressors
        evaluated = "" if self._evaluated is None else f" and {self.mean.size} evaluation points,"
        estimator = np_layout.ESTIMATORS[self.bws.regtype]
        return (
            f"\nRegression Data: {len(self.frame)} training points,{evaluated} "
            f"in {len(regressors)} variable(s)\n{np_layout.bandwidth_row(regressors, self.bw)}\n\n"
            f"Kernel Regression Estimator: {estimator}\nBandwidth Type: Fixed\n\n"
            f"{np_layout.kernel_blocks(regressors)}\n"
        )

    def _report(self) -> Report:
        report = self.bws._report()
        quality = {"Residual standard error": self.MSE**0.5, "R-squared": self.R2}
        return replace(report, title="Kernel regression", facts={**report.facts, **quality})
