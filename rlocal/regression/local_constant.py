"""The Nadaraya-Watson estimator in one variable, with a kernel that is zero outside a window.

`kernel_regression.py` states the estimator. Here K((x - t) / h) is flat for |x - t| <= h, or is the
normal density for |x - t| <= 4h, and the mean of an empty window is undefined. The sums slide along
the sorted data, so the time is linear.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from typing_extensions import override

from rlocal._engine.kernel_sums.windows import window_sums
from rlocal._support.arrays import Floats
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models.model import Regressor, Specification
from rlocal.regression.banded_plots import PlotsBands
from rlocal.regression.kernel_regression import nadaraya_watson
from rlocal.regression.standard_errors import noise_along


@dataclass(frozen=True)
class LocalConstant(Specification):
    """The mean of a window, with a "rectangular" or a "gaussian" `kernel` and the `bandwidth` h."""

    kernel: str
    bandwidth: float

    @property
    def radius(self) -> float:
        """Half the window's width."""
        return self.bandwidth * (4 if self.kernel == "gaussian" else 1)

    def heights(self, differences: Floats) -> Floats:
        """The kernel inside the window, up to a constant."""
        if self.kernel == "gaussian":
            return np.exp(-0.5 * (differences / self.bandwidth) ** 2)
        return np.ones_like(differences)

    def means(self, x: Floats, y: Floats, points: Floats) -> Floats:
        """The estimate at each of the sorted `points`."""
        order, level = np.argsort(x), np.median(y)
        totals, sums = self._sums(x[order], np.array([np.ones(x.size), y[order] - level]), points)
        return level + nadaraya_watson(sums, totals)

    def errors(self, x: Floats, y: Floats, points: Floats) -> Floats:
        """Its robust standard error at the same points."""
        order, ones = np.argsort(x), np.ones((1, x.size))
        x, y = x[order], y[order]
        (totals,), (squares,) = (self._sums(x, ones, x, power) for power in (1, 2))
        noise = noise_along(x, y - self.means(x, y, x), 1 / totals, squares / totals**2)
        (totals,), (sums,) = self._sums(x, ones, points), self._sums(x, noise[None], points, 2)
        return nadaraya_watson(np.sqrt(np.maximum(sums, 0)), totals)

    def _sums(self, x: Floats, values: Floats, points: Floats, power: int = 1) -> Floats:
        """The sums of each row of `values` times a power of the kernel. `x` is sorted."""
        # The sliding sums take the kernel as a polynomial on each piece of the window.
        pieces, degree = (4 * power, 18) if self.kernel == "gaussian" else (1, 0)
        edges = (np.arange(pieces + 1) * (2 / pieces) - 1) * self.radius
        return window_sums(
            x, values, points, lambda d: self.heights(d) ** power, edges, degree, rounds_ends=True
        )

    @override
    def fit(self, frame: ModelFrame) -> "LocalConstantModel":
        return LocalConstantModel(frame, specification=self)


@dataclass(frozen=True, eq=False, repr=False)
class LocalConstantModel(PlotsBands, Regressor):
    """The kernel-weighted mean of the response, in one predictor."""

    specification: LocalConstant = field(kw_only=True)

    @override
    def predict_mean(self, rows: Rows) -> Floats:
        return self._in_order(rows, self.specification.means)

    def standard_errors(self, rows: Rows) -> Floats:
        """The robust standard error of the fit at each row."""
        return self._in_order(rows, self.specification.errors)

    def _in_order(self, rows: Rows, compute: Callable[[Floats, Floats, Floats], Floats]) -> Floats:
        x, y = self.frame.predictors[0].values, self.frame.response.values
        points, complete = rows.predictors[0].values, np.flatnonzero(rows.complete())
        order = complete[np.argsort(points[complete])]
        values = np.full(len(rows), np.nan)
        values[order] = compute(x, y, points[order])
        return values

    def smoother_weights(self, rows: Rows) -> Floats:
        """The weight of each training row's response in the fit at each of `rows`."""
        x, radius = self.frame.predictors[0].values, self.specification.radius
        points = rows.predictors[0].values[:, None]
        is_inside = (points - radius <= x) & (x <= points + radius)
        weights = self.specification.heights(np.where(is_inside, x - points, 0)) * is_inside
        return nadaraya_watson(weights, weights.sum(axis=1, keepdims=True))
