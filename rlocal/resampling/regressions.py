"""Regression coefficients as statistics: from a formula, or from a statsmodels fit."""

import warnings
from functools import partial
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal._support.messages import UnsupportedError, shown
from rlocal.columns.vectors import numeric
from rlocal.formula.design import Design, without_unused_levels
from rlocal.formula.frame import ModelFrame
from rlocal.random.stream import Stream
from rlocal.resampling.linear_models import LinearModel, independent_columns, undetermined
from rlocal.resampling.running import Runner
from rlocal.resampling.schemes import Scheme
from rlocal.resampling.statistic import Outcome, Statistic, UserFunction, check_room
from rlocal.resampling.strata import Strata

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
    problem = LinearModel(x, y, list(map(str, model.exog_names)), family, weights, offset)
    ours = problem.solve(np.ones((1, len(x))))[0][0]
    _check_reproduced(fit, problem.x @ ours, x @ np.asarray(fit.params))
    return problem


def of_statsmodels(fit: Any) -> Statistic:
    """The coefficients of the fit's model matrix, on resampled rows."""
    if (problem := as_linear_model(fit)) is not None:
        return problem
    model = fit.model
    if np.ndim(fit.params) != 1 or getattr(model, "exog", None) is None or hasattr(model, "groups"):
        raise UnsupportedError(
            f"A fit of {type(model).__name__} is not supported, as it is not one regression on "
            "independent rows. Give boot() the data and a function that fits it."
        )
    settings = {"disp": 0, "q": getattr(fit, "q", None)}
    options = {name: v for name, v in settings.items() if name in signature(model.fit).parameters}
    refit = partial(_coefficients, type(model), model._get_init_kwds(), options, _names(fit))
    data, rows = np.column_stack([model.endog, model.exog]), np.arange(len(model.exog))
    ours = refit(data, rows).to_numpy()
    _check_reproduced(fit, ours[~np.isnan(ours)], np.asarray(fit.params)[~np.isnan(ours)])
    return UserFunction(refit, data, "i", Strata.single(rows.size), {})


def _names(fit: Any) -> list[str]:
    return list(map(str, getattr(fit.params, "index", fit.model.exog_names)))


def _coefficients(
    kind: Any,
    given: dict[str, Any],
    options: dict[str, Any],
    names: list[str],
    data: Floats,
    rows: Ints,
) -> pd.Series:
    y, x = data[rows, 0], data[rows, 1:]
    own = {k: np.asarray(v)[rows] if np.shape(v) == (len(data),) else v for k, v in given.items()}
    # Some models have further parameters after those of the columns.
    further, found = np.ones(len(names) - x.shape[1], bool), np.full(len(names), np.nan)
    kept = independent_columns(x)
    with warnings.catch_warnings(action="ignore"):
        try:
            found[np.append(kept, further)] = kind(y, x[:, kept], **own).fit(**options).params
        except np.linalg.LinAlgError:
            return pd.Series(found, names)
    return pd.Series(found, names).mask(np.append(undetermined(x), ~further))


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


class Predictions(Statistic):
    """What a statsmodels fit would predict at `newdata` with each set of `coefficients`."""

    def __init__(self, fit: Any, coefficients: Statistic, newdata: pd.DataFrame) -> None:
        self.model, self.coefficients, self.newdata = fit.model, coefficients, newdata
        self.names = _names(fit)

    def _of(self, coefficients: Floats) -> Floats:
        from statsmodels.base.model import Results

        filled = np.where(np.isnan(coefficients).all(axis=0), 0, coefficients)  # aliased throughout
        return np.array([Results(self.model, each).predict(self.newdata) for each in filled], float)

    @override
    def run(self, scheme: Scheme, stream: Stream, runner: Runner) -> Outcome:
        check_room(scheme.count, len(self.newdata))
        found = self.coefficients.run(scheme, stream, runner)
        t = self._of(np.vstack([found.t0, found.t]))
        return Outcome(t[0], t[1:], list(map(str, self.newdata.index)))

    @override
    def with_each(self, times: int, names: list[str]) -> Floats:
        return self._of(self.coefficients.with_each(times, self.names))
