r"""Cross-validating a density whose rows have sampling weights.

Notes
-----
With weights :math:`w_i` that sum to 1, each mean over the rows in `likelihood_cv` is a weighted
one, and a row is left out whole:

.. math:: \hat f_{-i}(X_i) = \frac{\sum_{k \ne i} w_k K(X_i, X_k)}{1 - w_i}.
"""

from dataclasses import dataclass
from typing import cast

import numpy as np
from typing_extensions import override

from rlocal._engine.kernel_sums.exact import log_total_weight
from rlocal._engine.kernel_sums.unique_points import ProductKernel, Request
from rlocal._support.arrays import Floats
from rlocal.bandwidths.kernel_data import KernelData
from rlocal.bandwidths.likelihood_cv import DensityCriterion, DensityCrossValidation
from rlocal.bandwidths.weighted_rows import MOST_SUBTRACTED, has_one_row, without_own_points


def density_criterion(data: KernelData, method: str) -> DensityCriterion:
    """The criterion that suits the data's weights, or their lack."""
    return (DensityCriterion if data.weights is None else WeightedDensityCriterion)(data, method)


@dataclass(frozen=True)
class WeightedDensityCrossValidation(DensityCrossValidation):
    """The same search, by the `WeightedDensityCriterion`."""

    @override
    def _criterion(self, data: KernelData) -> DensityCriterion:
        return WeightedDensityCriterion(data, self.method)


class WeightedDensityCriterion(DensityCriterion):
    """Tied rows may differ in weight, so each row has a left-out density of its own."""

    def __init__(self, data: KernelData, method: str) -> None:
        super().__init__(data, method)
        self._weights = cast(Floats, data.weights)
        self._total = float(self._weights.sum())
        self._proportions = data.unique.counts / self._total
        self._shares = self._weights / self._total
        self._others = self.at_points._replace(
            own=np.where(has_one_row(data), self._others.own, -1)
        )

    @override
    def _left_out(self, kernel: ProductKernel) -> Floats:
        unique = self.data.unique
        log_totals, own = (
            log_total_weight(unique, kernel, self.at_points),
            self.at_points.own.copy(),
        )
        is_large = unique.counts > MOST_SUBTRACTED * np.exp(log_totals)
        if (at := np.flatnonzero(is_large & (self._others.own >= 0))).size:
            without = without_own_points(kernel, self.at_points, at, self._others.own)
            log_totals[at], own[at] = log_total_weight(unique, *without), at
        return self._by_row(kernel, log_totals, self.at_points._replace(own=own))[0]

    @override
    def _left_out_and_distances(self, kernel: ProductKernel) -> tuple[Floats, Floats]:
        log_totals, distances = self.totals_and_distances(kernel, self._others)
        logs, rest = self._by_row(kernel, log_totals, self._others)
        return logs, distances[self.data.point_of] / rest[:, None]

    def _by_row(
        self, kernel: ProductKernel, log_totals: Floats, request: Request
    ) -> tuple[Floats, Floats]:
        """Each row's log f_{-i}, and the share of its point's total that is not its own."""
        logs, rest = log_totals[self.data.point_of], np.ones(self.data.n)
        is_in = request.own[self.data.point_of] < 0
        rest[is_in] -= self._weights[is_in] * np.exp(-logs[is_in])
        rest, others = (each.clip(np.finfo(float).eps) for each in (rest, 1 - self._shares))
        return logs + np.log(rest / others / self._total) + self.data.log_peak(kernel), rest
