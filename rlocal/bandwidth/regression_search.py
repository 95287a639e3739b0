"""Deterministic searches for the bandwidths of a kernel regression."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.bandwidth import brent
from rlocal.bandwidth.regression_cv import Criterion
from rlocal.bandwidth.regressors import Regressor

FLAT = 1e6  # times its range: the bandwidth of a regressor that is smoothed out
_NEARLY_FLAT = 1e3
# np starts at this scale factor and this share of a factor's largest bandwidth. Its first step
# in the scale factor decides which optimum it reaches.
_FIRST_SCALE, _FIRST_SHARE, _FIRST_STEP = 0.5, 0.375, 1.25 * (3 - math.sqrt(5))
_SCAN_RATIO = 1.4
_CLEARLY_BETTER = 0.01
_MOST_STARTS, _PAIRS_FOR_STARTS = 12, 2_000_000


class Optimum(NamedTuple):
    """Bandwidths in formula order, the start that found them, and any departure from np."""

    bws: Floats
    start: int = 1
    departures: tuple[str, ...] = ()


def search(criterion: Criterion, n_starts: int | None) -> Optimum:
    """The bandwidths that minimise `criterion`."""
    sites = criterion.data.sites
    if list(sites.kinds) == ["numeric"]:
        return _OneBandwidth(criterion).search()
    # Small samples have the most local optima, and can afford more starts than np makes.
    affordable = min(_MOST_STARTS, _PAIRS_FOR_STARTS // len(sites) ** 2)
    return _ManyBandwidths(criterion).search(n_starts or max(min(len(sites.kinds), 5), affordable))


class _OneBandwidth:
    """The optimum that np's start leads to, unless a scan finds one more than 1% better."""

    _ROUGH, _FINE = 3e-3, 1e-7

    def __init__(self, criterion: Criterion) -> None:
        self.criterion, x = criterion, criterion.data.sites.columns[0]
        self.unit = criterion.data.regressors[0].unit
        self.gaps, self.span = np.diff(x), x[-1] - x[0]
        self.finest = max(float(self.gaps.min()) / 10, 1e-9 * self.unit)
        self.flat = FLAT * float(self.span)
        self._at = cache(lambda h: criterion(np.array([0.5 / h**2])))

    def search(self) -> Optimum:
        """The bandwidth."""
        local = self._polished(self._follow_np())
        best = min([local, self.flat, *self._rivals(local)], key=self._value)
        if self._excess(best, local) >= -_CLEARLY_BETTER:
            return Optimum(np.array([local]))
        best = self._polished(best)
        departure = (
            f"np's start leads to a local optimum near h = {local:.4g}, with objective "
            f"{self._value(local):.4g}. rlocal found h = {best:.4g}, with {self._value(best):.4g}."
        )
        return Optimum(np.array([best]), 2, (departure,))

    def _value(self, h: float) -> float:
        return self._at(min(max(h, self.finest), self.flat)) if h > 0 else 1e100

    def _excess(self, h: float, other: float) -> float:
        """How much worse `h` is, as a share of the error."""
        reference = self._value(other)
        return (self._value(h) - reference) / self.criterion.scale_at(reference)

    def _refined(self, low: float, start: float, high: float, precision: float) -> float:
        if start > _NEARLY_FLAT * self.span:
            return self.flat
        return max(brent.minimize(self._value, low, high, precision * start, start), self.finest)

    def _polished(self, h: float) -> float:
        return self._refined(h * (1 - 5 * self._ROUGH), h, h * (1 + 5 * self._ROUGH), self._FINE)

    def _follow_np(self) -> float:
        """Line searches with np's first step, each from the last one's answer, until one stays."""
        h, previous = _FIRST_SCALE * self.unit, math.inf
        while abs(h - previous) > 0.02 * h:
            around = brent.bracket(self._value, h, h + _FIRST_STEP * self.unit)
            previous, h = h, self._refined(*around, self._ROUGH)
        return h

    def _rivals(self, local: float) -> Iterator[float]:
        """Other promising optima, down to the values' typical spacing, so that no spike wins."""
        lowest, highest = max(float(np.median(self.gaps)) / 2, self.finest), 4 * self.span
        size = math.ceil(math.log(highest / lowest, _SCAN_RATIO)) + 1
        grid = np.geomspace(lowest, highest, size).tolist()
        for low, middle, high in zip(grid, grid[1:], grid[2:], strict=False):
            is_dip = self._value(low) > self._value(middle) <= self._value(high)
            margin = 0 if low < local < high else 5 * _CLEARLY_BETTER
            if is_dip and self._excess(middle, local) < margin:
                rival = self._refined(low, middle, high, self._ROUGH)
                if self.criterion.is_determined(np.array([0.5 / rival**2])):
                    yield rival


class _ManyBandwidths:
    """Quasi-Newton descent from several starts, then jumps along each axis out of a local optimum.

    Each coordinate is log(offset + r), r being a numeric regressor's squared inverse scale factor
    or a factor's weight ratio. It is a log scale, yet reaches r = 0 with a slope to come back on.
    """

    _OFFSET = 0.01
    _LEAST_RATIO = 1e-12
    _SAME_BASIN = 0.5  # about a quarter, in a bandwidth
    _JUMPS = (1e-3, 0.15, 0.6, 0.95)

    def __init__(self, criterion: Criterion) -> None:
        self.criterion, data = criterion, criterion.data
        self.regressors: list[Regressor] = [data.regressors[j] for j in data.order]
        self.is_numeric = np.array([regressor.kind == "numeric" for regressor in self.regressors])
        self.units = np.array([regressor.unit or 1.0 for regressor in self.regressors])
        self.spans = np.ptp(data.sites.columns, axis=1)
        self.least = np.where(self.is_numeric, 0, self._LEAST_RATIO)
        self.bounds = np.log(
            self._OFFSET + np.array([self.least, np.where(self.is_numeric, 1e4, 1)])
        )
        # Dividing by the error of a typical fit frees the tolerances from the response's units.
        self.scale = criterion.scale_at(criterion(self._rates(self._start(0))[0]))

    def search(self, n_starts: int) -> Optimum:
        """The best optimum found."""
        descents: list[tuple[float, Floats]] = []
        for number in range(n_starts):
            descents.append(self._descend(self._start(number), 1e-7, descents))
        least = min(value for value, _ in descents)
        winner = next(i for i, (value, _) in enumerate(descents) if value <= least + 1e-6)
        value, best = descents[winner]
        for _ in best:
            jump = min(self._jumps(best), key=self._value)
            new_value, new = self._descend(jump, 1e-7, [(value, best)])
            if new_value > value - 1e-6:
                break
            value, best = new_value, new
        bws = np.empty(best.size)
        bws[self.criterion.data.order] = self._bandwidths(self._descend(best, 1e-14)[1])
        return Optimum(bws, winner + 1)

    def _coordinates(self, shares: Floats) -> Floats:
        """From numbers in (0, 1): scale factors from 0.1 to 10, or shares of the largest value."""
        plain = [
            (0.1 * 100**share) ** -2 if r.kind == "numeric" else r.ratio(share * r.unit)
            for r, share in zip(self.regressors, shares, strict=True)
        ]
        return np.clip(np.log(self._OFFSET + np.array(plain)), *self.bounds)

    def _start(self, number: int) -> Floats:
        """Np's own first start, then an evenly spread sequence."""
        first = np.where(self.is_numeric, math.log(10 * _FIRST_SCALE, 100), _FIRST_SHARE)
        steps = 0.3 + np.arange(first.size) * (math.sqrt(5) - 1) / 2
        return self._coordinates((first + number * steps) % 1)

    def _jumps(self, centre: Floats) -> Iterator[Floats]:
        targets = [self._coordinates(np.full(centre.size, share)) for share in self._JUMPS]
        for axis in range(centre.size):
            for target in targets:
                if abs(target[axis] - centre[axis]) > 1:
                    yield np.where(np.arange(centre.size) == axis, target, centre)

    def _plain(self, coordinates: Floats) -> Floats:
        return np.where(
            coordinates > self.bounds[0], np.exp(coordinates) - self._OFFSET, self.least
        )

    def _rates(self, coordinates: Floats) -> tuple[Floats, Floats]:
        """The rates, and their derivatives in the coordinates."""
        plain, growth = np.maximum(self._plain(coordinates), 1e-300), np.exp(coordinates)
        per_unit = 0.5 / self.units**2
        rates = np.where(self.is_numeric, per_unit * plain, np.maximum(-np.log(plain), 0))
        return rates, growth * np.where(self.is_numeric, per_unit, -1 / plain)

    def _bandwidths(self, coordinates: Floats) -> list[float]:
        return [
            unit / max(max(plain, 0) ** 0.5, unit / (FLAT * (span or 1)))
            if regressor.kind == "numeric"
            else regressor.from_ratio(min(plain, 1))
            for regressor, plain, unit, span in zip(
                self.regressors, self._plain(coordinates), self.units, self.spans, strict=True
            )
        ]

    def _value(self, coordinates: Floats) -> float:
        return self.criterion(self._rates(coordinates)[0]) / self.scale

    def _descend(
        self, start: Floats, tolerance: float, known: Sequence[tuple[float, Floats]] = ()
    ) -> tuple[float, Floats]:
        """Go downhill, but no further once it is clear that a `known` optimum lies ahead."""
        from scipy.optimize import minimize

        def stop_near_known(intermediate_result: Any) -> None:
            for value, optimum in known:
                is_near = np.abs(intermediate_result.x - optimum).max() < self._SAME_BASIN
                if is_near and intermediate_result.fun > value:
                    raise StopIteration

        def value_and_gradient(coordinates: Floats) -> tuple[float, Floats]:
            rates, derivatives = self._rates(coordinates)
            value, gradient = self.criterion.with_gradient(rates)
            return value / self.scale, gradient * derivatives / self.scale

        found = minimize(
            value_and_gradient,
            start,
            jac=True,
            callback=stop_near_known,
            method="L-BFGS-B",
            bounds=self.bounds.T,
            options={"ftol": tolerance, "gtol": tolerance**0.5 / 30, "maxfun": 500},
        )
        return float(found.fun), found.x
