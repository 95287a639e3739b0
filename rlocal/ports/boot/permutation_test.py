"""The result of ``boot(sim="permutation")``, which is a test and not an estimate."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.messages import quietly
from rlocal.models import layout
from rlocal.ports.boot.arguments import check_has_intervals, component_position
from rlocal.ports.boot.results import MOST_SHOWN, Bootstrap
from rlocal.resampling import plots

_HEADINGS = {"two.sided": "p (two-sided)", "less": "p (less)", "greater": "p (greater)"}


@dataclass(frozen=True, eq=False, repr=False)
class PermutationTest(Bootstrap):
    """The result of `boot` with ``sim="permutation"``.

    Its replicates `t` show how the statistic `t0` would vary if the null hypothesis held, so it has
    a `p_value`, and no bias or interval.
    """

    @property
    @override
    def bias(self) -> Floats:
        """A permutation test has none."""
        raise AttributeError(
            "A permutation test has no bias, as its replicates are drawn under the null "
            "hypothesis. Use p_value(), or mean for the replicates' mean."
        )

    @override
    def bands(self, *arguments: Any, **options: Any) -> Any:
        """A permutation test has none."""
        check_has_intervals(self)

    @override
    def tidy(self, conf_int: bool = False, *arguments: Any, **options: Any) -> pd.DataFrame:
        """Each `term` with its `statistic` and its two-sided `p_value`."""
        if checks.flag("conf_int", conf_int) or arguments or options:
            check_has_intervals(self)
        columns = {"statistic": self.t0, "p_value": self.p_value().to_numpy()}
        return pd.DataFrame({"term": self.names, **columns})

    @override
    def plot(
        self,
        ax: Any = None,
        *,
        index: Any = None,
        kind: str | None = None,
        alternative: str = "two.sided",
        **style: Any,
    ) -> Any:
        """Draw one component's replicates, with the data's statistic and its p-value.

        `kind` is "histogram" or "ecdf", `alternative` is as in `p_value`, and the rest is as for
        a bootstrap.
        """
        if checks.option("kind", kind or "histogram", ("histogram", "ecdf")) == "ecdf":
            return super().plot(ax, index=index, kind=kind, **style)
        at = component_position(index or 0, self.labels)
        p_value = self.p_value(alternative).iloc[at]
        title = f"Permutation test ({alternative.replace('.', '-')}): p = {p_value:.3g}"
        return plots.plot_test(self.t0[at], self.t[:, at], self.labels[at], title, ax, style)

    @override
    def statistics(self) -> pd.DataFrame:
        with quietly():
            p_values = {name: self.p_value(side).to_numpy() for side, name in _HEADINGS.items()}
        return pd.DataFrame({"observed": self.t0, **p_values}, self.names)

    @override
    def __repr__(self) -> str:
        shown = self.statistics()[:MOST_SHOWN]
        columns = (layout.numbers(values.to_numpy()) for _, values in shown.items())
        table = layout.matrix(list(shown.index), list(shown.columns), columns)
        heading = f"\n{self.scheme.title.upper()} TEST\n\n\nCall:\n{self.call}\n\n"
        return "\n".join([heading, f"From {self.R} permutations :", table, *self.about_hidden()])
