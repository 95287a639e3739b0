"""Where ``smooth_spline`` and ``supsmu`` differ from R, and the words for it."""

import numpy as np

from rlocal._engine.splines import b_splines
from rlocal._support.findings import Findings, wording
from rlocal.regression.smoothing_spline import Spline, SplineProblem
from rlocal.regression.spline_model import (
    MATERIAL_DF,
    USUAL_SPAR,
    Search,
    SmootherThanSearched,
    SplineModel,
    search,
)
from rlocal.regression.super_smoother import LoneAmongTies, Weightless

_NUDGE = 1e-11
_MISJUDGED_LEVERAGE = (
    "An x is so isolated that R misjudges its leverage, which leads its cross-validation to a "
    "rougher curve. rlocal's leverages keep their digits."
)


def reconciled(fit: SplineModel) -> tuple[Search, Findings]:
    """The search to report, which is R's unless that goes astray, and how the fit departs."""
    ours, specification = fit.search, fit.specification
    findings = fit.findings or _lost_digits(ours.spline)
    if not (ours.n_tried and specification.leaves_one_out) or specification.df:
        return ours, findings
    theirs = _nudged_search(ours.spline.problem)
    if abs(theirs.spar - ours.spar) < 0.001 and not findings:
        return theirs, ()
    is_rougher = theirs.spar < USUAL_SPAR - 0.01 and theirs.spline.df > ours.spline.df + MATERIAL_DF
    return ours, (_MISJUDGED_LEVERAGE, *findings) if is_rougher else findings


def _nudged_search(problem: SplineProblem) -> Search:
    """R takes the last point's leverage a little to its left, which matters if that is nearly 1."""
    last, weights = b_splines(problem.knots, np.array([1 - _NUDGE])), problem.points.weights

    def criterion(spline: Spline) -> float:
        nudged = np.append(
            spline.leverages[:-1], weights[-1] * spline.solution.quadratic_forms(last)
        )
        left_out = spline.residuals / np.maximum(abs(1 - nudged), 1e-16)
        return float(weights @ left_out**2 / weights.size)

    return search(problem, criterion, -USUAL_SPAR, USUAL_SPAR)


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
