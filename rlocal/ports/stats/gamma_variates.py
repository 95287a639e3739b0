"""R's gamma and beta variates, and the chi-square, t and F that are made from gammas."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlocal._support.arrays import Floats
from rlocal._support.interface import public
from rlocal._support.messages import shown, warn_differs
from rlocal.ports.stats.variate_arguments import (
    LARGEST_POISSON_MEAN,
    number_of_draws,
    positives,
    recycled,
)
from rlocal.random.stream import Stream, stream_for


@public()
def rgamma(
    n: int, shape: Any, rate: Any = None, scale: Any = None, *, seed: int | None = None
) -> Floats:
    """Draw gamma numbers, like R's ``rgamma``.

    Parameters
    ----------
    n : int
        The number of draws.
    shape : float or sequence of float
        The mean is the shape times the scale.
    rate, scale : float or sequence of float, optional
        Give one, which is one over the other. The default is 1.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    ndarray

    Notes
    -----
    The draws are by the rejection algorithms GS, for a shape below 1, and GD.

    References
    ----------
    Ahrens, J. H. and Dieter, U. (1974). *Computing*, 12, 223-246.

    Ahrens, J. H. and Dieter, U. (1982). Generating gamma variates by a modified rejection
    technique. *Communications of the ACM*, 25, 47-54.

    Examples
    --------
    >>> rl.rgamma(3, shape=2, seed=1)
    array([0.830865  , 3.57075635, 3.46317038])
    """
    from rlocal._engine.loops.gamma_variates import fill_gammas

    n = number_of_draws(n)
    shapes = recycled("shape", shape, n, 0, finite=False)
    with np.errstate(divide="ignore"):
        scales: Floats = 1 / abs(recycled("rate", 1 if rate is None else rate, n, 0, finite=False))
    if scale is not None:
        of_rate, scales = scales, recycled("scale", scale, n, 0, finite=False)
        if rate is not None and not np.allclose(scales, of_rate, 1e-15, 0):
            raise ValueError(
                f"rate={shown(rate)} and scale={shown(scale)} disagree. Give only one."
            )
    return _filled(fill_gammas, n, stream_for(seed), shapes, scales)


@public()
def rchisq(n: int, df: Any, ncp: Any = 0, *, seed: int | None = None) -> Floats:
    """Draw chi-square numbers, like R's ``rchisq``.

    Parameters
    ----------
    n : int
        The number of draws.
    df, ncp : float or sequence of float
        The degrees of freedom, and the noncentrality.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    ndarray

    Notes
    -----
    Each is a gamma with shape df / 2 and scale 2, plus another with a Poisson(ncp / 2) shape.

    References
    ----------
    Devroye, L. (1986). *Non-Uniform Random Variate Generation*. Springer.

    Examples
    --------
    >>> rl.rchisq(3, df=4, seed=1)
    array([1.66173   , 7.14151269, 6.92634076])
    """
    n = number_of_draws(n)
    return _chi_squares(n, stream_for(seed), recycled("df", df, n, 0), _ncps(ncp, n))


@public()
def rt(n: int, df: Any, ncp: Any = None, *, seed: int | None = None) -> Floats:
    """Draw from Student's t distribution, like R's ``rt``.

    Parameters
    ----------
    n : int
        The number of draws.
    df : float or sequence of float
        The degrees of freedom, which may be infinite.
    ncp : float or sequence of float, optional
        The noncentrality. As in R, even 0 changes the order of the draws.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    ndarray

    Notes
    -----
    Each is a normal, plus `ncp`, over the root of a chi-square divided by `df`.

    References
    ----------
    Devroye, L. (1986). *Non-Uniform Random Variate Generation*. Springer.

    Examples
    --------
    >>> rl.rt(3, df=5, seed=1)
    array([-0.65769408, -0.59734723,  0.51893251])
    """
    from rlocal._engine.loops.gamma_variates import fill_students

    n, stream = number_of_draws(n), stream_for(seed)
    dfs = positives("df", df, n, finite=False)
    if ncp is None:
        return _filled(fill_students, n, stream, dfs)
    numerators = recycled("ncp", ncp, n) + stream.normals(n)
    _warn_of_infinite(dfs)
    with np.errstate(divide="ignore"):
        return numerators / np.sqrt(_mean_squares(n, stream, dfs))


@public()
def rf(n: int, df1: Any, df2: Any, ncp: Any = None, *, seed: int | None = None) -> Floats:
    """Draw from the F distribution, like R's ``rf``.

    Parameters
    ----------
    n : int
        The number of draws.
    df1, df2 : float or sequence of float
        The degrees of freedom above and below, which may be infinite.
    ncp : float or sequence of float, optional
        The noncentrality. As in R, even 0 changes the order of the draws.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    ndarray

    Notes
    -----
    Each is a ratio of two chi-squares, both divided by their degrees of freedom.

    References
    ----------
    Devroye, L. (1986). *Non-Uniform Random Variate Generation*. Springer.

    Examples
    --------
    >>> rl.rf(3, df1=4, df2=10, seed=1)
    array([0.26757139, 1.59664647, 1.56606469])
    """
    from rlocal._engine.loops.gamma_variates import fill_variance_ratios

    n, stream = number_of_draws(n), stream_for(seed)
    above, below = positives("df1", df1, n, finite=False), positives("df2", df2, n, finite=False)
    if ncp is None:
        return _filled(fill_variance_ratios, n, stream, above, below)
    numerators = _mean_squares(n, stream, above, _ncps(ncp, n))
    _warn_of_infinite(np.append(above, below))
    with np.errstate(divide="ignore"):
        return numerators / _mean_squares(n, stream, below)


@public()
def rbeta(n: int, shape1: Any, shape2: Any, ncp: Any = None, *, seed: int | None = None) -> Floats:
    """Draw beta numbers, like R's ``rbeta``.

    Parameters
    ----------
    n : int
        The number of draws.
    shape1, shape2 : float or sequence of float
        The mean is ``shape1 / (shape1 + shape2)``.
    ncp : float or sequence of float, optional
        The noncentrality. As in R, even 0 changes the order of the draws.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    ndarray

    Notes
    -----
    The draws are by the rejection algorithms BB and BC, or with `ncp` from two chi-squares.

    References
    ----------
    Cheng, R. C. H. (1978). Generating beta variates with nonintegral shape parameters.
    *Communications of the ACM*, 21, 317-322.

    Examples
    --------
    >>> rl.rbeta(3, 2, 3, seed=1)
    array([0.25509981, 0.44687066, 0.2131322 ])
    """
    from rlocal._engine.loops.gamma_variates import fill_betas

    n, stream = number_of_draws(n), stream_for(seed)
    firsts = recycled("shape1", shape1, n, 0, finite=ncp is not None)
    seconds = recycled("shape2", shape2, n, 0, finite=ncp is not None)
    if ncp is None:
        return _filled(fill_betas, n, stream, firsts, seconds)
    part = _chi_squares(n, stream, 2 * firsts, _ncps(ncp, n))
    return part / (part + _chi_squares(n, stream, 2 * seconds))


def _ncps(ncp: Any, n: int) -> Floats:
    return recycled("ncp", ncp, n, 0, LARGEST_POISSON_MEAN)


def _filled(fill: Callable[..., None], n: int, stream: Stream, *parameters: Floats) -> Floats:
    draws = np.empty(n)
    fill(*parameters, state=stream.state, out=draws)
    return draws


def _chi_squares(n: int, stream: Stream, dfs: Floats, ncps: Floats | int = 0) -> Floats:
    from rlocal._engine.loops.gamma_variates import fill_chi_squares

    return _filled(fill_chi_squares, n, stream, dfs, np.array(ncps, float, ndmin=1))


def _mean_squares(n: int, stream: Stream, dfs: Floats, ncps: Floats | int = 0) -> Floats:
    """Chi-squares over their degrees of freedom. Where those are infinite, 1 without a draw."""
    is_finite = np.isfinite(dfs)
    squares = _chi_squares(n, stream, np.where(is_finite, dfs, 0), ncps * is_finite)
    return np.where(is_finite, squares / dfs, 1)


def _warn_of_infinite(dfs: Floats) -> None:
    if np.isinf(dfs).any():
        warn_differs(
            ["With ncp and infinite degrees of freedom, R gives NaN. rlocal gives the limit."]
        )
