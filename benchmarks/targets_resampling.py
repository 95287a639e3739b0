"""The bootstrap of fits and of tables, and linear models with many levels."""

import numpy as np
import pandas as pd

import rlocal as rl
from benchmarks.targets import Workload


def _cats(_):
    return rl.data("cats", "MASS")[["Bwt", "Hwt"]]


def _levels(n, count):
    def make(rng):
        g, x = rng.integers(count, size=n), rng.normal(size=n)
        y = x + rng.normal(size=count)[g] + rng.normal(size=n)
        return pd.DataFrame({"x": x, "g": g, "y": y, "k": rng.poisson(np.exp(y / 4))})

    return make


def _of_cats(name, statistic, in_r, target):
    return Workload(
        f"`boot` of a table, by {name}, 144 rows, R = 2000",
        _cats,
        lambda d: rl.boot(d, statistic, 2000, seed=1).t,
        "R",
        f"{{set.seed(1); boot::boot(d, function(d, i) {in_r}, 2000)$t}}",
        target,
    )


def _ratio(rows):
    return rows["Hwt"].sum() / rows["Bwt"].sum()


# ksmooth's normal kernel has its quartiles at a quarter of the bandwidth, and stops at four sds.
WORKLOADS = [
    Workload(
        "`boot` of `npreg`, 144 rows, R = 2000",
        _cats,
        lambda d: rl.boot(rl.npreg("Hwt ~ Bwt", d, bws=0.37065), 2000, seed=1).t[
            :, np.argsort(d["Bwt"])
        ],
        "R's ksmooth",
        "{set.seed(1); boot::boot(d, function(s, i) "
        "ksmooth(s$Bwt[i], s$Hwt[i], 'normal', 1, x.points = d$Bwt)$y, 2000)$t}",
        2,
        rtol=0.01,
    ),
    _of_cats("`d.x[i]`", lambda d, i: d.Hwt[i].corr(d.Bwt[i]), "cor(d$Hwt[i], d$Bwt[i])", 2),
    _of_cats(
        "`d.iloc[i]`", lambda d, i: _ratio(d.iloc[i]), "{s <- d[i, ]; sum(s$Hwt) / sum(s$Bwt)}", 1
    ),
    Workload(
        "`boot` of a formula, n = 5000, 200 levels, R = 10",
        _levels(5000, 200),
        lambda d: rl.boot("y ~ x + factor(g)", d, 10, seed=1).t,
        "R",
        "{set.seed(1); boot::boot(d, function(d, i) coef(lm(y ~ x + factor(g), d[i, ])), 10)$t}",
        2,
    ),
    Workload(
        "`glm`, n = 1e4, 200 levels",
        _levels(10_000, 200),
        lambda d: rl.glm("k ~ x + factor(g)", "poisson", d).standard_errors,
        "R",
        "sqrt(diag(vcov(glm(k ~ x + factor(g), poisson, d))))",
        2,
    ),
]
