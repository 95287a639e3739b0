"""A Series of numbers that pandas does not build until it is needed.

Building a Series takes longer than most statistics of a small sample. So picking rows, arithmetic
and the usual summaries are done on the array, with pandas' results. At any other use, the object
turns into the plain Series that it stood for.
"""

import operator
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlocal._support.arrays import Array

NOT_QUICK: Any = object()
NUMBERS = frozenset(map(np.dtype, (np.float64, np.int64)))
_SCALARS = frozenset((int, float, np.float64, np.int64))
_OF_NUMPY = {"axis": None, "dtype": None, "out": None}.items()  # as in np.mean(series)
_ARITHMETIC = {
    np.add: "add",
    np.subtract: "sub",
    np.multiply: "mul",
    np.divide: "truediv",
    np.power: "pow",
}


class Loan(NamedTuple):
    """The `data` of one call, numbered from 0, the arrays of its columns, and the rows `drawn`.

    `known` is what earlier calls have worked out from the whole data, and `labels` holds the index
    of each set of rows that has been built.
    """

    data: Any
    columns: dict[Any, Array]
    known: dict[Any, Any]
    drawn: Any
    labels: dict[bytes, pd.Index]

    def index_of(self, rows: bytes | None) -> pd.Index:
        """A view of one index for the same rows, without which repeated labels cannot pair."""
        if rows is not None and rows not in self.labels:
            self.labels[rows] = self.data.index.take(positions(rows))
        return (self.data.index if rows is None else self.labels[rows]).view()

    def taken(self, table: Any, rows: bytes | None) -> Any:
        """Some rows of the data or of a column."""
        if rows is None:
            return table.copy(deep=False)
        taken = table.take(positions(rows))
        if self.labels.setdefault(rows, taken.index) is not taken.index:
            taken.index = self.index_of(rows)
        return taken


Rows = bytes | None  # positions in the data, which no later change to their array can reach


def positions(rows: bytes) -> Array:
    """Those that `rows` hold."""
    return np.frombuffer(rows, np.int64)


def picked(loan: Loan, rows: Rows, key: Any, by_label: bool) -> bytes | None:
    """What `key` picks among `rows`, if it is a mask or an array of the numbers of some."""
    if rows is None and key is loan.drawn:
        return key.tobytes()
    if type(key) is LazySeries and by_label and key._lazy[1] == rows:
        key = key._lazy[2]
    if type(key) is not np.ndarray or key.ndim != 1 or not key.size:
        return None
    size = len(loan.data) if rows is None else len(rows) // 8
    if key.dtype == bool and key.size == size:
        key = np.flatnonzero(key)
    elif (by_label and rows is not None) or key.dtype != np.int64 or key.view("u8").max() >= size:
        return None
    return (key if rows is None else positions(rows)[key]).tobytes()


class Lazy:
    """Its `_lazy` holds the loan, the rows and whatever else `_built` needs."""

    _lazy: Any

    def _built(self) -> Any:
        raise NotImplementedError

    def _at(self, key: Any, by_label: bool) -> Any:
        """What ``loc[key]`` or ``iloc[key]`` gives, or `NOT_QUICK`."""
        raise NotImplementedError

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "_lazy":
            raise AttributeError(name)
        return getattr(plain(self), name)

    def __getitem__(self, key: Any) -> Any:
        found = self._at(key, True) if "_lazy" in self.__dict__ else NOT_QUICK
        return plain(self)[key] if found is NOT_QUICK else found

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(plain(self), name, value)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return plain(self).__reduce_ex__(protocol)

    def __len__(self) -> int:
        if "_lazy" not in self.__dict__:
            return len(plain(self))
        loan, rows = self._lazy[:2]
        return len(loan.data) if rows is None else len(rows) // 8

    @property
    def loc(self) -> Any:
        """As in pandas."""
        return _Indexer(self, "loc")

    @property
    def iloc(self) -> Any:
        """As in pandas."""
        return _Indexer(self, "iloc")


def lazy(kind: Any, *state: Any) -> Any:
    """An object of a `Lazy` class."""
    made = object.__new__(kind)
    made.__dict__["_lazy"] = state
    return made


def plain(table: Any) -> Any:
    """The same object, which is now of pandas' own class."""
    fields = table.__dict__
    if "_lazy" in fields:
        built = table._built()
        del fields["_lazy"]
        fields.update(built.__dict__)
        object.__setattr__(table, "__class__", type(built))
    return table


class _Indexer:
    def __init__(self, table: Any, name: str) -> None:
        self._table, self._name = table, name

    def _own(self) -> Any:
        return getattr(plain(self._table), self._name)

    def __getitem__(self, key: Any) -> Any:
        table = self._table
        found = table._at(key, self._name == "loc") if isinstance(table, Lazy) else NOT_QUICK
        return self._own()[key] if found is NOT_QUICK else found

    def __setitem__(self, key: Any, value: Any) -> None:
        self._own()[key] = value

    def __call__(self, *given: Any, **named: Any) -> Any:
        return self._own()(*given, **named)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(self._own(), name)


def quick_method(name: str, quick: Callable[..., Any], is_numpys: bool = False) -> Any:
    """`quick` takes the state and the arguments, and leaves to pandas what is `NOT_QUICK`."""

    def method(self: Any, *given: Any, **named: Any) -> Any:
        state = self.__dict__.get("_lazy")
        is_plain = state and (not named or (is_numpys and named.items() <= _OF_NUMPY))
        if is_plain and (found := quick(state, *given)) is not NOT_QUICK:
            return found
        return getattr(plain(self), name)(*given, **named)

    return method


def _summary(name: str, of_values: Callable[[Array], Any]) -> Any:
    def quick(state: Any, *given: Any) -> Any:
        if given or state[2].size < 2:
            return NOT_QUICK
        value = of_values(state[2])
        return value if value == value else NOT_QUICK  # pandas skips what is missing

    return quick_method(name, quick, name != "median")


def _mean(x: Array) -> Any:
    return np.add.reduce(x, None, float) / x.size


def _variance(x: Array) -> Any:
    x = x.astype(float, copy=False)
    return np.add.reduce((_mean(x) - x) ** 2) / (x.size - 1)


def _partner(state: Any, other: Any) -> tuple[Any, Any]:
    """The values that meet a Series' own one by one, or None, and the name of the outcome."""
    _, rows, values, name, _ = state
    if values.dtype not in NUMBERS:
        return None, None
    if type(other) in _SCALARS:
        return other, name
    if type(other) is LazySeries and other._lazy[1] == rows:
        other, name = other._lazy[2], name if other._lazy[3] == name else None
    is_alike = type(other) is np.ndarray and other.shape == values.shape and other.dtype in NUMBERS
    return other if is_alike else None, name


def _combined(action: Callable[[Any, Any], Any], is_reflected: bool, state: Any, other: Any) -> Any:
    if is_reflected and isinstance(other, pd.Series):
        return NotImplemented  # Python asks a subclass first, which would swap the two
    theirs, name = _partner(state, other)
    if theirs is None:
        return NOT_QUICK
    with np.errstate(all="ignore"):
        values = action(theirs, state[2]) if is_reflected else action(state[2], theirs)
    return lazy(LazySeries, state[0], state[1], values, name, False)


@lru_cache(8)
def _equal_shares(size: int) -> Array:
    """A product with these is the quickest mean."""
    return np.full(size, 1 / size)


def _correlation(state: Any, other: Any = None, *further: Any) -> Any:
    theirs = _partner(state, other)[0] if type(other) is LazySeries and not further else None
    if theirs is None or theirs.size < 2:
        return NOT_QUICK
    shares = _equal_shares(theirs.size)
    x, y = state[2] - shares.dot(state[2]), theirs - shares.dot(theirs)
    if (x[0] == x[-1] and not np.ptp(x)) or (y[0] == y[-1] and not np.ptp(y)):
        return NOT_QUICK  # a constant may keep the rounding error of its mean
    squares = float(x.dot(x)) * float(y.dot(y))
    if not 1e-200 < squares < 1e200:  # missing values, or an extreme scale
        return NOT_QUICK
    return np.float64(min(max(float(x.dot(y)) / squares**0.5, -1), 1))


def _array(state: Any, *given: Any) -> Any:
    if given:
        return NOT_QUICK
    view = state[2].view()
    view.setflags(False)
    return view


class LazySeries(Lazy, pd.Series):
    """Its state goes on with the values, the name, and whether it is a whole column of the data."""

    def _built(self) -> pd.Series:
        loan, rows, values, name, is_column = self._lazy
        if is_column:
            return loan.data[name] if loan.data.ndim == 2 else loan.data.copy(deep=False)
        return pd.Series(values, loan.index_of(rows), name=name, copy=False)

    def _at(self, key: Any, by_label: bool) -> Any:
        loan, rows, values, name, _ = self._lazy
        if (chosen := picked(loan, rows, key, by_label)) is None:
            return NOT_QUICK
        key = key._lazy[2] if type(key) is LazySeries else key
        return lazy(LazySeries, loan, chosen, values[key], name, False)

    def __array_ufunc__(self, ufunc: Any, method: str, *given: Any, **named: Any) -> Any:
        state = self.__dict__.get("_lazy")
        if state and method == "__call__" and not named and state[2].dtype in NUMBERS:
            if ufunc.nin == ufunc.nout == 1:
                return lazy(LazySeries, state[0], state[1], ufunc(state[2]), state[3], False)
            if ufunc in _ARITHMETIC and not isinstance(given[0], pd.Series):
                return getattr(self, f"__r{_ARITHMETIC[ufunc]}__")(given[0])
        given = tuple(plain(each) if isinstance(each, Lazy) else each for each in given)
        return plain(self).__array_ufunc__(ufunc, method, *given, **named)

    @property
    def values(self) -> Any:
        """As in pandas."""
        return _array(self._lazy)

    def to_numpy(self, *given: Any, **named: Any) -> Any:
        """As in pandas."""
        if given or named or "_lazy" not in self.__dict__:
            return plain(self).to_numpy(*given, **named)
        return _array(self._lazy)

    __array__ = quick_method("__array__", _array)
    sum = _summary("sum", np.add.reduce)
    mean = _summary("mean", _mean)
    var = _summary("var", _variance)
    std = _summary("std", lambda x: np.sqrt(_variance(x)))
    median = _summary("median", lambda x: np.median(x.astype(float, copy=False)))
    min = _summary("min", np.minimum.reduce)
    max = _summary("max", np.maximum.reduce)
    corr = quick_method("corr", _correlation)
    __hash__: Any = None


for _name in (*_ARITHMETIC.values(), "lt", "le", "gt", "ge", "eq", "ne"):
    for _side in ("", "r") if _name in _ARITHMETIC.values() else ("",):
        _quick = partial(_combined, getattr(operator, _name), bool(_side))
        setattr(LazySeries, f"__{_side}{_name}__", quick_method(f"__{_side}{_name}__", _quick))
