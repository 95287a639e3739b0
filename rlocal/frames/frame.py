"""The model frame: the training rows from which every estimator starts."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support.arrays import Floats, Ints, read_only
from rlocal._support.messages import listed, shown
from rlocal.frames.columns.column import Column, conform
from rlocal.frames.columns.tables import NamedColumns, as_row, as_series, as_table, is_table, paired
from rlocal.frames.rows import Rows


@dataclass(frozen=True, eq=False, repr=False)
class ModelFrame(Rows):
    """Typed predictors and responses.

    Make one with `model_frame`, which also takes vectors: ``model_frame("y ~ x", dict(x=x, y=y))``.

    Attributes
    ----------
    responses : tuple of Column
        None for a density, and several for ``cbind(a, b)``.
    weights : ndarray or None
        The weight of each row, if it has one.
    positions : ndarray of int or None
        Those of the rows in the user's data, unless they are all of them in order.
    n_given : int or None
        How many rows those data have, if there are `positions`.
    n_omitted : int
        How many rows were dropped for a missing value.
    """

    responses: tuple[Column, ...] = ()
    weights: Floats | None = field(default=None, kw_only=True)
    positions: Ints | None = field(default=None, kw_only=True)
    n_given: int | None = field(default=None, kw_only=True)
    n_omitted: int = field(default=0, kw_only=True)

    @cached_property
    def rows(self) -> Ints:
        """The positions of the rows in the user's data."""
        return read_only(np.arange(len(self)) if self.positions is None else self.positions)

    @property
    def formula(self) -> str:
        """The variables, as a formula."""
        left, right = ([each.name for each in side] for side in (self.responses, self.predictors))
        return f"{', '.join(left)} ~ {' + '.join(right)}".strip()

    @property
    def response(self) -> Column:
        """The response, for models that take exactly one."""
        if len(self.responses) != 1:
            raise ValueError(f"{self.formula!r} has several responses. Fit one at a time.")
        return self.responses[0]

    def tidy(self) -> pd.DataFrame:
        """The responses and then the predictors, as R's ``model.frame`` gives them."""
        return Rows((*self.responses, *self.predictors), self.index).to_pandas()

    @override
    def __repr__(self) -> str:
        return f"Model frame of {self.formula}\n{self.tidy()!r}"

    def numeric_response(self) -> Floats:
        """The values of the response, for an estimator that takes numbers."""
        if self.response.is_factor and self.response.storage != "logical":
            raise ValueError(
                f"The response {self.response.name!r} holds labels, but this model takes numbers. "
                "Give a numeric response, or use a classifier."
            )
        return self.response.values

    @property
    def learns(self) -> bool:
        """Whether other training rows would give a row other values, as with ``scale(x)``."""
        return False

    def keeping(self, positions: Ints) -> Self:
        """Some of the rows, with whatever the terms learnt from all of them."""
        return replace(
            self,
            predictors=tuple(column.take(positions) for column in self.predictors),
            index=self.index[positions],
            responses=tuple(column.take(positions) for column in self.responses),
            weights=None if self.weights is None else self.weights[positions],
            positions=self.rows[positions],
            n_given=self.n_given or len(self),
        )

    def take(self, positions: Ints) -> Self:
        """A resample or a fold: some of the rows, which may repeat, as if there were no others.

        Factors keep all their levels, and the response keeps its scale.
        """
        return replace(self.keeping(positions), n_omitted=0)

    def with_response(self, values: Floats) -> Self:
        """The same rows with other values of the response, as in a residual bootstrap."""
        return replace(self, responses=(self.response.holding(values),))

    def with_weights(self, weights: Floats | None) -> Self:
        """The same rows with a weight for each."""
        return replace(self, weights=weights)

    def per_row(self, name: str, given: Any) -> pd.Series:
        """An argument with a value for each row of the user's data. `rows` picks the frame's."""
        if isinstance(given, str):
            raise ValueError(
                f"{name}={given!r} names a column, but there is no table. Give values."
            )
        has_all = self.positions is None
        return paired(name, given, self.to_pandas() if has_all else None, self.n_given or len(self))

    def inputs(self, newdata: Any = None) -> pd.DataFrame:
        """The columns that the predictors are made from, in `newdata` or at the frame's rows."""
        return (self if newdata is None else self.typed(newdata)).to_pandas()

    def typed(self, newdata: Any, allow_empty_levels: bool = False) -> Rows:
        """New rows as the same columns: by name from a table, and otherwise by position."""
        names = [column.name for column in self.predictors]
        newdata = as_row(newdata, names) if len(names) > 1 else newdata
        if len(names) == 1 and not is_table(newdata) and np.ndim(newdata) < 2:
            table = as_series("newdata", newdata).to_frame()
        else:
            table = as_table("newdata", newdata)
        is_named = is_table(newdata) and {*names} <= {*map(str, table.columns)}
        if is_named or (is_table(newdata) and table.shape[1] > 1):
            by_name = NamedColumns("newdata", table)
            given = [by_name[name] for name in names]
        elif table.shape[1] == len(names):
            given = [values for _, values in table.items()]
        else:
            raise ValueError(
                f"newdata={shown(newdata)} has shape {table.shape}. Give a column for each of "
                f"{listed(names)}."
            )
        rows = Rows(tuple(map(conform, given, self.predictors)), table.index)
        is_training_table = is_named and len(names) > 1 and self._is_ordered_like(rows)
        if (table.shape[1] > len(names) or is_training_table) and not self._shares_rows_with(rows):
            raise ValueError(
                "The fit was made from vectors, which may have been transformed, and newdata is a "
                f"table that does not hold them. Give the values of {listed(names)} alone, as a "
                "Series or an array, on the scale that was fitted."
            )
        return rows

    def _is_ordered_like(self, rows: Rows) -> bool:
        """Whether they could be the training rows before a transformation, and not just as many."""
        return rows.index.equals(self.index) and any(
            pd.Series(new.values).rank().equals(pd.Series(old.values).rank())
            for new, old in zip(rows.predictors, self.predictors, strict=True)
        )

    def _shares_rows_with(self, rows: Rows) -> bool:
        """Whether some of the `rows` are training rows, with the values that were fitted.

        A Series keeps its name when it is transformed, so a name proves nothing.
        """
        if rows.index.equals(self.index):
            theirs = ours = np.arange(len(self))
        elif rows.index.nlevels == self.index.nlevels:
            firsts = np.flatnonzero(~rows.index.duplicated())  # a resample repeats its labels
            found = rows.index[firsts].get_indexer(self.index)
            ours = np.flatnonzero(found >= 0)
            theirs = firsts[found[ours]]
        else:
            return False
        return ours.size > 0 and all(
            np.array_equal(new.values[theirs], old.values[ours], equal_nan=True)
            for new, old in zip(rows.predictors, self.predictors, strict=True)
        )
