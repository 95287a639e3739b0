"""Intervals and p-values for all of a bootstrap's components at once."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.messages import SampleError, counted, listed, shown, warn, warn_differs
from rlocal.frames.columns.levels import label_text
from rlocal.frames.columns.vectors import as_numbers
from rlocal.ports.boot.arguments import check_has_intervals, warn_too_few
from rlocal.ports.boot.bca_ties import bca_constants
from rlocal.ports.boot.confidence import interval_kind, limits_of
from rlocal.ports.boot.interval_inputs import IntervalInputs, present_replicates
from rlocal.ports.boot.times import Times
from rlocal.ports.boot.transformation import Transformation
from rlocal.resampling import intervals, p_values
from rlocal.resampling.bootstrap import Replicates
from rlocal.resampling.influence import Influence
from rlocal.resampling.user_statistic.components import as_vector

_MOST_FINDINGS = 3


def confint(b: Replicates, level: float = 0.95, type: str = "perc") -> pd.DataFrame:
    """An interval for every component, with the limits that `ci` gives for each.

    Parameters
    ----------
    level : float
    type : {"perc", "bca", "basic", "norm"}

    Returns
    -------
    DataFrame
        With the columns `lower` and `upper`, and a row for each of `names`.
    """
    table = limits_in_days(b, level, type)
    if times := Times.of(b):
        return table.assign(**{end: times.restored(table[end].to_numpy()) for end in table})
    return table


def limits_in_days(b: Replicates, level: float, type: str) -> pd.DataFrame:
    """Those of `confint` as numbers, even if they are times."""
    tails = intervals.tails_of(np.array([checks.probability("level", level)]))
    kind = _kind(b, type)
    margins = []

    def ends(inputs: IntervalInputs, t: Floats) -> Floats:
        if intervals.is_constant(inputs.t0, t):
            return t[[0, 0]]
        limits = limits_of(kind, inputs, tails, Transformation(None, None, None))
        margins.append(limits.margin(t.size))
        return limits.ends[0]

    table = pd.DataFrame(_for_each(b, ends, 2), list(b.labels), ["lower", "upper"])
    if min(margins, default=np.inf) <= 1:
        warn_too_few(b.R, f"level={level:g}")
    return table


def p_value(
    b: Replicates, alternative: str = "two.sided", null: Any = None, type: str = "perc"
) -> pd.Series:
    """A p-value for every component.

    After ``sim="permutation"`` it is (1 + count) / (R + 1), for the count of the replicates that
    are as extreme as the data's statistic. Otherwise it is one less the level at which `confint`
    just reaches `null`.

    Parameters
    ----------
    alternative : {"two.sided", "less", "greater"}
    null : float, or one for each component, optional
        The true value under the null hypothesis, by default 0. A two-sided permutation test
        measures distances from it, or by default from the replicates' mean if that is plainly
        not 0. A dict or a Series names its components, and the others have 0.
    type : {"perc", "bca", "basic", "norm"}
        The bootstrap interval to invert.

    Returns
    -------
    Series
    """
    spelt = (
        alternative.replace("-", ".").replace("_", ".") if isinstance(alternative, str) else None
    )
    alternative = checks.option("alternative", spelt or alternative, p_values.ALTERNATIVES)
    nulls = _nulls(0 if null is None else null, b)
    kind = None if b.scheme.is_permutation else _kind(b, type)

    def of_one(inputs: IntervalInputs, t: Floats) -> float:
        value = float(nulls[inputs.position])
        if kind is None:
            return p_values.by_permutation(
                inputs.t0, t, alternative, None if null is None else value
            )
        return p_values.by_inversion(_tails(kind, inputs, t, value), alternative)

    return pd.Series(_for_each(b, of_one, 1)[:, 0], list(b.labels), name="p_value")


def _kind(b: Replicates, type: Any) -> str:
    check_has_intervals(b)
    kind = interval_kind(type)
    if kind in ("student", "all"):
        raise ValueError(
            f"type={type!r} is for one component and its variance, as in ci(index=(0, 1)). For "
            "all components, choose 'perc', 'bca', 'basic' or 'norm'."
        )
    if kind == "bca" and not b.scheme.unit.is_case:
        raise ValueError(
            f"type={type!r} needs influence values, which a {b.scheme.title.lower()} does not "
            "have. Choose 'perc', 'basic' or 'norm'."
        )
    return kind


def _nulls(null: Any, b: Replicates) -> Floats:
    if isinstance(null, Mapping) or (isinstance(null, pd.Series) and null.index.dtype.kind != "i"):
        null = _by_name(dict(null.items()), b)
    elif isinstance(null, pd.Series) and set(null.index) == set(b.labels):
        null = null[list(b.labels)]
    try:
        values = as_vector(null) if any(b.statistic.times) else as_numbers("null", null)
    except TypeError:
        if not any(b.statistic.times):
            raise
        raise TypeError(
            f"null={shown(null)} cannot be used. Give a pd.Timestamp, a pd.Timedelta or a number "
            "of days."
        ) from None
    if values.size not in (1, b.t0.size) or not np.isfinite(values).all():
        raise ValueError(
            f"null={shown(null)} cannot be used. Give a finite number, or one for each of the "
            f"{counted(b.t0.size, 'component')}."
        )
    return np.broadcast_to(values, b.t0.size)


def _by_name(null: dict[Any, Any], b: Replicates) -> list[Any]:
    given = {label_text(name): value for name, value in null.items()}
    if unknown := [name for name in given if name not in b.labels]:
        raise ValueError(
            f"null names {listed(unknown)}, but the components are {listed(b.labels)}. Use their "
            "names, or give a list with a number for each."
        )
    return [given.get(name, 0) for name in b.labels]


def _tails(kind: str, inputs: IntervalInputs, t: Floats, null: float) -> Floats:
    if kind == "percent" or intervals.is_constant(inputs.t0, t):
        return p_values.percentile_tails(t, null)
    if kind == "basic":
        return p_values.percentile_tails(2 * inputs.t0 - t, null)
    if kind == "normal":
        return p_values.normal_tails(inputs.t0, t, null)
    return p_values.bca_tails(t, null, *bca_constants(inputs, t))


def _for_each(b: Replicates, compute: Callable[[IntervalInputs, Floats], Any], size: int) -> Floats:
    """`size` numbers for each component, or NaN where it has none, with one warning for all."""
    values = np.full((b.t0.size, size), np.nan)
    findings = list(_about_unusual(b))
    failures = {}
    for inputs in _components(b):
        try:
            present = present_replicates(inputs)
            inputs.findings.clear()  # one sentence covers all the components' missing values
            values[inputs.position] = compute(inputs, present)
        except SampleError as error:
            failures[inputs.name] = str(error)
        findings += inputs.findings
    warn_differs(list(dict.fromkeys(findings))[:_MOST_FINDINGS])
    if failures:
        warn(f"The result is missing for {listed(failures)}. {next(iter(failures.values()))}")
    return values


def _about_unusual(b: Replicates) -> Iterator[str]:
    t = b.t[:, np.isfinite(b.t0)]
    if most := np.isnan(t).sum(axis=0).max(initial=0):
        yield (
            f"Up to {most} of a component's {b.R} replicates are missing. They are dropped, as R "
            "does without saying so; the results hold only for resamples that have a value."
        )
    if np.isinf(t).any() and not b.scheme.is_permutation:
        yield "Some replicates are infinite. R drops them, and rlocal keeps them."


def _components(b: Replicates) -> Iterator[IntervalInputs]:
    """Those with an estimate. ``boot`` has warned of the others."""
    influence = Influence(b)
    has_estimate = ~np.isnan(b.t0) if b.scheme.is_permutation else np.isfinite(b.t0)
    for at in np.flatnonzero(has_estimate).tolist():
        yield IntervalInputs(b, b.labels[at], at, float(b.t0[at]), b.t[:, at], influence)
