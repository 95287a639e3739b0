"""Linear models in and under the bootstrap."""

import numpy as np
import pandas as pd

import rlocal as rl
from benchmarks.targets import Workload


def _rows(rng, n):
    x, z, noise = rng.normal(size=(3, n))
    return pd.DataFrame({"x": x, "z": z, "y": x + z + noise})


def _clustered(rng):
    schools = rng.integers(50, size=10_000)
    table = _rows(rng, schools.size)
    return table.assign(y=table["y"] + rng.normal(size=50)[schools], g=schools)


def _in_statistic(name, statistic, fit):
    return Workload(
        f"`lm` inside a statistic, by {name}, 50 rows, R = 1000",
        lambda rng: _rows(rng, 50),
        lambda d: rl.boot(d, statistic, 1000, seed=1).t[:, 1],
        "R",
        f"{{set.seed(1); boot::boot(d, function(d, i) coef({fit}), 1000)$t[, 2]}}",
        2,
    )


WORKLOADS = [
    _in_statistic(
        "`d.iloc[i]`",
        lambda d, i: rl.lm("y ~ x + z", d.iloc[i]).coefficients,
        "lm(y ~ x + z, d[i, ])",
    ),
    _in_statistic(
        "`subset=i`",
        lambda d, i: rl.lm("y ~ x + z", d, subset=i).coefficients,
        "lm(y ~ x + z, d, subset = i)",
    ),
    Workload(
        "`vcovBS` of `lm`, n = 1e4, 50 clusters, R = 999",
        _clustered,
        lambda d: rl.vcovBS(rl.lm("y ~ x + z", d), "g", 999, seed=1),
        "sandwich",
        "{set.seed(1); sandwich::vcovBS(lm(y ~ x + z, d), d$g, 999)}",
        100,
    ),
    Workload(
        "`boot` of `lm` by cluster, n = 1e4, 50 clusters, R = 999",
        _clustered,
        lambda d: np.cov(rl.boot(rl.lm("y ~ x + z", d), 999, cluster="g", simple=True, seed=1).t.T),
        "sandwich",
        "{set.seed(1); sandwich::vcovBS(lm(y ~ x + z, d), d$g, 999)}",
        100,
    ),
]
