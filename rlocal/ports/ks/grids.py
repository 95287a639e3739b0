"""The estimate on ks's grid: its own approximation wherever that is close to the exact sum."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from rlocal._engine.kernel_sums.lattices import gaussian_on_lattice, interpolated
from rlocal._support.arrays import Floats, many_quantiles
from rlocal._support.findings import Findings
from rlocal._support.progress import progress
from rlocal.bandwidths.sphering import matrix_power
from rlocal.densities.kernel_density import KernelDensity
from rlocal.ports.ks.binning import Lattice, binned_density, normal_on_lattice

NODES = {1: 401, 2: 151, 3: 51, 4: 21}  # along each axis of a grid that is not binned
_TOLERATED = 0.045  # of the peak, at the rows that are checked. Others may be a little further off.
_MOST_CHECKED = 300
_TOLERATED_ANYWHERE, _MOST_CHECKED_FULLY = 0.05, 200_000


class Exact(Protocol):
    """An estimate that can be summed at any points."""

    def log_density(self, points: Floats, /) -> Floats:
        """At each row."""


class GridOptions(NamedTuple):
    """The user's arguments, with ks's defaults."""

    shape: tuple[int, ...]
    is_binned: bool
    support: float
    low: Floats | None = None
    high: Floats | None = None
    is_default: bool = True  # if not, the nodes stay as they are
    keeps_bins: bool = False  # the user has chosen the bins, so nothing is corrected

    def lattice(self, x: Floats, H: Floats) -> Lattice:
        """A binned grid is widened by the roots of H's diagonal, and others by its root's."""
        sds = np.sqrt(H.diagonal()) if self.is_binned else matrix_power(H, 0.5).diagonal()
        return self.limited(Lattice.around(x, self.support * sds, self.shape))

    def limited(self, lattice: Lattice) -> Lattice:
        """With the user's ends."""
        low = lattice.low if self.low is None else self.low
        high = lattice.high if self.high is None else self.high
        if not (low < high).all():
            raise ValueError(f"The grid would run from {low} to {high}. Give xmin below xmax.")
        return Lattice(low, high, lattice.shape)


class Surface(NamedTuple):
    """The estimate at every combination of the `axes`' values.

    Values between them are interpolated if there is a `lattice`, and are otherwise exact sums.
    """

    axes: list[Floats]
    heights: Floats
    lattice: Lattice | None = None
    findings: Findings = ()
    is_even: bool = True  # if not, the lattice gives only the ends

    def at(self, points: Floats, exact: Exact) -> Floats:
        """The estimate at each row. Off the grid it is always the exact sum."""
        if self.lattice is None:
            return np.exp(exact.log_density(points))
        values, is_inside = np.empty(len(points)), self.lattice.holds(points)
        positions = self.lattice.positions(points[is_inside])
        if not self.is_even:
            along = zip(points[is_inside].T, self.axes, strict=True)
            positions = np.array([np.interp(v, axis, np.arange(axis.size)) for v, axis in along])
        values[is_inside] = interpolated(self.heights, positions)
        if not is_inside.all():
            values[~is_inside] = np.exp(exact.log_density(points[~is_inside]))
        return values


def mesh_of(axes: Sequence[Floats]) -> Floats:
    """A row for every combination of the axes' values."""
    return np.array(np.meshgrid(*axes, indexing="ij")).reshape(len(axes), -1).T


def on_axes(exact: Exact, axes: list[Floats]) -> Floats:
    """The exact sum at every combination of the axes' values."""
    return np.exp(exact.log_density(mesh_of(axes))).reshape([*map(len, axes)])


def boxed_density(exact: KernelDensity, axes: list[Floats], support: float) -> Floats:
    """The unbinned estimate of ks. In several variables each row adds only to a box of nodes."""
    x, H = np.array(exact.data.values).T, exact.H
    if len(axes) == 1:
        return on_axes(exact, axes)
    weights = np.full(len(x), 1 / len(x)) if exact.data.weights is None else exact.data.weights
    reach = support * matrix_power(H, 0.5).diagonal()
    starts, stops = (
        np.array([axis.searchsorted(ends[:, j], "right") for j, axis in enumerate(axes)]).T
        for ends in (x - reach, x + reach)
    )
    heights = np.zeros([*map(len, axes)])
    with progress(len(x), "Density", "row") as bar:
        for row, weight, start, stop in zip(x, weights, (starts - 1).clip(0), stops, strict=True):
            box = tuple(map(slice, start, stop))
            offsets = [axis[part] - at for axis, part, at in zip(axes, box, row, strict=True)]
            heights[box] += weight * normal_on_lattice(offsets, H)
            bar.update()
    return heights


def ks_surface(exact: KernelDensity, options: GridOptions) -> Surface:
    """The grid of ks, with exact sums at its nodes, or between them, if its own values are off."""
    x, weights = np.array(exact.data.values).T, exact.data.weights
    lattice = options.lattice(x, exact.H)
    is_inside = lattice.holds(x)
    if not (is_inside.any() and (weights is None or weights[is_inside].any())):
        return Surface(lattice.axes, on_axes(exact, lattice.axes))
    rows = x if is_inside.all() else x[is_inside]
    if options.is_binned:
        kept = None if weights is None else weights[is_inside]
        heights = binned_density(rows, kept, exact.H, lattice)
        if options.keeps_bins:
            return Surface(lattice.axes, heights, lattice)
    else:
        heights = boxed_density(exact, lattice.axes, options.support)
    at_nodes, between = _errors(exact, heights, lattice, rows)
    tolerated = _TOLERATED
    is_doubtful = _TOLERATED < max(at_nodes, between) <= _TOLERATED_ANYWHERE
    if is_doubtful and heights.size + len(rows) <= _MOST_CHECKED_FULLY:
        at_nodes, between = _errors_anywhere(exact, heights, lattice, rows)
        tolerated = _TOLERATED_ANYWHERE
    if at_nodes > tolerated:
        axes = _with_nodes_at_the_mass(exact, lattice) if options.is_default else lattice.axes
        cause = "bins the data" if options.is_binned else "cuts the kernel short"
        finding = (
            f"R's kde {cause}, which here puts its grid off by {at_nodes:.0%} of the peak. "
            "rlocal gives the correct values."
        )
        sums = None
        if is_inside.all() and tuple(map(len, axes)) == lattice.shape:
            H = exact.H / np.outer(lattice.steps, lattice.steps)
            sums = gaussian_on_lattice(lattice.positions(x), weights, H, lattice.shape)
        heights = on_axes(exact, axes) if sums is None else sums / lattice.steps.prod()
        return Surface(axes, heights, findings=(finding,))
    if between > tolerated:
        return Surface(lattice.axes, heights, findings=(interpolation_finding(between),))
    return Surface(lattice.axes, heights, lattice)


def interpolation_finding(error: float) -> str:
    """For a grid that is right at its nodes, and has this `error` between them."""
    return (
        f"R's contour levels and predictions interpolate its grid, which here is off by "
        f"{error:.0%} of the peak. rlocal takes them from exact sums."
    )


def checked_rows(rows: Floats) -> Floats:
    """A few hundred at most, at which to measure a grid's error."""
    # Multiples of the golden ratio spread evenly over the rows, and fall in with no period in them.
    spread = np.arange(_MOST_CHECKED) * (math.sqrt(5) - 1) / 2 % 1
    return rows if len(rows) <= _MOST_CHECKED else rows[(spread * len(rows)).astype(int)]


def _errors(
    exact: KernelDensity, heights: Floats, lattice: Lattice, rows: Floats
) -> tuple[float, float]:
    """The greatest error over the peak: at the nodes nearest to some rows, and at those rows."""
    rows = checked_rows(rows)
    positions = lattice.positions(rows)
    nodes = np.rint(positions).astype(int)
    points = np.vstack([lattice.low + nodes.T * lattice.steps, rows])
    truth = np.exp(exact.log_density(points)).reshape(2, -1)
    errors = abs(np.array([heights[tuple(nodes)], interpolated(heights, positions)]) - truth)
    at_nodes, between = errors.max(axis=1) / truth.max()
    return at_nodes, between


def _errors_anywhere(
    exact: KernelDensity, heights: Floats, lattice: Lattice, rows: Floats
) -> tuple[float, float]:
    """The same at every node and every row."""
    at_nodes, at_rows = on_axes(exact, lattice.axes), np.exp(exact.log_density(rows))
    peak = max(at_nodes.max(), at_rows.max())
    between = interpolated(heights, lattice.positions(rows)) - at_rows
    return abs(heights - at_nodes).max() / peak, abs(between).max() / peak


def _with_nodes_at_the_mass(exact: KernelDensity, lattice: Lattice) -> list[Floats]:
    """An axis whose nodes are too far apart to show a kernel gains as many again, at quantiles."""
    axes = lattice.axes
    for j in np.flatnonzero(lattice.steps > 2 * exact.bandwidths):
        quantiles = many_quantiles(exact.data.values[j], np.linspace(0, 1, axes[j].size))
        beside = quantiles + exact.bandwidths[j] * np.resize([-1, 0, 1], quantiles.size)
        axes[j] = np.union1d(axes[j], beside)
    return axes
