"""Blocks of consecutive rows keep the dependence in a series only if the rows are in time order."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rlocal.frames.columns.column import as_column, storage_of

_INDEX = "the index"


def check_time_order(table: pd.DataFrame, argument: str = "block=") -> None:
    """Refuse rows whose index or columns hold dates, unless some of those rise or fall in turn."""
    unordered = []
    for name, values in dates_in(table):
        column = as_column(name if name == _INDEX else repr(name), values)
        known = column.values[~np.isnan(column.values)]
        steps = np.diff(known)
        if not ((steps < 0).any() and (steps > 0).any()):
            return
        unordered.append((column, known[np.argmax(steps < 0) :][:2]))
    for column, pair in unordered:
        first, second = (str(each).removesuffix(" 00:00:00") for each in column.restored(pair))
        raise ValueError(
            f"{argument} needs the rows in time order, but in {column.name}, {second} follows "
            f"{first}. Sort the data by time first, or resample several series as clusters. If "
            "these dates are not the rows' times, make the times the index."
        )


def dates_in(table: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    """The levels of its index and then its columns that hold dates, with their names."""
    levels = map(table.index.get_level_values, range(table.index.nlevels))
    for name, values in [*((_INDEX, pd.Series(level)) for level in levels), *table.items()]:
        if values.dtype.kind not in "fiubc" and storage_of(name, values) == "date":
            yield name, values
