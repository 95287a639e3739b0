"""Where R's BCa interval differs from the textbook's: in its ties and its influence values."""

from typing import Any

import numpy as np

from rlocal._support.arrays import EPSILON, Floats
from rlocal._support.messages import SampleError
from rlocal.frames.columns.vectors import as_numbers
from rlocal.ports.boot.interval_inputs import IntervalInputs
from rlocal.resampling.bca import bca, proportion_below, ties
from rlocal.resampling.intervals import Limits

_EXACT = 2.0**-10  # multiples of this, such as counts and their medians, have no rounding error
_TOLERATED = 0.25  # standard errors
JACKKNIFE_FOR_MANY = (
    "R would regress the replicates on the frequencies of all the rows, which for so many rows is "
    "slow and noisy. rlocal takes the influence values from the jackknife. R's come from "
    "empinf(b, type='reg')."
)
_NEAR_TIES = (
    "Some replicates equal the estimate, or differ from it only by rounding error. R's arithmetic "
    "may put them on its other side, which would move R's BCa limits a little from these."
)


def bca_limits(inputs: IntervalInputs, t: Floats, tails: Floats, L: Any) -> Limits:
    """R's limits while both are within a quarter of a standard error of the textbook's.

    R counts ties as above the estimate, or as rounding error falls, where they should count half.
    """
    t0 = inputs.t0
    below, influence = bca_constants(inputs, t, L)
    limits = bca(t, tails, below, influence)
    # R sums in extended precision, so its ties are exact where NumPy's differ in the last bit.
    below_in_r = float(np.mean(t < t0 - 1.5 * EPSILON * abs(t0)))
    if 0 < below_in_r < 1:
        in_r = bca(t, tails, below_in_r, influence)
        finite = t[np.isfinite(t)]
        se = finite.std(ddof=1) if finite.size > 1 else 0.0
        is_close = np.isclose(in_r.ends, limits.ends, 0, _TOLERATED * se).all(axis=1, keepdims=True)
        if is_close.all():
            if ties(t0, t).any() and (finite % _EXACT).any():
                inputs.notes.append(_NEAR_TIES)
            return in_r
        limits = Limits(*np.where(is_close, np.array(in_r), np.array(limits)))
    inputs.findings.append(
        f"{100 * ties(t0, t).mean():.2g}% of the replicates equal the estimate. R counts them as "
        "above it, or as rounding error falls, which shifts its BCa interval. rlocal counts half "
        "of them as below."
    )
    return limits


def bca_constants(inputs: IntervalInputs, t: Floats, L: Any = None) -> tuple[float, Floats]:
    """The proportion of the replicates below the estimate, and the influence values."""
    influence = _influence(inputs, L)
    below = proportion_below(inputs.t0, t)
    if not 0 < below < 1:
        raise SampleError(
            f"Every replicate of {inputs.name!r} is on one side of the estimate, so there is no "
            "BCa interval. Check the statistic, or choose another type=."
        )
    return below, influence


def _influence(inputs: IntervalInputs, L: Any) -> Floats:
    source = inputs.source
    n = source.scheme.strata.n
    values = inputs.influence.values(inputs.t, inputs.position) if L is None else as_numbers("L", L)
    if values is None or values.size != n or not np.isfinite(values).all():
        raise SampleError(
            f"BCa needs a finite influence value for each of the {n} {source.scheme.unit.name}s, "
            f"and there are none for {inputs.name!r}. Give them as L=, run boot() with R above "
            f"{n}, or choose another type=."
        )
    if L is None and not source.scheme.draws_ahead and n <= source.R:
        inputs.findings.append(
            "After simple=TRUE, R takes the influence values for BCa from the wrong resamples. "
            "rlocal uses the jackknife."
        )
    elif L is None and inputs.position is not None and inputs.influence.spares_regression:
        inputs.findings.append(JACKKNIFE_FOR_MANY)
    if not values.any():
        inputs.findings.append(
            "Every influence value is zero, on which R's BCa interval fails. rlocal takes the "
            "acceleration as zero."
        )
    return values
