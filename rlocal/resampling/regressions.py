"""Regression coefficients as statistics: from a formula, or from a statsmodels fit."""

import warnings
from collections.abc import Callable
from functools import partial
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal._support.messages import UnsupportedError, shown
from rlocal.columns.vectors import check_complete, numeric
from rlocal.formula.design import Design, without_unused_levels
from rlocal.formula.frame import ModelFrame
from rlocal.resampling.linear_models import LinearModel, independent_columns, undetermined
from rlocal.resampling.statistic import Refit, Statistic

Solver = Callable[[Ints], Floats]  # coefficients, from the rows of a resample

_FAMILIES = {
    "gaussian": "Gaussian", "binomial": "Binomial", "poisson": "Poisson", "Gamma": "Gamma",
    "inverse.gaussian": "InverseGaussian",
}  # fmt: skip


def of_formula(frame: ModelFrame, family: Any) -> LinearModel:
    """What R's ``lm`` or ``glm`` would fit."""
    frame, family = without_unused_levels(frame), _family(family)
    design, kind = Design(frame.blueprint), type(family).__name__
    x, names = design.matrix(frame), design.names
    if design.has_intercept:
        x, names = np.column_stack([np.ones(len(x)), x]), ["(Intercept)", *names]
    weights, response = None, frame.responses[0]
    y: Floats
    if kind == "Binomial" and len(frame.responses) == 2:
        weights = numeric(response).values + numeric(frame.responses[1]).values
        y = response.values / np.where(weights, weights, 1)
    elif kind == "Binomial" and frame.response.is_factor:
        y = (response.codes > response.codes.min()).astype(float)
    else:
        y = numeric(frame.response).values
    is_valid = {
        "Binomial": (y >= 0) & (y <= 1),
        "Poisson": y >= 0,
        "Gamma": y > 0,
        "InverseGaussian": y > 0,
    }
    if kind in is_valid and not is_valid[kind].all():
        raise ValueError(
            f"{response.name!r} contains {y[is_valid[kind].argmin()]:g}, which the {kind} family "
            "cannot give. Choose another family."
        )
    return LinearModel(x, y, names, family, weights)


def _family(family: Any) -> Any:
    """A statsmodels family, or None for least squares."""
    if family is None:
        return None
    from statsmodels.genmod import families

    if isinstance(family, str):
        family = getattr(families, _FAMILIES[checks.option("family", family, _FAMILIES)])
    family = family() if isinstance(family, type) else family
    if not isinstance(family, families.Family):
        raise TypeError(
            f"family={shown(family)} cannot be used. Give a name such as 'binomial', or one of "
            "statsmodels' families."
        )
    is_plain = isinstance(family, families.Gaussian) and isinstance(
        family.link, families.links.Identity
    )
    return None if is_plain else family


def is_statsmodels_fit(value: Any) -> bool:
    """Told without importing statsmodels."""
    return type(value).__module__.startswith("statsmodels.") and hasattr(value, "params")


def as_linear_model(fit: Any) -> LinearModel | None:
    """A statsmodels fit's own problem, if it is plain least squares or a GLM."""
    model, kind = fit.model, type(fit.model).__name__
    family, weights = None, getattr(model, "weights", None)
    if kind == "GLM":
        family = _family(model.family)
        weights = model.freq_weights * model.var_weights * model.n_trials
    elif kind in ("Logit", "Probit", "Poisson"):
        from statsmodels.genmod.families import Binomial, Poisson, links

        family = Poisson() if kind == "Poisson" else Binomial(getattr(links, kind)())
    elif kind not in ("OLS", "WLS"):
        return None
    known = (
        getattr(model, name, None) for name in ("offset", "exposure")
    )  # both on the link's scale
    offset = sum(np.array(part) for part in known if part is not None)
    x, y = np.array(model.exog, float), np.array(model.endog, float)
    check_complete("The fit's response", y.ravel())
    problem = LinearModel(x, y, list(map(str, model.exog_names)), family, weights, offset)
    ours = problem.solve(np.ones((1, len(x))))[0][0]
    _check_reproduced(fit, problem.x @ ours, x @ np.asarray(fit.params))
    return problem


def of_statsmodels(fit: Any, newdata: pd.DataFrame | None) -> Statistic:
    """The coefficients of the fit's model matrix on resampled rows, or their predictions."""
    model = fit.model
    are_dependent = hasattr(model, "groups") or type(model).__name__.startswith("GLS")
    if np.ndim(fit.params) != 1 or getattr(model, "exog", None) is None or are_dependent:
        raise UnsupportedError(
            f"A fit of {type(model).__name__} is not supported, as it is not one regression on "
            "independent rows. Give boot() the data and a function that fits it."
        )
    if np.any(getattr(model, "freq_weights", 1) != 1):
        raise UnsupportedError(
            "A fit with freq_weights is not supported, as its rows are not single cases. Fit it to "
            "data.loc[data.index.repeat(counts)]."
        )
    problem, x = as_linear_model(fit), np.array(model.exog, float)
    if problem is not None and newdata is None:
        return problem
    solve = _solver(fit, x) if problem is None else problem.solution
    if newdata is None:
        names = list(map(str, getattr(fit.params, "index", model.exog_names)))
        return Refit(partial(_coefficients, solve, x, names), len(x))
    at = np.array(fit._transform_predict_exog(newdata)[0], float)
    return Refit(partial(_predictions, solve, x, model.predict, at), len(x))


def _solver(fit: Any, x: Floats) -> Solver:
    model, settings = fit.model, {"disp": 0, "q": getattr(fit, "q", None)}
    options = {name: v for name, v in settings.items() if name in signature(model.fit).parameters}
    data = np.array(model.endog), x, model._get_init_kwds()
    solve = partial(_solution, type(model), data, options, len(fit.params))
    ours, theirs, p = solve(np.arange(len(x))), np.asarray(fit.params), x.shape[1]
    _check_reproduced(fit, x @ ours[:p], x @ theirs[:p])
    return solve


def _solution(kind: Any, data: Any, options: dict[str, Any], size: int, rows: Ints) -> Floats:
    y, x, given = data
    own = {k: np.asarray(v)[rows] if np.shape(v) == (len(x),) else v for k, v in given.items()}
    # Some models have further parameters after those of the columns.
    kept, found = independent_columns(x[rows]), np.zeros(size)
    with warnings.catch_warnings(action="ignore"):
        try:
            params = kind(y[rows], x[rows][:, kept], **own).fit(**options).params
        except np.linalg.LinAlgError:
            return found + np.nan
    found[np.append(kept, np.ones(size - kept.size, bool))] = params
    return found


def _coefficients(solve: Solver, x: Floats, names: list[str], rows: Ints) -> pd.Series:
    found = solve(rows)
    found[: x.shape[1]][undetermined(x[rows], np.eye(x.shape[1]))] = np.nan
    return pd.Series(found, names)


def _predictions(solve: Solver, x: Floats, predict: Any, at: Floats, rows: Ints) -> Floats:
    return np.where(undetermined(x[rows], at), np.nan, predict(solve(rows), at))


def _check_reproduced(fit: Any, ours: Floats, theirs: Floats) -> None:
    if not np.allclose(ours, theirs, 1e-3, 1e-3 * np.std(theirs)):
        raise UnsupportedError(
            f"Fitting this {type(fit.model).__name__} again does not give its coefficients, as "
            "happens with a penalty, other fitting options or a fit that did not converge. Give "
            "boot() the data and a function that fits it."
        )


def rows_used(fit: Any) -> Ints:
    """The positions in a formula fit's table of the rows that it kept."""
    table, labels = fit.model.data.frame, fit.model.data.row_labels
    if not table.index.is_unique:
        raise ValueError(
            "The fit dropped rows from a table whose index has duplicates, so they cannot be told "
            "apart. Fit it to data.reset_index(drop=True)."
        )
    return table.index.get_indexer(labels)
