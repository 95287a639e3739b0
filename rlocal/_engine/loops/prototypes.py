"""The steps of learning vector quantization. The rules are in `rlocal.neighbors.quantization`."""

import numpy as np

from rlocal._engine.loops.compiler import loop, step
from rlocal._support.arrays import Floats, Ints


@step
def _nearest_two(codebook: Floats, row: Floats) -> tuple[int, int, float]:
    """The earlier of equals comes first. Also returns the ratio of their squared distances."""
    first, second, least, next_least = 0, 0, np.inf, np.inf
    for j in range(len(codebook)):
        distance = 0.0
        for axis in range(row.size):
            distance += (row[axis] - codebook[j, axis]) ** 2
        if distance < least:
            first, second, least, next_least = j, first, distance, least
        elif distance < next_least:
            second, next_least = j, distance
    return first, second, least / next_least


@step
def _move(vector: Floats, row: Floats, rate: float) -> None:
    for axis in range(row.size):
        vector[axis] += rate * (row[axis] - vector[axis])


@loop
def move_nearest(
    x: Floats, y: Ints, rows: Ints, rates: Floats, classes: Ints, codebook: Floats
) -> None:
    """LVQ1."""
    for t in range(rows.size):
        j = _nearest_two(codebook, x[rows[t]])[0]
        _move(codebook[j], x[rows[t]], rates[t] if classes[j] == y[rows[t]] else -rates[t])


@loop
def move_at_own_rates(
    x: Floats, y: Ints, rows: Ints, alpha: float, classes: Ints, rates: Floats, codebook: Floats
) -> None:
    """Optimized LVQ1, with one of the `rates` for each vector."""
    for i in rows:
        j = _nearest_two(codebook, x[i])[0]
        rate = rates[j] if classes[j] == y[i] else -rates[j]
        _move(codebook[j], x[i], rate)
        rates[j] = min(rates[j] / (1 + rate), alpha)


@loop
def move_nearest_two(
    x: Floats,
    y: Ints,
    rows: Ints,
    rates: Floats,
    least_ratio: float,
    epsilon: float,
    classes: Ints,
    codebook: Floats,
) -> None:
    """LVQ3, or with an `epsilon` of 0 LVQ2.1."""
    for t in range(rows.size):
        row, label = x[rows[t]], y[rows[t]]
        first, second, ratio = _nearest_two(codebook, row)
        n_right = int(classes[first] == label) + int(classes[second] == label)
        if n_right == 2 or (n_right == 1 and ratio > least_ratio):
            rate = rates[t] * epsilon if n_right == 2 else rates[t]
            for j in (first, second):
                _move(codebook[j], row, rate if classes[j] == label else -rate)
