r"""Linear and generalised linear models.

Notes
-----
The coefficients have the covariance :math:`\hat\phi (X^T W X)^{-1}`, with the weights of the last
step of the fit. The dispersion :math:`\hat\phi` is 1 for the binomial and Poisson families, and
otherwise the sum of the squared Pearson residuals over their degrees of freedom. The linear
predictor at a new row :math:`x` has the variance :math:`\hat\phi x^T (X^T W X)^{-1} x`.

References
----------
- McCullagh, P. and Nelder, J. A. (1989). Generalized Linear Models, 2nd edition. Chapman and Hall.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeVar, cast

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support.arrays import Bools, Floats, Ints, read_only
from rlocal.frames.columns.levels import label_index
from rlocal.frames.formula.design import Design
from rlocal.frames.formula.frame import FormulaFrame
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models import predictions
from rlocal.models.model import Regressor, Specification
from rlocal.regression.families import GAUSSIAN, Family
from rlocal.regression.least_squares import LeastSquares
from rlocal.regression.linear_arrays import LinearArrays, with_one_response
from rlocal.regression.reweighting import Convergence, Reweighted, check_possible, reweighted

Fit = TypeVar("Fit", bound="LinearFit")


@dataclass(frozen=True)
class Linear(Specification):
    """Least squares, or with a `family` maximum likelihood."""

    family: Family | None = None
    convergence: Convergence = Convergence()  # noqa: RUF009

    @override
    def fit(self, frame: ModelFrame) -> "LinearFit":
        return self.fit_as(LinearFit, frame)

    def fit_as(
        self, kind: type[Fit], frame: ModelFrame, start: Floats | None = None, **fields: Any
    ) -> Fit:
        """The fit as a subclass with further `fields`. `start` is a first linear predictor."""
        frame = with_one_response(frame, self.family)
        design = Design(cast(FormulaFrame, frame).blueprint)
        arrays = LinearArrays.of(frame, design, self.family)
        steps = None
        if self.family is None:
            estimate = arrays.solver.coefficients
        else:
            steps = reweighted(arrays, arrays.weights[None], self.convergence, start)
            estimate = steps.coefficients[0]
            check_possible(estimate, self.family, f"The fit of {frame.formula!r}")
        return kind(frame, design, arrays, estimate, steps, specification=self, **fields)


@dataclass(frozen=True, eq=False, repr=False)
class LinearFit(Regressor):
    """A fitted linear model or GLM.

    Attributes
    ----------
    arrays : LinearArrays
        The model matrix, the response, the weights and the offset.
    estimate : ndarray
        The coefficients of the columns that are `kept`.
    steps : Reweighted or None
        How the iterations ended, if there were any.
    """

    design: Design
    arrays: LinearArrays
    estimate: Floats
    steps: Reweighted | None

    @property
    def family(self) -> Family:
        """The distribution and the link."""
        return self.arrays.family or GAUSSIAN

    @property
    def convergence(self) -> Convergence:
        """When its iterations stop."""
        return cast(Linear, self.specification).convergence

    def refitted(self, frame: ModelFrame, rows: Ints) -> Self:
        """The same kind of fit to a `frame` that has some of its `rows`."""
        return cast(Linear, self.specification).fit_as(type(self), frame)

    @property
    def kept(self) -> Bools:
        """Which columns of the model matrix are not aliased."""
        return read_only(self.arrays.solver.kept)

    @property
    def coefficients(self) -> pd.Series:
        """By name, with NaN for those that are aliased."""
        values = self.arrays.in_all_columns(self.estimate)
        return pd.Series(values, label_index(tuple(self.arrays.names)), copy=False)

    @property
    def rank(self) -> int:
        """The number of coefficients that are not aliased."""
        return self.estimate.size

    @property
    def nobs(self) -> int:
        """The number of rows with a positive weight."""
        return int(np.count_nonzero(self.arrays.weights))

    @property
    def df_residual(self) -> int:
        """The residual degrees of freedom."""
        return self.nobs - self.rank

    @property
    def linear_predictor(self) -> Floats:
        """At the training rows, with the offset."""
        return self.arrays.solver.x @ self.estimate + self.arrays.offset

    @property
    def means(self) -> Floats:
        """The fit at the training rows."""
        return self.arrays.means(self.estimate)

    @property
    def deviance(self) -> float:
        """For least squares, the weighted sum of the squared residuals."""
        return self.deviance_at(self.means)

    def deviance_at(self, means: Floats) -> float:
        """The deviance of any means."""
        counts = self.arrays.weights > 0
        with np.errstate(all="ignore"):
            deviances = self.family.deviances(self.arrays.y[counts], means[counts])
        return float(self.arrays.weights[counts] @ deviances)

    @property
    def sigma(self) -> float:
        """The root of the dispersion. For least squares it is the residual standard error."""
        return self.dispersion**0.5

    @property
    def working_weights(self) -> Floats:
        """The weights of the last least-squares fit."""
        return self.arrays.weights if self.steps is None else read_only(self.steps.weights[0])

    @property
    def working_residuals(self) -> Floats:
        """The residuals on the scale of the link."""
        return (self.arrays.y - self.means) / self.family.link.slope(self.linear_predictor)

    @property
    def pearson_residuals(self) -> Floats:
        """The residuals over their standard deviations, at a dispersion of 1."""
        means, weights = self.means, self.arrays.weights
        return (self.arrays.y - means) * np.sqrt(weights / abs(self.family.variance(means)))

    @property
    def deviance_residuals(self) -> Floats:
        """The signed roots of the rows' deviances."""
        y, means = self.arrays.y, self.means
        deviances = self.arrays.weights * self.family.deviances(y, means)
        return np.sign(y - means) * np.sqrt(deviances.clip(min=0))

    def aic_with(self, trials: Floats) -> float:
        """Akaike's criterion. Only the binomial family reads `trials`."""
        if self.family.is_quasi:
            return np.nan
        counts = self.arrays.weights > 0
        parts = (self.arrays.y, self.means, self.arrays.weights, trials)
        with np.errstate(all="ignore"):
            log_likelihood = self.family.log_likelihood(*(each[counts] for each in parts))
        return float(2 * (self.rank + self.family.estimates_dispersion - log_likelihood))

    @property
    def dispersion(self) -> float:
        """The variance of a response of unit weight, over the variance function."""
        if not self.family.estimates_dispersion:
            return 1.0
        counts = self.working_weights > 0
        pearson = self.working_weights[counts] @ self.working_residuals[counts] ** 2
        return float(pearson / self.df_residual) if self.df_residual else np.nan

    @cached_property
    def _root(self) -> Floats:
        """A matrix whose square, ``root.T @ root``, is the covariance at a dispersion of 1."""
        solver: LeastSquares = self.arrays.solver
        if self.arrays.family is None:
            return read_only(solver.from_basis)
        triangle = solver.triangle_under(self.working_weights)
        return read_only(np.linalg.inv(triangle).T)

    def _unit_variances(self, x: Floats) -> Floats:
        return np.square(x @ self._root.T).sum(axis=1)

    @property
    def leverages(self) -> Floats:
        """The weight of each training row's response in its own fit."""
        whitened = self.arrays.solver.times(self._root.T)
        return self.working_weights * np.einsum("ij,ij->i", whitened, whitened)

    @property
    def standard_errors(self) -> Floats:
        """Those of the coefficients, with NaN for the aliased."""
        variances = self.dispersion * np.square(self._root).sum(axis=0)
        return self.arrays.in_all_columns(np.sqrt(variances))

    def vcov(self) -> pd.DataFrame:
        """The covariance matrix of the coefficients, with NaN for those that are aliased."""
        spread = self.arrays.in_all_columns
        covariance = spread(spread(self.dispersion * self._root.T @ self._root).T)
        return pd.DataFrame(covariance, self.arrays.names, self.arrays.names)

    def undetermined(self, x: Floats) -> Bools:
        """Which rows of a model matrix break a relation that aliases the training columns."""
        if self.kept.all():
            return np.zeros(len(x), bool)
        aliased = self.arrays.x[:, ~self.kept]
        relations = self.arrays.solver.of_responses(aliased.T).T
        kept, others = x[:, self.kept], x[:, ~self.kept]
        sizes = abs(kept) @ abs(relations) + abs(others) + aliased.std(axis=0)
        return (abs(others - kept @ relations) > 1e-6 * sizes).any(axis=1)

    def predict_link(self, rows: Rows) -> Floats:
        """The linear predictor. It is NaN where the training rows do not determine it."""
        x = self.design.model_matrix(rows)
        linear = x[:, self.kept] @ self.estimate + self.design.offset(rows)
        return np.where(self.undetermined(x) | rows.missing(), np.nan, linear)

    def link_errors(self, rows: Rows) -> Floats:
        """The standard errors of `predict_link`."""
        x = self.design.model_matrix(rows)
        errors = np.sqrt(self.dispersion * self._unit_variances(x[:, self.kept]))
        return np.where(self.undetermined(x) | rows.missing(), np.nan, errors)

    def quantiles(self, tails: Floats) -> Floats:
        """Those of an estimate's standardised error: t, or normal if the dispersion is known."""
        from scipy import special

        if self.family.estimates_dispersion:
            return special.stdtrit(self.df_residual, tails)
        return special.ndtri(tails)

    def confidence_limits(self, rows: Rows, tails: Floats, is_on_link: bool) -> Floats:
        """Lower and upper limits for the linear predictor, or the means that those give.

        An end that no possible mean has becomes the edge of those that are possible.
        """
        linear, link = self.predict_link(rows), self.family.link
        ends = linear + np.outer(self.quantiles(tails), self.link_errors(rows))
        if is_on_link:
            return ends
        with np.errstate(all="ignore"):
            means = link.inverse(np.where(link.slope(linear) > 0, ends, ends[::-1]))
            is_ordered = (means - link.inverse(linear)) * [[-1], [1]] >= 0
        is_kept = (self.family.allows_mean(means) & is_ordered) | np.isnan(ends)
        return np.where(is_kept, means, np.array(self.family.limits)[:, None])

    @override
    def predict_mean(self, rows: Rows) -> Floats:
        with np.errstate(all="ignore"):
            return self.family.link.inverse(self.predict_link(rows))

    @property
    @override
    def classifies(self) -> bool:
        """Whether the response is two classes, as which `cv` then judges it."""
        return self.frame.response.is_factor and self.family.limits == (0, 1)

    def predict_probabilities(self, rows: Rows) -> Floats:
        """Those of a failure and of a success."""
        success = self.predict_mean(rows)
        return np.column_stack([1 - success, success])

    def predict_codes(self, rows: Rows) -> Ints:
        """The position of the likelier class, or -1."""
        return predictions.likeliest(self.frame.response, self.predict_probabilities(rows))
