"""The neighbours and votes of R's class package, which caret shares."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rlocal._engine.search.choice import build_index
from rlocal._engine.search.distances import EUCLIDEAN
from rlocal._engine.search.index import Neighbours
from rlocal._support.arrays import Floats, Ints, blocks
from rlocal.random.stream import Stream

if TYPE_CHECKING:
    from rlocal._engine.loops.class_votes import Batch

_ROOM_IN_R = 999
_BLOCK_CELLS = 2**22
_MOST_REPLAYED = 2000  # coordinates of training rows
_LONGEST_REPLAY = 10**9  # coordinates compared between two chances for Ctrl-C
_TOO_MANY_TIES = (
    "R stops here with 'too many ties in knn', as it has room for only 999 candidates, "
    "which k of 500 or more always fills. rlocal lets all the neighbours vote."
)
_LOST_TIES = (
    "Many rows tie with the k-th. R may lose some of them to the rounding of an ordered factor's "
    "contrasts. rlocal lets them all vote."
)


class Votes(NamedTuple):
    """The winning codes, their proportion of the votes, and every class's votes if kept."""

    winners: Ints
    proportions: Floats
    tallies: Ints
    findings: list[str]

    def probabilities(self) -> Floats:
        """Each class's proportion of the votes."""
        return self.tallies / self.tallies.sum(axis=1, keepdims=True)


class ClassRules:
    """Unscaled Euclidean neighbours among some rows. Without queries, each row is left out.

    Which near ties R keeps hangs on their last bits. If the rows `are_inexact`, so that those bits
    need not be R's, all are kept.
    """

    def __init__(self, data: Floats, n_queries: float = np.inf, are_inexact: bool = False) -> None:
        self.index = build_index(data, n_queries=n_queries)
        self.are_inexact = are_inexact
        self._searched: tuple[Floats, Neighbours] | None = None

    def search_ahead(self, queries: Floats, most: int) -> None:
        """Search once for this very array of queries, to serve every k up to `most`."""
        if len(queries) * most <= _BLOCK_CELLS:
            width = min(most + 1, self.index.n)
            self._searched = queries, self.index.nearest(queries, width, raw=True)

    def _nearest(self, queries: Floats, block: slice, width: int) -> Neighbours:
        if self._searched is not None:
            searched, (distances, rows) = self._searched
            if searched is queries and width <= rows.shape[1]:
                return Neighbours(distances[block, :width], rows[block, :width])
        return self.index.nearest(queries[block], width, raw=True)

    def _departures(self, room: int, k: int) -> list[str]:
        if room >= _ROOM_IN_R:
            return [_TOO_MANY_TIES]
        return [_LOST_TIES] if self.are_inexact and room >= 2 * k else []

    def vote(
        self,
        queries: Floats | None,
        classes: Ints,
        n_classes: int,
        k: int,
        stream: Stream,
        minimum: int = 0,
        use_all: bool = True,
        keep_tallies: bool = False,
    ) -> Votes:
        """Classify each query in turn, drawing as R does."""
        from rlocal._engine.loops.class_votes import classify

        n = self.index.n if queries is None else len(queries)
        winners, proportions = np.empty(n, np.int64), np.empty(n)
        kept = np.empty((n if keep_tallies else 0, n_classes), np.int64)
        room = 0
        for block, batch in self._batches(queries, k, n_classes):
            tallies = np.zeros((len(batch.queries), n_classes), np.int64)
            needed = classify(
                batch, classes, minimum, use_all, **self._scratch(stream), tallies=tallies,
                winners=winners[block], proportions=proportions[block],
            )  # fmt: skip
            room = max(room, needed)
            if keep_tallies:
                kept[block] = tallies
        return Votes(winners, proportions, kept, self._departures(room, k))

    def average(
        self, queries: Floats, values: Floats, k: int, stream: Stream, use_all: bool
    ) -> tuple[Floats, list[str]]:
        """The mean of the neighbours' values, and any departure from R."""
        from rlocal._engine.loops.class_votes import average

        means = np.empty(len(queries))
        room = 0
        for block, batch in self._batches(queries, k):
            needed = average(batch, values, use_all, **self._scratch(stream), means=means[block])
            room = max(room, needed)
        return means, self._departures(room, k)

    def _scratch(self, stream: Stream) -> dict[str, Any]:
        from rlocal._engine.loops.nearest import RUN

        size = self.index.n + 1
        return {
            "state": stream.state, "run": np.empty(RUN),
            "distances": np.empty(size), "rows": np.empty(size, np.int64),
        }  # fmt: skip

    def _batches(
        self, queries: Floats | None, k: int, cells_each: int = 1
    ) -> Iterator[tuple[slice, "Batch"]]:
        from rlocal._engine.loops.class_votes import TOLERANCE, Batch

        index = self.index
        leave_out = queries is None
        points = index.data if queries is None else queries
        width = min(k + 1, index.n - leave_out)
        room = index.n if self.are_inexact else 2 * k - 1
        is_small = index.data.size <= _MOST_REPLAYED and index.n < _ROOM_IN_R and k <= 5
        for block in blocks(len(points), _BLOCK_CELLS // max(k, cells_each)):
            own = np.arange(block.start, block.stop)
            if is_small and not (self.are_inexact or self._searched):  # a search would save nothing
                n = own.size
                yield block, Batch(
                    index.prepared_data, points[block], own if leave_out else np.full(n, -1),
                    np.empty((n, k), np.int64), np.ones(n, bool), np.full(n, np.inf), room,
                )  # fmt: skip
                continue
            if leave_out:
                distances, rows = index.nearest_others(own, width, raw=True)
            else:
                distances, rows = self._nearest(points, block, width)
                own = np.full(own.size, -1)
            limits = distances[:, k - 1] * (1 + TOLERANCE)
            has_ties = distances[:, -1] <= limits
            replayed = index.data.size * max(has_ties.mean(), 1e-6)
            for part in blocks(len(rows), int(_LONGEST_REPLAY / replayed)):
                at = slice(block.start + part.start, block.start + part.stop)
                batch = Batch(
                    index.prepared_data, points[at], own[part], nearest=rows[part, :k],
                    has_ties=has_ties[part], limits=limits[part], room=room,
                )  # fmt: skip
                yield at, batch


class NearestTwo(NamedTuple):
    """For each query, the squared distances to its two nearest rows, and those rows."""

    distances: Floats
    rows: Ints

    @classmethod
    def search(cls, data: Floats, store: Ints, queries: Floats) -> "NearestTwo":
        """Among the rows `store` of `data`. If there is only one, the second is infinitely far."""
        from rlocal._engine.loops.prototypes import as_codebook, nearest_two

        if store.size > 1 and store.size * data.shape[1] <= _MOST_REPLAYED:
            (codebook, run), (distances, rows) = (
                as_codebook(data[store]),
                Neighbours.empty(len(queries), 2),
            )
            nearest_two(codebook, queries, run=run, distances=distances, rows=rows)
            return cls(distances, store[rows])
        two = cls(np.full((len(queries), 2), np.inf), np.full((len(queries), 2), -1))
        k = min(store.size, 2)
        index = build_index(data[store], n_queries=len(queries))
        distances, rows = index.nearest(queries, k, raw=True)
        two.distances[:, :k], two.rows[:, :k] = distances, store[rows]
        return two

    def offer(self, data: Floats, row: int) -> None:
        """For the rows of `data` as queries, take in one more of them."""
        from rlocal._engine.loops.class_votes import offer_row

        offer_row(data, row, distances=self.distances, rows=self.rows)

    def winners(
        self, data: Floats, store: Ints, queries: Floats, asked: Ints, classes: Ints, stream: Stream
    ) -> Ints:
        """What R's ``knn1`` gives for the queries that are `asked`, in that order."""
        from rlocal._engine.loops.class_votes import vote_nearest
        from rlocal._engine.loops.nearest import RUN

        points = EUCLIDEAN.prepared(data.take(store, axis=0))
        winners = np.empty_like(asked)
        tallies = np.empty(classes.max() + 1, np.int64)
        for part in blocks(asked.size, _LONGEST_REPLAY // points.columns.size):
            vote_nearest(
                points.columns,
                store,
                classes,
                queries,
                asked[part],
                self.distances,
                self.rows,
                state=stream.state,
                run=np.empty(RUN),
                rows=np.empty_like(store),
                tallies=tallies,
                winners=winners[part],
            )
        return winners


def reduced_rows(data: Floats, classes: Ints, stored: Ints, order: Ints, stream: Stream) -> Ints:
    """Drop each of the `stored` rows in `order`, if ``knn1`` then gets all the others right."""
    from rlocal._engine.loops.class_votes import drop_needless
    from rlocal._engine.loops.nearest import RUN

    n, size = len(data), stored.size
    points, kept = EUCLIDEAN.prepared(data[stored]), stored.copy()
    nearest, trial = NearestTwo.search(data, stored, data), Neighbours.empty(n, 2)
    asked = np.append(np.setdiff1d(np.arange(n), stored), stored)
    for part in blocks(order.size, _LONGEST_REPLAY // (n * points.columns.size)):
        size = drop_needless(
            data, classes, order[part], size, columns=points.columns, stored=kept, asked=asked,
            distances=nearest.distances, nearest=nearest.rows, trial_distances=trial.distances,
            trial_nearest=trial.rows, state=stream.state, run=np.empty(RUN),
            rows=np.empty_like(stored), tallies=np.empty(classes.max() + 1, np.int64),
        )  # fmt: skip
    return kept[:size]
