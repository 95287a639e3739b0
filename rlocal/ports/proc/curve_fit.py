"""The result of ``roc``."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Array, Bools, Floats
from rlocal._support.messages import SampleError, warn, warn_differs
from rlocal.evaluation.roc_curve import Roc, ScoreCounts, normal_quantile
from rlocal.models.report import Report
from rlocal.ports.printed_tables import as_in_r
from rlocal.ports.proc.area_kinds import AreaKind, AreaOptions, Auc, AucInterval
from rlocal.ports.proc.resampled_areas import bootstrap_interval
from rlocal.ports.proc.smoothing import SmoothCurve, Smoothing, class_densities
from rlocal.random.stream import stream_for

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
