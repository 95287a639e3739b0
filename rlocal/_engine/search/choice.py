"""Choosing the quickest exact index for some data."""

import math

from rlocal._engine.search.brute import BruteForce
from rlocal._engine.search.by_level import ByLevel, many_levelled_axis
from rlocal._engine.search.distances import EUCLIDEAN, Distance, Norm, PowerNorm
from rlocal._engine.search.index import Index
from rlocal._engine.search.kdtree import KdTree
from rlocal._engine.search.screened import ScreenedBruteForce
from rlocal._support.arrays import Floats

# Crossovers, as measured. All indexes agree, so these affect only the time.
_FEWEST_POINTS = 600
_QUERIES_PER_DIMENSION = 30
_SURELY_TREE, _NEVER_TREE = 4, 64  # dimensions
_LEAST_WORK_TO_SCREEN = 2_000_000


def build_index(
    data: Floats, distance: Distance = EUCLIDEAN, kind: str = "auto", n_queries: float = math.inf
) -> Index:
    """An index of `kind` "auto", "kdtree" or "brute" over the rows of `data`."""
    if not isinstance(distance, Norm):
        return Index(data, distance)
    if kind == "kdtree":
        return KdTree(data, distance)
    n, dimension = data.shape
    if kind == "auto" and min(n, n_queries) >= _FEWEST_POINTS:
        axis = many_levelled_axis(data, distance)
        if axis is not None:
            return ByLevel(data, distance, axis, build_index)
    is_heavy = n >= _FEWEST_POINTS and data.size * min(n_queries, n) >= _LEAST_WORK_TO_SCREEN
    is_euclidean = isinstance(distance, PowerNorm) and distance.p == 2
    screens = is_euclidean and dimension > _SURELY_TREE and is_heavy
    repays_growing = n >= _FEWEST_POINTS and n_queries >= _QUERIES_PER_DIMENSION * dimension
    if kind == "auto" and repays_growing and dimension <= _NEVER_TREE:
        # How well a tree prunes depends on the data's intrinsic dimension, so it is tried out.
        tree = KdTree(data, distance)
        affordable = 0.05 + 1400 / n if screens else 0.5
        if dimension <= _SURELY_TREE or tree.scanned_fraction() < affordable:
            return tree
    return ScreenedBruteForce(data, distance) if screens else BruteForce(data, distance)
