"""The resampling tests. Each side starts from the table, so it fits its model too."""

import numpy as np
import pandas as pd
from numpy.random import Generator

import rlocal as rl
from benchmarks.targets import Workload

REGRESSORS = ["a", "b", "c", "d"]


def clustered(rng: Generator, n: int = 10**6) -> pd.DataFrame:
    firm = rng.integers(50, size=n)
    table = pd.DataFrame(rng.normal(size=(n, 4)) + rng.normal(size=(50, 4))[firm], None, REGRESSORS)
    return table.assign(firm=firm, y=rng.normal(size=n) + rng.normal(size=50)[firm])


def by_rlocal(d: pd.DataFrame) -> float:
    return rl.boot_test(rl.lm("y ~ a + b + c + d", d), "a", "firm", seed=1).p_value


def by_wildboottest(d: pd.DataFrame) -> float:
    import statsmodels.api as sm
    from wildboottest.wildboottest import wildboottest

    model = sm.OLS(d["y"], d[REGRESSORS].assign(one=1.0))
    table = wildboottest(model, 9999, d["firm"], "a", seed=1, parallel=False, show=False)
    return float(table["p-value"].iloc[0])


def three_regressors(rng: Generator, n: int = 300) -> pd.DataFrame:
    table = pd.DataFrame(rng.uniform(-1, 1, (n, 3)), columns=REGRESSORS[:3])
    return table.assign(y=table["a"] + np.sin(table["b"]) / 4 + rng.normal(size=n))


WORKLOADS = [
    Workload(
        "`lm` and `boot_test`, n = 1e6, 50 clusters, R = 9999",
        clustered,
        by_rlocal,
        "wildboottest",
        by_wildboottest,
        4,
        rtol=0.1,  # the two draw other signs
    ),
    Workload(
        "`npsigtest`, n = 300, three regressors",
        three_regressors,
        lambda d: rl.npsigtest(rl.npreg("y ~ a + b + c", d, [0.3, 0.3, 0.3])).P,
        "np",
        "np::npsigtest(np::npregbw(xdat = d[1:3], ydat = d$y, bws = rep(0.3, 3), "
        "bandwidth.compute = FALSE), xdat = d[1:3], ydat = d$y)$P",
        100,
    ),
]
