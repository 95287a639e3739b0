"""``kde2d``, as R's MASS has it."""

import math
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats, read_only
from rlocal._support.interface import public
from rlocal._support.limits import check_size
from rlocal._support.messages import SampleError, shown
from rlocal.bandwidths.lengths import positive_length
from rlocal.bandwidths.normal_reference import Scott
from rlocal.bandwidths.sample_summary import SampleSummary
from rlocal.bandwidths.selector import Fixed, Selection
from rlocal.densities.bands import BAND_ARGUMENTS, grid_rows
from rlocal.densities.model import DensitySpecification, KernelDensityModel
from rlocal.densities.reflection import UNBOUNDED
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.tables import as_series, paired
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.plots.bands import band_options
from rlocal.ports.stats.density_fit import shown_points
from rlocal.ports.stats.density_options import axis_points, complete_column

_MOST_CELLS = 10**8


@dataclass(frozen=True, eq=False, repr=False)
class DensityGrid(KernelDensityModel):
    """The result of `kde2d`.

    Attributes
    ----------
    x, y, z : ndarray
        The grids, and the density with a row for each `x` and a column for each `y`.
    h : ndarray
        The bandwidths, which are four times the kernel's standard deviations.
    """

    x: Floats
    y: Floats
    z: Floats

    @property
    def h(self) -> Floats:
        """The bandwidths on MASS's scale."""
        return read_only(4 * self.bw)

    @override
    def tidy(self) -> pd.DataFrame:
        """A row for each point of the grid, with `x`, `y` and `z`."""
        mesh = map(np.ravel, np.meshgrid(self.x, self.y, indexing="ij"))
        x, y = map(Column.restored, self.variables, mesh)
        return pd.DataFrame({"x": x, "y": y, "z": self.z.flatten()})

    @override
    def band_rows(self, newdata: Any) -> Rows:
        return (
            grid_rows(self.variables, self.x, self.y) if newdata is None else self.rows_of(newdata)
        )

    @override
    def plot(
        self,
        ax: Any = None,
        *,
        prob: Any = None,
        points: bool = False,
        bands: Any = False,
        **style: Any,
    ) -> Any:
        """Draw contours within the grid's limits. The options are those of a joint `density`."""
        if band_options(bands, BAND_ARGUMENTS) is not None:
            return self.shade_profiles(self.plot_profiles(ax, None, bands, style), None, prob)
        limits = [(g.min(), g.max()) if np.ptp(g) else UNBOUNDED for g in (self.x, self.y)]
        points = checks.flag("points", points)
        return self.plot_pair(ax, (0, 1), prob, style, limits=limits, points=points)

    @override
    def __repr__(self) -> str:
        shape = f" [ {self.x.size} by {self.y.size}, up to {layout.number(self.z.max(), 4)} ]"
        x, y = map(_axis_text, self.variables, (self.x, self.y), self.bw)
        return f"$x\n{x}\n\n$y\n{y}\n\n$z\n{shape}"

    @override
    def report(self) -> Report:
        i, j = divmod(int(self.z.argmax()), self.y.size)
        marks = self.x[[0, -1, i]], self.y[[0, -1, j]]
        low, high, highest = zip(*map(shown_points, self.variables, marks, self.bw), strict=True)
        table = {"h": self.shown_lengths(self.h), "from": low, "to": high}
        table |= {"points": self.z.shape, "highest at": highest}
        facts = {
            "Kernel": "product of gaussian, with sd h / 4",
            "Highest density": float(self.z.max()),
        }
        return Report("Kernel density estimate", facts, {"Grid": pd.DataFrame(table, self.names)})


def _axis_text(column: Column, grid: Floats, bandwidth: float) -> str:
    if not column.is_time:
        return layout.vector(grid)
    low, high = shown_points(column, grid[[0, -1]], bandwidth)
    return f" [ {grid.size} points from {low} to {high} ]"


@dataclass(frozen=True)
class _DefaultBandwidths:
    """Scott's rule for each variable alone, as in MASS, with no widening for two."""

    def select(self, data: Mapping[str, SampleSummary]) -> Selection:
        bandwidths = [Scott().choose(sample).bw for sample in data.values()]
        if 0 in bandwidths:
            raise SampleError(
                f"The default h is 0 for {'xy'[bandwidths.index(0)]}, because its interquartile "
                "range (IQR) is 0. Give h=."
            )
        return Selection(np.array(bandwidths))


def _pair(name: str, values: Any) -> list[Any]:
    is_time = isinstance(values, np.ndarray | np.generic) and values.dtype.kind == "m"
    given = list(np.ravel(values if is_time else np.array(values, object)))
    if len(given) not in (1, 2):
        raise ValueError(
            f"{name}={shown(values)} cannot be used. Give one value, or one each for x and y."
        )
    return [given[0], given[-1]]


@public()
def kde2d(x: Any, y: Any, h: Any = None, n: Any = 25, lims: Any = None) -> DensityGrid:
    """A Gaussian density estimate in two variables on a grid, like R's ``MASS::kde2d``.

    Parameters
    ----------
    x, y : sequence of float
        The observations, none missing.
    h : float or (float, float), optional
        As in MASS, four times the kernel's sd. The default is four times `bw_nrd`.
    n : int or (int, int)
        The number of grid points along each axis.
    lims : (float, float, float, float), optional
        The ends of the grid in x and then in y. The default is the ranges of the data.

    Returns
    -------
    DensityGrid
        With fields `x`, `y` and `z`, and the methods of `density` for several variables.

    Notes
    -----
    The estimate is ``f(x, y) = mean(phi((x - x_i) / a) * phi((y - y_i) / b)) / (a * b)``, where phi
    is the normal density and ``(a, b) = h / 4``.

    References
    ----------
    - Venables, W. N. and Ripley, B. D. (2002). *Modern Applied Statistics with S*, fourth edition.
      Springer.

    Examples
    --------
    >>> faithful = rl.data("faithful")
    >>> fit = rl.kde2d(faithful["eruptions"], faithful["waiting"])
    >>> fit.z.shape, round(float(fit.z.max()), 4)
    ((25, 25), 0.025)
    """
    first = as_series("x", x).copy()
    second = paired("y", y, x, len(first)).copy()
    second.index = first.index
    columns = complete_column("x", first), complete_column("y", second)
    if first.empty:
        raise ValueError("x and y are empty. Give some data.")
    if columns[0].name == columns[1].name:
        columns = replace(columns[0], name="x"), replace(columns[1], name="y")
    sizes = [checks.whole("n", size) for size in _pair("n", n)]
    check_size(math.prod(sizes), f"n={shown(n)} makes {{}} points", "Give a smaller n", _MOST_CELLS)
    selector: _DefaultBandwidths | Fixed = _DefaultBandwidths()
    if h is not None:
        selector = Fixed(np.array([positive_length("h", each) / 4 for each in _pair("h", h)]))
    model = DensitySpecification(bandwidth=selector).fit(ModelFrame(columns, first.index))
    ranges = [(sample.low, sample.high) for sample in model.samples]
    ends = np.ravel(ranges) if lims is None else axis_points("lims", lims)
    if ends.size != 4 or not np.isfinite(ends).all():
        raise ValueError(f"lims={shown(lims)} cannot be used. Give (x from, x to, y from, y to).")
    across = np.linspace(ends[0], ends[1], sizes[0])
    up = np.linspace(ends[2], ends[3], sizes[1])
    z = model.estimate.on_grid(across, up)
    recipe = partial(kde2d, x=first, y=second, h=deepcopy(h), n=sizes, lims=deepcopy(lims))
    return DensityGrid.extending(model, x=across, y=up, z=z, recipe=recipe)
