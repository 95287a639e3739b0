r"""The loss of a model's predictions for its own rows.

Notes
-----
The area under the ROC curve is no mean over rows, but it is near to one. With :math:`A` the area,
:math:`P_i` a row's placement (`roc_curve.py`) and :math:`n_i` the size of its class, the row's
"loss" is :math:`1 - A + (\bar P - P_i) \, n / n_i`, where :math:`\bar P` is its class's mean.
These have the mean :math:`1 - A`, and their variance gives DeLong's. With weights, the sizes and
means are weighted.

Rows are placed only among those of their own split, as the probabilities of different fits are not
comparable: leaving out a case lowers them all. If some split lacks a class, all are pooled.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from rlocal._support.arrays import Bools, Floats, Ints, members_of
from rlocal._support.messages import shown
from rlocal.evaluation.roc_curve import placements
from rlocal.frames.columns.column import Column, as_codes, as_factor
from rlocal.losses.choice import fit_loss, storable_loss
from rlocal.losses.classes import Costs, ZeroOne
from rlocal.losses.mean_loss import MeanLoss
from rlocal.losses.numeric import SQUARED, Loss
from rlocal.losses.probabilities import LABELS, brier_score, log_loss
from rlocal.models.case_weights import row_weights, sampling_weights
from rlocal.models.model import Classifier, Model
from rlocal.models.predictions import prediction_table
from rlocal.models.protocols import PredictsLogDensities


@dataclass(frozen=True, eq=False)
class Scorer:
    """A loss, and the truth about `n` rows.

    A row's prediction is a number for each response, or a log density if there is no `loss`. For a
    classifier it is a class's code, which the probability of each class may follow.

    Attributes
    ----------
    loss : Loss or str or None
        A string names one that judges probabilities.
    is_binary_mean : bool
        Whether the model is a regression whose mean is the probability of a second class.
    prior, weights : ndarray or None
        A classifier's prior by level, and its sampling weights by row. They weight the mean loss.
    """

    n: int
    loss: Loss | str | None
    responses: tuple[Column, ...] = ()
    is_binary_mean: bool = False
    prior: Floats | None = None
    weights: Floats | None = None

    @classmethod
    def of(cls, fit: Model, loss: Any) -> "Scorer":
        """Read ``loss=``. The default is the model's own."""
        own = fit.loss  # a model that nothing can judge, such as a derivative, refuses here
        n = len(fit.training_frame)
        is_classifier = isinstance(fit, Classifier)
        weights = (
            sampling_weights(fit.training_frame)
            if is_classifier
            else getattr(fit, "sampling_weights", None)
        )
        if isinstance(fit, PredictsLogDensities):
            if loss is not None:
                raise ValueError(
                    f"loss={shown(loss)} cannot be used for a density, which is judged by its "
                    "log-likelihood. Leave it out."
                )
            return cls(n, None, weights=weights)
        responses = fit.training_frame.responses
        first = responses[0]
        is_binary = not fit.classifies and len(responses) == 1 and _has_two_classes(first)
        stored = own if loss is None else storable_loss(loss, also=LABELS)
        if isinstance(stored, str) and stored in LABELS:
            fitted: Loss | str = stored
            as_seen = fit_loss("zero_one", responses)[1] if is_binary else responses
            is_for_classes = True
        else:
            if is_binary and (stored is None or str(stored) == "squared"):
                return cls(n, SQUARED, responses, True, weights=weights)
            fitted, as_seen = fit_loss(stored, responses)
            is_for_classes = as_seen[0].is_factor
        if is_for_classes and not (fit.classifies or is_binary):
            raise ValueError(
                f"loss={shown(loss)} is for classes, but {first.name!r} is numeric. Fit "
                f"factor({first.name})."
            )
        if not isinstance(fit, Classifier):
            return cls(n, fitted, as_seen, is_binary, weights=weights)
        prior = None if fit.given_prior is None else fit.prior.to_numpy()
        return cls(n, fitted, as_seen, False, prior, weights)

    def take(self, rows: Ints) -> "Scorer":
        """For some of the rows."""
        responses = tuple(column.take(rows) for column in self.responses)
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, n=rows.size, responses=responses, weights=weights)

    def row_weights(self, is_judged: Bools) -> Floats | None:
        """What each row counts as, so that the classes of those that are judged fit the prior."""
        if self.prior is None or self.classes is None:
            return self.weights
        weights = is_judged * (1.0 if self.weights is None else self.weights)
        return row_weights(self.classes.codes, weights, self.prior)

    def mean(self, losses: Floats, groups: Ints | None = None) -> MeanLoss:
        """Of a loss for each row, or NaN."""
        return MeanLoss.of(losses, groups, self.row_weights(~np.isnan(losses)))

    @property
    def label(self) -> str:
        """The name of the mean loss."""
        if isinstance(self.loss, str):
            return LABELS[self.loss]
        return self.loss.mean_label if self.loss else "Mean negative log density"

    @property
    def judges_probabilities(self) -> bool:
        """Whether the loss needs them."""
        return isinstance(self.loss, str)

    @property
    def is_proportion(self) -> bool:
        """Whether the mean loss is a proportion of rows, or of pairs."""
        return isinstance(self.loss, ZeroOne) or self.loss == "auc"

    @cached_property
    def classes(self) -> Column | None:
        """The response, if it is one of classes."""
        if self.responses and self.responses[0].is_factor:
            return self.responses[0]
        if self.is_binary_mean:
            return as_factor(self.responses[0].name, self.responses[0].to_pandas())
        return None

    @cached_property
    def truth(self) -> Floats:
        """The responses, with a column each."""
        return np.column_stack([column.values for column in self.responses])

    def losses(self, predicted: Floats, rows: Ints, splits: Ints | None = None) -> Floats:
        """For some of the rows, which came from `splits`. It is NaN without a prediction."""
        if self.loss is None:
            return -predicted[:, 0]
        if not self.judges_probabilities:
            return self.score(self.truth[rows], predicted[:, : len(self.responses)])
        truth, probabilities = as_codes(self.truth[rows, 0]), self.probabilities(predicted)
        if self.loss == "auc":
            weights = self.row_weights(
                np.bincount(rows[~np.isnan(predicted[:, 0])], minlength=self.n) > 0
            )
            splits = np.zeros_like(rows) if splits is None else splits
            return auc_losses(
                truth, probabilities, splits, None if weights is None else weights[rows]
            )
        return (log_loss if self.loss == "log" else brier_score)(truth, probabilities)

    def score(self, truth: Floats, predicted: Floats) -> Floats:
        """The loss of any predicted numbers or classes for any responses."""
        if self.is_binary_mean and self.loss is not SQUARED and self.responses[0].is_factor:
            predicted = self._decided(predicted)
        return cast(Loss, self.loss).score(truth, predicted)

    def _decided(self, means: Floats) -> Floats:
        """The likelier of two classes, or under costs the cheaper, as a regression has no rule."""
        if not isinstance(self.loss, Costs):
            return means.round().clip(0, 1)
        if_first, if_second = self.loss.matrix[:2, 0] - self.loss.matrix[:2, 1]
        return np.heaviside((1 - means) * if_first + means * if_second, 0)

    def probabilities(self, predicted: Floats) -> Floats:
        """With a column for each class."""
        if self.is_binary_mean:
            return np.hstack([1 - predicted, predicted]).clip(0, 1)
        return predicted[:, 1:]

    def codes(self, predicted: Floats) -> Ints:
        """The predicted classes, or -1."""
        first = predicted[:, 0]
        return as_codes(self._decided(first) if self.is_binary_mean else first)

    def labelled(self, predicted: Floats, index: pd.Index) -> pd.Series | pd.DataFrame:
        """Predictions as the model gives them."""
        if not self.responses:
            return pd.Series(np.exp(predicted[:, 0]), index, name="density")
        if self.is_binary_mean:
            return pd.Series(predicted[:, 0], index, name=self.responses[0].name, copy=True)
        return prediction_table(self.responses, predicted[:, : len(self.responses)], index)


def _has_two_classes(response: Column) -> bool:
    is_one = response.values == 1
    is_indicator = bool(0 < is_one.sum() == np.count_nonzero(response.values) < is_one.size)
    return response.is_factor or is_indicator


def auc_losses(
    truth: Ints, probabilities: Floats, splits: Ints, weights: Floats | None = None
) -> Floats:
    """Rows' losses whose mean is 1 - AUC. Several classes average that of each against the rest."""
    losses = np.full(truth.size, np.nan)
    weights = np.ones(truth.size) if weights is None else weights
    losses[weights == 0] = 0  # such a row takes no part, but has not failed
    known = ~np.isnan(probabilities[:, 0]) & (weights > 0)
    truth, probabilities, weights = truth[known], probabilities[known], weights[known]
    classes = np.unique(truth)
    if classes.size < 2:
        return losses
    parts = members_of(splits[known])
    if any(np.unique(truth[part]).size < classes.size for part in parts):
        parts = [np.arange(truth.size)]
    events = classes[1:] if classes.size == 2 else classes
    by_event = (_misplaced(truth == c, probabilities[:, c], weights, parts) for c in events)
    losses[known] = sum(by_event) / events.size
    return losses


def _misplaced(is_case: Bools, scores: Floats, weights: Floats, parts: list[Ints]) -> Floats:
    placed = np.empty(scores.size)
    for part in parts:
        placed[part] = placements(is_case[part], scores[part], weights[part])
    side = is_case.astype(np.int64)
    totals = np.bincount(side, weights)
    means = np.bincount(side, weights * placed) / totals
    return 1 - means[1] + (means[side] - placed) * totals.sum() / totals[side]
