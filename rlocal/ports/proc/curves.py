"""``roc``."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack, get_overloads, overload

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints, read_only
from rlocal._support.interface import call_form, describe, has_formula, with_forms
from rlocal._support.messages import is_quiet, listed, shown, warn
from rlocal.evaluation.roc_curve import ScoreCounts
from rlocal.frames.columns.column import Column, as_column, as_factor
from rlocal.frames.columns.levels import match_labels
from rlocal.frames.columns.tables import paired
from rlocal.frames.columns.vectors import check_complete, numeric
from rlocal.frames.formula.frame import model_frame
from rlocal.ports.printed_tables import as_in_r
from rlocal.ports.proc.area_kinds import AreaKind, AreaOptions
from rlocal.ports.proc.curve_fit import RocFit

UNSUPPORTED = (
    *("density", "density_controls", "density_cases", "algorithm", "ci_method", "progress"),
    "parallel",
)


class RocOptions(AreaOptions, total=False):
    """The arguments of `roc` that follow the data."""

    levels: Sequence[Any] | None
    percent: bool
    na_rm: bool
    direction: str
    quiet: bool
    smooth: bool
    smooth_method: str
    smooth_n: int
    ci: bool
    plot: bool


@overload
def roc(
    formula: str, data: Any = None, *, subset: Any = None, **options: Unpack[RocOptions]
) -> RocFit | dict[str, RocFit]:
    frame = model_frame(formula, data, subset=subset, na_action="pass", can_skip_missing=True)
    response = frame.response
    if not response.is_factor:
        response = as_factor(response.name, response.values)
    curves = {
        each.name: replace(_curve(response, each, **options), has_formula=True)
        for each in frame.predictors
    }
    if len(curves) == 1:
        return curves.popitem()[1]
    return {
        name: replace(curve, call=f"roc(formula='{response.name} ~ {name}')")
        for name, curve in curves.items()
    }


@overload
def roc(
    response: Any = None,
    predictor: Any = None,
    controls: Any = None,
    cases: Any = None,
    **options: Unpack[RocOptions],
) -> RocFit:
    given = [each is not None for each in (response, predictor, controls, cases)]
    if given == [True, True, False, False]:
        classes = as_factor(describe(response, "response"), response)
        scores = paired("predictor", predictor, response, classes.values.size)
        return _curve(classes, as_column(describe(predictor, "predictor"), scores), **options)
    if given != [False, False, True, True]:
        raise TypeError("roc() needs response and predictor, or else controls and cases.")
    groups = _scores(as_column("controls", controls)), _scores(as_column("cases", cases))
    classes = as_factor("response", np.repeat([0, 1], [each.size for each in groups]))
    options["levels"] = 0, 1
    curve = _curve(classes, as_column("predictor", np.concatenate(groups)), **options)
    return replace(curve, _names=None)


@with_forms
def roc(*args: Any, **kwargs: Any) -> Any:
    """Build an ROC curve, like ``roc`` in R's pROC.

    Call it as ``roc(response, predictor)``, ``roc(formula, data)`` or ``roc(controls=, cases=)``.

    Parameters
    ----------
    response, predictor : sequence
        Each row's class, and its score: a number or an ordered factor.
    formula, data, subset
        As in `knn`. Several predictors give a dict of curves.
    controls, cases : sequence of float
        The scores of each class.
    levels : pair, optional
        The class of the controls, then that of the cases. The default is the first two levels, so
        the event is the second, where caret's is the first. Other rows are left out.
    percent : bool
        Whether the area, the rates and any limits are in percent.
    na_rm : bool
        Whether to leave out incomplete rows, which is the default, or to refuse them.
    direction : {"auto", "<", ">"}
        "<" if cases score higher. As in R, "auto" follows the medians, which makes a useless or
        backward score look better than it is. Give "<" for the probability of being a case.
    quiet : bool
        Whether to leave unsaid which levels and direction were chosen.
    smooth, smooth_method, smooth_n : optional
        Whether to call the result's `smooth`, and its `method` and `n`.
    partial_auc, partial_auc_focus, partial_auc_correct, allow_invalid_partial_auc_correct
        As in `auc`.
    ci, plot : bool
        Whether the printout includes `ci_auc`, and whether to draw the curve.

    Returns
    -------
    RocFit
        With fields `auc`, `sensitivities`, `specificities` and `thresholds`.

    Examples
    --------
    >>> curve = rl.roc("am ~ mpg", rl.data("mtcars"), levels=[0, 1], direction="<")
    >>> curve.auc
    Area under the curve: 0.83
    """
    of_formula, of_vectors = get_overloads(roc)
    form = of_formula if has_formula(args, kwargs) else of_vectors
    return call_form("roc", form, args, kwargs, UNSUPPORTED)


def _curve(
    response: Column,
    predictor: Column,
    levels: Sequence[Any] | None = None,
    percent: bool = False,
    na_rm: bool = True,
    direction: str = "auto",
    quiet: bool = False,
    smooth: bool = False,
    smooth_method: str = "binormal",
    smooth_n: int = 512,
    ci: bool = False,
    plot: bool = False,
    **area: Unpack[AreaOptions],
) -> RocFit:
    direction = checks.option("direction", direction, ("auto", "<", ">"))
    control, case = _two_levels(response, levels)
    labels = response.levels[control], response.levels[case]
    scores = _scores(predictor)
    if not checks.flag("na_rm", na_rm):
        check_complete(repr(response.name), response.values)
        check_complete(repr(predictor.name), scores)
    if np.isinf(scores).any():
        raise ValueError(f"{predictor.name!r} has infinite values. Drop them, or give its ranks.")
    outcome_of_level = np.full(len(response.levels) + 1, -1, np.int8)
    outcome_of_level[[control, case]] = 0, 1
    outcomes = outcome_of_level[response.codes]
    known = (outcomes >= 0) & ~np.isnan(scores)
    used = slice(None) if known.all() else known
    counts = ScoreCounts.of(outcomes[used] == 1, scores[used])

    messages = []
    if levels is None:
        messages.append("Setting levels: control = {}, case = {}".format(*map(as_in_r, labels)))
    if direction == "auto":
        medians = [_median(counts.scores, each) for each in (counts.controls, counts.cases)]
        direction = "<" if medians[0] <= medians[1] else ">"
        messages.append(f"Setting direction: controls {direction} cases")
    if messages and not (checks.flag("quiet", quiet) or is_quiet()):
        print(*messages, sep="\n", file=sys.stderr)
    if direction == ">":
        negated = read_only(-counts.scores[::-1])
        counts = ScoreCounts(negated, counts.cases[::-1], counts.controls[::-1])
    signed = scores.copy() if direction == "<" else -scores
    names = response.name, predictor.name
    whole = AreaKind(100 if checks.flag("percent", percent) else 1)
    curve = RocFit(counts, labels[1], labels, direction, outcomes, signed, names, whole)
    if checks.flag("smooth", smooth):
        curve = curve.smooth(smooth_method, smooth_n)
    curve = curve.with_area(**area)
    if checks.flag("ci", ci):
        curve = replace(curve, _interval=curve.interval(0.95))
    if checks.flag("plot", plot):
        curve.plot()
    return curve


def _scores(predictor: Column) -> Floats:
    return predictor.values + 1 if predictor.kind == "ordered" else numeric(predictor).values


def _two_levels(response: Column, levels: Sequence[Any] | None) -> tuple[int, int]:
    """The positions of the controls' level and of the cases'."""
    known = response.levels
    if levels is None:
        if len(known) < 2:
            raise ValueError(
                f"{response.name!r} has {len(known)} of the two classes that it needs."
            )
        if len(known) > 2:
            warn(
                f"{response.name!r} has {len(known):,} levels, and only {listed(known[:2])} are "
                "compared. Choose two with levels=, and give the response before the predictor."
            )
        return 0, 1
    positions = match_labels(levels, known).tolist() if np.ndim(levels) == 1 else []
    if len(positions) != 2 or min(positions) < 0 or positions[0] == positions[1]:
        raise ValueError(
            f"levels={shown(levels)} cannot be used. Give the controls' class and then the "
            f"cases', from {listed(known)}."
        )
    return positions[0], positions[1]


def _median(values: Floats, counts: Ints) -> float:
    ends = counts.cumsum()
    return values[np.searchsorted(ends, [(ends[-1] - 1) // 2, ends[-1] // 2], "right")].mean()
