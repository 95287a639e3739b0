"""The k nearest rows of many resamples, among candidates that were found once."""

import numpy as np

from rlocal._engine.loops.compiler import loop
from rlocal._engine.loops.neighbourhoods import TIE
from rlocal._support.arrays import Bools, Floats, Ints


@loop
def average_drawn(
    counts: Floats,
    factors: Floats,
    is_squared: bool,
    k: int,
    starts: Ints,
    rows: Ints,
    parts: Floats,
    distances: Floats,
    beyond: Floats,
    slack: Floats,
    weights: Floats,
    values: Floats,
    near: Floats,
    near_rows: Ints,
    means: Floats,
    is_unsure: Bools,
) -> None:
    """Add to `means`, by resample and query, the weighted mean of the neighbours' `values`.

    A query's candidate `rows` begin at its start, nearest first, and any other row is at least
    `beyond`. In a resample, a distance or its square is the sum of its `parts` times the `factors`.
    `near` and `near_rows` are room for one query's candidates.
    """
    for r in range(len(counts)):
        own, least = counts[r], np.inf
        for factor in factors[r]:
            least = min(least, factor)
        least = np.sqrt(least) if is_squared else least
        for q in range(beyond.size):
            size, drawn, edge = 0, 0.0, np.inf
            for c in range(starts[q], starts[q + 1]):
                if least * distances[c] > edge:
                    break
                if own[rows[c]] == 0:
                    continue
                distance = 0.0
                for j in range(parts.shape[1]):
                    distance += factors[r, j] * parts[c, j]
                distance = np.sqrt(distance) if is_squared else distance
                if distance > edge:
                    continue
                place = size
                while place and near[place - 1] > distance:
                    near[place], near_rows[place] = near[place - 1], near_rows[place - 1]
                    place -= 1
                near[place], near_rows[place] = distance, rows[c]
                size += 1
                drawn += own[rows[c]]
                if drawn >= k:
                    place, passed = 0, own[near_rows[0]]
                    while passed < k:
                        place += 1
                        passed += own[near_rows[place]]
                    edge = near[place] * (1 + TIE) + slack[q]
            if least * beyond[q] <= edge:
                is_unsure[r] = True
                break
            total = 0.0
            for place in range(size):
                if near[place] <= edge:
                    row = near_rows[place]
                    total += own[row] * weights[row]
                    for j in range(values.shape[1]):
                        means[r, q, j] += own[row] * weights[row] * values[row, j]
            for j in range(values.shape[1]):
                means[r, q, j] /= total
