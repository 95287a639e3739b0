r"""Predicting each training row from the others, for many k in one search.

Notes
-----
With :math:`\hat y_k^{(-i)}` the k-NN rule without row i, the leave-one-out error is

.. math:: CV(k) = \frac{1}{n} \sum_i L(y_i, \hat y_k^{(-i)}(x_i))

Under a prior or sampling weights, the mean is weighted as the votes are.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Bools, Floats, Ints, blocks
from rlocal.losses.classes import Costs
from rlocal.losses.mean_loss import best_position
from rlocal.losses.numeric import SampleLoss, Squared
from rlocal.neighbors.k_nearest import (
    NeighbourMean,
    NeighbourMinimiser,
    NeighbourRule,
    NeighbourVote,
    weighted_means,
)
from rlocal.neighbors.neighbourhoods import Neighbourhoods, NeighbourhoodSize
from rlocal.neighbors.samples import sample_blocks
from rlocal.neighbors.weighting import KernelWeights, NeighbourWeights, own_weights

_BLOCK_CELLS = 2**18


class ErrorCurve(NamedTuple):
    """Leave-one-out error against k, with its standard error, for the `n` rows with predictions."""

    k: Ints
    error: Floats
    se: Floats
    n: Floats

    @property
    def best(self) -> int:
        """The smallest k with the least error, to rounding, of those that predict the most rows."""
        return int(self.k[best_position(self.error, self.n)])


def error_curve(rule: NeighbourRule, size: NeighbourhoodSize) -> ErrorCurve:
    """CV(k) for each k. Rows without neighbours have no prediction, and do not count."""
    if rule.weights is not None:
        return _weighted_error_curve(rule, rule.weights / rule.weights.mean(), size)
    # A power of two keeps the squares of squared errors in range, and changes no digit.
    unit = 4.0 ** np.frexp(np.ptp(rule.y))[1] if isinstance(rule.loss, Squared) else 1.0

    def moments(neighbours: Neighbourhoods) -> Floats:
        sums = np.zeros((3, size.ks.size))
        for rows, columns, values in _left_out(rule, neighbours, size):
            losses = rule.loss.score(rule.y[rows, None], values) / unit
            is_missing = np.isnan(losses)
            losses[is_missing] = 0
            sums[0, columns] += len(losses) - is_missing.sum(axis=0)
            sums[1, columns] += losses.sum(axis=0)
            sums[2, columns] += np.einsum("ij,ij->j", losses, losses)
        return sums

    n, sums, squares = np.sum(rule.for_neighbourhoods(moments, None, size), axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        variances = np.maximum(squares - sums**2 / n, 0) / (n * (n - 1))
        return ErrorCurve(size.ks, unit * sums / n, unit * np.sqrt(variances), n)


def _weighted_error_curve(
    rule: NeighbourRule, weights: Floats, size: NeighbourhoodSize
) -> ErrorCurve:
    def moments(neighbours: Neighbourhoods) -> Floats:
        """The sums of 1, L and L squared, each times 1, w and w squared."""
        sums = np.zeros((3, 3, size.ks.size))
        for rows, columns, values in _left_out(rule, neighbours, size):
            losses = rule.loss.score(rule.y[rows, None], values)
            is_known, losses = ~np.isnan(losses), np.nan_to_num(losses)
            powers = weights[rows] ** np.arange(3)[:, None]
            for total, terms in zip(sums, (is_known, losses, losses**2), strict=True):
                total[:, columns] += np.einsum("pi,ik->pk", powers, terms)
        return sums

    ones, losses, squares = np.sum(rule.for_neighbourhoods(moments, None, size), axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        n, error = ones[0], losses[1] / ones[1]
        spread = np.maximum(squares[2] - 2 * error * losses[2] + error**2 * ones[2], 0)
        return ErrorCurve(size.ks, error, np.sqrt(spread * n / (n - 1)) / ones[1], n)


def left_out_predictions(rule: NeighbourRule, size: NeighbourhoodSize) -> Floats:
    """Each training row's prediction from the others, at a single size."""
    predictions = np.empty(rule.y.shape)

    def predict_block(neighbours: Neighbourhoods) -> None:
        for rows, _, values in _left_out(rule, neighbours, size):
            predictions[rows] = values[:, 0]

    rule.for_neighbourhoods(predict_block, None, size)
    return predictions


def predictions_for_each_k(
    rule: NeighbourRule, queries: Floats, size: NeighbourhoodSize, with_probabilities: bool
) -> Floats:
    """By query, k and response, from one search. Any probabilities follow the class's code."""
    width = rule.y.shape[1] + (len(rule.labels) if with_probabilities else 0)
    predictions = np.empty((len(queries), size.ks.size, width))

    def predict_block(neighbours: Neighbourhoods) -> None:
        at = neighbours.queries
        if with_probabilities and isinstance(rule, NeighbourVote):
            for weights in KernelWeights(rule.kernel, neighbours, size):
                winners, votes, _ = rule.count(neighbours, weights)
                totals = votes.sum(axis=1, keepdims=True)
                both = np.hstack([winners, votes / np.where(totals, totals, np.nan)])
                predictions[at, weights.columns] = both[:, None]
        else:
            for weights in _all_weights(rule, neighbours, size):
                predictions[at, weights.columns] = rule.decide(neighbours, weights)

    rule.for_neighbourhoods(predict_block, queries, size)
    return predictions


def _all_weights(
    rule: NeighbourRule, neighbours: Neighbourhoods, size: NeighbourhoodSize
) -> Iterable[NeighbourWeights]:
    if is_running_total(rule):
        return [rule.kernel.weights(neighbours, size)]
    return KernelWeights(rule.kernel, neighbours, size)


def is_running_total(rule: NeighbourRule) -> bool:
    """Whether one pass over a neighbourhood serves every k."""
    return rule.kernel.name == "rectangular" and not isinstance(rule.loss, SampleLoss | Costs)


def _left_out(
    rule: NeighbourRule, neighbours: Neighbourhoods, size: NeighbourhoodSize
) -> Iterator[tuple[Ints, slice, Floats]]:
    """Some rows at the queries' points, some of the k, and predictions by row, k and response."""
    if isinstance(rule, NeighbourMinimiser):
        for block in sample_blocks(rule.search, neighbours):
            some = neighbours.take(block)
            samples = rule.samples(some)
            for weights in KernelWeights(rule.kernel, some, size):
                yield samples.rows, weights.columns, samples.minimise(rule.loss, weights)
        return
    query, rows = rule.search.rows_at(neighbours.queries)
    for weights in _all_weights(rule, neighbours, size):
        if rows.size == neighbours.queries.size:
            yield rows, weights.columns, rule.decide(neighbours, weights)
        elif isinstance(rule, NeighbourMean):
            # A point's mean stood in for the rest of its rows, so each row's own part is taken out.
            means, totals = weighted_means(neighbours, weights, rule.point_means)
            leverage = own_weights(neighbours, weights) / np.where(totals, totals, np.nan)
            for block in blocks(rows.size, _BLOCK_CELLS // means[0].size):
                at = query[block]
                excess = rule.point_means[neighbours.queries[at]] - rule.averaged[rows[block]]
                without = means[at] + excess[:, None] * leverage[at, :, None]
                yield rows[block], weights.columns, rule.from_means(without)
        else:  # the rows at a point have the same class, and so the same prediction
            winners = rule.decide(neighbours, weights)
            for block in blocks(rows.size, _BLOCK_CELLS // winners.shape[1]):
                yield rows[block], weights.columns, winners[query[block]]


class TieCounts(NamedTuple):
    """How many rows, when left out, have a tie at the k-th distance, a tied vote, or no others."""

    distance: int
    vote: int
    empty: int


def count_ties(rule: NeighbourRule, size: NeighbourhoodSize) -> TieCounts:
    """The ties in the leave-one-out predictions, at a single size."""
    from rlocal._engine.loops.neighbourhoods import EVEN

    k = size.ks[0]

    def count(neighbours: Neighbourhoods) -> Floats:
        n_rows = neighbours.n_rows()
        is_tied: Bools = np.zeros(n_rows.size, bool)
        if isinstance(rule, NeighbourVote):
            scores = rule.count(neighbours, rule.kernel.weights(neighbours, size)).scores
            best = scores.max(axis=1, keepdims=True)
            is_tied = ((scores >= best - EVEN * abs(best)).sum(axis=1) > 1) & (n_rows > 0)
        kinds = np.array([(n_rows > k) & (k > 0), is_tied, n_rows == 0])
        return kinds @ rule.search.counts[neighbours.queries]

    return TieCounts(*np.sum(rule.for_neighbourhoods(count, None, size), axis=0).tolist())
