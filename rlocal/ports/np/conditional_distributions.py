"""``npcdistbw`` and ``npcdist``."""

from functools import partial
from typing import Any, Unpack, get_overloads, overload

from rlocal._support.interface import with_forms
from rlocal._support.messages import warn_differs
from rlocal.ports.np import conditional_steps as steps
from rlocal.ports.np.conditional_bandwidths import ConditionalBandwidths
from rlocal.ports.np.conditional_fits import (
    ConditionalDistributionFit,
)
from rlocal.ports.np.forms import Form, call_fit, call_formula_or_arrays, show_defaults


class DistributionOptions(steps.TwoSidedOptions, steps.GridOptions):
    """The keywords of ``npcdistbw``."""


@overload
def npcdistbw(
    formula: str,
    data: Any = None,
    *,
    bws: Any = None,
    bwmethod: str = "cv.ls",
    cxkertype: str = "gaussian",
    cykertype: str = "gaussian",
    uxkertype: str = "aitchisonaitken",
    oxkertype: str = "liracine",
    oykertype: str = "liracine",
    cxkerorder: int = 2,
    cykerorder: int = 2,
    bwtype: str = "fixed",
    nmulti: int | None = None,
    do_full_integral: bool = False,
    ngrid: int = 100,
    tol: float | None = None,
    ftol: float | None = None,
    bwscaling: bool = False,
    bandwidth_compute: bool = True,
    subset: Any = None,
    na_action: str = "omit",
) -> ConditionalBandwidths:
    return steps.choose(npcdistbw, ConditionalBandwidths, **locals())


@overload
def npcdistbw(
    xdat: Any, ydat: Any, *, bws: Any = None, **options: Unpack[DistributionOptions]
) -> ConditionalBandwidths:
    formula, data = steps.formula_of_arrays("xdat", xdat, "ydat", ydat)
    return _choose(formula, data, bws=bws, **options)


@with_forms
def npcdistbw(*args: Any, **kwargs: Any) -> Any:
    r"""Choose the bandwidths of a conditional distribution, like ``npcdistbw`` in R's np.

    Call it as ``npcdistbw(formula, data, ...)`` or as ``npcdistbw(xdat=, ydat=, ...)``.

    Parameters
    ----------
    formula, data, subset, na_action
        The responses are numeric or ordered, and the regressors may be nominal too.
    bwmethod : {"cv.ls", "normal-reference"}
        Least-squares cross-validation, or the rule of thumb.
    do_full_integral, ngrid : bool, int
        Whether the criterion is taken at all the observations, of which there may be 2,000, or at
        `ngrid` quantiles.
    bws, cxkertype, cykertype, uxkertype, oxkertype, oykertype, nmulti, tol, ftol
        As in `npcdensbw`, like the other arguments.

    Returns
    -------
    ConditionalBandwidths
        With fields `xbw`, `ybw`, `fval` and `sfactor`. Pass it to `npcdist` or `npqreg`.

    Notes
    -----
    "cv.ls" minimises the mean over rows i and quantiles t of
    :math:`(1[Y_i \le t] - \hat F_{-i}(t \mid X_i))^2`, where the estimate leaves out row i.

    References
    ----------
    - Li, Q., Lin, J. and Racine, J. S. (2013). Optimal bandwidth selection for nonparametric
      conditional distribution and quantile functions. *Journal of Business and Economic
      Statistics*, 31, 57-65.

    Examples
    --------
    >>> bws = rl.npcdistbw("eruptions ~ waiting", rl.data("faithful"))
    >>> bws.xbw.round(2), bws.ybw.round(2)
    (array([3.08]), array([0.12]))
    """
    forms, arrays = get_overloads(npcdistbw), ("xdat", "ydat")
    bws = call_formula_or_arrays("npcdistbw", forms, arrays, args, kwargs, steps.ACCEPTED)
    warn_differs(bws.findings)
    return bws


# The form with a formula, which leaves any warning to its caller.
_choose: Form = get_overloads(npcdistbw)[0]


@overload
def npcdist(
    formula: str,
    data: Any = None,
    bws: Any = None,
    *,
    exdat: Any = None,
    eydat: Any = None,
    newdata: Any = None,
    gradients: bool = False,
    errors: str = "robust",
    **options: Unpack[DistributionOptions],
) -> ConditionalDistributionFit:
    chosen = steps.choose_for_fit(_choose, formula, data, bws, options)
    rows = steps.both_sides(chosen.model, exdat, eydat, newdata)
    return _evaluate(chosen, chosen.model, rows, True, gradients=gradients, errors=errors)


@overload
def npcdist(
    bws: ConditionalBandwidths,
    data: Any = None,
    *,
    exdat: Any = None,
    eydat: Any = None,
    newdata: Any = None,
    gradients: bool = False,
    errors: str = "robust",
) -> ConditionalDistributionFit:
    steps.check_chosen_by(npcdistbw, bws)
    rows = steps.both_sides(bws.model, exdat, eydat, newdata)
    if data is not None:
        formula = bws.frame.arguments["formula"]
        return npcdist(formula, data, bws, newdata=rows, gradients=gradients, errors=errors)
    return _evaluate(bws, bws.model, rows, False, gradients=gradients, errors=errors)


@overload
def npcdist(
    bws: Any = None,
    txdat: Any = None,
    tydat: Any = None,
    *,
    exdat: Any = None,
    eydat: Any = None,
    newdata: Any = None,
    gradients: bool = False,
    errors: str = "robust",
    **options: Unpack[DistributionOptions],
) -> ConditionalDistributionFit:
    formula, data = steps.formula_of_arrays("txdat", txdat, "tydat", tydat)
    rows = {"exdat": exdat, "eydat": eydat, "newdata": newdata}
    return npcdist(formula, data, bws, **rows, gradients=gradients, errors=errors, **options)


@with_forms
def npcdist(*args: Any, **kwargs: Any) -> Any:
    r"""Estimate a response's distribution given regressors, like ``npcdist`` in R's np.

    Call it as ``npcdist(formula, data, ...)``, as ``npcdist(bws, newdata=)`` with a result of
    `npcdistbw`, or as ``npcdist(bws=, txdat=, tydat=)``.

    Parameters
    ----------
    formula, data
        As in `npcdistbw`, whose other arguments are accepted too.
    bws, exdat, eydat, newdata, gradients, errors
        As in `npcdens`.

    Returns
    -------
    ConditionalDistributionFit
        With fields `condist`, `conderr` and `congrad`, and `quantiles()`.

    Notes
    -----
    With the regressors' product kernel W, and the integral G of the responses', the estimate is

    .. math:: \hat F(y \mid x) = \frac{\sum_i W(x, X_i) G(y, Y_i)}{\sum_i W(x, X_i)}.

    References
    ----------
    - Li, Q. and Racine, J. S. (2008). Nonparametric estimation of conditional CDF and quantile
      functions with mixed categorical and continuous data. *Journal of Business and Economic
      Statistics*, 26, 423-434.

    Examples
    --------
    >>> fit = rl.npcdist("eruptions ~ waiting", rl.data("faithful"), [0.12, 3.08])
    >>> fit.predict({"eruptions": 3, "waiting": [50, 80]}).round(2).tolist()
    [1.0, 0.0]
    """
    forms, arrays = get_overloads(npcdist), ("txdat", "tydat")
    return call_fit("npcdist", forms, arrays, ConditionalBandwidths, args, kwargs, steps.ACCEPTED)


_evaluate = partial(steps.evaluate, npcdist, ConditionalDistributionFit)
show_defaults(npcdist, npcdistbw)
