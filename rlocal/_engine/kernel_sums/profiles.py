"""Direct kernel sums in NumPy, for kernels that are no single polynomial."""

import numpy as np

from rlocal._engine.kernel_sums.unique_points import (
    Moments,
    ProductKernel,
    Profile,
    Request,
    UniquePoints,
)
from rlocal._support.arrays import Floats, Ints

_BLOCK_CELLS = 2**16


def profile_moments(points: UniquePoints, kernel: ProductKernel, request: Request) -> Moments:
    """The sums of `direct_moments`. Every numeric variable has a `Profile`."""
    from rlocal._engine.loops import threads

    n, features = len(request.queries), request.features
    moments = Moments(np.zeros(n), np.empty((n, len(features))), np.empty((n, len(request.pairs))))
    order = np.argsort(request.queries[:, 0])  # so that a block's queries share a window
    size = max(_BLOCK_CELLS // len(points), 1)

    def add_up(block: slice) -> None:
        for start in range(block.start, min(block.stop, n), size):
            at = order[start : min(start + size, block.stop)]
            window, weights = profile_weights(points, kernel, request, at)
            sizes = abs(weights)
            origins = features[:, window][:, sizes.argmax(axis=1)]
            largest = sizes.max(axis=1)
            largest[largest == 0] = 1
            weights /= largest[:, None]
            centred = [1.0, *(features[:, None, window] - origins[:, :, None])]
            sums = [(weights * centred[a] * centred[b]).sum(axis=1) for a, b in request.pairs]
            moments.put(at, Moments(np.log(largest), origins.T, np.transpose(sums)))

    threads.for_blocks(add_up, n, 50 * len(points))
    return moments


def profile_weights(
    points: UniquePoints, kernel: ProductKernel, request: Request, at: Ints
) -> tuple[slice, Floats]:
    """The points that some queries can reach, and a row of their weights for each query."""
    queries, precisions = request.queries[at], np.atleast_2d(kernel.only(at).precisions)
    start, stop = 0, len(points)
    if points.is_sorted and kernel.inverse_widths is None and precisions[:, 0].all():
        radius = precisions[:, 0].min() ** -0.5
        start, stop = points.columns[0].searchsorted(queries[[0, -1], 0] + [-radius, radius])
    window = slice(max(start - 1, 0), min(stop + 1, len(points)))
    weights = points.counts[window] - (request.own[at, None] == np.r_[window])
    for j, (kind, terms) in enumerate(zip(points.kinds, kernel.polynomials, strict=True)):
        distances = abs(points.columns[j, window] - queries[:, j, None])
        if isinstance(terms, Profile):
            inverse = 1 if kernel.inverse_widths is None else kernel.inverse_widths[j, window]
            weights *= inverse * terms(distances * inverse * precisions[:, j, None] ** 0.5)
            continue
        steps = np.minimum(np.floor(distances), 1 if kind == "nominal" else np.inf)
        weights *= np.exp(-precisions[:, j, None] * steps)
        if terms:
            weights *= np.where(steps > 0, np.polyval(terms[::-1], steps), 1)
    return window, weights
