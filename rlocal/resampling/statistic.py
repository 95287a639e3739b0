"""The user's statistic, with its data, and the one loop that evaluates it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Array, Floats, Ints, read_only
from rlocal._support.frozen import Portable
from rlocal._support.messages import UnsupportedError, shown
from rlocal.columns.tables import as_table
from rlocal.resampling.schemes import Strata, frequencies


def private_data(data: Any) -> Any:
    """A copy of the data in which positions and row labels agree."""
    if isinstance(data, Mapping):
        data = as_table("data", data)
    if isinstance(data, pd.DataFrame | pd.Series):
        copy = data.copy().reset_index(drop=True)
    elif isinstance(data, list | tuple | range | np.ndarray | pd.Index) and np.ndim(data):
        copy = np.array(data)
    elif hasattr(data, "clone") or isinstance(data, pd.api.extensions.ExtensionArray):
        copy = data.clone() if hasattr(data, "clone") else data.copy()
    else:
        error = UnsupportedError if isinstance(data, str) else TypeError
        raise error(
            f"data={shown(data)} cannot be resampled. Give a DataFrame, a Series or an array, "
            "and a function statistic(data, indices)."
        )
    if not len(copy):
        raise ValueError("data is empty: it has no rows to resample. Check the step that made it.")
    return copy


class Statistic:
    """A function of the data and of indices ("i"), frequencies ("f") or weights ("w")."""

    def __init__(
        self,
        function: Callable[..., Any],
        data: Any,
        stype: str,
        strata: Strata,
        extra: Mapping[str, Any],
    ) -> None:
        self.data, self.stype, self.strata = data, stype, strata
        self.parts = Portable(function=function, extra=dict(extra))

    def original(self) -> tuple[Floats, list[str]]:
        """The statistic of the data themselves, and the name of each of its components."""
        returned = self._bound()(self._second_arguments(np.arange(self.strata.n)[None])[0])
        values = _as_vector(returned)
        if not values.size:
            raise ValueError("statistic returned nothing. Return a number, or a vector of them.")
        if isinstance(returned, pd.Series | Mapping) and len(returned) == values.size:
            labels = list(returned.keys())
            if all(isinstance(label, str) for label in labels):
                return values, labels
        return values, [f"t{position + 1}" for position in range(values.size)]

    def replicates(self, resamples: Iterable[Ints], count: int, names: list[str]) -> Floats:
        """The statistic of each of `count` resamples, which come in blocks."""
        arguments = (row for block in resamples for row in self._second_arguments(block))
        return self.evaluate(arguments, count, names, "replicate")

    def evaluate(
        self, arguments: Iterable[Array], count: int, names: list[str], noun: str
    ) -> Floats:
        """The statistic at each of `count` second arguments."""
        values, statistic = np.empty((count, len(names))), self._bound()
        is_single = len(names) == 1
        for position, argument in enumerate(arguments):
            try:
                returned = statistic(argument)
                is_plain = is_single and isinstance(returned, float)
                values[position] = returned if is_plain else _matched(returned, names)
            except Exception as error:
                error.add_note(f"The statistic failed on {noun} {position}, counting from 0.")
                raise
        return values

    def _second_arguments(self, resamples: Ints) -> Array:
        if self.stype == "i":
            return resamples
        counts = frequencies(resamples)
        return counts / self.strata.sizes if self.stype == "w" else counts

    def _bound(self) -> Callable[[Array], Any]:
        """The function with its data, which it cannot change for later resamples."""
        function, extra, data = self.parts["function"], self.parts["extra"], self.data
        if isinstance(data, pd.DataFrame | pd.Series):
            return lambda argument: function(
                data.copy(deep=_SHALLOW_COPIES_SHARE), argument, **extra
            )
        shared = read_only(data) if isinstance(data, np.ndarray) else data
        return lambda argument: function(shared, argument, **extra)


_SHALLOW_COPIES_SHARE = pd.__version__.startswith("2.")  # pandas 3 copies on write


def _as_vector(returned: Any) -> Floats:
    values = list(returned.values()) if isinstance(returned, Mapping) else returned
    try:
        if isinstance(values, list | tuple):
            return np.concatenate([np.empty(0), *map(_as_vector, values)])
        if values is None or isinstance(values, str):
            raise TypeError
        if isinstance(values, pd.Series | pd.DataFrame):
            values = values.to_numpy(float, na_value=np.nan)
        # A matrix is read down its columns, as in R.
        return np.array(np.nan if values is pd.NA else values, dtype=float).ravel(order="F")
    except (TypeError, ValueError):
        raise TypeError(
            f"statistic returned {shown(returned)}. Return a number, or a vector of them."
        ) from None


def _matched(returned: Any, names: list[str]) -> Floats:
    """A replicate's components, by name if it has the original's names."""
    values = _as_vector(returned)
    if isinstance(returned, pd.Series | Mapping) and len(returned) == values.size:
        labels = list(returned.keys())
        if labels != names and set(labels) <= set(names) and len(set(labels)) == len(labels):
            by_name = dict(zip(labels, values, strict=True))
            return np.array([by_name.get(name, np.nan) for name in names])
    if values.size != len(names):
        raise ValueError(
            f"statistic returned {values.size} values for a resample, but {len(names)} for the "
            "data. Always return as many, with NaN for any that cannot be computed."
        )
    return values
