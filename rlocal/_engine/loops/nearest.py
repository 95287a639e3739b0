"""The inner steps of every search: distances to a run of points, and the best k so far."""

from typing import Any, NamedTuple

import numpy as np

from rlocal._engine.loops import lanes
from rlocal._engine.loops.compiler import inline_step, loop, step
from rlocal._engine.loops.norms import to_run
from rlocal._support.arrays import Floats, Ints

RUN = lanes.WIDTH
NO_ROW = 2**62
_LONGEST_LIST = 64


class Points(NamedTuple):
    """The points to search, one coordinate to a row so that distances to a run vectorise."""

    columns: Floats
    rows: Ints
    norm: Any

    @classmethod
    def of(cls, data: Floats, norm: Any) -> "Points":
        """A copy of the rows of `data`, padded so that a run can be read from any of them."""
        columns = np.zeros((data.shape[1], len(data) + lanes.WIDTH))
        columns[:, : len(data)] = data.T
        return cls(columns, np.arange(len(data)), norm)


@step
def precedes(distance: float, row: int, other_distance: float, other_row: int) -> bool:
    """The order of neighbours: nearer first, and the earlier row among equals."""
    return (distance < other_distance) | ((distance == other_distance) & (row < other_row))


@step
def _sift(distances: Floats, rows: Ints, size: int, distance: float, row: int) -> None:
    """Replace the top of a binary heap of `size` neighbours."""
    difference = 0
    while 2 * difference + 1 < size:
        left, right = 2 * difference + 1, min(2 * difference + 2, size - 1)
        child = left + precedes(distances[left], rows[left], distances[right], rows[right])
        if not precedes(distance, row, distances[child], rows[child]):
            break
        distances[difference], rows[difference] = distances[child], rows[child]
        difference = child
    distances[difference], rows[difference] = distance, row


@inline_step
def replace_worst(distances: Floats, rows: Ints, distance: float, row: int) -> None:
    """Put a neighbour in place of the worst, which is always first.

    A few neighbours are quickest as a list in falling order, and many as a heap.
    """
    if rows.size > _LONGEST_LIST:
        _sift(distances, rows, rows.size, distance, row)
        return
    next_distances, next_rows, difference = distances[1:], rows[1:], 0
    for i in range(next_rows.size):
        if not precedes(distance, row, next_distances[i], next_rows[i]):
            break
        distances[i], rows[i], difference = next_distances[i], next_rows[i], i + 1
    distances[difference], rows[difference] = distance, row


@inline_step
def scan(
    points: Points, first: int, stop: int, query: Floats, run: Floats, distances: Floats, rows: Ints
) -> None:
    """Offer the points from `first` to `stop` to one query's neighbours."""
    for start in range(first, stop, RUN):
        to_points = to_run(points.norm, points.columns, start, query, distances[0])
        near = lanes.at_most(to_points, lanes.spread(distances[0])) & (
            (1 << min(stop - start, RUN)) - 1
        )
        if near:
            lanes.store(run, 0, to_points)
        while near:
            lane = lanes.lowest_bit(near)
            near &= near - 1
            if precedes(run[lane], points.rows[start + lane], distances[0], rows[0]):
                replace_worst(distances, rows, run[lane], points.rows[start + lane])


@step
def sort_nearest_first(distances: Floats, rows: Ints) -> None:
    """Put one query's neighbours in their final order."""
    if rows.size > _LONGEST_LIST:
        for last in range(rows.size - 1, 0, -1):
            distance, row = distances[last], rows[last]
            distances[last], rows[last] = distances[0], rows[0]
            _sift(distances, rows, last, distance, row)
        return
    for first in range(rows.size // 2):
        last = rows.size - 1 - first
        distances[first], distances[last] = distances[last], distances[first]
        rows[first], rows[last] = rows[last], rows[first]


@step
def clear(distances: Floats, rows: Ints, limit: float) -> None:
    """Start one query's neighbours, admitting any row up to the distance `limit`."""
    for i in range(rows.size):
        distances[i], rows[i] = limit, NO_ROW


@loop
def scan_all(
    points: Points, queries: Floats, tile: int, run: Floats, distances: Floats, rows: Ints
) -> None:
    """Brute force, one cache-sized tile of points at a time."""
    n = points.rows.size
    for q in range(len(queries)):
        clear(distances[q], rows[q], np.inf)
    for first in range(0, n, tile):
        for q in range(len(queries)):
            scan(points, first, min(first + tile, n), queries[q], run, distances[q], rows[q])
    for q in range(len(queries)):
        sort_nearest_first(distances[q], rows[q])


@loop
def every_distance(
    points: Points, queries: Floats, takes_root: bool, run: Floats, distances: Floats
) -> None:
    """The distance from each query to each point, or its square root."""
    n = points.rows.size
    for q in range(len(queries)):
        for start in range(0, n, RUN):
            to_points = to_run(points.norm, points.columns, start, queries[q], np.inf)
            if takes_root:
                to_points = lanes.root(to_points)
            if start + RUN <= n:
                lanes.store(distances[q], start, to_points)
            else:
                lanes.store(run, 0, to_points)
                for lane in range(n - start):
                    distances[q, start + lane] = run[lane]
