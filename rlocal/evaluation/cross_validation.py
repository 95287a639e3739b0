"""``cv``."""

from typing import Any

from rlocal._support.interface import public
from rlocal._support.messages import warn
from rlocal.evaluation.held_out import CrossValidation, entrant_with_probabilities
from rlocal.evaluation.judging import as_cases, is_of_counts, trial_of
from rlocal.models.model import Model
from rlocal.random.stream import stream_for
from rlocal.resampling.refitting import check_predicts
from rlocal.resampling.running import number_of_jobs

__all__ = ["CrossValidation", "cv"]


@public()
def cv(
    fit: Model,
    K: int = 10,
    *,
    method: str = "kfold",
    loss: Any = None,
    folds: Any = None,
    groups: Any = None,
    strata: Any = None,
    repeats: int = 1,
    train_size: float | None = None,
    R: int = 200,
    n_jobs: int = 1,
    seed: int | None = None,
) -> CrossValidation:
    """Estimate a model's prediction error, as R's ``cv.glm`` does for a GLM.

    Each fold is fitted as the model was, from its own training rows alone: scaling, transforms and
    any choice of k, bandwidths or `tune`'s settings are made again. Copies of a row, as in a
    resample, are held out together.

    Parameters
    ----------
    fit : an rlocal model
    K : int
        The number of folds, which are R's ``sample(rep_len(1:K, n))``, or of rolling origins.
    method : {"kfold", "loo", "holdout", "boot", "boot632+", "rolling"}
        "loo" leaves out each row or group in turn, and "holdout" one random part. "boot" predicts
        the rows that each of `R` resamples lacks, and "boot632+" blends that error with the
        training error. "rolling" predicts `K` blocks of later rows, each from all before it.
    loss : optional
        As in `knn`, or for probabilities "log", "brier" or "auc", which gives 1 - AUC. The default
        is the model's own, or squared error, or misclassification. A density is judged by its
        negative log-likelihood.
    folds : optional
        A column's name or a label for each row, or a list or dict of the positions in the data
        that each fold holds out.
    groups : str or vector, optional
        Rows that are not independent, such as a patient's. Each group is held out whole, in the
        choice of k or bandwidths too, and is a unit of the interval. With "rolling", groups are
        periods, in sorted order.
    strata : str or vector, optional
        Each is spread evenly over the folds, as a rare class should be.
    repeats : int
        How many times to draw the folds or the holdout.
    train_size : float or int, optional
        The proportion or number of rows or groups that train: 0.75 for "holdout", and at first 0.5
        for "rolling".
    R, n_jobs, seed
        As in `boot`.

    Returns
    -------
    CrossValidation
        With fields `error` and `predictions`, and `ci`. For classes, also `probabilities`, `roc`,
        `confusion` and `calibration`.

    Notes
    -----
    The error is the mean over the rows of ``loss(y_i, f_-i(x_i))``, where ``f_-i`` was fitted
    without row i's fold. A classifier's prior and sampling weights weight that mean. The .632+
    estimate is ``0.368 * training + 0.632 * out_of_bag`` error, moved further towards the second
    the more the model overfits.

    References
    ----------
    - Stone, M. (1974). Cross-validatory choice and assessment of statistical predictions. Journal
      of the Royal Statistical Society B, 36, 111-147.
    - Efron, B. and Tibshirani, R. (1997). Improvements on cross-validation: the .632+ bootstrap
      method. Journal of the American Statistical Association, 92, 548-560.

    Examples
    --------
    >>> rl.cv(rl.knn("Species ~ .", rl.data("iris"), k=5), seed=1)
    10-fold cross-validation
    Rows: 150
    Misclassification rate: 0.04667
    95% interval: 0.0171 to 0.121
    """
    check_predicts(fit, " For a statsmodels fit, use cv_glm().")
    cases = as_cases(fit)
    trial, _ = trial_of(
        [cases], [entrant_with_probabilities(cases, loss)], is_of_counts(fit, cases),
        K=K, method=method, R=R, folds=folds, groups=groups, strata=strata, repeats=repeats,
        train_size=train_size,
    )  # fmt: skip
    ((_, verdict),) = trial.verdicts(stream_for(seed), number_of_jobs(n_jobs))
    if verdict.caution:
        warn(verdict.caution)
    return CrossValidation(trial, 0, verdict, fit)
