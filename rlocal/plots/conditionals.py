"""Plots of a conditional distribution: a fan of quantiles, and slices along the response."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.frames.columns.column import Column, conform
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.plots import canvas
from rlocal.plots.abridging import Levels, largest
from rlocal.plots.effects import chosen_predictors

_SLICES = (0.1, 0.3, 0.5, 0.7, 0.9)
_MOST_LEVELS = 8  # beyond which an ordered factor is drawn like a number


def plot_fan(
    frame: ModelFrame,
    quantiles: Callable[[Rows, Floats], Floats],
    probabilities: Floats,
    central: float,
    ax: Any,
    which: Any,
    style: dict[str, Any],
) -> Any:
    """A line for the `central` quantile, and shading between the outermost pairs of the others."""
    chosen, response = chosen_predictors(frame, which), frame.response
    axes, shown = (
        canvas.panels(ax, len(chosen), of=len(frame.predictors)),
        canvas.thinned(len(frame)),
    )
    middle = probabilities.size // 2
    lines = list(dict.fromkeys([central, *probabilities[middle : probabilities.size - middle]]))
    for panel, position in zip(axes, chosen, strict=True):
        column = frame.predictors[position]
        levels, grid = Levels(column, panel), _grid(column, 150)
        grid = grid[levels.shows(grid)]
        values = quantiles(frame.varying({position: grid}), np.append(probabilities, lines))
        curves = [response.restored(each) for each in values.T]
        x = column.restored(levels.on_axis(column.holding(grid)).values)
        column, width = levels.on_axis(column), min(14, 140 / grid.size)
        has_bars = column.is_factor and not _is_like_number(column)
        marks = {"marker": "_", "markersize": 1.3 * width, "markeredgewidth": 2, "linestyle": ""}
        look = canvas.styled(
            style, color=canvas.colour(0), linewidth=2, **marks if has_bars else {}
        )
        if len(frame.predictors) == 1:  # otherwise the points are not at the values that are held
            observed = response.restored(response.values[shown])
            canvas.data_points(panel, canvas.positions(column, shown), observed)
        key = {}
        for j in range(middle):
            low, high = curves[j], curves[probabilities.size - 1 - j]
            shade = {"color": look["color"], "alpha": 0.15 + 0.2 * j / middle}
            key[f"{_percent(probabilities[j])} to {_percent(probabilities[-1 - j])}"] = (
                panel.vlines(x, low, high, linewidth=width, **shade)
                if has_bars
                else panel.fill_between(x, low, high, linewidth=0, **shade)
            )
        for j, (tau, curve) in enumerate(zip(lines, curves[probabilities.size :], strict=True)):
            fainter = {"linewidth": 1, "markeredgewidth": 1, "alpha": 0.7} if j else {}
            (key[_percent(tau)],) = panel.plot(x, curve, **look | fainter)
        _finish(panel, column, response)
    canvas.legend(canvas.top_right(axes), [*key.values()], [*key], "Quantiles")
    _say_held(axes[0], len(frame.predictors) > 1)
    return canvas.returned(axes)


def plot_slices(
    frame: ModelFrame,
    heights: Callable[[Floats], Floats],
    label: str,
    ax: Any,
    which: Any,
    at: Any,
    style: dict[str, Any],
) -> Any:
    """The `heights` of rows (y, x) along the first response, at some values of each regressor."""
    from matplotlib import colormaps

    chosen, response, k = chosen_predictors(frame, which), frame.responses[0], len(frame.responses)
    if at is not None and len(chosen) > 1:
        raise ValueError("at= gives values of one regressor. Name it with which=.")
    axes = canvas.panels(ax, len(chosen), of=len(frame.predictors))
    joint, y = Rows((*frame.responses, *frame.predictors), frame.index), _grid(response, 300, 0.08)
    for panel, position in zip(axes, chosen, strict=True):
        column = frame.predictors[position]
        values = _slices(column, at)
        rows = joint.varying({0: np.tile(y, values.size), k + position: values.repeat(y.size)})
        lines = []
        for j, curve in enumerate(heights(rows.matrix()).reshape(values.size, -1)):
            rising = colormaps["viridis"](0.85 * j / max(values.size - 1, 1))
            marks = {"marker": canvas.marker(j), "linestyle": ":"} if response.is_factor else {}
            colour = canvas.colour(j) if column.kind == "nominal" else rising
            look = canvas.styled(style, color=colour, linewidth=2, **marks)
            lines += panel.plot(response.restored(y), curve, **look)
        _finish(
            panel,
            response,
            canvas.per_unit(label, response) if label.endswith("density") else label,
        )
        panel.set_ylim(bottom=0)
        count = np.count_nonzero(column.counts) if column.kind == "nominal" and at is None else 0
        note = f"{values.size} commonest of {count:,}" if count > values.size else ""
        title = column.name + " (days)" * (column.storage == "duration")
        canvas.legend(panel, lines, _labels(column, values), title, note)
    _say_held(axes[0], len(joint.predictors) > 2)
    return canvas.returned(axes)


def _is_like_number(column: Column) -> bool:
    return column.kind == "ordered" and len(column.levels) > _MOST_LEVELS


def _grid(column: Column, size: int, margin: float = 0.0) -> Floats:
    if column.is_factor:
        return np.flatnonzero(column.counts) * 1.0
    return canvas.span(column, size, margin)


def _slices(column: Column, at: Any) -> Floats:
    if at is not None:
        return conform([at] if np.ndim(at) == 0 else at, column).values
    if column.is_factor and not _is_like_number(column):
        return largest(column.counts, min(int(np.count_nonzero(column.counts)), _MOST_LEVELS)) * 1.0
    return np.unique(np.quantile(column.values, _SLICES, method="nearest"))


def _labels(column: Column, values: Floats) -> list[Any]:
    if column.is_factor or column.storage == "date":
        return [str(each).removesuffix(" 00:00:00") for each in column.holding(values).to_pandas()]
    for digits in range(4, 17):
        if len({*(labels := [f"{value:.{digits}g}" for value in values])}) == values.size:
            break
    return labels


def _percent(probability: float) -> str:
    return f"{100 * probability:g}%"


def _finish(ax: Any, across: Column, up: Any) -> None:
    if across.is_factor:
        canvas.level_ticks(ax.xaxis, across.levels)
        ax.set_xlim(-0.5, len(across.levels) - 0.5)
    canvas.label_axes(ax, across, up)


def _say_held(ax: Any, are_held: bool) -> None:
    if are_held:
        ax.set_title("Other variables held", loc="left", fontsize="medium")
