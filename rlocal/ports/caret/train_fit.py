"""The result of ``train``: R's fields and its printing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.messages import listed
from rlocal.frames.formula.frame import FormulaFrame
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.ports.caret.control import TrainControl
from rlocal.ports.caret.methods import METHODS, Setting
from rlocal.ports.caret.performance import Performance, pooled
from rlocal.ports.caret.preprocessing import STEP_NAMES
from rlocal.ports.caret.workflow import Workflow, WorkflowFit
from rlocal.ports.printed_tables import as_in_r
from rlocal.ports.tuning_plot import plot_grid

_RULES = {"oneSE": " the one SE rule.", "tolerance": " a tolerance rule."}
_MOST_ROWS, _MOST_CLASSES = 200, 100
_OPTIMISTIC = "The best of many results flatters its setting. Judge it on other rows, or by cv()."


class Search(NamedTuple):
    """The `settings` in the order given, the position of the `best`, and how it was found."""

    control: TrainControl
    settings: list[Setting]
    best: int
    resamples: Sequence[str] = ()
    performance: Performance | None = None
    metric: str = ""
    maximize: bool = True


@dataclass(frozen=True, eq=False, repr=False)
class TrainFit(WorkflowFit):
    """The result of `train`.

    Attributes
    ----------
    results : DataFrame
        Each setting, with the mean and the sd of each metric over the resamples.
    bestTune : DataFrame
        The chosen setting, labelled by its row in `results`.
    finalModel : Knn3Fit, KnnregFit or NaiveBayesFit
        Its fit to all the rows, as coded and pre-processed.
    resample, pred : DataFrame or None
        Each resample's metrics, and the held-out predictions, as `trainControl` asked.
    """

    _workflow: Workflow
    _search: Search

    @property
    @override
    def tuned_specification(self) -> Workflow:
        return self._workflow

    @property
    def method(self) -> str:
        """The name of the method."""
        return self._workflow.method

    @property
    def metric(self) -> str:
        """The one by which the setting was chosen."""
        return self._search.metric

    @property
    def control(self) -> TrainControl:
        """The result of `trainControl`."""
        return self._search.control

    @cached_property
    def _grid(self) -> pd.DataFrame:
        """The settings in R's order, labelled by their positions in the user's."""
        parameters = list(METHODS[self.method].parameters)
        grid = pd.DataFrame(self._search.settings).sort_values(parameters)
        return grid[parameters] if self.control.method == "LOOCV" else grid

    @property
    def results(self) -> pd.DataFrame:
        """The metrics of each setting."""
        if (performance := self._search.performance) is None:
            return self._grid.iloc[:0].copy()
        summary = pd.DataFrame(performance.summary(self.control.method))
        return self._grid.join(summary).reset_index(drop=True)

    @property
    def bestTune(self) -> pd.DataFrame:
        """The chosen setting."""
        grid = self._grid[list(METHODS[self.method].parameters)]
        return grid.reset_index(drop=True)[grid.index == self._search.best]

    def _wanted(self, amount: str) -> Sequence[int]:
        return [self._search.best] if amount == "final" else self._grid.index.tolist()

    @property
    def resample(self) -> pd.DataFrame | None:
        """The metrics of each resample."""
        control, settings, _, names, performance, *_ = self._search
        if performance is None or control.method == "LOOCV" or control.returnResamp == "none":
            return None
        tables = [
            pd.DataFrame(performance.scores[:, j], columns=performance.metrics).assign(
                **(settings[j] if control.returnResamp == "all" else {}), Resample=names
            )[int(control.has_extra_resample) : performance.counts[j]]
            for j in self._wanted(control.returnResamp)
        ]
        return pd.concat(tables, ignore_index=True)

    @property
    def resample_digest(self) -> int | None:
        """A number that models share if their resamples held out the same rows."""
        return None if self._search.performance is None else self._search.performance.digest

    @property
    def pred(self) -> pd.DataFrame | None:
        """The held-out predictions. `rowIndex` counts from 0."""
        control, settings, _, names, performance, *_ = self._search
        if performance is None or not performance.kept:
            return None
        first = control.has_extra_resample
        tables = []
        for j in self._wanted(control.savePredictions):
            runs = [run for run in performance.kept[first:] if j in run.outcomes]
            positions = np.concatenate([run.held_out for run in runs])
            labels = np.repeat(names[first:][: len(runs)], [run.held_out.size for run in runs])
            rows = pooled([run.outcomes[j].rows for run in runs])
            table = (rows if control.classProbs else rows._replace(probabilities=None)).table()
            more = pd.DataFrame({"rowIndex": positions, **settings[j], "Resample": labels})
            tables.append(pd.concat([table, more], axis=1))
        return pd.concat(tables, ignore_index=True)

    @override
    def tidy(self) -> pd.DataFrame:
        """The `results`, or without resampling the one setting."""
        return self.results if self._search.performance else self.bestTune

    @override
    def plot(self, ax: Any = None, *, metric: str | None = None, **style: Any) -> Any:
        """Draw a metric against the settings, with a ring around the chosen one.

        Without resampling, it draws the `finalModel`.
        """
        if (performance := self._search.performance) is None:
            return super().plot(ax, **style)
        metric = checks.option("metric", metric or self.metric, performance.metrics)
        values, best = self.results[metric], self.bestTune.index[0]
        ax = plot_grid(ax, self._grid, values, best, metric, style)
        ax.set_title(repr(self.control), fontsize="medium")
        return ax

    @override
    def report(self) -> Report:
        facts = self.data_facts() | {
            "Pre-processing": ", ".join(self._workflow.steps) or "None",
            "Resampling": repr(self.control),
            "Chosen": self._chosen_text(),
        }
        title = METHODS[self.method].title
        if self._search.performance is None:
            return Report(title, facts)
        return Report(title, facts, {"Results": self.results[:_MOST_ROWS]}, (_OPTIMISTIC,))

    def _chosen_text(self) -> str:
        setting = self._workflow.setting
        *others, last = (f"{p} = {_text(setting[p])}" for p in METHODS[self.method].parameters)
        return f"{', '.join(others)} and {last}" if others else last

    @override
    def __repr__(self) -> str:
        steps, is_numeric = self._workflow.steps, self.coding.is_numeric
        n_used = (is_numeric & ~(self.scaling.is_constant & ("range" in steps))).sum()
        counts = [f"{STEP_NAMES[step]} ({n_used})" for step in steps if n_used]
        counts += [] if is_numeric.all() else [f"ignore ({(~is_numeric).sum()})"]
        lines = [
            f"{METHODS[self.method].title} \n",
            *self._sizes(),
            f"\nPre-processing: {', '.join(counts)} " if steps else "\nNo pre-processing",
            f"Resampling: {self.control!r} ",
        ]
        if self._search.performance is not None:
            lines += self._outcome(self._search.performance)
        return "\n".join(lines)

    def _sizes(self) -> list[str]:
        levels = self.frame.response.levels
        counts = len(self.frame), len(cast(FormulaFrame, self.frame).blueprint.needed), len(levels)
        n, p, n_classes = layout.right_aligned(list(map(str, counts)))
        lines = [f"{n} samples", f"{p} predictor{'' if p[0] == ' ' or p == '1' else 's'}"]
        if levels:
            lines.append(f"{n_classes} classes: {listed(map(as_in_r, levels), _MOST_CLASSES)} ")
        return lines

    def _outcome(self, performance: Performance) -> list[str]:
        counts = performance.sizes[self.control.has_extra_resample :]
        sizes = [*map(str, counts[:6]), "..."] if len(counts) > 5 else list(map(str, counts))
        results, is_tuned = self.results, len(self._grid) > 1
        varied = [name for name in self._grid if results[name].nunique() > 1]
        table = results.sort_values(varied)[varied + performance.metrics]
        if performance.tried is not None:
            table = table.assign(Resamples=results[".B"])
        lines = [
            f"Summary of sample sizes: {', '.join(sizes)} ",
            f"Resampling results{' across tuning parameters' if is_tuned else ''}:\n",
            _table_text(table),
            "",
        ]
        constants = [
            f"Tuning parameter '{name}' was held constant at a value of {_text(values.iloc[0])}"
            for name, values in self._grid.items()
            if name not in varied
        ]
        if constants:
            lines.append(_wrapped("\n".join(constants)))
        if is_tuned:
            extreme = f"the {'largest' if self._search.maximize else 'smallest'} value."
            rule = _RULES.get(self.control.selectionFunction, extreme)
            lines.append(f"{self.metric} was used to select the optimal model using {rule}")
            phrase = (
                "values used for the model were"
                if self._grid.shape[1] > 1
                else "value used for the model was"
            )
            lines.append(_wrapped(f"The final {phrase} {self._chosen_text()}."))
        return lines


def _text(value: Any) -> str:
    return layout.number(value) if isinstance(value, float) else as_in_r(value)


def _table_text(table: pd.DataFrame) -> str:
    columns = []
    for name, values in table[:_MOST_ROWS].items():
        cells = layout.numbers(values) if values.dtype.kind == "f" else list(map(as_in_r, values))
        cells = layout.right_aligned([cell.strip().replace("NA", "NaN") for cell in cells])
        columns.append(layout.left_aligned([name, *cells]))
    lines = ["  " + "  ".join(row) for row in zip(*columns, strict=True)]
    if len(table) > _MOST_ROWS:
        lines.append(f" [ {len(table) - _MOST_ROWS:,} more rows are in results ]")
    return "\n".join(lines)


def _wrapped(text: str) -> str:
    """As caret breaks text: before the last space but one of each 80 characters."""
    if len(text) <= layout.WIDTH:
        return text
    cut = [match.start() for match in re.finditer(r"\s", text[: layout.WIDTH])][-2]
    return f"{text[:cut]}\n{_wrapped(text[cut:])}"
