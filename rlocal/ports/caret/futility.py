"""Adaptive resampling: settings drop out once they are clearly worse than the best so far.

References
----------
Kuhn, M. (2014). Futility analysis in the cross-validation of machine learning models.
arXiv:1405.6974.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations, starmap
from typing import Any, NamedTuple

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import Bools, Floats, Ints
from rlocal._support.findings import Findings
from rlocal._support.messages import listed, shown
from rlocal.ports.caret.metrics import Metrics

_LOOK_ALIKES = (
    "Some settings score alike in the first resamples. R's adaptive search then means to drop the "
    "copies, but drops other settings, which can include the best. rlocal drops only those that "
    "are clearly worse."
)


class Adaptive(NamedTuple):
    """The argument `adaptive` of `trainControl`."""

    min: int = 5
    alpha: float = 0.05
    method: str = "gls"
    complete: bool = True

    @classmethod
    def read(cls, given: Any) -> "Adaptive":
        """From a dict with any of the fields."""
        given = {} if given is None else given
        if not (isinstance(given, Mapping) and given.keys() <= set(cls._fields)):
            raise ValueError(
                f"adaptive={shown(given)} cannot be used. Give a dict with any of "
                f"{listed(cls._fields)}."
            )
        least, alpha, method, complete = cls(**given)
        if not (checks.is_number(alpha) and 0 < alpha <= 0.5):
            raise ValueError(f"adaptive has alpha={shown(alpha)}. Give a level above 0, up to 0.5.")
        return cls(
            checks.whole("adaptive's min", least, 2),
            alpha,
            checks.option("adaptive's method", method, ("gls",), ("BT",)),
            checks.flag("adaptive's complete", complete),
        )


def are_futile(losses: Floats, alpha: float) -> Bools:
    """Which columns have a greater mean than the best one, by a one-sided t test at `alpha`.

    The differences from the best have a mean for each setting, one variance, and one correlation
    within a resample. As they are balanced, generalised least squares gives the plain means, and
    REML the pooled variance.
    """
    from scipy.special import stdtrit

    count, others = len(losses), losses.shape[1] - 1
    differences = losses - losses[:, [losses.mean(axis=0).round(14).argmin()]]
    se = np.sqrt(differences.var(axis=0, ddof=1).sum() / others / count)
    return differences.mean(axis=0) > stdtrit(others * (count - 1), 1 - alpha) * se


def _look_alike(first: Floats, second: Floats) -> bool:
    """R takes two settings for copies if their differences are constant, or average to nothing."""
    differences = first - second
    sd = differences.std(ddof=1)
    return bool(sd <= 1e-12 * abs(first).max() or abs(differences.mean()) < sd / 1000)


class Race:
    """The positions of the settings that are still `running`, and each one's `counts` of resamples.

    `goal` gives the metric's name and whether to maximise it, from the names of all. R tries the
    settings as given, and later in the order of their `places`, which decides how ties are drawn.
    """

    def __init__(
        self, places: Ints, rule: Adaptive, goal: Callable[[tuple[str, ...]], tuple[str, bool]]
    ) -> None:
        self.running, self.counts = np.arange(places.size), np.zeros(places.size, np.int64)
        self.findings: Findings = ()
        self._places, self._rule, self._goal = places, rule, goal
        self._losses: list[Floats] = []

    @property
    def is_over(self) -> bool:
        """Whether no more resamples are wanted."""
        is_decided = self.running.size == 1 and len(self._losses) >= self._rule.min
        return is_decided and not self._rule.complete

    def judge(self, scores: Sequence[Metrics]) -> None:
        """Take in each setting's metrics for one more resample."""
        self.counts[self.running] += 1
        metric, maximize = self._goal(tuple(scores[self.running[0]]))
        row = np.array([each.get(metric, np.nan) for each in scores])
        self._losses.append(-row if maximize else row)
        if len(self._losses) < self._rule.min or self.running.size == 1:
            return
        losses = np.array(self._losses)[:, self.running]
        if len(losses := losses[np.isfinite(losses).all(axis=1)]) < 2:
            return
        is_filtered_in_r = len(self._losses) == self._rule.min + 1
        if is_filtered_in_r and any(starmap(_look_alike, combinations(losses.T, 2))):
            self.findings = (_LOOK_ALIKES,)
        self.running = self.running[~are_futile(losses, self._rule.alpha)]
        if len(self._losses) > self._rule.min:
            self.running = self.running[self._places[self.running].argsort()]
