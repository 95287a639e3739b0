"""Resampling independent cases, within strata.

Notes
-----
The ordinary bootstrap draws n cases with replacement, so that their frequencies are multinomial
with probabilities 1/n. The balanced bootstrap shuffles R copies of the data and cuts them into R
resamples, which takes most of the simulation error out of the bias. A permutation draws without
replacement. With strata, each is done within every stratum. A case is a row, or a whole cluster of
rows, and then the resamples vary in size.

Drawing n of n cases gives a total (n - 1) / n of its variance, which is a half in a survey with two
clusters in each stratum. Leaving out one at random, and drawing n of the rest, gives all of it.

The order of the draws is part of each scheme, as it fixes the resamples that a seed gives.

References
----------
- Efron, B. (1979). Bootstrap methods: another look at the jackknife. Annals of Statistics, 7, 1-26.
- Davison, A. C., Hinkley, D. V. and Schechtman, E. (1986). Efficient bootstrap simulation.
  Biometrika, 73, 555-566.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
from typing_extensions import override

from rlocal._support.arrays import Array, Ints, blocks
from rlocal.frames.clusters import Clusters
from rlocal.random.stream import Stream
from rlocal.resampling.index_matrices import BLOCK_CELLS
from rlocal.resampling.schemes import CLUSTER, Dependence, RowScheme
from rlocal.resampling.strata import Strata

_MOST_DRAWS_AHEAD = 2**31
_MATRIX_BYTES = 2**29
_LEAST_VARIANCE = 0.81  # of the true one, which leaves a standard error 10% too small


def _index_type(strata: Strata) -> Any:
    return np.uint16 if strata.n <= 2**16 else np.uint32


@dataclass(frozen=True, eq=False)
class Ordinary(RowScheme):
    """With replacement.

    Attributes
    ----------
    extra : tuple of int
        How many further cases to draw from each stratum.
    omits_one : bool
        Whether each resample first leaves out one case of each stratum.
    """

    extra: tuple[int, ...] = ()
    omits_one: bool = False

    @property
    @override
    def title(self) -> str:
        return f"{'Stratified' if self.strata.are_several else 'Ordinary nonparametric'} bootstrap"

    def _strips(self, stream: Stream, count: int) -> Iterator[tuple[Ints, Array]]:
        """The draws fill one position at a time, across all the resamples."""
        members = self.strata.members
        dtype = _index_type(self.strata)
        extra_places = self.strata.n + np.arange(sum(self.extra))
        further = np.split(extra_places, np.cumsum(self.extra, dtype=int))
        for places, group in zip([*members, *further], members * 2, strict=False):
            cases = group.astype(dtype) if self.strata.are_several else None
            omits_one = self.omits_one and group.size > 1
            omitted = stream.indices(group.size, count, dtype) if omits_one else None
            for part in blocks(places.size, BLOCK_CELLS // count):
                size = (part.stop - part.start) * count
                if (choices := group.size - omits_one) > 1:
                    picks = stream.indices(choices, size, dtype).reshape(-1, count)
                else:
                    picks = np.zeros(size, dtype).reshape(-1, count)
                if omitted is not None:
                    picks += picks >= omitted
                yield places[part], picks if cases is None else cases[picks]

    def _matrix(self, stream: Stream, count: int, wanted: slice) -> Array:
        shape = self.strata.n + sum(self.extra), wanted.stop - wanted.start
        matrix = np.empty(shape, _index_type(self.strata))
        for places, strip in self._strips(stream, count):
            matrix[places] = strip[:, wanted]
        return matrix

    @override
    def index_matrices(self, stream: Stream) -> Iterator[Array]:
        # Where they do not all fit in memory, the whole stream is run again for each matrix.
        bytes_each = (self.strata.n + sum(self.extra)) * _index_type(self.strata)().itemsize
        parts = list(blocks(self.count, _MATRIX_BYTES // bytes_each))
        start = stream.copy()
        waiting = [self._matrix(stream, self.count, parts[0])]
        return (
            waiting.pop() if waiting else self._matrix(start.copy(), self.count, wanted)
            for wanted in parts
        )

    @override
    def index_strips(self, stream: Stream) -> Iterator[tuple[slice, Array]]:
        return ((slice(None), strip) for _, strip in self._strips(stream, self.count))


class OneAtATime(Ordinary):
    """The ordinary bootstrap, with each resample drawn when it is needed."""

    draws_ahead = False
    index_strips = RowScheme.index_strips

    @override
    def index_matrices(self, stream: Stream) -> Iterator[Array]:
        n, dtype = self.strata.n, _index_type(self.strata)
        if n > 1 and not (self.strata.are_several or any(self.extra)):
            return (stream.indices(n, n, dtype)[:, None] for _ in range(self.count))
        return (self._matrix(stream, 1, slice(0, 1)) for _ in range(self.count))


def with_replacement(strata: Strata, count: int, extra: tuple[int, ...] = ()) -> Ordinary:
    """The ordinary bootstrap, drawn ahead unless there are too many draws."""
    kind = OneAtATime if strata.n * count > _MOST_DRAWS_AHEAD else Ordinary
    return kind(strata, count, extra)


class Balanced(RowScheme):
    """Over all the resamples, every case is drawn equally often."""

    @property
    @override
    def title(self) -> str:
        return f"{'Stratified balanced' if self.strata.are_several else 'Balanced'} bootstrap"

    @override
    def index_matrices(self, stream: Stream) -> Iterator[Array]:
        self.check_draws(self.strata.n * self.count, 2**25)
        matrix = np.empty((self.strata.n, self.count), _index_type(self.strata))
        for group in self.strata.members:
            size = group.size * self.count
            order = stream.distinct_indices(size, size) if group.size > 1 else np.arange(size)
            matrix[group] = group.astype(matrix.dtype)[order % group.size].reshape(self.count, -1).T
        return iter([matrix])


class Permutation(RowScheme):
    """Without replacement."""

    is_permutation = True

    @property
    @override
    def title(self) -> str:
        return f"{'Stratified data' if self.strata.are_several else 'Data'} permutation"

    @override
    def index_matrices(self, stream: Stream) -> Iterator[Array]:
        self.check_draws(self.strata.n * self.count, _MATRIX_BYTES // 4)
        cases = np.tile(np.arange(self.strata.n, dtype=_index_type(self.strata)), (self.count, 1))
        for group in self.strata.members:
            if group.size > 1:
                for resample in cases:
                    resample[group] = group[stream.distinct_indices(group.size, group.size)]
        return iter([np.ascontiguousarray(cases.T)])


@dataclass(frozen=True, eq=False, kw_only=True)
class OfClusters(RowScheme):
    """Makes a scheme draw whole clusters, whose numbers its `strata` then hold."""

    clusters: Clusters

    unit = CLUSTER

    @property
    @override
    def title(self) -> str:
        words = super().title.replace("Ordinary nonparametric ", "")  # type: ignore[safe-super]
        return words.replace("bootstrap", "cluster bootstrap").capitalize()

    @property
    @override
    def details(self) -> str:
        least, most = self.clusters.sizes.min(), self.clusters.sizes.max()
        return f"{self.clusters}, of size {f'{least:,} to ' if least < most else ''}{most:,}"

    @property
    @override
    def dependence(self) -> Dependence:
        return Dependence(self.clusters)

    @override
    def resamples(self, stream: Stream) -> Iterator[Ints]:
        return chain.from_iterable(map(self._rows_in, self.index_matrices(stream)))

    def _rows_in(self, matrix: Array) -> Iterator[Ints]:
        for block in blocks(matrix.shape[1], max(BLOCK_CELLS // self.clusters.codes.size, 1)):
            drawn = matrix[:, block].T.astype(np.int64, order="C")
            rows, ends = (
                self.rows_of(drawn.ravel()),
                self.clusters.sizes[drawn].sum(axis=1).cumsum(),
            )
            yield from (rows[start:stop] for start, stop in pairwise([0, *ends.tolist()]))

    @override
    def rows_of(self, units: Ints) -> Ints:
        return self.clusters.rows_of(units)


@dataclass(frozen=True, eq=False)
class OrdinaryClusters(OfClusters, Ordinary):
    """Clusters, with replacement."""


@dataclass(frozen=True, eq=False)
class ClustersOneAtATime(OfClusters, OneAtATime):
    """The same, with each resample drawn when it is needed."""


class BalancedClusters(OfClusters, Balanced):
    """Every cluster equally often."""


def has_small_strata(strata: Strata, clusters: Clusters) -> bool:
    """Whether strata of few clusters lose much of the variance. Large clusters count for more."""
    can_vary = strata.sizes > 1
    if not (strata.are_several and can_vary.any()):
        return False
    kept = np.average(1 - 1 / strata.sizes, weights=can_vary * clusters.sizes.astype(float) ** 2)
    return bool(kept < _LEAST_VARIANCE)


def case_scheme(
    strata: Strata,
    count: int,
    sim: str = "ordinary",
    simple: bool = False,
    clusters: Clusters | None = None,
    extra: tuple[int, ...] = (),
) -> RowScheme:
    """The scheme of that name, for rows or for `clusters`. If `simple`, it draws one at a time."""
    if sim == "permutation":
        return Permutation(strata, count)
    if sim == "balanced" and clusters is None:
        return Balanced(strata, count)
    if clusters is None:
        return OneAtATime(strata, count) if simple else with_replacement(strata, count, extra)
    if sim == "balanced":
        return BalancedClusters(strata, count, clusters=clusters)
    is_one_at_a_time = simple or strata.n * count > _MOST_DRAWS_AHEAD
    kind = ClustersOneAtATime if is_one_at_a_time else OrdinaryClusters
    return kind(strata, count, omits_one=has_small_strata(strata, clusters), clusters=clusters)
