"""``resamples``."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.interface import public
from rlocal._support.messages import listed, shown, warn
from rlocal.evaluation.comparison import plot_differences
from rlocal.evaluation.confusion import proportion
from rlocal.evaluation.roc_curve import normal_quantile
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.models.result import Result
from rlocal.plots import canvas
from rlocal.ports.caret.train_fit import TrainFit

if TYPE_CHECKING:
    from statsmodels.iolib.summary import Summary

_STATISTICS = {"min": "Min.", "25%": "1st Qu.", "50%": "Median", "mean": "Mean"}
_STATISTICS |= {"75%": "3rd Qu.", "max": "Max."}
_OVERCONFIDENT = (
    "The t tests take the resamples as independent, which overstates the evidence. The intervals "
    "of compare() allow for their overlap."
)


@dataclass(frozen=True, eq=False, repr=False)
class Resamples(Result):
    """The result of `resamples`.

    Attributes
    ----------
    models, metrics : tuple of str
    values : DataFrame
        A row for each `Resample`, and a column such as "knn~Accuracy" for each model and metric.
    statistics : dict
        For each metric, each model's quartiles and mean, as in R's summary.
    """

    models: tuple[str, ...]
    metrics: tuple[str, ...]
    _tables: tuple[pd.DataFrame, ...]  # for each metric, by resample and model

    def _by_metric(self) -> dict[str, pd.DataFrame]:
        return dict(zip(self.metrics, self._tables, strict=True))

    @property
    def values(self) -> pd.DataFrame:
        """The metrics of each resample."""
        tables = self._by_metric().items()
        columns = {f"{m}~{metric}": table[m] for m in self.models for metric, table in tables}
        return pd.DataFrame(columns).reset_index()

    @property
    def statistics(self) -> dict[str, pd.DataFrame]:
        """The distribution of each metric over the resamples."""
        return {
            metric: table.describe()
            .T[list(_STATISTICS)]
            .rename(columns=_STATISTICS)
            .assign(**{"NA's": table.isna().sum()})
            for metric, table in self._by_metric().items()
        }

    @override
    def summary(self) -> "Summary":
        """As in R, it has the `statistics` too."""
        summary: Any = super().summary()
        summary.statistics = self.statistics
        return summary

    def diff(self, confLevel: float = 0.95, adjustment: str = "bonferroni") -> "ResampleTests":
        """Test the difference of each pair of models by a paired t test, like R's ``diff``.

        With the `adjustment` "bonferroni", and not "none", a metric's tests hold together.
        """
        from scipy.special import stdtr, stdtrit

        normal_quantile("confLevel", confLevel)
        adjustment = checks.option("adjustment", adjustment, ("bonferroni", "none"))
        pairs = list(combinations(self.models, 2))
        n_tests = len(pairs) if adjustment == "bonferroni" else 1
        rows = []
        for metric, table in self._by_metric().items():
            for first, second in pairs:
                differences = (table[first] - table[second]).dropna()
                mean, se, df = differences.mean(), differences.sem(), len(differences) - 1
                margin = se * stdtrit(df, 1 - (1 - confLevel) / n_tests / 2)
                p = np.minimum(2 * n_tests * stdtr(df, -abs(proportion(mean, se))), 1)
                rows.append((metric, first, second, mean, mean - margin, mean + margin, p))
        names = ["metric", "first", "second", "estimate", "lower", "upper", "p_value"]
        return ResampleTests(adjustment, pd.DataFrame(rows, columns=names))

    @override
    def tidy(self) -> pd.DataFrame:
        """The `value` of each `metric`, `Resample` and `model`."""
        table = pd.concat(self._by_metric(), names=["metric"]).reset_index()
        return table.melt(["metric", "Resample"], var_name="model")

    @override
    def plot(self, ax: Any = None, *, metric: str | None = None, **style: Any) -> Any:
        """Draw a metric in each resample, by default the first. A line joins a resample's."""
        metric = checks.option("metric", metric or self.metrics[0], self.metrics)
        (ax,), table = canvas.panels(ax, 1), self._by_metric()[metric]
        look = canvas.styled(style, color=canvas.colour(0), marker="o", markersize=3, alpha=0.35)
        ax.plot(table.to_numpy().T, np.arange(len(self.models)), **look)
        ax.plot(table.mean(), np.arange(len(self.models)), "D", color="black")
        canvas.level_ticks(ax.yaxis, self.models)
        ax.set_ylim(-0.3, len(self.models) - 0.7)
        canvas.label_axes(ax, metric, "Model", "Each resample, and the mean")
        return ax

    def _facts(self) -> dict[str, Any]:
        return {"Models": ", ".join(self.models), "Number of resamples": len(self._tables[0])}

    @override
    def report(self) -> Report:
        return Report("Resamples", self._facts(), self.statistics)

    @override
    def __repr__(self) -> str:
        facts = self._facts() | {"Performance metrics": ", ".join(self.metrics)}
        return "\n".join([f"\nCall:\n{self.call}\n", *(f"{k}: {v} " for k, v in facts.items())])


@dataclass(frozen=True, eq=False, repr=False)
class ResampleTests(Result):
    """The result of `Resamples.diff`. Its numbers are in `tidy`."""

    adjustment: str
    _table: pd.DataFrame

    @override
    def tidy(self) -> pd.DataFrame:
        """By `metric`, the `estimate` of `first` less `second`, its limits and its `p_value`."""
        return self._table.copy()

    def _by_metric(self) -> dict[Any, pd.DataFrame]:
        table = self._table.set_axis(self._table["first"] + " - " + self._table["second"])
        return {metric: rows.iloc[:, 3:] for metric, rows in table.groupby("metric", sort=False)}

    @override
    def plot(self, ax: Any = None, *, metric: str | None = None, **style: Any) -> Any:
        """Draw the differences in a metric, by default the first, with their intervals."""
        tables = self._by_metric()
        metric = checks.option("metric", metric or next(iter(tables)), tables)
        ax = plot_differences(tables[metric].rename(columns={"estimate": "difference"}), ax, style)
        canvas.label_axes(ax, f"Difference in {metric}", "Models")
        return ax

    @override
    def report(self) -> Report:
        facts = {"p-value adjustment": self.adjustment}
        return Report("Differences between models", facts, self._by_metric(), (_OVERCONFIDENT,))

    @override
    def __repr__(self) -> str:
        parts = [f"p-value adjustment: {self.adjustment}"]
        for metric, table in self._by_metric().items():
            cells = (layout.numbers(values, 4) for _, values in table.items())
            parts.append(f"{metric}\n{layout.matrix(table.index, table.columns, cells)}")
        return "\n\n".join([*parts, layout.wrapped(_OVERCONFIDENT)])


@public()
def resamples(
    x: Mapping[str, TrainFit] | Sequence[TrainFit], modelNames: Sequence[str] | None = None
) -> Resamples:
    """Collect several models' metrics in each resample, like ``resamples`` in R's caret.

    Parameters
    ----------
    x : dict or list of TrainFit
        Trained after the same seed, or with the same `index`, so that they share their resamples.
    modelNames : list of str, optional

    Returns
    -------
    Resamples
        With fields `values` and `statistics`, and `diff`.

    Examples
    --------
    >>> iris, control = rl.data("iris"), rl.trainControl("cv", 5)
    >>> a = rl.train("Species ~ .", iris, "knn", trControl=control, seed=1)
    >>> b = rl.train("Species ~ Sepal.Width", iris, "knn", trControl=control, seed=1)
    >>> list(rl.resamples({"all": a, "one": b}).values)
    ['Resample', 'all~Accuracy', 'all~Kappa', 'one~Accuracy', 'one~Kappa']
    """
    fits: Any = list(x.values()) if isinstance(x, Mapping) else x
    if not (isinstance(fits, list | tuple) and all(isinstance(f, TrainFit) for f in fits)):
        raise TypeError(f"x={shown(x)} cannot be used. Give a dict of results of train().")
    default = x if isinstance(x, Mapping) else [f"Model{j + 1}" for j in range(len(fits))]
    names = tuple(map(str, default if modelNames is None else modelNames))
    if not 1 < len(fits) == len(names) == len(set(names)):
        raise ValueError(f"The models are {listed(names)}. Give two or more, each with its name.")
    tables = [_of_best_setting(name, fit) for name, fit in zip(names, fits, strict=True)]
    if not all(table.index.equals(tables[0].index) for table in tables):
        raise ValueError("The models have different resamples. Give all the same trControl.")
    if len({fit.resample_digest for fit in fits}) > 1:
        warn(
            "The models' resamples hold different rows, so they are not paired, though they are "
            "treated so, as in R. Train each after the same seed, or with the same index=."
        )
    metrics = tuple(name for name in tables[0] if all(name in table for table in tables))
    if not metrics:
        raise ValueError("The models share no metric. Give all the same summaryFunction.")
    by_model = dict(zip(names, tables, strict=True))
    by_metric = (pd.DataFrame({name: t[m] for name, t in by_model.items()}) for m in metrics)
    return Resamples(names, metrics, tuple(by_metric))


def _of_best_setting(name: str, fit: TrainFit) -> pd.DataFrame:
    if (table := fit.resample) is None:
        raise ValueError(
            f"{name!r} has no metrics by resample. Train it with trainControl('cv'), or another "
            "method than 'LOOCV' and 'none'."
        )
    if fit.control.returnResamp == "all":
        table = table.merge(fit.bestTune).drop(columns=fit.bestTune.columns)
    return table.set_index("Resample").sort_index()
