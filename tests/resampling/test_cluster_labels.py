"""A cluster that is drawn twice counts as two, in a statistic that groups by its label."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rlocal as rl

RNG = np.random.default_rng(1)
G = np.sort(RNG.integers(8, size=60))
X, Y = RNG.normal(size=(2, 60)) + RNG.normal(size=(2, 8))[:, G]
D = pd.DataFrame({"g": G, "x": X, "y": Y, "room": 2 * G + np.arange(60) % 2})
LABELS = {
    "numbers": 1990 + G,
    "floats": G / 2,
    "text": [f"school {each}" for each in G],
    "factor": pd.Categorical(G, range(10)),
    "dates": pd.Timestamp("2020", tz="UTC") + pd.to_timedelta(G, "D"),
}


def check(data, statistic, of_groups, cluster="g", **options):
    """`of_groups` takes the positions of each drawn cluster's rows."""
    found = rl.boot(data, statistic, 6, cluster=cluster, seed=1, **options)
    draws = [np.arange(8), *rl.boot_array(found, indices=True)]
    expected = [of_groups([np.flatnonzero(each == G) for each in drawn]) for drawn in draws]
    assert_allclose(np.r_[found.t0, found.t[:, 0]], expected)
    return found


def spread(groups):
    return np.std([Y[rows].mean() for rows in groups], ddof=1)


def spread_of_means(d, i):
    return d.iloc[i].groupby("g", observed=True).y.mean().std()


@pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)
def test_labels_of_any_kind_are_kept_apart(labels):
    check(D.assign(g=labels).set_axis(np.arange(60)[::-1]), spread_of_means, spread)


def test_the_column_is_found_without_its_name():
    check(D, spread_of_means, spread, cluster=G)
    check(D, lambda d, i: np.unique(d.g.to_numpy()[i]).size, len)
    check(D.to_numpy(), lambda d, i: np.unique(d[i, 0]).size, len, cluster=G)


def test_groups_within_clusters_are_kept_apart():
    check(
        D,
        lambda d, i: d.y[i].groupby(d.room[i]).mean().std(),
        lambda groups: spread([rows[rows % 2 == odd] for rows in groups for odd in (0, 1)]),
    )


def test_a_pivot_has_a_row_for_each_copy():
    def of_first_visits(d, i):
        return d.iloc[i].pivot(index="g", columns="visit", values="y")[0].mean()

    visits = D.assign(visit=D.groupby("g").cumcount())
    check(visits, of_first_visits, lambda groups: np.mean([Y[rows[0]] for rows in groups]))


def test_a_polars_table_is_relabelled():
    pl = pytest.importorskip("polars")
    table = pl.DataFrame({"g": LABELS["text"], "y": Y})
    check(table, lambda d, i: d[i].group_by("g").mean()["y"].std(), spread)


def test_influence_values_and_pickles_keep_the_copies_apart():
    found = check(D, spread_of_means, spread)
    listed = rl.boot(D.groupby("g"), lambda d, i: pd.Series(e.y.mean() for e in d[i]).std(), 6)
    for kind in ("jack", "pos"):
        assert_allclose(rl.empinf(found, type=kind), rl.empinf(listed, type=kind))
    assert_allclose(pickle.loads(pickle.dumps(found)).update(R=6).t, found.t)


def test_labels_that_are_values_are_left_alone():
    def adjusted(groups):
        rows = np.concatenate(groups)
        return np.linalg.lstsq(np.c_[X, G, np.ones(60)][rows], Y[rows], rcond=None)[0][0]

    def slope(d, i):
        return rl.lm("y ~ x + year", d.iloc[i]).coefficients["x"]

    check(D.assign(year=1990 + G), slope, adjusted)
    with pytest.raises(ValueError, match="reads the values of 'year'"):
        check(D.assign(year=1990 + G), slope, adjusted, cluster="year")


def test_groups_of_the_whole_data_need_no_new_labels():
    within = Y - (np.bincount(G, Y) / np.bincount(G))[G]
    check(
        D,
        lambda d, i: (d.y - d.groupby("g").y.transform("mean"))[i].abs().mean(),
        lambda groups: abs(within[np.concatenate(groups)]).mean(),
    )


def test_groups_may_be_weighted_by_their_frequencies():
    def mean_of_means(d, f):
        means = d.assign(f=f).groupby("g").mean()
        return np.average(means.y, weights=means.f)

    check(D, mean_of_means, lambda groups: np.mean([Y[e].mean() for e in groups]), stype="f")


@pytest.mark.parametrize(
    ("data", "statistic", "stype"),
    [
        (D, lambda d, i: spread_of_means(d, i) - d.y.mean(), "i"),
        (D, lambda d, i: d.iloc[i].groupby("g").y.mean(), "i"),
        (D, lambda d, f: d[f > 0].groupby("g").y.mean().std(), "f"),
        (D.y, lambda d, i: d[i].groupby(D.g[i]).mean().std(), "i"),
        (D.set_index("g", append=True), spread_of_means, "i"),
        (D.set_index("g", append=True), lambda d, i: d.y[i].groupby(level=1).mean().std(), "i"),
    ],
)
def test_copies_that_cannot_be_kept_apart_are_refused(data, statistic, stype):
    with pytest.raises(ValueError, match="merge the copies"):
        rl.boot(data, statistic, 6, stype=stype, cluster=D.g.set_axis(data.index))
