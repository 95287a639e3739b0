"""``locpoly``, as R's KernSmooth has it."""

from copy import deepcopy
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

import numpy as np
from typing_extensions import override

from rlocal._engine.kernel_sums.binned import Grid
from rlocal._engine.kernel_sums.local_polynomial import BINNED_CUTOFF, BinnedRegression
from rlocal._engine.kernel_sums.unique_points import unique_values
from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.findings import Findings
from rlocal._support.interface import public
from rlocal._support.messages import UnsupportedError, counted, shown, warn_differs
from rlocal.bandwidths.lengths import positive_length
from rlocal.bandwidths.selector import Fixed
from rlocal.densities.bands import HasDensityBands
from rlocal.densities.curve import TOLERATED, refined_points
from rlocal.frames.columns.vectors import as_numbers
from rlocal.ports.kernsmooth.plug_in import kernsmooth_bins, kernsmooth_grid
from rlocal.ports.smooth_curve import SmoothCurve, frame_of_pairs
from rlocal.ports.suspected_selectors import SuspectsPorts
from rlocal.regression.local_polynomial import FARTHEST
from rlocal.regression.local_polynomial_models import (
    LocalPolynomial,
    PolynomialDensity,
    PolynomialDerivative,
    PolynomialModel,
    PolynomialRegression,
)
from rlocal.regression.standard_errors import PredictsErrors

_HIGHEST_DEGREE = 10
# R's curve needs no check with steps this short and this many rows for each coefficient nearby.
_SAFE_STEP, _SAFE_ROWS = 0.2, 50


@dataclass(frozen=True, eq=False, repr=False)
class PolynomialCurve(SmoothCurve, PredictsErrors, PolynomialRegression):
    """The result of `locpoly` for a regression function."""


@dataclass(frozen=True, eq=False, repr=False)
class PolynomialDensityCurve(SmoothCurve, HasDensityBands, PolynomialDensity, SuspectsPorts):
    """The result of `locpoly` without `y`."""

    @override
    def smoothing(self) -> dict[int, float]:
        return {0: float(np.median(self.smoother.bandwidths))}


@dataclass(frozen=True, eq=False, repr=False)
class DerivativeCurve(SmoothCurve, PredictsErrors, PolynomialDerivative):
    """The result of `locpoly` with `drv` above 0."""


@public()
def locpoly(
    x: Any,
    y: Any = None,
    drv: int = 0,
    degree: int | None = None,
    kernel: str = "normal",
    bandwidth: Any = None,
    gridsize: int | None = None,
    bwdisc: int = 25,
    range_x: Any = None,
    binned: bool = False,
    truncate: bool = True,
) -> SmoothCurve:
    """Local polynomial regression on a grid, like R's ``KernSmooth::locpoly``.

    The fit at t is that of a polynomial in x - t, by least squares with the weights
    exp(-(x - t)² / 2h²) for a bandwidth h. A density is the same fit to a fine histogram.

    The curve is R's, unless its bins are too coarse or leave it undefined where there are data.
    Then it is exact, has more points where the data are, and `DiffersFromRWarning` says so.

    Parameters
    ----------
    x, y : sequence of float
        The data, none missing. Without `y`, the density of `x` is estimated.
    drv : int
        The order of the derivative to estimate.
    degree : int, optional
        The polynomial's degree. The default is ``drv + 1``.
    kernel : {"normal"}
    bandwidth : float, or one for each grid point
        The kernel's standard deviation. `dpill` chooses one.
    gridsize : int, optional
        The number of evenly spaced points. The default is 401, and more if they are needed.
    bwdisc : int
        As in R, several bandwidths are rounded to this many values, evenly spaced on a log scale.
    range_x : (float, float), optional
        The ends of the curve. The default is the range of `x`, widened by 5% for a density.
    binned : bool
        Only False.
    truncate : bool
        Whether points outside `range_x` are left out, or moved to its ends.

    Returns
    -------
    SmoothCurve
        With fields `x` and `y`. `y` is missing beyond four bandwidths from the data.
        `predict` gives what the curve shows at any point, without R's bins.

    References
    ----------
    Wand, M. P. and Jones, M. C. (1995). *Kernel Smoothing*. Chapman and Hall.

    Examples
    --------
    >>> times, accel = rl.data("mcycle").T.to_numpy()
    >>> fit = rl.locpoly(times, accel, bandwidth=rl.dpill(times, accel))
    >>> round(float(fit.x[fit.y.argmin()]), 1)
    21.2
    """
    checks.option("kernel", kernel, ["normal"], ("box", "epanech", "biweight", "triweight"))
    if checks.flag("binned", binned):
        raise UnsupportedError("binned=True is not supported. Give the data themselves.")
    drv = checks.whole("drv", drv, 0, _HIGHEST_DEGREE - 1)
    power = drv + 1 if degree is None else checks.whole("degree", degree, drv, _HIGHEST_DEGREE)
    frame, pairs = frame_of_pairs(x, y)
    values = frame.predictors[0].values
    low, high = values.min(), values.max()
    margin = 0.05 * (high - low) if y is None else 0
    grid = kernsmooth_grid(gridsize, range_x, low - margin, high + margin)
    h = _bandwidths(bandwidth, grid.size, checks.whole("bwdisc", bwdisc))
    specification = LocalPolynomial(
        bandwidth=Fixed(h),
        degree=power,
        derivative=drv,
        knots=grid.nodes() if h.size > 1 else None,
        # A refit keeps a density's range, on which the estimate near its ends depends.
        limits=(grid.low, grid.high) if y is None or range_x is not None else None,
        truncate=checks.flag("truncate", truncate),
    )
    fit = specification.fit(frame)
    points, heights, findings = _curve(fit, grid, gridsize is None and np.size(bandwidth) == 1)
    warn_differs(findings)
    recipe = partial(
        locpoly,
        **pairs,
        drv=drv,
        degree=degree,
        bandwidth=deepcopy(bandwidth),
        gridsize=gridsize,
        bwdisc=bwdisc,
        range_x=deepcopy(range_x),
        truncate=truncate,
    )
    kind = DerivativeCurve if drv else PolynomialDensityCurve if y is None else PolynomialCurve
    return kind(
        frame,
        fit.smoother,
        specification=specification,
        x=points,
        y=heights,
        title="Local polynomial",
        settings={
            "Degree": power,
            "Derivative": drv,
            "Bandwidth": "varying" if h.size > 1 else float(h[0]),
        },
        findings=findings,
        recipe=recipe,
    )


def _bandwidths(bandwidth: Any, size: int, levels: int) -> Floats:
    """One bandwidth, or one for each grid point, rounded as in R to some `levels`."""
    if isinstance(bandwidth, timedelta | np.timedelta64):
        return np.array([positive_length("bandwidth", bandwidth)])
    h = np.empty(0) if bandwidth is None else as_numbers("bandwidth", bandwidth)
    if h.size not in (1, size) or not (np.isfinite(h) & (h > 0)).all():
        raise ValueError(
            f"bandwidth={shown(bandwidth)} cannot be used. Give a positive number such as dpill(x, "
            f"y), or one for each of the {size} grid points."
        )
    if not np.ptp(h) or levels == 1:
        return h.min(keepdims=True)
    step = np.log(h.max() / h.min()) / (levels - 1)
    return h.min() * np.exp(step * (np.round(np.log(h / h.min()) / step + 1) - 1))


def _curve(fit: PolynomialModel, grid: Grid, can_refine: bool) -> tuple[Floats, Floats, Findings]:
    """R's curve, unless it is off by more than 3.5% of the peak or undefined among the data.

    Beyond the data, such values are replaced one by one.
    """
    smoother, drv = fit.smoother, fit.specification.derivative
    x, nodes, h = smoother.x, grid.nodes(), smoother.bandwidths.min()
    is_density = not fit.frame.responses
    if is_density:
        heights = kernsmooth_bins(x, grid, False) / (len(fit.frame) * grid.step)
        binned = BinnedRegression(grid, np.ones(grid.size), heights)
    else:
        binned = BinnedRegression.of(x, smoother.y, grid)
    polynomials = binned.fit(smoother.bandwidths, smoother.degree)
    in_r = polynomials.derivative(drv)
    if grid.step <= _SAFE_STEP * h and (is_density or not _is_sparse(binned, h, smoother.degree)):
        return nodes, in_r, ()

    exact = smoother.estimate(nodes, drv)
    in_r[polynomials.is_singular] = np.nan
    is_judged = (smoother.extent[0] <= nodes) & (nodes <= smoother.extent[1])
    is_judged |= is_judged.sum() < 2
    n_undefined = int(np.count_nonzero(np.isnan(in_r) & ~np.isnan(exact) & is_judged))
    errors = abs(in_r - exact)
    worst = np.nanmax(errors[is_judged], initial=0)
    peak = np.nanmax(abs(exact[is_judged]), initial=0) or 1
    tolerated = max(TOLERATED * peak, 1e-9 * abs(binned.means).max() / h**drv)
    if worst <= tolerated and not n_undefined and grid.step <= BINNED_CUTOFF * h:
        return nodes, np.where(is_judged | (errors <= tolerated), in_r, exact), ()

    if can_refine:
        occupied = x if is_density else smoother.cells.x + smoother.origin
        nodes = refined_points(nodes, unique_values(occupied, None), FARTHEST * h, h / 4)
        exact = smoother.estimate(nodes, drv)
    fault = f"off by {worst / peak:.0%} of the peak"
    if n_undefined:
        fault = f"undefined at {counted(n_undefined, 'point')} near the data"
    departure = (
        f"R bins the data on a grid with steps of {grid.step / h:.3g} bandwidths and cuts the "
        f"kernel short, which leaves its curve {fault}. rlocal gives exact values, at "
        f"{nodes.size} points."
    )
    return nodes, exact, (departure,)


def _is_sparse(binned: BinnedRegression, h: float, degree: int) -> bool:
    """Whether any stretch of one bandwidth has few rows."""
    width = min(int(h / binned.grid.step), binned.grid.size)
    before = np.append(0, binned.counts.cumsum())
    return bool((before[width:] - before[:-width]).min() < _SAFE_ROWS * (degree + 1))
