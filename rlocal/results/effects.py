"""Plots of a fitted response against each predictor, with the others held at typical values."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.columns.column import Column
from rlocal.columns.tables import unknown_column
from rlocal.formula.blueprint import Rows
from rlocal.results import canvas


def chosen_predictors(rows: Rows, which: str | Sequence[str] | None) -> list[int]:
    """The positions of the predictors named by `which`, or of all."""
    names = [column.name for column in rows.predictors]
    wanted = names if which is None else [which] if isinstance(which, str) else list(which)
    for name in wanted:
        if name not in names:
            raise unknown_column("The model", name, names)
    if not 0 < len(wanted) <= canvas.MOST_PANELS:
        raise ValueError(
            f"There are {len(wanted)} predictors to draw. "
            f"Name 1 to {canvas.MOST_PANELS} of them with which=."
        )
    return [names.index(name) for name in wanted]


def plot_effects(
    rows: Rows,
    response: Column,
    predict: Callable[[Rows], tuple[Floats, Floats | None]],
    ax: Any,
    which: str | Sequence[str] | None,
    style: dict[str, Any],
) -> Any:
    """One panel per predictor. `predict` gives the fit and, if it has any, its standard errors."""
    chosen = chosen_predictors(rows, which)
    axes, shown = canvas.panels(ax, len(chosen)), canvas.thinned(len(rows))
    line = canvas.styled(style, color=canvas.colour(0), linewidth=2)
    is_partial = len(rows.predictors) > 1
    if is_partial:  # the other predictors' effects are taken out of the points as well
        residuals = response.values[shown] - predict(rows.take(shown))[0]
    for panel, position in zip(axes, chosen, strict=True):
        column = rows.predictors[position]
        grid = np.flatnonzero(column.counts) * 1.0 if column.is_factor else canvas.span(column, 300)
        fit, error = predict(rows.varying({position: grid}))
        heights = response.values[shown]
        if is_partial:
            heights = residuals + predict(rows.varying({position: column.values[shown]}))[0]
        panel.scatter(
            canvas.positions(column, shown),
            response.restored(heights),
            s=12,
            color=canvas.GREY,
            alpha=0.4,
            linewidths=0,
        )
        band = None
        if error is not None:
            margin = np.where(np.isfinite(error), 2 * error, np.nan).clip(max=np.ptp(heights))
            band = response.restored(fit - margin), response.restored(fit + margin)
        fit = response.restored(fit)
        if column.is_factor:
            panel.plot(grid, fit, **({"marker": "o", "linestyle": "none"} | line))
            if band is not None:
                panel.vlines(grid, *band, color=line["color"])
            canvas.level_ticks(panel.xaxis, column.levels)
        else:
            panel.plot(column.restored(grid), fit, **line)
            if band is not None:
                limits = panel.get_ylim()  # errors in a gap of the data can dwarf the fit
                shade = {"color": line["color"], "alpha": 0.2, "linewidth": 0}
                panel.fill_between(column.restored(grid), *band, **shade)
                panel.set_ylim(limits)
        canvas.label_axes(panel, column.name, response.name)
    if is_partial:
        axes[0].set_title("Fit and residuals, other predictors held", loc="left", fontsize="medium")
    return canvas.returned(axes)
