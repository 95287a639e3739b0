"""Fitting a model's specification to some of its rows, and reading the refit's predictions."""

from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats
from rlocal._support.messages import shown
from rlocal.frames.columns.levels import label_index
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models.model import Model, Specification
from rlocal.models.protocols import PredictsLogDensities, PredictsMeans, PredictsProbabilities
from rlocal.neighbors.model import KnnFit


def check_predicts(fit: Any, advice: str = "") -> None:
    """Reject what is not one of rlocal's models."""
    if not isinstance(fit, Model):
        raise TypeError(
            f"fit={shown(fit)} is not a model that predicts new rows. Give a result of npreg(), "
            "loess(), lowess(), ksmooth(), locpoly(), density(), bkde(), naive_bayes(), kknn(), "
            f"knn_reg(), knn() with a formula, or the like.{advice}"
        )


@dataclass(frozen=True, eq=False)
class Predictor:
    """A model, and the rows at which its refits are to predict.

    Attributes
    ----------
    rows : Rows
        As the model types them.
    inputs : DataFrame or None
        The same before any transform, if each refit has to type them in its own way.
    """

    model: Model
    rows: Rows
    inputs: pd.DataFrame | None

    @classmethod
    def of(cls, model: Model, newdata: Any) -> "Predictor":
        """At a private copy of `newdata`, or at the training rows."""
        frame = model.training_frame
        rows = frame if newdata is None else deepcopy(model.rows_of(newdata))
        inputs = frame.inputs(newdata) if frame.learns else None
        return cls(model, rows, inputs)

    def _predicted(self, model: Model, rows: Rows) -> Floats:
        if isinstance(model, PredictsLogDensities):
            values = np.exp(model.log_density(rows))
        elif model.classifies:
            values = cast(PredictsProbabilities, model).predict_probabilities(rows)
        else:
            values = cast(PredictsMeans, model).predict_mean(rows)
        values = model.masked(values, rows)
        return values[:, None] if values.ndim == 1 else values

    @cached_property
    def original(self) -> pd.DataFrame:
        """The model's own predictions, as numbers."""
        model = self.model
        responses = model.frame.responses
        values = self._predicted(model, self.rows)
        if model.classifies:
            names = label_index(responses[0].levels)
        elif responses:
            names = [column.name for column in responses]
        else:
            names = pd.DataFrame(model.predict(self.rows.select(np.arange(1)))).columns
        return pd.DataFrame(values, self.rows.index, names)

    def refitted(self, specification: Specification, frame: ModelFrame) -> Floats:
        """The predictions of a fit to `frame`. It may leave some NaN."""
        values = np.full(self.original.shape, np.nan)
        refit = specification.fit(frame)
        at = np.flatnonzero(refit.knows_levels_of(self.rows))
        if at.size:
            inputs = self.inputs
            rows = self.rows.select(at) if inputs is None else refit.rows_of(inputs.iloc[at])
            values[at] = self._predicted(refit, rows)
        if isinstance(self.model, KnnFit):  # a longitude of -179 is near one of 179
            return self.model.beside(values, self.original.to_numpy())
        return values
