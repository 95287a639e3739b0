"""A set of bootstrap confidence intervals, as a result that prints as R's does."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support.arrays import Floats
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.models.result import Result
from rlocal.ports.boot.times import Times
from rlocal.resampling import plots
from rlocal.resampling.intervals import Limits

# Each field's name in text, and its column heading in R.
TYPES = {
    "normal": ("Normal", "     Normal        "),
    "basic": ("Basic", "     Basic        "),
    "student": ("Studentized", "     Studentized  "),
    "percent": ("Percentile", "    Percentile     "),
    "bca": ("BCa", "      BCa          "),
}
_FEWEST_IN_TAIL = 10


class Interval(NamedTuple):
    """Two limits: floats for one confidence level, and arrays for several."""

    lower: Any
    upper: Any


@dataclass(frozen=True, eq=False, repr=False)
class IntervalSet(Result):
    """The result of `boot_ci`.

    Attributes
    ----------
    normal, basic, student, percent, bca : Interval or None
        Each with `lower` and `upper`; None if it was not computed.
    t0 : float
        The estimate.
    R : int
        The number of replicates that were used.
    conf : ndarray
        The confidence levels.
    name : str
        The statistic that the intervals are for.
    """

    t0: float
    R: int
    conf: Floats
    name: str
    _limits: Mapping[str, Limits]
    _scale: str
    _notes: tuple[str, ...]
    _times: Times | None

    def _shown(self, days: Floats, as_text: bool = False) -> Any:
        """Limits as dates or durations, if the statistic is one."""
        times = self._times and self._times.at([0] * len(days))
        if not times:
            return days.copy()
        return times.texts(days) if as_text else times.restored(days)

    def _interval(self, kind: str) -> Interval | None:
        if kind not in self._limits:
            return None
        ends = self._limits[kind].ends
        return Interval(
            *(self._shown(ends[0]).tolist() if len(ends) == 1 else map(self._shown, ends.T))
        )

    @property
    def normal(self) -> Interval | None:
        """The normal approximation."""
        return self._interval("normal")

    @property
    def basic(self) -> Interval | None:
        """The basic interval."""
        return self._interval("basic")

    @property
    def student(self) -> Interval | None:
        """The studentized interval."""
        return self._interval("student")

    @property
    def percent(self) -> Interval | None:
        """The percentile interval."""
        return self._interval("percent")

    @property
    def bca(self) -> Interval | None:
        """The bias-corrected and accelerated interval."""
        return self._interval("bca")

    def tidy(self) -> pd.DataFrame:
        """The `lower` and `upper` limit for each `type` and `conf`."""
        return self._restored(self._in_numbers())

    def _restored(self, table: pd.DataFrame, as_text: bool = False) -> pd.DataFrame:
        ends = {end: self._shown(table[end].to_numpy(), as_text) for end in ("lower", "upper")}
        return table.assign(**ends)

    def _in_numbers(self) -> pd.DataFrame:
        records = [
            (kind, level, *ends)
            for kind, limits in self._limits.items()
            for level, ends in zip(self.conf, limits.ends, strict=True)
        ]
        return pd.DataFrame(records, None, ["type", "conf", "lower", "upper"])

    def plot(self, ax: Any = None, **style: Any) -> Any:
        """Draw the intervals side by side, against the estimate."""
        time = self._times.shared if self._times else None
        return plots.plot_intervals(self._table(), self.t0, self.name, ax, style, time)

    def _table(self) -> pd.DataFrame:
        table = self._in_numbers()
        labels = [f"{TYPES[kind][0]} {100 * level:g}%" for kind, level, *_ in table.to_numpy()]
        return table[["lower", "upper"]].set_axis(labels)

    def _cautions(self) -> list[str]:
        lines = []
        for kind, limits in self._limits.items():
            margin = limits.margin(self.R)
            name = TYPES[kind][0]
            if margin <= 1:
                lines.append(f"Warning : {name} Intervals used Extreme Quantiles")
            if margin <= _FEWEST_IN_TAIL:
                in_text = name if kind == "bca" else name.lower()
                lines.append(f"Some {in_text} intervals may be unstable")
        return lines

    def _printed_rows(self, kinds: list[str]) -> str:
        ends = np.hstack([self._limits[kind].ends for kind in kinds])
        has_digits = self.t0 and math.isfinite(self.t0)
        whole_digits = math.ceil(math.log10(abs(self.t0))) if has_digits else 0
        rounded = ends.round(min(max(4 - whole_digits, 0), 4))
        texts = layout.numbers(rounded.ravel())
        if (rounded[:, ::2] == rounded[:, 1::2]).any() and np.isfinite(ends).all() and np.ptp(ends):
            # R would print an interval as a point.
            digits = 2 + math.ceil(math.log10(abs(ends).max() / np.ptp(ends)))
            texts = layout.numbers(ends.ravel(), min(max(digits, 4), 15))
        if self._times:
            texts = self._shown(ends.ravel(), as_text=True)
        elif abs(ends).max() < 10 and not (ends < 0).any():
            texts = [f" {text}" for text in texts]
        cells = np.reshape(texts, (len(ends), -1, 2))
        headings = [TYPES[kind][1] for kind in kinds]
        if self._times:
            widths = (len(a + b) + 7 for a, b in cells[0])
            headings = [TYPES[k][0].center(w) for k, w in zip(kinds, widths, strict=True)]
        lines = ["Level" + " ".join(["", *headings])]
        for level, pairs in zip(self.conf, cells, strict=True):
            lines.append(f"{100 * level:g}%" + "".join(f"   ({a}, {b} )" for a, b in pairs))
        return "\n".join(lines)

    def __repr__(self) -> str:
        kinds = list(self._limits)
        split = len(kinds) if len(kinds) < 4 else len(kinds) - 2
        rows = [self._printed_rows(part) for part in (kinds[:split], kinds[split:]) if part]
        heading = (
            "BOOTSTRAP CONFIDENCE INTERVAL CALCULATIONS\n"
            f"Based on {self.R} bootstrap replicates of {self.name}\n\n"
            f"CALL : \n{self.call}\n\nIntervals : "
        )
        return "\n".join([heading, "\n\n".join(rows), self._scale, *self._cautions()])

    @override
    def report(self) -> Report:
        (estimate,) = self._shown(np.array([self.t0]), as_text=True)
        table = self._restored(self._table(), as_text=True)
        facts = {"Statistic": self.name, "Estimate": estimate, "Replicates": self.R}
        notes = (*self._notes, *(f"{line}." for line in (self._scale, *self._cautions())))
        return Report("Bootstrap confidence intervals", facts, {"Intervals": table}, notes)
