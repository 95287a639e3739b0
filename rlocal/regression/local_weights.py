"""A kernel regression's weights, and the sums of their squares that give its variance."""

from dataclasses import dataclass, replace

import numpy as np

from rlocal._engine.kernel_sums.exact import kernel_moments
from rlocal._engine.kernel_sums.unique_points import ProductKernel, Request
from rlocal._support.arrays import Bools, Floats, Ints, blocks
from rlocal.bandwidths.kernel_data import RegressionData
from rlocal.regression.local_sums import ALL_WEIGHTS, LocalSums, kernel_weights

BLOCK_CELLS = 2**21
_CANCELLED = 1e-5  # a sum over the sum of its terms' sizes, below which it has lost too many digits


@dataclass(frozen=True, eq=False)
class LocalWeights:
    """At each query, row i has the weight K_i / sum K, times a linear function of X_i.

    The function's `coefficients` are those of `LocalFit.weight_coefficients`.
    """

    data: RegressionData
    kernel: ProductKernel
    request: Request
    sums: LocalSums
    coefficients: Floats

    def of_unique_points(self, at: Ints | slice = slice(None)) -> Floats:
        """The weight of one row at each unique point, with a row for each query or those `at`.

        Under sampling weights, it is that of a unit of weight.
        """
        at = np.arange(len(self.coefficients))[at]
        coefficients, origins = self.coefficients[at], self.sums.moments.origins[at]
        factors = coefficients[:, :1]
        for j, x in enumerate(self._regressors):
            factors = factors + coefficients[:, [j + 1]] * (x - origins[:, [j]])
        weights = kernel_weights(self.data, self.kernel.only(at), self.request.only(at))
        counts = self._counts(at)
        return weights * factors / np.where(counts > 0, counts, 1)

    def variances(self, of_rows: Floats) -> Floats:
        """The sum of l_i² v_i at each query, from the v of a row at each unique point."""
        variances, is_inexact = self._from_moments(of_rows)
        again = np.flatnonzero(is_inexact)
        for block in blocks(again.size, BLOCK_CELLS // of_rows.size):
            at = again[block]
            variances[at] = (self.of_unique_points(at) ** 2 * self._counts(at)) @ of_rows
        return variances

    def _from_moments(self, of_rows: Floats) -> tuple[Floats, Bools]:
        """The same as a quadratic form in moments under the squared kernel, which is far quicker.

        Also returns where it cannot be relied on.
        """
        unique, kernel, first = self.data.unique, self.kernel, self.sums.moments
        masses, p = unique.counts * of_rows, len(self._regressors)
        is_inexact = self.sums.is_empty.copy()
        if kernel.inverse_widths is not None:
            masses = masses * kernel.inverse_widths.prod(axis=0)
            is_inexact |= self.request.own >= 0
        pairs = np.column_stack(np.triu_indices(p + 1))
        request = self.request._replace(features=self._regressors, pairs=pairs)
        squared = kernel.squared(unique.n_numeric)
        moments = kernel_moments(replace(unique, counts=masses), squared, request, ALL_WEIGHTS)

        form = self.coefficients[:, : p + 1].copy()
        form[:, 0] += (form[:, 1:] * (moments.origins - first.origins[:, :p])).sum(axis=1)
        a, b = pairs.T
        with np.errstate(over="ignore", invalid="ignore"):
            terms = np.where(a == b, 1, 2) * form[:, a] * moments.sums * form[:, b]
            total = terms.sum(axis=1)
            scale = np.exp(moments.log_scales - 2 * first.log_scales) / first.sums[:, 0] ** 2
            variances = total * scale
        is_inexact |= ~(total >= _CANCELLED * abs(terms).sum(axis=1)) | ~np.isfinite(variances)
        return variances, is_inexact

    @property
    def _regressors(self) -> Floats:
        """The unique points' values of those that have a slope."""
        return self.request.features[:-1]

    def _counts(self, at: Ints) -> Floats:
        """How many rows each unique point has, once any are left out."""
        counts, own = self.data.unique.counts, self.request.own[at, None]
        return counts - (np.arange(counts.size) == own) if (own >= 0).any() else counts
