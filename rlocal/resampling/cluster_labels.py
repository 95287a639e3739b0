"""A cluster that is drawn twice keeps one label, so grouping by it merges the copies.

A statistic that does so is given the resample as a table of its own, in which each copy has a new
label. Trials show which columns it groups by, and whether that table is all that it needs.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rlocal._support.arrays import Floats, Ints
from rlocal._support.messages import quietly
from rlocal.frames.clusters import Clusters
from rlocal.resampling import cluster_columns as columns
from rlocal.resampling.cluster_columns import Codes, agree
from rlocal.resampling.outside_labels import merges_by_outside_labels
from rlocal.resampling.user_statistic.user_function import UserFunction

_OUTSIDE = (
    "The statistic groups the rows by labels of clusters that boot() cannot rename, as they are "
    "outside its data or serve as values too. It would merge the copies of a cluster that is drawn "
    "twice. Make the labels a column of the data and group by that, or give data.groupby(...) as "
    "the data instead of cluster=."
)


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
    names = columns.names_of(data)
    if first.groups_by_labels or first.group_keys:
        for merged in columns.with_levels_merged(data, clusters):
            if not agree(own, value(merged)):
                raise _merged("their labels")
    if clusters.name in first.group_keys and clusters.name not in names:
        raise _merged(repr(clusters.name))

    grouping: Codes = {}
    for at, codes in columns.nested(data, clusters):
        is_key = names[at] in first.group_keys
        if not is_key and agree(own, value(columns.with_pairs_merged(data, at, codes))):
            continue
        # Labels that only tell groups apart can be renamed. Those of a trend or a look-up cannot.
        others = np.random.default_rng(0).permutation(3 * (codes.max() + 1))
        if agree(own, value(columns.relabelled(data, {at: others[codes]}))):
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
        with quietly():
            if merges_by_outside_labels(statistic, clusters, first, own):
                raise ValueError(_OUTSIDE)
        return statistic

    rows = columns.with_first_twice(clusters)
    if statistic.stype == "i" and value(data, rows) is None:  # a pivot fails on merged copies
        rows = rows[: -clusters.sizes[0]]
    drawn, each_once = value(data, rows), np.arange(rows.size)
    if statistic.stype != "i":  # it may weight each group by its frequency
        is_right = agree(drawn, value(columns.apart(data, rows, grouping), each_once, rows))
    elif agree(drawn, value(columns.taken(data, rows), each_once)):
        function = partial(_of_separate_copies, statistic.function, grouping)
        return UserFunction(function, data, "i", statistic.strata)
    else:  # it reads the whole data too, and they may be all that it groups
        twice, copies = columns.apart(data, np.tile(everything, 2), grouping), columns.copy_of(rows)
        apart = value(twice, rows + statistic.n * copies)
        is_right = bool(copies.any()) and agree(value(twice, rows), apart)
    if not is_right:
        raise _merged(repr(names[min(grouping)]))
    return statistic


def _merged(key: str) -> ValueError:
    return ValueError(
        f"The statistic groups the rows by {key}, so it would merge the copies of a cluster that "
        "is drawn twice. Give data.groupby(...) as the data instead of cluster=: d[i] is then a "
        "list with a table for each draw."
    )


def _of_separate_copies(function: Callable[..., Any], grouping: Codes, data: Any, i: Ints) -> Any:
    return function(columns.apart(data, i, grouping), np.arange(i.size))
