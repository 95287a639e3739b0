"""Polynomial fits of any degree in one variable: local ones with a Gaussian kernel, or by runs."""

import math
from typing import NamedTuple

import numpy as np

from rlocal._engine.kernel_sums.binned import Grid, in_blocks
from rlocal._support.arrays import Bools, Floats, Ints
from rlocal._support.messages import SampleError

BINNED_CUTOFF = 4  # bandwidths, beyond which the kernel of a binned fit is 0


class Cells(NamedTuple):
    """Rows in groups, with the rising position, the count and the mean response of each."""

    x: Floats
    counts: Floats
    means: Floats

    @classmethod
    def merged(cls, x: Floats, y: Floats, low: float, per_unit: float) -> "Cells":
        """The rows that share ``floor((x - low) * per_unit)``, at their mean of ``x - low``."""
        from rlocal._engine.loops.polynomials import merge_cells

        size = int((x.max() - low) * per_unit) + 1
        if size > x.size:  # most cells are empty
            members = cell_of_each(x, low, per_unit)
            counts, *sums = (np.bincount(members, values) * 1.0 for values in (None, x - low, y))
        else:
            totals = np.zeros((size, 3))
            merge_cells(x, y, low, per_unit, cells=totals)
            counts, *sums = totals[totals[:, 0] > 0].T
        return cls(sums[0] / counts, counts, sums[1] / counts)


def cell_of_each(x: Floats, low: float, per_unit: float) -> Ints:
    """Each row's position among the `Cells.merged`."""
    return np.unique(np.floor((x - low) * per_unit), return_inverse=True)[1]


class Polynomials(NamedTuple):
    """With a row for each fit. A power that its data do not determine is left out, with all above.

    Attributes
    ----------
    coefficients : ndarray
        Of the powers of (x - centre) / unit. They are NaN without data.
    ranks : ndarray of int
        How many powers are determined.
    residual_squares, variances, leverages : ndarray
        The last two are at the centre, for rows with a variance of 1.
    """

    coefficients: Floats
    units: Floats
    ranks: Ints
    residual_squares: Floats
    variances: Floats
    leverages: Floats

    @property
    def is_singular(self) -> Bools:
        """Which fits have left out a power."""
        return self.ranks < self.coefficients.shape[1]

    def derivative(self, order: int) -> Floats:
        """At each centre."""
        return self.coefficients[:, order] * math.factorial(order) / self.units**order


def fit_runs(
    cells: Cells,
    runs: tuple[Ints, Ints],
    centres: Floats,
    units: Floats,
    degree: int,
    precision: float = 0.0,
) -> Polynomials:
    """`runs` are starts and stops. A cell's weight is its count times exp(-precision u² / 2)."""
    from rlocal._engine.loops import lanes, polynomials, threads

    starts, stops = runs
    n, widest = centres.size, int((stops - starts).max(initial=0))
    level = cells.means[cells.means.size // 2]  # taken out, so that no offset matters
    roots = np.sqrt(cells.counts)
    centred = cells.means - level
    coefficients = np.zeros((n, degree + 1))
    ranks = np.empty(n, np.int64)
    sums = np.zeros((n, 3))

    def fit(at: slice) -> None:
        polynomials.fit_polynomials(
            cells.x,
            roots,
            centred,
            centres[at],
            units[at],
            starts[at],
            stops[at],
            precision / 2,
            work=np.empty((degree + 4, widest + lanes.WIDTH)),
            terms=np.empty((degree + 1, degree + 1)),
            coefficients=coefficients[at],
            ranks=ranks[at],
            sums=sums[at],
        )

    threads.for_blocks(fit, n, 200 + (degree + 2) ** 2 / 2 * (stops - starts).sum() / max(n, 1))
    coefficients[:, 0] += level
    coefficients[ranks == 0] = np.nan
    squares, variances, leverages = sums.T
    return Polynomials(coefficients, units, ranks, squares, variances, leverages)


def runs_within(x: Floats, points: Floats, radii: Floats) -> tuple[Ints, Ints]:
    """The start and the stop of the sorted `x` within a radius of each point."""
    return x.searchsorted(points - radii), x.searchsorted(points + radii, "right")


def local_polynomials(
    cells: Cells, points: Floats, h: Floats, radii: Floats, degree: int
) -> Polynomials:
    """The fit at each point, from the cells within its radius."""
    return fit_runs(cells, runs_within(cells.x, points, radii), points, h, degree, precision=1.0)


class BinnedRegression(NamedTuple):
    """The count at each node of a grid, and the mean response there."""

    grid: Grid
    counts: Floats
    means: Floats

    @classmethod
    def of(cls, x: Floats, y: Floats, grid: Grid) -> "BinnedRegression":
        """Bin some rows that lie within the grid."""
        from rlocal._engine.loops.polynomials import bin_pairs

        def bin_block(at: slice) -> Floats:
            cells = np.zeros((grid.size + 2, 4))
            bin_pairs(x[at], y[at], float(grid.low), grid.step, y[0], cells=cells)
            return cells

        totals, upper_parts = np.hsplit(np.sum(in_blocks(bin_block, x.size, grid.size), axis=0), 2)
        counts, sums = ((totals - upper_parts)[1:-1] + upper_parts[:-2]).T.copy()
        counts[counts < 1e-12] = 0
        return cls(grid, counts, y[0] + sums / np.where(counts, counts, np.inf))

    def fit(self, h: Floats | float, degree: int) -> Polynomials:
        """The fit at each node, with a kernel that takes in a whole number of steps."""
        grid, kept = self.grid, self.counts > 0
        nodes, each = grid.nodes() - grid.low, np.full(grid.size, h, float)
        radii = (np.floor(BINNED_CUTOFF * each / grid.step) + 0.5) * grid.step
        cells = Cells(nodes[kept], self.counts[kept], self.means[kept])
        return local_polynomials(cells, nodes, each, radii, degree)


def within(x: Floats, y: Floats, low: float, high: float, truncate: bool) -> tuple[Floats, Floats]:
    """The rows from `low` to `high`. The others are dropped, or moved to the nearer end."""
    if low <= x.min() and x.max() <= high:
        return x, y
    if not truncate:
        return x.clip(low, high), y
    is_inside = (low <= x) & (x <= high)
    if not is_inside.any():
        raise SampleError(f"range_x=({low:g}, {high:g}) holds none of the values. Widen it.")
    return x[is_inside], y[is_inside] if y.size else y
