"""The coverage of weighted and unweighted intervals when the sampling depends on the outcome."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import norm

import rlocal as rl

_SAMPLES, _POPULATION = 300, 1000
_X, _NOISE = np.array([0.2, 0.5, 0.8]), np.array([-1.0, 0.0, 1.0])
_ROWS = (
    "`npreg`, pointwise band",
    "`npudens`, pointwise band",
    '`boot`, "mean"',
    '`boot`, "median"',
)


def _covered(seed: int) -> list[list[float]]:
    rng = np.random.default_rng(seed)
    x, noise = rng.random(_POPULATION), rng.normal(size=_POPULATION)
    chance = 0.15 + 0.5 * norm.cdf(2 * noise)
    table = pd.DataFrame({"x": x, "noise": noise, "y": np.sin(4 * x) + noise, "w": 1 / chance})
    d = table[rng.random(_POPULATION) < chance]
    results = []
    for w in (d.w, None):
        limits = [
            rl.npreg("y ~ x", d, regtype="ll", weights=w).bands({"x": _X}),
            rl.npudens("~ noise", d, weights=w).bands({"noise": _NOISE}),
            *(rl.boot(d.noise, s, 499, weights=w, seed=seed).confint() for s in ("mean", "median")),
        ]
        pairs = zip(limits, (np.sin(4 * _X), norm.pdf(_NOISE), 0, 0), strict=True)
        results.append([((b["lower"] < truth) & (truth < b["upper"])).mean() for b, truth in pairs])
    return results


def section() -> str:
    """The table, as Markdown."""
    rates = np.mean(Parallel()(delayed(_covered)(seed) for seed in range(_SAMPLES)), axis=0)
    lines = [f"| {row} | {a:.1%} | {b:.1%} |" for row, a, b in zip(_ROWS, *rates, strict=True)]
    return "\n".join([
        "## Sampling weights\n",
        f"Each of {_SAMPLES} samples has about 400 rows, whose chance of being seen rises",
        "from 0.15 to 0.65 with their noise. The weights are the inverse chances. The table",
        "gives how often a 95% interval holds the population's value, for curves as a mean over",
        "three points.\n",
        "| Interval | Weighted | Unweighted |",
        "|---|---|---|",
        *lines,
    ])  # fmt: skip
