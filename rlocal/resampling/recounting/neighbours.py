"""The k-NN means and votes of many resamples, from one search with a larger k.

A resample's neighbours are among the data's nearest rows, each as often as it was drawn. If the
resample has other standard deviations or ranges, each variable's part of a distance is rescaled.
"""

from collections.abc import Callable

import numpy as np

from rlocal._support.arrays import Bools, Floats
from rlocal.distances.gower import GowerSpace
from rlocal.distances.powers import PowerSpace
from rlocal.frames.rows import Rows
from rlocal.neighbors.model import KnnClassifierFit, KnnMeanFit
from rlocal.neighbors.specification import Knn
from rlocal.resampling.recounting.protocol import MOST_TERMS, Recount

_MOST_SPARE, _SPARE_CELLS = 256, 2**20  # further candidates, in case the scales change much
_MOST_RESORTED = 100  # neighbours, whose cost grows with their square


def of_neighbours(
    model: KnnMeanFit | KnnClassifierFit, settings: Knn, rows: Rows
) -> Recount | None:
    """For equal weights at a given k, under Gower's distance or one of Minkowski's."""
    from rlocal._engine.loops.drawn_neighbours import average_drawn

    rule, k, frame = model.rule, model.k, model.frame
    search, space = rule.search, rule.search.space
    is_plain = settings.kernel == "rectangular" and settings.prior is None
    if not (k and is_plain and settings.index != "projection" and frame.complete().all()):
        return None
    power, spreads = 1.0, None
    if isinstance(space, GowerSpace) and not space.distance.is_asymmetric.any():
        spreads = _ranges
    elif not isinstance(space, PowerSpace):
        return None
    elif settings.scale and len(frame.predictors) > 1:
        power, spreads = space.distance.p, _sds

    if spreads and k > _MOST_RESORTED:
        return None
    m, p = len(rows), len(frame.predictors)
    spare = min(_SPARE_CELLS // (m * p), _MOST_SPARE) if spreads else 0
    width = min(3 * k + 30 + spare, search.counts.size)
    if power not in (1, 2) or max(m * width * p, search.n * len(rule.labels)) > MOST_TERMS:
        return None
    queries = space.coordinates(rows)
    nearest = search.index.nearest(queries, width)
    starts = np.append(0, search.counts[nearest.rows].sum(axis=1).cumsum())
    if starts[-1] * p > MOST_TERMS:
        return None
    places, candidates = search.rows_at(nearest.rows.ravel())
    distances = nearest.distances.ravel()[places]
    beyond = nearest.distances[:, -1] if width < search.counts.size else np.full(m, np.inf)

    parts, factors_of = distances[:, None], None
    if spreads:
        x = search.coordinates(np.arange(search.n))
        parts = abs(x[candidates] - queries[places // width]) ** power
        is_measured = np.ptp(x, axis=0) > 0
        if isinstance(space, GowerSpace):
            is_measured &= ~space.distance.is_nominal
            parts = np.minimum(parts, space.distance.largest_differences(p)) / p
        factors_of = _rescaling(spreads, x, is_measured, power)
    values = np.equal.outer(rule.y[:, 0], range(len(rule.labels))) * 1.0 if rule.labels else rule.y
    weights = np.ones(search.n) if rule.weights is None else rule.weights
    slack, room = space.rounding_error(queries), np.diff(starts).max()

    def recount(counts: Floats) -> tuple[Floats, Bools]:
        means, is_unsure = np.zeros((len(counts), m, values.shape[1])), np.zeros(len(counts), bool)
        factors = factors_of(counts) if factors_of else np.ones((len(counts), 1))
        average_drawn(
            counts, factors, power == 2, k, starts, candidates, parts, distances, beyond,
            slack, weights, values, near=np.empty(room), near_rows=np.empty(room, np.int64),
            means=means, is_unsure=is_unsure,
        )  # fmt: skip
        return means, is_unsure

    return recount


def _rescaling(
    spreads: Callable[[Floats, Floats], Floats], x: Floats, is_measured: Bools, power: float
) -> Callable[[Floats], Floats]:
    """From the counts, what each variable's part of a distance is multiplied by."""
    measured = x[:, is_measured] - x[:, is_measured].mean(axis=0)
    whole = spreads(np.ones((1, len(x))), measured)

    def factors_of(counts: Floats) -> Floats:
        factors = np.ones((len(counts), x.shape[1]))
        with np.errstate(all="ignore"):  # a resample with a constant variable is refitted
            factors[:, is_measured] = (whole / spreads(counts, measured)) ** power
        return np.where(np.isfinite(factors), factors, 1)

    return factors_of


def _sds(counts: Floats, x: Floats) -> Floats:
    sizes = counts.sum(axis=1, keepdims=True)
    return np.sqrt((counts @ x**2 - (counts @ x) ** 2 / sizes) / (sizes - 1))


def _ranges(counts: Floats, x: Floats) -> Floats:
    ranges = np.empty((len(counts), x.shape[1]))
    for j, order in enumerate(x.argsort(axis=0).T):
        is_drawn, values = (counts > 0).take(order, axis=1), x[order, j]
        ranges[:, j] = (
            values[::-1][is_drawn[:, ::-1].argmax(axis=1)] - values[is_drawn.argmax(axis=1)]
        )
    return ranges
