"""Plots of a fitted response against each predictor, with the others held at typical values."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.tables import unknown_column
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.plots import canvas
from rlocal.plots.abridging import Groups, Levels
from rlocal.plots.bands import Band
from rlocal.plots.curves import Curve, Key, draw_curves

_NARROW = 50  # predictors, beyond which fewer points are drawn, as each is predicted in each panel


def chosen_predictors(rows: Rows, which: str | Sequence[str] | None) -> list[int]:
    """The positions of the predictors named by `which`, or of all, or of the first few of many."""
    names = [column.name for column in rows.predictors]
    if which is None and names:
        return canvas.abridged(range(len(names)))
    wanted = [which] if isinstance(which, str) else [] if which is None else list(which)
    for name in wanted:
        if name not in names:
            raise unknown_column("The model", name, names)
    if not 0 < len(wanted) <= canvas.MOST_PANELS:
        raise ValueError(
            f"There are {len(wanted)} predictors to draw. "
            f"Name 1 to {canvas.MOST_PANELS} of them with which=."
        )
    return [names.index(name) for name in wanted]


class Profiles(NamedTuple):
    """What to draw along each predictor, whose position `heights` and `band` are also given.

    Attributes
    ----------
    scale : Column
        It names the vertical axis, and restores its dates.
    columns : sequence
        The labels of the columns of `heights`, if it has several.
    observed : ndarray, optional
        The response, to draw as points.
    by : int, optional
        The position of a factor whose levels each get a curve.
    has_far_points : bool
        Whether a few of the `observed` may dwarf the rest, as working residuals do.
    """

    scale: Column
    heights: Callable[[Rows, int], Floats]
    band: Callable[[Rows, int], Band | None] = lambda rows, position: None
    columns: Sequence[Any] = ()
    observed: Floats | None = None
    by: int | None = None
    has_far_points: bool = False


def plot_along(
    rows: Rows, profiles: Profiles, ax: Any, which: Any, style: dict[str, Any], key: Key
) -> list[Any]:
    """A panel for each predictor. The `key` gathers what the legend must say."""
    chosen, by = chosen_predictors(rows, which), profiles.by
    axes = canvas.panels(ax, len(chosen), of=len(rows.predictors))
    positions = canvas.thinned(len(rows), min(_NARROW / len(rows.predictors), 1))
    shown, columns = rows.select(positions), list(range(len(profiles.columns)))
    if columns and isinstance(rows, ModelFrame):
        classes = Groups.of(rows.response)
        columns, key.title, key.remark = classes.named, classes.title, classes.remark
    is_partial = len(rows.predictors) > 1 + (by is not None)
    residuals = None
    if profiles.observed is not None:
        observed = profiles.observed[positions]
        if len(rows.predictors) > 1 and np.unique(observed).size > 2:  # outcomes stay as they are
            residuals = observed - profiles.heights(shown, 0)
    for panel, position in zip(axes, chosen, strict=True):
        levels = Levels(rows.predictors[position], panel)
        if profiles.observed is not None:
            heights, free = observed, {position} | ({by} if by is not None else set())
            holds_others = len(free) < len(rows.predictors)
            is_partial |= holds_others
            if residuals is not None and holds_others:  # their effects leave the points too
                moved = rows.varying({j: shown.predictors[j].values for j in free})
                heights = residuals + profiles.heights(moved, position)
            _draw_points(panel, shown, position, by, levels, profiles.scale.restored(heights))
        curves = list(_curves(rows, profiles, position, levels, columns))
        draw_curves(panel, curves, profiles.scale, style, key, are_classes=bool(profiles.columns))
        if profiles.observed is not None:
            fitted = np.concatenate([curve.heights for curve in curves])
            _keep_near(panel, np.append(heights, fitted))
            if profiles.has_far_points and _leave_far_points(panel, heights, fitted):
                key.remark = "Distant points not shown"
    if is_partial:
        what = "Fit and residuals, other" if residuals is not None else "Other"
        axes[0].set_title(f"{what} predictors held", loc="left", fontsize="medium")
    return axes


def _keep_near(ax: Any, heights: Floats) -> None:
    """Cut off limits that would flatten the data and the fit."""
    finite = heights[np.isfinite(heights)]
    if finite.size and (room := np.ptp(finite) / 2):
        bottom, top = ax.get_ylim()
        if top - bottom > 4 * room:
            ax.set_ylim(max(bottom, finite.min() - room), min(top, finite.max() + room))


def _leave_far_points(ax: Any, points: Floats, fitted: Floats) -> bool:
    """Keep to the fit and the bulk of the points, if the rest would flatten them. Says if so."""
    bulk = np.append(np.nanquantile(points, [0.02, 0.98]), fitted)
    low, high, (bottom, top) = np.nanmin(bulk), np.nanmax(bulk), ax.get_ylim()
    room = (high - low) / 4
    if not 0 < 10 * room < np.nanmax(points) - np.nanmin(points):
        return False
    ax.set_ylim(max(bottom, low - room), min(top, high + room))
    return True


def _draw_points(
    ax: Any, rows: Rows, position: int, by: int | None, levels: Levels, heights: Any
) -> None:
    colours: Any = canvas.GREY
    if by is not None and by != position:  # there the estimates need the colours to themselves
        from matplotlib.colors import to_rgba_array

        factor = rows.predictors[by]
        palette = [*map(canvas.colour, range(len(factor.levels))), canvas.GREY]
        colours = to_rgba_array(palette)[factor.codes]
    x = canvas.positions(levels.on_axis(rows.predictors[position]), np.arange(len(rows)))
    canvas.data_points(ax, x, heights, colours)


def _curves(
    rows: Rows, profiles: Profiles, position: int, levels: Levels, columns: Sequence[int]
) -> Iterator[Curve]:
    """One for each of the `columns`, or for each group over its own range."""
    column, by = rows.predictors[position], profiles.by
    size = 300 if len(rows.predictors) < 4 else 100  # many panels are small, and their bands slow
    grids: dict[int | None, Rows] = {}
    if by is None or by == position:
        grid = _grid(column, size)
        grids[None] = rows.varying({position: grid[levels.shows(grid)]})
    else:
        factor = rows.predictors[by]
        for level in np.flatnonzero(factor.counts).tolist():
            grid = _grid(column.take(factor.codes == level), size)
            grid = grid[levels.shows(grid)]
            grids[level] = rows.varying({position: grid, by: np.full(grid.size, 1.0 * level)})
    for code, at in grids.items():
        x = levels.on_axis(at.predictors[position])
        if not len(at):
            continue
        heights, band = profiles.heights(at, position), profiles.band(at, position)
        if profiles.columns:
            for number, j in enumerate(columns):
                own = band and band.part(np.s_[:, j])
                yield Curve(x, heights[:, j], own, profiles.columns[j], number)
        elif by is None:
            yield Curve(x, heights, band)
        elif code is None:
            for j, level in enumerate(x.codes.tolist()):
                own = band and band.part([j])
                yield Curve(x.take(np.array([j])), heights[[j]], own, x.levels[level], level)
        else:
            yield Curve(x, heights, band, rows.predictors[by].levels[code], code)


def plot_effects(
    rows: Rows,
    response: Column,
    predict: Callable[[Rows], Floats],
    ax: Any,
    which: str | Sequence[str] | None,
    style: dict[str, Any],
) -> Any:
    """The data and a fit that has no band."""
    profiles = Profiles(response, lambda at, _: predict(at), observed=response.values)
    return canvas.returned(plot_along(rows, profiles, ax, which, style, Key()))


def plot_profiles(
    rows: Rows,
    predict: Callable[[Rows], Floats],
    label: str,
    curves: Sequence[Any],
    ax: Any,
    which: str | Sequence[str] | None,
    style: dict[str, Any],
) -> Any:
    """The same without data, for densities or probabilities. `curves` names any columns."""
    scale, key = Column(label, "numeric", np.empty(0)), Key()
    profiles = Profiles(scale, lambda at, _: predict(at), columns=curves)
    axes = plot_along(rows, profiles, ax, which, style, key)
    key.draw(canvas.top_right(axes))
    return canvas.returned(axes)


def _grid(column: Column, size: int) -> Floats:
    return np.flatnonzero(column.counts) * 1.0 if column.is_factor else canvas.span(column, size)
