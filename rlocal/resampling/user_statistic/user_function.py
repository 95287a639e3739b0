"""The user's own function as a statistic."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support.arrays import Array, Floats, Ints, read_only
from rlocal._support.findings import Finding
from rlocal._support.frozen import Portable
from rlocal._support.user_functions import check_unchanged, pinned
from rlocal.random.stream import Stream, drawing_from, stream_for
from rlocal.resampling.running import Runner
from rlocal.resampling.schemes import DATA_SET, Scheme
from rlocal.resampling.statistic import Outcome, Statistic, check_room
from rlocal.resampling.strata import Strata
from rlocal.resampling.user_statistic.components import Components, as_vector, times_in
from rlocal.resampling.user_statistic.lazy_tables import Lender
from rlocal.resampling.user_statistic.pairing import SHUFFLE_UNDONE, Pairing
from rlocal.resampling.user_statistic.row_labels import own_labels, uses_labels
from rlocal.resampling.user_statistic.row_origins import Table
from rlocal.resampling.user_statistic.trials import Trials
from rlocal.resampling.user_statistic.user_data import copied, is_shared, protected

_FEWEST_TO_SUSPECT = 9  # equal replicates


class PairedByPosition(Finding):
    """The statistic joins resampled values with others, whose labels would pair them otherwise."""


class UserFunction(Statistic):
    """A function of the data and of indices ("i"), frequencies ("f") or weights ("w").

    With the `stype` "d" it takes a data set alone, which `generate` may make from another. With
    `n_extra`, it also takes so many further positions.
    """

    may_hold_variance = True

    def __init__(
        self,
        function: Callable[..., Any],
        data: Any,
        stype: str,
        strata: Strata,
        n_extra: int = 0,
        generate: Callable[[Any], Any] | None = None,
    ) -> None:
        self.stype = stype
        self.takes_weights = stype == "w"
        self.strata = strata
        self.n = strata.n
        self.n_extra = n_extra
        self._functions = Portable(statistic=function, generate=generate)
        labels = own_labels(data)
        self._keeps_labels = labels is not None and self._needs_labels(data)
        if isinstance(data, Table) and not self._keeps_labels:
            data = data.reset_index(drop=True)
        self.data: Any = read_only(data) if type(data) is np.ndarray else data
        known = [] if labels is None else [labels]
        is_array = not (isinstance(data, Table) or are_row_numbers(data))
        self._pairing = Pairing(strata.n, known, is_array)
        self._pairing_in_generate = Pairing(strata.n, known, is_array, is_generator=True)
        self._writes = False  # whether it changes its data, and so needs a whole copy each time
        self._components: Components
        self._lender: Lender | None = None

    def _needs_labels(self, data: Table) -> bool:
        statistic = self._functions["statistic"]
        generate = self._functions["generate"]
        if self.stype != "d":
            arguments = self._arguments(self._all_rows())
            return uses_labels(statistic, data, arguments, self.stype == "i")
        return uses_labels(statistic, data) or (
            generate is not None and uses_labels(partial(_composed, statistic, generate), data)
        )

    @property
    def function(self) -> Callable[..., Any]:
        """The user's function."""
        return self._functions["statistic"]

    def trial(self, data: Any, rows: Ints, origins: Ints | None = None) -> Trials:
        """A call that leaves no trace, on other data: maybe the rows at `origins`, altered."""
        strata = self.strata.labels if origins is None else self.strata.labels[origins]
        return Trials(self.function, data, (self._second_argument(rows, strata),))

    def _all_rows(self) -> Array:
        return np.append(np.arange(self.n), np.zeros(self.n_extra, np.int64))

    def components_of(self, returned: Any) -> Components:
        """Those of a value that the function has returned."""
        group_keys = frozenset(self._pairing.group_keys)
        return Components(returned, self._are_rows, group_keys, self._with_the_data)

    def _are_rows(self, labels: pd.Index) -> bool:
        """Whether the labels of a value that was returned are only those of the data's rows."""
        if self._keeps_labels and labels.name == self.data.index.name:
            return bool(labels.isin(self.data.index).all())
        is_unnamed = labels.dtype.kind == "i" and labels.name is None
        return is_unnamed and (len(labels) == self.n or self._pairing.is_permutation)

    def original(self) -> Components:
        """The statistic of the data themselves. It shows whether the function writes to them."""
        is_array = type(self.data) is np.ndarray
        lent = copied(self.data) if is_array or is_shared(self.data) else self.data
        arguments = () if self.stype == "d" else self._arguments(self._all_rows())
        returned = self._pairing(
            self._functions["statistic"], lent if is_array else protected(lent), *arguments
        )
        self._writes |= lent is not self.data and not _are_equal(lent, self.data)
        self._components = self.components_of(returned)
        self.times = times_in(returned)
        return self._components

    @override
    def run(self, scheme: Scheme, stream: Stream, runner: Runner) -> Outcome:
        self._pairing.is_permutation = scheme.is_permutation
        start = stream.copy()
        arguments = self.resamples(scheme, stream)
        before = stream.copy()
        components = self.original()
        is_random = not np.array_equal(before.state, stream.state)
        check_room(scheme.count, components.t0.size)
        unchanged = copied(self.data) if is_shared(self.data) and not self._writes else None
        if unchanged is not None and not self._keeps_labels and Lender.suits(self.data):
            self._lender = Lender(self.data)
        replicates = runner.map(self._replicate, arguments, scheme.count, "replicate")
        if unchanged is not None and not _are_equal(unchanged, self.data):
            self.data = unchanged
            self._writes = True
            stream.state = start.state
            return self.run(scheme, stream, runner)
        self._functions["statistic"] = pinned(self._functions["statistic"])  # for influence values
        pairs = self._pairing.joins_resample or self._pairing_in_generate.joins_resample
        notes = (PairedByPosition(),) if pairs else ()
        t = components.table(replicates)
        shuffler = self._pairing if self._pairing.is_permutation else self._pairing_in_generate
        if shuffler.has_aligned and len(t) >= _FEWEST_TO_SUSPECT and np.allclose(t, t[0], 1e-12, 0):
            raise ValueError(f"Every replicate is the same. {SHUFFLE_UNDONE}")
        return Outcome(components.t0, t, components.names, is_random, notes=notes)

    def resamples(self, scheme: Scheme, stream: Stream) -> Iterator[Any]:
        """The scheme's resamples, as positions or as the data sets that the function takes."""
        resamples = scheme.resamples(stream)
        if scheme.unit == DATA_SET:
            return resamples
        rows = map(scheme.as_rows, resamples)
        return map(self._data_set, rows) if self.stype == "d" else rows

    def _data_set(self, rows: Ints) -> Any:
        if isinstance(self.data, Table):
            taken = self.data.take(rows).reset_index(drop=True)
        else:
            taken = self.data[rows]
        return taken if self._functions["generate"] is None else self.generated(taken)

    def _replicate(self, resample: Any) -> Any:
        if self.stype == "i" and not self.n_extra:  # the usual case, with one call fewer
            return self._components.read(self._call(resample), resample)
        return self._components.read(self.of_resample(resample), resample)

    def _with_the_data(self, resample: Any) -> Any:
        """The statistic of the data and a resample together."""
        with drawing_from(stream_for(None).copy()):
            if self.stype != "d":
                return self.of_resample(np.append(np.arange(self.n), resample))
            if isinstance(resample, Table):
                return self.of_resample(pd.concat([self.data, resample], ignore_index=True))
            return self.of_resample(np.concatenate([self.data, resample]))

    def of_resample(self, resample: Any) -> Any:
        """What the function returns for the positions of a resample, or for a data set."""
        if self.stype == "d":
            return self._pairing(self._functions["statistic"], self._labelled(resample))
        return self._call(*self._arguments(resample))

    def generated(self, data: Any = None) -> Any:
        """A data set made from the data, or from a resample of them."""
        if data is None:
            needs_copy = self._writes or type(self.data) is np.ndarray
            data = copied(self.data) if needs_copy else protected(self.data)
        return self._pairing_in_generate(self._functions["generate"], self._labelled(data))

    def _labelled(self, data: Any) -> Any:
        """A data set whose rows are only numbered gets the labels that the statistic needs."""
        if not (self._keeps_labels and isinstance(data, Table) and own_labels(data) is None):
            return data
        if len(data) != self.n:
            raise ValueError(
                f"The statistic reads the data's {self.n:,} row labels, but a resample has "
                f"{len(data):,} rows. Keep to the data's length, or number the rows inside the "
                "statistic."
            )
        return data.set_axis(self.data.index)

    def _arguments(self, resample: Array) -> tuple[Array, ...]:
        rows, *further = np.split(resample, [self.n]) if self.n_extra else [resample]
        return self._second_argument(rows), *further

    def _second_argument(self, rows: Ints, strata: Ints | None = None) -> Array:
        if self.stype == "i":
            return rows
        labels = self.strata.labels if strata is None else strata
        counts = np.bincount(rows, minlength=labels.size)
        if self.stype == "f":
            return counts
        return counts / np.bincount(labels, counts)[labels].clip(min=1)

    def _call(self, *arguments: Array) -> Any:
        data = self.data
        if self._writes:
            data = copied(data)
        elif self._lender and not (self._pairing.is_watching or self._pairing.reads_types):
            rows = arguments[0]
            data = self._lender.lent(rows if self.stype == "i" and rows.dtype == np.int64 else ...)
        elif type(data) is not np.ndarray or data.flags.writeable:
            data = protected(data)
        if self._pairing.is_watching:
            return self._pairing(self._functions["statistic"], data, *arguments)
        return self._functions["statistic"](data, *arguments)

    @override
    def of_rows(self, rows: Ints) -> Floats:
        return as_vector(self.of_resample(rows))

    @override
    def of_samples(self, samples: Iterable[Ints], count: int) -> Floats:
        if self._pairing.joins_resample:
            raise ValueError(
                "The statistic pairs a resample with rows that are not resampled, so no row can "
                f"be left out for a jackknife. Run boot() with R above {self.n}, or choose "
                "another type=."
            )
        return self._at(map(self._second_argument, samples), count)

    @override
    def of_weights(self, weights: Iterable[Floats]) -> Floats:
        return self._at(weights, self.n)

    def _at(self, arguments: Iterable[Array], count: int) -> Floats:
        """The statistic at each of some second arguments."""
        components = self._components
        with drawing_from(stream_for(None).copy()):
            check_unchanged("The statistic", components.t0, lambda: self.of_rows(self._all_rows()))
        values = Runner().map(lambda at: components.read(self._call(at)), arguments, count, "row")
        return components.table(values)


def are_row_numbers(data: Any) -> bool:
    """Whether the data only stand in for rows that the statistic finds elsewhere."""
    is_vector = type(data) is np.ndarray and data.ndim == 1 and data.dtype.kind in "iu"
    return is_vector and np.array_equal(data, np.arange(data.size))


def _composed(statistic: Callable[[Any], Any], generate: Callable[[Any], Any], data: Any) -> Any:
    """For a partial, through which `uses_labels` can reach the user's functions."""
    return statistic(generate(data))


def _are_equal(first: Any, second: Any) -> bool:
    if type(first) is np.ndarray:
        return first.tobytes() == second.tobytes()
    return first.equals(second)
