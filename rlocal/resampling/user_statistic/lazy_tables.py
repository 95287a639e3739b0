"""The data of each call of a user's statistic, as a table that is built only if it is needed."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rlocal.resampling.user_statistic.lazy_series import (
    NOT_QUICK,
    NUMBERS,
    Lazy,
    LazySeries,
    Loan,
    lazy,
    picked,
    plain,
    positions,
    quick_method,
)
from rlocal.resampling.user_statistic.user_data import is_shared

_MOST_COLUMNS = 1000
_MOST_REMEMBERED = 32


def _matrix(state: Any, *given: Any) -> Any:
    loan, rows = state
    columns = [*loan.columns.values()]
    if given or rows is None or any(x is NOT_QUICK or x.dtype not in NUMBERS for x in columns):
        return NOT_QUICK
    return np.array([values[positions(rows)] for values in columns]).T


class LazyFrame(Lazy, pd.DataFrame):
    """Some rows of the data, whose columns are taken only when they are asked for."""

    _lazy: tuple[Loan, bytes | None]

    def _built(self) -> pd.DataFrame:
        loan, rows = self._lazy
        return loan.taken(loan.data, rows)

    def _at(self, key: Any, by_label: bool) -> Any:
        loan, rows = self._lazy
        name = None
        if type(key) is tuple and len(key) == 2:
            key, name = key
            if not by_label and type(name) is int and 0 <= name < len(loan.columns):
                name = [*loan.columns][name]
            elif not (by_label and type(name) is str and name in loan.columns):
                return NOT_QUICK
        if (chosen := picked(loan, rows, key, by_label)) is None:
            return NOT_QUICK
        return lazy(LazyFrame, loan, chosen) if name is None else _column(loan, chosen, name)

    def __getitem__(self, key: Any) -> Any:
        if state := self.__dict__.get("_lazy"):
            if type(key) is str and key in state[0].columns:
                return _column(state[0], state[1], key)
            are_names = type(key) is list and {*map(type, key)} == {str}
            if are_names and len(state[0].columns.keys() & key) == len(key):
                return _columns(state[0], state[1], key)
            is_mask = type(key) is LazySeries and key._lazy[2].dtype == bool
            if is_mask and (found := self._at(key, True)) is not NOT_QUICK:
                return found
        return plain(self)[key]

    def __getattr__(self, name: str) -> Any:
        if name[:1] != "_" and (state := self.__dict__.get("_lazy")) and name in state[0].columns:
            return _column(state[0], state[1], name)
        return Lazy.__getattr__(self, name)

    to_numpy = quick_method("to_numpy", _matrix)


def _remembered(loan: Loan, key: Any, compute: Callable[[], Any]) -> Any:
    if (value := loan.known.get(key)) is None:
        value = compute()
        if len(loan.known) < _MOST_REMEMBERED:
            loan.known[key] = value
    return value


def _compared(action: Callable[[Any, Any], Any], state: Any, other: Any) -> Any:
    loan, rows, name = state
    if type(other) not in (str, int):
        return NOT_QUICK
    holds = _remembered(loan, (action, name, other), lambda: action(loan.data[name], other).values)
    if type(holds) is not np.ndarray:
        return NOT_QUICK
    values = holds.copy() if rows is None else holds[positions(rows)]
    return lazy(LazySeries, loan, rows, values, name, False)


class LazyLabels(Lazy, pd.Series):
    """Some rows of a column of any other kind, which can be compared with a label."""

    def _built(self) -> pd.Series:
        loan, rows, name = self._lazy
        return loan.taken(loan.data[name], rows)

    def _at(self, key: Any, by_label: bool) -> Any:
        loan, rows, name = self._lazy
        chosen = picked(loan, rows, key, by_label)
        return NOT_QUICK if chosen is None else lazy(LazyLabels, loan, chosen, name)

    __eq__ = quick_method("__eq__", partial(_compared, operator.eq))
    __ne__ = quick_method("__ne__", partial(_compared, operator.ne))


def _columns(loan: Loan, rows: bytes | None, names: list[str]) -> Any:
    data = _remembered(loan, tuple(names), lambda: loan.data[names])
    columns = {name: loan.columns[name] for name in names}
    return lazy(LazyFrame, loan._replace(data=data, columns=columns), rows)


def _column(loan: Loan, rows: bytes | None, name: str) -> Any:
    if (values := loan.columns[name]) is NOT_QUICK:
        return lazy(LazyLabels, loan, rows, name)
    if rows is None:
        return lazy(LazySeries, loan, rows, values, name, True)
    return lazy(LazySeries, loan, rows, values[positions(rows)], name, False)


class Lender:
    """For a table or a Series whose rows are numbered from 0, if it `suits`."""

    def __init__(self, data: Any) -> None:
        self.data, self.is_table = data, data.ndim == 2
        self.known: dict[Any, Any] = {}
        self.columns = {
            name: column.to_numpy() if _is_of_numbers(column) else NOT_QUICK
            for name, column in (data.items() if self.is_table else [(data.name, data)])
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return Lender, (self.data,)

    @staticmethod
    def suits(data: Any) -> bool:
        """Whether its columns are plain, and pandas copies them before it writes to them."""
        if not is_shared(data) or data.attrs or not data.flags.allows_duplicate_labels:
            return False
        if type(data) is not pd.DataFrame:
            return type(data) is pd.Series and _is_of_numbers(data)
        names = data.columns.tolist()
        return {*map(type, names)} == {str} and len({*names}) == len(names) <= _MOST_COLUMNS

    def lent(self, drawn: Any) -> Any:
        """The data for one call, which may be given an array of positions, `drawn`."""
        loan = tuple.__new__(Loan, (self.data, self.columns, self.known, drawn, {}))
        if self.is_table:
            return lazy(LazyFrame, loan, None)
        ((name, values),) = self.columns.items()
        return lazy(LazySeries, loan, None, values, name, True)


def _is_of_numbers(column: pd.Series) -> bool:
    return isinstance(column.dtype, np.dtype) and (column.dtype in NUMBERS or column.dtype == bool)
