"""Sharing points among the nodes of a lattice in several variables, and reading values off one.

`positions` always has a row for each variable, in units of the lattice's step from its first node.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from rlocal._support.arrays import Floats, Ints, blocks

_BLOCK_CELLS = 2**17
_MOST_FINE_NODES = 2**22


def _stencil(nodes: Ints, shares: Floats, shape: Sequence[int]) -> tuple[Ints, Floats]:
    """Flat nodes and shares by corner and point, from those by variable, offset and point."""
    flat, weights = nodes[0], shares[0]
    for size, node, share in zip(shape[1:], nodes[1:], shares[1:], strict=True):
        flat = ((flat * size)[:, None] + node).reshape(-1, node.shape[1])
        weights = (weights[:, None] * share).reshape(flat.shape)
    return flat, weights


def _linear_stencils(
    positions: Floats, shape: Sequence[int]
) -> Iterator[tuple[slice, Ints, Floats]]:
    d, n = positions.shape
    for block in blocks(n, _BLOCK_CELLS // 2**d):
        lower = np.minimum(positions[:, block].astype(np.int64), np.array(shape)[:, None] - 2)
        upper_share = positions[:, block] - lower
        nodes, shares = np.stack([lower, lower + 1], 1), np.stack([1 - upper_share, upper_share], 1)
        yield block, *_stencil(nodes, shares, shape)


def multilinear_bins(positions: Floats, shape: Sequence[int], weights: Floats | None) -> Floats:
    """Each point, which must be within the lattice, split among the corners of its cell."""
    masses = np.zeros(math.prod(shape))
    for block, nodes, shares in _linear_stencils(positions, shape):
        shares = shares if weights is None else shares * weights[block]
        np.add.at(masses, nodes.ravel(), shares.ravel())
    return masses.reshape(shape)


def interpolated(values: Floats, positions: Floats) -> Floats:
    """Multilinear interpolation at points within the lattice."""
    flat, result = values.ravel(), np.empty(positions.shape[1])
    for block, nodes, shares in _linear_stencils(positions, values.shape):
        result[block] = np.einsum("ij,ij->j", flat[nodes], shares)
    return result


def quadratic_bins(
    positions: Floats, shape: Sequence[int], weights: Floats | None = None
) -> Floats:
    """Each point spread by a quadratic B-spline, on a lattice whose opposite ends are joined.

    This multiplies the Fourier transform by sinc**3 in each variable, wherever a point lies.
    Position 0 is at the node numbered 1.
    """
    d, n = positions.shape
    masses = np.zeros(math.prod(shape))
    sizes = np.array(shape)[:, None]
    for block in blocks(n, _BLOCK_CELLS // 3**d):
        nearest = np.rint(positions[:, block])
        off = positions[:, block] - nearest
        shares = np.stack([(0.5 - off) ** 2 / 2, 0.75 - off**2, (0.5 + off) ** 2 / 2], 1)
        first = (nearest - sizes * np.floor(nearest / sizes)).astype(np.int64)
        nodes = first[:, None] + np.arange(3)[:, None]
        nodes -= sizes[:, None] * (nodes >= sizes[:, None])
        if weights is not None:
            shares[0] *= weights[block]
        nodes, shares = _stencil(nodes, shares, shape)
        np.add.at(masses, nodes.ravel(), shares.ravel())
    return masses.reshape(shape)


def gaussian_on_lattice(
    positions: Floats, weights: Floats | None, V: Floats, shape: Sequence[int]
) -> Floats | None:
    """The mean of normal densities around points within the lattice, to about 0.3% of its peak.

    It is a convolution on a finer lattice, or None if that would be too large.
    """
    from scipy import fft

    finer = np.ceil(1.6 * np.sqrt(np.linalg.inv(V).diagonal()))
    farthest = np.maximum(positions.max(axis=1), shape - positions.min(axis=1))
    sizes = finer * np.maximum(np.add(shape, 1), farthest + 5 * np.sqrt(V.diagonal()))
    if sizes.prod() > _MOST_FINE_NODES:
        return None
    padded = [fft.next_fast_len(math.ceil(size), real=True) for size in sizes]
    masses = quadratic_bins(positions * finer[:, None], padded, weights)
    cycles = np.ix_(*map(fft.fftfreq, padded[:-1]), fft.rfftfreq(padded[-1]))
    spread = 2 * math.pi**2 * V * np.outer(finer, finer)
    exponent: Floats = np.zeros(())
    for j, along in enumerate(cycles):
        cross = 2 * sum(spread[j, k] * cycles[k] for k in range(j))
        exponent = exponent - along * (spread[j, j] * along + cross) - 3 * np.log(np.sinc(along))
    sums = fft.irfftn(fft.rfftn(masses) * np.exp(np.maximum(exponent, -50)), padded)
    nodes = [1 + int(each) * np.arange(size) for each, size in zip(finer, shape, strict=True)]
    return np.maximum(sums[np.ix_(*nodes)], 0) * (finer.prod() / masses.sum())
