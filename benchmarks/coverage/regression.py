"""How often a regression's bands and effects hold the truth, by simulation.

Usage: python -m benchmarks.coverage regression
"""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import rlocal as rl
from benchmarks.coverage.regression_designs import (
    BINARY,
    DEPENDENT,
    FURTHER,
    HELD_OUT,
    TUNED,
    Design,
)

SAMPLES, PREDICTION_SAMPLES, PEER_SAMPLES = 300, 60, 40
SMOOTHERS = {
    "npreg": rl.npreg,
    "Local linear": partial(rl.npreg, regtype="ll"),
    "loess": rl.loess,
    "knn": rl.knn,
}


def slope(design: Design, rows: pd.DataFrame, name: str) -> np.ndarray:
    above, below = (rows.assign(**{name: rows[name] + step}) for step in (1e-6, -1e-6))
    return np.asarray(design.truth(above) - design.truth(below)) / 2e-6


def judged(limits: pd.DataFrame, truth) -> tuple[np.ndarray, float]:
    """Where the limits hold the truth, and their mean width. A missing limit is a miss."""
    lower, upper, truth = limits["lower"].to_numpy(), limits["upper"].to_numpy(), np.asarray(truth)
    return (lower <= truth) & (truth <= upper), np.nanmean(upper - lower)


def one_sample(design: Design, seed: int) -> dict:
    d = design.sample(np.random.default_rng(seed))
    grid, options = design.grid(d), dict(design.options)
    fit = rl.knn("y ~ " + " + ".join(grid), d, k=15)  # any smoother has the same band
    truth = design.truth(grid)
    found = {"Pointwise": judged(fit.bands(grid, **options), truth)}
    for column, gradient in {"Simultaneous": None, "Gradient, simultaneous": "x"}.items():
        band = fit.bands(grid, kind="simultaneous", gradient=gradient, **options)
        holds, width = judged(band, slope(design, grid, "x") if gradient else truth)
        found[column] = holds.all(), width
    with warnings.catch_warnings(action="ignore"):
        effects = fit.effects(**options)
    name = "u" if "z" in d else "x"
    found["Average effect"] = judged(effects.loc[[name]], slope(design, d, name).mean())
    if "z" in d:
        contrast = design.truth(d.assign(z=1)) - design.truth(d.assign(z=0))
        found["Contrast"] = judged(effects.loc[["z: 1 - 0"]], contrast.mean())
    return found


def nprobust_limits(d: pd.DataFrame, grid: pd.DataFrame) -> pd.DataFrame:
    from nprobust import lpbwselect, lprobust

    x, y = d["x"].to_numpy(), d["y"].to_numpy()
    with warnings.catch_warnings(action="ignore"):
        h = float(lpbwselect(y, x, bwselect="imse-dpi").bws[0, 1])
        centre, se = lprobust(y, x, grid["x"].to_numpy(), h=h).Estimate[:, [5, 7]].T
    return pd.DataFrame({"lower": centre - 1.96 * se, "upper": centre + 1.96 * se})


def peer_sample(design: Design, seed: int) -> dict:
    d = design.sample(np.random.default_rng(seed))
    grid = design.grid(d)
    return {"nprobust, pointwise": judged(nprobust_limits(d, grid), design.truth(grid))}


def prediction_sample(design: Design, seed: int) -> dict:
    rng = np.random.default_rng(seed)
    d, new = design.sample(rng), design.sample(rng)
    with warnings.catch_warnings(action="ignore"):
        fits = {name: smoother("y ~ x", d) for name, smoother in SMOOTHERS.items()}
    return {name: judged(fit.bands(new, kind="prediction"), new["y"]) for name, fit in fits.items()}


def simulated(sample, design: Design, count: int, n_jobs: int = -1) -> dict[str, str]:
    """Each statement's coverage in percent, with its mean width."""
    samples = Parallel(n_jobs)(delayed(sample)(design, seed) for seed in range(count))
    row = {}
    for name in samples[0]:
        holds, widths = map(np.array, zip(*(each[name] for each in samples), strict=True))
        row[name] = f"{100 * holds.mean():.0f} ({widths.mean():.2f})"
        if name == "Pointwise":
            row["Worst point"] = f"{100 * holds.mean(axis=0).min():.0f}"
    return row


def table(rows: dict[str, dict[str, str]]) -> str:
    columns = list(dict.fromkeys(name for row in rows.values() for name in row))
    lines = [["Design", *columns], ["---"] * (len(columns) + 1)]
    lines += [[name, *(row.get(column, "") for column in columns)] for name, row in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def section(n_jobs: int = -1) -> str:
    bands, predictions = {}, {}
    for design in TUNED + BINARY + FURTHER + DEPENDENT + HELD_OUT:
        bands[design.name] = simulated(one_sample, design, SAMPLES, n_jobs)
        if design.n == 200 and design in TUNED[:7] + FURTHER[2:3]:
            bands[design.name] |= simulated(peer_sample, design, PEER_SAMPLES, n_jobs)
            predictions[design.name] = simulated(
                prediction_sample, design, PREDICTION_SAMPLES, n_jobs
            )
    return f"""## Regression bands and effects

The percentage of {SAMPLES} samples in which a 95% statement holds for the true function
(standard error 1.3), with its mean width in brackets. The designs, of 200 to 1,000 rows, are in
`benchmarks/coverage/regression_designs.py`. nprobust 0.5.0 has its IMSE bandwidth and robust
interval, on the first {PEER_SAMPLES} samples. The last five designs were fixed before any of
them was run, and the method was developed on others.

{table(bands)}

Prediction intervals around each smoother's default fit, for 200 new rows in
each of {PREDICTION_SAMPLES} samples:

{table(predictions)}
"""
