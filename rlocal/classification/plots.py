"""Plots of the distributions within classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rlocal.classification.conditionals import Conditional, Floor, Poisson
from rlocal.results import canvas


def plot_conditionals(
    conditionals: Sequence[Conditional], response: str, ax: Any, style: dict[str, Any]
) -> Any:
    """One panel for each predictor, and one colour for each class."""
    axes = canvas.panels(ax, len(conditionals))
    handles = [
        _draw_shares(panel, each) if each.column.is_factor else _draw_curves(panel, each, style)
        for panel, each in zip(axes, conditionals, strict=True)
    ]
    top_right = max(axes, key=lambda panel: (panel.get_position().y1, panel.get_position().x1))
    canvas.legend(top_right, handles[axes.index(top_right)], conditionals[0].classes, response)
    return canvas.returned(axes)


def _draw_shares(ax: Any, conditional: Conditional) -> list[Any]:
    shares = conditional.parameters().to_numpy().T
    levels, width = np.arange(shares.shape[1]), 0.8 / len(shares)
    bars = [
        ax.bar(levels - 0.4 + (label + 0.5) * width, heights, width, color=canvas.colour(label))
        for label, heights in enumerate(shares)
    ]
    canvas.level_ticks(ax.xaxis, conditional.column.levels)
    canvas.label_axes(ax, conditional.column.name, "Share of the class")
    return bars


def _draw_curves(ax: Any, conditional: Conditional, style: dict[str, Any]) -> list[Any]:
    column, is_count = conditional.column, isinstance(conditional, Poisson)
    # The observations join the grid, so that a narrow class cannot fall between its points.
    observed = column.values[canvas.thinned(column.values.size)]
    grid = np.union1d(canvas.span(column, 400, margin=0.15), observed[~np.isnan(observed)])
    if is_count:
        grid = np.unique(np.maximum(grid.round(), 0))
    lines = []
    for label, log_density in enumerate(conditional.log_densities(grid, Floor()).right):
        look = {"color": canvas.colour(label), "linestyle": canvas.dashes(label)}
        lines += ax.plot(column.restored(grid), np.exp(log_density), **canvas.styled(style, **look))
    canvas.label_axes(ax, column.name, "Probability" if is_count else "Density")
    return lines
