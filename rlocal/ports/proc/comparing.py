"""``roc_test``."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Bools
from rlocal._support.findings import Findings
from rlocal._support.interface import describe, public
from rlocal._support.messages import shown, warn, warn_differs
from rlocal.evaluation.confusion import proportion
from rlocal.evaluation.roc_curve import ScoreCounts, delong_variance, normal_quantile, placements
from rlocal.frames.columns.tables import as_table
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.models.result import Result
from rlocal.ports.proc.area_kinds import Auc
from rlocal.ports.proc.areas import as_curves, check_plain
from rlocal.ports.proc.coordinates import other_rates
from rlocal.ports.proc.curve_fit import RocFit
from rlocal.ports.proc.curves import UNSUPPORTED, RocOptions, roc
from rlocal.ports.proc.resampled_areas import Measure, resampled, resampled_area
from rlocal.ports.proc.venkatraman import venkatraman
from rlocal.ports.stats.coefficient_tables import p_values
from rlocal.random.stream import stream_for

_RELATIONS = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}
_METHODS = ("delong", "bootstrap", "venkatraman", "sensitivity", "specificity")
_WHOLE_CURVE = "at least one ROC operating point"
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
    _compared: str = "AUC"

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
        compared = "curves" if self._compared == _WHOLE_CURVE else self._compared
        ax.set_title(f"Equal {compared}: p = {self.p_value:.3g}")
        return ax

    @override
    def report(self) -> Report:
        facts = {"Curves": " and ".join(self._names), "Alternative": self.alternative}
        return Report(self.method, facts, {"Test": self.tidy().set_axis(["AUC"])})

    @override
    def __repr__(self) -> str:
        (p,) = p_values(np.array([self.p_value]), 4)
        is_whole = self._compared == _WHOLE_CURVE
        values = {
            "E" if is_whole else "Z" if self.conf_int else "D": self.statistic
        } | self.parameter
        statistic = ", ".join(f"{name} = {layout.number(v, 5)}" for name, v in values.items())
        lines = [
            f"\n\t{self.method}\n",
            f"data:  {' and '.join(self._names)}",
            f"{statistic}, p-value {p if p.startswith('<') else f'= {p}'}",
            f"alternative hypothesis: true difference in {self._compared} is "
            f"{_RELATIONS[self.alternative]} 0",
        ]
        if is_whole:
            return "\n".join([*lines, ""])
        if self.conf_int:
            limits = " ".join(layout.numbers(self.conf_int))
            lines.append(f"{100 * self.conf_level:g} percent confidence interval:\n {limits}")
        names = [f"{_area_name(self.roc1)} of roc1", f"{_area_name(self.roc2)} of roc2"]
        areas = layout.named_vector(names, self.estimate)
        return "\n".join([*lines, "sample estimates:", areas, ""])


def _area_name(curve: RocFit) -> str:
    kind = curve.area_kind
    name = f"pAUC ({kind.range.replace('%', '')} {kind.focus})" if kind.bounds else "AUC"
    return (
        f"{'Smoothed ' if curve.smoothing else ''}{'Corrected ' if kind.is_corrected else ''}{name}"
    )


@public(refuses=UNSUPPORTED)
def roc_test(
    roc1: Any,
    roc2: Any,
    method: Any = None,
    *,
    sensitivity: float | None = None,
    specificity: float | None = None,
    alternative: str = "two.sided",
    paired: bool | None = None,
    reuse_auc: bool = True,
    boot_n: int = 2000,
    boot_stratified: bool = True,
    ties_method: str = "first",
    conf_level: float = 0.95,
    seed: int | None = None,
    **options: Unpack[RocOptions],
) -> RocTest:
    """Test whether two ROC curves have the same area, like ``roc.test`` in R's pROC.

    Parameters
    ----------
    roc1, roc2 : RocFit
        Or results of `auc`. Or a formula with two predictors and its data, or a response and then
        a table of two predictors, or a response and two vectors.
    method : {"delong", "bootstrap", "venkatraman", "sensitivity", "specificity"}, optional
        As in R, the default is DeLong's, unless the curves differ in direction, are smoothed or
        have partial areas. The last two compare the curves at one point, by the bootstrap.
        Venkatraman's permutation test is of the whole curves, which can differ at equal areas.
    sensitivity, specificity : float, optional
        That point.
    alternative : {"two.sided", "less", "greater"}
    paired : bool, optional
        Whether both curves are of the same rows. As in R, the default is that they are if their
        responses are equal. Rows that lack either score are then left out.
    reuse_auc, boot_n, boot_stratified, **options
        As in `ci_auc`.
    ties_method : {"first", "random"}
        How Venkatraman's test ranks equal scores: in the order of the rows, or by lot.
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
    For Venkatraman's, see `rlocal.evaluation.roc_permutations`. Its p-value is the share of
    permutations with as large a statistic, so 0 means less than about ``1 / boot_n``.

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

    if isinstance(roc1, RocFit | Auc):
        names = describe(roc1, "roc1"), describe(roc2, "roc2")
        roc1, roc2 = as_curves([roc1, roc2], options, reuse_auc)
    else:
        third, method = (None, method) if isinstance(method, str | None) else (method, None)
        names, (roc1, roc2) = _of_two_predictors(roc1, roc2, third, options)
    if roc1.percent != roc2.percent:
        raise ValueError("Only one of the curves is in percent. Give both the same percent=.")
    suits_delong = roc1.direction == roc2.direction and roc1.is_plain and roc2.is_plain
    method = method or ("delong" if suits_delong else "bootstrap")
    method = checks.option("method", method, _METHODS)
    if method == "delong":
        check_plain(roc2 if roc1.is_plain else roc1)
    if roc1.area_kind != roc2.area_kind:
        warn("The curves have areas of different kinds. Give both the same partial_auc=.")
    alternative = checks.option("alternative", alternative, _RELATIONS)
    z = normal_quantile("conf_level", conf_level)
    are_paired = _are_paired(roc1, roc2, paired)
    findings: Findings = (
        (_MIXED_FORMS,) if are_paired and roc1.has_formula != roc2.has_formula else ()
    )
    if are_paired:
        known = roc1.is_used & roc2.is_used
        roc1, roc2 = _at_rows(roc1, known), _at_rows(roc2, known)
    roc1.check_variance()
    roc2.check_variance()

    difference, interval, compared = roc1.area - roc2.area, None, "AUC"
    measure: Measure = resampled_area
    points = {"sensitivity": sensitivity, "specificity": specificity}
    if method in points:
        top, at = roc1.area_kind.top, points.pop(method)
        if at is None or not (checks.is_number(at) and 0 <= at <= top):
            raise ValueError(f"{method}={shown(at)} cannot be used. Give a number from 0 to {top}.")
        measure = rate = partial(_other_rate, method, at / top)
        difference = rate(roc1, roc1.counts) - rate(roc2, roc2.counts)
        compared = f"{next(iter(points))} at {at:g} {method}"
    for name, value in points.items():
        if value is not None:
            raise ValueError(f"{name}={shown(value)} is for method={name!r}. Give that as well.")
    if method == "venkatraman":
        if alternative != "two.sided":
            warn(
                f"Venkatraman's test has no alternative={alternative!r}. As in R, it is two-sided."
            )
        statistic, p, found = venkatraman(
            [roc1, roc2], are_paired, boot_n, ties_method, stream_for(seed)
        )
        warn_differs(findings + found)
        title = f"Venkatraman's test for two {'' if are_paired else 'un'}paired ROC curves"
        return RocTest(
            title, roc1, roc2, statistic, p, "two.sided", None, conf_level, {"boot.n": boot_n},
            names, _WHOLE_CURVE, findings=findings + found,
        )  # fmt: skip
    warn_differs(findings)
    parameter: dict[str, float] = {}
    if method != "delong":
        samples = [[roc1, roc2]] if are_paired else [[roc1], [roc2]]
        is_stratified = checks.flag("boot_stratified", boot_stratified)
        values = resampled(samples, measure, boot_n, is_stratified, stream_for(seed))
        se = float(np.diff(values).std(ddof=1))
        parameter = {"boot.n": boot_n, "boot.stratified": int(is_stratified)}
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
    title = "DeLong's" if method == "delong" else method.capitalize()
    title += f" test for two {'correlated ' if are_paired else ''}ROC curves"
    return RocTest(
        title, roc1, roc2, statistic, p, alternative, interval, conf_level, parameter, names,
        compared, findings=findings,
    )  # fmt: skip


def _of_two_predictors(
    first: Any, second: Any, third: Any, options: RocOptions
) -> tuple[Any, list[RocFit]]:
    """Their names, and their curves."""
    if isinstance(first, str):
        curves = roc(first, second, **options)
        named = list(curves.items()) if isinstance(curves, dict) else []
    else:
        given = [second, third]
        if third is None:
            given = [x for _, x in as_table("roc2", second).items()] if np.ndim(second) == 2 else []
        named = [(describe(x, "predictor"), roc(first, x, **options)) for x in given]
    if len(named) != 2:
        raise TypeError(
            f"roc1={shown(first)} is not a curve. Give two results of roc(), or a response and "
            "two predictors."
        )
    return tuple(name for name, _ in named), [curve for _, curve in named]


def _other_rate(axis: str, at: float, curve: RocFit, counts: ScoreCounts) -> float:
    """The sensitivity at a specificity, or the reverse."""
    return other_rates(curve, counts, np.array([at]), axis).item()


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
