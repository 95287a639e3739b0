"""Arithmetic on whole vectors, written so that it vectorises."""

import math

import numpy as np

from rlocal._loops.compiler import fused_step, summing_step
from rlocal._support.arrays import Floats

_LOG2_E = 1 / math.log(2)
_LOG_2_HIGH, _LOG_2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest integer in the lowest bits
_TAYLOR = np.array([1 / math.factorial(power) for power in range(13)])
LARGEST_DECAY = 708.0


@fused_step
def decay(values: Floats, shift: float) -> None:
    """Replace each value v, which is at least `shift`, by exp(shift - v).

    The library's exp cannot be vectorised. This one splits off a power of two and sums a Taylor
    series for the rest, with a relative error under 1e-15.
    """
    for i in range(values.size):
        excess = values[i] - shift
        exponent = -min(excess, LARGEST_DECAY)
        rounded = exponent * _LOG2_E + _ROUNDER
        twos = rounded - _ROUNDER
        rest = exponent - twos * _LOG_2_HIGH - twos * _LOG_2_LOW
        # Three short chains run side by side, where Horner's rule would wait on one long one.
        c, square = _TAYLOR, rest * rest
        fourth = square * square
        low = (c[0] + c[1] * rest) + square * (c[2] + c[3] * rest)
        middle = (c[4] + c[5] * rest) + square * (c[6] + c[7] * rest)
        high = (c[8] + c[9] * rest) + square * (c[10] + c[11] * rest + c[12] * square)
        series = low + fourth * (middle + fourth * high)
        power_of_two = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
        values[i] = series * power_of_two if excess < LARGEST_DECAY else 0.0


@summing_step
def dot(a: Floats, b: Floats) -> float:
    """The sum of products, over the length of `a`."""
    total = 0.0
    for i in range(a.size):
        total += a[i] * b[i]
    return total
