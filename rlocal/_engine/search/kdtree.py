"""A k-d tree, for many points in few dimensions.

A search visits the query's own leaf, and then only the boxes that could hold a nearer point than
its k-th nearest so far.

References
----------
Friedman, J. H., Bentley, J. L. and Finkel, R. A. (1977). An algorithm for finding best matches in
logarithmic expected time. ACM Transactions on Mathematical Software, 3, 209-226.
"""

from functools import partial

import numpy as np

from rlocal._engine.search.distances import Norm
from rlocal._engine.search.index import SORTED_CELLS, Index, Neighbours
from rlocal._support.arrays import Floats, Ints

_SMALLEST_SHARED = 50_000  # a smaller subtree is not worth splitting between threads
_FEWEST_IN_LANES = 200
_PROBES, _PROBED_NEIGHBOURS = 24, 10


class KdTree(Index):
    """Splits near the median of the widest coordinate, down to leaves of at most 128 points."""

    name = "k-d tree"
    distance: Norm

    def __init__(self, data: Floats, distance: Norm) -> None:
        from rlocal._engine.loops import threads, tree_building

        super().__init__(data, distance)
        self.points = distance.prepared(data)
        self.nodes = np.zeros(2 * (self.n // tree_building.CUT_SPACING + 1), tree_building.NODE)
        self.nodes["stop"][0] = self.n

        subtrees = [0]
        size = self.n
        while size > _SMALLEST_SHARED and len(subtrees) < 4 * threads.workers():
            threads.for_each(self._split_once, subtrees)
            lefts = self.nodes["left"][subtrees].tolist()
            subtrees = [left + side for left in lefts for side in (0, 1)]
            size = min(map(self._size, subtrees))
        largest_first = sorted(subtrees, key=self._size, reverse=True)
        threads.for_each(partial(self._grow, largest_leaf=tree_building.LEAF), largest_first)

        sizes = self.nodes["stop"] - self.nodes["start"]
        used = np.flatnonzero(sizes)
        self.boxes = np.zeros((self.nodes.size, self.dimension, 2))
        tree_building.fit_boxes(
            used[np.argsort(sizes[used])],
            self.points.columns,
            self.points.rows,
            nodes=self.nodes,
            boxes=self.boxes,
        )

    def _size(self, node: int) -> int:
        return int(self.nodes["stop"][node] - self.nodes["start"][node])

    def _split_once(self, node: int) -> None:
        self._grow(node, self._size(node) - 1)

    def _grow(self, node: int, largest_leaf: int) -> None:
        from rlocal._engine.loops import tree_building

        tree_building.grow(
            node,
            largest_leaf,
            self.distance.largest_differences(self.dimension),
            columns=self.points.columns,
            rows=self.points.rows,
            nodes=self.nodes,
            pending=np.empty(tree_building.DEEPEST, np.int64),
            sample=np.empty(tree_building.SAMPLE),
            misplaced=np.empty((2, tree_building.BLOCK + 1), np.uint64),
        )

    def scanned_fraction(self) -> float:
        """The fraction of all points that a search from a typical one has to look at."""
        probes = self.points.columns[:, : self.n : max(self.n // _PROBES, 1)].T.copy()
        scanned = self._walk(probes, Neighbours.empty(len(probes), min(_PROBED_NEIGHBOURS, self.n)))
        return scanned / (len(probes) * self.n)

    def _search(self, queries: Floats, neighbours: Neighbours) -> None:
        self._walk(queries, neighbours)

    def _parts_within(self, queries: Floats, limits: Floats) -> list[tuple[Ints, int]]:
        from rlocal._engine.loops.threads import for_blocks

        counts = np.empty(len(queries), np.int64)

        def count(block: slice) -> None:
            room = Neighbours.empty(block.stop - block.start, 0)
            counts[block] = self._list_within(queries[block], limits[block], room)

        for_blocks(count, len(queries), self.n / 10 + 1000)
        # Queries with similar counts go together, so that little room is wasted.
        order = counts.argsort()
        parts = []
        stop = len(queries)
        while stop:
            most = int(counts[order[stop - 1]])
            start = max(stop - max(SORTED_CELLS // (most + 1), 1), 0)
            parts.append((order[start:stop], most))
            stop = start
        return parts

    def _gather(self, queries: Floats, limits: Floats, most: int) -> Neighbours:
        neighbours = Neighbours.none(len(queries), most)
        self._list_within(queries, limits, neighbours)
        return neighbours

    def _list_within(self, queries: Floats, limits: Floats, neighbours: Neighbours) -> Ints:
        from rlocal._engine.loops import nearest, tree_building, tree_search

        counts = np.empty(len(queries), np.int64)
        tree_search.gather(
            self.points,
            self.nodes,
            self.boxes,
            queries,
            limits,
            pending=np.empty(tree_building.DEEPEST, np.int64),
            run=np.empty(nearest.RUN),
            distances=neighbours.distances,
            rows=neighbours.rows,
            counts=counts,
        )
        return counts

    def _walk(self, queries: Floats, neighbours: Neighbours) -> int:
        from rlocal._engine.loops import threads, tree_search
        from rlocal._engine.loops.nearest import RUN
        from rlocal._engine.loops.tree_building import DEEPEST, LEAF

        # Queries in leaf order find the points that they need already in the cache.
        leaves = np.empty(len(queries), np.int64)
        threads.for_blocks(
            lambda block: tree_search.find_leaves(self.nodes, queries[block], leaves=leaves[block]),
            len(queries),
            cost_each=50,
        )
        keys = np.sort(leaves * len(queries) + np.arange(len(queries)))  # quicker than an argsort
        order = keys % len(queries)
        k = neighbours.rows.shape[1]
        # The volume that holds k rows varies by about 1/sqrt(k) from one query to the next.
        power = self.distance.p if self.distance.p < np.inf else 1
        stretch = (1 + 4 / k**0.5) ** (power / min(self.dimension, 8))

        # A few queries do not repay compiling a second loop.
        in_lanes = k <= RUN and len(queries) >= _FEWEST_IN_LANES
        walk, room = (tree_search.search_few, RUN) if in_lanes else (tree_search.search, k)
        counts = []

        def search(block: slice) -> None:
            scanned = walk(
                self.points,
                self.nodes,
                self.boxes,
                queries,
                order[block],
                stretch,
                best=np.empty(room),
                best_rows=np.empty(room, np.int64),
                pending=np.empty(DEEPEST, np.int64),
                bounds=np.empty(DEEPEST),
                run=np.empty(tree_search.LONG_RUN),
                distances=neighbours.distances,
                rows=neighbours.rows,
            )
            counts.append(scanned)

        visited = min(self.n, LEAF * 2 ** min(self.dimension, 40))
        threads.for_blocks(search, len(queries), 100 * k + visited * self.dimension / 4)
        return sum(counts)
