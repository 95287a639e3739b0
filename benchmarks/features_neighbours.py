"""The further options of k-NN, and learning vector quantization."""

import numpy as np
from scipy import stats
from sklearn.neighbors import KNeighborsRegressor

import rlocal as rl
from benchmarks.features import BY_X, R_MATRICES, TIES, X, matrices, on_matrices, on_tables
from benchmarks.wide import Feature

COVARIANCE = np.array([[2, 0.5, 0], [0.5, 1, 0.3], [0, 0.3, 3]])
R_START = f"{R_MATRICES}\nbook <- list(x = x[1:30, ], cl = d$g[1:30])"


def by_sklearn(tables, n_jobs=-1, **options):
    d, new = tables
    return KNeighborsRegressor(5, n_jobs=n_jobs, **options).fit(d[X], d["y"]).predict(new[X])


def with_places(d):
    return d.assign(lat=20 * d["y"].clip(-4, 4), lon=170 * np.tanh(d["x3"])), d[::5]


def start(x, g):
    return {"x": x[:30], "cl": g[:30]}


def quantization(name):
    def ours(m):
        x, _, g, _ = m
        return getattr(rl, name)(x, g, start(x, g), 2 * len(x), 0.01).x.ravel()

    r = f"c(t(class::{name}(x, d$g, book, 2 * nrow(d), 0.01)$x))"
    return Feature(name, (5e3, 1e5), ours, r, prepare=matrices, r_setup=R_START)


# fmt: off
FEATURES = [
    on_tables("knn, own kernel", (5e3, 5e4),
              lambda d, new: rl.knn(f"y ~ {BY_X}", d, 5, scale=False, kernel=lambda u: 1 / u)
              .predict(new),
              peers={"scikit-learn": lambda t: by_sklearn(t, weights="distance")}, tolerance=TIES),
    on_tables("knn, mahalanobis(cov)", (2e3, 2e4),
              lambda d, new: rl.knn(f"y ~ {BY_X}", d, 5, metric=rl.mahalanobis(COVARIANCE))
              .predict(new),
              # In several threads, scikit-learn's Mahalanobis search finds other neighbours.
              peers={"scikit-learn": lambda t: by_sklearn(t, 1, metric="mahalanobis",
                                                          metric_params={"V": COVARIANCE})},
              tolerance=TIES),
    on_tables("knn, haversine loss", (5e3, 1e5),
              lambda d, new: rl.knn("cbind(lat, lon) ~ x1 + x2", d, 5, loss="haversine")
              .predict(new),
              prepare=with_places),
    Feature("bayes_knn, with priors", (400, 1e3),
            lambda d: rl.bayes_knn(f"g ~ {BY_X}", d, prior_k=lambda k: 1 / k,
                                   prior_beta=stats.gamma(2)).posterior_k),
    on_matrices("knn3Train", (3e3, 1.5e4), lambda x, q, g, y: rl.knn3Train(x, q, g, 5) == "yes",
                "caret::knn3Train(x, q, d$g, 5) == 'yes'"),
    on_matrices("lvqinit", (2e3, 6e3), lambda x, q, g, y: rl.lvqinit(x, g, 30).x.ravel(),
                "c(t(class::lvqinit(x, d$g, 30)$x))"),
    Feature("lvqtest", (5e3, 2e5),
            lambda m: rl.lvqtest(start(m[0], m[2]), m[0]) == "yes",
            "class::lvqtest(book, x) == 'yes'", prepare=matrices, r_setup=R_START),
    *(quantization(name) for name in ("lvq1", "olvq1", "lvq2", "lvq3")),
]
# fmt: on
