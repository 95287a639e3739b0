r"""The bandwidths of the companion fit.

Notes
-----
They minimise the leave-one-out squared error of a local linear fit with a Gaussian kernel. If the
rows are dependent, whole clusters are left out instead. With d numeric regressors, no bandwidth
may exceed :math:`n^{-1/(4+d)}` standard deviations: cross-validation smooths a faint feature away,
and a band around what is left would miss it. With several, they are then cut by a tenth, as the
sparse fringe of the data makes them too wide for its centre.

A factor's kernel is :math:`\lambda^s` for levels that are s steps apart. That is Gaussian in the
indicators of `Coding`, with :math:`\lambda = \exp(-1 / 2h^2)`, so a factor has a bandwidth h too.
"""

from collections.abc import Callable

import numpy as np

from rlocal._support.arrays import Bools, Floats, Ints
from rlocal.regression.cells import Cells

_FACTOR_BANDWIDTHS = (-2 * np.log([0.001, 0.01, 0.04, 0.1, 0.2, 0.35, 0.6, 0.999])) ** -0.5
_STEP = 1.3  # between the bandwidths that are tried
_LEAST_GAIN = 0.5
_SHRINKAGE = 0.9
_ISOLATED = 5  # bandwidths from any other row
_MOST_PAIRS = 600_000


def bandwidth_cap(cells: Cells) -> float:
    """In standard deviations. It leaves room for three rows to each term of a local quadratic."""
    n, d = cells.sizes.sum(), max(len(cells.coding.numeric), 1)
    return float(max(n ** (-1 / (4 + d)), (3 * len(cells.monomials(2)) / n) ** (1 / d)))


def _bandwidth_range(cells: Cells) -> tuple[Floats, Floats]:
    """The least and the greatest bandwidth of each numeric regressor."""
    gaps = np.array([np.median(np.diff(values)) for values in cells.distinct_values])
    cap = bandwidth_cap(cells)
    least = np.maximum(np.maximum(gaps, cells.box_widths) / 2, cap / 200)
    return least, np.maximum(least, cap)


def companion_bandwidths(cells: Cells, y: Floats, folds: Ints | None) -> Floats:
    """One for each numeric regressor, in standard deviations, and then one for each factor."""
    grids = [
        np.geomspace(least, cap, int(np.ceil(np.log(cap / least) / np.log(_STEP))) + 1)
        for least, cap in zip(*_bandwidth_range(cells), strict=True)
    ]
    n_numeric = len(grids)
    grids += [_FACTOR_BANDWIDTHS] * len(cells.coding.factors)
    places = [grid.size - 1 if j < n_numeric else 3 for j, grid in enumerate(grids)]
    criterion = _criterion(cells, y, folds)
    known: dict[tuple[int, ...], float] = {}

    def error_at(j: int, place: int) -> float:
        key = (*places[:j], place, *places[j + 1 :])
        if key not in known:
            known[key] = criterion(np.array([g[k] for g, k in zip(grids, key, strict=True)]))
        return known[key]

    # One regressor at a time. The criterion often has a chance minimum at a small bandwidth, so a
    # smaller one must gain a fraction of what one more parameter would by chance.
    gain = _LEAST_GAIN / cells.sizes.sum()
    patience = 4 if len(grids) == 1 else 2
    for _ in range(1 if len(grids) == 1 else 2):
        for j, grid in enumerate(grids):
            for step in (-1, 1):
                place = places[j] + step
                while 0 <= place < grid.size and abs(place - places[j]) <= patience:
                    needed = gain * max(places[j] - place, 0) ** 2 * (j < n_numeric) + 1e-9
                    if error_at(j, place) < error_at(j, places[j]) * (1 - needed):
                        places[j] = place
                    place += step

    bandwidths = np.array([grid[place] for grid, place in zip(grids, places, strict=True)])
    for j, (grid, place) in enumerate(zip(grids[:n_numeric], places, strict=False)):
        if 0 < place < grid.size - 1:  # the vertex of a parabola through the best three
            below, best, above = (error_at(j, place + step) for step in (-1, 0, 1))
            if (curvature := below - 2 * best + above) > 1e-8 * best:
                shift = np.clip((below - above) / (2 * curvature), -1, 1)
                bandwidths[j] *= (grid[1] / grid[0]) ** shift
    if n_numeric > 1:
        bandwidths[:n_numeric] = np.maximum(
            _SHRINKAGE * bandwidths[:n_numeric], [g[0] for g in grids[:n_numeric]]
        )
    return bandwidths


def _criterion(cells: Cells, y: Floats, folds: Ints | None) -> Callable[[Floats], float]:
    """The cross-validated error, as a function of the bandwidths."""
    n_cells, w = len(cells), cells.row_weights
    y = y - y.mean(axis=0)
    # The rows that share a cell and a fold are predicted together.
    part = cells.of_row if folds is None else folds * n_cells + cells.of_row
    n_parts = n_cells * (1 if folds is None else int(folds.max()) + 1)
    weight = np.bincount(part, w, n_parts)
    totals = np.column_stack([np.bincount(part, w * column, n_parts) for column in y.T])
    squares = np.bincount(part, w * (y**2).sum(axis=1), n_parts)
    judged = np.flatnonzero(weight)
    if judged.size > (most := max(_MOST_PAIRS // n_cells, 400)):
        judged = np.sort(np.random.default_rng(0).choice(judged, most, replace=False))
    judged = judged[_has_neighbours(cells, judged % n_cells)]
    fold, own = np.divmod(judged, n_cells)
    means = totals[judged] / weight[judged, None]
    scatter = (squares[judged] - weight[judged] * (means**2).sum(axis=1)).clip(min=0)
    floor = 1e-12 * squares.sum()

    d, points, variable_of = len(cells.coding.numeric), cells.points, cells.coding.variable_of
    design = np.column_stack([np.ones(n_cells), points[:, :d]])
    weight_by_fold = weight.reshape(-1, n_cells)
    totals_by_fold = totals.reshape(-1, n_cells, y.shape[1])
    if folds is not None:
        weight_by_fold = weight_by_fold.sum(axis=0) - weight_by_fold
        totals_by_fold = totals_by_fold.sum(axis=0) - totals_by_fold
    products = [
        np.einsum("ca,cb->cab", design, np.hstack([kept[:, None] * design, sums])).reshape(
            n_cells, -1
        )
        for kept, sums in zip(weight_by_fold, totals_by_fold, strict=True)
    ]
    ends = np.searchsorted(fold, np.arange(len(products) + 1))
    one_row = weight[judged] / cells.sizes[own]

    def error(bandwidths: Floats) -> float:
        kernel = gaussian_exponents(points[own], points, bandwidths[variable_of])
        np.exp(np.maximum(kernel, -600, out=kernel), out=kernel)
        if folds is None:
            kernel[np.arange(own.size), own] = 1 - 1 / cells.sizes[own]
        sums = np.vstack([kernel[ends[f] : ends[f + 1]] @ each for f, each in enumerate(products)])
        sums = sums.reshape(own.size, d + 1, -1)
        total = sums[:, :1, :1].copy()
        sums /= total
        # A slight ridge on the slopes keeps an isolated row from deciding the bandwidth.
        sums[:, range(1, d + 1), range(1, d + 1)] += 1e-3 * bandwidths[:d] ** 2 + 1e-12
        solved = np.linalg.solve(sums[:, :, : d + 1], design[own, :, None])
        fits = (solved * sums[:, :, d + 1 :]).sum(axis=1)
        leverage = one_row * (solved[:, :, 0] * design[own]).sum(axis=1) / total[:, 0, 0]
        inflation = 1 + leverage.clip(0, 10) if folds is None else 1
        misfit = weight[judged] * ((means - fits) ** 2).sum(axis=1)
        return float(floor + np.sum(misfit + scatter * inflation**2))

    return error


def _has_neighbours(cells: Cells, which: Ints) -> Bools:
    """An outlier in the regressors is predicted so badly that it would swamp the criterion."""
    numbers = cells.points[:, : len(cells.coding.numeric)]
    exponents = gaussian_exponents(numbers[which], numbers, _bandwidth_range(cells)[1])
    has_some = (exponents > -(_ISOLATED**2) / 2) @ cells.sizes > 1.5
    return has_some | (not has_some.any())


def gaussian_exponents(queries: Floats, points: Floats, bandwidths: Floats) -> Floats:
    """The log of the kernel, with a row for each query. Each coordinate has a bandwidth."""
    from scipy.spatial.distance import cdist

    scales = bandwidths * 2**0.5
    distances = cdist(queries / scales, points / scales, "sqeuclidean")
    return np.negative(distances, out=distances)
