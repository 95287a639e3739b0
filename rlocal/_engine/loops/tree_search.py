"""Searching a k-d tree."""

from typing import Any

import numpy as np

from rlocal._engine.loops import lanes
from rlocal._engine.loops.compiler import inline_step, loop
from rlocal._engine.loops.nearest import NO_ROW, Points, clear, precedes, scan, sort_nearest_first
from rlocal._engine.loops.norms import to_box, to_plane, to_run
from rlocal._support.arrays import Array, Floats, Ints

LONG_RUN = 64  # points, with a bit each in one word
_ABREAST = 16  # queries that descend together, so that their waits for memory overlap


@loop
def find_leaves(nodes: Array, queries: Floats, leaves: Ints) -> None:
    """Where the leaf that each query falls in starts."""
    for first in range(0, len(queries), _ABREAST):
        at, is_moving = leaves[first : first + _ABREAST], True
        for i in range(at.size):
            at[i] = 0
        while is_moving:
            is_moving = False
            for i in range(at.size):
                node = nodes[at[i]]
                child = node["left"] + (queries[first + i, node["axis"]] >= node["split"])
                at[i] = child if node["left"] else at[i]
                is_moving |= node["left"] > 0
        for i in range(at.size):
            at[i] = nodes[at[i]]["start"]


@inline_step
def _next_leaf(
    norm: Any,
    nodes: Array,
    boxes: Floats,
    query: Floats,
    worst: float,
    worst_row: int,
    pending: Ints,
    bounds: Floats,
    count: int,
) -> tuple[int, int, int]:
    """The ends of the next leaf that could hold a better row, and the `count` still pending.

    The ends are equal if there is none.
    """
    while count:
        count -= 1
        if bounds[count] > worst:
            continue
        number = pending[count]
        node = nodes[number]
        if not precedes(to_box(norm, boxes[number], query), node["first_row"], worst, worst_row):
            continue
        if node["left"]:
            while node["left"]:
                beyond = query[node["axis"]] - node["split"]
                bound = to_plane(norm, beyond)
                pending[count], bounds[count] = node["left"] + (beyond <= 0), bound
                count += bound <= worst
                number = node["left"] + (beyond > 0)
                node = nodes[number]
            if to_box(norm, boxes[number], query) > worst:
                continue
        return node["start"], node["stop"], count
    return 0, 0, 0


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
        lanes.prefetch(queries[order[min(done + 1, order.size - 1)]])
        lanes.prefetch(distances[q])
        lanes.prefetch(rows[q])
        clear(best, best_rows, guess)
        pending[0], bounds[0], count = 0, 0.0, 1
        while count:
            start, stop, count = _next_leaf(
                points.norm, nodes, boxes, query, best[0], best_rows[0], pending, bounds, count
            )
            scan(points, start, stop, query, run, best, best_rows)
            scanned += stop - start
        if best_rows[0] == NO_ROW and guess < np.inf:
            guess = np.inf
            continue
        done, guess = done + 1, best[0] * stretch
        sort_nearest_first(best, best_rows)
        for i in range(best.size):
            distances[q, i], rows[q, i] = best[i], best_rows[i]
    return scanned


@loop
def search_few(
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
    """Like `search`, for as many neighbours as there are lanes, where they are kept in order.

    Most of a search's time goes on branches that the processor guesses wrongly, and this has few.
    """
    done, scanned, guess, is_retry, k = 0, 0, np.inf, False, rows.shape[1]
    while done < order.size:
        q = order[done]
        query = queries[q]
        lanes.prefetch(queries[order[min(done + 2, order.size - 1)]])
        lanes.prefetch(distances[q])
        lanes.prefetch(rows[q])
        kept, kept_rows, worst, worst_row = lanes.spread(guess), lanes.spread(NO_ROW), guess, NO_ROW
        pending[0], bounds[0], count = 0, 0.0, 1
        while count:
            start, stop, count = _next_leaf(
                points.norm, nodes, boxes, query, worst, worst_row, pending, bounds, count
            )
            scanned += stop - start
            for first in range(start, stop, LONG_RUN):
                size, near = min(stop - first, LONG_RUN), np.uint64(0)
                for at in range(0, size, lanes.WIDTH):
                    measured = to_run(points.norm, points.columns, first + at, query, worst)
                    lanes.store(run, at, measured)
                    near |= np.uint64(lanes.at_most(measured, lanes.spread(worst))) << np.uint64(at)
                near &= ~np.uint64(0) >> np.uint64(LONG_RUN - size)
                while near:
                    lane = lanes.lowest_bit(near)
                    near &= near - np.uint64(1)
                    row = points.rows[np.uint64(first) + lane]
                    kept, kept_rows = lanes.inserted(kept, kept_rows, run[lane], row)
                lanes.store(best, 0, kept)
                lanes.store(best_rows, 0, kept_rows)
                worst, worst_row = best[k - 1], best_rows[k - 1]
        if worst_row == NO_ROW and guess < np.inf:
            guess, is_retry = np.inf if is_retry else 2 * guess, True
            continue
        done, guess, is_retry = done + 1, worst * stretch, False
        for i in range(k):
            distances[q, i], rows[q, i] = best[i], best_rows[i]
    return scanned


@loop
def gather(
    points: Points,
    nodes: Array,
    boxes: Floats,
    queries: Floats,
    limits: Floats,
    pending: Ints,
    run: Floats,
    distances: Floats,
    rows: Ints,
    counts: Ints,
) -> None:
    """Count the points within each query's limit, and list as many as there is room for."""
    for q in range(len(queries)):
        query, limit = queries[q], limits[q]
        pending[0], waiting, n_within = 0, 1, 0
        while waiting:
            waiting -= 1
            node = nodes[pending[waiting]]
            if to_box(points.norm, boxes[pending[waiting]], query) > limit:
                continue
            if node["left"]:
                pending[waiting], pending[waiting + 1] = node["left"], node["left"] + 1
                waiting += 2
                continue
            for start in range(node["start"], node["stop"], lanes.WIDTH):
                measured = to_run(points.norm, points.columns, start, query, limit)
                near = lanes.at_most(measured, lanes.spread(limit))
                near &= (1 << min(node["stop"] - start, lanes.WIDTH)) - 1
                lanes.store(run, 0, measured)
                while near:
                    lane = lanes.lowest_bit(near)
                    near &= near - 1
                    if n_within < rows.shape[1]:
                        distances[q, n_within], rows[q, n_within] = (
                            run[lane],
                            points.rows[start + lane],
                        )
                    n_within += 1
        counts[q] = n_within
