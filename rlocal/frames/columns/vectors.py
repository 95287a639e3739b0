"""Arguments that must be plain numbers: vectors, weights and matrices."""

from typing import Any

import numpy as np

from rlocal._support.arrays import Floats
from rlocal._support.interface import describe
from rlocal._support.messages import SampleError, counted, listed, shown
from rlocal.frames.columns.column import Column, as_column
from rlocal.frames.columns.tables import as_series, as_table

LARGEST, _SMALLEST = 1e150, 1e-150  # beyond these, squares overflow or vanish


def _is_plain(values: Any) -> bool:
    return type(values) is np.ndarray and values.dtype.kind in "fiub"


def is_in_range(low: float, high: float) -> bool:
    """Whether values with these extremes are complete, and of a size that can be squared."""
    return -LARGEST <= low <= high <= LARGEST and not 0 < max(-low, high) < _SMALLEST


def numeric(column: Column) -> Column:
    """`column` itself, provided that it holds numbers. Logical values count as 0 and 1."""
    if column.is_factor and column.storage != "logical":
        raise TypeError(
            f"{column.name!r} holds labels or text ({listed(column.levels, most=3)}), but numbers "
            "are needed. Convert it with pandas.to_numeric, or leave it out."
        )
    return column


def as_numbers(name: str, values: Any) -> Floats:
    """A vector of floats, with NaN where missing. It may share memory with `values`."""
    if isinstance(values, int | float) or (_is_plain(values) and values.ndim <= 1):
        return np.atleast_1d(np.asarray(values, dtype=float))
    return numeric(as_column(name, values)).values


def complete_numbers(name: str, values: Any) -> Floats:
    """A vector of finite floats. It may share memory with `values`."""
    numbers = as_numbers(name, values)
    if not is_in_range(numbers.min(initial=0), numbers.max(initial=0)):
        check_complete(name, numbers)
    return numbers


def as_probabilities(name: str, values: Any, with_ends: bool = False) -> Floats:
    """A private copy of one or more, which may be 0 or 1 only `with_ends`."""
    p = as_numbers(name, values).copy()
    if not (p.size and ((p >= 0) & (p <= 1) if with_ends else (p > 0) & (p < 1)).all()):
        wanted = "from 0 to 1" if with_ends else "between 0 and 1, such as 0.95"
        raise ValueError(f"{name}={shown(values)} cannot be used. Give numbers {wanted}.")
    return p


def named_series(name: str, values: Any) -> Any:
    """A private copy of a vector, named by the caller's variable if it has no name of its own."""
    is_array = type(values) is np.ndarray  # which is far quicker to copy than a Series
    series = as_series(name, values.copy()) if is_array else as_series(name, values).copy()
    if series.name is None:
        series.name = describe(values, name) if len(series) > 6 else name
    return series


def as_weights(name: str, values: Any, n: int) -> Floats:
    """`n` finite weights, none negative and not all zero."""
    weights = as_numbers(name, values)
    if weights.size != n:
        raise ValueError(f"{name} has {counted(weights.size, 'value')}, but {n} are needed.")
    unusable = weights[~(np.isfinite(weights) & (weights >= 0))]
    if unusable.size or not weights.any():
        fault = f"contains {unusable[0]:g}" if unusable.size else "is all zero"
        raise SampleError(f"{name} {fault}. Give finite weights, none negative and some positive.")
    return weights


def as_matrix(name: str, data: Any) -> Floats:
    """A complete numeric matrix with one row per observation. It may share memory with `data`."""
    if _is_plain(data) and data.ndim == 2:
        matrix = np.asarray(data, dtype=float)
        names = [f"column {position}" for position in range(matrix.shape[1])]
    else:
        table = as_table(name, data)
        names = [f"column {label!r}" for label in table.columns]
        matrix = np.empty(table.shape)
        for position, (label, values) in enumerate(table.items()):
            matrix[:, position] = as_numbers(str(label), values)
    if not is_in_range(matrix.min(initial=0), matrix.max(initial=0)):
        for label, values in zip(names, matrix.T, strict=True):
            check_complete(f"{name}'s {label}", values)
    return matrix


def check_complete(subject: str, values: Floats) -> None:
    """Reject missing and infinite values."""
    missing = np.flatnonzero(np.isnan(values))
    if missing.size:
        raise ValueError(
            f"{subject} has {counted(missing.size, 'missing value')}, the first at position "
            f"{missing[0]}. Drop those rows or fill them in."
        )
    check_finite(subject, values)


def check_finite(subject: str, values: Floats) -> None:
    """Reject values that are infinite, or too large or all too small to square."""
    if is_in_range(np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)):
        return
    extreme = values[abs(values) > LARGEST]
    if extreme.size:
        raise ValueError(
            f"{subject} has {counted(extreme.size, 'infinite or huge value')}, such as "
            f"{extreme[0]:g}. Drop those rows, or keep the values below {LARGEST:g} in size."
        )
    raise ValueError(
        f"{subject} has only values below {_SMALLEST:g} in size, whose squares vanish. Give it in "
        "smaller units, or take logs."
    )
