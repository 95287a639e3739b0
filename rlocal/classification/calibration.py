r"""Bandwidths at which a kernel discriminant's probabilities mean what they say.

Notes
-----
A bandwidth that suits a density is too narrow for Bayes' rule: with many predictors, the nearest
row all but decides, and the rule is surer than it should be. So class k's bandwidths become

.. math:: c \, h_{kj}^{1 - t} \, \bar h_j^t,

where :math:`\bar h_j` is the geometric mean over the classes, weighted by their sizes. The scale
:math:`c`, the pooling :math:`t` and one bandwidth for the factors minimise the leave-one-out log
loss, :math:`-\sum_i \log \hat P_{-i}(y_i \mid x_i)`. Copies of a row are left out with it.
Each class's rows count in proportion to its prior.

Large data are thinned for the search, and :math:`c` is carried over at the rate
:math:`n^{-1/(d + 4)}`.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache

import numpy as np

from rlocal._engine.copies import copy_labels
from rlocal._support.arrays import Array, Floats, first_least
from rlocal.densities.kernel_density import KernelDensity

_MOST_ROWS, _MOST_PAIRS = 2000, 10**6
_SCALE_STEP, _SCALES = 2**0.25, range(-4, 13)  # from a half to 8
_POOLINGS = (0.0, 0.5, 1.0)
_FACTOR_PRECISIONS = (np.inf, 3.0, 2.0, 1.4, 1.0, 0.7, 0.45, 0.25)
_LEAST_PROBABILITY = 0.02  # so that one mislabelled row cannot set the bandwidths
_INERTIA = 0.01  # the loss of each step, which holds the bandwidths where the data are indifferent


def calibrated(
    densities: Sequence[KernelDensity], prior: Floats | None = None
) -> list[KernelDensity]:
    """Each class's density with its new bandwidths. The `prior` is by default their proportions."""
    if len(densities) < 2 or max(each.data.n for each in densities) < 2:
        return list(densities)
    loss = _LeaveOneOutLoss(densities, prior)
    n_poolings = len(_POOLINGS) if loss.n_numeric else 1
    scales = _SCALES if loss.n_numeric else range(1)
    has_factors = loss.n_numeric < densities[0].bandwidths.size
    smoothings = range(len(_FACTOR_PRECISIONS) if has_factors else 1)

    @cache
    def penalised(pooling: int, scale: int, smoothing: int) -> float:
        value = loss(_POOLINGS[pooling], _SCALE_STEP**scale, _FACTOR_PRECISIONS[smoothing])
        return value + _INERTIA * (pooling + abs(scale) + smoothing)

    candidates = []
    scale = smoothing = 0
    for pooling in range(n_poolings):
        before = None
        while before != (before := (scale, smoothing)):
            scale = _descend(lambda s: penalised(pooling, s, smoothing), scale, scales)  # noqa: B023
            smoothing = _descend(lambda s: penalised(pooling, scale, s), smoothing, smoothings)  # noqa: B023
        candidates.append((pooling, scale, smoothing))
    pooling, scale, smoothing = candidates[
        first_least(np.array([penalised(*c) for c in candidates]))
    ]
    widths = _SCALE_STEP**scale * loss.widths(_POOLINGS[pooling])
    of_factors = loss.factor_precisions(_FACTOR_PRECISIONS[smoothing])
    results = []
    for density, own, precision in zip(densities, widths, of_factors, strict=True):
        data = density.data
        bandwidths = data.bandwidths(np.full(data.order.size, precision))
        bandwidths[data.order[: own.size]] = own
        results.append(KernelDensity(data, bandwidths))
    return results


def _descend(f: Callable[[int], float], at: int, allowed: range) -> int:
    """A local minimum, reached by single steps."""
    while True:
        near = [each for each in (at, at + 1, at - 1) if each in allowed]
        if (best := near[first_least(np.array([f(each) for each in near]))]) == at:
            return at
        at = best


class _LeaveOneOutLoss:
    """The distances from some rows to the others are kept, so a scale costs one exponential.

    Kernels are summed within each cell of a class and the factors, whatever their smoothing.
    """

    def __init__(self, densities: Sequence[KernelDensity], prior: Floats | None = None) -> None:
        data = densities[0].data
        q = self.n_numeric = len(data.numeric)
        self._factors = data.in_order[q:]
        sizes = self._sizes = np.array([each.data.n for each in densities])
        self._log_widths = np.log([each.bandwidths[data.order[:q]] for each in densities])
        fewest = max(_MOST_ROWS // (4 * sizes.size), 2)
        counts = np.ceil(sizes * _MOST_ROWS / sizes.sum()).clip(fewest).clip(max=sizes).astype(int)
        points = np.vstack(list(map(_thinned, densities, counts)))
        self._widening = (sizes.sum() / len(points)) ** (1 / (q + 4))
        classes = np.arange(sizes.size).repeat(counts)

        labels = copy_labels([classes * 1.0, *points.T])
        labels = np.arange(len(points)) if labels is None else labels
        n_others = counts[classes] - np.bincount(labels)[labels]
        judged = np.flatnonzero(n_others)
        judged = judged[:: -(-max(judged.size, 1) * len(points) // _MOST_PAIRS)]
        self._own = np.arange(judged.size), classes[judged]
        expected = sizes if prior is None else prior.clip(1e-12) * sizes.sum()
        self._weights = (expected / counts)[classes[judged]]
        self._weights *= judged.size / max(self._weights.sum(), 1)
        self._log_priors = np.tile(np.log(expected / counts), (judged.size, 1))
        self._log_priors[self._own] += np.log(counts[classes] / n_others.clip(1))[judged]
        self._queries = points[judged, :q]

        keys = np.column_stack([classes, points[:, q:]])
        cells, cell_of, sizes = np.unique(keys, return_inverse=True, return_counts=True, axis=0)
        order = cell_of.ravel().argsort(kind="stable")
        self._cell_sizes, self._cell_classes = sizes, cells[:, 0].astype(int)
        self._cell_starts = sizes.cumsum() - sizes
        self._class_starts = np.unique(self._cell_classes, return_index=True)[1]
        self._points = np.split(points[order, :q], counts.cumsum()[:-1])
        self._left_out = np.nonzero(labels[judged, None] == labels[order])
        self._steps = np.zeros((judged.size, len(cells)))
        for kernel, own, x in zip(self._factors, points.T[q:], cells.T[1:], strict=True):
            steps = abs(own[judged, None] - x)
            self._steps += steps if kernel.kind == "ordered" else steps > 0
        self._distances = lru_cache(1)(self._squared_distances)
        self._log_sums = lru_cache(4)(self._log_sums_by_cell)

    def widths(self, pooling: float) -> Floats:
        """The numeric bandwidths before they are scaled, with a row for each class."""
        common = self._sizes @ self._log_widths / self._sizes.sum()
        return np.exp((1 - pooling) * self._log_widths + pooling * common)

    def factor_precisions(self, most: float) -> Floats:
        """For each class. The least smoothing is that which adds 1 to each level's count."""
        return np.minimum(np.log1p(self._sizes), most)

    def _squared_distances(self, pooling: float) -> tuple[Floats, Array]:
        """That to the nearest point of each cell, and how much farther each point is."""
        from scipy.spatial.distance import cdist

        pairs = zip(self._points, self._widening * self.widths(pooling), strict=True)
        distances = np.hstack([cdist(self._queries / h, x / h, "sqeuclidean") for x, h in pairs])
        distances[self._left_out] = np.inf
        nearest = np.minimum.reduceat(distances, self._cell_starts, axis=1)
        distances -= np.where(nearest < np.inf, nearest, 0).repeat(self._cell_sizes, axis=1)
        # Single precision is twice as fast, and ample for a choice among steps.
        return nearest, distances.clip(max=1e30, out=distances).astype(np.float32)

    def _log_sums_by_cell(self, pooling: float, scale: float) -> Floats:
        (nearest, excess), rate = self._distances(pooling), -0.5 / scale**2
        logs = np.maximum(excess * np.float32(rate), np.float32(-60))
        sums = np.add.reduceat(np.exp(logs, out=logs), self._cell_starts, axis=1)
        return rate * nearest + np.log(sums)

    def __call__(self, pooling: float, scale: float, most_precision: float) -> float:
        if not self._weights.size:
            return 0.0
        logs = self._log_sums(pooling, scale).copy()
        log_peaks = -np.log(self.widths(pooling)).sum(axis=1)
        if self._factors:
            precisions = self.factor_precisions(most_precision)
            logs -= self._steps * precisions[self._cell_classes]
            log_peaks += [sum(kernel.log_peak(p) for kernel in self._factors) for p in precisions]
        logs -= logs.max(axis=1, keepdims=True)
        sums = np.add.reduceat(
            np.exp(logs.clip(-700, out=logs), out=logs), self._class_starts, axis=1
        )
        joint = np.log(sums) + log_peaks + self._log_priors
        joint = np.exp(joint - joint.max(axis=1, keepdims=True))
        return -float(
            self._weights @ np.log(joint[self._own] / joint.sum(axis=1) + _LEAST_PROBABILITY)
        )


def _thinned(density: KernelDensity, count: int) -> Floats:
    """Some of a class's rows, evenly spread whatever their order, as the engine's coordinates."""
    data = density.data
    keys = sum(x / (np.ptp(x) or 1) * np.cos(j) for j, x in enumerate(data.values))
    rows = np.argsort(keys)[(2 * np.arange(count) + 1) * data.n // (2 * count)]
    return data.coordinates([x[rows] for x in data.values])
