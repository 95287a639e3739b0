"""Refusing a statistic that merges a cluster's copies by labels that it keeps outside its data.

Those labels cannot be renamed in each resample, as the data's own are. Trials show whether it
matters: on the data twice over, a second copy of a cluster can be given labels of its own.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats, Ints
from rlocal.frames.clusters import Clusters
from rlocal.frames.columns.tables import is_polars
from rlocal.resampling import cluster_columns as columns
from rlocal.resampling.user_statistic.row_origins import Table
from rlocal.resampling.user_statistic.trials import Trials
from rlocal.resampling.user_statistic.user_function import UserFunction, are_row_numbers

Change = Callable[[Any, int, Ints], Any]  # of a table, at a column's position, with its codes


def merges_by_outside_labels(
    statistic: UserFunction, clusters: Clusters, first: Trials, own: Floats
) -> bool:
    """The `first` trial, on the data as they are, gave the statistic's `own` value."""
    data, n = statistic.data, statistic.n
    if not (first.groupings or any(_has_rows(each, n) for each in first.reached)):
        return False
    everything = np.arange(n)
    held: list[int] = []  # the columns of labels that were found

    def value(table: Any, rows: Ints, alter: Callable[[Any], Any]) -> Floats | None:
        def of_held(each: Any) -> Any:
            return _altered(each, alter) if _has_rows(each, n) else each

        return statistic.trial(table, rows, np.arange(len(table)) % n).value(of_held)

    def changed(change: Change) -> Callable[[Any], Any]:
        def alter(table: Any) -> Any:
            for at, codes in list(columns.nested(table, clusters)):
                held.append(at)
                table = change(table, at, codes)
            return table

        return alter

    rows = columns.with_first_twice(clusters)
    watched = statistic.trial(data, rows)
    watched.value()
    is_grouped = any(_has_one_label_for_copies(key, rows, clusters) for key in watched.groupings)
    if not is_grouped:
        # Labels that only tell groups apart can be swapped. Those of a look-up cannot.
        merged = value(data, everything, changed(columns.with_pairs_merged))
        if not held or columns.agree(own, merged):
            return False
        if not columns.agree(own, value(data, everything, changed(_with_labels_swapped))):
            return False

    held.clear()
    twice = np.arange(2 * n) if are_row_numbers(data) else _twice(data, {})

    def doubled(table: Any) -> Any:
        held.extend(labels := dict(columns.nested(table, clusters)))
        return _twice(table, labels)

    apart = value(twice, rows + n * columns.copy_of(rows), doubled)
    return not (held and columns.agree(value(twice, rows, doubled), apart))


def _has_rows(value: Any, n: int) -> bool:
    if isinstance(value, list | tuple):
        return len(value) == n and pd.api.types.is_scalar(value[0])
    is_array = isinstance(value, np.ndarray | Table | pd.Index | pd.api.extensions.ExtensionArray)
    return (is_array or is_polars(value)) and value.shape[:1] == (n,) and len(value.shape) <= 2


def _altered(value: Any, alter: Callable[[Any], Any]) -> Any:
    """`alter` takes a table, which a vector is made into for the while."""
    if np.ndim(value) == 2:
        return alter(value)
    is_polars_series = is_polars(value)
    table = value.to_frame() if is_polars_series else pd.Series(value).to_frame()
    column = alter(table)[table.columns[0]]
    if is_polars_series or isinstance(value, pd.Series):
        return column.rename(value.name)
    if isinstance(value, list | tuple | pd.Index):
        return pd.Index(column) if isinstance(value, pd.Index) else column.tolist()
    return column.to_numpy() if isinstance(value, np.ndarray) else column.array


def _with_labels_swapped(table: Any, at: int, codes: Ints) -> Any:
    firsts = np.unique(codes, return_index=True)[1]
    order = np.random.default_rng(0).permutation(firsts.size)
    return columns.with_labels_of(table, at, firsts[np.roll(order, 1)[order.argsort()]][codes])


def _twice(table: Any, labels: columns.Codes) -> Any:
    return columns.apart(table, np.tile(np.arange(len(table)), 2), labels)


def _has_one_label_for_copies(key: Any, rows: Ints, clusters: Clusters) -> bool:
    """Whether a key for these `rows` holds labels of their clusters, or of groups within them."""
    if len(key) != rows.size:
        return False
    codes = columns.nested_codes(pd.Series(key), clusters.codes[rows])
    return codes is not None and len({*zip(codes, rows, strict=True)}) < rows.size
