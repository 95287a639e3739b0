"""Searching one tree of a random projection forest, in single precision."""

from typing import Any

import numpy as np

from rlocal._engine.loops import lanes
from rlocal._engine.loops.compiler import inline_step, loop, step, summing_step
from rlocal._engine.loops.lanes import WIDTH, at_most, spread, subtract
from rlocal._engine.loops.nearest import replace_worst
from rlocal._engine.loops.norms import roughly_joined
from rlocal._support.arrays import Array, Floats, Ints

GROUP = 4  # queries that are compared with a run of points at once
_ABREAST = 8  # points that descend together, so that none waits for its own last product


@summing_step
def _height(direction: Floats, point: Floats) -> Any:
    total = np.float32(0)
    for axis in range(point.size):
        total += direction[axis] * point[axis]
    return total


@loop
def descend(directions: Floats, thresholds: Floats, points: Floats, leaves: Ints) -> None:
    """The leaf that each point falls in. The children of node i are 2i and 2i + 1."""
    n_leaves = thresholds.size
    for first in range(0, len(points), _ABREAST):
        nodes = leaves[first : first + _ABREAST]
        for i in range(nodes.size):
            nodes[i] = 1
        while nodes[0] < n_leaves:
            for i in range(nodes.size):
                node = nodes[i]
                nodes[i] = 2 * node + (
                    _height(directions[node], points[first + i]) > thresholds[node]
                )
        for i in range(nodes.size):
            nodes[i] -= n_leaves


@step
def _offer(run: Floats, near: int, members: Array, distances: Floats, rows: Ints) -> None:
    while near:
        lane = lanes.lowest_bit(near)
        near &= near - 1
        row, is_known = members[lane], False
        for i in range(rows.size):  # an earlier tree may have proposed it
            is_known |= rows[i] == row
        if not is_known and run[lane] < distances[0]:
            replace_worst(distances, rows, run[lane], row)


@inline_step
def _pack(norm: Any, packed: Floats, queries: Floats, group: Any) -> Any:
    first, second, third, fourth = (
        queries[group[0]],
        queries[group[1]],
        queries[group[2]],
        queries[group[3]],
    )
    a = b = c = d = spread(np.float32(0))
    for axis in range(first.size):
        values = lanes.load(packed[axis], 0)
        a = roughly_joined(norm, a, subtract(values, first[axis]))
        b = roughly_joined(norm, b, subtract(values, second[axis]))
        c = roughly_joined(norm, c, subtract(values, third[axis]))
        d = roughly_joined(norm, d, subtract(values, fourth[axis]))
    return a, b, c, d


@loop
def scan_leaves(
    norm: Any,
    data: Floats,
    members: Array,
    member_starts: Ints,
    queries: Floats,
    visitors: Array,
    visitor_starts: Ints,
    packed: Floats,
    run: Floats,
    distances: Floats,
    rows: Ints,
) -> None:
    """Offer the members of each leaf to the queries that fell in it."""
    for leaf in range(member_starts.size - 1):
        here = visitors[visitor_starts[leaf] : visitor_starts[leaf + 1]]
        stop, last = member_starts[leaf + 1] if here.size else 0, here.size - 1
        for q in here:
            lanes.prefetch(queries[q])
            lanes.prefetch(distances[q])
            lanes.prefetch(rows[q])
        for start in range(member_starts[leaf], stop, WIDTH):
            some = members[start : min(start + WIDTH, stop)]
            for lane in range(some.size):
                point = data[some[lane]]
                for axis in range(point.size):
                    packed[axis, lane] = point[axis]
            for row in members[start + some.size : start + some.size + WIDTH]:
                lanes.prefetch(data[row])
            for i in range(0, here.size, GROUP):
                group = (
                    here[i],
                    here[min(i + 1, last)],
                    here[min(i + 2, last)],
                    here[min(i + 3, last)],
                )
                to_packed = _pack(norm, packed, queries, group)
                for j in range(GROUP):
                    q = group[j]
                    near = at_most(to_packed[j], spread(distances[q, 0])) & ((1 << some.size) - 1)
                    if near:
                        lanes.store(run, 0, to_packed[j])
                        _offer(run, near, some, distances[q], rows[q])
