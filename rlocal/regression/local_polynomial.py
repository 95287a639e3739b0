r"""Local polynomial regression in one variable, and the same fit to a histogram.

Notes
-----
At a point :math:`t`, a polynomial of degree :math:`p` is fitted by weighted least squares:

.. math:: \hat\beta = \arg\min_\beta \sum_i K\left(\frac{x_i - t}{h}\right)
          \Big(y_i - \sum_{j=0}^p \beta_j (x_i - t)^j\Big)^2,

where :math:`K` is the normal density and :math:`h` the bandwidth. The estimate of the regression
function is :math:`\hat\beta_0`, and that of its derivative of order :math:`\nu` is
:math:`\nu!\,\hat\beta_\nu`. It is linear in the responses, as
:math:`\hat\beta = (X^T W X)^{-1} X^T W y`.

A power that the nearby rows do not determine is left out, with all above it. The estimate is
undefined beyond four bandwidths from the data.

References
----------
Fan, J. and Gijbels, I. (1996). *Local Polynomial Modelling and Its Applications*. Chapman & Hall.

Wand, M. P. and Jones, M. C. (1995). *Kernel Smoothing*. Chapman and Hall.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from typing_extensions import override

from rlocal._engine.kernel_sums.binned import Grid, linear_bins
from rlocal._engine.kernel_sums.local_polynomial import (
    Cells,
    Polynomials,
    cell_of_each,
    local_polynomials,
    runs_within,
)
from rlocal._support.arrays import Floats, Ints
from rlocal._support.frozen import Frozen
from rlocal._support.limits import check_size
from rlocal.regression.standard_errors import noise_along, weighted_variances

# In bandwidths: how far from the data there is an estimate, and where the kernel is negligible.
FARTHEST, _CUTOFF = 4, 12
_CELLS_PER_BANDWIDTH = 20
_MOST_BINS = 2**24


@dataclass(frozen=True, eq=False)
class PolynomialSmoother(Frozen):
    """The local polynomials of `y` on `x`.

    Attributes
    ----------
    bandwidths, knots : ndarray
        The bandwidth at each of some rising points, between which it is interpolated.
    limits : (float, float) or None
        A range that holds `x`, outside which there is no estimate.
    """

    x: Floats
    y: Floats
    degree: int
    bandwidths: Floats
    knots: Floats
    limits: tuple[float, float] | None

    def estimate(self, points: Floats, derivative: int = 0) -> Floats:
        """The regression function, or a derivative, at each point. It is NaN where undefined."""
        defined, polynomials = self._polynomials(points)
        estimates = np.full(points.size, np.nan)
        estimates[defined] = polynomials.derivative(derivative)
        return estimates

    def weights(self, points: Floats) -> Floats:
        """For each point, the first row of (X'WX)^-1 X'W, which times `y` is the estimate."""
        return self._cell_weights(points, 0)[:, self._cell_of_each]

    def errors(self, points: Floats, derivative: int = 0) -> Floats:
        """The robust standard error of `estimate`."""
        at_rows = self._polynomials(self.x)[1]
        residuals = self.y - at_rows.derivative(0)
        noise = noise_along(self.x, residuals, at_rows.leverages, at_rows.variances)
        distinct, position = np.unique(points, return_inverse=True)
        variances = weighted_variances(
            lambda at: self._cell_weights(distinct[at], derivative),
            distinct.size,
            np.bincount(self._cell_of_each, noise) * 1.0,
        )
        return np.sqrt(variances)[position]

    @property
    def _cell_of_each(self) -> Ints:
        return cell_of_each(self.x, self.origin, self._cells_per_unit)

    def _cell_weights(self, points: Floats, derivative: int) -> Floats:
        """The weight of one row of each cell."""
        cells = self.cells
        defined, polynomials = self._polynomials(points)
        weights = np.full((points.size, cells.x.size), np.nan)
        for row, h, rank in zip(defined, polynomials.units, polynomials.ranks, strict=True):
            u = (cells.x - (points[row] - self.origin)) / h
            roots = np.sqrt(cells.counts) * np.exp(-(u**2) / 4)
            near = np.argsort(abs(u))[: np.count_nonzero(abs(u) <= _CUTOFF)]  # heavy rows first
            q, r = np.linalg.qr(roots[near, None] * np.vander(u[near], rank, increasing=True))
            weights[row] = 0
            if derivative < rank:
                multiple = math.factorial(derivative) / h**derivative
                weights[row, near] = multiple * np.linalg.solve(r, q.T)[derivative] * roots[near]
        return weights / cells.counts

    def _polynomials(self, points: Floats) -> tuple[Ints, Polynomials]:
        """The positions of the points that have an estimate, and the polynomial at each."""
        h, shifted = np.interp(points, self.knots, self.bandwidths), points - self.origin
        starts, stops = runs_within(self.cells.x, shifted, FARTHEST * h)
        low, high = self.limits or (-np.inf, np.inf)
        defined = np.flatnonzero((starts < stops) & (low <= points) & (points <= high))
        h = h[defined]
        return defined, local_polynomials(self.cells, shifted[defined], h, _CUTOFF * h, self.degree)

    @cached_property
    def cells(self) -> Cells:
        """The rows, measured from `origin`. For speed, very close ones are merged at their mean."""
        return Cells.merged(self.x, self.y, self.origin, self._cells_per_unit)

    @property
    def origin(self) -> float:
        """The low end of the range. Measuring from it keeps the digits of data with an offset."""
        return self._ends[0]

    @property
    def _ends(self) -> tuple[float, float]:
        return self.limits or self.extent

    @cached_property
    def extent(self) -> tuple[float, float]:
        """The least and the greatest `x`."""
        return float(self.x.min()), float(self.x.max())

    @property
    def _resolution(self) -> float:
        """The least bandwidth, but not so wide that all the rows would be merged."""
        low, high = self._ends
        return min(float(self.bandwidths.min()), (high - low) / 50)

    @property
    def _cells_per_unit(self) -> float:
        # Among few rows, two that are close can still be what determines a fit.
        return max(_CELLS_PER_BANDWIDTH, 1e9 / self.x.size**2) / self._resolution


@dataclass(frozen=True, eq=False)
class HistogramSmoother(PolynomialSmoother):
    """A density: the local polynomials of a fine histogram's heights on its bins' positions.

    The bins fill the `limits`, and `y` is empty. `n` counts the values outside the limits too.
    """

    n: int = field(kw_only=True)

    @cached_property
    @override
    def cells(self) -> Cells:
        low, high = self._ends
        size = int((high - low) * _CELLS_PER_BANDWIDTH / self._resolution) + 2
        subject = f"bandwidth={self.bandwidths.min():g} needs {{}} bins"
        check_size(size, subject, "Give a larger bandwidth, or use density()", _MOST_BINS)
        grid = Grid(low, high, size)
        heights = linear_bins(self.x, None, grid).masses / (self.n * grid.step)
        return Cells(grid.nodes() - low, np.ones(size), heights)
