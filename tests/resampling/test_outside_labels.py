"""Labels of clusters that a statistic keeps outside its data never merge copies unnoticed."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import rlocal as rl

RNG = np.random.default_rng(6)
G = np.repeat(np.arange(12), RNG.integers(3, 7, 12))
SIZE = RNG.normal(size=12)
Y = RNG.normal(size=G.size) + SIZE[G]
TABLE = pd.DataFrame({"y": Y, "school": [f"s{g}" for g in G]})
NAMES, HOLDER = TABLE.school.tolist(), SimpleNamespace(parts={"labels": G})
HIDDEN = ((G,),)  # where no copy can be altered


def spread(y, labels):
    codes = np.unique(labels, return_inverse=True)[1]
    return np.std(np.bincount(codes, y) / np.bincount(codes))


def within(y, labels):
    return (y - pd.Series(y).groupby(labels).transform("mean")).std()


@pytest.mark.parametrize(
    ("data", "statistic"),
    [
        (Y, lambda y, i: pd.Series(y[i]).groupby(G[i]).mean().std()),
        (Y, lambda y, i: spread(y[i], G[i])),
        (Y, lambda y, i: spread(y[i], [NAMES[j] for j in i])),
        (Y, lambda y, i: spread(y[i], HOLDER.parts["labels"][i])),
        (Y, lambda y, i: pd.Series(y[i]).groupby(HIDDEN[0][0][i]).mean().std()),
        (Y, lambda y, i: len(set(G[i])) + y[i].mean()),
        (TABLE[["y"]], lambda d, i: spread(d.y[i], TABLE.school[i])),
        (np.arange(G.size), lambda r, i: TABLE.iloc[r[i]].groupby("school").y.sum().max()),
    ],
)
def test_merging_is_refused(data, statistic):
    with pytest.raises(ValueError, match="merge the copies"):
        rl.boot(data, statistic, 5, cluster=G)


@pytest.mark.parametrize(
    "statistic",
    [
        lambda y, i: np.corrcoef(y[i], SIZE[G[i]])[0, 1],
        lambda y, i: np.polyfit(G[i], y[i], 1),
        lambda y, i: within(y[i], G[i]),
        lambda y, i: (y - pd.Series(y).groupby(G).transform("mean").to_numpy())[i].std(),
        lambda y, i: pd.Series(y[i]).groupby(G[i] % 2).mean().sum(),
        lambda y, i: np.cov(y[i], TABLE.y[i] ** 2)[0, 1],
    ],
)
def test_other_uses_of_the_labels_are_let_be(statistic):
    b = rl.boot(Y, statistic, 5, cluster=G, seed=1)
    rows = [
        np.concatenate([np.flatnonzero(g == G) for g in each]) for each in rl.boot_array(b, True)
    ]
    np.testing.assert_allclose(b.t, [np.ravel(statistic(Y, i)) for i in rows])
