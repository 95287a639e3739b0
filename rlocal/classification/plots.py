"""Plots of a classifier's decision regions, and of the distributions within classes."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.frames.columns.column import Column
from rlocal.frames.rows import Rows
from rlocal.models.model import Classifier
from rlocal.plots import canvas
from rlocal.plots.class_plane import ClassPlane, plot_decisions

_SPIKE = 10  # times the height of the next class

# A predictor, and its density or probability at some values, with a row for each class.
Marginal = tuple[Column, Callable[[Floats], Floats]]


def plot_regions(
    model: Classifier,
    title: str,
    which: Any,
    ax: Any,
    style: dict[str, Any],
    counts: Sequence[str] = (),
) -> Any:
    """The predicted class over a plane of two predictors, or the probabilities along one.

    `counts` take whole values.
    """

    def probabilities(rows: Rows) -> Floats:
        columns = [
            column.holding(column.values.round().clip(0)) if column.name in counts else column
            for column in rows.predictors
        ]
        return model.predict_probabilities(Rows(tuple(columns), rows.index))

    plane = ClassPlane(model.frame, which)
    return plot_decisions(
        plane, lambda rows: model.decide(probabilities(rows)), probabilities, title, ax, style
    )


def plot_marginals(
    marginals: Sequence[Marginal],
    classes: Sequence[Any],
    response: str,
    ax: Any,
    style: dict[str, Any],
    counts: Sequence[str] = (),
) -> Any:
    """One panel for each predictor, and one colour for each class. `counts` take whole values."""
    axes = canvas.panels(ax, len(marginals))
    handles = []
    for panel, (column, heights) in zip(axes, marginals, strict=True):
        if column.is_factor:
            handles.append(_draw_bars(panel, column, heights))
        else:
            handles.append(_draw_curves(panel, column, heights, column.name in counts, style))
    top_right = max(axes, key=lambda panel: (panel.get_position().y1, panel.get_position().x1))
    canvas.legend(top_right, handles[axes.index(top_right)], classes, response)
    return canvas.returned(axes)


def _draw_bars(ax: Any, column: Column, heights: Callable[[Floats], Floats]) -> list[Any]:
    levels = np.arange(len(column.levels), dtype=float)
    probabilities = heights(levels)
    width = 0.8 / len(probabilities)
    bars = [
        ax.bar(levels - 0.4 + (k + 0.5) * width, row, width, color=canvas.colour(k))
        for k, row in enumerate(probabilities)
    ]
    canvas.level_ticks(ax.xaxis, column.levels)
    canvas.label_axes(ax, column.name, "Share of the class")
    return bars


def _draw_curves(
    ax: Any,
    column: Column,
    heights: Callable[[Floats], Floats],
    is_count: bool,
    style: dict[str, Any],
) -> list[Any]:
    # The observations join the grid, so that a narrow class cannot fall between its points.
    observed = column.values[canvas.thinned(column.values.size)]
    grid = np.union1d(canvas.span(column, 400, margin=0.15), observed[~np.isnan(observed)])
    if is_count:
        grid = np.unique(np.maximum(grid.round(), 0))
    lines, curves = [], heights(grid)
    for k, curve in enumerate(curves):
        look = {"color": canvas.colour(k), "linestyle": canvas.dashes(k)}
        lines += ax.plot(column.restored(grid), curve, **canvas.styled(style, **look))
    canvas.label_axes(ax, column.name, "Probability" if is_count else "Density")
    if not is_count:
        _cut_spikes(ax, curves.max(axis=1))
    return lines


def _cut_spikes(ax: Any, peaks: Floats) -> None:
    """A class that hardly varies would flatten all the others' curves."""
    peaks = np.sort(peaks[peaks > 0])
    (jumps,) = np.nonzero(peaks[1:] > _SPIKE * peaks[:-1])
    if jumps.size:
        top = 1.3 * peaks[jumps[-1]]
        ax.set_ylim(-0.04 * top, top)
        note = f"Cut off: peaks at {peaks[-1]:.3g}"
        ax.set_title(note, loc="right", fontsize="x-small", color=canvas.GREY)
