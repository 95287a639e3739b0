"""The workloads with targets of their own. Each side goes from the user's data to the answer."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from KDEpy import FFTKDE
from numpy.random import Generator
from scipy.stats import bootstrap, gaussian_kde
from sklearn.naive_bayes import GaussianNB

import rlocal as rl
from benchmarks.timing import R, in_python, milliseconds, surviving_failure

SECONDS = 1


@dataclass
class Workload:
    """`peer` is a function of the data, or a call in R on the data frame `d`.

    The answers must agree to `rtol` of the largest value, or nothing is reported. Approximate
    answers must instead each pass `check`.
    """

    name: str
    make: Callable
    ours: Callable
    peer_name: str
    peer: Callable | str
    target: float
    rtol: float = 1e-8
    check: Callable | None = None


def _row(work: Workload, r: R) -> str:
    data = work.make(np.random.default_rng(1))
    ours = in_python(work.ours, data, SECONDS)
    theirs = (r if isinstance(work.peer, str) else in_python)(work.peer, data, SECONDS)
    if work.check:
        for side in (ours, theirs):
            work.check(data, side.answer)
    else:
        tolerance = work.rtol * np.abs(theirs.values).max()
        np.testing.assert_allclose(ours.values, theirs.values, 0, tolerance, err_msg=work.name)
    ratio = theirs.seconds / ours.seconds
    target = f"{work.target:g}{'' if ratio >= work.target else ', **missed**'}"
    peer = f"{work.peer_name} {milliseconds(theirs.seconds)}"
    return f"| {work.name} | {milliseconds(ours.seconds)} | {peer} | {ratio:.1f} | {target} |"


def report(workloads: list[Workload], r: R) -> None:
    if workloads:
        print("| Work | rlocal, ms | Peer, ms | Times as fast | Target |\n|---|---|---|---|---|")
    for work in workloads:
        with surviving_failure(work.name):
            print(_row(work, r))


def classes(n: int, dimension: int, rng: Generator) -> pd.DataFrame:
    label = rng.integers(2, size=n)
    table = pd.DataFrame(rng.normal(size=(n, dimension)) + 0.3 * label[:, None]).add_prefix("x")
    return table.assign(y=pd.Categorical.from_codes(label, ["a", "b"]))


def normal(n: int, rng: Generator) -> pd.DataFrame:
    return pd.DataFrame({"x": rng.normal(10, 1, size=n)})


def eruptions(rng: Generator) -> pd.DataFrame:
    return rl.data("faithful").rename(columns={"eruptions": "x"})


def kdepy_density(d: pd.DataFrame) -> np.ndarray:
    x = d["x"].to_numpy()
    quartiles = np.quantile(x, [0.25, 0.75])
    bw = 0.9 * min(x.std(ddof=1), np.ptp(quartiles) / 1.34) * x.size**-0.2
    return FFTKDE(bw=bw).fit(x).evaluate(np.linspace(x.min() - 3 * bw, x.max() + 3 * bw, 512))


def cloud(rng: Generator) -> pd.DataFrame:
    """Whitened, so that SciPy's full covariance is a product kernel too."""
    points = rng.normal(size=(25_000, 3))
    points = points @ np.linalg.inv(np.linalg.cholesky(np.cov(points[:20_000].T))).T
    return pd.DataFrame(points, columns=list("abc"))


def joint_density(d: pd.DataFrame) -> pd.Series:
    return rl.density("~ a + b + c", d[:20_000], 20_000 ** (-1 / 7)).predict(d[20_000:])


def wave(n: int, rng: Generator) -> pd.DataFrame:
    x = rng.uniform(size=n)
    return pd.DataFrame({"x": x, "y": np.sin(6 * x) + rng.normal(0, 0.3, n)})


def mixed(n: int, rng: Generator) -> pd.DataFrame:
    a, b, level = rng.uniform(size=n), rng.normal(size=n), rng.integers(3, size=n)
    y = np.sin(6 * a) + b**2 / 2 + level / 2 + rng.normal(0, 0.3, n)
    return pd.DataFrame(
        {"a": a, "b": b, "f": pd.Categorical.from_codes(level, list("uvw")), "y": y}
    )


def bayes(d: pd.DataFrame, **options: bool) -> float:
    return rl.naive_bayes("y ~ .", d, **options).predict(d, type="prob")["b"].mean()


def sklearn_bayes(d: pd.DataFrame) -> float:
    x = d.drop(columns="y")
    return GaussianNB().fit(x, d["y"]).predict_proba(x)[:, 1].mean()


def boot_mean(d: pd.DataFrame) -> np.ndarray:
    return rl.boot(d["x"].to_numpy(), lambda x, i: x[i].mean(), R=10_000, seed=1).se


def with_bca(name: str, d: pd.DataFrame) -> np.ndarray:
    return np.array(rl.boot(d["x"], name, R=10_000, seed=1).ci(type="bca").bca)


def scipy_bca(statistic: Callable, d: pd.DataFrame) -> np.ndarray:
    found = bootstrap((d["x"].to_numpy(),), statistic, n_resamples=10_000, rng=1)
    return np.array(found.confidence_interval)


def sj(d: pd.DataFrame) -> float:
    return rl.density(d["x"], method="SJ").bw


# fmt: off
WORKLOADS = [
    Workload("density: n = 1e6", partial(normal, 10**6), lambda d: rl.density(d["x"]).y,
             "KDEpy", kdepy_density, 2, rtol=0.01),
    Workload("density, SJ: n = 1e6", partial(normal, 10**6), sj,
             "R", "density(d$x, bw = 'SJ')$bw", 10),
    Workload("density, SJ: n = 272", eruptions, sj,
             "R", "density(d$x, bw = 'SJ')$bw", 1),
    Workload("density, to 1e-6: 2e4 x 3 at 5e3 points", cloud, joint_density,
             "SciPy", lambda d: gaussian_kde(d[:20_000].T)(d[20_000:].T), 10, rtol=1e-6),
    Workload("npudensbw: n = 2000, 2 numbers and a factor", partial(mixed, 2000),
             lambda d: rl.npudensbw("~ b + y + f", d).fval,
             "R np", "npudensbw(~ b + y + f, data = d)$fval", 100, rtol=1e-6),
    Workload("npregbw: n = 3000", partial(wave, 3000), lambda d: rl.npregbw("y ~ x", d).bw,
             "R np", "npregbw(y ~ x, data = d)$bw", 100, rtol=2e-4),
    Workload("npregbw, local linear: n = 1000, 2 numbers and a factor", partial(mixed, 1000),
             lambda d: rl.npregbw("y ~ a + b + f", d, regtype="ll").fval,
             "R np", "npregbw(y ~ a + b + f, data = d, regtype = 'll')$fval", 50, rtol=1e-6),
    Workload("npregbw and fit: n = 1e6, against n = 3000", partial(wave, 10**6),
             lambda d: rl.npreg("y ~ x", d).bw, "R np", "npregbw(y ~ x, data = d[1:3000, ])$bw", 1,
             check=lambda d, bw: np.testing.assert_allclose(np.log10(bw), -2, atol=0.5)),
    Workload("naive_bayes, kernel: 2e5 x 20, fit and predict", partial(classes, 200_000, 20),
             partial(bayes, kernel=True), "R naivebayes",
             "mean(predict(naive_bayes(y ~ ., d, usekernel = TRUE), d[1:20], type = 'prob')[, 2])",
             10, rtol=1e-4),
    Workload("naive_bayes, Gaussian: the same", partial(classes, 200_000, 20), bayes,
             "scikit-learn", sklearn_bayes, 2, rtol=1e-5),
    Workload("boot of a function: n = 1000, R = 1e4", partial(normal, 1000), boot_mean,
             "R boot", "sd(boot(d$x, function(x, i) mean(x[i]), 10000)$t)", 3),
    *(Workload(f"boot of {name!r}, with BCa: the same", partial(normal, 1000),
               partial(with_bca, name), "SciPy", partial(scipy_bca, getattr(np, name)), 2, 1e-3)
      for name in ("mean", "median")),
    Workload("boot of a formula: n = 1000, R = 2000", partial(mixed, 1000),
             lambda d: rl.boot("y ~ a + b + f", d, R=2000, seed=1).se, "R boot",
             "apply(boot(d, function(d, i) coef(lm(y ~ a + b + f, d[i, ])), 2000)$t, 2, sd)", 50),
]
# fmt: on
