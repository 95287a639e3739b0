"""Trying a user's statistic on altered data, to learn what it depends on."""

import random
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy, deepcopy
from functools import cache, partial
from io import IOBase
from itertools import repeat
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats
from rlocal._support.process_wide import no_warnings
from rlocal._support.user_functions import pinned
from rlocal.random.stream import Stream, drawing_from
from rlocal.resampling.user_statistic.components import as_vector
from rlocal.resampling.user_statistic.named_rows import NamedRows
from rlocal.resampling.user_statistic.pairing import Pairing
from rlocal.resampling.user_statistic.row_origins import Table, all_occur_in
from rlocal.resampling.user_statistic.user_data import copied, protected

_GENERATORS = np.random.Generator, np.random.RandomState, random.Random
_MOST_ENTRIES = 100  # of a dict whose values are copied too
_MOST_COPIED = 2**24  # bytes of an array: a larger one is data, and no tally


@cache
def _start() -> Stream:
    return Stream.from_seed(1, rounding=False)


class Trials:
    """Calls that leave no trace: on copies of whatever the function could change, and quietly.

    Attributes
    ----------
    reached, held : list
        All that the function holds beside its data, and the Series and tables among that.
    group_keys, groups_by_labels
        The names that it has grouped by, and whether it has grouped by the row labels.
    groupings : list
        The vectors that pandas has grouped by, in calls of `value`.
    named, error
        The rows that the last call named, and what it raised.
    """

    def __init__(self, function: Callable[..., Any], data: Any, arguments: tuple[Any, ...]):
        self.function, self.data, self.arguments = function, data, arguments
        self.held: list[Table] = []
        self.groups_by_labels = False
        self.group_keys: set[str] = set()
        self.reached: list[Any] = []
        self.groupings: list[Any] = []
        self.named = NamedRows(pd.RangeIndex(0))
        self.error: Exception | None = None

    def under(
        self, labels: pd.Index, is_watched: bool = True, renumbers_others: bool = False
    ) -> Floats | None:
        """The function's value when the rows have these labels, or None if it fails."""
        self.named = NamedRows(labels)
        pairing = Pairing(len(labels), [self.data.index, labels], named=self.named)
        pairing.is_watching = is_watched
        copy = self._renumbered if renumbers_others else self._copied
        return self._value(self.data.copy().set_axis(labels), pairing, copy)

    def value(self, alter: Callable[[Any], Any] | None = None) -> Floats | None:
        """Its value on the data as they are, which need not be pandas', or None if it fails.

        `alter` may replace each of the values that the function holds.
        """
        labels = [self.data.index] if isinstance(self.data, Table) else []
        pairing = Pairing(len(self.data), labels, not labels, groupings=self.groupings)
        return self._value(copied(self.data), pairing, partial(self._copied, alter=alter))

    def _value(self, data: Any, pairing: Pairing, copy: Callable[[Any], Any]) -> Floats | None:
        function = pinned(self.function, copy)
        arguments = [each.copy() for each in self.arguments]
        self.error = None
        numpys, pythons = np.random.get_state(), random.getstate()  # noqa: NPY002
        try:
            with no_warnings, drawing_from(_start().copy()):
                return as_vector(pairing(function, data, *arguments))
        except Exception as error:  # raised later, if it also arises in the run itself
            self.error = error
            return None
        finally:
            self.groups_by_labels |= pairing.groups_by_labels
            self.group_keys |= pairing.group_keys
            np.random.set_state(numpys)  # noqa: NPY002
            random.setstate(pythons)

    def shared_labels(self) -> list[pd.Index]:
        """The index of each held table that has all the data's row labels."""
        return [each.index for each in self.held if all_occur_in(self.data.index, each.index)]

    def _copied(self, value: Any, depth: int = 0, alter: Any = None) -> Any:
        self.reached.append(value)
        value = alter(value) if alter else value
        if isinstance(value, Table):
            self.held.append(value)
            return protected(value)
        if isinstance(value, _GENERATORS):
            return value if isinstance(value, random.SystemRandom) else deepcopy(value)
        if isinstance(value, Iterator) and not isinstance(value, IOBase):
            with no_warnings, suppress(TypeError):
                return deepcopy(value)
            return repeat(1, len(self.data))  # a stand-in, as reading it would use it up
        if isinstance(owner := getattr(value, "__self__", None), (*_GENERATORS, list)):
            return getattr(self._copied(owner), value.__name__)
        if type(value) is dict and len(value) <= _MOST_ENTRIES and depth < 2:
            return {name: self._copied(each, depth + 1, alter) for name, each in value.items()}
        fields = {} if isinstance(value, ModuleType | type) else getattr(value, "__dict__", {})
        if held := {name: each for name, each in fields.items() if isinstance(each, _GENERATORS)}:
            value = copy(value)  # such as a scikit-learn estimator
            vars(value).update(self._copied(held))
        is_small_array = type(value) is np.ndarray and value.nbytes <= _MOST_COPIED
        return (
            copy(value) if is_small_array or isinstance(value, list | dict | set | deque) else value
        )

    def _renumbered(self, value: Any) -> Any:
        if not (isinstance(value, Table) and all_occur_in(self.data.index, value.index)):
            return self._copied(value)
        positions = self.data.index.get_indexer(value.index)
        beyond = len(self.data) + np.arange(len(value))
        return protected(value).set_axis(np.where(positions < 0, beyond, positions))
