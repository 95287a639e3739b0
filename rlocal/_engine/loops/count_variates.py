"""Poisson and binomial variates, by the published algorithms that R uses.

For many draws from one distribution, a `guide` holds the outcome that each run of uniforms leads
to, or -1 if they differ. That spares most of the work, and changes no draw.
"""

import math

import numpy as np

from rlocal._engine.loops.compiler import inline_step, serial_loop, step
from rlocal._engine.loops.continuous_variates import exponential, normal, normal_quantile
from rlocal._engine.loops.twister import next_word, uniform
from rlocal._support.arrays import Array, Floats, Ints

_NORMAL_PEAK = 1 / math.sqrt(2 * math.pi)
_NEAR = 20  # counts from the mode, within which a binomial probability is multiplied out
_FACTORIALS = np.array([float(math.factorial(k)) for k in range(10)])
# Ahrens and Dieter's polynomial for (log(1 + v) - v) / v**2, highest power first.
_LOG_SERIES = np.array(
    [0.1250060, -0.1384794, 0.1421878, -0.1661269, 0.2001178, -0.2500068, 0.3333333, -0.5]
)


@inline_step
def _guided(guide: Ints, state: Array) -> int:
    return guide[next_word(state) * guide.size >> 32]


@inline_step
def _poisson_quantile(target: float, mean: float) -> int:
    """Or -1, if that is so far out that the uniform is drawn again."""
    term = cumulative = math.exp(-mean)
    for count in range(36):
        if target <= cumulative:
            return count
        term *= mean / (count + 1)
        cumulative += term
    return -1


@step
def _poisson_against_normal(count: float, mean: float) -> tuple[float, float]:
    """Procedure F: the Poisson probability of `count`, and its discrete normal counterpart."""
    difference, sd = mean - count, math.sqrt(mean)
    if count < 10:
        poisson = math.exp(-mean) * mean**count / _FACTORIALS[int(count)]
    else:
        stirling = 1 / (12 * count)
        stirling -= 4.8 * stirling * stirling * stirling
        v = difference / count
        if abs(v) <= 0.25:
            series = 0.0
            for coefficient in _LOG_SERIES:
                series = series * v + coefficient
            exponent = count * v * v * series
        else:
            exponent = count * math.log(1 + v) - difference
        poisson = math.exp(exponent - stirling) * _NORMAL_PEAK / math.sqrt(count)
    b1 = 1 / (24 * mean)
    b2 = 0.3 * b1 * b1
    c3 = b1 * b2 / 7
    c2, c1, c0 = b2 - 15 * c3, b1 - 6 * b2 + 45 * c3, 1 - b1 + 3 * b2 - 15 * c3
    z = (0.5 - difference) / sd
    z2 = z * z
    correction = ((c3 * z2 + c2) * z2 + c1) * z2 + c0
    return poisson, math.exp(-0.5 * z2) * _NORMAL_PEAK / sd * correction


@inline_step
def _poisson_from_normal(state: Array, mean: float, count: float) -> int:
    """Ahrens and Dieter (1982), algorithm PD: a normal draw's `count`, corrected now and then."""
    if count >= np.floor(mean - 1.1484):
        return int(count)
    u, difference = uniform(state) if count >= 0 else 0.0, mean - count
    if 6 * mean * mean * u >= difference * difference * difference:
        return int(count)
    return _unsqueezed_poisson(state, mean, count, u)


@step
def _unsqueezed_poisson(state: Array, mean: float, count: float, u: float) -> int:
    sd = math.sqrt(mean)
    if count >= 0:
        poisson, discrete_normal = _poisson_against_normal(count, mean)
        if discrete_normal * (1 - u) <= poisson:
            return int(count)
    while True:
        spread = exponential(state)
        u = 2 * uniform(state) - 1
        laplace = 1.8 + math.copysign(spread, u)
        if laplace > -0.6744:
            count = np.floor(mean + sd * laplace)
            poisson, discrete_normal = _poisson_against_normal(count, mean)
            if 0.1069 / mean * abs(u) <= (poisson - discrete_normal) * math.exp(spread):
                return int(count)


@inline_step
def poisson(state: Array, mean: float) -> int:
    """A Poisson variate."""
    if mean >= 10:
        return _poisson_from_normal(state, mean, np.floor(mean + math.sqrt(mean) * normal(state)))
    count = -1 if mean > 0 else 0
    while count < 0:
        count = _poisson_quantile(uniform(state), mean)
    return count


@serial_loop
def fill_poissons(means: Floats, state: Array, out: Ints) -> None:
    """Poisson variates, with one mean or one for each."""
    for i in range(out.size):
        out[i] = poisson(state, means[i if means.size > 1 else 0])


@serial_loop
def fill_guided_poissons(mean: float, state: Array, guide: Ints, out: Ints) -> None:
    """The same for one positive mean."""
    sd, width = math.sqrt(mean), 1 / guide.size
    guide[0] = guide[-1] = -1
    for run in range(1, guide.size - 1):
        low, high = run * width - 1e-9, (run + 1) * width + 1e-9
        if mean >= 10:
            first, last = (
                int(mean + sd * normal_quantile(low)),
                int(mean + sd * normal_quantile(high)),
            )
        else:
            first, last = _poisson_quantile(low, mean), _poisson_quantile(high, mean)
        guide[run] = first if first == last and (first > 0 or mean < 10) else -1
    for i in range(out.size):
        count = _guided(guide, state)
        if count < 0:
            count = poisson(state, mean)
        elif mean >= 10:
            uniform(state)
            uniform(state)
            count = _poisson_from_normal(state, mean, float(count))
        else:
            uniform(state)
        out[i] = count


@inline_step
def _binomial_quantile(rest: float, n: float, p: float) -> int:
    """Or -1, likewise."""
    odds, term = p / (1 - p), (1 - p) ** n
    for count in range(111):
        if rest < term:
            return count
        rest -= term
        term *= odds * (n + 1) / (count + 1) - odds
    return -1


@inline_step
def _binomial_by_inversion(state: Array, n: float, p: float) -> float:
    count = -1
    while count < 0:
        count = _binomial_quantile(uniform(state), n, p)
    return float(count)


@step
def _stirling_remainder(x: float) -> float:
    square = x * x
    return (13860 - (462 - (132 - (99 - 140 / square) / square) / square) / square) / x / 166320


@inline_step
def _of_mode(count: float, n: float, p: float, mode: float) -> float:
    """The probability of `count`, as a fraction of the mode's."""
    odds = p / (1 - p)
    ratio, top = 1.0, odds * (n + 1)
    for i in range(int(min(count, mode)) + 1, int(max(count, mode)) + 1):
        ratio *= top / i - odds
    return ratio if count >= mode else 1 / ratio


@step
def _under_binomial(count: float, height: float, n: float, p: float, mode: float) -> bool:
    """Whether `height` is below that fraction."""
    odds, variance, distance = p / (1 - p), n * p * (1 - p), abs(count - mode)
    if distance <= _NEAR or distance >= variance / 2 - 1:
        return height <= _of_mode(count, n, p, mode)
    margin = distance / variance * ((distance * (distance / 3 + 0.625) + 1 / 6) / variance + 0.5)
    normal_log, log_height = -distance * distance / (2 * variance), math.log(height)
    if abs(log_height - normal_log) > margin:
        return log_height < normal_log
    successes, failures = count + 1, n - count + 1
    modal_successes, modal_failures = mode + 1, n - mode + 1
    return log_height <= (
        (mode + 0.5) * math.log(modal_successes / successes)
        + (n - mode + 0.5) * math.log(modal_failures / failures)
        + (count - mode) * math.log(failures * odds / successes)
        + _stirling_remainder(modal_successes)
        + _stirling_remainder(modal_failures)
        + _stirling_remainder(successes)
        + _stirling_remainder(failures)
    )


@step
def _envelope(n: float, p: float) -> tuple[float, ...]:
    """A triangle, two parallelograms and two exponential tails over the binomial distribution."""
    q, peak = 1 - p, n * p + p
    mode = np.floor(peak)
    triangle = np.floor(2.195 * math.sqrt(n * p * q) - 4.6 * q) + 0.5
    left, right = mode + 0.5 - triangle, mode + 0.5 + triangle
    lift = 0.134 + 20.5 / (15.3 + mode)
    left_slope, right_slope = (peak - left) / (peak - left * p), (right - peak) / (right * q)
    left_rate, right_rate = left_slope * (1 + left_slope / 2), right_slope * (1 + right_slope / 2)
    body = triangle * (1 + 2 * lift)
    with_left_tail = body + lift / left_rate
    area = with_left_tail + lift / right_rate
    return mode, triangle, lift, left_rate, right_rate, body, with_left_tail, area


@inline_step
def _binomial_by_rejection(
    state: Array, n: float, p: float, envelope: tuple[float, ...], near: Floats
) -> tuple[float, float]:
    """Kachitvichyanukul and Schmeiser (1988), algorithm BTPE.

    `near` may hold `_of_mode` for the counts within 20 of the mode.
    Returns the count, and the greatest distance from the mode at which a proposal was tested.
    """
    mode, triangle, lift, left_rate, right_rate, body, with_left_tail, area = envelope
    left, centre, right, farthest = mode + 0.5 - triangle, mode + 0.5, mode + 0.5 + triangle, 0.0
    while True:
        region = uniform(state) * area
        height = uniform(state)
        if region <= triangle:
            return np.floor(centre - triangle * height + region), farthest
        if region <= body:
            x = left + (region - triangle) / lift
            height = height * lift + 1 - abs(centre - x) / triangle
        elif region <= with_left_tail:
            x = np.trunc(left + math.log(height) / left_rate)
            height *= (region - body) * left_rate
        else:
            x = right - math.log(height) / right_rate
            height *= (region - with_left_tail) * right_rate
        count = np.floor(x)
        if 0 < height <= 1 and 0 <= count <= n:
            farthest = max(farthest, abs(count - mode))
            if near.size and abs(count - mode) <= _NEAR:
                if height <= near[int(count - mode) + _NEAR]:
                    return count, farthest
            elif _under_binomial(count, height, n, p, mode):
                return count, farthest


@serial_loop
def fill_binomials(sizes: Floats, probabilities: Floats, state: Array, out: Ints) -> float:
    """Binomial variates, likewise. Returns the farthest test from a mode."""
    farthest, known = 0.0, (100.0, 0.5)
    envelope = _envelope(*known)
    for i in range(out.size):
        chance = probabilities[i if probabilities.size > 1 else 0]
        n, p = sizes[i if sizes.size > 1 else 0], min(chance, 1 - chance)
        if n * p >= 30:
            if n != known[0] or p != known[1]:
                known, envelope = (n, p), _envelope(n, p)
            count, distance = _binomial_by_rejection(state, n, p, envelope, sizes[:0])
            farthest = max(farthest, distance)
        else:
            count = _binomial_by_inversion(state, n, p) if n * p > 0 else 0.0
        out[i] = n - count if chance > 0.5 else count
    return farthest


@serial_loop
def fill_guided_binomials(
    n: float, chance: float, state: Array, guide: Ints, near: Floats, out: Ints
) -> float:
    """The same for one distribution that is not constant. `near` has room for 41 values."""
    p, farthest = min(chance, 1 - chance), 0.0
    if n * p >= 30:
        envelope = _envelope(n, p)
        for k in range(near.size):
            near[k] = _of_mode(envelope[0] + k - _NEAR, n, p, envelope[0])
        for i in range(out.size):
            count, distance = _binomial_by_rejection(state, n, p, envelope, near)
            out[i] = n - count if chance > 0.5 else count
            farthest = max(farthest, distance)
        return farthest
    last = 0
    for run in range(guide.size):
        first, last = last, _binomial_quantile((run + 1) / guide.size, n, p)
        guide[run] = first if first == last and run else -1
    for i in range(out.size):
        count = 1.0 * _guided(guide, state)
        if count < 0:
            count = _binomial_by_inversion(state, n, p)
        else:
            uniform(state)
        out[i] = n - count if chance > 0.5 else count
    return farthest


@inline_step
def geometric(state: Array, p: float) -> int:
    """Failures before a success, as a Poisson variate with an exponential mean (Devroye 1986)."""
    return poisson(state, exponential(state) * ((1 - p) / p))


@serial_loop
def fill_geometrics(p: float, state: Array, out: Ints) -> None:
    """Geometric variates with one chance of success."""
    for i in range(out.size):
        out[i] = geometric(state, p)
