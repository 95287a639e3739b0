"""What a highest-density region holds: of the estimate, and of the population."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import rlocal as rl

PROBS = [0.5, 0.95]
SAMPLES, DRAWS = 20, 20_000


def two_clusters(n: int, d: int, rng: np.random.Generator) -> pd.DataFrame:
    """Normal, with correlations of 0.6, and 3 apart in the first variable."""
    x = rng.multivariate_normal(np.zeros(d), 0.6 + 0.4 * np.eye(d), n)
    x[:, 0] += 3 * rng.integers(2, size=n)
    return pd.DataFrame(x).add_prefix("x")


def shares(n: int, d: int, bw: str, seed: int) -> np.ndarray:
    rng = np.random.default_rng(seed)
    fit = rl.density(two_clusters(n, d, rng), bw)
    heights = fit.hdr(PROBS).to_numpy()
    own = pd.DataFrame(fit.sample(DRAWS, seed=seed), columns=fit.names)
    tables = own, two_clusters(DRAWS, d, rng)
    return np.ravel([(fit.predict(t).to_numpy()[:, None] >= heights).mean(axis=0) for t in tables])


def section() -> str:
    lines = [
        "## Highest-density regions\n",
        f"Each row has {SAMPLES} samples from two correlated normal clusters. The 50% and 95% "
        f"regions of each are tried on {DRAWS:,} random draws from the estimate, and on as many "
        "from the population. The table gives the mean percentage inside.\n",
        "| Variables | n | `bw` | Of the estimate | Of the population |\n|---|---|---|---|---|",
    ]
    for d, bw in ((1, "nrd0"), (2, "nrd0"), (2, "Hpi"), (3, "Hpi")):
        for n in (100, 2000):
            runs = Parallel(-1)(delayed(shares)(n, d, bw, seed) for seed in range(SAMPLES))
            a, b, c, e = 100 * np.mean(runs, axis=0)
            lines.append(f"| {d} | {n} | {bw} | {a:.1f}, {b:.1f} | {c:.1f}, {e:.1f} |")
    return "\n".join(lines)
