"""``roc_test``."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Bools
from rlocal._support.interface import describe, public
from rlocal._support.messages import UnsupportedError, shown
from rlocal.evaluation.confusion import proportion
from rlocal.evaluation.roc import ScoreCounts, delong_variance, normal_quantile, placements
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.models.result import Result
from rlocal.ports.printed_tables import p_values
from rlocal.ports.proc.curves import UNSUPPORTED, RocFit

_RELATIONS = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}
_OTHER_METHODS = ("bootstrap", "venkatraman", "sensitivity", "specificity")


@dataclass(frozen=True, eq=False, repr=False)
class RocTest(Result):
    """The result of `roc_test`.

    Attributes
    ----------
    statistic, p_value : float
    estimate : (float, float)
        The two areas.
    conf_int : (float, float) or None
        For the first area less the second, if the curves are paired.
    parameter : float or None
        The degrees of freedom, if they are not.
    """

    roc1: RocFit
    roc2: RocFit
    statistic: float
    p_value: float
    alternative: str
    conf_int: tuple[float, float] | None
    conf_level: float
    parameter: float | None
    _names: tuple[str, str]

    @property
    def estimate(self) -> tuple[float, float]:
        """The two areas."""
        return float(self.roc1.auc), float(self.roc2.auc)

    @property
    def method(self) -> str:
        """The name of the test."""
        return f"DeLong's test for two {'correlated ' if self.conf_int else ''}ROC curves"

    @override
    def tidy(self) -> pd.DataFrame:
        """The areas, the `statistic` and its `p_value`, and any interval."""
        row = dict(zip(("estimate1", "estimate2"), self.estimate, strict=True))
        row |= {"statistic": self.statistic, "p_value": self.p_value}
        return pd.DataFrame(
            [row | dict(zip(("lower", "upper"), self.conf_int or (), strict=False))]
        )

    @override
    def plot(self, ax: Any = None, **style: Any) -> Any:
        """Draw both curves."""
        for curve, name in zip((self.roc1, self.roc2), self._names, strict=True):
            ax = curve.plot(ax, **{"label": name} | style)
        ax.set_title(f"DeLong's test: p = {self.p_value:.3g}")
        return ax

    @override
    def report(self) -> Report:
        facts = {"Curves": " and ".join(self._names), "Alternative": self.alternative}
        return Report(self.method, facts, {"Test": self.tidy().set_axis(["AUC"])})

    @override
    def __repr__(self) -> str:
        (p,) = p_values([self.p_value])
        statistic = layout.number(self.statistic, 5)
        if self.parameter is None:
            statistic = f"Z = {statistic}"
        else:
            statistic = f"D = {statistic}, df = {layout.number(self.parameter, 5)}"
        lines = [
            f"\n\t{self.method}\n",
            f"data:  {' and '.join(self._names)}",
            f"{statistic}, p-value {p if p.startswith('<') else f'= {p}'}",
            f"alternative hypothesis: true difference in AUC is {_RELATIONS[self.alternative]} 0",
        ]
        if self.conf_int:
            limits = " ".join(layout.numbers(self.conf_int))
            lines.append(f"{100 * self.conf_level:g} percent confidence interval:\n {limits}")
        areas = layout.named_vector(["AUC of roc1", "AUC of roc2"], self.estimate)
        return "\n".join([*lines, "sample estimates:", areas, ""])


@public(refuses=(*UNSUPPORTED, "sensitivity", "specificity", "ties_method"))
def roc_test(
    roc1: RocFit,
    roc2: RocFit,
    method: str | None = None,
    *,
    alternative: str = "two.sided",
    paired: bool | None = None,
    conf_level: float = 0.95,
) -> RocTest:
    """Test whether two ROC curves have the same area, like ``roc.test`` in R's pROC.

    Parameters
    ----------
    roc1, roc2 : RocFit
    method : {"delong"}, optional
        It must be given if the curves differ in direction, where R's default is a bootstrap.
    alternative : {"two.sided", "less", "greater"}
    paired : bool, optional
        Whether both curves are of the same rows. As in R, the default is that they are if their
        responses are equal. Rows that lack either score are then left out.
    conf_level : float

    Returns
    -------
    RocTest
        With fields `statistic`, `p_value`, `estimate` and `conf_int`.

    Notes
    -----
    The statistic is the difference of the areas over DeLong's standard error. It is taken as normal
    for paired curves, and otherwise as Student's t with Welch's degrees of freedom.

    References
    ----------
    - DeLong, E. R., DeLong, D. M. and Clarke-Pearson, D. L. (1988). Comparing the areas under two
      or more correlated receiver operating characteristic curves: a nonparametric approach.
      Biometrics, 44, 837-845.

    Examples
    --------
    >>> curves = rl.roc("am ~ mpg + drat", rl.data("mtcars"), quiet=True)
    >>> round(rl.roc_test(curves["mpg"], curves["drat"]).p_value, 3)
    0.089
    """
    from scipy.special import ndtr, stdtr

    for name, curve in (("roc1", roc1), ("roc2", roc2)):
        if not isinstance(curve, RocFit):
            raise TypeError(f"{name}={shown(curve)} is not a curve. Give a result of roc().")
    if method is not None:
        checks.option("method", method, ("delong",), _OTHER_METHODS)
    elif roc1.direction != roc2.direction:
        raise UnsupportedError(
            "The curves differ in direction, for which R's default is method='bootstrap'. That is "
            "not supported. Pass method='delong', or give both curves one direction=."
        )
    alternative = checks.option("alternative", alternative, _RELATIONS)
    z = normal_quantile("conf_level", conf_level)
    names = describe(roc1, "roc1"), describe(roc2, "roc2")

    interval = df = None
    if _are_paired(roc1, roc2, paired):
        known = (roc1.outcomes >= 0) & ~np.isnan(roc1.scores) & ~np.isnan(roc2.scores)
        roc1, roc2 = _at_rows(roc1, known), _at_rows(roc2, known)
        is_case = roc1.outcomes[known] == 1
        first, second = (placements(is_case, each.scores[known]) for each in (roc1, roc2))
        se = delong_variance(is_case, first - second) ** 0.5
        interval = roc1.auc - roc2.auc - z * se, roc1.auc - roc2.auc + z * se
    else:
        se = float(np.hypot(roc1.se, roc2.se))
        parts = sum(each.se**4 / (each.n_cases + each.n_controls - 1) for each in (roc1, roc2))
        df = float(proportion(se**4, parts))
    difference = roc1.auc - roc2.auc
    statistic = 0.0 if difference == se == 0 else float(proportion(difference, se))
    tail = {"two.sided": -abs(statistic), "less": statistic, "greater": -statistic}[alternative]
    p = float(ndtr(tail) if df is None else stdtr(df, tail))
    p *= 2 if alternative == "two.sided" else 1
    return RocTest(roc1, roc2, statistic, p, alternative, interval, conf_level, df, names)


def _are_paired(roc1: RocFit, roc2: RocFit, paired: Any) -> bool:
    could_be = roc1.levels == roc2.levels and np.array_equal(roc1.outcomes, roc2.outcomes)
    if paired is None:
        return could_be
    if checks.flag("paired", paired) and not could_be:
        raise ValueError(
            "paired=True cannot be used, as the curves have different responses or levels. Make "
            "both from the same rows, in the same order."
        )
    return bool(paired)


def _at_rows(curve: RocFit, known: Bools) -> RocFit:
    if known.sum() == curve.n_cases + curve.n_controls:
        return curve
    counts = ScoreCounts.of(curve.outcomes[known] == 1, curve.scores[known])
    return replace(curve, counts=counts, scores=np.where(known, curve.scores, np.nan))
