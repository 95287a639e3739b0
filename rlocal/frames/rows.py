"""The rows at which a model predicts."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Bools, Floats, Ints
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.vectors import LARGEST


@dataclass(frozen=True, eq=False)
class Rows:
    """Typed predictors, with the user's row labels."""

    predictors: tuple[Column, ...]
    index: pd.Index

    def __len__(self) -> int:
        return len(self.index)

    def matrix(self) -> Floats:
        """The values and codes, one column per predictor."""
        return np.array([column.values for column in self.predictors]).T

    def complete(self) -> Bools:
        """Which rows have a usable value for every predictor."""
        return np.logical_and.reduce([abs(column.values) <= LARGEST for column in self.predictors])

    def missing(self) -> Bools:
        """Which rows lack the value of a predictor."""
        return np.logical_or.reduce([np.isnan(column.values) for column in self.predictors])

    def single_predictor(self) -> Floats:
        """The values of the predictor, for an estimator that takes one numeric predictor."""
        if len(self.predictors) != 1 or self.predictors[0].is_factor:
            kinds = ", ".join(f"{column.name!r} ({column.kind})" for column in self.predictors)
            raise ValueError(f"This model takes one numeric predictor, but has {kinds}. Give one.")
        return self.predictors[0].values

    def select(self, positions: Ints) -> "Rows":
        """Some of the rows."""
        return Rows(
            tuple(column.take(positions) for column in self.predictors), self.index[positions]
        )

    def to_pandas(self) -> pd.DataFrame:
        """The predictors as the user would hold them."""
        return pd.DataFrame(
            {column.name: column.to_pandas() for column in self.predictors}, self.index
        )

    def typical(self) -> "Rows":
        """One row, of medians and commonest levels."""
        return self.varying({0: np.array([self._typical_values[0]])})

    def varying(self, grids: Mapping[int, Floats]) -> "Rows":
        """Rows in which some predictors, by position, follow `grids` and the rest are typical."""
        size = len(next(iter(grids.values())))
        columns = [
            column.holding(grids[j] if j in grids else np.full(size, self._typical_values[j]))
            for j, column in enumerate(self.predictors)
        ]
        return Rows(tuple(columns), pd.RangeIndex(size))

    @cached_property
    def _typical_values(self) -> list[float]:
        return [_typical(column) for column in self.predictors]


def _typical(column: Column) -> float:
    if column.kind == "nominal":
        return float(column.counts.argmax())
    method: Any = "lower" if column.is_factor else "linear"
    return float(np.nanquantile(column.values, 0.5, method=method))
