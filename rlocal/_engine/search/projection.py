"""Approximate search by a forest of trees that split on random directions.

References
----------
Dasgupta, S. and Freund, Y. (2008). Random projection trees and low dimensional manifolds.
Proceedings of the 40th Annual ACM Symposium on Theory of Computing, 537-546.
"""

from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from typing_extensions import override

from rlocal._engine.search.choice import build_index
from rlocal._engine.search.distances import PowerNorm
from rlocal._engine.search.index import Index, Neighbours
from rlocal._support.arrays import Array, Bools, Floats, Ints, blocks

_LEAF, _LEAF_PER_NEIGHBOUR = 128, 4  # a leaf holds one to two times the larger of these
_GUIDES_PER_LEAF = 8  # the points that choose the splits
_PROBES = 400
_BLOCK_CELLS = 2**16
_FARTHEST = 1e12  # times the data's usual extent, which keeps squares within single precision
_WORTHWHILE_FRACTION = 1 / 4  # a forest that proposes more rows is no quicker than exact search


class _Tree(NamedTuple):
    """The splits by node, and the rows by leaf."""

    directions: Floats
    thresholds: Floats
    members: Array
    starts: Ints


class ProjectionForest(Index):
    """The rows that share a leaf with a query in any tree are ranked by their true distance.

    Trees are added until enough of the `k` nearest rows are found, for a sample of the rows and
    with two standard errors to spare. The forest depends on neither the order of the rows nor the
    random stream.
    """

    distance: PowerNorm

    def __init__(self, data: Floats, distance: PowerNorm, k: int, recall: float) -> None:
        super().__init__(np.ascontiguousarray(data), distance)
        self.k = min(k, self.n - 1)
        self.leaf = max(_LEAF, _LEAF_PER_NEIGHBOUR * self.k)
        self.trees: list[_Tree] = []
        most_trees = int(_WORTHWHILE_FRACTION * self.n / self.leaf)
        if most_trees and recall < 1:
            self._grow(recall, most_trees)

    @property
    @override
    def name(self) -> str:  # type: ignore[override]
        if not self.trees:
            return f"{self._exact.name} (exact, as random projections would be no quicker here)"
        return f"random projections (approximate; trees: {len(self.trees)})"

    @override
    def recall(self, k: int) -> float:
        if not self.trees:
            return 1.0
        true, approximate = (distances[:, :k] for distances in self._distances)
        return float((approximate <= true[:, -1:]).mean())

    @cached_property
    def _exact(self) -> Index:
        return build_index(self.data, self.distance)

    def _shrunk(self, points: Floats) -> Floats:
        """Centred and scaled, in single precision."""
        from rlocal._engine.loops.threads import for_each

        shrunk = np.empty(points.shape, np.float32)

        def shrink(block: slice) -> None:
            part = points[block] - self.centre
            part /= self.unit
            shrunk[block] = part.clip(-_FARTHEST, _FARTHEST, out=part)

        for_each(shrink, blocks(len(points), _BLOCK_CELLS // self.dimension))
        return shrunk

    def _grow(self, recall: float, most_trees: int) -> None:
        from rlocal._engine.loops.threads import mapped

        random = np.random.default_rng(0)
        by_value = np.einsum("ij,j->i", self.data, random.normal(size=self.dimension)).argsort()
        probes = by_value[random.choice(self.n, min(_PROBES, self.n), replace=False)]
        self.centre = np.median(self.data[probes], axis=0)
        self.unit = float(abs(self.data[probes] - self.centre).max()) or 1.0
        self.points = self._shrunk(self.data)
        exact = build_index(self.data, self.distance, "brute", probes.size)
        true, truth = exact.nearest_others(probes, self.k)
        is_proposed = np.zeros(truth.shape, bool)
        n_leaves = 1 << (self.n // self.leaf).bit_length() - 1

        def grown(seed: int) -> tuple[_Tree, Bools]:
            random = np.random.default_rng(seed)
            guides = by_value[random.choice(self.n, _GUIDES_PER_LEAF * n_leaves, replace=False)]
            directions, thresholds = _splits(self.points[guides], n_leaves, random)
            leaves = _leaves(directions, thresholds, self.points)
            tree = _Tree(directions, thresholds, *_by_leaf(leaves, n_leaves))
            return tree, leaves[truth] == leaves[probes, None]

        pairs = (mapped(grown, range(most_trees)[block]) for block in blocks(most_trees, 2))
        for tree, is_in_leaf in chain.from_iterable(pairs):
            self.trees.append(tree)
            is_proposed |= is_in_leaf
            recalls = is_proposed.mean(axis=1)
            if recalls.mean() - 2 * recalls.std() / np.sqrt(recalls.size) >= recall:
                break
        # The search itself is measured as well, since single precision can cost some more.
        self._distances = true, self.nearest_others(probes, self.k).distances
        if self.recall(self.k) < recall:
            self.trees = []

    def _search(self, queries: Floats, neighbours: Neighbours) -> None:
        from rlocal._engine.loops import screening, threads

        k = neighbours.rows.shape[1]
        short = np.arange(len(queries))
        # A longer list, as for many ties, would miss too much.
        if self.trees and k <= self.leaf / 2:
            shrunk = self._shrunk(queries)
            lists = Neighbours(
                np.full(neighbours.rows.shape, np.inf, np.float32),
                np.full(neighbours.rows.shape, -1),
            )
            for tree in self.trees:
                self._scan(tree, shrunk, lists)
            threads.for_blocks(
                lambda block: screening.rank(
                    self.distance.compiled, self.data, queries[block], lists.rows[block],
                    distances=neighbours.distances[block], rows=neighbours.rows[block],
                ),
                len(queries),
                k * self.dimension,
            )  # fmt: skip
            short = np.flatnonzero(lists.rows[:, 0] < 0)
        if short.size:
            exact = self._exact.nearest(queries[short], k, raw=True)
            neighbours.distances[short], neighbours.rows[short] = exact

    def _scan(self, tree: _Tree, queries: Floats, lists: Neighbours) -> None:
        from rlocal._engine.loops import forest, threads
        from rlocal._engine.loops.lanes import WIDTH

        n_leaves = tree.thresholds.size
        visitors, starts = _by_leaf(_leaves(tree.directions, tree.thresholds, queries), n_leaves)

        def scan(block: slice) -> None:
            ends = slice(block.start, block.stop + 1)
            forest.scan_leaves(
                self.distance.compiled,
                self.points,
                tree.members,
                tree.starts[ends],
                queries,
                visitors,
                starts[ends],
                packed=np.zeros((self.dimension, WIDTH), np.float32),
                run=np.empty(WIDTH, np.float32),
                distances=lists.distances,
                rows=lists.rows,
            )

        threads.for_blocks(scan, n_leaves, queries.size / n_leaves * self.leaf / 8)


def _splits(guides: Floats, n_leaves: int, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Halve the guides again and again, each time along a random direction in which they vary."""
    dimension = guides.shape[1]
    directions, thresholds = np.zeros((n_leaves, dimension), np.float32), np.zeros(n_leaves)
    for nodes in 2 ** np.arange(n_leaves.bit_length() - 1):
        groups = guides.reshape(nodes, -1, dimension)
        size = groups.shape[1]
        heights = random.normal(size=(nodes, size)).astype(np.float32)
        for _ in range(2):  # the second pass leans towards the widest direction
            mixture = heights - heights.mean(axis=1, keepdims=True)
            direction = (mixture[:, None] @ groups)[:, 0]
            direction /= abs(direction).max(axis=1, keepdims=True) + np.float32(1e-30)
            heights = (groups @ direction[:, :, None])[:, :, 0]
        order = heights.argsort(axis=1) + size * np.arange(nodes)[:, None]
        middle = heights.take(order[:, size // 2 - 1 : size // 2 + 1]).mean(axis=1, dtype=float)
        directions[nodes : 2 * nodes] = direction
        thresholds[nodes : 2 * nodes] = middle
        guides = guides.take(order.ravel(), axis=0)
    return directions, thresholds


def _leaves(directions: Floats, thresholds: Floats, points: Floats) -> Ints:
    from rlocal._engine.loops import forest, threads

    leaves = np.empty(len(points), np.int64)
    threads.for_blocks(
        lambda block: forest.descend(directions, thresholds, points[block], leaves=leaves[block]),
        len(points),
        2 * points.shape[1] + 50,
    )
    return leaves


def _by_leaf(leaves: Ints, n_leaves: int) -> tuple[Array, Ints]:
    """Positions in the order of their leaves, and where each leaf's begin."""
    order = leaves.astype(np.min_scalar_type(n_leaves)).argsort(kind="stable")
    return order.astype(np.uint32), np.append(0, np.bincount(leaves, minlength=n_leaves).cumsum())
