"""``boot(fit)``: what is computed on each resample, and how it is laid out as curves."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlocal._support.messages import shown
from rlocal.columns.column import Column, as_column
from rlocal.columns.tables import as_table
from rlocal.resampling import regressions
from rlocal.resampling.bootstrap import Curves
from rlocal.resampling.refitting import Predictor, check_predicts
from rlocal.resampling.statistic import Refit, Statistic
from rlocal.resampling.strata import Strata
from rlocal.results.base import Density, Model

_MOST_LABELLED_ROWS = 30
_ABOUT_BIAS = (
    "The tuning values are held. Bands show the fit's variance, and not its smoothing bias."
)


class Plan(NamedTuple):
    """What to bootstrap, within which groups, and how to show it."""

    statistic: Statistic
    strata: Strata
    curves: Curves | None = None
    notes: tuple[str, ...] = ()


def of_rlocal_fit(fit: Any, newdata: Any, strata: Any) -> Plan:
    """The predictions, with the tuning values held."""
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
    label, limits = str(own.columns[0]) if own.shape[1] == 1 else "Prediction", (-np.inf, np.inf)
    if isinstance(fit, Density):
        label, limits = "Density", (0, np.inf)
    elif fit._classifies:
        label, limits = "Probability", (0, 1)
    across = _abscissa(_predictors(fit, predictor.newdata), own)
    return Plan(
        statistic, groups, Curves(own.index, own.columns, across, label, limits), (_ABOUT_BIAS,)
    )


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


def of_statsmodels_fit(fit: Any, newdata: Any, strata: Any) -> Plan:
    """The coefficients, or with `newdata` the predictions."""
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
    if rows is None:
        return Plan(statistic, groups)
    name = data.ynames if isinstance(data.ynames, str) else "Prediction"
    own = pd.DataFrame({name: statistic.original()[0]}, rows.index)  # type: ignore[attr-defined]
    columns = [
        as_column(str(name), rows[name].copy())
        for name in rows
        if str(name) in str(fit.model.formula)
    ]
    return Plan(statistic, groups, Curves(rows.index, own.columns, _abscissa(columns, own), name))
