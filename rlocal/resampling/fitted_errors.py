"""Where the schemes for errors and for blocks meet a fit: its residuals, and its replicates."""

from dataclasses import replace
from typing import Any, cast

import numpy as np
from typing_extensions import override

from rlocal._support.arrays import Floats
from rlocal._support.messages import quietly
from rlocal.frames.clusters import Clusters
from rlocal.models.model import Model
from rlocal.models.protocols import PredictsMeans
from rlocal.random.stream import Stream, drawing_from
from rlocal.regression.linear import LinearFit
from rlocal.resampling.bootstrap import Replicates, bootstrap
from rlocal.resampling.error_resampling import (
    Errors,
    ErrorScheme,
    Wild,
    least_squares_errors,
    smoother_errors,
)
from rlocal.resampling.index_matrices import BLOCK_CELLS
from rlocal.resampling.influence import repeatably
from rlocal.resampling.linear_models import LinearModel
from rlocal.resampling.regressions import of_fit
from rlocal.resampling.running import Runner, gathered
from rlocal.resampling.schemes import Scheme
from rlocal.resampling.statistic import Outcome, Statistic, check_room


def errors_of(
    statistic: Statistic, fit: Any, clusters: Clusters | None = None, power: float = 0.5
) -> Errors:
    """The means and errors of the regression that a statistic refits."""
    linear = _linear_model(statistic, fit)
    if linear and linear.family is None:
        return least_squares_errors(linear.arrays.solver, linear.y, linear.fitted, clusters, power)
    if linear or not _is_regression(fit):
        raise ValueError(
            "sim='residual' and sim='wild' add errors to a fit's means, which needs least-squares "
            "coefficients, or one of rlocal's regressions of one numeric response. For this "
            "model, resample the rows with sim='ordinary', and cluster= or block= if need be."
        )
    cases = fit.as_cases()
    frame = cases.training_frame

    def smooth(y: Floats) -> Floats:
        with quietly(), drawing_from(Stream.from_seed(1, False)):
            return np.ravel(
                cases.tuned_specification.fit(frame.with_response(y)).predict_mean(frame)
            )

    return smoother_errors(smooth, frame.response.values)


def bootstrap_model(
    statistic: Statistic, scheme: Scheme, stream: Stream, n_jobs: int
) -> Replicates:
    """The replicates of a model's coefficients or predictions, under any scheme."""
    if isinstance(statistic, LinearModel):
        if isinstance(scheme, Wild):
            statistic = _WildLeastSquares(statistic.arrays)
        return bootstrap(statistic, scheme, stream, n_jobs)
    replicates = bootstrap(statistic, scheme, stream, n_jobs)
    if not isinstance(scheme, ErrorScheme):
        return replicates
    # A refit to a smoother's own means smooths them again, which would double its bias.
    with repeatably(replicates):
        without_errors = statistic.replicate(scheme, scheme.errors.fitted)
    return replace(replicates, t=replicates.t + (replicates.t0 - without_errors))


class _WildLeastSquares(LinearModel):
    """The coefficients are linear in the multipliers, so a cluster's size costs nothing."""

    @override
    def run(self, scheme: Scheme, stream: Stream, runner: Runner) -> Outcome:
        wild, solver = cast(Wild, scheme), self.arrays.solver
        check_room(wild.count, len(self.names))
        scores = wild.errors.roots * wild.errors.values
        sums = np.column_stack([np.bincount(wild.units, scores * each) for each in solver.basis.T])
        effects = sums @ solver.from_basis
        multipliers = wild.multiplier_matrices(stream, BLOCK_CELLS // len(effects))
        moves = gathered((each @ effects for each in multipliers), wild.count)
        t0, t = map(self.arrays.in_all_columns, (solver.coefficients, solver.coefficients + moves))
        return Outcome(t0, t, self.names)


def series_of(statistic: Statistic, fit: Any) -> Floats:
    """The columns whose autocorrelation the blocks must keep.

    These are each row's effects on a linear model's coefficients, another regression's residuals,
    or else the variables themselves.
    """
    if linear := _linear_model(statistic, fit):
        residuals = linear.weights * (linear.y - linear.fitted)
        return residuals[:, None] * (linear.arrays.solver.basis @ linear.arrays.solver.from_basis)
    if not isinstance(fit, Model):
        return np.asarray(getattr(fit, "resid", fit.model.endog), float)
    frame = fit.as_cases().training_frame
    if _is_regression(fit):
        with quietly(), drawing_from(Stream.from_seed(1, False)):
            return np.nan_to_num(
                frame.response.values - np.ravel(cast(Any, fit).predict_mean(frame))
            )
    columns = [column.values for column in (*frame.responses, *frame.predictors)]
    return np.column_stack([np.nan_to_num(each - np.nanmean(each)) for each in columns])


def _linear_model(statistic: Statistic, fit: Any) -> LinearModel | None:
    if isinstance(statistic, LinearModel):
        return statistic
    return of_fit(fit) if isinstance(fit, LinearFit) else None


def _is_regression(fit: Any) -> bool:
    if not (isinstance(fit, Model) and isinstance(fit, PredictsMeans)) or fit.classifies:
        return False
    responses = fit.training_frame.responses
    return len(responses) == 1 and not responses[0].is_factor
