"""Axes, colours and labels for all plots. matplotlib is imported on first use."""

from collections.abc import Sequence
from dataclasses import replace
from textwrap import wrap
from typing import Any

import numpy as np

from rlocal._support.arrays import Array, Floats
from rlocal._support.messages import UnsupportedError
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.levels import label_text

# Okabe and Ito's palette, which colour-blind readers can tell apart, with an olive for its yellow,
# which is lost on white. Four darker colours follow.
_COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#999933", "#000000"),
    *("#882255", "#7B3FE4", "#7F4F1D", "#E7298A"),
)
_MARKERS = "o^sDvPX"
_DASHES = ("-", "--", "-.", ":")
GREY = "#777777"
MOST_COLOURS = len(_COLOURS)
MOST_PANELS, FEW_PANELS = 24, 12  # beyond the first, a plot shows the second unless told which
_MOST_POINTS, _EXTREMES = 5000, 25
_MOST_TICKS, _MOST_TICKS_ALONE, _LONGEST_LEVEL = 30, 50, 24
_MOST_ENTRIES, _LONGEST_ENTRY = 16, 40
_LETTERS_PER_INCH = 14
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


def _cut(text: str, longest: int) -> str:
    """The middle goes, as the end often holds a unit or tells two labels apart."""
    half = longest // 2
    return text if len(text) <= longest else f"{text[:half]}…{text[1 - half :]}"


def literal(label: Any, width: int = 50, lines: int = 1) -> str:
    """The user's text, kept from being read as maths, on up to so many `lines` of a `width`."""
    parts = []
    for text in label_text(label).split("\n") if lines > 1 else [label_text(label)]:
        longest, broken = width * lines, [text]
        while len(text) > width and len(broken := wrap(_cut(text, longest), width)) > lines:
            longest -= 2
        parts += broken
    return "\n".join(parts).replace("$", r"\$")


def _distinct(labels: Sequence[Any], width: int, lines: int = 1) -> list[str]:
    """As `literal`, but wider if two labels would be cut to the same text."""
    for times in (1, 2, 3):
        texts = [literal(label, times * width, lines) for label in labels]
        if len(set(texts)) == len(set(map(label_text, labels))):
            break
    return texts


def _is_ours(figure: Any) -> bool:
    return bool(figure.get_gid() == _OUR_FIGURE)


def abridged(positions: Sequence[int]) -> list[int]:
    """Those to give panels, where the user has not chosen: all, or the first few of many."""
    return list(positions if len(positions) <= MOST_PANELS else positions[:FEW_PANELS])


def panels(ax: Any, count: int, of: int = 0) -> list[Any]:
    """`count` Axes: the user's, or a new figure's, which says if they are a few `of` many."""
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
    if FEW_PANELS <= count < of:
        figure.suptitle(f"{count} of {of:,} shown", x=0.995, ha="right", fontsize="medium")
    return [figure.add_subplot(down, across, position + 1) for position in range(count)]


def top_right(axes: list[Any]) -> Any:
    """The panel that has room for a legend beside it."""
    is_ours = _is_ours(axes[0].figure)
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


def named(column: Column, name: str) -> Column:
    """Another quantity in the units of a variable, such as its fitted values."""
    return replace(column, name=name)


def differences(column: Column, name: str) -> Column:
    """Differences in a variable, such as its residuals. Those of dates are durations."""
    return Column(name, "numeric", np.empty(0), "duration" if column.is_time else "real")


def per_unit(quantity: str, column: Column) -> str:
    """The name of a density or a gradient along a variable. Time is counted in days."""
    return f"{quantity} per day" if column.is_time else quantity


def mark_axis(axis: Any, quantity: Any) -> str:
    """Give an axis the ticks that suit a Column or a named number, and return its label."""
    from rlocal.plots import ticks

    is_column = isinstance(quantity, Column)
    name = label_text(quantity.name if is_column else quantity)
    if is_column and quantity.storage == "duration":
        return f"{name} ({ticks.mark_durations(axis)})"
    if is_column and quantity.storage == "date":
        ticks.mark_dates(axis, quantity.time_zone)
    else:
        ticks.mark_numbers(axis)
    return name


def label_axes(ax: Any, x: Any, y: Any, title: str | None = None) -> None:
    """Name both axes and, if given, the plot. A Column brings its dates or its unit of time."""
    width, height = _LETTERS_PER_INCH * ax.bbox.size / ax.figure.dpi
    ax.set_xlabel(literal(mark_axis(ax.xaxis, x), max(int(width), 30), 3))
    ax.set_ylabel(literal(mark_axis(ax.yaxis, y), max(int(height), 24), 3))
    if title is not None:
        ax.set_title(literal(title, max(int(0.85 * width), 36), 3))


def remark(ax: Any, text: str) -> None:
    """Say in small print what a panel leaves out."""
    ax.set_title(text, loc="right", fontsize="x-small", color=GREY)


def _make_room(figure: Any, width: float = 0, height: float = 0) -> None:
    """Enlarge a figure by some inches, unless it is the user's."""
    if _is_ours(figure):
        figure.set_size_inches(figure.get_size_inches() + np.array([width, height]))


def heighten(ax: Any, inches: float) -> None:
    """Give each row of panels at least this height, unless the figure is the user's."""
    if _is_ours(ax.figure):
        lack = ax.get_gridspec().nrows * inches - ax.figure.get_figheight()
        _make_room(ax.figure, height=max(lack, 0))


def legend(
    ax: Any, handles: Sequence[Any], labels: Sequence[Any], title: str = "", note: str = ""
) -> None:
    """A legend of the user's labels, with any `note` below its title."""
    if len(labels) > _MOST_ENTRIES:
        note = f"first {_MOST_ENTRIES} of {len(labels):,}"
    title = "\n".join(filter(None, [literal(title, _LONGEST_LEVEL, 3), note and f"({note})"]))
    texts = _distinct(labels[:_MOST_ENTRIES], _LONGEST_ENTRY)
    place_legend(ax, handles[:_MOST_ENTRIES], texts, title)


def key(ax: Any, handles: Sequence[Any], texts: Sequence[str], title: str) -> None:
    """A legend that must be seen: beside the Axes, or inside if the figure is the user's.

    There it stays when the user adds a legend of their own.
    """
    is_ours = _is_ours(ax.figure)
    drawn = place_legend(ax, handles, texts, title, None if is_ours else "best")
    if not is_ours:
        ax.add_artist(drawn)


def place_legend(
    ax: Any, handles: Sequence[Any], texts: Sequence[str], title: str = "", loc: str | None = None
) -> Any:
    """Put a legend at `loc`, or else to the right of the Axes, where it hides no data.

    A figure without a layout engine would cut it off there, so then it goes where it hides least.
    """
    is_beside = loc is None and ax.figure.get_layout_engine() is not None
    size = "small" if is_beside or _is_ours(ax.figure) else "x-small"
    look: dict[str, Any] = {"loc": loc or "best", "edgecolor": "none"}
    if is_beside:
        look = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "frameon": False}
    taken = _width_beside(ax.get_legend())
    drawn = ax.legend(
        handles, ["label"] * len(texts), title=title, alignment="left", fontsize=size,
        title_fontsize=size, borderaxespad=0 if is_beside else 0.5, **look,
    )  # fmt: skip
    for entry, text in zip(drawn.get_texts(), texts, strict=True):
        entry.set_text(text)  # set afterwards, or one that starts with _ is dropped
    if is_beside:
        _make_room(ax.figure, width=_width_beside(drawn) - taken)
        heighten(ax, 0.8 + 0.18 * len("\n".join([title, *texts]).splitlines()))
    return drawn


def remove_legend(ax: Any) -> None:
    """Take a legend away, with the room that was made for it."""
    if drawn := ax.get_legend():
        _make_room(ax.figure, width=-_width_beside(drawn))
        drawn.remove()


def _width_beside(legend: Any) -> float:
    """About how many inches a legend takes beside its Axes. Only one inside has a frame."""
    if legend is None or legend.get_frame_on():
        return 0
    texts = [entry.get_text() for entry in (*legend.get_texts(), legend.get_title())]
    return 0.5 + 0.06 * max(map(len, "\n".join(texts).split("\n")))


def line_key(look: dict[str, Any]) -> Any:
    """A legend's sample of a line."""
    from matplotlib.lines import Line2D

    return Line2D([], [], **look)


def room_for_levels(ax: Any) -> int:
    """How many levels an axis can name. A figure of one panel can grow for more."""
    is_alone = _is_ours(ax.figure) and ax.get_gridspec().get_geometry() == (1, 1)
    return _MOST_TICKS_ALONE if is_alone else _MOST_TICKS


def level_ticks(axis: Any, levels: Sequence[Any]) -> None:
    """Label the positions 0, 1, ... of an axis with a factor's levels, or some if they are many."""
    shown = range(0, len(levels), -(-len(levels) // room_for_levels(axis.axes)))
    is_across = axis.axis_name == "x"
    lines = (2 if len(shown) <= 6 else 1) if is_across else int(np.clip(18 // len(shown), 1, 3))
    texts = _distinct([levels[position] for position in shown], _LONGEST_LEVEL, lines)
    look: dict[str, Any] = {"fontsize": "x-small"} if len(texts) > 12 else {}
    longest = max(map(len, "\n".join(texts).split("\n")))
    if is_across and len(texts) * (longest + 1) > 40:
        slanted = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
        look |= {"rotation": 90} if len(texts) > 6 else slanted
        _make_room(axis.figure, height=0.04 * longest)
    extra = 0.11 * max(len(texts) - _MOST_TICKS, 0)
    _make_room(axis.figure, width=extra * is_across, height=extra * (not is_across))
    axis.set_ticks(shown, texts, **look)


def plain_log_scale(ax: Any) -> None:
    """A logarithmic x axis, labelled with ordinary numbers."""
    from rlocal.plots import ticks

    ax.set_xscale("log")
    ticks.mark_logarithms(ax.xaxis)


def thinned(n: int, fraction: float = 1.0) -> Array:
    """Which of `n` points to draw, given their `fraction` of all. Thousands hide each other."""
    most = max(int(fraction * _MOST_POINTS), _MOST_POINTS // 10)
    if n <= most:
        return np.arange(n)
    return np.sort(np.random.default_rng(0).choice(n, most, replace=False))


def _opacity(n: int, of_few: float) -> float:
    """Fainter for many points, so that their density shows."""
    return float(of_few * np.interp(np.log10(max(n, 1)), [2.7, 3.7], [1, 0.45]))


def scatter(ax: Any, x: Array, y: Array, across: Any, up: Any, style: dict[str, Any]) -> Any:
    """A plain plot of points, with the outermost of many. The names are as in `label_axes`."""
    (ax,), shown = panels(ax, 1), thinned(x.size)
    for values in (x, y) if shown.size < x.size else ():
        order = np.argsort(values)
        shown = np.union1d(shown, [order[:_EXTREMES], order[-_EXTREMES:]])
    dots = {"marker": "o", "markersize": 4.5, "markeredgewidth": 0, "linestyle": "none"}
    look = styled(style, color=colour(0), alpha=_opacity(shown.size, 0.6), **dots)
    ax.plot(x[shown], y[shown], **look)
    label_axes(ax, across, up)
    return ax


def data_points(ax: Any, x: Any, y: Any, colours: Any = GREY) -> None:
    """Observations, as the backdrop of a curve."""
    ax.scatter(x, y, s=12, color=colours, alpha=_opacity(len(x), 0.4), linewidths=0)


def plot_residuals(
    ax: Any, response: Column, fitted: Array, residuals: Floats, style: dict[str, Any]
) -> Any:
    """Residuals against the fit, in the units of the `response`."""
    across, up = named(response, "Fitted value"), differences(response, "Residual")
    ax = scatter(ax, fitted, residuals, across, up, style)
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
