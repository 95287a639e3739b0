"""The checks of a bandwidth matrix, which is the covariance of a Gaussian kernel."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats
from rlocal._support.messages import SampleError, counted, listed
from rlocal.frames.columns.tables import as_table, is_table

_ROUNDING = 1e-7  # between two correlations that should be equal
_SINGULAR = 1e-12  # the least eigenvalue of a correlation matrix


def is_matrix(value: Any) -> bool:
    """Whether `value` is a table, or has rows, and so is not a bandwidth for each variable."""
    if isinstance(value, list | tuple):
        return any(map(pd.api.types.is_list_like, value))
    return np.ndim(value) > 1 if hasattr(value, "shape") else False


def checked_matrix(argument: str, value: Any, names: Sequence[str]) -> Floats:
    """A symmetric, positive definite matrix in the order of `names`. A table may go by labels."""
    if is_table(value) and not isinstance(value, np.ndarray | list | tuple):
        value = _in_order(argument, as_table(argument, value), names)
    try:
        H = np.array(value, dtype=float, ndmin=2)
    except (TypeError, ValueError):
        raise ValueError(f"{argument} is not a matrix of numbers. {_wanted(names)}") from None
    if H.shape != (len(names), len(names)):
        raise ValueError(f"{argument} is {' by '.join(map(str, H.shape))}. {_wanted(names)}")
    if not np.isfinite(H).all():
        raise ValueError(f"{argument} has a missing or infinite entry. Give finite numbers.")
    for name, variance in zip(names, H.diagonal(), strict=True):
        if not 1e-300 < variance < 1e300:
            raise ValueError(
                f"{argument} gives {name!r} the variance {variance:g}. The diagonal of a "
                "bandwidth matrix must be positive."
            )
    correlation = sds_and_correlation(H)[1]
    gaps = abs(correlation - correlation.T)
    if gaps.max() > _ROUNDING:
        i, j = divmod(int(gaps.argmax()), len(H))
        raise ValueError(
            f"{argument} is not symmetric: for {names[i]!r} and {names[j]!r} it has both "
            f"{H[i, j]:.8g} and {H[j, i]:.8g}. Give the kernel's covariance matrix."
        )
    if involved := _dependent(correlation, names):
        raise ValueError(
            f"{argument} is singular or not positive definite: it leaves the kernel no width in "
            f"some combination of {listed(involved)}. Make the entries off its diagonal smaller."
        )
    return (H + H.T) / 2


def check_full_rank(x: Floats, names: Sequence[str]) -> None:
    """Reject rows that lie in a plane, as no matrix can be chosen for them."""
    n, d = x.shape
    if n <= d:
        raise SampleError(
            f"A bandwidth matrix for {counted(d, 'variable')} cannot be chosen from "
            f"{counted(n, 'row')}. Give more data, or the matrix itself."
        )
    for name, column in zip(names, x.T, strict=True):
        if not np.ptp(column):
            raise SampleError(
                f"{name!r} is constant, so no bandwidth matrix can be chosen. Leave it out."
            )
    if involved := _dependent(np.atleast_2d(np.corrcoef(x.T)), names):
        raise SampleError(
            f"{listed(involved)} are collinear, so they have no joint density and no bandwidth "
            "matrix can be chosen. Leave one of them out."
        )


def sds_and_correlation(H: Floats) -> tuple[Floats, Floats]:
    """Those of a covariance matrix."""
    sds = np.sqrt(H.diagonal())
    return sds, H / sds / sds[:, None]


def _dependent(correlation: Floats, names: Sequence[str]) -> list[str]:
    """The variables in a combination that has no variance, if there is one."""
    values, vectors = np.linalg.eigh(correlation)
    if values[0] > _SINGULAR:
        return []
    return [name for name, load in zip(names, vectors[:, 0], strict=True) if abs(load) > 1e-5]


def _in_order(argument: str, table: pd.DataFrame, names: Sequence[str]) -> Any:
    """Rows without labels are in the order of the columns, and columns in that of `names`."""
    if table.shape != (len(names), len(names)):
        return table
    rows, columns = (
        None if isinstance(axis, pd.RangeIndex) else [*map(str, axis)] for axis in table.axes
    )
    rows, columns = rows or columns or [*names], columns or rows or [*names]
    for labels in (columns, rows):
        if {*labels} != {*names}:
            raise ValueError(f"{argument} has the labels {listed(labels)}. {_wanted(names)}")
    return table.iloc[[*map(rows.index, names)], [*map(columns.index, names)]]


def _wanted(names: Sequence[str]) -> str:
    d = len(names)
    return f"Give a {d} by {d} matrix, with a row and a column for each of {listed(names)}."
