"""The training rows of a k-NN model, and what their neighbourhoods predict."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Floats, Ints, blocks, ranges
from rlocal.columns.column import Column
from rlocal.columns.duplicates import distinct_rows
from rlocal.columns.levels import label_order
from rlocal.losses import Loss
from rlocal.metrics.spaces import Space
from rlocal.search.choice import build_index

_BLOCK_CELLS = 2**20


class Neighbourhoods(NamedTuple):
    """The nearest sites to some queries. `sizes` says how many count, for each k."""

    queries: Ints
    distances: Floats
    sites: Ints
    own: Ints
    slack: Floats
    sizes: Ints

    def in_threads(self, task: Callable[["Neighbourhoods", slice], None]) -> None:
        """Run `task` on blocks of the queries, with each block's place among them."""
        from rlocal._loops.threads import for_blocks

        def run(block: slice) -> None:
            task(Neighbourhoods._make(field[block] for field in self), block)

        for_blocks(run, self.queries.size, 10 * self.sites.shape[1])


class Voters:
    """Training rows, merged into sites so that heavy ties cost nothing.

    A site holds the rows with the same coordinates and, when classifying, the same class.
    """

    def __init__(self, space: Space, points: Floats, responses: Sequence[Column], kind: str):
        self.space, self.levels = space, responses[0].levels
        self.truth = np.column_stack([column.values for column in responses])
        self.site_of, first = distinct_rows([*points.T, *(self.truth.T if self.levels else ())])
        self.counts = np.bincount(self.site_of)
        self.points, self.values = points, self.truth
        if first.size < len(points):
            sums = [np.bincount(self.site_of, column) for column in self.truth.T]
            self.points, self.values = points[first], np.column_stack(sums) / self.counts[:, None]
            self.members = np.argsort(self.site_of, kind="stable")
            self.starts = np.cumsum(self.counts) - self.counts
        self.label_ranks = np.argsort(label_order(self.levels))
        self.index = build_index(self.points, space.caps, kind)

    def predict(self, queries: Floats, k: int) -> Floats:
        """The mean of each response, or the winning class's code, for each query."""
        predictions = np.empty((len(queries), self.truth.shape[1]))
        for found in self._around(queries, np.array([k])):
            predictions[found.queries] = self._decide(found)[0][:, 0]
        return predictions

    def shares(self, queries: Floats, k: int) -> Floats:
        """Each class's share of each query's votes."""
        votes = np.empty((len(queries), len(self.levels)))
        for found in self._around(queries, np.array([k])):
            votes[found.queries] = self._decide(found)[1]
        return votes / votes.sum(axis=1, keepdims=True)

    def neighbours(self, queries: Floats, k: int) -> tuple[Ints, Ints, Floats]:
        """Each pair of a query and a row that votes on it, and their distance, in order."""
        parts: list[tuple[Ints, Ints, Floats]] = [
            (np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
        ]
        for found in self._around(queries, np.array([k])):
            inside = np.arange(found.sites.shape[1]) < found.sizes
            pair, rows = self._rows_at(found.sites[inside])
            query = np.repeat(found.queries, found.sizes[:, 0])
            parts.append((query[pair], rows, found.distances[inside][pair]))
        query, rows, distances = map(np.concatenate, zip(*parts, strict=True))
        if self.counts.size == self.site_of.size and (query[1:] >= query[:-1]).all():
            return query, rows, distances
        order = np.lexsort((rows, distances, query))
        return query[order], rows[order], distances[order]

    def left_out(self, ks: Ints) -> Iterator[tuple[Ints, Floats]]:
        """Blocks of rows, with their leave-one-out predictions: by row, k and response."""
        for found in self._around(self.points, ks, leave_out=True):
            by_site, totals = self._decide(found)
            at, rows = self._rows_at(found.queries)
            site = np.arange(found.queries.size)[at]
            for block in blocks(rows.size, _BLOCK_CELLS // ks.size):
                predictions = by_site[site[block]]
                if not self.levels:  # a site's mean stood in for its other rows
                    excess = self.values[self.site_of[rows[block]]] - self.truth[rows[block]]
                    predictions += excess[:, None] / totals[site[block], :, None]
                yield rows[block], predictions

    def error_curve(self, ks: Ints, loss: Loss) -> tuple[Floats, Floats]:
        """The mean leave-one-out loss at each k and its standard error, from a single search."""
        n, sums, squares = self.site_of.size, np.zeros(ks.size), np.zeros(ks.size)
        if n == 1:
            return sums + np.nan, sums + np.nan
        for rows, predictions in self.left_out(ks):
            losses = loss.score(self.truth[rows, None], predictions)
            sums += losses.sum(axis=0)
            squares += np.einsum("ij,ij->j", losses, losses)
        return sums / n, np.sqrt(np.maximum(squares - sums**2 / n, 0) / (n * (n - 1)))

    def _rows_at(self, sites: Ints) -> tuple[Ints | slice, Ints]:
        """The rows at `sites`, each with the position of its site in that list."""
        if self.counts.size == self.site_of.size:
            return slice(None), sites
        counts = self.counts[sites]
        rows = self.members[ranges(self.starts[sites], counts)]
        return np.repeat(np.arange(sites.size), counts), rows

    def _around(
        self, queries: Floats, ks: Ints, leave_out: bool = False
    ) -> Iterator[Neighbourhoods]:
        from rlocal._loops.neighbourhoods import TIE

        slack = self.space.rounding_error(queries)
        searches = self.index.with_ties(
            queries, int(ks[-1]) + leave_out, lambda at, kth: kth * (1 + TIE) + slack[at]
        )
        for positions, (distances, sites) in searches:
            for block in blocks(positions.size, _BLOCK_CELLS // max(ks.size, len(self.levels))):
                at = positions[block]
                own = at if leave_out else np.full(at.size, -1)
                sizes = np.empty((at.size, ks.size), np.int64)
                found = Neighbourhoods(at, distances[block], sites[block], own, slack[at], sizes)
                found.in_threads(partial(self._measure, ks))
                yield found

    def _measure(self, ks: Ints, found: Neighbourhoods, block: slice) -> None:
        from rlocal._loops.neighbourhoods import measure

        _, distances, sites, own, slack, sizes = found
        measure(distances, sites, self.counts, own, slack, ks, sizes=sizes)

    def _decide(self, found: Neighbourhoods) -> tuple[Floats, Floats]:
        """Predictions by query, k and response; and votes by class, or else rows by k."""
        from rlocal._loops.neighbourhoods import average, vote

        n, n_ks = found.sizes.shape
        decided = np.empty((n, n_ks, self.truth.shape[1]))
        totals = np.zeros((n, len(self.levels) or n_ks))

        def by_vote(part: Neighbourhoods, block: slice) -> None:
            vote(
                *(part.distances, part.sites, self.counts, part.own, part.slack, part.sizes),
                *(self.values.ravel(), self.label_ranks),
                nearest=np.empty(len(self.levels)),
                winners=decided[block].reshape(part.sizes.shape),
                tallies=totals[block],
            )

        def by_mean(part: Neighbourhoods, block: slice) -> None:
            average(
                *(part.sites, self.counts, part.own, part.sizes, self.values),
                means=decided[block],
                totals=totals[block],
            )

        found.in_threads(by_vote if self.levels else by_mean)
        return decided, totals
