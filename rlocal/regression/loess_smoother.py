r"""Loess: local regression on the nearest rows, in one to four predictors.

Notes
-----
The fit at a point :math:`t` is the value there of the polynomial :math:`P`, of degree 0, 1 or 2,
that minimises

.. math:: \sum_i w_i\, T\left(\frac{\|x_i - t\|}{d(t)}\right) (y_i - P(x_i))^2,

where :math:`T(u) = (1 - u^3)^3` for :math:`u < 1` is the tricube, :math:`w_i` is the row's weight,
and :math:`d(t)` is the distance to the :math:`\lfloor \alpha n \rfloor`-th nearest row, for a span
:math:`\alpha`. Above 1, it is :math:`\sqrt\alpha` times the greatest distance. Several predictors
are first divided by their 10% trimmed standard deviations. In the "symmetric" family the
:math:`w_i` are multiplied by robustness weights, iterated as in lowess.

The fit is :math:`\sum_i l_i(t) y_i`, so its standard error is
:math:`s \sqrt{\sum_i l_i(t)^2 / w_i}`, with :math:`s` the residual standard error.

A "direct" surface is this fit at every point. The default is quicker: within the range of the data,
it interpolates between fits at the corners of a k-d tree's cells.

References
----------
Cleveland, W. S. and Devlin, S. J. (1988). Locally weighted regression: an approach to regression
analysis by local fitting. *Journal of the American Statistical Association*, 83, 596-610.

Cleveland, W. S., Grosse, E. and Shyu, W. M. (1992). Local regression models. Chapter 8 of
*Statistical Models in S*, edited by J. M. Chambers and T. J. Hastie. Wadsworth & Brooks/Cole.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from typing_extensions import override

from rlocal._support.arrays import Bools, Floats
from rlocal._support.limits import check_size
from rlocal._support.messages import SampleError, counted, listed
from rlocal.frames.columns.vectors import as_weights
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models.model import Regressor, Specification
from rlocal.regression import loess_freedom
from rlocal.regression.banded_plots import PlotsBands
from rlocal.regression.loess_cells import CellTree
from rlocal.regression.loess_polynomials import LoessNeighbourhoods, polynomial_terms
from rlocal.regression.loess_surface import DirectSurface, InterpolatedSurface
from rlocal.regression.lowess_smoother import bisquare

_MOST_EXACT_ROWS = 8192


@dataclass(frozen=True)
class Loess(Specification):
    """Loess, with the frame's weights.

    Attributes
    ----------
    parametric, drop_square : tuple of int
        The positions of the predictors that distances leave out, and of those without a square.
    statistics, trace_hat : {"approximate", "exact"}
        How the degrees of freedom are computed.
    cell : float
        The most rows in a cell of the k-d tree, as a proportion of a neighbourhood.
    iterations : int
        The number of robust fits after the first, in the "symmetric" family.
    """

    span: float = 0.75
    degree: int = 2
    parametric: tuple[int, ...] = ()
    drop_square: tuple[int, ...] = ()
    normalize: bool = True
    family: str = "gaussian"
    surface: str = "interpolate"
    statistics: str = "approximate"
    trace_hat: str = "exact"
    cell: float = 0.2
    iterations: int = 3

    @override
    def fit(self, frame: ModelFrame) -> "LoessModel":
        n, p = len(frame), len(frame.predictors)
        if constant := [column.name for column in frame.predictors if column.is_constant]:
            raise SampleError(
                f"{listed(constant)} is constant, so loess cannot fit it. Leave it out."
            )
        needed = math.comb(p + self.degree, p) + 2
        if (size := min(math.floor(n * self.span + 1e-5), n)) < needed:
            raise SampleError(
                f"span={self.span:g} leaves {counted(size, 'row')} for each local "
                f"fit, and degree={self.degree} needs {needed}. Give a larger span, a lower degree "
                "or more data."
            )
        if self.statistics == "exact":
            subject = "statistics='exact' needs memory for every pair of the {} rows"
            check_size(n, subject, "Use statistics='approximate'", _MOST_EXACT_ROWS)
        weights = np.ones(n) if frame.weights is None else as_weights("weights", frame.weights, n)
        x = frame.matrix()
        units = self._units(x, frame)
        x = np.ascontiguousarray((x / units).T)
        local = [j for j in range(p) if j not in self.parametric]
        neighbourhoods = LoessNeighbourhoods(
            x,
            weights,
            size=size,
            stretch=math.sqrt(max(self.span, 1)),
            local=local,
            terms=polynomial_terms(p, self.degree, self.drop_square),
        )
        # The pseudoinverse is not free of the response's origin, so that is left as it is.
        y = frame.response.values
        first = DirectSurface(neighbourhoods, y)
        if self.surface == "interpolate":
            tree = CellTree.of(x, local, math.floor(n * (self.span * self.cell)))
            first = InterpolatedSurface(neighbourhoods, y, tree)
        last = first
        robustness: Floats = np.ones(n)
        for _ in range(self.iterations if self.family == "symmetric" else 0):
            errors = abs(y - last.fitted)
            robustness = bisquare(errors / (6 * np.median(errors) or np.inf))
            if not (weights * robustness).any():
                raise SampleError("Every row that has weight is an outlier. Use family='gaussian'.")
            last = replace(
                first, neighbourhoods=replace(neighbourhoods, weights=weights * robustness)
            )
        return LoessModel(frame, units, first, last, robustness, specification=self)

    def _units(self, x: Floats, frame: ModelFrame) -> Floats:
        """What the predictors are divided by. A power of 2 keeps their squares in range."""
        extents = np.ptp(x, axis=0)
        if not self.normalize or extents.size == 1:
            return np.full(extents.size, 2.0 ** np.frexp(extents.max())[1])
        powers, cut = 2.0 ** np.frexp(extents)[1], math.ceil(len(x) / 10)
        middles = np.sort(x.T)[:, cut:-cut] / powers[:, None]
        if tied := [frame.predictors[j].name for j in np.flatnonzero(np.ptp(middles, axis=1) == 0)]:
            raise SampleError(
                f"{listed(tied)} has one value in the middle 80% of its rows, so loess cannot "
                "scale it. Leave it out, or give normalize=False."
            )
        return powers * middles.std(axis=1, ddof=1)


@dataclass(frozen=True, eq=False, repr=False)
class LoessModel(PlotsBands, Regressor):
    """A loess fit. Beyond the range of the data, any surface is direct.

    Attributes
    ----------
    units : ndarray
        Those of the predictors in the surfaces.
    first, last
        The surfaces without and with the rows' `robustness` weights.
    """

    units: Floats
    first: DirectSurface
    last: DirectSurface
    robustness: Floats
    specification: Loess = field(kw_only=True)

    @property
    @override
    def is_robust(self) -> bool:
        return self.last is not self.first

    @override
    def predict_mean(self, rows: Rows) -> Floats:
        return self._on_surfaces(rows, self.last, lambda surface: surface.at)

    def smoother_weights(self, rows: Rows) -> Floats:
        """The l_i at each of `rows`. Any robustness weights are held as they are."""
        return self._on_surfaces(rows, self.last, lambda surface: surface.weights, len(self.frame))

    def standard_errors(self, rows: Rows) -> Floats:
        """Only a direct surface's allow for the robustness weights."""
        surface = self.last if self.specification.surface == "direct" else self.first
        weights = self.first.neighbourhoods.weights
        noise = 1 / np.where(weights, weights, np.inf)
        variances = self._on_surfaces(rows, surface, lambda on: partial(on.variances, noise=noise))
        return self.residual_scale * np.sqrt(variances)

    @override
    def leave_one_out_residuals(self) -> Floats | None:
        leverages = self.last.leverages()
        if leverages.max() > 1 - 1e-6:
            return None
        return (self.last.y - self.last.fitted) / (1 - leverages)

    @cached_property
    def trace(self) -> float:
        """The sum of the leverages."""
        settings, terms = self.specification, self.first.neighbourhoods.terms
        methods = settings.surface, settings.statistics, settings.trace_hat
        if methods == ("interpolate", "approximate", "approximate"):
            return loess_freedom.approximate_trace(settings.span, self.units.size, len(terms))
        return float(self.first.leverages().sum())

    @cached_property
    def deltas(self) -> tuple[float, float]:
        """The two deltas of `loess_freedom.py`."""
        n, first = len(self.frame), self.first
        if self.specification.statistics == "exact":
            return loess_freedom.exact_deltas(first.weights(first.rows))
        n_terms = len(first.neighbourhoods.terms)
        return loess_freedom.approximate_deltas(self.trace, n, self.units.size, n_terms)

    @cached_property
    def residual_scale(self) -> float:
        """The residual standard error. A robust fit's is that of a plain fit to pseudovalues."""
        from scipy.linalg import norm

        fitted, roots = self.last.fitted, np.sqrt(self.first.neighbourhoods.weights)
        residuals = self.last.y - fitted
        if self.is_robust:
            u = roots * residuals / (6 * np.median(abs(roots * residuals)) or np.inf)
            slope = np.mean(
                np.sqrt(self.robustness) * (1 - 5 * u**2)
            )  # of the bisquare's influence
            pseudovalues = fitted + self.robustness * residuals / slope
            residuals = pseudovalues - replace(self.first, y=pseudovalues).fitted
        freedom = self.deltas[0]
        return float(norm(roots * residuals) / math.sqrt(freedom)) if freedom > 0 else math.nan

    def methods_at(self, rows: Rows) -> tuple[Bools, Bools]:
        """Which rows are interpolated, and which are fitted directly."""
        if self.specification.surface == "direct":
            return np.zeros(len(rows), bool), rows.complete()
        x, points = self.first.neighbourhoods.x, rows.matrix() / self.units
        is_inside = ((x.min(axis=1) <= points) & (points <= x.max(axis=1))).all(axis=1)
        return is_inside, rows.complete() & ~is_inside

    def _on_surfaces(
        self,
        rows: Rows,
        surface: DirectSurface,
        method: Callable[[DirectSurface], Callable[[Floats], Floats]],
        *shape: int,
    ) -> Floats:
        """A method's answer, of some `shape`, at each row that either kind of surface serves."""
        points, answers = rows.matrix() / self.units, np.full((len(rows), *shape), np.nan)
        direct = DirectSurface(surface.neighbourhoods, surface.y)
        for each, is_served in zip((surface, direct), self.methods_at(rows), strict=True):
            if is_served.any():
                answers[is_served] = method(each)(points[is_served])
        return answers
