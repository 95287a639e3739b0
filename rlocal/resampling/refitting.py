"""Fitting an rlocal model again to some of its rows, and reading the refit's predictions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Bools, Floats, Ints
from rlocal._support.messages import quietly, shown
from rlocal.columns.column import Column, as_column, conform
from rlocal.columns.tables import as_series, as_table, is_table
from rlocal.results.base import Density, Estimator, Model


def check_predicts(fit: Any, advice: str = "") -> None:
    """Reject what is not one of rlocal's models."""
    if not (isinstance(fit, Estimator) and hasattr(fit, "predict")):
        raise TypeError(
            f"fit={shown(fit)} is not a model that predicts new rows. Give a result of npreg(), "
            f"loess(), density(), naive_bayes(), knn() with a formula, or the like.{advice}"
        )


@dataclass(frozen=True, eq=False)
class Predictor:
    """A model, and some rows at which its refits are to predict.

    For classes, predictions are the codes of the likeliest or, with `wants_shares`, a probability
    for each. Likewise a density is on the log scale, unless it `wants_shares`.
    """

    fit: Any
    newdata: Any
    wants_shares: bool

    @classmethod
    def of(cls, fit: Any, newdata: Any, wants_shares: bool) -> "Predictor":
        """With a private copy of the rows, from which some can be picked."""
        if newdata is None:
            return cls(fit, fit._training_data(), wants_shares)
        if isinstance(fit, Model) and not isinstance(fit, Density):
            return cls(fit, fit.frame.blueprint._table(newdata).copy(), wants_shares)
        read = as_table if is_table(newdata) or np.ndim(newdata) == 2 else as_series
        return cls(fit, read("newdata", newdata).copy(), wants_shares)

    def table(self, model: Any, at: Any = slice(None)) -> pd.DataFrame:
        """A model's predictions at some of the rows, as numbers."""
        if isinstance(model, Density) and not self.wants_shares:
            return model._log_density(self.newdata.iloc[at]).to_frame()
        options = {"type": "prob" if self.wants_shares else "class"} if model._classifies else {}
        found = model.predict(self.newdata.iloc[at], **options)
        if options and not self.wants_shares:
            codes = conform(found, self.fit.frame.response).values
            return pd.DataFrame({found.name: codes}, found.index)
        table = pd.DataFrame(found)
        return pd.DataFrame({c: as_column(str(c), table[c]).values for c in table}, table.index)

    @cached_property
    def original(self) -> pd.DataFrame:
        """The model's own predictions."""
        return self.table(self.fit)

    @cached_property
    def _factors(self) -> list[Column]:
        """The rows' unordered factors, if the model cannot predict a level that it has not seen."""
        if not isinstance(self.fit, Model) or self.fit._KNOWS_EMPTY_LEVELS:
            return []
        blueprint = self.fit.frame.blueprint
        if not (self.newdata.ndim == 2 and {*blueprint.needed} <= {*map(str, self.newdata)}):
            return []
        return [c for c in blueprint.apply(self.newdata).predictors if c.kind == "nominal"]

    def _can_predict(self, refit: Any) -> Bools:
        usable = np.ones(len(self.newdata), bool)
        for new in self._factors:
            (seen,) = (c for c in refit.frame.predictors if c.name == new.name)
            had_rows = np.isin(
                np.array(new.levels, object), np.array(seen.levels, object)[seen.counts > 0]
            )
            usable &= np.append(had_rows, True)[new.codes]
        return usable

    def refitted(self, training: Ints, at: Ints | None, holds_tuning: bool) -> Floats:
        """The predictions of a fit to the rows `training`. Those that it cannot make are NaN."""
        at = np.arange(len(self.newdata)) if at is None else at
        with quietly():
            refit, columns = self.fit._refitted(training, holds_tuning), self.original.columns
            found, usable = np.full((at.size, len(columns)), np.nan), self._can_predict(refit)[at]
            if usable.any():
                table = self.table(refit, at[usable])
                is_share = self.wants_shares and refit._classifies
                found[usable] = table.reindex(columns=columns, fill_value=0 if is_share else np.nan)
        return found

    def on_resample(self, rows: Ints, at: Ints | None = None) -> Floats:
        """As a statistic. A resample that the model refuses, as for a lost class, has no value."""
        try:
            return self.refitted(rows, at, holds_tuning=True).ravel()
        except ValueError:
            if np.array_equal(rows, np.arange(rows.size)):
                raise
            return np.full(len(self.newdata if at is None else at) * self.original.shape[1], np.nan)
