"""Losses for numbers. With several responses, each is predicted apart and the losses are added."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal._support.interface import public


class Loss(ABC):
    """`mean_label` names the average loss in summaries and plots."""

    @property
    @abstractmethod
    def mean_label(self) -> str:
        """Such as "Mean squared error"."""

    @abstractmethod
    def each(self, truth: Floats, predicted: Floats) -> Floats:
        """The loss of each single value."""

    def score(self, truth: Floats, predicted: Floats) -> Floats:
        """The loss summed over the responses on the last axis. It is NaN without a prediction."""
        losses = self.each(truth, predicted)
        return losses[..., 0] if losses.shape[-1] == 1 else losses.sum(axis=-1)


class Squared(Loss):
    """(y - z)**2, which the mean minimises."""

    mean_label = "Mean squared error"

    @override
    def each(self, truth: Floats, predicted: Floats) -> Floats:
        return (truth - predicted) ** 2


class Samples(NamedTuple):
    """Weighted samples end to end, each in increasing order, and some queries of them.

    Each query is of one `sample`, less one value with its weight, which may be zero.
    """

    starts: Ints
    values: Floats
    weights: Floats
    sample: Ints
    omitted: Floats
    omitted_weight: Floats


class SampleLoss(Loss):
    """A loss whose best prediction takes the whole sample to find."""

    is_compiled = True

    @abstractmethod
    def minimise(self, samples: Samples) -> Floats:
        """The best prediction for each query, or NaN where no weight is left."""


@dataclass(frozen=True, repr=False)
class Pinball(SampleLoss):
    """The result of `pinball`."""

    tau: float

    @property
    @override
    def mean_label(self) -> str:
        return f"Mean pinball loss ({self.tau:g})"

    @override
    def each(self, truth: Floats, predicted: Floats) -> Floats:
        return np.maximum(self.tau * (truth - predicted), (1 - self.tau) * (predicted - truth))

    @override
    def minimise(self, samples: Samples) -> Floats:
        from rlocal._engine.loops.quantiles import weighted_quantiles

        best = np.empty(samples.sample.size)
        weighted_quantiles(self.tau, *samples, cumulative=np.empty(samples.values.size), out=best)
        return best

    def __repr__(self) -> str:
        return f"pinball({self.tau:g})"


class Absolute(Pinball):
    """abs(y - z), which the median minimises."""

    mean_label = "Mean absolute error"

    @override
    def each(self, truth: Floats, predicted: Floats) -> Floats:
        return abs(truth - predicted)


SQUARED = Squared()
ABSOLUTE = Absolute(0.5)


@public()
def pinball(tau: float) -> Pinball:
    r"""The loss that a quantile minimises, to pass as ``loss=``.

    For the truth y and the prediction z, it is

    .. math:: L(y, z) = \max \{ \tau (y - z), \; (1 - \tau) (z - y) \}

    With equal weights the best prediction is R's ``quantile(y, tau, type = 2)``.

    Parameters
    ----------
    tau : float
        The quantile's probability, between 0 and 1.

    Returns
    -------
    Pinball

    References
    ----------
    - Koenker, R. and Bassett, G. (1978). Regression quantiles. Econometrica 46, 33-50.

    Examples
    --------
    >>> fit = rl.knn("waiting ~ eruptions", rl.data("faithful"), 25, loss=rl.pinball(0.9))
    >>> fit.predict({"eruptions": [2, 4.5]}).tolist()
    [60.0, 84.0]
    """
    return Pinball(checks.probability("tau", tau))
