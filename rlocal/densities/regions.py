r"""Highest-density regions of a kernel density estimate.

Notes
-----
The smallest region that holds the probability :math:`p` is :math:`\{x : \hat f(x) \ge c\}`, for the
greatest height :math:`c` with

.. math:: \int_{\hat f \ge c} \hat f \ge p \int \hat f.

In one variable the region is some intervals, whose mass the distribution function gives. In
several, :math:`c` is the :math:`1 - p` quantile of :math:`\hat f(Y)`, for :math:`Y` drawn from the
estimate (Hyndman). The draws are a Sobol' sequence, so they are even and the same in every call.
The observations themselves would not do: each sits on its own kernel's peak.

References
----------
Hyndman, R. J. (1996). Computing and graphing highest density regions. *The American Statistician*,
50, 120-126.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rlocal._engine.kernels import Kernel
from rlocal._support.arrays import Floats, Ints, members_of
from rlocal._support.messages import UnsupportedError
from rlocal.bandwidths.kernel_data import KernelData
from rlocal.bandwidths.variable_kernels import NominalKernel, OrderedKernel, VariableKernel
from rlocal.densities.curve import NEAR, refined_points
from rlocal.densities.distribution import UnivariateDistribution
from rlocal.densities.kernel_density import KernelDensity
from rlocal.densities.reflection import Bounds, Folded

_DRAWS, _FEWER_DRAWS = 2**16, 2**14
_MANY_ROWS = 10_000  # for sums that are not in linear time
_NODES_PER_BANDWIDTH = 16
_ROUNDS, _PIECES = 6, 16  # how often a step that holds an end is cut, and into how many
_LEVEL = 1 - 1e-8  # heights in this ratio are equal but for rounding, as on a plateau


@dataclass(frozen=True, eq=False)
class Regions:
    """Those of a `folded` estimate."""

    folded: Folded

    def __post_init__(self) -> None:
        if (order := self.folded.estimate.data.kernel_order) > 2:
            raise UnsupportedError(
                f"With ckerorder={order} the estimate can be negative, so no region holds a share "
                "of it. Use ckerorder=2."
            )
        if self.folded.estimate.data.bwtype == "generalized_nn":
            raise UnsupportedError(
                "With bwtype='generalized_nn' the estimate's tails have infinite area, so no "
                "region holds a share of it. Use 'fixed' or 'adaptive_nn'."
            )

    @property
    def are_intervals(self) -> bool:
        """Whether there is one variable, and it is numeric."""
        return len(self.folded.bounds) == len(self.folded.estimate.data.numeric) == 1

    def height(self, probability: float) -> float:
        """The density on the edge of the region that holds a `probability`."""
        if self.are_intervals:
            return self.intervals(probability)[0]
        _, heights, proportions = self._ranked_draws
        return float(heights[proportions.searchsorted(probability)])

    def draws_within(self, probability: float) -> Floats:
        """Points that fill the region."""
        points, _, proportions = self._ranked_draws
        return points[: proportions.searchsorted(probability) + 1]

    def intervals(self, probability: float) -> tuple[float, Floats]:
        """In one variable, the height, and a row with the ends of each interval."""
        curve = self._curve
        for _ in range(_ROUNDS):
            height = _height_of(curve, probability)
            at = _crossed(curve[1], height * _LEVEL)
            cuts = np.linspace(curve[0, at], curve[0, at + 1], _PIECES + 1)[1:-1].T.ravel()
            curve = np.insert(curve, np.repeat(at + 1, _PIECES - 1), self._curve_at(cuts), axis=1)
        return height, intervals_above(curve[0], curve[1], height * _LEVEL)

    def density(self, points: Floats) -> Floats:
        """The estimate at some points."""
        return np.exp(self.folded.log_density(points))

    @cached_property
    def _ranked_draws(self) -> tuple[Floats, Floats, Floats]:
        """Draws from the highest down, their heights, and the share of the mass down to each."""
        variables, masses = _even_draws(self.folded.estimate)
        points = np.column_stack(list(map(Bounds.folded, self.folded.bounds, variables)))
        heights = self.density(points)
        order = heights.argsort()[::-1]
        totals = masses[order].cumsum()
        return points[order], heights[order], totals / totals[-1]

    @cached_property
    def _cdf(self) -> Callable[[Floats], Floats]:
        if self.folded.estimate.data.bwtype == "fixed":
            return UnivariateDistribution(self.folded.with_images, self.folded.bounds[0]).cdf
        draws = np.sort(self._ranked_draws[0][:, 0])
        return lambda x: np.interp(x, draws, np.linspace(0, 1, draws.size))

    def _curve_at(self, x: Floats) -> Floats:
        return np.array([x, self.density(x[:, None]), self._cdf(x)]) if x.size else np.empty((3, 0))

    @cached_property
    def _curve(self) -> Floats:
        """Rows of points that miss no feature, the density, and the distribution function."""
        data, kernel = self.folded.estimate.data, self.folded.estimate.kernel
        if data.bwtype != "fixed":
            return self._curve_at(np.unique(self._ranked_draws[0]))
        x, sd = data.unique.columns[0], self.folded.estimate.sds[0]
        radius, step = kernel.radius * sd, sd / _NODES_PER_BANDWIDTH
        ends = np.clip([x[0] - radius - step, x[-1] + radius + step], *self.folded.bounds[0])
        nodes = refined_points(ends, data.unique, min(radius, NEAR * sd) + step, step)
        if kernel.radius > NEAR:
            beyond = sd * np.geomspace(NEAR, kernel.radius, 100)
            nodes = np.union1d(nodes, np.clip([x[0] - beyond, x[-1] + beyond], *ends))
        if not kernel.is_gaussian:  # the estimate may turn or jump at any kernel's end
            corners = np.sort(np.append(x - radius, x + radius).clip(*ends))
            gaps = np.diff(corners)
            nodes = np.union1d(nodes, (corners[:-1] + gaps / 2)[gaps > 1e-6 * sd])
        return self._curve_at(nodes)


def intervals_above(x: Floats, y: Floats, height: float) -> Floats:
    """A row with the ends of each interval in which a broken line is at least so high."""
    return _ends(x, y, height).reshape(-1, 2)


def _crossed(y: Floats, height: float) -> Ints:
    return np.flatnonzero(np.diff(y >= height))


def _ends(values: Floats, y: Floats, height: float) -> Floats:
    """The `values`, interpolated wherever `y` begins or ceases to be at least so high."""
    at = _crossed(y, height)
    crossings = values[at] + (values[at + 1] - values[at]) * (height - y[at]) / (y[at + 1] - y[at])
    return np.concatenate([values[:1][y[:1] >= height], crossings, values[-1:][y[-1:] >= height]])


def _height_of(curve: Floats, probability: float) -> float:
    """By bisection, which also finds a plateau, where the mass jumps past the `probability`."""
    _, y, cdf = curve
    low, high = 0.0, float(y.max())
    while high - low > 1e-10 * high > 0:
        middle = (low + high) / 2
        ends = _ends(cdf, y, middle)
        holds = (ends[1::2] - ends[::2]).sum() >= probability
        low, high = (middle, high) if holds else (low, middle)
    return low


def _even_draws(estimate: KernelDensity) -> tuple[Floats, Floats]:
    """A row of values for each variable, and the relative mass of each draw."""
    from scipy.stats.qmc import Sobol

    data = estimate.data
    q = len(data.numeric)
    is_linear = not q or (q <= 3 and estimate.kernel.is_gaussian and data.bwtype == "fixed")
    size = _DRAWS if is_linear or data.n <= _MANY_ROWS else _FEWER_DRAWS
    uniforms = Sobol(len(data.kernels) + 1, scramble=False).random(size).T + 0.5 / size
    # With rows in the order of a variable, nearby uniforms give nearby rows.
    order = data.values[data.order[0]].argsort()
    below = np.arange(1.0, data.n + 1) if data.weights is None else data.weights[order].cumsum()
    rows = order[below.searchsorted(uniforms[0] * below[-1])]
    variables = np.array([x[rows] for x in data.values])
    if q:
        noise = _kernel_quantiles(estimate.kernel, uniforms[1 : q + 1])
        if estimate.correlation is not None:
            noise = np.linalg.cholesky(estimate.correlation) @ noise
        widths = data.local_widths(estimate.bandwidths, data.coordinates(variables))
        variables[data.order[:q]] += data.numeric[0].sd * widths * noise
    masses = np.ones(size)
    for j, uniform in zip(data.order[q:], uniforms[q + 1 :], strict=True):
        masses *= _move_levels(variables[j], data.kernels[j], estimate.bandwidths[j], uniform)
    return variables, masses


def _kernel_quantiles(kernel: Kernel, probabilities: Floats) -> Floats:
    z = np.linspace(-1, 1, 4097)
    has_long_tails = kernel.radius > NEAR
    z = np.sinh(z * np.arcsinh(kernel.radius)) if has_long_tails else z * kernel.radius
    return np.interp(probabilities, kernel.area_below(z), z)


def _move_levels(codes: Floats, kernel: VariableKernel, bw: float, uniforms: Floats) -> Floats:
    """Replace each code by a draw from its kernel, and give that kernel's mass on the levels."""
    assert isinstance(kernel, NominalKernel | OrderedKernel)
    levels = np.arange(float(kernel.positions.size))[:, None]
    masses = np.empty(codes.size)
    for members in members_of(codes.astype(np.int64)):
        alone = KernelDensity(KernelData([kernel], [codes[members[:1]]]), np.array([bw]))
        below = np.exp(alone.log_density(levels)).cumsum()
        codes[members] = below.searchsorted(uniforms[members] * below[-1])
        masses[members] = below[-1]
    return masses
