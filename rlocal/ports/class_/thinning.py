"""The functions of R's class package that choose a subset of the training rows."""

import sys
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Ints
from rlocal._support.interface import public
from rlocal._support.messages import warn, warn_differs
from rlocal.frames.formula.subsets import subset_rows
from rlocal.ports.class_.rules import ClassRules, NearestTwo, reduced_rows
from rlocal.ports.neighbor_matrices import rows_and_classes
from rlocal.random.sampling import sample
from rlocal.random.stream import drawing_from, stream_for

_FEWEST_PER_PART = 5


def _positions(name: str, chosen: Any, n: int) -> Ints:
    rows = subset_rows(np.atleast_1d(chosen), pd.RangeIndex(n), name)
    if not rows.size:
        raise ValueError(f"{name} is empty. Give the positions of some rows, counting from 0.")
    return rows


@public()
def condense(
    train: Any, class_: Any, store: Any = None, trace: bool = True, *, seed: int | None = None
) -> Ints:
    """Find rows whose 1-NN rule classifies all the others, like R's ``class::condense``.

    One misclassified row after another is added, with the same random draws as in R. For any
    metric, and nothing random, see ``knn(formula, data).condense()``.

    Parameters
    ----------
    train : DataFrame or array
        Numbers, without missing values. They are not scaled.
    class_ : sequence
        The class of each row.
    store : positions, optional
        The rows to start from. The default is one at random.
    trace : bool
        Whether to print the rows at each step.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    ndarray of int
        The positions of the rows that are kept, from 0.

    References
    ----------
    - Hart, P. E. (1968). The condensed nearest neighbor rule. *IEEE Transactions on Information
      Theory*, 14, 515-516.

    Examples
    --------
    >>> iris = rl.data("iris")
    >>> rl.condense(iris.drop(columns="Species"), iris["Species"], trace=False, seed=1).size
    18
    """
    data, classes = rows_and_classes("train", train, "class_", class_)
    codes = classes.codes
    n = len(data)
    trace = checks.flag("trace", trace)
    stream = stream_for(seed)
    is_stored = np.zeros(n, bool)
    is_stored[stream.indices(n, 1) if store is None else _positions("store", store, n)] = True
    nearest = NearestTwo.search(data, np.flatnonzero(is_stored), data)
    while True:
        stored, rest = np.flatnonzero(is_stored), np.flatnonzero(~is_stored)
        if trace:
            print(stored)
        wrong = rest[nearest.winners(data, stored, data, rest, codes, stream) != codes[rest]]
        if not wrong.size:
            return stored
        added = wrong[stream.indices(wrong.size, 1)[0] if wrong.size > 1 else 0]
        is_stored[added] = True
        nearest.offer(data, int(added))


@public()
def reduce_nn(train: Any, ind: Any, class_: Any, *, seed: int | None = None) -> Ints:
    """Drop the rows that a condensed 1-NN rule does not need, like R's ``class::reduce.nn``.

    Parameters
    ----------
    train : DataFrame or array
        Numbers, without missing values.
    ind : positions
        The rows to start from, as `condense` gives them. They are tried in R's random order.
    class_ : sequence
        The class of each row of `train`.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    ndarray of int
        The positions of the rows that are kept, from 0.

    References
    ----------
    - Gates, G. W. (1972). The reduced nearest neighbor rule. *IEEE Transactions on Information
      Theory*, 18, 431-432.

    Examples
    --------
    >>> iris = rl.data("iris")
    >>> x, y = iris.drop(columns="Species"), iris["Species"]
    >>> rl.set_seed(1)
    >>> rl.reduce_nn(x, rl.condense(x, y, trace=False), y).size
    15
    """
    data, classes = rows_and_classes("train", train, "class_", class_)
    codes = classes.codes
    stream = stream_for(seed)
    given = _positions("ind", ind, len(data))
    with drawing_from(stream):
        candidates = sample(given)
    stored = np.unique(given)
    return reduced_rows(data, codes, stored, pd.unique(candidates), stream)


@public()
def multiedit(
    x: Any,
    class_: Any,
    k: int = 1,
    V: int = 3,
    I: int = 5,  # noqa: E741
    trace: bool = True,
    *,
    seed: int | None = None,
) -> Ints:
    """Remove misclassified rows until none are found, like R's ``class::multiedit``.

    Each pass splits the rows into parts, with the same random draws as in R, and each part
    classifies the next. For any metric, and nothing random, see ``knn(formula, data).edit()``.

    Parameters
    ----------
    x : DataFrame or array
        Numbers, without missing values. They are not scaled.
    class_ : sequence
        The class of each row.
    k : int
        The number of neighbours.
    V : int
        The number of parts.
    I : int
        Stop after this many passes in a row that remove nothing.
    trace : bool
        Whether to report each pass, on standard error.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    ndarray of int
        The positions of the rows that are kept, from 0.

    References
    ----------
    - Devijver, P. A. and Kittler, J. (1982). *Pattern Recognition: A Statistical Approach*.
      Prentice-Hall, p. 115.

    Examples
    --------
    >>> iris = rl.data("iris")
    >>> rl.multiedit(iris.drop(columns="Species"), iris["Species"], trace=False, seed=1).size
    131
    """
    data, classes = rows_and_classes("x", x, "class_", class_)
    k = checks.whole("k", k)
    n_parts = checks.whole("V", V, 2)
    patience = checks.whole("I", I)
    trace = checks.flag("trace", trace)
    stream = stream_for(seed)
    codes = classes.codes
    kept = np.arange(len(data))
    passes = unchanged = 0
    findings = []
    while unchanged < patience:
        if kept.size < _FEWEST_PER_PART * n_parts:
            warn(
                f"Only {kept.size} rows are left, which is too few for V={V} parts, so editing "
                "stops."
            )
            break
        part_of = stream.indices(n_parts, kept.size)
        is_right = np.ones(kept.size, bool)
        parts = [np.nonzero(part_of == part)[0] for part in range(n_parts)]
        rows, kept_codes = data.take(kept, axis=0), codes[kept]
        for judges, judged in zip(parts, [*parts[1:], parts[0]], strict=True):
            if judges.size:
                rules = ClassRules(rows.take(judges, axis=0), judged.size)
                known = kept_codes[judges]
                present = np.bincount(known).nonzero()[0]  # only these take part in R's draws
                votes = rules.vote(
                    rows.take(judged, axis=0), present.searchsorted(known), present.size,
                    min(k, judges.size), stream,
                )  # fmt: skip
                is_right[judged] = present[votes.winners] == kept_codes[judged]
                findings += votes.findings
            else:
                findings.append(
                    "A part is empty, on which R stops. rlocal keeps the rows that it would judge."
                )
        kept = kept[is_right]
        passes += 1
        unchanged = unchanged + 1 if is_right.all() else 0
        if trace:
            print(f"pass {passes} size {kept.size}", file=sys.stderr)
    warn_differs(findings)
    return kept
