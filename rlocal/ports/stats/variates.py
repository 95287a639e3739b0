"""R's random variates. As in R, parameters are recycled to the number of draws."""

from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal._support.interface import public
from rlocal.ports.stats.variate_arguments import (
    LARGEST_BINOMIAL_SIZE,
    LARGEST_POISSON_MEAN,
    number_of_draws,
    recycled,
    shifted,
    warn_of_heavy_tails,
)
from rlocal.random.stream import stream_for

_GUIDE, _WORTH_A_GUIDE = 2048, 8192  # entries, and draws


@public()
def runif(n: int, min: Any = 0, max: Any = 1, *, seed: int | None = None) -> Floats:
    """Draw uniform numbers, like R's ``runif``.

    Parameters
    ----------
    n : int
        The number of draws.
    min, max : float or sequence of float
        The ends of the interval.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    ndarray

    Notes
    -----
    Each draw is ``min + (max - min) * u``, for the Mersenne Twister's next uniform u.

    References
    ----------
    Matsumoto, M. and Nishimura, T. (1998). Mersenne Twister: a 623-dimensionally equidistributed
    uniform pseudo-random number generator. ACM Transactions on Modeling and Computer Simulation,
    8, 3-30.

    Examples
    --------
    >>> rl.set_seed(1)
    >>> rl.runif(3)
    array([0.26550866, 0.3721239 , 0.57285336])
    """
    n = number_of_draws(n)
    lower = recycled("min", min, n)
    width = recycled("max", max, n) - lower
    if (width < 0).any():
        raise ValueError(
            f"max is below min={np.broadcast_to(lower, width.shape)[width < 0][0]:g}. Give the "
            "lower end first."
        )
    return shifted(n, lower, width, stream_for(seed).uniforms)


@public()
def rnorm(n: int, mean: Any = 0, sd: Any = 1, *, seed: int | None = None) -> Floats:
    """Draw normal numbers, like R's ``rnorm``.

    Parameters
    ----------
    n : int
        The number of draws.
    mean, sd : float or sequence of float
        The mean and the standard deviation.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    ndarray

    Notes
    -----
    Each draw is the normal quantile, by Wichura's algorithm, of a probability made of two uniforms.

    References
    ----------
    Wichura, M. J. (1988). Algorithm AS 241: the percentage points of the normal distribution.
    Applied Statistics, 37, 477-484.

    Examples
    --------
    >>> rl.set_seed(1)
    >>> rl.rnorm(3)
    array([-0.62645381,  0.18364332, -0.83562861])
    """
    n = number_of_draws(n)
    means = recycled("mean", mean, n)
    sds = recycled("sd", sd, n, lowest=0)
    return shifted(n, means, sds, stream_for(seed).normals)


@public()
def rexp(n: int, rate: Any = 1, *, seed: int | None = None) -> Floats:
    """Draw exponential numbers, like R's ``rexp``.

    Parameters
    ----------
    n : int
        The number of draws.
    rate : float or sequence of float
        One over the mean.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    ndarray

    Notes
    -----
    The draws are by Ahrens and Dieter's algorithm SA, which needs no logarithm.

    References
    ----------
    Ahrens, J. H. and Dieter, U. (1972). Computer methods for sampling from the exponential and
    normal distributions. Communications of the ACM, 15, 873-882.

    Examples
    --------
    >>> rl.rexp(3, seed=1)
    array([0.75518183, 1.18164278, 0.14570673])
    """
    from rlocal._engine.loops.continuous_variates import fill_exponentials

    draws = np.empty(number_of_draws(n))
    rates = recycled("rate", rate, draws.size)
    checks.positive("rate", rates.min(initial=1))
    fill_exponentials(state=stream_for(seed).state, out=draws)
    return np.multiply(draws, 1 / rates, out=draws)


@public()
def rbinom(n: int, size: Any, prob: Any, *, seed: int | None = None) -> Ints:
    """Draw binomial counts, like R's ``rbinom``.

    Parameters
    ----------
    n : int
        The number of draws.
    size : int or sequence of int
        The number of trials, below 2**31 - 1.
    prob : float or sequence of float
        The chance of success in each trial.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    ndarray of int

    Notes
    -----
    The draws are by inversion for a small mean, and otherwise by the rejection algorithm BTPE.

    References
    ----------
    Kachitvichyanukul, V. and Schmeiser, B. W. (1988). Binomial random variate generation.
    Communications of the ACM, 31, 216-222.

    Examples
    --------
    >>> rl.rbinom(5, size=10, prob=0.5, seed=1)
    array([4, 4, 5, 7, 4])
    """
    from rlocal._engine.loops.count_variates import fill_binomials, fill_guided_binomials

    draws = np.empty(number_of_draws(n), np.int64)
    sizes = recycled("size", size, draws.size, 0, LARGEST_BINOMIAL_SIZE)
    for fractional in sizes[sizes != np.floor(sizes)]:
        checks.whole("size", fractional, minimum=0)
    chances = recycled("prob", prob, draws.size, 0, 1)
    state, is_one = stream_for(seed).state, sizes.size == chances.size == 1
    if is_one and draws.size >= _WORTH_A_GUIDE and sizes[0] and 0 < chances[0] < 1:
        tables: dict[str, Any] = {"guide": np.empty(_GUIDE, np.int64), "near": np.empty(41)}
        farthest = fill_guided_binomials(sizes[0], chances[0], state=state, out=draws, **tables)
    else:
        farthest = fill_binomials(sizes, chances, state=state, out=draws)
    warn_of_heavy_tails(farthest)
    return draws


@public()
def rpois(n: int, lambda_: Any, *, seed: int | None = None) -> Ints:
    """Draw Poisson counts, like R's ``rpois``.

    Parameters
    ----------
    n : int
        The number of draws.
    lambda_ : float or sequence of float
        The mean, at most 1e15.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    ndarray of int

    Notes
    -----
    The draws are by inversion for a small mean, and otherwise from a modified normal distribution.

    References
    ----------
    Ahrens, J. H. and Dieter, U. (1982). Computer generation of Poisson deviates from modified
    normal distributions. ACM Transactions on Mathematical Software, 8, 163-179.

    Examples
    --------
    >>> rl.rpois(5, 3, seed=1)
    array([2, 2, 3, 5, 2])
    """
    from rlocal._engine.loops.count_variates import fill_guided_poissons, fill_poissons

    draws = np.empty(number_of_draws(n), np.int64)
    means = recycled("lambda_", lambda_, draws.size, 0, LARGEST_POISSON_MEAN)
    state = stream_for(seed).state
    if means.size == 1 and means[0] and draws.size >= _WORTH_A_GUIDE:
        fill_guided_poissons(means[0], state=state, guide=np.empty(_GUIDE, np.int64), out=draws)
    else:
        fill_poissons(means, state=state, out=draws)
    return draws
