"""The choice of a smoothing spline's lambda, and its model. See `smoothing_spline.py`."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from typing_extensions import override

from rlocal._support.arrays import Floats
from rlocal._support.findings import Finding, Findings
from rlocal._support.messages import SampleError
from rlocal._support.progress import progress
from rlocal.bandwidths import brent
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models.model import Regressor, Specification
from rlocal.regression.banded_plots import PlotsBands
from rlocal.regression.smoothing_spline import Spline, SplineProblem

USUAL_SPAR = 1.5
USUAL_SPARS = -USUAL_SPAR, USUAL_SPAR
_STRAIGHT = 100  # a lambda, for each row, that leaves only a line
MATERIAL_DF = 0.5


@dataclass(frozen=True)
class SmootherThanSearched(Finding):
    """The usual range of spar stops at `df` degrees of freedom, short of the best fit."""

    df: float


class Search(NamedTuple):
    """The best `spar` and its `score`, and the last of the splines tried, which is next to it.

    `lowest` is the least spar that was tried.
    """

    spar: float
    score: float
    spline: Spline
    n_tried: int
    lowest: float = math.nan


def search(
    problem: SplineProblem,
    criterion: Callable[[Spline], float],
    spars: tuple[float, float],
    precision: float,
) -> Search:
    """Minimise a criterion over spar, by Brent's method."""
    scores: dict[float, float] = {}
    last: list[Spline] = []

    def score(spar: float) -> float:
        last[:] = [problem.fit(problem.lambda_at(spar))]
        scores[spar] = criterion(last[0])
        bar.update()
        return scores[spar]

    with progress(0, "Smoothing parameter", "fit") as bar:
        spar = brent.minimize(score, *spars, tol=precision)
    return Search(spar, scores[spar], last[0], len(scores), min(scores))


@dataclass(frozen=True)
class SmoothingSpline(Specification):
    """A smoothing spline in one predictor, set by `lambda_`, `spar`, `df`, or else by CV or GCV.

    Attributes
    ----------
    width : float or None
        The range of x that `lambda_` takes as 1, if not that of the rows being fitted.
    n_knots : float or None
        The most knots. Infinity is one at each distinct x.
    df_offset, penalty : float
        GCV charges the fit ``df_offset + penalty * df`` degrees of freedom.
    tolerance : float or None
        Values of x that round to the same multiple of this are tied.
    spars : (float, float) or None
        The range to search, if not -1.5 to 1.5 and then on while the criterion falls.
    precision : float
        That of the search, in spar.
    """

    df: float | None = None
    spar: float | None = None
    lambda_: float | None = None
    width: float | None = None
    leaves_one_out: bool = False
    n_knots: float | None = None
    df_offset: float = 0
    penalty: float = 1
    tolerance: float | None = None
    spars: tuple[float, float] | None = None
    precision: float = 1e-4

    def criterion(self, spline: Spline) -> float:
        """What the choice of spar minimises."""
        if self.df is not None:
            return 3 + (self.df - spline.df) ** 2
        if self.leaves_one_out:
            return spline.cv()
        return spline.gcv(self.df_offset + self.penalty * spline.df)

    @override
    def fit(self, frame: ModelFrame) -> "SplineModel":
        x, y = frame.single_predictor(), frame.numeric_response()
        weights = np.ones(x.size) if frame.weights is None else frame.weights
        problem = SplineProblem(x, y, weights, self.n_knots, self.tolerance)
        if self.lambda_ is not None:
            spline = problem.fit(
                self.lambda_ * ((self.width or problem.width) / problem.width) ** 3
            )
        elif self.spar is not None:
            spline = problem.fit(problem.lambda_at(self.spar))
        else:
            best, findings = self._choose(problem)
            return SplineModel(frame, best, specification=self, findings=findings)
        spar = math.nan if self.spar is None else self.spar
        given = Search(spar, self.criterion(spline), spline, 0)
        return SplineModel(frame, given, specification=self)

    def _choose(self, problem: SplineProblem) -> tuple[Search, Findings]:
        if self.df is not None and self.df > (size := problem.points.x.size):
            raise SampleError(
                f"df={self.df:g} cannot be used, as x has {size} distinct values. Give no more."
            )
        usual = search(problem, self.criterion, self.spars or USUAL_SPARS, self.precision)
        if self.spars:
            return usual, ()
        df, straight = usual.spline.df, problem.spar_at(_STRAIGHT * problem.n)
        # Where x is skewed, its closest knots set r, and the largest usual spar smooths little.
        if usual.spar > USUAL_SPAR - 0.01 and df > 2 + MATERIAL_DF and straight > USUAL_SPAR:
            further = search(problem, self.criterion, (USUAL_SPAR, straight), self.precision)
            if further.score < usual.score and further.spline.df < df - MATERIAL_DF:
                n_tried = usual.n_tried + further.n_tried
                return further._replace(n_tried=n_tried, lowest=usual.lowest), (
                    SmootherThanSearched(df),
                )
        return usual, ()


@dataclass(frozen=True, eq=False, repr=False)
class SplineModel(PlotsBands, Regressor):
    """A smoothing spline, and the `search` that chose it."""

    search: Search
    specification: SmoothingSpline = field(kw_only=True)

    @property
    @override
    def tuned_specification(self) -> SmoothingSpline:
        spline = self.search.spline
        return replace(
            self.specification,
            df=None,
            spar=None,
            lambda_=spline.lambda_,
            width=spline.problem.width,
        )

    @override
    def predict_mean(self, rows: Rows) -> Floats:
        return self.derivative(rows, 0)

    @override
    def predict_gradient(self, rows: Rows, position: int) -> Floats:
        """The spline's slope."""
        return self.derivative(rows, 1)

    def derivative(self, rows: Rows, order: int) -> Floats:
        """The spline's derivative of an order from 0 to 3."""
        return self.search.spline.estimate(rows.single_predictor(), order)

    def smoother_weights(self, rows: Rows) -> Floats:
        """The weight of each training row's response in the fit at each of `rows`."""
        return self.search.spline.weights(rows.single_predictor())

    def standard_errors(self, rows: Rows, order: int = 0) -> Floats:
        """The robust standard error of the spline or a derivative, for the chosen lambda."""
        spline = self.search.spline
        return spline.errors(self.frame.response.values, rows.single_predictor(), order)

    @override
    def leave_one_out_residuals(self) -> Floats | None:
        spline = self.search.spline
        if spline.leverages.max() > 1 - 1e-6:
            return None
        return spline.left_out_residuals(self.frame.response.values)
