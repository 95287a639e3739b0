r"""The companion fit, on which the band for the true regression function is centred.

Notes
-----
At a bandwidth that predicts well, a smoother's bias is as large as its standard error, so a band
around it misses the truth. The companion is a local *quadratic* at the bandwidths that suit a local
*linear* fit. That removes the leading bias, and its standard error includes the cost of doing so.
With the kernel weights K, and the monomials and indicators of levels Z centred at x,

.. math:: l(x)' = e_1' (Z' K Z)^{-1} Z' K.

A gradient takes the slope's row instead, from a local cubic. Where rows are sparse the kernel is
widened until it reaches enough of them to determine the polynomial.

References
----------
- Calonico, S., Cattaneo, M. D. and Farrell, M. H. (2018). On the effect of bias estimation on
  coverage accuracy in nonparametric inference. *Journal of the American Statistical Association*,
  113, 767-779.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Bools, Floats, Ints, blocks
from rlocal.regression.cells import Cells
from rlocal.regression.companion_cv import gaussian_exponents

_BLOCK_CELLS = 2**19
_REACH = 3.5  # bandwidths, within which the kernel must find as many cells as there are terms
_FAR = 3.0  # bandwidths from the nearest row, beyond which there is no band
_RIDGE = 1e-11


class CellWeights(NamedTuple):
    """The weights of the cells' means, by point, by coefficient and by cell.

    `is_known` says which coefficients the data determine.
    """

    weights: Floats
    is_known: Bools


class _LeastSquares:
    """A weighted regression at each point, whose terms may be collinear."""

    def __init__(self, design: Floats, kernel: Floats) -> None:
        self._weighted = design * kernel[:, None]
        moments = self._weighted @ design.transpose(0, 2, 1)
        scales = np.sqrt(np.diagonal(moments, axis1=1, axis2=2))[:, :, None]
        self._scales = np.where(scales > 0, scales, 1)
        self._identity = np.eye(design.shape[1])
        self._moments = moments / self._scales / self._scales.transpose(0, 2, 1)
        self._moments += _RIDGE * self._identity

    def weights_of(self, combinations: Floats) -> Floats:
        """The cells' weights in each column's combination of the coefficients."""
        return self._solved(combinations / self._scales)[0]

    def coefficients(self, wanted: list[int]) -> tuple[Floats, Bools]:
        """Their weights in some coefficients, and which of those do not rest on the ridge."""
        weights, solved = self._solved(self._identity[:, wanted] + 0 * self._scales)
        return weights / self._scales[:, wanted], abs(_RIDGE * solved).max(axis=1) < 1e-3

    def _solved(self, targets: Floats) -> tuple[Floats, Floats]:
        solved = np.linalg.solve(self._moments, targets)
        solved += np.linalg.solve(self._moments, _RIDGE * solved)  # undoes the ridge's shrinkage
        return (solved / self._scales).transpose(0, 2, 1) @ self._weighted, solved


@dataclass(frozen=True, eq=False)
class Companion:
    """Local polynomials on `cells`, with a bandwidth for each number and then each factor."""

    cells: Cells
    bandwidths: Floats

    @property
    def n_numeric(self) -> int:
        """How many numeric regressors vary."""
        return len(self.cells.coding.numeric)

    @cached_property
    def widths(self) -> Floats:
        """The bandwidth of each coordinate of a point."""
        return self.bandwidths[self.cells.coding.variable_of]

    def blocks(self, n_points: int) -> Iterator[slice]:
        """Runs of points whose `weights` fit in the processor's cache."""
        n_terms = len(self.cells.monomials(2)) + self._indicators.size
        return blocks(n_points, max(_BLOCK_CELLS // (len(self.cells) * n_terms), 4))

    def weights(
        self, points: Floats, wanted: list[int], degree: int = 2, kept: Floats | None = None
    ) -> CellWeights:
        """Those of the `wanted` coefficients: 0 is the fit, and j the slope in the j-th number.

        `kept` stands in for the cells' total weights, if some rows are left out.
        """
        design = self._design(points, degree)
        kernel = self._kernel(points, design.shape[1], kept)[0]
        weights, is_known = _LeastSquares(design, kernel).coefficients(wanted)
        return CellWeights(weights / np.append(1, self.bandwidths)[wanted, None], is_known)

    def derivative_weights(self, points: Floats) -> CellWeights:
        """Those of the fitted curve's derivative in each number.

        It is the local quadratic's slope, plus the change in the fit as the kernel moves over its
        residuals. That takes out the slope's bias, which would not shrink in an average.
        """
        d, design = self.n_numeric, self._design(points, 2)
        kernel, widening = self._kernel(points, design.shape[1], None)
        fit = _LeastSquares(design, kernel)
        weights, is_known = fit.coefficients(list(range(d + 1)))
        moving = weights[:, :1] * design[:, 1 : d + 1] / widening[:, None]
        derivatives = weights[:, 1:] + moving - fit.weights_of(design @ moving.transpose(0, 2, 1))
        return CellWeights(derivatives / self.bandwidths[:d, None], is_known[:, 1:])

    def _kernel(self, points: Floats, n_terms: int, kept: Floats | None) -> tuple[Floats, Floats]:
        """The cells' weights at each point, and the factor on its squared bandwidths."""
        kept = self.cells.weights if kept is None else kept
        exponents = gaussian_exponents(points, self.cells.points, self.widths)
        exponents[:, kept <= 0] = -np.inf
        needed = min(n_terms + 1, int(np.count_nonzero(kept > 0)))
        furthest = -np.partition(exponents, -needed, axis=1)[:, [-needed]]
        widening = np.maximum(furthest / (_REACH**2 / 2), 1)
        return np.exp(np.maximum(exponents / widening, -100)) * kept, widening

    def _design(self, points: Floats, degree: int) -> Floats:
        """Each term's mean in each cell, centred at each point and in bandwidths."""
        cells, d, h = self.cells, self.n_numeric, self.bandwidths
        terms = cells.monomials(degree)
        design = np.empty((len(points), len(terms) + self._indicators.size, len(cells)))
        design[:, 0] = 1
        for t, term in enumerate(terms[1:], start=1):
            if t <= d:
                design[:, t] = (cells.points[:, t - 1] - points[:, [t - 1]]) / h[t - 1]
            else:
                np.multiply(
                    design[:, terms.index(term[:-1])], design[:, term[-1] + 1], design[:, t]
                )
        if cells.are_boxes:
            spread = cells.covariances / np.outer(h[:d], h[:d])[:, :, None]
            for t, term in enumerate(terms):
                if len(term) == 2:
                    design[:, t] += spread[term]
                elif len(term) == 3:
                    for k in range(3):
                        design[:, t] += spread[term[:k] + term[k + 1 :]] * design[:, term[k] + 1]
        for t, j in enumerate(self._indicators, start=len(terms)):
            design[:, t] = cells.points[:, j] - points[:, [j]]
        return design

    @cached_property
    def _indicators(self) -> Ints:
        """The coordinates of the levels, but for each factor's first."""
        return np.flatnonzero(np.diff(self.cells.coding.variable_of) == 0) + 1

    def is_inside(self, points: Floats) -> Bools:
        """Within a bandwidth of each regressor's range, and near a row of each of its levels."""
        d, cells = self.n_numeric, self.cells
        if not d:
            return np.ones(len(points), bool)
        h, numbers = self.bandwidths[:d], points[:, :d]
        low, high = np.array([values[[0, -1]] for values in cells.distinct_values]).T
        is_inside = ((numbers >= low - h) & (numbers <= high + h)).all(axis=1)
        is_near = gaussian_exponents(numbers, cells.points[:, :d], h) > -(_FAR**2 + d - 1) / 2
        for factor in range(d, len(self.bandwidths)):
            own = cells.coding.variable_of == factor
            is_same = gaussian_exponents(points[:, own], cells.points[:, own], np.ones(1)) == 0
            is_inside &= (is_near & is_same).any(axis=1)
        return is_inside & (is_near @ cells.sizes > 1.5)  # a lone row says nothing of its noise
