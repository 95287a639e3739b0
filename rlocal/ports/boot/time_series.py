"""``tsboot``."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.frozen import PortablePartial
from rlocal._support.interface import public
from rlocal._support.messages import shown
from rlocal._support.user_functions import pinned
from rlocal.bandwidths.block_length import automatic_length
from rlocal.frames.columns.tables import as_table
from rlocal.frames.time_order import check_time_order
from rlocal.ports.boot.arguments import bound_statistic, workers
from rlocal.ports.boot.failures import reported
from rlocal.ports.boot.results import Bootstrap
from rlocal.random.stream import Stream, stream_for
from rlocal.resampling.block_resampling import FixedBlocks, GeometricBlocks
from rlocal.resampling.bootstrap import bootstrap
from rlocal.resampling.running import Runner, replicate_count
from rlocal.resampling.schemes import Scheme, Simulation
from rlocal.resampling.statistic import Outcome
from rlocal.resampling.strata import Strata
from rlocal.resampling.user_statistic.components import as_vector
from rlocal.resampling.user_statistic.user_data import private_data
from rlocal.resampling.user_statistic.user_function import UserFunction


class _OfReplicatesAlone(UserFunction):
    """For ``orig_t=False``, where the statistic need not work on the series itself."""

    @override
    def run(self, scheme: Scheme, stream: Stream, runner: Runner) -> Outcome:
        resamples = self.resamples(scheme, stream)
        returned = runner.map(self.of_resample, resamples, scheme.count, "replicate")
        components = self.components_of(max(returned, key=lambda each: as_vector(each).size))
        t = components.table([components.read(each) for each in returned])
        return Outcome(np.full(components.t0.size, np.nan), t, components.names)


@public(refuses=("cl", "norm"))
def tsboot(
    tseries: Any,
    statistic: Callable[..., Any],
    R: int,
    l: float | str | None = None,  # noqa: E741
    sim: str = "model",
    endcorr: bool = True,
    n_sim: int | None = None,
    orig_t: bool = True,
    ran_gen: Callable[[Any, int, Any], Any] | None = None,
    ran_args: Any = None,
    *,
    parallel: str = "no",
    ncpus: int = 1,
    n_jobs: int = 1,
    seed: int | None = None,
    **extra: Any,
) -> Bootstrap:
    """Bootstrap a time series, like ``tsboot`` in R's boot, with the same blocks from a seed.

    Parameters
    ----------
    tseries : Series, DataFrame or array
        In time order. If the statistic reads its index, each resample has that same index.
    statistic : callable
        ``statistic(series, **extra)`` returns a number or a vector.
    R : int
        The number of replicates.
    l : float or "auto"
        The length of the blocks, or for "geom" their mean length. "auto" is Politis and White's
        choice for the series' mean, or the longest for any numeric column. The result's `block`
        has it.
    sim : {"model", "fixed", "geom"}
        Series from `ran_gen` alone; or blocks of fixed or of geometric lengths.
    endcorr : bool
        Whether fixed blocks can wrap around the end of the series. Geometric ones always do.
    n_sim : int, optional
        The length of each resample. The default is that of the series.
    orig_t : bool
        Whether to compute the statistic of the series itself. If not, `t0` is missing.
    ran_gen, ran_args
        ``ran_gen(series, n_sim, ran_args)`` makes a series from a model. With blocks, it is applied
        to each resample.
    parallel, ncpus, n_jobs, seed, **extra
        As in `boot`.

    Returns
    -------
    Bootstrap

    Notes
    -----
    A resample joins blocks of consecutive rows, each from a uniform start, and so keeps the
    dependence within them. Geometric lengths have ``P(k) = (1 - 1/l)^(k - 1) / l``.

    References
    ----------
    - Künsch, H. R. (1989). The jackknife and the bootstrap for general stationary observations.
      Annals of Statistics, 17, 1217-1241.
    - Politis, D. N. and Romano, J. P. (1994). The stationary bootstrap. Journal of the American
      Statistical Association, 89, 1303-1313.
    - Politis, D. N. and White, H. (2004). Automatic block-length selection for the dependent
      bootstrap. Econometric Reviews, 23, 53-70.

    Examples
    --------
    >>> waiting = rl.data("faithful")["waiting"]
    >>> rl.tsboot(waiting, lambda x: x.autocorr(), 999, l=10, sim="geom", seed=1).se.round(3)
    array([0.048])
    """
    sim = checks.option("sim", sim, ("model", "fixed", "geom"), ["scramble"])
    options: dict[str, Any] = {"endcorr": endcorr, "n_sim": n_sim, "orig_t": orig_t, "seed": seed}
    running = {"parallel": parallel, "ncpus": ncpus, "n_jobs": n_jobs}
    function = bound_statistic(statistic, extra, 1, tsboot, options | running)
    series = private_data("tseries", tseries)
    if sim != "model" and isinstance(series, pd.Series | pd.DataFrame):
        columns = series if isinstance(series, pd.DataFrame) else None
        check_time_order(pd.DataFrame(index=series.index), f"sim={sim!r}", columns)
    count = replicate_count(R)
    rows = Strata.single(len(series))
    size = rows.n if n_sim is None else checks.whole("n_sim", n_sim, 1, 2**27)
    if not (callable(ran_gen) or (ran_gen is None and sim != "model")):
        raise TypeError(
            f"ran_gen={shown(ran_gen)} is not a function of the series, n_sim and ran_args. Give "
            "one, or for blocks pass sim='fixed' or sim='geom', with l."
        )
    generate = ran_gen and partial(_generated, ran_gen, size, deepcopy(ran_args))
    kind = UserFunction if checks.flag("orig_t", orig_t) else _OfReplicatesAlone
    n_jobs = workers(n_jobs, parallel, ncpus)
    bound = kind(function, series, "d", rows, generate=generate)
    length = None if sim == "model" else _length(l, series, is_stationary=sim == "geom")
    scheme: Scheme
    if sim == "model":
        scheme = Simulation(rows, count, "Model based bootstrap for time series", bound.generated)
    elif sim == "fixed":
        scheme = FixedBlocks(
            rows,
            count,
            length=checks.whole("l", length, 1, rows.n),
            size=size,
            wraps=checks.flag("endcorr", endcorr),
            is_post_blackened=bool(generate),
        )
    else:
        mean = min(checks.number("l", length, 1), 1e9)
        scheme = GeometricBlocks(
            rows, count, length=mean, size=size, is_post_blackened=bool(generate)
        )
    options |= {"R": R, "l": l, "sim": sim, "n_jobs": n_jobs}
    options |= {"ran_gen": pinned(ran_gen), "ran_args": deepcopy(ran_args)}
    recipe = PortablePartial(
        tsboot, tseries=series, statistic=pinned(statistic), **options, **extra
    )
    return reported(bootstrap(bound, scheme, stream_for(seed), n_jobs), recipe)


def _length(given: Any, series: Any, is_stationary: bool) -> Any:
    if given is not None and not isinstance(given, str):
        return given
    if given != "auto":
        raise ValueError(f"l={given!r} cannot be used. Give the blocks' length, or 'auto'.")
    columns = as_table("tseries", series).select_dtypes(["number", "bool"]).astype(float)
    if columns.empty:
        raise ValueError("l='auto' needs a series of numbers. Give the blocks' length.")
    centred = (columns - columns.mean()).to_numpy()
    return automatic_length(np.where(np.isfinite(centred), centred, 0), is_stationary)


def _generated(ran_gen: Any, size: int, ran_args: Any, series: Any) -> Any:
    return ran_gen(series, size, ran_args)
