"""Choosing k by leave-one-out."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal._support.messages import counted
from rlocal.losses import Loss
from rlocal.neighbors.voters import Voters

_FIRST_RANGE = 30
_LARGEST_DEFAULT = 1000
_MOST_DEFAULT_NEIGHBOURS = 50_000_000


class Curve(NamedTuple):
    """Leave-one-out error against k."""

    k: Ints
    error: Floats
    se: Floats

    @property
    def best(self) -> int:
        """The smallest k with the least error, to rounding."""
        return int(self.k[np.argmax(self.error <= self.error.min() * (1 + 1e-12))])


def checked_k(k: Any, n: int) -> int:
    """A number of neighbours that `n` rows can supply."""
    if checks.is_number(k) and not 1 <= k <= n:
        raise ValueError(
            f"k={k}, but the training data has {counted(n, 'complete row')}. "
            f"Choose k between 1 and {n}."
        )
    return checks.whole("k", k)


def choose_k(k: Any, voters: Voters, loss: Loss) -> tuple[int, Curve | None]:
    """The k to use and, unless there was no choice, the curve that it was chosen from."""
    n = voters.site_of.size
    if k is None:
        curve = _default_curve(voters, loss)
    elif pd.api.types.is_list_like(k):
        if not len(k):
            raise ValueError(f"k={k!r} is empty. Give a number, or some to choose from.")
        curve = error_curve(np.unique([checked_k(each, n) for each in k]), voters, loss)
    else:
        return checked_k(k, n), None
    return curve.best, curve


def error_curve(ks: Ints, voters: Voters, loss: Loss) -> Curve:
    """The curve at the rising values `ks`."""
    return Curve(ks, *voters.error_curve(ks, loss))


def _default_curve(voters: Voters, loss: Loss) -> Curve:
    """Start with a short range, and widen it while the best k is near its end."""
    n = voters.site_of.size
    affordable = max(_MOST_DEFAULT_NEIGHBOURS // n, _FIRST_RANGE)
    limit = max(min(n - 1, _LARGEST_DEFAULT, affordable), 1)
    largest = limit if affordable < 3 * _FIRST_RANGE else min(_FIRST_RANGE, limit)
    while True:
        curve = error_curve(np.arange(1, largest + 1), voters, loss)
        if largest == limit or curve.best <= 2 * largest / 3:
            return curve
        largest = min(3 * largest, limit)
