r"""Prediction error, by cross-validation and by the .632+ bootstrap.

Notes
-----
Let :math:`\hat f_s` be the fit to the training rows of split :math:`s`, and :math:`S_i` the splits
that hold out row :math:`i`. With a loss :math:`L`, the **held-out error** is

.. math:: \text{Err}_1 = \frac1n \sum_i \frac{1}{|S_i|} \sum_{s \in S_i} L(y_i, \hat f_s(x_i)).

With folds, each row is held out once, and this is cross-validation. With bootstrap resamples it is
the out-of-bag error, which is too high, as a resample has only about 63.2% of the rows. The
training error :math:`\overline{\text{err}}` is too low. The **.632+** estimate blends them, and
leans further towards the first the more the model overfits:

.. math:: \text{Err}_{.632+} = 0.368 \, \overline{\text{err}} + 0.632 \, \text{Err}_1
          + (\text{Err}_1' - \overline{\text{err}}) \frac{0.368 \cdot 0.632 \, r}{1 - 0.368 \, r}.

Here :math:`\gamma = n^{-2} \sum_{i,j} L(y_i, \hat f(x_j))` is the no-information error,
:math:`\text{Err}_1' = \min(\text{Err}_1, \gamma)`, and the relative overfitting is
:math:`r = (\text{Err}_1' - \overline{\text{err}}) / (\gamma - \overline{\text{err}})`, or 0 if
:math:`\text{Err}_1' \le \overline{\text{err}}`.
Any k or bandwidths are chosen again from each resample's distinct rows.

References
----------
- Stone, M. (1974). Cross-validatory choice and assessment of statistical predictions. Journal
  of the Royal Statistical Society B, 36, 111-147.
- Efron, B. and Tibshirani, R. (1997). Improvements on cross-validation: the .632+ bootstrap method.
  Journal of the American Statistical Association, 92, 548-560.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Floats, Ints
from rlocal._support.messages import SampleError, quietly
from rlocal.evaluation.learners import Learner
from rlocal.evaluation.scoring import Scorer
from rlocal.evaluation.splits import SplitScheme
from rlocal.losses.mean_loss import MeanLoss
from rlocal.losses.sphere import Haversine
from rlocal.random.stream import Stream
from rlocal.resampling.running import Runner

_MOST_PAIRED = 2000


class ErrorEstimate(NamedTuple):
    """What the splits show of each row.

    Attributes
    ----------
    losses : ndarray
        Its mean loss, which is NaN if no split predicted it.
    predicted : ndarray
        Its last prediction.
    last_split : ndarray of int
        The last split that held it out, or -1.
    is_partition : bool
        Whether every row was held out just once.
    """

    losses: Floats
    predicted: Floats
    last_split: Ints
    is_partition: bool

    @property
    def error(self) -> float:
        """The mean loss of the rows that were predicted."""
        return MeanLoss.of(self.losses).error

    @property
    def folds(self) -> Ints | None:
        """Each row's fold, if it has just one."""
        return self.last_split.copy() if self.is_partition else None

    @property
    def n_failed(self) -> int:
        """How many rows were held out, but could not be predicted."""
        return int(np.count_nonzero(np.isnan(self.losses) & (self.last_split >= 0)))


def held_out_errors(
    learner: Learner, scorer: Scorer, scheme: SplitScheme, stream: Stream, runner: Runner
) -> list[ErrorEstimate]:
    """One for each of the learner's variants."""
    work = partial(_predict_split, learner, scheme)
    answers = runner.map(work, scheme.resamples(stream), scheme.count, scheme.noun)
    held_out, predictions, failures = zip(*answers, strict=True)
    if all(failures):
        failure = failures[0]
        failure.add_note("No fold could be fitted. This is about the first one's training rows.")
        raise failure
    by_variant = np.concatenate(predictions).swapaxes(0, 1)
    return [_gathered(scorer, held_out, each) for each in by_variant]


def _predict_split(
    learner: Learner, scheme: SplitScheme, resample: Ints
) -> tuple[Ints, Floats, SampleError | None]:
    training, held_out = scheme.split(resample)
    try:
        with quietly():
            return held_out, learner.predict(training, held_out), None
    except SampleError as error:
        return held_out, learner.no_predictions(held_out), error


def _gathered(scorer: Scorer, held_out: Sequence[Ints], predictions: Floats) -> ErrorEstimate:
    """From the rows that each split held out, and all their predictions end to end."""
    n = scorer.n
    rows = np.concatenate(held_out)
    splits = np.repeat(np.arange(len(held_out)), [each.size for each in held_out])
    losses = scorer.losses(predictions, rows, splits)
    known = ~np.isnan(losses)
    times = np.bincount(rows[known], minlength=n)
    row_losses = np.bincount(rows[known], losses[known], n) / np.where(times, times, np.nan)
    predicted = np.full((n, predictions.shape[1]), np.nan)
    predicted[rows[known]] = predictions[known]
    last_split = np.full(n, -1)
    last_split[rows] = splits
    is_partition = bool(rows.size == n and last_split.min() >= 0)
    return ErrorEstimate(row_losses, predicted, last_split, is_partition)


def error_632_plus(out_of_bag: float, scorer: Scorer, fitted: Floats) -> float:
    """From the out-of-bag error, and the model's predictions for its own rows."""
    training = scorer.mean(scorer.losses(fitted, np.arange(scorer.n))).error
    no_information = no_information_error(scorer, fitted)
    capped = min(out_of_bag, no_information)
    overfitting = (capped - training) / (no_information - training) if capped > training else 0
    correction = (capped - training) * 0.368 * 0.632 * overfitting / (1 - 0.368 * overfitting)
    return 0.368 * training + 0.632 * out_of_bag + correction


def no_information_error(scorer: Scorer, fitted: Floats) -> float:
    """The mean loss if each response were paired with each prediction."""
    if scorer.loss == "auc":
        return 0.5
    if scorer.judges_probabilities or scorer.prior is not None or scorer.weights is not None:
        _, rows, classes = np.unique(scorer.truth[:, 0], return_index=True, return_inverse=True)
        by_class = [scorer.mean(scorer.losses(fitted, np.full(scorer.n, i))).error for i in rows]
        return scorer.mean(np.array(by_class)[classes]).error
    if isinstance(scorer.loss, Haversine):  # its two responses have one loss between them
        some = np.linspace(0, scorer.n - 1, min(scorer.n, _MOST_PAIRED // 2)).astype(np.int64)
        return float(np.nanmean(scorer.score(scorer.truth[some, None], fitted[some])))
    total = 0.0
    for response, prediction in zip(scorer.truth.T, fitted.T, strict=False):
        y, y_proportions = _distribution(response)
        z, z_proportions = _distribution(prediction)
        losses = scorer.score(*np.broadcast_arrays(y[:, None, None], z[:, None]))
        total += float(y_proportions @ losses @ z_proportions)
    return total


def _distribution(values: Floats) -> tuple[Floats, Floats]:
    """The distinct values and their proportions; if too many, evenly spaced order statistics."""
    values = np.sort(values[~np.isnan(values)])
    distinct, counts = np.unique(values, return_counts=True)
    if distinct.size <= _MOST_PAIRED:
        return distinct, counts / values.size
    middles = (np.arange(_MOST_PAIRED) + 0.5) * values.size / _MOST_PAIRED
    return values[middles.astype(np.int64)], np.full(_MOST_PAIRED, 1 / _MOST_PAIRED)
