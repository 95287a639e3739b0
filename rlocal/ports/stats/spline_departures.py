"""Where ``smooth_spline`` and ``supsmu`` differ from R, and the words for it."""

from dataclasses import dataclass

import numpy as np
from typing_extensions import override

from rlocal._engine.splines import b_splines
from rlocal._support.arrays import EPSILON
from rlocal._support.findings import Findings, wording
from rlocal.regression.smoothing_spline import Spline
from rlocal.regression.spline_model import (
    USUAL_SPAR,
    USUAL_SPARS,
    Search,
    SmootherThanSearched,
    SmoothingSpline,
    SplineModel,
    search,
)
from rlocal.regression.super_smoother import LoneAmongTies, Weightless

_NUDGE = 1e-11
_MATERIAL = 2e-3  # of the interquartile range of y
_MISJUDGED_LEVERAGE = (
    "R misjudges the leverage of an x that is isolated or nearly interpolated, which can lead its "
    "cross-validation to another curve. rlocal's leverages keep their digits."
)


def reconciled(fit: SplineModel) -> tuple[Search, Findings]:
    """The search to report, which is R's unless that goes astray, and how the fit departs."""
    ours, specification = fit.search, fit.specification
    problem = ours.spline.problem
    findings = fit.findings or _lost_digits(ours.spline)
    if not ours.n_tried:
        return ours, findings
    roughest = problem.fit(problem.lambda_at(ours.lowest))
    probe, room = _InR.of(roughest, 0), _room(roughest, specification)
    if abs(probe.nudge) + probe.rounding < 1e-8 * room:
        return ours, findings

    y = fit.frame.response.values
    spread = np.ptp(np.quantile(y, [0.25, 0.75])) or np.ptp(y)

    def as_in_r(sign: float) -> Search:
        found = search(
            problem,
            lambda spline: specification.criterion(_InR.of(spline, sign)),
            specification.spars or USUAL_SPARS,
            specification.precision,
        )
        exact = specification.criterion(problem.fit(problem.lambda_at(found.spar)))
        return found._replace(score=exact)

    def is_apart(one: Search, other: Search) -> bool:
        gap = abs(one.spline.residuals - other.spline.residuals).max()
        return bool(gap > _MATERIAL * spread)

    theirs = as_in_r(0)
    if findings:
        is_stopped = theirs.spar > USUAL_SPAR - 0.01
        is_misled = is_apart(ours, theirs) and not is_stopped
        return ours, (_MISJUDGED_LEVERAGE, *findings) if is_misled else findings
    # R may take another path, to a minimum that is just as good.
    kept = ours if is_apart(ours, theirs) and theirs.score > ours.score else theirs
    rounded = [as_in_r(-1), as_in_r(1)] if probe.rounding > 1e-4 * room else []
    if strays := [each for each in (theirs, *rounded) if is_apart(kept, each)]:
        return min(kept, *strays, key=lambda each: each.score), (_MISJUDGED_LEVERAGE,)
    return kept, _lost_digits(kept.spline)


@dataclass(frozen=True, eq=False)
class _InR(Spline):
    """A spline with the errors of R's leverages. The `sign` of its rounding cannot be known."""

    sign: float

    @classmethod
    def of(cls, spline: Spline, sign: float) -> "_InR":
        return cls(spline.problem, spline.lambda_, spline.solution, sign)

    @property
    def nudge(self) -> float:
        """R takes the last point's leverage a little to its left."""
        problem = self.problem
        forms = self.solution.quadratic_forms(b_splines(problem.knots, np.array([1 - _NUDGE, 1])))
        return float(problem.points.weights[-1] * (forms[0] - forms[1]))

    @property
    def rounding(self) -> float:
        """The usual size of the error in R's degrees of freedom, from rounding B'WB."""
        size = self.problem.knots.size + 2
        inverse_diagonal = (self.solution.roots[:size, 0] ** 2).sum(axis=1)
        return float(
            EPSILON / 2 * self.problem.data.rows.column_squares()[:size] @ inverse_diagonal
        )

    @property
    @override
    def df(self) -> float:
        return super().df + self.nudge + (self.sign and self.sign * self.rounding)

    @override
    def cv(self) -> float:
        leverages, weights = self.leverages, self.problem.points.weights
        leverages[leverages.argmax()] += self.sign and self.sign * self.rounding
        leverages[-1] += self.nudge
        left_out = self.residuals / np.maximum(abs(1 - leverages), 1e-16)
        return float(weights @ left_out**2 / weights.size)


def _room(spline: Spline, specification: SmoothingSpline) -> float:
    """The amount beside which the criterion feels an error in the leverages."""
    if specification.leaves_one_out and specification.df is None:
        return float(1 - spline.leverages.max())
    return spline.problem.n - spline.df


def _lost_digits(spline: Spline) -> Findings:
    """R adds the penalty to B'WB, whose digits are lost if it is far the larger."""
    problem = spline.problem
    if spline.lambda_ * problem.penalty.column_squares().max() < 1e12 * problem.n:
        return ()
    return (
        "The penalty is so heavy, for the closest knots, that R's equations lose their digits, and "
        "it gives a wrong curve or a constant. rlocal solves them by rotations, which do not.",
    )


@wording
def _smoother_than_searched(finding: SmootherThanSearched) -> str:
    return (
        f"R's search stops at spar=1.5, which on these x still leaves {finding.df:.3g} degrees of "
        "freedom. rlocal searches on. Give spar=1.5 for R's curve."
    )


@wording
def _lone_among_ties(finding: LoneAmongTies) -> str:
    return (
        "A row's neighbours all share one other x, so its cross-validated residual is 0 / 0. Here "
        "R divides one rounding error by another, which can move its curve. rlocal takes the "
        "previous row's residual, as R does elsewhere."
    )


@wording
def _weightless(finding: Weightless) -> str:
    return (
        "Some tied or neighbouring rows all have weight 0, and R takes their fit to be 0. rlocal "
        "gives those rows equal weights."
    )
