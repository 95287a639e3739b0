"""What is bootstrapped, and the user's own function as one such thing."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from inspect import Parameter, signature
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Array, Floats, Ints, read_only
from rlocal._support.frozen import Portable, PortablePartial
from rlocal._support.interface import check_keywords
from rlocal._support.limits import check_size
from rlocal._support.messages import did_you_mean, listed, shown
from rlocal.columns.levels import label_text
from rlocal.columns.tables import as_table
from rlocal.random.stream import Stream
from rlocal.resampling.running import Runner
from rlocal.resampling.schemes import Scheme
from rlocal.resampling.strata import Strata

_MOST_CELLS = 2**27
_SHALLOW_COPIES_SHARE = pd.__version__.startswith("2.")  # pandas 3 copies on write


class Outcome(NamedTuple):
    """The statistic of the data, its replicates, and its components' names."""

    t0: Floats
    t: Floats
    names: list[str]
    is_random: bool = False  # whether the statistic itself drew from the stream
    cautions: tuple[str, ...] = ()


class Statistic(ABC):
    """Something to compute on each resample."""

    stype = "i"
    may_hold_variance = False  # whether a second component could be the first one's variance

    @abstractmethod
    def run(self, scheme: Scheme, stream: Stream, runner: Runner) -> Outcome:
        """Compute it on the data and on all the resamples."""

    @abstractmethod
    def with_each(self, times: int, names: list[str]) -> Floats:
        """Its value when each row in turn is taken 0 or 2 `times`, and the others once."""

    def exact_slopes(self) -> Floats | None:
        """For a linear statistic, what one more draw of each row adds to it."""
        return None


def check_room(count: int, size: int) -> None:
    """Refuse replicates that could not be held."""
    subject = f"R={count} replicates of {size:,} values are {{}} numbers"
    check_size(count * size, subject, "Give a smaller R, or ask for fewer values", _MOST_CELLS)


def private_data(data: Any) -> Any:
    """A copy of the data in which positions and row labels agree."""
    if isinstance(data, Mapping):
        data = as_table("data", data)
    if isinstance(data, pd.DataFrame | pd.Series):
        copy = data.copy().reset_index(drop=True)
    elif isinstance(data, list | tuple | range | np.ndarray | pd.Index) and np.ndim(data):
        copy = np.array(data)
    elif hasattr(data, "clone") or isinstance(data, pd.api.extensions.ExtensionArray):
        copy = data.clone() if hasattr(data, "clone") else data.copy()
    else:
        raise TypeError(
            f"data={shown(data)} cannot be resampled. Give a DataFrame, a Series or an array, "
            "and a function statistic(data, indices)."
        )
    if not len(copy):
        raise ValueError("data is empty: it has no rows to resample. Check the step that made it.")
    return copy


def protected(data: Any) -> Any:
    """The data, in a form through which a user's function cannot change them for later calls."""
    if isinstance(data, np.ndarray):
        return read_only(data) if data.flags.writeable else data
    is_pandas = isinstance(data, pd.DataFrame | pd.Series)
    return data.copy(deep=_SHALLOW_COPIES_SHARE) if is_pandas else data


class UserFunction(Statistic):
    """A function of the data and of indices ("i"), frequencies ("f") or weights ("w").

    With the `stype` "d" it takes a data set alone. With `n_extra`, it also takes so many further
    positions.
    """

    may_hold_variance = True

    def __init__(
        self,
        function: Callable[..., Any],
        data: Any,
        stype: str,
        strata: Strata,
        extra: Mapping[str, Any],
        n_extra: int = 0,
    ) -> None:
        self.data = read_only(data) if isinstance(data, np.ndarray) else data
        self.stype, self.strata, self.n_extra = stype, strata, n_extra
        self.parts = Portable(function=function, extra=dict(extra))

    def check_signature(self, name: str, caller: Callable[..., Any]) -> None:
        """Catch a function without indices, and a mistyped argument of `caller`."""
        function, extra = self.parts["function"], self.parts["extra"]
        takes_data = self.stype == "d"
        example = "np.mean" if takes_data else "lambda d, i: np.mean(d[i])"
        if not callable(function):
            raise TypeError(f"statistic={shown(function)} is not a function such as {example}.")
        try:
            slots = signature(function).parameters
        except ValueError:  # a built-in function, with no signature to check
            return
        kinds, second = [slot.kind for slot in slots.values()], list(slots)[1:2]
        has_indices = second != ["axis"] and (second or Parameter.VAR_POSITIONAL in kinds)
        if not (has_indices or takes_data):
            raise TypeError(
                "statistic does not take indices as its second argument. Give a function of the "
                f"data and the indices, such as {example}."
            )
        if Parameter.VAR_KEYWORD not in kinds:
            own = list(slots)[2 - takes_data :]
            check_keywords(name, extra, [*list(signature(caller).parameters)[:-1], *own])

    def original(self) -> tuple[Floats, list[str]]:
        """The statistic of the data themselves, and the name of each of its components."""
        rows = np.append(np.arange(self.strata.n), np.zeros(self.n_extra, np.int64))
        return named_vector(self._of_resample(protected(self.data) if self.stype == "d" else rows))

    @override
    def run(self, scheme: Scheme, stream: Stream, runner: Runner) -> Outcome:
        arguments, before = scheme.arguments(stream), stream.copy()
        t0, names = self.original()
        is_random = not np.array_equal(before.state, stream.state)
        check_room(scheme.count, t0.size)
        work = partial(_checked, self._for_resamples(), names)
        t = np.array(runner.map(work, arguments, scheme.count, "replicate"))
        return Outcome(t0, t.reshape(scheme.count, -1), names, is_random)

    @override
    def with_each(self, times: int, names: list[str]) -> Floats:
        rows = np.arange(self.strata.n)

        def argument(row: int) -> Array:
            if self.stype == "i":
                return np.append(rows, row) if times else np.delete(rows, row)
            return self._from_counts(np.where(rows == row, times, 1))

        return self.at(map(argument, range(rows.size)), names)

    def at(self, arguments: Iterable[Array], names: list[str]) -> Floats:
        """The statistic at a second argument for each row."""
        work = partial(_checked, self._call, names)
        return np.array(Runner().map(work, arguments, self.strata.n, "row")).reshape(-1, len(names))

    def _from_counts(self, counts: Array) -> Array:
        if self.stype == "f":
            return counts
        labels = self.strata.labels
        return counts / np.bincount(labels, counts)[labels].clip(min=1)

    def _for_resamples(self) -> Callable[[Any], Any]:
        """An array is read-only already, so the user's function needs nothing in between."""
        if self.stype == "i" and not self.n_extra and isinstance(self.data, np.ndarray):
            return PortablePartial(self.parts["function"], self.data, **self.parts["extra"])
        return self._of_resample

    def _of_resample(self, resample: Any) -> Any:
        if self.stype == "d":
            return self.parts["function"](resample, **self.parts["extra"])
        rows, further = resample, ()
        if self.n_extra:
            rows, *further = np.split(resample, [self.strata.n])  # type: ignore[assignment]
        if self.stype != "i":
            rows = self._from_counts(np.bincount(rows, minlength=self.strata.n))
        return self._call(rows, *further)

    def _call(self, *arguments: Array) -> Any:
        return self.parts["function"](protected(self.data), *arguments, **self.parts["extra"])


class Refit(UserFunction):
    """A model that `refit` fits to each resample of its `n` rows."""

    may_hold_variance = False

    def __init__(self, refit: Callable[[Ints], Any], n: int) -> None:
        super().__init__(refit, None, "i", Strata.single(n), {})

    @override
    def _call(self, *arguments: Array) -> Any:
        return self.parts["function"](*arguments)


def _checked(statistic: Callable[[Any], Any], names: list[str], argument: Any) -> Any:
    returned = statistic(argument)
    if len(names) > 1:
        return matched(returned, names)
    return returned if isinstance(returned, float) else matched(returned, names)[0]


def named_vector(returned: Any) -> tuple[Floats, list[str]]:
    """What a statistic returned, as numbers and their names."""
    values = _as_vector(returned)
    if not values.size:
        raise ValueError("statistic returned nothing. Return a number, or a vector of them.")
    labels = _labels(returned, values.size)
    return values, labels or [f"t{position + 1}" for position in range(values.size)]


def _labels(returned: Any, size: int) -> list[str] | None:
    """The components' names. Numbers are names too, unless they are merely rows' positions."""
    if not (isinstance(returned, pd.Series | Mapping) and len(returned) == size):
        return None
    if isinstance(returned, pd.Series) and returned.index.dtype.kind == "i":
        is_of_groups = returned.index.name is not None or returned.name in ("count", "proportion")
        if not is_of_groups:
            return None
    return [label_text(label) for label in returned.keys()]  # noqa: SIM118


def _as_vector(returned: Any) -> Floats:
    values = list(returned.values()) if isinstance(returned, Mapping) else returned
    try:
        if isinstance(values, list | tuple):
            return np.concatenate([np.empty(0), *map(_as_vector, values)])
        if values is None or isinstance(values, str):
            raise TypeError
        if isinstance(values, pd.Series | pd.DataFrame):
            values = values.to_numpy(float, na_value=np.nan)
        # A matrix is read down its columns, as in R.
        return np.array(np.nan if values is pd.NA else values, dtype=float).ravel(order="F")
    except (TypeError, ValueError):
        raise TypeError(
            f"statistic returned {shown(returned)}. Return a number, or a vector of them."
        ) from None


def matched(returned: Any, names: list[str]) -> Floats:
    """A replicate's components, by name if it has the original's names."""
    values = _as_vector(returned)
    labels = _labels(returned, values.size)
    if labels and labels != names and {*labels} <= {*names} and len({*labels}) == len(labels):
        by_name = dict(zip(labels, values, strict=True))
        return np.array([by_name.get(name, np.nan) for name in names])
    if values.size != len(names):
        raise ValueError(
            f"statistic returned {values.size} values for a resample, but {len(names)} for the "
            "data. Always return as many, with NaN for any that cannot be computed."
        )
    return values


def component_position(index: Any, names: Sequence[str]) -> int:
    """Read ``index=``: one of a statistic's components, by name or by position."""
    if not isinstance(index, str):
        if (position := checks.whole("index", index, minimum=0)) >= len(names):
            raise ValueError(
                f"index={index}, but positions count from 0, so the last is {len(names) - 1}. "
                "Subtract 1 from R's index."
            )
        return position
    if index not in names:
        raise ValueError(
            f"index={index!r} names no statistic.{did_you_mean(index, names)} "
            f"Choose from {listed(names)}, or give a position from 0."
        )
    return names.index(index)
