"""From a curve's weights and noise to its labelled band."""

import numpy as np

from rlocal._engine.duplicates import distinct_rows
from rlocal._support.arrays import Bools, Floats
from rlocal._support.messages import listed
from rlocal._support.progress import progress
from rlocal.frames.rows import Rows
from rlocal.regression.band import Band, LargestDeviation, NoBandError, Sums
from rlocal.regression.smoothed_curve import SmoothedCurve
from rlocal.regression.true_curve import TrueCurve

_MESH = 8  # points to a bandwidth, between which a band is interpolated
_MOST_EXACT = 5000


def band_of(
    curve: TrueCurve | SmoothedCurve,
    rows: Rows,
    estimate: Floats,
    level: float,
    gradient: int | None,
    seed: int | None,
    is_robust: bool,
) -> Band:
    """The band around a fit's `estimate`. Without a `seed`, the simultaneous limits are NaN."""
    sample = curve.sample
    is_consistent = _consistent(curve, rows, gradient)
    values = np.nan_to_num(rows.matrix(), nan=np.inf, posinf=np.inf, neginf=np.inf)
    mesh = _mesh(curve, values[:, 0]) if values.shape[1] == 1 else None
    if mesh is None:
        same, first = distinct_rows(list(values.T))
        points = rows.select(first)
    else:
        points = rows.varying({0: mesh})

    deviation = None if seed is None else LargestDeviation(len(curve.cells), level, seed)
    parts = np.full((len(Sums._fields), len(points), sample.y.shape[1]), np.nan)
    with progress(len(points), "Band", "point") as bar:
        for block in curve.blocks(len(points)):
            chosen = np.arange(block.start, block.stop)
            weights, has_band = curve.weights(points.select(chosen), gradient)
            weights = weights[has_band]
            parts[:, chosen[has_band]] = np.broadcast_arrays(
                *curve.sums(weights, gradient is not None)
            )
            if deviation:
                deviation.add(weights / np.sqrt(curve.cells.sizes))
            bar.update(chosen.size)
    sums = Sums(*parts)
    outcomes = sample.outcomes if gradient is None else None

    def at_rows(table: Floats) -> Floats:
        if mesh is None:
            return np.where(is_consistent[:, None], table[same], np.nan).reshape(estimate.shape)
        columns = [np.interp(values[:, 0], mesh, each, np.nan, np.nan) for each in table.T]
        return np.column_stack(columns).reshape(estimate.shape)

    def limits(tail: float) -> tuple[Floats, Floats]:
        if outcomes:
            lower, upper = sums.binomial_limits(tail, outcomes, sample.clusters is not None)
        else:
            lower, upper = sums.student_limits(tail)
        return at_rows(lower), at_rows(upper)

    subject = _subject(curve, rows, gradient, is_robust)
    unknown = np.full(estimate.shape, np.nan)
    return Band(
        estimate,
        at_rows(sums.centre.clip(*outcomes) if outcomes else sums.centre),
        limits((1 - level) / 2),
        limits(deviation.tail()) if deviation else (unknown, unknown),
        f"{100 * level:g}% pointwise band for the {curve.target} {subject}",
        f"{100 * level:g}% simultaneous band for the {curve.target} {subject}",
        curve.target,
    )


def _subject(
    curve: TrueCurve | SmoothedCurve, rows: Rows, gradient: int | None, is_robust: bool
) -> str:
    """What the band is for, with any condition on its coverage that is easily overlooked."""
    sample = curve.sample
    if gradient is not None:
        parts = ["difference" if rows.predictors[gradient].is_factor else "gradient"]
    elif sample.outcomes == (0, 1):
        parts = ["probability"]
    else:  # a robust fit aims elsewhere if the noise is skewed
        parts = ["mean" if is_robust else "curve"]
    if isinstance(curve, TrueCurve):
        if curve.interpolates(rows):
            parts.append("but not between a tied regressor's values")
        if len(sample.rows) < curve.n_rows:
            parts.append(f"from {len(sample.rows):,} of the rows")
    if sample.clusters is None and any(column.is_time for column in rows.predictors):
        parts.append("if the rows are independent")
    return ", ".join(parts)


def _consistent(curve: TrueCurve | SmoothedCurve, rows: Rows, gradient: int | None) -> Bools:
    """The rows at which any regressors that the others determine have their proper values."""
    derived = curve.derived if isinstance(curve, TrueCurve) else []
    is_consistent = np.ones(len(rows), bool)
    for regressor in derived:
        is_consistent &= regressor.agrees(rows)
    is_impossible = rows.complete().any() and not is_consistent.any()
    if derived and (gradient is not None or is_impossible):
        names = listed(rows.predictors[regressor.position].name for regressor in derived)
        raise NoBandError(
            f"The other regressors determine {names}, so one cannot vary while the rest are held. "
            "Leave out interactions and powers, which the fit allows for already, or give whole "
            "rows as newdata and no gradient."
        )
    return is_consistent


def _mesh(curve: TrueCurve | SmoothedCurve, x: Floats) -> Floats | None:
    """Evenly spaced values of the one regressor, if they are much fewer than those asked for."""
    if x.size <= _MOST_EXACT or not isinstance(curve, TrueCurve) or not curve.coding.numeric:
        return None
    h = curve.companion.bandwidths[0] * curve.coding.scales[0]
    seen = curve.sample.rows.predictors[0].values
    inside = x[(x >= seen.min() - h) & (x <= seen.max() + h)]
    if np.unique(inside).size <= _MOST_EXACT:
        return None
    step = min(h / _MESH, np.ptp(inside) / 1000)
    steps = np.unique(np.floor((inside - inside.min()) / step))
    return np.unique(np.minimum(inside.min() + step * np.union1d(steps, steps + 1), inside.max()))
