"""Plots of a classifier's decision regions, and of the distributions within classes."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.frames.columns.column import Column
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models.model import Classifier
from rlocal.plots import canvas
from rlocal.plots.abridging import Groups, largest
from rlocal.plots.class_plane import ClassPlane, plot_decisions

_SPIKE = 10  # times the height of the next class
_MOST_LEVELS, _MOST_BARS = 30, 120


class Marginal(NamedTuple):
    """A predictor, and its density or probability at some values, with a row for each class.

    Its curves go at least as far as `reach` beyond the data.
    """

    column: Column
    heights: Callable[[Floats], Floats]
    takes_counts: bool = False
    reach: float = 0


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
    labels: Sequence[Any],
    frame: ModelFrame,
    ax: Any,
    style: dict[str, Any],
    is_joint: bool = False,
) -> Any:
    """One panel for each predictor, and one colour for each class, or for the largest of many."""
    axes, response = canvas.panels(ax, len(marginals), of=len(frame.predictors)), frame.response
    sizes = dict(zip(response.levels, response.counts, strict=True))
    classes = Groups(labels, [sizes.get(label, 0) for label in labels], response.name)
    handles = []
    for panel, marginal in zip(axes, marginals, strict=True):
        if marginal.column.is_factor:
            handles.append(_draw_bars(panel, marginal, classes))
        else:
            handles.append(_draw_curves(panel, marginal, classes, style))
        if is_joint:
            panel.set_ylabel(f"{panel.get_ylabel()} \N{MULTIPLICATION SIGN} prior")
    top_right = max(axes, key=lambda panel: (panel.get_position().y1, panel.get_position().x1))
    classes.legend(top_right, dict(zip(classes.named, handles[axes.index(top_right)], strict=True)))
    return canvas.returned(axes)


def _draw_bars(ax: Any, marginal: Marginal, classes: Groups) -> list[Any]:
    """Of many levels, the commonest."""
    column, name = marginal.column, marginal.column.name
    probabilities = marginal.heights(np.arange(len(column.levels), dtype=float))[classes.named]
    most = min(_MOST_LEVELS, _MOST_BARS // len(probabilities))
    shown = largest(probabilities.sum(axis=0), most)
    if shown.size < len(column.levels):
        name += f" ({shown.size} commonest of {len(column.levels):,})"
    probabilities, levels = probabilities[:, shown], np.arange(shown.size)
    width = 0.8 / len(probabilities)
    bars = [
        ax.bar(levels - 0.4 + (k + 0.5) * width, row, width, facecolor=canvas.colour(k))
        for k, row in enumerate(probabilities)
    ]
    canvas.level_ticks(ax.xaxis, [column.levels[j] for j in shown])
    canvas.label_axes(ax, name, "Proportion of the class")
    return bars


def _draw_curves(ax: Any, marginal: Marginal, classes: Groups, style: dict[str, Any]) -> list[Any]:
    column, heights, is_count, reach = marginal
    # The observations join the grid, so that a narrow class cannot fall between its points.
    observed = column.values[canvas.thinned(column.values.size)]
    low, high = float(np.nanmin(column.values)), float(np.nanmax(column.values))
    margin = max(0.15 * (high - low), reach) or 0.5
    grid = np.union1d(np.linspace(low - margin, high + margin, 400), observed[~np.isnan(observed)])
    if is_count:
        grid = np.unique(np.maximum(grid.round(), 0))
    lines, curves = [], heights(grid)[classes.named]
    for k, curve in zip(classes.named, curves, strict=True):
        lines += ax.plot(column.restored(grid), curve, **canvas.styled(style, **classes.line(k)))
    canvas.label_axes(ax, column, "Probability" if is_count else canvas.per_unit("Density", column))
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
        canvas.remark(ax, f"Cut off: peaks at {peaks[-1]:.3g}")
