"""Every public function that takes data, as a call on one kind of table."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm

import rlocal as rl
from tests.reference.twins import mean_of


def table_of(seed=0, n=60, step=2.0**-20):
    """Numbers x, z and y, a factor f and classes g. On this step, adding 1e9 loses no digit."""
    rng = np.random.default_rng(seed)
    (x, z, noise), f = rng.normal(size=(3, n)), rng.permutation(n) % 3
    y = np.sin(2 * x) + z / 2 + f / 2 + noise / 3
    table = (pd.DataFrame({"x": x, "z": z, "y": y}) / step).round() * step
    classes = (y + noise / 2).argsort().argsort() * 3 // n
    return table.assign(
        f=pd.Categorical.from_codes(f, list("uvw")),
        g=pd.Categorical.from_codes(classes, list("abc")),
    )


def _xz(d):
    return d[["x", "z"]]


def _boot(d):
    return rl.boot(np.asarray(d["x"], float), mean_of, 99, seed=1)


def _line(d):
    y, x = (np.asarray(d[name], float) if len(d) else np.ones(1) for name in "yx")
    return sm.OLS(y, np.vander(x, 2)).fit()


# Each takes a formula, and predicts new rows.
MODELS = {
    "knn": lambda d: rl.knn("g ~ x + z + f", d),
    "knn, weighted": lambda d: rl.knn("y ~ x + z", d, kernel="optimal"),
    "knn, median": lambda d: rl.knn("y ~ x + z", d, loss="absolute", metric="mahalanobis"),
    "knn, radius": lambda d: rl.knn("y ~ x + z", d, radius=9, metric=rl.minkowski(3), kernel="cos"),
    "knn, condensed": lambda d: rl.knn("g ~ x + z", d, 1).edit(3).condense(),
    "bayes_knn": lambda d: rl.bayes_knn("g ~ x + z + f", d),
    "knn3": lambda d: rl.knn3("g ~ x + z", d),
    "knnreg": lambda d: rl.knnreg("y ~ x + z", d),
    "train_kknn": lambda d: rl.train_kknn("y ~ x + z + f", d),
    "naive_bayes": lambda d: rl.naive_bayes("g ~ x + z + f", d),
    "naive_bayes, kernel": lambda d: rl.naive_bayes("g ~ x + z + f", d, kernel=True),
    "kda": lambda d: rl.kda("g ~ x + z + f", d),
    "npreg": lambda d: rl.npreg("y ~ x", d, regtype="ll", bwmethod="cv.aic"),
    "npreg, mixed": lambda d: rl.npreg("y ~ x + f", d, nmulti=1),
    "npudens": lambda d: rl.npudens("~ x + f", d, nmulti=1),
    "loess": lambda d: rl.loess("y ~ x + z", d),
    "loess, direct": lambda d: rl.loess("y ~ x + z", d, surface="direct", degree=1),
    "density": lambda d: rl.density("~ x", d),
    "density, by group": lambda d: rl.density("~ x | f", d, bw="SJ"),
    "density, joint": lambda d: rl.density("~ x + z", d),
}
OTHERS = {
    "kknn": lambda d: rl.kknn("y ~ x + z + f", d, d),
    "knn, matrices": lambda d: rl.knn(_xz(d), _xz(d), d["g"], seed=1),
    "knn1": lambda d: rl.knn1(_xz(d), _xz(d), d["g"], seed=1),
    "knn_cv": lambda d: rl.knn_cv(_xz(d), d["g"], seed=1),
    "condense": lambda d: rl.condense(_xz(d), d["g"], trace=False, seed=1),
    "reduce_nn": lambda d: rl.reduce_nn(_xz(d), range(len(d)), d["g"], seed=1),
    "multiedit": lambda d: rl.multiedit(_xz(d), d["g"], trace=False, seed=1),
    "get_knn": lambda d: rl.get_knn(_xz(d), 1),
    "get_knnx": lambda d: rl.get_knnx(_xz(d), _xz(d), 1),
    "knn_reg": lambda d: rl.knn_reg(_xz(d), y=d["y"], k=1),
    "daisy": lambda d: rl.daisy(d[["x", "z", "f"]]),
    **{
        name: lambda d, name=name: getattr(rl, name)(d["x"])
        for name in ("bw_nrd0", "bw_nrd", "bw_ucv", "bw_bcv", "bw_SJ", "dpik", "bkde")
    },
    **{
        name: lambda d, name=name: getattr(rl, name)(d["x"], d["y"])
        for name in ("kde2d", "lowess", "dpill")
    },
    "density, values": lambda d: rl.density(d["x"], "ucv", kernel="epanechnikov"),
    "ksmooth": lambda d: rl.ksmooth(d["x"], d["y"], "normal", 9),
    "locpoly": lambda d: rl.locpoly(d["x"], d["y"], bandwidth=9),
    "npregbw": lambda d: rl.npregbw("y ~ x", d, bwtype="adaptive_nn", nmulti=1),
    "npudensbw": lambda d: rl.npudensbw("~ x", d, "cv.ls"),
    "model_frame": lambda d: rl.model_frame("y ~ x + f", d).to_pandas(),
    "scale": lambda d: rl.scale(_xz(d)),
    "mahalanobis": lambda d: rl.mahalanobis(_xz(d), [1, 2], [[2, 1], [1, 3]]),
    "table": lambda d: rl.table(d["f"], d["g"]),
    "sample": lambda d: rl.sample(d["x"], prob=abs(np.asarray(d["z"], float)), seed=1),
    "boot": _boot,
    **{
        f"boot, {name}": lambda d, name=name: rl.boot(_xz(d), name, 99, seed=1)
        for name in ("mean", "median", "sd", "cor")
    },
    "boot, formula": lambda d: rl.boot("y ~ x + z", d, 49, seed=1),
    "boot, fit": lambda d: rl.boot(rl.knn("y ~ x", d, 1), 3, seed=1),
    "boot_ci": lambda d: rl.boot_ci(_boot(d)),
    "boot_array": lambda d: rl.boot_array(_boot(d)),
    "empinf": lambda d: rl.empinf(_boot(d)),
    "envelope": lambda d: rl.envelope(mat=_xz(d)),
    "tsboot": lambda d: rl.tsboot(np.asarray(d["x"], float), np.mean, 19, 1, "geom", seed=1),
    "cv": lambda d: rl.cv(rl.knn("g ~ x + f", d, 1), 2, seed=1),
    "tune": lambda d: rl.tune(rl.density("~ x", d), 2, adjust=[1, 2], seed=1),
    "cv_glm": lambda d: rl.cv_glm(d, _line(d), seed=1),
}
for _path in sorted(Path(__file__).parent.glob("entries_*.py")):
    _more = import_module(f"tests.promises.{_path.stem}")
    MODELS |= _more.MODELS
    OTHERS |= _more.OTHERS
ENTRIES = MODELS | OTHERS


def numbers_of(result):
    """All that a result says, as floats."""
    if hasattr(result, "frame") and hasattr(result, "predict"):
        result = result.predict()
    result = getattr(result, "t", result)
    result = getattr(result, "bw", result) if hasattr(result, "fval") else result
    table = (
        result.tidy()
        if hasattr(result, "tidy")
        else pd.DataFrame(np.atleast_1d(np.asarray(result)))
    )
    columns = (
        values.astype(float) if values.dtype.kind in "fiub" else pd.factorize(values)[0]
        for _, values in table.infer_objects().items()
    )
    return np.concatenate([[], *columns])
