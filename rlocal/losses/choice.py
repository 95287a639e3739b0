"""Reading ``loss=``."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.messages import listed, shown
from rlocal.frames.columns.column import Column, as_factor
from rlocal.frames.columns.suspects import check_classes
from rlocal.losses.classes import ZERO_ONE, Costs
from rlocal.losses.custom import FunctionLoss
from rlocal.losses.numeric import ABSOLUTE, SQUARED, Loss, pinball
from rlocal.losses.sphere import Haversine

_NAMES = ("squared", "absolute", "zero_one", "haversine")
_NAMED = {"squared": SQUARED, "absolute": ABSOLUTE, "zero_one": ZERO_ONE}


def storable_loss(loss: Any, also: Collection[str] = ()) -> Any:
    """A private copy of the argument that can be pickled. It may `also` be one of some names."""
    if loss is pinball or (isinstance(loss, str) and loss in ("pinball", "quantile")):
        raise ValueError("The pinball loss needs a probability. Pass loss=rl.pinball(tau).")
    if isinstance(loss, pd.DataFrame):
        return loss.copy()
    if loss is None or isinstance(loss, Loss):
        return loss
    if isinstance(loss, str):
        return checks.option("loss", loss, [*_NAMES, *also])
    if not callable(loss):
        raise TypeError(
            f"loss={shown(loss)} cannot be used. Give {listed(_NAMES)}, rl.pinball(tau), a "
            "function loss(y, z), or a DataFrame of costs whose rows and columns are labelled by "
            "class."
        )
    return FunctionLoss(loss)


def fit_loss(stored: Any, responses: Sequence[Column]) -> tuple[Loss, tuple[Column, ...]]:
    """The loss, and the responses as it sees them: a loss for classes makes classes of numbers."""
    if isinstance(stored, str) and stored == "haversine":
        return Haversine.of(responses), tuple(responses)
    loss = _NAMED[stored] if isinstance(stored, str) else stored
    is_for_classes = loss is ZERO_ONE or isinstance(loss, pd.DataFrame | Costs)
    if not (is_for_classes or any(column.is_factor for column in responses)):
        return loss or SQUARED, tuple(responses)
    if len(responses) > 1:
        raise ValueError(
            f"Several responses ({listed(column.name for column in responses)}) must all be "
            "numeric, with a loss for numbers. Fit one at a time."
        )
    (response,) = responses
    if not response.is_factor:
        response = as_factor(response.name, response.to_pandas())
        check_classes(response)
    return _for_classes(loss, response, stored), (response,)


def class_loss(loss: Any, response: Column) -> Any:
    """A `storable_loss` that is checked against the classes."""
    stored = storable_loss(loss)
    if stored is not None:
        fit_loss(stored, [response])
    return stored


def _for_classes(loss: Any, response: Column, stored: Any) -> Loss:
    if loss is None or loss is ZERO_ONE or isinstance(loss, Costs):
        return loss or ZERO_ONE
    if isinstance(loss, pd.DataFrame):
        return Costs.of_table(loss, response)
    if isinstance(loss, FunctionLoss):
        return loss.for_classes(response)
    if response.kind != "ordered":
        raise ValueError(
            f"loss={stored!r} needs numbers or ordered levels, but {response.name!r} holds classes "
            "without an order. Leave loss out, or give a DataFrame of costs."
        )
    ranks = np.arange(len(response.levels), dtype=float)
    return Costs(loss.each(ranks[:, None], ranks), f"{loss.mean_label}, in levels")


def as_classes(response: Column) -> Column:
    """The response of a model that only classifies. Whole numbers are taken as labels."""
    if not response.is_factor and (response.values % 1).any():
        raise ValueError(
            f"The response {response.name!r} holds measurements, but classes are needed. Cut it "
            f"into intervals, or write factor({response.name}) if its values are labels."
        )
    return fit_loss("zero_one", [response])[1][0]
