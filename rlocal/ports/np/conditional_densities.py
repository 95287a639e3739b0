"""``npcdensbw`` and ``npcdens``."""

from functools import partial
from typing import Any, Unpack, get_overloads, overload

from rlocal._support.interface import with_forms
from rlocal._support.messages import warn_differs
from rlocal.ports.np import conditional_steps as steps
from rlocal.ports.np.conditional_bandwidths import ConditionalBandwidths
from rlocal.ports.np.conditional_fits import (
    ConditionalDensityFit,
)
from rlocal.ports.np.forms import Form, call_fit, call_formula_or_arrays, show_defaults


class DensityOptions(steps.TwoSidedOptions, total=False):
    """The keywords of ``npcdensbw``."""

    uykertype: str


@overload
def npcdensbw(
    formula: str,
    data: Any = None,
    *,
    bws: Any = None,
    bwmethod: str = "cv.ml",
    cxkertype: str = "gaussian",
    cykertype: str = "gaussian",
    uxkertype: str = "aitchisonaitken",
    uykertype: str = "aitchisonaitken",
    oxkertype: str = "liracine",
    oykertype: str = "liracine",
    cxkerorder: int = 2,
    cykerorder: int = 2,
    bwtype: str = "fixed",
    nmulti: int | None = None,
    tol: float | None = None,
    ftol: float | None = None,
    bwscaling: bool = False,
    bandwidth_compute: bool = True,
    subset: Any = None,
    na_action: str = "omit",
) -> ConditionalBandwidths:
    return steps.choose(npcdensbw, ConditionalBandwidths, **locals())


@overload
def npcdensbw(
    xdat: Any, ydat: Any, *, bws: Any = None, **options: Unpack[DensityOptions]
) -> ConditionalBandwidths:
    formula, data = steps.formula_of_arrays("xdat", xdat, "ydat", ydat)
    return _choose(formula, data, bws=bws, **options)


@with_forms
def npcdensbw(*args: Any, **kwargs: Any) -> Any:
    r"""Choose the bandwidths of a conditional density, like ``npcdensbw`` in R's np.

    Call it as ``npcdensbw(formula, data, ...)`` or as ``npcdensbw(xdat=, ydat=, ...)``. The search
    is that of `npregbw`. A bandwidth that would put a spike on each tied response is never
    returned, and exact copies of a row count once.

    Parameters
    ----------
    formula, data, subset, na_action
        Variables may be numeric, nominal or ordered. Write several responses as ``cbind(a, b)``.
    bws : sequence of float, optional
        The search's first start, or with ``bandwidth_compute=False`` the bandwidths themselves.
        The responses' come first, unless they are in a dict.
    bwmethod : {"cv.ml", "normal-reference"}
        Leave-one-out likelihood, or the rule of thumb, which leaves factors as they are.
    cxkertype, cykertype : {"gaussian", "epanechnikov"}
        The kernels of the numeric regressors and responses.
    uxkertype, uykertype : {"aitchisonaitken", "liracine"}
    oxkertype, oykertype : {"liracine", "wangvanryzin"}
        Those of the nominal and the ordered ones.
    nmulti : int, optional
        The number of starts.
    tol, ftol : float, optional
        They have no effect, as the search always converges.
    cxkerorder, cykerorder, bwtype, bwscaling
        Only the defaults are supported.

    Returns
    -------
    ConditionalBandwidths
        With fields `xbw`, `ybw`, `fval` and `sfactor`. Pass it to `npcdens`.

    Notes
    -----
    "cv.ml" maximises :math:`\sum_i \log \hat f_{-i}(Y_i \mid X_i)`, where the estimate leaves out
    row i.

    References
    ----------
    - Hall, P., Racine, J. S. and Li, Q. (2004). Cross-validation and the estimation of conditional
      probability densities. *Journal of the American Statistical Association*, 99, 1015-1026.

    Examples
    --------
    >>> bws = rl.npcdensbw("eruptions ~ waiting", rl.data("faithful"))
    >>> bws.xbw.round(3), bws.ybw.round(3)
    (array([3.839]), array([0.133]))
    """
    forms, arrays = get_overloads(npcdensbw), ("xdat", "ydat")
    bws = call_formula_or_arrays("npcdensbw", forms, arrays, args, kwargs, steps.ACCEPTED)
    warn_differs(bws.findings)
    return bws


# The form with a formula, which leaves any warning to its caller.
_choose: Form = get_overloads(npcdensbw)[0]


@overload
def npcdens(
    formula: str,
    data: Any = None,
    bws: Any = None,
    *,
    exdat: Any = None,
    eydat: Any = None,
    newdata: Any = None,
    gradients: bool = False,
    errors: str = "robust",
    **options: Unpack[DensityOptions],
) -> ConditionalDensityFit:
    chosen = steps.choose_for_fit(_choose, formula, data, bws, options)
    rows = steps.both_sides(chosen.model, exdat, eydat, newdata)
    return _evaluate(chosen, chosen.model, rows, True, gradients=gradients, errors=errors)


@overload
def npcdens(
    bws: ConditionalBandwidths,
    data: Any = None,
    *,
    exdat: Any = None,
    eydat: Any = None,
    newdata: Any = None,
    gradients: bool = False,
    errors: str = "robust",
) -> ConditionalDensityFit:
    steps.check_chosen_by(npcdensbw, bws)
    rows = steps.both_sides(bws.model, exdat, eydat, newdata)
    if data is not None:
        formula = bws.frame.arguments["formula"]
        return npcdens(formula, data, bws, newdata=rows, gradients=gradients, errors=errors)
    return _evaluate(bws, bws.model, rows, False, gradients=gradients, errors=errors)


@overload
def npcdens(
    bws: Any = None,
    txdat: Any = None,
    tydat: Any = None,
    *,
    exdat: Any = None,
    eydat: Any = None,
    newdata: Any = None,
    gradients: bool = False,
    errors: str = "robust",
    **options: Unpack[DensityOptions],
) -> ConditionalDensityFit:
    formula, data = steps.formula_of_arrays("txdat", txdat, "tydat", tydat)
    rows = {"exdat": exdat, "eydat": eydat, "newdata": newdata}
    return npcdens(formula, data, bws, **rows, gradients=gradients, errors=errors, **options)


@with_forms
def npcdens(*args: Any, **kwargs: Any) -> Any:
    r"""Estimate the density of a response given regressors, like ``npcdens`` in R's np.

    Call it as ``npcdens(formula, data, ...)``, as ``npcdens(bws, newdata=)`` with a result of
    `npcdensbw`, or as ``npcdens(bws=, txdat=, tydat=)``.

    Parameters
    ----------
    formula, data
        As in `npcdensbw`, whose other arguments are accepted too.
    bws : result of `npcdensbw`, or sequence of float, optional
        The bandwidths with the responses first, or in a dict. The default is to choose them.
    exdat, eydat, newdata : DataFrame, optional
        The regressors and the responses at which to evaluate it, or one table of both. The default
        is the training rows.
    gradients : bool
        It has no effect, as `congrad` is computed when it is read.
    errors : {"robust", "asymptotic"}
        Whether `conderr` counts the effective rows from their weights, or by np's limit, which can
        be far off with factors or large bandwidths. Both are for the smoothed density.

    Returns
    -------
    ConditionalDensityFit
        With fields `condens`, `conderr`, `congrad` and `log_likelihood`, and `quantiles()`.

    Notes
    -----
    With product kernels W for the regressors and L for the responses, the estimate is

    .. math:: \hat f(y \mid x) = \frac{\sum_i W(x, X_i) L(y, Y_i)}{\sum_i W(x, X_i)}.

    References
    ----------
    - Hall, P., Racine, J. S. and Li, Q. (2004). Cross-validation and the estimation of conditional
      probability densities. *Journal of the American Statistical Association*, 99, 1015-1026.

    Examples
    --------
    >>> fit = rl.npcdens("eruptions ~ waiting", rl.data("faithful"))
    >>> fit.predict({"eruptions": [2, 4.5], "waiting": 80}).round(1).tolist()
    [0.0, 1.0]
    """
    forms, arrays = get_overloads(npcdens), ("txdat", "tydat")
    return call_fit("npcdens", forms, arrays, ConditionalBandwidths, args, kwargs, steps.ACCEPTED)


_evaluate = partial(steps.evaluate, npcdens, ConditionalDensityFit)
show_defaults(npcdens, npcdensbw)
