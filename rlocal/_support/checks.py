"""Checks of single arguments. Each returns the value in its plain form."""

import math
from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np

from rlocal._support.limits import MOST_CELLS
from rlocal._support.messages import UnsupportedError, did_you_mean, listed, shown


def option(name: str, value: Any, choices: Collection[str], refused: Collection[str] = ()) -> str:
    """One of `choices`, which as in R may be abbreviated. `refused` are R's other choices."""
    if isinstance(value, str) and value:
        known = [*choices, *refused]
        matches = [choice for choice in known if choice.lower() == value.lower()] or [
            choice for choice in known if choice.startswith(value)
        ]
        if len(matches) == 1 and matches[0] in refused:
            raise UnsupportedError(
                f"{name}={value!r} is not supported. Choose from {listed(choices)}."
            )
        if len(matches) == 1:
            return matches[0]
    raise ValueError(
        f"{name}={shown(value)} is not an option.{did_you_mean(value, choices)} "
        f"Choose from {listed(choices)}."
    )


def is_number(value: Any) -> bool:
    """Whether `value` is a single real number, and not True or False."""
    return isinstance(value, Real) and not isinstance(value, bool)


def number(name: str, value: Any, minimum: float = -math.inf) -> float:
    """A finite number of at least `minimum`."""
    if not (is_number(value) and math.isfinite(value) and value >= minimum):
        bound = f" of at least {minimum:g}" if math.isfinite(minimum) else ""
        raise ValueError(f"{name}={shown(value)} cannot be used. Give a finite number{bound}.")
    return float(value)


def positive(name: str, value: Any) -> float:
    """A finite number above zero."""
    if not (is_number(value) and 0 < value < math.inf):
        raise ValueError(f"{name}={shown(value)} cannot be used. Give a positive, finite number.")
    return float(value)


def probability(name: str, value: Any) -> float:
    """A number strictly between 0 and 1, such as a confidence level."""
    if not (is_number(value) and 0 < value < 1):
        raise ValueError(
            f"{name}={shown(value)} cannot be used. Give a number between 0 and 1, such as 0.95."
        )
    return float(value)


def whole(name: str, value: Any, minimum: int = 1, maximum: float = math.inf) -> int:
    """A whole number in a range. R users write 1e4 for 10000, so floats are welcome."""
    if not (is_number(value) and minimum <= value <= maximum and float(value).is_integer()):
        bounds = f"at least {minimum}" if maximum == math.inf else f"{minimum:,} to {maximum:,.0f}"
        raise ValueError(f"{name}={shown(value)} cannot be used. Give a whole number, {bounds}.")
    return int(value)


def count(name: str, value: Any) -> int:
    """A number of draws. As in R, a fraction such as ``0.7 * n`` is rounded down."""
    is_fraction = is_number(value) and 0 <= value < math.inf
    return whole(name, int(value) if is_fraction else value, 0, MOST_CELLS)


def flag(name: str, value: Any) -> bool:
    """True or False. Text such as "FALSE" would otherwise count as true."""
    if not (isinstance(value, int | np.bool_) and value in (0, 1)):
        raise ValueError(f"{name}={shown(value)} cannot be used. Give True or False.")
    return bool(value)


def refuse(**arguments: Any) -> None:
    """Reject those of R's arguments that hold a place in a signature but are not supported."""
    for name, value in arguments.items():
        if value is not None:
            raise UnsupportedError(f"R's argument {name}= is not supported. Leave it out.")
