"""Kernel sums in one variable, in time linear in the points and the queries.

A Gaussian is expanded in a Taylor series about the centre of each box of points. A bounded kernel
is a polynomial, whose sums follow from the sums of powers in a sliding window.
"""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from rlocal._engine.kernel_sums.unique_points import (
    GaussianProfile,
    Moments,
    ProductKernel,
    Profile,
    Request,
    UniquePoints,
)
from rlocal._engine.kernel_sums.windows import window_sums
from rlocal._support.arrays import Bools, Floats

# The series errs by 1e-14 of the count nearby, so these fractions of it keep a sum to 1e-9 and a
# local variance to 1e-6 at the very worst.
_LEAST_WEIGHT = 1e-5
_LEAST_SPREAD = 1e-8
_MOST_TERMS, _ERROR_GROWTH = 4, 10.0  # in a polynomial of u²: each term costs the series a digit


def series_moments(
    points: UniquePoints, kernel: ProductKernel, request: Request
) -> tuple[Moments, Bools]:
    """The requested sums, and the queries at which they may be inaccurate."""
    x = points.columns[0]
    targets = request.queries[:, 0]
    h = kernel.width
    features, pairs = request.features, request.pairs
    # The variable itself is measured from each query. Other features share one origin.
    is_x = np.array([False, *(f[0] == x[0] and np.array_equal(f, x) for f in features)])
    centres = features[:, len(points) // 2]
    powers = is_x[pairs].sum(axis=1)
    products = request.products(points.counts, centres, np.flatnonzero(is_x).tolist())
    products = np.ascontiguousarray(products)  # equal counts are one number, broadcast

    is_sorted = (targets[1:] >= targets[:-1]).all()
    order = slice(None) if is_sorted else np.argsort(targets)
    transform: Callable[..., tuple[Floats, Floats]] = _gauss_transform
    if kernel.is_bounded:
        shape = kernel.polynomials[0]
        is_gaussian = isinstance(shape, GaussianProfile) and len(shape.terms) <= _MOST_TERMS
        transform = partial(_combined_transforms if is_gaussian else _sliding_sums, shape)
    in_order, counts = transform(points, products, powers, targets[order], h)
    sums, nearby = np.empty_like(in_order), np.empty_like(counts)
    nearby[order] = counts
    own = request.own  # a left-out row lies at the query, with weight 1
    own_fractions = (own >= 0) / points.counts[own] if own.max() >= 0 else None
    for row, power in enumerate(powers.tolist()):
        sums[row, order] = in_order[row] * h**power if power else in_order[row]
        if power == 0 and own_fractions is not None:
            sums[row] -= products[row].take(own) * own_fractions
    sums = sums.T

    inaccurate = ~(sums[:, 0] > _LEAST_WEIGHT * nearby)
    for square in np.flatnonzero(powers == 2):
        linear = np.flatnonzero((powers == 1) & (pairs[:, 0] == 0))[0]
        spread = sums[:, square] * sums[:, 0] - sums[:, linear] ** 2
        extent = _extent(x, targets) if kernel.is_bounded else x[3 * x.size // 4] - x[x.size // 4]
        inaccurate |= spread <= _LEAST_SPREAD * nearby * sums[:, 0] * min(h, extent) ** 2
    origins = np.where(is_x[1:], targets[:, None], centres)
    return Moments(np.zeros(targets.size), origins, sums), inaccurate


def _extent(x: Floats, targets: Floats) -> float:
    return float(max(x[-1] - targets.min(), targets.max() - x[0]))


def _sliding_sums(
    polynomial: tuple[float, ...] | Profile,
    points: UniquePoints,
    values: Floats,
    powers: Floats,
    targets: Floats,
    h: float,
) -> tuple[Floats, Floats]:
    """The same as `_gauss_transform`, for a polynomial of |u| below 1."""
    from rlocal._engine.loops.kernel_moments import INSIDE

    x = points.columns[0]
    shape: Callable[[Floats], Any]
    radius = min(h * INSIDE, 1.01 * _extent(x, targets))  # far wider, and the sums would cancel
    if isinstance(polynomial, Profile):
        shape, reach = polynomial, polynomial.reach * h
        degree = len(polynomial.pieces.c) - 1 + int(powers.max())
        edges = h * polynomial.edges(min(radius, reach) / h)
    else:
        shape, reach = partial(np.polyval, polynomial[::-1]), h
        degree = len(polynomial) - 1 + int(powers.max())
        has_corner = any(abs(term) > 1e-9 for term in polynomial[1::2])
        edges = np.linspace(-radius, radius, 3 if has_corner or degree > 6 else 2)

    def terms(differences: Floats) -> Floats:
        u = differences / h
        return np.asarray(shape(abs(u)), float) * u ** powers[:, None]

    before = np.append(0, np.cumsum(points.counts))
    low, high = (before[np.searchsorted(x, targets + step)] for step in (-2 * reach, reach))
    return window_sums(x, values, targets, terms, edges, degree), high - low


def _combined_transforms(
    profile: GaussianProfile,
    points: UniquePoints,
    values: Floats,
    powers: Floats,
    targets: Floats,
    h: float,
) -> tuple[Floats, Floats]:
    """The same for a Gaussian times a polynomial, with a `_gauss_transform` for each term."""
    terms, end = np.array(profile.terms), profile.end
    raised = (2 * np.arange(terms.size)[:, None] + powers).ravel()
    sums, counts = _gauss_transform(
        points, np.tile(values, (terms.size, 1)), raised, targets, h / end
    )
    combined = np.tensordot(terms, sums.reshape(terms.size, len(values), -1), 1)
    return combined / end ** powers[:, None], counts * _ERROR_GROWTH ** (terms.size - 1)


def _gauss_transform(
    points: UniquePoints, values: Floats, powers: Floats, targets: Floats, h: float
) -> tuple[Floats, Floats]:
    """Sums of value * u**power * exp(-u²/2), u being source minus target; and the count nearby."""
    from rlocal._engine.loops import gauss_series as loops
    from rlocal._engine.loops import threads

    x = points.columns[0]
    width = loops.BOX * h
    if x[-1] - x[0] < width * x.size / 50:
        box_starts = x[0] + np.arange(0, x[-1] - x[0] + width, width)
        edges = np.unique(np.append(np.searchsorted(x, box_starts), x.size))
    else:  # most boxes may be empty
        box_numbers = np.floor((x - x[x.size // 2]) / width)
        edges = np.concatenate([[0], np.flatnonzero(np.diff(box_numbers)) + 1, [x.size]])
    lows, highs = x[edges[:-1]], x[edges[1:] - 1]
    centres = (lows + highs) / 2
    power_sums = np.zeros((centres.size, len(values), loops.TERMS + int(powers.max())))

    def expand(boxes: slice) -> None:
        box_edges = edges[boxes.start : boxes.stop + 1]
        work = np.empty((3, loops.CHUNK))
        loops.expand(x, box_edges, centres[boxes], values, h, work=work, sums=power_sums[boxes])

    threads.for_blocks(expand, centres.size, 5 * values.size / centres.size)
    polynomials = np.empty((centres.size, len(values), loops.TERMS))
    for row, power in enumerate(powers):
        to_polynomial = _polynomial_map(loops.TERMS, int(power))
        polynomials[:, row] = power_sums[:, row, : len(to_polynomial)] @ to_polynomial

    starts = np.searchsorted(targets, lows - loops.RADIUS * h)
    stops = np.searchsorted(targets, highs + loops.RADIUS * h, side="right")
    sums = np.zeros((len(values), targets.size))

    def evaluate(block: slice) -> None:
        first, last = np.minimum(np.maximum((starts, stops), block.start), block.stop)
        work = np.empty((3, loops.CHUNK))
        loops.evaluate(centres, polynomials, targets, first, last, h, work=work, sums=sums)

    threads.for_blocks(evaluate, targets.size, 30 * len(values))
    counts = np.add.reduceat(points.counts, edges[:-1])
    entering, leaving = (np.bincount(end, counts, targets.size + 1) for end in (starts, stops))
    return sums, np.abs(np.cumsum(entering - leaving)[:-1])


@cache
def _polynomial_map(terms: int, power: int) -> Floats:
    """From sums of s**q to the coefficients, in u, of (s - u)**power * exp(us)."""
    matrix = np.zeros((terms + power, terms))
    for of_u in range(power + 1):
        for term in range(terms - of_u):
            coefficient = math.comb(power, of_u) * (-1) ** of_u / math.factorial(term)
            matrix[term + power - of_u, term + of_u] += coefficient
    return matrix
