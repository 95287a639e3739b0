"""The scatterplot smoothers, the splines and the random draws."""

import numpy as np

import rlocal as rl
from benchmarks.features import draws, of_pairs
from benchmarks.wide import Feature

SIGMA, R_SIGMA = 0.5 + 0.5 * np.eye(3), "0.5 + 0.5 * diag(3)"


def few_draws(name, ours, r):
    return Feature(name, (1e4, 3e5), lambda d: ours(len(d)), r)


FEATURES = [
    Feature(
        "loess",
        (1e3, 4e3),
        lambda d: rl.loess("y ~ x1", d).fitted(),
        "fitted(loess(y ~ x1, d))",
    ),
    Feature(
        "loess, two predictors with errors",
        (400, 1200),
        lambda d: rl.loess("y ~ x1 + x2", d).predict(se=True)["se_fit"],
        "predict(loess(y ~ x1 + x2, d), se = TRUE)$se.fit",
    ),
    of_pairs(
        "loess_smooth", lambda x, y: rl.loess_smooth(x, y).y, "loess.smooth(x, y)$y", (2e3, 2e4)
    ),
    of_pairs(
        "smooth_spline", lambda x, y: rl.smooth_spline(x, y).y, "smooth.spline(x, y)$y", (2e3, 4e4)
    ),
    of_pairs("supsmu", lambda x, y: rl.supsmu(x, y).y, "supsmu(x, y)$y"),
    Feature(
        "mahalanobis",
        (1e4, 1e6),
        lambda d: rl.mahalanobis(d[["x1", "x2", "x3"]], [0, 1, 2], SIGMA),
        f"mahalanobis(as.matrix(d[1:3]), 0:2, {R_SIGMA})",
    ),
    draws("rgamma", 2.5),
    draws("rchisq", 5),
    draws("rt", 5),
    draws("rf", 5, 12),
    draws("rbeta", 2, 3),
    draws("rlnorm"),
    draws("rweibull", 1.5),
    draws("rcauchy"),
    draws("rlogis"),
    draws("rgeom", 0.2),
    draws("rnbinom", 4, 0.3),
    few_draws(
        "rmultinom",
        lambda n: rl.rmultinom(n, 20, [0.2, 0.3, 0.5]),
        "rmultinom(nrow(d), 20, c(0.2, 0.3, 0.5))",
    ),
    few_draws(
        "mvrnorm",
        lambda n: rl.mvrnorm(n, [0, 1, 2], np.diag([3, 2, 1])),
        "MASS::mvrnorm(nrow(d), 0:2, diag(3:1))",
    ),
    few_draws(
        "rmvnorm",
        lambda n: rl.rmvnorm(n, [0, 1, 2], SIGMA),
        f"mvtnorm::rmvnorm(nrow(d), 0:2, {R_SIGMA})",
    ),
    few_draws(
        "arima_sim",
        lambda n: rl.arima_sim({"ar": 0.7, "ma": 0.3}, n),
        "arima.sim(list(ar = 0.7, ma = 0.3), nrow(d))",
    ),
]
