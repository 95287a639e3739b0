"""The neighbours and votes of R's ``class::knn``, with its use of the random stream."""

import numpy as np

from rlocal._loops import lanes
from rlocal._loops.compiler import serial_loop, step
from rlocal._loops.nearest import Points, run_distances
from rlocal._loops.twister import uniform
from rlocal._support.arrays import Array, Floats, Ints

TOLERANCE = 1e-4  # on squared distances


@step
def _shortlist(
    points: Points, query: Floats, k: int, run: Floats, distances: Floats, rows: Ints
) -> tuple[int, int]:
    """The rows within the tolerance of the k-th, and the room that R would need to find them.

    R keeps a sorted list with room for 2k - 1 rows, and makes more room only for an exact tie
    with the k-th. Which near ties survive therefore depends on the order of all the rows.
    """
    room, size, limit = 2 * k - 1, 0, np.inf
    for start in range(0, points.rows.size, lanes.WIDTH):
        found = run_distances(points, start, query)
        if not lanes.at_most(found, lanes.spread(limit)):
            continue
        lanes.store(run, 0, found)
        for i in range(min(lanes.WIDTH, points.rows.size - start)):
            if run[i] > limit:
                continue
            gap = size
            while gap and distances[gap - 1] > run[i]:
                distances[gap], rows[gap] = distances[gap - 1], rows[gap - 1]
                gap -= 1
            distances[gap], rows[gap] = run[i], start + i
            if size == room and distances[size] == distances[k - 1]:
                room += 1
            size = min(size + 1, room)
            if size >= k:
                limit = distances[k - 1] * (1 + TOLERANCE)
    while distances[size - 1] > limit:
        size -= 1
    return size, room


@step
def _thin_to_k(state: Array, k: int, size: int, distances: Floats, rows: Ints) -> None:
    """With use.all=FALSE, let the rows beyond the k-th replace tied ones at random."""
    clear = 0
    while distances[clear] < distances[k - 1] * (1 - TOLERANCE):
        clear += 1
    tied = k - clear
    for extra in range(k, size if tied > 1 else k):
        if (tied + 1 + extra - k) * uniform(state) < tied:
            slot = clear + int(tied * uniform(state))
            if slot < tied:  # R offsets the slot twice, so that some draws have no effect
                rows[clear + slot] = rows[extra]


@step
def _winner(state: Array, votes: Ints, minimum: int, extra: int) -> tuple[int, int]:
    """The winning class, or -1 for doubt, and the votes that it took."""
    leader, bar, level = -1, minimum - 1 + extra if minimum else 0, 1
    for label in range(votes.size):
        if votes[label] > bar:
            leader, bar, level = label, votes[label], 1
        elif votes[label] == bar and bar >= minimum:
            level += 1
            if level * uniform(state) < 1:
                leader = label
    return leader, bar


@serial_loop
def classify(
    points: Points,
    queries: Floats,
    nearest: Ints,
    has_ties: Array,
    classes: Ints,
    minimum: int,
    use_all: bool,
    state: Array,
    run: Floats,
    distances: Floats,
    rows: Ints,
    votes: Ints,
    winners: Ints,
    shares: Floats,
) -> int:
    """Classify each query in turn, and return the most room that R would have needed."""
    k, most_room = nearest.shape[1], 0
    for q in range(len(queries)):
        size, room = k, 2 * k - 1
        if has_ties[q]:
            size, room = _shortlist(points, queries[q], k, run, distances, rows)
            if not use_all:
                _thin_to_k(state, k, size, distances, rows)
                size = k
        for label in range(votes.size):
            votes[label] = 0
        for j in range(size):
            votes[classes[rows[j] if has_ties[q] else nearest[q, j]]] += 1
        winners[q], bar = _winner(state, votes, minimum, size - k)
        shares[q], most_room = bar / size, max(most_room, room)
    return most_room
