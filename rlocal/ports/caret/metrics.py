"""``postResample``, and the summaries by which ``train`` judges held-out predictions."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlocal._support.arrays import Array, Floats, Ints
from rlocal._support.interface import public
from rlocal._support.messages import listed
from rlocal.evaluation.confusion import accuracy, cross_counts, kappa, proportion, sensitivities
from rlocal.evaluation.roc_curve import area_under_curve
from rlocal.frames.columns.column import Column, as_column, as_factor, conform
from rlocal.frames.columns.levels import label_order, match_labels
from rlocal.frames.columns.tables import NamedColumns, paired
from rlocal.frames.columns.vectors import as_numbers, check_complete, check_finite
from rlocal.models.predictions import probability_table

Metrics = dict[str, float]


class HeldOut(NamedTuple):
    """The `observed` response of some rows, and the numbers or codes that were `predicted`."""

    observed: Column
    predicted: Array
    probabilities: Floats | None = None

    def counts(self) -> Ints:
        """The confusion table."""
        return cross_counts(self.observed.codes, self.predicted, len(self.observed.levels))

    def table(self) -> pd.DataFrame:
        """As a user's summary function gets it: `pred`, `obs`, and any class probabilities."""
        truth = self.observed
        predicted = truth.labelled(self.predicted) if truth.is_factor else self.predicted
        table = pd.DataFrame({"pred": predicted, "obs": truth.to_pandas()})
        if self.probabilities is None:
            return table
        return table.join(probability_table(truth, self.probabilities, table.index))


def default_metrics(rows: HeldOut) -> Metrics:
    """Those of `postResample`."""
    if rows.observed.is_factor:
        counts = rows.counts()
        return {"Accuracy": accuracy(counts), "Kappa": kappa(counts)}
    known = ~np.isnan(rows.predicted)
    y, z = rows.observed.values[known], rows.predicted[known]
    if not y.size:
        return dict.fromkeys(("RMSE", "Rsquared", "MAE"), np.nan)
    errors = z - y
    # Subtracting one value first leaves a constant exactly 0, so that it has no correlation.
    y, z = (shifted - shifted.mean() for shifted in (y - y[0], z - z[0]))
    correlation = proportion(y @ z, np.sqrt(y @ y) * np.sqrt(z @ z))
    return {
        "RMSE": np.mean(errors**2) ** 0.5,
        "Rsquared": correlation**2,
        "MAE": abs(errors).mean(),
    }


def two_class_metrics(rows: HeldOut) -> Metrics:
    """Those of `twoClassSummary`."""
    if len(rows.observed.levels) != 2 or rows.probabilities is None:
        raise ValueError(
            f"twoClassSummary needs two classes and their probabilities, and the response has "
            f"{len(rows.observed.levels)} levels. Give two, and pass classProbs=True."
        )
    known = (rows.observed.codes >= 0) & ~np.isnan(rows.probabilities[:, 0])
    is_event, scores = rows.observed.codes[known] == 0, rows.probabilities[known, 0]
    area = area_under_curve(is_event, scores) if 0 < is_event.sum() < is_event.size else np.nan
    first, second = sensitivities(rows.counts())
    return {"ROC": area, "Sens": first, "Spec": second}


def log_loss_metrics(rows: HeldOut) -> Metrics:
    """That of `mnLogLoss`."""
    if rows.probabilities is None:
        raise ValueError("mnLogLoss needs classes and their probabilities. Pass classProbs=True.")
    codes = rows.observed.codes
    known = np.flatnonzero((codes >= 0) & ~np.isnan(rows.probabilities).any(axis=1))
    logs = np.log(rows.probabilities[known, codes[known]].clip(1e-15, 1 - 1e-15))
    return {"logLoss": -logs.mean() if known.size else np.nan}


def paired_classes(name: str, values: Any, truth_name: str, truth: Any) -> tuple[Ints, Column]:
    """The codes of predicted classes, among the true classes' levels.

    Unless the truth is a factor already, its levels are joined by any that were only predicted.
    """
    observed = as_factor(truth_name, truth)
    predicted = as_factor(name, paired(name, values, truth, observed.values.size))
    predicted = predicted.without_unused_levels()
    positions = match_labels(predicted.levels, observed.levels)
    if new := [level for level, at in zip(predicted.levels, positions, strict=True) if at < 0]:
        are_scores = any(isinstance(level, float) for level in new)
        if are_scores or positions.max() < 0 or as_column(truth_name, truth).storage == "category":
            raise ValueError(
                f"{name} has the values {listed(new)}, which are not classes of {truth_name}: "
                f"{listed(observed.levels)}. Give both the same labels."
            )
        labels = [*observed.levels, *new]
        order = label_order(labels)
        codes = np.append(np.argsort(order), np.nan)[observed.codes]
        observed = replace(observed, values=codes, levels=tuple(labels[j] for j in order))
        positions = match_labels(predicted.levels, observed.levels)
    return np.append(positions, -1)[predicted.codes], observed


@public()
def postResample(pred: Any, obs: Any) -> pd.Series:
    """Measure how well predictions match the truth, like ``postResample`` in R's caret.

    Parameters
    ----------
    pred, obs : sequence
        Numbers or classes. Rows without a prediction are left out.

    Returns
    -------
    Series
        RMSE, Rsquared and MAE, or Accuracy and Kappa. As in R, Rsquared is the squared correlation,
        which a bias does not lower.

    Examples
    --------
    >>> rl.postResample([1, 2, 3, 4], [1, 3, 2, 5]).round(3).to_dict()
    {'RMSE': 0.866, 'Rsquared': 0.691, 'MAE': 0.75}
    """
    truth = as_column("obs", obs)
    pred = paired("pred", pred, obs, truth.values.size)
    if truth.is_factor or as_column("pred", pred).is_factor:
        codes, truth = paired_classes("pred", pred, "obs", obs)
        rows = HeldOut(truth, codes)
    else:
        rows = HeldOut(truth, as_numbers("pred", pred))
        check_finite("pred", rows.predicted)
    is_predicted = rows.predicted >= 0 if truth.is_factor else ~np.isnan(rows.predicted)
    if not is_predicted.any():
        raise ValueError(f"pred has no value in any of its {len(pred)} rows. Give some.")
    if not truth.is_factor:
        check_complete("obs", np.where(is_predicted, truth.values, 0))
    return pd.Series(default_metrics(rows))


@public()
def defaultSummary(data: Any, lev: Sequence[Any] | None = None, model: Any = None) -> pd.Series:
    """Give `postResample` of the columns `pred` and `obs`, like ``defaultSummary`` in R's caret.

    It is the default `summaryFunction` of `trainControl`. `lev` and `model` are not used.

    Examples
    --------
    >>> rl.defaultSummary({"obs": ["a", "b", "b"], "pred": ["a", "b", "a"]}).round(2).to_dict()
    {'Accuracy': 0.67, 'Kappa': 0.4}
    """
    columns = NamedColumns("data", data)
    return postResample(columns["pred"], columns["obs"])


@public()
def twoClassSummary(data: Any, lev: Sequence[Any] | None = None, model: Any = None) -> pd.Series:
    """Give the AUC, sensitivity and specificity, like ``twoClassSummary`` in R's caret.

    Pass it to `trainControl` as `summaryFunction`, with ``classProbs=True``.

    Parameters
    ----------
    data : DataFrame
        With the columns `obs` and `pred`, and the event's probability under its name.
    lev : pair, optional
        The event, then the other class. The default is the levels of `obs`.
    model : optional
        Not used.

    Returns
    -------
    Series
        ROC, Sens and Spec.

    Examples
    --------
    >>> rows = {"obs": list("aabb"), "pred": list("abbb"), "a": [0.9, 0.3, 0.4, 0.1]}
    >>> rl.twoClassSummary(rows, lev=["a", "b"]).to_dict()
    {'ROC': 0.75, 'Sens': 0.5, 'Spec': 1.0}
    """
    columns = NamedColumns("data", data)
    truth = _with_levels(columns["obs"], lev)
    codes, observed = paired_classes("pred", columns["pred"], "obs", truth)
    event = "".join(map(str, observed.levels[:1]))
    scores = as_numbers(event, columns[event])
    return pd.Series(two_class_metrics(HeldOut(observed, codes, scores[:, None])))


@public()
def mnLogLoss(data: Any, lev: Sequence[Any] | None = None, model: Any = None) -> pd.Series:
    """Give minus the mean log probability of the true class, like ``mnLogLoss`` in R's caret.

    The arguments are those of `twoClassSummary`, with a column of probabilities for every class. As
    in R, a probability counts as at least 1e-15, so each sure mistake of k-NN costs 34.5.

    Examples
    --------
    >>> rl.mnLogLoss({"obs": ["a", "b"], "a": [0.8, 0.5], "b": [0.2, 0.5]}).round(3).to_dict()
    {'logLoss': 0.458}
    """
    columns = NamedColumns("data", data)
    observed = as_factor("obs", _with_levels(columns["obs"], lev))
    if not observed.levels:
        raise ValueError("obs has no classes. Give some rows.")
    probabilities = np.column_stack([as_numbers(k, columns[k]) for k in map(str, observed.levels)])
    if (outside := probabilities[(probabilities < 0) | (probabilities > 1 + 1e-9)]).size:
        raise ValueError(f"data has the probability {outside[0]:g}. Give numbers from 0 to 1.")
    return pd.Series(log_loss_metrics(HeldOut(observed, observed.codes, probabilities)))


def _with_levels(truth: Any, lev: Sequence[Any] | None) -> Any:
    if lev is None:
        return truth
    return conform(truth, Column("obs", "nominal", np.empty(0), "category", tuple(lev))).to_pandas()


def summariser(function: Callable[..., Any], method: str) -> Callable[[HeldOut], Metrics]:
    """A `summaryFunction` as a function of arrays. caret's own need no table."""
    if function is defaultSummary:
        return default_metrics
    if function is twoClassSummary:
        return two_class_metrics
    if function is mnLogLoss:
        return log_loss_metrics

    def summarise(rows: HeldOut) -> Metrics:
        metrics = function(rows.table(), list(rows.observed.levels) or None, method)
        if not (isinstance(metrics, dict | pd.Series) and len(metrics)):
            raise TypeError("summaryFunction must return named numbers, as a dict or a Series.")
        return {str(name): float(value) for name, value in metrics.items()}

    return summarise
