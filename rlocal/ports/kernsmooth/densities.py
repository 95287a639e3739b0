"""``bkde``, as R's KernSmooth has it."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from rlocal._engine.kernel_sums.binned import Grid, smooth
from rlocal._engine.kernels import Kernel
from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.interface import public
from rlocal._support.messages import SampleError, warn_differs
from rlocal.bandwidths.lengths import positive_length
from rlocal.bandwidths.sample_summary import SampleSummary
from rlocal.bandwidths.selector import Choice, Fixed
from rlocal.bandwidths.univariate import EachVariable, UnivariateSelector
from rlocal.densities.kernel_density import KernelDensity
from rlocal.densities.model import DensitySpecification, KernelDensityModel
from rlocal.frames.columns.vectors import named_series
from rlocal.frames.frame import ModelFrame
from rlocal.ports.kernsmooth.plug_in import kernsmooth_bins, kernsmooth_grid, kernsmooth_kernel
from rlocal.ports.stats.density_curve import BinnedCurve, check_resolvable, checked_curve, is_fine
from rlocal.ports.stats.density_fit import DensityFit
from rlocal.ports.stats.density_options import complete_column

_GAUSSIAN_RADIUS = 4  # standard deviations, beyond which R cuts the kernel off


@dataclass(frozen=True)
class _Oversmoothed(UnivariateSelector):
    """The largest bandwidth that can be best for any density with the sample's sd."""

    kernel: Kernel
    canonical_factor: float

    def choose(self, sample: SampleSummary) -> Choice:
        half_width = self.canonical_factor * (243 / (35 * sample.x.size)) ** 0.2 * sample.sd
        return Choice(half_width * self.kernel.shape_sd)


@public()
def bkde(
    x: Any,
    kernel: str = "normal",
    canonical: bool = False,
    bandwidth: float | None = None,
    gridsize: int | None = None,
    range_x: Any = None,
    truncate: bool = True,
) -> DensityFit:
    """A binned kernel density estimate, like R's ``KernSmooth::bkde``.

    As in `density`, the curve is R's unless its bins are too coarse, and is then exact.

    Parameters
    ----------
    x : sequence of float
        The observations, none missing.
    kernel : {"normal", "box", "epanech", "biweight", "triweight"}
    canonical : bool
        Whether `bandwidth` is on the scale on which all kernels smooth alike.
    bandwidth : float, optional
        The normal kernel's sd, or half the width of another. The default is the oversmoothed one;
        see `dpik` for a better.
    gridsize : int, optional
        The number of evenly spaced points. The default is 401, and more if they are needed.
    range_x : (float, float), optional
        The ends of the curve. The default is the kernel's reach beyond the data.
    truncate : bool
        Whether values outside `range_x` are left out, or moved to its ends.

    Returns
    -------
    DensityFit
        With fields `x` and `y`. Its `bw` is the kernel's sd, as in `density`.

    Notes
    -----
    The estimate is that of `density`, with the data binned linearly on the grid. The oversmoothed
    bandwidth is ``(243 R(K) / (35 m(K)**2 n))**(1/5) * sd``, where ``R(K)`` is the integral of the
    squared kernel and ``m(K)`` its variance.

    References
    ----------
    - Wand, M. P. and Jones, M. C. (1995). *Kernel Smoothing*. Chapman and Hall.

    Examples
    --------
    >>> waiting = rl.data("faithful")["waiting"]
    >>> fit = rl.bkde(waiting, bandwidth=rl.dpik(waiting))
    >>> fit.x.size, round(float(fit.x[fit.y.argmax()]))
    (401, 80)
    """
    series = named_series("x", x)
    variable = complete_column("x", series)
    values = variable.values
    shape, factor = kernsmooth_kernel(kernel)
    truncate = checks.flag("truncate", truncate)
    if bandwidth is not None and values.size:
        scale = factor if checks.flag("canonical", canonical) else 1
        sd = positive_length("bandwidth", bandwidth) * scale * shape.shape_sd
        specification = DensitySpecification(shape, Fixed(np.array([sd])))
    elif values.size < 2 or values[0] == values[-1] == values.min() == values.max():
        raise SampleError(
            "x needs two different values to choose a bandwidth from. Give bandwidth=."
        )
    else:
        selector = EachVariable(_Oversmoothed(shape, factor), "oversmoothed")
        specification = DensitySpecification(shape, selector)
    given = ModelFrame((variable,), series.index)
    model = specification.fit(given)
    (sample,) = model.samples
    radius = _radius(shape, model.bw)
    grid = kernsmooth_grid(gridsize, range_x, sample.low - radius, sample.high + radius)
    check_resolvable(model.bw, grid.low, grid.high)
    counts = kernsmooth_bins(values, grid, truncate)
    if range_x is not None:
        if truncate and not ((grid.low <= values) & (values <= grid.high)).any():
            raise ValueError(f"range_x={range_x} holds none of the values. Widen it.")
        model = _within(model, grid, truncate)

    def binned(estimate: KernelDensity) -> Floats:
        kernel = estimate.kernel
        lags = np.arange(min(int(_radius(kernel, model.bw) / grid.step), grid.size) + 1)
        heights = kernel.shape(lags * (grid.step * kernel.shape_sd / model.bw)).clip(min=0)
        area = (2 * heights.sum() - heights[0]) * grid.step
        return smooth(counts, heights[: grid.size] / (area * values.size))

    # Within a given range, R may cut the kernel short, or drop the greatest value.
    points = grid.nodes()
    if range_x is None and is_fine(grid.step, shape, model.bw):
        curve = BinnedCurve(points, binned(model.estimate))
    else:
        (sample,) = model.samples
        curve = checked_curve(model.estimate, sample, points, binned, grid.step, gridsize is None)
    warn_differs(curve.findings)
    recipe = partial(
        bkde,
        x=series,
        kernel=kernel,
        canonical=canonical,
        bandwidth=bandwidth,
        gridsize=gridsize,
        range_x=None if range_x is None else (grid.low, grid.high),
        truncate=truncate,
    )
    return DensityFit.of(model, curve, recipe, given)


def _radius(kernel: Kernel, sd: float) -> float:
    return sd * (_GAUSSIAN_RADIUS if kernel.is_gaussian else kernel.support)


def _within(model: KernelDensityModel, grid: Grid, truncate: bool) -> KernelDensityModel:
    """With the values outside the grid left out, or moved to its ends, and the same bandwidth."""
    (variable,) = model.variables
    is_inside = (grid.low <= variable.values) & (variable.values <= grid.high)
    if is_inside.all():
        return model
    frame = model.frame
    if truncate:
        weights = np.full(len(frame), 1 / len(frame))
        frame = frame.with_weights(weights).keeping(np.flatnonzero(is_inside))
    else:
        moved = variable.holding(variable.values.clip(grid.low, grid.high))
        frame = replace(frame, predictors=(moved,))
    inside = replace(model.tuned_specification, area=None).fit(frame)
    return replace(inside, specification=model.specification)
