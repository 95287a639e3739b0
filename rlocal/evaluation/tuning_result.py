"""The result of ``tune``."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support.interface import describe
from rlocal.evaluation.held_out import CrossValidation
from rlocal.evaluation.judging import Trial
from rlocal.evaluation.nested import best_of
from rlocal.losses.mean_loss import MeanLoss, interval_text
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.models.result import Result
from rlocal.plots import canvas
from rlocal.plots.abridging import Groups
from rlocal.random.stream import Stream

_OPTIMISTIC = (
    "The least of these errors flatters the best setting. The field error allows for that."
)


@dataclass(frozen=True, eq=False, repr=False)
class Tuning(Result):
    """The result of `tune`.

    Attributes
    ----------
    best : dict
        The arguments with the least error; among equals, the first.
    fit : model
        The model with those arguments, on all its rows. `cv` and `compare` tune it in each fold.
    error : float
        An estimate of that model's error on new rows, which allows for the choice.
    results : DataFrame
        Each combination of the arguments, with its `error` and `se`.
    """

    fit: Any
    _grid: Mapping[str, list[Any]]
    _means: tuple[MeanLoss, ...]
    _trial: Trial  # of the whole search
    _stream: Stream
    _n_jobs: int
    _notes: tuple[str, ...]

    @property
    def _best(self) -> int:
        return best_of(self._means)

    @cached_property
    def _nested(self) -> CrossValidation:
        plan = self._trial.plan
        if plan.method in ("loo", "boot", "boot632+"):  # each of which would multiply the work
            plan = replace(plan, method="kfold", count=10)
        trial = replace(
            self._trial, plan=replace(plan, repeats=1) if plan.method == "kfold" else plan
        )
        ((_, verdict),) = trial.verdicts(self._stream.copy(), self._n_jobs)
        return CrossValidation(trial, 0, verdict, self.fit)

    @property
    def error(self) -> float:
        """The error when the search is done again in each fold, which happens on first reading."""
        return self._nested.error

    def ci(self, level: float = 0.95) -> tuple[float, float]:
        """An interval for that error, as in `cv`."""
        return self._nested.ci(level)

    @property
    def _label(self) -> str:
        return self._trial.entrants[0].scorer.label

    @property
    def best(self) -> dict[str, Any]:
        """The best arguments."""
        return settings_of(self._grid)[self._best]

    @property
    def results(self) -> pd.DataFrame:
        """The error of each combination."""
        rows = [{name: _plain(v) for name, v in each.items()} for each in settings_of(self._grid)]
        errors, ses = zip(*((mean.error, mean.se) for mean in self._means), strict=True)
        return pd.DataFrame(rows).assign(error=errors, se=ses)

    @override
    def tidy(self) -> pd.DataFrame:
        """The `results`."""
        return self.results

    @override
    def plot(self, ax: Any = None, **style: Any) -> Any:
        """Draw the error, within one standard error, against the argument with the most values."""
        (ax,) = canvas.panels(ax, 1)
        table = self.results
        across = max(self._grid, key=lambda name: len(self._grid[name]))
        others = [name for name in self._grid if name != across]
        is_numeric = table[across].dtype.kind in "iuf"
        places, levels = pd.factorize(table[across].map(str))
        table["_x"] = table[across] if is_numeric else places
        lines = {}
        groups = table[others].map(str).agg(", ".join, axis=1) if others else np.zeros(len(table))
        parts = dict(iter(table.groupby(groups, sort=False)))
        curves = Groups(
            [*parts], [-rows["error"].min() for rows in parts.values()], ", ".join(others)
        )
        for j in curves.curves:
            rows = parts[curves.labels[j]]
            x, error, se = rows.sort_values("_x")[["_x", "error", "se"]].to_numpy(float).T
            look = canvas.styled(style, markersize=4, **curves.points(j))
            (lines[j],) = ax.plot(x, error, **{"linestyle": "-" if is_numeric else "none"} | look)
            ax.vlines(x, error - se, error + se, color=look["color"], alpha=0.4)
        ax.axvline(table["_x"].iloc[self._best], color=canvas.GREY, linestyle="--")
        if not is_numeric:
            canvas.level_ticks(ax.xaxis, list(levels))
        elif table[across].min() > 0 and table[across].max() > 50 * table[across].min():
            canvas.plain_log_scale(ax)
        elif table[across].dtype.kind != "f":
            ax.locator_params("x", integer=True)
        canvas.label_axes(ax, across, self._label, self._trial.title)
        if others:
            curves.legend(ax, lines)
        return ax

    @property
    def _best_text(self) -> str:
        return ", ".join(f"{name}={describe(value)}" for name, value in self.best.items())

    def _facts(self) -> dict[str, str]:
        return self._trial.facts(self._means[self._best].n) | {"Best": self._best_text}

    @override
    def report(self) -> Report:
        facts = {"Method": self._trial.title} | self._facts()
        try:
            error = layout.number(self.error, 4)
        except ValueError:
            facts[self._label] = "unknown, as the rows are too few to tune again in each fold"
        else:
            facts[self._label] = f"{error} (tuned again in each fold)"
            facts["95% interval"] = interval_text(self.ci())
        return Report("Tuning", facts, {"Results": self.results}, (*self._notes, _OPTIMISTIC))

    @override
    def __repr__(self) -> str:
        facts = (f"{label}: {value}" for label, value in self._facts().items())
        return "\n".join([self._trial.title, *facts, "", str(self.results), _OPTIMISTIC])


def _plain(value: Any) -> Any:
    return value if np.isscalar(value) or value is None else describe(value, repr(value))


def settings_of(grid: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    """Every combination of the values, with the last argument changing fastest."""
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
