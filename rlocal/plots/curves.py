"""Several curves with their bands in one panel, and the legend of a figure of such panels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.levels import label_text
from rlocal.plots import canvas
from rlocal.plots.bands import Band, draw_band, explain_bands

MOST_BANDS = 6  # in one panel, beyond which none could be read


class Curve(NamedTuple):
    """Heights at the rising values of `x`, with the label and the number of its group or class."""

    x: Column
    heights: Floats
    band: Band | None = None
    label: Any = "fit"
    number: int | None = None


@dataclass
class Key:
    """What has been drawn. `title` names the curves' labels, and `note` says why a band is not."""

    title: str = ""
    note: str = ""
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
                note=self.note,
            )
        elif len(looks) > 1:
            canvas.legend(ax, [*map(canvas.line_key, looks.values())], [*looks], self.title)


def draw_curves(
    ax: Any,
    curves: Sequence[Curve],
    scale: Column,
    style: dict[str, Any],
    key: Key,
    are_points: bool = False,
) -> None:
    """Draw and label a panel. A factor's levels, and any values that `are_points`, are not joined.

    `scale` names the vertical axis and restores its dates.
    """
    across = curves[0].x
    has_bars = are_points or across.is_factor
    is_crowded = len(curves) > 1 and not has_bars
    shifts = np.zeros(len(curves))
    if across.is_factor and len({*np.concatenate([c.x.values for c in curves])}) < sum(
        curve.x.values.size for curve in curves
    ):
        shifts = (np.arange(len(curves)) - (len(curves) - 1) / 2) * 0.6 / len(curves)
    drawn = []
    for curve, shift in zip(curves, shifts, strict=True):
        look = canvas.styled(style, color=canvas.colour(curve.number or 0), linewidth=2)
        x = curve.x.values + shift if across.is_factor else across.restored(curve.x.values)
        points = {"marker": canvas.marker(curve.number or 0), "linestyle": "none"}
        look = points | look if has_bars else look
        ax.plot(x, scale.restored(curve.heights), **look)
        if not has_bars or curve.label not in key.looks:
            key.looks[curve.label] = look
        drawn.append((x, look["color"]))
    limits = ax.get_ylim()
    for curve, (x, colour) in zip(curves, drawn, strict=True):
        if curve.band is not None:
            key.bands.append(curve.band)
            key.is_crowded |= is_crowded
            key.leaves |= draw_band(
                ax,
                x,
                curve.heights,
                curve.band,
                colour,
                restored=scale.restored,
                has_bars=has_bars,
                is_crowded=is_crowded or (has_bars and key.is_crowded),
            )
    keep_in_view(ax, limits, [curve.band for curve in curves if curve.band])
    if across.is_factor:
        canvas.level_ticks(ax.xaxis, across.levels)
        ax.set_xlim(-0.5, len(across.levels) - 0.5)
    canvas.label_axes(ax, across.name, scale.name)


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
    if bottom < low - room or top > high + room:
        ax.set_ylim(max(bottom, low - room), min(top, high + room))
