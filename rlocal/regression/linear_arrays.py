"""A linear model's formula as arrays: its model matrix, response, weights and offset."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from rlocal._support.arrays import Floats
from rlocal._support.frozen import Frozen
from rlocal._support.messages import SampleError
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.levels import label_text
from rlocal.frames.columns.vectors import numeric
from rlocal.frames.formula.design import Design
from rlocal.frames.frame import ModelFrame
from rlocal.regression.families import GAUSSIAN, Binomial, Family
from rlocal.regression.least_squares import NEARLY_ALIASED, LeastSquares

Frame = TypeVar("Frame", bound=ModelFrame)


@dataclass(frozen=True, eq=False, repr=False)
class LinearArrays(Frozen):
    """What a linear model or a GLM is fitted to.

    Attributes
    ----------
    x : ndarray
        The model matrix, with the intercept and any aliased columns. `names` has one for each.
    y : ndarray
        The response. For the binomial family it is a proportion, and the trials are in `weights`.
    family : Family or None
        None for least squares.
    """

    x: Floats
    y: Floats
    names: list[str]
    family: Family | None
    weights: Floats
    offset: Floats

    @classmethod
    def of(cls, frame: ModelFrame, design: Design, family: Family | None) -> "LinearArrays":
        """For a frame that has passed through `with_one_response`."""
        y = frame.response.values
        if family is not None and not (is_valid := family.allows_response(y)).all():
            raise ValueError(
                f"{frame.response.name!r} contains {y[is_valid.argmin()]:g}, which the "
                f"{family.title} family cannot give. Choose another family."
            )
        weights = frame.weights
        if weights is None:
            weights = np.ones(len(y))
        elif not weights.any():
            raise SampleError("Every row has a weight of zero, or no trials. Give some that count.")
        try:
            x, offset = design.model_matrix(frame), design.offset(frame)
        except MemoryError:
            raise ValueError(
                f"A model matrix of {len(y):,} rows and {len(design.coefficient_names):,} columns "
                "does not fit in memory. Merge the levels of the largest factors."
            ) from None
        return cls(x, y, design.coefficient_names, unless_least_squares(family), weights, offset)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "solver"}

    @cached_property
    def solver(self) -> LeastSquares:
        """The least-squares fit, which also settles which columns are aliased."""
        tolerance = NEARLY_ALIASED if self.family is None else 0
        return LeastSquares(self.x, self.y - self.offset, self.weights, tolerance)

    def in_all_columns(self, of_kept: Floats) -> Floats:
        """Coefficients, along the last axis, with NaN for the aliased columns."""
        if of_kept.shape[-1] == len(self.names):
            return of_kept.copy()
        coefficients = np.full((*of_kept.shape[:-1], len(self.names)), np.nan)
        coefficients[..., self.solver.kept] = of_kept
        return coefficients

    def means(self, coefficients: Floats) -> Floats:
        """The fit at every row, for the kept columns' coefficients, or for each row of them."""
        linear = coefficients @ self.solver.x.T + self.offset
        if self.family is None:
            return linear
        with np.errstate(all="ignore"):
            return self.family.link.inverse(linear)


def unless_least_squares(family: Family | None) -> Family | None:
    """The family, if it needs more than one least-squares fit."""
    return None if family == GAUSSIAN else family


def with_one_response(frame: Frame, family: Family | None) -> Frame:
    """The frame with a numeric response, or for the binomial family two classes or a proportion.

    The first class is a failure and any other a success. With ``cbind(successes, failures)``, the
    trials multiply the weights.
    """
    if not isinstance(family, Binomial):
        numeric(frame.response)
        return frame
    if len(frame.responses) == 2:
        successes, failures = (numeric(column).values for column in frame.responses)
        for column in frame.responses:
            if (least := column.values.min()) < 0:
                raise ValueError(
                    f"{column.name!r} contains {least:g}. Give the counts of successes and of "
                    "failures, as in 'cbind(dead, n - dead) ~ dose'."
                )
        trials = successes + failures
        proportions = successes / np.where(trials, trials, 1)
        response = Column(f"Proportion of {frame.responses[0].name}", "numeric", proportions)
        weights = trials if frame.weights is None else trials * frame.weights
        return replace(frame, responses=(response,), weights=weights)
    response = frame.response
    if len(response.levels) > 2:
        response = response.without_unused_levels()
    if response.is_factor and len(response.levels) != 2:
        first = label_text(response.levels[0])
        response = Column(
            response.name, "nominal", 1.0 * (response.codes > 0), "text", (first, f"not {first}")
        )
    return replace(frame, responses=(response,))


def with_classes(frame: Frame, family: Family | None) -> Frame:
    """The same, and a binomial response of zeros and ones becomes two classes.

    This is for the user's rows only: a fold of proportions may hold nothing else by chance.
    """
    is_single = len(frame.responses) == 1
    frame = with_one_response(frame, family)
    response = frame.response
    is_of_numbers = isinstance(family, Binomial) and is_single and not response.is_factor
    if is_of_numbers and np.isin(response.values, (0, 1)).all():
        return replace(frame, responses=(replace(response, kind="nominal", levels=(0, 1)),))
    return frame
