"""Where the rows of a Series or table inside a user's statistic came from, told by their labels."""

from collections import deque
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from rlocal._support.arrays import Ints

Table: TypeAlias = pd.Series | pd.DataFrame

_REMEMBERED = 32  # selections of each kind, as a loop can make any number


class RowOrigins:
    """What one call of a function has done with data of `n` rows.

    Attributes
    ----------
    originals : list of Index
        The labels that the data have had, their positions first.
    draws : list of ndarray
        The positions of each resample that the function was given, or drew itself.
    """

    def __init__(self, n: int, labels: list[pd.Index], draws: list[Ints]) -> None:
        self.n, self.positions, self.draws = n, pd.RangeIndex(n), draws
        self.originals = [self.positions, *labels]
        self._sampled: deque[pd.Index] = deque(maxlen=_REMEMBERED)
        self._shuffled: deque[Table] = deque(maxlen=_REMEMBERED)
        self._permuted: deque[pd.Index] = deque(maxlen=_REMEMBERED)
        self._reordered: deque[Table] = deque(maxlen=_REMEMBERED)
        self._computed: deque[pd.Index] = deque(maxlen=_REMEMBERED)
        self._order_dependent: deque[pd.Index] = deque(maxlen=_REMEMBERED)
        self._running: deque[pd.Index] = deque(maxlen=_REMEMBERED)
        self._drawn_parts: deque[pd.Index] = deque(maxlen=_REMEMBERED)
        self._lookalikes: deque[pd.Index] = deque(maxlen=_REMEMBERED)
        self._slices: deque[pd.Index] = deque(maxlen=_REMEMBERED)
        self._parts: deque[pd.Index] = deque(maxlen=_REMEMBERED)

    def note_draw(self, returned: Any) -> None:
        """The function's own draws are resamples too."""
        if isinstance(returned, Table):
            self._sampled.append(returned.index)
            self._reordered.append(returned.copy(deep=False))
        elif is_positions(returned):
            self.draws.append(returned)

    def note_computed(self, rows: Any, depends_on_order: bool = True) -> None:
        """Values are being made for these rows, given as a table or as labels, in their order."""
        labels = rows.index if isinstance(rows, Table) else rows
        if isinstance(labels, pd.Index | np.ndarray) and labels.shape == (self.n,):
            labels = labels if isinstance(labels, pd.Index) else pd.Index(labels)
            if not _equals_any(labels, self.originals):
                self._computed.append(labels)
                if depends_on_order:
                    self._order_dependent.append(labels)

    def note_running(self, table: Table) -> None:
        """A lag or a running summary is being taken of these rows.

        If whole rows were shuffled, it belongs to them. Of one shuffled column, it may not.
        """
        if len(table) != self.n or not _equals_any(table.index, self._drawn_labels(self.n)):
            return
        if not _equals_any(table.index, (each.index for each in self._reordered if each.ndim == 2)):
            self._running.append(table.index)

    def _drawn_labels(self, size: int) -> list[pd.Index]:
        draws = [rows for rows in self.draws if rows.shape == (size,)]
        return [*self._sampled, *(e[rows % self.n] for e in self.originals for rows in draws)]

    def note_selection(self, source: Table, method: str, key: Any, returned: Any) -> None:
        """Remember the rows that one of pandas' methods has picked from `source`."""
        if not isinstance(returned, Table) or isinstance(key, str):
            return
        labels = returned.index
        if len(labels) < len(source):
            if len(source) == self.n or _equals_any(source.index, self._parts):
                self._parts.append(labels)
                is_slice = isinstance(key, slice) or method in ("head", "tail")
                if is_slice and not _drops_only_missing(source, returned):
                    self._slices.append(labels)
                is_by_number = is_positions(key) or method == "sample"
                if (
                    is_by_number
                    or _equals_any(source.index, self._drawn_parts)
                    or self.is_drawn(source)
                ):
                    self._drawn_parts.append(labels)
        elif len(labels) == self.n and not labels.equals(source.index):
            self._reordered.append(returned.copy(deep=False))
            if method == "sample":
                self._shuffled.append(self._reordered[-1])
            elif is_positions(key):
                self._permuted.append(labels)
            # Sorting or reversing the data can give them the very labels that they came with.
            if _equals_any(labels, self.originals[1:]):
                self._lookalikes.append(labels)

    def is_draw(self, key: Any) -> bool:
        """Whether `key` is the positions of a resample, or some of them."""
        return is_positions(key) and any(np.may_share_memory(key, each) for each in self.draws)

    def are_labels_of_a_draw(self, key: Any, labels: pd.Index) -> bool:
        """Whether `key` holds those of the data's or another table's `labels` that were drawn."""
        if not isinstance(key, pd.Index) or key.equals(labels) or _equals_any(key, self.originals):
            return False
        drawn = (labels[rows % self.n] for rows in self.draws if rows.shape == (self.n,))
        return any(key.equals(each) or key.equals(each.unique()) for each in drawn)

    def is_original(self, labels: pd.Index) -> bool:
        """Whether these are the labels of the data, in their order."""
        return _equals_any(labels, self.originals) and not any(map(labels.is_, self._lookalikes))

    def is_drawn(self, table: Table) -> bool:
        """Whether these are the rows of a whole resample, in the order in which it was drawn."""
        labels = table.index
        if (
            _equals_any(labels, self.originals) or abs(len(labels) - self.n) > 1
        ):  # as in a jackknife
            return False
        if self._belongs_to_its_rows(table):
            return False
        drawn = self._drawn_labels(len(labels))
        # A column is shuffled alone only in order to pair it anew.
        if _equals_any(labels, drawn) or any(
            e.ndim == 1 and e.equals(table) for e in self._shuffled
        ):
            return True
        # Repeated labels show a draw by another generator, unless they are a known draw, sorted.
        if not (len(labels) == self.n and labels.has_duplicates and self._are_rows(labels)):
            return False
        return not any(_have_same_labels(labels, each) for each in drawn)

    def _belongs_to_its_rows(self, table: Table) -> bool:
        """Whether its values were only computed in a shuffled order, as folds are."""
        if not (_equals_any(table.index, self._computed) and table.index.is_unique):
            return False
        return not any(_is_part_of(table, each) for each in self._reordered)

    def must_stay_shuffled(self, table: Table) -> bool:
        """Whether these rows were shuffled, and pairing by label may not be meant to put them back.

        It is for what was computed in the shuffled order, such as folds, unless labels repeat.
        """
        if self._belongs_to_its_rows(table) and (
            _equals_any(table.index, self._running)
            or not _equals_any(table.index, self._order_dependent)
        ):
            return True
        for shuffled in self._shuffled:
            if table.index.equals(shuffled.index):
                return table.index.has_duplicates or (
                    table.ndim == 1 and _is_part_of(table, shuffled)
                )
        return False

    def was_permuted(self, table: Table) -> bool:
        """Whether an array of positions put these values in their order."""
        return _equals_any(table.index, self._permuted) and not self._belongs_to_its_rows(table)

    def are_other_parts(self, first: Table, second: Table) -> bool:
        """Whether two equally long parts of the data, sliced or shuffled, hold other rows."""
        both = first.index, second.index
        if len(first) != len(second) or not all(_equals_any(each, self._parts) for each in both):
            return False
        are_slices = all(_equals_any(each, self._slices) for each in both)
        are_drawn = bool(self.draws) and any(_equals_any(each, self._drawn_parts) for each in both)
        return (are_slices or are_drawn) and not _have_same_labels(*both)

    def share_copies(self, first: Any, second: Any) -> bool:
        """Whether both are labels of the data's rows, and some row is in each more than once."""
        both = first, second
        if not all(isinstance(each, pd.Index) and each.has_duplicates for each in both):
            return False
        if not all(map(self._are_rows, both)):
            return False
        return bool(first[first.duplicated()].isin(second[second.duplicated()]).any())

    def _are_rows(self, labels: pd.Index) -> bool:
        return any(labels.names == e.names and all_occur_in(labels, e) for e in self.originals)


def is_positions(value: Any) -> bool:
    """Whether it is an array of integers."""
    return isinstance(value, np.ndarray) and value.dtype.kind in "iu"


def row_digest(labels: Any, values: Any) -> float | None:
    """A number that shows which row has which values, whatever their order, if they are numbers."""
    if not (isinstance(labels, pd.Index) and isinstance(values, np.ndarray)):
        return None
    if values.shape[:1] != labels.shape or values.ndim > 2 or values.dtype.kind not in "fiub":
        return None
    if values.ndim == 1 and (values == values[:1]).all():  # it is still to be filled in
        return None
    weights = pd.util.hash_pandas_object(labels).to_numpy() / 2.0**64
    with np.errstate(all="ignore"):
        return float(np.nansum(np.asarray(values).T * weights))


def all_occur_in(labels: pd.Index, others: pd.Index) -> bool:
    """Whether each of the labels is one of the `others`, in whatever order."""
    return labels.nlevels == others.nlevels and bool(labels.isin(others).all())


def could_be_positions(labels: pd.Index) -> bool:
    """Whether any row label is also the position of a row."""
    return labels.dtype.kind in "iuf" and bool(labels.isin(range(len(labels))).any())


def _drops_only_missing(whole: Table, part: Table) -> bool:
    """As when the first row of a difference is trimmed."""
    return bool(whole.notna().to_numpy().sum() == part.notna().to_numpy().sum())


def _is_part_of(table: Table, whole: Table) -> bool:
    """Whether each of its columns is one of those of `whole`."""
    columns = [each for _, each in pd.DataFrame(whole).items()]
    return all(any(map(each.equals, columns)) for _, each in pd.DataFrame(table).items())


def _equals_any(labels: pd.Index, others: Any) -> bool:
    return any(map(labels.equals, others))


def _have_same_labels(first: pd.Index, second: pd.Index) -> bool:
    if len(first) != len(second) or first.nlevels != second.nlevels:
        return False
    counts = first.value_counts()
    return bool(counts.equals(second.value_counts().reindex(counts.index)))
