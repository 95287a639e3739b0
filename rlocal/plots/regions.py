"""Highest-density regions, labelled by the probability that each holds."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.frames.columns.column import Column
from rlocal.plots import canvas

_EVEN_NODES, _CROWDED_NODES = 130, 70  # along each axis
_MOST_LABELS = 3  # for one region's parts
_LABEL_SIZE = (0.09, 0.06)  # as shares of the regions' extents
_VIEW = 1.0  # how far points are shown beyond the regions, in multiples of their extent
_UNLIMITED = ((-np.inf, np.inf),) * 2


def draw_intervals(
    ax: Any, column: Column, curve: Floats, ends: Floats, height: float, prob: float, colour: Any
) -> None:
    """Shade a `curve` between each pair of `ends`, and rule a line at the region's `height`."""
    x, y = curve
    if column.is_factor:
        ax.axhline(height, color=colour, linewidth=0.8, linestyle=":")
        _label(ax, x[-1] + 0.3, height, prob, colour)
        return
    ends = ends.clip(x[0], x[-1])
    ends = ends[ends[:, 0] < ends[:, 1]]
    if not ends.size:
        return
    nodes = np.union1d(x, ends)
    is_inside = ends[:, 0].searchsorted(nodes, "right") > ends[:, 1].searchsorted(nodes)
    shade = {"color": colour, "alpha": 0.16, "linewidth": 0, "gid": "region"}
    ax.fill_between(column.restored(nodes), np.interp(nodes, x, y), where=is_inside, **shade)
    lower, upper = map(column.restored, ends.T)
    ax.hlines(np.full(len(ends), height), lower, upper, color=colour, linewidth=0.8)
    _label(ax, ends[np.diff(ends).argmax()].mean(), height, prob, colour)


def draw_regions(
    ax: Any,
    columns: Sequence[Column],
    density: Callable[[Floats], Floats],
    heights: Mapping[float, float],
    within: Floats,
    style: dict[str, Any],
    *,
    limits: Sequence[tuple[float, float]] = _UNLIMITED,
    points: bool = True,
) -> None:
    """Contours over two `columns`, at the `heights` for some probabilities, in the next colour.

    Points `within` the largest region show where to evaluate the `density`, inside the `limits`.
    """
    from matplotlib.colors import to_rgba

    drawn = sum(each.get_gid() == "contours" for each in ax.collections)
    look = canvas.styled(style, color=canvas.colour(drawn), linestyle="-", linewidth=1.3)
    grids = list(map(_grid, within.T, limits))
    mesh = np.array(np.meshgrid(*grids))
    z = density(mesh.reshape(2, -1).T).reshape(mesh.shape[1:])
    x, y = map(Column.restored, columns, grids)
    levels = np.unique([*heights.values()])
    tints = [to_rgba(look["color"], each) for each in np.linspace(0, 0.24, levels.size + 1)[1:]]
    fill = ax.contourf(x, y, z, [*levels, 2 * max(z.max(), levels[-1])], colors=tints, zorder=0.8)
    contours = ax.contour(
        x, y, z, levels, colors=[look["color"]], linestyles=[look["linestyle"]],
        linewidths=look["linewidth"], alpha=look.get("alpha"), zorder=2.5,
    )  # fmt: skip
    contours.set_gid("contours")
    fill.set_gid("tints")
    for each in (fill, contours):
        each.sticky_edges.x[:] = each.sticky_edges.y[:] = []
    if "label" in look:
        ax.plot([], [], **look)  # a legend has no place for contours
    extents = np.array([np.ptp(grid) for grid in grids])
    for position, (prob, height) in enumerate(sorted(heights.items())):
        angle = 0.8 + 2.4 * position + 1.1 * drawn  # apart from the neighbouring labels
        towards = np.array([np.cos(angle), np.sin(angle)]) / extents
        for loop in _longest(contours.allsegs[levels.searchsorted(height)], extents):
            across, up = _free_place(ax, loop[np.argsort(-loop @ towards)], extents)
            _label(ax, across, up, prob, look["color"])
    if points:
        _draw_points(ax, columns, grids, look["color"])


def leave_outlines(ax: Any, probabilities: Sequence[float]) -> None:
    """Take away the tints and labels of many overlapping regions, and name them in the title."""
    for each in (*ax.collections, *ax.texts):
        if each.get_gid() in ("tints", "share"):
            each.remove()
    shares = ", ".join(f"{100 * each:g}%" for each in probabilities)
    ax.set_title(f"Highest-density regions: {shares}", fontsize="medium")


def _grid(within: Floats, limits: tuple[float, float]) -> Floats:
    """Even nodes over a region, and more where its mass is, as its parts may be far apart."""
    margin = 0.06 * np.ptp(within) or 1e-3 * abs(within[0]) or 1e-3
    ends = np.clip([within.min() - margin, within.max() + margin], *limits)
    if ends[0] == ends[1]:  # the region is beyond the limits
        ends = np.array(limits)
    crowded = np.quantile(within, np.linspace(0, 1, _CROWDED_NODES)).clip(*ends)
    return np.union1d(np.linspace(ends[0], ends[1], _EVEN_NODES), crowded)


def _longest(loops: Sequence[Floats], extents: Floats) -> list[Floats]:
    lengths = np.array([np.hypot(*np.diff(loop / extents, axis=0).T).sum() for loop in loops])
    chosen = lengths.argsort()[::-1][:_MOST_LABELS]
    return [loops[j] for j in chosen if lengths[j] > 0.4 * lengths.max()]


def _free_place(ax: Any, places: Floats, extents: Floats) -> Floats:
    """The first that is clear of the earlier labels, or else the clearest."""
    taken = np.reshape(
        [each.get_position() for each in ax.texts if each.get_gid() == "share"], (-1, 2)
    )
    gaps = abs(places[:, None] - taken) / (extents * _LABEL_SIZE)
    return places[gaps.max(axis=2).min(axis=1, initial=1).argmax()]


def _label(ax: Any, x: float, y: float, prob: float, colour: Any) -> None:
    box = {"boxstyle": "round,pad=0.12", "facecolor": "white", "linewidth": 0, "alpha": 0.85}
    place = {"ha": "center", "va": "center", "clip_on": True, "gid": "share"}
    ax.text(x, y, f"{100 * prob:g}%", color=colour, fontsize="x-small", bbox=box, **place)


def _draw_points(ax: Any, columns: Sequence[Column], grids: Sequence[Floats], colour: Any) -> None:
    """Under the contours, and fainter the more they are. Far ones would shrink it all to a dot."""
    is_near = np.ones(columns[0].values.size, bool)
    for column, grid in zip(columns, grids, strict=True):
        is_near &= abs(column.values - (grid[0] + grid[-1]) / 2) <= (0.5 + _VIEW) * np.ptp(grid)
    rows = np.flatnonzero(is_near)
    rows = rows[canvas.thinned(rows.size, 0.4)]
    crowding = np.log10(max(rows.size, 1))
    size, alpha = (np.interp(crowding, [2, 3.3], ends) for ends in ([3, 1.8], [0.55, 0.3]))
    look = {"markersize": size, "alpha": alpha, "markeredgewidth": 0, "zorder": 1}
    ax.plot(*(canvas.positions(column, rows) for column in columns), "o", color=colour, **look)
    if not is_near.all():
        canvas.remark(ax, "Distant points not shown")
