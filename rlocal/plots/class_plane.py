"""A classifier's plane: over the most informative predictors, with any rare class in front."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from typing_extensions import override

from rlocal._support.arrays import Array, Floats, Ints
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.levels import label_text
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.plots import canvas
from rlocal.plots.informative import best_pair
from rlocal.plots.planes import RESOLUTION, Plane, affordable, plot_classes

_CROWDED = 3  # times the rows of the rarest class
_MANY_POINTS, _CROWD, _FEW_VALUES = 100, 500, 50
_AVERAGED, _MOST_LEVELS = 0.4, 12  # the first is a fraction of the points that a plot may have
_MOST_TICKS = 6
_MOST_CELLS = 10**6


class ClassPlane(Plane):
    """By default it has the pair of predictors that best tells the classes apart.

    The others then take their local averages over the plane. Held at one typical row, they would
    favour that row's class everywhere, and the regions would not be those of the points.
    """

    def __init__(
        self,
        frame: ModelFrame,
        which: str | Sequence[str] | None,
        resolution: int = RESOLUTION,
        rows: Ints | None = None,
    ) -> None:
        self._others_follow = which is None and len(frame.predictors) > 2
        which = best_pair(frame) if which is None else which
        super().__init__(frame, which, min(resolution, affordable(frame, _MOST_CELLS)), rows)
        self._jitters = [_jitter(column) for column in self.columns]

    @override
    def grids(self) -> list[Floats]:
        grids = super().grids()
        for j, (column, reach) in enumerate(zip(self.columns, self._jitters, strict=True)):
            if reach and len(grids) == 2:  # its points must stay in view
                low, high = _distinct(column)[[0, -1]] + [-1.3 * reach, 1.3 * reach]
                grids[j] = np.linspace(
                    min(low, grids[j][0]), max(high, grids[j][-1]), grids[j].size
                )
        return grids

    @override
    def grid_rows(self) -> Rows:
        rows = super().grid_rows()
        if not self._others_follow:
            return rows
        sample = self.frame.select(canvas.thinned(len(self.frame), _AVERAGED))
        across, up = (
            _kernel(sample.predictors[j], grid)
            for j, grid in zip(self.chosen, self.grids(), strict=True)
        )
        columns = [
            held if j in self.chosen else _local_average(column, across, up, held)
            for j, (column, held) in enumerate(zip(sample.predictors, rows.predictors, strict=True))
        ]
        return Rows(tuple(columns), rows.index)

    @override
    def label(self, ax: Any, title: str, vertical: Any) -> None:
        super().label(ax, title, vertical)
        for axis, column in zip((ax.xaxis, ax.yaxis), self.columns, strict=False):
            if _jitter(column) and (values := _distinct(column)).size <= _MOST_TICKS:
                axis.set_ticks(values)
        if self._others_follow:
            ax.set_title(ax.get_title().replace("typical values", "local averages"))

    @override
    def _draw_points(self, ax: Any, response: Column, style: dict[str, Any]) -> list[Any]:
        before = len(ax.lines)
        handles = super()._draw_points(ax, response, style)
        rng = np.random.default_rng(0)
        for line in ax.lines[before:] if any(self._jitters) else ():
            pairs = zip(line.get_data(), self._jitters, strict=True)
            line.set_data(*(x + rng.uniform(-r, r, len(x)) if r else x for x, r in pairs))
        counts = np.bincount(self.classes.places, response.counts)
        rarest = counts[counts > 0].min()
        is_balanced = counts.max() <= _CROWDED * rarest
        faint_above = _CROWD if is_balanced else max(_CROWDED * rarest, _MANY_POINTS)
        for line, count in zip(handles, counts, strict=False):
            if count > faint_above and self.kept.all():
                look = {"alpha": 0.45, "markersize": 3.5, "markeredgewidth": 0}
                line.set(**{name: value for name, value in look.items() if name not in style})
            if "zorder" not in style:
                line.set_zorder(2 + 1 / (count + 1))
        return handles


def _kernel(column: Column, grid: Floats) -> Floats:
    """By grid point and row. Its tails are heavy, so that far points still have some weight."""
    width = 0.1 if column.is_factor else np.nanstd(column.values) / 2 or 1
    distances = (grid[:, None] - column.values) / width
    return np.nan_to_num((1 + distances**2) ** -3.0)


def _local_average(column: Column, across: Floats, up: Floats, held: Column) -> Column:
    """At each point of the grid, the column's weighted mean, or its commonest level."""

    def totals(values: Array) -> Floats:
        return ((up * values) @ across.T).ravel()

    is_known = ~np.isnan(column.values)
    if not (weights := totals(is_known)).all():
        return held
    if column.is_factor:
        levels = np.argsort(-column.counts, kind="stable")[:_MOST_LEVELS]
        return column.holding(
            1.0 * levels[np.argmax([totals(column.codes == k) for k in levels], 0)]
        )
    if column.is_constant:
        return held
    return column.holding(totals(np.nan_to_num(column.values)) / weights)


def _distinct(column: Column) -> Floats:
    return np.unique(column.values[~np.isnan(column.values)])


def _jitter(column: Column) -> float:
    """How far to spread out a number with so few values that its points would hide each other."""
    if column.is_factor or column.is_time:
        return 0
    distinct = _distinct(column)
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
    """`plot_classes`, and for a rare class with no region, where it is likelier than usual."""
    counts = plane.frame.response.counts
    rarest = int(np.where(counts > 0, counts, np.inf).argmin())
    is_rare = _CROWDED * counts[rarest] < counts.max() and rarest in plane.classes.named
    if not is_rare or sum(not column.is_factor for column in plane.columns) < 2:
        return plot_classes(plane, winners, probabilities, title, ax, style)
    grid = plane.grid_rows()
    codes = winners(grid)
    ax = plot_classes(plane, lambda _: codes, probabilities, title, ax, style)
    if (codes == rarest).any():
        return ax
    heights = probabilities(grid)[:, rarest].reshape(plane.shape)
    label = canvas.literal(label_text(plane.frame.response.levels[rarest]), 20)
    remark = f"{label} is predicted nowhere"
    usual = counts[rarest] / counts.sum()
    if (heights > usual).any():
        colour = plane.classes.colour(rarest)
        where = "shaded"
        if np.count_nonzero(counts) == 2:
            ax.contourf(*plane.axes_values(), heights, [usual, 2], colors=[colour], alpha=0.2)
        else:  # a shade would pass for another class's region
            where = "outlined"
            ax.contour(*plane.axes_values(), heights, [usual], colors=[colour], linestyles="--")
        remark += f",\nbut is likelier than its overall {usual:.1%} where {where}"
    ax.set_xlabel(f"{ax.get_xlabel()}\n{remark}")
    return ax
