"""The result of ``sm_density_compare``."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal._support.messages import listed
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.levels import label_index, label_text
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.models.result import Result
from rlocal.plots import canvas
from rlocal.plots.abridging import Groups
from rlocal.resampling.plots import plot_test

_MOST_SHOWN = 40
_BAND = {"color": canvas.GREY, "alpha": 0.25, "linewidth": 0}


@dataclass(frozen=True, eq=False, repr=False)
class DensityComparison(Result):
    """The result of `sm_density_compare`, and of a grouped density's ``compare``.

    Attributes
    ----------
    estimate : ndarray
        A row for each of the groups in `levels`, with its density at `eval_points`.
    n : ndarray of int
        The groups' sizes.
    h : float
        Their common bandwidth.
    p, statistic : float or None
        The test of equal densities, if there was one. `t` holds the permutations' statistics.
    lower, upper : ndarray or None
        The reference band for equality, if two groups have one.
    """

    estimate: Floats
    eval_points: Floats
    h: float
    levels: tuple[Any, ...]
    n: Ints
    p: float | None
    statistic: float | None
    t: Floats | None
    lower: Floats | None
    upper: Floats | None
    variable: Column
    group_name: str
    default_plot: str = "densities"

    @property
    def p_value(self) -> float | None:
        """The same as `p`."""
        return self.p

    @override
    def tidy(self) -> pd.DataFrame:
        """The `density` of each `group` at each `x`, with any band's `lower` and `upper` edge."""
        count, size = self.estimate.shape
        columns = {
            "group": pd.Categorical.from_codes(np.arange(count).repeat(size), self._labels),
            "x": self.variable.restored(np.tile(self.eval_points, count)),
            "density": self.estimate.flatten(),
        }
        if self.lower is not None and self.upper is not None:
            columns |= {"lower": np.tile(self.lower, count), "upper": np.tile(self.upper, count)}
        return pd.DataFrame(columns)

    @property
    def _labels(self) -> pd.Index:
        return label_index(self.levels).rename(self.group_name)

    @property
    def _title(self) -> str:
        if self.t is None:
            return "Densities with one bandwidth"
        p = f"= {self.p:.3g}" if self.p else f"< {1 / self.t.size:.2g}"
        return f"Test of equal densities: p {p}"

    @override
    def plot(self, ax: Any = None, *, kind: str | None = None, **style: Any) -> Any:
        """Draw the comparison.

        Parameters
        ----------
        ax : Axes, optional
        kind : {"densities", "difference", "histogram"}, optional
            The curves; the first less the second or, for more groups, each less the density of
            all; or the permutations' statistics. Two groups differ at a point by over two standard
            errors where a curve leaves the band. The default is "difference" after ``compare()``.
        **style
            For the curves or the histogram.
        """
        kinds = ("densities", "difference", "histogram")
        kind = checks.option("kind", kind or self.default_plot, kinds)
        if kind == "histogram":
            if self.t is None or self.statistic is None:
                raise ValueError("kind='histogram' needs a test. Give model='equal'.")
            return plot_test(self.statistic, self.t, "T", self._title, ax, style)
        (ax,) = canvas.panels(ax, 1)
        curves, labels, quantity = self.estimate, [*map(label_text, self.levels)], "Density"
        lower, upper = self.lower, self.upper
        if kind == "difference":
            ax.axhline(0, color=canvas.GREY, linewidth=0.8)
            if len(labels) == 2:
                curves, labels = curves[:1] - curves[1:], [" \N{MINUS SIGN} ".join(labels)]
                quantity = "Difference in density"
            else:
                curves = curves - self.n @ curves / self.n.sum()
                quantity = "Density less that of all groups"
            if lower is not None and upper is not None:
                lower, upper = lower - upper, upper - lower
        x = self.variable.restored(self.eval_points)
        groups, lines = Groups(labels, self.n[: len(labels)], self.group_name), {}
        for j in groups.curves:
            (lines[j],) = ax.plot(x, curves[j], **canvas.styled(style, **groups.line(j)))
        band = {}
        if lower is not None:
            band["band for equality"] = ax.fill_between(x, lower, upper, **_BAND)
        canvas.label_axes(ax, self.variable, canvas.per_unit(quantity, self.variable), self._title)
        groups.legend(ax, lines, band)
        return ax

    @override
    def __repr__(self) -> str:
        lines = [
            f"Densities of {self.variable.name} by {self.group_name}",
            f"Groups: {listed(self.levels)}",
            f"Sizes: {listed(self.n)}",
            f"Bandwidth: {layout.length(self.h, self.variable)}",
        ]
        if self.p is not None:
            lines.append(f"Test of equal densities:  p-value =  {round(self.p, 3):g}")
        return "\n".join(lines)

    @override
    def report(self) -> Report:
        facts: dict[str, Any] = {
            "Variable": self.variable.name,
            "Bandwidth": layout.length(self.h, self.variable, 7),
        }
        if self.t is not None:
            facts |= {"Statistic": self.statistic, "Permutations": self.t.size}
        hidden = self.n.size - _MOST_SHOWN
        notes = (f"There are {hidden:,} more groups.",) if hidden > 0 else ()
        sizes = pd.DataFrame({"n": self.n}, self._labels)[:_MOST_SHOWN]
        return Report(self._title, facts, {"Groups": sizes}, notes)
