"""``vcovBS``."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.interface import public
from rlocal._support.messages import counted, listed, warn, warn_differs
from rlocal.frames.clusters import Clusters
from rlocal.frames.columns.tables import as_table, is_table
from rlocal.frames.columns.vectors import complete_numbers
from rlocal.frames.formula.frame import FormulaFrame
from rlocal.frames.formula.tokens import tokenize
from rlocal.ports.stats.linear_results import checked_fit
from rlocal.ports.stats.variates import rexp
from rlocal.random.multipliers import draw_multipliers
from rlocal.random.stream import Stream, drawing_from, stream_for
from rlocal.regression.linear import LinearFit
from rlocal.resampling import covariances
from rlocal.resampling.covariances import ClusterReplicates
from rlocal.resampling.regressions import of_fit
from rlocal.resampling.statistic import check_room

_REFITTING = ("xy", "fractional", "jackknife")
_WILD = {"rademacher": "rademacher", "mammen": "mammen", "webb": "webb", "norm": "normal"}
_MULTIPLIERS = {"wild": "rademacher"} | _WILD | {f"wild-{name}": k for name, k in _WILD.items()}
_USES = ("pairwise.complete.obs", "complete.obs", "everything")
_MOST_WAYS = 5


@public(refuses=("applyfun", "cores"))
def vcovBS(
    x: LinearFit,
    cluster: Any = None,
    R: int = 250,
    type: str | Callable[[int], Any] = "xy",
    *,
    start: bool = False,
    fix: bool = False,
    use: str = "pairwise.complete.obs",
    qrjoint: bool = False,
    center: str = "mean",
    seed: int | None = None,
) -> pd.DataFrame:
    """The bootstrap covariance of a fit's coefficients, like ``vcovBS`` in R's sandwich.

    Parameters
    ----------
    x : result of `lm` or `glm`
    cluster : optional
        A column's name or a label for each row. For several ways of clustering, a formula such as
        ``"~ firm + year"``, a list of names, or a table. By default each row is a cluster.
    R : int
        The number of replicates.
    type : str or callable
        "xy" draws whole clusters, "fractional" weights them, and "jackknife" leaves each out. An
        `lm` also takes "residual"; the wild types "rademacher" (or "wild"), "mammen", "webb" and
        "norm"; and a function of n that draws n multipliers.
    start : bool
        Whether a GLM's refits begin from its coefficients.
    fix : bool
        Whether to set negative eigenvalues to 0. Several ways of clustering can give them.
    use : {"pairwise.complete.obs", "complete.obs", "everything"}
        Which replicates count, if some lack a coefficient.
    qrjoint : bool
        Accepted for R's sake. It changes no number.
    center : {"mean", "estimate"}
        About what the jackknife measures spread.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    DataFrame
        With a row and a column for each coefficient.

    Notes
    -----
    It is the covariance of the replicates. Two ways of clustering give ``V1 + V2 - V12``, where the
    last clusters by both. With few clusters it is too small, so test with `boot_test`.

    Examples
    --------
    >>> fit = rl.lm("mpg ~ wt", rl.data("mtcars"))
    >>> np.sqrt(np.diag(rl.vcovBS(fit, "carb", type="jackknife"))).round(2)
    array([4.36, 1.28])
    """
    fit = checked_fit("x", x)
    model = of_fit(fit)
    kind = (
        type
        if callable(type)
        else checks.option("type", type, (*_REFITTING, "residual", *_MULTIPLIERS))
    )
    if model.family is not None and kind not in _REFITTING:
        raise ValueError(f"type={type!r} is for lm(). For a GLM, choose from {listed(_REFITTING)}.")
    count = checks.whole("R", R, 2)
    check_room(count, len(model.names))
    use = checks.option("use", use, _USES, ("all.obs", "na.or.complete"))
    is_about_mean = checks.option("center", center, ("mean", "estimate")) == "mean"
    checks.flag("qrjoint", qrjoint)
    fix = checks.flag("fix", fix)
    model.start = fit.linear_predictor if checks.flag("start", start) else None
    clusterings = list(
        covariances.signed_clusterings(_ways(cluster, cast(FormulaFrame, fit.frame)))
    )
    findings = [text for _, each in clusterings if kind == "residual" for text in _of_layout(each)]

    stream = stream_for(seed)
    total: Floats = np.zeros((len(model.names),) * 2)
    for sign, clusters in clusterings:
        replicates = ClusterReplicates(model, clusters, count)
        with drawing_from(stream):
            t = _drawn(replicates, kind, stream)
        is_lacking = np.isnan(t[:, fit.kept]).any(axis=1)
        if is_lacking.any() and (fit.steps is None or replicates.lost_a_contrast):
            findings.append(
                "Some resamples do not determine every coefficient, as when they lack a level. R "
                "then puts numbers under the wrong names. rlocal leaves those values out."
            )
        if kind == "jackknife":
            centre = None if is_about_mean else fit.coefficients.to_numpy()
            part = covariances.jackknife_covariance(t, centre)
        else:
            part = covariances.pairwise_covariance(t[~is_lacking] if use == "complete.obs" else t)
        is_spoilt = np.asarray(np.isnan(t).any(axis=0) & (use == "everything"))
        total += sign * np.where(is_spoilt | is_spoilt[:, None], np.nan, part)
    if fit.steps is None and kind in _REFITTING and not fit.kept.all():
        findings.append("R gives aliased columns the variances of others. Here they have none.")
    elif not fit.kept.all():
        aliased = np.array(model.names)[~fit.kept].tolist()
        warn(f"{listed(aliased)} is aliased, so its covariances are missing. Leave it out.")
    warn_differs(findings)
    if model.n_unconverged:
        warn(
            f"{counted(model.n_unconverged, 'refit')} did not converge, as when a resample "
            "separates the classes, which inflates the covariance. Use type='fractional'."
        )
    if fix:
        total = covariances.nearest_semidefinite(total)
    elif (total.diagonal() < 0).any():
        warn("A variance is negative, as several ways of clustering can make it. Pass fix=True.")
    return pd.DataFrame(total, model.names, model.names)


def _drawn(replicates: ClusterReplicates, kind: Any, stream: Stream) -> Floats:
    if callable(kind):
        return replicates.wild(partial(_by_function, kind))
    if kind in _MULTIPLIERS:
        return replicates.wild(partial(draw_multipliers, _MULTIPLIERS[kind], stream))
    if kind == "fractional":
        return replicates.fractional(lambda count, size: rexp(count * size).reshape(count, size))
    if kind == "jackknife":
        return replicates.jackknife()
    return replicates.pairs(stream) if kind == "xy" else replicates.residual(stream)


def _by_function(function: Callable[[int], Any], count: int, size: int) -> Floats:
    rows = [complete_numbers("What type= returns", function(size)) for _ in range(count)]
    if any(row.size != size for row in rows):
        raise ValueError(f"type= was asked for {size} multipliers. Return one for each cluster.")
    return np.array(rows)


def _ways(cluster: Any, frame: FormulaFrame) -> list[Clusters]:
    """Read ``cluster=``."""
    columns = frame.data.positions
    given: list[Any]
    if cluster is None:
        if len(frame) < 2:
            raise ValueError("x was fitted to 1 row, which cannot be resampled. Give it more data.")
        return [Clusters(np.arange(len(frame)), tuple(range(len(frame))))]
    if isinstance(cluster, str) and cluster not in columns and cluster.lstrip().startswith("~"):
        words = tokenize(cluster)[1:]
        if not (len(words) % 2 and all(word.is_operator("+") for word in words[1::2])):
            raise ValueError(
                f"cluster={cluster!r} cannot be used. Name columns, as in '~ firm + year'."
            )
        given = [word.text for word in words[::2]]
    elif isinstance(cluster, Mapping):
        given = list(cluster.values())
    elif isinstance(cluster, list | tuple) and 0 < len(cluster) <= _MOST_WAYS:
        are_several = all(
            np.ndim(each) or (isinstance(each, str) and len(cluster) < len(frame))
            for each in cluster
        )
        given = list(cluster) if are_several else [cluster]
    elif is_table(cluster) or np.ndim(cluster) == 2:
        given = [values for _, values in as_table("cluster", cluster).items()]
    else:
        given = [cluster]
    if not 0 < len(given) <= _MOST_WAYS:
        raise ValueError(
            f"cluster has {len(given)} columns. Give 1 to {_MOST_WAYS} ways of clustering."
        )
    return [Clusters.of_frame(each, frame) for each in given]


def _of_layout(clusters: Clusters) -> Iterator[str]:
    if np.ptp(clusters.sizes):
        raise ValueError(
            f"type='residual' swaps the clusters' residuals row for row, but they have from "
            f"{clusters.sizes.min()} to {clusters.sizes.max()} rows. Use type='wild' or 'xy'."
        )
    if np.count_nonzero(np.diff(clusters.codes)) >= clusters.count:
        yield (
            "A cluster's rows are not all together. R would spread each cluster's residuals over "
            "several, which loses their dependence. rlocal keeps them in one."
        )
