"""R's mean and variance to the last bit, whatever the platform's long double."""

import math
from fractions import Fraction

from rlocal._support.arrays import Floats


def mean_as_in_r(x: Floats) -> float:
    """That of no values is NaN."""
    from rlocal._engine.loops.exact_sums import exact_sum

    return _rounded_once(exact_sum(x), x.size)


def variance_as_in_r(x: Floats, mean: float) -> float:
    """That of fewer than two values is NaN."""
    from rlocal._engine.loops.exact_sums import extended_sum_of_squares

    return _rounded_once(extended_sum_of_squares(x, mean), x.size - 1)


def _rounded_once(parts: tuple[float, float], divisor: int) -> float:
    if divisor < 1 or not math.isfinite(sum(parts)):
        return math.nan
    return float(sum(map(Fraction, parts)) / divisor)
