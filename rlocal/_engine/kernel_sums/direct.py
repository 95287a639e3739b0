"""Kernel sums over every point that carries weight, threaded over the queries."""

from typing import Any, NamedTuple

import numpy as np

from rlocal._engine.kernel_sums.profiles import profile_moments, profile_weights
from rlocal._engine.kernel_sums.unique_points import (
    Moments,
    ProductKernel,
    Request,
    UniquePoints,
    padded,
)
from rlocal._support.arrays import Floats, Ints

_KIND_CODES = {"numeric": 0, "nominal": 1, "ordered": 2}
NEGLIGIBLE = 44.0  # a million weights of exp(-44) cannot move a sum by 1e-13
_MOST_KEPT_POINTS = 1500


class KeptWeights(NamedTuple):
    """Room for the weights of `direct_moments`, which `distance_moments` then reuses."""

    weights: Floats
    windows: Ints

    @classmethod
    def for_all(cls, points: UniquePoints) -> "KeptWeights":
        """With each point as a query. There is none unless they are few."""
        n = len(points) if len(points) <= _MOST_KEPT_POINTS else 0
        return cls(np.empty((n, points.padded[1].size)), np.empty((n, 2), np.int64))


_NOTHING_KEPT = KeptWeights(np.empty((0, 0)), np.empty((0, 2), np.int64))


def _weighting(points: UniquePoints, kernel: ProductKernel, cutoff: float) -> Any:
    from rlocal._engine.loops.kernel_moments import Weighting

    kinds = np.array([_KIND_CODES[kind] for kind in points.kinds])
    given = kernel.polynomials or [()] * kinds.size
    n_terms = np.array([len(terms) for terms in given])
    polynomials = np.zeros((kinds.size, n_terms.max()))
    polynomials[np.arange(n_terms.max()) < n_terms[:, None]] = np.concatenate(given)
    inverse_widths = (
        np.empty((0, 0)) if kernel.inverse_widths is None else padded(kernel.inverse_widths)
    )
    cutoff = cutoff if points.is_sorted else np.inf  # there is no window along the first variable
    return Weighting(*points.padded, kinds, polynomials, n_terms, inverse_widths, cutoff)


def direct_moments(
    points: UniquePoints,
    kernel: ProductKernel,
    request: Request,
    cutoff: float = NEGLIGIBLE,
    kept: KeptWeights = _NOTHING_KEPT,
) -> Moments:
    """The requested sums, skipping only weights under exp(-cutoff) of the largest."""
    from rlocal._engine.loops import kernel_moments, threads
    from rlocal._engine.loops.lanes import WIDTH

    if kernel.has_profiles:
        return profile_moments(points, kernel, request)
    weighting = _weighting(points, kernel, cutoff)
    n = len(request.queries)
    log_scales = np.zeros(n)
    origins = np.empty((n, len(request.features)))
    sums = np.empty((n, len(request.pairs)))
    features = padded(request.features)

    def add_up(block: slice) -> None:
        kernel_moments.moments(
            weighting,
            features,
            request.pairs,
            request.queries[block],
            np.atleast_2d(kernel.only(block).precisions),
            request.own[block],
            work=np.empty((3, weighting.counts.size)),
            centred=np.ones((len(features) + 1, WIDTH)),
            running=np.zeros((len(request.pairs), WIDTH)),
            log_scales=log_scales[block],
            origins=origins[block],
            sums=sums[block],
            kept=kept.weights[block],
            windows=kept.windows[block],
        )

    threads.for_blocks(add_up, n, _cost(points, kernel, cutoff))
    return Moments(log_scales, origins, sums)


def dense_weights(
    points: UniquePoints, kernel: ProductKernel, totals: Request, cutoff: float
) -> Floats:
    """The terms of each query's total weight, up to a factor, with a column for each point."""
    n = len(totals.queries)
    weights = np.zeros((n, points.padded[1].size))
    if kernel.has_profiles and n:
        order = np.argsort(totals.queries[:, 0])
        window, in_order = profile_weights(points, kernel, totals, order)
        weights[order, window] = in_order
    elif n:
        kept = KeptWeights(np.empty_like(weights), np.empty((n, 2), np.int64))
        direct_moments(points, kernel, totals, cutoff, kept)
        for row, (start, size) in enumerate(kept.windows):
            weights[row, start : start + size] = kept.weights[row, :size]
    return weights[:, : len(points)]


def distance_moments(
    points: UniquePoints,
    kernel: ProductKernel,
    request: Request,
    cutoff: float = NEGLIGIBLE,
    forms: tuple[Floats, Floats, Floats] | None = None,
    kept: KeptWeights = _NOTHING_KEPT,
) -> tuple[Floats, Floats]:
    """For each query, a log scale and the sums of weight * two linear forms * each distance.

    There is a distance for each variable, and the last sum has none. An exponential weight's
    derivative in a precision is minus its distance times itself, so derivatives of densities and
    local fits have this shape. `forms` are the features' origins and the two forms: each an
    intercept, then a slope for each feature. The default is 1.
    """
    from rlocal._engine.loops import kernel_moments, threads
    from rlocal._engine.loops.lanes import WIDTH

    n, p = request.queries.shape
    weighting = _weighting(points, kernel, cutoff)
    features = padded(request.features)
    log_scales = np.empty(n)
    sums = np.empty((n, p + 1))
    origins, first, second = forms or [np.ones((n, 1))] * 3

    def add_up(block: slice) -> None:
        kernel_moments.distance_moments(
            weighting,
            features,
            origins[block],
            first[block],
            second[block],
            request.queries[block],
            kernel.precisions,
            request.own[block],
            kept=kept.weights[block],
            windows=kept.windows[block],
            work=np.empty((3, weighting.counts.size)),
            running=np.zeros((p + 1, WIDTH)),
            log_scales=log_scales[block],
            sums=sums[block],
        )

    threads.for_blocks(add_up, n, _cost(points, kernel, cutoff))
    return log_scales, sums


def points_within(points: UniquePoints, radius: float) -> float:
    """How many points typically lie within `radius` above one, along the first variable."""
    first = points.columns[0]
    probes = np.arange(0, first.size, max(first.size // 32, 1))
    return float((first.searchsorted(first[probes] + radius) - probes).sum()) / probes.size


def _cost(points: UniquePoints, kernel: ProductKernel, cutoff: float) -> float:
    window: float = len(points)
    if points.is_sorted and points.n_numeric and kernel.is_fixed and kernel.precisions[0] > 0:
        radius = (1 if kernel.is_bounded else cutoff**0.5) / kernel.precisions[0] ** 0.5
        window = 2 * points_within(points, radius)
    return 200 + window * (1 + len(points.kinds) / 2)
