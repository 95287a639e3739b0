"""The BCa interval of a bootstrap: its influence values, and its treatment of ties."""

from typing import Any

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.columns.vectors import as_numbers
from rlocal.resampling import intervals
from rlocal.resampling.intervals import Limits
from rlocal.resampling.problem import Problem
from rlocal.resampling.schemes import Simple


def bca_limits(problem: Problem, t: Floats, tails: Floats, given: Any) -> Limits:
    """R counts the replicates strictly below the estimate. Ties count half where that fails."""
    t0, influence = problem.t0, _influence(problem, given)
    error = intervals.rounding_error(t0, t)
    below, tied = np.mean(t < t0 - error), np.mean(np.abs(t - t0) <= error)
    if not 0 < below + tied / 2 < 1:
        raise ValueError(
            f"Every replicate of {problem.name!r} is on one side of the estimate, so there is no "
            "BCa interval. Check the statistic, or choose another type=."
        )
    fair = intervals.bca(t, tails, float(below + tied / 2), influence)
    strict = intervals.bca(t, tails, float(below), influence) if below else fair
    excludes = (strict.ends[:, :1] > t0 + error) | (strict.ends[:, 1:] < t0 - error)
    if below and not (tied and excludes.any()):
        return strict
    problem.departures.append(
        f"{tied:.0%} of the replicates equal the estimate. R counts them as above it, so that its "
        "BCa interval fails or leaves the estimate out. rlocal counts half of them as below."
    )
    return Limits(*(np.where(excludes, *pair) for pair in zip(fair, strict, strict=True)))  # type: ignore[arg-type]


def _influence(problem: Problem, given: Any) -> Floats:
    source = problem.source
    n = source._scheme.strata.n
    values = (
        source._default_influence(problem.t, problem.position)
        if given is None
        else as_numbers("L", given)
    )
    if values is None or values.size != n or not np.isfinite(values).all():
        raise ValueError(
            f"BCa needs a finite influence value for each of the {n} rows, and there are none for "
            f"{problem.name!r}. Give them as L=, run boot() with R above {n}, "
            "or choose another type=."
        )
    if given is None and isinstance(source._scheme, Simple) and n <= source.R:
        problem.departures.append(
            "After simple=TRUE, R takes the influence values for BCa from the wrong resamples. "
            "rlocal uses the jackknife."
        )
    if not values.any():
        problem.departures.append(
            "Every influence value is zero, on which R's BCa interval fails. rlocal takes the "
            "acceleration as zero."
        )
    return values
