"""A learner is all that was done to fit a model, to be done again on each split's training rows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Protocol, cast, runtime_checkable

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support.arrays import Bools, Floats, Ints
from rlocal._support.messages import SampleError
from rlocal.bandwidths.selector import Fixed
from rlocal.frames.columns.levels import match_labels
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models.held_out import rows_for
from rlocal.models.model import Classifier, Model, Regressor, Specification
from rlocal.models.predictions import cheapest
from rlocal.models.protocols import PredictsLogDensities, PredictsMeans
from rlocal.neighbors.model import KnnFit


@runtime_checkable
class SplitsItsRows(Protocol):
    """A specification that tunes itself on splits, which may be lists of positions."""

    def on_rows(self, rows: Ints) -> Specification:
        """The same for a frame of only these rows."""

    def with_training_sets(self, sets: list[Ints]) -> Specification:
        """With these in the place of any splits that it would draw at random."""


class Learner(ABC):
    """Rows are given by position, and predictions are laid out as `Scorer` takes them.

    It may have several variants, such as values of k, that one fit serves.
    """

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """The number of variants, and the width of a prediction."""

    @abstractmethod
    def predict(self, training: Ints, at: Ints) -> Floats:
        """By row and variant. It may leave some rows NaN, or raise `SampleError`."""

    @abstractmethod
    def take(self, rows: Ints) -> "Learner":
        """The same on some of the rows."""

    def no_predictions(self, at: Ints) -> Floats:
        """NaN throughout."""
        return np.full((at.size, *self.shape), np.nan)


@dataclass(frozen=True, eq=False)
class Refit(Learner):
    """Fit a specification to some of the `rows` of a frame.

    Attributes
    ----------
    inputs : DataFrame or None
        The frame's columns before any transform, if each fit has to type them in its own way.
    n_classes : int
        How many probabilities follow a predicted class, if any.
    chooses : bool
        Whether the specification chooses k or bandwidths.
    ks : ndarray of int or None
        For k-NN, increasing values of k that end with the specification's.
    loss : optional
        What it is judged by. A logistic regression has no rule of its own, and decides by this.
    """

    specification: Specification
    frame: ModelFrame
    rows: Ints
    inputs: pd.DataFrame | None
    n_classes: int
    chooses: bool
    ks: Ints | None = None
    loss: Any = None

    @classmethod
    def of(cls, model: Model, with_probabilities: bool, loss: Any = None) -> "Refit":
        """As the model was fitted."""
        frame = model.training_frame
        inputs = frame.inputs() if frame.learns else None
        n_classes = len(frame.response.levels) if model.classifies and with_probabilities else 0
        rows = np.arange(len(frame))
        return cls(model.specification, frame, rows, inputs, n_classes, _chooses(model), loss=loss)

    @property
    @override
    def shape(self) -> tuple[int, int]:
        n_variants = 1 if self.ks is None else self.ks.size
        return n_variants, max(len(self.frame.responses), 1) + self.n_classes

    @override
    def take(self, rows: Ints) -> "Refit":
        return replace(self, rows=self.rows[rows])

    def fit(self, training: Ints) -> Model:
        """A resample's distinct rows choose any tuning values, which copies would mislead."""
        rows = self.rows[training]
        if self.chooses and np.bincount(rows).max() > 1:
            return self._fit_to(np.unique(rows)).tuned_specification.fit(self.frame.take(rows))
        return self._fit_to(rows)

    def specification_for(self, rows: Ints) -> Specification:
        """That for some rows of the frame."""
        own = self.specification
        return own.on_rows(rows) if isinstance(own, SplitsItsRows) else own

    def _fit_to(self, rows: Ints) -> Model:
        return self.specification_for(rows).fit(self.frame.take(rows))

    @override
    def predict(self, training: Ints, at: Ints) -> Floats:
        """A class or group with too few rows to be fitted is left out, and so are its own rows."""
        takes_part = np.ones(self.rows.size, bool)
        while True:
            try:
                model = self.fit(training[takes_part[training]])
                break
            except SampleError as error:
                is_blamed = self._rows_at_level(error.level) & takes_part
                takes_part &= ~is_blamed
                if not (is_blamed.any() and takes_part[training].any()):
                    raise
        predicted = self.no_predictions(at)
        asked = np.flatnonzero(takes_part[at])
        is_known, rows = rows_for(model, self.frame, self.inputs, self.rows[at[asked]])
        if len(rows):
            predicted[asked[is_known]] = self.predictions_of(model, rows)
        return predicted

    def predictions_of(self, model: Model, rows: Rows) -> Floats:
        """Those of a fitted model, by row and variant."""
        if isinstance(model, KnnFit):
            ks = model.size.ks if self.ks is None else self.ks
            return model.predict_each_k(rows, ks, self.n_classes > 0)
        if isinstance(model, PredictsLogDensities):
            values = model.log_density(rows)
        elif model.classifies:
            values = _classes(cast(Classifier, model), rows, self.n_classes > 0, self.loss)
        else:
            values = cast(PredictsMeans, model).predict_mean(rows)
        return model.masked(values, rows).reshape(len(rows), 1, -1)

    def _rows_at_level(self, level: tuple[str, Any] | None) -> Bools:
        if level is not None:
            name, label = level
            for column in (*self.frame.responses, *self.frame.predictors):
                if column.name == name and column.is_factor:
                    return column.codes[self.rows] == match_labels([label], column.levels)[0]
        return np.zeros(self.rows.size, bool)


def _classes(model: Classifier, rows: Rows, with_probabilities: bool, loss: Any) -> Floats:
    if isinstance(model, Regressor):
        probabilities = model.predict_probabilities(rows)
        codes = cheapest(model.frame.response, probabilities, loss)
    elif type(model).predict_codes is Classifier.predict_codes:
        probabilities = model.predict_probabilities(rows)
        codes = model.decide(probabilities)
    else:
        probabilities = model.predict_probabilities(rows) if with_probabilities else np.empty(0)
        codes = model.predict_codes(rows)
    values = np.where(codes < 0, np.nan, codes)
    return np.column_stack([values, probabilities]) if with_probabilities else values


def _chooses(model: Model) -> bool:
    """Whether fixing its tuning values would change its specification."""
    given, tuned = vars(model.specification), vars(model.tuned_specification)
    return given.keys() != tuned.keys() or not all(
        value is tuned[name] or isinstance(value, Fixed) or _is_empty(tuned[name])
        for name, value in given.items()
    )


def _is_empty(value: Any) -> bool:
    return isinstance(value, dict) and not value
