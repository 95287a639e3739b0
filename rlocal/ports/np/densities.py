"""``npudensbw`` and ``npudens``."""

from functools import partial
from typing import Any, Unpack, get_overloads, overload

import numpy as np

from rlocal._support import checks
from rlocal._support.findings import Findings
from rlocal._support.interface import with_forms
from rlocal._support.messages import UnsupportedError, warn, warn_differs
from rlocal.bandwidths.kernel_data import KernelData
from rlocal.bandwidths.likelihood_cv import LEAST_LOG_DENSITY, DensityCrossValidation
from rlocal.bandwidths.product_selectors import NormalReference
from rlocal.bandwidths.selector import Selector
from rlocal.densities.mixed_model import MixedDensity
from rlocal.frames.columns.tables import as_table
from rlocal.frames.formula.frame import model_frame
from rlocal.ports.np import arguments, departures
from rlocal.ports.np.bandwidths import DensityBandwidths
from rlocal.ports.np.density_fit import NpDensityFit
from rlocal.ports.np.forms import Form, call_fit, call_formula_or_arrays, show_defaults
from rlocal.ports.np.weights import WeightedOptions, stored_weights, weighted_frame


def _evaluate(bws: DensityBandwidths, edat: Any, is_new: bool = True) -> NpDensityFit:
    """The density at `edat`. Bandwidths that are not new have given their warning already."""
    model = bws.model
    rows = model.rows_of(edat)
    logs = model.log_density(rows)
    is_signed = model.estimator.data.kernel_order > 2
    density = model.estimator.signed_density(rows.matrix()) if is_signed else np.exp(logs)
    if is_signed:  # as in np, a negative density counts as the least positive one
        logs = np.where(density < 0, LEAST_LOG_DENSITY, logs)
    edges = model.estimator.data.about_edges(bws.bandwidth, rows)
    at_rows: Findings = (*edges, *departures.about_scaling(bws.bwscaling, model.frame))
    warn_differs(bws.findings + at_rows if is_new else at_rows)
    stored = arguments.fit_arguments(bws, is_new)
    shares = model.row_masses() if edat is None else None
    return NpDensityFit(
        model.frame,
        model.estimator,
        model.selection,
        specification=model.specification,
        bws=bws,
        dens=density,
        errors=model.standard_errors(rows, density),
        log_likelihood=float(np.nansum(logs if shares is None else logs * shares * shares.size)),
        edat=None if edat is None else rows,
        findings=bws.findings + at_rows,
        recipe=partial(npudens, **stored, edat=arguments.private_copy(edat, bws.frame)),
    )


@overload
def npudensbw(
    formula: str,
    data: Any = None,
    bwmethod: str = "cv.ml",
    ckertype: str = "gaussian",
    ukertype: str = "aitchisonaitken",
    okertype: str = "liracine",
    bwtype: str = "fixed",
    nmulti: int | None = None,
    *,
    bws: Any = None,
    bandwidth_compute: bool = True,
    bwscaling: bool = False,
    ckerorder: int = 2,
    tol: float | None = None,
    ftol: float | None = None,
    subset: Any = None,
    na_action: str = "omit",
    weights: Any = None,
) -> DensityBandwidths:
    bwmethod = checks.option("bwmethod", bwmethod, ("cv.ml", "cv.ls", "normal-reference"))
    kernels = arguments.read_kernels(ckertype, ukertype, okertype, bwtype, ckerorder)
    arguments.check_tolerances(tol=tol, ftol=ftol)
    is_given = arguments.are_given(bws, bandwidth_compute, bwscaling, kernels.bwtype)
    is_fixed = kernels.bwtype == "fixed"
    if bwmethod == "normal-reference" and not (kernels.ckertype == "gaussian" and is_fixed):
        warn("bwmethod='normal-reference' is for a fixed Gaussian kernel, which is used, as in np.")
        kernels = kernels._replace(ckertype="gaussian", bwtype="fixed")
    if bwmethod == "cv.ls" and (kernels.ckertype == "triangular" or not is_fixed):
        raise UnsupportedError(
            f"bwmethod='cv.ls' with ckertype={ckertype!r} and bwtype={bwtype!r} "
            "is not supported. Use bwmethod='cv.ml'."
        )
    given = model_frame(
        formula,
        data,
        subset=subset,
        na_action=na_action,
        has_response=False,
        interactions=False,
        weights=weights,
    )
    frame = weighted_frame(given, weights, kernels.ckerorder)
    bandwidth: Selector[KernelData]
    if is_given:
        bandwidth = arguments.read_bws(bws, frame, bwscaling)
    elif bwmethod == "normal-reference":
        bandwidth = NormalReference()
    else:
        bandwidth = DensityCrossValidation(bwmethod, arguments.read_starts(nmulti, bws, frame))
    model = MixedDensity(kernels, bandwidth).fit(frame)

    findings = model.findings
    if bwmethod == "cv.ls" and kernels.ckertype == "uniform" and model.estimator.data.numeric:
        findings = (departures.WRONG_CONVOLUTION, *findings)
    if isinstance(bandwidth, DensityCrossValidation):
        findings += departures.about_unused_levels(frame)
    stored = arguments.stored(model, nmulti) | stored_weights(given, weights)
    recipe = partial(npudensbw, **given.arguments, **stored, bwmethod=bwmethod)
    return DensityBandwidths(model, bwmethod, findings=findings, recipe=recipe)


@overload
def npudensbw(
    dat: Any, *, bws: Any = None, **options: Unpack[WeightedOptions]
) -> DensityBandwidths:
    return _choose("~ .", as_table("dat", dat), bws=bws, **options)


@with_forms
def npudensbw(*args: Any, **kwargs: Any) -> Any:
    r"""Choose the bandwidths of a joint density, like ``npudensbw`` in R's np.

    Call it as ``npudensbw(formula, data, ...)`` or as ``npudensbw(dat=, ...)``. The search is that
    of `npregbw`. A bandwidth that would put a spike on each tied value is never returned.

    Parameters
    ----------
    formula, data, subset, na_action
        The formula is one-sided. Variables may be numeric, nominal or ordered.
    bwmethod : {"cv.ml", "cv.ls", "normal-reference"}
        Leave-one-out likelihood, least squares, or the rule of thumb, which leaves factors as
        they are.
    ckertype, ukertype, okertype, bwtype, nmulti, bws, bandwidth_compute, bwscaling, ckerorder
        As in `npregbw`. With `ckerorder` above 2 the estimate can be negative. "cv.ml" avoids that
        at every row, so "cv.ls" suits such kernels better.
    tol, ftol : float, optional
        They have no effect, as the search always converges.
    weights : sequence of float, or a column's name, optional
        Counts or sampling weights, as in `npregbw`. Either criterion takes them.

    Returns
    -------
    DensityBandwidths
        With fields `bw` and `fval`. Pass it to `npudens`.

    Notes
    -----
    With the estimate that leaves out row i, "cv.ml" maximises the first of these, and "cv.ls"
    minimises the second:

    .. math:: \sum_i \log \hat f_{-i}(X_i), \qquad
        \int \hat f^2 - \frac{2}{n} \sum_i \hat f_{-i}(X_i).

    References
    ----------
    - Li, Q. and Racine, J. S. (2003). Nonparametric estimation of distributions with categorical
      and continuous data. *Journal of Multivariate Analysis*, 86, 266-292.

    Examples
    --------
    >>> rl.npudensbw("~ eruptions + waiting", rl.data("faithful")).bw.round(3)
    array([0.147, 2.926])
    """
    bws = call_formula_or_arrays("npudensbw", get_overloads(npudensbw), ("dat",), args, kwargs)
    warn_differs(bws.findings)
    return bws


# The form with a formula, which leaves any warning to its caller.
_choose: Form = get_overloads(npudensbw)[0]


@overload
def npudens(
    formula: str,
    data: Any = None,
    bws: Any = None,
    edat: Any = None,
    *,
    newdata: Any = None,
    **options: Unpack[WeightedOptions],
) -> NpDensityFit:
    edat = arguments.one_of("edat", edat, newdata)
    chosen = _choose(formula, data, bws=bws, **arguments.of_fit(bws, options))
    return _evaluate(chosen, edat)


@overload
def npudens(
    bws: DensityBandwidths, data: Any = None, *, edat: Any = None, newdata: Any = None
) -> NpDensityFit:
    edat = arguments.one_of("edat", edat, newdata)
    if data is not None:
        return npudens(bws.frame.arguments["formula"], data, bws, edat)
    return _evaluate(bws, edat, is_new=False)


@overload
def npudens(
    bws: Any = None,
    tdat: Any = None,
    *,
    edat: Any = None,
    newdata: Any = None,
    **options: Unpack[WeightedOptions],
) -> NpDensityFit:
    edat = arguments.one_of("edat", edat, newdata)
    return npudens("~ .", as_table("tdat", tdat), bws, edat, **options)


@with_forms
def npudens(*args: Any, **kwargs: Any) -> Any:
    r"""Estimate the joint density of numbers and factors, like ``npudens`` in R's np.

    Call it as ``npudens(formula, data, ...)``, as ``npudens(bws, newdata=)`` with a result of
    `npudensbw`, or as ``npudens(bws=, tdat=)``.

    Parameters
    ----------
    formula, data
        As in `npudensbw`, whose other arguments, such as `weights`, are accepted too.
    bws : result of `npudensbw`, or sequence of float, optional
        The bandwidths, in formula order or in a dict by name. The default is to choose them.
    edat, newdata : DataFrame, optional
        The rows at which to compute `dens` and `derr`. The default is the training rows.

    Returns
    -------
    NpDensityFit
        With fields `dens`, `derr`, `log_likelihood` and `bw`.

    Notes
    -----
    With a kernel k_j for each variable, which for a number is K((x - X) / h) / h, the estimate is

    .. math:: \hat f(x) = \frac{1}{n} \sum_i \prod_j k_j(x_j, X_{ij}).

    References
    ----------
    - Li, Q. and Racine, J. S. (2003). Nonparametric estimation of distributions with categorical
      and continuous data. *Journal of Multivariate Analysis*, 86, 266-292.

    Examples
    --------
    >>> fit = rl.npudens("~ Sepal.Length + Species", rl.data("iris"))
    >>> fit.predict({"Sepal.Length": 5, "Species": ["setosa", "virginica"]}).round(2).tolist()
    [0.37, 0.02]
    """
    forms = get_overloads(npudens)
    return call_fit("npudens", forms, ("tdat",), DensityBandwidths, args, kwargs)


show_defaults(npudens, npudensbw)
