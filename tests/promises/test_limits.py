"""What cannot fit in memory is refused before any is taken, and ties cost no more than rows."""

import re
import tracemalloc
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

import rlocal as rl
from tests.promises.entries import ENTRIES, table_of
from tests.reference.twins import mean_of

SMALL, LARGE = table_of(), table_of(n=100_000).assign(id=lambda d: pd.Categorical(d.index // 2))
X, Y, POINTS = SMALL["x"], SMALL["y"], LARGE[["x", "z"]]
WIDE = pd.DataFrame(np.random.default_rng(0).normal(size=(5, 2000))).add_prefix("c")
IDENTICAL = table_of(n=100_000).assign(x=1.0, z=2.0, f="u")

# By the size that the message must give.
TOO_LARGE = {
    "1,000,000 rows": lambda: rl.daisy(np.zeros((10**6, 1))),
    "n=10000000000.0": lambda: rl.density(X, n=1e10),
    "n=100000": lambda: rl.density("~ x + z", SMALL, n=10**5).z,
    "10,000,000,000 points": lambda: rl.kde2d(X, Y, n=10**5),
    "gridsize=10000000000.0": lambda: rl.bkde(X, gridsize=1e10),
    "gridsize=20000000000.0": lambda: rl.locpoly(X, Y, bandwidth=1, gridsize=2e10),
    "gridsize=30000000000.0": lambda: rl.dpill(X, Y, gridsize=3e10),
    "gridsize=40000000000.0": lambda: rl.dpik(X, gridsize=4e10),
    "n_points=10000000000.0": lambda: rl.ksmooth(X, Y, n_points=1e10),
    "nb=10000000000.0": lambda: rl.bw_SJ(X, nb=1e10),
    "50,000 groups": lambda: rl.density("~ x | id", LARGE),
    "size=10000000000": lambda: rl.density(X).sample(1e10),
    "size=20000000000": lambda: rl.sample(2e10),
    "n=10000000000 ": lambda: rl.rnorm(1e10),
    "n=20000000000": lambda: rl.rpois(2e10, 1),
    "2,500,000,000 cells": lambda: rl.table(LARGE["id"], LARGE["id"]),
    "2,000,100,000 neighbours": lambda: rl.get_knn(POINTS, 20_000),
    "3,000,000,000 neighbours": lambda: rl.kknn("y ~ x", LARGE, LARGE, k=30_000),
    "4,000,000,000 neighbours": lambda: rl.knn("y ~ x", LARGE, 40_000).neighbors(),
    "part of the 100,000 rows": lambda: rl.knn("y ~ x", IDENTICAL, 1).neighbors(),
    "50,000 classes": lambda: rl.naive_bayes("id ~ x", LARGE),
    "classes, and": lambda: rl.knn("y ~ x", LARGE, loss="zero_one"),
    "'id' needs 50,000 columns": lambda: rl.knnreg("y ~ id", LARGE),
    "'f:id' needs 150,000 columns": lambda: rl.boot("y ~ f:id", LARGE),
    "5,000,000,000 cells": lambda: rl.knn("y ~ x:id", LARGE),
    "150,000 combinations": lambda: rl.knn("y ~ f:id", LARGE),
    "1,999,000 terms": lambda: rl.knn("c0 ~ .^2", WIDE),
    "1,000,000,000 terms": lambda: rl.knn("y ~ (x + z)^1000000000", SMALL),
    "degree=1000000000": lambda: rl.knn("y ~ poly(x, 1000000000, raw=TRUE)", SMALL),
    "df=1000000": lambda: rl.knn("y ~ bs(x, df=1000000)", SMALL),
    "10,000,000,000 values": lambda: rl.knn("y ~ I(x %in% 1:10000000000)", SMALL),
    "R=10000000000.0": lambda: rl.boot(X, "mean", 1e10),
    "R=20000000000.0": lambda: rl.tsboot(X, np.mean, 2e10, ran_gen=lambda x, n, args: x),
    "R=30000000000.0": lambda: rl.boot(X, np.mean, 3e10, "parametric", ran_gen=lambda x, mle: x),
    "R=40000000000.0 ": lambda: rl.cv(rl.knn("y ~ x", SMALL), method="boot632+", R=4e10),
    "1,000,000,000 draws": lambda: rl.boot(LARGE["x"], mean_of, 10**4, "balanced"),
    "10,000,000,000 numbers": lambda: rl.boot(LARGE["x"], lambda x, i: x[i], 10**5),
    "2,000 columns": lambda: rl.boot(WIDE, "cor", 9),
    "1,000,000 settings": lambda: rl.tune(rl.density(X), bw=range(1000), adjust=range(1000)),
}


@contextmanager
def at_most(megabytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < megabytes * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("size", TOO_LARGE)
def test_it_is_refused_with_its_size(size):
    with at_most(200), pytest.raises(ValueError, match=re.escape(size)):
        TOO_LARGE[size]()


SEARCHES = {name: ENTRIES[name] for name in ("knn", "knn, weighted", "knn, radius", "bayes_knn")}
SEARCHES |= {
    name: ENTRIES[name] for name in ("get_knn", "get_knnx", "knn_reg", "kknn", "train_kknn")
}
SEARCHES |= {
    "knn, median": lambda d: rl.knn("y ~ x + z", d, loss="absolute"),
    "knn, projection": lambda d: rl.knn("g ~ x + z", d, index="projection"),
    "knn, matrices": lambda d: rl.knn(d[["x", "z"]], d[["x", "z"]][:500], d["g"]),
    "knn1": lambda d: rl.knn1(d[["x", "z"]], d[["x", "z"]][:500], d["g"]),
    "knn3": lambda d: rl.knn3("g ~ x + z", d).predict(d[:500]),
}


@pytest.mark.parametrize("name", SEARCHES)
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.slow
def test_100000_identical_rows_take_linear_memory(name):
    SEARCHES[name](IDENTICAL[:2000])  # compiling is not what is measured
    with at_most(150):
        result = SEARCHES[name](IDENTICAL)
        assert len(result.fitted() if hasattr(result, "fitted") else repr(result))
