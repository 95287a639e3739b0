"""Showing estimates that are dates or durations as such. They are computed in days."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats
from rlocal.frames.columns.column import Column
from rlocal.models import layout
from rlocal.resampling.bootstrap import Replicates

_MOST_DAYS = {"date": 700_000, "duration": 106_000}  # from 1970, or in all, that pandas can show
_FORMATS = {1: "%Y-%m-%d", 1 / 1440: "%Y-%m-%d %H:%M", 1 / 86400: "%Y-%m-%d %H:%M:%S"}
_LENGTH = Column("", "numeric", np.empty(0), "duration")


class Times(NamedTuple):
    """For each row of a table, the kind of time that it holds, or None, and its standard error."""

    kinds: Sequence[Column | None]
    errors: Floats

    @classmethod
    def of(cls, replicates: Replicates) -> "Times | None":
        """Those of the components, if any is a time."""
        kinds = replicates.statistic.times
        return cls(kinds, replicates.se) if any(kinds) else None

    def at(self, rows: Sequence[int]) -> "Times | None":
        """Those of some rows, if any is a time."""
        kinds = [self.kinds[row] for row in rows]
        return Times(kinds, self.errors[list(rows)]) if any(kinds) else None

    @property
    def differences(self) -> "Times":
        """Those of a bias or a standard error."""
        return Times([kind and _LENGTH for kind in self.kinds], self.errors)

    @property
    def shared(self) -> Column | None:
        """The kind of all the rows, if they have one."""
        kinds = {kind and (kind.storage, str(kind.time_zone)) for kind in self.kinds}
        return self.kinds[0] if len(kinds) == 1 else None

    def restored(self, days: Floats) -> Any:
        """A column with a value for each row. A time that is not finite is missing."""
        if kind := self.shared:
            return _restored(kind, days)
        pairs = zip(self.kinds, days, strict=True)
        return np.array([_restored(k, np.array([x]))[0] if k else x for k, x in pairs], object)

    def texts(self, days: Floats) -> list[str]:
        """The same as text. A date is as precise as its standard error makes worth while."""
        return list(map(_text, self.kinds, days, self.errors))


def _restored(kind: Column, days: Floats) -> Any:
    days = np.where(abs(days) < _MOST_DAYS[kind.storage], days, np.nan)
    if kind.storage == "date":
        return kind.restored(days)
    is_brief = abs(days) < 1 / 86400  # longer ones have rounding error in their nanoseconds
    brief = pd.to_timedelta(np.where(is_brief, days * 86400e9, 0).round(), unit="ns")
    return brief.where(is_brief, pd.to_timedelta(days, unit="D").round("us"))


def _text(kind: Column | None, days: float, error: float) -> str:
    if kind is None or not abs(days) < _MOST_DAYS[kind.storage]:
        return layout.number(days)
    if kind.storage != "date":
        return "-" * bool(days < 0) + layout.length(abs(days), kind)
    date = _restored(kind, np.array([days]))[0]
    return next((f"{date:{form}}" for least, form in _FORMATS.items() if error >= least), str(date))
