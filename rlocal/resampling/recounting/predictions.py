"""A model's predictions as a statistic, with as few refits as the model allows."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, starmap
from typing import Any, cast

import numpy as np
from typing_extensions import override

from rlocal._support.arrays import Bools, Floats, Ints, blocks
from rlocal._support.messages import quietly
from rlocal.densities.conditional_models import Conditional, ConditionalDensityModel
from rlocal.densities.groups import DensityByGroup, GroupedDensityModel
from rlocal.densities.mixed_model import MixedDensity, MixedDensityModel
from rlocal.densities.model import DensitySpecification, KernelDensityModel
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.vectors import LARGEST
from rlocal.frames.rows import Rows
from rlocal.models.model import Model
from rlocal.models.protocols import LinearSmoother, PredictsLogDensities
from rlocal.neighbors.model import KnnClassifierFit, KnnMeanFit
from rlocal.neighbors.specification import Knn
from rlocal.random.stream import Stream
from rlocal.regression.kernel_model import KernelRegressionModel, ProductKernelRegression
from rlocal.regression.linear import Linear, LinearFit
from rlocal.regression.local_constant import LocalConstant, LocalConstantModel
from rlocal.resampling.index_matrices import BLOCK_CELLS
from rlocal.resampling.recounting import kernels
from rlocal.resampling.recounting.neighbours import of_neighbours
from rlocal.resampling.recounting.protocol import MOST_TERMS, Recount, Recountable
from rlocal.resampling.refitting import Predictor
from rlocal.resampling.regressions import of_fit
from rlocal.resampling.running import Runner, gathered
from rlocal.resampling.schemes import ResponseScheme, RowScheme, Scheme
from rlocal.resampling.statistic import OfFrame, Outcome, check_room

Batch = tuple[Floats, Callable[[], Floats]]  # replicates, and a way to refit the first

_RECOUNTED = {
    *(ProductKernelRegression, LocalConstant, Linear, Knn),
    *(DensitySpecification, MixedDensity, DensityByGroup, Conditional),
}
_FEWEST_AT_ONCE = 32
_NEARLY_CONSTANT = 1e-4  # a resample's variance, over its mean square about the data's median


def _repays(n: int, n_points: int, count: int) -> bool:
    """Whether a weight for each row and point beats `count` refits. Costs are rough nanoseconds."""
    terms = n * n_points
    return terms <= MOST_TERMS and terms * (40 + count / 10) < count * (7e5 + 300 * (n + n_points))


def recounted(model: Model, rows: Rows, count: int) -> Recount | None:
    """The model's quick way to the predictions of `count` refits, if it has one."""
    if isinstance(model, Recountable):
        return model.recounted(rows)
    settings: Any = model.tuned_specification
    if type(settings) not in _RECOUNTED:  # a subclass may fit in another way
        return None
    if type(settings) not in (Linear, Knn) and not _repays(len(model.frame), len(rows), count):
        return None
    refit = settings.fit(model.training_frame)
    if isinstance(refit, KernelRegressionModel):
        return kernels.of_regression(refit.estimator, rows)
    if isinstance(refit, LocalConstantModel):
        return kernels.of_window_means(refit, rows)
    if isinstance(refit, KernelDensityModel):
        return kernels.of_numeric_density(refit, rows)
    if isinstance(refit, MixedDensityModel):
        return kernels.of_density(refit.folded, rows)
    if isinstance(refit, GroupedDensityModel):
        return kernels.of_groups(refit, rows)
    if isinstance(refit, ConditionalDensityModel):
        return kernels.of_conditional_density(refit.estimator, rows)
    if isinstance(refit, LinearFit):
        return _of_linear_model(refit, rows)
    if isinstance(refit, KnnMeanFit | KnnClassifierFit):
        return of_neighbours(refit, settings, rows)
    return None


def _of_linear_model(fit: LinearFit, rows: Rows) -> Recount | None:
    if not fit.kept.all():
        return None
    model, x, offset = of_fit(fit), fit.design.model_matrix(rows), fit.design.offset(rows)

    @np.errstate(all="ignore")
    def recount(counts: Floats) -> tuple[Floats, Bools]:
        parts = (counts[part] for part in blocks(len(counts), model.batch_size))
        coefficients = np.concatenate(list(map(model.of_counts, parts)))
        means = fit.family.link.inverse(coefficients @ x.T + offset)
        values = np.dstack([1 - means, means]) if fit.classifies else means
        return values, np.isnan(coefficients).any(axis=1)

    return recount


class Predictions(OfFrame):
    """Those of refits with the tuning values held.

    Many come at once if the model is `Recountable`, or if a `LinearSmoother` gets new responses.
    One refit first shows that the shortcut holds, as it would not for a robust smoother.
    """

    def __init__(self, predictor: Predictor) -> None:
        model = predictor.model
        refitted = partial(predictor.refitted, model.tuned_specification)
        super().__init__(refitted, model.training_frame, predictor.original.size)
        self.predictor = predictor
        dates = [each if each.storage == "date" else None for each in self.frame.responses]
        if any(dates) and not isinstance(model, PredictsLogDensities):
            self.times = dates * len(predictor.rows)

    @override
    def run(self, scheme: Scheme, stream: Stream, runner: Runner) -> Outcome:
        from rlocal._engine.loops.threads import one_blas_thread

        check_room(scheme.count, self.size)
        start = stream.copy()
        if (batches := self._at_once(scheme, stream)) is not None:
            with one_blas_thread:  # the products are too small to share, and no digit may vary
                first, refit = next(batches)
                if _agree(first[0], refit()):
                    t = gathered(chain([first], (batch for batch, _ in batches)), scheme.count)
                    return Outcome(self.predictor.original.to_numpy().flatten(), t, self.names)
            stream.state = start.state
        return super().run(scheme, stream, runner)

    def _at_once(self, scheme: Scheme, stream: Stream) -> Iterator[Batch] | None:
        model, rows = self.predictor.model, self.predictor.rows
        usable = np.flatnonzero((abs(rows.matrix()) <= LARGEST).all(axis=1))
        skips_missing = ~np.isnan(np.delete(self.predictor.original.to_numpy(), usable, axis=0))
        if self.frame.learns or skips_missing.any() or not usable.size:
            return None
        rows = rows.select(usable)
        with quietly():
            if isinstance(scheme, RowScheme) and (recount := recounted(model, rows, scheme.count)):
                size = max(BLOCK_CELLS // max(self.n, 4 * self.size), _FEWEST_AT_ONCE)
                size = min(size, MOST_TERMS // max(self.n, self.size) + 1)
                batches = scheme.counted(stream, self.n, size)
                return starmap(partial(self._of_counts, recount, usable), batches)
            is_linear = isinstance(model, LinearSmoother) and self.size == len(self.predictor.rows)
            is_quick = is_linear and _repays(self.n, usable.size, scheme.count)
            if is_quick and isinstance(scheme, ResponseScheme):
                weights = cast(LinearSmoother, model).smoother_weights(rows)
                of_responses = partial(self._of_responses, scheme, weights, usable)
                return map(of_responses, scheme.response_matrices(stream))
        return None

    def _laid_out(self, values: Floats, usable: Ints) -> Floats:
        """By resample, row and column, with NaN at the rows that are not `usable`."""
        values = values.reshape(len(values), usable.size, -1)
        if usable.size == len(self.predictor.rows):
            return values
        of_all = np.full((len(values), *self.predictor.original.shape), np.nan)
        of_all[:, usable] = values
        return of_all

    def _of_responses(
        self, scheme: Scheme, weights: Floats, usable: Ints, responses: Floats
    ) -> Batch:
        t = self._laid_out(responses @ weights.T, usable).reshape(len(responses), -1)
        return t, partial(self.replicate, scheme, responses[0])

    def _of_counts(self, recount: Recount, usable: Ints, counts: Floats, drawn: Any) -> Batch:
        def refit(at: int) -> Floats:
            return self.of_rows(drawn[at].astype(np.int64))

        values, is_unsure = recount(counts)
        values = self._laid_out(values, usable)
        for new, seen in zip(self.predictor.rows.predictors, self.frame.predictors, strict=False):
            if new.kind == "nominal" and not self.predictor.model.knows_empty_levels:
                values[~_has_levels(counts, seen)[:, new.codes]] = np.nan
            elif new.kind == "numeric" and not seen.is_constant:
                is_unsure = is_unsure | _is_nearly_constant(counts, seen.values)
        t = values.reshape(len(counts), -1)
        for at in np.flatnonzero(is_unsure).tolist():
            t[at] = refit(at)
        return t, partial(refit, 0)


def _has_levels(counts: Floats, factor: Column) -> Bools:
    """Which levels each resample has."""
    has = np.zeros((len(counts), len(factor.levels)), bool)
    starts = (factor.counts.cumsum() - factor.counts)[is_used := factor.counts > 0]
    has[:, is_used] = np.add.reduceat(counts[:, factor.codes.argsort()], starts, axis=1) > 0
    return has


def _is_nearly_constant(counts: Floats, x: Floats) -> Bools:
    centred = x - np.median(x)
    sizes, sums, squares = (counts @ np.column_stack([np.ones(x.size), centred, centred**2])).T
    return sums**2 >= (1 - _NEARLY_CONSTANT) * squares * sizes


def _agree(first: Floats, second: Floats) -> bool:
    scale = abs(second[np.isfinite(second)]).max(initial=0)
    spread = np.ptp(second[np.isfinite(second)]) if scale else 0
    return np.allclose(first, second, 0, 1e-6 * spread + 1e-10 * scale, equal_nan=True)
