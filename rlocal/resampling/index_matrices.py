"""Reading index matrices, which hold the positions drawn, with a column for each resample."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from rlocal._support.arrays import Array, Ints, blocks

BLOCK_CELLS = 2**17  # fixed, so that no digit depends on the number of threads


def column_blocks(matrix: Array, n: int) -> list[slice]:
    """Slices of its resamples, few enough that `n` numbers for each stay in the cache."""
    return list(blocks(matrix.shape[1], max(BLOCK_CELLS // n, 4)))


def columns_of(matrix: Array) -> Iterator[Ints]:
    """Each of its resamples."""
    for block in column_blocks(matrix, len(matrix)):
        yield from matrix[:, block].T.astype(np.int64, order="C")


def batches_of(resamples: Iterator[Array], size: int) -> Iterator[Array]:
    """So many at a time, with a row for each."""
    while batch := list(islice(resamples, size)):
        yield np.array(batch)


def frequencies(matrix: Array, part: slice, counts: Array) -> Array:
    """Fill the zeros `counts` with how often each unit occurs in `part` of its resamples."""
    from rlocal._engine.loops.drawn_rows import count_draws

    count_draws(matrix[: counts.shape[1]], part.start, counts=counts)
    return counts


def all_frequencies(matrices: Iterable[Array], count: int, n: int) -> Array:
    """A row for each resample. A byte is enough, as a unit is drawn about once whatever n is."""
    from rlocal._engine.loops.threads import for_blocks

    counts = np.zeros((count, n), np.uint8)
    first = 0
    for matrix in matrices:
        own = counts[first : (first := first + matrix.shape[1])]
        for_blocks(lambda part: frequencies(matrix, part, own[part]), len(own), n)  # noqa: B023
    return counts
