"""Making pandas pair rows by position, as R does, inside a user's statistic.

In ``d.fit + d.resid[i]``, pandas would put each residual back on its own row, which undoes the
resampling. The Series involved can come from anywhere, such as a fitted model in a closure, so no
subclass of the data would see them all. Instead, Python's trace hook watches this thread's calls
into pandas. Where a call joins resampled rows to others, it gets its arguments under the same
labels. Labels are otherwise left alone, so out-of-bag code can read them.

Only the first calls of a statistic are watched, unless they turn out to need it.
"""

import os
import sys
from collections.abc import Callable, Iterator, MutableMapping
from dataclasses import dataclass, field
from functools import partial
from types import FrameType
from typing import Any

import numpy as np
import pandas as pd

from rlocal.random.sampling import sample
from rlocal.resampling.user_statistic.named_rows import NamedRows
from rlocal.resampling.user_statistic.row_origins import (
    RowOrigins,
    Table,
    all_occur_in,
    could_be_positions,
    is_positions,
    row_digest,
)

_PANDAS = os.path.dirname(pd.__file__) + os.sep
_TAKE_SUBCLASSES = sys.stdlib_module_names | {"pandas", "numpy", "pyarrow", "rlocal"}
_READ_TYPES = frozenset(("type", "__class__"))
_SAMPLE = sample.__wrapped__.__code__  # type: ignore[attr-defined]
_INDEXERS = type(pd.Series([0]).loc), type(pd.Series([0]).iloc)
_MOST_DIGESTS = 100
_MOST_ITEMS = 1000  # of a list that is searched for tables

# pandas' functions, by what they do with two tables.
_PASS_ON = {"wrapper", "assign"}
_USE_LABELS_AS_ASKED = {
    *("align", "join", "merge", "merge_asof", "reindex", "reindex_like", "combine_first", "update"),
    *("map", "replace", "isin", "equals", "compare", "drop", "take", "searchsorted", "pipe"),
    *("apply", "agg", "aggregate", "transform", "sample", "cut"),
}
_SELECT = {"__getitem__", "take", "head", "tail", "sort_values", "sort_index", "sample"}
_RUN_ALONG_ROWS = {
    *("cumsum", "cumprod", "cummin", "cummax", "shift", "diff", "pct_change"),
    *("rolling", "expanding", "ewm", "ffill", "bfill", "interpolate"),
}
_DEPEND_ON_ORDER = {*_RUN_ALONG_ROWS, "cumcount", "ngroup", "rank", "transform", "duplicated"}
_TAKE_SETS_OF_ROWS = {"isin", "difference", "intersection", "drop"}
_LOOK_UP_EACH_ROW = {"groupby", "__getitem__", "__setitem__", "insert", "where", "mask", "fillna"}
_CHANGE_THE_FIRST = {
    *("__setitem__", "insert", "__iadd__", "__isub__", "__imul__", "__itruediv__", "__ipow__"),
    *("__ifloordiv__", "__imod__", "__iand__", "__ior__", "__ixor__"),
}

_TWO_MEANINGS = (
    "The statistic gives resampled rows a column or a condition that is not resampled, as in "
    "d.x[i].groupby(d.g). R would pair them by position and pandas by label, and the results "
    "differ. Write d.g.to_numpy() to pair by position, or d.g[i] to keep each row's own."
)
_OTHER_ROWS = (
    "The statistic combines parts of the data that hold different rows, as in "
    "d.x[i[:5]] - d.x[i[5:]] or x[1:] * x[:-1], which pandas would pair by label. Write "
    ".to_numpy() after each to pair them by position, as R does."
)
_LABEL_OR_POSITION = (
    "The statistic picks rows by number from a Series or table that has the data's row labels, so "
    "the numbers could be labels or positions. Write .iloc[...] for positions, or call "
    ".reset_index(drop=True) on the data and on that object first."
)
_BESIDE_AN_ARRAY = (
    "The statistic has w[i] for a Series whose labels are its row numbers in another order, so i "
    "could be labels or positions. Write w.iloc[i] if its rows are in the data's order, or "
    "w.loc[i] if its labels are the data's row numbers."
)
_LABELS_REPEAT = (
    "The statistic finds a resample's rows by their labels in a table whose labels repeat, so it "
    "would find other rows too. Call .reset_index(drop=True) on that table first."
)
_COPIES_MULTIPLY = (
    "The statistic pairs a resample's rows by label, as in x.dropna().corr(y) or a.join(b), so "
    "pandas would pair each copy of a row with all its copies and count it too often. Begin with "
    "d = d.iloc[i].reset_index(drop=True)."
)
SHUFFLE_UNDONE = (
    "Shuffled rows are combined with others, and pandas would undo the shuffle by pairing them by "
    "label. Write .to_numpy() after the shuffled values to pair by position, as R does, or "
    ".sort_index() to put them back."
)


@dataclass(eq=False)
class Pairing:
    """Calls a user's function on data of `n` rows.

    Attributes
    ----------
    labels : list of Index
        The row labels that the data have had, other than their positions.
    is_array : bool
        Whether the data are values without labels, so that indices can only mean positions.
    is_generator : bool
        Whether the function's job is to draw a data set.
    is_permutation : bool
        Whether pairing by label would only restore the data, and so cannot be what is meant.
    joins_resample : bool
        Whether resampled rows have been paired with others.
    has_aligned : bool
        Whether pandas has been left to pair by label rows that were out of order.
    group_keys : set
        The names of the columns that the function has grouped by.
    row_wise : list of float
        A digest of each new column that it has made for rows in their own order.
    named : NamedRows or None
        Where to note the rows that it names by number, in a trial.
    groupings : list or None
        Where to note the vectors that it groups by, in a trial.
    """

    n: int
    labels: list[pd.Index]
    is_array: bool = False
    is_generator: bool = False
    is_permutation: bool = False
    joins_resample: bool = False
    has_aligned: bool = False
    group_keys: set[str] = field(default_factory=set)
    row_wise: list[float] = field(default_factory=list)
    named: NamedRows | None = None
    groupings: list[Any] | None = None
    groups_by_labels: bool = False
    reads_types: bool = False  # whether its own code could tell a subclass from pandas' class
    is_needed: bool = False
    is_watching: bool = True
    n_watched: int = 0
    first_order: pd.Index | None = None  # in which a generator took all the rows, and put them back

    def __call__(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """``function(*arguments)``, of which any integer arrays after the first are positions."""
        if not self.is_watching:
            return function(*arguments)
        self.n_watched += 1
        watch, earlier = _Watch(self, arguments[1:]), sys.gettrace()
        sys.settrace(watch)
        try:
            return function(*arguments)
        finally:
            sys.settrace(earlier)
            # Among few rows, a resample can look like the data by chance.
            self.is_watching = self.is_needed or self.n_watched < (2 if self.n > 20 else 6)
            if watch.refusal:  # raised here, where the statistic cannot catch it
                raise ValueError(watch.refusal) from None


class _Watch:
    """The trace function for one call."""

    def __init__(self, pairing: Pairing, arguments: tuple[Any, ...]) -> None:
        self.pairing, self.n, self.refusal = pairing, pairing.n, ""
        self.rows = RowOrigins(pairing.n, pairing.labels, list(filter(is_positions, arguments)))

    def __call__(self, frame: FrameType, event: str, _: Any) -> Any:
        code = frame.f_code
        if code is _SAMPLE:
            return _on_return(frame, self.rows.note_draw)
        if not _READ_TYPES.isdisjoint(code.co_names):
            package = str(frame.f_globals.get("__name__")).partition(".")[0]
            self.pairing.reads_types |= package not in _TAKE_SUBCLASSES
        if not code.co_filename.startswith(_PANDAS):
            return None
        if code.co_name == "join" and self.rows.share_copies(
            *map(frame.f_locals.get, ("self", "other"))
        ):
            self.refusal = self.refusal or _COPIES_MULTIPLY
        if not _is_entry(frame):
            return None
        name, arguments = code.co_name, frame.f_locals  # what is written here reaches the frame
        source = _table(arguments.get("self"))
        self._note_computed(name, source, arguments)
        if self.pairing.named is not None:
            self.pairing.named.note(name, arguments)
        if name == "__getitem__" or name in _TAKE_SETS_OF_ROWS:
            self._check_labels_tell_rows_apart(name, source, arguments)
        if name in ("__getitem__", "__setitem__"):
            self._pick_by_position(arguments)
        elif name in _TAKE_SETS_OF_ROWS:
            self._name_by_position(source, arguments)
        elif name in ("groupby", "value_counts"):
            self._note_keys(source, arguments)
        if name not in _USE_LABELS_AS_ASKED:
            self._pair_by_position(name, arguments)
        elif name in ("join", "merge", "align", "reindex", "reindex_like"):
            self.pairing.has_aligned = True
        if name == "sample" and (self.pairing.is_generator or arguments.get("replace")):
            return _on_return(frame, self.rows.note_draw)
        if name == "concat" and arguments.get("axis") in (0, "index"):
            return _on_return(frame, self.rows.note_computed)
        if name in _SELECT and isinstance(source, Table):
            key = arguments.get("key", arguments.get("indices"))
            return _on_return(frame, partial(self.rows.note_selection, source, name, _rows_in(key)))
        return None

    def _note_computed(self, name: str, source: Any, arguments: MutableMapping[str, Any]) -> None:
        """Note a call that makes values which depend on the order of the rows."""
        is_table = isinstance(source, Table)
        if name in _RUN_ALONG_ROWS and is_table:
            self.rows.note_running(source)
        if name in ("__setitem__", "insert") and _sets_new_values(arguments):
            is_column = is_table and source.ndim == 2 and isinstance(arguments.get("key"), str)
            self._note_values(source, arguments.get("value") if is_column else None)
        elif name in _DEPEND_ON_ORDER and arguments.get("method") != "average":
            self.rows.note_computed(source if is_table else getattr(source, "obj", None))
        elif name == "__init__" and is_table:
            self._note_values(arguments.get("index"), arguments.get("data"))

    def _note_values(self, rows: Any, values: Any) -> None:
        """Values that each row also got in the data's order, as predictions, owe nothing to it."""
        pairing, labels = self.pairing, rows.index if isinstance(rows, Table) else rows
        digest = row_digest(labels, values) if pairing.is_permutation else None
        if digest is None or len(labels) != self.n:
            self.rows.note_computed(rows)
        elif self.rows.is_original(labels):
            pairing.row_wise = [*pairing.row_wise[-_MOST_DIGESTS:], digest]
        else:
            is_row_wise = np.isclose(digest, pairing.row_wise, 1e-11, 0).any()
            self.rows.note_computed(rows, depends_on_order=not is_row_wise)

    def _check_labels_tell_rows_apart(
        self, name: str, source: Any, arguments: MutableMapping[str, Any]
    ) -> None:
        """``X.drop(X.iloc[i].index)`` also drops the rows that share those rows' labels."""
        labels = source.index if isinstance(source, Table) else source
        if not isinstance(labels, pd.Index) or len(labels) != self.n or labels.is_unique:
            return
        if any(labels.names) and name != "drop":  # they name groups, which may be what is meant
            return
        for key in map(arguments.get, ("key", "values", "other", "labels", "index")):
            if self.rows.are_labels_of_a_draw(_rows_in(key), labels):
                self.refusal = _LABELS_REPEAT

    def _note_keys(self, source: Any, arguments: MutableMapping[str, Any]) -> None:
        by = arguments.get("by", arguments.get("subset", source))
        if arguments.get("level") is not None or isinstance(by, pd.Index):
            self.pairing.groups_by_labels = True
        for key in by if isinstance(by, list) else [by]:
            if isinstance(name := key.name if isinstance(key, pd.Series) else key, str):
                self.pairing.group_keys.add(name)
            if isinstance(key, str) and isinstance(source, pd.DataFrame) and key in source:
                key = source[key] if self.pairing.groupings is not None else None
            if self.pairing.groupings is not None and getattr(key, "ndim", 0) == 1:
                self.pairing.groupings.append(key.copy())

    def _pick_by_position(self, arguments: MutableMapping[str, Any]) -> None:
        """In ``w[i]`` and ``w.loc[i]``, `i` holds positions whatever labels `w` has."""
        owner, key = arguments.get("self"), arguments.get("key")
        if not isinstance(owner, pd.Series | _INDEXERS[0]) or len(_table(owner)) != self.n:
            return
        labels, rows = _table(owner).index, _rows_in(key)
        if not isinstance(rows, np.ndarray | list | int | np.integer):
            return
        if labels.equals(self.rows.positions) or not labels.is_unique:
            return
        positions = np.asarray(rows)
        if not (is_positions(positions) and ((positions >= 0) & (positions < self.n)).all()):
            return
        is_drawn = self.rows.is_draw(positions)
        if is_drawn and self.pairing.is_array:
            if could_be_positions(labels) and all_occur_in(self.rows.positions, labels):
                if isinstance(owner, pd.Series):
                    self.refusal = _BESIDE_AN_ARRAY
                return
        elif not self.rows.is_original(labels) or (labels.nlevels > 1 and not is_drawn):
            return
        if not is_drawn and could_be_positions(labels):
            if all_occur_in(self.rows.positions, labels) and np.any(labels[rows] != positions):
                self.refusal = _LABEL_OR_POSITION
            return  # as with ids from 1, pandas stops at any position that is no label
        arguments["key"] = (labels[rows], *key[1:]) if isinstance(key, tuple) else labels[rows]
        self.pairing.is_needed = True

    def _name_by_position(self, source: Any, arguments: MutableMapping[str, Any]) -> None:
        """So it does in ``w.index.isin(i)`` and ``w.drop(i)``."""
        labels = source.index if isinstance(source, Table) and "index" in arguments else source
        if not isinstance(labels, pd.Index) or labels.equals(self.rows.positions):
            return
        for name in ("values", "other", "labels", "index"):
            rows = arguments.get(name)
            if self.rows.is_draw(rows) and labels.is_unique and self.rows.is_original(labels):
                arguments[name] = labels[rows]
                self.pairing.is_needed = True

    def _pair_by_position(self, name: str, arguments: MutableMapping[str, Any]) -> None:
        """Give one set of labels to the arguments that have a row for each row of the data."""
        given = {k: v for k, v in arguments.items() if (k, name) != ("self", "__init__")}
        tables = list(_tables_in(given.values()))
        if len(tables) < 2 or not _pairs_rows(name, given, tables):
            return
        first = tables[0]
        if name in ("dot", "__matmul__") and first.ndim == 2:  # it pairs its columns with rows
            tables, given = [first.T, *tables[1:]], {k: given[k] for k in given if k != "self"}
        if all(table.index.equals(tables[0].index) for table in tables[1:]):
            if name == "crosstab" and first.index.has_duplicates:  # it needs the very same index
                self._relabel(arguments, given, tables, first.index)
            return
        whole = [t for t in tables if self.rows.is_original(t.index) or self.rows.is_drawn(t)]
        is_alike = all(table.index.equals(whole[0].index) for table in whole[1:])
        if is_alike or len(set(map(len, whole))) > 1:
            self._check_left_to_pandas(name, tables)
            return
        originals = [table for table in whole if self.rows.is_original(table.index)]
        if name in _LOOK_UP_EACH_ROW and originals and self.rows.is_drawn(first):
            if all(_is_same_at(first.index, table) for table in originals):
                return  # as with the strata themselves
            if not self.pairing.is_permutation:
                self.refusal = _TWO_MEANINGS
        keeps_first = name in _CHANGE_THE_FIRST or tables[0] is not first or not originals
        labels = (whole if keeps_first else originals)[0].index
        self._relabel(arguments, given, [t for t in whole if not t.index.equals(labels)], labels)
        self.pairing.joins_resample |= 0 < len(originals) < len(whole)

    def _relabel(
        self,
        arguments: MutableMapping[str, Any],
        given: dict[str, Any],
        tables: list[Table],
        labels: pd.Index,
    ) -> None:
        moved = {id(table): table.set_axis(labels) for table in tables}
        for key, value in given.items():
            arguments[key] = _replaced(value, moved)
        self.pairing.is_needed = True

    def _check_left_to_pandas(self, name: str, tables: list[Table]) -> None:
        """Refuse pairing by label where the rows were picked so as to pair otherwise."""
        pairing = self.pairing
        pairing.has_aligned |= not all(table.index.is_monotonic_increasing for table in tables)
        if name not in ("__init__", "concat") and self.rows.are_other_parts(*tables[:2]):
            self.refusal = _OTHER_ROWS
        for table in tables:
            if self.rows.must_stay_shuffled(table):
                self.refusal = SHUFFLE_UNDONE
            if pairing.is_generator and self.rows.was_permuted(table):
                if pairing.first_order is None:
                    pairing.first_order = table.index
                elif pairing.n_watched > 1 and not pairing.first_order.equals(table.index):
                    self.refusal = SHUFFLE_UNDONE  # a sort would have given the same order again


def _on_return(frame: FrameType, note: Callable[[Any], None]) -> Any:
    """A trace function that hands `note` what the frame returns."""

    def trace(_: FrameType, event: str, returned: Any) -> Any:
        if event == "return":
            note(returned)
        return trace

    frame.f_trace_lines = False
    return trace


def _is_entry(frame: FrameType) -> bool:
    """Whether a call of a pandas function comes from outside pandas."""
    if frame.f_code.co_name in _PASS_ON:
        return False
    caller = frame.f_back
    while caller and caller.f_code.co_filename.startswith(_PANDAS):
        if caller.f_code.co_name not in _PASS_ON:
            return False
        caller = caller.f_back
    return True


def _sets_new_values(arguments: MutableMapping[str, Any]) -> bool:
    """Whether an assignment gives rows values that depend on where they stand."""
    value = arguments.get("value")
    if isinstance(arguments.get("self"), pd.DataFrame):
        return not (isinstance(value, Table) or pd.api.types.is_scalar(value))
    return True


def _pairs_rows(name: str, arguments: dict[str, Any], tables: list[Table]) -> bool:
    if name == "concat":
        return arguments.get("axis") in (1, "columns")
    if name == "__getitem__":  # only a mask is paired: other keys hold labels as their values
        return tables[1].ndim == 1 and tables[1].dtype.kind == "b"
    return not (name == "__init__" and arguments.get("index") is not None)


def _rows_in(key: Any) -> Any:
    return key[0] if isinstance(key, tuple) and key else key


def _table(value: Any) -> Any:
    return value.obj if isinstance(value, _INDEXERS) else value


def _tables_in(values: Any, depth: int = 0) -> Iterator[Table]:
    for value in values:
        if isinstance(_table(value), Table):
            yield _table(value)
        elif type(value) in (list, tuple, dict) and len(value) <= _MOST_ITEMS and depth < 2:
            yield from _tables_in(value.values() if type(value) is dict else value, depth + 1)


def _replaced(value: Any, tables: dict[int, Table]) -> Any:
    """`value`, with new `tables` in place of those that have these identities."""
    if not any(id(table) in tables for table in _tables_in([value])):
        return value
    if isinstance(value, _INDEXERS):
        return getattr(tables[id(value.obj)], value.name)
    if type(value) is dict:
        return {key: _replaced(each, tables) for key, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_replaced(each, tables) for each in value)
    return tables[id(value)]


def _is_same_at(labels: pd.Index, table: Table) -> bool:
    """Whether looking up rows by label gives the values that are in those positions anyway."""
    if not (table.index.is_unique and (table.index.get_indexer(labels) >= 0).all()):
        return False
    return bool(table.loc[labels].set_axis(table.index).equals(table))
