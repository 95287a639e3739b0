"""Reading what a user's statistic returns, and lining its replicates up with its estimate."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlocal._support.arrays import Bools, Floats
from rlocal._support.messages import shown
from rlocal.frames.columns.column import Column, as_column
from rlocal.frames.columns.levels import label_text

Key = tuple[Hashable, Hashable]  # a Series, column or dict within the value, and a label in it


def as_vector(returned: Any) -> Floats:
    """What a statistic returned, as numbers."""
    if type(returned) is pd.Series and returned.dtype == np.float64:
        return returned.values.copy()
    values = list(returned.values()) if isinstance(returned, Mapping) else returned
    try:
        if isinstance(values, list | tuple):
            return np.concatenate([np.empty(0), *map(as_vector, values)])
        if values is None or isinstance(values, str):
            raise TypeError
        if _is_time(values):
            return _as_times(values).values
        if isinstance(values, pd.Series | pd.DataFrame):
            values = values.to_numpy(float, na_value=np.nan)
        elif isinstance(values, np.ma.MaskedArray):
            values = np.ma.filled(values.astype(float), np.nan)
        # A matrix is read down its columns.
        return np.array(np.nan if values is pd.NA else values, dtype=float).ravel(order="F")
    except (TypeError, ValueError):
        raise TypeError(
            f"statistic returned {shown(returned)}. Return a number, or a vector of them."
        ) from None


def _is_time(value: Any) -> bool:
    kind = getattr(getattr(value, "dtype", None), "kind", "")
    return kind in ("m", "M") or isinstance(value, date | timedelta)


def _as_times(value: Any) -> Column:
    return as_column("statistic", value if np.ndim(value) else [value])


def times_in(returned: Any) -> list[Column | None]:
    """For each number of `as_vector`, the dates or durations whose days it counts, if any."""
    if isinstance(returned, Mapping | list | tuple):
        return [kind for item in _items(returned) for kind in times_in(item)]
    return [_as_times(returned) if _is_time(returned) else None] * as_vector(returned).size


class _Reordered(NamedTuple):
    """A replicate whose labels are not the estimate's, in their order."""

    values: Floats
    places: Any  # of its values among the estimate's, or None if it has other labels


class Components:
    """The components of a statistic, as it returned them for the data.

    Replicates are matched with them by label, provided that none has a label of its own. If one
    has, as the three commonest levels may, then all are matched by position.

    Attributes
    ----------
    t0 : ndarray
    names : list of str
    """

    def __init__(
        self,
        returned: Any,
        are_rows: Callable[[pd.Index], bool],
        group_keys: Collection[str],
        with_the_data: Callable[[Any], Any],
    ) -> None:
        self.t0 = as_vector(returned)
        self._are_rows = are_rows
        self._group_keys = group_keys
        self._with_the_data = with_the_data  # the statistic of the data and a resample together
        if not self.t0.size:
            raise ValueError("statistic returned nothing. Return a number, or a vector of them.")
        self._keys = list(self._keys_of(returned))
        self._places = {key: place for place, key in enumerate(self._keys)}
        self._parts = pd.factorize(np.fromiter((part for part, _ in self._keys), object))[0]
        self._has_labels = _has_labels(returned)
        self._index = returned.index if isinstance(returned, pd.Series) else None
        self.names = [f"t{position + 1}" for position in range(self.t0.size)]
        if _is_named(returned) and len(returned) == self.t0.size:
            self.names = [label_text(label) for label in returned.keys()]  # noqa: SIM118
        self._are_totals: Bools | None = None  # whether each is 0 without rows, once known

    def _keys_of(self, returned: Any, part: tuple[Hashable, ...] = ()) -> Iterator[Key]:
        if isinstance(returned, pd.DataFrame):
            columns = self._labels(returned.columns)
            rows = self._row_labels(returned)
            yield from (((*part, column), row) for column in columns for row in rows)
        elif isinstance(returned, pd.Series):
            yield from ((part, label) for label in self._labels(returned.index))
        elif isinstance(returned, Mapping | list | tuple):
            is_named = isinstance(returned, Mapping)
            labels = map(label_text, returned) if is_named else _places(len(returned))
            for label, item in zip(labels, _items(returned), strict=True):
                if pd.api.types.is_scalar(item):
                    yield part, label
                else:
                    yield from self._keys_of(item, (*part, label))
        else:
            yield from ((part, place) for place in _places(np.size(returned)))

    def _row_labels(self, table: pd.DataFrame) -> Sequence[Hashable]:
        """After ``as_index=False`` or ``reset_index``, groups have their labels in columns."""
        keys = [name for name in table.columns.tolist() if name in self._group_keys]
        if keys and table.index.names == [None] and not table.duplicated(keys).any():
            return list(table[keys].itertuples(index=False, name=None))
        return self._labels(table.index)

    def _labels(self, index: pd.Index) -> Sequence[Hashable]:
        is_counter = isinstance(index, pd.RangeIndex) and index.name is None
        if is_counter or self._are_rows(index):
            return _places(len(index))
        return [label_text(label) for label in index.tolist()]

    def read(self, returned: Any, resample: Any = None) -> float | Floats | _Reordered:
        """A replicate, in the form that `table` takes. Its `resample` can show which are totals."""
        if isinstance(returned, float) and self.t0.size == 1:
            return returned
        values = as_vector(returned)
        is_alike = isinstance(returned, pd.Series) and returned.index.is_(self._index)
        if (
            self._has_labels
            and not is_alike
            and (keys := list(self._keys_of(returned))) != self._keys
        ):
            places = [self._places.get(key) for key in keys]
            if None not in places and len(set(places)) == values.size:
                return self._with_totals(_Reordered(values, np.array(places, np.int64)), resample)
            self._check_size(values)
            return _Reordered(values, None)
        self._check_size(values)
        return values[0] if values.size == 1 else values

    def _check_size(self, values: Floats) -> None:
        if values.size != self.t0.size:
            raise ValueError(
                f"statistic returned {values.size} values for a resample, but {self.t0.size} for "
                "the data. Always return as many, with NaN for any that cannot be computed."
            )

    def _find_totals(self, replicate: _Reordered, resample: Any) -> None:
        """Over the data and a resample together, counts and sums add up. Proportions average."""
        self._are_totals = np.zeros(self.t0.size, bool)
        with suppress(Exception):  # a statistic need not work on twice the rows
            both = self._placed(self.read(self._with_the_data(resample)), np.nan)
            total = self.t0 + self._placed(replicate, 0)
            adds_up = np.isclose(both, total, 1e-9, 0)
            averages = np.isclose(both, total / 2, 1e-9, _last_decimal(np.append(both, self.t0)))
            has_moved = both != self.t0
            is_absent = np.isnan(self._placed(replicate, np.nan))
            are_sums = self._throughout_part(adds_up) & self._anywhere_in_part(has_moved)
            are_proportions = self._throughout_part(averages)
            are_proportions &= self._anywhere_in_part(has_moved & is_absent)
            self._are_totals = are_sums | are_proportions

    def _anywhere_in_part(self, holds: Bools) -> Bools:
        return ~self._throughout_part(~holds)

    def _throughout_part(self, holds: Bools) -> Bools:
        return np.bincount(self._parts, ~holds)[self._parts] == 0

    def _placed(self, replicate: Any, absent: Any) -> Floats:
        if not isinstance(replicate, _Reordered):
            return np.atleast_1d(replicate)
        row = np.full(self.t0.size, absent, float)
        row[replicate.places] = replicate.values
        return row

    def _with_totals(self, replicate: _Reordered, resample: Any) -> _Reordered:
        """The replicate, with 0 for any count, sum or proportion that it lacks."""
        if replicate.values.size == self.t0.size:
            return replicate
        if self._are_totals is None and resample is not None:
            self._find_totals(replicate, resample)
        if self._are_totals is None or not self._are_totals.any():
            return replicate
        row = self._placed(replicate, np.where(self._are_totals, 0, np.nan))
        places = np.union1d(replicate.places, np.flatnonzero(self._are_totals))
        return _Reordered(row[places], places)

    def table(self, replicates: list[Any]) -> Floats:
        """A row for each replicate. An absent label is 0 if it is part of a total, or else NaN."""
        reordered = [each for each in replicates if isinstance(each, _Reordered)]
        if not reordered:
            return np.array(replicates).reshape(len(replicates), -1)
        if any(each.places is None for each in reordered):
            for each in reordered:
                self._check_size(each.values)
            rows = [each.values if isinstance(each, _Reordered) else each for each in replicates]
            return np.vstack(rows)
        t = np.vstack([self._placed(each, 0) for each in replicates])
        is_absent = np.zeros(t.shape, bool)
        for row, each in zip(is_absent, replicates, strict=True):
            if isinstance(each, _Reordered):
                row[:] = True
                row[each.places] = False
        parts = [self._parts == part for part in np.unique(self._parts[is_absent.any(axis=0)])]
        for columns in (*parts, np.ones(self.t0.size, bool)):
            is_absent[np.ix_(_keep_the_total(self.t0[columns], t[:, columns]), columns)] = False
        t[is_absent] = np.nan
        return t


def _keep_the_total(t0: Floats, t: Floats) -> Bools:
    """Which replicates keep the estimate's total, if most do, as counts and proportions will."""
    keeps_total = np.isclose(t.sum(axis=1), t0.sum(), 1e-12, 0) & (t >= 0).all(axis=1)
    return keeps_total & (keeps_total.mean() > 0.5 and t0.sum() > 0 and (t > t0).any())


def _last_decimal(values: Floats) -> float:
    """The unit to which these fractions were rounded, or 0."""
    for digits in range(9):
        if np.allclose(values.round(digits), values, 1e-14, 0):
            return 10.0**-digits if digits else 0.0
    return 0.0


def _places(size: int) -> list[Hashable]:
    """Keys for values without labels, which match only those of an equally long vector."""
    return [(place, size) for place in range(size)]


def _items(container: Any) -> Any:
    return container.values() if isinstance(container, Mapping) else container


def _has_labels(returned: Any) -> bool:
    if isinstance(returned, list | tuple):
        return any(map(_has_labels, returned))
    return isinstance(returned, pd.Series | pd.DataFrame | Mapping)


def _is_named(returned: Any) -> bool:
    """Numbers are names too, unless they may be merely rows' positions."""
    if isinstance(returned, pd.Series) and returned.index.dtype.kind == "i":
        return returned.index.name is not None or returned.name in ("count", "proportion")
    return isinstance(returned, pd.Series | Mapping)
