"""Reading ``metric=``."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal.distances.functions import FunctionMetric
from rlocal.distances.gower import GowerSpace
from rlocal.distances.powers import NAMED_POWERS, Minkowski, minkowski
from rlocal.distances.space import Metric, Space
from rlocal.distances.sphere import Sphere
from rlocal.distances.tangents import tangent
from rlocal.distances.whitening import WhitenedSpace, mahalanobis
from rlocal.frames.rows import Rows

_NEVER_SCALED: dict[str, Callable[[Rows], Space]] = {
    "mahalanobis": WhitenedSpace.of,
    "gower": GowerSpace,
    "haversine": Sphere,
}
_WITH_OPTIONS = {"minkowski": "rl.minkowski(p)", "tangent": "rl.tangent((height, width))"}


def as_metric(metric: Any) -> Metric | str:
    """A metric's full name, or an object that can be stored."""
    if metric is mahalanobis:
        raise ValueError(
            "metric=rl.mahalanobis needs its matrix. Pass metric=rl.mahalanobis(cov), or "
            "metric='mahalanobis' for the covariance of the training rows."
        )
    name = metric.__name__ if metric is minkowski or metric is tangent else metric
    if isinstance(name, str) and name in _WITH_OPTIONS:
        raise ValueError(f"metric={name!r} needs its options. Pass metric={_WITH_OPTIONS[name]}.")
    if isinstance(metric, Metric):
        return metric
    if callable(metric):
        return FunctionMetric(metric)
    return checks.option("metric", metric, ("auto", *NAMED_POWERS, *_NEVER_SCALED))


def fit_space(metric: Metric | str, training: Rows, scale: bool) -> Space:
    """The metric, fitted to the training rows. "auto" is Gower if any predictor is a factor."""
    if metric == "auto" and any(column.is_factor for column in training.predictors):
        return GowerSpace(training, is_symmetric=True)
    metric = "euclidean" if metric == "auto" else metric
    incomplete = [column.name for column in training.predictors if np.isnan(column.values).any()]
    if incomplete and metric != "gower":
        raise ValueError(
            f"{incomplete[0]!r} has missing values, which na_action='pass' keeps, but only Gower "
            "distance can skip them. Pass metric='gower', or na_action='omit'."
        )
    if isinstance(metric, Metric):
        return metric.fit(training, scale)
    if metric in NAMED_POWERS:
        return Minkowski(NAMED_POWERS[metric]).fit(training, scale)
    return _NEVER_SCALED[metric](training)
