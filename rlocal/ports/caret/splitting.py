"""caret's splitters, with its draws and its names. Positions count from 0."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints, members_of
from rlocal._support.interface import public
from rlocal._support.limits import check_size
from rlocal._support.messages import counted, shown
from rlocal.frames.columns.column import Column, as_column, as_factor
from rlocal.frames.columns.levels import label_order, label_text
from rlocal.frames.columns.tables import as_series
from rlocal.frames.columns.vectors import check_complete
from rlocal.random.stream import Stream, stream_for

Resamples = dict[str, Ints]


def numbered(prefix: str, numbers: Sequence[int]) -> list[str]:
    """Names such as Fold01, padded to the width of the last number."""
    return [f"{prefix}{number:0{len(str(numbers[-1]))}}" for number in numbers]


def _named(prefix: str, parts: Iterable[Ints]) -> Resamples:
    parts = list(parts)
    return dict(zip(numbered(prefix, range(1, len(parts) + 1)), parts, strict=True))


def _outcome(name: str, values: Any) -> Column:
    column = as_column(name, values)
    check_complete(name, column.values)
    if column.values.size < 2:
        raise ValueError(f"{name} has {counted(column.values.size, 'value')}. Give at least 2.")
    return column


def _check_room(n: int, count: int) -> None:
    check_size(n * count, f"{count:,} resamples hold {{}} positions", "Ask for fewer", 2 * 10**8)


def _bins(values: Floats, n_breaks: int) -> tuple[Ints, Floats]:
    """Each value's interval between quantiles, closed on the right, and the breaks."""
    places = (values.size - 1) * np.linspace(0, 1, n_breaks) + 1
    ordered, part = np.sort(values), places % 1
    low, high = (ordered[side(places).astype(np.int64) - 1] for side in (np.floor, np.ceil))
    # R's form of the interpolation, as its last bit can decide on which side a value falls.
    breaks = np.unique(np.where(low == high, low, (1 - part) * low + part * high))
    return np.searchsorted(breaks[1:-1], values), breaks


def _interval_labels(breaks: Floats) -> list[str]:
    """As R's ``cut`` writes them."""
    for digits in range(3, 13):
        texts = [f"{each + 0.0:.{digits}g}" for each in breaks]
        if len(set(texts)) == len(texts):
            break
    return [f"{'(' if j else '['}{low},{high}]" for j, (low, high) in enumerate(pairwise(texts))]


def partitions(y: Column, times: int, p: float, groups: int, stream: Stream) -> Resamples:
    """The training rows of `createDataPartition`."""
    _check_room(y.values.size, times)
    if not y.is_factor:
        strata = members_of(_bins(y.values, max(groups, 2))[0])
    else:
        strata = members_of(y.codes) if y.counts.all() else _by_label(y)

    def drawn(rows: Ints) -> Ints:
        if rows.size == 1:
            return rows
        return rows[stream.distinct_indices(rows.size, math.ceil(rows.size * p))]

    samples = (np.sort(np.concatenate([drawn(rows) for rows in strata])) for _ in range(times))
    return _named("Resample", samples)


def _by_label(y: Column) -> list[Ints]:
    """The rows of each class, in the order of the classes' names as text."""
    ranks = np.argsort(label_order([label_text(level) for level in y.levels]))
    return members_of(ranks[y.codes])


def _fold_labels(y: Column, k: int, times: int, stream: Stream) -> Iterable[Ints]:
    """Each row's fold, `times` over. Each stratum is spread evenly, and its remainder at random."""
    n = y.values.size
    if k >= n:
        yield from [np.arange(n)] * times
        return
    if y.is_factor:
        strata = _by_label(y)
    else:
        bins, breaks = _bins(y.values, min(max(n // k, 2), 5))
        strata = members_of(np.argsort(np.argsort(_interval_labels(breaks) or [""]))[bins])
    for _ in range(times):
        labels = np.empty(n, np.int64)
        for rows in strata:
            rounds, rest = divmod(rows.size, k)
            folds = np.append(np.tile(np.arange(k), rounds), stream.distinct_indices(k, rest))
            labels[rows] = folds[stream.distinct_indices(rows.size, rows.size)] if rounds else folds
        yield labels


def _training_rows(labels: Ints) -> Resamples:
    folds = np.flatnonzero(np.bincount(labels))
    _check_room(labels.size, folds.size)
    return _named("Fold", (np.flatnonzero(labels != fold) for fold in folds))


def repeated_folds(y: Column, k: int, times: int, stream: Stream) -> Resamples:
    """The training rows of `createMultiFolds`."""
    _check_room(y.values.size, min(k, y.values.size) * times)
    repeats = zip(
        numbered("Rep", range(1, times + 1)), _fold_labels(y, k, times, stream), strict=True
    )
    return {
        f"{fold}.{repeat}": rows
        for repeat, labels in repeats
        for fold, rows in _training_rows(labels).items()
    }


def bootstrap_samples(n: int, times: int, stream: Stream) -> Resamples:
    """The rows of `createResample`."""
    _check_room(n, times)
    return _named("Resample", (np.sort(stream.indices(n, n)) for _ in range(times)))


def training_fraction(p: Any) -> float:
    """Read ``p=``."""
    if not (checks.is_number(p) and 0 < p <= 1):
        raise ValueError(f"p={shown(p)} cannot be used. Give a proportion, above 0 and at most 1.")
    return float(p)


def _as_asked(samples: Resamples, as_dict: Any) -> Any:
    if checks.flag("list", as_dict):
        return samples
    return np.squeeze(np.column_stack([*samples.values()]), 1 if len(samples) == 1 else ())


@public()
def createDataPartition(
    y: Any,
    times: int = 1,
    p: float = 0.5,
    list: bool = True,
    groups: int | None = None,
    *,
    seed: int | None = None,
) -> Any:
    """Draw training rows within each class, like ``createDataPartition`` in R's caret.

    Parameters
    ----------
    y : sequence
        The outcome. Numbers are grouped by their quantiles, so make 0 and 1 a factor first.
    times : int
    p : float
        The proportion of each group to draw, rounded up.
    list : bool
        Whether to give a dict by R's names, or an array with a column for each of several `times`.
    groups : int, optional
        The number of quantiles, with the extremes. The default is 5.
    seed : int, optional

    Returns
    -------
    dict of arrays, or array
        Ascending positions, from 0.

    Examples
    --------
    >>> rl.createDataPartition(rl.data("iris")["Species"], p=0.04, list=False, seed=1)
    array([  3,  38,  50,  83, 122, 142])
    """
    outcome = _outcome("y", y)
    groups = (
        min(5, outcome.values.size) if groups is None else checks.whole("groups", groups, 1, 1e6)
    )
    times, p = checks.whole("times", times), training_fraction(p)
    return _as_asked(partitions(outcome, times, p, groups, stream_for(seed)), list)


@public()
def createFolds(
    y: Any, k: int = 10, list: bool = True, returnTrain: bool = False, *, seed: int | None = None
) -> Any:
    """Split rows into folds that are balanced by outcome, like ``createFolds`` in R's caret.

    Parameters
    ----------
    y : sequence
        The outcome. Numbers are grouped by their quantiles.
    k : int
    list : bool
        Whether to give a dict by R's names, or each row's fold, from 0.
    returnTrain : bool
        Whether the dict holds each fold's training rows, as `trainControl` takes them, or its own.
    seed : int, optional

    Returns
    -------
    dict of arrays, or array

    Examples
    --------
    >>> rl.createFolds(["a", "a", "a", "a", "b", "b"], k=2, seed=1)
    {'Fold1': array([0, 1, 4]), 'Fold2': array([2, 3, 5])}
    """
    (labels,) = _fold_labels(_outcome("y", y), checks.whole("k", k), 1, stream_for(seed))
    if not checks.flag("list", list):
        return labels
    if checks.flag("returnTrain", returnTrain):
        return _training_rows(labels)
    return _named("Fold", members_of(labels))


@public()
def createMultiFolds(y: Any, k: int = 10, times: int = 5, *, seed: int | None = None) -> Resamples:
    """Repeat `createFolds`, like ``createMultiFolds`` in R's caret.

    Returns
    -------
    dict of arrays
        The positions of each fold's training rows.

    Examples
    --------
    >>> list(rl.createMultiFolds(rl.data("iris")["Species"], k=2, times=2))
    ['Fold1.Rep1', 'Fold2.Rep1', 'Fold1.Rep2', 'Fold2.Rep2']
    """
    k, times = checks.whole("k", k), checks.whole("times", times)
    return repeated_folds(_outcome("y", y), k, times, stream_for(seed))


@public()
def createResample(y: Any, times: int = 10, list: bool = True, *, seed: int | None = None) -> Any:
    """Draw bootstrap samples of the rows, like ``createResample`` in R's caret.

    Only the length of `y` matters. The other arguments are those of `createDataPartition`.

    Returns
    -------
    dict of arrays, or array

    Examples
    --------
    >>> rl.createResample(range(5), times=1, seed=1)
    {'Resample1': array([0, 0, 1, 3, 4])}
    """
    n = checks.whole("len(y)", len(as_series("y", y)))
    return _as_asked(bootstrap_samples(n, checks.whole("times", times), stream_for(seed)), list)


@public()
def groupKFold(group: Any, k: int | None = None, *, seed: int | None = None) -> Resamples:
    """Make folds that keep each group whole, like ``groupKFold`` in R's caret.

    As in R, each group draws its fold independently, so there are often fewer than `k`, and of
    uneven sizes. ``cv(fit, groups=)`` gives exactly K.

    Parameters
    ----------
    group : sequence
    k : int, optional
        The default is the number of groups.
    seed : int, optional

    Returns
    -------
    dict of arrays
        The positions of each fold's training rows.

    Examples
    --------
    >>> rl.groupKFold(["u", "u", "v", "v", "w", "w"], k=2, seed=1)
    {'Fold1': array([2, 3]), 'Fold2': array([0, 1, 4, 5])}
    """
    codes = _outcome("group", as_factor("group", group).to_pandas()).codes
    _, first_rows, groups = np.unique(codes, return_index=True, return_inverse=True)
    k = first_rows.size if k is None else checks.whole("k", k, 1, first_rows.size)
    folds = stream_for(seed).indices(k, first_rows.size)
    return _training_rows(folds[np.argsort(np.argsort(first_rows))][groups])


@public()
def createTimeSlices(
    y: Any, initialWindow: int, horizon: int = 1, fixedWindow: bool = True, skip: int = 0
) -> dict[str, Resamples]:
    """Split a series at a rolling origin, like ``createTimeSlices`` in R's caret.

    Parameters
    ----------
    y : sequence
        In time order. Only its length matters.
    initialWindow, horizon : int
        The number of rows in the first training set, and in each test set.
    fixedWindow : bool
        Whether the training sets keep that size, or all start at the first row.
    skip : int
        How many origins to pass over between two that are used.

    Returns
    -------
    dict
        "train" and "test", each a dict of positions.

    Examples
    --------
    >>> rl.createTimeSlices(range(5), 3)["train"]
    {'Training3': array([0, 1, 2]), 'Training4': array([1, 2, 3])}
    """
    n = len(as_series("y", y))
    window = checks.whole("initialWindow", initialWindow, 1, n - 1)
    horizon = checks.whole("horizon", horizon, 1, n - window)
    ends = range(window, n - horizon + 1, checks.whole("skip", skip, 0) + 1)
    is_fixed, rows = checks.flag("fixedWindow", fixedWindow), np.arange(n)
    training = (rows[end - window if is_fixed else 0 : end] for end in ends)
    testing = (rows[end : end + horizon] for end in ends)
    rows.setflags(write=False)  # the slices share it
    return {
        "train": dict(zip(numbered("Training", ends), training, strict=True)),
        "test": dict(zip(numbered("Testing", ends), testing, strict=True)),
    }
