"""Empirical influence values, which give the BCa interval its acceleration.

The choice of method is that of R's ``empinf`` (Davison and Hinkley 1997, section 2.7).
"""

from collections.abc import Iterable, Iterator

import numpy as np

from rlocal._support.arrays import Array, Floats, Ints, blocks
from rlocal.resampling.schemes import Strata, frequencies
from rlocal.resampling.statistic import Statistic

_NUDGE = 0.001
_BLOCK_CELLS = 2**22


def by_jackknife(statistic: Statistic, names: list[str], t0: Floats) -> Floats:
    """Leave each row out in turn. One column for each component of the statistic."""
    n, sizes = statistic.strata.n, statistic.strata.sizes
    rows = np.arange(n)
    without = (
        np.delete(rows, row) if statistic.stype == "i" else 1 * (rows != row) for row in rows
    )
    return (sizes[:, None] - 1) * (t0 - statistic.evaluate(without, n, names, "leaving out row"))


def by_derivative(statistic: Statistic, names: list[str], t0: Floats) -> Floats:
    """Move a little weight to each row in turn, from the rest of its stratum."""
    strata = statistic.strata
    step, equal = _NUDGE / strata.n, 1 / strata.sizes

    def nudged() -> Iterator[Floats]:
        for group in strata.members:
            for row in group:
                weights = equal.copy()
                weights[group] *= 1 - step
                weights[row] += step
                yield weights

    influence = np.empty((strata.n, t0.size))
    moved = statistic.evaluate(nudged(), strata.n, names, "reweighting")
    influence[np.concatenate(strata.members)] = (moved - t0) / step
    return influence


def by_regression(resamples: Iterable[Ints], t: Floats, strata: Strata) -> Floats | None:
    """Regress the replicates on the rows' frequencies. None if those cannot be told apart."""
    from scipy.linalg import LinAlgError, cho_factor, cho_solve

    finite = np.isfinite(t)
    # Frequencies above 255 do not occur: a row is drawn about once, whatever the sample size.
    counts = np.concatenate([frequencies(block).astype(np.uint8) for block in resamples])[finite]
    if len(counts) < strata.n:
        return None
    # Each stratum's frequencies have a fixed sum, which makes the products singular. Adding a
    # penalty on each stratum's sum of slopes picks out the solution that is centred within it.
    products, means = _cross_products(counts), counts.mean(axis=0)
    products -= len(counts) * np.outer(means, means)
    for group in strata.members:
        products[np.ix_(group, group)] += len(counts) / group.size
    target = _transposed_product(counts, t[finite] - t[finite].mean())
    try:
        factor = cho_factor(products.T, overwrite_a=True, check_finite=False)
    except LinAlgError:
        return None
    pivots = np.diagonal(factor[0])
    return cho_solve(factor, target) * strata.sizes if pivots.min() > 1e-6 * pivots.max() else None


def _cross_products(counts: Array) -> Floats:
    """Single precision is exact here, as the sums within a block are small whole numbers."""
    n = counts.shape[1]
    products = np.zeros((n, n))
    for block in blocks(len(counts), min(max(_BLOCK_CELLS // n, n), 2**16)):
        part = counts[block].astype(np.float32)
        products += part.T @ part
    return products


def _transposed_product(counts: Array, vector: Floats) -> Floats:
    size = 2**17 // counts.shape[1]
    return np.sum([vector[block] @ counts[block] for block in blocks(len(counts), size)], axis=0)
