"""Plots of k-NN models."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.columns.column import Column
from rlocal.formula.blueprint import Rows
from rlocal.formula.frame import ModelFrame
from rlocal.losses import Loss
from rlocal.neighbors.tuning import Curve
from rlocal.results import canvas
from rlocal.results.effects import chosen_predictors

_RESOLUTION = 200


def plot_error_curve(curve: Curve, k: int, loss: Loss, ax: Any, style: dict[str, Any]) -> Any:
    """Leave-one-out error against k, within one standard error."""
    (ax,) = canvas.panels(ax, 1)
    (line,) = ax.plot(
        curve.k, curve.error, **canvas.styled(style, color=canvas.colour(0), marker=".")
    )
    band = curve.error - curve.se, curve.error + curve.se
    ax.fill_between(curve.k, *band, color=line.get_color(), alpha=0.2, linewidth=0)
    ax.axvline(k, color=canvas.GREY, linestyle="--")
    ax.locator_params("x", integer=True)
    canvas.label_axes(ax, "k", loss.mean_label, f"Leave-one-out error (k = {k})")
    return ax


def plot_classes(
    frame: ModelFrame,
    winners: Callable[[Rows], Floats],
    shares: Callable[[Rows], Floats],
    title: str,
    ax: Any,
    which: str | Sequence[str] | None,
    style: dict[str, Any],
) -> Any:
    """Decision regions over two predictors, or the vote shares along one."""
    if which is None:
        numbers_first = sorted(frame.predictors, key=lambda column: column.is_factor)
        which = [column.name for column in numbers_first[:2]]
    chosen = chosen_predictors(frame, which)
    if len(chosen) > 2:
        raise ValueError(f"which={which!r} names too many predictors. Name one or two.")
    (ax,) = canvas.panels(ax, 1)
    if len(chosen) == 2:
        handles = _draw_regions(ax, frame, winners, chosen, style)
    else:
        handles = _draw_shares(ax, frame, shares, chosen[0], style)
    columns = [frame.predictors[position] for position in chosen]
    for axis, column in zip((ax.xaxis, ax.yaxis), columns, strict=False):
        if column.is_factor:
            canvas.level_ticks(axis, column.levels)
    if len(frame.predictors) > len(chosen):
        title += "\n(other predictors at typical values)"
    canvas.label_axes(ax, columns[0].name, columns[1].name if columns[1:] else "Vote share", title)
    canvas.legend(ax, handles, frame.response.levels, frame.response.name)
    return ax


def _grid(column: Column) -> Floats:
    if column.is_factor:
        return np.arange(len(column.levels), dtype=float)
    return canvas.span(column, _RESOLUTION, margin=0.05)


def _edges(column: Column) -> Any:
    grid = _grid(column)
    half = (grid[1] - grid[0]) / 2 if grid.size > 1 else 0.5
    return column.restored(np.append(grid - half, grid[-1] + half))


def _draw_regions(
    ax: Any,
    frame: ModelFrame,
    winners: Callable[[Rows], Floats],
    pair: list[int],
    style: dict[str, Any],
) -> list[Any]:
    from matplotlib.colors import to_rgba_array

    across, up = (frame.predictors[position] for position in pair)
    x, y = np.meshgrid(_grid(across), _grid(up))
    codes = winners(frame.varying({pair[0]: x.ravel(), pair[1]: y.ravel()})).astype(int)
    labels = range(len(frame.response.levels))
    tints = 0.78 + 0.22 * to_rgba_array([canvas.colour(label) for label in labels])
    ax.pcolormesh(_edges(across), _edges(up), tints[codes.reshape(x.shape)], rasterized=True)
    shown, handles = canvas.thinned(len(frame)), []
    for label in labels:
        rows = shown[frame.response.values[shown] == label]
        look = canvas.styled(
            style, color=canvas.colour(label), marker=canvas.marker(label), markersize=5,
            markeredgecolor="white", markeredgewidth=0.4, linestyle="none",
        )  # fmt: skip
        handles += ax.plot(canvas.positions(across, rows), canvas.positions(up, rows), **look)
    return handles


def _draw_shares(
    ax: Any,
    frame: ModelFrame,
    shares: Callable[[Rows], Floats],
    position: int,
    style: dict[str, Any],
) -> list[Any]:
    column, handles = frame.predictors[position], []
    grid = _grid(column)
    for label, share in enumerate(shares(frame.varying({position: grid})).T):
        look = {"marker": canvas.marker(label), "linestyle": "none"} if column.is_factor else {}
        look = canvas.styled(style, color=canvas.colour(label), **look)
        handles += ax.plot(column.restored(grid), share, **look)
    return handles
