"""Local polynomial fits of any degree in one variable, with a Gaussian kernel."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Bools, Floats, Ints, blocks

_BLOCK_CELLS = 2**15
_UNDETERMINED = 1e-9  # the share of a power that the lower ones leave unexplained


class EquivalentKernels(NamedTuple):
    """For a `block` of nodes, the sites nearby and the share of each one's mean in the fit."""

    block: slice
    sites: Ints
    shares: Floats
    is_singular: Bools


def equivalent_kernels(
    x: Floats, counts: Floats, nodes: Floats, h: Floats, reach: Floats, degree: int, derivative: int
) -> Iterator[EquivalentKernels]:
    """The fit of a `derivative` at each node, from the sorted sites within its `reach`.

    The powers are made orthogonal one after another. One that the sites do not determine is left
    out, with all above it, and a node without sites gets NaN.
    """
    starts, stops = (
        np.searchsorted(x, nodes - reach),
        np.searchsorted(x, nodes + reach, side="right"),
    )
    for block in blocks(nodes.size, _BLOCK_CELLS // int((stops - starts).max(initial=1))):
        sites = starts[block, None] + np.arange((stops - starts)[block].max(initial=1))
        is_near, sites = sites < stops[block, None], np.minimum(sites, x.size - 1)
        u = np.where(is_near, (x[sites] - nodes[block, None]) / h[block, None], 0)
        weights = is_near * counts[sites] * np.exp(-0.5 * u * u)
        totals = weights.sum(axis=1, keepdims=True)
        weights /= np.where(totals, totals, np.nan)
        shares, is_singular = _by_orthogonal_powers(u, weights, degree, derivative)
        scale = math.factorial(derivative) / h[block, None] ** derivative
        yield EquivalentKernels(block, sites, shares * scale, is_singular)


def _by_orthogonal_powers(
    u: Floats, weights: Floats, degree: int, derivative: int
) -> tuple[Floats, Bools]:
    def product(a: Floats, b: Floats) -> Floats:
        return np.einsum("ij,ij,ij->i", weights, a, b)[:, None]

    # Each polynomial is held as its values at the sites, and as its coefficients in u.
    basis = [(np.ones(u.shape), np.tile(np.eye(degree + 1)[0], (len(u), 1)))]
    is_determined = ~np.isnan(weights[:, :1])
    for _ in range(degree):
        values, coefficients = u * basis[-1][0], np.roll(basis[-1][1], 1, axis=1)
        size = product(values, values)
        for earlier, its_coefficients in basis * 2:  # twice, which removes what rounding left
            overlap = product(values, earlier)
            values, coefficients = (
                values - overlap * earlier,
                coefficients - overlap * its_coefficients,
            )
        left = product(values, values)
        is_determined = is_determined & (left > _UNDETERMINED**2 * size)
        norm = np.sqrt(np.where(is_determined, left, np.inf))
        basis.append((values / norm, coefficients / norm))
    combined = sum(values * coefficients[:, derivative, None] for values, coefficients in basis)
    return weights * combined, ~is_determined[:, 0]


def local_polynomial(
    x: Floats,
    counts: Floats,
    means: Floats,
    nodes: Floats,
    h: Floats,
    reach: Floats,
    degree: int,
    derivative: int,
) -> tuple[Floats, Bools]:
    """The fits of `equivalent_kernels`, and which of them are singular."""
    fits, is_singular = np.empty(nodes.size), np.empty(nodes.size, bool)
    level = np.average(means, weights=counts)  # taken out, so that no offset matters
    for part in equivalent_kernels(x, counts, nodes, h, reach, degree, derivative):
        fits[part.block] = np.einsum("ij,ij->i", part.shares, means[part.sites] - level)
        is_singular[part.block] = part.is_singular
    return fits + level * (derivative == 0), is_singular
