"""A kernel regression's mean and standard error at some rows."""

from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Floats, blocks
from rlocal._support.messages import counted
from rlocal.bandwidth.regression_cv import regression_request
from rlocal.bandwidth.regressors import RegressionData
from rlocal.columns.duplicates import distinct_rows
from rlocal.formula.blueprint import Rows
from rlocal.kernel_sums.exact import kernel_moments
from rlocal.kernel_sums.local_fit import UNDERFLOW, LocalFit
from rlocal.kernel_sums.sites import Moments
from rlocal.kernels import GAUSSIAN

_BLOCK_CELLS = 2**24


class Estimates(NamedTuple):
    """The fit and its standard error, NaN at incomplete rows; and any departures from np."""

    mean: Floats
    error: Floats
    departures: tuple[str, ...]


def estimate(data: RegressionData, bws: Floats, is_linear: bool, rows: Rows) -> Estimates:
    """Fit at each of `rows`."""
    complete, results = rows.complete(), np.full((4, len(rows)), np.nan)
    if complete.any():
        points = data.points([column.take(complete) for column in rows.predictors])
        groups, first = distinct_rows(list(points.T))
        size = _BLOCK_CELLS // (points.shape[1] + 3) ** 2
        parts = [
            _at(data, bws, is_linear, points[first[part]]) for part in blocks(first.size, size)
        ]
        results[:, complete] = np.hstack(parts)[:, groups]
    mean, error, is_far, is_singular = results
    departures = []
    if n_far := int(np.nansum(is_far)):
        departures.append(
            f"At {counted(n_far, 'row')}, far from all the data, np's weights underflow and it "
            "returns 0. rlocal returns the nearest responses' value, with an infinite error."
        )
    if n_singular := int(np.nansum(is_singular)):
        departures.append(
            f"At {counted(n_singular, 'row')}, the nearby data hardly determine a local slope, and "
            "np returns a biased value or rounding noise. rlocal finds the slope if there is one, "
            "and otherwise leaves it out."
        )
    return Estimates(mean, error, tuple(departures))


def _at(data: RegressionData, bws: Floats, is_linear: bool, points: Floats) -> Floats:
    request = regression_request(data, is_linear, points)
    y, n_fitting = len(request.features), len(request.pairs)
    request = request._replace(
        features=np.vstack([request.features, data.scatter / data.sites.counts]),
        pairs=np.vstack([request.pairs, [y, y], [0, y + 1]]),
    )
    # Whether a line is determined can hang on the very smallest weights.
    moments = kernel_moments(data.sites, data.rates(bws), request, cutoff=-UNDERFLOW)
    log_scales, origins, sums = moments
    total, is_far = sums[:, 0], log_scales < UNDERFLOW
    fit = LocalFit(Moments(log_scales, origins, sums[:, :n_fitting]), points[:, : y - 1], is_far)

    between = sums[:, -2] / total - (sums[:, y] / total) ** 2
    variance = np.maximum(between + sums[:, -1] / total + origins[:, y], 0)
    log_peak = sum(
        regressor.log_peak(bw) for regressor, bw in zip(data.regressors, bws, strict=True)
    )
    error = np.sqrt(variance * GAUSSIAN.roughness**data.sites.n_numeric / total)
    error *= np.exp(-(np.maximum(log_scales, UNDERFLOW) + log_peak) / 2)
    error[is_far] = np.inf
    return np.array([fit.mean + data.level, error, is_far, fit.delicate & ~is_far])
