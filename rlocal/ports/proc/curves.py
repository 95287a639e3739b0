"""``roc``."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Unpack, get_overloads, overload

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Array, Bools, Floats, Ints, read_only
from rlocal._support.interface import call_form, describe, has_formula, with_forms
from rlocal._support.messages import SampleError, is_quiet, listed, shown, warn, warn_differs
from rlocal.evaluation.roc_curve import Roc, ScoreCounts, normal_quantile
from rlocal.frames.columns.column import Column, as_column, as_factor
from rlocal.frames.columns.levels import match_labels
from rlocal.frames.columns.tables import paired
from rlocal.frames.columns.vectors import check_complete, numeric
from rlocal.frames.formula.frame import model_frame
from rlocal.models.report import Report
from rlocal.ports.printed_tables import as_in_r
from rlocal.ports.proc.area_kinds import AreaKind, AreaOptions, Auc, AucInterval
from rlocal.ports.proc.resampled_areas import bootstrap_interval
from rlocal.ports.proc.smoothing import SmoothCurve, Smoothing, class_densities
from rlocal.random.stream import stream_for

UNSUPPORTED = (
    *("density", "density_controls", "density_cases", "algorithm", "ci_method", "progress"),
    "parallel",
)
_OTHER_SMOOTHERS = ("logcondens", "logcondens.smooth")


@dataclass(frozen=True, eq=False, repr=False)
class RocFit(Roc):
    """The result of `roc`.

    Attributes
    ----------
    levels : tuple
        The class of the controls, and that of the cases.
    direction : {"<", ">"}
        "<" if the cases are taken to score higher.
    outcomes, scores : ndarray
        For each row that was given: 1 for a case, 0 for a control and otherwise -1; and its
        predictor, negated for the direction ">".
    """

    levels: tuple[Any, Any]
    direction: str
    outcomes: Array
    scores: Floats
    _names: tuple[str, str] | None  # of the response and the predictor
    area_kind: AreaKind
    smoothing: Smoothing | None = None
    _interval: AucInterval | None = None
    has_formula: bool = False

    @property
    def percent(self) -> bool:
        """Whether the area and the rates are in percent."""
        return self.area_kind.top > 1

    @property
    def is_plain(self) -> bool:
        """Whether the area is the whole of that under the unsmoothed curve."""
        return self.smoothing is None and self.area_kind.bounds is None

    @property
    def is_used(self) -> Bools:
        """Which of the given rows are cases or controls, and have a score."""
        return (self.outcomes >= 0) & ~np.isnan(self.scores)

    @property
    def controls(self) -> Floats:
        """Their scores, as they were given."""
        return self._sign * self.scores[self.is_used & (self.outcomes == 0)]

    @property
    def cases(self) -> Floats:
        """Their scores, as they were given."""
        return self._sign * self.scores[self.is_used & (self.outcomes == 1)]

    @property
    def _sign(self) -> int:
        return 1 if self.direction == "<" else -1

    def points_of(self, counts: ScoreCounts) -> tuple[Floats, Floats]:
        """The `points` that these counts would give."""
        return counts.points() if self.smoothing is None else self.smoothing.curve(counts)[:2]

    def area_of(self, counts: ScoreCounts, kind: AreaKind) -> float:
        """The area that they would give, as a proportion."""
        if self.smoothing is None:
            return counts.area() if kind.bounds is None else kind.under(*counts.points())
        curve: SmoothCurve = self.smoothing.curve(counts)
        return kind.under(*curve[:2]) if kind.bounds or curve.area is None else curve.area

    @override
    def points(self) -> tuple[Floats, Floats]:
        return self.points_of(self.counts)

    @cached_property
    def area(self) -> float:
        """The `auc` as a proportion."""
        return self.area_of(self.counts, self.area_kind)

    @property
    @override
    def auc(self) -> Auc:
        value = Auc(self.area * self.area_kind.top)
        value.roc = self
        return value

    @property
    @override
    def sensitivities(self) -> Floats:
        return super().sensitivities * self.area_kind.top

    @property
    @override
    def specificities(self) -> Floats:
        return super().specificities * self.area_kind.top

    @property
    @override
    def thresholds(self) -> Floats:
        if self.smoothing:
            raise AttributeError("A smoothed curve has no thresholds. Use the unsmoothed one.")
        return super().thresholds if self.direction == "<" else 0 - super().thresholds

    def with_area(self, **options: Unpack[AreaOptions]) -> "RocFit":
        """The same curve with the area that these arguments of `auc` ask for."""
        kind = AreaKind.read(self.area_kind.top, **options)
        curve = self if kind == self.area_kind else replace(self, area_kind=kind, _interval=None)
        if kind.is_corrected and np.isnan(curve.area):
            warn(
                "The curve is below the diagonal there, so the corrected partial area is NaN, as "
                "in R. Leave partial_auc_correct out."
            )
        return curve

    def smooth(
        self,
        method: str = "binormal",
        n: int = 512,
        bw: Any = "nrd0",
        density: Any = None,
        density_controls: Any = None,
        density_cases: Any = None,
        start: Any = None,
        start_controls: Any = None,
        start_cases: Any = None,
        *,
        adjust: float = 1,
        kernel: str = "gaussian",
        cut: float = 3,
        **parameters: Any,
    ) -> "RocFit":
        """Smooth the curve, like ``smooth`` in R's pROC.

        Parameters
        ----------
        method : {"binormal", "density", "fitdistr"}
            A line through the points' normal quantiles, a kernel density of each class, or a
            distribution that is fitted to each by maximum likelihood.
        n : int
            The number of points.
        bw, adjust, kernel, cut
            As in `density`. Both classes get the bandwidth that is chosen from all the scores.
        density, density_controls, density_cases : optional
            For both classes or for one. With "density": heights along a common grid, or a function
            that is called as `rl.density` is, with `n`, `from_`, `to`, `bw` and `kernel`. With
            "fitdistr": "normal", "lognormal", "exponential" or a function ``f(x, **parameters)``.
        start, start_controls, start_cases : dict, optional
            The first values of those parameters that are to be fitted.
        **parameters
            Further arguments of such a function.
        """
        method = checks.option(
            "method", method, ("binormal", "density", "fitdistr"), _OTHER_SMOOTHERS
        )
        given = {"density": density, "start": start}
        given |= {"density_controls": density_controls, "density_cases": density_cases}
        given |= {"start_controls": start_controls, "start_cases": start_cases}
        of_classes, n = class_densities(method, given, parameters), checks.whole("n", n, 2, 10**6)
        smoothing = Smoothing(
            method, n, bw, adjust, kernel, cut, of_classes, parameters, self._sign
        )
        findings = smoothing.curve(self.counts).findings
        warn_differs(findings)
        call = f"{self.call}.smooth({method!r})"
        return replace(self, smoothing=smoothing, _interval=None, findings=findings, call=call)

    @override
    def ci(self, level: float = 0.95) -> tuple[float, float]:
        """The limits of `ci_auc`."""
        lower, _, upper = self.interval(level)
        return lower, upper

    def check_variance(self) -> None:
        """Refuse a curve whose area has no standard error."""
        if min(self.n_cases, self.n_controls) < 2:
            raise SampleError(
                f"The curve has {self.n_cases} cases and {self.n_controls} controls. A standard "
                "error needs at least 2 of each."
            )

    def interval(self, level: float) -> AucInterval:
        """The same with the area between them: DeLong's if it applies, or else the bootstrap's."""
        margin = normal_quantile("level", level) * self.se
        if not self.is_plain:
            return bootstrap_interval(self, level, 2000, True, stream_for(None))
        limits = np.clip([self.area - margin, self.area, self.area + margin], 0, 1)
        return AucInterval.of(limits, level, "DeLong", self.area_kind)

    @override
    def area_text(self) -> str:
        name = "Partial AUC" if self.area_kind.bounds else "AUC"
        return f"{name} {self.auc:.1f}%" if self.percent else f"{name} {self.auc:.3f}"

    @override
    def tidy(self) -> pd.DataFrame:
        if self.smoothing is None:
            table = super().tidy()
            return table.assign(precision=table["precision"] * self.area_kind.top)
        return pd.DataFrame({"sensitivity": self.sensitivities, "specificity": self.specificities})

    @override
    def report(self) -> Report:
        if self.is_plain and not self.percent:
            return super().report()
        facts: dict[str, Any] = {"Cases": self.n_cases, "Controls": self.n_controls}
        if self.smoothing:
            facts["Smoothing"] = str(self.smoothing).strip()
        return Report("ROC curve", facts | {self.area_kind.label: self.area_kind.text(self.auc)})

    @override
    def __repr__(self) -> str:
        controls, cases = f"{self.n_controls} controls", f"{self.n_cases} cases"
        if self._names:
            response, predictor = self._names
            controls = f"{predictor} in {controls} ({response} {as_in_r(self.levels[0])})"
            cases = f"{cases} ({response} {as_in_r(self.levels[1])})"
        lines = [f"\nCall:\n{self.call}\n", f"Data: {controls} {self.direction} {cases}."]
        if self.smoothing:
            lines.append(f"Smoothing: {self.smoothing}")
        return "\n".join([*lines, *(repr(x) for x in (self.auc, self._interval) if x is not None)])


class RocOptions(AreaOptions, total=False):
    """The arguments of `roc` that follow the data."""

    levels: Sequence[Any] | None
    percent: bool
    na_rm: bool
    direction: str
    quiet: bool
    smooth: bool
    smooth_method: str
    smooth_n: int
    ci: bool
    plot: bool


@overload
def roc(
    formula: str, data: Any = None, *, subset: Any = None, **options: Unpack[RocOptions]
) -> RocFit | dict[str, RocFit]:
    frame = model_frame(formula, data, subset=subset, na_action="pass", can_skip_missing=True)
    response = frame.response
    if not response.is_factor:
        response = as_factor(response.name, response.values)
    curves = {
        each.name: replace(_curve(response, each, **options), has_formula=True)
        for each in frame.predictors
    }
    if len(curves) == 1:
        return curves.popitem()[1]
    return {
        name: replace(curve, call=f"roc(formula='{response.name} ~ {name}')")
        for name, curve in curves.items()
    }


@overload
def roc(
    response: Any = None,
    predictor: Any = None,
    controls: Any = None,
    cases: Any = None,
    **options: Unpack[RocOptions],
) -> RocFit:
    given = [each is not None for each in (response, predictor, controls, cases)]
    if given == [True, True, False, False]:
        classes = as_factor(describe(response, "response"), response)
        scores = paired("predictor", predictor, response, classes.values.size)
        return _curve(classes, as_column(describe(predictor, "predictor"), scores), **options)
    if given != [False, False, True, True]:
        raise TypeError("roc() needs response and predictor, or else controls and cases.")
    groups = _scores(as_column("controls", controls)), _scores(as_column("cases", cases))
    classes = as_factor("response", np.repeat([0, 1], [each.size for each in groups]))
    options["levels"] = 0, 1
    curve = _curve(classes, as_column("predictor", np.concatenate(groups)), **options)
    return replace(curve, _names=None)


@with_forms
def roc(*args: Any, **kwargs: Any) -> Any:
    """Build an ROC curve, like ``roc`` in R's pROC.

    Call it as ``roc(response, predictor)``, ``roc(formula, data)`` or ``roc(controls=, cases=)``.

    Parameters
    ----------
    response, predictor : sequence
        Each row's class, and its score: a number or an ordered factor.
    formula, data, subset
        As in `knn`. Several predictors give a dict of curves.
    controls, cases : sequence of float
        The scores of each class.
    levels : pair, optional
        The class of the controls, then that of the cases. The default is the first two levels, so
        the event is the second, where caret's is the first. Other rows are left out.
    percent : bool
        Whether the area, the rates and any limits are in percent.
    na_rm : bool
        Whether to leave out incomplete rows, which is the default, or to refuse them.
    direction : {"auto", "<", ">"}
        "<" if cases score higher. As in R, "auto" follows the medians, which makes a useless or
        backward score look better than it is. Give "<" for the probability of being a case.
    quiet : bool
        Whether to leave unsaid which levels and direction were chosen.
    smooth, smooth_method, smooth_n : optional
        Whether to call the result's `smooth`, and its `method` and `n`.
    partial_auc, partial_auc_focus, partial_auc_correct, allow_invalid_partial_auc_correct
        As in `auc`.
    ci, plot : bool
        Whether the printout includes `ci_auc`, and whether to draw the curve.

    Returns
    -------
    RocFit
        With fields `auc`, `sensitivities`, `specificities` and `thresholds`.

    Examples
    --------
    >>> curve = rl.roc("am ~ mpg", rl.data("mtcars"), levels=[0, 1], direction="<")
    >>> curve.auc
    Area under the curve: 0.83
    """
    of_formula, of_vectors = get_overloads(roc)
    form = of_formula if has_formula(args, kwargs) else of_vectors
    return call_form("roc", form, args, kwargs, UNSUPPORTED)


def _curve(
    response: Column,
    predictor: Column,
    levels: Sequence[Any] | None = None,
    percent: bool = False,
    na_rm: bool = True,
    direction: str = "auto",
    quiet: bool = False,
    smooth: bool = False,
    smooth_method: str = "binormal",
    smooth_n: int = 512,
    ci: bool = False,
    plot: bool = False,
    **area: Unpack[AreaOptions],
) -> RocFit:
    direction = checks.option("direction", direction, ("auto", "<", ">"))
    control, case = _two_levels(response, levels)
    labels = response.levels[control], response.levels[case]
    scores = _scores(predictor)
    if not checks.flag("na_rm", na_rm):
        check_complete(repr(response.name), response.values)
        check_complete(repr(predictor.name), scores)
    if np.isinf(scores).any():
        raise ValueError(f"{predictor.name!r} has infinite values. Drop them, or give its ranks.")
    outcome_of_level = np.full(len(response.levels) + 1, -1, np.int8)
    outcome_of_level[[control, case]] = 0, 1
    outcomes = outcome_of_level[response.codes]
    known = (outcomes >= 0) & ~np.isnan(scores)
    used = slice(None) if known.all() else known
    counts = ScoreCounts.of(outcomes[used] == 1, scores[used])

    messages = []
    if levels is None:
        messages.append("Setting levels: control = {}, case = {}".format(*map(as_in_r, labels)))
    if direction == "auto":
        medians = [_median(counts.scores, each) for each in (counts.controls, counts.cases)]
        direction = "<" if medians[0] <= medians[1] else ">"
        messages.append(f"Setting direction: controls {direction} cases")
    if messages and not (checks.flag("quiet", quiet) or is_quiet()):
        print(*messages, sep="\n", file=sys.stderr)
    if direction == ">":
        negated = read_only(-counts.scores[::-1])
        counts = ScoreCounts(negated, counts.cases[::-1], counts.controls[::-1])
    signed = scores.copy() if direction == "<" else -scores
    names = response.name, predictor.name
    whole = AreaKind(100 if checks.flag("percent", percent) else 1)
    curve = RocFit(counts, labels[1], labels, direction, outcomes, signed, names, whole)
    if checks.flag("smooth", smooth):
        curve = curve.smooth(smooth_method, smooth_n)
    curve = curve.with_area(**area)
    if checks.flag("ci", ci):
        curve = replace(curve, _interval=curve.interval(0.95))
    if checks.flag("plot", plot):
        curve.plot()
    return curve


def _scores(predictor: Column) -> Floats:
    return predictor.values + 1 if predictor.kind == "ordered" else numeric(predictor).values


def _two_levels(response: Column, levels: Sequence[Any] | None) -> tuple[int, int]:
    """The positions of the controls' level and of the cases'."""
    known = response.levels
    if levels is None:
        if len(known) < 2:
            raise ValueError(
                f"{response.name!r} has {len(known)} of the two classes that it needs."
            )
        if len(known) > 2:
            warn(
                f"{response.name!r} has {len(known):,} levels, and only {listed(known[:2])} are "
                "compared. Choose two with levels=, and give the response before the predictor."
            )
        return 0, 1
    positions = match_labels(levels, known).tolist() if np.ndim(levels) == 1 else []
    if len(positions) != 2 or min(positions) < 0 or positions[0] == positions[1]:
        raise ValueError(
            f"levels={shown(levels)} cannot be used. Give the controls' class and then the "
            f"cases', from {listed(known)}."
        )
    return positions[0], positions[1]


def _median(values: Floats, counts: Ints) -> float:
    ends = counts.cumsum()
    return values[np.searchsorted(ends, [(ends[-1] - 1) // 2, ends[-1] // 2], "right")].mean()
