"""``lm`` and ``glm``."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import partial
from typing import Any, cast

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.interface import check_keywords, public
from rlocal._support.messages import (
    SampleError,
    UnsupportedError,
    listed,
    shown,
    warn,
    warn_differs,
)
from rlocal.frames.columns.vectors import complete_numbers
from rlocal.frames.formula.design import Design, linear_frame
from rlocal.frames.formula.frame import FormulaFrame
from rlocal.ports.stats import repeated_lm
from rlocal.ports.stats.glm_fit import GlmFit
from rlocal.ports.stats.linear_fits import LmFit
from rlocal.regression.families import Binomial, read_family
from rlocal.regression.least_squares import NEARLY_ALIASED
from rlocal.regression.linear import Linear
from rlocal.regression.linear_arrays import with_classes
from rlocal.regression.reweighting import Convergence

_LEAST_SQUARES = Linear()


@public()
def lm(
    formula: str,
    data: Any = None,
    subset: Any = None,
    weights: Any = None,
    na_action: str = "omit",
    method: str = "qr",
    model: bool = True,
    x: bool = False,
    y: bool = False,
    qr: bool = True,
    singular_ok: bool = True,
    contrasts: None = None,
    offset: None = None,
) -> LmFit:
    """Fit a linear model by least squares, like R's ``lm``.

    Parameters
    ----------
    formula, data, subset, na_action
        As in `knn`. The formula may also have ``offset(z)``, or be ``y ~ 1``. Factors get R's
        contrasts: treatment, or polynomial if they are ordered.
    weights : sequence of float, or a column's name, optional
        Inversely proportional to the variances. A row of zero weight takes no part.
    method : {"qr", "model.frame"}
        The second returns the model frame, as a fit's `frame` has it, and fits nothing.
    model, x, y, qr
        Accepted for R's sake: the fit always keeps its data.
    singular_ok : bool
        Whether a column that is a combination of earlier ones gets a missing coefficient. If not,
        it is an error.
    contrasts, offset
        Not supported. Write an offset in the formula.

    Returns
    -------
    LmFit
        With fields `coefficients`, `r_squared`, `sigma` and `deviance`, and methods `predict`,
        `vcov`, `confint` and `anova`.

    Notes
    -----
    The coefficients minimise ``sum(w * (y - X @ b) ** 2)``. Their covariance is
    ``sigma**2 * inv(X.T @ W @ X)``, which assumes independent errors whose variances are
    ``sigma**2 / w``. Where that is in doubt, use `boot` or `vcovBS`.

    Examples
    --------
    >>> fit = rl.lm("mpg ~ wt + factor(cyl)", rl.data("mtcars"))
    >>> fit.coefficients.round(2).to_dict()
    {'(Intercept)': 33.99, 'wt': -3.21, 'factor(cyl)6': -4.26, 'factor(cyl)8': -6.07}
    >>> fit.predict({"wt": [3], "cyl": [6]}, interval="prediction").round(1)
        fit   lwr   upr
    0  20.1  14.5  25.7
    """
    if method != "qr" and checks.option("method", method, ["qr", "model.frame"]) != "qr":
        return cast(LmFit, _frame(formula, data, subset, weights, na_action))
    is_plain = weights is None and contrasts is None and offset is None
    is_plain &= na_action == "omit" and singular_ok is True
    if is_plain and (fit := repeated_lm.repeated(formula, data, subset, _lm)):
        return fit
    _refuse(contrasts, offset)
    fit = _lm(formula, data, subset, weights, na_action, singular_ok)
    repeated_lm.remember(formula, data, fit)
    return fit


def _lm(
    formula: str,
    data: Any,
    subset: Any,
    weights: Any = None,
    na_action: str = "omit",
    singular_ok: bool = True,
) -> LmFit:
    frame = _frame(formula, data, subset, weights, na_action)
    kept = {"weights": _kept(frame, weights), "singular_ok": singular_ok}
    fit = _LEAST_SQUARES.fit_as(LmFit, frame, recipe=partial(lm, **frame.arguments, **kept))
    return _checked(fit, frame, singular_ok)


@public(refuses=("trace",))
def glm(
    formula: str,
    family: Any = "gaussian",
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    start: Any = None,
    etastart: None = None,
    mustart: None = None,
    offset: None = None,
    control: Mapping[str, Any] | None = None,
    model: bool = True,
    method: str = "glm.fit",
    x: bool = False,
    y: bool = True,
    singular_ok: bool = True,
    contrasts: None = None,
    *,
    link: str | None = None,
    epsilon: float = 1e-8,
    maxit: int = 25,
) -> GlmFit:
    """Fit a generalised linear model, like R's ``glm``.

    Parameters
    ----------
    formula, data, subset, na_action, singular_ok
        As in `lm`. A binomial response is 0 or 1, a factor whose first level is failure, a
        proportion with the trials as `weights`, or ``cbind(successes, failures)``.
    family : str or statsmodels family
        "gaussian", "binomial", "poisson", "Gamma", "inverse.gaussian", "quasibinomial" or
        "quasipoisson". It may name its link, as in ``"binomial(link = 'probit')"``.
    link : str, optional
        "identity", "log", "logit", "probit", "cauchit", "cloglog", "inverse", "sqrt" or "1/mu^2".
    weights : sequence of float, or a column's name, optional
    start : sequence of float, optional
        The coefficients from which to begin.
    control, epsilon, maxit
        The arguments of R's ``glm.control``, in a dict or by name.
    method : {"glm.fit", "model.frame"}
        As in `lm`.
    model, x, y
        Accepted for R's sake: the fit always keeps its data.
    etastart, mustart, offset, contrasts
        Not supported. Write an offset in the formula.

    Returns
    -------
    GlmFit
        With fields `coefficients`, `deviance`, `null_deviance` and `aic`, and methods `predict`,
        `vcov`, `confint` and `anova`.

    Notes
    -----
    The link of the mean is ``X @ b + offset``, and ``b`` minimises the deviance. It is found by
    iteratively reweighted least squares.

    References
    ----------
    McCullagh, P. and Nelder, J. A. (1989). Generalized Linear Models, 2nd edition. Chapman and
    Hall.

    Examples
    --------
    >>> fit = rl.glm("am ~ wt", "binomial", rl.data("mtcars"))
    >>> fit.predict({"wt": [2.5, 3.5]}, type="response").round(3).tolist()
    [0.879, 0.115]
    >>> fit.confint().round(2)
                 2.5 %  97.5 %
    (Intercept)   5.21   23.63
    wt           -7.70   -1.83
    """
    checks.refuse(etastart=etastart, mustart=mustart)
    if checks.option("method", method, ["glm.fit", "model.frame"]) != "glm.fit":
        return cast(GlmFit, _frame(formula, data, subset, weights, na_action))
    if hasattr(family, "columns") or isinstance(family, Mapping):
        raise TypeError("glm() takes the family second, as R does. Pass the table as data=.")
    check_keywords("control", control or {}, Convergence._fields)
    limits = {"epsilon": epsilon, "maxit": maxit, **(control or {})}
    convergence = Convergence(
        checks.positive("epsilon", limits["epsilon"]), checks.whole("maxit", limits["maxit"])
    )
    specification = Linear(read_family(family, link), convergence)
    _refuse(contrasts, offset)
    given = _frame(formula, data, subset, weights, na_action)
    frame = with_classes(given, specification.family)
    start = None if start is None else complete_numbers("start", start).copy()
    kept = {"weights": _kept(frame, weights), "start": start, "singular_ok": singular_ok}
    recipe = partial(glm, **frame.arguments, family=deepcopy(family), link=link, **kept, **limits)
    trials = sum(column.values for column in given.responses) if len(given.responses) > 1 else None
    first = _first_predictor(frame, specification.family, start, trials)
    fit = specification.fit_as(GlmFit, frame, first, trials=trials, recipe=recipe)
    successes = fit.arrays.y * (fit.arrays.weights if trials is None else trials)
    is_counted = isinstance(fit.family, Binomial) and not fit.family.is_quasi
    if is_counted and (abs(successes - successes.round()) > 1e-3).any():
        warn(
            "The numbers of successes are not all whole, so the binomial standard errors do not "
            "hold. Give the trials as weights=, or use family='quasibinomial'."
        )
    for caution in fit.cautions:
        warn(caution)
    return _checked(fit, frame, singular_ok)


def _refuse(contrasts: Any, offset: Any) -> None:
    if offset is not None:
        raise UnsupportedError(
            "offset= is not supported. Write it in the formula, as in 'y ~ x + offset(log(t))', "
            "so that new rows get theirs."
        )
    if contrasts is not None:
        raise UnsupportedError(
            "contrasts= is not supported. For another baseline, write relevel(g, 'b') as a term."
        )


def _frame(formula: str, data: Any, subset: Any, weights: Any, na_action: str) -> FormulaFrame:
    frame = linear_frame(formula, data, subset=subset, na_action=na_action, weights=weights)
    for column in frame.predictors:
        if len(column.levels) == 1:
            raise SampleError(
                f"{column.name!r} has the single level {shown(column.levels[0])} in these rows, so "
                "it has no contrasts. Leave it out."
            )
    return frame


def _first_predictor(frame: FormulaFrame, family: Any, start: Any, trials: Any) -> Floats | None:
    """From the user's coefficients, or from the trials without any further weights."""
    if start is None:
        return (
            None if trials is None else family.link.of(family.start(frame.response.values, trials))
        )
    design = Design(frame.blueprint)
    if start.size != len(names := design.coefficient_names):
        raise ValueError(
            f"start={shown(start.tolist())} needs a value for each of {listed(names)}."
        )
    return design.model_matrix(frame) @ start + design.offset(frame)


def _kept(frame: FormulaFrame, weights: Any) -> Any:
    return None if weights is None else frame.kept_weights(weights)


def _checked(fit: Any, frame: FormulaFrame, singular_ok: Any) -> Any:
    if not (checks.flag("singular_ok", singular_ok) or fit.kept.all()):
        aliased = np.array(fit.arrays.names)[~fit.kept].tolist()
        raise SampleError(
            f"The column {listed(aliased)} follows from earlier ones, but singular_ok=False. "
            "Leave it out."
        )
    if findings := tuple(_findings(fit, frame)):
        warn_differs(findings)
        vars(fit)["findings"] = findings
    return fit


def _findings(fit: LmFit | GlmFit, frame: FormulaFrame) -> Iterator[str]:
    if isinstance(fit, LmFit):
        squares = fit.arrays.solver.triangle**2
        is_faint = squares.diagonal() < NEARLY_ALIASED**2 * squares.sum(axis=0)
        if is_faint.any():
            name = np.array(fit.arrays.names)[fit.kept][is_faint.argmax()]
            yield (
                f"R would take {shown(name)} for aliased and drop it, only because its values are "
                "large beside their spread. rlocal estimates its coefficient."
            )
    elif fit.steps.began_badly[0] and fit.recipe.keywords["start"] is None:
        yield (
            "R would stop and ask for starting values, as its own lead to means that the family "
            "cannot have. rlocal takes a shorter first step."
        )
    if frame.arguments["subset"] is not None:
        for variable in frame.blueprint.trained:
            if frame.blueprint.evaluators[variable].has_learnt:
                yield (
                    f"R would learn {variable.label} from all the rows, also those outside the "
                    "subset. rlocal learns it from the subset, so its coefficients differ."
                )
