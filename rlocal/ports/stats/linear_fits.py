"""The result of ``lm``."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats, read_only
from rlocal._support.messages import quietly, warn
from rlocal.frames.columns.vectors import as_numbers, as_weights
from rlocal.models.report import Report
from rlocal.models.standard_errors import wants_errors
from rlocal.ports.stats import coefficient_tables as tables
from rlocal.ports.stats.coefficient_tables import figures
from rlocal.ports.stats.linear_results import LinearResult, tails


@dataclass(frozen=True, eq=False, repr=False)
class LmFit(LinearResult):
    """The result of `lm`."""

    @classmethod
    def deferred(cls, in_full: Callable[[], Self], **fields: Any) -> Self:
        """One without a frame or a recipe, which it takes from `in_full` when they are needed."""
        fit = object.__new__(cls)
        vars(fit).update(fields, estimate=read_only(fields["estimate"]), in_full=in_full)
        return fit

    def _complete(self) -> None:
        if in_full := vars(self).get("in_full"):
            with quietly():
                whole = in_full()
            # Its first design holds the rows of the fit that met the formula first.
            parts = {"frame": whole.frame, "design": whole.design, "recipe": whole.recipe}
            vars(self).update(parts, in_full=None)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name == "frame":
                self._complete()
            return object.__getattribute__(self, name)

    @override
    def __getstate__(self) -> dict[str, Any]:
        self._complete()
        return super().__getstate__()

    @override
    def update(self, formula: str | None = None, **changes: Any) -> Self:
        self._complete()
        return super().update(formula, **changes)

    @property
    def df_model(self) -> int:
        """The number of coefficients beyond the intercept."""
        return self.rank - self.design.has_intercept

    @property
    def _explained(self) -> float:
        """The weighted sum of squares of the fit, about its mean if there is an intercept."""
        fitted, weights = self.means - self.arrays.offset, self.arrays.weights
        centre = weights @ fitted / weights.sum() if self.design.has_intercept else 0
        return weights @ (fitted - centre) ** 2 if self.df_model else np.float64(0)

    @property
    def r_squared(self) -> float:
        """The proportion of the variation that is explained. With no intercept, it is about 0."""
        with np.errstate(invalid="ignore"):
            return float(self._explained / (self._explained + self.deviance))

    @property
    def adj_r_squared(self) -> float:
        """The same, adjusted for the number of coefficients."""
        if not self.df_residual:
            return np.nan
        return 1 - (1 - self.r_squared) * (self.df_residual + self.df_model) / self.df_residual

    @property
    def fstatistic(self) -> tuple[float, int, int]:
        """F for all the coefficients but the intercept, and its two degrees of freedom."""
        with np.errstate(all="ignore"):
            value = self._explained / self.df_model / np.float64(self.dispersion)
        return float(value), self.df_model, self.df_residual

    @property
    @override
    def aic(self) -> float:
        """R's ``AIC``."""
        return self.aic_with(self.arrays.weights)

    @override
    def limits(self, columns: list[int], level: float) -> Floats:
        margins = self.standard_errors[columns, None] * self.quantiles(tails(level))
        return self.coefficients.to_numpy()[columns, None] + margins

    @override
    def residuals(self, type: str = "response") -> pd.Series:
        """The response minus the fit. "pearson" multiplies that by the root of the weight."""
        return self.residuals_of(type)

    @override
    def predict(
        self,
        newdata: Any = None,
        se_fit: bool = False,
        *,
        interval: str = "none",
        level: float = 0.95,
        type: str = "response",
        weights: Any = None,
        se: bool = False,
    ) -> pd.Series | pd.DataFrame:
        """Predict each row of `newdata`, or of the training data.

        Parameters
        ----------
        se_fit, se : bool
            Whether to return a DataFrame with columns `fit` and `se_fit`.
        interval : {"none", "confidence", "prediction"}
            Whether to add `lwr` and `upr`, at `level`, for the mean or for a new response.
        weights : float, or one for each row, optional
            Those of the new responses. The default is 1, or the training rows' own.
        """
        checks.option("type", type, ["response"], ["terms"])
        interval = checks.option("interval", interval, ("none", "confidence", "prediction"))
        rows = self.rows_of(newdata)
        fit, restored = self.checked_link(rows), self.frame.response.restored
        has_errors = wants_errors(se, se_fit)
        if interval == "none" and not has_errors:
            return self.per_row(restored(fit), rows)
        columns, errors = {"fit": fit}, self.link_errors(rows)
        if interval != "none":
            variances = errors**2
            if interval == "prediction":
                with np.errstate(divide="ignore"):
                    variances += self.dispersion / self._weights_at(newdata, weights, len(rows))
            columns["lwr"], columns["upr"] = fit + np.outer(
                self.quantiles(tails(level)), variances**0.5
            )
        columns = {name: restored(values) for name, values in columns.items()}
        return pd.DataFrame(columns | ({"se_fit": errors} if has_errors else {}), rows.index)

    def _weights_at(self, newdata: Any, weights: Any, n: int) -> Floats:
        if weights is not None:
            return as_weights(
                "weights", weights, 1 if as_numbers("weights", weights).size == 1 else n
            )
        if newdata is None:
            return self.arrays.weights
        if self.frame.weights is not None:
            warn("As in R, each new response gets a weight of 1. Give theirs as weights=.")
        return np.ones(n)

    @override
    def __repr__(self) -> str:
        return f"\nCall:\n{self.call}\n\n{self.printed_coefficients()}\n"

    def _printed_residuals(self) -> str:
        residuals = self.pearson_residuals
        heading = "Weighted Residuals:" if np.ptp(self.arrays.weights) else "Residuals:"
        if not self.df_residual:
            return f"{heading}\nALL {self.rank} residuals are 0: no residual degrees of freedom!"
        names = list(self.frame.index)
        if self.df_residual > 5 or len(names) > tables.MOST_SHOWN:
            names = ["Min", "1Q", "Median", "3Q", "Max"]
            residuals = np.quantile(residuals, [0, 0.25, 0.5, 0.75, 1])
            decimals = max(round(5 - np.log10(abs(residuals).max() or 1)), 0)
            residuals = np.array([round(each, decimals) for each in residuals.tolist()])
        return f"{heading}\n{tables.under_names(names, residuals, gap=1)}"

    def _f_test(self) -> str:
        from scipy.special import fdtrc

        value, above, below = self.fstatistic
        (p,) = tables.p_values(np.array([fdtrc(above, below, value)]), 4)
        return f"{value:5.4g} on {above} and {below} DF,  p-value: {p}".replace("nan", "NaN")

    @override
    def printed_summary(self) -> str:
        sigma = figures(self.sigma)
        lines = [
            f"\nCall:\n{self.call}\n\n{self._printed_residuals()}\n\n{self.printed_table()}\n",
            f"Residual standard error: {sigma} on {self.df_residual} degrees of freedom",
            *self.printed_omissions(),
        ]
        if self.df_model:
            plain, adjusted = (
                f"{each:5.4g}".replace("nan", "NaN")
                for each in (self.r_squared, self.adj_r_squared)
            )
            lines.append(f"Multiple R-squared:  {plain},\tAdjusted R-squared:  {adjusted} ")
            lines.append(f"F-statistic: {self._f_test()}")
        return "\n".join([*lines, ""])

    @override
    def report(self) -> Report:
        facts = {"Residual standard error": f"{figures(self.sigma)} on {self.df_residual} DF"}
        if self.df_model:
            facts["R-squared"] = figures(self.r_squared)
            facts["Adjusted R-squared"] = figures(self.adj_r_squared)
            facts["F-statistic"] = self._f_test().strip()
        return self.report_of("Linear model", facts)
