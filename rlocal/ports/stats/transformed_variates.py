"""R's variates that are each a function of one uniform or normal draw."""

from typing import Any

import numpy as np

from rlocal._support.arrays import Floats
from rlocal._support.interface import public
from rlocal.ports.stats.variate_arguments import (
    number_of_draws,
    positives,
    recycled,
    shifted,
)
from rlocal.random.stream import stream_for


@public()
def rlnorm(n: int, meanlog: Any = 0, sdlog: Any = 1, *, seed: int | None = None) -> Floats:
    """Draw log-normal numbers, like R's ``rlnorm``.

    Parameters
    ----------
    n : int
        The number of draws.
    meanlog, sdlog : float or sequence of float
        The mean and the standard deviation of the log.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    ndarray

    Notes
    -----
    Each is the exponential of a draw from `rnorm`.

    References
    ----------
    Devroye, L. (1986). *Non-Uniform Random Variate Generation*. Springer.

    Examples
    --------
    >>> rl.rlnorm(3, seed=1)
    array([0.53448383, 1.20158717, 0.43360183])
    """
    n = number_of_draws(n)
    means, sds = recycled("meanlog", meanlog, n), recycled("sdlog", sdlog, n, 0)
    return np.exp(shifted(n, means, sds, stream_for(seed).normals))


@public()
def rweibull(n: int, shape: Any, scale: Any = 1, *, seed: int | None = None) -> Floats:
    """Draw Weibull numbers, like R's ``rweibull``.

    Parameters
    ----------
    n : int
        The number of draws.
    shape, scale : float or sequence of float
        The chance of exceeding x is ``exp(-(x / scale) ** shape)``.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    ndarray

    Notes
    -----
    Each is ``scale * (-log(u)) ** (1 / shape)``, for a uniform u.

    References
    ----------
    Devroye, L. (1986). *Non-Uniform Random Variate Generation*. Springer.

    Examples
    --------
    >>> rl.rweibull(3, shape=2, seed=1)
    array([1.15156754, 0.99424766, 0.7464084 ])
    """
    n, stream = number_of_draws(n), stream_for(seed)
    shapes, scales = positives("shape", shape, n), recycled("scale", scale, n, 0)
    logs = shifted(n, np.zeros(1), np.sign(scales), lambda size: -np.log(stream.uniforms(size)))
    return scales * logs ** (1 / shapes)


@public()
def rcauchy(n: int, location: Any = 0, scale: Any = 1, *, seed: int | None = None) -> Floats:
    """Draw Cauchy numbers, like R's ``rcauchy``.

    Parameters
    ----------
    n : int
        The number of draws.
    location, scale : float or sequence of float
        The median, and the scale.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    ndarray

    Notes
    -----
    Each is ``location + scale * tan(pi * u)``, for a uniform u.

    References
    ----------
    Devroye, L. (1986). *Non-Uniform Random Variate Generation*. Springer.

    Examples
    --------
    >>> rl.rcauchy(3, seed=1)
    array([ 1.1025199 ,  2.3538306 , -4.29262624])
    """
    n, stream = number_of_draws(n), stream_for(seed)
    locations, scales = recycled("location", location, n), recycled("scale", scale, n, 0)
    return shifted(n, locations, scales, lambda size: np.tan(np.pi * stream.uniforms(size)))


@public()
def rlogis(n: int, location: Any = 0, scale: Any = 1, *, seed: int | None = None) -> Floats:
    """Draw logistic numbers, like R's ``rlogis``.

    Parameters
    ----------
    n : int
        The number of draws.
    location, scale : float or sequence of float
        The median, and the scale.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    ndarray

    Notes
    -----
    Each is ``location + scale * log(u / (1 - u))``, for a uniform u.

    References
    ----------
    Devroye, L. (1986). *Non-Uniform Random Variate Generation*. Springer.

    Examples
    --------
    >>> rl.rlogis(3, seed=1)
    array([-1.01753073, -0.52311599,  0.29350241])
    """

    def logits(size: int) -> Floats:
        u = stream_for(seed).uniforms(size)
        return np.log(u / (1 - u))

    n = number_of_draws(n)
    return shifted(n, recycled("location", location, n), recycled("scale", scale, n), logits)
