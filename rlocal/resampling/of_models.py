"""``boot(fit)``: what is computed on each resample, and how it is laid out as curves."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats, Ints
from rlocal._support.interface import FOR_COUNTS
from rlocal._support.messages import UnsupportedError, quietly, shown
from rlocal.frames.columns.column import Column, as_column
from rlocal.frames.columns.levels import label_text
from rlocal.frames.columns.tables import as_table
from rlocal.frames.rows import Rows
from rlocal.models.model import Model
from rlocal.models.protocols import PredictsLogDensities
from rlocal.random.stream import drawing_from, stream_for
from rlocal.regression.least_squares import undetermined
from rlocal.resampling import statsmodels_fits
from rlocal.resampling.linear_models import LinearModel
from rlocal.resampling.recounting.predictions import Predictions
from rlocal.resampling.refitting import Predictor, check_predicts
from rlocal.resampling.statistic import OfRows, Statistic
from rlocal.resampling.strata import Strata

_ABOUT_BIAS = (
    "The tuning values are held. The replicates show the fit's variance, and not its bias."
)


class Curves(NamedTuple):
    """How a statistic's components are a model's predictions: row by row, across the `columns`.

    `inputs` are what to plot them against. `newdata` is None if the user chose no rows.
    """

    rows: pd.Index
    columns: pd.Index
    inputs: tuple[Column, ...]
    label: str
    limits: tuple[float, float] = (-np.inf, np.inf)
    model: Model | None = None
    newdata: Rows | None = None

    @property
    def index(self) -> pd.Index:
        """A label for each component."""
        if len(self.columns) == 1:
            return self.rows
        return pd.MultiIndex.from_product([self.rows.to_flat_index(), self.columns])

    @property
    def names(self) -> tuple[str, ...]:
        """The same as text."""
        labels = (label if isinstance(label, tuple) else (label,) for label in self.index)
        return tuple(", ".join(map(label_text, parts)) for parts in labels)


class Plan(NamedTuple):
    """What to bootstrap, within which groups, and how to show it."""

    statistic: Statistic
    strata: Strata
    curves: Curves | None = None
    notes: tuple[str, ...] = ()


def of_rlocal_fit(fit: Model, newdata: Any, strata: Any) -> Plan:
    """The predictions, with the tuning values held."""
    check_predicts(fit)
    is_given = newdata is not None
    newdata = fit.default_newdata if newdata is None else newdata
    cases = fit.as_cases()
    if newdata is None and cases is not fit:
        newdata = fit.frame.inputs()
    frame = cases.training_frame
    groups = Strata.of_frame(strata, frame)
    predictor = Predictor.of(cases, newdata)
    # A model that breaks ties at random must not move the stream that the resamples come from.
    with drawing_from(stream_for(None).copy()):
        predicted = fit.predict(predictor.rows)  # it gives any warning about these rows
        with quietly():
            own = predictor.original
    label = str(predicted.name) if predicted.ndim == 1 else "Prediction"
    limits = (-np.inf, np.inf)
    if isinstance(fit, PredictsLogDensities):
        label, limits = "Density", (0, np.inf)
    elif fit.classifies:
        label, limits = "Probability", (0, 1)
    is_table = len(predictor.rows.predictors) == len(frame.predictors)
    inputs = frame.inputs(newdata) if is_table else predictor.rows.to_pandas()
    chosen = predictor.rows if is_given else None
    curves = Curves(own.index, own.columns, _columns(inputs), label, limits, fit, chosen)
    return Plan(Predictions(predictor), groups, curves, (_ABOUT_BIAS,))


def _columns(table: pd.DataFrame) -> tuple[Column, ...]:
    return tuple(as_column(str(name), values.copy()) for name, values in table.items())


def of_statsmodels_fit(fit: Any, newdata: Any, strata: Any, is_grouped: bool = False) -> Plan:
    """The coefficients, or with `newdata` the predictions. Rows may be drawn in groups."""
    statsmodels_fits.check_refittable(fit, is_grouped)
    model = fit.model
    table = statsmodels_fits.table_of(fit)
    if np.any(getattr(model, "freq_weights", 1) != 1):
        raise UnsupportedError(
            f"A fit with freq_weights is not supported, as its rows are not cases.{FOR_COUNTS}"
        )
    if newdata is not None and table is None:
        raise ValueError(f"newdata={shown(newdata)} needs a fit that was made from a formula.")
    solver = statsmodels_fits.as_linear_model(fit) or statsmodels_fits.Refitter(fit)
    n = len(model.exog)
    if strata is None or table is None:
        groups = Strata.of(strata, table, n)
    else:
        groups = Strata.of(strata, table, len(table), statsmodels_fits.rows_used(fit))
    if newdata is not None:
        return _of_predictions(fit, solver.solution, newdata, groups)
    if isinstance(solver, LinearModel):
        return Plan(solver, groups)
    names = list(map(str, getattr(fit.params, "index", model.exog_names)))
    return Plan(OfRows(solver.coefficients, n, names), groups)


def _of_predictions(
    fit: Any, solve: Callable[[Ints], Floats], newdata: Any, groups: Strata
) -> Plan:
    model = fit.model
    kind = type(model).__name__
    if kind == "OrderedModel" or np.any(np.not_equal(getattr(model, "exog_infl", 1), 1)):
        raise UnsupportedError(  # the formula's columns do not give one prediction for each row
            f"newdata= is not supported for this {kind}. Leave it out for the coefficients, or "
            "give boot() the data and a function that fits and predicts."
        )
    x = np.array(model.exog, float)
    table = as_table("newdata", newdata)
    at = np.array(fit._transform_predict_exog(table)[0], float)
    if len(at) < len(table):
        raise ValueError("newdata has missing values. Drop those rows or fill them in.")
    predict = partial(model.predict, exog=at, **statsmodels_fits.offset_at(fit, table))

    def predictions(rows: Ints) -> Floats:
        return np.where(undetermined(x[rows], at), np.nan, predict(solve(rows)))

    label = model.data.ynames if isinstance(model.data.ynames, str) else "Prediction"
    own = pd.DataFrame({label: predictions(np.arange(len(x)))}, table.index)
    used = [name for name in table if str(name) in str(model.formula)]
    curves = Curves(own.index, own.columns, _columns(table[used or list(table)]), label)
    return Plan(OfRows(predictions, len(x)), groups, curves)
