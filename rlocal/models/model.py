"""A specification says how to fit, and a model is what it makes of a model frame.

To add an estimator, subclass `Specification` and one of `Regressor`, `Classifier` and
`DensityModel`. With one method in each, it predicts, prints and plots, and `boot`, `cv` and `tune`
take it.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support.arrays import Bools, Floats, Ints, read_only
from rlocal._support.interface import check_keywords
from rlocal._support.messages import counted, quietly
from rlocal.frames.formula.frame import FormulaFrame
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.losses.choice import fit_loss
from rlocal.losses.numeric import Loss
from rlocal.models import predictions
from rlocal.models.case_weights import class_prior, class_totals
from rlocal.models.class_report import held_out_report
from rlocal.models.held_out import HeldOut, in_folds
from rlocal.models.report import Report
from rlocal.models.result import Updatable
from rlocal.plots import effects
from rlocal.plots.informative import most_informative
from rlocal.random.stream import drawing_from, stream_for

if TYPE_CHECKING:
    from statsmodels.iolib.summary import Summary

_OF_THE_FRAME = ("data", "subset", "na_action")
_CHOSEN_BY = "_chosen_by"


class Specification(ABC):
    """An estimator with its settings and no data. Subclasses are frozen dataclasses."""

    @abstractmethod
    def fit(self, frame: ModelFrame) -> "Model":
        """Fit it. Rows that cannot be fitted, though others could be, raise `SampleError`."""


@dataclass(frozen=True, eq=False, repr=False)
class Model(Updatable):
    """A fitted estimator.

    Attributes
    ----------
    frame : ModelFrame
        The rows that it was fitted to.
    specification : Specification
        As it was given. `cv` fits this to each fold, so that any tuning is done again.
    """

    frame: ModelFrame
    specification: Specification = field(kw_only=True)

    # Whether it can predict a level that was declared but had no training rows.
    knows_empty_levels: ClassVar[bool] = False
    # Whether it can predict a row that lacks a predictor. If not, such a row's prediction is NaN.
    skips_missing: ClassVar[bool] = False

    @property
    def tuned_specification(self) -> Specification:
        """With k or the bandwidths fixed as they were chosen. `boot` fits this to each resample."""
        return self.specification

    @property
    def training_frame(self) -> ModelFrame:
        """The rows that the specification was given, if the model has kept only some."""
        return self.frame

    @property
    def rows(self) -> Ints:
        """The positions in the data of the training rows that were kept."""
        return self.frame.rows

    @property
    def classifies(self) -> bool:
        """Whether `predict` gives classes."""
        return False

    @property
    def loss(self) -> Any:
        """The ``loss=`` by which `cv` judges it, or None for the usual one."""
        return None

    @property
    def default_newdata(self) -> Any:
        """Where `boot` evaluates it, such as the points of its curve. None is the training rows."""
        return None

    @abstractmethod
    def predict(self, newdata: Any = None) -> pd.Series | pd.DataFrame:
        """Predict each row of `newdata`, or of the training data."""

    def fitted(self) -> pd.Series | pd.DataFrame:
        """The predictions for the training rows."""
        return self.predict()

    def rows_of(self, newdata: Any) -> Rows:
        """`newdata` as typed rows. None is the training rows."""
        if newdata is None:
            return self.frame
        if isinstance(newdata, Rows):
            return newdata
        return self.frame.typed(newdata, self.knows_empty_levels)

    def knows_levels_of(self, rows: Rows) -> Bools:
        """Which rows have no level that the training rows lack, as a resample's may."""
        known = np.ones(len(rows), bool)
        for new, seen in zip(rows.predictors, self.frame.predictors, strict=False):
            if new.kind == "nominal" and not self.knows_empty_levels:
                known &= np.append(seen.counts > 0, True)[new.codes]
        return known

    def masked(self, values: Floats, rows: Rows) -> Floats:
        """Its predictions at `rows`, with NaN at any that lack a predictor which it needs."""
        if self.skips_missing or not (is_missing := rows.missing()).any():
            return values
        return np.where(is_missing, np.nan, values.T).T

    def as_cases(self) -> "Model":
        """The same fit with one row for each case, if its rows stand for several."""
        return self

    @override
    def update(self, formula: str | None = None, **changes: Any) -> Self:
        """Fit again with some arguments changed, like R's ``update``.

        In a new formula, a dot stands for what that side was: ``". ~ . + z"`` adds a term.
        """
        left = self.choice_after(formula, changes)
        if self.recipe is not None:
            return super().update(formula, **changes).chosen_by(left)
        return self._refitted(formula, changes).chosen_by(left)

    @property
    def choice(self) -> Any:
        """The record that `chosen_by` left, or None."""
        return vars(self).get(_CHOSEN_BY)

    def choice_after(self, formula: str | None, changed: Iterable[str]) -> Any:
        """What is left of it after an `update` of any formula and of the `changed` arguments."""
        return self.choice and self.choice.after([*changed, *(["formula"] if formula else [])])

    def chosen_by(self, choice: Any) -> Self:
        """With any record of the search that chose its settings, for `cv` to search again."""
        if choice is None:
            return self
        marked = copy(self)
        vars(marked)[_CHOSEN_BY] = choice
        return marked

    def _refitted(self, formula: str | None, changes: dict[str, Any]) -> Self:
        frame = self.training_frame
        if isinstance(frame, FormulaFrame):
            of_frame = {name: changes.pop(name) for name in _OF_THE_FRAME if name in changes}
            if formula is not None:
                of_frame["formula"] = frame.arguments["formula"].updated(formula)
            if of_frame:
                frame = frame.updated(**of_frame)
        elif formula is not None:
            raise ValueError(
                f"formula={formula!r} cannot be used, as the fit was made without one."
            )
        specification: Any = self.specification
        check_keywords(type(specification).__name__, changes, vars(specification))
        return cast(Self, replace(specification, **changes).fit(frame))

    def data_facts(self) -> dict[str, Any]:
        """The first lines of its summary."""
        omitted = self.frame.n_omitted
        dropped = f" ({counted(omitted, 'row')} omitted for missing values)" if omitted else ""
        return {"Formula": self.frame.formula, "Observations": f"{len(self.frame)}{dropped}"}

    @override
    def report(self) -> Report:
        facts = self.data_facts() | vars(self.tuned_specification)
        return Report(type(self.specification).__name__, facts)

    @override
    def tidy(self) -> pd.DataFrame:
        """The training rows, with what is `fitted` to each."""
        return self.frame.to_pandas().assign(fitted=self.fitted().array)

    @override
    def __repr__(self) -> str:
        report = self.report()
        return "\n".join([report.title, *(f"{k}: {value}" for k, value in report.facts.items())])


class Regressor(Model):
    """A model of a numeric response."""

    @abstractmethod
    def predict_mean(self, rows: Rows) -> Floats:
        """The fit at each row."""

    @override
    def predict(self, newdata: Any = None) -> pd.Series:
        """The fit at each row of `newdata`, or of the training data."""
        rows = self.rows_of(newdata)
        values = self.masked(self.predict_mean(rows), rows)
        return predictions.prediction_series(self.frame.response, values, rows.index)

    def residuals(self) -> pd.Series:
        """The response minus the fitted values."""
        frame = self.frame
        residuals = frame.response.values - self.predict_mean(frame)
        return pd.Series(residuals, frame.index, name=frame.response.name)

    @override
    def plot(self, ax: Any = None, *, which: Any = None, **style: Any) -> Any:
        """Draw the fit against each predictor, or those named by `which`, with the others held."""
        frame = self.frame
        return effects.plot_effects(frame, frame.response, self.predict_mean, ax, which, style)


class Classifier(Model):
    """A model that predicts the most probable class, or the one with the least expected cost.

    If its specification has a field `loss`, that decides the class. A field `prior` says how often
    each class will occur, which `predict_probabilities` must allow for. Both, and the frame's
    weights, go into the held-out error of `summary` and `cv`.
    """

    @property
    @override
    def classifies(self) -> bool:
        return True

    @property
    @override
    def loss(self) -> Any:
        return getattr(self.specification, "loss", None)

    @property
    def class_loss(self) -> Loss:
        """Its `loss`, for the codes of classes."""
        return fit_loss(self.loss, self.frame.responses)[0]

    @property
    def given_prior(self) -> Any:
        """Its ``prior=``, if any."""
        return getattr(self.specification, "prior", None)

    @property
    def prior(self) -> pd.Series:
        """The probability of each class. By default, its proportion of the cases."""
        frame = self.training_frame
        prior = class_prior(self.given_prior, frame.response, class_totals(frame))
        return pd.Series(prior, list(frame.response.levels), name="prior")

    @abstractmethod
    def predict_probabilities(self, rows: Rows) -> Floats:
        """With a column for each level of the response."""

    def decide(self, probabilities: Floats) -> Ints:
        """Bayes' decision for each row of probabilities, or -1."""
        return predictions.cheapest(self.frame.response, probabilities, self.class_loss)

    def predict_codes(self, rows: Rows) -> Ints:
        """The position of each row's class among the levels, or -1."""
        return self.decide(self.masked(self.predict_probabilities(rows), rows))

    def predict_held_out(self) -> HeldOut:
        """By default in ten folds. A model may have a quicker way."""
        return in_folds(self)

    @cached_property
    def held_out(self) -> HeldOut:
        """Its training rows' classes as predicted without them. It uses up no random draw."""
        with quietly(), drawing_from(stream_for(1)):
            held_out = self.predict_held_out()
        return HeldOut._make(read_only(v) if isinstance(v, np.ndarray) else v for v in held_out)

    @override
    def summary(self) -> "Summary":
        """A statsmodels Summary, with a held-out error, its baseline and each class's sensitivity.

        They are computed when it is first asked for, and depend on no seed.
        """
        summary = super().summary()
        return type(summary)(summary.report.joined(held_out_report(self)))

    @override
    def predict(self, newdata: Any = None, type: str = "class") -> pd.Series | pd.DataFrame:
        """Each row's likeliest or cheapest class, or with ``type="prob"`` the probability of each.

        Equal probabilities go to the label that sorts first. A row that lacks what the model needs
        gets a missing prediction. Without `newdata`, it predicts the training rows.
        """
        rows, response = self.rows_of(newdata), self.frame.response
        if predictions.wants_probabilities(type):
            probabilities = self.masked(self.predict_probabilities(rows), rows)
            return predictions.probability_table(response, probabilities, rows.index)
        return predictions.class_series(response, self.predict_codes(rows), rows.index)

    @override
    def plot(self, ax: Any = None, *, which: Any = None, **style: Any) -> Any:
        """Draw each class's probability against each predictor, with the others held."""
        levels, which = self.frame.response.levels, most_informative(self.frame, ax, which)
        return effects.plot_profiles(
            self.frame, self.predict_probabilities, "Probability", levels, ax, which, style
        )


class DensityModel(Model):
    """An estimate of a probability density."""

    @abstractmethod
    def log_density(self, rows: Rows) -> Floats:
        """The log of the estimate at each row."""

    @override
    def predict(self, newdata: Any = None) -> pd.Series | pd.DataFrame:
        """The density at each row of `newdata`, or of the observations."""
        rows = self.rows_of(newdata)
        logs = self.masked(self.log_density(rows), rows)
        return pd.Series(np.exp(logs), rows.index, name="density")

    @override
    def plot(self, ax: Any = None, *, which: Any = None, **style: Any) -> Any:
        """Draw the density along each variable, with the others held."""
        return effects.plot_profiles(
            self.frame, lambda rows: np.exp(self.log_density(rows)), "Density", (), ax, which, style
        )
