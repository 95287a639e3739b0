r"""The bandwidths of a conditional density.

Notes
-----
With the estimate that leaves out row i, likelihood cross-validation maximises

.. math:: \sum_i \log \hat f_{-i}(Y_i \mid X_i).

A regressor that says nothing about the response gets a large bandwidth, and so drops out.

References
----------
- Hall, P., Racine, J. S. and Li, Q. (2004). Cross-validation and the estimation of conditional
  probability densities. *Journal of the American Statistical Association*, 99, 1015-1026.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, cast

import numpy as np
from typing_extensions import override

from rlocal._engine.kernel_sums.direct import distance_moments
from rlocal._engine.kernel_sums.exact import log_total_weight
from rlocal._engine.kernel_sums.unique_points import Request
from rlocal._support.arrays import Floats, Ints
from rlocal.bandwidths.conditional_data import ConditionalData
from rlocal.bandwidths.criteria import Criterion
from rlocal.bandwidths.kernel_data import KernelData
from rlocal.bandwidths.likelihood_cv import (
    LEAST_LOG_DENSITY,
    DensityCrossValidation,
    is_at_limit,
    search_above,
    without_spikes,
)
from rlocal.bandwidths.product_selectors import minimise
from rlocal.bandwidths.sample_summary import SampleSummary
from rlocal.bandwidths.selector import Selection

_MOST_REFINEMENTS, _REFINEMENT = 3, 30
_MANY_TIES = 0.1
_FEW_ROWS = 300  # on more, the criterion seldom has rival optima that a jump would miss
_CUTOFF = 20.0  # a weight below exp(-20) of the largest cannot move an optimum


@dataclass(frozen=True)
class ConditionalCrossValidation(DensityCrossValidation):
    """The bandwidths with the best `criterion`. Copies of a row count once.

    A response's bandwidth is kept above its rounding. A regressor's need not be, as fitting each of
    its tied values apart is a proper estimate.
    """

    # The proportion of repeated values from which a response can have spikes.
    fewest_ties: ClassVar[float] = 0.0

    def criterion(self, data: ConditionalData) -> Criterion:
        """What it minimises."""
        return ConditionalLikelihood(data)

    @override
    def _search(self, data: KernelData) -> Selection:
        data = cast(ConditionalData, data)
        is_small = len(data.unique) <= _FEW_ROWS
        n_starts = self.n_starts or (None if is_small else min(len(data.kernels), 5))
        if data.bwtype != "fixed":
            return minimise(self.criterion(data), n_starts)
        numeric = data.order[: len(data.numeric)]
        ties = np.array([1 - np.unique(data.values[j]).size / data.n for j in numeric])

        # A response that is nearly determined needs finer bandwidths than its spread suggests.
        finer = data
        for _ in range(_MOST_REFINEMENTS):
            optimum = minimise(self.criterion(finer), n_starts)
            if not (cramped := numeric[is_at_limit(finer, optimum) & (ties < _MANY_TIES)].tolist()):
                break
            kernels = [
                replace(variable, unit=variable.unit / _REFINEMENT) if j in cramped else variable
                for j, variable in enumerate(finer.kernels)
            ]
            finer = ConditionalData(kernels, data.values, data.n_responses)

        can_spike = (numeric < data.n_responses) & (ties > self.fewest_ties)
        roundings = np.zeros(numeric.size)
        roundings[can_spike] = [SampleSummary(data.values[j]).rounding for j in numeric[can_spike]]
        above = partial(search_above, self.criterion(data), n_starts)
        return without_spikes(finer, optimum, roundings, above)


def left_out_request(data: KernelData) -> Request:
    """The total weight at each unique point, without one of its own rows."""
    request = Request.of_totals(data.unique, data.unique.columns.T.copy())
    return request._replace(own=np.arange(len(data.unique)))


class ConditionalLikelihood(Criterion):
    """Minus the mean log likelihood, with its gradient."""

    data: ConditionalData
    can_be_flat = False

    def __init__(self, data: ConditionalData) -> None:
        self.data = data
        self._joint, self._marginal = left_out_request(data), left_out_request(data.regressors)
        self._proportions = data.unique.counts / data.n

    def _log_peaks(self, precisions: Floats) -> Floats:
        pairs = zip(self.data.kernels, precisions[self.data.of_responses], strict=False)
        return np.array([variable.log_peak(precision) for variable, precision in pairs])

    def _logs(self, precisions: Floats, joint: Floats, marginal: Floats) -> Floats:
        """The log of f_{-i}(Y_i | X_i), from the logs of the total weights."""
        with np.errstate(invalid="ignore"):
            logs = joint - marginal[self.data.regressor_point] + self._log_peaks(precisions).sum()
        return np.fmax(logs, LEAST_LOG_DENSITY)

    @override
    def __call__(self, precisions: Floats) -> float:
        def log_totals(data: KernelData, own: Floats, request: Request) -> Floats:
            return log_total_weight(data.unique, data.product_kernel(own, request.queries), request)

        joint = log_totals(self.data, precisions, self._joint)
        of_regressors = precisions[self.data.of_regressors]
        marginal = log_totals(self.data.regressors, of_regressors, self._marginal)
        return -float(self._proportions @ self._logs(precisions, joint, marginal))

    @override
    def with_gradient(self, precisions: Floats) -> tuple[float, Floats]:
        def totals(data: KernelData, own: Floats, request: Request) -> tuple[Floats, Floats]:
            kernel = data.product_kernel(own, request.queries)
            log_scales, sums = distance_moments(data.unique, kernel, request, _CUTOFF)
            return log_scales + np.log(sums[:, -1]), sums[:, :-1] / sums[:, -1:]

        data = self.data
        joint, distances = totals(data, precisions, self._joint)
        marginal, others = totals(data.regressors, precisions[data.of_regressors], self._marginal)
        logs = self._logs(precisions, joint, marginal)
        weights = self._proportions * (logs > LEAST_LOG_DENSITY)

        # The log of a total weight falls with a precision by the mean distance in that variable.
        gradient = weights @ distances
        gradient[data.of_regressors] -= weights @ others[data.regressor_point]
        steps = 1e-5 * np.where(precisions > 0, precisions, 1)
        rises = self._log_peaks(precisions + steps) - self._log_peaks(precisions - steps)
        gradient[data.of_responses] -= weights.sum() * rises / (2 * steps[data.of_responses])
        return -float(self._proportions @ logs), gradient

    @override
    def of_rows(self, rows: Ints) -> Criterion:
        return ConditionalLikelihood(self.data.keeping(rows))

    @override
    def scale_at(self, value: float) -> float:
        return 1.0

    @override
    def objective(self, value: float) -> float:
        return -value * self.data.n
