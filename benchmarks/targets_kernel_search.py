"""A local linear search on a panel of countries, whose criterion has several optima."""

import numpy as np
import pandas as pd
from numpy.random import Generator

import rlocal as rl
from benchmarks.targets import Workload


def panel(rng: Generator, n_countries: int = 88, n_periods: int = 7) -> pd.DataFrame:
    """Of the size and shape of np's oecdpanel: the rich countries differ in both numbers."""
    is_rich = (np.arange(n_countries) < 23).repeat(n_periods)
    n = is_rich.size
    income = (7.2 + 1.6 * is_rich + rng.normal(0, 0.6, n_countries).repeat(n_periods)) + rng.normal(
        0, 0.2, n
    )
    births = -2.6 - 0.25 * is_rich + rng.normal(0, 0.1, n)
    growth = 0.02 + 0.01 * np.sin(income) - 0.02 * (births + 2.6) + rng.normal(0, 0.028, n)
    return pd.DataFrame({"y": growth, "a": income, "b": births, "f": pd.Categorical(is_rich * 1)})


WORKLOADS = [
    Workload(
        "`npregbw`, local linear, a panel of 616 rows with 2 numbers and a factor",
        panel,
        lambda d: rl.npregbw("y ~ a + b + f", d, regtype="ll").fval,
        "np",
        'np::npregbw(y ~ a + b + factor(f), data = d, regtype = "ll")$fval',
        100,
        rtol=0.01,
    ),
]
