"""Reading the arguments of ``boot`` that say how resamples are drawn."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import members_of
from rlocal._support.messages import counted, listed, shown, warn
from rlocal.bandwidths.block_length import block_length
from rlocal.frames.clusters import Clusters
from rlocal.frames.columns.vectors import as_numbers
from rlocal.frames.time_order import check_time_order, other_columns
from rlocal.random.multipliers import MULTIPLIERS
from rlocal.resampling import statsmodels_fits
from rlocal.resampling.block_resampling import FixedBlocks
from rlocal.resampling.case_resampling import case_scheme, has_small_strata
from rlocal.resampling.error_resampling import Errors, Residuals, Wild
from rlocal.resampling.fitted_errors import errors_of, series_of
from rlocal.resampling.running import replicate_count
from rlocal.resampling.schemes import Dependence, RowScheme, Scheme
from rlocal.resampling.statistic import Statistic
from rlocal.resampling.strata import Strata

OF_ERRORS = ("residual", "wild")
WHOLE_ROWS_PERMUTED = (
    "sim='permutation' would shuffle whole rows, which changes no fit or summary of them. To test "
    "a coefficient, use boot_test(). For a permutation test, give a function that shuffles one "
    "column, such as lambda d, i: d.x.corr(d.y[i])."
)
_MANY_STRATA = 15
_SMALL_STRATUM = 100  # rows


def of_rows(
    sim: str,
    strata: Strata,
    count: int,
    simple: bool = False,
    clusters: Clusters | None = None,
    further: tuple[int, ...] = (),
) -> RowScheme:
    """The scheme that draws rows, or whole clusters of them."""
    if clusters is not None:
        strata = strata.of_clusters(clusters)
        _check_strata(strata, clusters, sim)
        return case_scheme(strata, count, sim, simple, clusters)
    sizes = [group.size for group in strata.members]
    if sim != "permutation" and len(sizes) >= _MANY_STRATA and np.median(sizes) < _SMALL_STRATUM:
        warn(
            f"strata= has {len(sizes):,} small groups, and each is in every resample, so the "
            "standard errors leave out how groups differ. That is right if the design fixed the "
            "groups. If they are a sample, as of schools or patients, pass cluster= instead."
        )
    return case_scheme(strata, count, sim, simple, extra=further)


def _check_strata(strata: Strata, clusters: Clusters, sim: str) -> None:
    if sim == "balanced" and has_small_strata(strata, clusters):
        raise ValueError(
            "With so few clusters in each stratum, sim='balanced' would give standard errors that "
            "are far too small. Use sim='ordinary', which allows for that."
        )
    if alone := [clusters.labels[at] for at in np.flatnonzero(strata.sizes == 1)]:
        warn(
            f"A cluster that is alone in its stratum, as {listed(alone, 3)}, "
            "is in every resample and adds nothing to the standard errors. Unless it was certain "
            "to be sampled, merge its stratum with a similar one."
        )


def further_rows(m: Any, strata: Strata, sim: str) -> tuple[int, ...]:
    """Read ``m=``."""
    counts = tuple(checks.whole("m", each, 0) for each in as_numbers("m", m).tolist())
    if any(counts) and (sim != "ordinary" or len(counts) != len(strata.members)):
        raise ValueError(
            f"m={shown(m)} cannot be used. It is for sim='ordinary', and needs "
            f"{counted(len(strata.members), 'number')}: one for each stratum."
        )
    return counts if any(counts) else ()


def clusters_of_fit(fit: Any, cluster: Any) -> Clusters:
    """Read ``cluster=`` for the rows that one of rlocal's fits, or of statsmodels', has kept."""
    if not statsmodels_fits.is_statsmodels_fit(fit):
        return Clusters.of_frame(cluster, fit.as_cases().training_frame)
    table = statsmodels_fits.table_of(fit)
    if table is None:
        return Clusters.of(cluster, None, len(fit.model.exog))
    return Clusters.of(cluster, table, len(table), rows=statsmodels_fits.rows_used(fit))


def check_order_of_fit(fit: Any) -> None:
    """`check_time_order`, for the rows that one of rlocal's fits, or of statsmodels', has kept."""
    if not statsmodels_fits.is_statsmodels_fit(fit):
        frame = fit.training_frame
        check_time_order(frame.inputs(), others=other_columns(frame))
    elif (table := statsmodels_fits.table_of(fit)) is None:
        check_time_order(pd.DataFrame(index=fit.model.data.row_labels))
    else:
        used = [name for name in table if str(name) in str(fit.model.formula).partition("~")[2]]
        table = table.iloc[statsmodels_fits.rows_used(fit)]
        check_time_order(table[used], others=table)


def check_takes_clusters(sim: str, further: tuple[int, ...]) -> None:
    """Refuse what cannot be done by cluster to any data."""
    if sim == "permutation":
        raise ValueError(
            "cluster= cannot be used with sim='permutation'. To shuffle within groups, pass them "
            "as strata=. To shuffle whole groups, give data.groupby(...) as the data."
        )
    if sim == "parametric" or further:
        raise ValueError(
            f"cluster= cannot be used with {'m=' if further else f'sim={sim!r}'}, as it is for "
            "resampling whole clusters of rows. Leave one out."
        )


@dataclass(frozen=True, eq=False)
class ModelSampling:
    """The arguments for a formula or a fit."""

    R: int
    sim: str
    strata: Any
    cluster: Any
    block: Any
    multipliers: str | None
    simple: bool

    def checked(self) -> "ModelSampling":
        """A private copy of them, if they go together."""
        choices = ("ordinary", "balanced", *OF_ERRORS)
        if self.sim and isinstance(self.sim, str) and "permutation".startswith(self.sim.lower()):
            raise ValueError(WHOLE_ROWS_PERMUTED)
        sim = checks.option("sim", self.sim, choices, ("parametric", "antithetic"))
        block = None if self.block is False else self.block
        simple = checks.flag("simple", self.simple)
        if self.multipliers is not None and sim != "wild":
            raise ValueError(
                f"multipliers={shown(self.multipliers)} is given, but sim={sim!r} has none. Pass "
                "sim='wild'."
            )
        if sim == "wild" and self.strata is not None:
            raise ValueError(
                "strata= cannot be used with sim='wild', where every row keeps its own error. "
                "Leave it out, or for groups of dependent rows pass cluster=."
            )
        if block is not None and (self.strata is not None or sim == "balanced" or simple):
            raise ValueError(
                f"block={shown(block)} is for one series of rows in time order, without strata=, "
                "simple=True or sim='balanced'. Leave one out."
            )
        return replace(deepcopy(self), sim=sim, block=block, simple=simple)

    def scheme(
        self,
        statistic: Statistic,
        fit: Any,
        strata: Strata,
        read_clusters: Callable[[Any], Clusters],
    ) -> Scheme:
        """The scheme for a model's statistic. `fit` is None for a formula."""
        count = replicate_count(self.R)
        clusters = None if self.cluster is None else read_clusters(self.cluster)
        if clusters is not None and (self.block is not None or self.sim == "residual"):
            raise ValueError(
                f"Clusters cannot be resampled with {'block=' if self.block else 'residuals'}, "
                "which would mix their rows. Give cluster= with sim='ordinary' or sim='wild'."
            )
        length = None if self.block is None else block_length(self.block, series_of(statistic, fit))
        if self.sim == "wild":
            kind = checks.option("multipliers", self.multipliers or "rademacher", MULTIPLIERS)
            errors = errors_of(statistic, fit, clusters, power=1)
            return Wild(
                strata, count, errors, multipliers=kind, shared=Dependence(clusters, length)
            )
        if self.sim == "residual":
            if getattr(fit, "sampling_weights", None) is not None:
                raise ValueError(
                    "sim='residual' would part the errors from their rows' sampling weights. Use "
                    "sim='ordinary' or sim='wild'."
                )
            return self._of_residuals(errors_of(statistic, fit), strata, count, length)
        if length is not None:
            return FixedBlocks(strata, count, length=length, size=strata.n)
        return of_rows(self.sim, strata, count, self.simple, clusters)

    def _of_residuals(
        self, errors: Errors, strata: Strata, count: int, length: int | None
    ) -> Residuals:
        if length is None:
            # A row with no weight has no error to give to another.
            pools = Strata(tuple(members_of(2 * strata.labels + (errors.roots == 0))), strata.n)
            return Residuals(strata, count, errors, case_scheme(pools, count, simple=self.simple))
        if not errors.roots.all():
            raise ValueError(
                "Blocks of residuals cannot be drawn where some rows have a weight of 0. Leave "
                "those rows out with subset=."
            )
        blocks = FixedBlocks(strata, count, length=length, size=strata.n)
        return Residuals(strata, count, errors, blocks)
