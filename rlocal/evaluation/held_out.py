"""The result of ``cv``: a model's held-out error and predictions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Bools, Floats, Ints
from rlocal._support.limits import check_size
from rlocal._support.messages import listed, quietly, shown
from rlocal.densities.mixed_model import MixedDensityModel
from rlocal.evaluation.calibration import calibration_table, plot_calibration
from rlocal.evaluation.confusion import MOST_SHOWN, Confusion
from rlocal.evaluation.judging import Entrant, Trial, Verdict
from rlocal.evaluation.nested import TunedByGroups
from rlocal.evaluation.roc_curve import Roc
from rlocal.evaluation.scoring import Scorer
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.levels import match_labels
from rlocal.losses.mean_loss import interval_text
from rlocal.losses.probabilities import LEAST_PROBABILITY
from rlocal.models import layout
from rlocal.models.model import Model
from rlocal.models.predictions import probability_table
from rlocal.models.report import Report
from rlocal.models.result import Result
from rlocal.neighbors.model import KnnFit
from rlocal.plots import canvas
from rlocal.plots.abridging import largest
from rlocal.regression.kernel_model import KernelRegressionModel

_MOST_PROBABILITIES = 2 * 10**7
_OF_CLASSES = ("confusion", "roc", "pr", "calibration")


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Result):
    """The result of `cv`.

    Attributes
    ----------
    error, se : float
        The mean loss, and its standard error if the losses of rows, or of groups, were independent.
        They are not, so use `ci` for an interval.
    predictions : Series or DataFrame
        Each row's, from the last fit that did not see it. It is missing if there was none.
    probabilities : DataFrame
        The same for classes, with a column each.
    folds : ndarray of int or None
        Each row's fold, from 0, if every row was held out just once.
    fit : model
        The model whose error this is.
    """

    _trial: Trial
    _position: int
    _verdict: Verdict
    _model: Model

    @property
    def method(self) -> str:
        """How the rows were split."""
        return self._trial.title

    @property
    def error(self) -> float:
        """The mean loss."""
        return self._verdict.mean.error

    @property
    def se(self) -> float:
        """Its standard error if the losses were independent."""
        return self._verdict.mean.se

    def ci(self, level: float = 0.95) -> tuple[float, float]:
        """An interval for the model's error on new rows, or on new groups.

        It doubles the variance of independent losses, as each row helps to predict the others.
        """
        mean = self._verdict.mean
        if self._scorer.loss == "auc":  # it is only as sure as the rarest class allows
            counts = np.bincount(self._classes.codes[~np.isnan(self._verdict.estimate.losses)])
            mean = mean._replace(n_units=min(mean.n_units, max(int(counts[counts > 0].min()), 2)))
        return mean.interval(level, self._scorer.is_proportion)

    @cached_property
    def fit(self) -> Model:
        """The model that was passed or, with `groups`, one whose tuning leaves out whole groups."""
        learner = self._entrant.learner
        if not isinstance(learner, TunedByGroups):
            return self._model
        with quietly():
            tuned: Any = learner.fit(np.arange(learner.rows.size))
        if self._model.recipe and isinstance(tuned, KnnFit):
            return self._model.update(k=tuned.k)
        if self._model.recipe and isinstance(tuned, KernelRegressionModel | MixedDensityModel):
            return self._model.update(bws=tuned.estimator.bandwidths)
        return tuned

    @property
    def _entrant(self) -> Entrant:
        return self._trial.entrants[self._position]

    @property
    def _scorer(self) -> Scorer:
        return self._entrant.scorer

    @property
    def predictions(self) -> pd.Series | pd.DataFrame:
        """The held-out predictions."""
        return self._scorer.labelled(self._verdict.estimate.predicted, self._entrant.frame.index)

    @property
    def folds(self) -> Ints | None:
        """Each row's fold."""
        return self._verdict.estimate.folds

    @property
    def _classes(self) -> Column:
        if self._scorer.classes is None:
            raise TypeError(
                "This is for a model of classes, and the model that was cross-validated is not "
                "one. Use predictions, or fit a factor."
            )
        return self._scorer.classes

    @property
    def _probabilities(self) -> Floats:
        size = self._scorer.n * len(self._classes.levels)
        probabilities = self._scorer.probabilities(self._verdict.estimate.predicted)
        if not probabilities.size:
            check_size(size, "There are {} probabilities", "Use fewer rows", _MOST_PROBABILITIES)
        return probabilities

    @property
    def probabilities(self) -> pd.DataFrame:
        """The held-out probability of each class."""
        if self._scorer.classes is None:
            raise AttributeError("Only a model of classes has probabilities. Use predictions.")
        index = self._entrant.frame.index
        return probability_table(self._classes, self._probabilities.copy(), index)

    def confusion(self) -> Confusion:
        """How often each class was predicted as each other, when held out."""
        predicted = self._scorer.codes(self._verdict.estimate.predicted)
        return Confusion.of(self._classes, predicted, self._scorer.weights)

    def _events(self, event: Any) -> list[int]:
        """The code of `event`, or of the second of two classes, or those of all."""
        levels = self._classes.levels
        if event is None:
            present = np.flatnonzero(self._classes.counts).tolist()
            return present[1:] if len(present) == 2 else present
        if (code := int(match_labels([event], levels)[0])) < 0:
            raise ValueError(f"event={shown(event)} is not a class. Give one of {listed(levels)}.")
        return [code]

    def _event(self, event: Any) -> int:
        code, *others = self._events(event)
        if others:
            raise ValueError(
                f"{self._classes.name!r} has more than two classes. Name the one to set against "
                f"the rest, as in event={shown(self._classes.levels[code])}."
            )
        return code

    def roc(self, event: Any = None) -> Roc:
        """The ROC curve of the held-out probabilities of the class `event`, by default the second.

        Rows are weighted as in the error, by any prior and sampling weights. It pools the folds, so
        its area is a little different from that of ``loss="auc"``. Its interval takes the rows as
        independent: for one that holds, use that loss and `ci`.
        """
        code = self._event(event)
        is_case, probabilities, weights = self._against_the_rest(code)
        return Roc.of(is_case, probabilities, self._classes.levels[code], weights)

    def calibration(self, event: Any = None) -> pd.DataFrame:
        """The `predicted` and `observed` proportions of the class `event`, in up to ten bins.

        Rows are weighted as in the error, by any prior and sampling weights.
        """
        return calibration_table(*self._against_the_rest(self._event(event)))

    def _against_the_rest(self, code: int) -> tuple[Bools, Floats, Floats | None]:
        """Which rows are of a class, their probabilities of it, and their weights."""
        probabilities = self._probabilities[:, code]
        weights = self._scorer.row_weights(~np.isnan(probabilities))
        return self._classes.codes == code, probabilities, weights

    @override
    def tidy(self) -> pd.DataFrame:
        """The `error`, its `se`, and the `lower` and `upper` limits of a 95% interval."""
        lower, upper = self.ci()
        columns = {"error": self.error, "se": self.se, "lower": lower, "upper": upper}
        return pd.DataFrame({"method": [self.method]} | columns)

    @override
    def plot(
        self, ax: Any = None, *, kind: str | None = None, event: Any = None, **style: Any
    ) -> Any:
        """Draw the held-out predictions.

        Parameters
        ----------
        ax : Axes, optional
        kind : {"roc", "pr", "calibration", "confusion", "predictions", "losses"}, optional
            The first four are for classes, and "pr" is precision against recall. "predictions" is
            a numeric response against them, and "losses" a histogram. The default is "roc" for
            two classes, "confusion" for more, "predictions" for numbers and "losses" for a density.
        event : optional
            The class to set against the rest. The default is the second of two, or each in turn.
        **style
            For the lines or points.
        """
        scorer = self._scorer
        if kind is None and scorer.classes:
            has_curve = len(self._events(event)) == 1 and scorer.classes.counts.max() < scorer.n
            kind = "roc" if has_curve else "confusion"
        own = _OF_CLASSES if scorer.classes else ("predictions",) if scorer.responses else ()
        kinds = (*own, "losses")
        kind = checks.option("kind", kind or kinds[0], kinds)
        if kind == "confusion":
            return self.confusion().plot(ax, **style)
        if kind in _OF_CLASSES:
            return self._plot_probabilities(kind, event, ax, style)
        estimate = self._verdict.estimate
        if kind == "predictions":
            response = scorer.responses[0]
            predicted, observed = map(
                response.restored, (estimate.predicted[:, 0], response.values)
            )
            across = canvas.named(response, "Held-out prediction")
            ax = canvas.scatter(ax, predicted, observed, across, response, style)
            ends = response.restored(canvas.span(response, 2))
            ax.plot(ends, ends, color=canvas.GREY, linestyle="--")
        else:
            (ax,) = canvas.panels(ax, 1)
            look = canvas.styled(style, color=canvas.colour(0), edgecolor="white", bins=20)
            ax.hist(estimate.losses[np.isfinite(estimate.losses)], **look)
            ax.axvline(self.error, color="black", linestyle="--")
            canvas.label_axes(ax, "Loss of a held-out row", "Rows")
        ax.set_title(f"{scorer.label}: {layout.number(self.error, 4)}")
        return ax

    def _plot_probabilities(self, kind: str, event: Any, ax: Any, style: dict[str, Any]) -> Any:
        codes = np.array(self._events(event))
        shown = codes[largest(self._classes.counts[codes], canvas.MOST_COLOURS)]
        events = [self._classes.levels[code] for code in shown]
        note = f"\n({shown.size} largest of {codes.size:,} classes)" * (shown.size < codes.size)
        if kind == "calibration":
            tables = {each: self.calibration(each) for each in events}
            ax = plot_calibration(tables, self._classes.name, ax, style)
            ax.set_title(ax.get_title() + note)
            return ax
        for each in events:
            label: Any = {"label": each} if len(events) > 1 else {}
            ax = self.roc(each).plot(ax, kind=kind, **label | style)
        if len(events) > 1:
            ax.set_title(f"Each class against the rest{note}")
        return ax

    def _facts(self) -> dict[str, str]:
        return self._trial.facts(self._verdict.mean.n) | {
            self._scorer.label: layout.number(self.error, 4),
            "95% interval": interval_text(self.ci()),
        }

    def _notes(self) -> tuple[str, ...]:
        notes = list(self._verdict.notes)
        if self._scorer.loss == "log":
            own = self._probabilities[np.arange(self._scorer.n), self._classes.codes]
            if count := np.count_nonzero(own < LEAST_PROBABILITY):
                notes.append(
                    f"The true class had the probability 0 in {count} of the rows. It counts as "
                    f"{LEAST_PROBABILITY:g}, which sways the log loss: loss='brier' is steadier."
                )
        return tuple(notes)

    @override
    def report(self) -> Report:
        facts, tables = self._facts(), {}
        classes = self._scorer.classes
        if classes and len(classes.levels) <= MOST_SHOWN:
            confusion = self.confusion().report()
            if self._scorer.prior is None:  # or the table's rates would not be on the error's scale
                facts = facts | {k: v for k, v in confusion.facts.items() if k not in facts}
            titles = ("Held-out predictions", "By class")
            tables = dict(zip(titles, confusion.tables.values(), strict=True))
        caution = self._verdict.caution
        notes = (caution, *self._notes()) if caution else self._notes()
        return Report(self.method, facts, tables, notes)

    @override
    def __repr__(self) -> str:
        facts = (f"{label}: {value}" for label, value in self._facts().items())
        return "\n".join([self.method, *facts, *map(layout.wrapped, self._notes())])


def entrant_with_probabilities(fit: Model, loss: Any) -> Entrant:
    """It keeps a classifier's probabilities, unless they are too many."""
    frame = fit.training_frame
    is_small = fit.classifies and len(frame) * len(frame.response.levels) <= _MOST_PROBABILITIES
    return Entrant.of(fit, loss, is_small)
