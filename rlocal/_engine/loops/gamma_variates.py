"""Gamma and beta variates, and those made from them, by the published algorithms that R uses.

A parameter has one value, or one for each draw. Constants have the papers' digits, on which the
draws depend.
"""

import math
import sys
from inspect import unwrap

import numpy as np

from rlocal._engine.loops.compiler import inline_step, serial_loop, step
from rlocal._engine.loops.continuous_variates import (
    exponential,
    fine_uniform,
    normal,
    normal_quantile,
)
from rlocal._engine.loops.count_variates import fill_binomials, geometric, poisson
from rlocal._engine.loops.twister import uniform
from rlocal._support.arrays import Array, Floats, Ints

# Ahrens and Dieter's (1982) q and a, highest power first.
_Q = np.array([2.424e-4, 2.4511e-4, -7.388e-5, 0.00144121, 0.00801191, 0.02083148, 0.04166669])
_A = np.array([0.1233795, -0.1367177, 0.1423657, -0.1662921, 0.2000062, -0.250003, 0.3333333])
_LOG_4 = 1.3862944
_LARGEST = sys.float_info.max


# A whole loop as a step, for a count whose size has just been drawn.
_binomials = inline_step(unwrap(fill_binomials))


@inline_step
def _at(parameter: Floats, i: int) -> float:
    return parameter[i if parameter.size > 1 else 0]


@inline_step
def _series(coefficients: Floats, x: float) -> float:
    total = 0.0
    for coefficient in coefficients:
        total = (total + coefficient) * x
    return total


@step
def _gamma_below_one(state: Array, shape: float) -> float:
    """Ahrens and Dieter (1974), algorithm GS."""
    b = 1 + 0.36787944117144233 * shape
    while True:
        p = b * uniform(state)
        if p < 1:
            x = needed = math.exp(math.log(p) / shape)
        else:
            x = -math.log((b - p) / shape)
            needed = (1 - shape) * math.log(x)
        if exponential(state) >= needed:
            return x


@step
def _log_quotient(t: float, shape: float) -> float:
    """The log of the density of the transformed gamma at t, over the normal's."""
    h = shape - 0.5
    s = math.sqrt(h)
    at_zero, v = _series(_Q, 1 / shape), t / (2 * s)
    if abs(v) <= 0.25:
        return at_zero + 0.5 * t * t * _series(_A, v)
    return at_zero - s * t + 0.25 * t * t + 2 * h * math.log(1 + v)


@inline_step
def _gamma_deviate(state: Array, shape: float) -> float:
    """Ahrens and Dieter (1982), algorithm GD: a nearly normal t, where the gamma is (s + t/2)²."""
    p = fine_uniform(state)
    if p >= 0.5:  # which the processor learns far sooner than that t >= 0
        return normal_quantile(p)
    t, u = normal_quantile(p), uniform(state)
    if (5.656854 - 12 * math.sqrt(shape - 0.5)) * u <= t * t * t:
        return t
    return _unsqueezed_deviate(state, shape, t, u)


@step
def _unsqueezed_deviate(state: Array, shape: float, t: float, u: float) -> float:
    h = shape - 0.5
    s = math.sqrt(h)
    if s + 0.5 * t > 0 and math.log(1 - u) <= _log_quotient(t, shape):
        return t
    if shape <= 3.686:
        centre, width, height = 0.463 + s + 0.178 * h, 1.235, 0.195 / s - 0.079 + 0.16 * s
    elif shape <= 13.022:
        centre, width, height = 1.654 + 0.0076 * h, 1.68 / s + 0.275, 0.062 / s + 0.024
    else:
        centre, width, height = 1.77, 0.75, 0.1515 / s
    while True:
        e = exponential(state)
        u = 2 * uniform(state) - 1
        t = centre + math.copysign(width * e, u)
        if t >= -0.71874483771719:
            q = _log_quotient(t, shape)
            if q > 0 and height * abs(u) <= math.expm1(q) * math.exp(e - 0.5 * t * t):
                return t


@inline_step
def _gamma(state: Array, shape: float, scale: float) -> float:
    if shape == 0 or scale == 0:
        return 0.0
    if math.isinf(shape) or math.isinf(scale):
        return math.inf
    if shape < 1:
        return scale * _gamma_below_one(state, shape)
    root = math.sqrt(shape - 0.5) + 0.5 * _gamma_deviate(state, shape)
    return scale * (root * root)


@inline_step
def _mean_square(state: Array, df: float) -> float:
    return 1.0 if math.isinf(df) else _gamma(state, df / 2, 2.0) / df


@inline_step
def _beta_above_one(state: Array, a: float, b: float) -> float:
    """Cheng (1978), algorithm BB, for 1 < a <= b: the w of the variate w / (b + w)."""
    total = a + b
    spread = math.sqrt((total - 2) / (2 * a * b - total))
    while True:
        u = uniform(state)
        z = u * u * uniform(state)
        v = spread * math.log(u / (1 - u))
        w = min(a * math.exp(v), _LARGEST)
        r = (a + 1 / spread) * v - _LOG_4
        s = a + r - w
        if s + 2.609438 >= 5 * z or s > math.log(z):
            return w
        if not r + total * math.log(total / (b + w)) < math.log(z):
            return w


@step
def _beta_up_to_one(state: Array, a: float, b: float) -> float:
    """Cheng (1978), algorithm BC, for a <= 1 and a <= b: the w of the variate a / (a + w)."""
    total, delta = a + b, 1 + b - a
    low_limit = delta * (0.0138889 + 0.0416667 * a) / (b / a - 0.777778)
    high_limit = 0.25 + (0.5 + 0.25 / delta) * a
    while True:
        u = uniform(state)
        second = uniform(state)
        z = u * u * second
        if u < 0.5 and 0.25 * second + z - u * second >= low_limit:
            continue
        is_sure = u >= 0.5 and z <= 0.25
        if u >= 0.5 and not is_sure and z >= high_limit:
            continue
        v = 1 / a * math.log(u / (1 - u))
        w = min(b * math.exp(v), _LARGEST)
        if is_sure or total * (math.log(total / (a + w)) + v) - _LOG_4 >= math.log(z):
            return w


@inline_step
def _beta(state: Array, first: float, second: float) -> float:
    a, b = min(first, second), max(first, second)
    if math.isinf(a):
        return 0.5
    if b == 0:
        return 0.0 if uniform(state) < 0.5 else 1.0
    if a == 0 or math.isinf(b):
        return 1.0 if first > second else 0.0
    if a > 1:
        w = _beta_above_one(state, a, b)
        return (w if first <= second else b) / (b + w)
    w = _beta_up_to_one(state, a, b)
    return (a if first <= second else w) / (a + w)


@serial_loop
def fill_gammas(shapes: Floats, scales: Floats, state: Array, out: Floats) -> None:
    """Gamma variates."""
    for i in range(out.size):
        out[i] = _gamma(state, _at(shapes, i), _at(scales, i))


@serial_loop
def fill_betas(firsts: Floats, seconds: Floats, state: Array, out: Floats) -> None:
    """Beta variates, with these two shapes."""
    for i in range(out.size):
        out[i] = _beta(state, _at(firsts, i), _at(seconds, i))


@serial_loop
def fill_chi_squares(dfs: Floats, ncps: Floats, state: Array, out: Floats) -> None:
    """Noncentral chi-squares, which have 2 Poisson(ncp / 2) further degrees of freedom."""
    for i in range(out.size):
        further = _gamma(state, float(poisson(state, _at(ncps, i) / 2)), 2.0)
        out[i] = further + _gamma(state, _at(dfs, i) / 2, 2.0)


@serial_loop
def fill_students(dfs: Floats, state: Array, out: Floats) -> None:
    """Variates of Student's t."""
    for i in range(out.size):
        z = normal(state)
        out[i] = z / math.sqrt(_mean_square(state, _at(dfs, i)))


@serial_loop
def fill_variance_ratios(above: Floats, below: Floats, state: Array, out: Floats) -> None:
    """Variates of F, with these degrees of freedom."""
    for i in range(out.size):
        numerator = _mean_square(state, _at(above, i))
        out[i] = numerator / _mean_square(state, _at(below, i))


@serial_loop
def fill_negative_binomials(shapes: Floats, scales: Floats, state: Array, out: Ints) -> None:
    """Poisson variates with gamma means."""
    for i in range(out.size):
        out[i] = poisson(state, _gamma(state, _at(shapes, i), _at(scales, i)))


@serial_loop
def fill_failures(chances: Floats, state: Array, out: Ints) -> None:
    """Geometric variates whose chance of success may vary."""
    for i in range(out.size):
        out[i] = geometric(state, _at(chances, i))


@serial_loop
def fill_multinomials(size: int, chances: Floats, state: Array, left: Floats, out: Ints) -> float:
    """A row of counts for each draw. A class takes each trial that is `left` with its chance.

    Returns the farthest test from a binomial's mode.
    """
    farthest = 0.0
    for row in range(len(out)):
        left[0] = size
        for k in range(chances.size):
            distance = _binomials(left, chances[k : k + 1], state, out[row, k : k + 1])
            farthest = max(farthest, distance)
            left[0] -= out[row, k]
    return farthest
