"""The kernel-weighted sums from which `kernel_regression` computes its estimates."""

from typing import NamedTuple

import numpy as np

from rlocal._engine.kernel_sums.direct import dense_weights
from rlocal._engine.kernel_sums.exact import kernel_moments
from rlocal._engine.kernel_sums.local_fit import UNDERFLOW, regression_pairs
from rlocal._engine.kernel_sums.unique_points import Moments, ProductKernel, Request
from rlocal._support.arrays import Bools, Floats
from rlocal.bandwidths.kernel_data import RegressionData

_NARROWER = 100  # times the precision, so that the nearest rows outweigh the rest
ALL_WEIGHTS = -UNDERFLOW  # a cutoff: whether a line is determined can hang on the very smallest


class LocalSums(NamedTuple):
    """`is_empty` marks queries with no data in a bounded kernel. `is_far` adds underflow."""

    moments: Moments
    is_empty: Bools
    is_far: Bools


def regression_request(data: RegressionData, degree: int, queries: Floats) -> Request:
    """The sums that a fit at `queries` needs."""
    n_slopes = data.unique.n_numeric * degree
    features = np.vstack([data.unique.columns[:n_slopes], data.means])
    return Request(features, regression_pairs(n_slopes), queries, np.full(len(queries), -1))


def local_sums(
    data: RegressionData, kernel: ProductKernel, request: Request, cutoff: float
) -> LocalSums:
    """The requested sums. A query with an empty window gets a narrow Gaussian's instead."""
    moments = kernel_moments(data.unique, kernel, request, cutoff)
    moments.log_scales[moments.sums[:, 0] == 0] = -np.inf
    is_empty = np.isinf(moments.log_scales)
    is_far = moments.log_scales < UNDERFLOW
    if data.numeric and is_empty.any():
        at = np.flatnonzero(is_empty)
        again = kernel_moments(data.unique, _narrow(data, kernel.only(at)), request.only(at))
        moments.put(at, again)
    return LocalSums(moments, is_empty, is_far)


def _narrow(data: RegressionData, kernel: ProductKernel) -> ProductKernel:
    q = len(data.numeric)
    precisions = kernel.precisions * np.where(np.arange(len(data.kernels)) < q, _NARROWER, 1)
    return kernel._replace(precisions=precisions, polynomials=((),) * q + kernel.polynomials[q:])


def sums_with_variance(
    data: RegressionData, kernel: ProductKernel, degree: int, queries: Floats
) -> tuple[LocalSums, Floats]:
    """The sums of a fit, and the response's weighted variance at each query."""
    request = regression_request(data, degree, queries)
    y, n_pairs = len(request.features), len(request.pairs)
    request = request._replace(
        features=np.vstack([request.features, data.scatter / data.unique.counts]),
        pairs=np.vstack([request.pairs, [y, y], [0, y + 1]]),
    )
    (log_scales, origins, sums), is_empty, is_far = local_sums(data, kernel, request, ALL_WEIGHTS)
    total = sums[:, 0]
    # That between the unique points' means, and then that among the rows at each.
    between = sums[:, -2] / total - (sums[:, y] / total) ** 2
    variance = np.maximum(between + sums[:, -1] / total + origins[:, y], 0)
    return LocalSums(Moments(log_scales, origins, sums[:, :n_pairs]), is_empty, is_far), variance


def kernel_weights(data: RegressionData, kernel: ProductKernel, request: Request) -> Floats:
    """The weights in `local_sums`, with a column for each unique point. Each row sums to 1."""
    totals = Request.of_totals(data.unique, request.queries)._replace(own=request.own)
    weights = dense_weights(data.unique, kernel, totals, ALL_WEIGHTS)
    empty = np.flatnonzero(~weights.any(axis=1))
    if empty.size:
        narrow = _narrow(data, kernel.only(empty))
        weights[empty] = dense_weights(data.unique, narrow, totals.only(empty), ALL_WEIGHTS)
    return weights / weights.sum(axis=1, keepdims=True)


def derivative_sums(
    data: RegressionData, kernel: ProductKernel, j: int, queries: Floats, means: Floats
) -> tuple[Floats, Floats]:
    """The sum of dK_i/dx_j (y_i - mean) at each query, and the log of a factor that it lacks.

    The derivative is twice the precision times X_ij - x_j, times the weight itself for the
    Gaussian kernel, and times the weight without its parabola for Epanechnikov's.
    """
    polynomials = list(kernel.polynomials)
    polynomials[j] = polynomials[j][:1]
    x, at = data.unique.columns[j], queries[:, j]
    squares = np.ones(x.size)
    if kernel.inverse_widths is not None:
        squares = kernel.inverse_widths[j] ** 2
        x, at = x - x[0], at - x[0]
    features = np.array([data.means, x * squares, squares])
    pairs = np.array([(0, 0), (0, 1), (0, 2), (0, 3), (1, 2), (1, 3)])
    request = Request(features, pairs, queries, np.full(len(queries), -1))
    log_scales, origins, sums = kernel_moments(
        data.unique, kernel._replace(polynomials=tuple(polynomials)), request
    )
    total, of_y, of_x, of_squares, with_x, with_squares = sums.T
    excess = means - origins[:, 0]
    products = with_x - excess * of_x - at * (with_squares - excess * of_squares)
    products += (origins[:, 1] - at * origins[:, 2]) * (of_y - excess * total)
    return 2 * kernel.precisions[..., j] * products, log_scales
