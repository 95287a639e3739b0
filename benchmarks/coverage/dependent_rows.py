"""How often 95% intervals cover when rows come in clusters or in time order, or vary in noise."""

import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.signal import lfilter

import rlocal as rl

SAMPLES = 1500
R = 499
SIZES = {
    "20 rows each": np.full(50, 20),
    "5 to 60 rows": np.geomspace(5, 60, 50).round().astype(int),
    "2 to 150 rows": np.geomspace(2, 150, 50).round().astype(int),
}


def covers(b: rl.Bootstrap, type: str = "perc") -> pd.Series:
    """Every true value is 0."""
    with warnings.catch_warnings(action="ignore"):
        limits = b.confint(type=type)
    return (limits["lower"] <= 0) & (limits["upper"] >= 0)


def clustered(sizes: np.ndarray, seed: int) -> pd.Series:
    rng = np.random.default_rng(seed)
    g = np.repeat(np.arange(sizes.size), sizes)
    shared, own = rng.normal(size=(3, sizes.size))[:, g], rng.normal(size=(2, g.size))
    y = np.sqrt(0.3) * shared[2] + np.sqrt(0.7) * own[1]
    fit = rl.lm("y ~ x + z", {"g": g, "x": shared[0] + own[0], "z": shared[1], "y": y})
    whole = rl.boot(fit, R, cluster="g", seed=seed)
    found = {
        "Rows": covers(rl.boot(fit, 99, seed=seed)),
        "Clusters": covers(whole),
        "Clusters, BCa": covers(whole, "bca"),
        "Wild, by cluster": covers(rl.boot(fit, R, sim="wild", cluster="g", seed=seed)),
    }
    return pd.DataFrame(found).stack()


def autoregression(rng: np.random.Generator, coefficient: float, n: int) -> np.ndarray:
    return lfilter([1], [1, -coefficient], rng.normal(size=n + 100))[100:]


def serial(coefficient: float, seed: int) -> pd.Series:
    rng = np.random.default_rng(seed)
    d = {"x": autoregression(rng, coefficient, 400), "y": autoregression(rng, coefficient, 400)}
    mean, slope = rl.lm("y ~ 1", d), rl.lm("y ~ x", d)
    ways = {
        "Blocks": {"block": "auto"},
        "Blocks of residuals": {"block": "auto", "sim": "residual"},
    }
    found = {
        way: {
            "mean": covers(rl.boot(mean, R, seed=seed, **options)).iloc[0],
            "slope": covers(rl.boot(slope, R, seed=seed, **options))["x"],
        }
        for way, options in ways.items()
    }
    return pd.DataFrame(found).stack()


def independent(n: int, seed: int) -> pd.Series:
    rng = np.random.default_rng(seed)
    x, noise = rng.normal(size=(2, n))
    found = {}
    for variance, y in (
        ("constant variance", noise),
        ("sd = 0.5 + abs(x)", (0.5 + abs(x)) * noise),
    ):
        fit = rl.lm("y ~ x", {"x": x, "y": y})
        for way, sim in (("Rows", "ordinary"), ("Residual", "residual"), ("Wild", "wild")):
            found[variance, way] = covers(rl.boot(fit, R, sim=sim, seed=seed))["x"]
    return pd.Series(found)


def table(heading: str, study, settings: dict, samples: int) -> str:
    lines = []
    for label, setting in settings.items():
        runs = Parallel(-1)(delayed(study)(setting, seed) for seed in range(samples))
        rates = 100 * pd.DataFrame(runs).mean()
        for case in rates.index.unique(0):
            cells = " | ".join(f"{rate:.1f}" for rate in rates[case])
            lines.append(f"| {label}; {case} | {cells} |")
    ways = rates.index.unique(1)
    return "\n".join(
        [f"| {heading} | {' | '.join(ways)} |", "|---" * (ways.size + 1) + "|", *lines]
    )


def section(samples: int = SAMPLES) -> str:
    series = {f"AR(1) of {each}": each for each in (0.5, 0.8)}
    parts = [
        "## Bootstrap intervals for clusters, time series and changing variance",
        f"Percentages of {samples:,} samples in which `confint()` covered the truth, for a nominal "
        "95%. The intervals are percentile ones unless marked. In 50 clusters, the errors have an "
        "intraclass correlation of 0.3, `x` has one of 0.5, and `z` is constant within a cluster.",
        table("Clusters; coefficient", clustered, SIZES, samples),
        'The series have 400 rows, and `block="auto"`. The slope is on an independent series of '
        "the same kind.",
        table("Series; statistic", serial, series, samples),
        "For a slope on independent rows, the residual bootstrap needs a constant variance.",
        table("Rows; errors", independent, {"n = 100": 100}, samples),
    ]
    return "\n\n".join(parts) + "\n"
