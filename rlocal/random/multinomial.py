"""The binomial chances that make up a multinomial draw.

R keeps their running total in the x87's 64 binary digits, and its draws depend on that rounding:
a chance just above one half is drawn from the other tail. Whole numbers give the same digits here
on every processor.
"""

import math

import numpy as np

from rlocal._support.arrays import Floats

_DIGITS = 64


def conditional_chances(weights: Floats) -> Floats:
    """Each class's chance, given that a trial is in none of the earlier classes."""
    weights = np.ldexp(weights, -np.frexp(weights.max())[1])  # so that the sum cannot overflow
    ratios = [p.as_integer_ratio() for p in (weights / np.cumsum(weights)[-1]).tolist()]
    unit = max(below for _, below in ratios)
    masses = [above * (unit // below) for above, below in ratios]
    total = 0
    for mass in masses:
        total = _rounded(total + mass)
    chances = np.ones(len(masses))
    for k, mass in enumerate(masses[:-1]):
        if mass >= total:
            break
        shift = total.bit_length() - mass.bit_length() + _DIGITS + 2
        quotient, remainder = divmod(mass << shift, total)
        chances[k] = math.ldexp(_rounded(quotient | (remainder > 0)), -shift)
        total = _rounded(total - mass)
    return chances


def _rounded(value: int) -> int:
    """To 64 binary digits, with halves going to the even neighbour."""
    spare = value.bit_length() - _DIGITS
    if spare <= 0:
        return value
    return (value + (1 << spare - 1) - 1 + (value >> spare & 1)) >> spare << spare
