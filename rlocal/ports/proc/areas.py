"""``auc`` and ``ci_auc``."""

from collections.abc import Sequence
from typing import Any, Unpack

from rlocal._support import checks
from rlocal._support.interface import public
from rlocal._support.messages import shown, warn
from rlocal.evaluation.roc_curve import Roc, normal_quantile
from rlocal.ports.proc.area_kinds import AreaOptions, Auc, AucInterval
from rlocal.ports.proc.curve_fit import RocFit
from rlocal.ports.proc.curves import UNSUPPORTED, RocOptions, roc
from rlocal.ports.proc.resampled_areas import bootstrap_interval
from rlocal.random.stream import stream_for


def as_curves(given: Sequence[Any], options: Any, reuse_auc: bool) -> list[RocFit]:
    """From results of `roc` or `auc`, with their own areas or those that the `options` ask for."""
    curves = [each.roc if isinstance(each, Auc) else each for each in given]
    if others := options.keys() - AreaOptions.__annotations__.keys():
        raise TypeError(f"{min(others)}= cannot change a curve that is made. Give it to roc().")
    if wrong := [each for each in curves if not isinstance(each, RocFit)]:
        raise TypeError(
            f"{shown(wrong[0])} is not a curve. Give a result of roc() alone, or a response and "
            "one predictor."
        )
    if not checks.flag("reuse_auc", reuse_auc):
        return [curve.with_area(**options) for curve in curves]
    if options:
        warn(
            f"As in R, {min(options)}= is ignored, and the curve's own area is used. Pass "
            "reuse_auc=False as well."
        )
    return curves


def _as_curve(first: Any, predictor: Any, options: RocOptions, reuse_auc: bool) -> RocFit:
    """A result of `roc`, or the one that these arguments make."""
    if predictor is None:
        return as_curves([first], options, reuse_auc)[0]
    if isinstance(first, Roc) or isinstance(curve := roc(first, predictor, **options), dict):
        raise TypeError("Give a result of roc() alone, or a response and one predictor.")
    return curve


@public(refuses=UNSUPPORTED)
def auc(roc: Any, predictor: Any = None, **options: Unpack[RocOptions]) -> Auc:
    """Give the area under an ROC curve, like ``auc`` in R's pROC.

    It is the probability that a case outranks a control, with ties counting half.

    Parameters
    ----------
    roc : RocFit
        Or a response or a formula, as in `roc`.
    partial_auc : (float, float), optional
        Limits between which to take the area.
    partial_auc_focus : {"specificity", "sensitivity"}
        What they are limits of.
    partial_auc_correct : bool
        Whether to rescale it by McClish's correction, to 1 at best and 1/2 for a useless score.
    allow_invalid_partial_auc_correct : bool
        Whether that may give less than 1/2, and not NaN.
    predictor, **options : optional
        The other arguments of `roc`.

    Returns
    -------
    float

    Examples
    --------
    >>> rl.auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], quiet=True)
    Area under the curve: 0.75
    """
    return _as_curve(roc, predictor, options, reuse_auc=False).auc


@public(refuses=UNSUPPORTED)
def ci_auc(
    roc: Any,
    conf_level: Any = 0.95,
    method: str | None = None,
    boot_n: int = 2000,
    boot_stratified: bool = True,
    reuse_auc: bool = True,
    *,
    predictor: Any = None,
    seed: int | None = None,
    **options: Unpack[RocOptions],
) -> AucInterval:
    """Give an interval for the area under an ROC curve, like ``ci.auc`` in R's pROC.

    DeLong's is the area plus or minus z standard errors, kept within 0 and 1. The bootstrap's is
    between quantiles of the areas of `boot_n` resamples within the two classes.

    Parameters
    ----------
    roc : RocFit
        Or a result of `auc`, a response and then a predictor, or a formula and then its data.
    conf_level : float
    method : {"delong", "bootstrap"}, optional
        The default is DeLong's, or for a partial area or a smoothed curve the bootstrap.
    boot_n : int
    boot_stratified : bool
        Whether each resample keeps the numbers of cases and controls.
    reuse_auc : bool
        Whether to take the curve's own area, and not one that `options` ask for.
    seed : int, optional
    predictor, **options : optional
        The other arguments of `roc`.

    Returns
    -------
    tuple
        The lower limit, the area or the resamples' median, and the upper limit.

    Examples
    --------
    >>> rl.ci_auc(rl.roc("am ~ mpg", rl.data("mtcars"), quiet=True))
    95% CI: 0.6783-0.9816 (DeLong)
    """
    if not isinstance(roc, Roc) and predictor is None and not checks.is_number(conf_level):
        predictor, conf_level = conf_level, 0.95
    normal_quantile("conf_level", conf_level)
    curve = _as_curve(roc, predictor, options, reuse_auc)
    method = method or ("delong" if curve.is_plain else "bootstrap")
    method = checks.option("method", method, ("delong", "bootstrap"))
    curve.check_variance()
    if curve.se == 0:
        warn(
            f"The standard error is 0 at this area of {curve.auc:g}, so the interval has no "
            "width, as in R. It understates the uncertainty."
        )
    if method == "delong":
        check_plain(curve)
        return curve.interval(conf_level)
    is_stratified = checks.flag("boot_stratified", boot_stratified)
    return bootstrap_interval(curve, conf_level, boot_n, is_stratified, stream_for(seed))


def check_plain(curve: RocFit) -> None:
    """For DeLong's method."""
    if not curve.is_plain:
        raise ValueError(
            "method='delong' is not for a partial area or a smoothed curve. Use 'bootstrap'."
        )
