"""The result of ``glm``."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import EPSILON, Floats, Ints
from rlocal._support.messages import listed, warn
from rlocal._support.progress import progress
from rlocal.frames.frame import ModelFrame
from rlocal.models import layout, predictions
from rlocal.models.report import Report
from rlocal.models.standard_errors import wants_errors
from rlocal.ports.stats.coefficient_tables import figures
from rlocal.ports.stats.linear_results import LinearResult, tails
from rlocal.regression.families import LINKS
from rlocal.regression.profiles import profile_limits
from rlocal.regression.reweighting import Reweighted, reweighted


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
    @override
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
        restored = response.restored if link == self.family.link else np.asarray
        with np.errstate(all="ignore"):
            columns = {"fit": link.inverse(linear)}
            if is_plain:
                return self.per_row(restored(columns["fit"]), rows)
            errors = self.link_errors(rows)
            if interval != "none":
                limits = self.confidence_limits(rows, tails(level), type == "link")
                columns["lwr"], columns["upr"] = limits
            columns = {name: restored(values) for name, values in columns.items()}
            if has_errors:
                columns["se_fit"] = errors * abs(link.slope(linear))
        return pd.DataFrame(columns, rows.index)

    @override
    def __repr__(self) -> str:
        aic = figures(self.aic).replace("NaN", "NA")
        lines = [
            f"\nCall:  {self.call}\n\n{self.printed_coefficients()}\n",
            f"Degrees of Freedom: {self.df_null} Total (i.e. Null);  {self.df_residual} Residual",
            *self.printed_omissions(),
            f"Null Deviance:\t    {figures(self.null_deviance)} ",
            f"Residual Deviance: {figures(self.deviance)} \tAIC: {aic}",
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
