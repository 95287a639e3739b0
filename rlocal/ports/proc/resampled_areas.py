"""pROC's bootstrap of areas, which draws the controls and then the cases."""

from collections.abc import Sequence

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal._support.progress import progress
from rlocal.evaluation.roc_curve import ScoreCounts
from rlocal.ports.proc.curves import RocFit
from rlocal.random.stream import Stream


def resampled_areas(samples: Sequence[Sequence[RocFit]], count: int, stream: Stream) -> Floats:
    """A row of areas for each resample. The curves of one of the `samples` share their rows."""
    count = checks.whole("boot_n", count, 2, 10**7)
    places = [[_places(curve) for curve in curves] for curves in samples]
    areas = []
    with progress(count, "Resamples", "resample") as bar:
        for _ in range(count):
            for curves, of_curves in zip(samples, places, strict=True):
                drawn = [stream.indices(each.size, each.size) for each in of_curves[0]]
                for curve, groups in zip(curves, of_curves, strict=True):
                    scores = curve.counts.scores
                    controls, cases = (
                        np.bincount(group[rows], minlength=scores.size)
                        for group, rows in zip(groups, drawn, strict=True)
                    )
                    areas.append(ScoreCounts(scores, cases, controls).area())
            bar.update()
    return np.reshape(areas, (count, -1))


def _places(curve: RocFit) -> list[Ints]:
    """Where each control's score, and each case's, is among the distinct ones."""
    groups = (curve.scores[curve.outcomes == outcome] for outcome in (0, 1))
    return [np.searchsorted(curve.counts.scores, each[~np.isnan(each)]) for each in groups]
