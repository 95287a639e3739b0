"""The same as `regression`, for bounded responses, copied rows and small samples.

Usage: python -m benchmarks.coverage regression_awkward
"""

import numpy as np

from benchmarks.coverage.regression import one_sample, simulated, table
from benchmarks.coverage.regression_designs import Design, between_quantiles, normal, sine

SAMPLES = 200


class Drawn(Design):
    """Here `noise` draws the response from its mean."""

    def sample(self, rng):
        d = self.regressors(rng, self.n)
        return d.assign(y=self.noise(rng, self.truth(d).to_numpy()))


class Resampled(Design):
    def sample(self, rng):
        return super().sample(rng).iloc[rng.integers(self.n, size=self.n)]


def poisson(rng, mean):
    return rng.poisson(mean)


def spending(rng, mean):
    return rng.binomial(1, mean / 10) * rng.exponential(10, mean.size)


DESIGNS = [
    Drawn("Rare counts", lambda d: np.exp(5 * d["x"] - 4), noise=poisson),
    Drawn("Zero or an amount", lambda d: 0.3 + 4 * d["x"], noise=spending, n=300),
    Drawn(
        "Lognormal noise",
        lambda d: np.exp(d["x"]),
        noise=lambda rng, mean: mean * rng.lognormal(-0.5, 1, mean.size),
    ),
    Resampled("A resample", sine),
    Design("15 rows, little noise", sine, noise=normal(0.02), grid=between_quantiles, n=15),
    # These were fixed when the method was final, and before any was run.
    Drawn(
        "Overdispersed counts",
        lambda d: np.exp(1.5 * sine(d) - 0.5),
        noise=lambda rng, mean: rng.poisson(rng.gamma(0.7, mean / 0.7)),
        n=400,
    ),
    Drawn(
        "Marks out of 10",
        lambda d: 10 - 5 * np.exp(-5 * d["x"]),
        noise=lambda rng, mean: rng.binomial(10, mean / 10),
    ),
    Drawn("Waiting times", lambda d: 1.2 + sine(d), noise=lambda rng, mean: rng.exponential(mean)),
]


def section(n_jobs: int = -1) -> str:
    rows = {design.name: simulated(one_sample, design, SAMPLES, n_jobs) for design in DESIGNS}
    return f"""## Regression bands for counts, amounts and awkward samples

The percentage of {SAMPLES} samples in which a 95% statement holds for the true function (standard
error 1.5), with its mean width. The designs are in `benchmarks/coverage/regression_awkward.py`.
The last three were fixed before any of them was run, and the method was developed on the others.
A missing limit counts as a miss. With 15 rows, half the samples have a gap that is too wide for a
band, and the simultaneous limits that are given hold in 98%.

{table(rows)}
"""
