"""``tune``."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.frozen import Portable
from rlocal._support.interface import public
from rlocal._support.limits import check_size
from rlocal._support.messages import warn
from rlocal._support.progress import progress
from rlocal.evaluation.choices import GridChoice, at_each_setting
from rlocal.evaluation.judging import (
    Entrant,
    Trial,
    as_cases,
    have_same_truth,
    is_of_counts,
    trial_of,
)
from rlocal.evaluation.nested import BestSetting, best_of
from rlocal.evaluation.tuning_result import Tuning, settings_of
from rlocal.losses.mean_loss import MeanLoss
from rlocal.models.model import Model
from rlocal.random.stream import Stream, stream_for
from rlocal.resampling.refitting import check_predicts
from rlocal.resampling.running import number_of_jobs

__all__ = ["Tuning", "tune"]


@public()
def tune(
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
    **grid: Any,
) -> Tuning:
    """Choose a model's arguments by cross-validation, like ``tune`` in R's e1071.

    Parameters
    ----------
    fit, K, method, loss, folds, groups, strata, repeats, train_size, R, n_jobs, seed
        As in `cv`. Every combination is judged on the same rows and folds.
    **grid
        For each argument of the model, the values to try.

    Returns
    -------
    Tuning
        With fields `best`, `fit`, `results` and `error`, and `ci`.

    Notes
    -----
    The best combination has the least `cv` error, which therefore understates its true error. So
    `error` holds out each fold in turn, and makes the whole choice on the rest. Values of k in
    `knn` share one search for neighbours.

    References
    ----------
    - Stone, M. (1974). Cross-validatory choice and assessment of statistical predictions. Journal
      of the Royal Statistical Society B, 36, 111-147.

    Examples
    --------
    >>> fit = rl.knn("mpg ~ wt + hp", rl.data("mtcars"))
    >>> rl.tune(fit, k=[1, 3, 9], metric=["euclidean", "manhattan"], seed=1).best
    {'k': 3, 'metric': 'euclidean'}
    """
    check_predicts(fit)
    is_several = pd.api.types.is_list_like
    choices = Portable({name: list(v) if is_several(v) else [v] for name, v in grid.items()})
    if not (choices and all(choices.values())):
        raise ValueError(
            "tune() has no values to try. Give some for an argument, as in k=[1, 3, 5]."
        )
    if len(choices.get("subset", ())) > 1:
        raise ValueError(
            "subset= cannot be tuned, as errors on different rows are not comparable. Call cv() on "
            "the fit to each subset."
        )
    count = math.prod(map(len, choices.values()))
    check_size(count, "The grid has {} settings", "Try fewer", 10**5)
    settings = settings_of(choices)
    n_jobs = number_of_jobs(n_jobs)
    cases = as_cases(fit)
    models: list[Model] = []
    entrants: list[Entrant] = []
    for model, entrant in at_each_setting(fit, choices, loss):
        entrants.append(entrant)
        # Only a choice by groups needs the models, each of which may hold a large index.
        models.append(model if groups is not None else cases)
    trial, rows = trial_of(
        models, entrants, is_of_counts(fit, cases),
        K=K, method=method, R=R, folds=folds, groups=groups, strata=strata, repeats=repeats,
        train_size=train_size,
    )  # fmt: skip
    first = trial.entrants[0]
    if first.scorer.responses and not all(have_same_truth(first, e) for e in trial.entrants):
        raise ValueError(
            "The settings have different responses, so their errors cannot be compared. Keep to "
            "one."
        )
    stream = stream_for(seed)
    start = stream.copy()
    means, notes = _judged(trial, stream, n_jobs)
    best = best_of(means)
    search = BestSetting(tuple(each.learner for each in trial.entrants), first.scorer, trial.plan)
    chosen = fit.update(**settings[best])
    choice = GridChoice.of(fit, choices, loss, trial.plan, first.frame)
    # Where an earlier search chose other arguments, the two are done again as one.
    joint = choice.search_for(as_cases(chosen)) if choice.grid.keys() - choices.keys() else None
    if joint and np.array_equal(joint[1], rows[best]):
        search = joint[0]
    return Tuning(
        fit=chosen.chosen_by(replace(choice, made=(search, rows[best]))),
        _grid=choices,
        _means=tuple(means),
        _trial=replace(trial, entrants=(first._replace(learner=search),)),
        _stream=start,
        _n_jobs=n_jobs,
        _notes=notes,
    )


def _judged(trial: Trial, stream: Stream, n_jobs: int) -> tuple[list[MeanLoss], tuple[str, ...]]:
    """Each setting's mean loss, and the notes of all."""
    means = {}
    notes: dict[str, None] = {}
    with progress(len(trial.entrants), "Settings", "setting") as bar:
        for position, verdict in trial.verdicts(stream, n_jobs):
            means[position] = verdict.mean
            notes |= dict.fromkeys(filter(None, (verdict.caution, *verdict.notes)))
            bar.update()
    if not any(np.isfinite(mean.error) for mean in means.values()):
        raise ValueError(
            "Every setting has an infinite error, as a density that is 0 at some row does. Try "
            "others."
        )
    if len(counts := {mean.n for mean in means.values()}) > 1:
        warn(
            "The settings do not all predict the same rows, so their errors are not comparable. "
            f"The best is chosen among those that predict all {max(counts):,}."
        )
    elif verdict.caution:
        warn(verdict.caution)
    return [means[position] for position in sorted(means)], tuple(notes)
