"""The search for the fixed bandwidth of a single numeric variable."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from rlocal._support.findings import Finding
from rlocal.bandwidths import brent
from rlocal.bandwidths.criteria import CLEARLY_BETTER, FIRST_SCALE, FIRST_STEP, FLAT, Criterion
from rlocal.bandwidths.selector import Selection

_NEARLY_FLAT = 1e3
_SCAN_RATIO, _FINE_SCAN_RATIO = 1.4, 1.01
_ROUGH, _FINE = 3e-3, 1e-7
_MOST_MINIMA = 4
_FEW_POINTS = 200  # among more, the best bandwidth is never below their spacing


@dataclass(frozen=True)
class BetterOptimum(Finding):
    """The usual start leads to the `local` optimum, and a scan found one that is clearly better."""

    local: float
    local_objective: float
    best: float
    best_objective: float


class OneBandwidth:
    """The optimum that the usual start leads to, unless a scan finds one more than 1% better.

    No bandwidth below `least` is tried. A `first` bandwidth replaces the usual start.
    """

    def __init__(self, criterion: Criterion, least: float = 0, first: float | None = None) -> None:
        self.criterion = criterion
        (self.variable,) = criterion.data.numeric
        x = criterion.data.unique.columns[0] / self.variable.stretch
        self.spacings = np.diff(x)
        self.span = x[-1] - x[0]
        self.finest = max(float(self.spacings.min()) / 10, 1e-9 * self.variable.unit, least)
        self.flat = FLAT * float(self.span)
        self.first = min(max(first, self.finest), self.flat) if first else None
        self._at = cache(lambda h: criterion(np.array([self.variable.precision(h)])))

    def search(self) -> Selection:
        """The bandwidth."""
        quick = self.criterion.thinned()
        rough = self if quick is self.criterion else OneBandwidth(quick, self.finest, self.first)
        local = rough._from_usual_start()
        best = min([local, self.flat, *rough._other_optima(local)], key=rough._value)
        local = self._polished(local, rough is self)
        if rough._excess(best, local) < -CLEARLY_BETTER / 2:
            best = self._polished(best, rough is self)
            if self._excess(best, local) < -CLEARLY_BETTER:
                finding = BetterOptimum(
                    local=local,
                    local_objective=self.criterion.objective(self._value(local)),
                    best=best,
                    best_objective=self.criterion.objective(self._value(best)),
                )
                return Selection(np.array([best]), (finding,), start=2)
        return Selection(np.array([local]), start=1)

    def best_local_minimum(self) -> float | None:
        """The best optimum above the least bandwidth, if there is one."""
        brackets = self._local_minima(self.finest, 4 * self.span, 1.1)
        minima = [self._refined(*around, _FINE) for around in brackets]
        return min(minima, key=self._value, default=None)

    def _value(self, h: float) -> float:
        return self._at(min(max(h, self.finest), self.flat)) if h > 0 else 1e100

    def _excess(self, h: float, other: float) -> float:
        """How much worse `h` is, relative to the error."""
        reference = self._value(other)
        return (self._value(h) - reference) / self.criterion.scale_at(reference)

    def _refined(self, low: float, start: float, high: float, precision: float) -> float:
        if start > _NEARLY_FLAT * self.span:
            return self.flat
        return max(brent.minimize(self._value, low, high, precision * start, start), self.finest)

    def _polished(self, h: float, is_close: bool) -> float:
        """The optimum near `h`. A bounded kernel's criterion has many small minima there."""
        if h == self.flat:
            return h
        if not is_close:  # on so many rows, the criterion is too level for more digits to matter
            around = brent.bracket(lambda t: self._value(h * math.exp(t)), 0, 0.15)
            low, middle, high = (h * math.exp(t) for t in around)
            return self._refined(low, middle, high, _ROUGH)
        optima = [self._refined(h * (1 - 5 * _ROUGH), h, h * (1 + 5 * _ROUGH), _FINE)]
        if not self.criterion.is_smooth:
            nearby = self._local_minima(h / 1.5, h * 1.5, _FINE_SCAN_RATIO)
            minima = sorted(nearby, key=lambda around: self._value(around[1]))
            optima += [self._refined(*around, _FINE) for around in minima[:_MOST_MINIMA]]
        return min(optima, key=self._value)

    def _from_usual_start(self) -> float:
        """Powell's method in one dimension, from the last answer until that stays.

        Where the same move again would still beat its start, it can be a second search's step.
        """
        h, previous = self.first or FIRST_SCALE * self.variable.unit, math.inf
        while abs(h - previous) > 0.02 * h:
            previous, h = h, self._downhill(h, FIRST_STEP * self.variable.unit)
            onward = 2 * h - previous
            if self.criterion.searches_onward and self._value(onward) < self._value(previous):
                h = self._downhill(h, h - previous)
        return h

    def _downhill(self, h: float, step: float) -> float:
        return self._refined(*brent.bracket(self._value, h, h + step), _ROUGH)

    def _local_minima(
        self, lowest: float, highest: float, ratio: float
    ) -> Iterator[tuple[float, float, float]]:
        """Each point of a geometric grid that is below its neighbours, between those two."""
        size = math.ceil(math.log(highest / lowest, ratio)) + 1
        grid = np.geomspace(lowest, highest, size).tolist()
        for low, middle, high in zip(grid, grid[1:], grid[2:], strict=False):
            if self._value(low) > self._value(middle) <= self._value(high):
                yield low, middle, high

    def _other_optima(self, local: float) -> Iterator[float]:
        """Other promising optima. On tied values they stop at the spacing, so no spike wins."""
        has_ties = self.spacings.size + 1 < self.criterion.data.n
        is_small = self.spacings.size < _FEW_POINTS
        typical = float(np.median(self.spacings))
        lowest = max(typical / (10 if is_small and not has_ties else 2), self.finest)
        minima = list(self._local_minima(lowest, 4 * self.span, _SCAN_RATIO))
        if not has_ties and self._value(lowest) <= self._value(lowest * _SCAN_RATIO):
            minima.append((lowest / _SCAN_RATIO, lowest, lowest * _SCAN_RATIO))  # a series' plateau
        for low, middle, high in minima:
            if self._excess(middle, local) < (0 if low < local < high else 5 * CLEARLY_BETTER):
                optimum = self._refined(low, middle, high, _ROUGH)
                if self.criterion.is_determined(np.array([self.variable.precision(optimum)])):
                    yield optimum
