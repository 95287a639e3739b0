"""A cluster that is drawn twice keeps one label, so a statistic that groups by it merges them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats
from rlocal._support.messages import quietly, warn
from rlocal._support.process_wide import no_warnings
from rlocal.frames.clusters import Clusters
from rlocal.random.stream import Stream, drawing_from
from rlocal.resampling.user_statistic.user_function import UserFunction


def check_ignores_labels(
    statistic_of: Callable[[Any], UserFunction], data: Any, clusters: Clusters
) -> None:
    """Warn if the statistic of a table changes when pairs of clusters are given one label."""
    if not (isinstance(data, pd.DataFrame) and clusters.name in data.columns.tolist()):
        return
    first_of_pair = clusters.order[clusters.starts][clusters.codes // 2 * 2]

    def value(table: pd.DataFrame) -> Floats:
        with no_warnings, quietly(), drawing_from(Stream.from_seed(1, False)):
            return statistic_of(table).original().t0

    merged = data.copy()
    merged[clusters.name] = data[clusters.name].iloc[first_of_pair].to_numpy()
    merged = merged.astype({clusters.name: data[clusters.name].dtype})
    try:
        own, other = value(data.copy()), value(merged)
    except Exception:  # the run reports the statistic's errors, and nothing is known of the labels
        return
    if own.shape != other.shape or not np.allclose(own, other, 1e-9, 0, equal_nan=True):
        warn(
            f"The statistic reads the column {clusters.name!r}, where a cluster that is drawn "
            "twice has one label. If it groups the rows by it, then it merges the copies, and the "
            f"replicates are wrong. Give data.groupby({clusters.name!r}) as the data instead of "
            "cluster=: d[i] is then a list with a table for each draw."
        )
