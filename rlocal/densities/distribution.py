r"""The distribution function and the quantiles of a kernel density estimate.

Notes
-----
If :math:`G` is the kernel's distribution function, that of the estimate is

.. math:: \hat F(x) = \sum_i w_i \prod_j G\left(\frac{x_j - X_{ij}}{h_j}\right) \Big/ \sum_i w_i.

With bounds, the sum is over the mirror images too, and only the area within the bounds counts.
A bandwidth matrix puts the bivariate normal distribution function in place of the product.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from rlocal._engine.kernel_sums.windows import window_sums
from rlocal._engine.kernels import Kernel
from rlocal._support.arrays import Floats, Ints, blocks
from rlocal._support.messages import UnsupportedError
from rlocal.densities.kernel_density import KernelDensity
from rlocal.densities.reflection import UNBOUNDED, Bounds
from rlocal.random.stream import stream_for

_NEWTON_STEPS = 40
_MOST_STEPS = 100
_BLOCK_CELLS = 2**18


class UnivariateDistribution:
    """That of an estimate in one variable, in time that is linear in the data and the points.

    A missing point or probability gives a missing value.
    """

    def __init__(self, estimate: KernelDensity, bounds: Bounds = UNBOUNDED) -> None:
        self.estimate = estimate
        self.bounds = bounds
        self._x = estimate.data.unique.columns[0]
        self._bandwidth = float(estimate.bandwidths[0])
        self._radius = estimate.kernel.radius * self._bandwidth  # holds all of a kernel's area
        self._masses = estimate.masses
        self._mass_before = np.append(0, np.cumsum(self._masses))
        self._support = (
            max(self._x[0] - self._radius, bounds.lower),
            min(self._x[-1] + self._radius, bounds.upper),
        )

    @cached_property
    def _area_at_ends(self) -> Floats:
        return self.area_below(np.array(self._support))

    def cdf(self, points: Floats) -> Floats:
        """The proportion of the area that is to the left of each point."""
        is_known = ~np.isnan(points)
        start, end = self._area_at_ends
        areas = self.area_below(points[is_known].clip(*self._support))
        probabilities = points.copy()
        is_inside = points[is_known] < self._support[1]
        probabilities[is_known] = np.where(is_inside, (areas - start) / (end - start), 1)
        return probabilities.clip(0, 1)

    def quantile(self, probabilities: Floats) -> Floats:
        """The inverse of `cdf`."""
        ends = self.bounds if self.estimate.kernel.is_gaussian else self._support
        quantiles = np.select([probabilities == 0, probabilities == 1], ends, np.nan)
        is_inside = (probabilities > 0) & (probabilities < 1)
        start, end = self._area_at_ends
        areas = start + probabilities[is_inside] * (end - start)
        quantiles[is_inside] = self.point_above(areas).clip(*self._support)
        return quantiles

    def area_below(self, points: Floats) -> Floats:
        """The kernels wholly to the left of each point, plus part of those around it."""
        kernel = self.estimate.kernel
        order = np.argsort(points)
        targets = points[order]
        edges, degree = kernel.pieces
        edges = edges * self._bandwidth
        (around,) = window_sums(
            self._x,
            self._masses[None],
            targets,
            lambda difference: kernel.area_below(-difference / self._bandwidth),
            edges,
            degree,
            rounds_ends=True,
        )
        to_the_left = self._mass_before[np.searchsorted(self._x, targets + edges[0])]
        areas = np.empty(points.size)
        areas[order] = to_the_left + around.clip(min=0)
        return areas

    def point_above(self, areas: Floats) -> Floats:
        """The inverse of `area_below`."""

        def excess_and_slope(at: Floats, which: Ints) -> tuple[Floats, Floats]:
            heights = np.exp(self.estimate.log_density(at[:, None]))
            return self.area_below(at) - areas[which], heights

        starts = self._x[np.searchsorted(self._mass_before[1:-1], areas)]
        tolerance = 1e-11 * self._bandwidth
        return rising_roots(excess_and_slope, starts, self._radius, tolerance, tolerance)


def rising_roots(
    value_and_slope: Callable[[Floats, Ints], tuple[Floats, Floats]],
    starts: Floats,
    reach: float,
    newton_tolerance: float,
    tolerance: float,
) -> Floats:
    """The roots of rising functions, by Newton's method inside a shrinking bracket.

    Each is within `reach` of its start. `value_and_slope` takes points, and which function each is
    for. A search ends at a Newton step, or else a bisection, that is within its tolerance.
    """
    points, low, high = starts.copy(), starts - reach, starts + reach
    active = np.arange(starts.size)
    for step in range(_MOST_STEPS):
        if not active.size:
            break
        at = points[active]
        excess, slopes = value_and_slope(at, active)
        low[active], high[active] = np.where(excess < 0, [at, high[active]], [low[active], at])
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            newton = at - excess / slopes
        is_inside = (low[active] < newton) & (newton < high[active]) & (step < _NEWTON_STEPS)
        is_inside |= newton == at
        points[active] = np.where(is_inside, newton, (low[active] + high[active]) / 2)
        least = np.where(is_inside, newton_tolerance, tolerance) + np.spacing(abs(at))
        active = active[abs(points[active] - at) > least]
    return points


def joint_area_below(estimate: KernelDensity, bounds: Sequence[Bounds], points: Floats) -> Floats:
    """The mass that is within the bounds, and at or below each point in every variable."""
    variables = estimate.data.unique.columns
    area_below = estimate.kernel.area_below
    areas = np.empty(len(points))
    for block in blocks(len(points), _BLOCK_CELLS // variables.shape[1]):
        masses = estimate.masses
        for j, (x, h) in enumerate(zip(variables, estimate.bandwidths, strict=True)):
            at = points[block, j].clip(*bounds[j])[:, None]
            masses = masses * (area_below((at - x) / h) - area_below((bounds[j].lower - x) / h))
        areas[block] = masses.sum(axis=1)
    return areas


def tilted_area_below(estimate: KernelDensity, bounds: Sequence[Bounds], points: Floats) -> Floats:
    """The same for a bandwidth matrix."""
    if tuple(bounds) != (UNBOUNDED, UNBOUNDED):
        raise UnsupportedError(
            "With a bandwidth matrix, cdf() needs two variables and no bounds. Count the rows of "
            "a large sample() instead, or give a bandwidth for each variable."
        )
    variables = estimate.data.unique.columns
    correlation = estimate.H[0, 1] / estimate.bandwidths.prod()
    areas = np.empty(len(points))
    for block in blocks(len(points), _BLOCK_CELLS // variables.shape[1]):
        a, b = (points[block, :, None] - variables).swapaxes(0, 1) / estimate.bandwidths[
            :, None, None
        ]
        areas[block] = _bivariate_normal(a, b, correlation) @ estimate.masses
    return areas


def _bivariate_normal(a: Floats, b: Floats, correlation: float) -> Floats:
    """The standard distribution function, through Owen's T."""
    from scipy.special import ndtr, owens_t

    a, b = (np.where(abs(z) < 1e-100, 1e-100, z.clip(-40, 40)) for z in (a, b))
    spread = math.sqrt(1 - correlation**2)
    halves = (ndtr(u) / 2 - owens_t(u, (v / u - correlation) / spread) for u, v in ((a, b), (b, a)))
    return np.clip(sum(halves) - (a * b < 0) / 2, 0, 1)


def kernel_draws(kernel: Kernel, size: int) -> Floats:
    """Draws from a kernel with sd 1: by `rnorm` for the Gaussian, and otherwise by inversion."""
    if kernel.is_gaussian:
        return stream_for(None).normals(size)
    alone = UnivariateDistribution(KernelDensity.of_numbers([np.zeros(1)], [1], kernel))
    return alone.point_above(stream_for(None).uniforms(size))
