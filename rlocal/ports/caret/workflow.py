"""One setting of ``train``: code the factors, pre-process the numbers, and fit the method."""

from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support.arrays import Bools, Floats, Ints
from rlocal._support.messages import listed, quietly
from rlocal.frames.columns.column import Column
from rlocal.frames.formula.design import Design
from rlocal.frames.formula.frame import FormulaFrame
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models import predictions
from rlocal.models.model import Specification
from rlocal.neighbors.neighbourhoods import padded
from rlocal.ports.caret.methods import METHODS, Setting
from rlocal.ports.caret.preprocessing import Scaling
from rlocal.random.stream import drawing_from, stream_for
from rlocal.regression.banded import HasBands


class Coding(NamedTuple):
    """The `columns` that a method sees: those of a formula's `design`, or else the predictors."""

    design: Design | None
    columns: tuple[Column, ...]

    @classmethod
    def of(cls, frame: ModelFrame, method: str, has_formula: bool) -> "Coding":
        """For the training rows."""
        if has_formula:
            design = Design(cast(FormulaFrame, frame).blueprint)
            return cls(design, tuple(Column(name, "numeric", np.empty(0)) for name in design.names))
        factors = [c.name for c in frame.predictors if c.is_factor and c.storage != "logical"]
        if factors and method == "knn":
            raise TypeError(
                f"{listed(factors)} holds labels, which 'knn' cannot take in x. Give a formula, "
                "which codes them as numbers."
            )
        columns = (c if c.is_factor else Column(c.name, c.kind, c.values) for c in frame.predictors)
        return cls(None, tuple(column.holding(np.empty(0)) for column in columns))

    @property
    def is_numeric(self) -> Bools:
        """Which columns are pre-processed."""
        return np.array([not column.is_factor for column in self.columns])

    def matrix(self, rows: Rows) -> Floats:
        """The values of the columns. With a design, an incomplete row has none."""
        if self.design is None:
            return rows.matrix()
        complete = rows.complete()
        return padded(self.design.matrix(rows.select(np.flatnonzero(complete))), complete)

    def holding(self, matrix: Floats) -> tuple[Column, ...]:
        """The columns, with some values."""
        return tuple(map(Column.holding, self.columns, np.ascontiguousarray(matrix.T)))


@dataclass(frozen=True, eq=False)
class Workflow(Specification):
    """A method at one `setting`, after the `steps` of pre-processing."""

    method: str
    setting: Setting
    steps: tuple[str, ...]
    has_formula: bool

    @override
    def fit(self, frame: ModelFrame) -> "WorkflowFit":
        coding = Coding.of(frame, self.method, self.has_formula)
        x = coding.matrix(frame)
        scaling = Scaling.of(x, self.steps, coding.is_numeric)
        prepared = ModelFrame(coding.holding(scaling(x)), frame.index, frame.responses)
        with quietly():
            final = METHODS[self.method](prepared).fit(self.setting)
        return WorkflowFit(frame, final, coding, scaling, specification=self)


@dataclass(frozen=True, eq=False, repr=False)
class WorkflowFit(HasBands):
    """A fitted `Workflow`. Its `finalModel` takes coded and pre-processed rows."""

    finalModel: Any
    coding: Coding
    scaling: Scaling

    knows_empty_levels = True

    @property
    @override
    def classifies(self) -> bool:
        return self.frame.response.is_factor

    def _prepared(self, rows: Rows) -> Rows:
        return Rows(self.coding.holding(self.scaling(self.coding.matrix(rows))), rows.index)

    @override
    def masked(self, values: Floats, rows: Rows) -> Floats:
        is_skipped = self.coding.design is None and self.finalModel.skips_missing
        return values if is_skipped else super().masked(values, rows)

    def predict_mean(self, rows: Rows) -> Floats:
        """The fit at each row."""
        return self.finalModel.predict_mean(self._prepared(rows))

    def predict_probabilities(self, rows: Rows) -> Floats:
        """With a column for each level of the response."""
        return self.finalModel.predict_probabilities(self._prepared(rows))

    def predict_codes(self, rows: Rows) -> Ints:
        """The position of each row's class among the levels, or -1."""
        return self.finalModel.predict_codes(self._prepared(rows))

    @override
    def predict(
        self, newdata: Any = None, type: str = "raw", *, seed: int | None = None
    ) -> pd.Series | pd.DataFrame:
        """Each row's class or number or, with ``type="prob"``, the probability of each class.

        As in caret, tied votes draw from the random stream. An incomplete row, which R drops, gets
        a missing prediction.
        """
        rows, response = self.rows_of(newdata), self.frame.response
        options = {}
        if self.classifies:
            wants_probabilities = type != "raw" and predictions.wants_probabilities(type)
            options["type"] = "prob" if wants_probabilities else "class"
        elif type != "raw":
            predictions.check_numeric_type(type, response)
        with drawing_from(stream_for(seed)):
            predicted = self.finalModel.predict(self._prepared(rows), **options)
        predicted.iloc[np.isnan(self.masked(np.zeros(len(rows)), rows))] = np.nan
        if isinstance(predicted, pd.DataFrame):
            return predicted
        values = predicted.cat.codes.where(predicted.notna()) if self.classifies else predicted
        return predictions.prediction_series(response, values.to_numpy(float), rows.index)

    def residuals(self) -> pd.Series:
        """A numeric response minus the fitted values."""
        return self.frame.numeric_response() - self.predict()

    @override
    def plot(self, ax: Any = None, **style: Any) -> Any:
        """Draw the `finalModel`."""
        return self.finalModel.plot(ax, **style)
