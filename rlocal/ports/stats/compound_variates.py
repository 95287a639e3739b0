"""R's counts that are made from Poisson and binomial draws."""

import sys
from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import Ints
from rlocal._support.interface import public
from rlocal._support.limits import check_size
from rlocal._support.messages import shown
from rlocal.frames.columns.vectors import as_numbers, as_weights
from rlocal.ports.stats.variate_arguments import (
    LARGEST_BINOMIAL_SIZE,
    LARGEST_POISSON_MEAN,
    number_of_draws,
    positives,
    recycled,
    warn_of_heavy_tails,
)
from rlocal.random.multinomial import conditional_chances
from rlocal.random.stream import stream_for


@public()
def rgeom(n: int, prob: Any, *, seed: int | None = None) -> Ints:
    """Draw the numbers of failures before a success, like R's ``rgeom``.

    Parameters
    ----------
    n : int
        The number of draws.
    prob : float or sequence of float
        The chance of success in each trial, at least 1e-15.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    ndarray of int

    Notes
    -----
    Each is a Poisson count whose mean is exponential.

    References
    ----------
    Devroye, L. (1986). *Non-Uniform Random Variate Generation*. Springer.

    Examples
    --------
    >>> rl.rgeom(5, prob=0.2, seed=1)
    array([ 2,  2, 12,  0,  5])
    """
    from rlocal._engine.loops.gamma_variates import fill_failures

    draws = np.empty(number_of_draws(n), np.int64)
    chances = recycled("prob", prob, draws.size, 1 / LARGEST_POISSON_MEAN, 1)
    fill_failures(chances, state=stream_for(seed).state, out=draws)
    return draws


@public()
def rnbinom(
    n: int, size: Any, prob: Any = None, mu: Any = None, *, seed: int | None = None
) -> Ints:
    """Draw negative binomial counts, like R's ``rnbinom``.

    Parameters
    ----------
    n : int
        The number of draws.
    size : float or sequence of float
        The number of successes to wait for, which need not be whole.
    prob, mu : float or sequence of float
        Give one: the chance of success, or the mean. The variance is ``mu + mu**2 / size``.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    ndarray of int

    Notes
    -----
    Each is a Poisson count whose mean is gamma.

    References
    ----------
    Devroye, L. (1986). *Non-Uniform Random Variate Generation*. Springer.

    Examples
    --------
    >>> rl.rnbinom(5, size=2, mu=10, seed=1)
    array([7, 4, 7, 4, 6])
    """
    from rlocal._engine.loops.gamma_variates import fill_negative_binomials

    if (prob is None) == (mu is None):
        raise ValueError("rnbinom() needs exactly one of prob and mu. Give the chance or the mean.")
    n = number_of_draws(n)
    sizes = np.minimum(positives("size", size, n, finite=mu is None), sys.float_info.max / 2)
    if mu is None:
        chances = positives("prob", prob, n, 1)
        scales = (1 - chances) / chances
    else:
        scales = recycled("mu", mu, n, 0) / sizes
    if (scales > LARGEST_POISSON_MEAN / np.maximum(sizes, 1)).any():
        given = f"prob={shown(prob)}" if mu is None else f"mu={shown(mu)}"
        raise ValueError(
            f"size={shown(size)} and {given} can give counts above {LARGEST_POISSON_MEAN:g}. At "
            "that size, draw from rgamma()."
        )
    draws = np.empty(n, np.int64)
    fill_negative_binomials(sizes, scales, state=stream_for(seed).state, out=draws)
    return draws


@public()
def rmultinom(n: int, size: int, prob: Any, *, seed: int | None = None) -> Ints:
    """Draw multinomial counts, like R's ``rmultinom``.

    Parameters
    ----------
    n : int
        The number of draws.
    size : int
        The number of trials in each draw.
    prob : sequence of float
        A weight for each class. They need not sum to 1.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    ndarray of int
        As in R, with a row for each class and a column for each draw.

    Notes
    -----
    Each class takes a binomial share of the trials that the earlier ones left.

    References
    ----------
    Davis, C. S. (1993). The computer generation of multinomial random variates. *Computational
    Statistics and Data Analysis*, 16, 205-217.

    Examples
    --------
    >>> rl.rmultinom(2, size=10, prob=[0.2, 0.3, 0.5], seed=1)
    array([[1, 2],
           [3, 5],
           [6, 3]])
    """
    from rlocal._engine.loops.gamma_variates import fill_multinomials

    n = checks.count("n", n)
    size = checks.whole("size", int(checks.number("size", size, 0)), 0, LARGEST_BINOMIAL_SIZE)
    weights = as_weights("prob", prob, as_numbers("prob", prob).size)
    check_size(n * weights.size, "The draws would hold {} counts", "Draw fewer at a time")
    draws, state = np.empty((n, weights.size), np.int64), stream_for(seed).state
    chances = conditional_chances(weights)
    warn_of_heavy_tails(fill_multinomials(size, chances, state=state, left=np.empty(1), out=draws))
    return draws.T
