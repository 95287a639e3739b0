"""The specification of k-NN, which makes the models of `model.py`."""

from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.kernel_function import KernelFunction
from rlocal.distances.choice import fit_space
from rlocal.distances.space import Metric
from rlocal.frames.frame import ModelFrame
from rlocal.losses.choice import fit_loss
from rlocal.models.case_weights import (
    class_prior,
    class_totals,
    one_row_per_case,
    refuse_sampling_weights,
    row_weights,
)
from rlocal.models.model import Specification
from rlocal.neighbors.k_nearest import (
    NeighbourDirection,
    NeighbourMean,
    NeighbourVote,
    neighbour_rule,
)
from rlocal.neighbors.model import (
    KnnClassifierFit,
    KnnFit,
    KnnMeanFit,
    KnnPositionFit,
    KnnRegressorFit,
)
from rlocal.neighbors.neighbourhoods import IndexOptions
from rlocal.neighbors.tuning import SizeChoice
from rlocal.neighbors.weighting import NeighbourKernel, as_kernel

_MODELS: dict[type, type[KnnFit]] = {
    NeighbourVote: KnnClassifierFit,
    NeighbourMean: KnnMeanFit,
    NeighbourDirection: KnnPositionFit,
}


@dataclass(frozen=True, eq=False)
class Knn(Specification):
    """k-NN with the settings of `knn`. Without a single k or a radius, leave-one-out chooses k."""

    k: Any = None
    radius: float | timedelta | None = None
    metric: Metric | str = "auto"
    scale: bool = True
    loss: Any = None
    kernel: str | KernelFunction = "rectangular"
    index: str = "auto"
    recall: float = 0.95
    prior: Any = None

    @override
    def fit(self, frame: ModelFrame) -> KnnFit:
        frame = one_row_per_case(frame)
        space = fit_space(self.metric, frame, checks.flag("scale", self.scale))
        loss, responses = fit_loss(self.loss, frame.responses)
        frame = replace(frame, responses=responses)
        choice = SizeChoice.checked(self.k, self._radius(frame), len(frame))
        options = IndexOptions.checked(space, self.index, self.recall, choice.largest)
        rule = neighbour_rule(
            x=space.coordinates(frame),
            y=np.column_stack([column.values for column in responses]),
            loss=loss,
            kernel=NeighbourKernel(as_kernel(self.kernel), len(frame.predictors)),
            options=options,
            labels=responses[0].levels,
            weights=self._row_weights(frame),
        )
        k, curve = choice.choose(rule, frame)
        model = _MODELS.get(type(rule), KnnRegressorFit)
        return model(frame, k, choice.radius, rule, curve, specification=self)

    def _radius(self, frame: ModelFrame) -> Any:
        if not isinstance(self.radius, timedelta | np.timedelta64):
            return self.radius
        if self.scale or not all(column.is_time for column in frame.predictors):
            raise ValueError(
                f"radius={self.radius} is a length of time, so the predictors must all be dates or "
                "durations, with scale=False. Otherwise give a number."
            )
        return pd.Timedelta(self.radius) / pd.Timedelta(days=1)

    def _row_weights(self, frame: ModelFrame) -> Floats | None:
        response = frame.responses[0]
        if not response.is_factor:
            if self.prior is not None:
                raise ValueError(
                    f"prior is for classes, but {response.name!r} is numeric. Leave it out, or fit "
                    f"factor({response.name})."
                )
            refuse_sampling_weights(frame, "k-NN regression")
        if self.prior is None:
            return frame.weights
        prior = class_prior(self.prior, response, class_totals(frame))
        return row_weights(response.codes, frame.weights, prior)
