"""Estimates and their bands at rows that the user chose, drawn against the predictors."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from rlocal._engine.duplicates import distinct_rows
from rlocal._support.arrays import Floats, Ints
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.levels import label_text
from rlocal.plots import canvas
from rlocal.plots.bands import Band
from rlocal.plots.curves import MOST_BANDS, Curve, Key, draw_curves

_MOST_PANELS, _MOST_BARS = 6, 300


def plot_at_rows(
    inputs: Sequence[Column],
    estimates: Floats,
    band: Band,
    scale: Column,
    columns: Sequence[Any],
    ax: Any,
    style: dict[str, Any],
) -> Any:
    """`estimates` and the limits have a row for each row of `inputs`, and the `columns`.

    Rows along one predictor make a curve for each of a few groups. Any others are drawn as
    intervals, in a panel for each predictor.
    """
    sizes = [np.unique(column.values).size for column in inputs]
    varying = [c for c, size in zip(inputs, sizes, strict=True) if size > 1] or [inputs[0]]
    across = max(varying, key=lambda c: (not c.is_factor, np.unique(c.values).size))
    others = [column for column in varying if column is not across]
    n = len(estimates)
    groups, first = distinct_rows([np.nan_to_num(c.values) for c in others] or [np.zeros(n)])
    is_few = first.size == 1 or first.size * len(columns) <= MOST_BANDS
    key = Key()
    are_classes = scale.name == "Probability"
    draw = partial(draw_curves, scale=scale, style=style, key=key, are_classes=are_classes)

    def curves(x: Column, parts: list[tuple[Ints, list[str]]]) -> list[Curve]:
        found: list[Curve] = []
        for rows, words in parts:
            at = rows[np.argsort(x.values[rows], kind="stable")]
            for j, name in enumerate(columns):
                label = ", ".join([label_text(name), *words] if len(columns) > 1 else words)
                own = band.part(np.s_[at, j])
                found.append(Curve(x.take(at), estimates[at, j], own, label or "fit", len(found)))
        return found

    if is_few and np.bincount(groups).min() > (first.size > 1):
        axes = canvas.panels(ax, 1)
        parts = [
            (np.flatnonzero(groups == group), [_value_text(column, row) for column in others])
            for group, row in sorted(
                enumerate(first), key=lambda g: [c.values[g[1]] for c in others]
            )
        ]
        draw(axes[0], curves(across, parts), are_points=n == 1)
    else:
        varying = varying[: _MOST_PANELS if ax is None else np.size(ax)]
        axes = canvas.panels(ax, len(varying))
        shown = np.unique(np.linspace(0, n - 1, _MOST_BARS).astype(int))
        for panel, column in zip(axes, varying, strict=True):
            x = (
                column.holding(canvas.positions(column, np.arange(n)))
                if column.is_factor
                else column
            )
            draw(panel, curves(x, [(shown, [])]), are_points=True)
    key.draw(canvas.top_right(axes))
    return canvas.returned(axes)


def _value_text(column: Column, row: int) -> str:
    value = column.to_pandas()[row]
    return f"{column.name}: {f'{value:.4g}' if isinstance(value, float) else label_text(value)}"
