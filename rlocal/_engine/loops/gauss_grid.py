"""Spreading points onto a grid by Gaussians, and gathering from it by the same.

A grid has the axes layer, plane, row and lane, and the variables lie along the last ones. A point
reaches the `WIDTH` nearest nodes of each variable. Points go in batches, plane by plane, so that
the part of the grid that they share stays in the nearest cache.
"""

from typing import NamedTuple

import numpy as np

from rlocal._engine.loops.compiler import inline_step, loop, step
from rlocal._engine.loops.lanes import (
    WIDTH,
    add,
    load,
    multiply,
    multiply_add,
    spread,
    store,
    subtract,
    total,
)
from rlocal._engine.loops.vector_math import decay
from rlocal._support.arrays import Floats, Ints

BATCH = 32
_BEFORE = WIDTH // 2 - 1
_OFFSETS = np.arange(WIDTH) - 1.0 * _BEFORE
_ENDS = np.array([1.0, *[0.0] * (WIDTH - 2), 1.0])


class Placed(NamedTuple):
    """Points with a row for each variable. A value x lies at node (x - origin) * scale.

    Nodes are `step` bandwidths apart. The points are visited in the given `order`, if there is any.
    """

    columns: Floats
    origins: Floats
    scales: Floats
    step: float
    order: Ints


@inline_step
def _point(points: Placed, visit: int) -> int:
    return points.order[visit] if points.order.size else visit


@step
def _windows(points: Placed, visits: Ints, size: int, weights: Floats, corners: Ints) -> None:
    """Each point's first node along the three axes, and its weights along each variable."""
    d = len(points.columns)
    for p in range(size):
        for j in range(d):
            at = (points.columns[j, visits[p]] - points.origins[j]) * points.scales[j]
            corners[p, 3 - d + j] = int(at) - _BEFORE
            u = multiply(subtract(load(_OFFSETS, 0), at - int(at)), points.step)
            store(weights, (p * d + j) * WIDTH, multiply(u, u))
    decay(weights[: size * d * WIDTH], 0.0)


@loop
def spread_points(
    points: Placed,
    values: Floats,
    start: int,
    end: int,
    low: int,
    high: int,
    visits: Ints,
    corners: Ints,
    weights: Floats,
    grid: Floats,
) -> None:
    """Add each row of `values` to its layer, at the first variable's nodes from `low` to `high`.

    Only the visits from `start` to `end` are made. `corners` must start as zeros.
    """
    d = len(points.columns)
    n_rows, n_lanes = grid.shape[2], grid.shape[3]
    for batch in range(start, end, BATCH):  # alike in every slab, as batches order the additions
        size = 0
        for visit in range(batch, min(batch + BATCH, end)):
            visits[size] = _point(points, visit)
            at = (points.columns[0, visits[size]] - points.origins[0]) * points.scales[0]
            size += low - WIDTH < int(at) - _BEFORE < high
        _windows(points, visits, size, weights, corners)
        for layer in range(len(values)):
            nodes = grid[layer].reshape(-1)
            for a in range(WIDTH if d == 3 else 1):
                for p in range(size):
                    plane, row, last = corners[p, 0] + a, corners[p, 1], (p * d + d - 1) * WIDTH
                    value, first, stop = values[layer, visits[p]], 0, WIDTH if d > 1 else 1
                    if d == 3:
                        if not low <= plane < high:
                            continue
                        value *= weights[p * d * WIDTH + a]
                    elif d == 2:
                        first, stop = max(low - row, 0), min(high - row, WIDTH)
                    lanes = multiply(load(weights, last), value)
                    at = (plane * n_rows + row + first) * n_lanes + corners[p, 2]
                    for b in range(first, stop):
                        weight = weights[np.uint64(last - WIDTH + b)] if d > 1 else 1.0
                        store(nodes, at, multiply_add(lanes, spread(weight), load(nodes, at)))
                        at += n_lanes


@loop
def gather(
    queries: Placed,
    grid: Floats,
    start: int,
    stop: int,
    visits: Ints,
    corners: Ints,
    weights: Floats,
    running: Floats,
    sums: Floats,
    at_ends: Floats,
    own_weights: Floats,
) -> None:
    """For some of the queries, the weighted sum of each layer.

    `at_ends` is the part of the first layer's sum from the window's outermost nodes.
    `own_weights`, if there are any, is the sum that a lone point at the query would give.
    """
    d = len(queries.columns)
    n_rows, n_lanes = grid.shape[2], grid.shape[3]
    for first in range(start, stop, BATCH):
        size = min(BATCH, stop - first)
        for p in range(size):
            visits[p] = _point(queries, first + p)
        _windows(queries, visits, size, weights, corners)
        for layer in range(len(grid)):
            nodes = grid[layer].reshape(-1)
            for a in range(WIDTH if d == 3 else 1):
                for p in range(size):
                    at = ((corners[p, 0] + a) * n_rows + corners[p, 1]) * n_lanes + corners[p, 2]
                    whole, outer = load(nodes, at), spread(0.0)
                    if d > 1:
                        across = np.uint64((p * d + d - 2) * WIDTH)
                        far = load(nodes, at + (WIDTH - 1) * n_lanes)
                        outer = multiply(far, weights[across + np.uint64(WIDTH - 1)])
                        whole = outer = multiply_add(whole, spread(weights[across]), outer)
                        for b in range(1, WIDTH - 1):
                            weight = spread(weights[across + np.uint64(b)])
                            whole = multiply_add(load(nodes, at + b * n_lanes), weight, whole)
                    if d == 3:
                        weight = spread(weights[p * d * WIDTH + a])
                        outer = multiply(whole if a in (0, WIDTH - 1) else outer, weight)
                        whole = multiply(whole, weight)
                    if a:
                        whole = add(whole, load(running[p], 0))
                        outer = add(outer, load(running[p], WIDTH))
                    store(running[p], 0, whole)
                    store(running[p], WIDTH, outer)
            for p in range(size):
                along, whole = load(weights, (p * d + d - 1) * WIDTH), load(running[p], 0)
                sums[layer, visits[p]] = total(multiply(whole, along))
                if layer == 0:
                    ends = multiply_add(whole, load(_ENDS, 0), load(running[p], WIDTH))
                    at_ends[visits[p]] = total(multiply(ends, along))
        for p in range(size if own_weights.size else 0):
            own = 1.0
            for j in range(d):
                along = load(weights, (p * d + j) * WIDTH)
                own *= total(multiply(along, along))
            own_weights[visits[p]] = own
