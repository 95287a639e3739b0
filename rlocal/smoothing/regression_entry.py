"""``npregbw`` and ``npreg``."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from inspect import signature
from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal._support.interface import call_form, check_keywords, has_formula, with_arguments_of
from rlocal._support.messages import UnsupportedError, shown, warn_differs
from rlocal.columns.tables import as_table
from rlocal.formula.frame import as_formula_and_data
from rlocal.smoothing.regression_bandwidths import RegressionBandwidths
from rlocal.smoothing.regression_fit import RegressionFit, estimate_with
from rlocal.smoothing.regression_setup import find_bandwidths

# np's arguments that steer its own random search, or that rlocal has no counterpart for.
_REFUSED = {
    *("remin", "itmax", "ftol", "tol", "small", "dfc_dir", "initc_dir", "initd_dir"),
    *(f"{name}_{use}" for name in ("lbc", "cfac", "lbd", "hbd", "dfac") for use in ("dir", "init")),
    *("hbc_init", "scale_init_categorical_sample", "transform_bounds", "invalid_penalty"),
    *("penalty_multiplier", "eydat", "y_eval"),
}
_SETTINGS = tuple(signature(find_bandwidths).parameters)
_LARGEST_OFFSET_IN_NP = 1e6  # standard deviations


def _found(*args: Any, **kwargs: Any) -> RegressionBandwidths:
    """Bandwidths whose `update` goes through `npregbw`, and so warns as it does."""
    bws = find_bandwidths(*args, **kwargs)
    return replace(bws, _recipe=partial(npregbw, **bws._recipe.keywords))


def _select(formula: str, data: Any = None, regtype: str = "lc", *more: Any, **options: Any) -> Any:
    check_keywords("npregbw", options, (*_SETTINGS, "xdat", "ydat"))
    bws = _found(formula, data, regtype, *more, **options)
    warn_differs(bws.departures)
    return bws


def _fit(
    formula: str,
    data: Any = None,
    bws: Any = None,
    gradients: bool = False,
    exdat: Any = None,
    *,
    newdata: Any = None,
    residuals: bool = False,
    **options: Any,
) -> RegressionFit:
    check_keywords("npreg", options, (*_SETTINGS, "gradients", "exdat", "txdat", "tydat"))
    if checks.flag("gradients", gradients):
        raise UnsupportedError("gradients=True is not supported. Take differences of predict().")
    if exdat is not None and newdata is not None:
        raise ValueError("exdat and newdata are two names for one argument. Give only one.")
    chosen, departures = _bandwidths_for(formula, data, bws, options)
    exdat = newdata if exdat is None else exdat
    rows = None if exdat is None else chosen.frame.blueprint.apply(exdat)
    mean, error, at_rows = estimate_with(chosen, chosen.frame if rows is None else rows)
    y = chosen.frame.response.values
    if 0 < _LARGEST_OFFSET_IN_NP * y.std() < abs(y.mean()) and np.ptp(y):
        at_rows += (
            "The response is so far from zero that np's standard errors are lost to rounding. "
            "rlocal centres it first.",
        )
    warn_differs(departures + at_rows)
    settings = {**chosen._recipe.keywords, "exdat": _private_copy(exdat)}
    del settings["bandwidth_compute"]
    if isinstance(bws, RegressionBandwidths):
        settings["bws"] = chosen.bw
    return RegressionFit(
        *(chosen.frame, mean, error, chosen, rows),
        departures=chosen.departures + at_rows,
        _recipe=partial(npreg, **settings),
    )


def _private_copy(data: Any) -> Any:
    if data is None or isinstance(data, np.ndarray | list):
        return None if data is None else data.copy()
    return as_table("exdat", data).copy() if np.ndim(data) or isinstance(data, Mapping) else data


def _bandwidths_for(
    formula: str, data: Any, bws: Any, options: dict[str, Any]
) -> tuple[RegressionBandwidths, tuple[str, ...]]:
    """The bandwidths to fit with, and those departures that the user has not yet been told of."""
    if isinstance(bws, RegressionBandwidths):
        if formula is bws.frame.arguments["formula"] and data is None and not options:
            return bws, ()
        inherited = {"regtype": bws.regtype, "bwmethod": bws.bwmethod}
        options = inherited | options
        data = bws.frame.arguments["data"] if data is None else data
    options = {"bandwidth_compute": bws is None} | options
    chosen = _found(formula, data, bws=bws, **options)
    return chosen, chosen.departures


def _with_formula(
    args: tuple[Any, ...], kwargs: dict[str, Any], x_name: str, y_name: str
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Rewrite np's array form as the formula form."""
    arrays = dict(zip((x_name, y_name), args, strict=False))
    arrays |= {name: kwargs.pop(name) for name in (x_name, y_name) if name in kwargs}
    if len(arrays) < 2 or len(args) > 2:
        raise TypeError(
            f"Give a formula and data, such as ('y ~ x', df), or both {x_name}= and {y_name}=, "
            f"with any other arguments by name. The first argument was {shown((*args, None)[0])}."
        )
    return as_formula_and_data(x_name, arrays[x_name], y_name, arrays[y_name]), kwargs


@with_arguments_of(find_bandwidths)
def npregbw(*args: Any, **kwargs: Any) -> RegressionBandwidths:
    """Choose a kernel regression's bandwidths by cross-validation, like ``npregbw`` in R's np.

    Call it as ``npregbw(formula, data, ...)`` or as ``npregbw(xdat=, ydat=, ...)``. The search is
    deterministic. With one numeric regressor it returns the optimum that np's start leads to,
    unless another is more than 1% better.

    Parameters
    ----------
    formula, data, subset, na_action
        As in `knn`. Regressors may be numeric, nominal or ordered. A response with two levels
        gives the probability of the second.
    regtype : {"lc", "ll"}
        Local constant (Nadaraya-Watson) or local linear.
    bwmethod : {"cv.ls", "cv.aic"}
        Leave-one-out squared error, or the corrected AIC.
    ckertype, ukertype, okertype, bwtype, ckerorder : optional
        Only np's defaults: second-order Gaussian, Aitchison-Aitken and Li-Racine kernels, with
        fixed bandwidths.
    nmulti : int, optional
        The number of starts when there are several regressors. The default is their number, up
        to 5 as in np, and up to 12 on small samples.
    bws : sequence of float, optional
        With ``bandwidth_compute=False``, the bandwidths to take as they are.
    bwscaling : bool
        Only False: `bws` are bandwidths, not scale factors.

    Returns
    -------
    RegressionBandwidths
        With fields `bw` and `fval`. Pass it to `npreg`.

    Examples
    --------
    >>> bws = rl.npregbw("waiting ~ eruptions", rl.data("faithful"))
    >>> bws.bw.round(4), round(bws.fval, 4)
    (array([0.5843]), 32.3695)
    """
    if not has_formula(args, kwargs):
        args, kwargs = _with_formula(args, kwargs, "xdat", "ydat")
    return call_form("npregbw", _select, args, kwargs, _REFUSED)


@with_arguments_of(_fit, find_bandwidths)
def npreg(*args: Any, **kwargs: Any) -> RegressionFit:
    """Fit a kernel regression, like ``npreg`` in R's np.

    Call it as ``npreg(formula, data, ...)``, as ``npreg(bws, newdata=)`` with a result of
    `npregbw`, or as ``npreg(bws=, txdat=, tydat=)``.

    Parameters
    ----------
    formula, data
        As in `npregbw`, whose other arguments are accepted too.
    bws : result of `npregbw`, or sequence of float, optional
        The bandwidths, in formula order or in a dict by name. The default is to choose them.
    gradients : bool
        Only False.
    exdat, newdata : DataFrame, optional
        The rows at which to compute `mean` and `merr`. The default is the training rows.
    residuals : bool
        Accepted for R's sake: ``residuals()`` always works.

    Returns
    -------
    RegressionFit
        With fields `mean`, `merr`, `R2` and `bw`.

    Examples
    --------
    >>> fit = rl.npreg("accel ~ times", rl.data("mcycle"), regtype="ll")
    >>> fit.bw.round(3), round(fit.R2, 3)
    (array([1.476]), 0.805)
    >>> fit.predict({"times": [10, 20]}).round(1).tolist()
    [-3.1, -106.4]
    """
    if args and not isinstance(args[0], str):
        args, kwargs = args[1:], {"bws": args[0], **kwargs}
    if isinstance(kwargs.get("bws"), str):  # np's first argument is bws, even for a formula
        kwargs["formula"] = kwargs.pop("bws")
    if not has_formula(args, kwargs):
        bws = kwargs.get("bws")
        if isinstance(bws, RegressionBandwidths) and "txdat" not in kwargs and len(args) < 2:
            args = (bws.frame.arguments["formula"], *args)
        else:
            args, kwargs = _with_formula(args, kwargs, "txdat", "tydat")
    return call_form("npreg", _fit, args, kwargs, _REFUSED)
