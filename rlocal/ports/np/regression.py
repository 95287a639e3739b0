"""``npregbw`` and ``npreg``."""

from collections.abc import Callable
from functools import partial
from typing import Any, Unpack, get_overloads, overload

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.findings import wording
from rlocal._support.interface import with_forms
from rlocal._support.messages import UnsupportedError, counted, warn_differs
from rlocal.bandwidths.product_selectors import GivenBandwidths
from rlocal.frames.formula.frame import as_formula_and_data, model_frame
from rlocal.ports.np import arguments, departures
from rlocal.ports.np.bandwidths import RegressionBandwidths
from rlocal.ports.np.forms import Form, call_fit, call_formula_or_arrays, show_defaults
from rlocal.ports.np.regression_fit import ERRORS, RegressionFit
from rlocal.ports.np.weights import WeightedOptions, refuse_with, stored_weights, weighted_frame
from rlocal.regression.kernel_cv import CopiedRows, RegressionCrossValidation
from rlocal.regression.kernel_model import ProductKernelRegression

_DEGREES = {"lc": 0, "ll": 1}
_LARGEST_OFFSET_IN_NP = 1e6  # standard deviations


class _Options(WeightedOptions, total=False):
    kernel: str | Callable[[Floats], Floats] | None


def _evaluate(
    bws: RegressionBandwidths, gradients: bool, exdat: Any, errors: str, is_new: bool = True
) -> RegressionFit:
    """The fit at `exdat`. Bandwidths that are not new have given their warning already."""
    errors = checks.option("errors", errors, ERRORS)
    model = bws.model
    if errors == "asymptotic":
        refuse_with(model.sampling_weights, "errors='asymptotic'", "Use errors='robust'.")
    rows = None if exdat is None else model.rows_of(exdat)
    mean, asymptotic, at_rows = model.estimates(model.rows_of(rows))
    at_rows += departures.about_scaling(bws.bwscaling, model.frame)
    y = model.frame.response.values
    is_offset = 0 < _LARGEST_OFFSET_IN_NP * y.std() < abs(y.mean()) and y.max() > y.min()
    if is_offset and errors == "asymptotic":
        at_rows += (departures.LARGE_OFFSET,)
    warn_differs(bws.findings + at_rows if is_new else at_rows)
    stored = arguments.fit_arguments(bws, is_new)
    exdat = arguments.private_copy(exdat, bws.frame)
    return RegressionFit(
        model.frame,
        model.estimator,
        model.selection,
        specification=model.specification,
        bws=bws,
        mean=mean,
        errors=errors,
        _asymptotic=asymptotic,
        gradients=gradients,
        exdat=rows,
        findings=bws.findings + at_rows,
        recipe=partial(npreg, **stored, gradients=gradients, exdat=exdat, errors=errors),
    )


def _outputs(gradients: Any, exdat: Any, newdata: Any, residuals: Any) -> tuple[bool, Any]:
    """Whether gradients are wanted, and the evaluation rows."""
    checks.flag("residuals", residuals)  # they are always there
    return checks.flag("gradients", gradients), arguments.one_of("exdat", exdat, newdata)


@overload
def npregbw(
    formula: str,
    data: Any = None,
    regtype: str = "lc",
    bwmethod: str = "cv.ls",
    ckertype: str | Callable[[Floats], Floats] = "gaussian",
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
    kernel: str | Callable[[Floats], Floats] | None = None,
) -> RegressionBandwidths:
    regtype = checks.option("regtype", regtype, _DEGREES)
    bwmethod = checks.option("bwmethod", bwmethod, ("cv.ls", "cv.aic"))
    kernels = arguments.read_regression_kernels(
        kernel, ckertype, ukertype, okertype, bwtype, ckerorder
    )
    arguments.check_tolerances(tol=tol, ftol=ftol)
    is_given = arguments.are_given(bws, bandwidth_compute, bwscaling, kernels.bwtype)
    if kernels.ckerorder > 2 and regtype == "ll":
        raise UnsupportedError(
            f"ckerorder={kernels.ckerorder} is not supported with regtype='ll', as a kernel with "
            "no second moment determines no slope. Use regtype='lc', or ckerorder=2."
        )
    # A product kernel lets every regressor interact with every other already.
    given = model_frame(
        formula, data, subset=subset, na_action=na_action, interactions=False, weights=weights
    )
    frame = weighted_frame(given, weights, kernels.ckerorder)
    bandwidth: RegressionCrossValidation | GivenBandwidths
    if is_given:
        bandwidth = arguments.read_bws(bws, frame, bwscaling)
    else:
        bandwidth = RegressionCrossValidation(bwmethod, arguments.read_starts(nmulti, bws, frame))
    model = ProductKernelRegression(_DEGREES[regtype], kernels, bandwidth).fit(frame)

    findings = model.findings
    if not is_given:
        findings += departures.about_unused_levels(frame)
    stored = arguments.stored(model, nmulti) | stored_weights(given, weights)
    recipe = partial(npregbw, **given.arguments, **stored, regtype=regtype, bwmethod=bwmethod)
    return RegressionBandwidths(model, bwmethod, regtype, findings=findings, recipe=recipe)


@overload
def npregbw(
    xdat: Any,
    ydat: Any,
    *,
    regtype: str = "lc",
    bws: Any = None,
    **options: Unpack[_Options],
) -> RegressionBandwidths:
    formula, data = as_formula_and_data("xdat", xdat, "ydat", ydat)
    return _choose(formula, data, regtype, bws=bws, **options)


@with_forms
def npregbw(*args: Any, **kwargs: Any) -> Any:
    r"""Choose a kernel regression's bandwidths by cross-validation, like ``npregbw`` in R's np.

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
    ckertype : {"gaussian", "epanechnikov", "uniform", "triangular"}
        For the first two the bandwidth is the kernel's sd, and for the others half its width.
    ukertype : {"aitchisonaitken", "liracine"}
    okertype : {"liracine", "wangvanryzin"}
        The kernels for nominal and for ordered factors.
    bwtype : {"fixed", "generalized_nn", "adaptive_nn"}
        For the last two, a numeric regressor's bandwidth is a number k. It stands for the k-th
        distinct distance beyond the least, from each evaluation point or from each training row.
    nmulti : int, optional
        The number of starts when there are several regressors. The default is their number, up
        to 5 as in np, and up to 12 on small samples.
    bws : sequence of float, optional
        The search's first start, or with ``bandwidth_compute=False`` the bandwidths themselves.
    bwscaling : bool
        Whether the given `bws`, and so `bw`, are scale factors. The field `bandwidth` never is.
    ckerorder : {2, 4, 6, 8}
        The order of a Gaussian or Epanechnikov kernel. Above 2 the bias is smaller and some weights
        are negative, so the fit can be erratic where the data are sparse. It needs ``"lc"``.
    tol, ftol : float, optional
        They have no effect, as the search always converges.
    weights : sequence of float, or a column's name, optional
        Whole numbers count cases, and give the model of the repeated rows. Others are sampling
        weights, which multiply each row's kernel weight and its term of "cv.ls". They need
        ``bwtype="fixed"``. np has no such argument.
    kernel : callable or str, optional
        In place of `ckertype`, a function K of the scaled distance ``u = abs(x - X) / h``. It takes
        an array and gives weights of 0 or more, which need not integrate to 1. np has none.

    Returns
    -------
    RegressionBandwidths
        With fields `bw` and `fval`. Pass it to `npreg`.

    Notes
    -----
    With the fit that leaves out row i, "cv.ls" minimises

    .. math:: \frac{1}{n} \sum_i (y_i - \hat m_{-i}(X_i))^2.

    With the mean squared residual and the smoother matrix L, "cv.aic" minimises

    .. math:: \log \hat\sigma^2 + \frac{n + \mathrm{tr} L}{n - \mathrm{tr} L - 2}.

    Exact copies of a row, if they are more than chance would give, are left out together.

    References
    ----------
    - Li, Q. and Racine, J. S. (2004). Cross-validated local linear nonparametric regression.
      *Statistica Sinica*, 14, 485-512.
    - Hurvich, C. M., Simonoff, J. S. and Tsai, C. L. (1998). Smoothing parameter selection in
      nonparametric regression using an improved Akaike information criterion. *Journal of the
      Royal Statistical Society B*, 60, 271-293.

    Examples
    --------
    >>> bws = rl.npregbw("waiting ~ eruptions", rl.data("faithful"))
    >>> bws.bw.round(4), round(bws.fval, 4)
    (array([0.5843]), 32.3695)
    """
    bws = call_formula_or_arrays("npregbw", get_overloads(npregbw), ("xdat", "ydat"), args, kwargs)
    warn_differs(bws.findings)
    return bws


# The form with a formula, which leaves any warning to its caller.
_choose: Form = get_overloads(npregbw)[0]


@overload
def npreg(
    formula: str,
    data: Any = None,
    bws: Any = None,
    gradients: bool = False,
    exdat: Any = None,
    *,
    newdata: Any = None,
    residuals: bool = False,
    errors: str = "robust",
    regtype: str = "lc",
    **options: Unpack[_Options],
) -> RegressionFit:
    gradients, exdat = _outputs(gradients, exdat, newdata, residuals)
    chosen = _choose(formula, data, regtype, bws=bws, **arguments.of_fit(bws, options))
    return _evaluate(chosen, gradients, exdat, errors)


@overload
def npreg(
    bws: RegressionBandwidths,
    data: Any = None,
    *,
    gradients: bool = False,
    exdat: Any = None,
    newdata: Any = None,
    residuals: bool = False,
    errors: str = "robust",
) -> RegressionFit:
    gradients, exdat = _outputs(gradients, exdat, newdata, residuals)
    if data is not None:
        return npreg(bws.frame.arguments["formula"], data, bws, gradients, exdat, errors=errors)
    return _evaluate(bws, gradients, exdat, errors, is_new=False)


@overload
def npreg(
    bws: Any = None,
    txdat: Any = None,
    tydat: Any = None,
    *,
    gradients: bool = False,
    exdat: Any = None,
    newdata: Any = None,
    residuals: bool = False,
    errors: str = "robust",
    regtype: str = "lc",
    **options: Unpack[_Options],
) -> RegressionFit:
    formula, data = as_formula_and_data("txdat", txdat, "tydat", tydat)
    gradients, exdat = _outputs(gradients, exdat, newdata, residuals)
    return npreg(formula, data, bws, gradients, exdat, errors=errors, regtype=regtype, **options)


@with_forms
def npreg(*args: Any, **kwargs: Any) -> Any:
    r"""Fit a kernel regression, like ``npreg`` in R's np.

    Call it as ``npreg(formula, data, ...)``, as ``npreg(bws, newdata=)`` with a result of
    `npregbw`, or as ``npreg(bws=, txdat=, tydat=)``.

    Parameters
    ----------
    formula, data
        As in `npregbw`, whose other arguments, such as `weights` and `kernel`, are accepted too.
    bws : result of `npregbw`, or sequence of float, optional
        The bandwidths, in formula order or in a dict by name. The default is to choose them.
    gradients : bool
        Whether `tidy` includes the gradients. The fields `grad` and `gerr` always work.
    exdat, newdata : DataFrame, optional
        The rows at which to compute `mean` and `merr`. The default is the training rows.
    residuals : bool
        Accepted for R's sake: ``residuals()`` always works.
    errors : {"robust", "asymptotic"}
        How `merr`, `gerr` and `se_fit` are computed: from the fit's own weights and residuals, or
        by the textbook formula of np 0.60, which can be far too small or too large.

    Returns
    -------
    RegressionFit
        With fields `mean`, `merr`, `grad`, `gerr`, `R2` and `bw`. Its `bands` and `effects`
        are for the true function.

    Notes
    -----
    With the product kernel's weight K_i for each row at x, ``regtype="lc"`` is the weighted mean

    .. math:: \hat m(x) = \frac{\sum_i K_i y_i}{\sum_i K_i}.

    ``regtype="ll"`` is the intercept of the least-squares line in X_i - x with those weights.

    Either is a weighted sum of the responses, with the robust variance :math:`\sum_i l_i^2 v_i`.
    Each :math:`v_i` is a mean of nearby squared residuals, corrected for their leverage.

    References
    ----------
    - Nadaraya, E. A. (1964). On estimating regression. *Theory of Probability and Its
      Applications*, 9, 141-142.
    - Watson, G. S. (1964). Smooth regression analysis. *Sankhya A*, 26, 359-372.
    - Racine, J. S. and Li, Q. (2004). Nonparametric estimation of regression functions with both
      categorical and continuous data. *Journal of Econometrics*, 119, 99-130.

    Examples
    --------
    >>> fit = rl.npreg("accel ~ times", rl.data("mcycle"), regtype="ll")
    >>> fit.bw.round(3), round(fit.R2, 3)
    (array([1.476]), 0.805)
    >>> fit.predict({"times": [10, 20]}).round(1).tolist()
    [-3.1, -106.4]
    """
    forms = get_overloads(npreg)
    return call_fit("npreg", forms, ("txdat", "tydat"), RegressionBandwidths, args, kwargs)


show_defaults(npreg, npregbw)


@wording
def _copied_rows(finding: CopiedRows) -> str:
    return (
        f"The data have {counted(finding.count, 'row')} that repeat another exactly, as in a "
        "resample. np predicts each from its copies, and so chooses far too small a bandwidth. "
        "rlocal leaves the copies out together."
    )
