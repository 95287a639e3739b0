"""Drawing the slices and surfaces of ``npplot``."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.frames.columns.column import Column
from rlocal.frames.rows import Rows
from rlocal.plots import canvas


class Slice(NamedTuple):
    """An estimate at `rows`, which follow `grids` by position, and what its limits add to it."""

    rows: Rows
    grids: dict[int, Floats]
    values: Floats
    errors: Floats | None


def draw_slices(slices: Sequence[Slice], label: str | Column, ax: Any) -> Any:
    """A panel for each, or for the first few of many."""
    axes = canvas.panels(ax, len(canvas.abridged(range(len(slices)))), of=len(slices))
    for panel, part in zip(axes, slices, strict=False):
        (_draw_curve if len(part.grids) == 1 else _draw_surface)(panel, part, label)
    return canvas.returned(axes)


def _along(axis: Any, column: Column, grid: Floats) -> Any:
    if not column.is_factor:
        return column.restored(grid)
    canvas.level_ticks(axis, column.levels)
    return grid


def _draw_curve(ax: Any, part: Slice, label: str | Column) -> None:
    ((j, grid),) = part.grids.items()
    column, colour = part.rows.predictors[j], canvas.colour(0)
    x = _along(ax.xaxis, column, grid)
    ax.plot(x, part.values, "o" if column.is_factor else "-", color=colour)
    title = None
    if part.errors is not None:
        limits = part.values + part.errors.T
        lower, upper = np.where(np.isfinite(limits), limits, np.nan)
        if column.is_factor:
            ax.vlines(x, lower, upper, color=colour)
        else:
            ax.fill_between(x, lower, upper, color=colour, alpha=0.2, linewidth=0)
        title = "Pointwise limits, without the bias"
    canvas.label_axes(ax, column, label, title)


def _draw_surface(ax: Any, part: Slice, label: str | Column) -> None:
    (j, across), (k, up) = part.grids.items()
    first, second = part.rows.predictors[j], part.rows.predictors[k]
    x, y = _along(ax.xaxis, first, across), _along(ax.yaxis, second, up)
    heights = part.values.reshape(up.size, across.size)
    can_contour = min(heights.shape) > 1
    drawn = ax.contourf(x, y, heights) if can_contour else ax.pcolormesh(x, y, heights)
    bar = ax.figure.colorbar(drawn, ax=ax)
    bar.set_label(canvas.literal(canvas.mark_axis(bar.ax.yaxis, label), 36, 3))
    canvas.label_axes(ax, first, second)
