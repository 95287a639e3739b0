"""The points of a density curve: R's binned ones, or exact ones where those are wrong."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Floats, ranges
from rlocal._support.frozen import Frozen
from rlocal.kernel_sums.binned import Grid, linear_bins, smooth
from rlocal.kernel_sums.exact import exact_density, line_sites
from rlocal.kernel_sums.sites import Sites
from rlocal.kernels import GAUSSIAN, Kernel

DEFAULT_POINTS = 512
MOST_POINTS = 2**24
_TOLERATED = 0.035  # of the peak
# Grid steps, in bandwidths, at which binning and interpolation cannot err by 5% of the peak.
_SAFE_GAUSSIAN_STEP, _SAFE_STEP = 0.4, 0.15


@dataclass(frozen=True, eq=False)
class Sample(Frozen):
    """Finite values and their weights. `n` counts infinite values too, as R does."""

    values: Floats
    weights: Floats | None
    n: int

    @cached_property
    def sites(self) -> Sites:
        """The distinct values, for exact sums."""
        return line_sites(self.values, self.weights)


class Layout(NamedTuple):
    """The arguments of `density` that place its points. With `keep_r`, nothing is corrected."""

    n: int | None
    from_: float | None
    to: float | None
    cut: float
    ext: float
    old_coords: bool
    keep_r: bool = False


class Curve(NamedTuple):
    """Points, the density at them, and any departure from R."""

    x: Floats
    y: Floats
    departures: tuple[str, ...] = ()


def density_curve(sample: Sample, kernel: Kernel, bw: float, layout: Layout) -> Curve:
    """R's curve, unless it is off by more than 3.5% of the peak."""
    low = sample.values.min() - layout.cut * bw if layout.from_ is None else layout.from_
    high = sample.values.max() + layout.cut * bw if layout.to is None else layout.to
    if low > high:
        raise ValueError(f"from_={low:g} is above to={high:g}. Give the lower end first.")
    if bw < 1e-15 * max(abs(low), abs(high)):
        raise ValueError(
            f"bw={bw:g} is below the rounding error of values near {max(low, high, key=abs):g}. "
            "Drop the extreme values, centre the data, or give a larger bandwidth."
        )
    points = np.linspace(low, high, layout.n or DEFAULT_POINTS)
    size = max(DEFAULT_POINTS, 2 ** (points.size - 1).bit_length())
    grid = Grid(low - layout.ext * bw, high + layout.ext * bw, size)
    masses = linear_bins(sample.values, sample.weights, grid)
    if sample.weights is None:
        masses /= sample.n
    step = grid.step * ((2 * size - 2) / (2 * size - 1) if layout.old_coords else 1)

    def binned(kernel: Kernel) -> Floats:
        return np.interp(points, grid.nodes(), smooth(masses, kernel, bw, step))

    # Binning always blurs a rectangle's edges, so it is judged by the Gaussian on the same grid.
    judge = GAUSSIAN if kernel.name == "rectangular" else kernel
    if layout.keep_r or step <= bw * (_SAFE_GAUSSIAN_STEP if judge.is_gaussian else _SAFE_STEP):
        return Curve(points, binned(kernel))
    error = _error(sample.sites, judge, bw, points, binned(judge))
    if error <= _TOLERATED:
        return Curve(points, binned(kernel))
    if layout.n is None:
        points = _refined(points, sample.sites, kernel, bw)
    departure = (
        f"R bins the data on a grid with steps of {step / bw:.3g} bandwidths, which puts its "
        f"curve off by {error:.0%} of the peak. rlocal gives exact values, at {points.size} points."
    )
    return Curve(points, exact_density(sample.sites, kernel, bw, points), (departure,))


def _error(sites: Sites, kernel: Kernel, bw: float, points: Floats, binned: Floats) -> float:
    """The largest error as a share of the peak, which may lie between the points."""
    mass = np.cumsum(sites.counts)
    crowded = sites.columns[0, np.searchsorted(mass, np.linspace(0, 1, 64) * mass[-1])]
    exact = exact_density(sites, kernel, bw, np.concatenate([points, crowded]))
    return float(np.abs(binned - exact[: points.size]).max() / exact.max())


def _refined(points: Floats, sites: Sites, kernel: Kernel, bw: float) -> Floats:
    """Closely spaced points wherever there is mass, and the original ones in between."""
    low, high = points[0], points[-1]
    step = min(bw / (4 if kernel.is_gaussian else 8), points[1] - low or bw)
    starts, stops = sites.stretches(min(kernel.support * bw + step, 8.5 * bw))
    starts, stops = np.maximum(starts, low), np.minimum(stops, high)
    counts = np.maximum(np.floor((stops - starts) / step) + 1, 0).astype(np.int64)
    if counts.sum() > MOST_POINTS:
        raise ValueError(
            f"bw={bw:g} needs {counts.sum():,} points to draw these data, and the limit is "
            f"{MOST_POINTS:,}. Give a larger bandwidth, or fix the points with n=."
        )
    close = np.repeat(starts, counts) + step * ranges(0 * counts, counts)
    between = np.searchsorted(starts, points, side="right") == np.searchsorted(stops, points)
    return np.unique(np.concatenate([close, points[between], [low, high]]))
