"""Which groups get a colour, and which levels a place on an axis, when there are too many."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rlocal._support.arrays import Floats, Ints
from rlocal.frames.columns.column import Column
from rlocal.plots import canvas

_OTHERS = "#BBBBBB"
_MOST_OTHER_CURVES = 150


def largest(sizes: Any, count: int) -> Ints:
    """The positions of the `count` largest, in their own order. Of equals, the first are taken."""
    return np.sort(np.argsort(-np.asarray(sizes, float), kind="stable")[:count])


class Groups:
    """Classes or curves. The largest are `named`, each with a colour, and any others are grey.

    Attributes
    ----------
    places : ndarray of int
        Each group's place in the legend. The others share the last.
    """

    def __init__(self, labels: Sequence[Any], sizes: Any, title: str = "") -> None:
        self.labels, self.title = labels, title
        self.named: list[int] = largest(sizes, canvas.MOST_COLOURS).tolist()
        self.places = np.full(len(labels), len(self.named))
        self.places[self.named] = np.arange(len(self.named))
        self.others = np.flatnonzero(self.places == len(self.named))

    @classmethod
    def of(cls, factor: Column) -> "Groups":
        """A factor's levels."""
        return cls(factor.levels, factor.counts, factor.name)

    @property
    def curves(self) -> list[int]:
        """The groups to draw as curves: the named ones, and enough others to show their spread."""
        step = max(-(-self.others.size // _MOST_OTHER_CURVES), 1)
        return self.named + self.others[::step].tolist()

    @property
    def remark(self) -> str:
        """What to say if only the named ones are drawn."""
        return f"{len(self.named)} largest of {len(self.labels):,}" if self.others.size else ""

    @property
    def entries(self) -> list[Any]:
        """The label for each place."""
        count = self.others.size
        rest = (
            [f"{count:,} others"] if count > 1 else [self.labels[j] for j in self.others.tolist()]
        )
        return [*(self.labels[j] for j in self.named), *rest]

    def colour(self, group: int) -> str:
        """A group's colour."""
        place = self.places[group]
        return canvas.colour(place) if place < len(self.named) else _OTHERS

    def line(self, group: int) -> dict[str, Any]:
        """The look of a group's curve."""
        if (place := self.places[group]) < len(self.named):
            return {"color": canvas.colour(place), "linestyle": canvas.dashes(place)}
        return {"color": _OTHERS, "linestyle": "-", "linewidth": 0.6, "zorder": 1.5}

    def points(self, group: int) -> dict[str, Any]:
        """The look of a group's points."""
        if (place := self.places[group]) < len(self.named):
            return {"color": canvas.colour(place), "marker": canvas.marker(place)}
        return {"color": _OTHERS, "marker": ".", "zorder": 1.5}

    def legend(self, ax: Any, handles: Mapping[int, Any], more: Mapping[str, Any] = {}) -> None:
        """Name the groups that were drawn, by their `handles`, and then any `more` by label."""
        by_place = {self.places[group]: handle for group, handle in handles.items()}
        places, entries = sorted(by_place), self.entries
        canvas.legend(
            ax,
            [*(by_place[place] for place in places), *more.values()],
            [*(entries[place] for place in places), *more],
            self.title,
            "" if len(self.named) in by_place else self.remark,
        )


class Levels:
    """The levels of a variable that an axis has room to name: all, or else the commonest.

    Ordered levels all stay, since a few ticks say where the rest are.
    """

    def __init__(self, column: Column, ax: Any) -> None:
        room = canvas.room_for_levels(ax)
        is_crowded = column.kind == "nominal" and len(column.levels) > room
        self._kept = largest(column.counts, room) if is_crowded else None

    def shows(self, values: Floats) -> Any:
        """Which of the variable's `values` are on the axis."""
        return np.ones(values.size, bool) if self._kept is None else np.isin(values, self._kept)

    def on_axis(self, column: Column) -> Column:
        """Some values of the variable as positions on the axis, and missing if they have none."""
        if (kept := self._kept) is None:
            return column
        return replace(
            column,
            name=f"{column.name} ({kept.size} commonest of {len(column.levels):,})",
            values=np.where(self.shows(column.values), kept.searchsorted(column.values), np.nan),
            levels=tuple(column.levels[j] for j in kept),
        )
