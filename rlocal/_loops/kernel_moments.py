"""Kernel-weighted sums over all sites, computed directly.

A site's weight is its count times exp(-sum of rate * gap over the variables). The weights of
each query are divided by the largest, so they cannot all underflow.
"""

from typing import NamedTuple

import numpy as np

from rlocal._loops.compiler import fused_step, loop, step
from rlocal._loops.vector_math import decay, dot
from rlocal._support.arrays import Floats, Ints

SQUARED, MISMATCH, STEPS = 0, 1, 2  # the kinds of gap: numeric, nominal, ordered
_PROBE = 8


class Weighting(NamedTuple):
    """The sites, one variable to a row and sorted by the first, and how they are weighted.

    A site whose exponent is `cutoff` above the smallest may be skipped.
    """

    columns: Floats
    counts: Floats
    kinds: Ints
    rates: Floats
    cutoff: float


@fused_step
def _add_gaps(kind: int, values: Floats, target: float, rate: float, out: Floats) -> None:
    if kind == SQUARED:
        for i in range(out.size):
            out[i] += rate * (values[i] - target) * (values[i] - target)
    else:
        cap = 1.0 if kind == MISMATCH else np.inf
        for i in range(out.size):
            out[i] += rate * min(np.floor(abs(values[i] - target)), cap)


@step
def _exponents(by: Weighting, query: Floats, own: int, start: int, out: Floats) -> float:
    """Fill in the exponents of the sites from `start`, and return the smallest."""
    for i in range(out.size):
        out[i] = 0.0
    for j in range(query.size):
        _add_gaps(by.kinds[j], by.columns[j, start:], query[j], by.rates[j], out)
    if 0 <= own - start < out.size and by.counts[own] == 1:
        out[own - start] = np.inf
    # Non-negative floats sort as their bits do, and a minimum of integers vectorises.
    least = np.float64(np.inf).view(np.int64)
    for i in range(out.size):
        least = min(least, np.float64(out[i]).view(np.int64))
    return np.int64(least).view(np.float64)


@step
def _count_below(ordered: Floats, bound: float) -> int:
    low, high = 0, ordered.size
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ordered[middle] < bound else (low, middle)
    return low


@step
def _weigh(by: Weighting, query: Floats, own: int, out: Floats) -> tuple[int, int, int, float]:
    """Put the weights that matter in `out`.

    Returns their first site, their number, the nearest site, and that site's exponent.
    """
    first, start, stop = by.columns[0], 0, by.counts.size
    if by.kinds[0] == SQUARED:  # any nearby site limits how far along the first variable to look
        middle = _count_below(first, query[0])
        near, far = max(middle - _PROBE, 0), min(middle + _PROBE, stop)
        bound = _exponents(by, query, own, near, out[: far - near]) + by.cutoff
        reach = np.sqrt(bound / by.rates[0])
        start = min(_count_below(first, query[0] - reach), near)
        stop = max(_count_below(first, query[0] + reach), far)
    weights, counts = out[: stop - start], by.counts[start:]
    least, nearest = _exponents(by, query, own, start, weights), 0
    for i in range(weights.size):
        nearest = max(nearest, i if weights[i] == least else 0)
    decay(weights, least)
    for i in range(weights.size):
        weights[i] *= counts[i] - (i == own - start)
    return start, weights.size, start + nearest, least


@loop
def moments(
    by: Weighting,
    features: Floats,
    pairs: Ints,
    queries: Floats,
    own: Ints,
    work: Floats,
    log_scales: Floats,
    origins: Floats,
    sums: Floats,
) -> None:
    """For each query and pair (a, b), the sum of weight * feature a * feature b.

    Features are measured from the nearest site's, which keeps variances free of cancellation.
    Number 0 is the constant 1, and number a is row a - 1 of `features`. Query q leaves out one
    row of the site `own[q]`, unless that is -1. `work[2]` must hold ones.
    """
    weights, weighted, centred = work[0], work[1], work[2:]
    for q in range(len(queries)):
        start, size, nearest, least = _weigh(by, queries[q], own[q], weights)
        log_scales[q] = -least
        for a in range(len(features)):
            values, origin, out = features[a, start:], features[a, nearest], centred[a + 1]
            origins[q, a] = origin
            for i in range(size):
                out[i] = values[i] - origin
        current = 0
        for pair in range(len(pairs)):
            a, b = pairs[pair, 0], pairs[pair, 1]
            if a != current:
                current, values = a, centred[a]
                for i in range(size):
                    weighted[i] = weights[i] * values[i]
            sums[q, pair] = dot((weighted if a else weights)[:size], centred[b])


@fused_step
def _linear(form: Floats, features: Floats, origin: Floats, start: int, out: Floats) -> None:
    for i in range(out.size):
        out[i] = form[0]
    for a in range(len(features)):
        values, slope, centre = features[a, start:], form[a + 1], origin[a]
        for i in range(out.size if slope else 0):
            out[i] += slope * (values[i] - centre)


@loop
def gap_moments(
    by: Weighting,
    features: Floats,
    origins: Floats,
    first_forms: Floats,
    second_forms: Floats,
    queries: Floats,
    own: Ints,
    work: Floats,
    sums: Floats,
) -> None:
    """For each query and variable, the sum of weight * gap * two linear forms of the features."""
    for q in range(len(queries)):
        start, size, _, _ = _weigh(by, queries[q], own[q], work[0])
        weights, first, second = work[0, :size], work[1, :size], work[2, :size]
        _linear(first_forms[q], features, origins[q], start, first)
        _linear(second_forms[q], features, origins[q], start, second)
        for i in range(size):
            weights[i] *= first[i] * second[i]
        for j in range(by.rates.size):
            for i in range(size):
                first[i] = 0.0
            _add_gaps(by.kinds[j], by.columns[j, start:], queries[q, j], 1.0, first)
            sums[q, j] = dot(weights, first)
