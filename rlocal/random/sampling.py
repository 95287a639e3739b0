"""Random samples and permutations."""

from collections.abc import Sized
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal._support.interface import public
from rlocal._support.messages import shown
from rlocal.frames.columns.vectors import as_weights
from rlocal.random.stream import Stream, stream_for

_LARGEST_POPULATION = 4.5e15


@public()
def sample(
    x: Any,
    size: int | None = None,
    replace: bool = False,
    prob: Any = None,
    *,
    seed: int | None = None,
) -> Any:
    """Draw a random sample or permutation, like R's ``sample``.

    Parameters
    ----------
    x : int or sequence
        The items to draw from. An integer n stands for ``range(n)``, so the draws are R's
        minus one and go straight into ``.iloc``.
    size : int, optional
        How many to draw. The default is all of them.
    replace : bool
        Whether an item can be drawn again.
    prob : sequence of float, optional
        A weight for each item. They need not sum to 1.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    ndarray, or Series if `x` is one

    Notes
    -----
    Draws with `prob` are by inversion, or by Walker's alias method if they are with replacement and
    over 200 items are likely. Without replacement, each draw is from the items that are left.

    References
    ----------
    Ripley, B. D. (1987). Stochastic Simulation. Wiley.

    Examples
    --------
    >>> rl.set_seed(1)
    >>> rl.sample(150, 5)
    array([ 67, 128,  42,  13,  50])
    >>> rl.sample(["heads", "tails"], 3, replace=True, prob=[0.9, 0.1], seed=1).tolist()
    ['heads', 'heads', 'heads']
    """
    n = _population_size(x)
    size = checks.count("size", n if size is None else size)
    replace = checks.flag("replace", replace)
    if size > n and not (replace and n):
        raise ValueError(
            f"size={size}, but x has {n} items. Draw at most {n}"
            + (", or pass replace=True." if n else ".")
        )
    stream = stream_for(seed)
    if prob is not None:
        positions = _weighted(stream, _probabilities(prob, n, size, replace), size, replace)
    elif replace:
        positions = stream.indices(n, size)
    else:
        positions = stream.distinct_indices(n, size)
    return positions if checks.is_number(x) else _take(x, positions)


def _population_size(x: Any) -> int:
    if checks.is_number(x):
        return checks.whole("x", x, 0, _LARGEST_POPULATION)
    if isinstance(x, Sized) and (isinstance(x, range) or np.ndim(x) == 1):  # type: ignore[arg-type]
        return len(x)
    raise TypeError(
        f"x={shown(x)} cannot be sampled. Give a number or a sequence; "
        "for a table's rows, use df.iloc[sample(len(df), size)]."
    )


def _take(x: Any, positions: Ints) -> Any:
    if isinstance(x, range):
        return x.start + x.step * positions
    if isinstance(x, pd.Series | pd.Index | pd.Categorical | np.ndarray):
        return x.take(positions)
    return pd.Series(list(x)).to_numpy()[positions]  # NumPy would turn [1, "a"] into text


def _probabilities(prob: Any, n: int, size: int, replace: bool) -> Floats:
    weights = as_weights("prob", prob, n)
    possible = np.count_nonzero(weights)
    if size > possible and not replace:
        raise ValueError(
            f"size={size}, but prob gives only {possible} items a chance. "
            "Draw fewer, or pass replace=True."
        )
    return weights / np.cumsum(weights)[-1]  # summed in order, as the draws depend on its rounding


def _weighted(stream: Stream, mass: Floats, size: int, replace: bool) -> Ints:
    from rlocal._engine.loops import weighted_sampling as loops

    draws = np.empty(size, np.int64)
    items = np.arange(mass.size)
    relative = mass.size * mass
    if replace and np.count_nonzero(relative > 0.1) > 200:
        loops.fill_by_alias(
            stream.rounding,
            state=stream.state,
            fraction=relative,
            queue=np.empty_like(items),
            alias=items,
            chances=np.empty(size),
            out=draws,
        )
        return draws
    loops.sort_decreasing(mass=mass, items=items)
    if replace:
        return items[np.searchsorted(np.cumsum(mass)[:-1], stream.uniforms(size))]
    loops.fill_without_replacement(stream.uniforms(size), mass=mass, items=items, out=draws)
    return draws
