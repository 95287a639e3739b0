"""The `subset=` argument."""

from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Ints
from rlocal._support.messages import shown
from rlocal.columns.column import as_column
from rlocal.columns.tables import aligned, as_series


def subset_rows(subset: Any, index: pd.Index) -> Ints:
    """The positions that a mask, a slice or a list of positions picks."""
    n = len(index)
    if isinstance(subset, slice):
        return np.arange(n)[subset]
    series = as_series("subset", subset)
    column = as_column("subset", series)
    if column.storage == "logical":
        if len(series) != n:
            raise ValueError(
                f"subset has {len(series)} values, but the data has {n} rows. "
                "Give True or False for each row."
            )
        mask = as_column("subset", aligned(subset, series, index)).values
        return np.flatnonzero(mask == 1)
    positions = column.values
    if 2 < n == positions.size and np.isin(positions, (0, 1)).all():
        raise ValueError("subset holds only 0 and 1. For a mask, convert it with .astype(bool).")
    if (
        isinstance(subset, pd.Index)
        and subset.isin(index).all()
        and not index.equals(pd.RangeIndex(n))
    ):
        raise ValueError(
            "subset holds row labels, but positions are needed. Pass data.index.isin(subset)."
        )
    usable = (positions >= 0) & (positions < n) & (positions == np.floor(positions))
    if column.is_factor or not usable.all():
        raise ValueError(
            f"subset contains {shown(series.iloc[int(usable.argmin())])}. Give positions from 0 "
            f"to {n - 1}, True or False for each row, or a condition such as 'x > 0'."
        )
    return positions.astype(np.int64)
