"""``boot``."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from inspect import Parameter, signature
from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal._support.interface import check_keywords, public
from rlocal._support.messages import UnsupportedError, shown, warn_differs
from rlocal.columns.tables import NamedColumns, as_table
from rlocal.random.stream import drawing_from, stream_for
from rlocal.resampling.confidence import boot_ci
from rlocal.resampling.interval_set import IntervalSet
from rlocal.resampling.intervals import rounding_error
from rlocal.resampling.replicates import Replicates
from rlocal.resampling.schemes import Strata, all_at_once, one_at_a_time
from rlocal.resampling.statistic import Statistic, private_data

_OTHER_SCHEMES = ("balanced", "permutation", "parametric", "antithetic")
_FEWEST_TO_SUSPECT = 20


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap(Replicates):
    """The result of `boot`: `Replicates` that can give their own intervals."""

    def ci(self, *args: Any, **kwargs: Any) -> IntervalSet:
        """Confidence intervals, by `boot_ci`."""
        return boot_ci(self, *args, **kwargs)

    def update(self, formula: None = None, **changes: Any) -> "Bootstrap":  # type: ignore[override]
        """Run again with some arguments changed, like R's ``update``."""
        parts = self._statistic.parts
        return super().update(
            formula, **{"statistic": parts["function"], **parts["extra"], **changes}
        )


@public(refuses=("cl",))
def boot(
    data: Any,
    statistic: Callable[..., Any],
    R: int,
    sim: str = "ordinary",
    stype: str = "i",
    strata: Any = None,
    L: None = None,
    m: int = 0,
    weights: None = None,
    ran_gen: None = None,
    mle: None = None,
    simple: bool = False,
    *,
    parallel: str = "no",
    ncpus: int = 1,
    n_jobs: int = 1,
    seed: int | None = None,
    **extra: Any,
) -> Bootstrap:
    """Bootstrap a statistic, like ``boot`` in R's boot, with the same resamples from a seed.

    Parameters
    ----------
    data : DataFrame, Series or array
        Rows are resampled. The statistic gets a copy with its index reset, so that ``d[i]``,
        ``d.loc[i]`` and ``d.iloc[i]`` all pick the same rows.
    statistic : callable
        ``statistic(data, i, **extra)`` returns a number or a vector. A Series or a dict names
        the components.
    R : int
        The number of replicates.
    sim : {"ordinary"}
    stype : {"i", "f", "w"}
        Whether the second argument is positions from 0, each row's frequency, or its weight.
    strata : sequence, or a column's name, optional
        Groups within which to resample.
    L, m, weights, ran_gen, mle
        R's arguments for other schemes. They are not supported.
    simple : bool
        Draw one resample at a time, which needs no memory for the others. As in R, this gives
        different resamples.
    parallel, ncpus, n_jobs
        Only their defaults: the replicates are computed in turn.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.
    **extra
        Passed on to `statistic`.

    Returns
    -------
    Bootstrap
        With fields `t0`, `t`, `bias`, `se` and `names`.

    Examples
    --------
    >>> def ratio(d, i):
    ...     return d["x"][i].sum() / d["u"][i].sum()
    >>> rl.set_seed(1)
    >>> b = rl.boot(rl.data("city"), ratio, R=999)
    >>> b.t0.round(4), b.se.round(4)
    (array([1.5203]), array([0.2158]))
    """
    checks.option("sim", sim, ["ordinary"], _OTHER_SCHEMES)
    checks.option("parallel", parallel, ["no"], ("multicore", "snow"))
    if (ncpus, n_jobs) != (1, 1):
        raise UnsupportedError(f"ncpus={ncpus} with n_jobs={n_jobs} is not supported. Use 1.")
    checks.refuse(L=L, m=m or None, weights=weights, ran_gen=ran_gen, mle=mle)
    count, simple = checks.whole("R", R), checks.flag("simple", simple)
    stype, copy = checks.option("stype", stype, ("i", "f", "w")), private_data(data)
    _check_statistic(statistic, extra)
    labels = strata
    if isinstance(strata, str):
        labels = NamedColumns("data", as_table("data", copy))[strata].array
    groups = Strata.of(labels, data, len(copy))
    bound = Statistic(statistic, copy, stype, groups, extra)

    stream = stream_for(seed)
    stream_before = stream.copy()
    with drawing_from(stream):
        resamples = (one_at_a_time if simple else all_at_once)(stream, groups, count)
        t0, names = bound.original()
        t = bound.replicates(resamples, count, names)

    departures = _departures(t0, t, stype, groups)
    warn_differs(departures)
    options: dict[str, Any] = {"R": count, "stype": stype, "simple": simple, "seed": seed}
    kept = strata if strata is None or isinstance(strata, str) else groups.labels
    return Bootstrap(
        *(t0, t, tuple(names), bound, stream_before, simple),
        departures=tuple(departures),
        _recipe=partial(boot, data=copy, strata=kept, **options),
    )


def _check_statistic(statistic: Any, extra: dict[str, Any]) -> None:
    advice = "Give a function of the data and the indices, such as lambda d, i: np.mean(d[i])."
    if not callable(statistic):
        error = UnsupportedError if isinstance(statistic, str) else TypeError
        raise error(f"statistic={shown(statistic)} is not supported. {advice}")
    try:
        slots = signature(statistic).parameters
    except ValueError:  # a built-in function, with no signature to check
        return
    kinds = [slot.kind for slot in slots.values()]
    second = list(slots)[1:2]
    if second == ["axis"] or not (second or Parameter.VAR_POSITIONAL in kinds):
        raise TypeError(f"statistic does not take indices as its second argument. {advice}")
    if Parameter.VAR_KEYWORD not in kinds:
        check_keywords("boot", extra, [*list(signature(boot).parameters)[:-1], *list(slots)[2:]])


def _departures(t0: Any, t: Any, stype: str, strata: Strata) -> list[str]:
    departures = []
    if stype == "w" and np.ptp(strata.sizes):
        departures.append(
            "With stype='w' and unequal strata, R divides the frequencies by the wrong strata's "
            "sizes. rlocal's weights sum to 1 in each stratum."
        )
    errors = [rounding_error(*pair) for pair in zip(t0, t.T, strict=True)]
    if len(t) >= _FEWEST_TO_SUSPECT and np.isfinite(t).all() and (abs(t - t0) <= errors).all():
        departures.append(
            "Every replicate equals the estimate, which R passes over in silence. Usually the "
            "data are constant, or the statistic ignores its second argument: it should compute "
            "on data[i] or data.iloc[i]."
        )
    if n_missing := int(np.isnan(t).any(axis=1).sum()):
        departures.append(
            f"{n_missing} of the {len(t)} replicates have a missing value. Bias and standard "
            "error skip those, as R does without saying so."
        )
    return departures
