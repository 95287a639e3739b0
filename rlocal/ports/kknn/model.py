"""The specification and the model that ``kknn`` and ``train_kknn`` share."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._engine.search.index import check_neighbours
from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal._support.messages import warn_differs
from rlocal.frames.columns.column import as_codes
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models.model import Classifier, Regressor, Specification
from rlocal.models.predictions import check_numeric_type, prediction_series, probability_table
from rlocal.neighbors.k_nearest import check_smoother_size
from rlocal.neighbors.tuning import checked_k
from rlocal.ports.kknn.rules import KknnRules
from rlocal.regression.banded_plots import PlotsBands

_RESPONSES = {"numeric": "continuous", "nominal": "nominal", "ordered": "ordinal"}


@dataclass(frozen=True, eq=False)
class Kknn(Specification):
    """A weighted vote, median or mean of exactly k rows, with the settings of `kknn`."""

    k: int = 7
    distance: float = 2
    kernel: str = "optimal"
    scale: bool = True

    @override
    def fit(self, frame: ModelFrame) -> "KknnFit":
        rules = KknnRules.of(frame, self.distance, self.scale)
        model = KknnClassifier if frame.response.is_factor else KknnRegressor
        return model(frame, rules, checked_k(self.k, len(frame)), self.kernel, specification=self)


class KknnOutput(NamedTuple):
    """For each row, its k neighbours in the frame and what they predict; -1 or NaN if missing."""

    neighbours: Ints
    distances: Floats
    weights: Floats
    values: Floats
    probabilities: Floats
    findings: list[str]


@dataclass(frozen=True, eq=False, repr=False)
class KknnFit(PlotsBands):
    """A model by kknn's rules."""

    rules: KknnRules
    k: int
    kernel: str

    @property
    def response(self) -> str:
        """Whether the response is "continuous", "nominal" or "ordinal"."""
        return _RESPONSES[self.frame.response.kind]

    @property
    def distance(self) -> float:
        """The order of the Minkowski distance."""
        return self.rules.space.distance.p

    def evaluate(self, rows: Rows) -> KknnOutput:
        """Find each row's neighbours, weigh them, and decide."""
        n = len(rows)
        k = self.k
        check_neighbours(n * k, f"k={k} for {n:,} test rows")
        output = KknnOutput(
            neighbours=np.full((n, k), -1),
            distances=np.full((n, k), np.nan),
            weights=np.full((n, k), np.nan),
            values=np.full(n, np.nan),
            probabilities=np.full((n, len(self.frame.response.levels)), np.nan),
            findings=[],
        )
        complete = np.flatnonzero(rows.complete())
        if not complete.size:
            return output
        rules = self.rules.for_queries(n)
        points = rules.points(rows.select(complete))
        nearest = rules.index.nearest(points, min(k + 1, rules.index.n))
        near = rules.neighbourhoods(points, nearest, np.array([k]))
        (decision,) = rules.decisions(near, self.kernel, is_training=False)
        output.neighbours[complete] = nearest.rows[:, :k]
        output.distances[complete] = nearest.distances[:, :k]
        output.weights[complete] = decision.weights
        output.values[complete] = decision.values
        output.probabilities[complete] = decision.probabilities
        output.findings.extend(decision.findings + rules.about_ties(points, near, [self.kernel]))
        return output

    def _with_warning(self, rows: Rows) -> KknnOutput:
        output = self.evaluate(rows)
        warn_differs(output.findings)
        return output

    @override
    def predict(self, newdata: Any = None, type: str = "raw") -> Any:
        """As in kknn, "raw" gives predictions, and "prob" each class's proportion of the weight.

        For an ordered response, the proportions are cumulative.
        """
        rows = self.rows_of(newdata)
        return self.labelled(self._with_warning(rows), rows.index, type)

    def labelled(self, output: KknnOutput, index: pd.Index, type: str) -> pd.Series | pd.DataFrame:
        """Predictions as `predict` gives them."""
        response = self.frame.response
        if checks.option("type", type, ("raw", "prob", "class")) != "prob":
            return prediction_series(response, output.values.copy(), index)
        if not response.is_factor:
            check_numeric_type(type, response)
        if response.kind == "ordered":
            return probability_table(response, output.probabilities.cumsum(axis=1), index)
        return probability_table(response, output.probabilities.copy(), index)

    def residuals(self) -> pd.Series:
        """The response minus the predictions for the training rows."""
        if self.classifies:
            raise TypeError("Classes have no residuals. Compare fitted() with the response.")
        return self.frame.response.to_pandas() - self.predict(self.frame)


@dataclass(frozen=True, eq=False, repr=False)
class KknnClassifier(KknnFit, Classifier):
    """A `KknnFit` to classes."""

    @override
    def predict_probabilities(self, rows: Rows) -> Floats:
        return self._with_warning(rows).probabilities

    @override
    def predict_codes(self, rows: Rows) -> Ints:
        return as_codes(self._with_warning(rows).values)


@dataclass(frozen=True, eq=False, repr=False)
class KknnRegressor(KknnFit, Regressor):
    """A `KknnFit` to numbers."""

    @override
    def predict_mean(self, rows: Rows) -> Floats:
        return self._with_warning(rows).values

    def smoother_weights(self, rows: Rows) -> Floats:
        """The weight of each training row in the mean at each of `rows`."""
        check_smoother_size(len(rows), len(self.frame))
        output = self.evaluate(rows)
        weights = np.zeros((len(rows), len(self.frame)))
        np.put_along_axis(weights, output.neighbours, output.weights, axis=1)
        return weights / output.weights.sum(axis=1, keepdims=True)
