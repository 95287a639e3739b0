"""pROC's bootstrap, which draws the controls and then the cases, or else any rows."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal._support.limits import check_size
from rlocal._support.messages import SampleError, counted, warn
from rlocal._support.progress import progress
from rlocal.evaluation.roc_curve import ScoreCounts
from rlocal.ports.proc.area_kinds import AucInterval
from rlocal.random.stream import Stream

if TYPE_CHECKING:
    from rlocal.ports.proc.curve_fit import RocFit

# Of a curve, given the counts of a resample of its rows.
Measure = Callable[["RocFit", ScoreCounts], float | Floats]


def resampled_area(curve: "RocFit", counts: ScoreCounts) -> float:
    """A corrected area below the diagonal stays, as leaving it out would bias the rest."""
    return curve.area_of(counts, curve.area_kind._replace(may_be_invalid=True))


def resampled(
    samples: Sequence[Sequence["RocFit"]],
    measure: Measure,
    count: int,
    is_stratified: bool,
    stream: Stream,
    width: int = 1,
) -> Floats:
    """A row for each resample, with `width` measures of each curve.

    The curves of one of the `samples` share their rows.
    """
    if any(each.smoothing and each.smoothing.has_given_heights for each in chain(*samples)):
        raise ValueError(
            "A curve that is smoothed with given heights cannot be resampled. Give smooth() a "
            "function as its density=."
        )
    count = checks.whole("boot_n", count, 2, 10**7)
    cells = [[_cells(curve, is_stratified) for curve in curves] for curves in samples]
    check_size(count * width, "The resamples need {} values", "Ask for fewer points", 10**8)
    values = np.empty((count, sum(map(len, samples)), width))
    with progress(count, "Resamples", "resample") as bar:
        for row in values:
            places = iter(row)
            for curves, of_curves in zip(samples, cells, strict=True):
                drawn = [stream.indices(each.size, each.size) for each in of_curves[0]]
                for curve, strata in zip(curves, of_curves, strict=True):
                    next(places)[:] = _measured(curve, measure, strata, drawn)
            bar.update()
    table = np.reshape(values, (count, -1))
    table = table[~np.isnan(table).any(axis=1)]
    if len(table) < 2:
        raise SampleError("Hardly any resample has a curve. Leave it unsmoothed, and stratified.")
    if len(table) < count:
        lost = counted(count - len(table), "resample")
        warn(f"{lost} lacked a class or gave no value. As in R, the rest are used.")
    return table


def _cells(curve: "RocFit", is_stratified: bool) -> list[Ints]:
    """By stratum, each row's place among the controls' distinct scores and then the cases'."""
    known = curve.is_used
    is_case, distinct = curve.outcomes[known] == 1, curve.counts.scores
    cells = np.searchsorted(distinct, curve.scores[known]) + is_case * distinct.size
    return [cells[~is_case], cells[is_case]] if is_stratified else [cells]


def _measured(
    curve: "RocFit", measure: Measure, strata: list[Ints], drawn: list[Ints]
) -> float | Floats:
    scores = curve.counts.scores
    cells = np.concatenate([stratum[rows] for stratum, rows in zip(strata, drawn, strict=True)])
    controls, cases = np.bincount(cells, minlength=2 * scores.size).reshape(2, -1)
    if len(strata) == 2 or (cases.any() and controls.any()):
        with suppress(SampleError):
            return measure(curve, ScoreCounts(scores, cases, controls))
    return np.nan


def percentiles(values: Floats, level: float) -> Floats:
    """The lower limit, the median and the upper limit of each column, which may be infinite."""
    shares = [(1 - level) / 2, 0.5, (1 + level) / 2]
    if np.isfinite(values).all():
        return np.quantile(values, shares, axis=0)
    below, above = (np.quantile(values, shares, 0, method=each) for each in ("lower", "higher"))
    with np.errstate(invalid="ignore"):
        between = np.quantile(values, shares, axis=0)
    return np.select([np.isinf(above), np.isinf(below) | (below == above)], [above, below], between)


def bootstrap_interval(
    curve: "RocFit", level: float, count: int, is_stratified: bool, stream: Stream
) -> AucInterval:
    """The percentile interval of its area, with the median between the limits."""
    areas = resampled([[curve]], resampled_area, count, is_stratified, stream)
    limits = percentiles(areas, level)[:, 0]
    method = f"{count} {'' if is_stratified else 'non-'}stratified bootstrap replicates"
    return AucInterval.of(limits, level, method, curve.area_kind)
