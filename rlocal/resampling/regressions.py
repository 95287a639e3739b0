"""Regression coefficients as a statistic, from a formula or a fit."""

from typing import Any

from rlocal.frames.formula.design import without_unused_levels
from rlocal.frames.formula.frame import FormulaFrame
from rlocal.regression.families import Family, read_family
from rlocal.regression.linear import Linear, LinearFit
from rlocal.regression.linear_arrays import unless_least_squares
from rlocal.resampling.linear_models import LinearModel


def of_formula(frame: FormulaFrame, family: Any) -> LinearModel:
    """The linear model, or the GLM of that family."""
    return of_fit(Linear(as_family(family)).fit(without_unused_levels(frame)))


def of_fit(fit: LinearFit) -> LinearModel:
    """The same model as a fit's."""
    return LinearModel(fit.arrays, fit.convergence)


def as_family(family: Any) -> Family | None:
    """Read ``family=``. None is least squares."""
    return None if family is None else unless_least_squares(read_family(family))
