"""``arima.sim``, as R's stats package has it."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.interface import public
from rlocal._support.limits import check_size
from rlocal._support.messages import counted, listed, shown, warn
from rlocal.frames.columns.vectors import complete_numbers
from rlocal.ports.stats.variates import rnorm
from rlocal.random.stream import drawing_from, stream_for


@public()
def arima_sim(
    model: Mapping[str, Any],
    n: int,
    rand_gen: Callable[..., Any] = rnorm,
    innov: Any = None,
    n_start: int | None = None,
    start_innov: Any = None,
    *,
    seed: int | None = None,
    **extra: Any,
) -> Floats:
    """Simulate an ARIMA series, like R's ``arima.sim``.

    Parameters
    ----------
    model : dict
        With any of the coefficients `ar` and `ma`, and the `order` (p, d, q).
    n : int
        The length before it is summed d times. Each sum starts from a further 0.
    rand_gen : function
        Draws a given number of innovations.
    innov : sequence of float or function, optional
        The innovations themselves. R draws ``innov = rt(n, 5)`` after the burn-in; for that order,
        give a function of nothing, ``lambda: rl.rt(n, 5)``.
    n_start : int, optional
        The length of the burn-in. By default, the start decays in it by a factor of exp(6).
    start_innov : sequence of float, optional
        The innovations of the burn-in.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.
    **extra
        For `rand_gen`, such as `sd`.

    Returns
    -------
    ndarray

    Notes
    -----
    The series is x[t] = sum(ar[j] x[t - j]) + e[t] + sum(ma[j] e[t - j]), for j from 1.

    References
    ----------
    Box, G. E. P. and Jenkins, G. M. (1970). *Time Series Analysis: Forecasting and Control*.

    Examples
    --------
    >>> rl.arima_sim({"ar": 0.5}, 3, seed=1)
    array([ 1.614242  ,  1.19696424, -0.02275846])
    """
    from scipy.signal import lfilter

    ar, differences, ma = _terms(model)
    n = checks.whole("n", checks.count("n", n))
    if not callable(rand_gen):
        raise TypeError(f"rand_gen={shown(rand_gen)} is no function. Give one such as rl.rnorm.")
    lags, decay = ar.size + ma.size, _decay_time(ar)
    burn_in = lags + decay if n_start is None else checks.whole("n_start", n_start, lags)
    check_size(burn_in + n, "With its burn-in the series has {} values", "Give a smaller n_start")

    def innovations(name: str, given: Any, size: int) -> Floats:
        if given is None:
            name, given = "rand_gen's result", rand_gen(size, **extra)
        values = complete_numbers(name, given() if callable(given) else given)
        if values.size < size:
            raise ValueError(f"{name} has {counted(values.size, 'value')}. Give {size:,}.")
        return values[:size]

    with drawing_from(stream_for(seed)):
        start = innovations("start_innov", start_innov, burn_in)
        errors = np.append(start, innovations("innov", innov, n))
    averages = np.convolve(errors, np.append(1, ma))[: errors.size]
    averages[: ma.size] = 0
    series = lfilter([1], np.append(1, -ar), averages)[burn_in:]
    for _ in range(differences):
        series = np.append(0, series).cumsum()
    return series


def _terms(model: Any) -> tuple[Floats, int, Floats]:
    if not isinstance(model, Mapping):
        raise TypeError(f'model={shown(model)} is no dict. Give one such as {{"ar": 0.7}}.')
    if unused := [name for name in model if name not in ("ar", "ma", "order")]:
        warn(f"As in R, model's {listed(unused)} has no effect. Pass sd= beside the model.")
    ar, ma = (
        np.empty(0) if model.get(name) is None else complete_numbers(name, model[name])
        for name in ("ar", "ma")
    )
    if model.get("order") is None:
        return ar, 0, ma
    order = complete_numbers("order", model["order"])
    if order.size != 3 or (order[0], order[2]) != (ar.size, ma.size):
        raise ValueError(
            f"order={shown(model['order'])} does not suit the coefficients. Give "
            f"({ar.size}, d, {ma.size}), for d differences."
        )
    return ar, checks.whole("order's d", order[1], 0, 100), ma


def _decay_time(ar: Floats) -> int:
    """The steps in which the slowest part of the autoregression shrinks by exp(6)."""
    if not ar.any():
        return 0
    slowest = abs(np.roots(np.append(1, -ar))).max()
    if slowest > 1 - 1e-12:
        raise ValueError(
            f"ar={shown(ar.tolist())} is not stationary. Give smaller coefficients, or for a "
            "random walk order=(0, 1, 0)."
        )
    return math.ceil(-6 / math.log(slowest))
