"""The neighbours and votes of R's class package, with its use of the random stream.

Where a query has no tie, an index has found its `nearest` rows. Otherwise R's answer depends on the
order of all the rows, and its pass over them is replayed.
"""

from typing import NamedTuple

import numpy as np

from rlocal._engine.loops import lanes
from rlocal._engine.loops.compiler import inline_step, loop, serial_loop, step
from rlocal._engine.loops.nearest import Points
from rlocal._engine.loops.norms import SQUARES, to_run
from rlocal._engine.loops.twister import index_below, uniform
from rlocal._support.arrays import Array, Floats, Ints

TOLERANCE = 1e-4  # on squared distances


class Batch(NamedTuple):
    """Queries, with the row that each leaves out (or -1) and what the index found.

    `limits` are where ties with the k-th end. `room` is how many rows the list of candidates holds
    at first: in R, 2k - 1.
    """

    points: Points
    queries: Floats
    own: Ints
    nearest: Ints
    has_ties: Array
    limits: Floats
    room: int


@step
def _shortlist(
    batch: Batch, q: int, limit: float, run: Floats, distances: Floats, rows: Ints
) -> tuple[int, int, bool]:
    """The rows within the tolerance of the k-th, the room that R would need, and if any was lost.

    R keeps a sorted list, and makes more room only for an exact tie with the k-th. Which near ties
    survive therefore depends on the order of all the rows, even those beyond the first `limit`.
    """
    points, query, k = batch.points, batch.queries[q], batch.nearest.shape[1]
    size, room, has_lost = 0, batch.room, False
    for start in range(0, points.rows.size, lanes.WIDTH):
        to_points = to_run(points.norm, points.columns, start, query, limit)
        near = lanes.at_most(to_points, lanes.spread(limit))
        near &= (1 << min(lanes.WIDTH, points.rows.size - start)) - 1
        if near:
            lanes.store(run, 0, to_points)
        while near:
            i = lanes.lowest_bit(near)
            near &= near - 1
            if run[i] > limit or start + i == batch.own[q]:
                continue
            difference = size
            while difference and distances[difference - 1] > run[i]:
                distances[difference], rows[difference] = (
                    distances[difference - 1],
                    rows[difference - 1],
                )
                difference -= 1
            distances[difference], rows[difference] = run[i], start + i
            room += size == room and distances[size] == distances[k - 1]
            size, has_lost = min(size + 1, room), has_lost or size == room
            if size >= k:
                limit = min(limit, distances[k - 1] * (1 + TOLERANCE))
    while distances[size - 1] > limit:
        size -= 1
    return size, max(2 * k - 1 + room - batch.room, size), has_lost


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
def _neighbours(
    batch: Batch, q: int, use_all: bool, state: Array, run: Floats, distances: Floats, rows: Ints
) -> tuple[int, int]:
    """Put a query's neighbours in `rows`. Returns their number, and the room that R would need."""
    k = batch.nearest.shape[1]
    if not batch.has_ties[q]:
        for j in range(k):
            rows[j] = batch.nearest[q, j]
        return k, 2 * k - 1
    limit, n = batch.limits[q], batch.points.rows.size
    if limit == np.inf and k == 1 and batch.own[q] < 0 and n >= lanes.WIDTH:
        by_lane, columns = lanes.spread(np.inf), batch.points.columns
        for start in range(0, n, lanes.WIDTH):
            to_points = to_run(
                SQUARES, columns, min(start, n - lanes.WIDTH), batch.queries[q], limit
            )
            by_lane = lanes.smaller(to_points, by_lane)
        limit = lanes.least(by_lane) * (1 + TOLERANCE)
    size, room, has_lost = _shortlist(batch, q, limit, run, distances, rows)
    if has_lost and limit < np.inf:  # only then can further rows have made a difference
        size, room, _ = _shortlist(batch, q, np.inf, run, distances, rows)
    if use_all:
        return size, room
    _thin_to_k(state, k, size, distances, rows)
    return k, room


@step
def _winner(state: Array, votes: Ints, minimum: int, extra: int, first: int) -> tuple[int, int]:
    """The winning class, or -1 for doubt, and the votes that it took.

    The classes before `first` are not looked at: class 0 then starts as the leader.
    """
    leader, bar, level = -1, minimum - 1 + extra if minimum else 0, 1
    if first:
        leader, bar = 0, votes[0]
    for label in range(first, votes.size):
        if votes[label] > bar:
            leader, bar, level = label, votes[label], 1
        elif votes[label] == bar and bar >= minimum:
            level += 1
            if level * uniform(state) < 1:
                leader = label
    return leader, bar


@serial_loop
def classify(
    batch: Batch,
    classes: Ints,
    minimum: int,
    use_all: bool,
    state: Array,
    run: Floats,
    distances: Floats,
    rows: Ints,
    tallies: Ints,
    winners: Ints,
    proportions: Floats,
) -> int:
    """Classify each query in turn, and return the most room that R would have needed."""
    most_room = 0
    for q in range(len(batch.queries)):
        size, room = _neighbours(batch, q, use_all, state, run, distances, rows)
        for j in range(size):
            tallies[q, classes[rows[j]]] += 1
        winners[q], bar = _winner(state, tallies[q], minimum, size - batch.nearest.shape[1], 0)
        proportions[q], most_room = bar / size, max(most_room, room)
    return most_room


@serial_loop
def average(
    batch: Batch,
    values: Floats,
    use_all: bool,
    state: Array,
    run: Floats,
    distances: Floats,
    rows: Ints,
    means: Floats,
) -> int:
    """Like `classify`, for the mean of the neighbours' values."""
    most_room = 0
    for q in range(len(batch.queries)):
        size, room = _neighbours(batch, q, use_all, state, run, distances, rows)
        total = 0.0
        for j in range(size):
            total += values[rows[j]]
        means[q], most_room = total / size, max(most_room, room)
    return most_room


@serial_loop
def draw_among_leaders(is_leader: Array, rounding: bool, state: Array, winners: Ints) -> None:
    """Choose one of each row's leading classes by an index draw, as caret does."""
    for q in range(len(is_leader)):
        leaders = 0
        for label in range(is_leader.shape[1]):
            leaders += is_leader[q, label]
        chosen = index_below(state, leaders, rounding) if leaders > 1 else 0
        for label in range(is_leader.shape[1]):
            if is_leader[q, label] and not chosen:
                winners[q] = label
            chosen -= is_leader[q, label]


@step
def _is_tied(two_least: Floats) -> bool:
    return two_least[1] * (1 - 2 * TOLERANCE) <= two_least[0]


@step
def _vote_of_tied(
    columns: Floats,
    stored: Ints,
    without: int,
    classes: Ints,
    query: Floats,
    state: Array,
    run: Floats,
    rows: Ints,
    tallies: Ints,
) -> int:
    """The winner of ``knn1`` among the `stored` rows but one, whose coordinates are `columns`.

    R's band of ties follows the last row that entered it. A single neighbour draws nothing.
    """
    size, reference = 0, np.inf
    for start in range(0, stored.size, lanes.WIDTH):
        to_points = to_run(SQUARES, columns, start, query, np.inf)
        if not lanes.at_most(to_points, lanes.spread(reference * (1 + TOLERANCE))):
            continue
        lanes.store(run, 0, to_points)
        for i in range(min(lanes.WIDTH, stored.size - start)):
            if run[i] <= reference * (1 + TOLERANCE) and stored[start + i] != without:
                size = 0 if run[i] < reference * (1 - TOLERANCE) else size
                rows[size], size, reference = stored[start + i], size + 1, run[i]
    for label in range(tallies.size):
        tallies[label] = 0
    for j in range(size):
        tallies[classes[rows[j]]] += 1
    return _winner(state, tallies, 0, 0, 1)[0] if size > 1 else classes[rows[0]]


@serial_loop
def vote_nearest(
    columns: Floats,
    stored: Ints,
    classes: Ints,
    queries: Floats,
    asked: Ints,
    distances: Floats,
    nearest: Ints,
    state: Array,
    run: Floats,
    rows: Ints,
    tallies: Ints,
    winners: Ints,
) -> None:
    """The winners of ``knn1``, given each query's two `nearest` rows and their `distances`."""
    for place in range(asked.size):
        q = asked[place]
        winners[place] = classes[nearest[q, 0]]
        if _is_tied(distances[q]):
            winners[place] = _vote_of_tied(
                columns, stored, -1, classes, queries[q], state, run, rows, tallies
            )


@inline_step
def _offer(data: Floats, row: int, q: int, distances: Floats, rows: Ints) -> None:
    """Update the two nearest of row `q`."""
    distance = 0.0
    for axis in range(data.shape[1]):
        distance += (data[row, axis] - data[q, axis]) ** 2
    if distance < distances[q, 1]:
        place = int(distance >= distances[q, 0])
        distances[q, 1], rows[q, 1] = distances[q, 0], rows[q, 0]
        distances[q, place], rows[q, place] = distance, row


@loop
def offer_row(data: Floats, row: int, distances: Floats, rows: Ints) -> None:
    """Update each row's two nearest with one more."""
    for q in range(len(data)):
        _offer(data, row, q, distances, rows)


@serial_loop
def drop_needless(
    data: Floats,
    classes: Ints,
    candidates: Ints,
    size: int,
    columns: Floats,
    stored: Ints,
    asked: Ints,
    distances: Floats,
    nearest: Ints,
    trial_distances: Floats,
    trial_nearest: Ints,
    state: Array,
    run: Floats,
    rows: Ints,
    tallies: Ints,
) -> int:
    """Try each of the `candidates` out of the first `size` stored rows, and return how many remain.

    `asked` begins with the rows that are not stored, in the order in which R classifies them.
    """
    for candidate in candidates:
        if size == 1:
            break
        for q in range(len(data)):
            is_lost = nearest[q, 0] == candidate or nearest[q, 1] == candidate
            for j in range(2):
                trial_distances[q, j] = np.inf if is_lost else distances[q, j]
                trial_nearest[q, j] = -1 if is_lost else nearest[q, j]
            for row in stored[: size if is_lost else 0]:
                if row != candidate:
                    _offer(data, row, q, trial_distances, trial_nearest)
        asked[len(data) - size], is_needed = candidate, False
        for q in asked[: len(data) - size + 1]:
            winner = classes[trial_nearest[q, 0]]
            if _is_tied(trial_distances[q]):
                winner = _vote_of_tied(
                    columns, stored[:size], candidate, classes, data[q], state, run, rows, tallies
                )
            is_needed |= winner != classes[q]
        if is_needed:
            continue
        size -= 1
        for place in range(size):
            if stored[place] >= candidate:  # they are in order, so the later ones move up
                stored[place] = stored[place + 1]
                for axis in range(len(columns)):
                    columns[axis, place] = columns[axis, place + 1]
        for q in range(len(data)):
            for j in range(2):
                distances[q, j], nearest[q, j] = trial_distances[q, j], trial_nearest[q, j]
    return size
