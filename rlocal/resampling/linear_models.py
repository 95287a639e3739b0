r"""The coefficients of a linear model or a GLM, for many resamples at once.

Notes
-----
A resample that takes row :math:`i` with the frequency :math:`f_i` is a fit with the weights
:math:`f_i w_i`. If it takes whole clusters :math:`g`, least squares needs only their
cross-products:

.. math:: \hat\beta^* = \Big(\sum_g f_g X_g^T W_g X_g\Big)^{-1} \sum_g f_g X_g^T W_g y_g.

If it keeps the rows and draws new responses, all the replicates are one matrix product.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from typing_extensions import override

from rlocal._support.arrays import Array, Bools, Floats, Ints, blocks, members_of
from rlocal.frames.clusters import Clusters
from rlocal.random.stream import Stream
from rlocal.regression.least_squares import (
    MOST_PRODUCT_CELLS,
    carefully,
    triangle_of,
)
from rlocal.regression.linear_arrays import LinearArrays
from rlocal.regression.reweighting import Convergence, reweighted
from rlocal.resampling.index_matrices import BLOCK_CELLS, batches_of, columns_of
from rlocal.resampling.running import Runner, gathered
from rlocal.resampling.schemes import CLUSTER, ROW, ResponseScheme, Scheme
from rlocal.resampling.statistic import Outcome, check_room
from rlocal.resampling.summaries import OfCounts

_MOST_THREADED_WORK = 2**24  # n p², beyond which BLAS has threads of its own


class LinearModel(OfCounts):
    """The coefficients of a fixed model matrix.

    A coefficient that a resample does not determine is missing. If that is the baseline level's
    doing, then so are all that are measured from it. All are missing if the fit has means that the
    family cannot have, such as a negative one for the Gamma.

    Attributes
    ----------
    x : ndarray
        The columns that are `kept`, as they are not aliased in the whole data.
    """

    def __init__(self, arrays: LinearArrays, convergence: Convergence = Convergence()) -> None:  # noqa: B008
        self.arrays, self.convergence = arrays, convergence
        self.n, self.names, self.family = len(arrays.y), arrays.names, arrays.family
        self.y, self.weights, self.offset = arrays.y, arrays.weights, arrays.offset
        self.kept, self.x = arrays.solver.kept, arrays.solver.x
        self.start: Floats | None = None  # a linear predictor from which a GLM's refits begin
        self._n_unconverged: list[int] = []

    @property
    def fitted(self) -> Floats:
        """The means of the fit to the whole data."""
        return self.means(self.solve(np.ones((1, self.n)))[0][0])

    @property
    def leverages(self) -> Floats:
        """Those of the least-squares fit."""
        return self.arrays.solver.leverages

    def solve(self, counts: Array) -> tuple[Floats, Bools]:
        """For each row of counts, a solution for the kept columns, and which of them are free."""
        weights = counts * self.weights
        if self.family is None:
            return self.arrays.solver.of_weights(weights, self.y - self.offset)
        fits = reweighted(self.arrays, weights, self.convergence, self.start)
        is_possible = ~np.isnan(fits.coefficients).any(axis=1)
        self._n_unconverged.append(int(np.sum(is_possible & (fits.is_separated | ~fits.converged))))
        return fits.coefficients, fits.is_free

    def means(self, coefficients: Floats) -> Floats:
        """The fit at every row, for each row of `solve`'s coefficients."""
        return self.arrays.means(coefficients)

    @override
    def run(self, scheme: Scheme, stream: Stream, runner: Runner) -> Outcome:
        self._n_unconverged.clear()
        if scheme.unit == ROW and self.x.size * self.x.shape[1] < _MOST_THREADED_WORK:
            outcome = super().run(scheme, stream, runner)
        else:
            check_room(scheme.count, len(self.names))
            t = gathered(self._replicates(scheme, stream), scheme.count)
            outcome = Outcome(self.of_counts(np.ones((1, self.n)))[0], t, self.names)
        if not self.n_unconverged:
            return outcome
        caution = (
            f"{self.n_unconverged} of the fits did not converge, as when a resample separates the "
            "classes. Their coefficients are arbitrarily large, which spoils the bias, the "
            "standard errors and the normal interval. Use percentile intervals, or a simpler model."
        )
        return outcome._replace(cautions=(caution,))

    @property
    def n_unconverged(self) -> int:
        """How many fits have not converged since `run` began."""
        return sum(self._n_unconverged)

    def _replicates(self, scheme: Scheme, stream: Stream) -> Iterator[Floats]:
        if scheme.unit == CLUSTER and (clusters := scheme.dependence.clusters):
            fits = ByCluster(self, clusters)
            draws = chain.from_iterable(map(columns_of, scheme.index_matrices(stream)))
            counts = (np.bincount(drawn, minlength=clusters.count) for drawn in draws)
            return map(fits.of_counts, batches_of(counts, fits.batch_size))
        if isinstance(scheme, ResponseScheme):
            return map(self.of_responses, scheme.response_matrices(stream))
        weights = (scheme.as_weights(resample, self.n) for resample in scheme.resamples(stream))
        return map(self.of_counts, batches_of(weights, self.batch_size))

    @property
    def batch_size(self) -> int:
        """How many resamples to fit at once."""
        return max(BLOCK_CELLS // max(self.n, self.x.shape[1] ** 2), 1)

    @override
    def of_rows(self, rows: Ints) -> Floats:
        return self.of_counts(np.bincount(rows, minlength=self.n)[None])[0]

    @override
    def replicate(self, scheme: Scheme, resample: Any) -> Floats:
        if isinstance(scheme, ResponseScheme):
            return self.of_responses(resample[None])[0]
        return self.of_counts(scheme.as_weights(resample, self.n)[None])[0]

    def solution(self, rows: Ints) -> Floats:
        """Coefficients that fit a resample, whether or not others would do as well."""
        counts = np.bincount(rows, minlength=self.n)[None]
        return np.where(self.kept, self.arrays.in_all_columns(self.solve(counts)[0])[0], 0)

    @override
    def of_counts(self, counts: Array) -> Floats:
        coefficients, is_free = self.solve(counts)
        return self.arrays.in_all_columns(np.where(is_free, np.nan, coefficients))

    def of_responses(self, responses: Floats) -> Floats:
        """The coefficients for each row of new responses."""
        if self.family is not None:
            raise ValueError(
                f"Residuals cannot be resampled for the {self.family.name} family, which they "
                "would take out of its range. Resample rows or clusters."
            )
        return self.arrays.in_all_columns(self.arrays.solver.of_responses(responses - self.offset))

    @override
    def jackknife(self, times: int) -> Floats:
        change, solver = times - 1, self.arrays.solver
        divisors = 1 + change * self.leverages
        # A divisor near 0 is that of a row which alone determines a coefficient.
        is_direct = (divisors >= 1e-6) & (self.family is None)
        values = np.empty((self.n, len(self.names)))
        if is_direct.any():
            residuals = (change * self.weights * (self.y - self.fitted))[is_direct]
            moves = (residuals / divisors[is_direct])[:, None] * solver.basis[is_direct]
            values[is_direct] = self.arrays.in_all_columns(
                solver.coefficients + moves @ solver.from_basis
            )
        if (others := np.flatnonzero(~is_direct)).size:
            values[others] = _each_in_turn(self, others, self.n, times)
        return values

    @override
    def cluster_jackknife(self, clusters: Clusters, times: int) -> Floats:
        """The same for each cluster."""
        return ByCluster(self, clusters).jackknife(times)


class ByCluster:
    """A model's coefficients from a count for each cluster."""

    def __init__(self, model: LinearModel, clusters: Clusters) -> None:
        self.model, self.clusters = model, clusters
        cells = model.x.shape[1] ** 2
        is_few = clusters.count * cells <= MOST_PRODUCT_CELLS and clusters.count < model.n
        self._is_reduced = (
            model.family is None and is_few and not model.arrays.solver.absorbs_levels
        )
        self.batch_size = model.batch_size
        if self._is_reduced:
            self.batch_size = max(BLOCK_CELLS // max(clusters.count, cells), 1)

    @cached_property
    def _cross_products(self) -> Floats:
        """For each cluster, those of the basis with itself and, last, with the residuals."""
        model, solver = self.model, self.model.arrays.solver
        residuals = model.y - model.means(solver.coefficients)
        both = np.column_stack([solver.basis, residuals]) * np.sqrt(model.weights)[:, None]
        parts = (both[rows] for rows in members_of(self.clusters.codes))
        return np.array([part[:, :-1].T @ part for part in parts])

    @cached_property
    def _triangles(self) -> tuple[Floats, Ints]:
        """A few rows for each cluster with the same cross-products as its own, and their labels."""
        model = self.model
        both = np.column_stack([model.x, model.y - model.offset]) * np.sqrt(model.weights)[:, None]
        parts = [both[rows] for rows in members_of(self.clusters.codes)]
        parts = [triangle_of(part) if len(part) > both.shape[1] else part for part in parts]
        return np.concatenate(parts), np.repeat(range(len(parts)), list(map(len, parts)))

    def of_counts(self, counts: Array) -> Floats:
        """A row of coefficients for each row of counts, or of any weights."""
        if not self._is_reduced:
            return self.model.of_counts(counts[:, self.clusters.codes])
        solver = self.model.arrays.solver
        sums = np.tensordot(counts, self._cross_products, 1)
        moves, unsolved = solver.of_normal_equations(sums[:, :, :-1], sums[:, :, -1])
        coefficients = solver.coefficients + moves
        for at in np.flatnonzero(unsolved):
            rows, labels = self._triangles
            solution, is_free = carefully(rows[:, :-1], rows[:, -1], 1.0 * counts[at, labels])
            coefficients[at] = np.where(is_free, np.nan, solution)
        return self.model.arrays.in_all_columns(coefficients)

    def jackknife(self, times: int) -> Floats:
        """The coefficients when each cluster in turn is taken 0 or 2 `times`."""
        size = self.clusters.count
        if size == self.model.n:
            return self.model.jackknife(times)[self.clusters.order]
        return _each_in_turn(self, np.arange(size), size, times)


def _each_in_turn(model: LinearModel | ByCluster, units: Ints, size: int, times: int) -> Floats:
    """The coefficients with each of some `units`, among `size`, taken so many `times`."""
    parts = blocks(units.size, model.batch_size)
    counts = (np.where(np.arange(size) == units[part, None], times, 1) for part in parts)
    return gathered(map(model.of_counts, counts), units.size)
