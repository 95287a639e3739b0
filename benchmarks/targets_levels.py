"""Choosing k where a factor has a level for every ten rows."""

import numpy as np
import pandas as pd
from numpy.random import Generator

import rlocal as rl
from benchmarks.targets import Workload


def many_levels(rng: Generator, n: int = 20_000) -> pd.DataFrame:
    x, level = rng.normal(size=n), rng.integers(n // 10, size=n)
    y = np.sin(3 * x) + rng.normal(size=n // 10)[level] + rng.normal(0, 0.5, n)
    return pd.DataFrame({"x": x, "g": pd.Categorical(level), "y": y})


def errors(d: pd.DataFrame, index: str = "auto") -> pd.Series:
    return rl.knn("y ~ x + g", d, index=index).cv["error"]


# fmt: off
WORKLOADS = [
    Workload("choose k: 2e4 rows, 2,000 levels", many_levels, errors, "brute force",
             lambda d: errors(d, "brute"), 2),
]
# fmt: on
