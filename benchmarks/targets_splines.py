"""The smoothing spline and loess."""

import numpy as np
import pandas as pd

import rlocal as rl
from benchmarks.targets import Workload


def _wave(rng, n=100_000):
    x = rng.uniform(size=n)
    return pd.DataFrame({"x": x, "y": np.sin(8 * x) + rng.normal(size=x.size)})


WORKLOADS = [
    Workload(
        "`smooth_spline`, n = 1e5",
        _wave,
        lambda d: rl.smooth_spline(d["x"], d["y"]).y,
        "R",
        "stats::smooth.spline(d$x, d$y)$y",
        5,
        rtol=1e-6,  # the search's last steps depend on the last digits of its criterion
    ),
    Workload(
        "`loess` with its residual standard error, n = 2e4",
        lambda rng: _wave(rng, 20_000),
        lambda d: rl.loess("y ~ x", d).s,
        "R",
        "stats::loess(y ~ x, d)$s",
        2,
    ),
]
