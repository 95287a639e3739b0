"""Losses, which score a prediction against the truth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.messages import UnsupportedError, shown
from rlocal.columns.column import Column


@dataclass(frozen=True)
class Loss:
    """A loss. `score` takes the truth and the prediction, with responses on the last axis."""

    name: str
    mean_label: str
    score: Callable[[Floats, Floats], Floats]


def _squared(truth: Floats, predicted: Floats) -> Floats:
    return ((truth - predicted) ** 2).sum(axis=-1)


def _zero_one(truth: Floats, predicted: Floats) -> Floats:
    return (truth != predicted).any(axis=-1) * 1.0


SQUARED = Loss("squared", "Mean squared error", _squared)
ZERO_ONE = Loss("zero_one", "Misclassification rate", _zero_one)


def as_loss(loss: Any, responses: Sequence[Column]) -> Loss:
    """The loss that the user named, or else the one that suits the response."""
    names = ", ".join(repr(column.name) for column in responses)
    is_factor = any(column.is_factor for column in responses)
    if is_factor and len(responses) > 1:
        raise ValueError(f"Several responses ({names}) must all be numeric. Fit one at a time.")
    natural = ZERO_ONE if is_factor else SQUARED
    if loss is None:
        return natural
    if not isinstance(loss, str):
        raise UnsupportedError(f"loss={shown(loss)} is not supported. Use {natural.name!r}.")
    if checks.option("loss", loss, ("squared", "zero_one"), ("absolute",)) != natural.name:
        remedy = "Leave loss out" if is_factor else "To classify, wrap it in factor()"
        raise ValueError(f"loss={loss!r} does not suit the response {names}. {remedy}.")
    return natural
