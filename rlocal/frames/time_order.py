"""Blocks of consecutive rows keep the dependence in a series only if the rows are in time order."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rlocal._support.messages import warn
from rlocal.frames.columns.column import as_column, storage_of
from rlocal.frames.formula.frame import FormulaFrame
from rlocal.frames.frame import ModelFrame

_INDEX = "the index"


def check_time_order(
    table: pd.DataFrame, argument: str = "block=", others: pd.DataFrame | None = None
) -> None:
    """Refuse rows whose index or columns hold dates, unless some of those rise or fall in turn.

    Dates in a table of `others` columns may well not be the rows' times, so they only warn.
    """
    faults = [_disorder(*dates) for dates in dates_in(table)]
    doubts = [] if others is None else [_disorder(*dates) for dates in dates_in(others)]
    if not (found := faults + doubts) or not all(found):
        return
    message = (
        f"{argument} needs the rows in time order, but {found[0]}. Sort the data by time first, or "
        "resample several series as clusters. If these dates are not the rows' times, "
    )
    if faults:
        raise ValueError(f"{message}make the times the index.")
    warn(f"{message}leave them out of the data.")


def other_columns(frame: ModelFrame) -> pd.DataFrame | None:
    """Those of the user's table that could hold dates, at the frame's rows."""
    if not isinstance(frame, FormulaFrame):
        return None
    source = frame.data.source
    if not isinstance(source, pd.DataFrame):
        dated = [name for name, kind in source.schema.items() if kind.is_temporal()]
        return frame.data.part(dated, frame.rows).table
    return source.select_dtypes(exclude="number").iloc[frame.rows]


def _disorder(name: str, values: pd.Series) -> str:
    """Where dates that both rise and fall first fall."""
    column = as_column(name if name == _INDEX else repr(name), values)
    known = column.values[~np.isnan(column.values)]
    steps = np.diff(known)
    if not ((steps < 0).any() and (steps > 0).any()):
        return ""
    pair = column.restored(known[np.argmax(steps < 0) :][:2])
    first, second = (str(each).removesuffix(" 00:00:00") for each in pair)
    return f"in {column.name}, {second} follows {first}"


def dates_in(table: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    """The levels of its index and then its columns that hold dates, with their names."""
    levels = map(table.index.get_level_values, range(table.index.nlevels))
    for name, values in [*((_INDEX, pd.Series(level)) for level in levels), *table.items()]:
        if values.dtype.kind not in "fiubc" and storage_of(name, values) == "date":
            yield name, values
