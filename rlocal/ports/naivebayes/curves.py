"""naivebayes' reading of a kernel density: from the binned curve of R's ``density``."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support.arrays import Bools, Floats
from rlocal._support.findings import Findings
from rlocal._support.messages import shown
from rlocal.bandwidths.selector import Fixed
from rlocal.classification.cases import Cases, Classes
from rlocal.classification.conditionals import KernelEstimates
from rlocal.densities.model import DensitySpecification
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.levels import label_text
from rlocal.ports.naivebayes.thresholds import DEFAULT_FLOOR, NOWHERE, Floor, Floored
from rlocal.ports.stats.densities import density
from rlocal.ports.stats.density_curve import CurveLayout, density_curve, finely_binned
from rlocal.ports.stats.density_fit import DensityFit

# In bandwidths.
_FAR_FROM_CLASS = 38
_FAR_FROM_ALL = 3
# As fractions of a curve's peak.
_NOISE = 1e-10
_CLIPPED_NOISE = 1e-15

_TOO_WIDE = 10  # sds of the whole column
_CONSTANT_CLASS = (
    "The values are all equal, so R takes their size for their spread, which flattens the class. "
    "rlocal takes the spread of the whole column."
)


class BinnedEstimates(KernelEstimates, Floored):
    """R's reading of each class's curve, except where the curve says nothing about the tail.

    R interpolates the curve and holds its end values outside. The exact log density takes over
    beyond 38 bandwidths from the class, where the curve is only rounding noise, and beyond
    3 bandwidths from every class. `arguments` are the user's for `density`.
    """

    fits: Sequence[DensityFit]

    def __init__(
        self,
        column: Column,
        classes: Classes,
        specifications: Sequence[DensitySpecification],
        layout: CurveLayout,
        arguments: Mapping[str, Any],
    ) -> None:
        self._layout = layout
        self._arguments = arguments
        super().__init__(column, classes, specifications)
        self._curves = [_ClassCurve(fit) for fit in self.fits]
        self._peaks = np.array([[fit.y.max()] for fit in self.fits])
        samples = [fit.samples[0] for fit in self.fits]
        self.is_constant = min(each.low for each in samples) == max(each.high for each in samples)

    @override
    def estimate(self, specification: DensitySpecification, sample: Cases) -> DensityFit:
        values = sample.values
        departures: Findings = ()
        if specification.selector_name == "nrd0" and not np.ptp(values):
            spread = float(np.nanstd(self.column.values))
            spread_in_r = abs(values[0]) or 1.0
            if 0 < _TOO_WIDE * spread < spread_in_r:
                bandwidth = Fixed(np.array([0.9 * spread * sample.n_observed**-0.2]))
                specification = replace(specification, bandwidth=bandwidth)
                departures = (_CONSTANT_CLASS,)
        model = super().estimate(specification, sample)
        return DensityFit.of(model, density_curve(model, self._layout), departures=departures)

    @override
    def table(self) -> dict[Any, DensityFit]:
        """Each class's estimate, as if the user had called `density` on its values."""
        name = self.column.name
        given = "".join(f", {key}={shown(value)}" for key, value in self._arguments.items())
        results = {}
        for label, fit in zip(self.classes, self.fits, strict=True):
            x = pd.Series(self.column.restored(fit.samples[0].x), name=name, copy=False)
            call = f"density(x={name}[{label_text(label)}]{given})"
            recipe = partial(density, x=x, weights=fit.frame.weights, **self._arguments)
            results[label] = replace(fit, call=call, recipe=recipe)
        return results

    @override
    def log_density(self, values: Floats, floor: Floor = DEFAULT_FLOOR) -> Floats:
        heights = self._heights(values)
        low, high = self._without_tails
        outside = np.flatnonzero((values <= low) | (values >= high) | (floor.eps > 0))
        if outside.size:
            with_tails = self._with_tails(values[outside], heights.take(outside, axis=1), floor)
            heights[:, outside] = 1
        logs = np.log(heights, out=heights)
        if outside.size:
            logs[:, outside] = with_tails
        if self.is_constant:
            # Such a column says nothing, but its curves are narrower the more rows a class has.
            logs[1:] = logs[0]
        return logs

    @override
    def log_density_in_r(self, values: Floats, floor: Floor) -> Floats:
        return self._floored_logs(self._heights(values), floor)

    @override
    def is_noise_in_r(self, values: Floats) -> Bools:
        return np.logical_or.reduce(self._heights(values) <= _CLIPPED_NOISE * self._peaks)

    @override
    def agreement(self, floor: Floor) -> tuple[float, float]:
        return NOWHERE if self.is_constant else self._without_tails

    def _heights(self, values: Floats) -> Floats:
        heights = np.empty((len(self.fits), values.size))
        for curve, row in zip(self._curves, heights, strict=True):
            curve.read(values, out=row)
        return heights

    def _floored_logs(self, heights: Floats, floor: Floor) -> Floats:
        # R's floor lands wherever its own rounding noise happens to be negative.
        is_floored = heights <= np.maximum(floor.eps, _CLIPPED_NOISE * self._peaks)
        return np.log(np.where(is_floored, floor.threshold, heights))

    def _in_tail(self, values: Floats, heights: Floats) -> Bools:
        far_from_all = np.logical_and.reduce([_is_outside(c.near, values) for c in self._curves])
        far_from_class = [_is_outside(curve.in_range, values) for curve in self._curves]
        return (heights <= _NOISE * self._peaks) | far_from_all | far_from_class

    def _with_tails(self, values: Floats, heights: Floats, floor: Floor) -> Floats:
        logs = self._floored_logs(heights, floor)
        in_tails = self._in_tail(values, heights)
        for curve, row, in_tail in zip(self._curves, logs, in_tails, strict=True):
            if in_tail.any():
                row[in_tail] = curve.log_tail(values[in_tail])
        return floor.applied(logs) if floor.eps else logs

    @cached_property
    def _without_tails(self) -> tuple[float, float]:
        """An interval around the first class's mode in which every curve is simply read."""
        mode = self.fits[0].x[[self.fits[0].y.argmax()]]
        if self._in_tail(mode, self._heights(mode)).any():
            return NOWHERE
        limits = np.concatenate([curve.possible_tail_starts() for curve in self._curves])
        return limits[limits <= mode].max(), limits[limits >= mode].min()


class _ClassCurve:
    """One class's curve. `near` and `in_range` are the ends of the intervals around its data."""

    def __init__(self, fit: DensityFit) -> None:
        self.fit = fit
        self._ends = float(fit.x[0]), float(fit.x[-1])
        points = finely_binned(fit.estimate, fit.samples[0]).data.unique
        self.near = np.ravel(points.intervals(_FAR_FROM_ALL * fit.bw), "F")
        self.in_range = np.ravel(points.intervals(_FAR_FROM_CLASS * fit.bw), "F")

    def read(self, values: Floats, out: Floats) -> None:
        from rlocal._engine.loops.bins import read_curve

        fit = self.fit
        if fit.is_bounded:
            out[:] = np.exp(fit.log_density_at(values[:, None]))
        elif fit.findings or self._ends[0] == self._ends[1]:  # its points may be unevenly spaced
            out[:] = np.interp(values, fit.x, fit.y)
        else:
            read_curve(values, *self._ends, fit.y, out=out)

    def possible_tail_starts(self) -> Floats:
        fit = self.fit
        is_beside_noise = np.convolve(fit.y <= 2 * _NOISE * fit.y.max(), [1, 1, 1])[1:-1] > 0
        bounds = np.nan_to_num(fit.bounds[0])
        return np.concatenate([self.near, self.in_range, fit.x[is_beside_noise], bounds])

    def log_tail(self, values: Floats) -> Floats:
        """The exact log density, plus a faint Gaussian tail to rank the classes where that is 0."""
        exact = self.fit.reflected
        logs = gaussian = exact.log_density(values[:, None])
        if not exact.kernel.is_gaussian:
            gaussian = exact.with_gaussian_kernel.log_density(values[:, None])
        elif not self.fit.is_bounded:
            return logs
        logs = np.where(self.fit.bounds[0].contain(values), logs, -np.inf)
        return np.logaddexp(logs, gaussian + math.log(_CLIPPED_NOISE))


def _is_outside(ends: Floats, values: Floats) -> Bools:
    """Which values are in none of the intervals that have these `ends`, in increasing order."""
    if ends.size == 2:
        return (values < ends[0]) | (values > ends[1])
    return np.searchsorted(ends, values) & 1 == 0
