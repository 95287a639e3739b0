"""How often the bootstrap's intervals, and a fit's standard errors, hold what they estimate."""

import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import rlocal as rl
from benchmarks.coverage.regression import table
from benchmarks.coverage.regression_designs import TUNED, Design

INTERVAL_SAMPLES, BAND_SAMPLES, ERROR_SAMPLES = 2000, 200, 200
GRID = np.linspace(0.1, 0.9, 25)
WIDTH = 0.04
Z = 1.959964
DESIGNS = [d for d in TUNED if d.name in ("Sine", "Bump", "Line", "Jump", "Skew", "Mixed")]
CURVES = {
    "`ksmooth`": lambda x, y: rl.ksmooth(x, y, "normal", 0.1),
    "`locpoly`": lambda x, y: rl.locpoly(x, y, bandwidth=0.05),
    "`locpoly`, slope": lambda x, y: rl.locpoly(x, y, 1, bandwidth=0.07),
    "`lowess`": lambda x, y: rl.lowess(x, y, 0.2),
}


def mean_and_variance(x: np.ndarray, i: np.ndarray) -> tuple[float, float]:
    return x[i].mean(), x[i].var(ddof=1) / i.size


def intervals_cover(distribution: str, n: int, seed: int) -> pd.Series:
    """Both distributions have the mean 1."""
    rng = np.random.default_rng(seed)
    x = rng.normal(1, 1, n) if distribution == "normal" else rng.exponential(size=n)
    found = rl.boot(x, mean_and_variance, 999, seed=seed).ci().tidy().set_index("type")
    return (found["lower"] <= 1) & (found["upper"] >= 1)


def fitted(model: str, n: int, seed: int) -> rl.Model:
    rng = np.random.default_rng(seed)
    if model == "density":
        return rl.density("~ x", {"x": rng.beta(2, 2, n)}, WIDTH)
    x = rng.uniform(size=n)
    return rl.npreg("y ~ x", {"x": x, "y": np.sin(6 * x) + rng.normal(0, 0.3, n)}, [WIDTH])


def bands_cover(model: str, expected: np.ndarray, seed: int) -> dict[str, float]:
    b = rl.boot(fitted(model, 300, seed), 199, {"x": GRID}, seed=seed)
    inner, outer = (
        (band["lower"] <= expected) & (expected <= band["upper"])
        for band in (b.bands(kind=k, target="smoothed") for k in ("pointwise", "simultaneous"))
    )
    return {
        "Pointwise, at a point": inner.mean(),
        "Pointwise, throughout": inner.all(),
        "Simultaneous, throughout": outer.all(),
    }


def held(name: str, misses: np.ndarray, errors: np.ndarray) -> dict[str, float]:
    return {name: np.mean(abs(misses) <= Z * errors), f"{name} width": np.mean(2 * Z * errors)}


def errors_cover(design: Design, seed: int) -> dict[str, float]:
    """The target is the fit at the same bandwidths to the responses without their noise."""
    d = design.sample(np.random.default_rng(seed))
    fit = rl.npreg("y ~ .", d, exdat=design.grid(d), regtype="ll")
    smoothed = fit.update(data=d.assign(y=design.truth(d)), bws=fit.bw)
    asymptotic = fit.update(bws=fit.bw, errors="asymptotic")
    found = {}
    for suffix, each in (("", fit), (", asymptotic", asymptotic)):
        found |= held(f"`merr`{suffix}", fit.mean - smoothed.mean, each.merr)
        found |= held(f"`gerr`{suffix}", (fit.grad - smoothed.grad)[:, 0], each.gerr[:, 0])
    return found


def curves_cover(design: Design, seed: int) -> dict[str, float]:
    d = design.sample(np.random.default_rng(seed))
    grid, found = design.grid(d), {}
    for name, smoother in CURVES.items():
        fit = smoother(d["x"], d["y"])
        predicted = fit.predict(grid, se=True)
        noiseless = fit.update(y=design.truth(d), **({"iter": 0} if "lowess" in name else {}))
        found |= held(name, predicted["fit"] - noiseless.predict(grid), predicted["se_fit"])
    return found


def quiet(function, *arguments):
    with warnings.catch_warnings(action="ignore"):
        return function(*arguments)


def simulated(samples: int, function, *arguments) -> dict[str, str]:
    """Mean percentages, each with any mean width."""
    runs = Parallel(-1)(delayed(quiet)(function, *arguments, seed) for seed in range(samples))
    means = pd.DataFrame(runs).mean()
    widths = {name.removesuffix(" width"): f" ({mean:.3g})" for name, mean in means.items()}
    return {
        name: f"{100 * mean:.1f}" + (widths[name] if f"{name} width" in means else "")
        for name, mean in means.items()
        if not name.endswith(" width")
    }


def section() -> str:
    intervals, bands = {}, {}
    for distribution, n in (("normal", 20), ("exponential", 20), ("exponential", 100)):
        row = simulated(INTERVAL_SAMPLES, intervals_cover, distribution, n)
        intervals[f"{distribution.title()}, n = {n}"] = row
    for model, shape in (("npreg", "sine"), ("density", "beta")):
        expected = fitted(model, 10**6, BAND_SAMPLES).predict({"x": GRID}).to_numpy()
        bands[f"`{model}` of a {shape}"] = simulated(BAND_SAMPLES, bands_cover, model, expected)
    errors = {d.name: simulated(ERROR_SAMPLES, errors_cover, d) for d in DESIGNS}
    curves = {d.name: simulated(ERROR_SAMPLES, curves_cover, d) for d in DESIGNS[:4]}
    return f"""## The bootstrap and standard errors

Intervals for a mean, from {INTERVAL_SAMPLES:,} samples with R = 999 (standard error 0.6):

{table(intervals)}

`boot(fit).bands(target="smoothed")`, for the same bandwidth's fit to a million rows, at 25 points.
There are {BAND_SAMPLES} samples of 300 rows, with R = 199 (standard error 1.5 in the last column).

{table(bands)}

A cross-validated local linear `npreg` and its slope, within 1.96 standard errors of the same fit to
the responses without noise. Figures are averages over 49 points and {ERROR_SAMPLES} samples,
on designs of the regression bands, with mean widths in brackets.

{table(errors)}

The same for `predict(se=True)` of the other smoothers, at fixed bandwidths:

{table(curves)}
"""
