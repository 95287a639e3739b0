"""``smooth.spline`` and ``supsmu``, as R's stats package has them."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal._support.interface import check_keywords, public
from rlocal._support.messages import UnsupportedError, shown, warn, warn_differs
from rlocal.ports.smooth_curve import finite_pairs, frame_of_pairs, two_variables, weighted
from rlocal.ports.stats.spline_departures import reconciled
from rlocal.ports.stats.spline_fit import SmoothSpline, SuperCurve
from rlocal.regression.smoothing_spline import Spline
from rlocal.regression.spline_model import MATERIAL_DF, USUAL_SPAR, USUAL_SPARS, SmoothingSpline
from rlocal.regression.super_smoother import SuperSmoother

_MOST_SPAR = 10
_MOST_LAMBDA = 1e100


@public(refuses=("keep_data", "keep_stuff"))
def smooth_spline(
    x: Any,
    y: Any = None,
    w: Any = None,
    df: float | None = None,
    spar: float | None = None,
    lambda_: float | None = None,
    cv: bool | None = False,
    all_knots: bool = False,
    nknots: int | None = None,
    *,
    df_offset: float = 0,
    penalty: float = 1,
    control_spar: Mapping[str, Any] | None = None,
    tol: float | None = None,
) -> SmoothSpline:
    """A cubic smoothing spline, like R's ``smooth.spline``.

    The fit f minimises sum(w (y - f(x))²) + lambda times the integral of f''².

    Parameters
    ----------
    x, y : sequence of float
        The data, none missing, with at least four distinct `x`. Without `y`, `x` is a table with
        two columns, or else is taken against 1, 2 and so on.
    w : sequence of float, optional
        A weight for each row.
    df : float, optional
        The degrees of freedom to aim for, from 2 for a line to the number of distinct `x`.
    spar : float, optional
        The smoothness on a scale that is usually from 0 to 1. It overrides `df`.
    lambda_ : float, optional
        The penalty's weight, for `x` mapped onto [0, 1]. It overrides `df`.
    cv : bool or None
        Without any of those three, whether to choose by leave-one-out and not by generalised
        cross-validation. None, which is R's NA, needs `spar` or `lambda_`.
    all_knots : bool
        Whether each distinct `x` is a knot. By default that is so for up to 49 of them.
    nknots : int, optional
        Otherwise, the number of knots.
    df_offset, penalty : float
        Generalised cross-validation charges ``df_offset + penalty * df`` degrees of freedom.
    control_spar : dict, optional
        The `low` and `high` ends of the search for `spar`, and its `tol`. `trace` has no effect.
    tol : float, optional
        Values of `x` this close are tied. The default is a millionth of the interquartile range.

    Returns
    -------
    SmoothSpline
        With fields `x`, `y`, `df`, `spar`, `lambda_`, `lev` and `cv_crit`. `predict` also gives
        derivatives and standard errors.

    References
    ----------
    Craven, P. and Wahba, G. (1979). Smoothing noisy data with spline functions. *Numerische
    Mathematik*, 31, 377-403.

    Examples
    --------
    >>> cars = rl.data("cars")
    >>> fit = rl.smooth_spline(cars["speed"], cars["dist"])
    >>> round(fit.df, 3)
    2.635
    >>> fit.predict([10, 20], deriv=1).round(2).tolist()
    [3.49, 4.43]
    """
    if spar is not None and lambda_ is not None:
        raise ValueError(
            f"spar={shown(spar)} and lambda_={shown(lambda_)} both set the penalty. Give one."
        )
    if df is not None and checks.number("df", df) <= 1:
        raise ValueError(f"df={shown(df)} cannot be used. Give 2 for a line, or more for a curve.")
    if spar is not None and abs(checks.number("spar", spar)) > _MOST_SPAR:
        raise ValueError(f"spar={shown(spar)} cannot be used. Give a number from about 0 to 1.5.")
    if (
        lambda_ is not None
        and not 1 / _MOST_LAMBDA < checks.positive("lambda_", lambda_) < _MOST_LAMBDA
    ):
        raise ValueError(f"lambda_={shown(lambda_)} cannot be used. Give 1e-100 to 1e100.")
    if (is_unscored := cv is None or cv is np.nan) and spar is None and lambda_ is None:
        raise ValueError("cv=None leaves no way to choose the penalty. Give spar or lambda_.")
    if callable(nknots):
        raise UnsupportedError("nknots as a function is not supported. Give the number of knots.")
    if np.ndim(all_knots):
        raise UnsupportedError("all_knots as a vector is not supported. Give True, or nknots.")
    n_knots = None if nknots is None else checks.whole("nknots", nknots, 2)
    specification = SmoothingSpline(
        df=float(df) if df is not None and spar is None and lambda_ is None else None,
        spar=None if spar is None else float(spar),
        lambda_=None if lambda_ is None else float(lambda_),
        leaves_one_out=not is_unscored and checks.flag("cv", cv),
        n_knots=math.inf if checks.flag("all_knots", all_knots) else n_knots,
        df_offset=checks.number("df_offset", df_offset),
        penalty=checks.number("penalty", penalty, 0),
        tolerance=None if tol is None else checks.positive("tol", tol),
        **_search_settings(control_spar or {}),
    )
    frame, given = frame_of_pairs(*two_variables(x, y))
    frame = weighted(frame, "w", w, x)
    search, findings = reconciled(specification.fit(frame))
    spline = search.spline
    warn_differs(findings)
    _warn_of_doubts(specification, spline)
    settings: dict[str, Any] = {
        "df": df,
        "spar": spar,
        "lambda_": lambda_,
        "cv": cv,
        "all_knots": all_knots,
        "control_spar": control_spar and dict(control_spar),
    }
    settings |= {"nknots": nknots, "df_offset": df_offset, "penalty": penalty, "tol": tol}
    points = spline.problem.points
    return SmoothSpline(
        frame,
        search,
        specification=specification,
        x=points.x,
        y=spline.problem.level + (points.y - spline.residuals),
        title="Smoothing spline",
        settings={"Knots": spline.problem.knots.size},
        findings=findings,
        recipe=partial(smooth_spline, **given, w=frame.weights, **settings),
    )


@public(refuses=("trace",))
def supsmu(
    x: Any,
    y: Any,
    wt: Any = None,
    span: float | str = "cv",
    periodic: bool = False,
    bass: float = 0,
) -> SuperCurve:
    """Friedman's super smoother, like R's ``supsmu``.

    The fit at a point is that of a line through its neighbours in rank. Cross-validation chooses
    their number at each point, from 5% to 50% of the rows.

    Parameters
    ----------
    x, y : sequence of float
        The data. As in R, rows with a missing or infinite value are dropped, with a warning.
    wt : sequence of float, optional
        A weight for each row.
    span : float or "cv"
        A fixed proportion of the rows for each line. That is better for fewer than about 40 rows,
        or for dependent ones.
    periodic : bool
        Whether `x` lies in [0, 1] and has period 1.
    bass : float
        From 0 to 10, for ever smoother curves.

    Returns
    -------
    SuperCurve
        With fields `x`, the distinct values in order, and `y`. `predict` interpolates between them,
        and is level beyond them.

    References
    ----------
    Friedman, J. H. (1984). *A variable span smoother*. Report 5, Laboratory for Computational
    Statistics, Stanford University.

    Examples
    --------
    >>> mcycle = rl.data("mcycle")
    >>> rl.supsmu(mcycle["times"], mcycle["accel"]).predict([20, 30]).round(1).tolist()
    [-106.0, 10.9]
    """
    is_chosen = isinstance(span, str) and checks.option("span", span, ["cv"])
    if not is_chosen and checks.number("span", span, 0) > 1:
        raise ValueError(f'span={shown(span)} cannot be used. Give a proportion up to 1, or "cv".')
    if checks.number("bass", bass, 0) > 10:
        raise ValueError(f"bass={shown(bass)} cannot be used. Give a number from 0 to 10.")
    specification = SuperSmoother(
        None if is_chosen else float(span) or None, checks.flag("periodic", periodic), float(bass)
    )
    frame, given = finite_pairs(x, y, wt)
    values = frame.single_predictor()
    if periodic and (outside := values[(values < 0) | (values > 1)]).size:
        raise ValueError(
            f"x contains {outside[0]:g}, but periodic=True needs it in [0, 1]. Give x / period % 1."
        )
    fit = specification.fit(frame)
    warn_differs(fit.findings)
    return SuperCurve(
        frame,
        fit.points,
        fit.heights,
        specification=specification,
        x=fit.points,
        y=fit.heights,
        title="Super smoother",
        settings={"Span": specification.span or "cross-validated at each point", "Bass": bass},
        findings=fit.findings,
        recipe=partial(supsmu, **given, span=span, periodic=periodic, bass=bass),
    )


def _search_settings(control: Any) -> dict[str, Any]:
    if not isinstance(control, Mapping):
        raise TypeError(f"control_spar={shown(control)} cannot be used. Give a dict.")
    defaults = {"low": -USUAL_SPAR, "high": USUAL_SPAR, "tol": 1e-4, "trace": False}
    for name in ("eps", "maxit"):
        if name in control:
            raise UnsupportedError(f"control_spar's {name!r} is not supported. Leave it out.")
    check_keywords("control_spar", control, defaults)
    given = defaults | dict(control)
    low, high = (checks.number(end, given[end]) for end in ("low", "high"))
    if not -_MOST_SPAR <= low < high <= _MOST_SPAR:
        raise ValueError(
            f"control_spar has low={low:g} and high={high:g}. Give a range within -10 to 10."
        )
    spars = None if (low, high) == USUAL_SPARS else (low, high)
    return {"spars": spars, "precision": checks.positive("tol", given["tol"])}


def _warn_of_doubts(specification: SmoothingSpline, spline: Spline) -> None:
    problem = spline.problem
    if (df := specification.df) is not None and spline.df < df - MATERIAL_DF:
        warn(
            f"df={df:g} is out of reach of these {problem.knots.size} knots and weights, and the "
            f"fit has {spline.df:.4g}. Give a smaller df, or all_knots=True."
        )
    if specification.leaves_one_out and problem.points.x.size < problem.row_weights.size:
        warn("x has ties, which cv=True leaves out together. cv=False suits tied data better.")
