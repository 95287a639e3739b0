"""``weights=`` of the built-in statistics."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rlocal as rl
from rlocal.resampling.statistic import Statistic

RNG = np.random.default_rng(3)
N = 41
D = pd.DataFrame({"x": RNG.normal(size=N), "y": RNG.poisson(4, N) + 1e6})
W, COUNTS, GROUPS = RNG.lognormal(size=N), RNG.integers(0, 4, N), np.arange(N) % 12


def quantiles(v, w, probs):
    """For each column, the least values with these shares of the weight at or below them."""
    below = [(x <= x[:, None]) @ w for x in v.T]
    pairs = zip(v.T, below, strict=True)
    return np.array([x[total >= p * total.max()].min() for x, total in pairs for p in probs])


DEFINITIONS = {
    "mean": lambda v, w: np.average(v, axis=0, weights=w),
    "var": lambda v, w: np.cov(v.T, aweights=w).diagonal(),
    "sd": lambda v, w: np.cov(v.T, aweights=w).diagonal() ** 0.5,
    "cor": lambda v, w: [(s := np.cov(v.T, aweights=w))[0, 1] / (s[0, 0] * s[1, 1]) ** 0.5],
    "median": lambda v, w: quantiles(v, w, [0.5]),
    "quantile": lambda v, w: quantiles(v, w, [0, 0.25, 0.5, 0.75, 1]),
}
each_statistic = pytest.mark.parametrize("name", DEFINITIONS)
each_design = pytest.mark.parametrize("design", [None, "strata", "cluster"])


@each_statistic
@each_design
def test_sampling_weights_follow_the_definition(name, design):
    options = {"seed": 1} | ({design: GROUPS} if design else {})
    ours = rl.boot(D, name, 20, weights=W, **options)
    plain = rl.boot(D.to_numpy(), lambda v, i: DEFINITIONS[name](v[i], W[i]), 20, **options)
    assert_allclose(ours.t0, plain.t0, rtol=1e-8)
    assert_allclose(ours.t, plain.t, rtol=1e-8)
    assert_allclose(ours.update(weights=W / 7e5).t, ours.t)


@each_statistic
@pytest.mark.parametrize("times", [0, 2])
@pytest.mark.parametrize("weights", [W, np.full(N, 0.1)])
def test_the_quick_jackknife_is_the_plain_one(name, times, weights):
    statistic = rl.boot(D, name, 2, weights=weights).statistic
    assert_allclose(statistic.jackknife(times), Statistic.jackknife(statistic, times))
    clusters = rl.boot(D, name, 2, weights=weights, cluster=GROUPS).clusters
    plain = Statistic.cluster_jackknife(statistic, clusters, times)
    assert_allclose(statistic.cluster_jackknife(clusters, times), plain)


@each_statistic
@each_design
def test_counts_are_repeated_rows(name, design):
    rows = np.arange(N).repeat(COUNTS)
    ours = rl.boot(D, name, 20, weights=COUNTS, seed=1, **({design: GROUPS} if design else {}))
    plain = rl.boot(D.iloc[rows], name, 20, seed=1, **({design: GROUPS[rows]} if design else {}))
    assert_array_equal(ours.t, plain.t)
    assert_array_equal(ours.update().t, plain.t)


@pytest.mark.parametrize("name", ["mean", "median", "sd"])
def test_equal_weights_and_rows_without_weight_change_nothing(name):
    x, w = np.append(D.x[:40], np.nan), np.append(np.full(40, 0.3), 0)
    ours = rl.boot(x, name, 20, weights=w, cluster=GROUPS, seed=1)
    assert_allclose(ours.t, rl.boot(x[:40], name, 20, cluster=GROUPS[:40], seed=1).t)


def test_a_column_of_weights_is_no_variable_and_is_kept():
    table = D.assign(w=W)
    for weights in ("w", table.w):
        b = pickle.loads(pickle.dumps(rl.boot(table, "mean", 199, weights=weights, seed=1)))
        assert b.names == ["x", "y"]
        assert "sampling weights" in str(b.summary())
        assert_allclose(b.update(data=table[:9]).t0, np.average(D[:9], axis=0, weights=W[:9]))
        lower, upper = b.confint(0.8, type="bca").iloc[0]
        assert lower < b.t0[0] < upper


@pytest.mark.parametrize("weights", [-W, W[1:], 0 * W, np.where(W > 1, np.nan, W), "w"])
def test_bad_weights_are_named(weights):
    with pytest.raises(ValueError, match="weights"):
        rl.boot(D.x.to_numpy(), "mean", 9, weights=weights)


def test_intervals_cover_the_population_mean_under_informative_sampling():
    rng, covered = np.random.default_rng(1), []
    for seed in range(100):
        x = rng.normal(size=600)
        chance = 0.15 + 0.5 * (x > 0)
        seen = rng.random(x.size) < chance
        fits = (
            rl.boot(x[seen], "mean", 199, weights=w, seed=seed) for w in (1 / chance[seen], None)
        )
        covered.append([abs(b.t0[0]) < 1.96 * b.se[0] for b in fits])
    weighted, unweighted = np.mean(covered, axis=0)
    assert weighted > 0.88
    assert unweighted < 0.05


def test_a_formula_takes_the_weights_of_lm():
    cars = rl.data("mtcars")
    b = rl.boot("mpg ~ wt", cars, 20, weights="qsec", seed=1)
    fit = rl.lm("mpg ~ wt", cars, weights="qsec")
    np.testing.assert_array_equal(b.t, rl.boot(fit, 20, seed=1).t)
    np.testing.assert_array_equal(b.update(R=20).t, b.t)
    assert "weights 'qsec', from 14.5 to 22.9" in " ".join(str(b.summary()).split())


def test_the_printout_tells_counts_and_a_column_of_strata_is_left_out():
    table = {"x": [1.0, 2, 4, 8], "w": [2, 3, 2, 3], "area": ["a", "a", "b", "b"]}
    b = rl.boot(table, "mean", 9, strata="area", weights="w", seed=1)
    assert b.names == ["mean"]
    assert "'w' are whole numbers, so they count 10 cases" in str(b)


def survey(per_stratum):
    """Weighted rows in 60 clusters, which have effects of their own."""
    draws = np.random.default_rng(1)
    psu = np.repeat(np.arange(60), 5)
    y = draws.normal(size=60)[psu] + draws.normal(size=300)
    w = draws.uniform(1, 2, 300)
    return pd.DataFrame({"y": y, "w": w, "psu": psu, "stratum": psu // per_stratum})


@pytest.mark.parametrize("per_stratum", [2, 3, 5])
@pytest.mark.parametrize("simple", [False, True])
@pytest.mark.slow
def test_strata_of_few_clusters_give_the_designs_standard_error(per_stratum, simple):
    d = survey(per_stratum)
    scores = (d.y - np.average(d.y, weights=d.w)) * d.w / d.w.sum()
    totals = scores.groupby([d.stratum, d.psu]).sum()
    linearised = np.sqrt(per_stratum * totals.groupby(level=0).var().sum())
    design = {"weights": "w", "cluster": "psu", "strata": "stratum", "simple": simple, "seed": 1}
    with pytest.warns(rl.DiffersFromRWarning, match="so few clusters"):
        b = rl.boot(d, "mean", 2000, **design)
    with pytest.warns(rl.DiffersFromRWarning, match="so few clusters"):
        fitted = rl.boot("y ~ 1", d, 2000, **design)
    assert_allclose(b.se, [linearised], 0.04)
    assert_allclose(fitted.t, b.t)


def test_the_resampling_array_of_small_strata_gives_the_replicates():
    d = survey(2)
    with pytest.warns(rl.DiffersFromRWarning):
        b = rl.boot(d, lambda d, i: d.y[i].sum(), 99, cluster=d.psu.array, strata="stratum", seed=1)
    counts = rl.boot_array(b)
    assert (np.sort(counts.reshape(99, 30, 2)) == [0, 2]).all()
    assert_allclose(counts @ d.groupby("psu").y.sum(), b.t[:, 0])


def test_strata_whose_variance_cannot_be_drawn():
    d = survey(59)
    with pytest.warns(UserWarning, match="alone in its stratum, as 59,"):
        rl.boot(d.y, "mean", 9, cluster=d.psu, strata=d.stratum)
    with pytest.raises(ValueError, match="so few clusters in each stratum"):
        rl.boot(d.y, "mean", 9, "balanced", cluster=d.psu, strata=d.psu // 2)
