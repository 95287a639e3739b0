"""``ksmooth`` and ``lowess``, as R's stats package has them."""

from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.findings import wording
from rlocal._support.interface import public
from rlocal._support.messages import warn_differs
from rlocal.bandwidths.lengths import positive_length
from rlocal.frames.columns.column import conform
from rlocal.frames.columns.tables import as_series, as_table
from rlocal.frames.columns.vectors import complete_numbers
from rlocal.ports.kernsmooth.plug_in import checked_range
from rlocal.ports.smooth_curve import SmoothCurve, frame_of_pairs
from rlocal.regression.local_constant import LocalConstant, LocalConstantModel
from rlocal.regression.lowess_smoother import LinesInterpolate, Lowess, LowessModel
from rlocal.regression.standard_errors import PredictsErrors

_NORMAL_SD = 0.3706506  # puts the quartiles at a quarter of the bandwidth
_MOST_POINTS = 10**8


@dataclass(frozen=True, eq=False, repr=False)
class KernelCurve(SmoothCurve, PredictsErrors, LocalConstantModel):
    """The result of `ksmooth`."""


@dataclass(frozen=True, eq=False, repr=False)
class LowessCurve(SmoothCurve, PredictsErrors, LowessModel):
    """The result of `lowess`."""


@public()
def ksmooth(
    x: Any,
    y: Any,
    kernel: str = "box",
    bandwidth: float = 0.5,
    range_x: Any = None,
    n_points: int | None = None,
    x_points: Any = None,
) -> KernelCurve:
    """The Nadaraya-Watson smoother, like R's ``ksmooth``.

    The fit at t is the weighted mean sum(K(x - t) y) / sum(K(x - t)), for a kernel K.

    Parameters
    ----------
    x, y : sequence of float
        The data, none missing.
    kernel : {"box", "normal"}
    bandwidth : float
        As in R, four times the kernel's upper quartile: the box's full width, or 2.7 times the
        normal kernel's sd.
    range_x : (float, float), optional
        The ends of the curve. The default is the range of `x`.
    n_points : int, optional
        The number of evenly spaced points. The default is that of `x`, and at least 100.
    x_points : sequence of float, optional
        The points themselves. As in R, they come back sorted.

    Returns
    -------
    SmoothCurve
        With fields `x` and `y`. A point without data in its window is missing. `predict`
        gives the same mean at any point.

    References
    ----------
    Nadaraya, E. A. (1964). On estimating regression. *Theory of Probability and Its Applications*,
    9, 141-142.

    Watson, G. S. (1964). Smooth regression analysis. *Sankhya A*, 26, 359-372.

    Examples
    --------
    >>> rl.ksmooth([1, 2, 3, 10], [2, 4, 9, 0], bandwidth=2, x_points=[2, 6]).y
    array([ 5., nan])
    """
    kernel = checks.option("kernel", kernel, ("box", "normal"))
    bandwidth = positive_length("bandwidth", bandwidth)
    if y is None:
        raise ValueError("ksmooth() needs y. For the density of x, use density().")
    frame, pairs = frame_of_pairs(x, y)
    predictor = frame.predictors[0]
    if x_points is None:
        size = max(100, len(frame))
        if n_points is not None:
            size = checks.whole("n_points", n_points, 1, _MOST_POINTS)
        low, high = checked_range(range_x, predictor.values.min(), predictor.values.max())
        points: Floats = np.linspace(low, high, size)
    else:
        x_points = as_series("x_points", x_points).copy()
        points = np.sort(complete_numbers("x_points", conform(x_points, predictor).values))
    if kernel == "box":
        specification = LocalConstant("rectangular", bandwidth / 2)
    else:
        specification = LocalConstant("gaussian", _NORMAL_SD * bandwidth)
    recipe = partial(
        ksmooth,
        **pairs,
        kernel=kernel,
        bandwidth=bandwidth,
        range_x=deepcopy(range_x),
        n_points=n_points,
        x_points=x_points,
    )
    return KernelCurve(
        frame,
        specification=specification,
        x=points,
        y=specification.means(predictor.values, frame.response.values, points),
        title="Kernel smoother",
        settings={"Kernel": kernel, "Bandwidth": bandwidth},
        recipe=recipe,
    )


@public()
def lowess(
    x: Any, y: Any = None, f: float = 2 / 3, iter: int = 3, delta: float | None = None
) -> LowessCurve:
    """Cleveland's robust local lines, like R's ``lowess``.

    The fit at a point is that of a line, by least squares on the nearest ``f * n`` rows. A row's
    weight is (1 - u³)³, where u is its distance over that of the farthest of them. Each further fit
    multiplies that by (1 - v²)², where v is its residual over six median absolute residuals.

    Parameters
    ----------
    x, y : sequence of float
        The data, none missing. Without `y`, `x` is a table with two columns, or else is taken
        against 1, 2 and so on.
    f : float
        The proportion of the points in each local fit.
    iter : int
        The number of further fits that give outliers less weight.
    delta : float, optional
        Points this close to a fitted one are interpolated. The default is 1% of the range of `x`.

    Returns
    -------
    SmoothCurve
        With fields `x`, which is sorted, and `y`. `predict` interpolates between fitted points
        within `delta` of each other. Elsewhere, and beyond the data, it fits the point's own line.

    References
    ----------
    Cleveland, W. S. (1979). Robust locally weighted regression and smoothing scatterplots. *Journal
    of the American Statistical Association*, 74, 829-836.

    Examples
    --------
    >>> faithful = rl.data("faithful")
    >>> rl.lowess(faithful["eruptions"], faithful["waiting"]).y[[0, -1]].round(1)
    array([49.5, 84.1])
    """
    if y is not None:
        frame, pairs = frame_of_pairs(x, y)
    else:
        table = as_table("x", x).iloc[:, :2].copy()
        if table.shape[1] == 2:
            frame, _ = frame_of_pairs(table.iloc[:, 0], table.iloc[:, 1])
        else:
            frame, _ = frame_of_pairs(pd.Series(np.arange(1, len(table) + 1), table.index), table)
        pairs = {"x": table}
    specification = Lowess(
        span=checks.positive("f", f),
        iterations=checks.whole("iter", iter, 0),
        delta=None if delta is None else checks.number("delta", delta, 0),
    )
    fit = specification.fit(frame)
    warn_differs(fit.findings)
    return LowessCurve(
        frame,
        fit.smoother,
        specification=specification,
        x=fit.smoother.x,
        y=fit.smoother.fitted,
        title="Lowess",
        settings={"Span": specification.span, "Robustness iterations": specification.iterations},
        findings=fit.findings,
        recipe=partial(lowess, **pairs, f=f, iter=iter, delta=delta),
    )


@wording
def _lines_interpolate(finding: LinesInterpolate) -> str:
    return (
        "The span is so short that every line passes through its point. R then distrusts points "
        "for their rounding error, and can move the curve off them. rlocal stops. Give a larger f."
    )
