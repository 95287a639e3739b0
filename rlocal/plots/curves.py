"""Several curves with their bands in one panel, and the legend of a figure of such panels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.levels import label_text
from rlocal.plots import canvas
from rlocal.plots.bands import Band, draw_band, explain_bands

MOST_BANDS = 6  # in one panel, beyond which none could be read
_STRIP = 1.25  # the height of a class's strip, with its margins
_STRIP_INCHES = 0.85


class Curve(NamedTuple):
    """Heights at the rising values of `x`, with the label and the number of its group or class."""

    x: Column
    heights: Floats
    band: Band | None = None
    label: Any = "fit"
    number: int | None = None


@dataclass
class Key:
    """What has been drawn. `title` names the curves' labels, and `note` says why a band is not.

    `remark` says which of many curves these are.
    """

    title: str = ""
    note: str = ""
    remark: str = ""
    looks: dict[Any, dict[str, Any]] = field(default_factory=dict)
    bands: list[Band] = field(default_factory=list)
    leaves: bool = False
    is_crowded: bool = False

    def draw(self, ax: Any) -> None:
        """Put the legend on these Axes, unless there is nothing to tell apart."""
        looks = self.looks
        if self.bands or self.note:
            prefix = f"{self.title}: " if self.title else ""
            curves = {f"{prefix}{label_text(label)}": look for label, look in looks.items()}
            explain_bands(
                ax,
                self.bands,
                self.leaves,
                curves=curves,
                is_crowded=self.is_crowded,
                note=". ".join(filter(None, [self.note, self.remark])),
            )
        elif len(looks) > 1:
            handles = [*map(canvas.line_key, looks.values())]
            canvas.legend(ax, handles, [*looks], self.title, self.remark)


def draw_curves(
    ax: Any,
    curves: Sequence[Curve],
    scale: Column,
    style: dict[str, Any],
    key: Key,
    *,
    are_points: bool = False,
    are_classes: bool = False,
) -> None:
    """Draw and label a panel. A factor's levels, and any values that `are_points`, are not joined.

    `scale` names the vertical axis and restores its dates. The bands of three or more classes'
    probabilities would hide each other, so each then gets a strip of its own.
    """
    across, bands = curves[0].x, [curve.band for curve in curves if curve.band]
    has_bars = are_points or across.is_factor
    has_strips = are_classes and len(curves) > 2 and bool(bands)
    key.is_crowded |= len(curves) > 1 and not (has_bars or has_strips)
    key.bands += bands
    shifts = np.zeros(len(curves)) if has_strips else _shifts(curves)
    places = [
        curve.x.values + shift if across.is_factor else across.restored(curve.x.values)
        for curve, shift in zip(curves, shifts, strict=True)
    ]
    lines = []
    for curve, x in zip(curves, places, strict=True):
        number = curve.number or 0
        look = {"linestyle": canvas.dashes(number)} if len(curves) > MOST_BANDS else {}
        if has_bars:
            look = {"marker": canvas.marker(number), "linestyle": "none"}
        look = canvas.styled(style, color=canvas.colour(number), linewidth=2, **look)
        lines += ax.plot(x, scale.restored(curve.heights), **look)
        if not has_bars or curve.label not in key.looks:
            key.looks[curve.label] = look
    limits = ax.get_ylim()
    for position, (curve, x, line) in enumerate(zip(curves, places, lines, strict=True)):
        earlier = set(ax.get_children()) - {line}
        if curve.band:
            key.leaves |= draw_band(
                ax,
                x,
                curve.heights,
                curve.band,
                line.get_color(),
                restored=scale.restored,
                has_bars=has_bars,
                is_crowded=key.is_crowded,
            )
        if has_strips:
            _raise(ax, set(ax.get_children()) - earlier, _STRIP * (len(curves) - 1 - position))
    if has_strips:
        _label_strips(ax, len(curves))
    else:
        keep_in_view(ax, limits, bands)
    if across.is_factor:
        canvas.level_ticks(ax.xaxis, across.levels)
        ax.set_xlim(-0.5, len(across.levels) - 0.5)
    canvas.label_axes(ax, across, scale)


def _shifts(curves: Sequence[Curve]) -> Floats:
    """Curves that share a factor's levels stand side by side."""
    values = np.concatenate([curve.x.values for curve in curves])
    are_shared = np.unique(values).size < values.size
    return (np.arange(len(curves)) - (len(curves) - 1) / 2) * are_shared * 0.6 / len(curves)


def _raise(ax: Any, artists: Iterable[Any], height: float) -> None:
    from matplotlib.transforms import Affine2D

    for artist in artists:
        artist.set_transform(Affine2D().translate(0, height) + ax.transData)


def _label_strips(ax: Any, count: int) -> None:
    floors, margin = _STRIP * np.arange(count), (_STRIP - 1) / 2
    for floor in floors[1:]:
        ax.axhline(floor - margin, color="black", linewidth=0.8)
    ax.set_yticks(np.ravel(floors[:, None] + [0, 0.5, 1]), ["0", "0.5", "1"] * count, size="small")
    ax.set_ylim(-margin, floors[-1] + 1 + margin)
    canvas.heighten(ax, _STRIP_INCHES * (count + 1))  # with room for the labels


def keep_in_view(ax: Any, limits: tuple[float, float], bands: Sequence[Band]) -> None:
    """Widen the `limits` only for most of the bands, which in a gap of the data dwarf the fit."""
    ends = [
        np.ravel(band.pointwise if band.simultaneous is None else band.simultaneous)
        for band in bands
    ]
    if not ends or not (finite := (values := np.concatenate(ends))[np.isfinite(values)]).size:
        return
    low, high = np.quantile(finite, [0.1, 0.9])
    low, high = min(low, limits[0]), max(high, limits[1])
    room, (bottom, top) = 0.2 * (high - low), ax.get_ylim()
    if top - bottom > 1.8 * (high - low):
        ax.set_ylim(max(bottom, low - room), min(top, high + room))
