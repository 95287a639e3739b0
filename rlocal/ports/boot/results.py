"""The result of ``boot`` and ``tsboot``, which prints as R's does."""

from dataclasses import dataclass
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.findings import wording
from rlocal.frames.columns.column import Column
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.models.result import Updatable
from rlocal.ports.boot import inference
from rlocal.ports.boot.arguments import component_position
from rlocal.ports.boot.bands import BandedReplicates
from rlocal.ports.boot.confidence import boot_ci
from rlocal.ports.boot.times import Times
from rlocal.resampling import plots
from rlocal.resampling.user_statistic.user_function import PairedByPosition

MOST_SHOWN = 40
_FEW_CLUSTERS = 30
_INTERCEPTS = ("(Intercept)", "Intercept", "const")


class AboutWeights(str):
    """A note that the printout has too, as it says what the standard errors mean."""


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap(BandedReplicates, Updatable):
    """The result of `boot`.

    Attributes
    ----------
    t0 : ndarray
        The statistic of the data, one value for each component. Here and in the other arrays, a
        date is days since 1970 and a duration is days. Tables and plots show them as times.
    t : ndarray
        The replicates, one row for each resample.
    bias, se : ndarray
        The replicates' mean less `t0`, and their standard deviation, skipping missing ones.
    names : list of str
        The components' names, if the statistic returned a Series or a dict; else t1, t2, ...
    block : float or None
        The length of the blocks, whether it was given or chosen.
    """

    ci = boot_ci
    confint = inference.confint
    p_value = inference.p_value

    @property
    def names(self) -> list[str]:
        """The names of the statistic's components."""
        return list(self.labels)

    def plot(
        self,
        ax: Any = None,
        *,
        index: Any = None,
        kind: str | None = None,
        level: float = 0.95,
        type: str = "perc",
        target: str | None = None,
        **style: Any,
    ) -> Any:
        """Draw the replicates, the bands or the coefficients.

        Parameters
        ----------
        ax : Axes or pair of Axes, optional
            A single one gets the histogram alone.
        index : int or str, optional
            Which component of the statistic. The default is the first. For "coefficients" it can
            be a list, and the default is all but an intercept.
        kind : {"histogram", "ecdf", "bands", "coefficients"}, optional
            R's histogram and normal quantile plot of one component, or its distribution function;
            both `bands` at `level`, which is the default for a model's predictions; or each
            estimate on its interval.
        level, type
            As in `confint`.
        target : {"true", "smoothed"}, optional
            As in `bands`.
        **style
            For the histogram or the curves.
        """
        kind = kind or ("bands" if self.curves and index is None else "histogram")
        kind = checks.option("kind", kind, ("histogram", "ecdf", "bands", "coefficients"))
        if kind == "coefficients":
            chosen = self._chosen(index)
            table = (
                inference.limits_in_days(self, level, type).assign(estimate=self.t0).iloc[chosen]
            )
            title = f"Estimates, with {100 * level:g}% bootstrap intervals"
            return plots.plot_coefficients(table, title, ax, style, self._time_axis(chosen))
        if kind != "bands":
            at = component_position(index or 0, self.labels)
            draw = plots.plot_ecdf if kind == "ecdf" else plots.plot_replicates
            return draw(
                self.t0[at], self.t[:, at], self.labels[at], ax, style, self._time_axis([at])
            )
        if index is not None:
            raise ValueError(
                f"index={index!r} picks one component, but bands show all. Leave one out."
            )
        return self.plot_bands(ax, level, style, target)

    def _time_axis(self, rows: list[int]) -> Column | None:
        times = Times.of(self)
        times = times and times.at(rows)
        return times.shared if times else None

    def _dates(self) -> dict[str, Any]:
        """The dates at which a model's components predict."""
        if not self.curves:
            return {}
        dates = (column for column in self.curves.inputs if column.storage == "date")
        return {c.name: c.restored(c.values.repeat(len(self.curves.columns))) for c in dates}

    def _chosen(self, index: Any) -> list[int]:
        if index is None:
            return [at for at, name in enumerate(self.labels) if name not in _INTERCEPTS] or [0]
        wanted = index if pd.api.types.is_list_like(index) else [index]
        return [component_position(each, self.labels) for each in wanted]

    def tidy(self, conf_int: bool = False, level: float = 0.95, type: str = "perc") -> pd.DataFrame:
        """Each `term` with its `statistic`, `bias` and `std_error`.

        With `conf_int`, also the `lower` and `upper` limits of ``confint(level, type)``. A model's
        predictions come with any dates among its predictors.
        """
        columns = {"statistic": self.t0, "bias": self.bias, "std_error": self.se}
        if times := Times.of(self):
            columns = {name: times.differences.restored(days) for name, days in columns.items()}
            columns["statistic"] = times.restored(self.t0)
        if checks.flag("conf_int", conf_int):
            columns |= {end: each.array for end, each in self.confint(level, type).items()}
        return pd.DataFrame({"term": self.names, **self._dates(), **columns})

    def __repr__(self) -> str:
        columns = {"original": self.t0, " bias  ": self.bias, " std. error": self.se}
        if np.isnan(self.t0).all():
            columns = {"mean": self.mean, "std. error": self.se}
        texts = self._with_times(columns, layout.numbers)
        names = [f"{name}*" for name in self.labels[:MOST_SHOWN]]
        table = layout.matrix(names, list(texts), texts.values())
        heading = f"\n{self.scheme.title.upper()}\n\n{self.scheme.details}"
        lines = [heading, f"Call:\n{self.call}\n\n\nBootstrap Statistics :", table]
        lines += [fill(note, layout.WIDTH) for note in self.notes if isinstance(note, AboutWeights)]
        return "\n".join([*lines, *self._about_clusters(), *self.about_hidden()])

    def _with_times(self, columns: dict[str, Floats], of_numbers: Any) -> dict[str, Any]:
        """The rows that are shown of estimates and then differences, with times as text."""
        times, shown = Times.of(self), slice(MOST_SHOWN)
        table = {name: dates[shown].astype(str) for name, dates in self._dates().items()}
        if self.curves and self.curves.rows.dtype.kind == "M":  # the rows' names show them
            table = {
                name: x for name, x in table.items() if x[0] != self.curves.rows.astype(str)[0]
            }
        for place, (name, values) in enumerate(columns.items()):
            kinds = times and (times.differences if place else times)
            table[name] = kinds.texts(values[shown]) if kinds else of_numbers(values[shown])
        return table

    def _about_clusters(self) -> list[str]:
        if self.clusters is None or self.clusters.effective_count >= _FEW_CLUSTERS:
            return []
        return [
            "Few or unequal clusters give intervals that are too short. For lm(), use boot_test()."
        ]

    def about_hidden(self) -> list[str]:
        """A line on the components that a printout leaves out, if it does."""
        hidden = self.t0.size - MOST_SHOWN
        return [f"There are {hidden:,} more, which tidy() has."] if hidden > 0 else []

    def statistics(self) -> pd.DataFrame:
        """The table of its summary."""
        columns = {"original": self.t0, "bias": self.bias, "std. error": self.se}
        return pd.DataFrame(columns, self.names)

    @override
    def report(self) -> Report:
        columns = {name: each.to_numpy() for name, each in self.statistics().items()}
        table = pd.DataFrame(self._with_times(columns, np.asarray), self.names[:MOST_SHOWN])
        for label, unusual in (("missing", np.isnan(self.t)), ("infinite", np.isinf(self.t))):
            if unusual.any():
                table[label] = unusual.sum(axis=0)[:MOST_SHOWN]
        facts = {"Call": self.call, "Observations": self.statistic.n, "Replicates": self.R}
        details = [self.scheme.details] if self.scheme.details else []
        notes = (
            *details,
            *self._about_clusters(),
            *map(str, self.notes),
            *self.cautions,
            *self.run_notes,
        )
        caption = "Permutation test" if self.scheme.is_permutation else "Bootstrap statistics"
        tables = {caption: table}
        return Report(self.scheme.title, facts, tables, (*notes, *self.about_hidden()))


@wording
def _paired(finding: PairedByPosition) -> str:
    return "Resampled values are paired with the others by position, as in R."
