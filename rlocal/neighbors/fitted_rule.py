"""A k-NN rule at its chosen size, and its leave-one-out errors."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats, Ints, read_only
from rlocal.frames.frame import ModelFrame
from rlocal.losses.mean_loss import MeanLoss
from rlocal.neighbors.honest_error import nested_predictions
from rlocal.neighbors.k_nearest import (
    NeighbourRule,
)
from rlocal.neighbors.leave_one_out import (
    ErrorCurve,
    error_curve,
    left_out_predictions,
)
from rlocal.neighbors.neighbourhoods import NeighbourhoodSize
from rlocal.neighbors.tuning import copies_in
from rlocal.regression.banded_plots import PlotsBands

_MOST_NEIGHBOURS_IN_SUMMARY = 1_500_000  # beyond this, ten more fits would keep the reader waiting


@dataclass(frozen=True, eq=False, repr=False)
class FittedRule(PlotsBands):
    """The part of a `KnnFit` that judges it. Its fields are described there."""

    k: int | None
    radius: float | None
    rule: NeighbourRule
    tuning_curve: ErrorCurve | None
    parent: "FittedRule | None" = field(default=None, kw_only=True)

    @property
    def size(self) -> NeighbourhoodSize:
        """Its k or radius."""
        return NeighbourhoodSize.of(self.k, self.radius)

    @cached_property
    def error_curve(self) -> ErrorCurve:
        """The curve that k was chosen from, or else the error at its own size."""
        if self.parent:
            return ErrorCurve(self.size.ks, np.full(1, np.nan), np.full(1, np.nan), np.zeros(1))
        return self.tuning_curve or error_curve(self.left_out_rule, self.size)

    @cached_property
    def copies(self) -> Ints | None:
        """A label that each row shares with its copies, if it has more than chance would give."""
        labels = copies_in(self.frame, self.rule.search)
        return None if labels is None else read_only(labels)

    @cached_property
    def left_out_rule(self) -> NeighbourRule:
        """The rule that predicts each row without it or its copies."""
        return self.rule.apart_from_copies(self.copies)

    @property
    def chose_k(self) -> bool:
        """Whether it had several values of k to choose from."""
        return self.tuning_curve is not None and self.tuning_curve.k.size > 1

    @cached_property
    def held_out_values(self) -> Floats:
        """Each row's prediction from the others, at a k that was chosen without it."""
        if not self.chose_k:
            return read_only(left_out_predictions(self.left_out_rule, self.size))
        at_k = cache(lambda k: left_out_predictions(self.left_out_rule, NeighbourhoodSize.of(k)))
        specification: Any = self.specification

        def predict(training: ModelFrame, held_out: Ints) -> Floats:
            ks = specification.k
            ks = None if ks is None else [min(k, len(training)) for k in ks]
            return at_k(replace(specification, k=ks).fit(training).k)[held_out]

        return read_only(nested_predictions(self.frame, self.copies, predict))

    def quick_held_out_values(self) -> tuple[Floats, str]:
        """The same if that is quick, and otherwise at its own k; and how a summary names them."""
        if not self.chose_k:
            return self.held_out_values, "leave-one-out"
        if len(self.frame) * self.error_curve.k[-1] <= _MOST_NEIGHBOURS_IN_SUMMARY:
            return self.held_out_values, "leave-one-out, with k chosen without the row"
        method = "leave-one-out, a little low as it chose k; .error allows for that"
        return left_out_predictions(self.left_out_rule, self.size), method

    @property
    def error(self) -> float:
        """The mean loss to expect on new rows, which is computed when it is first read.

        It is the leave-one-out error. If k was chosen, each row is predicted with a k that was
        chosen without it, which takes ten more fits. It is missing after editing or condensing:
        use `cv` then.
        """
        if self.parent:
            return np.nan
        losses = self.rule.loss.score(self.rule.y, self.held_out_values)
        return MeanLoss.of(losses, weights=self.rule.weights).error

    @property
    def cv(self) -> pd.DataFrame:
        """The leave-one-out error and its standard error, for each k or for the radius.

        They are missing after editing or condensing, which choose rows by their classes.
        """
        curve = self.error_curve
        size = {"k": curve.k} if self.k else {"radius": [self.radius]}
        return pd.DataFrame(size | {"error": curve.error, "se": curve.se})
