"""Least squares on the frequencies of many resamples, for influence values."""

from contextlib import nullcontext

import numpy as np

from rlocal._support.arrays import Array, Floats, blocks
from rlocal.resampling.strata import Strata

_BLOCK_CELLS = 2**22
_FEWEST_TO_ITERATE = 400  # cases, below which a direct solution is quicker
_TO_ITERATE = 3  # resamples for each case
_MOST_TO_SOLVE = 3000  # cases, as a direct solution grows with their cube
_MOST_COUNTS = 2**27
_WORTH_THREADS = 1000  # cases
_PARTS = 4  # fixed, so that no digit depends on the number of threads


def is_costly(count: int, n: int) -> bool:
    """Whether `count` resamples of `n` cases would take many times as long as they did to draw."""
    return n > _MOST_TO_SOLVE and (count < _TO_ITERATE * n or count * n > _MOST_COUNTS)


def centred_slopes(counts: Array, t: Floats, strata: Strata) -> Floats | None:
    """Regress the replicates on the cases' frequencies. None if those cannot be told apart.

    Each stratum's frequencies have a fixed sum, which makes their products singular. A penalty on
    each stratum's sum of slopes picks out the solution that is centred within it.
    """
    import scipy.linalg  # noqa: F401 - its BLAS must be loaded to be limited

    from rlocal._engine.loops.threads import one_blas_thread

    if not (finite := np.isfinite(t)).all():
        counts, t = counts[finite], t[finite]
    if len(counts) < strata.n:
        return None
    sides = np.array([np.full(t.size, 1 / t.size), t - t.mean()])
    parts = blocks(len(counts), 2**17 // strata.n)
    means, target = np.sum([sides[:, block] @ counts[block] for block in parts], axis=0)
    can_iterate = strata.n >= _FEWEST_TO_ITERATE and len(counts) >= _TO_ITERATE * strata.n
    # NumPy's and SciPy's BLAS threads would only get in each other's way on a small system.
    with one_blas_thread if strata.n < _WORTH_THREADS else nullcontext():
        return (_iterated if can_iterate else _solved)(counts, means, target, strata)


def _solved(counts: Array, means: Floats, target: Floats, strata: Strata) -> Floats | None:
    from scipy.linalg import LinAlgError, cho_factor, cho_solve

    products = -len(counts) * np.outer(means, means)
    # Single precision is exact here, as the sums within a block are small whole numbers.
    for block in blocks(len(counts), min(max(_BLOCK_CELLS // strata.n, strata.n), 2**16)):
        part = counts[block].astype(np.float32)
        products += part.T @ part
    for group in strata.members:
        products[np.ix_(group, group)] += len(counts) / group.size
    try:
        factor = cho_factor(products.T, overwrite_a=True, check_finite=False)
    except LinAlgError:
        return None
    pivots = np.diagonal(factor[0])
    return cho_solve(factor, target) if pivots.min() > 1e-6 * pivots.max() else None


def _iterated(counts: Array, means: Floats, target: Floats, strata: Strata) -> Floats | None:
    """With many more resamples than rows, conjugate gradients need a few passes over the counts."""
    from scipy.sparse.linalg import LinearOperator, cg

    from rlocal._engine.loops.drawn_rows import multiply_twice
    from rlocal._engine.loops.threads import for_each

    parts = np.array_split(counts, _PARTS)

    def times_products(slopes: Floats) -> Floats:
        totals = np.zeros((_PARTS, strata.n))
        for_each(lambda j: multiply_twice(parts[j], slopes, out=totals[j]), range(_PARTS))
        return totals.sum(axis=0) + len(counts) * (strata.means(slopes) - means * (means @ slopes))

    operator = LinearOperator((strata.n, strata.n), times_products, dtype=float)
    unit = abs(target).max() or 1
    slopes, has_failed = cg(operator, target / unit, rtol=1e-10, maxiter=200)
    return None if has_failed else slopes * unit
