"""Where ``smooth_spline`` and ``supsmu`` differ from R, and the words for it."""

import numpy as np

from rlocal._engine.splines import b_splines
from rlocal._support.findings import Findings, wording
from rlocal.regression.smoothing_spline import Spline
from rlocal.regression.spline_model import (
    MATERIAL_DF,
    USUAL_SPAR,
    SmootherThanSearched,
    SplineModel,
    search,
)
from rlocal.regression.super_smoother import LoneAmongTies, Weightless

_FIRST_SPAR = -0.354  # where the search starts
_NUDGE = 1e-11


def departures_of(fit: SplineModel) -> Findings:
    """A spline's own findings, and those that come of R's arithmetic."""
    return fit.findings + _lost_leverage(fit) + _lost_digits(fit.search.spline)


def _lost_leverage(fit: SplineModel) -> Findings:
    """R takes the last point's leverage a little to its left, which matters if that is nearly 1."""
    specification, problem = fit.specification, fit.search.spline.problem
    if not (fit.search.n_tried and specification.leaves_one_out) or specification.df:
        return ()
    if problem.fit(problem.lambda_at(_FIRST_SPAR)).leverages.max() < 1 - 1000 * _NUDGE:
        return ()
    last, weights = b_splines(problem.knots, np.array([1 - _NUDGE])), problem.points.weights

    def criterion(spline: Spline) -> float:
        nudged = np.append(
            spline.leverages[:-1], weights[-1] * spline.solution.quadratic_forms(last)
        )
        return float(weights @ (spline.residuals / np.maximum(abs(1 - nudged), 1e-16)) ** 2)

    theirs = search(problem, criterion, -USUAL_SPAR, USUAL_SPAR).spline
    if theirs.df < fit.search.spline.df + MATERIAL_DF:
        return ()
    return (
        "An x is so isolated that R misjudges its leverage, which leads its cross-validation to "
        "a far rougher curve. rlocal's leverages keep their digits.",
    )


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
