r"""The covariance of regression coefficients, by resampling clusters.

Notes
-----
It is the covariance of the replicates :math:`\hat\beta^*`. The **pairs** bootstrap draws whole
clusters, and the **fractional** one gives each an exponential weight. The **residual** bootstrap
gives each cluster the residuals :math:`e_h` of one that is drawn. The **wild** one multiplies its
own by a random :math:`v_g`, which needs no refit:

.. math:: \hat\beta^* = \hat\beta + (X^T W X)^{-1} \sum_g v_g X_g^T W_g e_g.

The **jackknife** leaves out each of the :math:`G` clusters, and gives
:math:`\frac{G - 1}{G} \sum_g (\hat\beta_{-g} - \bar\beta)(\hat\beta_{-g} - \bar\beta)^T`. With two
ways of clustering, the covariance is :math:`V_1 + V_2 - V_{12}`, where the last clusters by both.

The order of the draws is part of each method, as it fixes the replicates that a seed gives.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from rlocal._support.arrays import Array, Floats, Ints, blocks
from rlocal.frames.clusters import Clusters
from rlocal.frames.columns.levels import label_order, label_text
from rlocal.random.stream import Stream
from rlocal.resampling.index_matrices import BLOCK_CELLS
from rlocal.resampling.linear_models import ByCluster, LinearModel
from rlocal.resampling.running import gathered

Draw = Callable[
    [int, int], Floats
]  # a row for each of some replicates, and a column for each cluster


@dataclass
class ClusterReplicates:
    """A model's coefficients on `count` resamples of its clusters, by each method."""

    model: LinearModel
    clusters: Clusters
    count: int
    lost_a_contrast: bool = False  # whether a resample left a column undetermined, but not empty

    @cached_property
    def _fits(self) -> ByCluster:
        return ByCluster(self.model, self.clusters)

    @cached_property
    def _appearance(self) -> Ints:
        """The clusters, in the order of their first rows."""
        return pd.unique(self.clusters.codes)

    def _batches(self, replicates: Callable[[int], Floats], size: int) -> Floats:
        parts = blocks(self.count, size)
        return gathered((replicates(part.stop - part.start) for part in parts), self.count)

    def _of_counts(self, counts: Array) -> Floats:
        t = self._fits.of_counts(counts)
        if (is_free := np.isnan(t[:, self.model.kept])).any():
            is_present = counts @ self.clusters.sums(abs(self.model.x)) > 0
            self.lost_a_contrast |= bool((is_free & is_present).any())
        return t

    def pairs(self, stream: Stream) -> Floats:
        """Whole clusters, with replacement."""
        size = self.clusters.count

        def replicates(count: int) -> Floats:
            cells = stream.indices(size, count * size) + size * np.arange(count).repeat(size)
            return self._of_counts(np.bincount(cells, minlength=cells.size).reshape(count, size))

        return self._batches(replicates, self._fits.batch_size)

    def fractional(self, exponentials: Draw) -> Floats:
        """A weight for each cluster, with the mean 1."""
        model, family = self.model, self.model.family
        starts_afresh = model.start is None

        def replicates(count: int) -> Floats:
            draws = exponentials(count, self.clusters.count)[:, self._appearance.argsort()]
            weights = draws / draws.mean(axis=1, keepdims=True)
            if family is not None and family.limits == (0, 1) and starts_afresh:
                prior = weights[:, self.clusters.codes] * model.weights
                model.start = family.link.of(family.start(model.y, prior))
            return self._fits.of_counts(weights)

        t = self._batches(replicates, self._fits.batch_size)
        model.start = None if starts_afresh else model.start
        return t

    def wild(self, multipliers: Draw) -> Floats:
        """A multiplier for each cluster's residuals."""
        model, solver = self.model, self.model.arrays.solver
        scores = solver.basis * (model.weights * (model.y - model.fitted))[:, None]
        moves = self.clusters.sums(scores)[self._appearance] @ solver.from_basis
        t = self._batches(
            lambda count: multipliers(count, len(moves)) @ moves, BLOCK_CELLS // len(moves)
        )
        return model.arrays.in_all_columns(solver.coefficients + t)

    def residual(self, stream: Stream) -> Floats:
        """Each cluster gets another's residuals, row for row, so all must be of one size."""
        model, clusters, fitted = self.model, self.clusters, self.model.fitted
        residuals = (model.y - fitted)[clusters.order].reshape(clusters.count, -1)
        places = clusters.rows_of(self._appearance).argsort()

        def replicates(count: int) -> Floats:
            drawn = residuals[stream.indices(clusters.count, count * clusters.count)]
            return model.of_responses(fitted + drawn.reshape(count, -1)[:, places])

        return self._batches(replicates, BLOCK_CELLS // model.n)

    def jackknife(self) -> Floats:
        """Without each cluster in turn."""
        t = self._fits.jackknife(0)
        if (lacking := np.flatnonzero(np.isnan(t[:, self.model.kept]).any(axis=1))).size:
            self._of_counts(np.arange(self.clusters.count) != lacking[:100, None])
        return t


def pairwise_covariance(t: Floats) -> Floats:
    """Each entry is from the replicates that have both values."""
    return pd.DataFrame(t).cov().to_numpy()


def jackknife_covariance(t: Floats, centre: Floats | None) -> Floats:
    """About the replicates' mean, or a given `centre`. It is NaN for a value that one lacks."""
    deviations = t - (t.mean(axis=0) if centre is None else centre)
    return (len(t) - 1) / len(t) * deviations.T @ deviations


def signed_clusterings(ways: Sequence[Clusters]) -> Iterator[tuple[int, Clusters]]:
    """Each way of clustering and each intersection, with its sign in their covariances' sum."""
    for size in range(1, len(ways) + 1):
        for chosen in combinations(ways, size):
            yield (1 if size % 2 else -1), (chosen[0] if size == 1 else _intersection(chosen))


def _intersection(ways: Sequence[Clusters]) -> Clusters:
    codes = np.zeros_like(ways[0].codes)
    for way in ways:
        _, firsts, codes = np.unique(codes * way.count + way.codes, True, True)
    parts = (np.array(list(map(label_text, way.labels)), object)[way.codes[firsts]] for way in ways)
    labels = list(map("_".join, zip(*parts, strict=True)))
    order = label_order(labels)
    return Clusters(order.argsort()[codes], tuple(labels[at] for at in order))


def nearest_semidefinite(covariance: Floats) -> Floats:
    """With its negative eigenvalues set to 0. Rows of missing values stay."""
    known = np.ix_(*[~np.isnan(covariance.diagonal())] * 2)
    sizes, directions = np.linalg.eigh(covariance[known])
    fixed = covariance.copy()
    if sizes.min(initial=0) < 0:
        fixed[known] = directions * sizes.clip(min=0) @ directions.T
    return fixed
