"""The search for several bandwidths at once, or for numbers of neighbours."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rlocal._engine.kernel_sums.boxes import FEWEST_PAIRS
from rlocal._support.arrays import Floats, Ints
from rlocal._support.progress import progress
from rlocal.bandwidths import brent
from rlocal.bandwidths.criteria import CLEARLY_BETTER, FIRST_FRACTION, FIRST_SCALE, FLAT, Criterion
from rlocal.bandwidths.kernel_data import KernelData, RegressionData
from rlocal.bandwidths.selector import GivenStart, Selection, Starts

_OFFSET = 0.01
_SUBSAMPLE, _DIFFERENCE, _LARGE_TOLERANCE = 2000, 1e-3, 1e-7
_FEWEST_UNTIED = 20
_LEAST_RATIO = 1e-12
_SAME_BASIN = 0.5  # about a quarter, in a bandwidth
_WALL = 0.005  # a rise in the error, at a short step that should have gone downhill
_CATCHING_UP = 1000  # times the gain of a descent's last three steps
_JUMPS = (1e-3, 0.15, 0.6, 0.95)
_MOST_STARTS, _PAIRS_FOR_STARTS = 12, 2_000_000
_MOST_SWEEPS = 30
_FEW_POINTS = 100
_TRIALS_PER_VARIABLE = 24
_TINY_RATIOS = (1e-4, 1e-5, 1e-6, 1e-8)


class _TooRoughError(Exception):
    """Steps downhill keep failing, as isolated rows can make the criterion of many rows rough."""


def _subsample(data: KernelData) -> Ints:
    """Random rows, with enough more that a column which is nearly constant still varies."""
    random = np.random.default_rng(0)
    parts = [rows := random.choice(data.n, _SUBSAMPLE, replace=False)]
    for values in [*data.values, *([data.y] if isinstance(data, RegressionData) else [])]:
        is_untied = values != np.median(values[rows])
        if np.count_nonzero(is_untied[rows]) < _FEWEST_UNTIED:
            parts.append(random.permutation(np.flatnonzero(is_untied))[:_FEWEST_UNTIED])
    return np.unique(np.concatenate(parts))


class ManyBandwidths:
    """Descent from several starts, then jumps along each axis out of a local optimum.

    Each coordinate is log(offset + r), r being a numeric variable's squared inverse scale factor
    or a factor's weight ratio. It is a log scale, yet reaches r = 0 with a slope to come back on.
    A number of neighbours has the scale factor at which it is the square root of the most.
    `least` are the numeric variables' smallest bandwidths. A subsample is given the `ranges` of
    the whole, so that both have the same bounds.
    """

    def __init__(
        self, criterion: Criterion, least: Floats | None = None, ranges: Floats | None = None
    ) -> None:
        self.criterion = criterion
        self.finest_bandwidths = least
        data = criterion.data
        self.kernels = data.in_order
        q = len(data.numeric)
        self.is_numeric = np.arange(len(self.kernels)) < q
        self.units = np.array([variable.unit for variable in data.numeric])
        self.per_unit = np.array([variable.precision(variable.unit) for variable in data.numeric])
        self.ranges = np.ptp(data.unique.columns[:q], axis=1) if ranges is None else ranges
        stretches = np.array([variable.stretch for variable in data.numeric])
        flattest = (self.units * stretches / (FLAT * self.ranges)) ** 2
        finest = np.maximum(0 if least is None else least / self.units, np.full(q, 0.01))
        if data.bwtype != "fixed":
            self.most_neighbours = np.array([values.size - 1 for values in data.unique.distinct])
            flattest = 1 / self.most_neighbours
            finest = self.most_neighbours**-0.5
        self.least = np.append(flattest, np.full(len(self.kernels) - q, _LEAST_RATIO))
        largest_ratio = [
            1.0 if criterion.can_be_flat or a.kind == "nominal" else 1 - 1e-6
            for a in self.kernels[q:]
        ]
        self.bounds = np.log(_OFFSET + np.array([self.least, np.append(finest**-2, largest_ratio)]))
        # Dividing by the error of a typical fit frees the tolerances from the response's units.
        self.scale = criterion.scale_at(criterion(self._precisions(self._start(0))[0]))
        self._is_large = criterion.is_smooth and len(data.unique) ** 2 >= FEWEST_PAIRS
        self._known: dict[bytes, float] = {}

    def search(self, n_starts: Starts) -> Selection:
        """The best optimum found."""
        import scipy.optimize  # noqa: F401 - its BLAS must be loaded to be limited

        from rlocal._engine.loops.threads import one_blas_thread

        with one_blas_thread:
            best, start = self._from_subsample(n_starts) if self._is_large else self._best(n_starts)
        return Selection(self.criterion.data.bandwidths(self._precisions(best)[0]), start=start)

    def _best(self, n_starts: Starts) -> tuple[Floats, int]:
        """The coordinates of the best optimum, and the number of the start that led to it."""
        first = self._start(0)
        if isinstance(n_starts, GivenStart):
            first, n_starts = self._at_bandwidths(np.array(n_starts.bandwidths)), n_starts.n_starts
        # Small samples have the most local optima, and can afford more starts.
        affordable = min(_MOST_STARTS, _PAIRS_FOR_STARTS // len(self.criterion.data.unique) ** 2)
        n_starts = n_starts or max(min(len(self.kernels), 5), affordable)
        descents: list[tuple[float, Floats]] = []
        with progress(n_starts + 1, "Choosing bandwidths", "start") as self._bar:
            for number in range(n_starts):
                start = self._start(number) if number else first
                descents.append(self._descend(start, 1e-7, descents))
                self._bar.update()
            descents += [self._descend(start, 1e-7) for start in self._extra_starts(descents)]
            least = min(value for value, _ in descents)
            winner = next(i for i, (value, _) in enumerate(descents) if value <= least + 1e-6)
            best = self._descend(self._after_jumps(*descents[winner]), 1e-14)[1]
        return best, min(winner + 1, n_starts)

    def _from_subsample(self, n_starts: Starts) -> tuple[Floats, int]:
        """The same from the optimum of a subsample, rescaled at the rate n^(-1/(4 + q)).

        All the rows may show detail that the subsample hides, so distant values get a try too.
        """
        n, rows = self.criterion.data.n, _subsample(self.criterion.data)
        of_rows = self.criterion.of_rows(rows)
        subsample = ManyBandwidths(of_rows, self.finest_bandwidths, self.ranges)
        best, start = subsample._best(n_starts)
        plain = np.exp(best) - _OFFSET
        growth = (n / rows.size) ** (2 / (4 + self.units.size))
        plain *= np.where(self.is_numeric, growth, np.where(plain < 0.5, 1 / growth, 1))
        best = np.clip(np.log(_OFFSET + plain), *self.bounds)
        with progress(2, "Refining bandwidths", "step") as self._bar:
            jump = min(self._jumps(best), key=self._value, default=best)
            if (value := self._value(best)) < self._value(jump) + CLEARLY_BETTER:
                value, best = self._descend(best, _LARGE_TOLERANCE)
            self._bar.update()
            if self._value(jump) < value:
                best = self._descend(jump, _LARGE_TOLERANCE)[1]
        return best, start

    def _extra_starts(self, descents: list[tuple[float, Floats]]) -> list[Floats]:
        """On few rows the criterion has many optima, so the best of many trial points get a try.

        Those are scattered everywhere, or near the best optimum so far, or are that optimum with a
        factor all but unsmoothed, where a trace of the other levels can keep a local fit stable.
        """
        if len(self.criterion.data.unique) > _FEW_POINTS or not self.criterion.is_smooth:
            return []
        best = min(descents, key=lambda descent: descent[0])[1]
        random = np.random.default_rng(0)
        shape = _TRIALS_PER_VARIABLE * best.size, best.size
        everywhere = map(self._coordinates, random.uniform(size=shape) ** 1.5)  # narrow ones most
        near = np.clip(best + random.normal(0, 0.5, shape), *self.bounds)
        barely_smoothed = (
            np.where(np.arange(best.size) == j, math.log(_OFFSET + ratio), best)
            for j in np.flatnonzero(~self.is_numeric)
            for ratio in _TINY_RATIOS
        )
        groups = (everywhere, near, barely_smoothed)
        return [start for group in groups for start in sorted(group, key=self._value)[:3]]

    def _after_jumps(self, value: float, best: Floats) -> Floats:
        """Descend from the best distant value of any one variable, for as long as that gains."""
        for _ in best:
            jump = min(self._jumps(best), key=self._value, default=best)
            new_value, new = self._descend(jump, 1e-7, [(value, best)])
            if new_value > value - 1e-6:
                break
            value, best = new_value, new
        return best

    def _coordinates(self, fractions: Floats) -> Floats:
        """From numbers in (0, 1): scale factors from 0.1 to 10, or fractions of the most."""
        plain = [
            (0.1 * 100**fraction) ** -2
            if variable.kind == "numeric"
            else math.exp(-variable.precision(fraction * variable.unit))
            for variable, fraction in zip(self.kernels, fractions, strict=True)
        ]
        return np.clip(np.log(_OFFSET + np.array(plain)), *self.bounds)

    def _at_bandwidths(self, bandwidths: Floats) -> Floats:
        """Their coordinates, or the nearest that are within the bounds."""
        data = self.criterion.data
        numeric, of_factors = np.split(data.precisions(bandwidths), [self.units.size])
        is_fixed = data.bwtype == "fixed"
        plain = numeric / self.per_unit if is_fixed else self.most_neighbours / numeric**2
        return np.clip(np.log(_OFFSET + np.append(plain, np.exp(-of_factors))), *self.bounds)

    def _start(self, number: int) -> Floats:
        """The usual start, then an evenly spread sequence."""
        first = np.where(self.is_numeric, math.log(10 * FIRST_SCALE, 100), FIRST_FRACTION)
        steps = 0.3 + np.arange(first.size) * (math.sqrt(5) - 1) / 2
        return self._coordinates((first + number * steps) % 1)

    def _jumps(self, centre: Floats) -> Iterator[Floats]:
        targets = [self._coordinates(np.full(centre.size, fraction)) for fraction in _JUMPS]
        for variable in range(centre.size):
            for target in targets:
                if abs(target[variable] - centre[variable]) > 1:
                    yield np.where(np.arange(centre.size) == variable, target, centre)

    def _precisions(self, coordinates: Floats) -> tuple[Floats, Floats]:
        """The precisions, and their derivatives in the coordinates."""
        growth = np.exp(coordinates)
        q = self.units.size
        plain = np.where(
            coordinates > self.bounds[0], np.maximum(growth - _OFFSET, self.least), self.least
        )
        numeric = self.per_unit * plain[:q]
        if self.criterion.data.bwtype != "fixed":
            most = self.most_neighbours
            numeric = np.rint(np.sqrt(most / plain[:q])).clip(1, most)
        precisions = np.append(numeric, np.maximum(-np.log(plain[q:]), 0))
        return precisions, growth * np.append(self.per_unit, -1 / plain[q:])

    def _value(self, coordinates: Floats) -> float:
        precisions = self._precisions(coordinates)[0]
        if precisions.tobytes() not in self._known:
            self._bar.update(0)
            self._known[precisions.tobytes()] = self.criterion(precisions) / self.scale
        return self._known[precisions.tobytes()]

    def _descend(
        self, start: Floats, tolerance: float, known: Sequence[tuple[float, Floats]] = ()
    ) -> tuple[float, Floats]:
        """Go downhill, but stop on nearing a `known` optimum, or if too slow to catch the best."""
        from scipy.optimize import minimize

        if not self.criterion.is_smooth:
            return self._by_coordinates(start, tolerance)

        path: list[float] = []
        tried: list[tuple[float, Floats]] = []
        best = min((value for value, _ in known), default=math.inf)

        def stop(intermediate_result: Any) -> None:
            path.append(intermediate_result.fun)
            if len(path) > 3 and path[-1] - best > _CATCHING_UP * (path[-4] - path[-1]):
                raise StopIteration
            for value, optimum in known:
                is_near = abs(intermediate_result.x - optimum).max() < _SAME_BASIN
                if is_near and intermediate_result.fun > value:
                    raise StopIteration

        def value_and_gradient(coordinates: Floats) -> tuple[float, Floats]:
            self._bar.update(0)
            if self._is_large and 1 <= self.units.size <= 3:
                tried.append((self._value(coordinates), coordinates.copy()))
                values = np.array([value for value, _ in tried])
                rises = values - np.minimum.accumulate(values)
                if np.count_nonzero(rises > _WALL) > 1 or np.count_nonzero(rises) > 3:
                    raise _TooRoughError
                return self._by_differences(coordinates)
            precisions, derivatives = self._precisions(coordinates)
            value, gradient = self.criterion.with_gradient(precisions)
            return value / self.scale, gradient * derivatives / self.scale

        options = {"ftol": tolerance, "gtol": tolerance**0.5 / 30, "maxfun": 500}
        if self._is_large:  # it starts near
            options |= {"maxfun": 25, "maxls": 5}
        method = {"method": "L-BFGS-B", "jac": True, "bounds": self.bounds.T, "options": options}
        try:
            result = minimize(value_and_gradient, start, callback=stop, **method)
        except _TooRoughError:
            return min(tried, key=lambda each: each[0])
        return float(result.fun), result.x

    def _by_differences(self, coordinates: Floats) -> tuple[float, Floats]:
        """The value and gradient from values alone, as only those take linear time."""
        value = self._value(coordinates)
        steps = np.where(coordinates + _DIFFERENCE > self.bounds[1], -_DIFFERENCE, _DIFFERENCE)
        moved = np.array([self._value(each) for each in coordinates + np.diag(steps)])
        return value, (moved - value) / steps

    def _by_coordinates(self, start: Floats, tolerance: float) -> tuple[float, Floats]:
        """Where the criterion has steps or corners: scan and refine each coordinate in turn."""
        point = start
        is_final = tolerance < 1e-10
        for _ in range(_MOST_SWEEPS):
            before = self._value(point)
            for variable in range(point.size):
                point = self._along(point, variable, is_final)
            if self._value(point) > before - (1e-10 if is_final else 1e-4):
                break
        return self._value(point), point

    def _along(self, point: Floats, variable: int, is_final: bool) -> Floats:
        def moved(to: float) -> Floats:
            return np.where(np.arange(point.size) == variable, to, point)

        def value(to: float) -> float:
            return self._value(moved(to))

        low, high = self.bounds[:, variable]
        here = point[variable]
        grid = np.linspace(low, high, 17 if self.is_numeric[variable] else 6)
        steps = np.linspace(-1, 1, 41 if is_final else 9) * self.is_numeric[variable]
        grid = np.unique(np.append(grid, here + steps).clip(low, high))
        best = grid.tolist().index(min([here, *grid.tolist()], key=value))
        below, above = grid[max(best - 1, 0)], grid[min(best + 1, grid.size - 1)]
        return moved(brent.minimize(value, below, above, 1e-6 if is_final else 0.02, grid[best]))
