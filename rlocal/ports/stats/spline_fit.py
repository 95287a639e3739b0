"""The results of ``smooth.spline`` and ``supsmu``."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.messages import UnsupportedError
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.models.standard_errors import wants_errors
from rlocal.ports.smooth_curve import SmoothCurve
from rlocal.regression.spline_model import SmoothingSpline, SplineModel
from rlocal.regression.super_smoother import SuperSmootherModel

_SET_THE_PENALTY = frozenset({"df", "spar", "lambda_"})


class BSplines(NamedTuple):
    """The `coef` of `nk` cubic B-splines in (x - `min`) / `range`, and the `knot` sequence."""

    knot: Floats
    nk: int
    min: float
    range: float
    coef: Floats


@dataclass(frozen=True, eq=False, repr=False)
class SuperCurve(SmoothCurve, SuperSmootherModel):
    """The result of `supsmu`."""

    @override
    def predict(self, newdata: Any = None, se: bool = False, *, se_fit: bool = False) -> pd.Series:
        """The curve at each point of `newdata`, or at the training rows."""
        if wants_errors(se, se_fit):
            raise UnsupportedError(
                "supsmu has no formula for standard errors. Use boot(fit, 999, newdata).se, which "
                "allows for the choice of spans, or fit.bands(newdata)."
            )
        return super().predict(newdata)

    @override
    def report(self) -> Report:
        report = super().report()
        return replace(
            report, facts={**report.facts, "Observations": self.data_facts()["Observations"]}
        )


@dataclass(frozen=True, eq=False, repr=False)
class SmoothSpline(SmoothCurve, SplineModel):
    """The result of `smooth_spline`.

    Attributes
    ----------
    x, y : ndarray
        The distinct values of the predictor in order, and the fit at each.
    """

    specification: SmoothingSpline = field(kw_only=True)

    @property
    def df(self) -> float:
        """The equivalent degrees of freedom, which are the sum of `lev`."""
        return self.search.spline.df

    @property
    def spar(self) -> float:
        """The smoothing parameter. It is missing if `lambda_` was given."""
        return self.search.spar

    @property
    def lambda_(self) -> float:
        """The penalty's weight, for the predictor mapped onto [0, 1]."""
        return float(self.search.spline.lambda_)

    @property
    def lev(self) -> Floats:
        """The leverage of each `x`."""
        return self.search.spline.leverages

    @property
    def w(self) -> Floats:
        """The total weight at each `x`."""
        return self.search.spline.problem.points.weights.copy()

    @property
    def yin(self) -> Floats:
        """The mean response at each `x`, or 0 where it has no weight."""
        problem = self.search.spline.problem
        return np.where(self.w > 0, problem.level + problem.points.y, 0)

    @property
    def tol(self) -> float:
        """The distance within which values of `x` were tied."""
        return self.search.spline.problem.points.tolerance

    @property
    def fit(self) -> BSplines:
        """The spline as a sum of B-splines."""
        problem, solution = self.search.spline.problem, self.search.spline.solution
        coefficients = problem.level + solution.coefficients[:-3]
        knots = np.pad(problem.knots, 3, "edge")
        return BSplines(knots, coefficients.size, float(self.x[0]), problem.width, coefficients)

    @property
    def pen_crit(self) -> float:
        """The weighted sum of squares of `yin` about `y`."""
        return self.search.spline.lack_of_fit

    @property
    def crit(self) -> float:
        """The criterion that the search minimised."""
        return self.search.score

    @property
    def cv_crit(self) -> float:
        """The GCV score, or with ``cv=True`` the mean squared error of leaving out single rows."""
        spline, settings = self.search.spline, self.specification
        problem = spline.problem
        if settings.leaves_one_out:
            residuals = spline.left_out_residuals(self.frame.response.values)
            return float(np.average(residuals**2, weights=problem.row_weights))
        # R counts the rows of weight 0 here, though not in its search.
        charged = settings.df_offset + settings.penalty * self.df
        return spline.gcv(charged * problem.n / len(self.frame))

    @override
    def predict(
        self,
        newdata: Any = None,
        deriv: int = 0,
        *,
        x: Any = None,
        se: bool = False,
        se_fit: bool = False,
    ) -> pd.Series | pd.DataFrame:
        """The fit or a derivative, which is the ``y`` of R's ``predict``.

        Parameters
        ----------
        newdata, x : sequence or DataFrame, optional
            Either gives the points. The default is the training rows, in the data's order. Beyond
            the data, the fit is a line.
        deriv : {0, 1, 2, 3}
        se, se_fit : bool
            Either gives a DataFrame of the `fit` and its robust standard error, `se_fit`. That
            leaves out the fit's bias and the choice of the penalty.
        """
        if x is not None and newdata is not None:
            raise TypeError("x= is R's name for newdata. Give only one of them.")
        rows = self.rows_of(newdata if x is None else x)
        order = checks.whole("deriv", deriv, 0, 3)
        response, values = self.frame.response, self.derivative(rows, order)
        fit = pd.Series(
            values if order else response.restored(values), rows.index, name=response.name
        )
        if not wants_errors(se, se_fit):
            return fit
        errors = np.where(fit.isna(), np.nan, self.standard_errors(rows, order))
        return pd.DataFrame({"fit": fit.array, "se_fit": errors}, rows.index)

    @override
    def outdated_by(self, changes: Mapping[str, Any]) -> Collection[str]:
        return _SET_THE_PENALTY if _SET_THE_PENALTY & changes.keys() else ()

    @override
    def plot(self, ax: Any = None, *, bands: Any = None, **style: Any) -> Any:
        """Draw the spline over the data, with 95% bands for the true function, as `lowess` does."""
        spline = self.search.spline
        knots = self.x[0] + spline.problem.knots[1:-1] * spline.problem.width
        x = np.union1d(np.linspace(self.x[0], self.x[-1], 400), knots)
        return SmoothCurve.plot(replace(self, x=x, y=spline.estimate(x)), ax, bands=bands, **style)

    def _facts(self) -> dict[str, str]:
        weighted = "" if self.frame.weights is None else "weighted "
        score = "PRESS(l.o.o. CV)" if self.specification.leaves_one_out else "GCV"
        return {
            "Equivalent Degrees of Freedom (Df)": layout.number(self.df),
            f"Penalized Criterion ({weighted}RSS)": layout.number(self.pen_crit),
            score: layout.number(self.cv_crit),
        }

    def _penalties(self) -> dict[str, str]:
        spar = "NA" if math.isnan(self.spar) else layout.number(self.spar)
        return {"spar": spar, "lambda": layout.number(self.lambda_)}

    @override
    def __repr__(self) -> str:
        penalties = "".join(f"  {name}= {value}" for name, value in self._penalties().items())
        steps = f" ({self.search.n_tried} iterations)" if self.search.n_tried else ""
        facts = (f"{name}: {value}" for name, value in self._facts().items())
        return "\n".join(["Call:", self.call, "", f"Smoothing Parameter{penalties}{steps}", *facts])

    @override
    def report(self) -> Report:
        report = super().report()
        return replace(report, facts={**report.facts, **self._penalties(), **self._facts()})
