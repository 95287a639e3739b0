"""The result of ``npsigtest``."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from typing_extensions import override

from rlocal._support.arrays import Floats
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.models.result import Result
from rlocal.plots import canvas
from rlocal.ports.np.bandwidths import RegressionBandwidths
from rlocal.ports.stats import coefficient_tables
from rlocal.resampling.plots import plot_test

_SCHEMES = {
    "iid": "IID",
    "mammen": "Wild",
    "rademacher": "Rademacher Wild",
    "pairwise": "Pairwise",
    "robust": "Robust Wild",
}


@dataclass(frozen=True, eq=False, repr=False)
class SigTest(Result):
    """The result of `npsigtest`.

    Attributes
    ----------
    In, P : ndarray
        The statistic and the p-value of each test. As in np, the pivoted `In` of a factor is 2¹⁰⁴
        times its mean squared gradient. `statistics` and `replicates` lack that multiple.
    In_bootstrap : ndarray
        The replicates, with a column for each test.
    index : tuple of int
        The positions of the tested regressors.
    """

    statistics: Floats
    P: Floats
    replicates: Floats
    bws: RegressionBandwidths
    index: tuple[int, ...]
    scheme: str
    pivot: bool
    joint: bool
    scales: Floats

    @property
    def In(self) -> Floats:
        """The statistics, on np's scale."""
        return self.scales * self.statistics

    @property
    def In_bootstrap(self) -> Floats:
        """The replicates, on np's scale."""
        return self.scales * self.replicates

    @property
    def boot_num(self) -> int:
        """The number of replicates."""
        return len(self.replicates)

    @property
    def terms(self) -> list[str]:
        """What each test is of."""
        names = [self.bws.xnames[j] for j in self.index]
        return [" + ".join(names)] if self.joint else names

    def _p_text(self, p: float) -> str:
        return f"= {p:.3g}" if p else f"< {1 / self.boot_num:.2g}"

    @override
    def tidy(self) -> pd.DataFrame:
        """Each `term` with its `statistic` and `p_value`."""
        columns = {"statistic": self.statistics.copy(), "p_value": self.P.copy()}
        return pd.DataFrame({"term": self.terms, **columns})

    @override
    def plot(self, ax: Any = None, **style: Any) -> Any:
        """Draw each test's replicates, and its statistic. `style` is for the histograms."""
        shown = canvas.abridged(range(self.P.size))
        axes = canvas.panels(ax, len(shown), of=self.P.size)
        for j, panel, term in zip(shown, axes, self.terms, strict=False):
            title = f"{term}: p {self._p_text(self.P[j])}"
            plot_test(self.statistics[j], self.replicates[:, j], "In", title, panel, style)
            if panel is not canvas.top_right(axes):
                canvas.remove_legend(panel)
        return canvas.returned(axes)

    @override
    def __repr__(self) -> str:
        names, stars = self.bws.xnames, [*map(coefficient_tables.mark, self.P)]
        p_values = coefficient_tables.p_values(self.P, 5)
        if self.joint:
            results = ["Joint Significance Test", f"P Value:  {p_values[0]} {stars[0]}"]
        else:
            rows = zip(layout.left_aligned(self.terms), p_values, stars, strict=True)
            results = ["Individual Significance Tests", "P Value: ", *map(" ".join, rows)]
        lines = [
            "\nKernel Regression Significance Test",
            f"Type I Test with {_SCHEMES[self.scheme]} Bootstrap ({self.boot_num} replications, "
            f"Pivot = {str(self.pivot).upper()}, joint = {str(self.joint).upper()})",
            "Explanatory variables tested for significance:",
            ", ".join(f"{names[j]} ({j + 1})" for j in self.index) + "\n",
            layout.matrix(["Bandwidth(s):"], names, ([text] for text in self.bws.texts())),
            "",
            *results,
            "---\nSignif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1\n",
        ]
        return "\n".join(lines)

    @override
    def report(self) -> Report:
        facts = self.bws.model.data_facts() | {
            "Bootstrap": _SCHEMES[self.scheme],
            "Replicates": self.boot_num,
            "Pivot": self.pivot,
        }
        table = self.tidy().set_index("term")
        table["p_value"] = [self._p_text(p).removeprefix("= ") for p in self.P]
        return Report("Kernel regression significance test", facts, {"Tests": table})
