"""``boot_test``."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.interface import public
from rlocal._support.messages import counted, did_you_mean, listed, shown, warn
from rlocal.frames.formula.spelling import respelt
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.models.result import Result
from rlocal.plots import canvas
from rlocal.ports.least_squares_fits import read_fit
from rlocal.random.multipliers import MULTIPLIERS
from rlocal.random.stream import stream_for
from rlocal.regression.least_squares import undetermined
from rlocal.resampling.plots import plot_test
from rlocal.resampling.wild_bootstrap_t import (
    FEWEST_FOR_SIGNS,
    ClusterScores,
    WildReplicates,
    wild_bootstrap_t,
)

_MOST_REPLICATES = 10**7
_FEWEST_EFFECTIVE = 2


@dataclass(frozen=True, eq=False, repr=False)
class BootTest(Result):
    """The result of `boot_test`.

    Attributes
    ----------
    estimate, se : float
        The coefficient, and its cluster-robust standard error (HC1).
    statistic, p_value : float
        The t statistic at `null`, and the proportion of the replicates that are further from zero.
    conf_int : tuple of float
        The lower and upper limit of the null values that are not rejected at `level`.
    R : int
        The number of replicates that were used.
    n, n_clusters : int
        The numbers of rows and of clusters. The latter is None if there were no clusters.
    """

    term: str
    null: float
    estimate: float
    se: float
    statistic: float
    p_value: float
    conf_int: tuple[float, float]
    level: float
    multipliers: str
    n: int
    n_clusters: int | None
    replicates: WildReplicates
    cautions: tuple[str, ...]

    @property
    def R(self) -> int:
        """The number of replicates."""
        return self.replicates.count

    @property
    def t(self) -> Floats:
        """The replicates of the statistic."""
        return self.replicates.t_star(self.statistic)

    @property
    def _title(self) -> str:
        return f"Restricted wild {'cluster ' if self.n_clusters else ''}bootstrap-t test"

    @property
    def _draws(self) -> str:
        if self.replicates.is_enumerated:
            return f"all {self.R:,} patterns of signs"
        name = "normal" if self.multipliers == "normal" else self.multipliers.title()
        return f"{self.R:,} with {name} multipliers"

    @property
    def _p_text(self) -> str:
        if self.p_value:
            return f"= {layout.number(self.p_value, 4)}"
        # A pattern of signs and its opposite give the same |t*|.
        return f"< {layout.number((1 + self.replicates.is_enumerated) / self.R, 2)}"

    @override
    def tidy(self) -> pd.DataFrame:
        """The `term`, `estimate`, `std_error`, `statistic`, `p_value`, `lower` and `upper`."""
        lower, upper = self.conf_int
        row = {"term": self.term, "estimate": self.estimate, "std_error": self.se}
        row |= {"statistic": self.statistic, "p_value": self.p_value}
        return pd.DataFrame([row | {"lower": lower, "upper": upper}])

    @override
    def plot(self, ax: Any = None, *, kind: str = "p_value", **style: Any) -> Any:
        """Draw the test.

        Parameters
        ----------
        ax : Axes, optional
        kind : {"p_value", "histogram"}
            The p-value of each null value, with the interval; or the replicates and the statistic.
        **style
            For the curve or the histogram.
        """
        kind = checks.option("kind", kind, ("p_value", "histogram"))
        (ax,) = canvas.panels(ax, 1)
        title = f"{self.term} = {self.null:g}: p {self._p_text}"
        if kind == "histogram":
            return plot_test(self.statistic, self.t, "t", title, ax, style)
        ends = (self.estimate - np.array(self.conf_int)) / self.se
        ends = np.clip(ends, -50, 50)
        t = np.append(np.linspace(1.5 * ends[0], 0, 100), np.linspace(0, 1.5 * ends[1], 100))
        p = [self.replicates.p_value(each) for each in t]
        look = canvas.styled(style, color=canvas.colour(0))
        ax.plot(self.estimate - self.se * t, p, **look)
        interval = f"{100 * self.level:g}% interval"
        span = ax.axvspan(*self.estimate - self.se * ends, color=look["color"], alpha=0.12, lw=0)
        ax.axhline(1 - self.level, color=canvas.GREY, linestyle=":")
        null = ax.axvline(self.null, color="black", linestyle="--")
        canvas.label_axes(ax, f"Null value of {self.term}", "p-value", title)
        canvas.legend(ax, [span, null], [interval, "Null value"])
        return ax

    @override
    def __repr__(self) -> str:
        clusters = f" in {self.n_clusters:,} clusters" if self.n_clusters else ""
        lines = [
            f"\n\t{self._title}\n",
            f"data:  {counted(self.n, 'row')}{clusters}",
            f"replicates:  {self._draws}",
            f"t = {layout.number(self.statistic, 5)}, p-value {self._p_text}",
            f"alternative hypothesis: true {self.term} is not equal to {self.null:g}",
            f"{100 * self.level:g} percent confidence interval:",
            " " + " ".join(layout.numbers(self.conf_int)),
            layout.named_vector(["estimate", "std. error"], [self.estimate, self.se]),
        ]
        return "\n".join([*lines, *map(layout.wrapped, self.cautions)])

    @override
    def report(self) -> Report:
        facts: dict[str, Any] = {"Observations": self.n}
        if self.n_clusters:
            facts["Clusters"] = self.n_clusters
        facts |= {"Replicates": self._draws, "Null value": self.null, "Level": self.level}
        table = self.tidy().set_index("term").assign(p_value=self._p_text.removeprefix("= "))
        return Report(self._title, facts, {"Test and interval": table}, self.cautions)


@public()
def boot_test(
    fit: Any,
    term: str | Mapping[str, float],
    cluster: Any = None,
    null: float = 0,
    R: int = 9999,
    *,
    level: float = 0.95,
    multipliers: str | None = None,
    seed: int | None = None,
) -> BootTest:
    """Test a coefficient by the wild bootstrap-t, like ``boottest`` in R's fwildclusterboot.

    The errors may differ in variance, and be correlated in any way within clusters. The test keeps
    its size with far fewer clusters than a cluster-robust standard error needs.

    Parameters
    ----------
    fit : result of `lm`, or a statsmodels OLS or WLS fit
        It may have weights, an offset, and fixed effects for the clusters.
    term : str or dict
        A coefficient's name, or a linear combination such as ``{"a": 1, "b": -1}``.
    cluster : str or sequence, optional
        A column's name, or a label for each row. The default is the clusters that a statsmodels
        fit declares, or else independent rows.
    null : float
        The value under the null hypothesis. The alternative is two-sided.
    R : int
        The number of replicates. If there are no more patterns of signs, each is taken once.
    level : float
        That of the interval.
    multipliers : {"rademacher", "webb", "mammen", "normal"}, optional
        The default is Rademacher's signs, or Webb's six points for fewer than eight clusters.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    BootTest
        With fields `statistic`, `p_value` and `conf_int`.

    Notes
    -----
    `rlocal.resampling.wild_bootstrap_t` has the equations and their sources.

    Examples
    --------
    >>> fit = rl.lm("mpg ~ wt + hp", rl.data("mtcars"))
    >>> test = rl.boot_test(fit, "wt", null=-3, seed=1)
    >>> round(test.statistic, 2), round(test.p_value, 2)
    (-1.35, 0.23)
    """
    null = checks.number("null", null)
    R = checks.whole("R", R, 1, _MOST_REPLICATES)
    level = checks.probability("level", level)
    arrays, clusters = read_fit(fit, cluster)
    label, contrast = _read_term(term, arrays.names)
    if (
        not arrays.solver.kept.all()
        and undetermined(arrays.x[arrays.weights > 0], contrast[None])[0]
    ):
        raise ValueError(
            f"term={label!r} has no estimate, as its column is a combination of others. Drop one "
            "of them. Fixed effects absorb any regressor that is constant within their groups."
        )
    scores = ClusterScores(arrays, contrast, clusters)
    unit = "row" if clusters is None else "cluster"
    if scores.is_degenerate:
        raise ValueError(
            f"term={label!r} has a robust standard error of 0, so it cannot be tested: the model "
            f"fits the {unit}s that determine it exactly. Fit fewer terms, such as no fixed "
            "effects for the clusters, or give more clusters."
        )
    if multipliers is None:
        multipliers = "rademacher" if scores.count >= FEWEST_FOR_SIGNS else "webb"
    multipliers = checks.option("multipliers", multipliers, MULTIPLIERS)
    replicates = wild_bootstrap_t(scores, multipliers, R, stream_for(seed))
    statistic = (scores.estimate - null) / scores.se
    cautions = _cautions(scores, replicates, label, unit, level)
    for caution in cautions:
        warn(caution)
    return BootTest(
        term=label,
        null=null,
        estimate=scores.estimate,
        se=scores.se,
        statistic=statistic,
        p_value=replicates.p_value(statistic),
        conf_int=replicates.interval(level),
        level=level,
        multipliers=multipliers,
        n=scores.n,
        n_clusters=None if clusters is None else scores.count,
        replicates=replicates,
        cautions=cautions,
    )


def _read_term(term: Any, names: Sequence[str]) -> tuple[str, Floats]:
    """Its label, and the weight that it gives to each coefficient."""
    weights = {term: 1} if isinstance(term, str) else term
    if not isinstance(weights, Mapping):
        raise TypeError(
            f"term={shown(term)} cannot be used. Give one of {listed(names)}, or a dict with a "
            "weight for some of them."
        )
    contrast, parts = np.zeros(len(names)), []
    for name, weight in weights.items():
        if name not in names and respelt(str(name)) in names:
            name = respelt(name)
        if name not in names:
            raise ValueError(
                f"term={name!r} is not a coefficient of the model.{did_you_mean(name, names)} "
                f"Choose from {listed(names)}."
            )
        contrast[names.index(name)] = checks.number(f"term[{name!r}]", weight)
        size = "" if abs(weight) == 1 else f"{abs(weight):g} * "
        parts.append(f"{'-' if weight < 0 else '+'} {size}{name}")
    if not contrast.any():
        raise ValueError(f"term={shown(term)} gives no coefficient a weight. Give one such as 1.")
    return " ".join(parts).removeprefix("+ "), contrast


def _cautions(
    scores: ClusterScores, replicates: WildReplicates, label: str, unit: str, level: float
) -> tuple[str, ...]:
    cautions = []
    effective = 1 / (scores.shares @ scores.shares)
    if effective < _FEWEST_EFFECTIVE:
        cautions.append(
            f"The estimate of {label!r} rests on about {effective:.1f} of the {scores.count:,} "
            f"{unit}s, as when only one is treated. The p-value and the interval can then "
            "be far off, in either direction."
        )
    distinct = replicates.count / (1 + replicates.is_enumerated)
    if (distinct + 1) * round(1 - level, 12) < 1:
        remedy = "multipliers='webb'" if replicates.is_enumerated else "a larger R"
        cautions.append(
            f"{distinct:.0f} distinct replicates are too few for level={level:g}, so the interval "
            f"is too short. Give {remedy}."
        )
    return tuple(cautions)
