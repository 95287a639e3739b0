"""``density``."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.interface import (
    call_form,
    check_keywords,
    describe,
    has_formula,
    with_arguments_of,
)
from rlocal._support.messages import UnsupportedError, counted, shown, warn, warn_differs
from rlocal.columns.column import Column, as_column
from rlocal.columns.tables import NamedColumns, as_series, as_table, has_names, paired
from rlocal.columns.vectors import LARGEST, as_numbers, as_weights, check_finite, numeric
from rlocal.formula.frame import ModelFrame, model_frame
from rlocal.smoothing.density_curve import Sample, density_curve
from rlocal.smoothing.density_fit import DensityFit
from rlocal.smoothing.density_options import SMOOTHING_ARGUMENTS, Smoother, smoother

_ABOUT_WEIGHTS = ("subdensity", "warnWbw")


def _of_values(
    x: Any,
    bw: float | str = "nrd0",
    adjust: float = 1,
    kernel: str = "gaussian",
    weights: Any = None,
    window: str | None = None,
    width: float | str | None = None,
    give_Rkern: bool = False,
    subdensity: bool = False,
    warnWbw: bool = True,
    n: int | None = None,
    from_: float | None = None,
    to: float | None = None,
    cut: float = 3,
    ext: float = 4,
    old_coords: bool = False,
    na_rm: bool = False,
    *,
    method: str | None = None,
) -> DensityFit | float:
    options = {name: value for name, value in locals().items() if name in SMOOTHING_ARGUMENTS}
    how = smoother(**options)
    if checks.flag("give_Rkern", give_Rkern):
        return how.kernel.roughness
    if np.ndim(x) != 1 and has_names(x) and as_table("x", x).shape[1] > 1:
        raise UnsupportedError("x has several columns. Estimate the density of one at a time.")
    series = as_series("x", x).copy()
    if series.name is None:
        series.name = describe(x, "x") if len(series) > 6 else "x"
    variable = numeric(as_column(str(series.name), series))
    missing = np.isnan(variable.values)
    if missing.any() and not checks.flag("na_rm", na_rm):
        raise ValueError(
            f"{variable.name!r} has {counted(missing.sum(), 'missing value')}. "
            "Pass na_rm=True to drop them."
        )
    weights = _private(weights, x, len(series))
    kept = _kept_weights(weights, ~missing, how, subdensity, warnWbw)
    options |= {"weights": weights, "subdensity": subdensity, "warnWbw": warnWbw, "na_rm": na_rm}
    recipe = partial(density, x=series, **options)
    return _announced(estimate(variable, kept, how, recipe))


def _of_formula(
    formula: str,
    data: Any = None,
    bw: float | str = "nrd0",
    adjust: float = 1,
    kernel: str = "gaussian",
    weights: Any = None,
    *,
    subset: Any = None,
    na_action: str = "omit",
    **options: Any,
) -> DensityFit:
    known = ("formula", "data", "weights", "subset", "na_action", "na_rm", *_ABOUT_WEIGHTS)
    check_keywords("density", options, (*known, *SMOOTHING_ARGUMENTS))
    options |= {"bw": bw, "adjust": adjust, "kernel": kernel}
    how = smoother(**{name: options[name] for name in options if name in SMOOTHING_ARGUMENTS})
    frame = model_frame(formula, data, subset=subset, na_action=na_action, has_response=False)
    if len(frame.predictors) > 1:
        raise UnsupportedError(
            f"{shown(formula)} has several variables. Estimate the density of one at a time."
        )
    if isinstance(weights, str):
        column = NamedColumns("data", frame.table)[weights]
    else:
        column = weights = _private(weights, frame.table, len(frame.table))
    quiet = options.get("subdensity", False), options.get("warnWbw", True)
    kept = _kept_weights(column, frame.rows, how, *quiet)
    recipe = partial(density, **frame.arguments, weights=weights, **options)
    return _announced(estimate(numeric(frame.predictors[0]), kept, how, recipe, frame))


def estimate(
    variable: Column,
    weights: Floats | None,
    how: Smoother,
    recipe: "partial[Any]",
    frame: ModelFrame | None = None,
) -> DensityFit:
    """Estimate a numeric column's density. `weights` belong to the values that are not missing."""
    sample, departures = _sample(variable, weights)
    bw, about_bw = how.bandwidth(sample.values)
    x, y, about_curve = density_curve(sample, how.kernel, bw, how.layout)
    variable = replace(variable, kind="numeric", levels=())
    return DensityFit(
        *(x, y, bw, how.kernel, how.description, sample, variable, frame),
        departures=departures + about_bw + about_curve,
        _recipe=recipe,
    )


def _announced(fit: DensityFit) -> DensityFit:
    warn_differs(fit.departures)
    return fit


def _sample(variable: Column, weights: Floats | None) -> tuple[Sample, tuple[str, ...]]:
    """As in R, infinite values count as observations but put no mass on the curve."""
    values = variable.values
    if values.size and -LARGEST <= values.min() <= values.max() <= LARGEST:
        return Sample(values, weights, values.size), ()
    values = values[~np.isnan(values)]
    finite, departures = np.isfinite(values), []
    if not finite.any():
        raise ValueError(f"{variable.name!r} is empty: it has no finite values. Give some data.")
    check_finite(repr(variable.name), values[finite])
    if weights is None:
        weights = None if finite.all() else np.full(values.size, 1 / values.size)
    elif weights[~finite].any():
        departures.append(
            "With weights, R takes the share of the infinite values off twice. rlocal gives the "
            "curve the weight of the finite values."
        )
    if weights is not None:
        weights = as_weights("weights", weights[finite], int(finite.sum()))
    return Sample(values[finite], weights, values.size), tuple(departures)


def _private(weights: Any, table: Any, n: int) -> Any:
    if weights is None:
        return None
    series = paired("weights", weights, table, n).copy()
    return series if isinstance(weights, pd.Series) else series.array


def _kept_weights(
    weights: Any, rows: Any, how: Smoother, subdensity: Any, warnWbw: Any
) -> Floats | None:
    """The weights of the rows kept. As in R, if all of them summed to 1 then these do too."""
    if weights is None:
        return None
    every = as_numbers("weights", weights)
    kept, total = as_weights("weights", every[rows], every[rows].size), np.nansum(every)
    if abs(total - 1) < 1.5e-8:
        kept = kept / kept.sum() if kept.size < every.size else kept
    elif not checks.flag("subdensity", subdensity):
        warn(
            f"weights sum to {kept.sum():g}, and so will the area under the curve, as in R. "
            "Divide them by their sum for a true density, or pass subdensity=True."
        )
    if isinstance(how.bw, str) and np.ptp(kept) and checks.flag("warnWbw", warnWbw):
        warn(
            f"bw={how.bw!r} ignores the weights, as in R. Give a number as the bandwidth, "
            "or pass warnWbw=False."
        )
    return kept


def _asks_for_roughness_alone(args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> bool:
    return not args and "x" not in kwargs and bool(kwargs.get("give_Rkern"))


@with_arguments_of(_of_values, _of_formula)
def density(*args: Any, **kwargs: Any) -> DensityFit:
    """Estimate a probability density with a kernel, like R's ``density``.

    Call it as ``density(x, bw, ...)`` or as ``density("~ x", data, bw, ...)``; a bare column
    name works as the formula. The curve is R's, unless outliers or heavy tails make R's bins too
    coarse. Then it is exact, has more points where the mass is, and `DiffersFromRWarning` says so.

    Parameters
    ----------
    x : sequence of float
        The observations. Dates count in days.
    bw : float or {"nrd0", "nrd", "ucv", "bcv", "SJ", "SJ-dpi"}
        The kernel's standard deviation, or the way to choose it.
    adjust : float
        A factor on the bandwidth.
    kernel : str
        "gaussian", "epanechnikov", "rectangular", "triangular", "biweight", "cosine" or
        "optcosine".
    weights : sequence of float, or a column's name, optional
        As in R, they are not normalised, and choosing a bandwidth ignores them.
    window, width : optional
        S's names for the kernel and for its full width.
    give_Rkern : bool
        Return only the integral of the squared kernel.
    subdensity, warnWbw : bool
        Whether to accept weights that do not sum to 1, and to warn that `bw` ignores them.
    n : int, optional
        The number of evenly spaced points. The default is 512, and more if they are needed.
    from_, to : float, optional
        The ends of the curve. The default is `cut` bandwidths beyond the data.
    cut, ext : float
        How many bandwidths the curve reaches beyond the data, and the bins beyond the curve.
    old_coords : bool
        Whether to space the kernel as R did before 4.4.0.
    na_rm : bool
        Whether to drop missing values from `x`.
    method : str, optional
        Another spelling of a named `bw`. R ignores it.
    formula, data, subset, na_action
        As in `knn`.

    Returns
    -------
    DensityFit
        With fields `x`, `y`, `bw` and `n`.

    Examples
    --------
    >>> fit = rl.density("~ eruptions", rl.data("faithful"), method="SJ")
    >>> round(fit.bw, 4), fit.x.size
    (0.14, 512)
    >>> fit.predict([2.0, 3.0]).round(3).tolist()
    [0.493, 0.032]
    """
    if has_formula(args, kwargs):
        return call_form("density", _of_formula, args, kwargs, refuses=("bounds",))
    args = ((),) if _asks_for_roughness_alone(args, kwargs) else args
    return call_form("density", _of_values, args, kwargs, refuses=("bounds",))
