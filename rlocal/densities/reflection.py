r"""The reflection method, for a density whose variable has bounds.

Notes
-----
Near a bound, a kernel estimate :math:`\hat f` puts mass where there can be none. Reflection folds
that mass back. With a lower bound :math:`a`, the estimate is 0 below it, and above it

.. math:: \tilde f(x) = \hat f(x) + \hat f(2a - x).

That is the kernel sum over the observations and their mirror images :math:`2a - X_i`. Between two
bounds, each image has its own in the other bound. The slope of the estimate is 0 at a bound.

References
----------
- Cline, D. B. H. and Hart, J. D. (1991). Kernel estimation of densities with discontinuities or
  discontinuous derivatives. *Statistics*, 22, 69-84.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rlocal._support.arrays import Bools, Floats, Ints
from rlocal._support.messages import listed, shown
from rlocal.densities.kernel_density import KernelDensity, on_mesh
from rlocal.frames.columns.column import Column, conform
from rlocal.frames.columns.vectors import LARGEST

_MOST_REFLECTIONS = 200


class Bounds(NamedTuple):
    """Where a variable can lie."""

    lower: float = -math.inf
    upper: float = math.inf

    def contain(self, points: Floats) -> Bools:
        """Which points are within the bounds, and not too large to compute with."""
        return (max(self.lower, -LARGEST) <= points) & (points <= min(self.upper, LARGEST))

    def mirrored(self, x: Floats, margin: float) -> tuple[Ints, Floats]:
        """The values and their images within `margin` of the bounds, after the position of each."""
        lower, upper = self
        if margin > _MOST_REFLECTIONS * (upper - lower):
            raise ValueError(
                f"The bandwidth is far wider than bounds={tuple(self)}. Give a smaller one, or "
                "a kernel with shorter tails."
            )
        all_rows = [np.arange(x.size)]
        all_values = [x]
        for mirror, other in ((lower, upper), (upper, lower)):
            rows = all_rows[0]
            images = x
            while rows.size and math.isfinite(mirror):
                images = mirror - (images - mirror)
                is_near = (lower - margin <= images) & (images <= upper + margin)
                rows = rows[is_near]
                images = images[is_near]
                all_rows.append(rows)
                all_values.append(images)
                mirror, other = other, mirror
        return np.concatenate(all_rows), np.concatenate(all_values)

    def folded(self, x: Floats) -> Floats:
        """Values reflected into the bounds."""
        lower, upper = self
        if math.isfinite(upper - lower):
            is_inside = (lower <= x) & (x <= upper)
            x = np.where(is_inside, x, lower + (x - lower) % (2 * (upper - lower)))
        with np.errstate(invalid="ignore"):
            return np.where(x < lower, 2 * lower - x, np.where(x > upper, 2 * upper - x, x))


UNBOUNDED = Bounds()


@dataclass(frozen=True, eq=False)
class Folded:
    """An `estimate` with its mass reflected into each variable's `bounds`, if it has any."""

    estimate: KernelDensity
    bounds: Sequence[Bounds]

    @property
    def is_bounded(self) -> bool:
        """Whether any mass is reflected."""
        return any(each != UNBOUNDED for each in self.bounds)

    @cached_property
    def with_images(self) -> KernelDensity:
        """The sum over the observations and their images. It suits a product kernel."""
        estimate = self.estimate
        if not self.is_bounded:
            return estimate
        rows, images = self._images(estimate.data.unique.columns)
        masses = estimate.masses[rows]
        return KernelDensity.of_numbers(list(images), estimate.bandwidths, estimate.kernel, masses)

    def log_density(self, points: Floats) -> Floats:
        """At each row of `points`. The density is 0 beyond the bounds."""
        if not self.is_bounded:
            return self.estimate.log_density(points)
        inside = np.flatnonzero(np.all(list(map(Bounds.contain, self.bounds, points.T)), axis=0))
        logs = np.where(np.isnan(points).any(axis=1), np.nan, -np.inf)
        if self.estimate.is_tilted:  # a mirror would turn the kernel, so the points are mirrored
            rows, images = self._images(points[inside].T)
            np.logaddexp.at(logs, inside[rows], self.estimate.log_density(images.T))
        else:
            logs[inside] = self.with_images.log_density(points[inside])
        return logs

    def on_grid(self, across: Floats, up: Floats) -> Floats:
        """The density of two variables, on a grid within their bounds."""
        if self.estimate.is_tilted:
            return np.exp(on_mesh(self.log_density, across, up))
        return self.with_images.on_grid(across, up)

    def marginal(self, chosen: Sequence[int]) -> "Folded":
        """For the numeric variables at some positions, with the others integrated out."""
        estimate, at = self.estimate, list(chosen)
        if at == list(range(len(self.bounds))):
            return self
        data = estimate.data
        widths = estimate.H[np.ix_(at, at)] if estimate.is_tilted else estimate.bandwidths[at]
        variables = [data.values[j] for j in at]
        own = KernelDensity.of_numbers(variables, widths, estimate.kernel, data.weights)
        return Folded(own, [self.bounds[j] for j in at])

    def _images(self, variables: Floats) -> tuple[Ints, Floats]:
        """Some points and their images within the kernel's reach, after the position of each."""
        positions = np.arange(variables.shape[1])
        for j, reach in enumerate(self.estimate.kernel.radius * self.estimate.bandwidths):
            rows, values = self.bounds[j].mirrored(variables[j], reach)
            variables = variables[:, rows]
            variables[j] = values
            positions = positions[rows]
        return positions, variables


def read_bounds(given: Any, columns: Sequence[Column]) -> tuple[Bounds, ...]:
    """Read ``bounds=``: one pair for all variables, a pair for each, or pairs by name."""
    if given is None:
        return (UNBOUNDED,) * len(columns)
    names = [column.name for column in columns]
    if isinstance(given, Mapping):
        if not given.keys() <= {*names}:
            raise ValueError(
                f"bounds names {listed(given)}, but the variables are {listed(names)}."
            )
        pairs = [given.get(name) for name in names]
    elif isinstance(given, list | tuple) and any(np.ndim(pair) for pair in given):
        if len(given) != len(columns):
            raise ValueError(f"bounds={shown(given)} must hold a pair for each of {listed(names)}.")
        pairs = list(given)
    else:
        pairs = [given] * len(columns)
    return tuple(map(_read_pair, pairs, columns))


def _read_pair(given: Any, column: Column) -> Bounds:
    if given is None:
        return UNBOUNDED
    if np.shape(given) != (2,):
        raise ValueError(
            f"bounds={shown(given)} cannot be used for {column.name!r}. Give (lower, upper), "
            "with None for an open end."
        )
    lower, upper = (
        default if end is None or end in UNBOUNDED else float(conform([end], column).values[0])
        for end, default in zip(given, UNBOUNDED, strict=True)
    )
    if not lower < upper:
        raise ValueError(f"bounds={shown(given)} cannot be used. Give the lower end first.")
    outside = column.values[(column.values < lower) | (column.values > upper)]
    if outside.size:
        raise ValueError(
            f"bounds={shown(given)}, but {column.name!r} contains "
            f"{column.restored(outside)[0]}. Widen the bounds, or drop the rows outside them."
        )
    return Bounds(lower, upper)
