"""``coords``."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal._support.interface import public
from rlocal._support.messages import shown
from rlocal.evaluation.confusion import proportion
from rlocal.evaluation.roc_curve import ScoreCounts
from rlocal.frames.columns.vectors import as_numbers
from rlocal.ports.proc.areas import as_curves
from rlocal.ports.proc.curve_fit import RocFit

AXES = ("threshold", "specificity", "sensitivity")
_NOT_RATES = ("threshold", "tn", "tp", "fn", "fp", "lr_pos", "lr_neg")


@public(refuses=("as_list", "drop", "as_matrix"))
def coords(
    roc: RocFit,
    x: Any = "all",
    input: str = "threshold",
    ret: str | Sequence[str] = AXES,
    ignore_partial_auc: bool = False,
    *,
    best_method: str = "youden",
    best_weights: Sequence[float] = (1, 0.5),
    transpose: bool = False,
) -> pd.DataFrame:
    """Give points of an ROC curve, like ``coords`` in R's pROC.

    Parameters
    ----------
    roc : RocFit
    x : {"all", "best", "local maximas"} or numbers
        Every threshold, all that tie for the best, the curve's upper corners, or given points.
    input : {"threshold", "specificity", "sensitivity"}
        What numbers in `x` are. Between two points the curve is a line, and has no threshold.
    ret : str or list of str
        The columns, by R's names, such as "ppv", "npv", "accuracy" or "tp". "all" gives them all.
    ignore_partial_auc : bool
        Whether a word in `x` means the whole curve, and not just the range of any partial area.
    best_method : {"youden", "closest.topleft"}
        To maximise ``se + r * sp``, or minimise ``(1 - se)**2 + r * (1 - sp)**2``.
    best_weights : (float, float)
        The relative cost of a missed case, and the prevalence p. ``r = (1 - p) / (cost * p)``.
    transpose : bool

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> rl.coords(rl.roc("am ~ wt", rl.data("mtcars"), quiet=True), "best").round(3)
       threshold  specificity  sensitivity
    0       3.18        0.895        0.923
    """
    (roc,) = as_curves([roc], {}, reuse_auc=True)
    table = pd.DataFrame(
        coordinates(roc, x, input, ret, ignore_partial_auc, best_method, best_weights)
    )
    return table.T if checks.flag("transpose", transpose) else table


def coordinates(
    roc: RocFit,
    x: Any,
    input: str,
    ret: str | Sequence[str],
    ignore_partial_auc: bool,
    best_method: str,
    best_weights: Sequence[float],
) -> dict[str, Floats]:
    """The columns of `coords`."""
    input = checks.option("input", input, AXES)
    best_method = checks.option("best_method", best_method, ("youden", "closest.topleft"))
    weight = _weight_of_specificity(best_weights)
    top, bounds, focus, *_ = roc.area_kind
    if checks.flag("ignore_partial_auc", ignore_partial_auc):
        bounds = None
    sp, se = roc.points()
    points = np.array([np.full(sp.size, np.nan) if roc.smoothing else roc.thresholds, sp, se])
    if not isinstance(x, str):
        points = _points_at(roc, points, as_numbers("x", x), input)
    else:
        x = checks.option("x", x, ("all", "best", "local maximas"))
        if x == "local maximas":
            rises, falls = np.diff(sp, prepend=-1) > 0, np.diff(se, append=-1) < 0
            points = points[:, rises & (falls | (se == 0))]  # R keeps all of the last run
        if bounds:
            points = _within(points, np.divide(bounds, top), focus, x != "local maximas")
        if x == "best":
            merit = _merits(points[1], points[2], weight)[best_method]
            points = points[:, merit == (merit.max() if best_method == "youden" else merit.min())]
    columns = _measures(roc, points, weight)
    columns = {name: v if name in _NOT_RATES else v * top for name, v in columns.items()}
    if roc.smoothing:
        del columns["threshold"]
        ret = AXES[1:] if ret is AXES else ret
    names = list(columns) if ret == "all" else [ret] if isinstance(ret, str) else ret
    chosen = [checks.option("ret", name, columns) for name in names]
    return {name: columns[name] for name in chosen}


def _weight_of_specificity(best_weights: Any) -> float:
    weights = as_numbers("best_weights", best_weights)
    if not (weights.size == 2 and 0 < weights[0] < np.inf and 0 < weights[1] < 1):
        raise ValueError(
            f"best_weights={shown(best_weights)} cannot be used. Give a positive cost, and a "
            "prevalence between 0 and 1."
        )
    cost, prevalence = weights
    return (1 - prevalence) / (cost * prevalence)


def _merits(specificity: Floats, sensitivity: Floats, weight: float) -> dict[str, Floats]:
    return {
        "youden": sensitivity + weight * specificity,
        "closest.topleft": (1 - sensitivity) ** 2 + weight * (1 - specificity) ** 2,
    }


def threshold_places(curve: RocFit, thresholds: Floats) -> Ints:
    """Which of the curve's points each threshold gives."""
    return np.searchsorted(curve.counts.scores, thresholds * (1 if curve.direction == "<" else -1))


def _points_at(curve: RocFit, points: Floats, x: Floats, axis: str) -> Floats:
    """The threshold, specificity and sensitivity where one of them is `x`."""
    low, high = (-np.inf, np.inf) if axis == "threshold" else (0, curve.area_kind.top)
    if (outside := x[~((x >= low) & (x <= high))]).size:
        raise ValueError(f"x contains {outside[0]:g}, which is no {axis}. Leave it out.")
    if axis == "threshold":
        if curve.smoothing:
            raise ValueError("A smoothed curve has no thresholds. Give input='specificity'.")
        return np.vstack([x, points[1:, threshold_places(curve, x)]])
    return interpolated(points, x / curve.area_kind.top, axis)


def _within(points: Floats, bounds: Floats, axis: str, with_ends: bool) -> Floats:
    """The points between two values on an axis. At the ends, the curve crosses those values."""
    along = points[AXES.index(axis)]
    crossings = interpolated(points, np.setdiff1d(bounds if with_ends else [], along), axis)
    points = np.hstack([points[:, (bounds[0] <= along) & (along <= bounds[1])], crossings])
    return points[:, np.lexsort((-points[2], points[1]))]


def interpolated(points: Floats, x: Floats, axis: str) -> Floats:
    """The same where the specificity or the sensitivity is the proportion `x`."""
    # In ascending order, the first of several points with one value is the best on the other axis.
    points = points if axis == "specificity" else points[:, ::-1]
    along = points[AXES.index(axis)]
    after = np.searchsorted(along, x)
    is_exact = along[after] == x
    with np.errstate(invalid="ignore"):
        part = (x - along[after - 1]) / (along[after] - along[after - 1])
        between = points[:, after - 1] + part * (points[:, after] - points[:, after - 1])
    between[0] = np.nan
    return np.where(is_exact, points[:, after], between)


def other_rates(curve: RocFit, counts: ScoreCounts, at: Floats, axis: str) -> Floats:
    """The sensitivities that these counts give at some specificities, or the reverse."""
    sp, se = curve.points_of(counts)
    return interpolated(np.array([sp, sp, se]), at, axis)[2 if axis == "specificity" else 1]


def _measures(curve: RocFit, points: Floats, weight: float) -> dict[str, Floats]:
    threshold, sp, se = points
    tn, tp = sp * curve.n_controls, se * curve.n_cases
    fp, fn = curve.n_controls - tn, curve.n_cases - tp
    accuracy = (tp + tn) / (curve.n_cases + curve.n_controls)
    npv, ppv = proportion(tn, tn + fn), proportion(tp, tp + fp)
    return {
        "threshold": threshold, "specificity": sp, "sensitivity": se, "accuracy": accuracy,
        "tn": tn, "tp": tp, "fn": fn, "fp": fp, "npv": npv, "ppv": ppv, "fdr": 1 - ppv,
        "fpr": 1 - sp, "tpr": se, "tnr": sp, "fnr": 1 - se,
        "1-specificity": 1 - sp, "1-sensitivity": 1 - se, "1-accuracy": 1 - accuracy,
        "1-npv": 1 - npv, "1-ppv": 1 - ppv, "precision": ppv, "recall": se,
        "lr_pos": proportion(se, 1 - sp), "lr_neg": proportion(1 - se, sp),
        **_merits(sp, se, weight),
    }  # fmt: skip
