"""A classifier's plane: over the most informative predictors, with any rare class in front."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from typing_extensions import override

from rlocal._support.arrays import Floats, Ints
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.levels import label_text
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.plots import canvas
from rlocal.plots.informative import best_pair
from rlocal.plots.planes import RESOLUTION, Plane, plot_classes

_CROWDED = 3  # times the rows of the rarest class
_MANY_POINTS, _FEW_VALUES = 100, 50
_MOST_CELLS = 10**6  # of the grid's rows, which have every predictor


class ClassPlane(Plane):
    """By default it has the pair of predictors that best tells the classes apart."""

    def __init__(
        self,
        frame: ModelFrame,
        which: str | Sequence[str] | None,
        resolution: int = RESOLUTION,
        rows: Ints | None = None,
    ) -> None:
        affordable = max(int((_MOST_CELLS / len(frame.predictors)) ** 0.5), 50)
        which = best_pair(frame) if which is None else which
        super().__init__(frame, which, min(resolution, affordable), rows)

    @override
    def _draw_points(self, ax: Any, response: Column, style: dict[str, Any]) -> list[Any]:
        before = len(ax.lines)
        handles = super()._draw_points(ax, response, style)
        rng = np.random.default_rng(0)
        reaches = [_jitter(column) for column in self.columns]
        for line in ax.lines[before:] if any(reaches) else ():
            pairs = zip(line.get_data(), reaches, strict=True)
            line.set_data(*(x + rng.uniform(-r, r, len(x)) if r else x for x, r in pairs))
        counts = response.counts
        rarest = counts[counts > 0].min()
        for line, count in zip(handles, counts, strict=False):
            if count > max(_CROWDED * rarest, _MANY_POINTS) and self.kept.all():
                look = {"alpha": 0.4, "markersize": 3.5, "markeredgewidth": 0}
                line.set(**{name: value for name, value in look.items() if name not in style})
            if "zorder" not in style:
                line.set_zorder(2 + 1 / (count + 1))
        return handles


def _jitter(column: Column) -> float:
    """How far to spread out a number with so few values that its points would hide each other."""
    if column.is_factor or column.restored(column.values[:1]).dtype.kind not in "fiu":
        return 0
    distinct = np.unique(column.values[~np.isnan(column.values)])
    is_heaped = 1 < distinct.size <= min(_FEW_VALUES, column.values.size / 20)
    return 0.3 * np.diff(distinct).min() if is_heaped else 0


def plot_decisions(
    plane: Plane,
    winners: Callable[[Rows], Ints],
    probabilities: Callable[[Rows], Floats],
    title: str,
    ax: Any,
    style: dict[str, Any],
) -> Any:
    """`plot_classes`, and contours of the rarest class's probability if it has no region."""
    counts = plane.frame.response.counts
    rarest = int(np.where(counts > 0, counts, np.inf).argmin())
    is_rare = _CROWDED * counts[rarest] < counts.max()
    if not is_rare or sum(not column.is_factor for column in plane.columns) < 2:
        return plot_classes(plane, winners, probabilities, title, ax, style)
    grid = plane.grid_rows()
    codes = winners(grid)
    ax = plot_classes(plane, lambda _: codes, probabilities, title, ax, style)
    if (codes == rarest).any():
        return ax
    heights = probabilities(grid)[:, rarest].reshape(plane.shape)
    label = canvas.literal(label_text(plane.frame.response.levels[rarest]), 20)
    remark = f"{label} is predicted nowhere here"
    if (heights > np.nanmin(heights, initial=1) + 1e-3).any():
        contours = ax.contour(*plane.axes_values(), heights, 4, colors="black", linewidths=0.8)
        ax.clabel(contours, fontsize="x-small", fmt="%.2g")
        remark += "; the contours are its probability"
    ax.set_xlabel(f"{ax.get_xlabel()}\n{remark}")
    return ax
