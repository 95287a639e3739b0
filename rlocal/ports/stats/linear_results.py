"""What the results of ``lm`` and ``glm`` share."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.messages import counted, did_you_mean, listed, shown, warn_differs
from rlocal.frames.formula.spelling import respelt
from rlocal.frames.rows import Rows
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.ports.stats import anova_tables
from rlocal.ports.stats import coefficient_tables as tables
from rlocal.regression import linear_plots
from rlocal.regression.linear import LinearFit

if TYPE_CHECKING:
    from statsmodels.iolib.summary import Summary


def tails(level: Any) -> Floats:
    """Read ``level=``, as the probabilities below each limit."""
    level = checks.probability("level", level)
    return np.array([1 - level, 1 + level]) / 2


def checked_fit(name: str, fit: Any) -> LinearFit:
    """Reject what is not a result of `lm` or `glm`."""
    if not isinstance(fit, LinearFit):
        raise TypeError(
            f"{name}={shown(fit)} is not a result of lm() or glm(). Fit it with one of those, or "
            "use boot(), which takes other models."
        )
    return fit


def chosen_positions(parm: Any, names: Sequence[str]) -> list[int]:
    """Read ``parm=``: names, or positions from 0. The default is all."""
    if parm is None:
        return list(range(len(names)))
    given = list(parm) if pd.api.types.is_list_like(parm) else [parm]
    positions = []
    for each in given:
        if not isinstance(each, str):
            positions.append(checks.whole("parm", each, 0, len(names) - 1))
        elif (name := each if each in names else respelt(each)) in names:
            positions.append(names.index(name))
        else:
            raise ValueError(
                f"parm={each!r} names no coefficient.{did_you_mean(each, names)} Choose from "
                f"{listed(names)}, or give a position from 0."
            )
    return positions


@dataclass(frozen=True, eq=False, repr=False)
class LinearResult(LinearFit):
    """A fit with R's tests, intervals and printing."""

    @property
    def coefficient_table(self) -> pd.DataFrame:
        """R's ``coef(summary(fit))``, with a row of NaN for each aliased coefficient."""
        from scipy import special

        estimates, errors = self.coefficients, self.standard_errors
        statistics = estimates / errors
        if self.family.estimates_dispersion:
            letter, tail = "t", special.stdtr(self.df_residual, -abs(statistics))
        else:
            letter, tail = "z", special.ndtr(-abs(statistics))
        names = ["Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"]
        values = np.column_stack([estimates, errors, statistics, 2 * tail])
        return pd.DataFrame(values, estimates.index, names)

    @property
    @abstractmethod
    def aic(self) -> float:
        """R's ``AIC``."""

    @property
    def log_likelihood(self) -> float:
        """R's ``logLik``."""
        return self.rank + self.family.estimates_dispersion - self.aic / 2

    def anova(self, *others: LinearFit, test: str | bool | None = None) -> pd.DataFrame:
        """R's ``anova``: the terms added in turn, or this fit and some `others` that are nested.

        `test` is "F", "Chisq" or False. The default is "F" if the dispersion is estimated. As in R,
        the terms of one `lm` always get F tests.

        Examples
        --------
        >>> fit = rl.lm("mpg ~ wt + factor(cyl)", rl.data("mtcars"))
        >>> fit.anova().round(3)
                     Df   Sum Sq  Mean Sq  F value  Pr(>F)
        wt            1  847.725  847.725  129.665   0.000
        factor(cyl)   2   95.263   47.632    7.286   0.003
        Residuals    28  183.059    6.538      NaN     NaN
        """
        return anova_tables.anova([self, *(checked_fit("others", each) for each in others)], test)

    @abstractmethod
    def limits(self, columns: list[int], level: float) -> Floats:
        """A row of confidence limits for each of some coefficients."""

    def confint(self, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
        """Confidence intervals, like R's ``confint``: t for `lm`, and profile likelihood for `glm`.

        `parm` picks coefficients by name, or by position from 0.
        """
        columns = chosen_positions(parm, self.arrays.names)
        labels = tables.percent_labels(tails(level))
        return pd.DataFrame(self.limits(columns, level), self.coefficients.index[columns], labels)

    @override
    def tidy(self, conf_int: bool = False, level: float = 0.95) -> pd.DataFrame:
        """Each `term` with its `estimate`, `std_error`, `statistic` and `p_value`.

        With `conf_int`, `lower` and `upper` are the limits of `confint`.
        """
        table = self.coefficient_table.set_axis(
            ["estimate", "std_error", "statistic", "p_value"], axis=1
        )
        if checks.flag("conf_int", conf_int):
            table[["lower", "upper"]] = self.confint(level=level).to_numpy()
        return table.reset_index(names="term")

    def per_row(self, values: Floats, rows: Rows | None = None) -> pd.Series:
        """Values with the labels of some rows, or of the training rows."""
        return pd.Series(values, self.rows_of(rows).index, name=self.frame.response.name, copy=True)

    @override
    def fitted(self) -> pd.Series:
        """The means of the training rows."""
        return self.per_row(self.frame.response.restored(self.means))

    def residuals_of(self, type: str) -> pd.Series:
        """Read the `type` of residual."""
        kinds = ("response", "deviance", "pearson", "working")
        kind = checks.option("type", type, kinds, ["partial"])
        if kind == "response":
            return self.per_row(self.arrays.y - self.means)
        return self.per_row(getattr(self, f"{kind}_residuals"))

    def checked_link(self, rows: Rows) -> Floats:
        """`predict_link`, with a warning of rows that aliasing leaves undetermined."""
        linear = self.predict_link(rows)
        count = 0 if self.kept.all() else int(np.sum(np.isnan(linear) & ~rows.missing()))
        if count:
            warn_differs(
                [
                    f"The fit has aliased columns, and does not determine {counted(count, 'row')}. "
                    "R's numbers there depend on the order of the terms. rlocal's are missing."
                ]
            )
        return linear

    @override
    def plot(
        self,
        ax: Any = None,
        *,
        kind: str = "diagnostics",
        which: str | Sequence[str] | None = None,
        **style: Any,
    ) -> Any:
        """Draw R's four "diagnostics", or the "fit" against each variable, or those in `which`.

        A single Axes gets the first diagnostic alone: the residuals against the fit.
        """
        if checks.option("kind", kind, ("diagnostics", "fit")) == "fit" or which is not None:
            return linear_plots.plot_fit(self, ax, which, style)
        return linear_plots.plot_diagnostics(self, ax, style)

    def printed_coefficients(self) -> str:
        """As ``print`` shows them."""
        if not self.arrays.names:
            return "No coefficients"
        shown = self.coefficients[: tables.MOST_SHOWN]
        lines = tables.under_names(list(shown.index), shown.to_numpy(), gap=2)
        return "\n".join(["Coefficients:", lines, *tables.about_hidden(self.kept.size)])

    def printed_table(self) -> str:
        """As ``summary`` shows them."""
        if not self.arrays.names:
            return "No Coefficients"
        aliased = self.kept.size - self.rank
        about = f" ({aliased} not defined because of singularities)" if aliased else ""
        return f"Coefficients:{about}\n{tables.coefficient_matrix(self.coefficient_table)}"

    def printed_omissions(self) -> list[str]:
        """R's line about incomplete rows, if there were any."""
        count = self.frame.n_omitted
        noun = "observation" if count == 1 else "observations"
        return [f"  ({count} {noun} deleted due to missingness)"] if count else []

    @abstractmethod
    def printed_summary(self) -> str:
        """What R's ``summary`` prints."""

    def report_of(self, title: str, facts: dict[str, Any], notes: tuple[str, ...] = ()) -> Report:
        """The report, given what only a subclass knows."""
        table = self.coefficient_table[: tables.MOST_SHOWN]
        estimates = pd.DataFrame(
            {name: layout.numbers(table[name], 4) for name in table.columns[:3]}, table.index
        )
        estimates[table.columns[3]] = tables.p_values(table.iloc[:, 3].to_numpy(), 3)
        notes = (*notes, *tables.about_hidden(self.kept.size))
        return Report(title, self.data_facts() | facts, {"Coefficients": estimates}, notes)

    @override
    def summary(self) -> "Summary":
        """R's ``summary``, with `as_text`, `as_html` and `as_latex`."""
        return tables.worded_summary(self.report(), self.printed_summary(), self.departures)
