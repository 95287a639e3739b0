"""Computing a variable's columns, first from the training data and then from new data."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.user_functions import changed_since
from rlocal.frames.columns.column import Column, as_column, as_durations, storage_of
from rlocal.frames.columns.tables import NamedColumns, as_series
from rlocal.frames.formula.terms import Expression
from rlocal.frames.formula.transforms import AsFactor
from rlocal.frames.formula.variables import Variable

_PROBED_ROWS = 25


class Evaluator:
    """One variable, with whatever its transforms learnt from the training data.

    Its values come by column name, as a term such as ``poly(x, 2)`` has several columns.
    """

    def __init__(self, variable: Variable, captured: Mapping[str, Any], training: NamedColumns):
        self.variable, self._captured, self._training = variable, captured, training

    def __reduce__(self) -> tuple[Any, ...]:
        # patsy's objects cannot be pickled, so a copy learns again from the same rows.
        training = self._training.part(self.variable.columns)
        # The probe goes along, as the user's code may have changed before this.
        probe = {k: v for k, v in vars(self).items() if k in ("_probed", "_is_row_by_row")}
        state = probe if self._calls_users_code else None
        return Evaluator, (self.variable, self._captured, training), state

    @cached_property
    def trained(self) -> dict[str, pd.Series]:
        """The values at the training rows."""
        return self._evaluate(self._training)

    def trained_columns(self) -> list[Column]:
        """The same, typed."""
        if self._calls_users_code:
            _ = self._is_row_by_row  # settled now, before that code can change
        return [as_column(name, values) for name, values in self.trained.items()]

    def __call__(self, data: NamedColumns) -> dict[str, pd.Series]:
        """The values at new rows."""
        if not (self.variable.is_column or self._is_row_by_row):
            raise ValueError(
                f"{self.variable.label!r} depends on which rows are computed together, so new rows "
                "would not be treated as the training rows were. Use a transform that remembers, "
                "such as scale(), or compute the column beforehand for both tables."
            )
        if self._calls_users_code and not self._repeats_training_values():
            raise changed_since(repr(self.variable.label))
        return self._evaluate(data)

    def count_undefined(self) -> int:
        """How many training rows have no value although they have all its inputs, as in log(-1)."""
        if (
            self.variable.is_column
            or "NA" in self.variable.names
            or "np.nan" in self.variable.names
        ):
            return 0
        is_lost = np.logical_or.reduce([values.isna() for values in self.trained.values()])
        for name in self.variable.columns if is_lost.any() else ():
            is_lost &= self._training[name].notna().to_numpy()
        return int(is_lost.sum())

    @cached_property
    def learns(self) -> bool:
        """Whether its values can depend on which rows it is trained on."""
        if self.variable.is_column:
            return False
        return not self._is_row_by_row or self._expression.has_learnt

    @property
    def has_learnt(self) -> bool:
        """Whether a transform in it holds anything of the training rows, other than levels."""
        return not self.variable.is_column and self._expression.has_learnt

    @cached_property
    def _calls_users_code(self) -> bool:
        """Whether it calls anything that could change after the fit."""
        called = (self._captured.get(name) for name in self.variable.names)
        return any(callable(each) and not _is_librarys(each) for each in called)

    @cached_property
    def _is_row_by_row(self) -> bool:
        """Whether a few training rows get the same values alone as among the others."""
        try:
            return self._repeats_training_values()
        except ValueError:
            return False

    @cached_property
    def _probed(self) -> tuple[NamedColumns, dict[str, pd.Series]]:
        """A few training rows, and their values."""
        n = len(self._training)
        few = np.arange(0, n, max(n // _PROBED_ROWS, 2))
        values = {name: column.iloc[few] for name, column in self.trained.items()}
        return self._training.part(self.variable.columns, few), values

    def _repeats_training_values(self) -> bool:
        _ = self.trained  # a loaded copy's transforms must learn from all the rows first
        rows, trained = self._probed
        alone = self._evaluate(rows)
        return alone.keys() == trained.keys() and all(
            _are_same(alone[name], trained[name]) for name in trained
        )

    @cached_property
    def _expression(self) -> Expression:
        variable = self.variable
        return Expression(variable.label, variable.code, variable.names, self._captured)

    @cached_property
    def _factors(self) -> dict[str, AsFactor]:
        """The training levels of the categorical columns, on which codes and comparisons rest."""
        factors = {}
        for name in self.variable.columns:
            if storage_of(name, self._training[name]) == "category":
                factors[name] = AsFactor()
                factors[name].memorize_chunk(self._training[name])
        return factors

    def _evaluate(self, data: NamedColumns) -> dict[str, pd.Series]:
        label, n = self.variable.label, len(data)
        if self.variable.is_column:
            return {label: data[label]}
        inputs = [self._plain(name, data[name]).rename(name) for name in self.variable.columns]
        rows = np.arange(n)
        if self._expression.needs_complete_rows:
            rows = np.flatnonzero(np.logical_and.reduce([column.notna() for column in inputs]))
            inputs = [column.iloc[rows].reset_index(drop=True) for column in inputs]
        if not rows.size and data is not self._training:
            return dict.fromkeys(self.trained, pd.Series(np.full(n, np.nan)))
        values = self._expression(inputs)
        if np.ndim(values) not in (1, 2) or len(values) != rows.size:
            raise ValueError(f"{label!r} does not give one value for each row. Change the term.")
        if np.ndim(values) == 1:
            columns = {label: as_series(label, values)}
        else:
            matrix = pd.DataFrame(values)
            suffixes = range(1, matrix.shape[1] + 1) if matrix.shape[1] > 1 else [""]
            columns = {f"{label}{suffix}": matrix.iloc[:, i] for i, suffix in enumerate(suffixes)}
        return {name: column.set_axis(rows).reindex(range(n)) for name, column in columns.items()}

    def _plain(self, name: str, series: pd.Series) -> pd.Series:
        """A copy in the dtype that arithmetic expects: integers overflow, and pd.NA raises."""
        if name in self._factors:
            return self._factors[name].transform(series)
        storage = storage_of(name, series)
        if storage == "text":
            return pd.Series(series.to_numpy(object, copy=True, na_value=np.nan), dtype=object)
        if storage == "category":
            return pd.Series(series.to_numpy(copy=True))
        if storage == "duration":
            return pd.Series(as_durations(series), copy=True)
        if storage == "date":
            return pd.Series(pd.to_datetime(series.to_numpy()))
        values = as_column(name, series).values
        if storage == "logical":
            return pd.Series(values).astype("boolean" if np.isnan(values).any() else bool)
        return pd.Series(values.copy())


def _is_librarys(function: Any) -> bool:
    if isinstance(function, np.ufunc):
        return "(vectorized)" not in function.__name__  # by np.frompyfunc
    package = str(getattr(function, "__module__", "")).partition(".")[0]
    return package in ("numpy", "pandas") and not isinstance(function, np.vectorize)


def _are_same(first: pd.Series, second: pd.Series) -> bool:
    a, b = as_column("", first), as_column("", second)
    if a.is_factor or b.is_factor:
        return list(map(str, a.to_pandas())) == list(map(str, b.to_pandas()))
    size = np.abs(b.values[np.isfinite(b.values)]).max(initial=0)
    return bool(np.allclose(a.values, b.values, 0, 1e-10 * size, equal_nan=True))
