"""pROC's smooth ROC curves."""

from typing import Any, NamedTuple

import numpy as np

from rlocal._support.arrays import Floats
from rlocal._support.findings import Findings
from rlocal._support.messages import quietly
from rlocal.evaluation.roc_areas import Binormal
from rlocal.evaluation.roc_curve import ScoreCounts
from rlocal.ports.stats.densities import density


class SmoothCurve(NamedTuple):
    """Its points from corner to corner, and its whole area if that has a formula."""

    specificities: Floats
    sensitivities: Floats
    area: float | None = None
    findings: Findings = ()


class Smoothing(NamedTuple):
    """The arguments of `RocFit.smooth`."""

    method: str
    n: int
    bw: Any
    adjust: float
    kernel: str
    cut: float

    def __str__(self) -> str:
        if self.method == "binormal":
            return "binormal "
        return f"density (bandwidth: {self.bw}; adjust: {self.adjust:g})"

    def curve(self, counts: ScoreCounts) -> SmoothCurve:
        """The smooth curve of these scores."""
        if self.method == "binormal":
            is_seen = counts.cases + counts.controls > 0
            model = Binormal.of(*ScoreCounts(*(each[is_seen] for each in counts)).points())
            se: Floats = np.linspace(0, 1, self.n)[::-1]
            return SmoothCurve(np.r_[0, model.specificities(se), 1], np.r_[1, se, 0], model.area())
        groups = [counts.scores.repeat(each) for each in (counts.cases, counts.controls)]
        with quietly():
            pooled = density(np.concatenate(groups), self.bw, self.adjust, cut=self.cut)
            grid: Any = {"n": self.n, "from_": pooled.x[0], "to": pooled.x[-1]}
            cases, controls = (density(x, pooled.bw, kernel=self.kernel, **grid) for x in groups)
        sp, se = ScoreCounts(cases.x, cases.y, controls.y).points()
        findings = tuple(dict.fromkeys((*cases.findings, *controls.findings)))
        return SmoothCurve(np.r_[0, sp], np.r_[1, se], findings=findings)
