"""How often the bootstrap's 95% intervals and bands hold what they estimate, by simulation.

Usage: python -m benchmarks.coverage
"""

import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import rlocal as rl

INTERVAL_SAMPLES, BAND_SAMPLES = 2000, 300
GRID = np.linspace(0.1, 0.9, 25)
WIDTH = 0.04


def mean_and_variance(x: np.ndarray, i: np.ndarray) -> tuple[float, float]:
    return x[i].mean(), x[i].var(ddof=1) / i.size


def intervals_cover(distribution: str, n: int, seed: int) -> pd.Series:
    """Both distributions have the mean 1."""
    rng = np.random.default_rng(seed)
    x = rng.normal(1, 1, n) if distribution == "normal" else rng.exponential(size=n)
    with warnings.catch_warnings(action="ignore"):
        found = rl.boot(x, mean_and_variance, 999, seed=seed).ci().tidy().set_index("type")
    return (found["lower"] <= 1) & (found["upper"] >= 1)


def density_options(model: str, n: int, seed: int) -> object:
    rng = np.random.default_rng(seed)
    if model == "density":
        return rl.density("~ x", {"x": rng.beta(2, 2, n)}, WIDTH)
    x = rng.uniform(size=n)
    return rl.npreg("y ~ x", {"x": x, "y": np.sin(6 * x) + rng.normal(0, 0.3, n)}, [WIDTH])


def bands_cover(model: str, expected: np.ndarray, seed: int) -> dict[str, float]:
    b = rl.boot(density_options(model, 300, seed), 199, {"x": GRID}, seed=seed)
    inner, outer = (
        (band["lower"] <= expected) & (expected <= band["upper"])
        for band in (b.bands(), b.bands(kind="simultaneous"))
    )
    return {
        "pointwise, at a point": inner.mean(),
        "pointwise, throughout": inner.all(),
        "simultaneous, throughout": outer.all(),
    }


def main() -> None:
    run, intervals, bands = Parallel(-1), {}, {}
    for distribution, n in (("normal", 20), ("exponential", 20), ("exponential", 100)):
        found = run(delayed(intervals_cover)(distribution, n, s) for s in range(INTERVAL_SAMPLES))
        intervals[f"{distribution}, n = {n}"] = pd.DataFrame(found).mean()
    for model in ("npreg", "density"):
        # The smoothed truth, which is what a band is for: the same bandwidth on a huge sample.
        expected = density_options(model, 2 * 10**6, BAND_SAMPLES).predict({"x": GRID}).to_numpy()
        found = run(delayed(bands_cover)(model, expected, seed) for seed in range(BAND_SAMPLES))
        bands[model] = pd.DataFrame(found).mean()
    for table in (intervals, bands):
        print((100 * pd.DataFrame(table).T).round(1).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
