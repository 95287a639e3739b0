"""``auc`` and ``ci_auc``."""

from typing import Any, Unpack

import numpy as np

from rlocal._support import checks
from rlocal._support.interface import public
from rlocal._support.messages import warn
from rlocal.evaluation.roc_curve import Roc, normal_quantile
from rlocal.ports.proc.curves import UNSUPPORTED, Auc, AucInterval, RocFit, RocOptions, roc
from rlocal.ports.proc.resampled_areas import resampled_areas
from rlocal.random.stream import stream_for


def _as_curve(first: Any, predictor: Any, options: RocOptions) -> RocFit:
    """A result of `roc`, or the one that these arguments make."""
    if isinstance(first, RocFit) and predictor is None and not options:
        return first
    if (
        isinstance(first, Roc)
        or predictor is None
        or isinstance(curve := roc(first, predictor, **options), dict)
    ):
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
    return _as_curve(roc, predictor, options).auc


@public(refuses=UNSUPPORTED)
def ci_auc(
    roc: Any,
    conf_level: Any = 0.95,
    method: str = "delong",
    boot_n: int = 2000,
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
        Or a response and then a predictor, or a formula and then its data, as in `roc`.
    conf_level : float
    method : {"delong", "bootstrap"}
    boot_n : int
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
    method = checks.option("method", method, ("delong", "bootstrap"))
    if not isinstance(roc, Roc) and predictor is None and not checks.is_number(conf_level):
        predictor, conf_level = conf_level, 0.95
    normal_quantile("conf_level", conf_level)
    curve = _as_curve(roc, predictor, options)
    curve.check_variance()
    if curve.se == 0:
        warn(
            f"The standard error is 0 at this area of {curve.auc:g}, so the interval has no "
            "width, as in R. It understates the uncertainty."
        )
    if method == "delong":
        return curve.interval(conf_level)
    areas = resampled_areas([[curve]], boot_n, stream_for(seed))
    limits = np.quantile(areas, [(1 - conf_level) / 2, 0.5, (1 + conf_level) / 2])
    return AucInterval.of(limits, conf_level, f"{len(areas)} stratified bootstrap replicates")
