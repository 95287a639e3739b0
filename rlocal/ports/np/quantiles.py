"""``npqreg``."""

from typing import Any, Unpack, get_overloads, overload

from rlocal._support import checks
from rlocal._support.interface import with_forms
from rlocal._support.messages import UnsupportedError, shown
from rlocal.densities.conditional_models import Quantile, QuantileModel, check_has_quantiles
from rlocal.ports.np import arguments
from rlocal.ports.np import conditional_steps as steps
from rlocal.ports.np.conditional_bandwidths import ConditionalBandwidths
from rlocal.ports.np.conditional_distributions import DistributionOptions, npcdistbw
from rlocal.ports.np.conditional_fits import QuantileFit
from rlocal.ports.np.forms import call_fit, show_defaults


def _read_tau(tau: Any, gradients: Any) -> float:
    if checks.flag("gradients", gradients):
        raise UnsupportedError("gradients=True is not supported, as in np. Leave it out.")
    if not (checks.is_number(tau) and 0 < tau < 1):
        raise ValueError(
            f"tau={shown(tau)} cannot be used. Give one number between 0 and 1. For several, use "
            "the fit's quantiles(probs=)."
        )
    return float(tau)


def _evaluate(bws: ConditionalBandwidths, tau: float, newdata: Any, is_new: bool) -> QuantileFit:
    distribution = bws.model
    frame = distribution.regression_frame
    check_has_quantiles(frame.responses)
    specification = Quantile(**vars(distribution.specification), tau=tau)
    model = QuantileModel(
        frame, distribution.estimator, distribution.selection, specification=specification
    )
    return steps.evaluate(npqreg, QuantileFit, bws, model, newdata, is_new, tau=tau)


@overload
def npqreg(
    formula: str,
    data: Any = None,
    bws: Any = None,
    *,
    tau: float = 0.5,
    exdat: Any = None,
    newdata: Any = None,
    gradients: bool = False,
    **options: Unpack[DistributionOptions],
) -> QuantileFit:
    tau, rows = _read_tau(tau, gradients), arguments.one_of("exdat", exdat, newdata)
    chosen = steps.choose_for_fit(get_overloads(npcdistbw)[0], formula, data, bws, options)
    return _evaluate(chosen, tau, rows, is_new=True)


@overload
def npqreg(
    bws: ConditionalBandwidths,
    data: Any = None,
    *,
    tau: float = 0.5,
    exdat: Any = None,
    newdata: Any = None,
    gradients: bool = False,
) -> QuantileFit:
    steps.check_chosen_by(npcdistbw, bws)
    tau, rows = _read_tau(tau, gradients), arguments.one_of("exdat", exdat, newdata)
    if data is not None:
        return npqreg(bws.frame.arguments["formula"], data, bws, tau=tau, newdata=rows)
    return _evaluate(bws, tau, rows, is_new=False)


@overload
def npqreg(
    bws: Any = None,
    txdat: Any = None,
    tydat: Any = None,
    *,
    tau: float = 0.5,
    exdat: Any = None,
    newdata: Any = None,
    gradients: bool = False,
    **options: Unpack[DistributionOptions],
) -> QuantileFit:
    formula, data = steps.formula_of_arrays("txdat", txdat, "tydat", tydat)
    rows = arguments.one_of("exdat", exdat, newdata)
    return npqreg(formula, data, bws, tau=tau, newdata=rows, gradients=gradients, **options)


@with_forms
def npqreg(*args: Any, **kwargs: Any) -> Any:
    r"""Estimate a quantile of a response given regressors, like ``npqreg`` in R's np.

    Call it as ``npqreg(formula, data, ...)``, as ``npqreg(bws, tau=)`` with a result of
    `npcdistbw`, or as ``npqreg(bws=, txdat=, tydat=)``.

    Parameters
    ----------
    formula, data
        As in `npcdistbw`, whose other arguments are accepted too. The response is one number.
    bws : result of `npcdistbw`, or sequence of float, optional
        The bandwidths with the response first, or in a dict. The default is to choose them.
    tau : float
        The quantile's probability.
    exdat, newdata : DataFrame, optional
        The rows at which to compute `quantile`. The default is the training rows.
    gradients : bool
        As in np, only False is supported.

    Returns
    -------
    QuantileFit
        With fields `quantile` and `quanterr`. Its `quantiles()` gives several at once, its `plot`
        is a fan of them, and `cv` judges it by the pinball loss.

    Notes
    -----
    The estimate solves :math:`\hat F(q \mid x) = \tau` for the distribution of `npcdist`, and is
    kept within the range of the observed responses.

    References
    ----------
    - Li, Q. and Racine, J. S. (2008). Nonparametric estimation of conditional CDF and quantile
      functions with mixed categorical and continuous data. *Journal of Business and Economic
      Statistics*, 26, 423-434.

    Examples
    --------
    >>> fit = rl.npqreg("eruptions ~ waiting", rl.data("faithful"), [0.12, 3.08], tau=0.9)
    >>> fit.predict({"waiting": [50, 80]}).round(1).tolist()
    [2.3, 4.8]
    """
    forms, arrays = get_overloads(npqreg), ("txdat", "tydat")
    return call_fit("npqreg", forms, arrays, ConditionalBandwidths, args, kwargs, steps.ACCEPTED)


show_defaults(npqreg, npcdistbw)
