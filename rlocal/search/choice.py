"""Choosing the quickest index for some data."""

import math

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal.search.brute import BruteForce, ScreenedBruteForce
from rlocal.search.index import Index
from rlocal.search.kdtree import KdTree

# Measured crossovers. All indexes agree, so these affect only the time.
_FEWEST_FOR_TREE = 600
_FEWEST_QUERIES_FOR_TREE = 32
_FEWEST_DIMENSIONS_FOR_SCREEN = 10
_LEAST_WORK_FOR_SCREEN = 30_000_000


def build_index(
    data: Floats, caps: Floats | None = None, kind: str = "auto", n_queries: float = math.inf
) -> Index:
    """An index of `kind` "auto", "kdtree" or "brute" over the rows of `data`."""
    kind = checks.option("index", kind, ("auto", "kdtree", "brute"), ("projection",))
    n, dimension = data.shape
    is_large = n >= _FEWEST_FOR_TREE and n_queries >= _FEWEST_QUERIES_FOR_TREE
    # A tree prunes well only while it is deep enough to split most coordinates.
    if kind == "kdtree" or (kind == "auto" and is_large and dimension <= 0.7 * math.log2(n) - 0.8):
        return KdTree(data, caps)
    work = data.size * min(n_queries, n)
    if (
        caps is None
        and work >= _LEAST_WORK_FOR_SCREEN
        and dimension >= _FEWEST_DIMENSIONS_FOR_SCREEN
    ):
        return ScreenedBruteForce(data, caps)
    return BruteForce(data, caps)
