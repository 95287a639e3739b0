"""The models that `knn` returns. The rule itself is in `k_nearest.py`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support.arrays import Floats, Ints
from rlocal.frames.columns.column import as_codes
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models.held_out import MOST_ROWS_IN_FOLDS, HeldOut
from rlocal.models.model import Classifier, Regressor, Specification
from rlocal.models.predictions import check_numeric_type, prediction_table
from rlocal.models.report import Report
from rlocal.neighbors import plots, summaries
from rlocal.neighbors.fitted_rule import FittedRule
from rlocal.neighbors.k_nearest import (
    NeighbourDirection,
    NeighbourMean,
    NeighbourMinimiser,
    NeighbourVote,
    check_smoother_size,
)
from rlocal.neighbors.leave_one_out import (
    left_out_predictions,
    predictions_for_each_k,
)
from rlocal.neighbors.neighbourhoods import NeighbourhoodSize
from rlocal.neighbors.thinning import Condensed, Edited, Thinned
from rlocal.neighbors.voting import VotingClassifier


@dataclass(frozen=True, eq=False, repr=False)
class KnnFit(FittedRule):
    """The result of `knn` with a formula.

    Attributes
    ----------
    k : int or None
        The number of neighbours, unless there is a `radius`.
    error : float
        An estimate of its mean loss on new rows, which allows for the choice of k.
    cv : DataFrame
        The leave-one-out `error` and its `se` for each `k` that was considered.
    rows : ndarray of int
        The positions in the data of the training rows that were kept.
    recall : float
        The proportion of the true neighbours that the search was measured to find: 1 if exact.
    parent : KnnFit or None
        The model that this one was edited or condensed from.
    """

    parent: "KnnFit | None" = field(default=None, kw_only=True)

    skips_missing = True  # under Gower's distance; any other gives NaN itself

    @property
    def recall(self) -> float:
        """The proportion of the true k nearest rows that the search finds, on a sample of rows."""
        return self.rule.search.index.recall(self.k or 0)

    @property
    @override
    def tuned_specification(self) -> Specification:
        specification: Any = self.specification
        if self.parent:
            return replace(specification, parent=self.parent.tuned_specification)
        return replace(specification, k=self.k)

    @property
    @override
    def training_frame(self) -> ModelFrame:
        return self.parent.training_frame if self.parent else self.frame

    @property
    @override
    def loss(self) -> Any:
        return self.parent.loss if self.parent else cast(Any, self.specification).loss

    @override
    def predict(self, newdata: Any = None, type: Any = None) -> Any:
        """Predict each row of `newdata`, or of the training data, where it is its own neighbour.

        Parameters
        ----------
        newdata : DataFrame, optional
            A row with a missing predictor gets a missing prediction, except under Gower distance.
        type : {"class", "prob"}, optional
            For classes: the one with the least loss, or each class's proportion of the votes.

        Returns
        -------
        Series, or DataFrame for probabilities and for several responses
        """
        if isinstance(self, Classifier):
            return Classifier.predict(self, newdata, type)
        rows = self.rows_of(newdata)
        check_numeric_type(type, self.frame.responses[0])
        return prediction_table(self.frame.responses, self.predict_values(rows), rows.index)

    def predict_values(self, rows: Rows) -> Floats:
        """Numbers or the codes of classes, with a column for each response."""
        return self.rule.search.for_each_row(rows, partial(self.rule.predict, size=self.size))

    def predict_each_k(self, rows: Rows, ks: Ints, with_probabilities: bool) -> Floats:
        """The same by row and by increasing k, from one search. Probabilities follow a code."""
        size = NeighbourhoodSize(ks, self.size.radius)
        return self.rule.search.for_each_row(
            rows, lambda at: predictions_for_each_k(self.rule, at, size, with_probabilities)
        )

    def neighbors(self, newdata: Any = None) -> pd.DataFrame:
        """The rows that vote on each row of `newdata`, nearest first.

        Returns
        -------
        DataFrame
            `query` and `row` are positions in `newdata` and in the data that was fitted,
            which also stands for `newdata` if there is none.
            `distance` is measured after scaling. Ties give a query more than k rows.
        """
        usable, queries = self.rule.search.space.locate(self.rows_of(newdata))
        query, row, distance = self.rule.search.pairs(queries, self.size)
        positions = self.rows[usable] if newdata is None else np.flatnonzero(usable)
        columns = {"query": positions[query], "row": self.rows[row], "distance": distance}
        return pd.DataFrame(columns, copy=False)

    def beside(self, values: Floats, others: Floats) -> Floats:
        """Predictions in the form in which they can be subtracted from `others`."""
        return values

    def residuals(self) -> pd.Series | pd.DataFrame:
        """The response minus the fitted values."""
        if self.classifies:
            raise TypeError("Classes have no residuals. Compare fitted() with the response.")
        residuals = self.rule.y - self.beside(self.predict_values(self.frame), self.rule.y)
        table = pd.DataFrame(residuals, self.frame.index, [c.name for c in self.frame.responses])
        return table if table.shape[1] > 1 else table.iloc[:, 0]

    @property
    @override
    def fits_mean(self) -> bool:
        return not isinstance(self.rule, NeighbourMinimiser | NeighbourDirection)

    @override
    def leave_one_out_residuals(self) -> Floats | None:
        if self.classifies:
            return None
        return (self.rule.y - left_out_predictions(self.left_out_rule, self.size))[:, 0]

    def edit(self, k: int | None = None) -> "KnnFit":
        """A model without the rows that their neighbours misclassify (Wilson 1972).

        It keeps this model's scaling and k. Editing removes noise, so do it before `condense`.

        Parameters
        ----------
        k : int, optional
            The number of neighbours that judge a row, if not the model's own.

        Examples
        --------
        >>> rl.knn("Species ~ .", rl.data("iris"), 3).edit().rows.size
        142
        """
        return Edited(self.specification, k).applied_to(self)

    def condense(self) -> "KnnFit":
        """A 1-NN model on few rows, which classifies every training row correctly (Hart 1968).

        It keeps this model's scaling. Of identical rows with different classes, only those that win
        their vote can be correct. The rows kept do not depend on the order of the data.

        Examples
        --------
        >>> iris = rl.data("iris")
        >>> small = rl.knn("Species ~ .", iris).condense()
        >>> small.rows.size, bool((small.predict(iris) == iris["Species"]).all())
        (21, True)
        """
        return Condensed(self.specification).applied_to(self)

    @override
    def update(self, formula: str | None = None, **changes: Any) -> Self:
        """Fit again with some arguments changed, like R's ``update``.

        In a new formula, a dot stands for what that side was: ``". ~ . + z"`` adds a term. A model
        that was edited or condensed is so again, and a new `k` or `radius` applies afterwards.
        """
        if self.parent is None:
            return super().update(formula, **changes)
        thinning = cast(Thinned, self.specification)
        resized: Any = {name: changes.pop(name) for name in ("k", "radius") if name in changes}
        if resized:
            thinning = replace(thinning, resized=resized)
        thinned = thinning.applied_to(self.parent.update(formula, **changes))
        return cast(Self, thinned.chosen_by(self.choice_after(formula, [*changes, *resized])))

    @override
    def outdated_by(self, changes: Mapping[str, Any]) -> Collection[str]:
        rivals = {"k": "radius", "radius": "k"}
        return [old for old, new in rivals.items() if changes.get(new) is not None]

    @override
    def tidy(self) -> pd.DataFrame:
        """The leave-one-out curve, `cv`."""
        return self.cv

    @override
    def plot(
        self,
        ax: Any = None,
        *,
        kind: str = "fit",
        which: str | Sequence[str] | None = None,
        **style: Any,
    ) -> Any:
        """Draw the model.

        Parameters
        ----------
        ax : Axes or array of Axes, optional
        kind : {"fit", "probabilities", "surface", "cv", "voronoi", "metric"}
            "fit" is the decision regions, or the first response against each predictor. Rows that
            editing or condensing removed are hollow. "probabilities" is each class's against each
            predictor, "surface" a numeric response over two predictors, "cv" the error against k,
            "voronoi" the cell of each training row, and "metric" the contours of the distance from
            a typical row. For places on a sphere, "fit" without `which` is a map of the errors.
        which : str or list of str, optional
            The predictors to show, with the others held at typical values. Decision regions are by
            default over the most informative pair, and the others take their local averages.
        **style
            For the lines, or for the points over regions. ``bands=`` says whether curves get bands.
        """
        return plots.plot_knn(self, kind, ax, which, style)

    @override
    def __repr__(self) -> str:
        return summaries.printed(self)

    @override
    def report(self) -> Report:
        return summaries.report(self)

    @override
    def _repr_html_(self) -> str:
        return summaries.quick_report(self).html()


@dataclass(frozen=True, eq=False, repr=False)
class KnnClassifierFit(KnnFit, VotingClassifier):
    """A `KnnFit` to classes."""

    rule: NeighbourVote

    @property
    @override
    def given_prior(self) -> Any:
        return cast(Classifier, self.parent).given_prior if self.parent else super().given_prior

    @override
    def predict_held_out(self) -> HeldOut:
        if self.parent or len(self.frame) > MOST_ROWS_IN_FOLDS:
            return super().predict_held_out()
        values, method = self.quick_held_out_values()
        return HeldOut(np.arange(len(values)), as_codes(values[:, 0]), method, self.copies)

    @override
    def predict_probabilities(self, rows: Rows) -> Floats:
        return self.rule.search.for_each_row(rows, partial(self.rule.probabilities, size=self.size))

    @override
    def predict_codes(self, rows: Rows) -> Ints:
        return as_codes(self.predict_values(rows)[:, 0])


@dataclass(frozen=True, eq=False, repr=False)
class KnnRegressorFit(KnnFit, Regressor):
    """A `KnnFit` to one or more numeric responses."""

    @override
    def predict_mean(self, rows: Rows) -> Floats:
        values = self.predict_values(rows)
        return values if values.shape[1] > 1 else values[:, 0]


@dataclass(frozen=True, eq=False, repr=False)
class KnnMeanFit(KnnRegressorFit):
    """A `KnnFit` under squared loss, which is a linear smoother."""

    rule: NeighbourMean

    def smoother_weights(self, rows: Rows) -> Floats:
        """The weight of each training row in the mean at each of `rows`."""
        check_smoother_size(len(rows), len(self.frame))
        weights = partial(self.rule.smoother_weights, size=self.size)
        return self.rule.search.for_each_row(rows, weights)


@dataclass(frozen=True, eq=False, repr=False)
class KnnPositionFit(KnnRegressorFit):
    """A `KnnFit` to latitude and longitude, under ``loss="haversine"``."""

    rule: NeighbourDirection

    @override
    def beside(self, values: Floats, others: Floats) -> Floats:
        return self.rule.loss.beside(values, others)
