"""The specification and the models of ``knn3`` and ``knnreg``."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, cast

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Bools, Floats, Ints
from rlocal._support.messages import quietly, warn_differs
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.vectors import numeric
from rlocal.frames.formula.design import Design
from rlocal.frames.formula.frame import FormulaFrame
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.losses.choice import fit_loss
from rlocal.models import layout, predictions
from rlocal.models.model import Classifier, Regressor, Specification
from rlocal.models.report import Report
from rlocal.neighbors.k_nearest import check_smoother_size
from rlocal.neighbors.neighbourhoods import padded
from rlocal.neighbors.plots import plot_classifier
from rlocal.neighbors.tuning import checked_k
from rlocal.plots.class_plane import ClassPlane
from rlocal.ports.class_.rules import ClassRules, Votes
from rlocal.ports.neighbor_matrices import coded_matrix
from rlocal.random.stream import Stream, drawing_from, stream_for
from rlocal.regression.banded_plots import PlotsBands


def knn3_votes(
    rules: ClassRules, queries: Floats, response: Column, k: int, stream: Stream, use_all: bool
) -> Votes:
    """As in caret, the vote of the class package makes its draws, and ties are broken again."""
    from rlocal._engine.loops.class_votes import draw_among_leaders

    codes, n_classes = response.codes, len(response.levels)
    votes = rules.vote(queries, codes, n_classes, k, stream, use_all=use_all, keep_tallies=True)
    is_leader = votes.tallies == votes.tallies.max(axis=1, keepdims=True)
    draw_among_leaders(is_leader, stream.rounding, state=stream.state, winners=votes.winners)
    return votes


@dataclass(frozen=True, eq=False)
class CaretKnn(Specification):
    """The neighbours of R's class package, in R's model matrix, for classes or for numbers."""

    method: Literal["knn3", "knnreg"]
    k: int = 5
    use_all: bool = True

    @override
    def fit(self, frame: ModelFrame) -> "Knn3Fit | KnnregFit":
        if self.method == "knn3":
            (response,) = fit_loss("zero_one", [frame.response])[1]
        else:
            response = replace(numeric(frame.response), kind="numeric", levels=())
        k = checked_k(self.k, len(frame))
        use_all = checks.flag("use_all", self.use_all)
        design = Design(cast(FormulaFrame, frame).blueprint)
        has_polynomials = any(column.kind == "ordered" for column in frame.predictors)
        rules = ClassRules(coded_matrix(design, frame), are_inexact=has_polynomials)
        frame = replace(frame, responses=(response,))
        if self.method == "knn3":
            return Knn3Fit(frame, k, use_all, design, rules, specification=self)
        findings = () if use_all else ("R's knnreg ignores use.all=FALSE. rlocal follows it.",)
        warn_differs(findings)
        return KnnregFit(frame, k, use_all, design, rules, specification=self, findings=findings)


@dataclass(frozen=True, eq=False, repr=False)
class _CaretFit(PlotsBands):
    k: int
    use_all: bool
    _design: Design
    _rules: ClassRules

    def _queries(self, rows: Rows) -> tuple[Bools, Floats]:
        complete = rows.complete()
        return complete, coded_matrix(self._design, rows.select(np.flatnonzero(complete)))

    @override
    def tidy(self) -> pd.DataFrame:
        """The model matrix, in which distances are measured, beside the response."""
        frame = self.frame
        table = pd.DataFrame(self._rules.index.data, frame.index, self._design.names, copy=True)
        for column in frame.predictors:
            if column.is_time and column.name in table:
                table[column.name] = column.to_pandas()
        table.insert(0, frame.response.name, frame.response.to_pandas(), allow_duplicates=True)
        return table

    def _facts(self) -> dict[str, Any]:
        distance = f"Euclidean, unscaled, in {len(self._design.names)} columns"
        return self.data_facts() | {"Distance": distance, "k": self.k}


@dataclass(frozen=True, eq=False, repr=False)
class Knn3Fit(_CaretFit, Classifier):
    """The result of `knn3`."""

    @override
    def predict(
        self, newdata: Any = None, type: str = "prob", *, seed: int | None = None
    ) -> pd.Series | pd.DataFrame:
        """Each class's proportion of the votes or, with ``type="class"``, the winner.

        As in caret, tied votes draw from the random stream for either type.
        """
        rows, response = self.rows_of(newdata), self.frame.response
        wants_probabilities = predictions.wants_probabilities(type)
        codes, probabilities = self._vote(rows, seed)
        if wants_probabilities:
            return predictions.probability_table(response, probabilities, rows.index)
        return predictions.class_series(response, codes, rows.index)

    @override
    def predict_probabilities(self, rows: Rows) -> Floats:
        # If all ties vote, no draw affects these, so bands and summaries need not use any up.
        return self._vote(rows, seed=1 if self.use_all else None)[1]

    @override
    def predict_codes(self, rows: Rows) -> Ints:
        return self._vote(rows)[0]

    def _vote(self, rows: Rows, seed: int | None = None) -> tuple[Ints, Floats]:
        complete, queries = self._queries(rows)
        response, stream = self.frame.response, stream_for(seed)
        votes = knn3_votes(self._rules, queries, response, self.k, stream, self.use_all)
        warn_differs(votes.findings)
        return padded(votes.winners, complete, -1), padded(votes.probabilities(), complete)

    @override
    def fitted(self) -> pd.Series:
        """The classes predicted for the training rows."""
        return self.predict(type="class")

    @override
    def plot(
        self, ax: Any = None, *, which: str | Sequence[str] | None = None, **style: Any
    ) -> Any:
        """Draw the decision regions over the predictors `which`. No random draw is used up."""
        title = f"{self.k}-nearest neighbours"
        with quietly(), drawing_from(stream_for(1)):
            return plot_classifier(self, ClassPlane(self.frame, which), title, ax, style)

    @override
    def __repr__(self) -> str:
        return f"{self.k}-nearest neighbor model\n{layout.outcome_counts(self.frame.response)}"

    @override
    def report(self) -> Report:
        response = self.frame.response
        sizes = pd.DataFrame({"rows": response.counts}, list(response.levels))
        return Report(f"{self.k}-nearest neighbor model", self._facts(), {"Classes": sizes})


@dataclass(frozen=True, eq=False, repr=False)
class KnnregFit(_CaretFit, Regressor):
    """The result of `knnreg`."""

    @override
    def predict(self, newdata: Any = None, *, seed: int | None = None) -> pd.Series:
        """The mean response of each row's neighbours. It draws only with ``use_all=False``."""
        with drawing_from(stream_for(seed)):
            return super().predict(newdata)

    @override
    def predict_mean(self, rows: Rows) -> Floats:
        complete, queries = self._queries(rows)
        y = self.frame.response.values
        means, findings = self._rules.average(queries, y, self.k, stream_for(None), self.use_all)
        warn_differs(findings)
        return padded(means, complete)

    def smoother_weights(self, rows: Rows) -> Floats:
        """Equal weights for each row's neighbours. With ``use_all=False``, for one fixed draw."""
        n = len(self.frame)
        check_smoother_size(len(rows), n)
        complete, queries = self._queries(rows)
        votes = self._rules.vote(  # each row is its own class
            queries, np.arange(n), n, self.k, stream_for(1), use_all=self.use_all, keep_tallies=True
        )
        return padded(votes.probabilities(), complete)

    @override
    def residuals(self) -> pd.Series:
        """The response minus the fitted values."""
        return self.frame.response.to_pandas() - self.predict()

    @override
    def __repr__(self) -> str:
        return f"{self.k}-nearest neighbor regression model"

    @override
    def report(self) -> Report:
        return Report(repr(self), self._facts())
