"""np's conditional estimators."""

import numpy as np
import pandas as pd
from numpy.random import Generator

import rlocal as rl
from benchmarks.targets import Workload


def wave(rng: Generator, n: int = 600) -> pd.DataFrame:
    x = rng.uniform(-2, 2, n)
    return pd.DataFrame({"x": x, "y": np.sin(2 * x) + rng.normal(size=n) * (0.3 + 0.1 * abs(x))})


WORKLOADS = [
    Workload(
        "`npcdensbw`, n = 600",
        wave,
        lambda d: rl.npcdensbw("y ~ x", d).bw,
        "np",
        'unlist(np::npcdensbw(xdat = d["x"], ydat = d$y)[c("ybw", "xbw")])',
        100,
        rtol=5e-3,
    ),
    Workload(
        "`npcdistbw`, n = 300",
        lambda rng: wave(rng, 300),
        lambda d: rl.npcdistbw("y ~ x", d).bw,
        "np",
        'unlist(np::npcdistbw(xdat = d["x"], ydat = d$y)[c("ybw", "xbw")])',
        2,
        rtol=5e-3,
    ),
    Workload(
        "`npqreg`, n = 600",
        wave,
        lambda d: rl.npqreg("y ~ x", d, [0.12, 0.12]).quantile,
        "np",
        'np::npqreg(bws = c(0.12, 0.12), txdat = d["x"], tydat = d$y)$quantile',
        2,
        rtol=1e-4,
    ),
]
