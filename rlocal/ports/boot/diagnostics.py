"""``boot_array`` and ``empinf``."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal._support.interface import public
from rlocal._support.messages import warn_differs
from rlocal.ports.boot.arguments import (
    bound_statistic,
    checked_bootstrap,
    component_position,
)
from rlocal.ports.boot.bca_ties import JACKKNIFE_FOR_MANY
from rlocal.ports.boot.interval_inputs import replicate_vector
from rlocal.resampling import influence
from rlocal.resampling.bootstrap import Replicates
from rlocal.resampling.case_resampling import Ordinary
from rlocal.resampling.index_matrices import all_frequencies
from rlocal.resampling.schemes import ROW, Scheme
from rlocal.resampling.statistic import Statistic, check_room
from rlocal.resampling.strata import Strata
from rlocal.resampling.user_statistic.user_data import private_data
from rlocal.resampling.user_statistic.user_function import UserFunction


@public()
def boot_array(boot_out: Replicates, indices: bool | None = None) -> Ints:
    """The resamples of a bootstrap, drawn again, like ``boot.array`` in R's boot.

    Parameters
    ----------
    boot_out : result of `boot` or `tsboot`
    indices : bool, optional
        Whether to give the positions that were drawn, from 0, or how often each row was. As in R,
        the default is the positions for `tsboot` and the frequencies for `boot`.

    Returns
    -------
    ndarray of int
        With a row for each replicate. After ``cluster=``, the numbers are those of clusters.

    Examples
    --------
    >>> b = rl.boot([10, 20, 30], "mean", R=2, seed=1)
    >>> rl.boot_array(b, indices=True)
    array([[0, 0, 0],
           [2, 1, 2]])
    """
    scheme = checked_bootstrap(boot_out).scheme
    n = scheme.strata.n
    check_room(boot_out.R, n)
    matrices = scheme.index_matrices(boot_out.rewound())
    if not scheme.draws_ahead:
        warn_differs(["After simple=TRUE, R's array holds other resamples than were used."])
    wants_indices = not scheme.unit.is_case if indices is None else checks.flag("indices", indices)
    if wants_indices:
        size = n if scheme.unit.is_case else None  # without the further positions of m=
        return np.concatenate([matrix[:size].T for matrix in matrices], dtype=np.int64)
    if scheme.unit.is_case:
        return all_frequencies(matrices, boot_out.R, n).astype(np.int64)
    return np.array([np.bincount(rows, minlength=n) for matrix in matrices for rows in matrix.T])


@public()
def empinf(
    boot_out: Replicates | None = None,
    data: Any = None,
    statistic: Callable[..., Any] | None = None,
    type: str | None = None,
    stype: str = "w",
    index: int | str = 0,
    t: Any = None,
    strata: Any = None,
    eps: float = influence.STEP,
    **extra: Any,
) -> Floats:
    """Each row's empirical influence on a statistic, like ``empinf`` in R's boot.

    Parameters
    ----------
    boot_out : result of `boot`, optional
    data, statistic, stype, strata, **extra
        As in `boot`, in place of `boot_out`. As in R, the default `stype` is here "w".
    type : {"reg", "inf", "jack", "pos"}, optional
        By regressing the replicates on the frequencies; by a derivative in the weights, which
        needs ``stype="w"``; or by leaving each row out, or taking it twice. The default is "inf"
        where it can be, then "reg" if there are as many replicates as rows, and else "jack".
    index : int or str
        The component of the statistic, from 0 or by name.
    t : sequence of float, optional
        Replicates to regress, in place of those at `index`.
    eps : float
        The derivative's step, times the number of rows.

    Returns
    -------
    ndarray

    Notes
    -----
    A row's influence value is the derivative of the statistic as weight moves to that row from all
    the others. The jackknife estimates it by ``(n - 1) * (t0 - t_without_the_row)``.

    References
    ----------
    - Efron, B. (1982). The Jackknife, the Bootstrap and Other Resampling Plans. SIAM.
    - Davison, A. C. and Hinkley, D. V. (1997). Bootstrap Methods and Their Application. Cambridge
      University Press.

    Examples
    --------
    >>> rl.empinf(data=[1, 2, 6], statistic=lambda d, w: d @ w).round(6)
    array([-2., -1.,  3.])
    """
    if type is not None:
        type = checks.option("type", type, ("reg", "inf", "jack", "pos"))
    step = checks.positive("eps", eps)
    if boot_out is not None:
        return _of_bootstrap(checked_bootstrap(boot_out), type, index, t, step)
    if data is None or type == "reg" or t is not None:
        raise TypeError(
            "empinf() needs the result of boot(), or else data= and statistic= without t= or "
            "type='reg'."
        )
    given = {"type": type, "index": index, "strata": strata, "eps": eps}
    function = bound_statistic(statistic, extra, 2, empinf, given)
    copy = private_data("data", data)
    stype = checks.option("stype", stype, ("i", "f", "w"))
    groups = Strata.of(strata, data, len(copy))
    bound = UserFunction(function, copy, stype, groups)
    components = bound.original()
    type = type or ("inf" if bound.takes_weights else "jack")
    values = _by_perturbing(type, bound, Ordinary(groups, count=0), components.t0, step)
    return values[:, component_position(index, components.names)]


def _by_perturbing(
    type: str, statistic: Statistic, scheme: Scheme, t0: Floats, step: float
) -> Floats:
    if type != "inf":
        return influence.by_jackknife(statistic, scheme, t0, times=2 if type == "pos" else 0)
    if not (statistic.takes_weights and scheme.unit == ROW):
        raise ValueError(
            "type='inf' needs a statistic with stype='w', and no clusters. Choose type='jack'."
        )
    return influence.by_derivative(statistic, scheme.strata, t0, step)


def _of_bootstrap(source: Replicates, type: str | None, index: Any, t: Any, step: float) -> Floats:
    scheme = source.scheme
    position = component_position(index, source.labels)
    if not scheme.unit.is_case:
        raise ValueError(f"A {scheme.title.lower()} has no independent rows to have influence.")
    replicates = source.t[:, position] if t is None else replicate_vector("t", t, source)
    estimates = influence.Influence(source)
    if type is None and t is None and estimates.has_derivative:
        type = "inf"
    if type in ("inf", "jack", "pos"):
        with influence.repeatably(source):
            return _by_perturbing(type, source.statistic, scheme, source.t0, step)[:, position]
    if not scheme.draws_ahead and scheme.strata.n <= source.R:
        warn_differs(["After simple=TRUE, R takes influence values from the wrong resamples."])
    elif type is None and t is None and estimates.spares_regression:
        warn_differs([JACKKNIFE_FOR_MANY])
    method = partial(influence.by_regression, source) if type else estimates.values
    values = method(replicates, position if t is None else None)
    if values is None:
        raise ValueError(
            f"A regression on {scheme.strata.n} {scheme.unit.name}s needs more replicates than "
            f"that, and there are {source.R}. Run boot() with a larger R, or choose type='jack'."
        )
    return values
