"""What is bootstrapped."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from typing_extensions import override

from rlocal._support.arrays import Floats, Ints
from rlocal._support.findings import Findings
from rlocal._support.frozen import PortablePartial
from rlocal._support.limits import check_size
from rlocal._support.messages import SampleError, quietly
from rlocal.frames.clusters import Clusters
from rlocal.frames.columns.column import Column
from rlocal.frames.frame import ModelFrame
from rlocal.random.stream import Stream
from rlocal.resampling.running import Runner
from rlocal.resampling.schemes import Scheme

_MOST_CELLS = 2**27


class Outcome(NamedTuple):
    """The statistic of the data, its replicates, and its components' names."""

    t0: Floats
    t: Floats
    names: Sequence[str]
    is_random: bool = False  # whether the statistic itself drew from the stream
    cautions: tuple[str, ...] = ()
    notes: Findings = ()


class Statistic(ABC):
    """A vector that is computed from `n` rows. All but `of_rows` may be overridden for speed."""

    n: int
    names: Sequence[str] = ()
    times: Sequence[Column | None] = ()  # for each component that counts days, of what
    takes_weights = False  # whether it has `of_weights`
    may_hold_variance = False  # whether a second component could be the first one's variance

    @abstractmethod
    def of_rows(self, rows: Ints) -> Floats:
        """Its value on the rows at some positions, which may repeat."""

    def replicate(self, scheme: Scheme, resample: Any) -> Floats:
        """Its value on one of a scheme's resamples."""
        return self.of_rows(scheme.as_rows(resample))

    def run(self, scheme: Scheme, stream: Stream, runner: Runner) -> Outcome:
        """Compute it on the data and on all the resamples."""
        resamples = scheme.resamples(stream)
        before = stream.copy()
        t0 = self.of_rows(np.arange(self.n))
        is_random = not np.array_equal(before.state, stream.state)
        check_room(scheme.count, t0.size)
        t = runner.map(partial(self.replicate, scheme), resamples, scheme.count, "replicate")
        return Outcome(t0, np.array(t), self.names, is_random)

    def of_samples(self, samples: Iterable[Ints], count: int) -> Floats:
        """Its value on each of `count` sets of rows, one for each case of a jackknife."""
        return np.array(Runner().map(self.of_rows, samples, count, "row"))

    def of_weights(self, weights: Iterable[Floats]) -> Floats:
        """Its value at each of `n` sets of weights, which sum to 1 in each stratum."""
        raise NotImplementedError

    def jackknife(self, times: int) -> Floats:
        """Its value when each row in turn is taken 0 or 2 `times`, and the others once."""
        return self.of_samples(jackknife_samples(self.n, times), self.n)

    def cluster_jackknife(self, clusters: Clusters, times: int) -> Floats:
        """The same for each cluster in turn."""
        samples = map(clusters.rows_of, jackknife_samples(clusters.count, times))
        return self.of_samples(samples, clusters.count)

    def exact_slopes(self) -> Floats | None:
        """For a linear statistic, what one more draw of each row adds to it."""
        return None


def jackknife_samples(n: int, times: int) -> Iterator[Ints]:
    """The positions up to `n`, with each in turn taken 0 or 2 `times`."""
    cases = np.arange(n)
    return (np.append(cases, case) if times else np.delete(cases, case) for case in cases)


def check_room(count: int, size: int) -> None:
    """Refuse replicates that could not be held."""
    subject = f"R={count} replicates of {size:,} values are {{}} numbers"
    check_size(count * size, subject, "Give a smaller R, or ask for fewer values", _MOST_CELLS)


class OfRows(Statistic):
    """A function of the positions of some of `n` rows."""

    def __init__(
        self, function: Callable[[Ints], Floats], n: int, names: Sequence[str] = ()
    ) -> None:
        self.function = PortablePartial(function)
        self.n = n
        self.names = names

    @override
    def of_rows(self, rows: Ints) -> Floats:
        return self.function(rows)


class OfFrame(Statistic):
    """A function of a model frame with `size` values, all NaN for a sample that cannot be fitted.

    It takes resamples of rows, of weights and of responses alike.
    """

    def __init__(
        self, function: Callable[[ModelFrame], Floats], frame: ModelFrame, size: int
    ) -> None:
        self.function = PortablePartial(function)
        self.frame = frame
        self.n = len(frame)
        self.size = size

    @override
    def of_rows(self, rows: Ints) -> Floats:
        is_whole = np.array_equal(rows, np.arange(self.n))
        return self._of(partial(self.frame.take, rows), may_fail=not is_whole)

    @override
    def replicate(self, scheme: Scheme, resample: Any) -> Floats:
        return self._of(partial(scheme.as_frame, resample, self.frame), may_fail=True)

    def _of(self, make_frame: Callable[[], ModelFrame], may_fail: bool) -> Floats:
        try:
            with quietly():
                return np.ravel(self.function(make_frame()))
        except SampleError:
            if not may_fail:
                raise
            return np.full(self.size, np.nan)
