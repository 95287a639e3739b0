"""The nearest of a few vectors, and the rules of `rlocal.neighbors.quantization` that move them.

A `codebook` has a column for each vector, and `run` has room for their squared distances.
"""

import numpy as np

from rlocal._engine.loops import lanes
from rlocal._engine.loops.compiler import inline_step, loop
from rlocal._engine.loops.norms import SQUARES, to_run
from rlocal._support.arrays import Floats, Ints


def as_codebook(vectors: Floats) -> tuple[Floats, Floats]:
    """A `codebook`, filled to whole runs of lanes with infinitely distant vectors, and a `run`."""
    codebook = np.full((vectors.shape[1], -(-len(vectors) // lanes.WIDTH) * lanes.WIDTH), np.inf)
    codebook[:, : len(vectors)] = vectors.T
    return codebook, np.empty(codebook.shape[1])


@inline_step
def _least(run: Floats, beside: int) -> tuple[int, float]:
    """The first position of the least value but the one `beside`, and that value."""
    if beside >= 0:
        run[beside] = np.inf
    by_lane, place = lanes.spread(np.inf), 0
    for start in range(0, run.size, lanes.WIDTH):
        by_lane = lanes.smaller(lanes.load(run, start), by_lane)
    least = lanes.least(by_lane)
    for start in range(run.size - lanes.WIDTH, -1, -lanes.WIDTH):
        is_least = lanes.at_most(lanes.load(run, start), lanes.spread(least))
        place = start + lanes.lowest_bit(is_least | 1 << lanes.WIDTH) if is_least else place
    return place if least < np.inf else 0, least


@inline_step
def _nearest(codebook: Floats, row: Floats, run: Floats) -> tuple[int, float]:
    for start in range(0, run.size, lanes.WIDTH):
        lanes.store(run, start, to_run(SQUARES, codebook, start, row, np.inf))
    return _least(run, -1)


@loop
def nearest_two(
    codebook: Floats, queries: Floats, run: Floats, distances: Floats, rows: Ints
) -> None:
    """Each query's two nearest vectors, the earlier of equals first."""
    for q in range(len(queries)):
        rows[q, 0], distances[q, 0] = _nearest(codebook, queries[q], run)
        rows[q, 1], distances[q, 1] = _least(run, rows[q, 0])


@inline_step
def _move(codebook: Floats, j: int, row: Floats, rate: float) -> None:
    for axis in range(row.size):
        codebook[axis, j] += rate * (row[axis] - codebook[axis, j])


@loop
def move_nearest(
    x: Floats, y: Ints, rows: Ints, rates: Floats, classes: Ints, codebook: Floats, run: Floats
) -> None:
    """LVQ1."""
    for t in range(rows.size):
        j = _nearest(codebook, x[rows[t]], run)[0]
        _move(codebook, j, x[rows[t]], rates[t] if classes[j] == y[rows[t]] else -rates[t])


@loop
def move_at_own_rates(
    x: Floats,
    y: Ints,
    rows: Ints,
    alpha: float,
    classes: Ints,
    rates: Floats,
    codebook: Floats,
    run: Floats,
) -> None:
    """Optimized LVQ1, with one of the `rates` for each vector."""
    for i in rows:
        j = _nearest(codebook, x[i], run)[0]
        rate = rates[j] if classes[j] == y[i] else -rates[j]
        _move(codebook, j, x[i], rate)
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
    run: Floats,
) -> None:
    """LVQ3, or with an `epsilon` of 0 LVQ2.1."""
    for t in range(rows.size):
        row, label = x[rows[t]], y[rows[t]]
        first, least = _nearest(codebook, row, run)
        second, next_least = _least(run, first)
        n_right = int(classes[first] == label) + int(classes[second] == label)
        if n_right == 2 or (n_right == 1 and least / next_least > least_ratio):
            rate = rates[t] * epsilon if n_right == 2 else rates[t]
            for j in (first, second):
                _move(codebook, j, row, rate if classes[j] == label else -rate)
