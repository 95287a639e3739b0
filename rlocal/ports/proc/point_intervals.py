"""Bootstrap intervals for points of an ROC curve: ``ci_coords`` and its special cases."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.interface import public
from rlocal.evaluation.roc_curve import ScoreCounts, normal_quantile
from rlocal.frames.columns.vectors import as_numbers
from rlocal.ports.proc.areas import as_curves
from rlocal.ports.proc.coordinates import AXES, coordinates, coords, other_rates, threshold_places
from rlocal.ports.proc.curve_fit import RocFit
from rlocal.ports.proc.resampled_areas import percentiles, resampled
from rlocal.random.stream import stream_for

_UNSUPPORTED = ("progress", "parallel")
_LIMITS = ("low", "median", "high")


@public(refuses=_UNSUPPORTED)
def ci_coords(
    roc: RocFit,
    x: Any,
    input: str = "threshold",
    ret: str | Sequence[str] = AXES,
    best_method: str = "youden",
    best_weights: Sequence[float] = (1, 0.5),
    best_policy: str = "stop",
    conf_level: float = 0.95,
    boot_n: int = 2000,
    boot_stratified: bool = True,
    *,
    seed: int | None = None,
) -> pd.DataFrame:
    """Give percentile intervals for points of an ROC curve, like ``ci.coords`` in R's pROC.

    Parameters
    ----------
    roc : RocFit
    x : "best" or numbers
        The best point is chosen afresh in each resample. It flatters the curve in each of them too,
        so its rates' intervals are not for how that threshold will do on new rows.
    input, ret, best_method, best_weights
        As in `coords`. A point that is given by a rate has no threshold.
    best_policy : {"stop", "omit", "random"}
        What to do with a resample in which several points are the best.
    conf_level, boot_n, boot_stratified, seed
        As in `ci_auc`.

    Returns
    -------
    DataFrame
        A row for each point, and for each measure the columns "low", "median" and "high".

    Examples
    --------
    >>> curve = rl.roc("am ~ mpg", rl.data("mtcars"), quiet=True)
    >>> rl.ci_coords(curve, 20, boot_n=200, seed=1)["sensitivity"].round(2)
           low  median  high
    20.0  0.54    0.77   1.0
    """
    (roc,) = as_curves([roc], {}, reuse_auc=True)
    normal_quantile("conf_level", conf_level)
    policy = checks.option("best_policy", best_policy, ("stop", "omit", "random"))
    is_best = isinstance(x, str)
    x = checks.option("x", x, ("best",)) if is_best else as_numbers("x", x)
    names = list(coordinates(roc, x, input, ret, False, best_method, best_weights))
    input = checks.option("input", input, AXES)
    if not is_best and input != "threshold":
        names = [name for name in names if name != "threshold"]
    if not (names and len(x)):
        raise ValueError("There is nothing to estimate. Give a point in x, and a rate in ret.")
    stream, top = stream_for(seed), roc.area_kind.top
    is_other_rate = not is_best and len(names) == 1 and {input, *names} == set(AXES[1:])
    is_at_thresholds = not is_best and input == "threshold" and {*names} <= {*AXES[1:]}

    def measure(curve: RocFit, counts: ScoreCounts) -> Floats:
        if is_other_rate:
            return top * other_rates(curve, counts, x / top, input)
        if is_at_thresholds:
            rates = dict(zip(AXES[1:], counts.points(), strict=True))
            at = threshold_places(curve, x)
            return top * np.concatenate([rates[name][at] for name in names])
        curve = replace(curve, counts=counts.seen())
        columns = coordinates(curve, x, input, names, False, best_method, best_weights)
        values = np.array(list(columns.values()))
        if not is_best or values.shape[1] == 1:
            return values.ravel()
        if policy == "stop":
            raise ValueError(
                "Several points are the best in one of the resamples. Give best_policy='random'."
            )
        if policy == "omit":
            return np.full(len(names), np.nan)
        return values[:, stream.indices(values.shape[1], 1)[0]]

    index = pd.Index([x] if is_best else x)
    is_stratified = checks.flag("boot_stratified", boot_stratified)
    values = resampled([[roc]], measure, boot_n, is_stratified, stream, len(names) * len(index))
    limits = percentiles(values, conf_level).reshape(3, len(names), -1).T.reshape(len(index), -1)
    return pd.DataFrame(limits, index, pd.MultiIndex.from_product([names, _LIMITS]))


def _rate_intervals(roc: RocFit, x: Any, axis: str, other: str, **options: Any) -> pd.DataFrame:
    """For the `other` rate, at given values of one."""
    (roc,) = as_curves([roc], {}, reuse_auc=True)
    x = np.arange(11) * 0.1 * roc.area_kind.top if x is None else x
    return ci_coords(roc, as_numbers(axis, x), axis, other, **options)[other].rename_axis(axis)


@public(refuses=_UNSUPPORTED)
def ci_se(
    roc: RocFit,
    specificities: Any = None,
    conf_level: float = 0.95,
    boot_n: int = 2000,
    boot_stratified: bool = True,
    *,
    seed: int | None = None,
) -> pd.DataFrame:
    """Give intervals for the sensitivity at some specificities, like ``ci.se`` in R's pROC.

    The default is every tenth from 0 to 1. Each interval holds for its own point. See `ci_coords`.

    Examples
    --------
    >>> curve = rl.roc("am ~ mpg", rl.data("mtcars"), quiet=True)
    >>> rl.ci_se(curve, 0.8, boot_n=200, seed=1).round(2).to_numpy()
    array([[0.37, 0.69, 1.  ]])
    """
    options = {"conf_level": conf_level, "boot_n": boot_n, "boot_stratified": boot_stratified}
    return _rate_intervals(roc, specificities, "specificity", "sensitivity", seed=seed, **options)


@public(refuses=_UNSUPPORTED)
def ci_sp(
    roc: RocFit,
    sensitivities: Any = None,
    conf_level: float = 0.95,
    boot_n: int = 2000,
    boot_stratified: bool = True,
    *,
    seed: int | None = None,
) -> pd.DataFrame:
    """Give intervals for the specificity at some sensitivities, like ``ci.sp`` in R's pROC.

    The default is every tenth from 0 to 1. Each interval holds for its own point. See `ci_coords`.

    Examples
    --------
    >>> curve = rl.roc("am ~ mpg", rl.data("mtcars"), quiet=True)
    >>> rl.ci_sp(curve, 0.8, boot_n=200, seed=1).round(2).to_numpy()
    array([[0.21, 0.74, 0.95]])
    """
    options = {"conf_level": conf_level, "boot_n": boot_n, "boot_stratified": boot_stratified}
    return _rate_intervals(roc, sensitivities, "sensitivity", "specificity", seed=seed, **options)


@public(refuses=_UNSUPPORTED)
def ci_thresholds(
    roc: RocFit,
    conf_level: float = 0.95,
    boot_n: int = 2000,
    boot_stratified: bool = True,
    thresholds: Any = "local maximas",
    *,
    seed: int | None = None,
) -> pd.DataFrame:
    """Give intervals for both rates at some thresholds, like ``ci.thresholds`` in R's pROC.

    `thresholds` are numbers, or a word as in `coords`. They stay as they are in every resample, so
    the intervals do not allow for their being chosen from the data. See `ci_coords`.

    Examples
    --------
    >>> curve = rl.roc("am ~ mpg", rl.data("mtcars"), quiet=True)
    >>> rl.ci_thresholds(curve, thresholds=20, boot_n=200, seed=1).round(2).to_numpy()
    array([[0.63, 0.79, 0.95, 0.54, 0.77, 1.  ]])
    """
    if isinstance(thresholds, str):
        thresholds = coords(roc, thresholds, ret="threshold")["threshold"]
    options: Any = {"conf_level": conf_level, "boot_n": boot_n, "boot_stratified": boot_stratified}
    table = ci_coords(roc, as_numbers("thresholds", thresholds), ret=AXES[1:], seed=seed, **options)
    return table.rename_axis("threshold")
