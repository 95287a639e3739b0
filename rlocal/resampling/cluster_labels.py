"""A cluster that is drawn twice keeps one label, so grouping by it merges the copies.

A statistic that does so is given the resample as a table of its own, in which each copy has a new
label. Trials show which columns it groups by, and whether that table is all that it needs.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats, Ints
from rlocal._support.messages import quietly
from rlocal.frames.clusters import Clusters
from rlocal.frames.columns.tables import is_polars
from rlocal.resampling.user_statistic.row_origins import Table
from rlocal.resampling.user_statistic.user_data import copied
from rlocal.resampling.user_statistic.user_function import UserFunction

Codes = dict[int, Ints]  # of the labels in some columns, by the columns' positions


def keeping_copies_apart(statistic: UserFunction, clusters: Clusters) -> UserFunction:
    """The statistic, in a form that counts a cluster which is drawn twice as two."""
    data, everything = statistic.data, np.arange(statistic.n)

    def value(table: Any, rows: Ints = everything, origins: Ints | None = None) -> Floats | None:
        with quietly():
            return statistic.trial(table, rows, origins).value()

    first = statistic.trial(data, everything)
    with quietly():
        own = first.value()
    if own is None:  # the run reports the statistic's errors
        return statistic
    names = _names(data)
    if first.groups_by_labels or first.group_keys:
        for merged in _with_levels_merged(data, clusters):
            if not _agree(own, value(merged)):
                raise _merged("their labels")
    if clusters.name in first.group_keys and clusters.name not in names:
        raise _merged(repr(clusters.name))

    grouping: Codes = {}
    for at, codes in _nested_columns(data, clusters):
        is_key = names[at] in first.group_keys
        if not is_key and _agree(own, value(_with_pairs_merged(data, at, codes))):
            continue
        # Labels that only tell groups apart can be renamed. Those of a trend or a look-up cannot.
        others = np.random.default_rng(0).permutation(3 * (codes.max() + 1))
        if _agree(own, value(_relabelled(data, {at: others[codes]}))):
            grouping[at] = codes
        elif is_key:
            raise _merged(repr(names[at]))
        elif names[at] == clusters.name:
            raise ValueError(
                f"The statistic reads the values of {names[at]!r}, where a cluster that is drawn "
                "twice has one label, so grouping by them would merge the copies. If it does not "
                f"group by them, pass cluster=data[{names[at]!r}].to_numpy(). Otherwise give "
                "data.groupby(...) as the data instead of cluster=."
            )
    if not grouping:
        return statistic

    # A resample that lacks the last cluster, and has the first twice.
    rows = clusters.rows_of(np.arange(clusters.count) % (clusters.count - 1))
    if statistic.stype == "i" and value(data, rows) is None:  # a pivot fails on merged copies
        rows = rows[: -clusters.sizes[0]]
    drawn, each_once = value(data, rows), np.arange(rows.size)
    if statistic.stype != "i":  # it may weight each group by its frequency
        is_right = _agree(drawn, value(_apart(data, rows, grouping), each_once, rows))
    elif _agree(drawn, value(_taken(data, rows), each_once)):
        function = partial(_of_separate_copies, statistic.function, grouping)
        return UserFunction(function, data, "i", statistic.strata)
    else:  # it reads the whole data too, and they may be all that it groups
        twice, copies = _apart(data, np.tile(everything, 2), grouping), _copy_of(rows)
        apart = value(twice, rows + statistic.n * copies)
        is_right = bool(copies.any()) and _agree(value(twice, rows), apart)
    if not is_right:
        raise _merged(repr(names[min(grouping)]))
    return statistic


def _merged(key: str) -> ValueError:
    return ValueError(
        f"The statistic groups the rows by {key}, so it would merge the copies of a cluster that "
        "is drawn twice. Give data.groupby(...) as the data instead of cluster=: d[i] is then a "
        "list with a table for each draw."
    )


def _agree(first: Floats | None, second: Floats | None) -> bool:
    if first is None or second is None or first.shape != second.shape:
        return False
    rounding = 1e-12 * np.abs(first[np.isfinite(first)]).max(initial=0)
    return np.allclose(first, second, 1e-8, rounding, equal_nan=True)


def _of_separate_copies(function: Callable[..., Any], grouping: Codes, data: Any, i: Ints) -> Any:
    return function(_apart(data, i, grouping), np.arange(i.size))


def _apart(data: Any, rows: Ints, grouping: Codes) -> Any:
    """These rows, with other labels for each further copy."""
    copies = _copy_of(rows)
    codes = {
        at: np.unique(each[rows] + copies * len(data), return_inverse=True)[1]
        for at, each in grouping.items()
    }
    return _relabelled(_taken(data, rows), codes)


def _copy_of(rows: Ints) -> Ints:
    """How often each position has occurred before."""
    order = np.argsort(rows, kind="stable")
    copies = np.empty(rows.size, np.int64)
    copies[order] = np.arange(rows.size) - np.searchsorted(rows[order], rows[order])
    return copies


def _names(data: Any) -> list[Any]:
    if isinstance(data, np.ndarray):
        return list(range(data.shape[1])) if data.ndim == 2 else []
    return [] if isinstance(data, pd.Series) else list(getattr(data, "columns", ()))


def _column(data: Any, at: int) -> pd.Series:
    if isinstance(data, pd.DataFrame):
        return data.iloc[:, at]
    return pd.Series(data.to_series(at).to_numpy() if is_polars(data) else data[:, at])


def _nested_codes(labels: pd.Series, clusters: Clusters) -> Ints | None:
    """Codes for labels that each occur in one cluster alone, as do those of classes in schools."""
    try:
        codes = pd.factorize(labels, use_na_sentinel=False)[0]
    except TypeError:  # as for a column of lists
        return None
    cluster_of = np.empty(codes.max() + 1, np.int64)
    cluster_of[codes] = clusters.codes
    is_measurement = labels.dtype.kind == "f" and cluster_of.size == codes.size
    return None if is_measurement or (cluster_of[codes] != clusters.codes).any() else codes


def _nested_columns(data: Any, clusters: Clusters) -> Iterator[tuple[int, Ints]]:
    for at in range(len(_names(data))):
        if (codes := _nested_codes(_column(data, at), clusters)) is not None:
            yield at, codes


def _with_levels_merged(data: Any, clusters: Clusters) -> Iterator[Table]:
    """The data, with pairs of labels merged in each such level of a MultiIndex."""
    if not (isinstance(data, Table) and data.index.nlevels > 1):
        return
    levels = data.index.to_frame(index=False, allow_duplicates=True)
    for at, codes in _nested_columns(levels, clusters):
        merged = _with_pairs_merged(levels, at, codes)
        yield data.set_axis(pd.MultiIndex.from_frame(merged, names=data.index.names))


def _taken(data: Any, rows: Ints) -> Any:
    return data.take(rows).reset_index(drop=True) if isinstance(data, Table) else data[rows]


def _with_pairs_merged(data: Any, at: int, codes: Ints) -> Any:
    """The data, with every second label in a column replaced by the one before."""
    source = np.unique(codes, return_index=True)[1][codes // 2 * 2]
    if is_polars(data):
        return data.with_columns(data.to_series(at).gather(source))
    return _with_columns(data, {at: _column(data, at).array.take(source)})


def _relabelled(data: Any, columns: Codes) -> Any:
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
