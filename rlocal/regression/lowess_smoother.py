r"""Lowess: robust locally weighted lines in one variable.

Notes
-----
The fit at a point :math:`t` is the height there of the line that minimises

.. math:: \sum_i r_i\, T\left(\frac{|x_i - t|}{d(t)}\right) (y_i - a - b x_i)^2,

where :math:`T(u) = (1 - u^3)^3` for :math:`u < 1` is the tricube, and :math:`d(t)` is the distance
to the :math:`\lfloor f n \rfloor`-th nearest row, for a span :math:`f`. The robustness weights
:math:`r_i` start at 1. Each iteration sets them from the residuals :math:`e_i` and fits again:

.. math:: r_i = B\left(\frac{|e_i|}{6\, \mathrm{median} |e|}\right),

where :math:`B(u) = (1 - u^2)^2` for :math:`u < 1` is the bisquare. To save time, lines are fitted
only at rows about `delta` apart, the anchors, and the fit between those is interpolated.

statsmodels has a lowess too, but it strays from Cleveland's where x is tied or skewed.

References
----------
Cleveland, W. S. (1979). Robust locally weighted regression and smoothing scatterplots. *Journal of
the American Statistical Association*, 74, 829-836.
"""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from typing_extensions import override

from rlocal._support.arrays import Bools, Floats, Ints, stable_order
from rlocal._support.findings import Finding, Findings
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models.model import Regressor, Specification
from rlocal.regression.banded_plots import PlotsBands
from rlocal.regression.standard_errors import noise_along, pooled, weighted_variances

_LEAST_SLOPE = 0.2  # it is 0.7 for normal noise, and can reach 0 where most rows are outliers
_ROUNDING = 1e-11  # of the largest response


class LinesInterpolate(Finding):
    """Each line passes through its own point, so there are no residuals to weight by."""


class LocalLines(NamedTuple):
    """Sorted rows with their robustness weights, and the `size` of a neighbourhood."""

    x: Floats
    y: Floats
    robustness: Floats
    size: int

    def heights(self, points: Floats) -> Floats:
        """The tricube-weighted line at each point, and NaN where no row has any weight."""
        from rlocal._engine.loops.local_lines import fit_lines
        from rlocal._engine.loops.threads import for_blocks

        x, size = self.x, self.size
        heights = np.empty(points.size)
        first, radii = self._windows(points)
        starts = np.minimum(first, x.searchsorted(points))
        stops = np.maximum(first + size, x.searchsorted(points, "right"))

        def fit(at: slice) -> None:
            windows = points[at], radii[at], starts[at], stops[at]
            fit_lines(x, self.y, self.robustness, *windows, out=heights[at])

        for_blocks(fit, points.size, 2 * size)
        return heights

    def weights(self, points: Floats) -> Floats:
        """Each row's weight in the height at each point, before any robustness weights."""
        from rlocal._engine.loops.local_lines import NEAR

        offsets, radii = self.x - points[:, None], self._windows(points)[1][:, None]
        u = np.minimum(abs(offsets), radii) / np.where(radii, radii, 1)
        kernel = np.where(radii, (1 - u * u * u) ** 3, offsets == 0)
        kernel /= np.where(total := kernel.sum(axis=1, keepdims=True), total, np.nan)
        mean = (kernel * offsets).sum(axis=1, keepdims=True)
        variance = (kernel * (offsets - mean) ** 2).sum(axis=1, keepdims=True)
        has_slope = variance > (NEAR * np.ptp(self.x)) ** 2
        return kernel * (1 - (offsets - mean) * mean / np.where(has_slope, variance, np.inf))

    def _windows(self, points: Floats) -> tuple[Ints, Floats]:
        """The first of each point's nearest rows, and the distance to the farthest."""
        x, size = self.x, self.size
        # A window of rows holds the nearest once its middle has come to the point.
        first = np.searchsorted(x[: x.size - size] + x[size:], 2 * points)
        return first, np.maximum(points - x[first], x[first + size - 1] - points)


def bisquare(u: Floats) -> Floats:
    """B(u). As Cleveland has it, it is exactly 1 or 0 within a thousandth of either end."""
    return np.where(u <= 0.001, 1, (1 - u.clip(max=1) ** 2) ** 2 * (u <= 0.999))


def robust_lines(
    x: Floats, y: Floats, anchors: Ints, span: float, iterations: int
) -> tuple[LocalLines, Floats, Findings]:
    """The last iteration's lines, and their fit at each of the sorted rows."""
    size = min(max(int(span * x.size + 1e-7), 2), x.size)
    points = x[anchors]
    robustness: Floats = np.ones(x.size)
    for remaining in range(iterations, -1, -1):
        lines = LocalLines(x, y, robustness, size)
        heights = lines.heights(points)
        fitted = np.interp(x, points, np.where(np.isnan(heights), y[anchors], heights))
        if not remaining:
            break
        errors = abs(y - fitted)
        limit, rounding = 6 * np.median(errors), _ROUNDING * abs(y).max()
        if size == 3 and limit <= rounding:
            return lines, fitted, (LinesInterpolate(),)
        if limit <= 1e-7 * errors.mean() or errors.max() <= rounding:
            break
        robustness = bisquare(errors / limit)
    return lines, fitted, ()


def _anchors(x: Floats, delta: float) -> Ints:
    """The rows to fit: each is the last within `delta` of the one before, or the next value."""
    values = x.data  # far quicker than an array to search for one number
    rows = [0]
    while (following := bisect_right(values, values[rows[-1]])) < x.size:
        rows.append(max(following, bisect_right(values, values[rows[-1]] + delta) - 1))
    return np.array(rows)


class LowessSmoother:
    """Lowess on arrays, with the sorted `x` and what is `fitted` to each.

    `lines`, `anchors` and `delta` have x in `unit`s, and y less its `level`.
    """

    def __init__(self, x: Floats, y: Floats, span: float, iterations: int, delta: float) -> None:
        order = stable_order(x)
        self.x = x[order]
        # A power of two keeps the squares in range, and changes no comparison.
        self.unit = 2.0 ** np.frexp(self.x[-1] - self.x[0])[1]
        self.level = float(np.median(y))
        self.delta = float(delta / self.unit)
        x, y = self.x / self.unit, y[order] - self.level
        anchors = _anchors(x, self.delta)
        self.anchors = x[anchors]
        self.lines, fitted, self.findings = robust_lines(x, y, anchors, span, iterations)
        self.fitted = self.level + fitted

    def estimate(self, points: Floats) -> Floats:
        """The fit at finite points, with the last robustness weights.

        Like a row, a point between anchors within `delta` of each other is interpolated. Any other
        gets a line of its own, also beyond the data.
        """
        scaled = points / self.unit
        is_own = self._has_own_line(scaled)
        estimates = np.interp(points, self.x, self.fitted)
        estimates[is_own] = self.level + self.lines.heights(scaled[is_own])
        return estimates

    def errors(self, points: Floats) -> Floats:
        """The robust standard error of `estimate`.

        As for any M-estimator, it is that of least squares with the residuals e B(u), divided by
        the local mean slope of that function of e.
        """
        lines, anchors, scaled = self.lines, self.anchors, points / self.unit
        roots = np.sqrt(lines.robustness)
        values, at = np.unique(lines.x, return_inverse=True)
        slope = pooled(values[:, None], at, roots * (5 * roots - 4))[at].clip(min=_LEAST_SLOPE)
        residuals = (lines.y + self.level - self.fitted) * lines.robustness / slope
        own_and_all = [
            (weights[row], weights @ weights)
            for row in lines.x.searchsorted(anchors)
            for weights in lines.weights(lines.x[[row]])
        ]
        leverages, spreads = (np.interp(lines.x, anchors, v) for v in np.transpose(own_and_all))
        noise = noise_along(lines.x, residuals, leverages, spreads)
        is_own = self._has_own_line(scaled)
        fitted_at = np.append(anchors, scaled[is_own])
        found = weighted_variances(lambda at: lines.weights(fitted_at[at]), fitted_at.size, noise)
        variances = np.interp(scaled, anchors, found[: anchors.size])
        variances[is_own] = found[anchors.size :]
        return np.sqrt(variances)

    def _has_own_line(self, scaled: Floats) -> Bools:
        anchors = self.anchors
        left = anchors[(anchors.searchsorted(scaled, "right") - 1).clip(min=0)]
        right = anchors[anchors.searchsorted(scaled).clip(max=anchors.size - 1)]
        return ~((left <= scaled) & (scaled <= right) & (right <= left + self.delta))


@dataclass(frozen=True)
class Lowess(Specification):
    """Lowess in one predictor. The default `delta` is 1% of its range."""

    span: float = 2 / 3
    iterations: int = 3
    delta: float | None = None

    @override
    def fit(self, frame: ModelFrame) -> "LowessModel":
        x, y = frame.predictors[0].values, frame.response.values
        delta = 0.01 * float(np.ptp(x)) if self.delta is None else self.delta
        smoother = LowessSmoother(x, y, self.span, self.iterations, delta)
        return LowessModel(frame, smoother, specification=self, findings=smoother.findings)


@dataclass(frozen=True, eq=False, repr=False)
class LowessModel(PlotsBands, Regressor):
    """A lowess fit. Its robustness weights depend on the response, so it is no linear smoother."""

    smoother: LowessSmoother
    specification: Lowess = field(kw_only=True)

    @property
    @override
    def is_robust(self) -> bool:
        return self.specification.iterations > 0

    @override
    def predict_mean(self, rows: Rows) -> Floats:
        return _where_complete(rows, self.smoother.estimate)

    def standard_errors(self, rows: Rows) -> Floats:
        """The robust standard error of the fit at each row."""
        return _where_complete(rows, self.smoother.errors)


def _where_complete(rows: Rows, compute: Callable[[Floats], Floats]) -> Floats:
    values, complete = np.full(len(rows), np.nan), rows.complete()
    values[complete] = compute(rows.predictors[0].values[complete])
    return values
