"""A typed column: numbers, or the codes of a factor."""

from dataclasses import dataclass, replace
from datetime import date, time
from decimal import Decimal
from functools import cached_property
from itertools import compress
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from rlocal._support.arrays import EPSILON, Array, Floats, Ints, read_only
from rlocal._support.frozen import Frozen
from rlocal._support.messages import SampleError, listed
from rlocal.frames.columns.levels import label_index, label_order, label_text, match_labels
from rlocal.frames.columns.tables import as_series

Kind = Literal["numeric", "ordered", "nominal"]
Storage = Literal["real", "integer", "date", "duration", "logical", "text", "category"]

# By pandas' name for what a column holds. Anything else is text.
_STORAGE: dict[str, Storage] = {
    "floating": "real",
    "mixed-integer-float": "real",
    "integer-na": "real",
    "decimal": "real",
    "empty": "real",
    "integer": "integer",
    "datetime64": "date",
    "datetime": "date",
    "date": "date",
    "period": "date",
    "timedelta64": "duration",
    "timedelta": "duration",
    "time": "duration",  # since midnight
    "boolean": "logical",
    "categorical": "category",
}
_DAY = pd.Timedelta(days=1).as_unit("s")  # a finer unit would overflow on distant dates


@dataclass(frozen=True, eq=False)
class Column(Frozen):
    """One variable.

    Attributes
    ----------
    values : ndarray of float
        The numbers, or positions in `levels`; NaN where missing. Dates are days since 1970.
    storage : str
        What the user's column held.
    """

    name: str
    kind: Kind
    values: Floats
    storage: Storage = "real"
    levels: tuple[Any, ...] = ()
    time_zone: Any = None

    @property
    def is_factor(self) -> bool:
        """Whether the values are codes."""
        return self.kind != "numeric"

    @property
    def is_time(self) -> bool:
        """Whether the values are days: dates or durations."""
        return self.storage in ("date", "duration")

    @property
    def is_constant(self) -> bool:
        """Whether complete values differ by rounding error at most, as sums of proportions do."""
        low, high = self.values.min(), self.values.max()
        return bool(high - low <= 64 * EPSILON * max(abs(low), abs(high)))

    @cached_property
    def codes(self) -> Ints:
        """A factor's codes as integers, with -1 where missing."""
        return read_only(as_codes(self.values))

    @cached_property
    def counts(self) -> Ints:
        """How many rows each level has."""
        return read_only(np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:])

    def take(self, rows: Array) -> "Column":
        """Some of the rows, by position or by mask."""
        return self.holding(self.values[rows])

    def holding(self, values: Floats) -> "Column":
        """The same variable with other values."""
        return Column(self.name, self.kind, values, self.storage, self.levels, self.time_zone)

    def without_unused_levels(self) -> "Column":
        """A factor with only the levels that occur."""
        is_used = self.counts > 0
        if is_used.all():
            return self
        codes = np.append(is_used.cumsum() - 1, np.nan)[self.codes]
        return replace(self, values=codes, levels=tuple(compress(self.levels, is_used)))

    def labelled(self, codes: Ints) -> pd.Categorical:
        """The labels that `codes` stand for."""
        return pd.Categorical.from_codes(codes, label_index(self.levels), self.kind == "ordered")

    def restored(self, values: Floats) -> Any:
        """Numbers of this column as the user had them: dates as dates."""
        if self.storage != "date":
            return values
        # In microseconds, as nanoseconds reach only from 1677 to 2262.
        moments = np.round(np.asarray(values, float) * 86400e6).astype("datetime64[us]")
        return pd.DatetimeIndex(moments, tz="UTC").tz_convert(self.time_zone)

    def to_pandas(self) -> Any:
        """The column as a pandas or NumPy array."""
        return self.labelled(self.codes) if self.is_factor else self.restored(self.values)


def as_codes(values: Floats) -> Ints:
    """Codes that are held as floats, as integers with -1 where missing."""
    return np.fmax(values, -1, out=np.empty(values.shape, np.int64), casting="unsafe")


def storage_of(name: str, series: pd.Series) -> Storage:
    """What a Series holds, whichever dtype holds it."""
    if _is_arrow_dictionary(series):
        return "category"
    held = infer_dtype(series, skipna=True)
    if held == "unknown-array":
        held = infer_dtype(series.astype(object), skipna=True)
    if held.startswith("mixed") and series.dtype == object:
        held = _kind_of_mixture(series)
    if held == "complex":
        raise TypeError(f"{name!r} holds complex numbers. Use their real and imaginary parts.")
    return _STORAGE.get(held, "text")


def _is_arrow_dictionary(series: pd.Series) -> bool:
    return isinstance(series.dtype, pd.ArrowDtype) and hasattr(
        series.dtype.pyarrow_dtype, "ordered"
    )


def _kind_of_mixture(series: pd.Series) -> str:
    """Numbers are numbers, and dates are dates, whichever of Python's types each one has."""
    types = set(map(type, series.dropna()))
    if all(issubclass(each, Real | Decimal) for each in types) and bool not in types:
        return "floating"
    return "date" if all(issubclass(each, date | np.datetime64) for each in types) else "mixed"


def as_column(name: str, values: Any) -> Column:
    """Type any vector. Text and logical values become a factor with sorted levels."""
    series = as_series(name, values)
    storage = storage_of(name, series)
    if storage == "category":
        factor = series.array
        if _is_arrow_dictionary(series):
            factor = factor.__arrow_array__().to_pandas().array
        kind: Kind = "ordered" if factor.ordered else "nominal"
        codes = np.where(factor.codes < 0, np.nan, factor.codes)
        return Column(name, kind, codes, storage, tuple(factor.categories.tolist()))
    if storage == "logical":
        return Column(name, "nominal", _numbers(series), storage, (False, True))
    if storage == "text":
        return _sorted_factor(name, series, storage)
    if storage == "date":
        moments = series.dt.to_timestamp() if isinstance(series.dtype, pd.PeriodDtype) else series
        utc = pd.DatetimeIndex(pd.to_datetime(moments.to_numpy(), utc=True)).tz_localize(None)
        days = _numbers((utc - pd.Timestamp(0).as_unit("s")) / _DAY)
        return Column(name, "numeric", days, storage, time_zone=getattr(series.dtype, "tz", None))
    if storage == "duration":
        series = as_durations(series) / _DAY
    return Column(name, "numeric", _numbers(series), storage)


def as_durations(series: pd.Series) -> pd.TimedeltaIndex:
    """Durations, or times of day as the time since midnight."""
    values = series.to_numpy()
    if values.dtype == object:
        values = [f"{each:%H:%M:%S.%f}" if isinstance(each, time) else each for each in values]
    return pd.to_timedelta(values)


def as_factor(name: str, values: Any) -> Column:
    """Type any vector as a factor, like R's ``as.factor``."""
    series = as_series(name, values)
    if storage_of(name, series) in ("category", "logical"):
        return as_column(name, series)
    return _sorted_factor(name, series, "category")


def _numbers(series: pd.Series | pd.Index) -> Floats:
    if series.dtype == object:
        series = series.where(series.notna(), np.nan)
    if isinstance(series.dtype, np.dtype):  # asking for NaN would scan and copy the values
        return np.asarray(series.array, dtype=float)
    return series.to_numpy(dtype=float, na_value=np.nan)


def _sorted_factor(name: str, series: pd.Series, storage: Storage) -> Column:
    try:
        codes, distinct = series.array.factorize()
    except (TypeError, NotImplementedError):
        raise TypeError(
            f"{name!r} holds lists or other containers. Give one number or label in each row."
        ) from None
    # As in R, numbers that print alike share a level.
    merged: dict[Any, int] = {}
    positions = [merged.setdefault(_plain(label), len(merged)) for label in distinct.tolist()]
    labels = list(merged)
    order = label_order(labels)
    ranks = np.append(np.argsort(order)[positions], np.nan)
    return Column(name, "nominal", ranks[codes], storage, tuple(labels[j] for j in order))


def _plain(label: Any) -> Any:
    """A float to 15 digits. Integers stay so, even where a missing value made floats of them."""
    if not isinstance(label, float):
        return label
    return int(label) if label.is_integer() and abs(label) < 2**53 else float(label_text(label))


def conform(values: Any, trained: Column) -> Column:
    """Type new values as the `trained` column was, matching levels by label."""
    name = trained.name
    new = as_factor(name, values) if trained.is_factor else as_column(name, values)
    if np.isnan(new.values[:1]).all() and np.isnan(new.values).all():
        return trained.holding(new.values)
    if not trained.is_factor:
        if _meaning(new) != _meaning(trained):
            raise ValueError(
                f"{name!r} held {_meaning(trained)} in the training data, but holds "
                f"{_meaning(new)} in the new data. Convert the column."
            )
        return trained.holding(new.values)
    positions = match_labels(new.levels, trained.levels)
    unseen = (positions < 0) & (new.counts > 0)
    if unseen.any():
        raise unseen_levels(name, [new.levels[i] for i in np.flatnonzero(unseen)], trained.levels)
    return trained.holding(np.append(positions, np.nan)[new.codes])


def unseen_levels(name: str, unseen: list[Any], known: Any) -> ValueError:
    """The error for new rows with a level that the training rows lack."""
    return SampleError(
        f"{name!r} has the level {listed(unseen)}, which is not in the training data. "
        f"Drop those rows, set them to missing, or use one of {listed(known)}."
    )


def _meaning(column: Column) -> str:
    if column.is_factor:
        return "labels or text"
    return {"date": "dates", "duration": "durations"}.get(column.storage, "numbers")
