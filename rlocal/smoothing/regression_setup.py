"""From np's arguments to checked data and bandwidths."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.messages import UnsupportedError, counted, listed, shown
from rlocal.bandwidth.regression_cv import Criterion
from rlocal.bandwidth.regression_search import Optimum, search
from rlocal.bandwidth.regressors import RegressionData, Regressor, as_regressors
from rlocal.columns.column import Column
from rlocal.columns.levels import label_text
from rlocal.columns.vectors import as_numbers
from rlocal.formula.frame import ModelFrame, model_frame
from rlocal.smoothing.regression_bandwidths import RegressionBandwidths


def find_bandwidths(
    formula: str,
    data: Any = None,
    regtype: str = "lc",
    bwmethod: str = "cv.ls",
    ckertype: str = "gaussian",
    ukertype: str = "aitchisonaitken",
    okertype: str = "liracine",
    bwtype: str = "fixed",
    nmulti: int | None = None,
    *,
    bws: Any = None,
    bandwidth_compute: bool = True,
    bwscaling: bool = False,
    ckerorder: int = 2,
    subset: Any = None,
    na_action: str = "omit",
) -> RegressionBandwidths:
    """Search for the bandwidths, or check the given ones."""
    regtype = checks.option("regtype", regtype, ("lc", "ll"))
    bwmethod = checks.option("bwmethod", bwmethod, ("cv.ls", "cv.aic"))
    checks.option(
        "ckertype", ckertype, ["gaussian"], ("epanechnikov", "uniform", "truncated gaussian")
    )
    checks.option("ukertype", ukertype, ["aitchisonaitken"], ["liracine"])
    checks.option("okertype", okertype, ["liracine"], ["wangvanryzin"])
    checks.option("bwtype", bwtype, ["fixed"], ("generalized_nn", "adaptive_nn"))
    if checks.flag("bwscaling", bwscaling) or ckerorder != 2:
        raise UnsupportedError(
            f"bwscaling={bwscaling} with ckerorder={ckerorder} is not supported. Leave both out."
        )
    if checks.flag("bandwidth_compute", bandwidth_compute) != (bws is None):
        raise UnsupportedError(
            "Give bws= together with bandwidth_compute=False, or neither: the search takes no "
            "starting values."
        )

    # A product kernel lets every regressor interact with every other already.
    frame = model_frame(formula, data, subset=subset, na_action=na_action, interactions=False)
    regressors, departures = as_regressors(frame.predictors)
    departures += _about_response(frame.response)
    merged = RegressionData(regressors, frame.predictors, frame.response.values)
    if bws is None:
        n_starts = None if nmulti is None else max(checks.whole("nmulti", nmulti, 0), 1)
        bw, start, about_search = _search(frame, merged, regtype, bwmethod, n_starts)
    else:
        bw, start, about_search = _checked(bws, regressors), None, ()
    settings: dict[str, Any] = {"regtype": regtype, "bwmethod": bwmethod, "nmulti": nmulti}
    settings |= {"bws": None if bws is None else bw, "bandwidth_compute": bws is None}
    return RegressionBandwidths(
        *(frame, bw, regtype, bwmethod, merged, start),
        departures=(*departures, *about_search),
        _recipe=partial(find_bandwidths, **frame.arguments, **settings),
    )


def _about_response(response: Column) -> list[str]:
    if not response.is_factor or response.storage == "logical":
        return []
    if len(response.levels) != 2:
        raise ValueError(
            f"The response {response.name!r} has {counted(len(response.levels), 'level')}, so it "
            "has no mean. Give numbers or two levels, or classify with knn() or naive_bayes()."
        )
    return [
        f"np regresses the codes 1 and 2 of the factor {response.name!r}. rlocal estimates the "
        f"probability of its second level, {label_text(response.levels[1])!r}."
    ]


def _search(
    frame: ModelFrame, data: RegressionData, regtype: str, bwmethod: str, n_starts: int | None
) -> Optimum:
    fewest = 2 if bwmethod == "cv.ls" else 5 + data.sites.n_numeric * (regtype == "ll")
    if data.n < fewest:
        raise ValueError(
            f"bwmethod={bwmethod!r} needs at least {fewest} complete rows, and the data has "
            f"{counted(data.n, 'row')}. Give more data, or set the bandwidths with bws=."
        )
    for regressor in data.regressors:
        if regressor.kind == "numeric" and not regressor.unit:
            raise ValueError(
                f"{regressor.name!r} is constant, so no bandwidth can be chosen for it. "
                "Leave it out."
            )
    criterion = Criterion(data, regtype == "ll", bwmethod)
    optimum = search(criterion, n_starts)
    departures = [*optimum.departures, *criterion.departures(data.rates(optimum.bws))]
    departures += [
        f"{column.name!r} has unused levels, which np counts when it fits but not when it chooses "
        "a bandwidth. rlocal counts them in both."
        for column in frame.predictors
        if column.kind == "nominal" and not column.counts.all()
    ]
    return optimum._replace(departures=tuple(departures))


def _checked(bws: Any, regressors: Sequence[Regressor]) -> Floats:
    names = [regressor.name for regressor in regressors]
    if isinstance(bws, RegressionBandwidths):
        same_names = sorted(bws.xnames) == sorted(names)
        bws = dict(zip(bws.xnames, bws.bw, strict=True)) if same_names else bws.bw
    if isinstance(bws, Mapping) or (isinstance(bws, pd.Series) and bws.index.dtype.kind == "O"):
        if sorted(bws.keys()) != sorted(names):
            raise ValueError(f"bws names {listed(bws.keys())}. Name exactly {listed(names)}.")
        bws = [bws[name] for name in names]
    values = as_numbers("bws", bws).copy()
    if values.size != len(names):
        raise ValueError(
            f"bws={shown(bws)} has {counted(values.size, 'value')}. "
            f"Give one for each regressor, in the order {listed(names)}."
        )
    for regressor, bw in zip(regressors, values, strict=True):
        is_numeric = regressor.kind == "numeric"
        if not (1e-150 < bw < 1e150 if is_numeric else 0 <= bw <= regressor.unit * (1 + 1e-6)):
            needed = (
                "a positive, finite number" if is_numeric else f"from 0 to {regressor.unit:.4g}"
            )
            raise ValueError(
                f"bws gives {regressor.name!r} the bandwidth {bw:g}. It must be {needed}."
            )
    return values
