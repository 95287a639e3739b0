"""What R's random variates share: the number of draws, and parameters that are recycled to it."""

import math
from collections.abc import Callable, Sized
from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.messages import warn_differs
from rlocal.frames.columns.vectors import as_numbers

LARGEST_BINOMIAL_SIZE = 2**31 - 2  # R changes its algorithm above this
LARGEST_POISSON_MEAN = 1e15
_HEAVY_TAILS = (
    "At this size R accepts too many counts more than 46,340 from the mode, which makes its tails "
    "too heavy. rlocal does not, so its draws part from R's at the first one."
)


def number_of_draws(n: Any) -> int:
    """R takes a vector's length for the number of draws."""
    if isinstance(n, Sized) and not isinstance(n, str):
        return len(n) if len(n) != 1 else number_of_draws(as_numbers("n", n)[0])
    return checks.count("n", n)


def recycled(
    name: str,
    values: Any,
    n: int,
    lowest: float = -math.inf,
    highest: float = math.inf,
    *,
    finite: bool = True,
) -> Floats:
    """`n` values, or one that serves for all."""
    numbers = as_numbers(name, values)
    if n and not numbers.size:
        raise ValueError(f"{name} is empty. Give at least one value.")
    is_usable = (numbers >= lowest) & (numbers <= highest)
    unusable = numbers[~(is_usable & np.isfinite(numbers) if finite else is_usable)]
    if unusable.size:
        bounds = f" from {lowest:g} to {highest:g}" if math.isfinite(lowest) else ""
        kind = "finite numbers" if finite else "numbers"
        raise ValueError(f"{name}={unusable[0]:g} cannot be used. Give {kind}{bounds}.")
    return numbers[:n] if numbers.size == 1 else np.resize(numbers, n)


def positives(
    name: str, values: Any, n: int, highest: float = math.inf, *, finite: bool = True
) -> Floats:
    """Like `recycled`, for a parameter that must be above 0."""
    numbers = recycled(name, values, n, 0, highest, finite=finite)
    if not numbers.all():
        raise ValueError(f"{name}=0 cannot be used. Give numbers above 0.")
    return numbers


def shifted(n: int, locations: Floats, scales: Floats, draw: Callable[[int], Floats]) -> Floats:
    """Location plus scale times a draw. A scale of zero uses up no draw."""
    if scales.all():
        values = draw(n)
    else:
        values = np.zeros(n)
        varying = np.broadcast_to(scales != 0, n)
        values[varying] = draw(int(varying.sum()))
    values *= scales
    return np.add(locations, values, out=values)


def warn_of_heavy_tails(farthest: float) -> None:
    """Warn if a binomial count was tested so far from its mode that R's test overflows."""
    if farthest**2 >= 2**31:
        warn_differs([_HEAVY_TAILS])
