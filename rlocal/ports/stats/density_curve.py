"""The points of a density curve: R's binned ones, or exact ones where those are wrong."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rlocal._engine.kernel_sums.binned import Grid, linear_bins, smooth
from rlocal._engine.kernels import Kernel
from rlocal._support.arrays import Floats
from rlocal._support.findings import Findings
from rlocal._support.messages import SampleError
from rlocal.bandwidths.sample_summary import SampleSummary
from rlocal.densities.curve import NEAR, TOLERATED, refined_points
from rlocal.densities.distribution import UnivariateDistribution
from rlocal.densities.kernel_density import KernelDensity
from rlocal.densities.model import KernelDensityModel

DEFAULT_POINTS = 512
# Grid steps, in bandwidths, at which binning and interpolation cannot err by 5% of the peak.
_SAFE_GAUSSIAN_STEP = 0.4
_SAFE_STEP = 0.15
_FEWEST_TO_BIN = 20_000
_BINS_PER_BANDWIDTH = 24


class CurveLayout(NamedTuple):
    """The arguments of `density` that place its points. With `keep_r`, nothing is corrected."""

    n: int | None = None
    from_: float | None = None
    to: float | None = None
    cut: float = 3
    ext: float = 4
    old_coords: bool = False
    keep_r: bool = False


class BinnedCurve(NamedTuple):
    """Points, the estimate at them, and any departure from R."""

    x: Floats
    y: Floats
    findings: Findings = ()


def density_curve(model: KernelDensityModel, layout: CurveLayout) -> BinnedCurve:
    """The curve of R's ``density``, or with bounds the exact one."""
    (sample,) = model.samples
    (bounds,) = model.bounds
    kernel = model.estimate.kernel
    bw = model.bw
    low = max(sample.low - layout.cut * bw, bounds.lower) if layout.from_ is None else layout.from_
    high = min(sample.high + layout.cut * bw, bounds.upper) if layout.to is None else layout.to
    if low > high:
        raise ValueError(f"from_={low:g} is above to={high:g}. Give the lower end first.")
    check_resolvable(bw, low, high)
    points = Grid(low, high, layout.n or DEFAULT_POINTS).nodes()
    size = max(DEFAULT_POINTS, 2 ** (points.size - 1).bit_length())
    grid = Grid(low - layout.ext * bw, high + layout.ext * bw, size)
    if model.is_bounded:
        if not (layout.n or is_fine(grid.step, kernel, bw)):
            points = _refined(points, model.estimate)
        return BinnedCurve(points, np.exp(model.log_density_at(points[:, None])))
    step = grid.step * ((2 * size - 2) / (2 * size - 1) if layout.old_coords else 1)

    def binned(estimate: KernelDensity) -> Floats:
        heights = estimate.kernel.density(np.arange(size) * step, bw)
        heights = smooth(_binned_masses(estimate, grid), heights)
        return np.interp(points, grid.nodes(), heights)

    if layout.keep_r or is_fine(step, kernel, bw):
        return BinnedCurve(points, binned(model.estimate))
    return checked_curve(model.estimate, sample, points, binned, step, can_refine=layout.n is None)


def _binned_masses(estimate: KernelDensity, grid: Grid) -> Floats:
    weights = estimate.data.weights
    masses = linear_bins(estimate.data.values[0], weights, grid).masses
    return masses / estimate.data.n if weights is None else masses


def check_resolvable(bw: float, low: float, high: float) -> None:
    """Reject a bandwidth that floats cannot tell from zero."""
    if bw < 1e-15 * max(abs(low), abs(high)):
        raise SampleError(
            f"bw={bw:g} is below the rounding error of values near {max(low, high, key=abs):g}. "
            "Drop the extreme values, centre the data, or give a larger bandwidth."
        )


def is_fine(step: float, kernel: Kernel, bw: float) -> bool:
    """Whether bins are so narrow that their error needs no check."""
    as_gaussian = kernel.name in ("gaussian", "rectangular")  # see `checked_curve`
    return step <= bw * (_SAFE_GAUSSIAN_STEP if as_gaussian else _SAFE_STEP)


def finely_binned(estimate: KernelDensity, sample: SampleSummary) -> KernelDensity:
    """Nearly the same estimate of one variable, from bins that spare sorting many values."""
    step = estimate.bandwidths[0] / _BINS_PER_BANDWIDTH
    width = sample.high - sample.low
    n = sample.x.size
    if n < _FEWEST_TO_BIN or not 0 < width < n * step or estimate.kernel.name == "rectangular":
        return estimate
    grid = Grid(sample.low, sample.high, int(width / step) + 2)
    masses = _binned_masses(estimate, grid)
    held = np.flatnonzero(masses > 0)
    nodes = [held * grid.step + grid.low]
    return KernelDensity.of_numbers(nodes, estimate.bandwidths, estimate.kernel, masses[held])


def checked_curve(
    estimate: KernelDensity,
    sample: SampleSummary,
    points: Floats,
    binned: Callable[[KernelDensity], Floats],
    step: float,
    can_refine: bool,
) -> BinnedCurve:
    """R's `binned` curve, unless it is off by over 3.5% of the peak or of the area."""
    given = estimate
    estimate = reference = finely_binned(given, sample)
    if estimate.kernel.name == "rectangular":
        # Binning always blurs a rectangle's edges, so its grid is judged by the Gaussian.
        reference = finely_binned(estimate.with_gaussian_kernel, sample)
    heights = binned(reference)
    mass = np.cumsum(reference.masses)
    # The peak may lie between the points, so it is also sought at the data's quantiles.
    at_quantiles = np.searchsorted(mass, np.linspace(0, 1, 64) * mass[-1])
    exact = _heights(reference, np.append(points, reference.data.unique.columns[0, at_quantiles]))
    error = float(np.abs(heights - exact[: points.size]).max() / exact.max())
    measure = "peak"
    if error <= TOLERATED and can_refine:
        area = (heights[1:] + heights[:-1]) @ np.diff(points) / (2 * mass[-1])
        at_ends = UnivariateDistribution(reference).cdf(points[[0, -1]])
        error = abs(area - np.ptp(at_ends))
        measure = "area"
    if error <= TOLERATED:
        return BinnedCurve(points, heights if reference is given else binned(given))
    if can_refine:
        points = _refined(points, estimate)
    departure = (
        f"R bins the data on a grid with steps of {step / estimate.bandwidths[0]:.3g} bandwidths, "
        f"which puts its curve off by {error:.0%} of the {measure}. rlocal gives exact values, at "
        f"{points.size} points."
    )
    return BinnedCurve(points, _heights(estimate, points), (departure,))


def _heights(estimate: KernelDensity, points: Floats) -> Floats:
    return np.exp(estimate.log_density(points[:, None]))


def _refined(points: Floats, estimate: KernelDensity) -> Floats:
    (bw,) = estimate.bandwidths
    step = bw / (4 if estimate.kernel.is_gaussian else 8)
    radius = min(estimate.kernel.radius, NEAR) * bw + step
    return refined_points(points, estimate.data.unique, radius, step)
