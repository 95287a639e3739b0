r"""Resampling a regression's errors, while its predictors stay as they are.

Notes
-----
A fit has the means :math:`\hat y_i`, the weights :math:`w_i` and the residuals :math:`e_i`. A
resample has the responses

.. math:: y^*_i = \hat y_i + r^*_i / \sqrt{w_i}.

Residuals are smaller than errors, as the fit leans towards each row by its leverage :math:`h_i`.
The **residual** bootstrap draws :math:`r^*_i` from all of the centred
:math:`\sqrt{w_j} \, e_j / \sqrt{1 - h_j}`, which supposes that they have one distribution.

The **wild** bootstrap takes :math:`r^*_i = v_i \sqrt{w_i} \, e_i / (1 - h_i)`, with a random
:math:`v_i` of mean 0 and variance 1, so each row keeps its own variance. The rows of a cluster
:math:`g` share one :math:`v`, which multiplies :math:`(I - H_{gg})^{-1} \sqrt{w_g} \, e_g` for the
hat matrix :math:`H`. Both are the errors of a fit without that row or cluster, so the replicates
have about the jackknife's variance. Smaller corrections cover too seldom if clusters are unequal.

References
----------
- Davison, A. C. and Hinkley, D. V. (1997). Bootstrap Methods and Their Application, chapter 6.
  Cambridge University Press.
- Wu, C. F. J. (1986). Jackknife, bootstrap and other resampling methods in regression analysis.
  Annals of Statistics, 14, 1261-1295.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from typing_extensions import override

from rlocal._support.arrays import Array, Floats, Ints, blocks
from rlocal.frames.clusters import Clusters
from rlocal.random.multipliers import draw_multipliers
from rlocal.random.stream import Stream
from rlocal.regression.least_squares import LeastSquares
from rlocal.resampling.index_matrices import BLOCK_CELLS, column_blocks
from rlocal.resampling.schemes import Dependence, ResponseScheme, RowScheme

_FITTED_EXACTLY = 1e-9  # one less a leverage
_PROBED_ROWS = 4000
_LEAST_LEFT = 0.2  # of the errors' variance, in the residuals


class Errors(NamedTuple):
    """A fit's means, and its estimated errors times `roots`, the square roots of its weights."""

    fitted: Floats
    values: Floats
    roots: Floats

    def responses(self, errors: Floats) -> Floats:
        """The means plus each row of `errors`. A row of the data with no weight gets none."""
        return self.fitted + errors / np.where(self.roots > 0, self.roots, np.inf)


def least_squares_errors(
    solver: LeastSquares,
    y: Floats,
    fitted: Floats,
    clusters: Clusters | None = None,
    power: float = 0.5,
) -> Errors:
    """Those of a linear model. `power` is that of one less the leverage."""

    def inflation(leverages: Floats) -> Floats:
        return np.where(1 - leverages > _FITTED_EXACTLY, 1 - leverages, np.inf) ** -power

    x, weights = solver.x, solver.weights
    if np.count_nonzero(weights) <= x.shape[1]:
        raise ValueError(
            f"The model has a coefficient for each of its {x.shape[1]} rows, so it leaves no "
            "residuals to resample. Fit fewer terms."
        )
    roots = np.sqrt(weights)
    residuals = roots * (y - fitted)
    if solver.absorbs_levels:
        basis = solver.basis * roots[:, None]
    else:
        basis = np.linalg.qr(x * roots[:, None])[0]
    if clusters is None:
        return Errors(fitted, residuals * inflation(np.square(basis).sum(axis=1)), roots)
    for size in np.unique(clusters.sizes):
        rows = clusters.order[clusters.starts[clusters.sizes == size, None] + np.arange(size)]
        directions, lengths, _ = np.linalg.svd(basis[rows], full_matrices=False)
        parts = np.einsum("gik,gi->gk", directions, residuals[rows])
        residuals[rows] += np.einsum("gik,gk->gi", directions, parts * (inflation(lengths**2) - 1))
    return Errors(fitted, residuals, roots)


def smoother_errors(smooth: Callable[[Floats], Floats], y: Floats) -> Errors:
    """Those of any regression, where `smooth` gives the fit to some responses at their own rows.

    It need have no hat matrix. The residuals are enlarged by as much as it shrinks added noise.
    """
    fitted = smooth(y)
    residuals = y - fitted
    probes = -(-_PROBED_ROWS // max(y.size, 200))
    signs = draw_multipliers("rademacher", Stream.from_seed(1, False), probes, y.size)
    spread = residuals.std() or 1.0
    if not np.median(abs(smooth(y + spread) - fitted - spread)) < spread / 2:
        raise ValueError(
            "The fit has no residuals, as it is not the response's level at each of its rows. A "
            "derivative is not. Resample the rows with sim='ordinary'."
        )
    absorbed = np.array([smooth(y + spread * each) - fitted for each in signs]) / spread
    left = np.square(signs - absorbed).mean()
    if not left > _LEAST_LEFT:
        raise ValueError(
            "The fit all but passes through its own rows, so its residuals say too little of the "
            "errors. Smooth more, or resample the rows with sim='ordinary'."
        )
    return Errors(fitted, residuals / np.sqrt(left), np.ones(y.size))


@dataclass(frozen=True, eq=False)
class ErrorScheme(ResponseScheme):
    """Each resample is the fit plus some errors. A subclass writes `error_matrices`."""

    errors: Errors

    @abstractmethod
    def error_matrices(self, stream: Stream) -> Iterator[Floats]:
        """The errors, with a row for each of a few resamples."""

    @override
    def response_matrices(self, stream: Stream) -> Iterator[Floats]:
        return map(self.errors.responses, self.error_matrices(stream))

    @override
    def resamples(self, stream: Stream) -> Iterator[Floats]:
        return chain.from_iterable(self.response_matrices(stream))


@dataclass(frozen=True, eq=False)
class Residuals(ErrorScheme):
    """Each row gets the error of the row that `draws` puts in its place."""

    draws: RowScheme

    @property
    @override
    def title(self) -> str:
        return f"{'Stratified residual' if self.strata.are_several else 'Residual'} bootstrap"

    @property
    @override
    def details(self) -> str:
        return self.draws.details

    @property
    @override
    def dependence(self) -> Dependence:
        return self.draws.dependence

    @override
    def index_matrices(self, stream: Stream) -> Iterator[Array]:
        return self.draws.index_matrices(stream)

    @override
    def error_matrices(self, stream: Stream) -> Iterator[Floats]:
        centred = self.errors.values - self.draws.strata.means(self.errors.values)
        return (
            centred[matrix[:, part].T]
            for matrix in self.index_matrices(stream)
            for part in column_blocks(matrix, self.strata.n)
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Wild(ErrorScheme):
    """Each row keeps its error, times a multiplier of its own or of its cluster or block."""

    multipliers: str = "rademacher"
    shared: Dependence

    @property
    @override
    def title(self) -> str:
        clusters, block = self.shared
        return f"Wild {'cluster ' if clusters else 'block ' if block else ''}bootstrap"

    @property
    @override
    def details(self) -> str:
        clusters, block = self.shared
        units = str(clusters) if clusters else f"blocks of {block:g} rows" if block else "the rows"
        return f"{self.multipliers.title()} multipliers for {units}"

    @property
    @override
    def dependence(self) -> Dependence:
        return self.shared

    @cached_property
    def units(self) -> Ints:
        """The number of each row's multiplier."""
        clusters, block = self.shared
        return clusters.codes if clusters else np.arange(self.strata.n) // int(block or 1)

    def multiplier_matrices(self, stream: Stream, size: int) -> Iterator[Floats]:
        """The multipliers, with a row for each of `size` resamples."""
        n_units = int(self.units.max()) + 1
        for part in blocks(self.count, size):
            yield draw_multipliers(self.multipliers, stream, part.stop - part.start, n_units)

    @override
    def error_matrices(self, stream: Stream) -> Iterator[Floats]:
        size = BLOCK_CELLS // self.strata.n
        # They are too many to hold, so the stream is moved past them and a copy draws them again.
        start = stream.copy()
        for _ in self.multiplier_matrices(stream, size):
            pass
        matrices = self.multiplier_matrices(start, size)
        return (each[:, self.units] * self.errors.values for each in matrices)
