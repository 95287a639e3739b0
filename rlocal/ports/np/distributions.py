"""``npudistbw`` and ``npudist``."""

from functools import partial
from typing import Any, Unpack, get_overloads, overload

from rlocal._support.interface import with_forms
from rlocal._support.messages import warn_differs
from rlocal.frames.columns.tables import as_table
from rlocal.ports.np import arguments
from rlocal.ports.np import conditional_steps as steps
from rlocal.ports.np.conditional_bandwidths import DistributionBandwidths
from rlocal.ports.np.conditional_fits import (
    DistributionFit,
)
from rlocal.ports.np.forms import Form, call_fit, call_formula_or_arrays, show_defaults


class _Options(steps.SearchOptions, steps.GridOptions, total=False):
    ckertype: str
    okertype: str
    ckerorder: int


@overload
def npudistbw(
    formula: str,
    data: Any = None,
    *,
    bws: Any = None,
    bwmethod: str = "cv.cdf",
    ckertype: str = "gaussian",
    okertype: str = "liracine",
    ckerorder: int = 2,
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
) -> DistributionBandwidths:
    return steps.choose(npudistbw, DistributionBandwidths, **locals())


@overload
def npudistbw(dat: Any, *, bws: Any = None, **options: Unpack[_Options]) -> DistributionBandwidths:
    return _choose("~ .", as_table("dat", dat), bws=bws, **options)


@with_forms
def npudistbw(*args: Any, **kwargs: Any) -> Any:
    r"""Choose the bandwidths of a distribution function, like ``npudistbw`` in R's np.

    Call it as ``npudistbw(formula, data, ...)`` or as ``npudistbw(dat=, ...)``.

    Parameters
    ----------
    formula, data, subset, na_action
        The formula is one-sided. Variables may be numeric or ordered.
    bwmethod : {"cv.cdf", "normal-reference"}
        Least-squares cross-validation, or the rule h = 1.587 s n^(-1/3).
    ckertype : {"gaussian", "epanechnikov"}
    okertype : {"liracine", "wangvanryzin"}
    ckerorder, bwtype, bwscaling
        As in `npregbw`. With `ckerorder` above 2 the estimate can leave the range from 0 to 1, and
        with that or "generalized_nn" it need not rise everywhere.
    do_full_integral, ngrid : bool, int
        Whether the criterion is taken at all the observations, of which there may be 2,000, or at
        `ngrid` quantiles. With several variables, each point holds the same quantile of all.
    bws, nmulti, tol, ftol
        As in `npcdensbw`, like the other arguments.

    Returns
    -------
    DistributionBandwidths
        With fields `bw` and `fval`. Pass it to `npudist`.

    Notes
    -----
    "cv.cdf" minimises the mean over rows i and points t of
    :math:`(1[X_i \le t] - \hat F_{-i}(t))^2`, where the estimate leaves out row i.

    References
    ----------
    - Bowman, A., Hall, P. and Prvan, T. (1998). Bandwidth selection for the smoothing of
      distribution functions. *Biometrika*, 85, 799-808.

    Examples
    --------
    >>> rl.npudistbw("~ eruptions", rl.data("faithful")).bw.round(3)
    array([0.11])
    """
    forms, arrays = get_overloads(npudistbw), ("dat",)
    bws = call_formula_or_arrays("npudistbw", forms, arrays, args, kwargs, steps.ACCEPTED)
    warn_differs(bws.findings)
    return bws


# The form with a formula, which leaves any warning to its caller.
_choose: Form = get_overloads(npudistbw)[0]


@overload
def npudist(
    formula: str,
    data: Any = None,
    bws: Any = None,
    *,
    edat: Any = None,
    newdata: Any = None,
    **options: Unpack[_Options],
) -> DistributionFit:
    rows = arguments.one_of("edat", edat, newdata)
    chosen = steps.choose_for_fit(_choose, formula, data, bws, options)
    return _evaluate(chosen, chosen.model, rows, True)


@overload
def npudist(
    bws: DistributionBandwidths, data: Any = None, *, edat: Any = None, newdata: Any = None
) -> DistributionFit:
    rows = arguments.one_of("edat", edat, newdata)
    if data is not None:
        return npudist(bws.frame.arguments["formula"], data, bws, newdata=rows)
    return _evaluate(bws, bws.model, rows, False)


@overload
def npudist(
    bws: Any = None,
    tdat: Any = None,
    *,
    edat: Any = None,
    newdata: Any = None,
    **options: Unpack[_Options],
) -> DistributionFit:
    return npudist("~ .", as_table("tdat", tdat), bws, edat=edat, newdata=newdata, **options)


@with_forms
def npudist(*args: Any, **kwargs: Any) -> Any:
    r"""Estimate a joint distribution function, like ``npudist`` in R's np.

    Call it as ``npudist(formula, data, ...)``, as ``npudist(bws, newdata=)`` with a result of
    `npudistbw`, or as ``npudist(bws=, tdat=)``.

    Parameters
    ----------
    formula, data
        As in `npudistbw`, whose other arguments are accepted too.
    bws : result of `npudistbw`, or sequence of float, optional
        The bandwidths, in formula order or in a dict by name. The default is to choose them.
    edat, newdata : DataFrame, optional
        The rows at which to compute `dist` and `derr`. The default is the training rows.

    Returns
    -------
    DistributionFit
        With fields `dist`, `derr` and `bw`.

    Notes
    -----
    With the integral G_j of each variable's kernel, the estimate is

    .. math:: \hat F(x) = \frac{1}{n} \sum_i \prod_j G_j(x_j, X_{ij}).

    References
    ----------
    - Bowman, A., Hall, P. and Prvan, T. (1998). Bandwidth selection for the smoothing of
      distribution functions. *Biometrika*, 85, 799-808.

    Examples
    --------
    >>> rl.npudist("~ eruptions", rl.data("faithful")).predict([3]).round(2).tolist()
    [0.36]
    """
    forms = get_overloads(npudist)
    return call_fit(
        "npudist", forms, ("tdat",), DistributionBandwidths, args, kwargs, steps.ACCEPTED
    )


_evaluate = partial(steps.evaluate, npudist, DistributionFit)
show_defaults(npudist, npudistbw)
