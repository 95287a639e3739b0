"""Limits for many components at once. They come as a row of two for each component."""

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats
from rlocal.resampling import intervals


def pointwise(t: Floats, level: float) -> Floats:
    """Each component's percentile interval."""
    tails, limits = intervals.tails_of(np.array([level])), np.full((t.shape[1], 2), np.nan)
    for own, replicates in zip(limits, t.T, strict=True):
        if (present := replicates[~np.isnan(replicates)]).size > 1:
            own[:] = intervals.quantiles(present, tails).ends
    return limits


def simultaneous(t0: Floats, t: Floats, level: float, inner: Floats) -> Floats:
    """The estimate within as many standard errors as hold `level` of the replicates throughout.

    It is widened to take in the limits `inner`, where the replicates are skewed.
    """
    with np.errstate(invalid="ignore"):
        se = pd.DataFrame(t).std().to_numpy()
    varies = (se > 0) & np.isfinite(se) & np.isfinite(t0)
    worst = np.fmax.reduce(abs(t[:, varies] - t0[varies]) / se[varies], axis=1, initial=-1)
    if not (worst := np.sort(worst[worst >= 0])).size:
        return inner
    margin = se * worst[min(int(np.ceil((worst.size + 1) * level - 1e-9)), worst.size) - 1]
    return np.column_stack(
        [np.minimum(t0 - margin, inner[:, 0]), np.maximum(t0 + margin, inner[:, 1])]
    )
