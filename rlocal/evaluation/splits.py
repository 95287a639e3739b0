"""Schemes that split the rows into those that train a model and those that are held out.

To add a kind of fold, subclass `Folds` and write `labels`. For splits that are no partition,
subclass `SplitScheme`. `Repeated` and `Grouped` then apply to it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from typing_extensions import override

from rlocal._support.arrays import Ints, members_of
from rlocal._support.messages import counted
from rlocal.frames.clusters import Clusters
from rlocal.random.stream import Stream
from rlocal.resampling.case_resampling import with_replacement
from rlocal.resampling.schemes import Scheme


class Split(NamedTuple):
    """The positions of the rows on each side."""

    training: Ints
    held_out: Ints


class SplitScheme(Scheme):
    """Each resample is the rows to hold out, and the others train, unless `split` is overridden."""

    noun: ClassVar[str] = "fold"

    def shuffled_ranks(self, stream: Stream) -> Ints:
        """Each row's place in a random order that goes through the strata in turn."""
        ranks = stream.distinct_indices(self.strata.n, self.strata.n)
        if self.strata.are_several:
            ranks[np.lexsort((ranks, self.strata.labels))] = np.arange(ranks.size)
        return ranks

    def split(self, resample: Ints) -> Split:
        """Both sides of a resample."""
        return Split(np.delete(np.arange(self.strata.n), resample), resample)

    @override
    def as_rows(self, resample: Ints) -> Ints:
        return self.split(resample).training


class Folds(SplitScheme):
    """A partition into `count` folds, at random and as equal as can be in each stratum."""

    @property
    @override
    def title(self) -> str:
        return f"{self.count}-fold cross-validation"

    def labels(self, stream: Stream) -> Ints:
        """Each row's fold, from 0."""
        return self.shuffled_ranks(stream) % self.count

    @override
    def resamples(self, stream: Stream) -> Iterator[Ints]:
        return iter(members_of(self.labels(stream)))


class LeaveOneOut(Folds):
    """A fold for each row, which takes no draws."""

    title = "Leave-one-out cross-validation"

    @override
    def labels(self, stream: Stream) -> Ints:
        return np.arange(self.strata.n)


class OutOfBag(SplitScheme):
    """Each resample is a bootstrap's. It trains, and the rows that it lacks are held out."""

    noun = "replicate"
    title = "Out-of-bag bootstrap"

    @override
    def resamples(self, stream: Stream) -> Iterator[Ints]:
        return with_replacement(self.strata, self.count).resamples(stream)

    @override
    def split(self, resample: Ints) -> Split:
        return Split(resample, np.flatnonzero(np.bincount(resample, minlength=self.strata.n) == 0))


@dataclass(frozen=True, eq=False)
class GivenFolds(SplitScheme):
    """The user's sets of rows to hold out, which may overlap or leave rows over."""

    held_out: tuple[Ints, ...]

    @property
    @override
    def title(self) -> str:
        return f"Cross-validation on {counted(self.count, 'given fold')}"

    @override
    def resamples(self, stream: Stream) -> Iterator[Ints]:
        return iter(self.held_out)


@dataclass(frozen=True, eq=False)
class Holdout(SplitScheme):
    """One random split, with `n_training` rows to train and the same proportion in each stratum."""

    n_training: int

    title = "Holdout validation"

    @override
    def resamples(self, stream: Stream) -> Iterator[Ints]:
        n = self.strata.n
        ranks = self.shuffled_ranks(stream)
        yield np.flatnonzero((ranks * self.n_training + n // 2) % n >= self.n_training)


@dataclass(frozen=True, eq=False)
class RollingOrigin(SplitScheme):
    """After the first `n_training` rows come `count` blocks, each predicted from all before it."""

    n_training: int

    @property
    @override
    def title(self) -> str:
        return f"Validation from {counted(self.count, 'rolling origin')}"

    @override
    def resamples(self, stream: Stream) -> Iterator[Ints]:
        return iter(np.array_split(np.arange(self.n_training, self.strata.n), self.count))

    @override
    def split(self, resample: Ints) -> Split:
        return Split(np.arange(resample[0]), resample)


@dataclass(frozen=True, eq=False)
class Repeated(SplitScheme):
    """The splits of `once`, drawn again until there are `count`."""

    once: SplitScheme

    @property
    @override
    def title(self) -> str:
        return f"{self.once.title}, repeated {self.count // self.once.count} times"

    @override
    def resamples(self, stream: Stream) -> Iterator[Ints]:
        for _ in range(self.count // self.once.count):
            yield from self.once.resamples(stream)


@dataclass(frozen=True, eq=False)
class Grouped(SplitScheme):
    """The splits that `of_groups` makes of the `groups`, whose rows stay together."""

    of_groups: SplitScheme
    groups: Clusters

    @property
    @override
    def title(self) -> str:
        return self.of_groups.title

    @override
    def resamples(self, stream: Stream) -> Iterator[Ints]:
        return self.of_groups.resamples(stream)

    @override
    def split(self, resample: Ints) -> Split:
        training, held_out = map(self.groups.rows_of, self.of_groups.split(resample))
        return Split(np.sort(training), np.sort(held_out))
