"""``cv_glm``."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Bools, Floats, Ints, blocks, read_only
from rlocal._support.interface import public
from rlocal._support.messages import SampleError, shown, warn, warn_differs
from rlocal._support.progress import progress
from rlocal.evaluation.learnt_terms import LearntTerms
from rlocal.frames.columns.tables import as_table
from rlocal.frames.formula.frame import FormulaFrame
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.models.result import Result
from rlocal.plots import canvas
from rlocal.random.stream import stream_for
from rlocal.regression.least_squares import independent_columns
from rlocal.regression.linear import LinearFit
from rlocal.regression.reweighting import check_possible
from rlocal.resampling.linear_models import LinearModel
from rlocal.resampling.regressions import of_fit
from rlocal.resampling.statsmodels_fits import (
    as_linear_model,
    check_refittable,
    is_statsmodels_fit,
    table_of,
)

Cost = Callable[[Floats, Floats], float]
Relearnt = Callable[[Ints], Floats]  # the model matrix of all the rows, as learnt from some

_BLOCK_CELLS = 2**16
_EMPTY_FOLD = "A fold is empty, which gives R no delta. rlocal skips it."
_OVERFLOWS = (
    "A fold's cost is not finite, as when an outlying row's prediction overflows. R's adjusted "
    "delta is then NaN. rlocal leaves it unadjusted."
)


@dataclass(frozen=True, eq=False, repr=False)
class GlmValidation(Result):
    """The result of `cv_glm`.

    Attributes
    ----------
    K : int
        The number of folds that was used.
    delta : ndarray
        The held-out cost, and the same adjusted for the smaller training sets.
    folds : ndarray of int
        Each row's fold, from 0.
    """

    K: int
    delta: Floats
    folds: Ints
    _costs: Floats

    @override
    def tidy(self) -> pd.DataFrame:
        """Each `fold` with its `size` and its held-out `cost`."""
        folds, sizes = np.unique(self.folds, return_counts=True)
        return pd.DataFrame({"fold": folds, "size": sizes, "cost": self._costs})

    @override
    def plot(self, ax: Any = None, **style: Any) -> Any:
        """Draw each fold's cost, and their weighted mean."""
        (ax,) = canvas.panels(ax, 1)
        table = self.tidy()
        look = canvas.styled(
            style, color=canvas.colour(0), marker="o", linestyle="none", markersize=4
        )
        ax.plot(table["fold"], table["cost"], **look)
        ax.axhline(self.delta[0], color="black", linestyle="--")
        ax.locator_params("x", integer=True)
        canvas.label_axes(ax, "Fold", "Held-out cost", f"{self.K}-fold cross-validation")
        return ax

    @override
    def report(self) -> Report:
        cost, adjusted = self.delta
        facts = {"Observations": self.folds.size, "Cost": cost, "Adjusted cost": adjusted}
        return Report(f"{self.K}-fold cross-validation", facts)

    @override
    def __repr__(self) -> str:
        return f"$call\n{self.call}\n\n$K\n[1] {self.K}\n\n$delta\n{layout.vector(self.delta)}"


def _mean_square(y: Floats, fitted: Floats) -> float:
    with np.errstate(over="ignore"):
        return float(np.mean((y - fitted) ** 2))


@public()
def cv_glm(
    data: Any,
    glmfit: Any,
    cost: Cost | None = None,
    K: int | None = None,
    *,
    seed: int | None = None,
) -> GlmValidation:
    """Cross-validate a linear model or a GLM, like ``cv.glm`` in R's boot, with the same folds.

    Parameters
    ----------
    data : DataFrame
        The rows that the model was fitted to.
    glmfit : result of `glm` or `lm`
        Or a statsmodels fit of `ols`, `wls`, `glm`, `logit`, `probit` or `poisson`. As in R, each
        fold places a spline's knots anew.
    cost : callable, optional
        ``cost(y, fitted)`` of two arrays. The default is the mean squared error.
    K : int, optional
        The number of folds. As in R, it moves to the nearest that gives folds of about one size.
        The default leaves out each row in turn.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    GlmValidation
        With fields `delta` and `K`.

    Notes
    -----
    With ``p_k`` the proportion of the rows in fold k, the first `delta` is the sum of ``p_k`` times
    the cost on that fold of the fit without it. The second adds the whole fit's cost on all the
    rows, less the sum of ``p_k`` times the cost on all the rows of the fit without fold k.

    References
    ----------
    - Burman, P. (1989). A comparative study of ordinary cross-validation, v-fold cross-validation
      and repeated learning-testing methods. Biometrika, 76, 503-514.
    - Davison, A. C. and Hinkley, D. V. (1997). Bootstrap Methods and Their Application. Cambridge
      University Press.

    Examples
    --------
    >>> cars = rl.data("mtcars")
    >>> rl.cv_glm(cars, rl.glm("mpg ~ wt", data=cars)).delta.round(3)
    array([10.251, 10.225])
    """
    model, relearnt = _read(data, glmfit)
    if not (cost is None or callable(cost)):
        raise TypeError(
            f"cost={shown(cost)} is not a function. Give one of y and fitted, or pass K= by name."
        )
    if (n := model.n) < 2:
        raise ValueError("glmfit has 1 row, so none can be held out. Give it more data.")
    count = _even_count(n if K is None else checks.whole("K", K, 2, n), n)
    # R samples n labels from enough whole sets of them, so a fold can come out short or empty.
    folds = stream_for(seed).distinct_indices(count * math.ceil(n / count), n) % count
    sizes = np.bincount(folds)
    findings = [] if sizes.all() else [_EMPTY_FOLD]
    cost = cost or _mean_square
    proportions = sizes[sizes > 0] / n
    held_out, overall = _costs(model, relearnt, folds, cost)
    whole = cost(read_only(model.y), model.fitted)
    delta = np.full(2, proportions @ held_out)
    if np.isfinite(overall).all():
        delta[1] += whole - proportions @ overall
    else:
        findings.append(_OVERFLOWS)
    warn_differs(findings)
    return GlmValidation(count, delta, folds, held_out, findings=tuple(findings))


def _read(data: Any, glmfit: Any) -> tuple[LinearModel, Relearnt | None]:
    model = as_linear_model(glmfit) if is_statsmodels_fit(glmfit) else None
    if isinstance(glmfit, LinearFit):
        model, relearnt = of_fit(glmfit), _relearnt(glmfit)
        n_given, is_its_own = glmfit.frame.n_given, False
    elif model is not None:
        check_refittable(glmfit)
        table, learnt = table_of(glmfit), LearntTerms.of(glmfit)
        relearnt = learnt.matrix if learnt else None
        n_given = None if table is None else len(table)
        is_its_own = data is getattr(glmfit.model.data, "frame", None)
    else:
        raise TypeError(
            f"glmfit={shown(glmfit)} is not a statsmodels fit of a linear model or a GLM, nor a "
            "result of lm() or glm(). Give one of those, or for rlocal's other models use cv()."
        )
    if not (is_its_own or (n := len(as_table("data", data))) in (model.n, n_given)):
        raise ValueError(f"data has {n:,} rows, but glmfit has {model.n:,}. Give its own data.")
    return model, relearnt


def _relearnt(fit: LinearFit) -> Relearnt | None:
    """None if the fit would be the same whichever rows its terms learnt from, as with ``poly``."""
    frame, x = cast(FormulaFrame, fit.frame), fit.arrays.solver.x
    if not frame.learns:
        return None
    inputs = frame.inputs()

    def relearnt(training: Ints) -> Floats:
        blueprint = frame.take(training).blueprint
        return fit.design.model_matrix(blueprint.apply(inputs, allow_empty_levels=True))

    def keeps_span(training: Ints) -> bool:
        try:
            return independent_columns(np.hstack([x, relearnt(training)])).sum() == fit.rank
        except SampleError:
            return False

    rng, n = np.random.default_rng(0), len(x)
    parts = (rng.permutation(n)[: n - max(n // 4, 1)] for _ in range(3))
    return None if all(map(keeps_span, parts)) else relearnt


def _even_count(wanted: int, n: int) -> int:
    counts = np.round(n / np.arange(1, n // 2 + 1))
    count = int(counts[abs(counts - wanted).argmin()])
    if count != wanted:
        warn(f"As in R, K has been set to {count}, which gives folds of about one size.")
    return count


def _costs(model: LinearModel, relearnt: Relearnt | None, folds: Ints, cost: Cost) -> Floats:
    """For the fit without each fold: its cost on that fold, and on all the rows."""
    labels = np.unique(folds)
    y = read_only(model.y)
    costs = []
    with progress(labels.size, "Folds", "fold") as bar:
        for block in blocks(labels.size, 1 if relearnt else _BLOCK_CELLS // model.n):
            is_held = folds == labels[block, None]
            if relearnt:
                x = relearnt(np.flatnonzero(~is_held[0]))
                names = ["a term"] * x.shape[1]
                model = LinearModel(replace(model.arrays, x=x, names=names))
            pairs = zip(is_held, _fitted_without(model, is_held), strict=True)
            costs += [(cost(y[held], fit[held]), cost(y, fit)) for held, fit in pairs]
            bar.update(len(is_held))
    return np.array(costs, float).T


def _fitted_without(model: LinearModel, is_held: Bools) -> Floats:
    coefficients, is_free = model.solve(~is_held)
    if is_free.any():
        name = np.array(model.names)[model.kept][is_free.any(axis=0)][-1]
        raise ValueError(
            f"Without one of the folds, the coefficient of {name} cannot be estimated, so "
            "that fold cannot be predicted. Merge rare levels, or drop the term."
        )
    check_possible(coefficients, model.family, "Without one of the folds, the fit")
    return model.means(coefficients)
