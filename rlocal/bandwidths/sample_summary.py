"""The summaries of one variable that bandwidth selectors rest on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from typing_extensions import override

from rlocal._engine.kernel_sums.binned import in_blocks
from rlocal._support.arrays import EPSILON, Floats, Ints
from rlocal._support.messages import SampleError

NORMAL_IQR = 1.349
_PILOT = 8192  # values that say where to look for a quantile


@dataclass(frozen=True, eq=False)
class SampleSummary:
    """Some numbers, with the summaries that several steps need, each computed once."""

    x: Floats

    @property
    def size(self) -> float:
        """The n of a selector's formula."""
        return self.x.size

    @property
    def masses(self) -> Floats | None:
        """What each value counts for in a selector's sums, unless that is 1."""
        return None

    def keeping(self, rows: Ints) -> "SampleSummary":
        """Some of the values."""
        return SampleSummary(self.x[rows])

    @cached_property
    def _described(self) -> tuple[float, float, float]:
        from rlocal._engine.loops.bins import describe
        from rlocal._engine.loops.lanes import WIDTH

        x = self.x
        pilot = np.sort(x[:: max(x.size // 64, 1)])
        centre = float(pilot[pilot.size // 2])  # close enough to the mean to lose nothing
        parts = in_blocks(
            lambda block: describe(x[block], centre, lanes=np.empty(2 * WIDTH)), x.size
        )
        lows, highs, sums, squares = zip(*parts, strict=True)
        scatter = max(sum(squares) - sum(sums) * (sum(sums) / x.size), 0.0)
        return min(lows), max(highs), (scatter / max(x.size - 1, 1)) ** 0.5

    @property
    def low(self) -> float:
        """The least value."""
        return self._described[0]

    @property
    def high(self) -> float:
        """The greatest value."""
        return self._described[1]

    @property
    def sd(self) -> float:
        """The standard deviation, which is exactly 0 for a constant."""
        return self._described[2]

    @cached_property
    def iqr(self) -> float:
        """The interquartile range, from quantiles that interpolate linearly (type 7)."""
        lower, upper = _quantiles(self.x, (0.25, 0.75))
        return upper - lower

    @property
    def robust_spread(self) -> float:
        """The least of the sd, the scaled IQR and the scaled MAD that is positive."""
        (median,) = _quantiles(self.x, (0.5,))
        (deviation,) = _quantiles(abs(self.x - median), (0.5,))
        spreads = (self.sd, self.iqr / 1.3489795003921634, 1.4826 * deviation)
        return min((spread for spread in spreads if spread > 0), default=0.0)

    @cached_property
    def rounding(self) -> float:
        """The typical difference between distinct values if some are tied, and otherwise 0."""
        x = np.sort(self.x)
        spacings = np.diff(x)
        # Rounding error is that of the bulk of the data, which a huge outlier must not set.
        quartile, decile = (abs(x[[x.size // k, -1 - x.size // k]]).max() for k in (4, 10))
        bulk = min(decile, 1e3 * quartile) or decile
        real = spacings[spacings > 64 * EPSILON * np.maximum(abs(x[1:]), bulk)]
        return float(np.median(real)) if 0 < real.size < spacings.size else 0.0

    @cached_property
    def spacing(self) -> float:
        """The spacing at the typical value, as grouping can be uneven. At least `rounding`."""
        if not self.rounding:
            return 0.0
        distinct, counts = np.unique(self.x, return_counts=True)
        spacings, beside = np.diff(distinct), counts[:-1] + counts[1:]
        order = spacings.argsort()
        middle = np.searchsorted(beside[order].cumsum(), beside.sum() / 2)
        return max(float(spacings[order[middle]]), self.rounding)


@dataclass(frozen=True, eq=False)
class WeightedSummary(SampleSummary):
    r"""The same for values with positive survey `weights`.

    Notes
    -----
    A weighted estimate has the variance of an unweighted one from Kish's effective size,
    :math:`n = (\sum w)^2 / \sum w^2`. With the weights scaled so that they, and hence their
    squares, sum to that n, each selector's formula holds as it stands.
    """

    weights: Floats

    @cached_property
    @override
    def masses(self) -> Floats:
        proportions = self.weights / self.weights.sum()
        if proportions.size > 1 and proportions @ proportions > 1 - 1e-6:
            raise SampleError(
                "One row has nearly all the weight, so no bandwidth can be chosen. Give a number."
            )
        return proportions / (proportions @ proportions)

    @cached_property
    @override
    def size(self) -> float:
        return float(self.masses.sum())

    @override
    def keeping(self, rows: Ints) -> "WeightedSummary":
        return WeightedSummary(self.x[rows], self.weights[rows])

    @cached_property
    @override
    def sd(self) -> float:
        return float(np.cov(self.x - self.x[0], aweights=self.masses)) ** 0.5

    @cached_property
    @override
    def iqr(self) -> float:
        # Each value stands at the middle of its weight, which for equal weights is type 7.
        order = np.lexsort((self.weights, self.x))
        middles = self.weights[order].cumsum() - self.weights[order] / 2
        quartiles = middles[0] + np.array([0.25, 0.75]) * (middles[-1] - middles[0])
        return float(np.ptp(np.interp(quartiles, middles, self.x[order])))


def _quantiles(x: Floats, probabilities: tuple[float, ...]) -> list[float]:
    """Among many values, only those near a pilot sample's quantile are sorted."""
    pilot = np.sort(x[:: max(x.size // _PILOT, 1)])
    quantiles = []
    for p in probabilities:
        position, weight = divmod((x.size - 1) * p, 1)
        below, near = (0, pilot) if pilot.size == x.size else _near(x, pilot, p)
        if not below <= position < below + near.size - (weight > 0):
            below, near = 0, np.sort(x)
        low, high = near[[int(position) - below, int(position) - below + (weight > 0)]].tolist()
        quantiles.append(low if low == high else (1 - weight) * low + weight * high)
    return quantiles


def _near(x: Floats, pilot: Floats, p: float) -> tuple[int, Floats]:
    from rlocal._engine.loops.bins import sift

    margin = 2 / pilot.size**0.5  # over four standard errors
    low, high = pilot[[int((p - margin) * pilot.size), int((p + margin) * pilot.size)]]

    def inside(block: slice) -> tuple[int, Floats]:
        room = np.empty(block.stop - block.start + 1)
        below, count = sift(x[block], low, high, inside=room)
        return below, room[:count].copy()

    counts, parts = zip(*in_blocks(inside, x.size), strict=True)
    return sum(counts), np.sort(np.concatenate(parts))
