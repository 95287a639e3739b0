"""Kernel sums by whichever route is quicker.

They are exact to about 1e-9. Only large Gaussian sums in several variables are to 1e-6.
"""

import numpy as np

from rlocal._engine.kernel_sums.boxes import boxed_moments, suits_boxes
from rlocal._engine.kernel_sums.direct import NEGLIGIBLE, direct_moments, points_within
from rlocal._engine.kernel_sums.series import series_moments
from rlocal._engine.kernel_sums.unique_points import Moments, ProductKernel, Request, UniquePoints
from rlocal._support.arrays import Floats

_FEWEST_PAIRS_FOR_SERIES = 500_000
_FEWEST_POINTS_PER_BANDWIDTH, _FEWEST_POINTS_PER_WINDOW = 10, 150


def kernel_moments(
    points: UniquePoints, kernel: ProductKernel, request: Request, cutoff: float = NEGLIGIBLE
) -> Moments:
    """Weighted sums of products of features, at each query. The first pair must be (0, 0)."""
    if suits_boxes(points, kernel, len(request.queries)):
        return boxed_moments(points, kernel, request, cutoff)
    if not _suits_series(points, kernel, len(request.queries)):
        return direct_moments(points, kernel, request, cutoff)
    moments, inaccurate = series_moments(points, kernel, request)
    if inaccurate.any():
        at = np.flatnonzero(inaccurate)
        moments.put(at, direct_moments(points, kernel, request.only(at), cutoff))
    return moments


def _suits_series(points: UniquePoints, kernel: ProductKernel, n_queries: int) -> bool:
    is_large = n_queries >= 64 and n_queries * len(points) >= _FEWEST_PAIRS_FOR_SERIES
    is_univariate = list(points.kinds) == ["numeric"]
    if not (is_large and is_univariate and kernel.is_fixed and kernel.precisions[0]):
        return False
    fewest = _FEWEST_POINTS_PER_WINDOW if kernel.is_bounded else _FEWEST_POINTS_PER_BANDWIDTH
    return points_within(points, kernel.width) >= fewest


def log_total_weight(points: UniquePoints, kernel: ProductKernel, request: Request) -> Floats:
    """The log of each query's total weight, which for Gaussians is finite however far out it is.

    A negative total, which takes a kernel of higher order, counts as 0.
    """
    moments = kernel_moments(points, kernel, request)
    totals = moments.sums[:, 0]
    with np.errstate(divide="ignore"):
        logs = np.log(np.maximum(totals, 0) if kernel.has_profiles else totals)
    logs += moments.log_scales
    return logs


def total_weight(
    points: UniquePoints, kernel: ProductKernel, request: Request, log_factor: Floats | float
) -> Floats:
    """Each query's total weight with its sign, times a factor."""
    moments = kernel_moments(points, kernel, request)
    return moments.sums[:, 0] * np.exp(moments.log_scales + log_factor)
