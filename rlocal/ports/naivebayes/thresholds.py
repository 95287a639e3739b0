"""naivebayes' `threshold` for what a class rules out, and where R's use of it goes wrong."""

import math
from abc import abstractmethod
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from typing_extensions import override

from rlocal._support.arrays import Bools, Floats
from rlocal.classification.conditionals import (
    Conditional,
    Gaussian,
    Multinomial,
    Poisson,
    normal_log_density,
)

_LOG_SMALLEST = math.log(5e-324)  # below this, a density underflows
NOWHERE = (math.inf, -math.inf)


class Floor(NamedTuple):
    """naivebayes replaces a probability of at most `eps` by `threshold`."""

    threshold: float = 0.001
    eps: float = 0.0

    @property
    def log(self) -> float:
        """That of the threshold."""
        return math.log(self.threshold) if self.threshold else -math.inf

    def applied(self, logs: Floats) -> Floats:
        """To the logs of probabilities."""
        return np.where(logs <= (math.log(self.eps) if self.eps else -math.inf), self.log, logs)


DEFAULT_FLOOR = Floor()


class Floored(Conditional):
    """A conditional distribution with naivebayes' conventions."""

    @abstractmethod
    @override
    def log_density(self, values: Floats, floor: Floor = DEFAULT_FLOOR) -> Floats:
        """What rlocal uses."""

    def log_density_in_r(self, values: Floats, floor: Floor) -> Floats:
        """R also puts its floor where a density underflows, which can make the worst class best."""
        logs = self.log_density(values, floor)
        return np.where(logs < _LOG_SMALLEST, floor.log, logs)

    def is_noise_in_r(self, values: Floats) -> Bools:
        """Where rounding noise decides whether R uses its floor, so that its answer is unknown."""
        return np.zeros(values.size, bool)

    @abstractmethod
    def agreement(self, floor: Floor) -> tuple[float, float]:
        """An open interval in which those two are sure to be the same, to spare comparing them."""

    def table(self) -> Any:
        """Its entry in the result's `tables`."""
        return self.parameters()


class FlooredGaussian(Gaussian, Floored):
    """As in R, a class whose values are all equal gets `threshold` as its sd."""

    def _sds(self, floor: Floor, as_in_r: bool = False) -> Floats:
        if self.sds.all():
            return self.sds
        least = floor.threshold or DEFAULT_FLOOR.threshold  # an sd of 0 gives no density
        # In small units the threshold is no small sd, so it is then a fraction of the column's.
        if not as_in_r and 0 < self._pooled_sd < 10 * least:
            least *= self._pooled_sd
        return np.where(self.sds > 0, self.sds, least)

    @cached_property
    def _pooled_sd(self) -> float:
        return float(np.nanstd(self.column.values))

    @override
    def log_density(self, values: Floats, floor: Floor = DEFAULT_FLOOR) -> Floats:
        return normal_log_density(values, self.means, self._sds(floor))

    @override
    def log_density_in_r(self, values: Floats, floor: Floor) -> Floats:
        sds = self._sds(floor, as_in_r=True)
        logs = normal_log_density(values, self.means, sds)
        before_scaling = logs + np.log(sds)[:, None]
        underflows = np.minimum(logs, before_scaling) < _LOG_SMALLEST
        return np.where(underflows, floor.log, logs)

    @override
    def agreement(self, floor: Floor) -> tuple[float, float]:
        return self._without_underflow if self.sds.all() else NOWHERE

    @cached_property
    def _without_underflow(self) -> tuple[float, float]:
        largest_z = np.sqrt(-2 * (_LOG_SMALLEST + 1 + np.log(np.maximum(self.sds, 1))))
        return (self.means - largest_z * self.sds).max(), (self.means + largest_z * self.sds).min()


class GaussianWithEps(FlooredGaussian):
    """Here `threshold` also replaces a density of at most `eps`."""

    @override
    def log_density(self, values: Floats, floor: Floor = DEFAULT_FLOOR) -> Floats:
        logs = super().log_density(values, floor)
        return floor.applied(logs) if floor.eps else logs

    @override
    def log_density_in_r(self, values: Floats, floor: Floor) -> Floats:
        return floor.applied(super().log_density_in_r(values, floor))


class FlooredMultinomial(Multinomial, Floored):
    """As in R, a level that a class never showed counts as `threshold`, not as impossible."""

    @override
    def log_density(self, values: Floats, floor: Floor = DEFAULT_FLOOR) -> Floats:
        is_floored = (self.probabilities <= floor.eps) & (self.laplace == 0)
        logs = np.log(np.where(is_floored, floor.threshold, self.probabilities))
        return logs.take(values.astype(np.int64), axis=1)

    @override
    def agreement(self, floor: Floor) -> tuple[float, float]:
        return -math.inf, math.inf


class FlooredPoisson(Poisson, Floored):
    """As in R, a count that a mean of zero rules out counts as `threshold`."""

    @override
    def log_density(self, values: Floats, floor: Floor = DEFAULT_FLOOR) -> Floats:
        return floor.applied(super().log_density(values))

    @override
    def agreement(self, floor: Floor) -> tuple[float, float]:
        # Within z sds, the log probability is at most about z**2 below that of the mean.
        margins = 20 * np.sqrt(self.means)
        return (self.means - margins).max(), (self.means + margins).min()
