"""Gaussian sums in two and three variables: a density at all its rows, and bandwidth searches."""

from functools import partial

import numpy as np
import pandas as pd
from KDEpy import FFTKDE
from numpy.random import Generator
from scipy.interpolate import RegularGridInterpolator

import rlocal as rl
from benchmarks.targets import Workload

NODES = {2: 512, 3: 128}  # along each axis of KDEpy's grid
NP_ROWS = 1000


def cloud(n: int, d: int, rng: Generator) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(n, d))).add_prefix("x")


def bandwidth(d: pd.DataFrame) -> float:
    return len(d) ** (-1 / (d.shape[1] + 4))


def by_kdepy(d: pd.DataFrame) -> np.ndarray:
    x, size = d.to_numpy(), NODES[d.shape[1]]
    grid, heights = FFTKDE(bw=bandwidth(d)).fit(x).evaluate(size)
    axes = [np.linspace(low, high, size) for low, high in zip(grid[0], grid[-1], strict=True)]
    return RegularGridInterpolator(axes, heights.reshape([size] * len(axes)))(x)


def near_direct_sums(d: pd.DataFrame, found: pd.Series | np.ndarray) -> None:
    """Ours, a Series, must be within 1e-6 at 30 rows and at the 10 farthest out. KDEpy is rough."""
    x, h = d.to_numpy(), bandwidth(d)
    rows = np.append(np.arange(30), (x**2).sum(axis=1).argsort()[-10:])
    sums = np.array([np.exp(-(((x - x[i]) / h) ** 2).sum(axis=1) / 2).mean() for i in rows])
    direct = sums / (2 * np.pi * h**2) ** (x.shape[1] / 2)
    rtol = 1e-6 if isinstance(found, pd.Series) else 0.25
    np.testing.assert_allclose(np.asarray(found)[rows], direct, rtol=rtol)


def surface(n: int, rng: Generator) -> pd.DataFrame:
    d = cloud(n, 2, rng)
    return d.assign(y=np.sin(2 * d["x0"]) + d["x1"] ** 2 / 2 + rng.normal(0, 0.5, n))


def within(low: float, high: float, d: pd.DataFrame, scaled: np.ndarray) -> None:
    """The sides have different sizes, so each gives its bandwidths times n^(1/6)."""
    assert all(low < each < high for each in scaled), scaled


WORKLOADS = [
    *(
        Workload(
            f"density at all of its 1e6 rows, {d} variables",
            partial(cloud, 10**6, d),
            lambda d: rl.density(d, bandwidth(d)).predict(),
            "KDEpy, interpolated",
            by_kdepy,
            2,
            check=near_direct_sums,
        )
        for d in NODES
    ),
    Workload(
        "npregbw, 2 numbers: n = 1e5, against n = 1000",
        partial(surface, 10**5),
        lambda d: rl.npregbw("y ~ x0 + x1", d).bw * len(d) ** (1 / 6),
        "R np",
        f"np::npregbw(y ~ x0 + x1, data = d[1:{NP_ROWS}, ])$bw * {NP_ROWS}^(1/6)",
        1,
        check=partial(within, 0.2, 1),
    ),
    Workload(
        "npudensbw, 2 numbers: n = 1e5, against n = 1000",
        partial(cloud, 10**5, 2),
        lambda d: rl.npudensbw("~ x0 + x1", d).bw * len(d) ** (1 / 6),
        "R np",
        f"np::npudensbw(~ x0 + x1, data = d[1:{NP_ROWS}, ])$bw * {NP_ROWS}^(1/6)",
        1,
        check=partial(within, 0.6, 1.6),
    ),
]
