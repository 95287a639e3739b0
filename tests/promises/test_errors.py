"""Bad input gets an error that names the cause and the remedy."""

import re

import numpy as np
import pandas as pd
import pytest

import rlocal as rl
from tests.reference.twins import mean_of

IRIS = rl.data("iris")
X, Y, SEPALS = IRIS.iloc[:, :4], IRIS["Species"], IRIS["Sepal.Length"]
ON_PETALS = "Sepal.Length ~ Petal.Length"


def knn(formula="Species ~ .", data=IRIS, k=3, **options):
    return rl.knn(formula, data, k, **options)


def interval(**options):
    return rl.boot_ci(rl.boot(SEPALS, mean_of, 200), **options)


# Each message must contain these parts, in this order.
MISTAKES = {
    "data is empty...no rows": lambda: knn(data=IRIS[:0]),
    "data=3 is not a table...DataFrame": lambda: knn(data=3),
    "no column 'Sepal.Lenght'...Did you mean 'Sepal.Length'": lambda: knn("Species ~ Sepal.Lenght"),
    "no column 'z'": lambda: knn("Species ~ . - z"),
    "no column 'scale'": lambda: knn("Species ~ log(scale)"),
    "calls lgo()...Did you mean 'log'": lambda: knn("Species ~ lgo(Petal.Width)"),
    "several columns named 'a'...Rename": lambda: knn(
        data=IRIS.set_axis([*"aabc", "Species"], axis=1)
    ),
    "I(Petal.Width + Petal.Length)...cbind(Petal.Width, Petal.Length)": lambda: knn(
        "Petal.Width + Petal.Length ~ ."
    ),
    "has no response": lambda: knn("~ Petal.Width"),
    "has no predictors": lambda: knn("Species ~ 1"),
    "on both sides": lambda: knn("Species ~ Species"),
    "closing ) is missing": lambda: knn("Species ~ log(Petal.Width"),
    "'log(Species)' cannot be computed": lambda: knn("Petal.Width ~ log(Species)"),
    "'log(Petal.Width - 0.1)' has 5 infinite...Drop": lambda: knn(
        "Species ~ log(Petal.Width - 0.1)"
    ),
    "No complete rows...'z'": lambda: knn(data=IRIS.assign(z=np.nan)),
    "'z' looks like numbers...'n/a'...to_numeric": lambda: knn(
        data=IRIS.assign(z=["n/a", *SEPALS[1:].astype(str)])
    ),
    "'z' looks like numbers...'4,3'": lambda: knn(
        data=IRIS.assign(z=SEPALS.astype(str).str.replace(".", ","))
    ),
    "'z' has a different label...`. - z`": lambda: knn(
        data=IRIS.assign(z=[f"p{i}" for i in range(150)])
    ),
    "subset contains 150...0 to 149": lambda: knn(subset=[1, 150]),
    "subset holds only 0 and 1": lambda: knn(subset=np.arange(150) % 2),
    "subset holds row labels": lambda: knn(data=IRIS[::-1], subset=IRIS.index[:9]),
    "subset='Petal.Width' is not True or False": lambda: knn(subset="Petal.Width"),
    "written ==": lambda: knn(subset="Species = 'setosa'"),
    "'z' looks like numbers...'n/a'...'0'": lambda: knn(data=IRIS.assign(z=[*"0123", "n/a"] * 30)),
    "'Petal.Width.rank()' depends on which rows": lambda: knn(
        "Species ~ Petal.Width.rank()"
    ).predict(X),
    "'Species' has the level 'x'": lambda: knn("Petal.Width ~ as.numeric(Species)").predict(
        {"Species": "x"}
    ),
    "factor(Petal.Width)": lambda: knn("Petal.Width ~ .").predict(type="prob"),
    "cl has the data's row labels in another order": lambda: rl.knn(X, X, Y[::-1]),
    "y has the data's row labels": lambda: rl.naive_bayes(X, Y[::-1]),
    "weights has the data's row labels": lambda: rl.density(SEPALS, weights=SEPALS[::-1]),
    "strata has the data's row labels": lambda: rl.boot(SEPALS, mean_of, 9, strata=Y[::-1]),
    "kernel=False contradicts": lambda: rl.naive_bayes(X, Y, usekernel=True, kernel=False),
    "subset has 2 values": lambda: knn(subset=[True, False]),
    "na_action='drop' is not an option...'omit'": lambda: knn(na_action="drop"),
    "'Petal.Width' held numbers...text": lambda: knn().predict(IRIS.astype({"Petal.Width": str})),
    "shape (150, 3) and no column names": lambda: knn().predict(X.to_numpy()[:, :3]),
    "k=200, but the training data has 150 complete rows. Choose k between 1 and 150.": lambda: knn(
        k=200
    ),
    "k=0...between 1 and 150": lambda: knn(k=range(5)),
    "k=2.5...whole number": lambda: knn(k=2.5),
    "k=151...150": lambda: rl.knn(X, X, Y, 151),
    "metric='euclidian'...Did you mean 'euclidean'": lambda: knn(metric="euclidian"),
    "factors: 'Species'...gower": lambda: knn("Petal.Width ~ .", metric="euclidean"),
    "no argument 'scaled'...Did you mean 'scale'": lambda: knn(scaled=True),
    "scale='FALSE'...True or False": lambda: knn(scale="FALSE"),
    "type='probs'...'prob'": lambda: knn().predict(type="probs"),
    "k=3 and radius=1...only one": lambda: knn(radius=1),
    "radius=-1": lambda: knn(k=None, radius=-1),
    "'haversine' needs a latitude...4 predictors": lambda: knn(metric="haversine"),
    "'hp' is the latitude...110": lambda: knn(
        "am ~ hp + wt", rl.data("mtcars"), metric="haversine"
    ),
    "'mahalanobis' needs more rows": lambda: knn(data=IRIS[::50], metric="mahalanobis"),
    "needs 64 pixels...4 predictors": lambda: knn(metric=rl.tangent((8, 8))),
    "shape=64...(height, width)": lambda: rl.tangent(64),
    "metric='minkowski'...rl.minkowski(p)": lambda: knn(metric=rl.minkowski),
    "p=0...math.inf": lambda: rl.minkowski(0),
    "weights has 2 values...4": lambda: knn(metric=rl.minkowski(2, [1, 2])),
    "no column 'Petal'": lambda: knn(metric=rl.minkowski(2, {"Petal": 2})),
    "gave -1...zero or more": lambda: knn(metric=lambda u, v: -1).predict(),
    "gave array...one number": lambda: knn(metric=lambda u, v: u - v).predict(),
    "index='kdtree' cannot search": lambda: knn(metric=lambda u, v: 0, index="kdtree"),
    "index='projection' cannot search...Gower": lambda: knn(metric="gower", index="projection"),
    "recall=95...proportion": lambda: knn(index="projection", recall=95),
    "only Gower...na_action='omit'": lambda: knn(data=IRIS.mask(IRIS == 5), na_action="pass"),
    "loss='absolute' needs numbers...'Species'": lambda: knn(loss="absolute"),
    "row labels 0, 1, 2...'setosa'": lambda: knn(loss=pd.DataFrame(np.eye(3))),
    "DataFrame of costs": lambda: knn(loss=np.eye(3)),
    "gave nan for the truth 'setosa'": lambda: knn(loss=lambda y, z: np.nan),
    "tau=90": lambda: rl.pinball(90),
    "kernel='triangle'...'triangular'": lambda: knn(kernel="triangle"),
    "condense() is for classes": lambda: knn("Petal.Width ~ .").condense(),
    "would leave none": lambda: knn("y ~ x", {"x": [1, 2], "y": ["a", "b"]}, 1).edit(),
    "at least two classes": lambda: rl.bayes_knn("Species ~ .", IRIS[:50]),
    "k=150...between 1 and 149": lambda: rl.knn_cv(X, Y, 150),
    "ind contains 150...0 to 149": lambda: rl.reduce_nn(X, [1, 150], Y),
    "needs the responses": lambda: rl.knn_reg(X, X),
    "'Petal.Width' as binary...0 and 1": lambda: rl.daisy(X, type={"asymm": "Petal.Width"}),
    "bounds=(2, None)...contains 1.4": lambda: rl.density(IRIS["Petal.Length"], bounds=(2, None)),
    "bounds=0...(lower, upper)": lambda: rl.density(SEPALS, bounds=0),
    "'Species' holds labels...'~ x | Species'...npudens": lambda: rl.density("~ .", IRIS),
    "bw=[1.0, 2.0, 3.0]...one for each": lambda: rl.density(X.iloc[:, :2], [1, 2, 3]),
    "probs=50": lambda: rl.density(SEPALS).quantile(50),
    "default h is 0 for y": lambda: rl.kde2d(SEPALS, 0 * SEPALS),
    "10,000,000,000 points": lambda: rl.kde2d(SEPALS, SEPALS, n=10**5),
    "In class 'setosa'...bw gives 'Sepal.Length' the bandwidth -1": lambda: rl.kda(
        "Species ~ .", IRIS, -1
    ),
    "bandwidth 2.5...whole number from 1 to 21": lambda: rl.npreg(
        "Sepal.Length ~ Petal.Width", IRIS, 2.5, bwtype="adaptive_nn"
    ),
    "bandwidth=None...dpill": lambda: rl.locpoly(SEPALS, SEPALS),
    "range_x=(3, 1)": lambda: rl.bkde(SEPALS, range_x=(3, 1)),
    "y has 2 values...150 rows": lambda: rl.ksmooth(SEPALS, [1, 2]),
    "without noise": lambda: rl.dpill(SEPALS, 2 * SEPALS),
    "span=0.01 leaves 1 row": lambda: rl.loess("Sepal.Length ~ Petal.Width", IRIS, span=0.01),
    "train is empty": lambda: rl.knn(X[:0], X, Y[:0]),
    "cl has 9 values...150 rows": lambda: rl.knn(X, X, Y[:9]),
    "'Species' holds labels or text": lambda: rl.knn(IRIS, IRIS, Y),
    "test's column 'Petal.Width' has 150 missing": lambda: rl.knn(
        X, X.assign(**{"Petal.Width": np.nan}), Y
    ),
    "is empty": lambda: rl.density([]),
    "1 missing value...na_rm=True": lambda: rl.density([1, 2, np.nan]),
    "1 value...at least 2": lambda: rl.density([1]),
    "bw=0...positive": lambda: rl.density(SEPALS, bw=0),
    "bw=-1...positive": lambda: rl.density("~ Petal.Width", IRIS, bw=-1),
    "adjust=0...positive": lambda: rl.density(SEPALS, adjust=0),
    "method='silverman'...'nrd0'": lambda: rl.density(SEPALS, method="silverman"),
    "bw=1 and method='SJ'...only one": lambda: rl.density(SEPALS, 1, method="SJ"),
    "kernel='normal'...'gaussian'": lambda: rl.density(SEPALS, kernel="normal"),
    "weights contains -1": lambda: rl.density([1, 2], 1, weights=[2, -1]),
    "n=10000000000...16,777,216": lambda: rl.density(SEPALS, n=10**10),
    "(IQR) is 0...nrd0": lambda: rl.bw_SJ([0] * 80 + list(range(1, 21))),
    "every value is 2...nrd0": lambda: rl.bw_ucv([2, 2, 2]),
    "bandwidth 0...positive": lambda: rl.npreg(ON_PETALS, IRIS, bws=0),
    "'Species' the bandwidth 0.9...0.6667": lambda: rl.npreg(
        "Petal.Width ~ Species", IRIS, bws=0.9
    ),
    "has 2 values...'Petal.Length'": lambda: rl.npreg(ON_PETALS, IRIS, bws=[1, 2]),
    "regtype='loess'...'lc', 'll'": lambda: rl.npreg(ON_PETALS, IRIS, regtype="loess"),
    "'Species' has 3 levels...knn()": lambda: rl.npreg("Species ~ .", IRIS),
    "'z' is constant...Leave it out": lambda: rl.npregbw("Petal.Width ~ z", IRIS.assign(z=1)),
    "is numeric...factor(Petal.Width)": lambda: rl.naive_bayes("Petal.Width ~ .", IRIS),
    "kernel='epanechnikov'...usekernel=True": lambda: rl.naive_bayes(X, Y, kernel="epanechnikov"),
    "laplace=-1...at least 0": lambda: rl.naive_bayes(X, Y, laplace=-1),
    "prior names 'a'...'setosa'": lambda: rl.naive_bayes(X, Y, {"a": 1}),
    "no argument 'use_kernel'...'usekernel'": lambda: rl.naive_bayes(X, Y, use_kernel=True),
    "data is empty...resample": lambda: rl.boot([], mean_of, 9),
    "statistic='maximum'...'median'": lambda: rl.boot(SEPALS, "maximum", 9),
    "no argument 'trim'...give a function": lambda: rl.boot(SEPALS, "mean", 99, trim=0.1),
    "offset() is not supported...I(y - z)": lambda: knn("Petal.Width ~ offset(Petal.Length)"),
    "method='boot632' is not supported...'boot632+'": lambda: rl.cv(knn(), method="boot632"),
    "subset= cannot be tuned...cv()": lambda: rl.tune(knn(), subset=[[0, 1, 2], [3, 4, 5]]),
    "method='boot632' is not supported": lambda: rl.tune(knn(), method="boot632", k=[1]),
    "no argument 'probs'": lambda: rl.boot(SEPALS, "mean", 9, probs=0.1),
    "'Species'...numbers": lambda: rl.boot(IRIS, "mean", 9),
    "ran_gen=None...rl.rexp": lambda: rl.boot(SEPALS, np.mean, 9, "parametric"),
    "ran_gen=None...sim='fixed'": lambda: rl.tsboot(SEPALS, np.mean, 9, 3),
    "l=None": lambda: rl.tsboot(SEPALS, np.mean, 9, sim="fixed"),
    "5.1...Binomial": lambda: rl.boot("Sepal.Length ~ Species", IRIS, family="binomial"),
    "not a model that predicts": lambda: rl.boot(rl.npregbw(ON_PETALS, IRIS)),
    "K=200...2 to 150": lambda: rl.cv(rl.density(SEPALS), 200),
    "no argument 'kk'": lambda: rl.tune(rl.knn(ON_PETALS, IRIS), kk=[1, 2]),
    "Axes first...which=": lambda: rl.naive_bayes("Species ~ .", IRIS).plot("Petal.Width"),
    "R=0...1 to 10,000,000": lambda: rl.boot(SEPALS, mean_of, 0),
    "does not take indices...lambda d, i": lambda: rl.boot(SEPALS, np.mean, 9),
    "no argument 'stratum'...'strata'": lambda: rl.boot(SEPALS, mean_of, 9, stratum=Y),
    "statistic returned None": lambda: rl.boot(SEPALS, lambda d, i: None, 9),
    "but 150 for the data": lambda: rl.boot(SEPALS, lambda d, i: np.unique(i), 9),
    "R=100000000": lambda: rl.boot(SEPALS, mean_of, 10**8),
    "conf=95...between 0 and 1": lambda: interval(conf=95),
    "type='bc a'...'bca'": lambda: interval(type="bc a"),
    "index=1...count from 0": lambda: interval(index=1),
    "type='stud' needs variances": lambda: interval(type="stud"),
    "size=6, but x has 5...replace=True": lambda: rl.sample(5, 6),
    "prob has 1 value, but 5": lambda: rl.sample(5, prob=[1]),
    "df.iloc": lambda: rl.sample(IRIS),
    "sd=-1": lambda: rl.rnorm(1, sd=-1),
    "prob=2...0 to 1": lambda: rl.rbinom(1, 5, 2),
    "seed=0.5...whole number": lambda: rl.set_seed(0.5),
    "lengths [1, 2]": lambda: rl.table([1], [1, 2]),
    "no data 'irus'...Did you mean 'iris'": lambda: rl.data("irus"),
    "no data 'Auto'...'ISLR'": lambda: rl.data("Auto"),
}

REFUSALS = {
    "ykernel=": lambda: rl.kknn("Species ~ .", IRIS, IRIS, ykernel=1),
    "contrasts=": lambda: rl.train_kknn("Species ~ .", IRIS, contrasts={"ordered": "contr.poly"}),
    "algorithm='CR'": lambda: rl.knn_reg(X, y=X.iloc[:, 0], algorithm="CR"),
    "all_knots as a vector": lambda: rl.smooth_spline(SEPALS, all_knots=[0, 0.5, 1]),
    "nknots as a function": lambda: rl.smooth_spline(SEPALS, nknots=lambda n: n // 2),
    "control_spar's 'maxit'": lambda: rl.smooth_spline(SEPALS, control_spar={"maxit": 9}),
    "l=": lambda: rl.knn3(X, Y, l=3),
    "Groups": lambda: knn("Petal.Width ~ Petal.Length | Species"),
    "ckertype='truncated gaussian'": lambda: rl.npreg(
        ON_PETALS, IRIS, ckertype="truncated gaussian"
    ),
    "itmax=": lambda: rl.npregbw(ON_PETALS, IRIS, itmax=10),
    "sim='antithetic'": lambda: rl.boot(SEPALS, mean_of, 9, sim="antithetic"),
    "weights=": lambda: rl.boot(SEPALS, mean_of, 9, weights=SEPALS),
    "main=": lambda: rl.density(SEPALS).plot(main="Sepals"),
    "kind=": lambda: rl.set_seed(1, kind="Wichmann-Hill"),
}


@pytest.mark.parametrize("parts", MISTAKES)
def test_a_mistake_is_explained(parts):
    with pytest.raises(
        (ValueError, TypeError), match=".*".join(map(re.escape, parts.split("...")))
    ):
        MISTAKES[parts]()


@pytest.mark.parametrize("name", REFUSALS)
def test_what_is_not_supported_is_refused_by_name(name):
    with pytest.raises(NotImplementedError, match=f"{re.escape(name)}.* not supported"):
        REFUSALS[name]()
