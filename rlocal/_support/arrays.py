"""Array types, and the few array operations that several layers share."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]

EPSILON = float(np.finfo(float).eps)


def read_only(array: Array) -> Array:
    """A view of `array` that cannot be written through."""
    view = array.view()
    view.setflags(write=False)
    return view


def blocks(length: int, size: int) -> Iterator[slice]:
    """Consecutive slices of at most `size` items that cover ``range(length)``."""
    size = max(size, 1)
    return (slice(start, min(start + size, length)) for start in range(0, length, size))


def members_of(codes: Ints) -> list[Ints]:
    """The positions of each code that occurs, in the order of the codes."""
    counts = np.bincount(codes)
    # NumPy sorts small integers in linear time.
    order = np.argsort(codes.astype(np.min_scalar_type(counts.size)), kind="stable")
    return np.split(order, np.cumsum(counts[counts > 0])[:-1])


def many_quantiles(values: Floats, probabilities: Floats) -> Floats:
    """NumPy's default quantiles of finite values. For many of them, a sort is quicker."""
    return np.interp(probabilities * (values.size - 1), np.arange(values.size), np.sort(values))


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """``range(start, start + length)`` for each pair, end to end."""
    return np.arange(lengths.sum()) + np.repeat(starts - np.cumsum(lengths) + lengths, lengths)


def blocks_of_sizes(sizes: Ints, most: int) -> Iterator[slice]:
    """Consecutive slices of items whose `sizes` add up to at most `most`, or of a single item."""
    ends, start = np.cumsum(sizes), 0
    while start < sizes.size:
        stop = int(np.searchsorted(ends, ends[start] - sizes[start] + most, side="right"))
        yield slice(start, start := max(stop, start + 1))


def stable_order(values: Array) -> Ints:
    """A stable argsort. NumPy's own is several times slower than its plain one."""
    order = values.argsort()
    is_new = np.diff(values[order], prepend=np.nan) != 0
    return order if is_new.all() else np.sort(is_new.cumsum() * values.size + order) % values.size


def effective_size(weights: Floats) -> float:
    """Kish's: how many rows of equal weight would tell as much."""
    proportions = weights / weights.sum()
    return 1 / float(proportions @ proportions)


def first_least(errors: Floats) -> int:
    """The position of the first error that is the least, to rounding."""
    least = errors.min()
    return int(np.argmax(errors <= least + 1e-12 * abs(least)))
