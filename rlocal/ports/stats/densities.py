"""``density``."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from datetime import date
from functools import partial
from typing import Any, TypeAlias, cast, get_overloads, overload

import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.interface import call_form, has_formula, with_forms
from rlocal._support.messages import UnsupportedError, listed, warn_differs
from rlocal.densities.formula_frame import DensityFrame
from rlocal.densities.groups import DensityByGroup, GroupedDensityModel, findings_by_group, in_group
from rlocal.densities.model import KernelDensityModel
from rlocal.frames.columns.column import as_column
from rlocal.frames.columns.tables import as_table, is_table, paired
from rlocal.frames.columns.vectors import (
    as_numbers,
    as_weights,
    named_series,
)
from rlocal.frames.formula.frame import model_frame
from rlocal.frames.frame import ModelFrame
from rlocal.ports.stats.density_curve import CurveLayout, density_curve
from rlocal.ports.stats.density_fit import DensityFit
from rlocal.ports.stats.density_forms import GroupedDensityFit, JointDensityFit
from rlocal.ports.stats.density_options import DensityArguments
from rlocal.ports.stats.density_weights import (
    DROP_THEM,
    finite_rows,
    warn_if_ignored,
    weighted_area,
)

Matrix: TypeAlias = Sequence[Sequence[float]] | pd.DataFrame
Bandwidth: TypeAlias = str | float | Sequence[float] | Floats | Mapping[str, float] | Matrix


@overload
def density(
    formula: str,
    data: Any = None,
    bw: Bandwidth = "nrd0",
    adjust: float = 1,
    kernel: str | Callable[..., Any] = "gaussian",
    weights: Any = None,
    *,
    subset: Any = None,
    na_action: str = "omit",
    window: str | None = None,
    width: Bandwidth | None = None,
    subdensity: bool = False,
    warnWbw: bool = True,
    n: int | None = None,
    from_: float | date | None = None,
    to: float | date | None = None,
    cut: float = 3,
    ext: float = 4,
    old_coords: bool = False,
    na_rm: bool | None = None,
    method: str | None = None,
    bounds: Any = None,
    weighted_bw: bool = False,
) -> DensityFit | JointDensityFit | GroupedDensityFit:
    smoothing: dict[str, Any] = {
        "bw": deepcopy(bw), "adjust": adjust, "kernel": kernel, "window": window,
        "width": deepcopy(width), "n": n, "from_": from_, "to": to, "cut": cut, "ext": ext,
        "old_coords": old_coords, "method": method, "bounds": deepcopy(bounds),
        "weighted_bw": weighted_bw,
    }  # fmt: skip
    if na_rm is not None and not checks.flag("na_rm", na_rm):
        na_action = "fail"
    arguments = DensityArguments(**smoothing)
    frame = DensityFrame.of(
        model_frame(
            formula,
            data,
            subset=subset,
            na_action=na_action,
            has_response=False,
            has_groups=True,
            weights=weights,
        )
    )
    names = _checked_names(frame, arguments.layout)
    area = None
    if weights is not None:
        given = as_numbers("weights", frame.per_row("weights", weights))
        kept = as_weights("weights", given[frame.rows], len(frame))
        is_as_r = len(frame.predictors) == 1 and not weighted_bw
        area = weighted_area(given, kept, subdensity, is_as_r)
        frame = frame.with_weights(kept)
    options = arguments.to_keep(smoothing) | {"subdensity": subdensity, "warnWbw": warnWbw}
    recipe = partial(density, **frame.arguments, weights=frame.kept_weights(weights), **options)
    specification = arguments.specification(names, area)
    fit: DensityFit | JointDensityFit | GroupedDensityFit
    if frame.n_factors:
        grouped = DensityByGroup(specification, frame.n_factors).fit(frame)
        fit = _grouped_result(grouped, arguments, recipe)
    else:
        fit = _result(specification.fit(frame), arguments, recipe)
    warn_if_ignored(fit.groups.values() if isinstance(fit, GroupedDensityFit) else [fit], warnWbw)
    warn_differs(fit.findings)
    return fit


@overload
def density(
    x: Any,
    bw: Bandwidth = "nrd0",
    adjust: float = 1,
    kernel: str | Callable[..., Any] = "gaussian",
    weights: Any = None,
    window: str | None = None,
    width: Bandwidth | None = None,
    give_Rkern: bool = False,
    subdensity: bool = False,
    warnWbw: bool = True,
    n: int | None = None,
    from_: float | date | None = None,
    to: float | date | None = None,
    cut: float = 3,
    ext: float = 4,
    old_coords: bool = False,
    na_rm: bool = False,
    *,
    method: str | None = None,
    bounds: Any = None,
    weighted_bw: bool = False,
) -> DensityFit | Any:  # a table gives a JointDensityFit, and give_Rkern a number
    smoothing: dict[str, Any] = {
        "bw": deepcopy(bw), "adjust": adjust, "kernel": kernel, "window": window,
        "width": deepcopy(width), "n": n, "from_": from_, "to": to, "cut": cut, "ext": ext,
        "old_coords": old_coords, "method": method, "bounds": deepcopy(bounds),
        "weighted_bw": weighted_bw,
    }  # fmt: skip
    arguments = DensityArguments(**smoothing)
    if checks.flag("give_Rkern", give_Rkern):
        return arguments.kernel.roughness
    options: dict[str, Any] = arguments.to_keep(smoothing) | {
        "subdensity": subdensity,
        "warnWbw": warnWbw,
    }
    if is_table(x) and (table := as_table("x", x)).shape[1] > 1:
        if not checks.flag("na_rm", na_rm) and table.isna().any(axis=None):
            raise ValueError(f"{table.isna().any().idxmax()!r} has missing values. {DROP_THEM}")
        return density("~ .", table, weights=weights, **options)
    series = named_series("x", x)
    if weights is not None:
        column = paired("weights", weights, x, len(series)).copy()
        weights = column if isinstance(weights, pd.Series) else column.array
    given = ModelFrame((as_column(str(series.name), series),), series.index)
    frame, findings = finite_rows(given, weights, na_rm, subdensity, is_as_r=not weighted_bw)
    model = arguments.specification([str(series.name)], area=None).fit(frame)
    warn_if_ignored([model], warnWbw)
    recipe = partial(density, x=series, weights=weights, na_rm=na_rm, **options)
    fit = DensityFit.of(model, density_curve(model, arguments.layout), recipe, given, findings)
    warn_differs(fit.findings)
    return fit


@with_forms
def density(*args: Any, **kwargs: Any) -> Any:
    """Estimate a probability density with a kernel, like R's ``density``.

    Call it as ``density(x, bw, ...)`` or as ``density("~ x", data, bw, ...)``; a bare column
    name works as the formula. The curve is R's, unless outliers or heavy tails make R's bins too
    coarse. Then it is exact, has more points where the mass is, and `DiffersFromRWarning` says so.

    ``"~ x | g"`` gives one estimate for each group. ``"~ x + y"``, or a DataFrame as `x`, gives a
    joint estimate, with a bandwidth for each variable or a full bandwidth matrix.

    Parameters
    ----------
    x : sequence of float
        The observations. Dates and durations count in days.
    bw : float, matrix or {"nrd0", "nrd", "ucv", "bcv", "SJ", "SJ-dpi", "Hpi", "Hscv", "Hns"}
        The kernel's standard deviation, or the way to choose it. With d variables, give a number
        for each, in order or by name; a selector's choice for each is widened from the rate
        n^(-1/5) to n^(-1/(d + 4)). A matrix is the *covariance* of a Gaussian kernel, like ``H`` in
        R's ks package. "Hpi", "Hscv" and "Hns" choose one: by plug-in, by smoothed
        cross-validation, or as for normal data.
    adjust : float
        A factor on the bandwidth.
    kernel : str or callable
        "gaussian", "epanechnikov", "rectangular", "triangular", "biweight", "cosine" or
        "optcosine". Or a function that gives non-negative weights for an array of distances from
        0 up, such as ``lambda u: np.exp(-u)``. It is scaled to an area of 1 and the sd `bw`.
    weights : sequence of float, or a column's name, optional
        As in R, they are not normalised, and choosing a bandwidth ignores them. See
        `weighted_bw`.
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
    bounds : (float, float), optional
        Where the variable can lie, with None for an open end. Mass beyond a bound is reflected
        back, and the curve is exact. With several variables, give a pair for each, or a dict by
        name.
    weighted_bw : bool
        Whether `weights` are survey weights that the choice of `bw` should heed. They are then
        divided by their sum. R has no such argument.
    formula, data, subset, na_action
        As in `knn`.

    Returns
    -------
    DensityFit, JointDensityFit or GroupedDensityFit
        With fields `x`, `y`, `bw` and `n`, and methods `predict`, `cdf`, `sample`, `hdr` and, for
        one variable, `quantile` and `hdr_intervals`.

    Notes
    -----
    The estimate is ``f(x) = sum(w_i * K((x - x_i) / bw)) / bw``. The kernel K has sd 1, and each
    weight w_i is 1 / n unless given. Several variables have a product of such kernels, or
    the normal density whose covariance is the bandwidth matrix.

    References
    ----------
    - Parzen, E. (1962). On estimation of a probability density function and mode. *Annals of
      Mathematical Statistics*, 33, 1065-1076.
    - Silverman, B. W. (1986). *Density Estimation*. Chapman and Hall.

    Examples
    --------
    >>> fit = rl.density("~ eruptions", rl.data("faithful"), method="SJ")
    >>> round(fit.bw, 4), fit.x.size
    (0.14, 512)
    >>> fit.predict([2.0, 3.0]).round(3).tolist()
    [0.493, 0.032]
    >>> rl.density("~ Petal.Length | Species", rl.data("iris")).quantile(0.5).round(2)
         setosa  versicolor  virginica
    0.5    1.46        4.31        5.5
    """
    of_formula, of_values = get_overloads(density)
    if has_formula(args, kwargs):
        return call_form("density", of_formula, args, kwargs)
    if kwargs.get("give_Rkern") and not args and "x" not in kwargs:
        args = ((),)  # as in R, the kernel's roughness needs no data
    return call_form("density", of_values, args, kwargs)


def _checked_names(frame: DensityFrame, layout: CurveLayout) -> list[str]:
    """The names of the variables before any bar, if they and the `layout` can be used."""
    columns = frame.predictors[: len(frame.predictors) - frame.n_factors]
    for column in columns:
        if column.is_factor and column.storage != "logical":
            raise TypeError(
                f"{column.name!r} holds labels or text, but numbers are needed. For a curve in "
                f"each group write '~ x | {column.name}', and for a joint distribution use "
                "npudens()."
            )
    names = [column.name for column in columns]
    if len(names) > 1 and (layout.from_ is not None or layout.to is not None or layout.old_coords):
        raise UnsupportedError(
            f"from_, to and old_coords are not supported for several variables ({listed(names)}). "
            "Use predict() on a grid of your own."
        )
    return names


def _result(
    model: KernelDensityModel, arguments: DensityArguments, recipe: Any
) -> DensityFit | JointDensityFit:
    if len(model.samples) > 1:
        return JointDensityFit.extending(model, _layout=arguments.layout, recipe=recipe)
    return DensityFit.of(model, density_curve(model, arguments.layout), recipe)


def _grouped_result(
    grouped: GroupedDensityModel, arguments: DensityArguments, recipe: "partial[Any]"
) -> GroupedDensityFit:
    fits: dict[Any, KernelDensityModel] = {}
    for label, model in grouped.items():
        of_group = partial(_one_group, label, **recipe.keywords)
        with in_group(grouped.grouping, label):
            fits[label] = _result(model, arguments, of_group)
    return GroupedDensityFit(
        grouped.frame,
        grouped.grouping,
        fits,
        specification=grouped.specification,
        findings=findings_by_group(fits),
        recipe=recipe,
    )


def _one_group(label: Any, **arguments: Any) -> Any:
    return cast(GroupedDensityFit, density(**arguments))[label]
