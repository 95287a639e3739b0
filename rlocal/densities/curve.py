"""The points at which to draw a curve that an even grid is too coarse for."""

import numpy as np

from rlocal._engine.kernel_sums.unique_points import UniquePoints
from rlocal._support.arrays import Floats, ranges
from rlocal._support.limits import check_size

MOST_POINTS = 2**24
NEAR = 12  # bandwidths, beyond which a kernel with long tails needs few points
TOLERATED = 0.035  # the error of a binned curve, as a proportion of its peak or of its area


def refined_points(points: Floats, data: UniquePoints, radius: float, step: float) -> Floats:
    """Points at most `step` apart within `radius` of the data, and the original ones in between."""
    low, high = points[0], points[-1]
    step = min(step, points[1] - low or step)
    starts, stops = data.intervals(radius)
    starts, stops = np.maximum(starts, low), np.minimum(stops, high)
    counts = np.maximum(np.floor((stops - starts) / step) + 1, 0).astype(np.int64)
    remedy = "Give a larger bandwidth, or fix the number of points"
    check_size(counts.sum(), "Drawing these data takes {} points", remedy, MOST_POINTS)
    close = np.repeat(starts, counts) + step * ranges(0 * counts, counts)
    between = np.searchsorted(starts, points, side="right") == np.searchsorted(stops, points)
    return np.unique(np.concatenate([close, points[between], [low, high]]))
