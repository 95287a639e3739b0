"""Loess's k-d tree, and the interpolation between fits at the corners of its cells.

Notes
-----
A cell is cut at the median of its widest predictor until it has few rows. Within a cell, the
surface is a product of cubic Hermite polynomials that match the value and slopes at each corner.
With two predictors it is instead blended from cubics along the four sides, which pass through the
corners of smaller neighbouring cells too.

References
----------
Cleveland, W. S. and Grosse, E. (1991). Computational methods for local regression. *Statistics and
Computing*, 1, 47-62.
"""

from collections import deque
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from rlocal._support.arrays import Floats, Ints

_MARGIN = 0.005  # of each predictor's range, at both ends


class Blend(NamedTuple):
    """For each point, some `vertices`, and the `weights` of the value and the slopes at each."""

    vertices: Ints
    weights: Floats

    def of(self, heights: Floats) -> Floats:
        """The surface, from the value and the slopes at every vertex."""
        return (self.weights * heights[self.vertices]).sum(axis=(1, 2))

    def matrix(self, n_vertices: int) -> Any:
        """The same as a sparse matrix, with a column for each value and slope."""
        from scipy.sparse import csr_array

        n, size, count = self.weights.shape
        columns = (self.vertices[:, :, None] * count + np.arange(count)).ravel()
        starts = np.arange(n + 1) * size * count
        return csr_array((self.weights.ravel(), columns, starts), (n, n_vertices * count))


class CellTree(NamedTuple):
    """Cell i is cut on `axes[i]` at `cuts[i]`, into `lower[i]` and the next. A leaf has axis -1.

    Its `corners` are positions among the `vertices`, with the last predictor changing fastest.
    """

    vertices: Floats
    corners: Ints
    axes: Ints
    cuts: Floats
    lower: Ints

    @classmethod
    def of(cls, x: Floats, local: list[int], most_rows: int) -> "CellTree":
        """Cut the `local` predictors, which are rows of `x`, until cells have `most_rows`."""
        p, n = x.shape
        low, high = x.min(axis=1), x.max(axis=1)
        margins = _MARGIN * (high - low)
        vertices: dict[tuple[float, ...], int] = {}
        corners: list[list[int]] = []
        pending: deque[tuple[Floats, list[list[float]]]] = deque()

        def add(rows: Floats, sides: list[list[float]]) -> None:
            corners.append([vertices.setdefault(each, len(vertices)) for each in product(*sides)])
            pending.append((rows, sides))

        add(x[local], np.column_stack([low - margins, high + margins]).tolist())
        splits, most = [], max(200, n)  # cells, and vertices
        while pending:
            rows, sides = pending.popleft()
            splits.append((-1, 0.0, 0))
            is_full = len(corners) + 2 > most or len(vertices) + 2 ** (p - 1) > most
            if rows.shape[1] <= most_rows or is_full:
                continue
            widest = int(np.ptp(rows, axis=1).argmax()) if len(local) > 1 else 0
            if len(local) > 1 or len(splits) == 1:  # a single predictor stays in order
                rows = rows[:, rows[widest].argsort()]
            last, axis = _last_of_lower_half(rows[widest]), local[widest]
            if (cut := float(rows[widest, last])) in sides[axis]:
                continue
            splits[-1] = axis, cut, len(corners)
            before, (start, stop), after = sides[:axis], sides[axis], sides[axis + 1 :]
            add(rows[:, : last + 1], [*before, [start, cut], *after])
            add(rows[:, last + 1 :], [*before, [cut, stop], *after])
        axes, cuts, lower = map(np.array, zip(*splits, strict=True))
        return cls(np.array(list(vertices)), np.array(corners), axes, cuts, lower)

    def leaves(self, points: Floats) -> Ints:
        """The cell of each point. One that lies on a cut is in the lower cell."""
        cells, each = np.zeros(len(points), np.int64), np.arange(len(points))
        while ((axes := self.axes[cells]) >= 0).any():
            halves = self.lower[cells] + (points[each, axes] > self.cuts[cells])
            cells = np.where(axes < 0, cells, halves)
        return cells

    def blend(self, points: Floats) -> Blend:
        """How the surface at points within the tree follows from the vertices."""
        corners, p = self.corners[self.leaves(points)], points.shape[1]
        low, high = self.vertices[corners[:, 0]], self.vertices[corners[:, -1]]
        cubics = [_hermite(points[:, j], low[:, j], high[:, j], j, p) for j in range(p)]
        weights = cubics[0]
        for along in cubics[1:]:
            weights = (weights[:, :, None] * along[:, None]).reshape(
                -1, 2 * weights.shape[1], p + 1
            )
        if p != 2:
            return Blend(corners, weights)
        # The blends between each pair of opposite sides, less the product that both contain.
        parts = [Blend(corners, -weights)]
        for across, side in product(range(2), range(2)):
            ends, j = self._side(points, corners, across, side), 1 - across
            start, stop = self.vertices[:, j][ends.T]
            along = _hermite(points[:, j], start, stop, j, p)
            parts.append(Blend(ends, along * cubics[across][:, [side]]))
        return Blend._make(np.concatenate(each, axis=1) for each in zip(*parts, strict=True))

    def _side(self, points: Floats, corners: Ints, across: int, side: int) -> Ints:
        """The ends of the part of a side that each point's cell shares with the cell opposite."""
        along = 1 - across
        own = np.asarray(corners.reshape(-1, 2, 2).take(side, 1 + across))
        beyond = points.copy()
        beyond[:, across] = np.nextafter(self.vertices[own[:, 0], across], (side - 0.5) * np.inf)
        theirs = self.corners[self.leaves(beyond)].reshape(-1, 2, 2).take(1 - side, 1 + across)
        is_nearer = (self.vertices[theirs, along] - self.vertices[own, along]) * [1, -1] > 0
        return np.where(is_nearer, theirs, own)


def _last_of_lower_half(ordered: Floats) -> int:
    """The position nearest to the median that does not part tied values, if there is one."""
    middle = (ordered.size - 1) // 2
    if ordered.size == 1 or ordered[middle] < ordered[middle + 1]:
        return middle
    below = int(ordered.searchsorted(ordered[middle])) - 1
    above = int(ordered.searchsorted(ordered[middle], "right")) - 1
    if above - middle <= middle - below:
        return above if above < ordered.size - 1 else middle
    return below if below >= 0 else middle


def _hermite(x: Floats, low: Floats, high: Floats, axis: int, p: int) -> Floats:
    """For each point and end of its interval, the weights of the value and the `p` slopes there."""
    u = (x - low) / (high - low)
    v = 1 - u
    weights = np.empty((x.size, 2, p + 1))
    weights[:, 0], weights[:, 1] = (v * v * (1 + 2 * u))[:, None], (u * u * (1 + 2 * v))[:, None]
    weights[:, 0, 1 + axis], weights[:, 1, 1 + axis] = (x - low) * v * v, (x - high) * u * u
    return weights
