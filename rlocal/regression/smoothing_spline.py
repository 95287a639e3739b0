r"""The cubic smoothing spline.

Notes
-----
With x mapped onto [0, 1], the fit is the function that minimises

.. math:: \sum_i w_i (y_i - f(x_i))^2 + \lambda \int_0^1 f''(t)^2\, dt.

That is a cubic spline with a knot at each distinct x, and a line beyond the data. Fewer knots
change it little. With B-splines :math:`B`, with :math:`\Omega_{jk} = \int B_j'' B_k''`,

.. math:: \hat f = S y, \qquad S = B (B' W B + \lambda \Omega)^{-1} B' W.

The degrees of freedom are the trace of S, and fall to 2, a line, as :math:`\lambda` grows. The
scale-free `spar` gives :math:`\lambda = r\, 256^{3\, \mathrm{spar} - 1}`, where r is the ratio of
the traces of :math:`B' W B` and :math:`\Omega` without their ends. Unless it is given, it is
chosen to meet the degrees of freedom, or to minimise one of

.. math::

    \mathrm{GCV} = \frac{\sum_i w_i (y_i - \hat f_i)^2 / n}{(1 - \mathrm{df} / n)^2}, \qquad
    \mathrm{CV} = \frac 1 n \sum_i w_i \left(\frac{y_i - \hat f_i}{1 - S_{ii}}\right)^2.

Tied rows are merged first, so CV leaves them out together. The standard errors are those of
`standard_errors.py`.

References
----------
- Craven, P. and Wahba, G. (1979). Smoothing noisy data with spline functions. *Numerische
  Mathematik*, 31, 377-403.
- O'Sullivan, F. (1986). A statistical perspective on ill-posed inverse problems. *Statistical
  Science*, 1, 502-518.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rlocal._engine.splines import BandedRows, Solution, Triangle, b_splines
from rlocal._support.arrays import Floats, Ints
from rlocal._support.limits import check_size
from rlocal._support.messages import SampleError, counted
from rlocal.regression.standard_errors import noise_along

_MOST_ERROR_KNOTS = 5000
_THIRD = 0.333  # the integral of t² over [0, 1], to the digits that published fits rest on
_INTERPOLATED = 1e-13  # 1 less a leverage, below which a residual is only rounding error


class SplinePoints(NamedTuple):
    """The distinct `x`, each with its total weight and mean `y`, and the point `of_row`.

    `within` is the weighted sum of squares about those means.
    """

    x: Floats
    y: Floats
    weights: Floats
    of_row: Ints
    within: float
    tolerance: float

    @classmethod
    def of(cls, x: Floats, y: Floats, weights: Floats, tolerance: float | None) -> "SplinePoints":
        """Merge the rows that round to one multiple of `tolerance`, by default 1e-6 of the IQR."""
        order = x.argsort()
        ordered = x[order]
        if tolerance is None:
            quartiles = np.interp([0.25, 0.75], np.linspace(0, 1, x.size), ordered)
            tolerance = 1e-6 * float(np.ptp(quartiles) or np.ptp(x) or 1)
        is_new = np.append(True, np.diff(np.rint((ordered - x.mean()) / tolerance)) != 0)
        of_row = np.empty_like(order)
        of_row[order] = is_new.cumsum() - 1
        totals = np.bincount(of_row, weights).astype(float)
        means = np.bincount(of_row, weights * y) / np.where(totals > 0, totals, 1)
        within = float(weights @ (y - means[of_row]) ** 2)
        return cls(ordered[is_new], means, totals, of_row, within, tolerance)


def usual_knot_count(n_points: int) -> int:
    """All the points below 50, and about 100 of 200, 140 of 800 and 200 of 3,200."""
    if n_points < 50:
        return n_points
    if n_points >= 3200:
        return int(200 + (n_points - 3200) ** 0.2)
    if n_points in (50, 200):  # published fits have one fewer here, from rounding 2 ** log2
        return {50: 49, 200: 99}[n_points]
    exponent = np.interp(n_points, [50, 200, 800, 3200], np.log2([50, 100, 140, 200]))
    return int(2**exponent + 1e-9)


def roughness(knots: Floats) -> BandedRows:
    """Rows P with P'P = Omega. Between two knots f'' is linear, so two rows give its integral."""
    widths = np.diff(knots)[:, None]
    starts, at_left = b_splines(knots, knots[:-1], 2)
    change = b_splines(knots, knots[:-1], 3).entries * widths
    means, slopes = at_left + change / 2, change * math.sqrt(_THIRD - 1 / 4)
    return BandedRows(np.tile(starts, 2), np.vstack([means, slopes]) * np.tile(widths**0.5, (2, 1)))


class SplineProblem:
    """All that does not depend on lambda. The weights are scaled so that positive ones average 1.

    `points` have y less its `level`, and `knots` are on [0, 1].
    """

    def __init__(
        self, x: Floats, y: Floats, weights: Floats, n_knots: float | None, tolerance: float | None
    ) -> None:
        self.n = int(np.count_nonzero(weights))
        if not self.n:
            raise SampleError("No row has any weight. Give some positive weights.")
        self.row_weights = weights / weights.max()
        self.row_weights *= self.n / self.row_weights.sum()
        self.level = float(np.median(y[weights > 0]))
        self.points = points = SplinePoints.of(x, y - self.level, self.row_weights, tolerance)
        size, n_weighted = points.x.size, int(np.count_nonzero(points.weights))
        if size < 4 or n_weighted < 2:
            raise SampleError(
                f"x has {counted(n_weighted, 'distinct value')}, but a "
                "smoothing spline needs 4. Give more data, or fit a line with lm()."
            )
        self.width = float(points.x[-1] - points.x[0])
        mapped = self.mapped(points.x)
        count = usual_knot_count(size) if n_knots is None else int(min(n_knots, size))
        ranks = (1 + np.arange(count - 1) * ((size - 1) / (count - 1))).astype(int)
        self.knots = np.unique(np.append(mapped[ranks - 1], 1))
        self.basis, self.penalty = b_splines(self.knots, mapped), roughness(self.knots)
        self.data = Triangle.of(self.basis, points.y, points.weights**0.5, self.knots.size + 2)
        self._penalised = self.data.with_penalty(self.penalty)

    def mapped(self, x: Floats) -> Floats:
        """On the scale where the data span [0, 1]."""
        return (x - self.points.x[0]) / self.width

    @cached_property
    def ratio(self) -> float:
        """The r that makes `spar` free of scale."""
        inner = slice(2, max(self.knots.size - 1, 3))
        of_data, of_penalty = self.data.rows.column_squares(), self.penalty.column_squares()
        return float((of_data[inner].sum() or of_data.sum()) / of_penalty[inner].sum())

    def lambda_at(self, spar: float) -> float:
        """The lambda that `spar` stands for."""
        return self.ratio * 256 ** (3 * spar - 1)

    def spar_at(self, lambda_: float) -> float:
        """The inverse of `lambda_at`."""
        return (math.log(lambda_ / self.ratio, 256) + 1) / 3

    def fit(self, lambda_: float) -> "Spline":
        """The spline, in a time that depends only on the number of knots."""
        return Spline(self, lambda_, self._penalised.solved(lambda_))


@dataclass(frozen=True, eq=False)
class Spline:
    """The solution of a `problem` for one lambda."""

    problem: SplineProblem
    lambda_: float
    solution: Solution

    def estimate(self, x: Floats, derivative: int = 0) -> Floats:
        """The fit or a derivative. It is NaN where x is."""
        values = self._basis(x, derivative).times(self.solution.coefficients)
        for _ in range(derivative):
            values /= self.problem.width
        return values if derivative else values + self.problem.level

    def weights(self, x: Floats) -> Floats:
        """Each training row's weight in the fit at each point."""
        problem = self.problem
        forms = self.solution.bilinear_forms(self._basis(x, 0), problem.basis)
        return forms[:, problem.points.of_row] * problem.row_weights

    def errors(self, y: Floats, x: Floats, derivative: int) -> Floats:
        """The robust standard error of `estimate`, from the training rows' `y`."""
        problem, points = self.problem, self.problem.points
        at, weights = points.of_row, problem.row_weights
        subject = "Standard errors take time for each pair of the {} knots"
        check_size(problem.knots.size, subject, "Give fewer with nknots", _MOST_ERROR_KNOTS)
        leverages = self.solution.quadratic_forms(problem.basis)[at] * weights
        spreads = self._variances(problem.basis, weights**2)[at]
        residuals = y - problem.level - (points.y - self.residuals)[at]
        unit = abs(residuals).max() or 1
        # Pooling (we)² is right whether the weights are precisions or sampling weights.
        noise = noise_along(points.x[at], weights * residuals / unit, leverages, spreads)
        errors = unit * np.sqrt(self._variances(self._basis(x, derivative), noise))
        for _ in range(derivative):
            errors /= problem.width
        return errors

    def _variances(self, basis: BandedRows, noise: Floats) -> Floats:
        """Of the fit at rows of a `basis`, from the variance of each training row's weighted y."""
        problem = self.problem
        sds = np.sqrt(np.bincount(problem.points.of_row, noise))
        meat = Triangle.of(problem.basis, sds, sds, problem.knots.size + 2)
        return self.solution.sandwiched(meat).quadratic_forms(basis)

    def _basis(self, x: Floats, derivative: int) -> BandedRows:
        """The B-splines, continued as lines beyond the data."""
        knots, mapped = self.problem.knots, self.problem.mapped(x)
        inside = mapped.clip(0, 1)
        rows, beyond = b_splines(knots, inside, derivative), np.flatnonzero(mapped != inside)
        if derivative == 0:
            slopes = b_splines(knots, inside[beyond], 1).entries
            rows.entries[beyond] += slopes * (mapped - inside)[beyond, None]
        elif derivative > 1:
            rows.entries[beyond] = 0 * mapped[beyond, None]
        return rows

    @property
    def residuals(self) -> Floats:
        """Those of the unique points."""
        return self.problem.points.y - self.problem.basis.times(self.solution.coefficients)

    @property
    def leverages(self) -> Floats:
        """The diagonal of S, for the unique points."""
        return self.problem.points.weights * self.solution.quadratic_forms(self.problem.basis)

    @property
    def df(self) -> float:
        """The trace of S."""
        return float(self.solution.quadratic_forms(self.problem.data.rows).sum())

    @property
    def lack_of_fit(self) -> float:
        """The weighted sum of the unique points' squared residuals."""
        data = self.problem.data
        misses = data.z - data.rows.times(self.solution.coefficients)
        return float(data.unexplained + misses @ misses)

    def gcv(self, charged_df: float) -> float:
        """The generalised cross-validation score, if the fit costs these degrees of freedom."""
        n = self.problem.n
        mean_square = (self.problem.points.within + self.lack_of_fit) / n
        return mean_square / max((1 - charged_df / n) ** 2, 1e-100)

    def cv(self) -> float:
        """The mean squared error in predicting each unique point from the others."""
        if (leverages := self.leverages).max() > 1 - _INTERPOLATED:
            return math.inf
        left_out = self.residuals / (1 - leverages)
        return float(self.problem.points.weights @ left_out**2 / left_out.size)

    def left_out_residuals(self, y: Floats) -> Floats:
        """Each training row's response less its prediction from all other rows."""
        problem, at = self.problem, self.problem.points.of_row
        leverages = self.solution.quadratic_forms(problem.basis)[at] * problem.row_weights
        fitted = problem.basis.times(self.solution.coefficients)[at]
        return (y - problem.level - fitted) / np.maximum(1 - leverages, 1e-16)
