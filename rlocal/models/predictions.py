"""Predictions as users get them: labelled Series and tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.levels import label_index, label_order
from rlocal.losses.classes import Costs


def wants_probabilities(type: Any) -> bool:
    """Read a classifier's `type=`."""
    return type is not None and checks.option("type", type, ("class", "prob", "raw")) != "class"


def check_numeric_type(type: Any, response: Column) -> None:
    """Reject a classifier's `type=` for a numeric response."""
    if type not in (None, "response"):
        raise ValueError(
            f"type={type!r} is for classes, but {response.name!r} is numeric. "
            f"Leave type out, or fit factor({response.name})."
        )


def class_series(response: Column, codes: Ints, index: pd.Index) -> pd.Series:
    """Predicted classes with all the training levels. The code -1 is missing."""
    return pd.Series(response.labelled(codes), index, name=response.name)


def prediction_series(response: Column, values: Floats, index: pd.Index) -> pd.Series:
    """Predicted numbers, or classes from their codes."""
    return pd.Series(response.holding(values).to_pandas(), index, name=response.name, copy=True)


def prediction_table(
    responses: Sequence[Column], values: Floats, index: pd.Index
) -> pd.Series | pd.DataFrame:
    """The same for a column of `values` for each response. A single one is still a Series."""
    columns = [prediction_series(*pair, index) for pair in zip(responses, values.T, strict=True)]
    return (
        columns[0] if len(columns) == 1 else pd.DataFrame({c.name: c.array for c in columns}, index)
    )


def probability_table(response: Column, probabilities: Floats, index: pd.Index) -> pd.DataFrame:
    """One column of probabilities for each training level."""
    return pd.DataFrame(probabilities, index, label_index(response.levels), copy=False)


def normalised(logs: Floats, axis: int) -> Floats:
    """Probabilities, from their logs up to a constant."""
    with np.errstate(invalid="ignore"):
        odds = np.exp(logs - logs.max(axis=axis, keepdims=True))
    return odds / odds.sum(axis=axis, keepdims=True)


def likeliest(response: Column, probabilities: Floats) -> Ints:
    """Each row's most probable class, or -1. A tie goes to the label that sorts first."""
    order = label_order(response.levels)
    is_best = probabilities[:, order] >= probabilities.max(axis=1, keepdims=True) - 1e-10
    return np.where(is_best.any(axis=1), order[is_best.argmax(axis=1)], -1)


def cheapest(response: Column, probabilities: Floats, loss: Any) -> Ints:
    """Under `Costs`, each row's class with the least expected cost. Otherwise the `likeliest`."""
    if not isinstance(loss, Costs):
        return likeliest(response, probabilities)
    unit = np.median(abs(loss.matrix)) or abs(loss.matrix).max() or 1  # so that ties are relative
    return likeliest(response, -loss.expected(probabilities) / unit)


def confusion_table(response: Column, predicted: Ints) -> pd.DataFrame:
    """Counts of each true class (rows) by predicted class (columns)."""
    size, known = len(response.levels), predicted >= 0
    cells = (response.codes * size + predicted)[known]
    counts = np.bincount(cells, minlength=size**2)
    truth = pd.Index(response.levels, name="true \\ predicted")
    return pd.DataFrame(counts.reshape(size, size), truth, list(response.levels))
