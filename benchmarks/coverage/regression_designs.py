"""The regressions with a known truth on which bands are judged."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

GRID = np.linspace(0.02, 0.98, 49)


def uniform(names):
    return lambda rng, n: pd.DataFrame({name: rng.uniform(size=n) for name in names})


def normal(sd):
    return lambda rng, d: (sd(d) if callable(sd) else sd) * rng.normal(size=len(d))


def along_x(**held):
    return lambda d: pd.DataFrame({"x": GRID, **held})


def between_quantiles(d):
    return pd.DataFrame({"x": np.linspace(*d["x"].quantile([0.02, 0.98]), 49)})


UNIFORM_X, USUAL_NOISE, ALONG_X = uniform("x"), normal(0.3), along_x()


@dataclass
class Design:
    """Without `noise` the response is binary. `options` are for `bands` and `effects`."""

    name: str
    truth: Callable
    regressors: Callable = UNIFORM_X
    noise: Callable | None = USUAL_NOISE
    grid: Callable = ALONG_X
    n: int = 200
    options: tuple = ()

    def sample(self, rng):
        d = self.regressors(rng, self.n)
        if self.noise is None:
            return d.assign(y=1.0 * (rng.uniform(size=self.n) < self.truth(d)))
        return d.assign(y=self.truth(d) + self.noise(rng, d))


def sine(d):
    return np.sin(2 * np.pi * d["x"])


def bump(d):
    return np.sin(8 * d["x"] - 4) + 2 * np.exp(-256 * (d["x"] - 0.5) ** 2)


def mixed(d):
    z = d["z"].astype(float)
    return (1 + z / 4) * sine(d) + 2 * d["u"] ** 2 + z / 2


def with_factor(rng, n):
    return uniform("xu")(rng, n).assign(z=pd.Categorical(rng.integers(3, size=n)))


# The method was tuned on these.
TUNED = [
    Design("Sine", sine),
    Design("Bump", bump, noise=normal(lambda d: 0.1 + 0.5 * d["x"])),
    Design("Bump, n = 1000", bump, noise=normal(lambda d: 0.1 + 0.5 * d["x"]), n=1000),
    Design("Line", lambda d: 2 * d["x"]),
    Design("Faint", lambda d: 0.1 * np.sin(4 * np.pi * d["x"])),
    Design("Jump", sine, noise=normal(lambda d: np.where(d["x"] < 0.5, 0.15, 0.6))),
    Design(
        "Skew",
        sine,
        lambda rng, n: pd.DataFrame({"x": rng.beta(2, 4, n)}),
        lambda rng, d: 0.3 * (rng.exponential(size=len(d)) - 1),
        between_quantiles,
    ),
    Design("Mixed", mixed, with_factor, grid=along_x(u=0.5, z=0)),
    Design("Idle", sine, with_factor, grid=along_x(u=0.5, z=0)),
]

BINARY = [
    Design("Log odds 12(x - ½)", lambda d: expit(12 * (d["x"] - 0.5)), noise=None),
    Design("Log odds 3 sin 2πx", lambda d: expit(3 * sine(d)), noise=None),
    Design("Log odds 3x - 5", lambda d: expit(3 * d["x"] - 5), noise=None),
]


def correlated(rng, n):
    x, u = rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], n).T
    return pd.DataFrame({"x": x, "u": u})


# So it was on these, which have ties, heavy tails and several regressors.
FURTHER = [
    Design(
        "Ties",
        sine,
        lambda rng, n: pd.DataFrame({"x": rng.integers(11, size=n) / 10}),
        grid=lambda d: pd.DataFrame({"x": np.arange(11) / 10}),
    ),
    Design(
        "Three",
        lambda d: sine(d) + 2 * d["x"] * d["u"] + np.exp(d["v"]),
        uniform("xuv"),
        grid=along_x(u=0.5, v=0.5),
        n=400,
    ),
    Design("Heavy tails", sine, noise=lambda rng, d: 0.2 * rng.standard_t(3, len(d))),
    Design(
        "Lognormal x",
        lambda d: np.log1p(2 * d["x"]),
        lambda rng, n: pd.DataFrame({"x": rng.lognormal(0, 0.8, n)}),
        normal(lambda d: 0.1 + 0.1 * d["x"]),
        between_quantiles,
        n=500,
    ),
    Design(
        "Correlated",
        lambda d: np.tanh(2 * d["x"]) + 0.5 * np.cos(d["x"] + d["u"]),
        correlated,
        grid=lambda d: pd.DataFrame({"x": 3 * GRID - 1.5, "u": 0.0}),
        n=300,
    ),
]


def normals(names):
    return lambda rng, n: pd.DataFrame({name: rng.normal(size=n) for name in names})


def scores(rng, n):
    return pd.DataFrame({"x": rng.binomial(12, 0.5, n) / 4, "u": rng.integers(1, 6, n) / 5})


FURTHER += [
    Design(
        "Three normal",
        lambda d: np.sin(1.5 * d["x"]) + 0.3 * d["u"] * d["v"],
        normals("xuv"),
        grid=lambda d: pd.DataFrame({"x": 3 * GRID - 1.5, "u": 0.0, "v": 0.5}),
        n=300,
    ),
    Design(
        "Five",
        lambda d: np.sin(np.pi * d["x"] * d["u"]) + 2 * (d["v"] - 0.5) ** 2 + d["w"],
        uniform("xuvwt"),
        grid=along_x(u=0.5, v=0.5, w=0.5, t=0.5),
        n=250,
    ),
    Design(
        "Two tied",
        lambda d: np.cos(2 * d["x"]) * d["u"],
        scores,
        grid=lambda d: pd.DataFrame({"x": np.arange(3, 10) / 4, "u": 0.6}),
        n=400,
    ),
]


# These were fixed before any was run, and the method was developed on others.
HELD_OUT = [
    Design(
        "Damped wave",
        lambda d: np.exp(-3 * d["x"]) * np.cos(12 * d["x"]),
        noise=normal(0.15),
        n=300,
    ),
    Design(
        "Counts",
        lambda d: np.exp(1 + np.sin(4 * d["x"])),
        noise=lambda rng, d: rng.poisson(mean := np.exp(1 + np.sin(4 * d["x"]))) - mean,
        n=250,
    ),
    Design(
        "Ages in years",
        lambda d: 2 / (1 + np.exp(-(d["x"] - 35) / 4)) - d["x"] / 50,
        lambda rng, n: pd.DataFrame({"x": 18.0 + rng.binomial(50, rng.beta(2, 3, n))}),
        lambda rng, d: rng.laplace(0, 0.3, len(d)),
        lambda d: pd.DataFrame({"x": np.arange(22.0, 56)}),
        n=600,
    ),
    Design(
        "Hill",
        lambda d: 2 * np.exp(-8 * ((d["x"] - 0.4) ** 2 + (d["u"] - 0.6) ** 2)),
        uniform("xu"),
        normal(lambda d: 0.2 + 0.3 * d["u"]),
        along_x(u=0.6),
        n=350,
    ),
    Design(
        "Four",
        lambda d: np.cos(3 * d["x"]) * (1 + d["u"]) + np.sqrt(0.2 + d["v"]) - d["w"] ** 2,
        uniform("xuvw"),
        lambda rng, d: rng.uniform(-0.5, 0.5, len(d)),
        along_x(u=0.4, v=0.6, w=0.5),
        n=300,
    ),
]


def in_clusters(shared):
    """50 clusters of unequal sizes. `shared` is the part of x that is common to a cluster."""

    def regressors(rng, n):
        g = np.append(np.arange(50), rng.choice(50, n - 50, p=np.arange(10, 60) / 1725))
        x = shared * rng.permutation(np.linspace(0, 1, 50))[g] + (1 - shared) * rng.uniform(size=n)
        return pd.DataFrame({"x": x, "g": g})

    return regressors


def cluster_noise(rng, d):
    return 0.3 * (rng.normal(size=50)[d["g"]] + rng.normal(size=len(d))) / np.sqrt(2)


def autoregression(rng, d):
    from scipy.signal import lfilter

    return 0.3 * 0.75**0.5 * lfilter([1], [1, -0.5], rng.normal(size=len(d) + 50))[50:]


BY_G = (("cluster", "g"),)
DEPENDENT = [
    Design("50 clusters, x by row", sine, in_clusters(0), cluster_noise, n=500, options=BY_G),
    Design("50 clusters, x by cluster", sine, in_clusters(1), cluster_noise, n=500, options=BY_G),
    Design(
        "AR(1) errors, x is time",
        sine,
        lambda rng, n: pd.DataFrame({"x": np.linspace(0, 1, n)}),
        autoregression,
        n=400,
        options=(("block", "auto"),),
    ),
]
