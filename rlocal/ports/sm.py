"""``sm_density_compare``, and a grouped density's ``compare``."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints, members_of
from rlocal._support.interface import public
from rlocal._support.limits import check_size
from rlocal._support.messages import UnsupportedError, counted, shown, warn_differs
from rlocal.bandwidths.lengths import positive_length, with_unit
from rlocal.densities.groups import GroupedDensityModel
from rlocal.frames.columns.column import Column, as_column, as_factor
from rlocal.frames.columns.tables import paired
from rlocal.frames.columns.vectors import check_complete, complete_numbers, named_series, numeric
from rlocal.ports.sm_result import DensityComparison
from rlocal.random.stream import stream_for
from rlocal.resampling import density_comparison as core

_GRID_POINTS = 50
_MOST_UNBINNED = 500
_MOST_GROUPS, _MOST_POINTS, _MOST_PERMUTATIONS = 1000, 10**5, 10**7
_TOLERATED = 0.03  # of a curve's peak, and of its area
_TIE = 1e-10
_REFUSED = (
    *("method", "df", "nbins", "weights", "eval_points", "positive", "h_weights"),
    *("col", "col_band", "lty", "lwd", "xlab", "ylab", "ylim", "add", "rugplot"),
)

_COARSE_GRID = (
    "sm's 50 points are too far apart for the bandwidth, so they miss much of a density. rlocal "
    "uses a finer grid near the data."
)
_COARSE_BINS = (
    "sm bins a sample of over 500 values, and here that distorts its density. rlocal does not bin."
)
_TIES = (
    "Some permutations tie with the data. sm leaves them out, unless rounding favours them, which "
    "makes its p-value too small. rlocal counts them."
)


@public(refuses=_REFUSED)
def sm_density_compare(
    x: Any,
    group: Any,
    h: float | None = None,
    model: str = "none",
    *,
    nboot: int = 100,
    ngrid: int | None = None,
    xlim: Sequence[float] | None = None,
    band: bool = True,
    test: bool = True,
    display: str = "line",
    seed: int | None = None,
) -> DensityComparison:
    """Compare the densities of several groups, like ``sm.density.compare`` in R's sm.

    Parameters
    ----------
    x, group : sequence
        The values, and the label of each one's group.
    h : float, optional
        The sd of the Gaussian kernel. The default is the geometric mean of the groups' normal
        reference bandwidths.
    model : {"none", "equal"}
        "equal" adds a permutation test of equal densities and, for two groups, a reference band.
    nboot : int
        The number of permutations.
    ngrid, xlim : optional
        The size and the ends of the grid. The default is 50 points, from a quarter of the range
        below the data to as far above.
    band, test : bool
        Whether ``model="equal"`` gives each of them.
    display : {"line", "none"}
        Accepted for R's sake: nothing is drawn until the result's ``plot()``.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    DensityComparison
        With fields `p`, `h`, `estimate`, `eval_points`, `lower` and `upper`.

    Notes
    -----
    `rlocal.resampling.density_comparison` has the equations and their source.

    Examples
    --------
    >>> cars = rl.data("mtcars")
    >>> test = rl.sm_density_compare(cars["qsec"], cars["am"], model="equal", seed=1)
    >>> round(test.h, 3), test.p
    (1.082, 0.51)
    """
    has_model = checks.option("model", model, ("none", "equal")) == "equal"
    checks.option("display", display, ("line", "lines", "none"))
    values = named_series("x", x)
    variable = numeric(as_column(str(values.name), values))
    check_complete("x", variable.values)
    labels = paired("group", group, x, len(values))
    grouping = as_factor("group" if labels.name is None else str(labels.name), labels)
    check_complete("group", grouping.values)
    if not len(values):
        raise ValueError("x has no values. Give some in each of two or more groups.")
    is_given = ngrid is not None or xlim is not None
    return _compare(
        variable,
        grouping.without_unused_levels(),
        h,
        nboot if checks.flag("test", test) and has_model else None,
        seed,
        grid=_grid(variable.values, ngrid, xlim) if is_given else None,
        has_band=checks.flag("band", band) and has_model,
    )


def compare_groups(
    fit: GroupedDensityModel, h: float | None = None, nboot: int = 100, *, seed: int | None = None
) -> DensityComparison:
    """Test whether the groups have the same density, as `sm_density_compare` does.

    The groups are smoothed afresh with one Gaussian kernel, as a difference between their own
    bandwidths would show as a difference between them. The result plots that difference.

    Parameters
    ----------
    h, nboot, seed
        The bandwidth, the number of permutations and the seed, as in `sm_density_compare`.

    Returns
    -------
    DensityComparison
        With the field `p`.
    """
    variable = fit.frame.predictors[0]
    if len(fit.names) > 1 or fit.frame.weights is not None:
        has = "weights" if len(fit.names) == 1 else counted(len(fit.names), "variable")
        raise UnsupportedError(
            f"compare() tests one variable without weights, and this density has {has}. Fit "
            f"'~ {variable.name} | {fit.grouping.name}' alone."
        )
    return replace(_compare(variable, fit.grouping, h, nboot, seed), default_plot="difference")


def _compare(
    variable: Column,
    grouping: Column,
    h: float | None,
    nboot: int | None,
    seed: int | None,
    grid: Floats | None = None,
    has_band: bool = True,
) -> DensityComparison:
    """There is no test if `nboot` is None."""
    x, groups = variable.values, members_of(grouping.codes)
    remedy = "Merge them, or cut a numeric variable into intervals"
    check_size(len(groups), f"{grouping.name!r} has {{}} groups", remedy, _MOST_GROUPS)
    if len(groups) < 2:
        raise ValueError(f"{grouping.name!r} has one group. Give two or more to compare.")
    h = _default_bandwidth(variable, grouping, groups) if h is None else positive_length("h", h)
    findings = []
    is_default = grid is None
    grid = _grid(x) if grid is None else grid
    estimator = core.exact_estimator(x, grid, h)
    curves = np.array([estimator(rows) for rows in groups])
    if is_default and _misses_mass(curves, grid, h):
        findings.append(_COARSE_GRID)
        grid = core.covering_grid(x, h)
        check_size(grid.size, f"h={h:g} needs {{}} grid points", "Give a larger h", _MOST_POINTS)
        estimator = core.exact_estimator(x, grid, h)
    elif x.size > _MOST_UNBINNED:
        binned = _binned_estimator(x, grid, h, estimator)
        errors = abs([binned(rows) for rows in groups] - curves).max(axis=1)
        if (errors > _TOLERATED * curves.max(axis=1)).any():
            findings.append(_COARSE_BINS)
        else:
            estimator = binned
    curves = np.array([estimator(rows) for rows in groups])

    p = statistic = t = lower = upper = None
    if nboot is not None:
        nboot = checks.whole("nboot", nboot, 1, _MOST_PERMUTATIONS)
        statistic, t = core.permutation_test(estimator, groups, nboot, stream_for(seed))
        margin = _TIE * (statistic + t.mean()) + (_TIE * curves.max()) ** 2
        p = float(np.mean(t >= statistic - margin))
        if (abs(t - statistic) <= margin).any():
            findings.append(_TIES)
    if has_band and len(groups) == 2:
        lower, upper = core.reference_band(curves, grouping.counts, h)
    warn_differs(findings)
    return DensityComparison(
        estimate=curves,
        eval_points=grid,
        h=with_unit(h, variable),
        levels=grouping.levels,
        n=grouping.counts,
        p=p,
        statistic=statistic,
        t=t,
        lower=lower,
        upper=upper,
        variable=variable.holding(np.empty(0)),
        group_name=grouping.name,
        findings=tuple(findings),
    )


def _default_bandwidth(variable: Column, grouping: Column, groups: list[Ints]) -> float:
    for label, rows in zip(grouping.levels, groups, strict=True):
        if variable.take(rows).is_constant:
            raise ValueError(
                f"In the group {label!r} of {grouping.name!r}, {variable.name!r} has only one "
                "distinct value, so no bandwidth can be chosen. Give h=, or drop that group."
            )
    return core.common_bandwidth([variable.values[rows] for rows in groups])


def _grid(x: Floats, ngrid: Any = None, xlim: Any = None) -> Floats:
    size = _GRID_POINTS if ngrid is None else checks.whole("ngrid", ngrid, 2, _MOST_POINTS)
    if xlim is None:
        return np.linspace(x.min() - np.ptp(x) / 4, x.max() + np.ptp(x) / 4, size)
    ends = complete_numbers("xlim", xlim)
    if ends.size != 2 or ends[0] >= ends[1]:
        raise ValueError(f"xlim={shown(xlim)} cannot be used. Give a lower and an upper end.")
    return np.linspace(ends[0], ends[1], size)


def _misses_mass(curves: Floats, grid: Floats, h: float) -> bool:
    """Whether the kernels fall between the points, and so leave a curve with the wrong area."""
    step = grid[1] - grid[0]
    return step > 2 * h and abs(step * curves.sum(axis=1) - 1).max() > _TOLERATED


def _binned_estimator(x: Floats, grid: Floats, h: float, exact: core.Estimator) -> core.Estimator:
    """A large sample's values move to the middles of some bins across its own range."""

    def estimate(rows: Ints) -> Floats:
        if rows.size <= _MOST_UNBINNED:
            return exact(rows)
        values, count = x[rows], round(8 * math.log(rows.size))
        edges = np.linspace(values.min(), values.max(), count + 1)
        edges[0] -= 1e-5
        counts = np.diff(np.sort(values).searchsorted(edges[1:], "right"), prepend=0)
        return counts @ core.gaussian_kernels((edges[:-1] + edges[1:]) / 2, grid, h) / rows.size

    return estimate
