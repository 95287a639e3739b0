"""The user's own function of a scaled distance, as a kernel."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlocal._support.arrays import Floats
from rlocal._support.frozen import Portable
from rlocal._support.messages import shown
from rlocal._support.user_functions import agree, check_unchanged, pinned

TRIAL = np.array([0.9, 0.1, 0.6, 0.3])
_ROUNDED_ZERO = -1e-12  # as the cosine of a right angle can give


@np.errstate(all="ignore")
def takes_arrays(function: Callable[[Any], Any], u: Floats, subject: str) -> bool:
    """One that is written for single numbers, with `if` or `max`, fails or misleads on `u`."""
    try:
        at_once = np.asarray(function(u.copy()), float)
    except Exception:  # if it fails on single numbers too, the user sees that error
        return False
    if at_once.shape != u.shape:
        return False
    if not agree(at_once, np.ravel([function(u[[i]]) for i in range(u.size)])):
        raise ValueError(
            f"{subject} gives a value that depends on the others in the array, or on chance. Each "
            "weight must depend only on its own value, and need not be normalised."
        )
    return True


class KernelFunction:
    """Gives checked weights for an array of any shape, and pickles even if it is a lambda.

    It serves any `argument` that is a non-negative function of one number, such as a prior.
    """

    def __init__(self, function: Callable[[Any], Any], argument: str = "kernel") -> None:
        self.held = Portable(function=pinned(function))
        self.name = getattr(function, "__name__", "function")
        self.subject = f"{argument}={self.name}"
        self._takes_arrays: bool | None = None
        self._first: tuple[Floats, Floats] | None = None  # a few values, and their weights

    def __repr__(self) -> str:
        return self.name

    def __call__(self, u: Floats) -> Floats:
        if not u.size:
            return np.empty(u.shape)
        if self._first is None:
            few = u.ravel()[np.linspace(0, u.size - 1, TRIAL.size).astype(int)]
            trial = few if np.ptp(few) else few * TRIAL
            self._takes_arrays = takes_arrays(self.held["function"], trial, self.subject)
            self._first = few, self._weights(few)
        else:
            few, at_first = self._first
            check_unchanged(self.subject, at_first, lambda: self._weights(few))
        return self._weights(u.ravel()).reshape(u.shape)

    def _weights(self, u: Floats) -> Floats:
        function = self.held["function"]
        with np.errstate(all="ignore"):
            try:
                answers = function(u.copy()) if self._takes_arrays else list(map(function, u))
            except Exception as error:
                error.add_note(f"It came from {self.subject}, which is called with one argument.")
                raise
        try:
            weights = np.asarray(answers, float).reshape(u.shape)
        except (TypeError, ValueError):
            weights = np.full(u.shape, np.nan)
        is_valid = (weights >= _ROUNDED_ZERO) & (weights < np.inf)
        if not is_valid.all():
            at = int(is_valid.argmin())
            raise ValueError(
                f"{self.subject} gave {shown(answers[at])} at {u[at]:g}. It must return a finite "
                "number, zero or more."
            )
        return np.maximum(weights, 0)
