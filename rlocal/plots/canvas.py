"""Axes, colours and labels for all plots. matplotlib is imported on first use."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rlocal._support.arrays import Array, Floats
from rlocal._support.messages import UnsupportedError
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.levels import label_text

# Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000")
_MARKERS = "o^sDvPX"
_DASHES = ("-", "--", "-.", ":")
GREY = "#777777"
MOST_PANELS = 24
_MOST_POINTS = 5000
_MOST_TICKS, _LEGEND_ROWS, _LONGEST_LEVEL = 30, 12, 20
_OUR_FIGURE = "rlocal"


def colour(position: int) -> str:
    """The colour of a class or a curve."""
    return _COLOURS[position % len(_COLOURS)]


def marker(position: int) -> str:
    """The marker of a class, so that colour is never the only cue."""
    return _MARKERS[position % len(_MARKERS)]


def dashes(position: int) -> str:
    """The line style of a class."""
    return _DASHES[position % len(_DASHES)]


def literal(label: Any, longest: int = 50) -> str:
    """The user's text, kept from being read as maths, and cut in the middle if it would not fit."""
    text, half = label_text(label), longest // 2
    text = text if len(text) <= longest else f"{text[:half]}…{text[1 - half :]}"
    return text.replace("$", r"\$")


def panels(ax: Any, count: int) -> list[Any]:
    """`count` Axes: the user's, or those of a new figure."""
    if isinstance(ax, str):
        raise TypeError(f"plot() takes an Axes first, not {ax!r}. Pass it as which= or kind=.")
    if ax is not None:
        given = list(np.ravel(ax))
        if len(given) < count:
            raise ValueError(
                f"ax holds {len(given)} Axes, but this plot has {count} panels. "
                f"Pass {count} Axes, or leave ax out."
            )
        return given[:count]
    import matplotlib.pyplot as plt

    across = 2 if count == 4 else min(count, 3)
    down = -(-count // across)
    size = None if count == 1 else (4 * across, 3.4 * down)
    figure = plt.figure(figsize=size, layout="constrained")
    figure.set_gid(_OUR_FIGURE)
    return [figure.add_subplot(down, across, position + 1) for position in range(count)]


def top_right(axes: list[Any]) -> Any:
    """The panel that has room for a legend beside it."""
    is_ours = axes[0].figure.get_gid() == _OUR_FIGURE
    return axes[axes[0].get_gridspec().ncols - 1 if is_ours and len(axes) > 3 else -1]


def returned(axes: list[Any]) -> Any:
    """A single Axes as itself, and panels as an array."""
    return axes[0] if len(axes) == 1 else np.array(axes)


def styled(style: dict[str, Any], **defaults: Any) -> dict[str, Any]:
    """The user's style over the defaults. matplotlib rejects two spellings of one property."""
    from matplotlib.cbook import normalize_kwargs
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    for name in style.keys() - defaults.keys():
        if not (hasattr(Line2D, f"set_{name}") or hasattr(Patch, f"set_{name}")):
            raise UnsupportedError(
                f"{name}= is not supported by plot(). Its help lists its options. The rest are "
                "matplotlib's, such as color. Set titles and limits on the Axes that it returns."
            )
    return defaults | normalize_kwargs(style, Line2D)


def label_axes(ax: Any, x: Any, y: Any, title: str | None = None) -> None:
    """Name both axes and, if given, the plot. Dates get short ticks."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    ax.set(xlabel=literal(x, 44), ylabel=literal(y, 36))
    if title is not None:
        ax.set_title(literal(title, 80))
    for axis in (ax.xaxis, ax.yaxis):
        if isinstance(axis.get_major_locator(), AutoDateLocator):
            axis.set_major_locator(AutoDateLocator(minticks=2, maxticks=7))
            axis.set_major_formatter(ConciseDateFormatter(axis.get_major_locator()))


def _make_room(figure: Any, width: float = 0, height: float = 0) -> None:
    """Enlarge a figure by some inches, unless it is the user's."""
    if figure.get_gid() == _OUR_FIGURE:
        figure.set_size_inches(figure.get_size_inches() + np.array([width, height]))


def heighten(ax: Any, inches: float) -> None:
    """Give each row of panels at least this height, unless the figure is the user's."""
    if ax.figure.get_gid() == _OUR_FIGURE:
        lack = ax.get_gridspec().nrows * inches - ax.figure.get_figheight()
        _make_room(ax.figure, height=max(lack, 0))


def legend(ax: Any, handles: Sequence[Any], labels: Sequence[Any], title: str = "") -> None:
    """A legend to the right of the Axes, where it hides no data."""
    shown = min(len(labels), 4 * _LEGEND_ROWS)
    texts, columns = (
        [literal(label, _LONGEST_LEVEL) for label in labels[:shown]],
        -(-shown // _LEGEND_ROWS),
    )
    title = literal(title, _LONGEST_LEVEL) + (f" (first {shown})" if shown < len(labels) else "")
    drawn = ax.legend(
        handles[:shown], ["label"] * shown, title=title, ncols=columns, frameon=False,
        fontsize="small", loc="upper left", bbox_to_anchor=(1.01, 1), borderaxespad=0,
    )  # fmt: skip
    for entry, text in zip(drawn.get_texts(), texts, strict=True):
        entry.set_text(text)  # set afterwards, or one that starts with _ is dropped
    _make_room(ax.figure, width=columns * (0.5 + 0.07 * max(map(len, texts))))


def key(ax: Any, handles: Sequence[Any], texts: Sequence[str], title: str) -> None:
    """A legend that must be seen: beside the Axes, or inside if the figure is the user's.

    There it stays when the user adds a legend of their own.
    """
    look: dict[str, Any] = {
        "title": title,
        "alignment": "left",
        "fontsize": "small",
        "title_fontsize": "small",
    }
    is_ours = ax.figure.get_gid() == _OUR_FIGURE
    if is_ours:
        look |= {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "frameon": False}
        _make_room(ax.figure, width=0 if ax.get_legend() else 1.9)
    else:
        look |= {"loc": "best", "fontsize": "x-small", "title_fontsize": "x-small"}
    drawn = ax.legend(handles, ["label"] * len(texts), **look)
    for entry, text in zip(drawn.get_texts(), texts, strict=True):
        entry.set_text(text)
    if not is_ours:
        ax.add_artist(drawn)


def line_key(look: dict[str, Any]) -> Any:
    """A legend's sample of a line."""
    from matplotlib.lines import Line2D

    return Line2D([], [], **look)


def level_ticks(axis: Any, levels: Sequence[Any]) -> None:
    """Label the positions 0, 1, ... of an axis with a factor's levels, or some if they are many."""
    shown = range(0, len(levels), -(-len(levels) // _MOST_TICKS))
    texts = [literal(levels[position], _LONGEST_LEVEL) for position in shown]
    look: dict[str, Any] = {"fontsize": "x-small"} if len(texts) > 12 else {}
    if axis.axis_name == "x" and sum(len(text) + 2 for text in texts) > 36:
        look |= {"rotation": 90} if len(texts) > 6 else {"rotation": 35, "ha": "right"}
        _make_room(axis.figure, height=0.04 * max(map(len, texts)))
    axis.set_ticks(shown, texts, **look)


def plain_log_scale(ax: Any) -> None:
    """A logarithmic x axis, labelled with ordinary numbers."""
    from matplotlib.ticker import LogLocator, NullFormatter

    ax.set_xscale("log")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(NullFormatter())


def thinned(n: int, fraction: float = 1.0) -> Array:
    """Which of `n` points to draw, given their `fraction` of all. Thousands hide each other."""
    most = max(int(fraction * _MOST_POINTS), _MOST_POINTS // 10)
    if n <= most:
        return np.arange(n)
    return np.sort(np.random.default_rng(0).choice(n, most, replace=False))


def scatter(ax: Any, x: Array, y: Array, across: str, up: str, style: dict[str, Any]) -> Any:
    """A plain plot of points."""
    (ax,), shown = panels(ax, 1), thinned(x.size)
    look = styled(style, color=colour(0), marker="o", markersize=4, linestyle="none", alpha=0.6)
    ax.plot(x[shown], y[shown], **look)
    label_axes(ax, across, up)
    return ax


def data_points(ax: Any, x: Any, y: Any, colours: Any = GREY) -> None:
    """Observations, as the backdrop of a curve."""
    ax.scatter(x, y, s=12, color=colours, alpha=0.4, linewidths=0)


def plot_residuals(ax: Any, fitted: Array, residuals: Floats, style: dict[str, Any]) -> Any:
    """Residuals against the fit."""
    ax = scatter(ax, fitted, residuals, "Fitted value", "Residual", style)
    ax.axhline(0, color=GREY, linestyle="--")
    return ax


def positions(column: Column, rows: Array) -> Any:
    """Where some rows of a column go on an axis. A factor's are spread out around each level."""
    values = column.values[rows]
    if column.is_factor:
        return values + np.random.default_rng(list(column.name.encode())).uniform(
            -0.2, 0.2, values.size
        )
    return column.restored(values)


def span(column: Column, count: int, margin: float = 0.0) -> Floats:
    """Evenly spaced values over a numeric column's range, widened by a fraction of it."""
    low, high = np.nanmin(column.values), np.nanmax(column.values)
    extra = margin * (high - low) if high > low else 0.5
    return np.linspace(low - extra, high + extra, count)
