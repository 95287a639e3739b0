"""Whether `kda` is right as often as it claims, by simulation.

Usage: python -m benchmarks.coverage discriminant
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import rlocal as rl

SAMPLES, NEW_ROWS, SURE = 30, 1000, 0.9


class Design(NamedTuple):
    """Classes whose means are `gap` apart in the first of `d` standard predictors."""

    d: int
    n: int = 200
    gap: float = 1.5
    shares: tuple[float, ...] = (0.5, 0.5)
    law: str = "normal"
    factors: int = 0
    spread: float = 1  # of the last class

    def draw(self, n: int, rng: np.random.Generator) -> pd.DataFrame:
        y = rng.choice(len(self.shares), n, p=self.shares)
        z = rng.normal(size=(n, self.d))
        if self.law == "skewed":
            z = rng.exponential(size=z.shape)
        elif self.law == "Student":
            z = rng.standard_t(3, z.shape)
        elif self.law == "correlated":
            z = (z + rng.normal(size=(n, 1))) / 2**0.5
        z[y == len(self.shares) - 1] *= self.spread
        z[:, :1] += self.gap * y[:, None]
        table = pd.DataFrame(z).add_prefix("x").assign(y=pd.Categorical(y))
        for j in range(self.factors):  # the first two say something of the class
            levels = np.where((rng.random(n) < 0.4) & (j < 2), y, rng.integers(3, size=n))
            table[f"f{j}"] = pd.Categorical(levels, range(3))
        return table


DESIGNS = {
    "8 predictors": Design(8),
    "8 predictors, gap 1": Design(8, gap=1),
    "2 predictors": Design(2),
    "4 predictors": Design(4),
    "16 predictors": Design(16),
    "8 predictors, n = 50": Design(8, 50),
    "8 predictors, n = 10,000": Design(8, 10_000),
    "8 predictors, gap 4": Design(8, gap=4),
    "8 predictors, no gap": Design(8, gap=0),
    "8 predictors, classes 9 to 1": Design(8, shares=(0.9, 0.1)),
    "8 predictors, three classes": Design(8, 300, shares=(0.5, 0.3, 0.2)),
    "8 predictors, sds 1 and 2": Design(8, spread=2),
    "8 exponential": Design(8, law="skewed"),
    "8 Student, 3 df": Design(8, law="Student"),
    "8 correlated at 0.5": Design(8, law="correlated"),
    "4 numbers and 4 factors": Design(4, factors=4),
    "6 factors": Design(0, factors=6),
}


def predictions(design: Design, bw: str, seed: int) -> np.ndarray:
    """For new rows, the probability that is claimed for the predicted class, and if it is right."""
    rng = np.random.default_rng(seed)
    train, new = design.draw(design.n, rng), design.draw(NEW_ROWS, rng)
    probabilities = rl.kda("y ~ .", train, bw).predict(new, type="prob").to_numpy()
    return np.column_stack([probabilities.max(1), probabilities.argmax(1) == new["y"].cat.codes])


def simulate(design: Design, bw: str, samples: int, n_jobs: int = 1) -> pd.Series:
    """Percentages over all the predictions, and over those that claim at least `SURE`."""
    pairs = np.vstack(Parallel(n_jobs)(delayed(predictions)(design, bw, s) for s in range(samples)))
    sure = pairs[pairs[:, 0] >= SURE]
    of_sure = sure.mean(axis=0) if sure.size else [np.nan, np.nan]
    names = ["claimed", "right", "sure, claimed", "sure, right", "share sure"]
    return 100 * pd.Series([*pairs.mean(axis=0), *of_sure, len(sure) / len(pairs)], names)


def section() -> str:
    lines = []
    for name, design in DESIGNS.items():
        samples = SAMPLES if design.n < 1000 else SAMPLES // 5
        ours, rule = (simulate(design, bw, samples, -1) for bw in ("calibrated", "nrd0"))
        cells = [name]
        for found in (ours, rule):
            sure = f"{found['sure, claimed']:.0f}, {found['sure, right']:.0f}"
            share = f"{sure} ({found['share sure']:.0f})" if found["share sure"] >= 0.5 else "none"
            cells += [f"{found['claimed']:.0f}, {found['right']:.0f}", share]
        lines.append(f"| {' | '.join(cells)} |")
    rows = "\n".join(lines)
    return f"""## Kernel discriminant analysis

Each pair is the mean probability that `kda` claims for its predicted class, and the percentage of
predictions that are right, over {NEW_ROWS:,} new rows in each of {SAMPLES} samples
({SAMPLES // 5} for the largest). "Sure" predictions claim at least {SURE:.0%}, and their share is
in brackets. Unless stated, 200 rows are in two equal classes of normal predictors, whose means are
1.5 apart in the first. Sure predictions still claim too much in small samples, and for heavy tails,
where the nearest row decides an outlier.

| Design | Default, all | Default, sure | `bw="nrd0"`, all | `bw="nrd0"`, sure |
|---|---|---|---|---|
{rows}
"""
