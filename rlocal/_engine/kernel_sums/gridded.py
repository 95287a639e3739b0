r"""Gaussian sums in up to three numeric variables through a grid, in linear time.

Notes
-----
In units of the bandwidth, a Gaussian is the convolution of two narrower ones:

.. math:: e^{-(x - q)^2 / 2} = \sqrt{2 / \pi} \int e^{-(g - x)^2} e^{-(g - q)^2} \, dg.

So each point x is spread over the nearby nodes g, and each query q gathers from its own. With nodes
0.54 apart, the trapezoid rule gives every pair's weight to 9e-8 of that weight, for each variable.
All terms are positive, so nothing cancels in a tail, and a local fit is an exact fit with weights
that are so slightly off. The only other error is what a window of 16 nodes cuts off. It is less
than the part of the sum that comes from the window's ends, and that is measured.
"""

import math
from itertools import pairwise, product
from typing import Any

import numpy as np

from rlocal._engine.duplicates import distinct_rows
from rlocal._engine.kernel_sums.unique_points import Moments, ProductKernel, Request, UniquePoints
from rlocal._support.arrays import Bools, Floats, Ints, blocks

STEP = 0.54
REACH = 16 * STEP  # in bandwidths: the windows of points further apart do not meet
_MOST_AT_ENDS = 1e-6
_LEAST_WEIGHT = 1e-8  # of all the weight in the grid, as points out of reach could hold more
_NANOSECONDS = {1: 20, 2: 40, 3: 450}  # to spread or gather one value


def inverse_bandwidths(points: UniquePoints, kernel: ProductKernel) -> Floats:
    """One over each numeric variable's bandwidth."""
    return np.sqrt(2 * kernel.precisions[: points.n_numeric]).clip(min=1e-150)


def n_nodes(extents: Floats) -> float:
    """The size of a grid for points that span so many bandwidths."""
    return float(np.prod(extents / STEP + 19))


def grid_cost(d: int, n_points: int, n_queries: int, nodes: float, n_cells: int) -> float:
    """In nanoseconds for each sum, with queries in so many cells of the factors."""
    return _NANOSECONDS[d] * (n_points * n_cells + n_queries) + n_cells * (2 * nodes + 1e5)


def cells_of(queries: Floats, n_numeric: int) -> list[Ints]:
    """The positions of the queries, for each combination of the factors' levels."""
    groups = distinct_rows(list(queries.T[n_numeric:])).groups
    return np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])


def gridded_moments(
    points: UniquePoints, kernel: ProductKernel, request: Request
) -> tuple[Moments, Bools]:
    """The requested sums, and the queries at which they may be off by more than 1e-6."""
    d, n_queries = points.n_numeric, len(request.queries)
    centres = request.features[:, len(points) // 2]
    products = request.products(points.counts, centres)
    if d == len(points.kinds):
        sums, inaccurate = _transform(points, kernel, request, products)
    else:
        sums, inaccurate = np.empty((len(products), n_queries)), np.empty(n_queries, bool)
        for cell in cells_of(request.queries, d):
            weighted = products * _factor_weights(points, kernel, request.queries[cell[0]])
            sums[:, cell], inaccurate[cell] = _transform(
                points, kernel, request.only(cell), weighted
            )
    return Moments(np.zeros(n_queries), np.tile(centres, (n_queries, 1)), sums.T), inaccurate


def _factor_weights(points: UniquePoints, kernel: ProductKernel, query: Floats) -> Floats:
    """The factors' part of each point's weight."""
    weights = np.ones(len(points))
    for j in range(points.n_numeric, query.size):
        most = 1 if points.kinds[j] == "nominal" else np.inf
        steps = np.minimum(np.floor(abs(points.columns[j] - query[j])), most)
        weights *= np.exp(-kernel.precisions[j] * steps)
        if kernel.polynomials and kernel.polynomials[j]:
            weights *= np.where(steps > 0, np.polyval(kernel.polynomials[j][::-1], steps), 1)
    return weights


def _transform(
    points: UniquePoints, kernel: ProductKernel, request: Request, values: Floats
) -> tuple[Floats, Bools]:
    """The sums of each row of `values` times the numeric variables' kernel."""
    from rlocal._engine.loops import gauss_grid as loops
    from rlocal._engine.loops import threads
    from rlocal._engine.loops.lanes import WIDTH

    d, own = points.n_numeric, request.own
    sources, targets = points.columns[:d], np.ascontiguousarray(request.queries.T[:d])
    scales = inverse_bandwidths(points, kernel) / STEP
    origins = np.minimum(sources.min(axis=1), targets.min(axis=1)) - (WIDTH / 2 + 0.5) / scales
    highest = np.maximum(sources.max(axis=1), targets.max(axis=1))
    shape = ((highest - origins) * scales).astype(int) + WIDTH // 2 + 2
    placed, queries = (
        loops.Placed(each, origins, scales, STEP, _by_bricks(each, origins, scales, shape))
        for each in (sources, targets)
    )
    cost = _NANOSECONDS[d] * len(values)

    def room() -> dict[str, Any]:
        return {
            "visits": np.empty(loops.BATCH, np.int64),
            "corners": np.zeros((loops.BATCH, 3), np.int64),
            "weights": np.empty(loops.BATCH * d * WIDTH),
        }

    # A task adds one half of the points to one slab of that half's own grid, so no sum depends on
    # the number of threads.
    is_long = d > 1 and cost * len(points) > 1e6
    halves = list(blocks(len(points), -(-len(points) // 2) if is_long else len(points)))
    grids = np.zeros((len(halves), len(values), *[1] * (3 - d), *shape))
    n_slabs = math.ceil(threads.workers() / 2 * max(cost * len(points) / 1e9, 1)) if is_long else 1
    walls = np.quantile(sources[0, :: len(points) // 1000 + 1], np.arange(1, n_slabs) / n_slabs)
    cuts = [0, *np.unique(((walls - origins[0]) * scales[0]).astype(int)).tolist(), int(shape[0])]

    def spread(task: tuple[int, tuple[int, int]]) -> None:
        half, slab = task
        visits = halves[half].start, min(halves[half].stop, len(points))
        loops.spread_points(placed, values, *visits, *slab, **room(), grid=grids[half])

    threads.for_each(spread, product(range(len(halves)), pairwise(cuts)))
    grid = grids[0]
    if is_long:
        grid += grids[1]
    sums, at_ends = np.empty((len(values), own.size)), np.empty(own.size)
    own_weights = np.empty(own.size if own.max() >= 0 else 0)

    def gather(block: slice) -> None:
        loops.gather(
            queries,
            grid,
            block.start,
            min(block.stop, own.size),
            **room(),
            running=np.empty((loops.BATCH, 2 * WIDTH)),
            sums=sums,
            at_ends=at_ends,
            own_weights=own_weights,
        )

    threads.for_blocks(gather, own.size, cost)
    if own_weights.size:  # a left-out row lies at the query
        sums -= values[:, own] * (own_weights * (own >= 0) / points.counts[own])
    height = (STEP * math.sqrt(2 / math.pi)) ** d
    at_ends /= _MOST_AT_ENDS
    inaccurate = ~((sums[0] > at_ends) & (sums[0] > _LEAST_WEIGHT * values[0].sum() / height))
    sums *= height
    return sums, inaccurate


def _by_bricks(columns: Floats, origins: Floats, scales: Floats, shape: Ints) -> Ints:
    """An order in which neighbours follow each other. A grid that fits in the cache needs none."""
    if len(columns) < 3 and shape.prod() < 2**17:
        return np.empty(0, np.int64)
    per_axis = int(2 ** (16 / len(columns)))  # keys of 16 bits are sorted in linear time
    keys = np.zeros(columns.shape[1], np.uint16)
    for x, origin, scale, size in zip(columns, origins, scales, shape, strict=True):
        keys *= per_axis
        keys += ((x - origin) * (scale * per_axis / size)).astype(np.uint16)
    return np.argsort(keys, kind="stable")
