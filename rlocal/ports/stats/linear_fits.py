"""The results of ``lm`` and ``glm``."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import EPSILON, Floats, Ints, read_only
from rlocal._support.messages import listed, quietly, warn
from rlocal._support.progress import progress
from rlocal.frames.columns.vectors import as_numbers, as_weights
from rlocal.frames.frame import ModelFrame
from rlocal.models import layout, predictions
from rlocal.models.report import Report
from rlocal.models.standard_errors import wants_errors
from rlocal.ports.stats import coefficient_tables as tables
from rlocal.ports.stats.linear_results import LinearResult
from rlocal.regression.families import LINKS
from rlocal.regression.profiles import profile_limits
from rlocal.regression.reweighting import Reweighted, reweighted


def _figures(value: float) -> str:
    """To four significant figures."""
    return "NaN" if np.isnan(value) else layout.number(float(f"{value:.4g}"))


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
            vars(self).update(frame=whole.frame, recipe=whole.recipe, in_full=None)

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
    def aic(self) -> float:
        """R's ``AIC``."""
        return self.aic_with(self.arrays.weights)

    @override
    def limits(self, columns: list[int], level: float) -> Floats:
        margins = self.standard_errors[columns, None] * self.quantiles(level)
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
        fit = self.checked_link(rows)
        has_errors = wants_errors(se, se_fit)
        if interval == "none" and not has_errors:
            return self.per_row(fit, rows)
        columns, errors = {"fit": fit}, self.link_errors(rows)
        if interval != "none":
            variances = errors**2
            if interval == "prediction":
                with np.errstate(divide="ignore"):
                    variances += self.dispersion / self._weights_at(newdata, weights, len(rows))
            columns["lwr"], columns["upr"] = fit + np.outer(self.quantiles(level), variances**0.5)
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
        sigma = _figures(self.sigma)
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
        facts = {"Residual standard error": f"{_figures(self.sigma)} on {self.df_residual} DF"}
        if self.df_model:
            facts["R-squared"] = _figures(self.r_squared)
            facts["Adjusted R-squared"] = _figures(self.adj_r_squared)
            facts["F-statistic"] = self._f_test().strip()
        return self.report_of("Linear model", facts)


@dataclass(frozen=True, eq=False, repr=False)
class GlmFit(LinearResult):
    """The result of `glm`. `trials` are the row totals of ``cbind(successes, failures)``."""

    steps: Reweighted
    trials: Floats | None = None

    @override
    def refitted(self, frame: ModelFrame, rows: Ints) -> Self:
        refit = super().refitted(frame, rows)
        return refit if self.trials is None else replace(refit, trials=self.trials[rows])

    @property
    def iter(self) -> int:
        """The number of iterations."""
        return int(self.steps.iterations[0])

    @property
    def converged(self) -> bool:
        """Whether the deviance stopped changing."""
        return bool(self.steps.converged[0])

    @property
    def df_null(self) -> int:
        """The degrees of freedom of `null_deviance`."""
        return self.nobs - self.design.has_intercept

    @cached_property
    def null_deviance(self) -> float:
        """The deviance with nothing but any intercept and offset."""
        arrays, width = self.arrays, int(self.design.has_intercept)
        if width and not arrays.offset.any():
            mean = np.average(arrays.y, weights=arrays.weights)
            return self.deviance_at(np.full(len(arrays.y), mean))
        null = replace(arrays, x=arrays.x[:, :width], names=arrays.names[:width])
        fits = reweighted(null, arrays.weights[None], self.convergence, self.linear_predictor)
        return self.deviance_at(null.means(fits.coefficients[0]))

    @property
    def aic(self) -> float:
        """R's ``AIC``. A quasi family has none."""
        has_trials = self.trials is not None and self.trials.max() > 1
        return self.aic_with(cast(Floats, self.trials) if has_trials else self.arrays.weights)

    @property
    def cautions(self) -> tuple[str, ...]:
        """What is amiss with the fit."""
        means, cautions = self.means[self.arrays.weights > 0], []
        if not self.converged:
            cautions.append(
                f"The fit did not converge in {self.iter} iterations. Give a larger maxit=."
            )
        if self.steps.was_halved[0]:
            cautions.append(
                f"The fit stopped at the edge of the means that the {self.family.name} family can "
                "have, where its standard errors do not hold. Choose another link."
            )
        is_certain = (abs(means[:, None] - self.family.limits) < 10 * EPSILON).any()
        if self.steps.is_separated[0] and (self.converged or is_certain):
            cautions.append(
                "Some responses are predicted perfectly, as when a predictor separates the classes "
                "or a level has only zeros. Some coefficients are then arbitrarily large, and "
                "their tests mean nothing. Merge levels, or drop the term."
            )
        return tuple(cautions)

    @override
    def limits(self, columns: list[int], level: float) -> Floats:
        limits = np.empty((len(columns), 2))
        with progress(len(columns), "Profiles", "coefficient") as bar:
            for row, column in enumerate(columns):
                limits[row] = profile_limits(self, column, level)
                bar.update()
        if (is_open := np.isnan(limits).any(axis=1) & self.kept[columns]).any():
            names = np.array(self.arrays.names)[columns][is_open].tolist()
            warn(
                f"The likelihood of {listed(names)} does not fall far enough on one side, as when "
                "the classes are separated, so that limit is missing."
            )
        return limits

    @override
    def residuals(self, type: str = "deviance") -> pd.Series:
        """The "deviance", "pearson", "working" or "response" residuals."""
        return self.residuals_of(type)

    @override
    def predict(
        self,
        newdata: Any = None,
        type: str = "link",
        se_fit: bool = False,
        *,
        interval: str = "none",
        level: float = 0.95,
        se: bool = False,
    ) -> pd.Series | pd.DataFrame:
        """Predict each row of `newdata`, or of the training data.

        Parameters
        ----------
        type : {"link", "response", "class", "prob"}
            As in R, the default is the linear predictor, and "response" is the mean. A response of
            two classes also has the likelier "class", and the probability of each.
        se_fit, se : bool
            Whether to return a DataFrame with columns `fit` and `se_fit`.
        interval : {"none", "confidence"}
            Whether to add `lwr` and `upr`, at `level`. They are symmetric on the link's scale.
        """
        interval = checks.option("interval", interval, ("none", "confidence"), ["prediction"])
        has_errors = wants_errors(se, se_fit)
        is_plain = interval == "none" and not has_errors
        of_classes = ("class", "prob") if self.classifies and is_plain else ()
        type = checks.option("type", type, ("link", "response", *of_classes), ["terms"])
        rows, response = self.rows_of(newdata), self.frame.response
        linear = self.checked_link(rows)
        if type == "class":
            return predictions.class_series(response, self.predict_codes(rows), rows.index)
        if type == "prob":
            return predictions.probability_table(
                response, self.predict_probabilities(rows), rows.index
            )
        link = self.family.link if type == "response" else LINKS["identity"]
        with np.errstate(all="ignore"):
            columns = {"fit": link.inverse(linear)}
            if is_plain:
                return self.per_row(columns["fit"], rows)
            errors = self.link_errors(rows)
            if interval != "none":
                ends = linear + np.outer(self.quantiles(level), errors)
                columns["lwr"], columns["upr"] = (
                    self._limits_of_mean(ends, linear) if type == "response" else ends
                )
            if has_errors:
                columns["se_fit"] = errors * abs(link.slope(linear))
        return pd.DataFrame(columns, rows.index)

    def _limits_of_mean(self, ends: Floats, linear: Floats) -> Floats:
        """An end that no possible mean has is the edge of those that are possible."""
        family = self.family
        means = family.link.inverse(ends)
        is_rising = family.link.slope(linear) > 0
        means, ends = (np.where(is_rising, each, each[::-1]) for each in (means, ends))
        is_inside = (
            family.allows_mean(means) & ((means - family.link.inverse(linear)).T * [-1, 1] >= 0).T
        )
        edges = np.array(family.limits, float)[:, None]
        return np.where(is_inside | np.isnan(ends), means, edges)

    @override
    def __repr__(self) -> str:
        aic = _figures(self.aic).replace("NaN", "NA")
        lines = [
            f"\nCall:  {self.call}\n\n{self.printed_coefficients()}\n",
            f"Degrees of Freedom: {self.df_null} Total (i.e. Null);  {self.df_residual} Residual",
            *self.printed_omissions(),
            f"Null Deviance:\t    {_figures(self.null_deviance)} ",
            f"Residual Deviance: {_figures(self.deviance)} \tAIC: {aic}",
        ]
        return "\n".join(lines)

    @override
    def printed_summary(self) -> str:
        null, residual = layout.numbers([self.null_deviance, self.deviance], 5)
        df_null, df_residual = layout.right_aligned([str(self.df_null), str(self.df_residual)])
        dispersion = layout.number(self.dispersion).replace("NA", "NaN")
        lines = [
            f"\nCall:\n{self.call}\n\n{self.printed_table()}\n",
            f"(Dispersion parameter for {self.family.name} family taken to be {dispersion})\n",
            f"    Null deviance: {null}  on {df_null}  degrees of freedom",
            f"Residual deviance: {residual}  on {df_residual}  degrees of freedom",
            *self.printed_omissions(),
            f"AIC: {layout.number(self.aic, 5)}\n",
            f"Number of Fisher Scoring iterations: {self.iter}\n",
        ]
        return "\n".join(lines)

    @override
    def report(self) -> Report:
        facts = {
            "Family": f"{self.family.name}, with the {self.family.link.name} link",
            "Dispersion": self.dispersion,
            "Null deviance": f"{layout.number(self.null_deviance, 5)} on {self.df_null} DF",
            "Residual deviance": f"{layout.number(self.deviance, 5)} on {self.df_residual} DF",
            "AIC": layout.number(self.aic, 5),
        }
        return self.report_of("Generalised linear model", facts, self.cautions)
