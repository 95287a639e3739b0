"""Bandwidths along dates and durations, which are counted in days."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal.frames.columns.column import Column


class Days(float):
    """A number of days, which prints its unit."""

    def __repr__(self) -> str:
        return f"{float(self)!r} days"


def with_unit(length: float, column: Column) -> float:
    """A length along a column, for the user."""
    return Days(length) if column.is_time else float(length)


def with_unit_column(table: pd.DataFrame, columns: Sequence[Column]) -> pd.DataFrame:
    """A table with a bandwidth for each `term`, and their `unit` if some are in time."""
    units = {column.name: "days" for column in columns if column.is_time}
    return table.assign(unit=table["term"].map(units)) if units else table


def positive_length(argument: str, value: Any) -> float:
    """A positive number, or a duration as days."""
    if isinstance(value, timedelta | np.timedelta64) and pd.Timedelta(value) > pd.Timedelta(0):
        return pd.Timedelta(value) / pd.Timedelta(days=1)
    return checks.positive(argument, value)
