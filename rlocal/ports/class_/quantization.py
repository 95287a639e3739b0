"""Learning vector quantization, as R's class package has it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.interface import public
from rlocal._support.messages import listed, shown, warn_differs
from rlocal.frames.columns.levels import match_labels
from rlocal.neighbors.quantization import Quantization
from rlocal.ports.class_.codebooks import Codebook
from rlocal.ports.neighbor_matrices import query_matrix, rows_and_classes
from rlocal.random.stream import stream_for

_MOST_STEPS = 10**8


def _fraction(name: str, value: Any) -> float:
    if not (checks.is_number(value) and 0 <= value <= 1):
        raise ValueError(f"{name}={shown(value)} cannot be used. Give a number from 0 to 1.")
    return float(value)


def _trained(
    method: Callable[[Quantization], Floats],
    x: Any,
    cl: Any,
    codebk: Any,
    niter: Any,
    steps_each: int,
    alpha: Any,
    seed: int | None,
) -> Codebook:
    book = Codebook.of(codebk)
    classes = rows_and_classes("x", x, "cl", cl)[1]
    data, findings = query_matrix("x", x, list(book.names), book.x.shape[1])
    niter = steps_each * len(book.x) if niter is None else niter
    niter, alpha = checks.whole("niter", niter, 0, _MOST_STEPS), _fraction("alpha", alpha)
    codes = match_labels(classes.levels, book.classes.levels)[classes.codes]
    if codes.max() < 0:
        raise ValueError(
            f"cl has the classes {listed(classes.levels)}, but codebk has "
            f"{listed(book.classes.levels)}. Label them alike."
        )
    if not np.array_equal(codes, classes.codes):
        findings.append(
            "cl and codebk differ in levels. R matches them by position, and rlocal by label."
        )
    order = stream_for(seed).indices(len(data), niter)
    moved = method(Quantization(data, codes, order, book.x, book.classes.codes, alpha))
    if not np.isfinite(moved).all():
        raise ValueError("Some vectors were pushed away without limit. Lower alpha or niter.")
    warn_differs(findings)
    return Codebook(moved, book.classes, book.names, findings=tuple(findings))


def _by_pairs(codebk: Any, win: Any, epsilon: Any) -> Callable[[Quantization], Floats]:
    if len(Codebook.of(codebk).x) < 2:
        raise ValueError("codebk has one vector, but this method moves two. Give a larger one.")
    window, epsilon = _fraction("win", win), _fraction("epsilon", epsilon)
    return partial(Quantization.lvq3, window=window, epsilon=epsilon)


@public()
def lvq1(
    x: Any,
    cl: Any,
    codebk: Any,
    niter: int | None = None,
    alpha: float = 0.03,
    *,
    seed: int | None = None,
) -> Codebook:
    """Train a codebook by learning vector quantization, like R's ``class::lvq1``.

    Rows are drawn as in R. Each pulls its nearest vector towards it if their classes agree, and
    otherwise pushes it away, by a fraction of their difference that falls from `alpha` to 0.

    Parameters
    ----------
    x : DataFrame or array
        Numbers, without missing values. They are not scaled.
    cl : sequence
        The class of each row.
    codebk : Codebook or dict
        From `lvqinit`, or the vectors as "x" and their classes as "cl".
    niter : int, optional
        How many rows to draw. The default is 100 for each vector.
    alpha : float
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    Codebook
        With fields `x` and `cl`. `lvqtest` classifies by it.

    References
    ----------
    - Kohonen, T. (1990). The self-organizing map. *Proceedings of the IEEE*, 78, 1464-1480.

    Examples
    --------
    >>> start = {"x": [[0], [10]], "cl": ["a", "b"]}
    >>> rl.lvq1([[4.5]], ["a"], start, niter=1, alpha=0.1).x.ravel()
    array([ 0.45, 10.  ])
    """
    method = Quantization.lvq1
    return _trained(method, x, cl, codebk, niter, 100, alpha, seed)


@public()
def olvq1(
    x: Any,
    cl: Any,
    codebk: Any,
    niter: int | None = None,
    alpha: float = 0.3,
    *,
    seed: int | None = None,
) -> Codebook:
    """Train a codebook by optimized LVQ1, like R's ``class::olvq1``.

    It is `lvq1` with a rate for each vector, which falls when that vector is right and rises, up to
    `alpha`, when it is wrong. By default `niter` is 40 for each vector.

    Examples
    --------
    >>> start = {"x": [[0], [10]], "cl": ["a", "b"]}
    >>> rl.olvq1([[4.5]], ["a"], start, niter=1, alpha=0.1).x.ravel()
    array([ 0.45, 10.  ])
    """
    method = Quantization.optimized_lvq1
    return _trained(method, x, cl, codebk, niter, 40, alpha, seed)


@public()
def lvq2(
    x: Any,
    cl: Any,
    codebk: Any,
    niter: int | None = None,
    alpha: float = 0.03,
    win: float = 0.3,
    *,
    seed: int | None = None,
) -> Codebook:
    """Train a codebook by LVQ2.1, like R's ``class::lvq2``.

    It is `lvq1` for the nearest two vectors, when just one has the row's class and the ratio of the
    squared distances to them exceeds ``(1 - win) / (1 + win)``.

    Examples
    --------
    >>> start = {"x": [[0], [10]], "cl": ["a", "b"]}
    >>> rl.lvq2([[4.5]], ["a"], start, niter=1, alpha=0.1).x.ravel()
    array([ 0.45, 10.55])
    """
    method = _by_pairs(codebk, win, 0)
    return _trained(method, x, cl, codebk, niter, 100, alpha, seed)


@public()
def lvq3(
    x: Any,
    cl: Any,
    codebk: Any,
    niter: int | None = None,
    alpha: float = 0.03,
    win: float = 0.3,
    epsilon: float = 0.1,
    *,
    seed: int | None = None,
) -> Codebook:
    """Train a codebook by LVQ3, like R's ``class::lvq3``.

    It is `lvq2`, but two vectors that both have the row's class also move towards it, at `epsilon`
    times the rate.

    Examples
    --------
    >>> start = {"x": [[0], [10]], "cl": ["a", "b"]}
    >>> rl.lvq3([[4.5]], ["a"], start, niter=1, alpha=0.1).x.ravel()
    array([ 0.45, 10.55])
    """
    method = _by_pairs(codebk, win, epsilon)
    return _trained(method, x, cl, codebk, niter, 100, alpha, seed)
