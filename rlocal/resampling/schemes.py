"""Ordinary resamples, drawn in the order in which R's boot draws them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rlocal._support.arrays import Array, Ints, blocks
from rlocal.columns.column import as_factor
from rlocal.columns.tables import paired
from rlocal.columns.vectors import check_complete
from rlocal.random.stream import Stream

MOST_DRAWS = 2**31
_BLOCK_CELLS = 2**17


@dataclass(frozen=True, eq=False)
class Strata:
    """The groups within which rows are resampled, in the order of their levels."""

    members: tuple[Ints, ...]
    n: int

    @classmethod
    def of(cls, strata: Any, data: Any, n: int) -> "Strata":
        """From one label for each of the `n` rows of `data`, or from None for a single group."""
        if strata is None:
            return cls((np.arange(n),), n)
        factor = as_factor("strata", paired("strata", strata, data, n))
        check_complete("strata", factor.values)
        groups = np.split(np.argsort(factor.codes, kind="stable"), np.cumsum(factor.counts)[:-1])
        return cls(tuple(group for group in groups if group.size), n)

    @cached_property
    def labels(self) -> Ints:
        """The number of each row's group."""
        labels = np.empty(self.n, np.int64)
        for number, group in enumerate(self.members):
            labels[group] = number
        return labels

    @cached_property
    def sizes(self) -> Ints:
        """The size of each row's group."""
        return np.bincount(self.labels)[self.labels]


def _draw(stream: Stream, strata: Strata, n_resamples: int) -> Array:
    """One column per resample. R fills in one observation at a time, across all the resamples."""
    dtype = np.uint16 if strata.n <= 2**16 else np.uint32
    if len(strata.members) == 1 and strata.n > 1:
        return stream.indices(strata.n, strata.n * n_resamples, dtype).reshape(strata.n, -1)
    draws = np.empty((strata.n, n_resamples), dtype)
    for group in strata.members:
        picks: Any = 0  # a group of one draws nothing
        if group.size > 1:
            picks = stream.indices(group.size, group.size * n_resamples, dtype)
            picks = picks.reshape(group.size, -1)
        draws[group] = group.astype(dtype)[picks]
    return draws


def all_at_once(stream: Stream, strata: Strata, n_resamples: int) -> Iterator[Ints]:
    """Blocks of resamples, one to a row. All are drawn before this returns, as in R."""
    if strata.n * n_resamples > MOST_DRAWS:
        raise ValueError(
            f"R={n_resamples} resamples of {strata.n:,} rows are {strata.n * n_resamples:,} draws "
            f"to hold at once, and the limit is {MOST_DRAWS:,}. Pass simple=True to draw one "
            "resample at a time."
        )
    draws = _draw(stream, strata, n_resamples)
    size = max(_BLOCK_CELLS // strata.n, 8)
    return (draws[:, block].T.astype(np.int64, order="C") for block in blocks(n_resamples, size))


def one_at_a_time(stream: Stream, strata: Strata, n_resamples: int) -> Iterator[Ints]:
    """R's ``simple=TRUE``: each resample is drawn when it is needed."""
    return (_draw(stream, strata, 1).T.astype(np.int64) for _ in range(n_resamples))


def frequencies(resamples: Ints) -> Ints:
    """How often each row occurs in each resample."""
    count, n = resamples.shape
    cells = resamples + n * np.arange(count)[:, None]
    return np.bincount(cells.ravel(), minlength=count * n).reshape(count, n)
