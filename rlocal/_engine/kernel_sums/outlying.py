"""Points with outlying features, such as a response of 99999999, which are summed on their own.

A sum may drop weights that are negligible beside its total. Times such a feature, they are not.
"""

import numpy as np

from rlocal._engine.kernel_sums.unique_points import Moments, Request, UniquePoints
from rlocal._support.arrays import Bools, Floats, Ints

_MOST_DEVIATIONS = 100
_SAMPLE = 500


def has_outlying_feature(points: UniquePoints, request: Request) -> Bools:
    """Which points have one, unless most do. A variable's own outliers get no weight anyway."""
    is_outlying = np.zeros(len(points), bool)
    for feature in request.features:
        if any(np.array_equal(feature, column) for column in points.columns):
            continue
        deviations = abs(feature - _rough_median(feature))
        if deviations.any():
            is_outlying |= deviations > _MOST_DEVIATIONS * _rough_median(deviations[deviations > 0])
        if 2 * np.count_nonzero(is_outlying) > len(points):
            return np.zeros(len(points), bool)
    return is_outlying


def _rough_median(values: Floats) -> float:
    sample = values[:: values.size // _SAMPLE + 1]
    return float(np.sort(sample)[(sample.size - 1) // 2])


def added(first: Moments, second: Moments, pairs: Ints) -> Moments:
    """The sums over two sets of points, measured from the origins of the one with more weight."""
    log_scales = np.maximum(first.log_scales, second.log_scales)
    finite = np.where(np.isfinite(log_scales), log_scales, 0)
    sums = [part.sums * np.exp(part.log_scales - finite)[:, None] for part in (first, second)]
    is_first = sums[0][:, :1] >= sums[1][:, :1]
    origins = np.where(is_first, first.origins, second.origins)
    lighter = np.where(is_first, sums[1], sums[0])
    shifts = np.where(is_first, second.origins, first.origins) - origins
    shifts[lighter[:, 0] == 0] = 0
    total = sums[0] + sums[1]
    column_of = {b: at for at, (a, b) in enumerate(pairs.tolist()) if not a}
    for at, (a, b) in enumerate(pairs.tolist()):
        if b:
            total[:, at] += shifts[:, b - 1] * lighter[:, column_of[a]]
        if a:
            moved = lighter[:, column_of[b]] + shifts[:, b - 1] * lighter[:, 0]
            total[:, at] += shifts[:, a - 1] * moved
    return Moments(log_scales, origins, total)
