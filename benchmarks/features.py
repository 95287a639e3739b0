"""Each public function, through each way that it is called, with its peers."""

import io
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import statsmodels.formula.api as smf
from KDEpy import FFTKDE
from pykdtree.kdtree import KDTree
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor

import rlocal as rl
from benchmarks.neighbours import faiss_search, pykdtree_search, sklearn_search
from benchmarks.wide import Feature
from rlocal.sklearn import KNNRegressor

X, BY_X = ["x1", "x2", "x3"], "x1 + x2 + x3"
# Every fifth row is predicted. In R, the matrices are `x` and `q`, and the rows are `new`.
R_MATRICES = """x <- as.matrix(d[startsWith(names(d), 'x')])
new <- d[seq(1, nrow(d), 5), ]
q <- x[seq(1, nrow(d), 5), ]"""
R_TEXT = "d$f <- as.character(d$f); d$g <- as.character(d$g)"  # where R can take text too
TIES = 0.5  # peers take exactly k of the tied rows, or draw lots among tied votes


def matrices(d):
    x = np.ascontiguousarray(d.filter(like="x"))
    return x, x[::5].copy(), d["g"].to_numpy(), d["y"].to_numpy()


def with_new(d):
    return d, d[::5]


def as_polars(d):
    return pl.from_pandas(d), pl.from_pandas(d[::5])


def tree_means(tables):
    x, q = (np.ascontiguousarray(table[X].to_numpy()) for table in tables)
    return tables[0]["y"].to_numpy()[KDTree(x).query(q, k=5)[1]].mean(axis=1)


def tree_votes(tables):
    x, q = (np.ascontiguousarray(table[X].to_numpy()) for table in tables)
    codes, labels = pd.factorize(tables[0]["g"])
    return labels[(codes[KDTree(x).query(q, k=5)[1]].mean(axis=1) > 0.5) * 1] == "yes"


def on_matrices(name, sizes, ours, r, **more):
    return Feature(name, sizes, lambda m: ours(*m), r, prepare=matrices, r_setup=R_MATRICES, **more)


def on_tables(name, sizes, ours, r="", prepare=with_new, **more):
    more.setdefault("r_setup", R_MATRICES)
    return Feature(name, sizes, lambda t: ours(*t), r, prepare=prepare, **more)


def knn_means(d, new):
    return rl.knn(f"y ~ {BY_X}", d, 5, scale=False).predict(new)


def search(x, q, *_):
    return rl.get_knnx(x, q).nn_dist


def folds(d):
    return PredefinedSplit(rl.sample(len(d), seed=1) % 10)


def tree_left_out(m):
    return m[3][KDTree(m[0]).query(m[0], k=6)[1][:, 1:]].mean(axis=1)


def gaussian_bayes(tables):
    x, q = (table[X].to_numpy() for table in tables)
    return GaussianNB().fit(x, tables[0]["g"].to_numpy()).predict_proba(q)


def kdepy(x):
    bw = 0.9 * min(x.std(ddof=1), stats.iqr(x) / 1.34) * x.size**-0.2
    return FFTKDE(bw=bw).fit(x).evaluate(np.linspace(x.min() - 3 * bw, x.max() + 3 * bw, 512))


def vector(d):
    return d["x1"].to_numpy()


def mean_of(x, i):
    return x[i].mean()


def booted(d):
    return rl.boot(vector(d), mean_of, 2000, seed=1)


def one_row(prepared):
    fit, row = prepared
    return fit.predict(row, "prob") if hasattr(fit, "prior") else fit.predict(row)


def drawn(fit):
    figure = np.ravel(fit.plot())[0].figure
    figure.savefig(io.BytesIO(), format="raw")
    plt.close(figure)


def of_vector(name, ours, r, sizes=(1e4, 1e6), **more):
    return Feature(name, sizes, ours, r, prepare=vector, r_setup="x <- d$x1", **more)


def of_pairs(name, ours, r, sizes=(5e3, 2e5)):
    return Feature(name, sizes, lambda d: ours(d["x1"], d["y"]), r, r_setup="x <- d$x1; y <- d$y")


def draws(name, *parameters):
    call = f"{name}(nrow(d){''.join(f', {value}' for value in parameters)})"
    return Feature(name, (1e4, 1e6), lambda d: getattr(rl, name)(len(d), *parameters), call)


R_BOOT = "b <- {set.seed(1); boot(d$x1, function(x, i) mean(x[i]), 2000)}"
MIXED, MIXED_BWS = "x1 + x2 + f", [0.8, 0.8, 0.2]
R_MIXED = "bws = c(0.8, 0.8, 0.2)"
SEARCHES = {"pykdtree": pykdtree_search, "scikit-learn": sklearn_search}

# A model, the sizes at which it is fitted, and R's fit and its prediction for the row `one`.
MODELS = {
    "knn": (
        partial(rl.knn, f"y ~ {BY_X}", k=5, scale=False),
        (5e3, 2e5),
        f"knnreg(y ~ {BY_X}, d)",
        "predict(fit, one)",
    ),
    "bayes_knn": (partial(rl.bayes_knn, f"g ~ {BY_X}"), (1e3, 5e3), "", ""),
    "naive_bayes": (
        partial(rl.naive_bayes, f"g ~ {MIXED}", kernel=True),
        (5e3, 2e5),
        f"naive_bayes(g ~ {MIXED}, d, usekernel = TRUE)",
        "predict(fit, one, 'prob')",
    ),
    "kda": (partial(rl.kda, f"g ~ {MIXED}"), (2e3, 2e4), "", ""),
    "npreg": (
        partial(rl.npreg, f"y ~ {MIXED}", bws=MIXED_BWS),
        (1e3, 5e3),
        f"npreg(npregbw(y ~ {MIXED}, data = d, {R_MIXED}, bandwidth.compute = FALSE))",
        "predict(fit, newdata = one)",
    ),
    "density": (partial(rl.density, "~ x1"), (5e3, 2e5), "", ""),
}

FEATURES = [
    on_tables(
        "knn, numbers",
        (5e3, 2e5),
        knn_means,
        "FNN::knn.reg(x, q, d$y, 5)$pred",
        peers={"pykdtree": tree_means},
        tolerance=TIES,
    ),
    on_tables(
        "knn, numbers, polars",
        (5e3, 2e5),
        knn_means,
        prepare=as_polars,
        peers={"pykdtree": tree_means},
        tolerance=TIES,
    ),
    on_tables(
        "knn, text classes",
        (5e3, 2e5),
        lambda d, new: rl.knn(f"g ~ {BY_X}", d, 5, scale=False).predict(new) == "yes",
        "knn(x, q, d$g, 5) == 'yes'",
        peers={"pykdtree": tree_votes},
        tolerance=TIES,
    ),
    on_tables(
        "knn, text and gaps",
        (1e3, 8e3),
        lambda d, new: rl.knn("y ~ x1 + m + f", d, 5, na_action="pass").predict(new),
        "v <- c('x1', 'm', 'f'); colMeans(matrix(d$y[gower::gower_topn(new[v], d[v], n = "
        "5)$index], 5))",
        tolerance=2 * TIES,
    ),
    Feature(
        "knn, choosing k",
        (600, 2e3),
        lambda d: rl.knn(f"y ~ {BY_X}", d, range(1, 31)).cv["error"],
        f"train.kknn(y ~ {BY_X}, d, 30, kernel = 'rectangular')$MEAN.SQU",
        tolerance=TIES,
    ),
    on_matrices(
        "knn, scikit-learn's interface",
        (5e3, 2e5),
        lambda x, q, g, y: KNNRegressor(5, scale=False).fit(x, y).predict(q),
        "",
        peers={"scikit-learn": lambda m: KNeighborsRegressor(5).fit(m[0], m[3]).predict(m[1])},
        tolerance=TIES,
    ),
    on_matrices(
        "knn, matrices",
        (3e3, 2e4),
        lambda x, q, g, y: rl.knn(x, q, g, 5) == "yes",
        "knn(x, q, d$g, 5) == 'yes'",
    ),
    on_matrices(
        "knn1", (3e3, 2e4), lambda x, q, g, y: rl.knn1(x, q, g) == "yes", "knn1(x, q, d$g) == 'yes'"
    ),
    on_matrices(
        "knn_cv",
        (2e3, 1e4),
        lambda x, q, g, y: rl.knn_cv(x, g, 5) == "yes",
        "knn.cv(x, d$g, 5) == 'yes'",
    ),
    on_matrices(
        "condense",
        (500, 1200),
        lambda x, q, g, y: rl.condense(x, g, trace=False) + 1,
        "condense(x, d$g, trace = FALSE)",
    ),
    on_matrices(
        "reduce_nn",
        (500, 1200),
        lambda x, q, g, y: rl.reduce_nn(x, range(len(x)), g) + 1,
        "reduce.nn(x, seq_len(nrow(x)), d$g)",
    ),
    on_matrices(
        "multiedit",
        (1e3, 8e3),
        lambda x, q, g, y: rl.multiedit(x, g, trace=False) + 1,
        "multiedit(x, d$g, trace = FALSE)",
    ),
    on_matrices("get_knnx", (1e4, 3e5), search, "FNN::get.knnx(x, q)$nn.dist", peers=SEARCHES),
    on_matrices(
        "get_knnx, 20 columns",
        (3e3, 3e4),
        search,
        "",
        peers=SEARCHES | {"faiss": faiss_search},
        columns=20,
        tolerance=1e-3,
    ),
    on_matrices(
        "get_knn",
        (1e4, 2e5),
        lambda x, *_: rl.get_knn(x).nn_dist,
        "FNN::get.knn(x)$nn.dist",
        peers={"pykdtree": lambda m: KDTree(m[0]).query(m[0], k=11)[0][:, 1:]},
    ),
    on_matrices(
        "knn_reg",
        (1e4, 2e5),
        lambda x, q, g, y: rl.knn_reg(x, y=y, k=5).pred,
        "FNN::knn.reg(x, y = d$y, k = 5)$pred",
        peers={"pykdtree": tree_left_out},
    ),
    on_tables(
        "knn3",
        (3e3, 2e4),
        lambda d, new: rl.knn3(f"g ~ {MIXED}", d).predict(new),
        f"predict(knn3(g ~ {MIXED}, d), new)",
    ),
    on_tables(
        "knnreg",
        (3e3, 2e4),
        lambda d, new: rl.knnreg(f"y ~ {MIXED}", d).predict(new),
        f"predict(knnreg(y ~ {MIXED}, d), new)",
    ),
    on_tables(
        "kknn",
        (3e3, 5e4),
        lambda d, new: rl.kknn(f"y ~ {MIXED}", d, new).fitted_values,
        f"fitted(kknn(y ~ {MIXED}, d, new))",
    ),
    Feature(
        "train_kknn",
        (600, 3e3),
        lambda d: rl.train_kknn(f"g ~ {MIXED}", d).MISCLASS,
        f"train.kknn(g ~ {MIXED}, d)$MISCLASS",
    ),
    Feature(
        "daisy, text and gaps",
        (600, 2500),
        lambda d: rl.daisy(d[["x1", "m", "f"]]).iloc[1:, 0],
        "daisy(d[c('x1', 'm', 'f')])[seq_len(nrow(d) - 1)]",
    ),
    on_matrices(
        "daisy, numbers",
        (600, 2500),
        lambda x, *_: rl.daisy(x).iloc[1:, 0],
        "daisy(x)[seq_len(nrow(d) - 1)]",
        peers={"SciPy": lambda m: cdist(m[0], m[0])[0, 1:]},
    ),
    of_vector(
        "density, array",
        lambda x: rl.density(x, n=512).y,
        "density(x)$y",
        peers={"KDEpy": kdepy},
        tolerance=0.1,
    ),
    Feature(
        "density, formula and gaps",
        (1e4, 1e6),
        lambda d: rl.density("~ m", d).y,
        "density(d$m, na.rm = TRUE)$y",
    ),
    on_tables(
        "density, polars",
        (1e4, 1e6),
        lambda d, _: rl.density("~ x1", d, n=512).y,
        prepare=as_polars,
        peers={"KDEpy": lambda t: kdepy(t[0]["x1"].to_numpy())},
        tolerance=0.1,
    ),
    Feature(
        "density, by text groups",
        (1e4, 1e6),
        lambda d: rl.density("~ x1 | f", d).bw,
        "sapply(split(d$x1, d$f), function(x) density(x)$bw)",
        r_setup=R_TEXT,
    ),
    of_vector(
        "density, predict",
        lambda x: rl.density(x, 0.3).predict(x[::5]),
        "",
        (3e3, 2e4),
        peers={"SciPy": lambda x: stats.gaussian_kde(x, 0.3 / x.std(ddof=1))(x[::5])},
    ),
    *(
        of_vector(f"bw_{name}", getattr(rl, f"bw_{name}"), f"bw.{name}(x)")
        for name in ("nrd0", "nrd", "ucv", "bcv", "SJ")
    ),
    of_vector("dpik", rl.dpik, "dpik(x)"),
    of_vector("bkde", lambda x: rl.bkde(x).y, "bkde(x)$y"),
    of_pairs("kde2d", lambda x, y: rl.kde2d(x, y).z, "MASS::kde2d(x, y)$z"),
    of_pairs(
        "ksmooth",
        lambda x, y: rl.ksmooth(x, y, "normal").y,
        "ksmooth(x, y, 'normal')$y",
        (2e3, 1e4),
    ),
    of_pairs(
        "locpoly",
        lambda x, y: rl.locpoly(x, y, bandwidth=0.8).y,
        "locpoly(x, y, bandwidth = 0.8)$y",
        (1e4, 1e6),
    ),
    of_pairs("dpill", rl.dpill, "dpill(x, y)"),
    of_pairs("lowess", lambda x, y: rl.lowess(x, y).y, "lowess(x, y)$y"),
    Feature(
        "npudensbw",
        (250, 400),
        lambda d: rl.npudensbw("~ x1 + y", d).fval,
        "npudensbw(~ x1 + y, d)$fval",
        tolerance=0.01,
    ),
    Feature(
        "npudens",
        (1e3, 3e3),
        lambda d: rl.npudens(f"~ {MIXED}", d, MIXED_BWS).dens,
        f"npudens({R_MIXED}, tdat = d[c('x1', 'x2', 'f')])$dens",
    ),
    Feature(
        "npregbw",
        (400, 1e3),
        lambda d: rl.npregbw("y ~ x1", d).fval,
        "npregbw(y ~ x1, data = d)$fval",
        tolerance=0.01,
    ),
    Feature(
        "npregbw, text and gaps",
        (250, 400),
        lambda d: rl.npregbw("y ~ m + f", d).fval,
        "npregbw(y ~ m + f, data = d)$fval",
        tolerance=0.01,
    ),
    Feature(
        "npreg, arrays",
        (1e3, 3e3),
        lambda d: (
            rl.npreg(
                bws=[0.8, 0.8], txdat=d[X[:2]].to_numpy(), tydat=d["y"].to_numpy(), regtype="ll"
            ).mean
        ),
        "npreg(bws = c(0.8, 0.8), txdat = d[1:2], tydat = d$y, regtype = 'll')$mean",
    ),
    on_tables(
        "naive_bayes",
        (1e4, 5e5),
        lambda d, new: rl.naive_bayes(f"g ~ {BY_X}", d).predict(new, "prob"),
        f"predict(naive_bayes(g ~ {BY_X}, d), new, 'prob')",
        peers={"scikit-learn": gaussian_bayes},
        tolerance=0.01,
    ),
    on_tables(
        "naive_bayes, polars",
        (1e4, 5e5),
        lambda d, new: rl.naive_bayes(f"g ~ {BY_X}", d).predict(new, "prob"),
        f"predict(naive_bayes(g ~ {BY_X}, d), new, 'prob')",
        prepare=as_polars,
        peers={"scikit-learn": gaussian_bayes},
        tolerance=0.01,
    ),
    on_matrices(
        "naive_bayes, arrays",
        (1e4, 5e5),
        lambda x, q, g, y: rl.naive_bayes(x, g).predict(q, "prob"),
        "predict(naive_bayes(x, d$g), q, 'prob')",
    ),
    on_tables(
        "naive_bayes, kernel, text and gaps",
        (1e4, 5e5),
        lambda d, new: rl.naive_bayes("g ~ x1 + m + f", d, kernel=True).predict(new, "prob"),
        "predict(naive_bayes(g ~ x1 + m + f, d, usekernel = TRUE), new, 'prob')",
        r_setup=f"{R_TEXT}; {R_MATRICES}",
        tolerance=1e-4,
    ),
    on_tables("kda", (2e3, 2e4), lambda d, new: MODELS["kda"][0](d).predict(new, "prob")),
    on_tables(
        "bayes_knn", (1e3, 5e3), lambda d, new: MODELS["bayes_knn"][0](d).predict(new, "prob")
    ),
    of_vector(
        "boot, function",
        lambda x: rl.boot(x, mean_of, 999).t,
        "boot(x, function(x, i) mean(x[i]), 999)$t",
        (2e3, 1e4),
    ),
    Feature(
        "boot, function of a table",
        (2e3, 1e4),
        lambda d: rl.boot(d, lambda d, i: d["y"].to_numpy()[i].mean(), 999).t,
        "boot(d, function(d, i) mean(d$y[i]), 999)$t",
    ),
    of_vector(
        "boot, 'sd'",
        lambda x: rl.boot(x, "sd", 999).se,
        "sd(boot(x, function(x, i) sd(x[i]), 999)$t)",
        (2e3, 1e4),
        tolerance=0.15,
        peers={
            "SciPy": lambda x: (
                stats.bootstrap((x,), np.std, n_resamples=999, method="basic", rng=1).standard_error
            )
        },
    ),
    Feature(
        "boot, logistic formula",
        (600, 2e3),
        lambda d: rl.boot("g ~ x1 + f", d, 99, "binomial").t,
        "boot(d, function(d, i) coef(glm(g ~ x1 + f, binomial, d[i, ])), 99)$t",
    ),
    Feature(
        "boot, fit",
        (1e3, 5e3),
        lambda d: rl.boot(rl.knn(f"y ~ {BY_X}", d, 5, scale=False), 99, d[:30]).t,
        "boot(d, function(d, i) FNN::knn.reg(x[i, ], x[1:30, ], d$y[i], 5)$pred, 99)$t",
        r_setup=R_MATRICES,
        tolerance=TIES,
    ),
    Feature(
        "boot_ci",
        (400, 800),
        lambda b: rl.boot_ci(b).bca,
        "boot.ci(b)$bca[4:5]",
        prepare=booted,
        r_setup=R_BOOT,
    ),
    Feature("empinf", (400, 800), rl.empinf, "empinf(b)", prepare=booted, r_setup=R_BOOT),
    Feature(
        "boot_array", (1e3, 4e3), rl.boot_array, "boot.array(b)", prepare=booted, r_setup=R_BOOT
    ),
    on_matrices(
        "envelope",
        (2e3, 2e4),
        lambda x, *_: rl.envelope(mat=x).point,
        "envelope(mat = x)$point",
        columns=20,
    ),
    of_vector(
        "tsboot",
        lambda x: rl.tsboot(x, np.mean, 999, 10, "geom").t,
        "tsboot(x, mean, 999, 10, 'geom')$t",
        (600, 2e3),
    ),
    Feature(
        "cv",
        (3e3, 5e4),
        lambda d: rl.cv(rl.knn(f"y ~ {BY_X}", d, 5, scale=False)).predictions,
        tolerance=TIES,
        peers={
            "scikit-learn": lambda d: cross_val_predict(
                KNeighborsRegressor(5, n_jobs=-1 if len(d) > 1e4 else 1), d[X], d["y"], cv=folds(d)
            )
        },
    ),
    Feature(
        "tune",
        (2e3, 1e4),
        lambda d: rl.tune(rl.knn(f"y ~ {BY_X}", d, 5, scale=False), k=[3, 9, 27]).results["error"],
        tolerance=TIES,
        peers={
            "scikit-learn": lambda d: (
                -GridSearchCV(
                    KNeighborsRegressor(),
                    {"n_neighbors": [3, 9, 27]},
                    scoring="neg_mean_squared_error",
                    cv=folds(d),
                )
                .fit(d[X], d["y"])
                .cv_results_["mean_test_score"]
            )
        },
    ),
    Feature(
        "cv_glm",
        (3e3, 5e4),
        lambda t: rl.cv_glm(*t, K=10).delta,
        "cv.glm(d, fit, K = 10)$delta",
        prepare=lambda d: (d, smf.glm(f"y ~ {MIXED}", d).fit()),
        r_setup=f"fit <- glm(y ~ {MIXED}, data = d)",
    ),
    draws("runif"),
    draws("rnorm"),
    draws("rexp"),
    draws("rpois", 30),
    draws("rbinom", 200, 0.3),
    of_vector("sample", rl.sample, "sample(x)"),
    of_vector(
        "sample, weighted",
        lambda x: rl.sample(x, replace=True, prob=x * x),
        "sample(x, replace = TRUE, prob = x * x)",
    ),
    Feature(
        "scale",
        (1e4, 1e6),
        lambda d: rl.scale(d[["x1", "m"]])["m"],
        "scale(d[c('x1', 'm')])[, 2]",
        peers={"pandas": lambda d: (lambda x: (x - x.mean()) / x.std())(d[["x1", "m"]])["m"]},
    ),
    Feature(
        "table",
        (1e4, 1e6),
        lambda d: rl.table(d["f"], d["g"]),
        "table(d$f, d$g)",
        r_setup=R_TEXT,
        peers={"pandas": lambda d: d.groupby(["f", "g"]).size().unstack()},
    ),
]
for name, (make, sizes, fit, predict) in MODELS.items():
    FEATURES += [
        Feature(
            f"{name}, one row",
            sizes,
            one_row,
            predict,
            tolerance=1e-4,
            prepare=lambda d, make=make: (make(d), d[:1]),
            r_setup=f"one <- d[1, ]; fit <- {fit}",
        ),
        Feature(
            f"{name}, fit and summary", sizes, lambda d, make=make: make(d).summary().as_text()
        ),
        Feature(f"{name}, plot", sizes, drawn, prepare=make),
    ]
FEATURES += [
    Feature("boot, summary", (1e3, 1e4), lambda b: b.summary().as_text(), prepare=booted),
    Feature("boot, plot", (1e3, 1e4), drawn, prepare=booted),
]
