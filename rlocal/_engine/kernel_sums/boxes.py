"""Large Gaussian sums in several variables, box by box.

The queries are divided into boxes, each with the points within reach of it. A crowded box is summed
through a grid and a sparse one directly, so clusters and heavy tails cost no empty grid. Queries
whose sums may be inaccurate are done again directly, and from ever further until nothing is missed.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rlocal._engine.kernel_sums import gridded
from rlocal._engine.kernel_sums.direct import direct_moments
from rlocal._engine.kernel_sums.outlying import added, has_outlying_feature
from rlocal._engine.kernel_sums.unique_points import Moments, ProductKernel, Request, UniquePoints
from rlocal._support.arrays import Floats, Ints

FEWEST_PAIRS = 50_000_000  # fewer are summed exactly in a few hundredths of a second
_MOST_NODES = 2**23
_WORTH_DIVIDING = 1_500_000  # nanoseconds
_FEWEST_TO_DIVIDE = 20  # queries
_MANY_POINTS, _LATTICE_CELLS = 40_000, 2**18
_LEAST_SPREAD = 1e-3
_ALL = slice(None)


def suits_boxes(points: UniquePoints, kernel: ProductKernel, n_queries: int) -> bool:
    """Whether the kernel is a fixed Gaussian in few variables, and the sum is large."""
    d = points.n_numeric
    is_gaussian = kernel.is_fixed and not any(kernel.polynomials[:d])
    has_few_variables = 1 <= d <= 3 and len(points.kinds) > 1
    is_large = n_queries >= 64 and n_queries * len(points) >= FEWEST_PAIRS
    return is_gaussian and has_few_variables and is_large


class _Box(NamedTuple):
    """Positions of some queries and of the points near them, and whether they get a grid."""

    queries: Ints | slice
    points: Ints | slice
    is_gridded: bool


def boxed_moments(
    points: UniquePoints, kernel: ProductKernel, request: Request, cutoff: float
) -> Moments:
    """The requested sums, each total within 1e-6 of its own value."""
    is_outlying = has_outlying_feature(points, request)
    if not is_outlying.any():
        return _in_passes(points, kernel, request, cutoff)
    usual, of_usual = _among(np.flatnonzero(~is_outlying), points, request)
    others, of_others = _among(np.flatnonzero(is_outlying), points, request)
    if suits_boxes(others, kernel, len(request.queries)):
        rest = boxed_moments(others, kernel, of_others, cutoff)
    else:
        rest = direct_moments(others, kernel, of_others, np.inf)
    return added(_in_passes(usual, kernel, of_usual, cutoff), rest, request.pairs)


def _in_passes(
    points: UniquePoints, kernel: ProductKernel, request: Request, cutoff: float
) -> Moments:
    moments, needed = _one_pass(points, kernel, request, cutoff, gridded.REACH, may_grid=True)
    pending = np.flatnonzero(needed)
    needed, reach = needed[pending], 0.0
    ranges = np.ptp(points.columns[: points.n_numeric], axis=1)
    extent = np.max(ranges * gridded.inverse_bandwidths(points, kernel))
    while pending.size:
        part = request.only(pending)
        reach = max(math.sqrt(2 * np.quantile(needed, 0.8)) + 0.1, 1.5 * reach)
        is_quick = points.is_sorted or len(points) <= _MANY_POINTS
        if reach > extent or (pending.size < _FEWEST_TO_DIVIDE and is_quick):
            moments.put(pending, direct_moments(points, kernel, part, cutoff))
            break
        found, needed = _one_pass(points, kernel, part, cutoff, reach, may_grid=False)
        moments.put(pending, found)
        pending, needed = pending[needed > 0], needed[needed > 0]
    return moments


def _one_pass(
    points: UniquePoints,
    kernel: ProductKernel,
    request: Request,
    cutoff: float,
    reach: float,
    may_grid: bool,
) -> tuple[Moments, Floats]:
    """The sums over the points within `reach` bandwidths.

    A query whose sums are not final also gets the exponent out to which they must be done again.
    """
    n, log_mass = len(request.queries), math.log(points.counts.sum())
    moments = Moments(
        np.empty(n), np.empty((n, len(request.features))), np.empty((n, len(request.pairs)))
    )
    needed, unknown = np.zeros(n), 4 * reach**2
    regressors = _regressors(points, request)

    def exponents_needed(found: Moments, spreads: Floats, at: Ints | slice) -> Floats:
        """Where all the weight together would be 1e-7 of what has been found, or of its spread."""
        with np.errstate(divide="ignore"):
            log_totals = found.log_scales[at] + np.log(found.sums[at, 0].clip(min=0))
            exponents = log_mass - log_totals + 16 - np.log(spreads[at])
        return np.minimum(np.minimum(exponents, cutoff - found.log_scales[at]), unknown)

    for box in _boxes(points, kernel, request, reach, may_grid):
        near, asked = _within(box, points, request)
        if not len(near):
            needed[box.queries] = unknown
            continue
        if box.is_gridded:
            found, inaccurate = gridded.gridded_moments(near, kernel, asked)
            spreads = _least_spreads(near, kernel, asked, found, regressors)
            at = np.flatnonzero(inaccurate | (spreads < _LEAST_SPREAD))
            wanted = exponents_needed(found, spreads, at)
            needed[_picked(box.queries, at)] = wanted.clip(max=reach**2)
        else:
            found = direct_moments(near, kernel, asked, min(cutoff, reach**2 / 2))
            spreads = _least_spreads(near, kernel, asked, found, regressors)
            wanted = exponents_needed(found, spreads, _ALL)
            needed[box.queries] = np.where(wanted > reach**2 / 2, wanted, 0)
        if isinstance(box.queries, slice):
            return found, needed
        moments.put(box.queries, found)
    return moments, needed


def _boxes(
    points: UniquePoints, kernel: ProductKernel, request: Request, reach: float, may_grid: bool
) -> Iterator[_Box]:
    """Divide the queries until a grid fits and repays its cost, or a direct sum is cheap."""
    d, n_sums = points.n_numeric, len(request.pairs)
    scales = gridded.inverse_bandwidths(points, kernel)
    has_factors = d < len(points.kinds)
    n_cells = len(gridded.cells_of(request.queries, d)) if has_factors and may_grid else 1
    widest = (_MOST_NODES / n_sums) ** (1 / d) * gridded.STEP - 2 * reach - 19 * gridded.STEP
    everything = np.ascontiguousarray(request.queries.T[:d])
    stack: list[tuple[Ints | slice, Floats, Ints | slice, Floats]] = [
        (_ALL, everything, _ALL, points.columns[:d])
    ]
    if not may_grid and len(points) > _MANY_POINTS:  # such queries often surround the bulk
        at = _outside_the_bulk(points.columns[:d], everything, reach / scales)
        if at.size > _MANY_POINTS:
            at = at[_near_any(points.columns[:d].take(at, axis=1), everything, reach / scales)]
        stack = [(_ALL, everything, at, points.columns[:d].take(at, axis=1))]
    while stack:
        asked, targets, near, sources = stack.pop()
        low, high = targets.min(axis=1), targets.max(axis=1)
        is_near = np.ones(sources.shape[1], bool)
        for x, first, last in zip(
            sources, low - reach / scales, high + reach / scales, strict=True
        ):
            is_near &= (x >= first) & (x <= last)
        if not is_near.all():
            at = np.flatnonzero(is_near)
            near, sources = _picked(near, at), sources.take(at, axis=1)
        n_points, n_queries = sources.shape[1], targets.shape[1]
        extents = (high - low) * scales
        axis = int(extents.argmax())
        direct = n_points * n_queries * (0.5 + 0.15 * (len(points.kinds) + n_sums))
        if direct < _WORTH_DIVIDING or n_queries < _FEWEST_TO_DIVIDE:
            yield _Box(asked, near, False)
            continue
        # Dividing further leaves each query only the points of a few times its reach.
        at_best = direct * np.prod(np.minimum(4 * reach / extents.clip(min=1), 1))
        if may_grid and extents[axis] <= max(widest, reach):
            spans = np.maximum(high, sources.max(axis=1)) - np.minimum(low, sources.min(axis=1))
            nodes = gridded.n_nodes(spans * scales)
            by_grid = n_sums * gridded.grid_cost(d, n_points, n_queries, nodes, n_cells)
            if by_grid < at_best + 1000 * n_queries * (at_best < direct):
                yield _Box(asked, near, True)
                continue
        if extents[axis] < reach / 2:
            yield _Box(asked, near, False)
            continue
        x = targets[axis]
        cuts = [low[axis] / 2 + high[axis] / 2]
        if extents[axis] > 2 * max(widest, reach):  # take out the middle, where most points are
            middle = np.median(x[:: x.size // 1000 + 1])
            cuts = list(middle + np.array([-0.499, 0.499]) * max(widest, reach) / scales[axis])
        parts = sum((x > cut).astype(np.int8) for cut in cuts)
        for at in (np.flatnonzero(parts == part) for part in range(len(cuts) + 1)):
            if at.size == n_queries:  # the values are too large for their differences to be halved
                yield _Box(asked, near, False)
            elif at.size:
                stack.append((_picked(asked, at), targets.take(at, axis=1), near, sources))


def _outside_the_bulk(sources: Floats, targets: Floats, radii: Floats) -> Ints:
    """The positions of the sources beyond a central box that no target reaches into."""
    middles = np.median(sources[:, :: sources.shape[1] // 1000 + 1], axis=1)
    offsets = (targets - middles[:, None]) / radii[:, None]
    farthest = abs(offsets).argmax(axis=0)
    is_outside = np.zeros(sources.shape[1], bool)
    for j, (x, target, radius) in enumerate(zip(sources, targets, radii, strict=True)):
        is_above = offsets[j] > 0
        is_outside |= x >= target[(farthest == j) & is_above].min(initial=np.inf) - radius
        is_outside |= x <= target[(farthest == j) & ~is_above].max(initial=-np.inf) + radius
    return np.flatnonzero(is_outside)


def _near_any(sources: Floats, targets: Floats, radii: Floats) -> Ints:
    """The positions of all the sources within these radii of some target, and of a few more."""
    from scipy.ndimage import maximum_filter

    low, high = targets.min(axis=1) - radii, targets.max(axis=1) + radii
    n_cells = int(_LATTICE_CELLS ** (1 / len(radii)))
    widths = np.maximum((high - low) / n_cells, radii / 8)

    def cells(columns: Floats) -> Ints:
        keys = np.zeros(columns.shape[1], np.int64)
        for x, first, width in zip(columns, low, widths, strict=True):
            keys *= n_cells
            keys += ((x - first) / width).clip(0, n_cells - 1).astype(np.int64)
        return keys

    has_target = np.zeros([n_cells] * len(radii), bool)
    has_target.flat[cells(targets)] = True
    is_near = maximum_filter(has_target, 2 * np.ceil(radii / widths).astype(int) + 1)
    return np.flatnonzero(is_near.ravel()[cells(sources)])


def _picked(positions: Ints | slice, at: Ints) -> Ints:
    return at if isinstance(positions, slice) else positions[at]


def _within(box: _Box, points: UniquePoints, request: Request) -> tuple[UniquePoints, Request]:
    """A box as a problem of its own."""
    asked = request if isinstance(box.queries, slice) else request.only(box.queries)
    return (points, asked) if isinstance(box.points, slice) else _among(box.points, points, asked)


def _among(at: Ints, points: UniquePoints, request: Request) -> tuple[UniquePoints, Request]:
    """The same request of only the points `at` some rising positions."""
    some = replace(points, columns=points.columns.take(at, axis=1), counts=points.counts[at])
    own = request.own
    if at.size and own.max() >= 0:
        places = np.searchsorted(at, own)
        own = np.where(at.take(places, mode="clip") == own, places, -1)
    return some, request._replace(features=request.features.take(at, axis=1), own=own)


def _regressors(points: UniquePoints, request: Request) -> dict[int, int]:
    """The variable of each feature that a local fit has a slope for. A constant has none."""
    pairs = request.pairs.tolist()
    return {
        a: j
        for j, column in enumerate(points.columns[: points.n_numeric])
        for a, feature in enumerate(request.features, 1)
        if [a, a] in pairs
        and [0, a] in pairs
        and np.array_equal(feature, column)
        and np.ptp(column)
    }


def _least_spreads(
    points: UniquePoints,
    kernel: ProductKernel,
    request: Request,
    moments: Moments,
    regressors: dict[int, int],
) -> Floats:
    """The least variance of a local fit's regressors, as a share of what the kernel would give.

    Where it is small, distant points decide the slopes. It is 1 for sums that have none.
    """
    column_of = {(a, b): at for at, (a, b) in enumerate(request.pairs.tolist())}
    widths = 1 / gridded.inverse_bandwidths(points, kernel)
    variances = {
        a: min(widths[j], points.columns[j].std() or widths[j]) ** 2 for a, j in regressors.items()
    }
    if not variances:
        return np.broadcast_to(1.0, len(request.queries))
    with np.errstate(all="ignore"):
        means = moments.sums.T / moments.sums[:, 0]
        scatter = {
            (a, b): (means[column_of[a, b]] - means[column_of[0, a]] * means[column_of[0, b]])
            / math.sqrt(variances[a] * variances[b])
            for a in variances
            for b in variances
            if a <= b and (a, b) in column_of
        }
        least = np.ones(len(request.queries))
        for a in sorted(variances):  # each regressor's variance that the earlier ones leave
            least = np.minimum(least, scatter[a, a])
            for b, c in scatter:
                if b > a and (a, b) in scatter and (a, c) in scatter:
                    scatter[b, c] = scatter[b, c] - scatter[a, b] * scatter[a, c] / scatter[a, a]
    return np.fmax(least, 0)
