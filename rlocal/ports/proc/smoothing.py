"""pROC's smooth ROC curves."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rlocal._support.arrays import Floats
from rlocal._support.findings import Findings
from rlocal._support.messages import SampleError, quietly, shown
from rlocal.evaluation.roc_areas import Binormal
from rlocal.evaluation.roc_curve import ScoreCounts
from rlocal.frames.columns.vectors import complete_numbers
from rlocal.ports.proc.fitted_densities import fitted_density
from rlocal.ports.stats.densities import density


class SmoothCurve(NamedTuple):
    """Its points from corner to corner, and its whole area if that has a formula."""

    specificities: Floats
    sensitivities: Floats
    area: float | None = None
    findings: Findings = ()


class ClassDensity(NamedTuple):
    """One class's `density` and `start`, and the `name` of the argument that gave the first."""

    name: str
    density: Any
    start: Mapping[str, float] | None


class Smoothing(NamedTuple):
    """The arguments of `RocFit.smooth`. The `sign` restores scores that a direction has negated."""

    method: str
    n: int
    bw: Any
    adjust: float
    kernel: str
    cut: float
    of_classes: tuple[ClassDensity, ClassDensity]  # the cases', and then the controls'
    parameters: Mapping[str, Any]
    sign: int

    def __str__(self) -> str:
        if self.method != "density":
            return f"{self.method} "
        return f"density (bandwidth: {self.bw}; adjust: {self.adjust:g})"

    @property
    def has_given_heights(self) -> bool:
        """Whether a class's density is numbers, which no resample would change."""
        return any(np.ndim(each.density) for each in self.of_classes)

    def curve(self, counts: ScoreCounts) -> SmoothCurve:
        """The smooth curve of these scores."""
        if self.method == "binormal":
            model = Binormal.of(*counts.seen().points())
            se: Floats = np.linspace(0, 1, self.n)[::-1]
            return SmoothCurve(np.r_[0, model.specificities(se), 1], np.r_[1, se, 0], model.area())
        groups = [self.sign * counts.scores.repeat(n) for n in (counts.cases, counts.controls)]
        classes, pooled = zip(groups, self.of_classes, strict=True), np.concatenate(groups)
        findings: Findings = ()
        if self.method == "fitdistr":
            grid = np.linspace(pooled.min(), pooled.max(), self.n)
            heights = [fitted_density(x, grid, *each, self.parameters) for x, each in classes]
        else:
            with quietly():
                whole = density(pooled, self.bw, self.adjust, cut=self.cut)
                options = {"n": self.n, "from_": whole.x[0], "to": whole.x[-1], "bw": whole.bw}
                estimates = [self._estimate(x, each, options) for x, each in classes]
            heights = [getattr(each, "y", each) for each in estimates]
            findings = tuple(f for each in estimates for f in getattr(each, "findings", ()))
        cases, controls = map(_checked, self.of_classes, heights)
        if cases.size != controls.size:
            raise ValueError(
                f"The cases' density has {cases.size} heights, and the controls' {controls.size}. "
                "Give both at the same points."
            )
        places = np.arange(cases.size, dtype=float)
        sp, se = ScoreCounts(places, cases[:: self.sign], controls[:: self.sign]).points()
        return SmoothCurve(np.r_[0, sp], np.r_[1, se], findings=tuple(dict.fromkeys(findings)))

    def _estimate(self, x: Floats, given: ClassDensity, options: dict[str, Any]) -> Any:
        function = density if given.density is None else given.density
        if not callable(function):
            return function
        return function(x, kernel=self.kernel, **options, **self.parameters)


def _checked(given: ClassDensity, heights: Any) -> Floats:
    values = complete_numbers(given.name, heights)
    if values.size < 2 or values.min() < 0:
        raise ValueError(
            f"{given.name} gives {shown(heights)}. Give heights along a grid, none negative."
        )
    if not values.any():
        raise SampleError("A class's density is 0 all along the grid. Give a larger n.")
    return values


def class_densities(
    method: str, arguments: Mapping[str, Any], parameters: Mapping[str, Any]
) -> tuple[ClassDensity, ClassDensity]:
    """From `density` and `start`, and their forms that end in ``_cases`` or ``_controls``."""
    given = {name: value for name, value in arguments.items() if value is not None}
    uses = {"binormal": (), "density": ("density",), "fitdistr": ("density", "start")}[method]
    if unused := [name for name in given if not name.startswith(uses)]:
        raise ValueError(f"{unused[0]}= is not for method={method!r}. Give method='fitdistr'.")
    if parameters and not any(map(callable, given.values())):
        raise TypeError(
            f"smooth() has no argument {min(parameters)!r}. Further arguments are only for a "
            "function that is given as density=."
        )

    def of(group: str) -> ClassDensity:
        name = f"density_{group}" if f"density_{group}" in given else "density"
        value, start = given.get(name), given.get(f"start_{group}", given.get("start"))
        if method == "density" and isinstance(value, str):
            raise ValueError(f"{name}={value!r} is a family. Give method='fitdistr' as well.")
        if method == "density" and not (value is None or callable(value)):
            value = complete_numbers(name, value).copy()
        return ClassDensity(name, value, start)

    return of("cases"), of("controls")
