"""The steps that np's conditional estimators and distribution functions share."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypedDict, TypeVar, cast

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.messages import UnsupportedError, shown, warn_differs
from rlocal.bandwidths.conditional_cv import ConditionalCrossValidation
from rlocal.bandwidths.distribution_cv import DistributionCrossValidation, DistributionReference
from rlocal.bandwidths.product_selectors import NormalReference
from rlocal.bandwidths.variable_kernels import KernelTypes
from rlocal.densities.conditional_frames import joined
from rlocal.densities.conditional_models import Conditional, ConditionalModel, Distribution
from rlocal.frames.columns.tables import as_table, is_table, paired
from rlocal.frames.formula.frame import FormulaFrame, as_formula_and_data, model_frame
from rlocal.ports.np import arguments, departures
from rlocal.ports.np.bandwidths import Bandwidths
from rlocal.ports.np.conditional_bandwidths import ConditionalBandwidths, DistributionBandwidths
from rlocal.ports.np.conditional_fits import NpFit, about_far_rows
from rlocal.ports.np.forms import Form

Fit = TypeVar("Fit", bound=NpFit)
Chosen = TypeVar("Chosen", ConditionalBandwidths, DistributionBandwidths)

ACCEPTED = ("eydat",)
_MOST_FOR_FULL_INTEGRAL = 2000
_FALLING_DISTRIBUTION = (
    "np sums Wang and van Ryzin's kernel wrongly above its centre, so that its distribution "
    "function can fall. rlocal uses the right sum."
)


class SearchOptions(TypedDict, total=False):
    """The keywords that a fit passes on to its bandwidth function, which has the defaults."""

    bwmethod: str
    bwtype: str
    nmulti: int | None
    bandwidth_compute: bool | None
    bwscaling: bool
    tol: float | None
    ftol: float | None
    subset: Any
    na_action: str


class TwoSidedOptions(SearchOptions, total=False):
    """With kernels for the regressors and for the responses."""

    cxkertype: str
    cykertype: str
    uxkertype: str
    oxkertype: str
    oykertype: str
    cxkerorder: int
    cykerorder: int


class GridOptions(TypedDict, total=False):
    """Where a distribution function's criterion is taken."""

    do_full_integral: bool
    ngrid: int


def read_kernels(side: str, given: Mapping[str, Any]) -> KernelTypes:
    """The kernels of the side "x" or "y", or of all the variables if it is empty."""
    continuous, unordered, ordered = (f"{kind}{side}kertype" for kind in "cuo")
    if (order := given[f"c{side}kerorder"]) != 2 and side:
        raise UnsupportedError(f"c{side}kerorder={shown(order)} is not supported. Leave it out.")
    refused = ("uniform", "truncated gaussian")
    nominal = ("aitchisonaitken", "liracine")
    types = ("fixed", "generalized_nn", "adaptive_nn")
    allowed = types[:1] if side else types
    kernels = KernelTypes(
        checks.option(continuous, given[continuous], ("gaussian", "epanechnikov"), refused),
        checks.option(unordered, given.get(unordered, nominal[0]), nominal),
        checks.option(ordered, given[ordered], ("liracine", "wangvanryzin")),
        checks.option("bwtype", given["bwtype"], allowed, types[len(allowed) :]),
    )
    return arguments.with_order(kernels, order)


def choose(
    function: Form,
    result: type[Chosen],
    formula: str,
    data: Any,
    bws: Any,
    *,
    bandwidth_compute: Any,
    subset: Any,
    na_action: str,
    **settings: Any,
) -> Chosen:
    """The `result` of a bandwidth `function`, whose `settings` have a grid for a distribution."""
    if isinstance(bws, Bandwidths):
        check_chosen_by(function, bws)
    is_conditional, is_density = result is ConditionalBandwidths, "ngrid" not in settings
    kernels = [read_kernels(side, settings) for side in ("xy" if is_conditional else ["", ""])]
    bwscaling, bwtype = settings["bwscaling"], kernels[0].bwtype
    is_given = arguments.are_given(bws, bandwidth_compute, bwscaling, bwtype)
    if bwscaling and is_conditional:
        raise UnsupportedError(
            f"bwscaling=True is not supported in {function.__name__}(). Leave it out: the field "
            "sfactor has the scale factors."
        )
    arguments.check_tolerances(tol=settings["tol"], ftol=settings["ftol"])
    validation = "cv.ml" if is_density else "cv.ls" if is_conditional else "cv.cdf"
    methods = (validation, "normal-reference")
    method = checks.option("bwmethod", settings["bwmethod"], methods, ["cv.ls"] * is_density)
    if method == "normal-reference" and bwtype != "fixed" and not is_given:
        raise UnsupportedError(
            f"bwmethod='normal-reference' gives no number of neighbours for bwtype={bwtype!r}. "
            "Leave out one of them."
        )
    frame = model_frame(
        formula,
        data,
        subset=subset,
        na_action=na_action,
        has_response=is_conditional,
        interactions=False,
    )
    n_grid = None if is_density else _read_grid(settings, len(frame))
    given = _by_name(bws, frame) if isinstance(bws, ConditionalBandwidths) else bws
    variables = cast(FormulaFrame, joined(frame))
    n_starts = arguments.read_starts(settings["nmulti"], None if is_given else given, variables)
    selector: Any
    if is_given:
        selector = arguments.read_bws(given, variables, bwscaling)
    elif method == "normal-reference":
        selector = NormalReference() if is_density else DistributionReference()
    elif is_density:
        selector = ConditionalCrossValidation(method, n_starts)
    else:
        selector = DistributionCrossValidation(method, n_starts, n_grid)
    model = (Conditional if is_density else Distribution)(kernels[0], kernels[1], selector).fit(
        frame
    )

    findings = model.findings
    responses = model.estimator.data.kernels[: model.estimator.data.n_responses]
    if not is_density and any(each.kind == "ordered" and each.polynomial for each in responses):
        findings += (_FALLING_DISTRIBUTION,)
    if isinstance(selector, ConditionalCrossValidation):
        findings += departures.about_unused_levels(model.frame)
    if is_given and isinstance(bws, result) and _has_same_rows(bws.model, model):
        # They were chosen from these rows, so cross-validation must choose them again.
        chosen_by = replace(model.specification, bandwidth=bws.model.specification.bandwidth)
        model = replace(model, specification=chosen_by, selection=bws.model.selection)
    stored = arguments.stored_bandwidths(selector)
    recipe = partial(function, **frame.arguments, **settings, **stored)
    printed = "cv.ls" if method == "cv.cdf" else method
    return result(model, printed, n_grid, findings=findings, recipe=recipe)


def _read_grid(settings: Mapping[str, Any], n: int) -> int | None:
    n_grid = checks.whole("ngrid", settings["ngrid"], 2, _MOST_FOR_FULL_INTEGRAL)
    if not checks.flag("do_full_integral", settings["do_full_integral"]):
        return n_grid
    if n > _MOST_FOR_FULL_INTEGRAL:
        raise ValueError(
            f"do_full_integral=True takes at most {_MOST_FOR_FULL_INTEGRAL} rows, and there are "
            f"{n}. Leave it out, and raise ngrid= if need be."
        )
    return None


def _by_name(bws: ConditionalBandwidths, frame: FormulaFrame) -> Any:
    named = dict(zip(bws.ynames + bws.xnames, bws.bw, strict=True))
    names = {column.name for column in (*frame.responses, *frame.predictors)}
    return named if named.keys() == names else bws.bw


def _has_same_rows(one: ConditionalModel, other: ConditionalModel) -> bool:
    return np.array_equal(one.frame.matrix(), other.frame.matrix())


def check_chosen_by(function: Form, bws: Bandwidths) -> None:
    """Reject a density's bandwidths for a distribution, or the reverse."""
    if bws.recipe.func is not function:
        raise TypeError(
            f"bws came from {bws.recipe.func.__name__}(). Give a result of {function.__name__}(), "
            "or a formula with the numbers bws.bw."
        )


def choose_for_fit(form: Form, formula: str, data: Any, bws: Any, options: Any) -> Any:
    """Run the formula `form` of a bandwidth function, which searches only if there is no `bws`."""
    return form(formula, data, bws=bws, **arguments.of_fit(bws, options))


def evaluate(
    function: Form,
    kind: type[Fit],
    bws: Bandwidths,
    model: ConditionalModel,
    newdata: Any,
    is_new: bool,
    **own: Any,
) -> Fit:
    """The fit at `newdata`. Bandwidths that are not new have given their warning already."""
    errors = checks.option("errors", own.get("errors", "robust"), ("robust", "asymptotic"))
    rows = None if newdata is None else model.rows_of(newdata)
    far = () if rows is None else about_far_rows(model, rows)
    warn_differs(bws.findings + far if is_new else far)
    kept = arguments.private_copy(newdata, cast(FormulaFrame, model.frame))
    return kind(
        model.frame,
        model.estimator,
        model.selection,
        bws,
        None if rows is None else rows.select(np.arange(len(rows))),
        errors,
        specification=model.specification,
        findings=bws.findings + far,
        recipe=partial(function, **arguments.fit_arguments(bws, is_new), **own, newdata=kept),
    )


def formula_of_arrays(x_name: str, x: Any, y_name: str, y: Any) -> tuple[str, pd.DataFrame]:
    """Regressors and one or more responses, as the arguments of a formula form."""
    if not is_table(y) and np.ndim(y) < 2:
        return as_formula_and_data(x_name, x, y_name, y)
    table, responses, names = as_table(x_name, x), as_table(y_name, y), []
    for _, values in responses.items():
        is_plain = isinstance(y, pd.DataFrame) and isinstance(x, pd.DataFrame | pd.Series)
        formula, table = as_formula_and_data(
            x_name, table, y_name, values if is_plain else values.reset_index(drop=True)
        )
        names.append(formula.removesuffix(" ~ ."))
    return f"{names[0] if len(names) == 1 else 'cbind(' + ', '.join(names) + ')'} ~ .", table


def both_sides(model: ConditionalModel, exdat: Any, eydat: Any, newdata: Any) -> Any:
    """The evaluation rows as one table."""
    if exdat is None and eydat is None:
        return newdata
    if exdat is None or eydat is None or newdata is not None:
        raise ValueError(
            "Give both exdat= and eydat=, or else newdata= with the responses and the regressors."
        )
    blueprint = cast(FormulaFrame, model.regression_frame).blueprint
    names = list(dict.fromkeys(name for v in blueprint.parsed.responses for name in v.columns))
    table = as_table("exdat", blueprint.with_names(exdat))
    unnamed = [f"V{j + 1}" for j in range(table.shape[1])]
    if list(blueprint.needed) == unnamed and not {*unnamed} & {*table.columns}:
        table = table.set_axis(unnamed, axis=1)  # the fit had no names to go by
    given = as_table("eydat", eydat)
    if given.shape[1] != len(names):
        raise ValueError(f"eydat has shape {given.shape}. Give a column for each of {names}.")
    given = given[names] if {*names} == {*given.columns} else given
    columns = (paired("eydat", values.array, None, len(table)).array for _, values in given.items())
    return table.assign(**dict(zip(names, columns, strict=True)))
