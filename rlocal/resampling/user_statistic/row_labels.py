"""Which row labels a user's statistic is given.

With the index reset, ``d[i]``, ``d.loc[i]`` and ``d.iloc[i]`` agree, and ``d.index`` can be
compared with ``i``. But labels such as years can be data. A statistic shows which it takes them
for when it is tried under other labels.
"""

import random
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy, deepcopy
from functools import cache
from io import IOBase
from itertools import repeat
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats, Ints
from rlocal._support.process_wide import no_warnings
from rlocal._support.user_functions import agree, pinned
from rlocal.random.stream import Stream, drawing_from
from rlocal.resampling.user_statistic.components import as_vector
from rlocal.resampling.user_statistic.named_rows import NamedRows
from rlocal.resampling.user_statistic.pairing import Pairing
from rlocal.resampling.user_statistic.row_origins import Table, all_occur_in, could_be_positions
from rlocal.resampling.user_statistic.user_data import protected

_GENERATORS = np.random.Generator, np.random.RandomState, random.Random
_MOST_ENTRIES = 100  # of a dict whose values are copied too
_MOST_COPIED = 2**24  # bytes of an array: a larger one is data, and no tally
_REMEDY = (
    "Pass data.reset_index() to make the labels a column, or data.reset_index(drop=True) to drop "
    "them, and make any other values that the statistic uses columns of the data."
)
_UNCLEAR = (
    "The statistic uses a Series or table that has the data's row labels in another order or "
    f"among others, so it is unclear how their rows pair up. {_REMEDY}"
)


def own_labels(data: Any) -> pd.Index | None:
    """The data's row labels, unless they are only positions."""
    is_labelled = isinstance(data, Table) and not data.index.equals(pd.RangeIndex(len(data)))
    return data.index if is_labelled else None


def uses_labels(
    function: Callable[..., Any],
    data: Table,
    arguments: tuple[Any, ...] = (),
    takes_positions: bool = False,
) -> bool:
    """Whether ``function(data, *arguments)`` needs the data's own row labels."""
    trials, labels = _Trials(function, data, arguments), data.index
    positions = pd.RangeIndex(len(data))
    own, named_in_own = trials.under(labels), trials.named
    reset, named_in_reset = trials.under(positions), trials.named
    sharing = trials.shared_labels()
    if agree(own, reset) and all_occur_in(positions, labels):
        own = trials.under(labels, is_watched=False)  # here w[i] can also be read by label
    if not (agree(own, reset) or own is reset is None):
        if reset is not None and not agree(reset, trials.under(positions)):
            # It is random in a way that cannot be repeated, so only a failure shows anything.
            if own is not None and trials.under("row " + positions.astype(str)) is None:
                raise ValueError(
                    f"The statistic reads the row labels, which could be positions. {_REMEDY}"
                )
            return False
        if _names_labels(named_in_own, named_in_reset, own, reset):
            return True
        if _are_data(trials, own, reset, sharing):
            return True
    may_be_ids = labels.name is not None and all_occur_in(positions, labels)
    if not (takes_positions and labels.is_unique and (sharing or may_be_ids)):
        return False
    return _finds_rows_elsewhere(trials, may_be_ids)


def _names_labels(
    in_own: NamedRows, in_reset: NamedRows, own: Floats | None, reset: Floats | None
) -> bool:
    """Whether a few fixed numbers, as in ``d.loc[30]``, are labels and not positions."""
    labels, n = in_own.labels, len(in_own.labels)
    is_loop_over_rows = len(in_reset.numbers) > max(n // 2, 2)
    if is_loop_over_rows or not (labels.is_unique and labels.dtype.kind in "iuf"):
        return False
    fixed = sorted(in_own.numbers & in_reset.numbers)
    moved = [j for j in fixed if j in labels and labels.get_loc(j) != j]
    are_written_as_labels = in_own.as_labels.issuperset(moved)
    if all_occur_in(pd.RangeIndex(n), labels):  # the rows were sorted, and d.x[0] is the first
        if labels.name is None and in_own.as_labels.isdisjoint(moved):
            return False
    elif own is None:
        return False
    elif moved and (are_written_as_labels or reset is None):
        return True
    if not moved:
        return False
    raise ValueError(
        f"The statistic picks row {moved[0]}, which is one row's label and another's position. "
        "Write .iloc[...] for the position, or find that row before the statistic, outside it."
    )


def _are_data(
    trials: "_Trials", own: Floats | None, reset: Floats | None, sharing: list[pd.Index]
) -> bool:
    """The labels matter. If they only serve as positions, then all that are none act alike."""
    labels = trials.data.index
    is_ambiguous = could_be_positions(labels)
    if own is not None and is_ambiguous and not all(map(labels.equals, sharing)):
        raise ValueError(_UNCLEAR)
    if _are_stacked(labels) and not trials.groups_by_labels:
        labels = labels + np.arange(len(labels)) / (2 * len(labels))  # their repeats mean nothing
    apart = labels - labels.min() + len(labels) if is_ambiguous else labels
    first = trials.under(apart) if is_ambiguous else own
    if first is None:
        # It looks them up in another table, or in an array of the rows that these were among.
        is_in_array = isinstance(trials.error, IndexError) and np.any(labels >= len(labels))
        are_data = own is not None and bool(sharing or is_in_array)
    else:
        are_data = reset is None or not agree(first, trials.under(_scrambled(apart)))
        if is_ambiguous and not are_data:  # a threshold, such as an age, may lie below all those
            between = trials.under(labels + 0.25)
            are_data = between is not None and not agree(first, between)
    if are_data and not trials.data.index.is_unique:
        raise ValueError(f"The statistic depends on the data's row labels, which repeat. {_REMEDY}")
    return are_data


def _finds_rows_elsewhere(trials: "_Trials", may_be_ids: bool) -> bool:
    """Whether it looks a resample's labels up in another table, as for the out-of-bag rows.

    What it means is then its value when that table is renumbered along with the data.
    """
    labels, (rows, *further) = trials.data.index, trials.arguments
    positions = pd.RangeIndex(len(labels))
    resample: Ints = np.random.default_rng(0).choice(rows, rows.size)
    trials = _Trials(trials.function, trials.data, (resample, *further))
    own, reset = trials.under(labels), trials.under(positions)
    if agree(own, reset) or own is reset is None:
        return False
    meant = trials.under(positions, renumbers_others=True)
    if meant is None or agree(reset, meant):
        if may_be_ids and own is not None and agree(reset, trials.under(positions)):
            raise ValueError(
                f"The statistic reads the row labels {labels.name!r}, which are the row numbers in "
                f"another order, so either could be meant. {_REMEDY}"
            )
        return False
    is_same_order = all(map(labels.equals, trials.shared_labels()))
    if agree(own, meant) and (is_same_order or not could_be_positions(labels)):
        return True
    raise ValueError(_UNCLEAR)


def _are_stacked(labels: pd.Index) -> bool:
    """Whether they are the row numbers of several tables, as ``pd.concat`` leaves them."""
    if labels.is_unique or labels.name is not None or not could_be_positions(labels):
        return False
    steps = np.diff(labels)
    return bool(steps.all() and np.mean(steps > 0) > 0.5)


def _scrambled(labels: pd.Index) -> pd.Index:
    """Other labels of the same kind, in another order and, if they have a scale, further apart."""
    order = np.random.default_rng(0).permutation(len(labels))
    if labels.dtype.kind in "iufmM":
        return (labels + (labels - labels.min()))[order]
    return labels[order]


@cache
def _start() -> Stream:
    return Stream.from_seed(1, rounding=False)


class _Trials:
    """Calls that leave no trace: on copies of whatever the function could change, and quietly.

    Attributes
    ----------
    held : list
        The Series and tables that the function holds, beside its data.
    named, error
        The rows that the last call named, and what it raised.
    """

    def __init__(self, function: Callable[..., Any], data: Table, arguments: tuple[Any, ...]):
        self.function, self.data, self.arguments = function, data, arguments
        self.held: list[Table] = []
        self.groups_by_labels = False
        self.named = NamedRows(data.index)
        self.error: Exception | None = None

    def under(
        self, labels: pd.Index, is_watched: bool = True, renumbers_others: bool = False
    ) -> Floats | None:
        """The function's value when the rows have these labels, or None if it fails."""
        function = pinned(self.function, self._renumbered if renumbers_others else self._copied)
        data = self.data.copy().set_axis(labels)
        arguments = [each.copy() for each in self.arguments]
        self.named, self.error = NamedRows(labels), None
        pairing = Pairing(len(labels), [self.data.index, labels], named=self.named)
        numpys, pythons = np.random.get_state(), random.getstate()  # noqa: NPY002
        try:
            with no_warnings, drawing_from(_start().copy()):
                if is_watched:
                    return as_vector(pairing(function, data, *arguments))
                return as_vector(function(data, *arguments))
        except Exception as error:  # raised later, if it also arises under the chosen labels
            self.error = error
            return None
        finally:
            self.groups_by_labels |= pairing.groups_by_labels
            np.random.set_state(numpys)  # noqa: NPY002
            random.setstate(pythons)

    def shared_labels(self) -> list[pd.Index]:
        """The index of each held table that has all the data's row labels."""
        return [each.index for each in self.held if all_occur_in(self.data.index, each.index)]

    def _copied(self, value: Any, depth: int = 0) -> Any:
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
            return {name: self._copied(each, depth + 1) for name, each in value.items()}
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
