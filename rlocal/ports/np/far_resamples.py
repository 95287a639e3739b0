"""The points at which np's bootstrap has replicates of 0, because no drawn row has any weight."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlocal._engine.kernel_sums.direct import dense_weights
from rlocal._engine.kernel_sums.exact import log_total_weight
from rlocal._engine.kernel_sums.local_fit import UNDERFLOW
from rlocal._engine.kernel_sums.unique_points import Request
from rlocal._support.arrays import Bools, Floats, blocks
from rlocal._support.messages import counted
from rlocal.bandwidths.kernel_data import KernelData
from rlocal.densities.conditional_models import ConditionalModel
from rlocal.densities.kernel_density import KernelDensity
from rlocal.frames.rows import Rows
from rlocal.regression.kernel_model import KernelRegressionModel
from rlocal.regression.kernel_regression import KernelRegression

_BLOCK_CELLS = 2**20
_ALWAYS_DRAWN = 25  # a resample lacks all of so many rows once in 10¹¹


def about_far_resamples(model: Any, rows: Rows, resample: Callable[[Any], Floats]) -> list[str]:
    """The departure, where `resample` gives the replicates of a function of drawn positions."""
    estimate: KernelRegression | KernelDensity
    if isinstance(model, KernelRegressionModel):
        estimate, x = model.estimator, rows.matrix()
    elif isinstance(model, ConditionalModel) and model.estimator.data.has_regressors:
        estimate, x = model.estimator.marginal, model.regressors_of(rows)
    else:
        return []
    data = estimate.data
    parts = [data.coordinates(x[part].T) for part in blocks(len(x), _BLOCK_CELLS // data.n)]
    is_near = np.vstack([_few_near_rows(data, estimate.bandwidths, part) for part in parts])
    if not is_near.size:
        return []
    is_lost = resample(lambda drawn: 1.0 * ~is_near[:, drawn].any(axis=1))
    if not (count := int(is_lost.any(axis=0).sum())):
        return []
    return [
        f"At {counted(count, 'point')}, some resamples have no row near enough to have weight, and "
        "np counts their estimates as 0, which distorts its errors. rlocal uses their nearest "
        "rows, or leaves them out."
    ]


def _few_near_rows(data: KernelData, bandwidths: Floats, points: Floats) -> Bools:
    """For each point at which only a few rows have weight, which rows those are."""
    kernel = data.product_kernel(data.precisions(bandwidths), points)
    request = Request.of_totals(data.unique, points)
    weights = abs(dense_weights(data.unique, kernel, request, -UNDERFLOW))
    log_totals = log_total_weight(data.unique, kernel, request)
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(weights / weights.sum(axis=1, keepdims=True)) + log_totals[:, None]
    is_near = (logs >= UNDERFLOW)[:, data.point_of]
    return is_near[is_near.any(axis=1) & (is_near.sum(axis=1) < _ALWAYS_DRAWN)]
