r"""Pointwise and simultaneous limits for one or more densities of numbers and factors.

Notes
-----
Each group, and each combination of the factors' levels, has its own `Companion`. A pointwise limit
has the tail probability :math:`p = \alpha / 2`. A simultaneous one has :math:`p = 1 - \Phi(c)`,
where the largest standardised error exceeds :math:`c` with probability :math:`\alpha`. For one
variable, that probability is at most

.. math:: 2 (1 - \Phi(c)) + \frac{L}{\pi} e^{-c^2 / 2},

where :math:`L` is the length of the path that the normalised kernel traces over the points (the
tube formula). For several it is twice the expected Euler characteristic of the set above :math:`c`,
in the box that the points span. Bonferroni's bound is used if it is less. With :math:`G` clusters,
:math:`c` is Student's quantile on :math:`G - 1` degrees of freedom.

References
----------
Adler, R. J. and Taylor, J. E. (2007). *Random Fields and Geometry*. Springer.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rlocal._engine.duplicates import distinct_rows
from rlocal._support.arrays import Floats, Ints, members_of
from rlocal.densities.band_sums import Sampling
from rlocal.densities.companion import Companion
from rlocal.densities.kernel_density import sheared
from rlocal.densities.reflection import UNBOUNDED, Bounds
from rlocal.frames.columns.vectors import LARGEST
from rlocal.frames.rows import Rows
from rlocal.models import layout
from rlocal.plots.bands import Band

TRUE, SMOOTHED = "the true density", "the smoothed density"
_MOST_NUMBERS = 3  # variables, beyond which the bias is out of hand
_FEWEST_IN_CELL = 20  # rows, below which a cell takes its bandwidths from all the rows
_UNIT_PEAK = 1 / math.sqrt(2 * math.pi)  # the bandwidth of a kernel that counts rows


class _Cell(NamedTuple):
    """A companion, and the points at which it is wanted with their positions among all."""

    companion: Companion
    queries: Floats
    positions: Ints


@dataclass(frozen=True, eq=False)
class BandInputs:
    """One density's sample, and where its band is wanted.

    Attributes
    ----------
    numeric : list of int
        Which variables are numbers. Each has its `bounds`, and its `smoothing` bandwidth in case
        the true density is out of reach.
    positions : ndarray of int
        Those of the `queries` among the rows of the result.
    root : ndarray or None
        The Cholesky factor of a bandwidth matrix, which then takes the place of `smoothing`.
    """

    observations: Rows
    sampling: Sampling
    numeric: list[int]
    bounds: Sequence[Bounds]
    smoothing: Floats
    queries: Rows
    positions: Ints
    root: Floats | None = None

    def cells(self, of_truth: bool) -> Iterator[_Cell | None]:
        """Each cell that holds a query. None is one that cannot show its true density."""
        kept = np.flatnonzero(self.sampling.weights)
        queries = self.queries.matrix()
        is_inside = (abs(queries) <= LARGEST).all(axis=1)
        for j, bounds in zip(self.numeric, self.bounds, strict=True):
            is_inside &= bounds.contain(queries[:, j])
        both = np.vstack([self.observations.matrix()[kept], queries[is_inside]])
        levels = np.delete(both, self.numeric, axis=1)
        codes = distinct_rows(list(levels.T)).groups if levels.size else np.zeros(len(both), int)
        points = both[:, self.numeric] if self.numeric else np.zeros((len(both), 1))
        if self.root is not None and not of_truth:
            points = sheared(points.T, self.root, points[0]).T
        positions = self.positions[is_inside]
        pooled = None
        for members in members_of(codes):
            own, asked = np.split(members, [members.searchsorted(kept.size)])
            if not asked.size:
                continue
            if of_truth and self.numeric and own.size < min(_FEWEST_IN_CELL, kept.size):
                pooled = pooled or self._companion(points[: kept.size], kept, of_truth)
                companion = pooled and pooled.of_rows(points[own], kept[own])
            else:
                companion = self._companion(points[own], kept[own], of_truth)
            at = positions[asked - kept.size]
            yield None if companion is None else _Cell(companion, points[asked], at)

    def _companion(self, points: Floats, rows: Ints, of_truth: bool) -> Companion | None:
        if not self.numeric:
            counting = np.array([_UNIT_PEAK])
            return Companion.of_smoothed(points, rows, self.sampling, [UNBOUNDED], counting)
        if not of_truth:
            smoothing = self.smoothing if self.root is None else self.root.diagonal()
            return Companion.of_smoothed(points, rows, self.sampling, self.bounds, smoothing)
        if len(self.numeric) > _MOST_NUMBERS:
            return None
        return Companion.of_truth(points, rows, self.sampling, self.bounds)


def density_band(densities: Sequence[BandInputs], size: int, level: float, smoothed: bool) -> Band:
    """The band at `size` points. If any true density is out of reach, all are `smoothed`."""
    from scipy.special import ndtr, stdtrit

    cells = []
    limits = np.full((5, size), np.nan)
    for each in densities:
        limits[:, each.positions[~each.queries.missing()]] = 0  # as it is beyond a bound
        for cell in each.cells(not smoothed):
            if cell is None:
                return density_band(densities, size, level, True)
            cells.append(cell)
    tails = np.array([(1 - level) / 2, _simultaneous_tail(cells, 1 - level)])
    for companion, queries, positions in cells:
        sampling, own = companion.sample.sampling, tails
        if sampling.clusters is not None:
            own = ndtr(stdtrit(max(sampling.effective_size - 1, 1), tails)).clip(min=1e-300)
        limits[:, positions] = companion.limits(queries, own)
    if not densities[0].numeric:
        limits = limits.clip(max=1)
    target = SMOOTHED if smoothed else TRUE + _assumption(densities[0], cells)
    return Band(limits[0], [*limits[1::2]], [*limits[2::2]], target, level)


def _assumption(density: BandInputs, cells: Sequence[_Cell]) -> str:
    """The smoothness that the band needs, which the data cannot prove."""
    if not (density.numeric and cells):
        return ""
    columns = [density.observations.predictors[j] for j in density.numeric]
    widths = np.max([cell.companion.resolution for cell in cells], axis=0)
    texts = [
        layout.length(float(f"{width:.2g}"), column, 2) + f" in {column.name}" * (len(columns) > 1)
        for width, column in zip(widths, columns, strict=True)
    ]
    return f", if it has no jump and no peak narrower than {' or '.join(texts)}"


def _simultaneous_tail(cells: Sequence[_Cell], alpha: float) -> float:
    from numpy.polynomial.hermite_e import hermeval
    from scipy.optimize import brentq
    from scipy.special import ndtr, ndtri

    if not cells:
        return alpha / 2
    counts = np.array([len(cell.queries) for cell in cells])
    volumes = np.array([_intrinsic_volumes(cell) for cell in cells])
    terms = volumes[:, 1:] / (2 * math.pi) ** (np.arange(2, volumes.shape[1] + 1) / 2)

    def excess(c: float) -> float:
        tubes = ndtr(-c) + hermeval(c, terms.T).clip(min=0) * math.exp(-c * c / 2)
        return float(2 * np.minimum(tubes, counts * ndtr(-c)).sum() - alpha)

    return float(ndtr(-brentq(excess, -ndtri(alpha / 2) - 1e-6, 40)))


def _intrinsic_volumes(cell: _Cell) -> Floats:
    """Of the box whose sides are the kernels' paths: 1, the sum of the sides, and so on."""
    inside = cell.companion.within_support(cell.queries)
    sides = [k.path_length(x) for k, x in zip(cell.companion.kernels, inside.T, strict=True)]
    return np.poly(np.negative(sides))
