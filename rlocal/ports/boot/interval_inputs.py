"""Picking out of a bootstrap the estimate, replicates and variances that intervals need."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats
from rlocal._support.messages import SampleError, counted, shown, warn
from rlocal.frames.columns.vectors import as_numbers
from rlocal.ports.boot.arguments import component_position
from rlocal.resampling.bootstrap import Replicates
from rlocal.resampling.influence import Influence

_FAR_OFF = 10


@dataclass
class IntervalInputs:
    """One estimate with its replicates, and what turns up while its intervals are computed."""

    source: Replicates
    name: str
    position: int | None  # None if the user supplied the replicates
    t0: float
    t: Floats
    influence: Influence
    v0: float = field(init=False)  # the variances, if `find_variances` has found any
    v: Floats = field(init=False)
    findings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def _indices(index: Any) -> list[Any]:
    given = list(index) if isinstance(index, list | tuple | range | np.ndarray) else [index]
    if len(given) not in (1, 2):
        raise ValueError(
            f"index={shown(index)} cannot be used. Give a statistic, or it and its variance."
        )
    return given


def replicate_vector(name: str, values: Any, source: Replicates) -> Floats:
    """Read one value for each replicate."""
    vector = as_numbers(name, values)
    if vector.size != source.R:
        raise ValueError(
            f"{name} has {counted(vector.size, 'value')}. Give all {source.R} replicates."
        )
    return vector


def select(source: Replicates, index: Any, t0: Any, t: Any) -> IntervalInputs:
    """The component at `index`, or else the given estimate and replicates."""
    if (t0 is None) != (t is None):
        raise ValueError("t0 and t belong together. Give both, or neither.")
    if t is not None:
        return IntervalInputs(
            source, "t", None, t0, replicate_vector("t", t, source), Influence(source)
        )
    at = 0 if index is None else component_position(_indices(index)[0], source.labels)
    if not np.isfinite(source.t0[at]):
        raise ValueError(
            f"The estimate {source.labels[at]!r} is {source.t0[at]}, so it has no interval. "
            "Check the statistic, and the data for missing values."
        )
    return IntervalInputs(
        source, source.labels[at], at, float(source.t0[at]), source.t[:, at], Influence(source)
    )


def find_variances(
    inputs: IntervalInputs, index: Any, var_t0: Any, var_t: Any, is_all: bool
) -> bool:
    """Fill in the variances for a studentized interval, and say whether there are any."""
    source = inputs.source
    is_guess = index is None and var_t is None
    has_second = source.t0.size > 1 and source.statistic.may_hold_variance
    default = [0, 1] if has_second else [0]
    given = default if index is None else _indices(index)
    if len(given) == 2 and inputs.position is not None and var_t is None:
        at = component_position(given[1], source.labels)
        var_t0 = source.t0[at] if var_t0 is None else var_t0
        var_t = source.t[:, at]
    if var_t0 is None or var_t is None:
        if is_all:
            inputs.notes.append("There is no studentized interval, as there are no variances.")
            return False
        raise ValueError(
            "type='stud' needs variances. Return one from the statistic and pass index=(0, 1), "
            "or give both var_t0 and var_t."
        )
    v0 = float(var_t0)
    v = replicate_vector("var_t", var_t, source)
    if v0 >= 0 and not (v < 0).any() and not np.isnan(v).all():
        inputs.v0, inputs.v = v0, v
        spread = float(pd.Series(inputs.t).replace([np.inf, -np.inf], np.nan).var())
        if is_guess:
            guess = f"As in R, {source.labels[1]} is taken as the variance of {inputs.name}."
            inputs.notes.append(guess)
        if is_guess and spread > 0 and not 1 / _FAR_OFF < v0 / spread < _FAR_OFF:
            warn(
                f"As in R, {source.labels[1]!r} is taken as the variance of {inputs.name!r} for "
                f"the studentized interval, but it is {v0:.3g} and the replicates' is "
                f"{spread:.3g}. If it is no variance, pass index=0."
            )
        return True
    if not (is_all and is_guess):
        raise ValueError("Some variances are negative or missing. Check index=, var_t0 and var_t.")
    inputs.findings.append(
        f"R would take {source.labels[1]!r} as the variance of {inputs.name!r}, though it is "
        "negative or missing at times. rlocal leaves out the studentized interval."
    )
    return False


def present_replicates(inputs: IntervalInputs) -> Floats:
    """Those that have a value. Infinite ones do."""
    t = inputs.t
    missing = np.isnan(t)
    if np.count_nonzero(~missing) < 2:
        raise SampleError(
            f"{inputs.name!r} has {counted(int(np.sum(~missing)), 'replicate')} with a "
            "value, and an interval needs many. Check the statistic, or run boot() with a larger R."
        )
    if missing.any():
        inputs.findings.append(
            f"{missing.sum()} of the {t.size} replicates are missing. They are dropped, as R does "
            "without saying so; the intervals hold only for resamples that have a value."
        )
    if np.isinf(t).any():
        inputs.findings.append(
            f"{np.isinf(t).sum()} of the {t.size} replicates are infinite. R drops them, which "
            "makes its intervals too short. rlocal keeps them."
        )
    return t[~missing]
