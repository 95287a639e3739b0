"""What a user's statistic is given, and how what it returns is read."""

from collections import Counter
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rlocal as rl
from tests.reference.twins import mean_of

IRIS = rl.data("iris").set_axis(["x", "y", "p", "q", "g"], axis=1).astype({"g": str})
RARE = pd.DataFrame({"g": [*"a" * 12, *"b" * 7, "c"], "h": [*"uv" * 10], "x": np.arange(20.0) + 1})


def replicates(data, statistic, count=40, **options):
    return rl.boot(data, statistic, count, seed=1, **options).t


@pytest.mark.parametrize(
    "means",
    [
        lambda s, **order: s.groupby("g", **order)[["x"]].mean(),
        lambda s, **order: s.groupby("g", **order)[["x", "p"]].mean().T,
        lambda s, **order: s.groupby("g", **order).agg({"x": ["mean", "std"]}),
        lambda s, **order: [s.x.mean(), s.groupby("g", **order).x.mean()],
        lambda s, **order: {"all": s.x.mean(), "each": s.groupby("g", **order).x.mean()},
        lambda s, **order: s.x.groupby(np.unique(s.g, return_inverse=True)[1], **order).mean(),
    ],
)
def test_tables_and_nested_series_are_matched_by_label(means):
    in_any_order = replicates(IRIS, lambda d, i: means(d.iloc[i], sort=False))
    assert_allclose(in_any_order, replicates(IRIS, lambda d, i: means(d.iloc[i], sort=True)))


@pytest.mark.parametrize(
    "means",
    [
        lambda s, **order: s.groupby("k", as_index=False, **order).x.mean(),
        lambda s, **order: s.groupby(s.k, **order)[["x", "p"]].mean().reset_index(),
        lambda s, **order: s.k.value_counts(**order).reset_index(),
    ],
)
def test_so_are_groups_whose_labels_are_a_column(means):
    data = IRIS.assign(k=np.repeat([1, 2, 3], [80, 50, 20]))
    found = replicates(data, lambda d, i: means(d.iloc[i], sort=False))
    assert_allclose(found, replicates(data, lambda d, i: means(d.iloc[i]).sort_values("k")))


def test_the_commonest_levels_are_matched_by_rank():
    def top(d, i):
        return d.x[i].astype(str).value_counts().head(3)

    assert_array_equal(replicates(IRIS, top), replicates(IRIS, lambda d, i: top(d, i).to_numpy()))


@pytest.mark.parametrize(
    "tally",
    [
        lambda s: s.g.value_counts(),
        lambda s: s.g.value_counts(normalize=True),
        lambda s: (100 * s.g.value_counts(normalize=True)).to_dict(),
        lambda s: s.groupby("g", observed=False).size(),
        lambda s: s.groupby("g", observed=False).x.sum(),
        lambda s: s.g[s.x > 5].value_counts(),
        lambda s: pd.crosstab(s.g, s.h, dropna=False),
        lambda s: [s.x.mean(), s.g.value_counts(normalize=True)],
        lambda s: dict(rl.table(s.g)),
        lambda s: s.g.value_counts(normalize=True).drop("a"),
        lambda s: (s.g.value_counts(normalize=True) / 3).round(3),
    ],
)
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_level_that_a_resample_lacks_has_a_count_and_a_share_of_zero(tally, n_jobs):
    declared = replicates(RARE.astype({"g": "category"}), lambda d, i: tally(d.iloc[i]))
    assert (declared == 0).any()
    assert_allclose(replicates(RARE, lambda d, i: tally(d.iloc[i]), n_jobs=n_jobs), declared)


def test_so_it_has_in_a_counter_a_time_series_and_a_jackknife():
    b = rl.boot(RARE.g.to_numpy(object), lambda d, i: Counter(d[i]), 15, seed=1)
    assert_array_equal(b.t[:, 2], rl.boot_array(b)[:, -1])
    assert_array_equal(rl.empinf(b, index="c"), [0] * 19 + [19])
    blocks = rl.tsboot(RARE, lambda s: s.g[s.x > 5].value_counts(), 30, 3, "fixed", seed=1)
    assert_array_equal(blocks.t[:, 2], rl.boot_array(blocks, False)[:, -1])


@pytest.mark.parametrize(
    "summary",
    [
        lambda s: s.groupby("g").x.mean(),
        lambda s: s.astype({"x": int}).groupby("g").x.max(),
        lambda s: np.log(s.g.value_counts()),
        lambda s: s.g.value_counts().sort_index().cumsum(),
    ],
)
def test_but_it_has_no_mean(summary):
    with pytest.warns(rl.DiffersFromRWarning, match="lacks a level"):
        b = rl.boot(RARE, lambda d, i: summary(d.iloc[i]), 40, seed=1)
    assert_array_equal(np.isnan(b.t[:, 2]), rl.boot_array(b)[:, -1] == 0)


@pytest.mark.parametrize("sizes", [[50, 50, 50], [20, 60, 70]])
@pytest.mark.parametrize(
    "held_as",
    [
        lambda groups: [rows for _, rows in groups],
        lambda groups: tuple(rows for _, rows in groups),
        lambda groups: dict(iter(groups)),
        lambda groups: groups,
    ],
)
def test_a_list_of_tables_is_resampled_by_element(held_as, sizes):
    labels = np.repeat([0, 1, 2], sizes)
    totals = np.bincount(labels, IRIS.x)
    expected = replicates(totals, lambda d, i: d[i].sum())
    groups = held_as(IRIS.groupby(labels))
    assert_allclose(replicates(groups, lambda d, i: pd.concat(d[i]).x.sum()), expected)
    assert_allclose(replicates(groups, lambda d, i: sum(d[j].x.sum() for j in i)), expected)
    vectors = [IRIS.x[labels == label] for label in range(3)]
    assert_allclose(replicates(vectors, lambda d, i: np.concatenate(d[i]).sum()), expected)


@pytest.mark.parametrize(
    "data", [(IRIS.x, IRIS.y), (RARE.x.to_numpy(),), [[1, 2, 3], [4, 5, 7, 8]]]
)
def test_scipys_tuple_of_samples_is_refused(data):
    for run in (
        lambda: rl.boot(data, mean_of, 9),
        lambda: rl.boot(data, "mean", 9),
        lambda: rl.tsboot(data, np.mean, 9, 1, "fixed"),
        lambda: rl.empinf(data=data, statistic=lambda d, w: w @ d),
    ):
        with pytest.raises(ValueError, match=r"observations.*DataFrame.*strata="):
            run()


def test_masked_values_are_missing():
    masked = np.ma.masked_equal([1, 2, 3, 4, 5, -999], -999)
    expected = replicates(masked.astype(float).filled(np.nan), lambda d, i: np.nanmean(d[i]))
    for statistic in (lambda d, i: d[i].mean(), lambda d, i: np.nanmean(np.asarray(d)[i])):
        b = rl.boot(masked, statistic, 40, seed=1)
        assert b.t0 == 3
        assert_allclose(b.t, expected)
    assert rl.tsboot(masked, np.mean, 9, 3, "fixed").t0 == 3
    with pytest.raises(ValueError, match="1 missing value"):
        rl.boot(masked, "mean", 9)
    with pytest.warns(rl.DiffersFromRWarning, match="missing"):
        first = rl.boot(masked, lambda d, i: d[i[0]], 40, seed=1)
    assert_array_equal(np.isnan(first.t[:, 0]), rl.boot_array(first, True)[:, 0] == 5)


def test_named_arguments_are_matched_first():
    def scaled(factor, data, shift, indices):
        return factor * data[indices].mean() + shift

    x = RARE.x.to_numpy()
    expected = 2 * replicates(x, mean_of) + 1
    assert_allclose(replicates(x, scaled, factor=2, shift=1), expected)
    assert_allclose(replicates(x, partial(scaled, factor=2), shift=1, n_jobs=2), expected)
    assert rl.tsboot(x, lambda lag, s: s[lag], 5, 2, "fixed", lag=3).t0 == x[3]
    found = rl.empinf(data=x, statistic=lambda by, d, w: by * d @ w, by=2)
    assert_allclose(found, 2 * (x - x.mean()))


def test_an_argument_that_both_could_take_is_refused():
    x = RARE.x.to_numpy()

    def seeded(d, i, seed=0):
        return d[i].mean() + seed

    for name, run in {
        "seed": lambda: rl.boot(x, seeded, 9, seed=1),
        "m": lambda: rl.boot(x, lambda d, i, m: d[i[:m]].mean(), 9, m=5),
        "weights": lambda: rl.boot(x, lambda d, i, weights: weights[i] @ d[i], 9, weights=x),
        "n_sim": lambda: rl.tsboot(x, lambda s, n_sim=9: s[0], 9, 2, "fixed", n_sim=5),
        "index": lambda: rl.empinf(data=x, statistic=lambda d, w, index=0: w @ d, index=1),
    }.items():
        with pytest.raises(TypeError, match=f"{name}= is an argument of both.*partial"):
            run()
    assert rl.boot(x, seeded, 9).update(R=5).t0 == x.mean()
    assert rl.boot(x, partial(seeded, seed=5), 9, seed=1).t0 == x.mean() + 5


def through_array(d, i):
    d["x"].array[0] += 100
    return d["x"].to_numpy()[i].sum() + d["x"][0]


def in_polars(d, i):
    d[0, "x"] += 100
    return d["x"].to_numpy()[i].sum() + d["x"][0]


def in_numpy(d, i):
    d[0] += 100
    return d[i].sum() + d[0]


@pytest.mark.parametrize(
    ("held_as", "statistic"),
    [(pd.DataFrame, through_array), (pl.DataFrame, in_polars), (lambda d: d["x"], in_numpy)],
)
def test_a_change_to_the_data_reaches_no_later_replicate(held_as, statistic):
    x = np.arange(20.0)
    changed = np.append(100, x[1:])
    data = held_as({"x": x.copy()})
    assert_array_equal(
        replicates(data, statistic, 4), replicates(changed, lambda d, i: d[i].sum() + d[0], 4)
    )
    assert np.ravel(data)[0] == 0


def test_nor_does_one_that_starts_late_or_is_made_by_ran_gen():
    def late(d, i):
        return through_array(d, i) if i[0] else 0

    data = pd.DataFrame({"x": np.arange(50.0)})
    assert_array_equal(replicates(data, late), replicates(data, lambda d, i: late(d.copy(), i)))

    def generate(d, _):
        return through_array(d, [1]) + rl.rnorm(2)

    simulated = replicates(
        data, lambda d: np.mean(np.asarray(d)), sim="parametric", ran_gen=generate
    )
    assert_allclose(simulated, 101, atol=3)


@pytest.mark.slow
def test_sorting_large_data_in_place_works_on_workers_too(rng):
    x = rng.normal(size=150_000)

    def fifth(d, i=None):
        d.sort()
        return d[5] if i is None else d[i[5]]

    def of_sorted_indices(d, i):
        i.sort()
        return d[i[5]]

    for run in (
        partial(rl.boot, x, fifth, 4),
        partial(rl.boot, x, of_sorted_indices, 4),
        partial(rl.tsboot, x, fifth, 4, 50, "fixed"),
        partial(rl.boot, x, fifth, 4, "parametric", ran_gen=lambda d, _: d + rl.rnorm(1)),
    ):
        assert_array_equal(run(n_jobs=2, seed=1).t, run(seed=1).t)
