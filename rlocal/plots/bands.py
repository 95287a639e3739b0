"""Drawing a confidence band, and saying what it is."""

from collections.abc import Callable, Mapping, Sequence
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal.plots import canvas

_INNER, _OUTER = 0.25, 0.13  # opacities
_CENTRE = {"linewidth": 0.9, "linestyle": "--"}
_EDGE = {"linewidth": 0.9, "linestyle": ":"}
_OUTSIDE = {"color": "#B2182B", "linestyle": "none", "marker": "x", "markersize": 4}
_MOST_MARKS = 60


class Band(NamedTuple):
    """Lower and upper limits on a grid, and what they are for. The `centre` has less bias."""

    centre: Floats | None
    pointwise: Sequence[Floats] | Floats
    simultaneous: Sequence[Floats] | Floats | None = None
    target: str = "the true curve"
    level: float = 0.95

    def part(self, at: Any) -> "Band":
        """The same at some of the points, or for one column."""
        outer = self.simultaneous
        return self._replace(
            centre=None if self.centre is None else self.centre[at],
            pointwise=[limit[at] for limit in self.pointwise],
            simultaneous=None if outer is None else [limit[at] for limit in outer],
        )


def band_options(bands: Any, names: Sequence[str]) -> dict[str, Any] | None:
    """Read a plot's ``bands=``: False, True, or a dict of some of the arguments `names`."""
    if not isinstance(bands, Mapping):
        return {} if checks.flag("bands", bands) else None
    return {checks.option("A key of bands", name, names): bands[name] for name in bands}


def draw_band(
    ax: Any,
    x: Any,
    estimate: Floats,
    band: Band,
    colour: Any,
    *,
    restored: Callable[[Floats], Any] = np.asarray,
    has_bars: bool = False,
    is_crowded: bool = False,
) -> bool:
    """Draw it, and mark where `estimate` leaves the simultaneous band. Returns whether it does.

    `restored` turns numbers into the axis's units. A factor's levels have bars. Among other
    bands, only the pointwise one is shaded, and the simultaneous one is outlined.
    """

    def drawable(values: Floats) -> Any:
        return restored(np.where(np.isfinite(values), values, np.nan))

    inner = [drawable(limit) for limit in band.pointwise]
    outer = [] if band.simultaneous is None else [drawable(limit) for limit in band.simultaneous]
    if has_bars:
        bars = {"color": colour, "linewidth": np.clip(150 / estimate.size, 1.5, 7)}
        ax.vlines(x, *inner, alpha=_INNER + _OUTER, gid="pointwise", **bars)
        if outer:
            ax.vlines(x, *outer, alpha=_OUTER, gid="simultaneous", **bars)
    else:
        ax.fill_between(x, *inner, color=colour, alpha=_INNER, linewidth=0, gid="pointwise")
        if is_crowded:
            for limit in outer:
                ax.plot(x, limit, color=colour, gid="simultaneous", **_EDGE)
        elif outer:
            ax.fill_between(x, *outer, color=colour, alpha=_OUTER, linewidth=0, gid="simultaneous")
    if band.centre is not None and not is_crowded:
        look = {"marker": "_", "linestyle": "none", "markersize": 7} if has_bars else _CENTRE
        ax.plot(x, drawable(band.centre), color="black", gid="corrected", **look)
    if band.simultaneous is None:
        return False
    lower, upper = band.simultaneous
    # Less than this cannot be seen: a probability of 0 below a limit of 1e-6, or rounding error.
    with np.errstate(invalid="ignore"):
        slack = 0.01 * (upper - lower) + 1e-8 * np.nanmax(abs(estimate), initial=0)
    outside = np.flatnonzero((estimate < lower - slack) | (estimate > upper + slack))
    marked = outside[:: -(-estimate.size // _MOST_MARKS)]
    if marked.size:
        ax.plot(x[marked], restored(estimate[marked]), gid="outside", zorder=3, **_OUTSIDE)
    return bool(marked.size)


def explain_bands(
    ax: Any,
    bands: Sequence[Band],
    leaves: bool = False,
    *,
    curves: Mapping[Any, dict[str, Any]] | None = None,
    is_crowded: bool = False,
    note: str = "",
) -> None:
    """A legend of the bands, and of the `curves`, which are line styles by their labels.

    A `note` says why a band is missing.
    """
    from matplotlib.patches import Patch

    curves = curves or {}
    keys = [canvas.line_key(look) for look in curves.values()]
    labels = [canvas.literal(label, 40) for label in curves]
    colour = next(iter(curves.values()))["color"] if len(curves) == 1 else canvas.GREY
    if not is_crowded and any(band.centre is not None for band in bands):
        keys.append(canvas.line_key({"color": "black", **_CENTRE}))
        labels.append("bias-corrected")
    if bands:
        keys.append(Patch(color=colour, alpha=_INNER + _OUTER, linewidth=0))
        labels.append("pointwise")
    if any(band.simultaneous is not None for band in bands):
        shaded = Patch(color=colour, alpha=_OUTER, linewidth=0)
        keys.append(canvas.line_key({"color": colour, **_EDGE}) if is_crowded else shaded)
        labels.append("simultaneous")
    if leaves:
        keys.append(canvas.line_key(_OUTSIDE))
        labels.append("fit leaves the\nsimultaneous band")
    clauses = [band.target.split(", ") for band in bands]  # a subject, and then any conditions
    subjects = " and ".join(dict.fromkeys(each[0] for each in clauses))
    targets = ", ".join(dict.fromkeys([subjects, *(c for each in clauses for c in each[1:])]))
    kinds = [f"{100 * band.level:g}% bands for {targets}" for band in bands[:1]]
    title = "\n".join(fill(text, 28) for text in [*kinds, note] if text)
    canvas.key(ax, keys, labels, title.replace("$", r"\$"))
