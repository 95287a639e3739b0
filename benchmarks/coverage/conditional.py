"""How often two standard errors of a conditional estimate cover the smoothed function."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import rlocal as rl

POINTS = pd.DataFrame({"x": [0.5, 0.5, 0.0], "z": 0.5, "f": 1, "y": [1.5, 2.5, 0.5]})
FORMULA = "y ~ x + z + ordered(f)"
BANDWIDTHS = [0.3, 0.15, 5.0, 0.5]  # z is smoothed out


def _sample(n: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"x": rng.random(n), "z": rng.random(n), "f": np.arange(n) % 3})
    return table.assign(y=2 * table["x"] + table["f"] / 2 + rng.normal(size=n))


def _estimates(table: pd.DataFrame, errors: str) -> np.ndarray:
    fits = [each(FORMULA, table, BANDWIDTHS, errors=errors) for each in (rl.npcdens, rl.npcdist)]
    fits += [rl.npqreg(FORMULA, table, BANDWIDTHS, tau=tau) for tau in (0.5, 0.9)]
    return np.array([fit.predict(POINTS, se_fit=True) for fit in fits])


def coverage(n: int, repeats: int, errors: str = "robust", n_jobs: int = 1) -> np.ndarray:
    """By estimator and point. The smoothed function is the estimate from 200,000 rows."""
    target = _estimates(_sample(200_000, 0), errors)[..., 0]
    runs = (delayed(_estimates)(_sample(n, seed), errors) for seed in range(1, repeats + 1))
    found = np.array(Parallel(n_jobs)(runs))
    return (abs(found[..., 0] - target) <= 1.96 * found[..., 1]).mean(axis=0)


def section(n_jobs: int = -1) -> str:
    names = ("`npcdens`", "`npcdist`", "`npqreg`, 0.5", "`npqreg`, 0.9")
    rows = [
        f"| {name} | {n} | " + " | ".join(f"{100 * each:.1f}" for each in found) + " |"
        for n in (200, 1000)
        for name, found in zip(names, coverage(n, 400, n_jobs=n_jobs), strict=True)
    ]
    return "\n".join([
        "## Conditional estimates\n",
        "The percentage of 400 samples in which the estimate is within 1.96 standard errors of the "
        "smoothed function. The response is normal, given two numbers and an ordered factor. The "
        "bandwidths are fixed, and one number is smoothed out. A quantile does not depend on y, so "
        "its first two columns are the same.\n",
        "| Estimate | n | Centre | y one sd up | Edge of x |\n|---|---|---|---|---|",
        *rows,
    ])  # fmt: skip
