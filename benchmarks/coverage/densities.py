"""How often a density's 95% bands hold the true density, by simulation.

Usage: python -m benchmarks.coverage densities
"""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats

import rlocal as rl

SAMPLES, FURTHER_SAMPLES, FEW_SAMPLES = 300, 150, 60
NORMAL = stats.norm()


class Mixture(NamedTuple):
    weights: list[float]
    means: list[float]
    sds: list[float]

    def rvs(self, size: int, random_state: np.random.Generator) -> np.ndarray:
        part = random_state.choice(len(self.weights), size, p=self.weights)
        return random_state.normal(np.take(self.means, part), np.take(self.sds, part))

    def pdf(self, x: np.ndarray) -> np.ndarray:
        return NORMAL.pdf((x[:, None] - self.means) / self.sds) / self.sds @ self.weights


BIMODAL = Mixture([0.5, 0.5], [-1.5, 1.5], [0.5, 0.5])
CLAW = Mixture([0.5, *[0.1] * 5], [0, -1, -0.5, 0, 0.5, 1], [1, *[0.1] * 5])


class Trial(NamedTuple):
    """A fit, the truth as a function of its band's index, and the arguments of `bands`."""

    fit: Any
    truth: Callable[..., np.ndarray]
    arguments: dict[str, Any] = {}  # noqa: RUF012
    smoothed: Callable[..., np.ndarray] | None = None


Design = Callable[[np.random.Generator], Trial]


def plain(law: Any, n: int = 200, bounds: Any = None, step: float = 0) -> Design:
    def design(rng: np.random.Generator) -> Trial:
        x = law.rvs(size=n, random_state=rng)
        return Trial(rl.density(step * np.round(x / step) if step else x, bounds=bounds), law.pdf)

    return design


def discrete(law: Any) -> Design:
    def design(rng: np.random.Generator) -> Trial:
        fit, k = rl.density(law.rvs(200, random_state=rng)), np.arange(40)
        smoothed = Mixture(law.pmf(k), k, np.full(k.size, fit.bw))
        return Trial(fit, lambda x: np.full(x.size, np.nan), smoothed=smoothed.pdf)

    return design


def joint(d: int, correlation: float, n: int, gap: float = 0) -> Design:
    """Normal variables, or an equal mixture of two with a `gap` between their means."""
    law = stats.multivariate_normal(np.zeros(d), correlation + (1 - correlation) * np.eye(d))

    def truth(*variables: np.ndarray) -> np.ndarray:
        points = np.column_stack(variables)
        return (law.pdf(points) + law.pdf(points - gap)) / 2

    def design(rng: np.random.Generator) -> Trial:
        values = law.rvs(n, rng) + gap * rng.integers(2, size=(n, 1))
        return Trial(rl.density("~ .", pd.DataFrame(values).add_prefix("x"), n=30), truth)

    return design


def weighted(shift: float, noise: float) -> Design:
    """A normal sample whose mean is off by `shift`, with the weights that put it right."""

    def design(rng: np.random.Generator) -> Trial:
        x = rng.normal(shift, size=400)
        weights = np.exp(-shift * x) * rng.lognormal(0, noise, x.size)
        return Trial(rl.density(x, weights=weights / weights.sum(), warnWbw=False), NORMAL.pdf)

    return design


def clustered(count: int, size: int, within: float) -> Design:
    def design(rng: np.random.Generator) -> Trial:
        g = np.arange(count).repeat(size)
        x = rng.normal(0, within**0.5, count)[g] + rng.normal(0, (1 - within) ** 0.5, g.size)
        return Trial(rl.density(x), NORMAL.pdf, {"cluster": g})

    return design


def autoregressive(rng: np.random.Generator) -> Trial:
    from scipy.signal import lfilter

    x = lfilter([0.6], [1, -0.8], rng.normal(size=600))[100:]
    return Trial(rl.density(x), NORMAL.pdf, {"block": "auto"})


def by_level(is_joint: bool) -> Design:
    """Three levels, in which x has the means 0, 1 and 2 and the sds 1, 1/2 and 1/3."""
    shares = np.array([0.5, 0.3, 0.2])

    def within(g: np.ndarray, x: np.ndarray) -> np.ndarray:
        return stats.norm.pdf(x, g, 1 / (1 + g))

    def design(rng: np.random.Generator) -> Trial:
        g = rng.choice(3, 400, p=shares)
        table = pd.DataFrame({"g": pd.Categorical(g), "x": rng.normal(g, 1 / (1 + g))})
        if not is_joint:
            return Trial(rl.density("~ x | g", table), within)
        fit = rl.npudens("~ g + x", table, bwmethod="normal-reference")
        return Trial(fit, lambda g, x: shares[g] * within(g, x))

    return design


POSITIVE = (0, None)
# The method was developed on these.
FIRST = {
    "Normal": plain(NORMAL),
    "Bimodal": plain(BIMODAL),
    "Bimodal, n = 1000": plain(BIMODAL, 1000),
    "Student, 3 df": plain(stats.t(3)),
    "Exponential, bound 0": plain(stats.expon(), bounds=POSITIVE),
    "Lognormal, bound 0": plain(stats.lognorm(1), bounds=POSITIVE),
}
# These were fixed before any of them was run.
FURTHER = {
    "Normal, n = 40": plain(NORMAL, 40),
    "Gamma(3), n = 5000": plain(stats.gamma(3), 5000),
    "Laplace, n = 500": plain(stats.laplace(), 500),
    "Claw, n = 1000": plain(CLAW, 1000),
    "Exponential, no bound given": plain(stats.expon()),
    "Uniform, two bounds": plain(stats.uniform(), bounds=(0, 1)),
    "Beta(2, 5), two bounds": plain(stats.beta(2, 5), bounds=(0, 1)),
    "Normal, rounded to 0.25": plain(NORMAL, step=0.25),
    "Bimodal, rounded to 0.1, n = 1000": plain(BIMODAL, 1000, step=0.1),
    "Poisson(3) counts": discrete(stats.poisson(3)),
    "Two normals, correlation 0.8, n = 500": joint(2, 0.8, 500),
    "Two variables, two modes, n = 500": joint(2, 0, 500, gap=3),
    "Three normals, correlation 0.5, n = 500": joint(3, 0.5, 500),
    "Lognormal weights, n = 400": weighted(0, 1),
    "Informative weights, n = 400": weighted(0.7, 0),
    "50 clusters of 10, correlation 0.5": clustered(50, 10, 0.5),
    "50 clusters of 20, correlation 0.9": clustered(50, 20, 0.9),
    "AR(1) at 0.8, n = 500": autoregressive,
    "Three groups, n = 400": by_level(False),
    "A number and a factor, n = 400": by_level(True),
}
# These were added later, to find the limits.
HARD = {
    "Normal, rounded to 0.5": plain(NORMAL, step=0.5),
    "Exponential, rounded to 0.1": plain(stats.expon(), bounds=POSITIVE, step=0.1),
    "10 clusters of 30, correlation 0.5": clustered(10, 30, 0.5),
    "Uniform, no bounds given": plain(stats.uniform()),
    "Lognormal, n = 2000": plain(stats.lognorm(1), 2000, POSITIVE),
    "Claw": plain(CLAW),
    "Chi-squared, 1 df, bound 0": plain(stats.chi2(1), bounds=POSITIVE),
    "A step from 1.6 to 0.4, n = 1000": plain(
        stats.rv_histogram(([4, 1], [0, 0.5, 1])), 1000, (0, 1)
    ),
}


def trial(design: Design, seed: int) -> dict[str, float]:
    """Each band is judged against the target that it is labelled with."""
    results = dict.fromkeys(
        ["pointwise", "pointwise width", "simultaneous", "simultaneous width"], np.nan
    )
    with warnings.catch_warnings(action="ignore"):
        fit, true, arguments, smoothed = design(np.random.default_rng(seed))
        for kind, summary in (("pointwise", np.mean), ("simultaneous", np.all)):
            band = fit.bands(kind=kind, **arguments)
            is_smoothed = "smoothed" in band.attrs["label"]
            if target := smoothed if is_smoothed else true:
                index = band.index
                truth = target(
                    *(np.array(list(index.get_level_values(j))) for j in range(index.nlevels))
                )
                results[kind] = 100.0 * summary((band["lower"] <= truth) & (truth <= band["upper"]))
                results[f"{kind} width"] = (band["upper"] - band["lower"]).mean()
    return results | {"smoothed": 100.0 * is_smoothed}


def simulate(design: Design, samples: int, n_jobs: int = 1) -> pd.Series:
    return pd.DataFrame(Parallel(n_jobs)(delayed(trial)(design, s) for s in range(samples))).mean()


def peer_trial(design: Design, seed: int) -> tuple[float, float]:
    """The robust interval of nprobust, at every tenth point of the curve."""
    from nprobust import kdrobust

    fit, truth, *_ = design(np.random.default_rng(seed))
    grid = fit.x[::10]
    with warnings.catch_warnings(action="ignore"):
        found = kdrobust(np.array(fit.samples[0].x), eval=grid, bwselect="imse-dpi")
    centre, se = np.asarray(found.Estimate)[:, [5, 7]].T
    return 100 * np.mean(abs(centre - truth(grid)) <= 1.96 * se), np.mean(2 * 1.96 * se)


def table(designs: dict[str, Design], samples: int, with_peer: bool = False) -> str:
    names = ["Design", "Pointwise", "Simultaneous", "Labelled smoothed"]
    names += ["nprobust, pointwise"] if with_peer else []
    lines = [names, ["---"] * len(names)]
    for name, design in designs.items():
        found = simulate(design, samples, -1)
        pairs = [(found[kind], found[f"{kind} width"]) for kind in ("pointwise", "simultaneous")]
        if with_peer:
            pairs.append(np.mean([peer_trial(design, seed) for seed in range(FEW_SAMPLES)], axis=0))
        cells = [f"{coverage:.0f} ({width:.3f})" for coverage, width in pairs]
        lines.append([name, *cells[:2], f"{found['smoothed']:.0f}", *cells[2:]])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def section() -> str:
    return f"""## Bands for a density

Percentages for a nominal 95, with mean widths in brackets, from {SAMPLES} samples of 200 unless
stated. The points are the whole default grid, tails included. A band that is labelled as for the
smoothed density is left out, except for the counts, where it is judged against that density.
nprobust 0.5.0 has its IMSE bandwidth and robust interval, at every tenth point in {FEW_SAMPLES}
samples.

{table(FIRST, SAMPLES, with_peer=True)}

The method was developed on those designs. These were fixed before any was run, and have
{FURTHER_SAMPLES} samples each. On their first run, of 100 samples, the simultaneous band covered 94
to 100, except that 19% of the counts got a band for a true density, which they do not have.

{table(FURTHER, FURTHER_SAMPLES)}

These show the limits, in {FEW_SAMPLES} samples. The checks for ripples and steps were developed on
the claw and the step. A band for the true density says in its label that it assumes no jump and no
narrow peak. Where the data are too few to reveal one, the band misses it. The last three designs
break that assumption, so read their coverage with the share of samples that is left for it.

{table(HARD, FEW_SAMPLES)}
"""
