"""``jack_after_boot``."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal._support.interface import public
from rlocal._support.messages import counted, warn
from rlocal.frames.columns.levels import label_index
from rlocal.frames.columns.vectors import as_probabilities, complete_numbers
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.models.result import Result
from rlocal.plots import canvas
from rlocal.ports.boot.arguments import checked_bootstrap, component_position
from rlocal.ports.boot.diagnostics import empinf
from rlocal.ports.boot.interval_inputs import replicate_vector
from rlocal.ports.boot.times import Times
from rlocal.resampling.bootstrap import Replicates
from rlocal.resampling.case_resampling import OfClusters
from rlocal.resampling.index_matrices import all_frequencies
from rlocal.resampling.jackknife_after_bootstrap import without_each_case
from rlocal.resampling.statistic import check_room

_PROBABILITIES = (0.05, 0.1, 0.16, 0.5, 0.84, 0.9, 0.95)
_MOST_SHOWN, _MOST_NAMED, _LABEL_ROWS = 10, 40, 5


@dataclass(frozen=True, eq=False, repr=False)
class JackAfterBoot(Result):
    """The result of `jack_after_boot`.

    Attributes
    ----------
    cases : Index
        The rows' positions from 0, or the clusters' labels.
    influence : ndarray
        Each case's influence value, standardised unless ``stinf=False``.
    quantiles : ndarray
        A row for each case: the quantiles at `alpha` of the replicates without it, less their mean.
    overall : ndarray
        The same of all the replicates.
    counts : ndarray of int
        How many replicates lack each case.
    """

    cases: pd.Index
    influence: Floats
    quantiles: Floats
    overall: Floats
    counts: Ints
    alpha: Floats
    term: str
    xlab: str
    ylab: str
    main: str

    @property
    def _percentages(self) -> list[str]:
        return [f"{100 * each:g}%" for each in self.alpha]

    def _most_influential(self, count: int) -> Ints:
        return np.argsort(-abs(self.influence), kind="stable")[:count]

    @override
    def tidy(self) -> pd.DataFrame:
        """Each `case` with its `influence`, the `replicates` without it, and their quantiles."""
        columns = {"case": self.cases, "influence": self.influence, "replicates": self.counts}
        return pd.DataFrame(columns | dict(zip(self._percentages, self.quantiles.T, strict=True)))

    @override
    def plot(self, ax: Any = None, **style: Any) -> Any:
        """Draw the quantiles without each case against its influence, and those of all dashed.

        The cases are named below: all of them, or the ten most influential of over 40. `style` is
        for the curves.
        """
        (ax,) = canvas.panels(ax, 1)
        n = self.influence.size
        named = self._most_influential(n if n <= _MOST_NAMED else _MOST_SHOWN)
        shown = np.union1d(canvas.thinned(n), named)
        shown = shown[np.argsort(self.influence[shown])]
        size = 3.5 if n <= _MOST_NAMED else 1.5
        look = canvas.styled(
            style, color=canvas.colour(0), marker="o", markersize=size, linewidth=1
        )
        ax.plot(self.influence[shown], self.quantiles[shown], **look)
        for height in self.overall:
            ax.axhline(height, color=canvas.GREY, linestyle="--", linewidth=0.8)
        ax.secondary_yaxis("right").set_ticks(self.overall, self._percentages, fontsize="x-small")
        low, high = ax.get_ylim()
        ax.set_ylim(low - 0.25 * (high - low), high)
        named = named[np.isfinite(self.influence[named])]
        for rank, case in enumerate(named[np.argsort(self.influence[named])]):
            ax.annotate(
                canvas.literal(self.cases[case], 12),
                (self.influence[case], 0.02 + 0.036 * (rank % _LABEL_ROWS)),
                xycoords=ax.get_xaxis_transform(),
                ha="center",
                fontsize="x-small",
            )
        canvas.label_axes(ax, self.xlab, self.ylab, self.main)
        return ax

    def _table(self) -> pd.DataFrame:
        table = self.tidy().iloc[self._most_influential(_MOST_SHOWN)]
        return table.set_index("case").drop(columns="replicates")

    @override
    def __repr__(self) -> str:
        table = self._table()
        columns = (layout.numbers(values, 3) for _, values in table.items())
        lines = [
            f"Jackknife after bootstrap of {self.term}\n",
            f"Centred quantiles without each of the {len(table)} most influential of "
            f"{counted(self.cases.size, 'case')}:",
            layout.matrix(list(table.index), list(table.columns), columns, "case"),
            "\nOf all the replicates:",
            layout.named_vector(self._percentages, [float(f"{q:.3g}") for q in self.overall]),
        ]
        return "\n".join(lines)

    @override
    def report(self) -> Report:
        facts = {"Statistic": self.term, "Cases": self.cases.size, "Influence": self.xlab}
        overall = pd.DataFrame([self.overall], ["all"], self._percentages)
        tables = {
            "Centred quantiles without the most influential cases": self._table(),
            "Centred quantiles of the replicates": overall,
        }
        return Report("Jackknife after bootstrap", facts, tables)


@public()
def jack_after_boot(
    boot_out: Replicates,
    index: int | str = 0,
    t: Any = None,
    L: Any = None,
    useJ: bool = True,
    stinf: bool = True,
    alpha: Any = None,
    main: str = "",
    ylab: str | None = None,
) -> JackAfterBoot:
    """Show how each case bears on a bootstrap, like ``jack.after.boot`` in R's boot.

    R only draws. This returns the numbers, and their ``plot()`` is R's picture.

    Parameters
    ----------
    boot_out : result of `boot`
        It must have resampled rows or clusters.
    index : int or str
        The component of the statistic, from 0 or by name.
    t : sequence of float, optional
        Replicates, in place of those at `index`.
    L : sequence of float, optional
        The influence values for ``useJ=False``. The default is those of `empinf`.
    useJ : bool
        Whether the influence values come from the replicates that lack each case.
    stinf : bool
        Whether they are divided by their standard deviation.
    alpha : sequence of float, optional
        The quantiles' probabilities. The default is 0.05, 0.1, 0.16, 0.5, 0.84, 0.9 and 0.95.
    main, ylab : str, optional
        The plot's title and the label of its y axis.

    Returns
    -------
    JackAfterBoot
        With fields `influence`, `quantiles` and `overall`.

    Notes
    -----
    `rlocal.resampling.jackknife_after_bootstrap` has the equations and their sources. As in R, the
    quantiles are centred at the replicates' mean, though R's axis says that it is the estimate.

    Examples
    --------
    >>> b = rl.boot(rl.data("aircondit")["hours"], "mean", R=999, seed=1)
    >>> int(rl.jack_after_boot(b).influence.argmax())
    11
    """
    source = checked_bootstrap(boot_out)
    scheme, n = source.scheme, source.scheme.strata.n
    if scheme.is_permutation or not scheme.unit.is_case:
        raise ValueError(
            f"The resamples of a {scheme.title.lower()} do not leave cases out, as "
            "jack_after_boot() needs. Give a bootstrap of rows or clusters."
        )
    position = component_position(index, source.labels)
    term = source.labels[position] if t is None else "t"
    if t is None and (times := Times.of(source)) and times.at([position]):
        term += " (days)"
    replicates = source.t[:, position] if t is None else replicate_vector("t", t, source)
    finite = replicates[np.isfinite(replicates)]
    if finite.size < 2:
        raise ValueError(f"{term!r} has fewer than two finite replicates. Check the statistic.")
    probabilities = as_probabilities("alpha", _PROBABILITIES if alpha is None else alpha)
    check_room(source.R, n)
    frequencies = all_frequencies(scheme.index_matrices(source.rewound()), source.R, n)
    without = without_each_case(replicates, frequencies, probabilities)
    if lacking := int(np.sum(without.counts == 0)):
        cause = "Run boot() with a larger R, and without strata of one case."
        if lacking == n:
            raise ValueError(f"No resample leaves a case out. {cause}")
        warn(f"Every resample has {counted(lacking, 'case')}, whose values are missing. {cause}")

    if checks.flag("useJ", useJ):
        influence, xlab = without.influence, "jackknife value"
    else:
        influence = empinf(source, index=position, t=t) if L is None else complete_numbers("L", L)
        xlab = "empirical influence value"
        if influence.size != n:
            raise ValueError(f"L has {counted(influence.size, 'value')}. Give one for each of {n}.")
    spread = 1.0
    if checks.flag("stinf", stinf):
        known = influence[np.isfinite(influence)]
        spread, xlab = known.std(ddof=1) if known.size > 1 else 0, f"standardised {xlab}"
    return JackAfterBoot(
        cases=label_index(scheme.clusters.labels)
        if isinstance(scheme, OfClusters)
        else pd.RangeIndex(n),
        influence=influence / (spread or 1),
        quantiles=without.quantiles,
        overall=np.quantile(finite, probabilities) - finite.mean(),
        counts=without.counts,
        alpha=probabilities,
        term=term,
        xlab=xlab.capitalize(),
        ylab=f"Centred quantiles of {term}*" if ylab is None else ylab,
        main=main or "Jackknife after bootstrap",
    )
