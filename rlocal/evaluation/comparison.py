r"""``compare``.

Notes
-----
Two models' losses on the same row are alike, so their difference :math:`d_i` varies less than
either. Its mean has the interval of `rlocal.losses.mean_loss`, :math:`\bar d \pm z \, \text{se}`
with the variance doubled.

The best of :math:`m` models is known only afterwards, so any of the :math:`m (m - 1) / 2` pairs
might have been shown. The error rate is divided by :math:`m - 1`, the number that are. Two
misclassification rates may differ in only a few rows, so half a row in favour of each model is
added to their variance.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.interface import public
from rlocal._support.messages import listed, warn
from rlocal.evaluation.calibration import plot_calibration
from rlocal.evaluation.held_out import CrossValidation, entrant_with_probabilities
from rlocal.evaluation.judging import (
    Trial,
    Verdict,
    as_cases,
    have_same_truth,
    is_of_counts,
    trial_of,
)
from rlocal.evaluation.nested import best_of
from rlocal.models import layout
from rlocal.models.model import Model
from rlocal.models.report import Report
from rlocal.models.result import Result
from rlocal.plots import canvas
from rlocal.random.stream import stream_for
from rlocal.resampling.refitting import check_predicts
from rlocal.resampling.running import number_of_jobs


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """The result of `compare`.

    Attributes
    ----------
    results : DataFrame
        By name, each model's `error`, and its `difference` from the best with the `lower` and
        `upper` limits of 95% intervals that hold together.
    best : str
        The name of the model with the least error.
    validations : dict of CrossValidation
        Each model's, by name.
    """

    _trial: Trial
    _names: tuple[Any, ...]
    _fits: tuple[Model, ...]
    _verdicts: tuple[Verdict, ...]

    @property
    def _best(self) -> int:
        return best_of([verdict.mean for verdict in self._verdicts])

    @property
    def best(self) -> Any:
        """The name of the first model with the least error."""
        return self._names[self._best]

    @property
    def validations(self) -> dict[Any, CrossValidation]:
        """Each model's held-out predictions, on the rows and folds of the comparison."""
        return {
            name: CrossValidation(self._trial, j, self._verdicts[j], self._fits[j])
            for j, name in enumerate(self._names)
        }

    @property
    def results(self) -> pd.DataFrame:
        """The errors, and their differences from the least."""
        errors = np.array([verdict.mean.error for verdict in self._verdicts])
        table = self.ci()
        table.insert(0, "error", errors)
        return table

    def ci(self, level: float = 0.95) -> pd.DataFrame:
        """Each `difference` from the best, with `lower` and `upper` limits that hold together."""
        best = self._verdicts[self._best]
        best.mean.multiplier(level)  # checks it
        each_level = 1 - (1 - level) / (len(self._names) - 1)
        rows = []
        for verdict in self._verdicts:
            difference = verdict.mean.error - best.mean.error if verdict is not best else 0.0
            reach = 0.0 if verdict is best else self._reach(verdict, best, each_level)
            rows.append((difference, difference - reach, difference + reach))
        index = pd.Index(self._names, name="model", tupleize_cols=False)
        return pd.DataFrame(rows, index, ["difference", "lower", "upper"])

    def _reach(self, verdict: Verdict, best: Verdict, level: float) -> float:
        with np.errstate(invalid="ignore"):
            differences = verdict.estimate.losses - best.estimate.losses
        mean = self._trial.mean_loss(differences, best.estimate)
        extra = 1 / mean.n if self._trial.entrants[0].scorer.is_proportion else 0
        return mean.multiplier(level) * float(np.hypot(mean.se, extra))

    @override
    def tidy(self) -> pd.DataFrame:
        """The `results`, with the names as the column `model`."""
        return self.results.reset_index()

    @override
    def plot(self, ax: Any = None, *, kind: str = "difference", **style: Any) -> Any:
        """Draw the comparison.

        Parameters
        ----------
        ax : Axes, optional
        kind : {"difference", "roc", "pr", "calibration"}
            Each model's difference from the best, with its interval; or the models' ROC,
            precision-recall or calibration curves, for the second of two classes or the one named
            by ``event=``.
        **style
            For the points or curves.
        """
        kind = checks.option("kind", kind, ("difference", "roc", "pr", "calibration"))
        if kind == "calibration":
            event = style.pop("event", None)
            tables = {name: each.calibration(event) for name, each in self.validations.items()}
            return plot_calibration(tables, "Model", ax, style)
        if kind != "difference":
            event = style.pop("event", None)
            for name, each in self.validations.items():
                ax = each.roc(event).plot(ax, kind=kind, **{"label": name} | style)
            return ax
        table = self.results.sort_values("error", ascending=False, kind="stable")
        ax = plot_differences(table, ax, style)
        title = f"{self._label}: {layout.number(table['error'].iloc[-1], 4)} for the best"
        canvas.label_axes(ax, "Difference from the best, 95% intervals", "Model", title)
        return ax

    @property
    def _label(self) -> str:
        return self._trial.entrants[0].scorer.label

    @override
    def report(self) -> Report:
        facts = self._trial.facts(self._verdicts[0].mean.n) | {"Loss": self._label}
        notes = [
            f"{name}: {note}"
            for name, verdict in zip(self._names, self._verdicts, strict=True)
            for note in verdict.notes
        ]
        table = self.results
        if 0 < (least := abs(table["error"]).min()) < np.inf:
            table = table.round(3 - int(np.floor(np.log10(least))))  # four digits of the least
        return Report(self._trial.title, facts | {"Best": self.best}, {"Results": table}, (*notes,))

    @override
    def __repr__(self) -> str:
        report = self.report()
        facts = (f"{label}: {value}" for label, value in report.facts.items())
        table = str(report.tables["Results"].rename_axis(None))
        return "\n".join([report.title, *facts, "", table, *map(layout.wrapped, report.notes)])


def plot_differences(table: pd.DataFrame, ax: Any, style: dict[str, Any]) -> Any:
    """Draw each row's `difference`, between its `lower` and `upper` limits."""
    (ax,), places = canvas.panels(ax, 1), np.arange(len(table))
    look = canvas.styled(style, color=canvas.colour(0), marker="o", linestyle="none")
    ax.axvline(0, color=canvas.GREY, linestyle="--")
    ax.hlines(places, table["lower"], table["upper"], look["color"])
    ax.plot(table["difference"], places, **look)
    canvas.level_ticks(ax.yaxis, list(table.index))
    ax.set_ylim(-0.5, len(table) - 0.5)
    return ax


@public()
def compare(
    *fits: Model | Mapping[Any, Model],
    K: int = 10,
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
) -> Comparison:
    """Cross-validate several models on the same rows and folds, like ``resamples`` in R's caret.

    Only the rows that every model has are used, to fit and to judge, however each treats missing
    values. Rows are matched by their labels in the index, or else by position.

    Parameters
    ----------
    *fits : rlocal models, or one dict of them by name
        At least two, of the same response.
    K, method, loss, folds, groups, strata, repeats, train_size, R, n_jobs, seed
        As in `cv`. The default loss is the first that a classifier was given, or else the first
        model's. If the models that have a prior agree on it, it weights every model's error.

    Returns
    -------
    Comparison
        With fields `results`, `best` and `validations`.

    Notes
    -----
    The interval for a difference comes from the differences of the rows' losses, with their
    variance doubled as in `cv`, and Bonferroni's allowance for the number of differences.

    References
    ----------
    - Bates, S., Hastie, T. and Tibshirani, R. (2024). Cross-validation: what does it estimate and
      how well does it do it? Journal of the American Statistical Association, 119, 1434-1445.

    Examples
    --------
    >>> iris = rl.data("iris")
    >>> fits = rl.knn("Species ~ Sepal.Width", iris, 9), rl.naive_bayes("Species ~ .", iris)
    >>> rl.compare(*fits, seed=1).results.round(2)
                 error  difference  lower  upper
    model
    knn           0.53        0.48   0.36    0.6
    naive_bayes   0.05        0.00   0.00    0.0
    """
    named = dict(fits[0]) if len(fits) == 1 and isinstance(fits[0], Mapping) else None
    models: list[Any] = list(fits if named is None else named.values())
    for model in models:
        check_predicts(model, " Pass the models one by one, or as one dict by name.")
    if len(models) < 2:
        raise ValueError("compare() needs at least two models. For one, use cv().")
    cases = [as_cases(model) for model in models]
    if loss is None:
        classifiers = [each for each in cases if each.classifies] or cases[:1]
        leader = next((each for each in classifiers if each.loss is not None), classifiers[0])
        loss = "zero_one" if leader.loss is None and leader.classifies else leader.loss
    trial, _ = trial_of(
        cases, [entrant_with_probabilities(each, loss) for each in cases],
        any(map(is_of_counts, models, cases)),
        K=K, method=method, R=R, folds=folds, groups=groups, strata=strata, repeats=repeats,
        train_size=train_size,
    )  # fmt: skip
    names = tuple(named or _names(models))
    for name, entrant in zip(names, trial.entrants, strict=True):
        if not have_same_truth(trial.entrants[0], entrant):
            raise ValueError(
                f"{listed([names[0], name])} have different responses or losses on the rows that "
                "they share, so their errors cannot be compared. Fit both to the same response "
                "and data, and pass loss=."
            )
    found = dict(trial.verdicts(stream_for(seed), number_of_jobs(n_jobs)))
    verdicts = _on_the_same_rows([found[j] for j in range(len(names))], trial)
    return Comparison(trial, names, tuple(models), verdicts)


def _name(model: Model) -> str:
    if model.recipe:
        return getattr(model.recipe.func, "__name__", "model")
    if isinstance(method := getattr(model.specification, "method", None), str):
        return method
    return (model.call or "").partition("(")[0] or type(model.specification).__name__


def _names(models: Sequence[Model]) -> list[str]:
    """The functions that made them, numbered where one made several."""
    names = list(map(_name, models))
    counts = Counter(names)
    return [f"{name} {j + 1}" if counts[name] > 1 else name for j, name in enumerate(names)]


def _on_the_same_rows(verdicts: Sequence[Verdict], trial: Trial) -> tuple[Verdict, ...]:
    """A row that one model could not predict is judged for none."""
    is_missing = np.any([np.isnan(verdict.estimate.losses) for verdict in verdicts], axis=0)
    matched = []
    for verdict in verdicts:
        estimate = verdict.estimate._replace(
            losses=np.where(is_missing, np.nan, verdict.estimate.losses),
            predicted=np.where(is_missing[:, None], np.nan, verdict.estimate.predicted),
        )
        mean = verdict.mean
        if estimate.n_failed > verdict.estimate.n_failed:
            blend = (
                mean.error - trial.mean_loss(verdict.estimate.losses, verdict.estimate).error
            )  # of .632+
            mean = trial.mean_loss(estimate.losses, estimate)
            mean = mean._replace(error=mean.error + np.nan_to_num(blend))
        matched.append(Verdict(estimate, mean, verdict.notes))
    if caution := matched[0].caution:
        warn(caution)
    return tuple(matched)
