"""Normal and exponential variates, by the published algorithms that R uses."""

import math
from itertools import accumulate

import numpy as np

from rlocal._engine.loops.compiler import inline_step, serial_loop
from rlocal._engine.loops.lanes import leading_zeros
from rlocal._engine.loops.twister import uniform
from rlocal._support.arrays import Array, Floats

# Wichura (1988), algorithm AS 241. A row is a numerator's and a denominator's coefficient,
# highest power first.
_CENTRE = np.array([
    [2.5090809287301226727e3, 5.2264952788528545610e3],
    [3.3430575583588128105e4, 2.8729085735721942674e4],
    [6.7265770927008700853e4, 3.9307895800092710610e4],
    [4.5921953931549871457e4, 2.1213794301586595867e4],
    [1.3731693765509461125e4, 5.3941960214247511077e3],
    [1.9715909503065514427e3, 6.8718700749205790830e2],
    [1.3314166789178437745e2, 4.2313330701600911252e1],
    [3.3871328727963666080e0, 1.0],
])  # fmt: skip
_TAIL = np.array([
    [7.74545014278341407640e-4, 1.05075007164441684324e-9],
    [2.27238449892691845833e-2, 5.47593808499534494600e-4],
    [2.41780725177450611770e-1, 1.51986665636164571966e-2],
    [1.27045825245236838258e0, 1.48103976427480074590e-1],
    [3.64784832476320460504e0, 6.89767334985100004550e-1],
    [5.76949722146069140550e0, 1.67638483018380384940e0],
    [4.63033784615654529590e0, 2.05319162663775882187e0],
    [1.42343711074968357734e0, 1.0],
])  # fmt: skip
_FAR_TAIL = np.array([
    [2.01033439929228813265e-7, 2.04426310338993978564e-15],
    [2.71155556874348757815e-5, 1.42151175831644588870e-7],
    [1.24266094738807843860e-3, 1.84631831751005468180e-5],
    [2.65321895265761230930e-2, 7.86869131145613259100e-4],
    [2.96560571828504891230e-1, 1.48753612908506148525e-2],
    [1.78482653991729133580e0, 1.36929880922735805310e-1],
    [5.46378491116411436990e0, 5.99832206555887937690e-1],
    [6.65790464350110377720e0, 1.0],
])  # fmt: skip

_LOG_2 = math.log(2)
_MULTIPLES, _POWERS = np.array([*accumulate([_LOG_2] * 33, initial=0.0)]), 2.0 ** np.arange(1, 35)
# Partial sums of exp(log 2) - 1, which reach 1 in double precision.
_THRESHOLDS = np.array([*accumulate(_LOG_2**k / math.factorial(k) for k in range(1, 16)), 1.0])


@inline_step
def _rational(coefficients: Floats, x: float, factor: float) -> float:
    above, below = 0.0, 0.0
    for power in range(len(coefficients)):
        above = above * x + coefficients[power, 0]
        below = below * x + coefficients[power, 1]
    return factor * above / below


@inline_step
def fine_uniform(state: Array) -> float:
    """A probability that is made from two uniforms."""
    return (int(2**27 * uniform(state)) + uniform(state)) / 2**27


@inline_step
def normal(state: Array) -> float:
    """A standard normal, by inversion."""
    return normal_quantile(fine_uniform(state))


@inline_step
def normal_quantile(p: float) -> float:
    """The standard normal's."""
    centred = p - 0.5
    if abs(centred) <= 0.425:
        return _rational(_CENTRE, 0.180625 - centred * centred, centred)
    depth, sign = math.sqrt(-math.log(min(p, 1 - p))), math.copysign(1.0, centred)
    if depth <= 5:
        return _rational(_TAIL, depth - 1.6, sign)
    return _rational(_FAR_TAIL, depth - 5, sign)


@inline_step
def exponential(state: Array) -> float:
    """A standard exponential: Ahrens and Dieter (1972), algorithm SA."""
    fraction = uniform(state)
    doublings = (
        leading_zeros(np.int64(np.ceil(fraction * 2**33)) - 1) - 31
    )  # until it is above 1, less one
    whole, rest = _MULTIPLES[doublings], fraction * _POWERS[doublings] - 1
    if rest <= _LOG_2:
        return whole + rest
    smallest = uniform(state)
    for k in range(1, _THRESHOLDS.size):
        smallest = min(smallest, uniform(state))
        if rest <= _THRESHOLDS[k]:
            break
    return whole + smallest * _LOG_2


@serial_loop
def fill_normals(state: Array, out: Floats) -> None:
    """Successive standard normals."""
    for i in range(out.size):
        out[i] = normal(state)


@serial_loop
def fill_exponentials(state: Array, out: Floats) -> None:
    """Successive standard exponentials."""
    for i in range(out.size):
        out[i] = exponential(state)
