"""The bare neighbour search of R's FNN package."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._engine.search.choice import build_index
from rlocal._engine.search.index import Index, Neighbours
from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal._support.interface import public
from rlocal._support.messages import warn_differs
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.models.result import Result
from rlocal.neighbors.tuning import checked_k
from rlocal.plots import canvas
from rlocal.ports.neighbor_matrices import column_names, query_matrix, training_matrix

_INDEX_FOR = {"auto": "auto", "kd_tree": "kdtree", "cover_tree": "auto", "brute": "brute"}
_PRINTED_ROWS = 10


@dataclass(frozen=True, eq=False, repr=False)
class NearestRows(Result):
    """The result of `get_knn` and `get_knnx`.

    Attributes
    ----------
    nn_index, nn_dist : ndarray
        For each query, the positions of its k nearest rows and their distances, nearest first.
    """

    nn_index: Ints
    nn_dist: Floats

    def tidy(self) -> pd.DataFrame:
        """One row for each `query` and neighbouring `row`, with their `distance`."""
        n, k = self.nn_index.shape
        pairs = {"query": np.repeat(np.arange(n), k), "row": self.nn_index.ravel()}
        return pd.DataFrame(pairs | {"distance": self.nn_dist.ravel()})

    def plot(self, ax: Any = None, **style: Any) -> Any:
        """Draw each query's distance to its k-th neighbour, in rising order."""
        (ax,) = canvas.panels(ax, 1)
        ax.plot(np.sort(self.nn_dist[:, -1]), **canvas.styled(style, color=canvas.colour(0)))
        canvas.label_axes(ax, "Queries, sorted", f"Distance to neighbour {self.nn_dist.shape[1]}")
        return ax

    def __repr__(self) -> str:
        n, k = self.nn_index.shape
        rows = [f"[{row},]" for row in range(min(n, _PRINTED_ROWS))]
        rest = f"\n [ {n - len(rows):,} more rows ]" if n > len(rows) else ""
        parts = []
        for name, values in (("nn_index", self.nn_index), ("nn_dist", self.nn_dist)):
            columns = map(layout.numbers, values[:_PRINTED_ROWS].T)
            parts.append(f"${name}\n{layout.matrix(rows, [f'[,{j}]' for j in range(k)], columns)}")
        return "\n\n".join(part + rest for part in parts)

    @override
    def report(self) -> Report:
        n, k = self.nn_index.shape
        ends = pd.DataFrame({"nearest": self.nn_dist[:, 0], "k-th": self.nn_dist[:, -1]})
        return Report(
            "Nearest neighbours", {"Queries": n, "k": k}, {"Distances": ends.describe()[1:]}
        )


def index_for(points: Floats, algorithm: Any, n_queries: int) -> Index:
    """Read FNN's ``algorithm=``."""
    kind = _INDEX_FOR[checks.option("algorithm", algorithm, _INDEX_FOR, ("CR",))]
    return build_index(points, kind=kind, n_queries=n_queries)


def _by_products(points: Floats, queries: Floats | None, k: int) -> Neighbours:
    """By 1 - x'y. One more coordinate gives all rows one length, so that Euclid orders them so."""
    squares = np.einsum("ij,ij->i", points, points)
    asked = points if queries is None else queries
    lifted = np.column_stack([points, np.sqrt(squares.max() - squares)])
    index = build_index(lifted, n_queries=len(asked))
    rows = index.nearest(np.pad(asked, ((0, 0), (0, 1))), k + (queries is None)).rows
    if queries is None:
        is_own = rows == np.arange(len(rows))[:, None]
        rows = np.take_along_axis(rows, is_own.argsort(axis=1, kind="stable")[:, :k], axis=1)
    products = [np.einsum("ij,ij->i", asked, points[column]) for column in rows.T]
    return Neighbours(1 - np.column_stack(products), rows)


def _is_by_products(algorithm: Any) -> bool:
    return checks.option("algorithm", algorithm, [*_INDEX_FOR, "CR"]) == "CR"


@public()
def get_knn(data: Any, k: int = 10, algorithm: str = "auto") -> NearestRows:
    """Find each row's k nearest other rows, like ``get.knn`` in R's FNN.

    The arguments and the result are those of `get_knnx`. Among equidistant rows the earlier one
    comes first, and a row is never its own neighbour.

    Examples
    --------
    >>> rl.get_knn([[0], [1], [5]], k=1).nn_index.ravel()
    array([1, 0, 1])
    """
    points = training_matrix("data", data)
    n = len(points)
    k = checked_k(k, n, spare=1)
    if _is_by_products(algorithm):
        distances, rows = _by_products(points, None, k)
        return NearestRows(rows, distances)
    nearest = index_for(points, algorithm, n).nearest_others(np.arange(n), k)
    findings = []
    if not nearest.distances[:, 0].all():
        findings.append(
            "Some rows are identical. FNN leaves out the first of those, which may not be the row "
            "itself, so that a row can be its own neighbour. rlocal leaves out the row itself."
        )
    warn_differs(findings)
    return NearestRows(nearest.rows, nearest.distances, findings=tuple(findings))


@public()
def get_knnx(data: Any, query: Any, k: int = 10, algorithm: str = "auto") -> NearestRows:
    """Find the k nearest rows to each query, like ``get.knnx`` in R's FNN.

    The search is exact, by Euclidean distance without scaling. Among equidistant rows, where
    FNN's choice depends on its algorithm, the earlier row comes first.

    Parameters
    ----------
    data, query : DataFrame or array
        Numbers, without missing values.
    k : int
        The number of neighbours.
    algorithm : {"auto", "kd_tree", "cover_tree", "brute", "CR"}
        All give the same answer but "CR", whose distance is 1 - x'y. That is one minus the
        correlation, for rows that are centred and have length 1.

    Returns
    -------
    NearestRows
        With fields `nn_index` (positions in `data`, from 0) and `nn_dist`.

    References
    ----------
    - Friedman, J. H., Bentley, J. L. and Finkel, R. A. (1977). An algorithm for finding best
      matches in logarithmic expected time. *ACM Transactions on Mathematical Software*, 3, 209-226.

    Examples
    --------
    >>> nearest = rl.get_knnx([[0, 0], [3, 4], [1, 0]], [[0, 0]], k=3)
    >>> nearest.nn_index, nearest.nn_dist
    (array([[0, 2, 1]]), array([[0., 1., 5.]]))
    """
    points = training_matrix("data", data)
    queries, findings = query_matrix("query", query, column_names(data), points.shape[1])
    k = checked_k(k, len(points))
    if _is_by_products(algorithm):
        nearest = _by_products(points, queries, k)
    else:
        nearest = index_for(points, algorithm, len(queries)).nearest(queries, k)
    warn_differs(findings)
    return NearestRows(nearest.rows, nearest.distances, findings=tuple(findings))
