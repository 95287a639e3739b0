"""Work on many resamples at once. Draws have a column for each resample, and counts a row."""

import numpy as np

from rlocal._engine.loops.compiler import loop, summing_step
from rlocal._engine.loops.vector_math import dot
from rlocal._support.arrays import Array, Floats, Ints

_TILE = 32  # resamples whose counts stay in the cache together


@loop
def count_draws(draws: Array, first: int, counts: Array) -> None:
    """Add up how often each row is drawn, in the resamples from `first` on."""
    for start in range(0, len(counts), _TILE):
        tile = counts[start : start + _TILE]
        for position in range(len(draws)):
            drawn = draws[position, first + start :]
            for resample in range(len(tile)):
                tile[resample, drawn[resample]] += 1


@loop
def add_drawn(draws: Array, values: Floats, totals: Floats) -> None:
    """Add the values that are drawn to each resample's total."""
    for position in range(len(draws)):
        drawn = draws[position]
        for resample in range(drawn.size):
            totals[resample] += values[drawn[resample]]


@loop
def find_ranked(counts: Array, order: Ints, ranks: Ints, rows: Ints) -> None:
    """The rows that have some rising `ranks` in each resample, given the `order` of all rows."""
    for resample in range(len(counts)):
        own, place, passed = counts[resample], 0, 0
        for j in range(ranks.size):
            while passed <= ranks[j]:
                passed += own[np.uint64(order[place])]
                place += 1
            rows[resample, j] = order[place - 1]


@summing_step
def _product_about(counts: Array, x: Floats, y: Floats, x_mean: float, y_mean: float) -> float:
    total = 0.0
    for i in range(counts.size):
        total += counts[i] * (x[i] - x_mean) * (y[i] - y_mean)
    return total


@loop
def sum_products(counts: Array, x: Floats, y: Floats, out: Floats) -> None:
    """Each resample's sum of products about its own means."""
    for resample in range(len(counts)):
        own = counts[resample]
        out[resample] = _product_about(own, x, y, dot(own, x) / x.size, dot(own, y) / y.size)


@loop
def multiply_twice(counts: Array, vector: Floats, out: Floats) -> None:
    """Add counts' counts vector to `out`, in one pass over the counts."""
    for resample in range(len(counts)):
        own = counts[resample]
        total = dot(own, vector)
        for i in range(own.size):
            out[i] += total * own[i]
