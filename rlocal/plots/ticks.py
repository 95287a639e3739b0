"""Ticks that do not touch, and that show dates and durations. This module loads matplotlib."""

from typing import Any

import numpy as np
from matplotlib import dates, ticker
from typing_extensions import override

from rlocal._support.arrays import Floats

_PER_DAY = {"days": 1, "hours": 24, "minutes": 1440, "seconds": 86400}
_CALENDAR = -719_162, 2_932_896  # the years 1 to 9999, in days since 1970
_DIGIT, _GAP = 0.64, 1.3  # in multiples of the font's size


class _Spaced(ticker.AutoLocator):
    """Round values of `scale` times the coordinate, and fewer if they are long and side by side."""

    def __init__(self, scale: float = 1) -> None:
        super().__init__()
        self.scale = scale

    @override
    def tick_values(self, vmin: float, vmax: float) -> Any:
        ticks = np.asarray(super().tick_values(vmin * self.scale, vmax * self.scale))
        axis: Any = self.axis
        if axis.axis_name == "x":
            low, high = sorted([vmin * self.scale, vmax * self.scale])
            for bins in range(ticks.size - 2, 1, -1):
                room = _length(axis) * (ticks[1] - ticks[0]) / (high - low or 1)
                if room >= _DIGIT * _characters(ticks[(ticks >= low) & (ticks <= high)]) + _GAP:
                    break
                fewer = ticker.MaxNLocator(bins, steps=[1, 2, 2.5, 5, 10])
                ticks = np.asarray(fewer.tick_values(low, high))
        return ticks / self.scale


def _length(axis: Any) -> float:
    """In multiples of the font's size, of which matplotlib allows each label three."""
    return 3 * (int(axis.get_tick_space()) + 0.5)


def _characters(ticks: Floats) -> int:
    """The length of the longest label. Beyond seven, a power of ten is set apart."""
    longest = max((len(f"{tick:.8g}") for tick in ticks.round(12)), default=0)
    return longest if longest <= 7 else 5


class _Logarithmic(ticker.LogLocator):
    """1, 2 and 5 times each power of ten, or fewer or more ticks as there is room."""

    @override
    def tick_values(self, vmin: float, vmax: float) -> Any:
        axis: Any = self.axis
        decades = abs(np.log10(vmax / vmin)) if min(vmin, vmax) > 0 else 0
        width = _DIGIT * max(len(f"{end:.1g}") for end in (vmin, vmax)) + _GAP / 2
        if 0 < decades < 0.8:
            even = np.asarray(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(vmin, vmax))
            return even[even > 0]
        is_crowded = decades > 1.5 and _length(axis) * 0.3 / decades < width
        self.set_params(subs=(1,) if is_crowded else (1, 2, 5))
        return super().tick_values(vmin, vmax)


def mark_numbers(axis: Any) -> None:
    """Keep long numbers apart, unless the ticks have been chosen."""
    locator = axis.get_major_locator()
    if type(locator) is ticker.AutoLocator and axis.isDefault_majloc:
        axis.set_major_locator(_Spaced())
        axis.isDefault_majloc = True  # so that dates that are drawn later get their own


def mark_logarithms(axis: Any) -> None:
    """Label a logarithmic axis with ordinary numbers."""
    axis.set_major_locator(_Logarithmic())
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(ticker.NullFormatter())


def mark_dates(axis: Any, time_zone: Any) -> None:
    """Label days since 1970, which is how matplotlib holds dates too."""
    view = axis.get_view_interval()
    if (view != (inside := view.clip(*_CALENDAR))).any():
        getattr(axis.axes, f"set_{axis.axis_name}lim")(*inside)
    locator = dates.AutoDateLocator(time_zone, minticks=2, maxticks=7)
    axis.set_major_locator(locator)
    axis.set_major_formatter(dates.ConciseDateFormatter(locator, time_zone))


def mark_durations(axis: Any) -> str:
    """Label days in the largest unit of which the axis has a few, and return its name."""
    largest = abs(axis.get_view_interval()).max()
    unit = next((unit for unit, count in _PER_DAY.items() if largest * count >= 2), "seconds")
    axis.set_major_locator(_Spaced(count := _PER_DAY[unit]))
    axis.set_major_formatter(lambda days, _: ticker.Formatter.fix_minus(f"{days * count:.8g}"))
    return unit
