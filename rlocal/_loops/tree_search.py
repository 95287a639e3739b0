"""Searching a k-d tree."""

import numpy as np

from rlocal._loops.compiler import inline_step, loop
from rlocal._loops.nearest import (
    NO_ROW,
    Points,
    clear,
    contribution,
    precedes,
    scan,
    sort_nearest_first,
)
from rlocal._support.arrays import Array, Floats, Ints


@loop
def find_leaves(nodes: Array, queries: Floats, leaves: Ints) -> None:
    """Where the leaf that each query falls in starts."""
    for q in range(len(queries)):
        node = nodes[0]
        while node["left"]:
            node = nodes[node["left"] + (queries[q, node["axis"]] >= node["split"])]
        leaves[q] = node["start"]


@inline_step
def _box_distance(box: Floats, query: Floats, caps: Floats) -> float:
    """Summed as a point's distance is, so that rounding cannot lift it above any of theirs."""
    distance = 0.0
    for axis in range(query.size):
        outside = max(max(box[axis, 0] - query[axis], query[axis] - box[axis, 1]), 0.0)
        distance += contribution(outside, caps, axis)
    return distance


@loop
def search(
    points: Points,
    nodes: Array,
    boxes: Floats,
    queries: Floats,
    order: Ints,
    stretch: float,
    best: Floats,
    best_rows: Ints,
    pending: Ints,
    bounds: Floats,
    run: Floats,
    distances: Floats,
    rows: Ints,
) -> int:
    """Fill in the neighbours of the queries listed in `order`, and count the points looked at.

    Successive queries are close together, so each first looks only `stretch` times as far as the
    last one had to. That spares most insertions. If too few rows are that near, it starts again.
    """
    done, scanned, guess = 0, 0, np.inf
    while done < order.size:
        q = order[done]
        query = queries[q]
        clear(best, best_rows, guess)
        pending[0], bounds[0], count = 0, 0.0, 1
        while count:
            count -= 1
            if bounds[count] > best[0]:
                continue
            number = pending[count]
            node, nearest = nodes[number], _box_distance(boxes[number], query, points.caps)
            if not precedes(nearest, node["first_row"], best[0], best_rows[0]):
                continue
            while node["left"]:
                beyond = query[node["axis"]] - node["split"]
                pending[count] = node["left"] + (beyond <= 0)
                bounds[count] = contribution(beyond, points.caps, node["axis"])
                count += 1
                node = nodes[node["left"] + (beyond > 0)]
            scan(points, node["start"], node["stop"], query, run, best, best_rows)
            scanned += node["stop"] - node["start"]
        if best_rows[0] == NO_ROW and guess < np.inf:
            guess = np.inf
            continue
        done, guess = done + 1, best[0] * stretch
        sort_nearest_first(best, best_rows)
        for i in range(best.size):
            distances[q, i], rows[q, i] = best[i], best_rows[i]
    return scanned
