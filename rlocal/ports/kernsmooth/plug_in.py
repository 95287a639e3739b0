"""The direct plug-in bandwidth of Wand and Jones (1995), as R's KernSmooth has it."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rlocal._engine.kernel_sums.binned import Grid, linear_bins
from rlocal._engine.kernels import KERNELS, Kernel
from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.interface import public
from rlocal._support.messages import shown
from rlocal.bandwidths.direct_plug_in import DirectPlugIn
from rlocal.bandwidths.pairs import PairTable, lagged_products, roughness
from rlocal.bandwidths.sample_summary import NORMAL_IQR, SampleSummary
from rlocal.bandwidths.selector import Choice
from rlocal.bandwidths.switching import CoarseBins, HeavyTies, binned_if_close, resolves_ties
from rlocal.bandwidths.univariate import checked_spread
from rlocal.frames.columns.vectors import as_numbers
from rlocal.ports.moments import mean_as_in_r, variance_as_in_r
from rlocal.ports.stats.bandwidths import DPIK_GRID_SIZE, selected_bandwidth

DEFAULT_NODES = DPIK_GRID_SIZE
_MOST_NODES = 2**24
_KERNELS = {
    "normal": "gaussian",
    "box": "rectangular",
    "epanech": "epanechnikov",
    "biweight": "biweight",
    "triweight": "triweight",
}


def kernsmooth_kernel(name: Any) -> tuple[Kernel, float]:
    """A kernel by KernSmooth's name, and the factor that makes its bandwidth canonical."""
    if isinstance(name, str):
        name = {"gaussian": "normal", "epanechnikov": "epanech"}.get(name, name)
    kernel = KERNELS[_KERNELS[checks.option("kernel", name, _KERNELS)]]
    return kernel, (kernel.shape_roughness / kernel.shape_sd**4) ** 0.2


def checked_range(range_x: Any, low: float, high: float) -> tuple[float, float]:
    """Read ``range_x=``, whose default is from `low` to `high`."""
    if range_x is None:
        return float(low), float(high)
    ends = as_numbers("range_x", range_x)
    if not (ends.size == 2 and np.isfinite(ends).all() and ends[0] < ends[1]):
        raise ValueError(f"range_x={shown(range_x)} cannot be used. Give (lowest, highest).")
    return float(ends[0]), float(ends[1])


def kernsmooth_grid(gridsize: Any, range_x: Any, low: float, high: float) -> Grid:
    """Read ``gridsize=`` and ``range_x=``."""
    size = DEFAULT_NODES if gridsize is None else checks.whole("gridsize", gridsize, 2, _MOST_NODES)
    low, high = checked_range(range_x, low, high)
    if low == high:
        raise ValueError(
            f"Every x is {low:g}, so there is no range to work on. Give values that vary."
        )
    return Grid(low, high, size)


def kernsmooth_bins(x: Floats, grid: Grid, truncate: bool) -> Floats:
    """Counts for a density. R drops a value whose position rounds to the last node."""

    def is_binned(values: Floats) -> Any:
        positions = values - grid.low
        positions /= grid.step  # in place, as new arrays would take most of the time
        positions += 1
        return (positions >= 1) & (positions < grid.size)

    if not is_binned(np.array([x.min(), x.max()])).all():
        x = x[is_binned(x)] if truncate else x.clip(grid.low, grid.high)
    return linear_bins(x, None, grid).masses


def _binned_roughness(pairs: PairTable, n: int, order: int, pilot: float) -> float:
    """R cuts the kernel off at 4 + 2 * order bandwidths."""
    n_lags = int((4 + 2 * order) * pilot / pairs.step) + 1
    return roughness(PairTable(pairs.step, pairs.counts[:n_lags]), n, order, pilot)


def _mean_and_spread(values: SampleSummary, scalest: str) -> tuple[float, float]:
    """To the last bit, as R has them, since that decides whether it bins the greatest value."""
    if scalest != "stdev" or not values.sd:
        checked_spread("dpik", values)
    x, robust = values.x, values.iqr / NORMAL_IQR
    mean = mean_as_in_r(x)
    if scalest == "iqr" or (scalest == "minim" and robust < 0.999 * values.sd):
        return mean, robust
    sd = math.sqrt(variance_as_in_r(x, mean))
    return mean, min(sd, robust) if scalest == "minim" else sd


@dataclass(frozen=True, eq=False, kw_only=True)
class _Dpik(DirectPlugIn):
    """The bandwidth from R's bins, if it is close to the exact one or `gridsize` is given."""

    scalest: str
    kernel_sd: float  # at a bandwidth of 1
    gridsize: int | None
    range_x: Any
    truncate: bool

    def choose(self, sample: SampleSummary) -> Choice:
        low, high, size = kernsmooth_grid(self.gridsize, self.range_x, sample.low, sample.high)
        n = sample.x.size
        mean, spread = _mean_and_spread(sample, self.scalest)
        z = sample.x - mean
        z /= spread
        grid = Grid((low - mean) / spread, (high - mean) / spread, size)
        in_r = self._binned(z, grid, spread)
        if self.gridsize is not None and in_r > 0:
            return Choice(in_r)
        if self.range_x is None and sample.sd > 1e6 * spread:
            z = (sample.x - np.median(sample.x)) / spread  # so far a mean would cost their digits
        elif self.range_x is not None and self.truncate:
            z = z[(grid.low <= z) & (z <= grid.high)]
        elif self.range_x is not None:
            z = z.clip(grid.low, grid.high)
        exact = self.exact(z, n, spread)
        if resolves_ties(exact * self.kernel_sd, sample):
            chosen = sample.spacing / self.kernel_sd
            return Choice(chosen, (HeavyTies("dpik", in_r, chosen, sample.spacing),))
        return binned_if_close(CoarseBins("dpik", in_r, exact))

    def _binned(self, z: Floats, grid: Grid, spread: float) -> float:
        counts = kernsmooth_bins(z, grid, self.truncate)
        if counts.sum() < 1:
            raise ValueError(f"range_x={shown(self.range_x)} holds none of the values. Widen it.")
        n_binned = round(counts.sum())
        pairs = lagged_products(counts, counts.size)
        pairs[0] = (pairs[0] - n_binned) / 2  # `roughness` adds each value's pair with itself
        estimate = partial(_binned_roughness, PairTable(grid.step, pairs), n_binned)
        return self.bandwidth(estimate, z.size, spread)


DEFAULT_DPIK = _Dpik(scalest="minim", kernel_sd=1.0, gridsize=None, range_x=None, truncate=True)


@public()
def dpik(
    x: Any,
    scalest: str = "minim",
    level: int = 2,
    kernel: str = "normal",
    canonical: bool = False,
    gridsize: int | None = None,
    range_x: Any = None,
    truncate: bool = True,
) -> float:
    """A density's bandwidth by direct plug-in, like R's ``KernSmooth::dpik``.

    Parameters
    ----------
    x : sequence of float
        At least two values, none missing.
    scalest : {"minim", "stdev", "iqr"}
        The measure of spread: the sd, the IQR over 1.349, or the smaller of them.
    level : int
        The number of stages of pilot estimates, from 0 to 5.
    kernel, canonical
        As in `bkde`, whose `bandwidth` this is.
    gridsize : int, optional
        R's number of bins, 401. If given, the answer is R's even where the bins are too coarse.
    range_x : (float, float), optional
        The range of the bins. The default is that of the data.
    truncate : bool
        Whether values outside `range_x` are left out, or moved to its ends.

    Returns
    -------
    float

    Notes
    -----
    The bandwidth is ``(R(K) / (var(K)**2 R(f'') n))**(1/5)``, where ``R`` is the integral of the
    square. ``R(f'')`` is estimated with a pilot bandwidth that needs ``R(f^(3))``, and so on for
    `level` stages. The last takes f to be normal.

    References
    ----------
    Wand, M. P. and Jones, M. C. (1995). Kernel Smoothing. Chapman and Hall.

    Examples
    --------
    >>> round(rl.dpik(rl.data("faithful")["eruptions"]), 4)
    0.1648
    """
    scalest = checks.option("scalest", scalest, ("minim", "stdev", "iqr"))
    level = checks.whole("level", level, 0, 5)
    truncate = checks.flag("truncate", truncate)
    shape, canonical_factor = kernsmooth_kernel(kernel)
    factor = 1.0 if checks.flag("canonical", canonical) else canonical_factor
    selector = _Dpik(
        stages=level,
        kernel_factor=factor,
        scalest=scalest,
        kernel_sd=shape.shape_sd * canonical_factor / factor,
        gridsize=gridsize,
        range_x=range_x,
        truncate=truncate,
    )
    return selected_bandwidth(selector, x)
