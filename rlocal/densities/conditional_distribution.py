r"""The distribution function and the quantiles of a conditional density.

Notes
-----
With the weights :math:`w_i(x)` of `ConditionalDensity`, and the integral :math:`G` of the
responses' kernel,

.. math:: \hat F(y \mid x) = \sum_i w_i(x) G(y, Y_i).

An ordered response's kernel is summed over the integers. Without regressors :math:`w_i = 1 / n`.
The quantile solves :math:`\hat F(q \mid x) = \tau`, and is kept within the observed responses, so
quantiles never cross.

References
----------
- Li, Q. and Racine, J. S. (2008). Nonparametric estimation of conditional CDF and quantile
  functions with mixed categorical and continuous data. *Journal of Business and Economic
  Statistics*, 26, 423-434.
"""

from collections.abc import Iterator

import numpy as np

from rlocal._engine.duplicates import distinct_rows
from rlocal._engine.kernel_sums.unique_points import Request
from rlocal._support.arrays import Bools, Floats, Ints, blocks
from rlocal._support.progress import progress
from rlocal.densities import conditional_panels as panels
from rlocal.densities.conditional_density import ConditionalDensity
from rlocal.densities.distribution import UnivariateDistribution, rising_roots
from rlocal.frames.columns.vectors import LARGEST

_BLOCK_CELLS = 2**18
_NEGLIGIBLE = 1e-18
_TOLERANCE = 1e-5  # bandwidths: a Newton step this small leaves an error near its square
_Z = 1.96


def distribution_function(estimate: ConditionalDensity, points: Floats) -> Floats:
    """F(y | x) at each row (y, x). It is NaN where a value is missing, or no row has weight."""
    data, k = estimate.data, estimate.data.n_responses
    is_usual = data.kernel_order == 2  # otherwise it can leave the range from 0 to 1
    if list(data.unique.kinds) == ["numeric"] and is_usual and data.bwtype == "fixed":
        return UnivariateDistribution(estimate.joint).cdf(points[:, 0])
    is_known = ~np.isnan(points).any(axis=1) & (abs(points[:, k:]) <= LARGEST).all(axis=1)
    distinct, same = _distinct(points[is_known])
    y = [data.kernels[j].coordinates(distinct[:, j]) for j in range(k)]
    found = np.full(len(distinct), np.nan)
    if panels.suits_panels(estimate, len(distinct)):
        found = panels.probabilities(estimate, y[0], distinct[:, k:])
    for at, weights, centres in _mixtures(estimate, distinct[:, k:], np.isnan(found)):
        pairs = [(t[at, None], own) for t, own in zip(y, centres, strict=True)]
        areas = data.areas_below(estimate.precisions, pairs)
        found[at] = np.einsum("qi,qi->q", weights, areas)
    probabilities = np.full(len(points), np.nan)
    probabilities[is_known] = found[same].clip(0, 1) if is_usual else found[same]
    return probabilities


def quantiles(estimate: ConditionalDensity, x: Floats, probabilities: Floats) -> Floats:
    """Those of one numeric response, with a row for each x.

    `probabilities` has a value for each column of the result, or a row of those for each x.
    """
    wanted = np.broadcast_to(probabilities, (len(x), probabilities.shape[-1]))
    cases = np.hstack([x, wanted])
    is_known = (abs(cases) <= LARGEST).all(axis=1)
    distinct, same = _distinct(cases[is_known])
    x, wanted = np.hsplit(distinct, [x.shape[1]])
    found = np.full(wanted.shape, np.nan)
    if panels.suits_panels(estimate, len(x)):
        found = panels.quantiles(estimate, x, wanted)
    for at, weights, (centres,) in _mixtures(estimate, x, np.isnan(found).any(axis=1)):
        for j in range(wanted.shape[1]):
            left = np.isnan(found[at, j])
            found[at[left], j] = _solve(estimate, weights[left], centres, wanted[at[left], j])
    result = np.full((len(cases), wanted.shape[1]), np.nan)
    result[is_known] = found[same]
    return result


def quantile_errors(estimate: ConditionalDensity, x: Floats, tau: float) -> Floats:
    """The standard errors of a quantile: that of F, over the slope of F across its 95% interval."""
    with np.errstate(divide="ignore"):
        errors = np.sqrt(tau * (1 - tau) / estimate.effective_rows(x))
    # At 0 or 1 the quantile would be the extreme of all the responses, however far their x.
    ends = (tau + _Z * np.column_stack([-errors, errors])).clip(tau / 10, 1 - (1 - tau) / 10)
    widths = np.ptp(quantiles(estimate, x, ends), axis=1)
    with np.errstate(invalid="ignore"):
        return np.where(np.isinf(errors), np.inf, errors * widths / np.ptp(ends, axis=1))


def _distinct(rows: Floats) -> tuple[Floats, Ints]:
    if not len(rows):
        return rows, np.empty(0, np.int64)
    same, first = distinct_rows(list(rows.T))
    return rows[first], same


def _mixtures(
    estimate: ConditionalDensity, x: Floats, is_wanted: Bools
) -> Iterator[tuple[Ints, Floats, Floats]]:
    """For some of the x at a time: their positions, and the weights and responses that matter."""
    data = estimate.data
    centres = data.unique.columns[data.of_responses]
    positions = np.flatnonzero(is_wanted)
    with progress(positions.size, "Summing distributions", "row") as bar:
        for at, weights in _weights(estimate, x[positions]):
            matters = ~(weights <= _NEGLIGIBLE).all(axis=0)
            yield positions[at], weights.compress(matters, axis=1), centres[:, matters]
            bar.update(at.size)


def _weights(estimate: ConditionalDensity, x: Floats) -> Iterator[tuple[Ints, Floats]]:
    """The w_i(x), added up at each unique point of the data."""
    data = estimate.data
    counts = data.unique.counts
    size = max(_BLOCK_CELLS // counts.size, 1)
    if not data.has_regressors:
        for block in blocks(len(x), size):
            at = np.arange(len(x))[block]
            yield at, np.tile(counts / data.n, (at.size, 1))
        return
    regressors = data.regressors
    queries = regressors.coordinates(x.T)
    order = np.argsort(queries[:, 0])  # neighbours share the rows that matter
    request = Request.of_totals(regressors.unique, queries[order])
    proportions = counts / regressors.unique.counts[data.regressor_point]
    for block, weights in data.weights_by_block(estimate.precisions, request):
        for part in blocks(len(weights), min(size, 64)):
            yield order[block][part], weights[part][:, data.regressor_point] * proportions


def _solve(estimate: ConditionalDensity, weights: Floats, y: Floats, tau: Floats) -> Floats:
    """Newton's method inside a shrinking bracket, from the weighted quantile of the sorted y."""
    kernel = estimate.joint.kernel
    h = estimate.bandwidths[0] * estimate.data.numeric[0].sd
    least, most = estimate.data.unique.columns[0, [0, -1]]
    below = (weights.cumsum(axis=1)[:, :-1] < tau[:, None]).sum(axis=1)
    is_known = ~np.isnan(weights[:, 0])
    points = np.select([~is_known, tau <= 0, tau >= 1], [np.nan, least, most], y[below])
    active = np.flatnonzero(is_known & (tau > 0) & (tau < 1))

    def excess_and_slope(at: Floats, which: Ints) -> tuple[Floats, Floats]:
        own, z = weights[active[which]], (at[:, None] - y) / h
        excess = np.einsum("qi,qi->q", own, kernel.area_below(z)) - tau[active[which]]
        return excess, np.einsum("qi,qi->q", own, kernel.density(z, 1.0)) / h

    tolerances = h * _TOLERANCE, h * _TOLERANCE**2
    points[active] = rising_roots(excess_and_slope, points[active], kernel.radius * h, *tolerances)
    return points.clip(least, most)
