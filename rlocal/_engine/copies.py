"""Telling copies of a row, as in a bootstrap resample, from rows that are equal by chance.

A copy predicts its original perfectly, so cross-validation must leave the two out together. Rows
that only tie, because values are rounded or are levels, are separate observations.

Notes
-----
Where rounding makes rows equal, it makes about twice as many pairs that are one step apart in some
column and equal in the rest. Copying makes no such pairs. So equal rows are copies if

- the equal pairs are over three times what the adjacent pairs imply, and significantly more;
- they are over 15 times what independent columns would give, at the precision recorded;
- the counts vary by less than a Poisson variable's, which rules out heaps at zero or round numbers;
- and 27% of the rows repeat an earlier one, where a resample has 37%. A tenth is enough if
  chance would give no equal pair in 100 such samples.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rlocal._engine.duplicates import distinct_rows
from rlocal._support.arrays import Array, Bools, Floats, Ints

_FEW_REPEATED, _MANY_REPEATED = 0.1, 0.27
_OVER_ADJACENT, _OVER_INDEPENDENT = 3, 15
_LEAST_LOG_RATIO = 9  # of the likelihoods, for a p-value near 1e-5
_NEARBY_GAPS = 10  # on each side


def copy_labels(columns: Sequence[Array]) -> Ints | None:
    """A label from 0 that each row shares with its copies, or None if ties are as chance gives.

    `columns` are the values or codes of all the variables, the responses included. The labels are
    in order of first appearance.
    """
    columns = [np.where(np.isnan(column), np.inf, column) for column in columns]
    labels, first = distinct_rows(columns)
    repeated = 1 - first.size / labels.size
    if repeated < _FEW_REPEATED or first.size < 2:
        return None
    counts = np.bincount(labels).astype(float)
    if counts.var() > counts.mean():
        return None
    distinct = [column[first] for column in columns]
    equal = counts @ (counts - 1) / 2
    independent = labels.size**2 / 2 * math.prod(map(_chance_of_tie, distinct))
    if equal < _OVER_INDEPENDENT * independent or (
        repeated < _MANY_REPEATED and independent > 0.01
    ):
        return None
    is_excess = all(_is_excess(equal, pairs) for pairs in _adjacent_pairs(distinct, counts))
    return labels if is_excess else None


def _chance_of_tie(column: Floats) -> float:
    """For two rows: as observed, or that of a normal variable rounded to the smallest gap."""
    values, counts = np.unique(column, return_counts=True)
    observed = counts @ (counts - 1) / (column.size * (column.size - 1))
    values = values[np.isfinite(values)]
    if values.size < 2:
        return float(observed)
    quartiles = np.quantile(values, [0.25, 0.75])
    return float(max(observed, 0.38 * np.diff(values).min() / np.ptp(quartiles)))


def _is_excess(equal: float, adjacent: float) -> bool:
    """By chance, a third of these pairs would be the equal ones."""
    total = equal + adjacent
    log_ratio = equal * math.log(3 * equal / total)
    if adjacent:
        log_ratio += adjacent * math.log(1.5 * adjacent / total)
    return equal > _OVER_ADJACENT * adjacent / 2 and log_ratio > _LEAST_LOG_RATIO


def _adjacent_pairs(columns: Sequence[Floats], counts: Floats) -> Iterator[float]:
    """For each column of the distinct rows, the pairs of rows that are one step apart in it."""
    values, ranks = zip(*(np.unique(c, return_inverse=True) for c in columns), strict=True)
    multipliers = np.random.default_rng(0).integers(2**62, size=len(columns))
    keys = sum(rank * each for rank, each in zip(ranks, multipliers, strict=True))
    finest = max(range(len(columns)), key=lambda j: values[j].size)
    for j, rank in enumerate(ranks):
        is_step = _single_steps(values[j]) | (values[j].size < counts.size / 2)
        others = keys - rank * multipliers[j]
        order = np.lexsort((rank, others))
        is_alike = np.diff(others[order]) == 0
        yield _pairs_in(order, is_alike, rank, is_step, counts)
        if j == finest:  # columns such as x and log(x) can only step together
            order = rank.argsort(kind="stable")
            is_alike = np.logical_and.reduce([abs(np.diff(each[order])) <= 1 for each in ranks])
            yield _pairs_in(order, is_alike, rank, is_step, counts)


def _pairs_in(order: Ints, is_alike: Bools, rank: Ints, is_step: Bools, counts: Floats) -> float:
    before, after = order[:-1], order[1:]
    is_adjacent = is_alike & (rank[after] == rank[before] + 1) & is_step[rank[before]]
    return float(counts[before[is_adjacent]] @ counts[after[is_adjacent]])


def _single_steps(values: Floats) -> Bools:
    """Which of the increasing values have the next as near as any nearby pair is."""
    gaps = np.append(np.diff(values), np.inf)
    nearby = sliding_window_view(np.pad(gaps, _NEARBY_GAPS, "edge"), 2 * _NEARBY_GAPS + 1)
    return gaps / 1.5 <= nearby.min(axis=1)
