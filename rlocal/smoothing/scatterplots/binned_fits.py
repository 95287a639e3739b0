"""Local polynomials on binned data, as R's KernSmooth fits them."""

from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Bools, Floats
from rlocal.kernel_sums.binned import Grid, linear_bins
from rlocal.kernel_sums.local_polynomial import local_polynomial

REACH = 4  # bandwidths


class Binned(NamedTuple):
    """The weight at each node of a grid, and the mean response there."""

    grid: Grid
    counts: Floats
    means: Floats

    @classmethod
    def of(cls, x: Floats, y: Floats, grid: Grid) -> "Binned":
        """Bin some points that lie within the grid."""
        counts, sums = (linear_bins(x, weights, grid).masses for weights in (None, y - y[0]))
        counts[counts < 1e-12] = 0
        return cls(grid, counts, y[0] + sums / np.where(counts, counts, np.inf))

    def windows(self, h: Floats | float) -> tuple[Floats, Floats]:
        """For each node, the bandwidth and a reach that takes in a whole number of steps."""
        each = np.full(self.grid.size, h, float)
        return each, (np.floor(REACH * each / self.grid.step) + 0.5) * self.grid.step

    def fit(self, h: Floats | float, degree: int, derivative: int) -> tuple[Floats, Bools]:
        """The fit at each node, and where it is singular."""
        nodes, kept = self.grid.nodes() - self.grid.low, self.counts > 0
        sites = nodes[kept], self.counts[kept], self.means[kept]
        return local_polynomial(*sites, nodes, *self.windows(h), degree, derivative)


def within(x: Floats, y: Floats, grid: Grid, truncate: bool) -> tuple[Floats, Floats]:
    """The points on the grid's range. The others are dropped, or moved to its ends."""
    is_inside = (grid.low <= x) & (x <= grid.high)
    if truncate and not is_inside.any():
        raise ValueError(
            f"range_x=({grid.low:g}, {grid.high:g}) holds none of the values. Widen it."
        )
    if is_inside.all() or not truncate:
        return x.clip(grid.low, grid.high), y
    return x[is_inside], y[is_inside] if y.size else y
