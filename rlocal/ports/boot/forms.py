"""``boot``, in its four forms."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any, get_overloads, overload

import numpy as np

from rlocal._support import checks
from rlocal._support.frozen import PortablePartial
from rlocal._support.interface import FOR_COUNTS, call_form, with_forms
from rlocal._support.messages import UnsupportedError, counted, listed, shown, warn
from rlocal._support.user_functions import pinned
from rlocal.frames.clusters import Clusters
from rlocal.frames.formula.design import linear_frame
from rlocal.frames.frame import ModelFrame
from rlocal.frames.time_order import check_time_order, other_columns
from rlocal.models.model import Model
from rlocal.models.result import Result
from rlocal.ports.boot import sampling
from rlocal.ports.boot.arguments import bound_statistic, workers
from rlocal.ports.boot.built_in import Cases, about_weights, built_in
from rlocal.ports.boot.failures import reported
from rlocal.ports.boot.results import Bootstrap
from rlocal.ports.boot.sampling import ModelSampling
from rlocal.random.stream import stream_for
from rlocal.regression.linear import LinearFit
from rlocal.resampling import regressions, statsmodels_fits
from rlocal.resampling.bootstrap import bootstrap
from rlocal.resampling.cluster_labels import keeping_copies_apart
from rlocal.resampling.fitted_errors import bootstrap_model
from rlocal.resampling.of_models import Plan, of_rlocal_fit, of_statsmodels_fit
from rlocal.resampling.running import replicate_count
from rlocal.resampling.schemes import Scheme, Simulation
from rlocal.resampling.statistic import Statistic
from rlocal.resampling.statsmodels_fits import is_statsmodels_fit
from rlocal.resampling.strata import Strata
from rlocal.resampling.user_statistic.user_data import private_data
from rlocal.resampling.user_statistic.user_function import UserFunction

_OF_DATA = ("ordinary", "balanced", "permutation", "parametric")
_WRONG_WEIGHTS = (
    "With stype='w' and unequal strata, R divides the frequencies by the wrong strata's sizes. "
    "rlocal's weights sum to 1 in each stratum."
)


@overload
def boot(
    data: Any,
    statistic: Callable[..., Any] | str,
    R: int,
    sim: str = "ordinary",
    stype: str = "i",
    strata: Any = None,
    L: None = None,
    m: Any = 0,
    weights: Any = None,
    ran_gen: Callable[[Any, Any], Any] | None = None,
    mle: Any = None,
    simple: bool = False,
    *,
    cluster: Any = None,
    parallel: str = "no",
    ncpus: int = 1,
    n_jobs: int = 1,
    seed: int | None = None,
    **extra: Any,
) -> Bootstrap:
    sim = checks.option("sim", sim, (*_OF_DATA, *sampling.OF_ERRORS), ["antithetic"])
    if sim in sampling.OF_ERRORS:
        raise ValueError(
            f"sim={sim!r} needs a regression's residuals. Give boot() a formula or a fit."
        )
    is_parametric = sim == "parametric"
    if not isinstance(statistic, str):
        n_given = 1 if is_parametric else 3 if np.any(m) else 2
        given = {"strata": strata, "L": L, "m": m, "weights": weights, "simple": simple}
        given |= {"parallel": parallel, "ncpus": ncpus, "n_jobs": n_jobs, "seed": seed}
        given |= {"cluster": cluster}
        function = bound_statistic(statistic, extra, n_given, get_overloads(boot)[0], given)
    checks.refuse(L=L)
    if weights is not None and not isinstance(statistic, str):
        raise UnsupportedError(
            "R's importance weights= are not supported. Only a built-in statistic, such as "
            f"'mean', takes case or survey weights.{FOR_COUNTS}"
        )
    stype = checks.option("stype", stype, ("i", "f", "w"))
    copy = private_data("data", data, resamples_rows=not is_parametric)
    cases = None if weights is None else Cases.of(weights, data, len(copy))
    rows = None if cases is None else cases.rows
    groups = Strata.of(strata, data, len(copy), rows)
    n_jobs = workers(n_jobs, parallel, ncpus)
    further = sampling.further_rows(m, groups, sim)
    simple = checks.flag("simple", simple)
    if simple and (sim != "ordinary" or stype != "i" or further):
        warn("As in R, simple=True is ignored: it is for sim='ordinary', stype='i' and m=0.")
        simple = False
    if ran_gen is not None and not is_parametric:
        raise ValueError(
            f"ran_gen is given, but sim={sim!r} does not use it. Pass sim='parametric'."
        )
    if isinstance(statistic, str) and (is_parametric or further):
        raise ValueError(
            f"statistic={statistic!r} is for resampled rows, without m. Give a function."
        )
    if isinstance(statistic, str) and sim == "permutation":
        raise ValueError(sampling.WHOLE_ROWS_PERMUTED)
    clusters = None
    if cluster is not None:
        sampling.check_takes_clusters(sim, further)
        clusters = (
            Clusters.of(cluster, data, len(copy))
            if cases is None
            else cases.clusters(cluster, data, len(copy))
        )

    count = replicate_count(R)
    scheme: Scheme
    bound: Statistic
    if is_parametric:
        bound = UserFunction(function, copy, "d", groups, generate=_generator(ran_gen, mle))
        scheme = Simulation(groups, count, "Parametric bootstrap", bound.generated)
    else:
        scheme = sampling.of_rows(sim, groups, count, simple, clusters, further)
        if isinstance(statistic, str):
            column = cluster if isinstance(cluster, str) else None
            bound = built_in(statistic, copy, extra, column, cases, strata)
        else:
            bound = UserFunction(function, copy, stype, groups, sum(further))
            if clusters is not None:
                bound = keeping_copies_apart(bound, clusters)
    kept = {"data": copy, "statistic": pinned(statistic), "stype": stype, "m": further or 0}
    kept |= {"strata": groups.argument(strata), "ran_gen": pinned(ran_gen), "mle": deepcopy(mle)}
    kept |= {"R": R, "sim": sim, "simple": simple, "n_jobs": n_jobs, "seed": seed}
    kept |= {"cluster": deepcopy(cluster)}
    if cases is not None:
        kept |= {"weights": cases.column or deepcopy(weights), "strata": deepcopy(strata)}
    recipe = PortablePartial(boot, **kept, **extra)
    is_wrong_in_r = bound.takes_weights and clusters is None and np.ptp(groups.sizes)
    findings = (_WRONG_WEIGHTS,) if is_wrong_in_r else ()
    replicates = bootstrap(bound, scheme, stream_for(seed), n_jobs)
    return reported(replicates, recipe, findings=findings, notes=(cases.note,) if cases else ())


@overload
def boot(
    formula: str,
    data: Any = None,
    R: int = 999,
    family: Any = None,
    *,
    sim: str = "ordinary",
    strata: Any = None,
    cluster: Any = None,
    block: int | str | None = None,
    multipliers: str | None = None,
    simple: bool = False,
    subset: Any = None,
    weights: Any = None,
    na_action: str = "omit",
    parallel: str = "no",
    ncpus: int = 1,
    n_jobs: int = 1,
    seed: int | None = None,
) -> Bootstrap:
    n_jobs = workers(n_jobs, parallel, ncpus)
    draws = ModelSampling(R, sim, strata, cluster, block, multipliers, simple).checked()
    frame = linear_frame(formula, data, subset=subset, na_action=na_action, weights=weights)
    groups = Strata.of_frame(strata, frame)
    model = regressions.of_formula(frame, family)
    if draws.block is not None:
        check_time_order(frame.inputs(), others=other_columns(frame))
    scheme = draws.scheme(model, None, groups, partial(Clusters.of_frame, frame=frame))
    kept = {"family": family, "weights": frame.kept_weights(weights), **vars(draws)}
    recipe = partial(boot, **frame.arguments, **kept, n_jobs=n_jobs, seed=seed)
    findings = tuple(
        f"R would learn {variable.label} anew in each resample, which changes what its "
        "coefficients mean. rlocal keeps the columns of the whole data."
        for variable, evaluator in frame.blueprint.evaluators.items()
        if evaluator.learns and draws.sim not in sampling.OF_ERRORS
    )
    omitted = f"{counted(frame.n_omitted, 'row')} with missing values took no part."
    notes: tuple[str, ...] = (omitted,) if frame.n_omitted else ()
    notes += _about_frame(frame, kept["weights"])
    replicates = bootstrap_model(model, scheme, stream_for(seed), n_jobs)
    return reported(replicates, recipe, findings=findings, notes=notes)


@overload
def boot(
    fit: Any,
    R: int = 999,
    newdata: Any = None,
    *,
    sim: str = "ordinary",
    strata: Any = None,
    cluster: Any = None,
    block: int | str | None = None,
    multipliers: str | None = None,
    simple: bool = False,
    parallel: str = "no",
    ncpus: int = 1,
    n_jobs: int = 1,
    seed: int | None = None,
) -> Bootstrap:
    n_jobs = workers(n_jobs, parallel, ncpus)
    draws = ModelSampling(R, sim, strata, cluster, block, multipliers, simple).checked()
    recipe = partial(
        boot, fit=fit, newdata=deepcopy(newdata), **vars(draws), n_jobs=n_jobs, seed=seed
    )
    if is_statsmodels_fit(fit):
        if cluster is None and draws.block is None:
            draws = replace(draws, cluster=statsmodels_fits.declared_clusters(fit))
        is_grouped = draws.cluster is not None or draws.block is not None
        plan = of_statsmodels_fit(fit, newdata, strata, is_grouped)
    elif isinstance(fit, LinearFit) and newdata is None:
        plan = Plan(regressions.of_fit(fit), Strata.of_frame(strata, fit.frame))
    else:
        plan = of_rlocal_fit(fit, newdata, strata)
    if draws.block is not None:
        sampling.check_order_of_fit(fit)
    notes = plan.notes
    if isinstance(fit, Model):
        weights = fit.recipe.keywords.get("weights") if fit.recipe else None
        notes += _about_frame(fit.as_cases().training_frame, weights, plan.curves is None)
    scheme = draws.scheme(plan.statistic, fit, plan.strata, partial(sampling.clusters_of_fit, fit))
    replicates = bootstrap_model(plan.statistic, scheme, stream_for(seed), n_jobs)
    return reported(replicates, recipe, curves=plan.curves, notes=notes)


@with_forms
def boot(*args: Any, **kwargs: Any) -> Bootstrap:
    """Bootstrap a statistic or a model, like ``boot`` in R's boot.

    All four forms draw R's resamples from a seed:

    - ``boot(data, statistic, R, ...)`` for any function;
    - ``boot(x, "median", R)`` for a built-in statistic;
    - ``boot("y ~ x", data, R, family)`` for the coefficients of R's ``lm`` or ``glm``;
    - ``boot(fit, R, newdata)`` for an rlocal model's predictions, with its tuning values held, or
      for the coefficients of an `lm`, a `glm` or a statsmodels fit or, with `newdata`, its
      predictions. A statsmodels fit that declares clusters is resampled by them.

    Parameters
    ----------
    data : DataFrame, Series, array or list of DataFrame
        Rows or elements are resampled. In the statistic, ``d[i]``, ``d.loc[i]`` and ``d.iloc[i]``
        all pick the same rows, and resampled values meet others by position, as in R. The index
        holds positions, unless the statistic reads its labels as data.
    statistic : callable or {"mean", "median", "var", "sd", "cor", "quantile"}
        ``statistic(data, i, **extra)`` returns a number or a vector. A Series or a dict names
        the components. A built-in is taken of each column, or each pair; "quantile" takes `probs`.
    R : int
        The number of replicates.
    sim : {"ordinary", "balanced", "permutation", "parametric", "residual", "wild"}
        "permutation" and "parametric" are for a function, which for "parametric" takes a data set
        alone. "residual" and "wild" are for a regression's formula or fit. They keep the
        predictors, and add to the fit errors that are drawn from all the residuals, or each row's
        own times a random sign.
    stype : {"i", "f", "w"}
        Whether the second argument is positions from 0, each row's frequency, or its weight.
    strata : sequence, or a column's name, optional
        Groups that the design fixed, within which to resample.
    cluster : sequence, or a column's name, optional
        Groups of dependent rows, such as schools, to resample whole. The draws are those of R's
        ``boot`` over ``split(data, cluster)``, and the statistic gets the positions of their rows.
        If it groups by the labels, a cluster that is drawn twice counts as two.
    block : int or "auto", optional
        For a formula or a fit whose rows are in time order: the length of the blocks to resample.
        Any dates in the index or the predictors must show that order.
    multipliers : {"rademacher", "mammen", "webb", "normal"}, optional
        For "wild", in place of the signs.
    weights : sequence of float, or a column's name, optional
        For a built-in statistic. Whole numbers count cases, as if the rows were repeated. Others
        are sampling weights, which the rows take into each resample. A formula's are those of `lm`
        or `glm`, and each row keeps its own.
    L
        R's antithetic resampling is not supported, nor are its importance `weights`.
    m : int, or one for each stratum
        The number of further positions to draw, for the statistic's third argument.
    ran_gen, mle
        For "parametric": ``ran_gen(data, mle)`` makes each data set.
    simple : bool
        Draw one resample at a time. As in R, this gives different resamples.
    n_jobs, parallel, ncpus
        The number of joblib's workers, with -1 for all cores; or R's way of saying it. The
        replicates do not depend on it.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.
    **extra
        Passed on to `statistic` by name. The data and the indices take its first other places.
    formula, subset, na_action
        As in `knn`.
    family : str or statsmodels family, optional
        "binomial", "poisson", "Gamma" or "inverse.gaussian". The default is least squares.
    fit, newdata
        A model, and the rows at which to predict. The default is its own, or a density's curve.

    Returns
    -------
    Bootstrap
        With fields `t0`, `t`, `bias`, `se` and `names`, and methods `confint`, `p_value`, `ci`
        and `bands`. A permutation gives a `PermutationTest`.

    Notes
    -----
    The statistic is ``t0`` on the data and ``t[r]`` on resample r. The spread of ``t`` about ``t0``
    estimates that of ``t0`` about the truth: ``bias = mean(t) - t0`` and ``se = sd(t)``.

    References
    ----------
    - Efron, B. (1979). Bootstrap methods: another look at the jackknife. Annals of Statistics, 7,
      1-26.
    - Davison, A. C. and Hinkley, D. V. (1997). Bootstrap Methods and Their Application. Cambridge
      University Press.

    Examples
    --------
    >>> def ratio(d, i):
    ...     return d["x"][i].sum() / d["u"][i].sum()
    >>> rl.set_seed(1)
    >>> b = rl.boot(rl.data("city"), ratio, R=999)
    >>> b.t0.round(4), b.se.round(4)
    (array([1.5203]), array([0.2158]))
    >>> rl.boot("mpg ~ wt", rl.data("mtcars"), R=999, seed=1).se.round(2)
    array([2.39, 0.73])
    """
    first = args[0] if args else None if "data" in kwargs else kwargs.get("fit")
    form, of_formula, of_fit = get_overloads(boot)
    names_formula = first is None and "formula" in kwargs and "statistic" not in kwargs
    if isinstance(first, Result) or is_statsmodels_fit(first):
        form = of_fit
    elif isinstance(first, str) or names_formula:
        form = of_formula
    return call_form("boot", form, args, kwargs, refuses=("cl",))


def _about_frame(frame: ModelFrame, weights: Any, has_slopes: bool = True) -> tuple[str, ...]:
    notes = () if frame.weights is None else (about_weights(frame.weights, weights),)
    times = [column.name for column in frame.predictors if column.is_time]
    return (*notes, f"The slope in {listed(times)} is per day.") if times and has_slopes else notes


def _generator(ran_gen: Any, mle: Any) -> Callable[[Any], Any]:
    if not callable(ran_gen):
        raise TypeError(
            f"ran_gen={shown(ran_gen)}, but sim='parametric' needs a function of the data and of "
            "mle that makes a data set, such as lambda d, mean: rl.rexp(len(d), 1 / mean)."
        )
    return partial(_simulated, ran_gen, deepcopy(mle))


def _simulated(ran_gen: Any, mle: Any, data: Any) -> Any:
    return ran_gen(data, mle)
