"""``tune``."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, cast

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support.frozen import Portable
from rlocal._support.interface import describe, public
from rlocal._support.limits import check_size
from rlocal._support.messages import quietly, warn
from rlocal._support.progress import progress
from rlocal.evaluation.cross_validation import CrossValidation
from rlocal.evaluation.judging import Entrant, Trial, have_same_truth, marked_as_tuned, trial_of
from rlocal.evaluation.learners import Refit
from rlocal.evaluation.nested import BestSetting, best_of
from rlocal.evaluation.retuning import traced_selector
from rlocal.evaluation.scoring import Scorer
from rlocal.losses.mean_loss import MeanLoss, interval_text
from rlocal.models import layout
from rlocal.models.model import Model
from rlocal.models.report import Report
from rlocal.models.result import Result
from rlocal.plots import canvas
from rlocal.random.stream import Stream, stream_for
from rlocal.resampling.refitting import check_predicts
from rlocal.resampling.running import number_of_jobs

_OPTIMISTIC = (
    "The least of these errors flatters the best setting. The field error allows for that."
)
_BANDWIDTHS = {"bw", "bws", "bandwidth"}


@dataclass(frozen=True, eq=False, repr=False)
class Tuning(Result):
    """The result of `tune`.

    Attributes
    ----------
    best : dict
        The arguments with the least error; among equals, the first.
    fit : model
        The model with those arguments, on all its rows. `cv` and `compare` tune it in each fold.
    error : float
        An estimate of that model's error on new rows, which allows for the choice.
    results : DataFrame
        Each combination of the arguments, with its `error` and `se`.
    """

    fit: Any
    _grid: Mapping[str, list[Any]]
    _means: tuple[MeanLoss, ...]
    _trial: Trial  # of the whole search
    _stream: Stream
    _n_jobs: int
    _notes: tuple[str, ...]

    @property
    def _best(self) -> int:
        return best_of(self._means)

    @cached_property
    def _nested(self) -> CrossValidation:
        plan = self._trial.plan
        if plan.method in ("loo", "boot", "boot632+"):  # each of which would multiply the work
            plan = replace(plan, method="kfold", count=10)
        trial = replace(
            self._trial, plan=replace(plan, repeats=1) if plan.method == "kfold" else plan
        )
        ((_, verdict),) = trial.verdicts(self._stream.copy(), self._n_jobs)
        return CrossValidation(trial, 0, verdict, self.fit)

    @property
    def error(self) -> float:
        """The error when the search is done again in each fold, which happens on first reading."""
        return self._nested.error

    def ci(self, level: float = 0.95) -> tuple[float, float]:
        """An interval for that error, as in `cv`."""
        return self._nested.ci(level)

    @property
    def _label(self) -> str:
        return self._trial.entrants[0].scorer.label

    @property
    def best(self) -> dict[str, Any]:
        """The best arguments."""
        return _settings(self._grid)[self._best]

    @property
    def results(self) -> pd.DataFrame:
        """The error of each combination."""
        rows = [{name: _plain(v) for name, v in each.items()} for each in _settings(self._grid)]
        errors, ses = zip(*((mean.error, mean.se) for mean in self._means), strict=True)
        return pd.DataFrame(rows).assign(error=errors, se=ses)

    @override
    def tidy(self) -> pd.DataFrame:
        """The `results`."""
        return self.results

    @override
    def plot(self, ax: Any = None, **style: Any) -> Any:
        """Draw the error, within one standard error, against the argument with the most values."""
        (ax,) = canvas.panels(ax, 1)
        table = self.results
        across = max(self._grid, key=lambda name: len(self._grid[name]))
        others = [name for name in self._grid if name != across]
        is_numeric = table[across].dtype.kind in "iuf"
        places, levels = pd.factorize(table[across].map(str))
        table["_x"] = table[across] if is_numeric else places
        lines = {}
        groups = table[others].map(str).agg(", ".join, axis=1) if others else np.zeros(len(table))
        for position, (label, rows) in enumerate(table.groupby(groups, sort=False)):
            x, error, se = rows.sort_values("_x")[["_x", "error", "se"]].to_numpy(float).T
            look = canvas.styled(
                style, color=canvas.colour(position), marker=canvas.marker(position), markersize=4
            )
            (lines[label],) = ax.plot(
                x, error, **{"linestyle": "-" if is_numeric else "none"} | look
            )
            ax.vlines(x, error - se, error + se, color=look["color"], alpha=0.4)
        ax.axvline(table["_x"].iloc[self._best], color=canvas.GREY, linestyle="--")
        if not is_numeric:
            canvas.level_ticks(ax.xaxis, list(levels))
        elif table[across].min() > 0 and table[across].max() > 50 * table[across].min():
            canvas.plain_log_scale(ax)
        elif table[across].dtype.kind != "f":
            ax.locator_params("x", integer=True)
        canvas.label_axes(ax, across, self._label, self._trial.title)
        if others:
            canvas.legend(ax, list(lines.values()), list(lines), ", ".join(others))
        return ax

    @property
    def _best_text(self) -> str:
        return ", ".join(f"{name}={describe(value)}" for name, value in self.best.items())

    def _facts(self) -> dict[str, str]:
        return self._trial.facts(self._means[self._best].n) | {"Best": self._best_text}

    @override
    def report(self) -> Report:
        facts = {"Method": self._trial.title} | self._facts()
        try:
            error = layout.number(self.error, 4)
        except ValueError:
            facts[self._label] = "unknown, as the rows are too few to tune again in each fold"
        else:
            facts[self._label] = f"{error} (tuned again in each fold)"
            facts["95% interval"] = interval_text(self.ci())
        return Report("Tuning", facts, {"Results": self.results}, (*self._notes, _OPTIMISTIC))

    @override
    def __repr__(self) -> str:
        facts = (f"{label}: {value}" for label, value in self._facts().items())
        return "\n".join([self._trial.title, *facts, "", str(self.results), _OPTIMISTIC])


def _plain(value: Any) -> Any:
    return value if np.isscalar(value) or value is None else describe(value, repr(value))


def _settings(grid: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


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
    count = math.prod(map(len, choices.values()))
    check_size(count, "The grid has {} settings", "Try fewer", 10**5)
    settings = _settings(choices)
    n_jobs = number_of_jobs(n_jobs)
    cases = fit.as_cases()
    selector = None if _BANDWIDTHS & choices.keys() else traced_selector(cases)
    models: list[Model] = []
    entrants: list[Entrant] = []
    with quietly(), progress(count, "Settings", "setting") as bar:
        for setting in settings:
            model = fit.update(**setting).as_cases()
            entrant = _entrant(model, loss, selector)
            entrants.append(_sharing_rows(entrant, entrants[0]) if entrants else entrant)
            # Only a choice by groups needs the models, each of which may hold a large index.
            models.append(model if groups is not None else cases)
            bar.update()
    trial, rows = trial_of(
        models, entrants, cases is not fit,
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
    return Tuning(
        fit=marked_as_tuned(fit.update(**settings[best]), search, rows[best]),
        _grid=choices,
        _means=tuple(means),
        _trial=replace(trial, entrants=(first._replace(learner=search),)),
        _stream=start,
        _n_jobs=n_jobs,
        _notes=notes,
    )


def _entrant(model: Model, loss: Any, selector: Any) -> Entrant:
    scorer = Scorer.of(model, loss)
    refit = Refit.of(model, scorer.judges_probabilities)
    return Entrant(refit, scorer, refit.frame).selecting(selector)


def _sharing_rows(entrant: Entrant, first: Entrant) -> Entrant:
    """With the first's frame in place of an equal one, to save memory and to share searches."""
    own, frame = entrant.frame, first.frame
    columns = [(*each.predictors, *each.responses) for each in (own, frame)]
    is_same = (
        own.formula == frame.formula
        and len(columns[0]) == len(columns[1])
        and np.array_equal(own.rows, frame.rows)
        and (own.weights is frame.weights or np.array_equal(own.weights, frame.weights))  # type: ignore[arg-type]
        and all(
            a.kind == b.kind and np.array_equal(a.values, b.values, equal_nan=True)
            for a, b in zip(*columns, strict=True)
        )
    )
    if not is_same:
        return entrant
    theirs = cast(Refit, first.learner)
    refit = replace(
        cast(Refit, entrant.learner), frame=frame, rows=theirs.rows, inputs=theirs.inputs
    )
    scorer = first.scorer if entrant.scorer.loss is first.scorer.loss else entrant.scorer
    return Entrant(refit, scorer, frame, entrant.notes)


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
