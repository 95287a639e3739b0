"""What a resampling scheme is: a frozen object that yields rows, weights, responses or data sets.

A statistic reads each resample in the form that it needs, with `as_rows`, `as_weights` or
`as_frame`, and never asks which scheme drew it. To add a scheme:

- that draws rows: subclass `RowScheme`, and write `title` and `index_matrices`. Mix in `OfClusters`
  to draw whole clusters;
- that keeps the rows, as residual and wild resampling do: subclass `ResponseScheme` or
  `WeightScheme`, and write `title` and `resamples`.

Folds are schemes too: see `rlocal.evaluation.splits`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, ClassVar, NamedTuple

import numpy as np
from typing_extensions import override

from rlocal._support.arrays import Array, Floats, Ints, blocks
from rlocal._support.limits import check_size
from rlocal.frames.clusters import Clusters
from rlocal.frames.frame import ModelFrame
from rlocal.random.stream import Stream
from rlocal.resampling.index_matrices import columns_of, frequencies
from rlocal.resampling.strata import Strata


class Unit(NamedTuple):
    """What a scheme draws.

    A case is a fixed set of rows that is independent of the others. Only cases have influence
    values, on which the BCa interval rests.
    """

    name: str
    is_case: bool = False


ROW = Unit("row", is_case=True)
CLUSTER = Unit("cluster", is_case=True)
DATA_SET = Unit("data set")


class Dependence(NamedTuple):
    """The rows that a scheme keeps together: clusters, or blocks of some length, or neither."""

    clusters: Clusters | None = None
    block: float | None = None


@dataclass(frozen=True, eq=False)
class Scheme(ABC):
    """A way to draw resamples. The same stream always gives the same ones.

    Attributes
    ----------
    strata : Strata
        Of the cases, if the scheme draws cases, and otherwise of the rows.
    count : int
        The number of resamples.
    """

    strata: Strata
    count: int

    unit: ClassVar[Unit] = ROW
    is_permutation: ClassVar[bool] = False
    # Whether all draws are made before the statistic is first called, so that none of its own
    # can come between them.
    draws_ahead: ClassVar[bool] = True

    @property
    @abstractmethod
    def title(self) -> str:
        """Its name, as a heading."""

    @property
    def details(self) -> str:
        """A line for under the title."""
        return ""

    @property
    def dependence(self) -> Dependence:
        """Which rows it takes to be dependent."""
        return Dependence()

    @abstractmethod
    def resamples(self, stream: Stream) -> Iterator[Any]:
        """Each resample in turn."""

    def as_rows(self, resample: Any) -> Ints:
        """The positions of a resample's rows."""
        raise TypeError(f"A {self.title.lower()} gives no rows, which this statistic needs.")

    def as_weights(self, resample: Any, n: int) -> Array:
        """The weight that a resample gives to each of the `n` rows."""
        return np.bincount(self.as_rows(resample), minlength=n)

    def as_frame(self, resample: Any, frame: ModelFrame) -> ModelFrame:
        """A resample of a model frame."""
        return frame.take(self.as_rows(resample))

    def rows_of(self, units: Ints) -> Ints:
        """The rows that make up some units."""
        return units

    def index_matrices(self, stream: Stream) -> Iterator[Array]:
        """The positions of the units that are drawn, with a column for each resample."""
        raise ValueError(f"A {self.title.lower()} draws no rows, so it has no resampling array.")

    def index_strips(self, stream: Stream) -> Iterator[tuple[slice, Array]]:
        """The same in parts, each for a slice of the resamples and maybe only some of its draws."""
        first = 0
        for matrix in self.index_matrices(stream):
            yield slice(first, first := first + matrix.shape[1]), matrix

    def check_draws(self, draws: int, most: int) -> None:
        """Refuse more draws than can be held."""
        check_size(draws, f"R={self.count} needs {{}} draws at once", "Give a smaller R", most)


class RowScheme(Scheme):
    """Each resample is the positions of some rows. A subclass writes `index_matrices`."""

    @override
    def resamples(self, stream: Stream) -> Iterator[Ints]:
        return map(self.rows_of, chain.from_iterable(map(columns_of, self.index_matrices(stream))))

    @override
    def as_rows(self, resample: Ints) -> Ints:
        return resample

    def counted(self, stream: Stream, n: int, size: int) -> Iterator[tuple[Floats, Any]]:
        """For some `size` resamples, how often each draws the `n` rows, and its positions."""
        if self.unit != ROW or not self.draws_ahead:
            resamples = self.resamples(stream)
            while some := list(islice(resamples, size)):
                yield np.array([self.as_weights(rows, n) for rows in some], float), some
            return
        for matrix in self.index_matrices(stream):
            for part in blocks(matrix.shape[1], size):
                zeros = np.zeros((part.stop - part.start, n), np.uint8)
                yield frequencies(matrix, part, zeros).astype(float), matrix[:, part].T


class WeightScheme(Scheme):
    """Each resample is a weight for every row, which multiplies any that it has."""

    unit = Unit("weight")

    @override
    def as_weights(self, resample: Floats, n: int) -> Floats:
        return resample

    @override
    def as_frame(self, resample: Floats, frame: ModelFrame) -> ModelFrame:
        return frame.with_weights(resample if frame.weights is None else resample * frame.weights)


class ResponseScheme(Scheme):
    """Each resample is a new response for every row, whose predictors stay as they are."""

    unit = Unit("error")

    def response_matrices(self, stream: Stream) -> Iterator[Floats]:
        """The resamples, a few at a time, with a row for each."""
        return (responses[None] for responses in self.resamples(stream))

    @override
    def as_frame(self, resample: Floats, frame: ModelFrame) -> ModelFrame:
        return frame.with_response(resample)


@dataclass(frozen=True, eq=False)
class Simulation(Scheme):
    """Each resample is a data set that `simulate` draws from a model."""

    name: str
    simulate: Callable[[], Any]

    unit = DATA_SET

    @property
    @override
    def title(self) -> str:
        return self.name

    @override
    def resamples(self, stream: Stream) -> Iterator[Any]:
        return (self.simulate() for _ in range(self.count))
