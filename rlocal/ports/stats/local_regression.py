"""``loess``, ``loess.smooth`` and ``scatter.smooth``."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal._support.findings import Findings
from rlocal._support.interface import check_keywords, public
from rlocal._support.messages import UnsupportedError, warn, warn_differs
from rlocal.frames.columns.vectors import as_numbers, numeric
from rlocal.frames.formula.frame import model_frame
from rlocal.frames.rows import Rows
from rlocal.plots.effects import chosen_predictors
from rlocal.ports.smooth_curve import finite_pairs, two_variables
from rlocal.ports.stats.loess_fit import LoessCurve, LoessFit
from rlocal.regression.loess_smoother import Loess, LoessModel

_MOST_PREDICTORS = 4
_CONTROLS = {
    "surface": "interpolate",
    "statistics": "approximate",
    "trace_hat": "exact",
    "cell": 0.2,
    "iterations": 4,
}
_EMPTY = (
    "Ties, or weights of 0, leave some neighbourhoods without a row that has weight. R's fit "
    "there is 0 or NaN. rlocal takes the mean of the nearest rows. A larger span avoids that."
)


@public(refuses=("iterTrace",))
def loess(
    formula: str,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    model: bool = False,
    span: float = 0.75,
    enp_target: None = None,
    degree: int = 2,
    parametric: Any = False,
    drop_square: Any = False,
    normalize: bool = True,
    family: str = "gaussian",
    method: str = "loess",
    control: Mapping[str, Any] | None = None,
    **controls: Any,
) -> LoessFit:
    """Cleveland's local regression, like R's ``loess``.

    The fit at a point is that of a polynomial, by least squares on the nearest ``span * n`` rows.
    A row's weight is (1 - u³)³, where u is its distance over that of the farthest of them.

    Parameters
    ----------
    formula, data, subset, na_action
        As in `knn`, with one to four numeric predictors.
    weights : sequence of float, or a column's name, optional
    model : bool
        Accepted for R's sake: the fit always keeps its data.
    span : float
        The proportion of the rows in each local fit. Above 1, all rows count, ever more equally.
    degree : {0, 1, 2}
    parametric, drop_square : list of str, or one bool for each predictor
        The predictors to fit globally, and those whose square to leave out.
    normalize : bool
        Whether to put several predictors on a common scale.
    family : {"gaussian", "symmetric"}
        "symmetric" gives outliers less weight.
    enp_target, method
        Only R's defaults.
    control, **controls
        The arguments of R's ``loess.control``, in a dict or by name: `surface`, `statistics`,
        `trace_hat`, `cell` and `iterations`.

    Returns
    -------
    LoessFit
        With ``predict(newdata, se=True)``, and fields `enp` and `s`.

    References
    ----------
    Cleveland, W. S., Grosse, E. and Shyu, W. M. (1992). Local regression models. Chapter 8 of
    *Statistical Models in S*. Wadsworth & Brooks/Cole.

    Examples
    --------
    >>> fit = rl.loess("accel ~ times", rl.data("mcycle"), span=0.3)
    >>> fit.predict({"times": [20]}, se=True).round(1)
         fit  se_fit
    0 -111.2     6.9
    """
    checks.refuse(enp_target=enp_target)
    checks.option("method", method, ["loess"], ["model.frame"])
    checks.flag("model", model)
    given_controls = {k.replace(".", "_"): v for k, v in {**(control or {}), **controls}.items()}
    check_keywords("loess", given_controls, _CONTROLS)
    frame = model_frame(formula, data, subset=subset, na_action=na_action, interactions=False)
    for column in (frame.response, *frame.predictors):
        numeric(column)
    if (p := len(frame.predictors)) > _MOST_PREDICTORS:
        raise ValueError(
            f"{frame.formula!r} has {p} predictors, and loess takes 1 to 4. Use npreg()."
        )
    specification = replace(
        _specification(span, degree, family, given_controls),
        parametric=_positions("parametric", parametric, frame),
        drop_square=_positions("drop_square", drop_square, frame),
        normalize=checks.flag("normalize", normalize),
    )
    if weights is not None:
        kept = as_numbers("weights", frame.per_row("weights", weights))[frame.rows]
        is_direct = specification.surface == "direct"
        if specification.family == "symmetric" and is_direct and (kept != 1).any():
            raise UnsupportedError(
                "weights= is not supported with both family='symmetric' and surface='direct'. "
                "Leave one out."
            )
        frame = frame.with_weights(kept)
    if len(set(specification.parametric)) == p:
        raise ValueError("parametric names every predictor. Leave one local, or use lm().")
    fit = specification.fit(frame)
    findings = _warned_of(fit)
    recipe = partial(
        loess,
        **frame.arguments,
        weights=deepcopy(weights),
        span=span,
        degree=degree,
        parametric=deepcopy(parametric),
        drop_square=deepcopy(drop_square),
        normalize=normalize,
        family=family,
        **given_controls,
    )
    parts = fit.units, fit.first, fit.last, fit.robustness
    return LoessFit(frame, *parts, specification=specification, findings=findings, recipe=recipe)


@public()
def loess_smooth(
    x: Any,
    y: Any,
    span: float = 2 / 3,
    degree: int = 1,
    family: str = "symmetric",
    evaluation: int = 50,
    **controls: Any,
) -> LoessCurve:
    """A robust loess curve on a grid, like R's ``loess.smooth``.

    Parameters
    ----------
    x, y : sequence of float
        The data. Rows with a missing or infinite value are dropped, with a warning.
    span, degree, family, **controls
        As in `loess`.
    evaluation : int
        The number of evenly spaced points.

    Returns
    -------
    SmoothCurve
        With fields `x` and `y`.

    Examples
    --------
    >>> cars = rl.data("cars")
    >>> rl.loess_smooth(cars["speed"], cars["dist"], evaluation=3).y.round(2).tolist()
    [4.96, 34.84, 84.37]
    """
    check_keywords("loess_smooth", controls, _CONTROLS)
    specification = _specification(span, degree, family, controls)
    frame, given = finite_pairs(x, y)
    fit, values = specification.fit(frame), frame.single_predictor()
    points = np.linspace(values.min(), values.max(), checks.whole("evaluation", evaluation))
    settings: dict[str, Any] = {"span": span, "degree": degree, "family": family}
    return LoessCurve(
        frame,
        *(fit.units, fit.first, fit.last, fit.robustness),
        specification=specification,
        x=points,
        y=fit.last.at(points[:, None] / fit.units),
        title="Loess",
        settings={name.title(): value for name, value in settings.items()},
        findings=_warned_of(fit),
        recipe=partial(loess_smooth, **given, **settings, evaluation=evaluation, **controls),
    )


@public(refuses=("lpars",))
def scatter_smooth(
    x: Any,
    y: Any = None,
    span: float = 2 / 3,
    degree: int = 1,
    family: str = "symmetric",
    xlab: str | None = None,
    ylab: str | None = None,
    ylim: Any = None,
    evaluation: int = 50,
    *,
    ax: Any = None,
    **style: Any,
) -> Any:
    """Draw the data with the curve of `loess_smooth`, like R's ``scatter.smooth``.

    Parameters
    ----------
    x, y : sequence of float
        Without `y`, `x` is a table with two columns, or else is taken against 1, 2 and so on.
    span, degree, family, evaluation
        As in `loess_smooth`.
    xlab, ylab, ylim
        The axes' labels, and the ends of the vertical one.
    ax : Axes, optional
    **style
        For the curve.

    Returns
    -------
    Axes

    Examples
    --------
    >>> rl.scatter_smooth(rl.data("cars")).get_ylabel()
    'dist'
    """
    curve = loess_smooth(*two_variables(x, y), span, degree, family, evaluation)
    ax = curve.plot(ax, **{"bands": False, **style})
    given = {"xlabel": xlab, "ylabel": ylab, "ylim": ylim}
    ax.set(**{name: value for name, value in given.items() if value is not None})
    return ax


def _specification(span: Any, degree: Any, family: Any, given: Mapping[str, Any]) -> Loess:
    controls = {**_CONTROLS, **given}
    return Loess(
        span=float(checks.positive("span", span)),
        degree=checks.whole("degree", degree, 0, 2),
        family=checks.option("family", family, ("gaussian", "symmetric")),
        surface=checks.option("surface", controls["surface"], ("interpolate", "direct")),
        statistics=checks.option("statistics", controls["statistics"], ("approximate", "exact")),
        trace_hat=checks.option("trace_hat", controls["trace_hat"], ("exact", "approximate")),
        cell=checks.positive("cell", controls["cell"]),
        iterations=checks.whole("iterations", controls["iterations"]) - 1,  # R counts the first fit
    )


def _warned_of(fit: LoessModel) -> Findings:
    """Warn of any neighbourhoods that are too small, and say how the fit departs from R's."""
    fits = fit.first.fits, fit.last.fits
    findings = (_EMPTY,) if any(each.is_flat.any() for each in fits) else ()
    warn_differs(findings)
    if any((each.is_singular & ~each.is_flat).any() for each in fits):
        warn(
            f"Some neighbourhoods have too few distinct points for "
            f"degree={fit.specification.degree}, so as in R a pseudoinverse is used there. A "
            "larger span or a lower degree avoids that."
        )
    return findings


def _positions(name: str, given: Any, rows: Rows) -> tuple[int, ...]:
    """Those of the predictors that an argument picks, by name or with a flag for each."""
    values, p = np.ravel(given).tolist(), len(rows.predictors)
    if values and isinstance(values[0], str):
        return tuple(chosen_predictors(rows, values))
    if len(values) not in (1, p):
        raise UnsupportedError(
            f"{name} has {len(values)} values. Name the predictors, or give {p} of True or False."
        )
    return tuple(j for j, value in enumerate((values * p)[:p]) if checks.flag(name, value))
