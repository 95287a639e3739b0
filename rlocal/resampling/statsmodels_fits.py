"""Fitting a statsmodels model again. Only the classes listed here, which tests cover, are taken."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats, Ints
from rlocal._support.messages import UnsupportedError
from rlocal._support.process_wide import no_warnings
from rlocal.frames.columns.tables import as_table
from rlocal.frames.columns.vectors import check_complete
from rlocal.regression.least_squares import independent_columns, undetermined
from rlocal.regression.linear_arrays import LinearArrays
from rlocal.resampling.linear_models import LinearModel
from rlocal.resampling.regressions import as_family

_LINEAR = ("OLS", "WLS", "GLM", "Logit", "Probit", "Poisson")  # which rlocal solves itself
_BY_STATSMODELS = (
    *("RLM", "QuantReg", "BetaModel", "OrderedModel"),
    *("NegativeBinomial", "NegativeBinomialP", "GeneralizedPoisson"),
    *("TruncatedLFPoisson", "TruncatedLFNegativeBinomialP"),
    *("ZeroInflatedPoisson", "ZeroInflatedNegativeBinomialP", "ZeroInflatedGeneralizedPoisson"),
)
_FOR_INDEPENDENT_ROWS = re.compile("nonrobust|fixed[ _]scale|hc[0-3]|eim|oim")
# The arguments of those classes' constructors.
_OPTIONS = ("loglike_method", "p", "inflation", "truncation", "link", "link_precision")
_SECOND_MATRICES = ("exog_infl", "exog_precision")
_PER_ROW = ("offset", "exposure", *_SECOND_MATRICES)

_MOST_ITERATIONS = 1000
_TOLERATED = 0.02  # standard errors
_INSTEAD = "Give boot() the data and a function that fits it."


def is_statsmodels_fit(value: Any) -> bool:
    """Told without importing statsmodels."""
    return type(value).__module__.startswith("statsmodels.") and hasattr(value, "params")


def check_refittable(fit: Any, is_grouped: bool = False) -> None:
    """Refuse a fit that a resample, fitted in the plain way, would misrepresent.

    `is_grouped` says that rows are drawn in clusters or blocks, and so may be dependent.
    """
    kind = type(fit.model)
    results = getattr(fit, "_results", fit)
    is_known = kind.__name__ in (*_LINEAR, *_BY_STATSMODELS)
    if not (is_known and kind.__module__.startswith("statsmodels.")):
        raise UnsupportedError(
            f"A fit of {kind.__name__} is not supported, as it is not known to be one regression "
            f"on independent rows. {_INSTEAD} For a time series, use tsboot()."
        )
    is_penalised = type(results).__name__.startswith(("Regularized", "L1"))
    if is_penalised or {"regularized", "constraints"} & vars(results).keys():
        raise UnsupportedError(f"A fit with a penalty or constraints is not supported. {_INSTEAD}")
    covariance = getattr(fit, "cov_type", "nonrobust")
    if not (is_grouped or _FOR_INDEPENDENT_ROWS.fullmatch(covariance.lower())):
        raise UnsupportedError(
            f"A fit with cov_type={covariance!r} is not supported: it says that the rows are "
            "dependent, so taking them one by one would understate the error. Give boot() cluster= "
            "for clusters, or block= for a time series."
        )


def declared_clusters(fit: Any) -> Any:
    """The cluster of each of the fit's own rows, if its covariance is clustered in one way."""
    if getattr(fit, "cov_type", "").lower() != "cluster":
        return None
    groups = np.asarray(fit.cov_kwds["groups"])
    return groups.ravel() if groups.size == len(fit.model.exog) else None


def as_linear_model(fit: Any) -> LinearModel | None:
    """The fit's own model, if it is plain least squares or a GLM."""
    model = fit.model
    kind = type(model).__name__
    if kind not in _LINEAR:
        return None
    check_refittable(fit, is_grouped=True)
    family = None
    weights = getattr(model, "weights", None)
    if kind == "GLM":
        family = as_family(model.family)
        weights = model.freq_weights * model.var_weights * model.n_trials
    elif kind in ("Logit", "Probit", "Poisson"):
        family = as_family("poisson" if kind == "Poisson" else f"binomial({kind.lower()})")
    x = np.array(model.exog, float)
    y = np.array(model.endog, float)
    check_complete("The fit's response", y.ravel())
    if y.ndim > 1:
        raise UnsupportedError(f"A fit of several responses is not supported. {_INSTEAD}")
    offset = sum(_offsets(model).values(), np.zeros(len(x)))
    weights = np.ones(len(x)) * (1 if weights is None else weights)
    names = list(map(str, model.exog_names))
    linear = LinearModel(LinearArrays(x, y, names, family, weights, offset))
    _check_reproduced(fit, linear.solution(np.arange(len(x))), slice(None))
    return linear


def _offsets(model: Any) -> dict[str, Floats]:
    """Its offset and its exposure, both on the link's scale."""
    given = {name: getattr(model, name, None) for name in ("offset", "exposure")}
    n = len(model.exog)
    return {name: np.asarray(v, float) + np.zeros(n) for name, v in given.items() if v is not None}


class Refitter:
    """A fit that `check_refittable` accepts, as a model that statsmodels fits to each resample.

    Attributes
    ----------
    per_row, options
        The constructor's arguments that are resampled, and those that are not.
    settings
        The arguments of its ``fit``.
    columns : slice
        Where the coefficients of `x` are among the parameters.
    """

    def __init__(self, fit: Any) -> None:
        model = fit.model
        given = model._get_init_kwds()
        self.kind = type(model)
        self.y = np.array(model.endog)
        self.x = np.array(model.exog, float)
        self.estimate = np.array(fit.params)
        self.per_row = {key: np.array(given[key]) for key in _PER_ROW if np.ndim(given.get(key))}
        self.options = {key: given[key] for key in _OPTIONS if key in given}
        if self.kind.__name__ == "RLM":
            self.options["M"] = model.M
            self.settings = {key: fit.fit_options[key] for key in ("scale_est", "conv")}
        elif self.kind.__name__ == "QuantReg":
            self.settings = {"q": fit.q}
        else:
            method = fit.mle_settings["optimizer"]
            self.settings = {"method": method, "maxiter": _MOST_ITERATIONS, "disp": 0}
        if self.kind.__name__ == "OrderedModel":
            self.options["distr"] = model.distr
        first = getattr(model, "k_inflate", 0)
        self.columns = slice(first, first + self.x.shape[1])
        _check_reproduced(fit, self.solution(np.arange(len(self.x))), self.columns)

    def solution(self, rows: Ints) -> Floats:
        """Parameters that fit a resample, whether or not others would do as well. NaN if none."""
        per_row = {name: values[rows] for name, values in self.per_row.items()}
        seconds = [per_row[key].reshape(rows.size, -1) for key in per_row.keys() & _SECOND_MATRICES]
        lacks_class = "distr" in self.options and np.unique(self.y[rows]).size <= self.y.max()
        if lacks_class or not all(independent_columns(each).all() for each in seconds):
            return np.full(self.estimate.size, np.nan)
        kept = np.ones(self.estimate.size, bool)
        params = np.zeros(self.estimate.size)
        kept[self.columns] = independent_columns(self.x[rows])
        with no_warnings:
            x = self.x[rows][:, kept[self.columns]]
            model = self.kind(self.y[rows], x, **per_row, **self.options)
            params[kept] = self._fitted(model, self.estimate[kept])
        return params if np.isfinite(params).all() else params + np.nan

    def _fitted(self, model: Any, estimate: Floats) -> Floats | float:
        try:
            fit = model.fit(**self.settings)
            if "maxiter" not in self.settings or fit.mle_retvals["converged"]:
                return fit.params
            fit = model.fit(start_params=estimate, **self.settings)
            # An optimiser also reports failure where it has only run out of digits.
            score = model.score(fit.params)
            step = np.linalg.solve(model.hessian(fit.params), score)
        except np.linalg.LinAlgError:
            return np.nan
        return fit.params if abs(score @ step) < _TOLERATED**2 else np.nan

    def coefficients(self, rows: Ints) -> Floats:
        """The same, with NaN for those that the resample does not determine."""
        params = self.solution(rows)
        params[self.columns][undetermined(self.x[rows], np.eye(self.x.shape[1]))] = np.nan
        return params


def _check_reproduced(fit: Any, ours: Floats, columns: slice) -> None:
    """The fit's linear predictor, and its other parameters, must come out as they were."""
    x = np.asarray(fit.model.exog, float)
    theirs = np.asarray(fit.params, float)
    if (abs(ours - theirs) <= 1e-9 * abs(theirs)).all():
        return
    with no_warnings:
        try:
            covariance = np.nan_to_num(np.asarray(fit.cov_params(), float))
        except ValueError:  # its Hessian could not be inverted
            covariance = np.zeros((theirs.size, theirs.size))
    mean_products = np.eye(theirs.size)
    mean_products[columns, columns] = x.T @ x / len(x)
    differences = ours - theirs
    of_predictor = x @ differences[columns]
    differences[columns] = 0
    variance = abs(np.sum(mean_products * covariance)) or 1e-3 * np.var(x @ theirs[columns])
    allowed = _TOLERATED**2 * variance + 1e-18 * np.mean((x @ theirs[columns]) ** 2)
    if not np.mean(of_predictor**2) + differences @ differences <= allowed:
        raise UnsupportedError(
            f"Fitting this {type(fit.model).__name__} again does not give its coefficients, as "
            f"happens with other fitting options or a fit that did not converge. {_INSTEAD}"
        )


def offset_at(fit: Any, newdata: pd.DataFrame) -> dict[str, Any]:
    """The arguments of ``predict`` that give new rows their offset and exposure.

    A fit keeps only its values, so they are traced to a column of the data, or to its logarithm.
    """
    if not (offsets := _offsets(fit.model)):
        return {}
    table = rows_of_table(fit)
    total = np.zeros(len(newdata))
    for name, values in offsets.items():
        candidates = []
        for column in table.select_dtypes("number").columns.intersection(newdata.columns):
            both = [each[column].to_numpy(float, na_value=np.nan) for each in (table, newdata)]
            with np.errstate(all="ignore"):
                for old, new in (both, map(np.log, both)):
                    shift = values[0] - old[0] if np.ptp(values) else 0  # as from other units
                    if np.allclose(old + shift, values, 1e-9, 1e-9):
                        candidates.append(new + shift)
        if not (candidates or np.ptp(values)):
            candidates.append(np.full(len(newdata), values[0]))
        if not (candidates and np.allclose(candidates, candidates[0], equal_nan=True)):
            raise ValueError(
                f"The fit has an {name}, but its values for newdata are unclear. Keep the {name} "
                "as one column of the fit's data, and give newdata a column of that name."
            )
        total += candidates[0]
    # Some classes would take the training rows' exposure if none were given.
    return dict.fromkeys(offsets, 1) | {"offset": total}


def table_of(fit: Any) -> Any:
    """The DataFrame that a fit was made from by a formula, or else None."""
    given = getattr(fit.model.data, "frame", None)
    if isinstance(given, Mapping):  # it may also hold constants, and vectors that are not used
        n = len(fit.model.exog) + len(getattr(fit.model.data, "missing_row_idx", ()))
        given = {name: each for name, each in given.items() if np.shape(each) == (n,)}
    return None if given is None else as_table("The fit's data", given)


def rows_used(fit: Any) -> Ints:
    """The positions in a formula fit's table of the rows that it kept."""
    table = table_of(fit)
    labels = fit.model.data.row_labels
    if len(table) == len(fit.model.exog):
        return np.arange(len(table))
    if not table.index.is_unique:
        raise ValueError(
            "The fit dropped rows from a table whose index has duplicates, so they cannot be told "
            "apart. Fit it to data.reset_index(drop=True)."
        )
    return table.index.get_indexer(labels)


def rows_of_table(fit: Any) -> pd.DataFrame:
    """Those rows."""
    return table_of(fit).iloc[rows_used(fit)]


def formula_variables(fit: Any) -> dict[str, Any]:
    """The caller's variables that the fit's formula names, as they were at the fit."""
    data = fit.model.data
    design = getattr(data, "design_info", None) or data.model_spec  # renamed in statsmodels 0.15
    states = (factor.state for factor in getattr(design, "factor_infos", {}).values())
    named = re.findall(r"\w+", fit.model.formula)
    spaces = [state["eval_env"].namespace for state in states]
    return {name: space[name] for space in spaces for name in named if name in space}
