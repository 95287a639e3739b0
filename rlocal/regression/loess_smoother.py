r"""Loess: local regression on the nearest rows, in one to four predictors.

Notes
-----
The fit at a point :math:`t` is the value there of the polynomial :math:`P`, of degree 0, 1 or 2,
that minimises

.. math:: \sum_i w_i\, T\left(\frac{\|x_i - t\|}{d(t)}\right) (y_i - P(x_i))^2,

where :math:`T(u) = (1 - u^3)^3` for :math:`u < 1` is the tricube, :math:`w_i` is the row's weight,
and :math:`d(t)` is the distance to the :math:`\lfloor \alpha n \rfloor`-th nearest row, for a span
:math:`\alpha`. Several predictors are first divided by their 10% trimmed standard deviations. In
the "symmetric" family the :math:`w_i` are robustness weights, iterated as in lowess.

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
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations_with_replacement

import numpy as np
from typing_extensions import override

from rlocal._support.arrays import EPSILON, Bools, Floats, Ints, blocks
from rlocal._support.messages import SampleError, counted, listed
from rlocal.frames.columns.vectors import as_weights
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models.model import Regressor, Specification
from rlocal.regression.banded_plots import PlotsBands
from rlocal.regression.loess_solver import LoessSolver

_BLOCK_CELLS = 2**18
_MOST_UNIT_FITS = 400


def loess_weights(differences: Floats, weights: Floats, settings: "Loess") -> Floats:
    """The l_i(t), from the x_i - t, whose axes are the points, the rows and the predictors."""
    _, n, p = differences.shape
    is_local = [j not in settings.parametric for j in range(p)]
    distances = np.linalg.norm(differences[:, :, is_local], axis=2)
    last = min(math.floor(n * settings.span + 1e-5), n) - 1
    radii = np.partition(distances, last, axis=1)[:, [last]]
    tricubes = (1 - (distances / np.where(radii, radii, 1)).clip(max=1) ** 3) ** 3
    roots = np.sqrt(weights * tricubes)

    terms = [roots]
    if settings.degree >= 1:
        terms += [roots * differences[:, :, j] for j in range(p)]
    if settings.degree == 2:
        for j, k in combinations_with_replacement(range(p), 2):
            if j != k or j not in settings.drop_square:
                terms.append(roots * differences[:, :, j] * differences[:, :, k])
    design = np.stack(terms, axis=2)
    # With columns of length 1, no unit decides what the pseudoinverse leaves out.
    lengths = np.linalg.norm(design, axis=1, keepdims=True)
    lengths[lengths == 0] = 1
    return np.linalg.pinv(design / lengths, 100 * EPSILON)[:, 0] / lengths[:, :, 0] * roots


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
        if self.span * n < needed:
            raise SampleError(
                f"span={self.span:g} leaves {counted(int(self.span * n), 'row')} for each local "
                f"fit, and degree={self.degree} needs {needed}. Give a larger span, a lower degree "
                "or more data."
            )
        weights = np.ones(n) if frame.weights is None else as_weights("weights", frame.weights, n)
        options = vars(self) | {
            "parametric": [j in self.parametric for j in range(p)],
            "drop_square": [j in self.drop_square for j in range(p)],
        }
        solver = LoessSolver(frame.matrix(), frame.response.values, weights, options)
        return LoessModel(frame, solver, solver.is_singular(), specification=self)


@dataclass(frozen=True, eq=False, repr=False)
class LoessModel(PlotsBands, Regressor):
    """A loess fit. Beyond the range of the data, any surface is direct.

    Attributes
    ----------
    is_singular : bool
        Whether some neighbourhood needed a pseudoinverse.
    """

    solver: LoessSolver
    is_singular: bool
    specification: Loess = field(kw_only=True)

    @property
    @override
    def is_robust(self) -> bool:
        return self.specification.family == "symmetric" and self.specification.iterations > 0

    @override
    def predict_mean(self, rows: Rows) -> Floats:
        return self.estimates(rows, with_errors=False)[0]

    def estimates(self, rows: Rows, with_errors: bool) -> Floats:
        """A row of the fits, and a row of their standard errors if those are asked for."""
        solver, points = self.solver, rows.matrix()
        is_interpolated, is_direct = self.methods_at(rows)
        estimates = np.full((2, len(rows)), np.nan)
        estimates[:, is_interpolated] = solver.interpolated(points[is_interpolated], with_errors)
        variances = 1 / np.where(solver.weights, solver.weights, np.inf)
        for at, weights in self._direct_weights(points, is_direct):
            estimates[0, at] = (weights * solver.y).sum(axis=1)  # BLAS would round by block size
            estimates[1, at] = solver.outputs.residual_scale * np.sqrt(weights**2 @ variances)
        return estimates

    def smoother_weights(self, rows: Rows) -> Floats:
        """The l_i at each of `rows`. Any robustness weights are held as they are."""
        points = rows.matrix()
        is_interpolated, is_direct = self.methods_at(rows)
        weights = np.full((len(rows), len(self.frame)), np.nan)
        weights[is_interpolated] = self.solver.interpolated_weights(points[is_interpolated])
        for at, block in self._direct_weights(points, is_direct):
            weights[at] = block
        return weights

    @override
    def leave_one_out_residuals(self) -> Floats | None:
        """The interpolated surface's weights take a fit for each row, so only few rows get them."""
        return super().leave_one_out_residuals() if len(self.frame) <= _MOST_UNIT_FITS else None

    def methods_at(self, rows: Rows) -> tuple[Bools, Bools]:
        """Which rows are interpolated, and which are fitted directly."""
        if self.specification.surface == "direct":
            return np.zeros(len(rows), bool), rows.complete()
        x, points = self.solver.x, rows.matrix()
        is_inside = ((x.min(axis=0) <= points) & (points <= x.max(axis=0))).all(axis=1)
        return is_inside, rows.complete() & ~is_inside

    def _direct_weights(self, points: Floats, chosen: Bools) -> Iterator[tuple[Ints, Floats]]:
        """Blocks of the chosen points' positions, with their l_i."""
        if not chosen.any():
            return
        solver = self.solver
        at = np.flatnonzero(chosen)
        x, points = solver.rescaled(solver.x), solver.rescaled(points[chosen])
        if self.specification.normalize and x.shape[1] > 1:
            cut = math.ceil(len(x) / 10)
            trimmed_sds = np.sort(x, axis=0)[cut:-cut].std(axis=0)
            x, points = x / trimmed_sds, points / trimmed_sds
        for part in blocks(len(points), _BLOCK_CELLS // x.size):
            differences = x - points[part, None]
            yield at[part], loess_weights(differences, solver.final_weights, self.specification)
