"""``boot(fit)``: what is computed on each resample, and how it is laid out as curves."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.messages import shown
from rlocal.columns.column import Column, as_column
from rlocal.columns.levels import label_text
from rlocal.columns.tables import as_table
from rlocal.resampling import regressions
from rlocal.resampling.bootstrap import Bootstrap, Curves
from rlocal.resampling.refitting import Predictor, check_predicts
from rlocal.resampling.schemes import Scheme
from rlocal.resampling.statistic import Refit
from rlocal.resampling.strata import Strata
from rlocal.results.base import Density, Model

_MOST_LABELLED_ROWS = 30
_ABOUT_BIAS = (
    "The tuning values are held. Bands show the fit's variance, and not its smoothing bias."
)


def of_fit(
    fit: Any,
    newdata: Any,
    strata: Any,
    draw: Callable[[Strata], Scheme],
    run: Callable[..., Bootstrap],
) -> Bootstrap:
    """`draw` makes the scheme for some strata, and `run` bootstraps a statistic under a scheme."""
    if regressions.is_statsmodels_fit(fit):
        return _of_statsmodels(fit, newdata, strata, draw, run)
    check_predicts(fit)
    training = fit._training_data()
    if isinstance(fit, Model):
        table = fit.frame.table
        groups = Strata.of(strata, table, len(table), fit._training_frame.rows)
    else:
        groups = Strata.of(strata, training, len(training))
        if newdata is None:
            newdata = pd.Series(points := fit._variable.restored(fit.x), points)
    predictor = Predictor.of(fit, newdata, wants_shares=True)
    own = predictor.original
    statistic = Refit(predictor.on_resample, groups.n)
    found = run(statistic, draw(groups), is_of_model=True)
    label, limits = str(own.columns[0]) if own.shape[1] == 1 else "Prediction", (-np.inf, np.inf)
    if isinstance(fit, Density):
        label, limits = "Density", (0, np.inf)
    elif fit._classifies:
        label, limits = "Probability", (0, 1)
    across = _abscissa(_predictors(fit, predictor.newdata), own)
    found = _as_curves(found, Curves(own.index, own.columns, across, label, limits))
    return replace(found, _notes=(_ABOUT_BIAS, *found._notes))


def _predictors(fit: Any, newdata: Any) -> list[Column]:
    if isinstance(newdata, pd.Series):
        name = fit.data_name if hasattr(fit, "data_name") else fit.frame.predictors[0].name
        return [as_column(str(newdata.name or name), newdata)]
    needed = fit.frame.blueprint.needed if isinstance(fit, Model) else list(map(str, newdata))
    return [as_column(str(name), values) for name, values in newdata.items() if str(name) in needed]


def _abscissa(columns: list[Column], own: pd.DataFrame) -> Column:
    """The only predictor that varies; or else the rows, by label or in the order of the fit."""
    varying = [column for column in columns if not column.is_constant]
    if len(varying) == 1:
        return varying[0]
    if len(own) <= _MOST_LABELLED_ROWS:
        labels = tuple(map(str, own.index))
        return Column("Row", "nominal", np.arange(len(own), dtype=float), levels=labels)
    ranks = own.iloc[:, 0].to_numpy().argsort(kind="stable").argsort()
    return Column("Rows, in the order of their predictions", "numeric", 1.0 * ranks)


def _as_curves(found: Bootstrap, curves: Curves) -> Bootstrap:
    parts = (label if isinstance(label, tuple) else (label,) for label in curves.index)
    names = tuple(", ".join(map(label_text, each)) for each in parts)
    return replace(found, _names=names, _curves=curves)


def _of_statsmodels(
    fit: Any,
    newdata: Any,
    strata: Any,
    draw: Callable[[Strata], Scheme],
    run: Callable[..., Bootstrap],
) -> Bootstrap:
    data = fit.model.data
    table = getattr(data, "frame", None)
    if newdata is not None and table is None:
        raise ValueError(f"newdata={shown(newdata)} needs a fit that was made from a formula.")
    rows = None if newdata is None else as_table("newdata", newdata)
    statistic, n = regressions.of_statsmodels(fit, rows), len(fit.model.exog)
    if strata is None or table is None or len(table) == n:
        groups = Strata.of(strata, table, n)
    else:
        groups = Strata.of(strata, table, len(table), regressions.rows_used(fit))
    found = run(statistic, draw(groups), is_of_model=rows is not None)
    if rows is None:
        return found
    own = pd.DataFrame(
        {data.ynames if isinstance(data.ynames, str) else "Prediction": found.t0}, rows.index
    )
    columns = [
        as_column(str(name), rows[name].copy())
        for name in rows
        if str(name) in str(fit.model.formula)
    ]
    return _as_curves(
        found, Curves(rows.index, own.columns, _abscissa(columns, own), own.columns[0])
    )
