"""``roc_test``."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Bools
from rlocal._support.interface import describe, public
from rlocal._support.messages import shown, warn_differs
from rlocal.evaluation.confusion import proportion
from rlocal.evaluation.roc_curve import ScoreCounts, delong_variance, normal_quantile, placements
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.models.result import Result
from rlocal.ports.proc.curves import UNSUPPORTED, RocFit
from rlocal.ports.proc.resampled_areas import resampled_areas
from rlocal.ports.stats.coefficient_tables import p_values
from rlocal.random.stream import stream_for

_RELATIONS = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}
_OTHER_METHODS = ("venkatraman", "sensitivity", "specificity")
_MIXED_FORMS = (
    "R takes a curve from a formula and one from vectors for independent samples, even when they "
    "are of the same rows. rlocal pairs them. If they are independent, pass paired=False."
)


@dataclass(frozen=True, eq=False, repr=False)
class RocTest(Result):
    """The result of `roc_test`.

    Attributes
    ----------
    statistic, p_value : float
    estimate : (float, float)
        The two areas.
    conf_int : (float, float) or None
        For the first area less the second, from DeLong's test of paired curves.
    parameter : dict
        Any degrees of freedom, or the number of resamples.
    """

    method: str
    roc1: RocFit
    roc2: RocFit
    statistic: float
    p_value: float
    alternative: str
    conf_int: tuple[float, float] | None
    conf_level: float
    parameter: dict[str, float]
    _names: tuple[str, str]

    @property
    def estimate(self) -> tuple[float, float]:
        """The two areas."""
        return float(self.roc1.auc), float(self.roc2.auc)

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
        ax.set_title(f"Equal areas: p = {self.p_value:.3g}")
        return ax

    @override
    def report(self) -> Report:
        facts = {"Curves": " and ".join(self._names), "Alternative": self.alternative}
        return Report(self.method, facts, {"Test": self.tidy().set_axis(["AUC"])})

    @override
    def __repr__(self) -> str:
        (p,) = p_values(np.array([self.p_value]), 4)
        values = {"Z" if self.conf_int else "D": self.statistic} | self.parameter
        statistic = ", ".join(f"{name} = {layout.number(v, 5)}" for name, v in values.items())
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
    boot_n: int = 2000,
    conf_level: float = 0.95,
    seed: int | None = None,
) -> RocTest:
    """Test whether two ROC curves have the same area, like ``roc.test`` in R's pROC.

    Parameters
    ----------
    roc1, roc2 : RocFit
    method : {"delong", "bootstrap"}, optional
        As in R, the default is DeLong's, unless the curves differ in direction.
    alternative : {"two.sided", "less", "greater"}
    paired : bool, optional
        Whether both curves are of the same rows. As in R, the default is that they are if their
        responses are equal. Rows that lack either score are then left out.
    boot_n : int
        The number of resamples, which are drawn within the two classes.
    conf_level : float
    seed : int, optional

    Returns
    -------
    RocTest
        With fields `statistic`, `p_value`, `estimate` and `conf_int`.

    Notes
    -----
    The statistic is the difference of the areas over its standard error. It is taken as normal,
    except in DeLong's test of unpaired curves, where it is t with Welch's degrees of freedom.

    References
    ----------
    - DeLong, E. R., DeLong, D. M. and Clarke-Pearson, D. L. (1988). Comparing the areas under two
      or more correlated receiver operating characteristic curves: a nonparametric approach.
      Biometrics, 44, 837-845.

    Examples
    --------
    >>> curves = rl.roc("am ~ mpg + drat", rl.data("mtcars"), quiet=True)
    >>> round(rl.roc_test(curves["mpg"], curves["drat"]).p_value, 3)
    0.318
    """
    from scipy.special import ndtr, stdtr

    for name, curve in (("roc1", roc1), ("roc2", roc2)):
        if not isinstance(curve, RocFit):
            raise TypeError(f"{name}={shown(curve)} is not a curve. Give a result of roc().")
    if method is None:
        method = "delong" if roc1.direction == roc2.direction else "bootstrap"
    method = checks.option("method", method, ("delong", "bootstrap"), _OTHER_METHODS)
    alternative = checks.option("alternative", alternative, _RELATIONS)
    z = normal_quantile("conf_level", conf_level)
    names = describe(roc1, "roc1"), describe(roc2, "roc2")
    are_paired = _are_paired(roc1, roc2, paired)
    findings = (_MIXED_FORMS,) if are_paired and roc1.has_formula != roc2.has_formula else ()
    warn_differs(findings)
    if are_paired:
        known = (roc1.outcomes >= 0) & ~np.isnan(roc1.scores) & ~np.isnan(roc2.scores)
        roc1, roc2 = _at_rows(roc1, known), _at_rows(roc2, known)
    roc1.check_variance()
    roc2.check_variance()

    difference, interval = roc1.auc - roc2.auc, None
    parameter: dict[str, float] = {}
    if method == "bootstrap":
        samples = [[roc1, roc2]] if are_paired else [[roc1], [roc2]]
        areas = resampled_areas(samples, boot_n, stream_for(seed))
        se = float(np.diff(areas).std(ddof=1))
        parameter = {"boot.n": len(areas), "boot.stratified": 1}
    elif are_paired:
        is_case = roc1.outcomes[known] == 1
        first, second = (placements(is_case, each.scores[known]) for each in (roc1, roc2))
        se = delong_variance(is_case, first - second) ** 0.5
        interval = difference - z * se, difference + z * se
    else:
        se = float(np.hypot(roc1.se, roc2.se))
        parts = sum(each.se**4 / (each.n_cases + each.n_controls - 1) for each in (roc1, roc2))
        parameter = {"df": float(proportion(se**4, parts))}
    statistic = 0.0 if difference == se == 0 else float(proportion(difference, se))
    tail = {"two.sided": -abs(statistic), "less": statistic, "greater": -statistic}[alternative]
    p = float(stdtr(parameter["df"], tail) if "df" in parameter else ndtr(tail))
    p *= 2 if alternative == "two.sided" else 1
    title = "Bootstrap" if method == "bootstrap" else "DeLong's"
    title += f" test for two {'correlated ' if are_paired else ''}ROC curves"
    return RocTest(
        title, roc1, roc2, statistic, p, alternative, interval, conf_level, parameter, names,
        findings=findings,
    )  # fmt: skip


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
