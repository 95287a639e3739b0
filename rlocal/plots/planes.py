"""Plots over the plane of two predictors, with any others held at typical values."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np

from rlocal._support.arrays import Floats, Ints
from rlocal._support.messages import listed
from rlocal.frames.columns.column import Column
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.plots import canvas
from rlocal.plots.abridging import Groups
from rlocal.plots.effects import chosen_predictors

RESOLUTION = 200
_MOST_CELLS, _COARSEST = 10**7, 50


def affordable(frame: ModelFrame, cells: int = _MOST_CELLS) -> int:
    """The most grid points along an axis. Each row has every predictor, and perhaps every class."""
    classes = sum(len(response.levels) for response in frame.responses)
    return max(int((cells / max(len(frame.predictors), classes // 2)) ** 0.5), _COARSEST)


class Plane:
    """One or two predictors, by default the first numeric ones, with a grid over them.

    `rows` are the positions in the data that the model uses, if it has dropped some of `frame`.
    """

    def __init__(
        self,
        frame: ModelFrame,
        which: str | Sequence[str] | None,
        resolution: int = RESOLUTION,
        rows: Ints | None = None,
    ) -> None:
        if which is None:
            numbers_first = sorted(frame.predictors, key=lambda column: column.is_factor)
            which = [column.name for column in numbers_first[:2]]
        self.frame, self.chosen = frame, chosen_predictors(frame, which)
        self.resolution = min(resolution, affordable(frame))
        if len(self.chosen) > 2:
            raise ValueError(f"which={which!r} names too many predictors. Name one or two.")
        self.columns = [frame.predictors[position] for position in self.chosen]
        self.kept = np.isin(frame.rows, frame.rows if rows is None else rows)

    def of_two_numbers(self, kind: str, detail: int = 1) -> "Plane":
        """A copy with a finer grid, provided that it has two numeric predictors."""
        if sum(not column.is_factor for column in self.columns) != 2:
            raise ValueError(
                f"kind={kind!r} needs two numeric predictors, but has "
                f"{listed(column.name for column in self.columns)}. Name two with which=."
            )
        finer = copy(self)
        finer.resolution = min(self.resolution * detail, affordable(self.frame))
        return finer

    @cached_property
    def classes(self) -> Groups:
        """The classes, with their colours."""
        return Groups.of(self.frame.response)

    def grids(self) -> list[Floats]:
        """The grid along each axis."""
        return [
            np.arange(len(column.levels), dtype=float)
            if column.is_factor
            else canvas.span(column, self.resolution, margin=0.05)
            for column in self.columns
        ]

    @property
    def shape(self) -> tuple[int, ...]:
        """The grid's shape, with the vertical axis first."""
        return tuple(grid.size for grid in self.grids()[::-1])

    def grid_rows(self) -> Rows:
        """A row for each point of the grid."""
        mesh = (values.ravel() for values in np.meshgrid(*self.grids()))
        return self.frame.varying(dict(zip(self.chosen, mesh, strict=True)))

    def projected(self) -> Rows:
        """The model's rows, moved into the plane."""
        return self.frame.varying(
            {j: self.frame.predictors[j].values[self.kept] for j in self.chosen}
        )

    def axes_values(self) -> list[Any]:
        """The grids as the user had the values."""
        return [c.restored(grid) for c, grid in zip(self.columns, self.grids(), strict=True)]

    def edge_numbers(self) -> list[Floats]:
        """The edges of the grid's cells. Dates are days since 1970, as they are in matplotlib."""
        halves = [(grid[1] - grid[0]) / 2 if grid.size > 1 else 0.5 for grid in self.grids()]
        return [
            np.append(g - half, g[-1] + half) for g, half in zip(self.grids(), halves, strict=True)
        ]

    def paint(self, ax: Any, cells: Any, **look: Any) -> Any:
        """Colour the grid's cells."""
        edges = (c.restored(e) for c, e in zip(self.columns, self.edge_numbers(), strict=True))
        return ax.pcolormesh(*edges, cells, rasterized=True, **look)

    def tint(self, ax: Any, codes: Ints) -> None:
        """Colour each cell faintly by its class. The code -1 stays white."""
        from matplotlib.colors import to_rgba_array

        colours = [*map(self.classes.colour, range(len(self.frame.response.levels))), "white"]
        self.paint(ax, (0.78 + 0.22 * to_rgba_array(colours))[codes.reshape(self.shape)])

    def finish(self, ax: Any, title: str, style: dict[str, Any]) -> Any:
        """Add the data and all the labels."""
        response = (*self.frame.responses, Column("", "numeric", np.empty(0)))[0]
        handles = self._draw_points(ax, response, style)
        self.label(ax, title, self.columns[1])
        if response.is_factor:
            labels = [*self.classes.entries, *(() if self.kept.all() else ("(removed)",))]
            canvas.legend(ax, handles, labels, response.name)
            for sample in ax.get_legend().legend_handles[: len(self.classes.entries)]:
                sample.set(alpha=1, markersize=7)  # however faint a crowded class's points are
        return ax

    def label(self, ax: Any, title: str, vertical: Any) -> None:
        """Name the axes and the plot."""
        for axis, column in zip((ax.xaxis, ax.yaxis), self.columns, strict=False):
            if column.is_factor:
                canvas.level_ticks(axis, column.levels)
        held = len(self.frame.predictors) > len(self.columns)
        canvas.label_axes(ax, self.columns[0], vertical, title)
        if held:
            ax.set_title(ax.get_title() + "\n(other predictors at typical values)")

    def _draw_points(self, ax: Any, response: Column, style: dict[str, Any]) -> list[Any]:
        def draw(rows: Ints, **look: Any) -> Any:
            shown = rows[canvas.thinned(rows.size, rows.size / len(self.frame))]
            look = canvas.styled(style, linestyle="none", **look)
            return ax.plot(*(canvas.positions(column, shown) for column in self.columns), **look)[0]

        solid = {"markersize": 5, "markeredgecolor": "white", "markeredgewidth": 0.4}
        if not response.is_factor:
            return [
                draw(
                    np.flatnonzero(self.kept),
                    color="black",
                    marker="o",
                    **solid | {"markersize": 3.5},
                )
            ]
        handles, removed = [], []
        places = np.append(self.classes.places, -1)[response.codes]
        for code in (*self.classes.named, *self.classes.others[:1]):
            look, is_of_class = self.classes.points(code), places == self.classes.places[code]
            if not self.kept.all():
                hollow = {"markerfacecolor": "none", "markersize": 4, "alpha": 0.45, "zorder": 1.9}
                removed.append(draw(np.flatnonzero(is_of_class & ~self.kept), **look | hollow))
                solid |= {"markersize": 7, "markeredgecolor": "black"}
            handles.append(draw(np.flatnonzero(is_of_class & self.kept), **look, **solid))
        return handles + removed[:1]


def chosen_pair(rows: Rows, which: Sequence[str] | None) -> list[int]:
    """The positions of the two predictors that are named, or of the first two."""
    pair = [0, 1] if which is None else chosen_predictors(rows, which)
    if len(pair) != 2:
        raise ValueError(f"which={which!r} does not name two variables. Give a list of two names.")
    return pair


def plot_classes(
    plane: Plane,
    winners: Callable[[Rows], Ints],
    probabilities: Callable[[Rows], Floats],
    title: str,
    ax: Any,
    style: dict[str, Any],
) -> Any:
    """Decision regions over two predictors, or the classes' probabilities along one."""
    (ax,) = canvas.panels(ax, 1)
    if len(plane.columns) == 2:
        plane.tint(ax, winners(plane.grid_rows()))
        return plane.finish(ax, title, style)
    handles, classes, curves = {}, plane.classes, probabilities(plane.grid_rows()).T
    for code in classes.named:
        look = classes.line(code)
        if plane.columns[0].is_factor:
            look = classes.points(code) | {"linestyle": "none"}
        (handles[code],) = ax.plot(
            *plane.axes_values(), curves[code], **canvas.styled(style, **look)
        )
    plane.label(ax, title, "Probability")
    classes.legend(ax, handles)
    return ax


def plot_surface(
    plane: Plane, predict: Callable[[Rows], Floats], title: str, ax: Any, style: dict[str, Any]
) -> Any:
    """A numeric response over two predictors, as colours."""
    plane = plane.of_two_numbers("surface")
    (ax,) = canvas.panels(ax, 1)
    heights = predict(plane.grid_rows()).reshape(plane.shape)
    mesh = plane.paint(ax, heights, cmap="viridis")
    if np.nanmax(heights) > np.nanmin(heights):
        ax.contour(*plane.axes_values(), heights, 7, colors="white", linewidths=0.6)
    bar = ax.figure.colorbar(mesh, ax=ax)
    bar.set_label(canvas.literal(canvas.mark_axis(bar.ax.yaxis, plane.frame.responses[0]), 44, 3))
    return plane.finish(ax, title, style)
