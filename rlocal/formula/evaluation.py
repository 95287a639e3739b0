"""Computing a variable's columns, first from the training data and then from new data."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rlocal.columns.column import as_column, storage_of
from rlocal.columns.tables import NamedColumns, as_series
from rlocal.formula.terms import Expression
from rlocal.formula.transforms import AsFactor
from rlocal.formula.variables import Variable


class Evaluator:
    """One variable, with whatever its transforms learnt from the training data."""

    def __init__(self, variable: Variable, captured: Mapping[str, Any], training: NamedColumns):
        self.variable, self._captured, self._training = variable, captured, training
        self._expression: Expression | None = None
        self._factors: dict[str, AsFactor] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        # patsy's objects cannot be pickled, so a copy learns again from the same rows.
        return Evaluator, (self.variable, self._captured, self._training)

    def __call__(self, data: NamedColumns) -> dict[str, pd.Series]:
        """The variable's values by column name. A term such as ``poly(x, 2)`` has several."""
        label = self.variable.label
        if self.variable.is_column:
            return {label: data[label]}
        if self._expression is None:
            expression = Expression(label, self.variable.code, self.variable.names, self._captured)
            trained = self._evaluate(expression, self._training)
            self._expression, self._labels = expression, list(trained)
            if data is self._training:
                return trained
        return self._evaluate(self._expression, data)

    def _evaluate(self, expression: Expression, data: NamedColumns) -> dict[str, pd.Series]:
        label, n = self.variable.label, len(data.table)
        inputs = [self._plain(name, data[name]) for name in self.variable.columns]
        rows = np.arange(n)
        if expression.needs_complete_rows:
            rows = np.flatnonzero(np.logical_and.reduce([column.notna() for column in inputs]))
            inputs = [column.iloc[rows].reset_index(drop=True) for column in inputs]
        if self._expression is not None and not rows.size:
            return dict.fromkeys(self._labels, pd.Series(np.full(n, np.nan)))
        values = expression(inputs)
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
        if self._expression is None and storage_of(name, series) == "category":
            self._factors[name] = AsFactor()
            self._factors[name].memorize_chunk(series)
        if name in self._factors:
            return self._factors[name].transform(series)
        storage = storage_of(name, series)
        if storage == "text":
            return pd.Series(series.to_numpy(object, copy=True, na_value=np.nan), dtype=object)
        if storage in ("category", "duration"):
            return pd.Series(series.to_numpy(copy=True))
        if storage == "date":
            return pd.Series(pd.to_datetime(series.to_numpy()))
        values = as_column(name, series).values
        if storage == "logical":
            return pd.Series(values).astype("boolean" if np.isnan(values).any() else bool)
        return pd.Series(values.copy())
