"""A user's function of the scaled distance, as a kernel.

The function is read once, into polynomial pieces that equal it to rounding error. So the kernel
pickles, its integrals are exact, and nothing that the function uses can change a fit later.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import Chebyshev, legendre, polynomial
from typing_extensions import override

from rlocal._engine.kernel_sums.unique_points import Profile
from rlocal._engine.kernels import KERNELS, Kernel
from rlocal._support.arrays import Floats
from rlocal._support.kernel_function import TRIAL, takes_arrays

_DEGREE = 12
_MOST_PIECES = 4000
_VANISHED = 1e-100  # of the weight at 0
_FARTHEST = 1e10  # half-widths, at which a tail that falls as a power is cut off
_PROBES = np.append(0, 2.0 ** np.arange(-40, 200, 1 / 16))
_NODES = (1 - np.cos(np.pi * (np.arange(_DEGREE + 1) + 0.5) / (_DEGREE + 1))) / 2
_CHECKS = np.linspace(1e-13, 1 - 1e-13, 64)
_EXAMPLE = "as in lambda u: np.maximum(1 - u**2, 0)"


@dataclass(frozen=True, eq=False)
class PiecewiseKernel(Kernel):
    """A kernel whose `shape` is a `Profile`. A `degree` of 0 means that no one polynomial fits."""

    shape: Profile

    @cached_property
    def _area(self) -> Any:
        return self.shape.pieces.antiderivative()

    @cached_property
    @override
    def radius(self) -> float:
        return self.shape.reach / self.shape_sd

    @cached_property
    @override
    def polynomial(self) -> Any:
        if self.degree:
            return super().polynomial
        return self.shape.times(1 / self.shape(np.zeros(1))[0])

    @property
    @override
    def pieces(self) -> tuple[Floats, int]:
        return self.shape.edges(self.shape.reach) / self.shape_sd, _DEGREE + 1

    @override
    def area_below(self, z: Floats) -> Floats:
        return 0.5 + np.sign(z) * self._area(np.minimum(abs(z) * self.shape_sd, 1))

    @override
    def _shape_slope(self, t: Floats) -> Floats:
        return self.shape.pieces(t, 1)

    @override
    def __reduce__(self) -> Any:
        return type(self), tuple(getattr(self, each.name) for each in fields(self))


class UserKernel(NamedTuple):
    """A `kernel` with sd 1, and the `sd` of the function on its own scale."""

    kernel: Kernel
    sd: float


def user_kernel(function: Callable[[Any], Any], argument: str = "kernel") -> UserKernel:
    """The symmetric density in proportion to `function`, which is called on distances from 0 up.

    One that has the shape of a named kernel gives that kernel. Errors name the `argument`.
    """
    weights = _on_arrays(function, argument)
    half_height, end = _extent(weights, argument)
    end = min(end, _FARTHEST * half_height)
    shape = _in_pieces(lambda t: weights(t * end), half_height / end, argument)
    nodes, node_weights = legendre.leggauss(_DEGREE + 2)
    widths = np.diff(shape.pieces.x)[:, None]
    t = shape.pieces.x[:-1, None] + widths * (nodes + 1) / 2
    masses = shape(t) * widths * node_weights  # on both sides of 0
    area, spread = masses.sum(), masses * t**2
    if spread[t * end > _FARTHEST / 100 * half_height].sum() > 1e-6 * spread.sum():
        raise _heavy_tails(argument)
    shape, sd = shape.times(1 / area), math.sqrt(spread.sum() / area)
    roughness = float((masses * shape(t)).sum() / area)
    title = getattr(function, "__name__", "")
    name = f"function {title}" if title.isidentifier() else "function"
    kernel = PiecewiseKernel(name, shape, sd, roughness, _single_degree(shape))
    z = np.arange(0.005, 12, 0.01)
    for named in KERNELS.values():
        if np.allclose(kernel.density(z, 1), named.density(z, 1), 1e-8, 1e-12):
            return UserKernel(named, named.shape_sd * float(f"{sd * end / named.shape_sd:.11g}"))
    return UserKernel(kernel, sd * end)


def _on_arrays(function: Callable[[Any], Any], argument: str) -> Callable[[Floats], Floats]:
    """The function on an array of any shape, even if it was written for one number."""
    is_vectorised = takes_arrays(function, TRIAL, argument)

    def at_one(u: float) -> float:
        try:
            return float(function(u))
        except OverflowError:
            return math.nan

    @np.errstate(all="ignore")
    def weights(u: Floats) -> Floats:
        try:
            flat = u.flatten()
            values = function(flat) if is_vectorised else list(map(at_one, flat.tolist()))
            return np.asarray(values, float).reshape(u.shape)
        except Exception as error:
            raise TypeError(
                f"{argument} failed on distances ({type(error).__name__}: {error}). It must take "
                f"an array of distances and give a weight for each, {_EXAMPLE}."
            ) from error

    return weights


def _extent(weights: Callable[[Floats], Floats], argument: str) -> tuple[float, float]:
    """About where the weight has halved, and exactly where it ends."""
    values = weights(_PROBES)
    if not 0 < values[0] < math.inf:
        raise ValueError(
            f"{argument} gives the weight {values[0]:g} at a distance of 0. It must be positive "
            f"and finite there, {_EXAMPLE}."
        )
    last = np.flatnonzero(values > _VANISHED * values[0])[-1]
    # A formula may overflow to NaN once it has died away.
    is_bad = (values < -1e-12 * values[0]) | (np.isnan(values) & (_PROBES[last] > _PROBES))
    if is_bad.any():
        at = is_bad.argmax()
        raise ValueError(
            f"{argument} gives the weight {values[at]:.3g} at a distance of {_PROBES[at]:.3g}. "
            f"Weights must be 0 or more at every distance, {_EXAMPLE}."
        )
    if last == _PROBES.size - 1 or np.isinf(values).any():
        raise _heavy_tails(argument)
    if not last:
        raise ValueError(f"{argument} has no weight beyond 0. Give it some width, {_EXAMPLE}.")
    low, high = _PROBES[last : last + 2]
    for _ in range(12):
        grid = np.linspace(low, high, 33)
        inside = np.count_nonzero(weights(grid[1:-1]) > _VANISHED * values[0])
        low, high = grid[inside : inside + 2]
    return max(_PROBES[values > values[0] / 2][-1], _PROBES[1]), float(low)


def _heavy_tails(argument: str) -> ValueError:
    return ValueError(
        f"{argument} does not fall to 0 fast enough to have a standard deviation. Cut it off at "
        "some distance, as in lambda u: f(u) * (u < 5)."
    )


def _in_pieces(weights: Callable[[Floats], Floats], scale: float, argument: str) -> Profile:
    """Halve the intervals between 0 and 1 until a polynomial fits each."""
    from scipy.interpolate import PPoly

    edges = np.append(0, 0.5 ** np.arange(max(-math.log2(scale), 0) // 1, -1, -1))
    lows, widths = edges[:-1], np.diff(edges)
    powers = np.arange(_DEGREE + 1)
    peak = weights(np.zeros(1))[0]
    starts: list[float] = []
    terms: list[Floats] = []
    while lows.size:
        if len(starts) + lows.size > _MOST_PIECES:
            raise ValueError(
                f"{argument} is too rough to integrate. Give a function that is finite, in double "
                "precision, and smooth but for a few corners or jumps."
            )
        at_nodes, checks = (
            weights(lows[:, None] + widths[:, None] * s) / peak for s in (_NODES, _CHECKS)
        )
        fitted = np.linalg.solve(_NODES[:, None] ** powers, at_nodes.T)
        errors = abs(polynomial.polyval(_CHECKS, fitted) - checks).max(axis=1)
        fits = errors * np.minimum(widths / scale, 1) <= 1e-12
        # Tails are followed in proportion too, as a log density needs them.
        fits &= (errors <= 1e-9 * checks.min(axis=1)) | (widths <= (lows + widths) / 128)
        fits |= (widths < 1e-13 * scale) & np.isfinite(errors)
        starts.extend(lows[fits])
        terms.extend(fitted.T[fits])
        halves = widths[~fits] / 2
        lows, widths = np.append(lows[~fits], lows[~fits] + halves), np.tile(halves, 2)
    order = np.argsort(starts)
    edges = np.append(np.array(starts)[order], 1)
    with np.errstate(all="ignore"):
        coefficients = np.array(terms)[order] / np.diff(edges)[:, None] ** powers
    if not (abs(coefficients) < 1e290).all():
        raise _heavy_tails(argument)
    return Profile(PPoly(coefficients.T[::-1], edges))


def _single_degree(shape: Profile) -> int:
    """That of one polynomial which equals the shape, and which the compiled sums can take."""
    t = np.linspace(0, 1 - 1e-9, 1000)
    for degree in range(1, _DEGREE + 1):
        fitted = Chebyshev.interpolate(shape, degree, [0, 1])
        if abs(fitted(t) - shape(t)).max() < 1e-11 * shape(t[:1])[0]:
            return degree
    return 0
