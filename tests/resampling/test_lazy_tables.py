"""The table that a statistic gets behaves as pandas' own, though it is not built at first."""

import pickle
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest

import rlocal as rl
from rlocal.resampling.user_statistic.lazy_tables import Lender

RNG = np.random.default_rng(2)
D = pd.DataFrame(
    {"x": RNG.normal(size=30), "y": RNG.uniform(1, 2, 30), "n": RNG.integers(9, size=30)}
)
D["g"], D["b"], D["gaps"] = RNG.choice(["a", "b"], 30), D.x > 0, D.x.mask(D.n < 2)
ROWS = RNG.integers(30, size=30)

pytestmark = pytest.mark.skipif(not Lender.suits(D), reason="pandas 2 writes through its copies")

QUICK = """d.x; d["n"][i]; d.x.loc[i]; d.iloc[i]; d.loc[i]; d.loc[i, "y"]; d.iloc[i, 1]
d.iloc[i].g; d.iloc[i[:9]].iloc[i[:4] % 9].x; d[d.x > 0]
d.x[i][d.b[i]]; d.x[d.b.to_numpy()]
pd.crosstab((s := d.iloc[i]).g, s.n)
pd.crosstab((s := d.iloc[i]).g, s.copy().n)
d.x[i] / d.n[i]
2 ** d.n - 1; d.x * d.x; i * d.x; d.x.mean() - d.x[i]; np.log(d.y[i])
len(d.iloc[i[:3]]); d.n == 3
d.x[i].corr(d.n[i]); np.mean(d.x[i]); np.sum(d.b[i])
np.median(d.x[i]); d.x[i].values
d.x[i][d.g[i] == "a"]; d.g != "a"; d.g[i]; d[["y", "g"]].iloc[i]
d.iloc[i][["n", "x"]].to_numpy()"""
OTHERS = """d.gaps[i].mean(); d.gaps.corr(d.x); d.x[i].std(ddof=0); np.var(d.x)
d.x[i] + d.y; d.n // 0
D.x[::-1] - d.y[i]; d.x[i][i[:2]]; d.x[-i]; d.iloc[-i]; d.iloc[i + 9]; d.loc[i, ["x"]]; d.iloc[i, :]
d[i]; d.z; d["z"]; d.x[3]; d.b + d.b; d.x[d.x > 9].max(); d.x[i[:1]].var(); d.x.to_numpy(int)
d.iloc[i].groupby("g").x.mean(); pd.concat([d.x[i], d.y[i]], axis=1); d.x[i].index; d.shape; -d.x
np.maximum(d.x, d.y); pickle.loads(pickle.dumps(d.iloc[i])); deepcopy(d.x[i]); repr(d.x[i])
d.x[d.n]; d.iloc[d.b]; d.x.iloc[d.n]; d.x[i][d.b]; d.x[i] > d.y; d.loc(axis=0)[i]; np.array(d.n)
hash(d.x); d[["x", "x"]]; d[["x", "z"]]; d[["x"]].y; d.g == d.g; d.iloc[i][["b", "x"]].to_numpy()"""
SUMMARIES = [
    f"d.{column}[i].{name}()"
    for column in "xnb"
    for name in ("sum", "mean", "var", "std", "median", "min", "max")
]


def listed(text):
    return text.replace("\n", "; ").split("; ")


def outcome(code, d):
    try:
        return eval(code, {"pickle": pickle, "deepcopy": deepcopy, **globals(), "d": d, "i": ROWS})
    except Exception as error:
        return type(error)


@pytest.mark.parametrize("code", [*listed(QUICK), *SUMMARIES, *listed(OTHERS)])
def test_it_gives_what_pandas_gives(code):
    lent = Lender(D).lent(ROWS)
    found, expected = outcome(code, lent), outcome(code, D)
    assert code in listed(OTHERS) or type(lent) is not pd.DataFrame
    assert isinstance(found, type(expected))
    if isinstance(expected, pd.Series | pd.DataFrame):
        pd.testing.assert_frame_equal(pd.DataFrame(found), pd.DataFrame(expected), check_exact=True)
    elif ".corr(" in code:
        assert found == pytest.approx(expected, abs=1e-15)
    else:
        np.testing.assert_array_equal(found, expected, strict=True)


def test_changes_last_for_one_call():
    def statistic(d, i):
        x, picked = d.x, d.y[i]
        x += 1
        picked.iloc[0] = 0
        i[:] = 0
        d.loc[0, "y"] = d.y[0] + 1
        d.n = d.n * 2
        return x.sum(), d.x.sum(), d.y.sum(), d.n.sum(), picked.sum(), picked.index.to_numpy().sum()

    b = rl.boot(D, statistic, 9, seed=1)
    expected = [statistic(D.copy(), i.copy()) for i in rl.boot_array(b, indices=True)]
    np.testing.assert_array_equal(b.t, expected)


def test_a_statistic_that_asks_for_the_class_gets_pandas_own():
    b = rl.boot(D, lambda d, i: d.x[i].mean() if type(d) is pd.DataFrame else np.nan, 9, seed=1)
    assert np.isfinite(b.t).all()
