"""The columns of a user's data that label clusters, or groups within them, and new labels there."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats, Ints
from rlocal.frames.clusters import Clusters
from rlocal.frames.columns.tables import is_polars
from rlocal.resampling.user_statistic.row_origins import Table
from rlocal.resampling.user_statistic.user_data import copied

Codes = dict[int, Ints]  # of the labels in some columns, by the columns' positions


def with_first_twice(clusters: Clusters) -> Ints:
    """The rows of a resample that lacks the last cluster, and has the first twice."""
    return clusters.rows_of(np.arange(clusters.count) % (clusters.count - 1))


def agree(first: Floats | None, second: Floats | None) -> bool:
    """Whether two trials gave the same values. None stands for one that failed."""
    if first is None or second is None or first.shape != second.shape:
        return False
    rounding = 1e-12 * np.abs(first[np.isfinite(first)]).max(initial=0)
    return np.allclose(first, second, 1e-8, rounding, equal_nan=True)


def apart(data: Any, rows: Ints, grouping: Codes) -> Any:
    """These rows, with other labels for each further copy."""
    copies = copy_of(rows)
    codes = {
        at: np.unique(each[rows] + copies * len(data), return_inverse=True)[1]
        for at, each in grouping.items()
    }
    return relabelled(taken(data, rows), codes)


def copy_of(rows: Ints) -> Ints:
    """How often each position has occurred before."""
    order = np.argsort(rows, kind="stable")
    copies = np.empty(rows.size, np.int64)
    copies[order] = np.arange(rows.size) - np.searchsorted(rows[order], rows[order])
    return copies


def names_of(data: Any) -> list[Any]:
    """Those of the columns, if there are any."""
    if isinstance(data, np.ndarray):
        return list(range(data.shape[1])) if data.ndim == 2 else []
    return [] if isinstance(data, pd.Series) else list(getattr(data, "columns", ()))


def _column(data: Any, at: int) -> pd.Series:
    if isinstance(data, pd.DataFrame):
        return data.iloc[:, at]
    return pd.Series(data.to_series(at).to_numpy() if is_polars(data) else data[:, at])


def nested_codes(labels: pd.Series, clusters: Ints) -> Ints | None:
    """Codes for labels that each occur in one cluster alone, as do those of classes in schools."""
    try:
        codes = pd.factorize(labels, use_na_sentinel=False)[0]
    except TypeError:  # as for a column of lists
        return None
    cluster_of = np.empty(codes.max() + 1, np.int64)
    cluster_of[codes] = clusters
    is_measurement = labels.dtype.kind == "f" and cluster_of.size == codes.size
    return None if is_measurement or (cluster_of[codes] != clusters).any() else codes


def nested(data: Any, clusters: Clusters) -> Iterator[tuple[int, Ints]]:
    """The position and the `nested_codes` of each column that has them."""
    for at in range(len(names_of(data))):
        if (codes := nested_codes(_column(data, at), clusters.codes)) is not None:
            yield at, codes


def with_levels_merged(data: Any, clusters: Clusters) -> Iterator[Table]:
    """The data, with pairs of labels merged in each such level of a MultiIndex."""
    if not (isinstance(data, Table) and data.index.nlevels > 1):
        return
    levels = data.index.to_frame(index=False, allow_duplicates=True)
    for at, codes in nested(levels, clusters):
        merged = with_pairs_merged(levels, at, codes)
        yield data.set_axis(pd.MultiIndex.from_frame(merged, names=data.index.names))


def taken(data: Any, rows: Ints) -> Any:
    """Some rows, numbered anew."""
    return data.take(rows).reset_index(drop=True) if isinstance(data, Table) else data[rows]


def with_pairs_merged(data: Any, at: int, codes: Ints) -> Any:
    """The data, with every second label in a column replaced by the one before."""
    return with_labels_of(data, at, np.unique(codes, return_index=True)[1][codes // 2 * 2])


def with_labels_of(data: Any, at: int, source: Ints) -> Any:
    """The data, where each row has in a column the label of its `source` row."""
    if is_polars(data):
        return data.with_columns(data.to_series(at).gather(source))
    return _with_columns(data, {at: _column(data, at).array.take(source)})


def relabelled(data: Any, columns: Codes) -> Any:
    """The data, with labels of the same kind for these codes."""
    labels: dict[int, Any] = {}
    for at, codes in columns.items():
        dtype = _column(data[:1], at).dtype
        if isinstance(dtype, pd.CategoricalDtype):
            labels[at] = pd.Categorical(codes, ordered=dtype.ordered)
        elif dtype.kind == "M":
            labels[at] = codes.astype("datetime64[D]")
        else:
            labels[at] = codes if dtype.kind in "iuf" else codes.astype(str)
    return _with_columns(data, labels)


def _with_columns(data: Any, columns: dict[int, Any]) -> Any:
    if is_polars(data):
        return data.with_columns(
            type(data.to_series(at))(data.columns[at], values) for at, values in columns.items()
        )
    data = copied(data)
    for at, values in columns.items():
        if isinstance(data, pd.DataFrame):
            data.isetitem(at, values)
        else:
            data[:, at] = values
    return data
