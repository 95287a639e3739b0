"""A transformation estimate on ks's grid: its own approximation wherever that is close."""

from collections.abc import Sequence

import numpy as np

from rlocal._support.arrays import Floats
from rlocal._support.messages import quietly
from rlocal.ports.ks.binning import Lattice, binned_density
from rlocal.ports.ks.grids import (
    NODES,
    GridOptions,
    Surface,
    boxed_density,
    checked_rows,
    interpolation_finding,
    mesh_of,
    on_axes,
)
from rlocal.ports.ks.scales import Logarithm, Probit, Transformed
from rlocal.ports.stats.local_regression import loess

_TOLERATED = 0.05  # of the peak
_MOST_WEIGHT = 1e5


def transformed_surface(exact: Transformed, x: Floats, options: GridOptions) -> Surface:
    """For the rows `x`. The nodes are evenly spaced, or in a binned plane their logs are."""
    is_probit = isinstance(exact.scale, Probit)
    lattice = _unit_lattice(options) if is_probit else _positive_lattice(exact, x, options)
    axes, is_even = lattice.axes, x.shape[1] == 1 or not options.is_binned
    if not is_even:
        low, high = exact.scale(np.array([lattice.low, lattice.high]))
        sizes = enumerate(lattice.shape)
        axes = [exact.scale.inverse(np.linspace(low, high, size))[:, j] for j, size in sizes]
    truth = on_axes(exact, axes)
    heights = (_probit_heights if is_probit else _log_heights)(exact, lattice, options)
    if heights is None:
        heights = truth
    elif (error := abs(heights - truth).max() / (truth.max() or 1)) > _TOLERATED or (
        heights.min() < -1e-9
    ):
        finding = (
            f"R's kde approximates the transformed estimate, which here puts its grid off by "
            f"{error:.0%} of the peak{' and below zero' * bool(heights.min() < -1e-9)}. rlocal "
            "gives the correct values."
        )
        return Surface(axes, truth, findings=(finding,))
    surface = Surface(axes, heights, lattice, is_even=is_even)
    if len(rows := checked_rows(x[lattice.holds(x)])):
        at_rows = np.exp(exact.log_density(rows))
        if (between := abs(surface.at(rows, exact) - at_rows).max() / at_rows.max()) > _TOLERATED:
            return Surface(axes, heights, findings=(interpolation_finding(between),))
    return surface


def _unit_lattice(options: GridOptions) -> Lattice:
    step = np.array([1 / (options.shape[0] + 1)])
    return options.limited(Lattice(step, 1 - step, options.shape))


def _positive_lattice(exact: Transformed, x: Floats, options: GridOptions) -> Lattice:
    """Ks adds a margin from the log scale to the range of the data."""
    H = exact.estimate.H
    margins = options.support * (np.sqrt(H[0]) if len(H) == 1 else H.diagonal())
    low, high, shape = Lattice.around(x, margins, options.shape)
    is_floored = x.min(axis=0) >= 0
    low = np.where(is_floored, 0 if options.is_binned and len(H) == 1 else low.clip(0), low)
    if len(H) > 1:
        low = np.where(np.isfinite(exact.scale(low[None])[0]), low, x.min(axis=0))
    lattice = options.limited(Lattice(low, high, shape))
    if len(H) > 1 and not np.isfinite(exact.scale(lattice.low)).all():
        raise ValueError(f"xmin={lattice.low} has no logarithm. Give more than -adj_positive.")
    return lattice


def _smoothed_rows(exact: Transformed) -> tuple[Floats, Floats | None, Floats]:
    data = exact.estimate.data
    return np.array(data.values).T, data.weights, exact.estimate.H


def _slopes(exact: Transformed, axes: Sequence[Floats]) -> Floats:
    """The Jacobian at every combination of transformed values."""
    return np.exp(exact.scale.log_slope(mesh_of(axes))).reshape([*map(len, axes)])


def _log_heights(exact: Transformed, lattice: Lattice, options: GridOptions) -> Floats | None:
    """Those of ks. None if they are the exact sums, or if ks has none."""
    scale, (y, weights, H) = exact.scale, _smoothed_rows(exact)
    assert isinstance(scale, Logarithm)
    even = Lattice(scale(lattice.low), scale(lattice.high), lattice.shape)
    if not (np.isfinite(even.low).all() and even.holds(y).all()):
        return None
    axes = [np.log(axis + shift) for axis, shift in zip(lattice.axes, scale.shifts, strict=True)]
    if not options.is_binned:
        return boxed_density(exact.estimate, axes, options.support) * _slopes(exact, axes)
    binned = binned_density(y, weights, H, even)
    if len(axes) > 1:
        return binned * _slopes(exact, even.axes)
    # In one variable ks averages the two neighbours of a node, by their inverse squared distances.
    values, nodes = binned * _slopes(exact, even.axes), lattice.axes[0]
    places = scale.inverse(even.axes[0])
    sides = places.searchsorted(nodes, "right").clip(1, places.size - 1) - np.array([[1], [0]])
    shares = 1 / np.maximum((nodes - places[sides]) ** 2, 1 / _MOST_WEIGHT)
    heights = (shares * values[sides]).sum(axis=0) / shares.sum(axis=0)
    heights[[0, -1]] = values[[0, -1]]
    return heights


def _probit_heights(exact: Transformed, lattice: Lattice, options: GridOptions) -> Floats | None:
    """Those of ks, which has only one grid. It interpolates, and if it bins it then runs loess."""
    if not options.is_default or lattice.shape != (NODES[1],):
        return None
    (y, weights, H), (nodes,) = _smoothed_rows(exact), lattice.axes
    even, at = options.lattice(y, H), exact.scale(nodes)
    if not options.is_binned:
        values = on_axes(exact.estimate, even.axes)
        return np.interp(at, even.axes[0], values) * _slopes(exact, [at])
    heights = np.interp(at, even.axes[0], binned_density(y, weights, H, even)) * _slopes(
        exact, [at]
    )
    with quietly():
        return loess("y ~ x", {"x": nodes, "y": heights}, span=0.1).fitted().to_numpy()
