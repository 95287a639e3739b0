r"""Whether the errors of a kernel regression seem to have one variance.

Notes
-----
The residuals are those of a local line, which has no bias at the edges to be taken for a variance.
Each is divided by the standard deviation that it has if the errors' is 1. As in Fligner and
Killeen's test, that of rank r in size gets the score :math:`\Phi^{-1}((1 + r / (n + 1)) / 2)`,
so that heavy tails do no harm. The scores are regressed on a factor's levels, or on a quadratic in
a number's ranks. If the variance is constant, :math:`(n - 1) R^2` is about chi-squared.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats
from rlocal._support.findings import Finding
from rlocal.frames.columns.column import Column
from rlocal.regression.kernel_model import KernelRegressionModel
from rlocal.resampling.gradient_statistic import point_blocks

_LEVEL = 0.05  # for all the regressors together; at 1%, too many mild changes go unseen
_DEGREE = 2
_FEWEST_ROWS = 8
_ROUNDING = 1e-9


@dataclass(frozen=True)
class VaryingVariance(Finding):
    """The spread of the residuals changes with the regressor `name`."""

    name: str


def varying_variance(model: KernelRegressionModel) -> VaryingVariance | None:
    """A finding about the regressor with which the variance changes most clearly, if any."""
    from scipy.special import ndtri

    sizes = abs(_standardised_residuals(model))
    rows = np.flatnonzero(np.isfinite(sizes))
    scale = model.frame.response.values.std()
    sizes = np.round(sizes[rows] / (_ROUNDING * scale))
    if rows.size < _FEWEST_ROWS or not np.ptp(sizes):
        return None
    scores = ndtri((1 + _scaled_ranks(sizes)) / 2)
    scores = (scores - scores.mean()) / scores.std(ddof=1)
    p_values = [_p_value(scores, column.take(rows)) for column in model.frame.predictors]
    if min(p_values) * len(p_values) >= _LEVEL:
        return None
    return VaryingVariance(model.frame.predictors[np.argmin(p_values)].name)


def _standardised_residuals(model: KernelRegressionModel) -> Floats:
    """NaN for a row that the fit passes through whatever its response."""
    line, data = replace(model.estimator, degree=1), model.estimator.data
    counts = data.unique.counts
    fits, variances = np.empty((2, counts.size))
    for block in point_blocks(line):
        weights = line.weights(data.unique.columns.T[block]).of_unique_points()
        fits[block] = weights @ (counts * data.means)
        variances[block] = 1 - 2 * np.diagonal(weights, block.start) + np.square(weights) @ counts
    spreads = np.sqrt(np.where(variances > _ROUNDING, variances, np.nan))
    return (data.y - data.level - fits[data.point_of]) / spreads[data.point_of]


def _scaled_ranks(values: Floats) -> Floats:
    return pd.Series(values).rank().to_numpy() / (values.size + 1)


def _p_value(scores: Floats, column: Column) -> float:
    from scipy.special import chdtrc

    if column.is_factor:
        column = column.without_unused_levels()
        explained = np.square(np.bincount(column.codes, scores)) @ (1 / column.counts)
        rank = len(column.levels)
    else:
        powers = np.vander(_scaled_ranks(column.values) - 0.5, _DEGREE + 1)
        coefficients, _, rank, _ = np.linalg.lstsq(powers, scores, rcond=_ROUNDING)
        explained = np.square(powers @ coefficients).sum()
    return float(chdtrc(rank - 1, explained)) if rank > 1 else 1.0
