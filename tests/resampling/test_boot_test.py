"""`boot_test` beside a literal refitting of every replicate, and on bad input."""

import itertools
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import rlocal as rl
from benchmarks.coverage.significance import firms
from rlocal.random.multipliers import draw_multipliers
from rlocal.random.stream import Stream


def panel(n_clusters=8, seed=0):
    rng = np.random.default_rng(seed)
    g = rng.permutation(np.repeat(np.arange(n_clusters), rng.integers(4, 12, n_clusters)))
    x, z, o, e = rng.normal(size=(4, g.size)) + rng.normal(size=(4, n_clusters))[:, g]
    columns = {"x": x, "z": z, "o": o, "w": rng.uniform(0.3, 3, g.size), "treated": g % 2}
    return pd.DataFrame(columns | {"g": g, "y": 0.3 * x + z + e})


def refitted(x, y, w, g, contrast, null, multipliers):
    """The t and its replicates, each from its own least-squares fit."""
    x, y = x * np.sqrt(w)[:, None], y * np.sqrt(w)
    (n, k), count, a = x.shape, g.max() + 1, np.linalg.inv(x.T @ x)

    def t_of(y):
        beta = a @ x.T @ y
        scores = np.bincount(g, (x @ a @ contrast) * (y - x @ beta))
        variance = count * (n - 1) / (count - 1) / (n - k) * scores @ scores
        return (contrast @ beta - null) / np.sqrt(variance)

    bordered = np.block([[x.T @ x, contrast[:, None]], [contrast, 0]])
    restricted = x @ np.linalg.solve(bordered, np.append(x.T @ y, null))[:k]
    return t_of(y), np.array([t_of(restricted + v[g] * (y - restricted)) for v in multipliers])


@pytest.mark.parametrize("term", ["x", {"x": 2, "z": -1}])
@pytest.mark.parametrize("extra", ["", " + offset(o)", " + factor(g)"])
@pytest.mark.parametrize("weights", [None, "w"])
def test_the_test_and_its_interval_are_those_of_refitting(term, extra, weights):
    d = panel()
    test = rl.boot_test(rl.lm(f"y ~ x + z{extra}", d, weights=weights), term, "g", null=0.2)
    x = np.column_stack([d.x, d.z, np.eye(8)[d.g] if "g" in extra else np.ones(len(d))])
    contrast = np.append([1, 0] if term == "x" else [2, -1], np.zeros(x.shape[1] - 2))
    y, w = d.y - d.o * ("offset" in extra), d.w if weights else 1 + 0 * d.w
    signs = np.array(list(itertools.product([1, -1], repeat=8)))

    def literal(null):
        t, replicates = refitted(
            x, y.to_numpy(), w.to_numpy(), d.g.to_numpy(), contrast, null, signs
        )
        return t, replicates, np.mean(abs(replicates) > abs(t) * (1 + 1e-9))

    t, replicates, p = literal(0.2)
    assert_allclose(test.statistic, t)
    assert_allclose(np.sort(test.t), np.sort(replicates), atol=1e-10)
    assert (test.p_value, test.R) == (p, 256)
    for limit, inwards in zip(test.conf_int, (1e-6, -1e-6), strict=True):
        assert literal(limit - inwards)[2] < 0.05 <= literal(limit + inwards)[2]


@pytest.mark.parametrize(
    ("cluster", "given", "kind"),
    [("g", None, "webb"), (None, None, "rademacher"), ("g", "mammen", "mammen")],
)
def test_random_multipliers_are_those_of_refitting(cluster, given, kind):
    d = panel(7, 1)
    test = rl.boot_test(rl.lm("y ~ z + x", d), "z", cluster, 1, 99, multipliers=given, seed=3)
    g = d.g.to_numpy() if cluster else np.arange(len(d))
    v = draw_multipliers(kind, Stream.from_seed(3, False), 99, g.max() + 1)
    x, ones = np.column_stack([d.z, d.x, 1 + 0 * d.x]), np.ones(len(d))
    t, replicates = refitted(x, d.y.to_numpy(), ones, g, np.array([1.0, 0, 0]), 1, v)
    assert_allclose([test.statistic, *test.t], [t, *replicates])


def test_a_statsmodels_fit_gives_the_same_and_brings_its_clusters():
    d = panel()
    d.loc[3, "x"] = np.nan
    ours = rl.boot_test(rl.lm("y ~ x + z", d, weights="w"), "x", "g")
    kept = d.dropna()
    declared = smf.wls("y ~ x + z", kept, weights=kept.w).fit(
        cov_type="cluster", cov_kwds={"groups": kept.g}
    )
    of_arrays = sm.WLS(kept.y, sm.add_constant(kept[["x", "z"]]), kept.w).fit()
    plain = smf.wls("y ~ x + z", d, weights=d.w).fit()
    assert_allclose(ours.statistic, declared.tvalues["x"])
    for fit, cluster in ((declared, None), (of_arrays, kept.g), (plain, "g"), (plain, d.g)):
        pd.testing.assert_frame_equal(rl.boot_test(fit, "x", cluster).tidy(), ours.tidy())


def test_rows_without_weight_units_and_aliased_columns_change_nothing():
    d = panel(10)
    expected = rl.boot_test(rl.lm("y ~ x + z", d[d.g > 0]), "x", "g").tidy()
    moved = d.assign(x=(d.x + 1e5) * 1e-9, y=(d.y + 1e5) * 1e-9, twice=2 * d.z)
    fit = rl.lm("y ~ x + z + twice", moved, weights=1.0 * (d.g > 0))
    pd.testing.assert_frame_equal(rl.boot_test(fit, "x", "g").tidy(), expected, rtol=1e-7)


@pytest.mark.filterwarnings("ignore:The estimate of")
@pytest.mark.slow
def test_with_twelve_unequal_clusters_it_keeps_its_size_where_the_t_test_does_not():
    rng = np.random.default_rng(1)
    fits = (rl.lm("y ~ x + z", firms(rng, 12)) for _ in range(300))
    tests = [rl.boot_test(fit, "z", "firm", R=199, seed=r) for r, fit in enumerate(fits)]
    assert 0.02 < np.mean([test.p_value < 0.05 for test in tests]) < 0.09
    assert np.mean([abs(test.statistic) > 1.96 for test in tests]) > 0.12


def test_memory_does_not_grow_with_rows_times_replicates():
    x, y = np.random.default_rng(0).normal(size=(2, 5000))
    fit = rl.lm("y ~ x", {"x": x, "y": y})
    rl.boot_test(fit, "x", R=19)
    tracemalloc.start()
    rl.boot_test(fit, "x", R=999)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


def test_the_interval_spans_a_dip_in_the_p_value():
    d = panel(8, 28)
    fit = rl.lm("y ~ x + z", d.assign(x=d.x * np.where(d.g, 1, 5)))
    with warnings.catch_warnings(action="ignore"):
        test = rl.boot_test(fit, "x", "g")
    t = np.linspace(-40, 40, 801)
    is_kept = np.array([test.replicates.p_value(each) >= 0.05 for each in t])
    kept = test.estimate - test.se * t[is_kept]
    assert np.count_nonzero(np.diff(is_kept)) > 2
    assert_allclose(test.conf_int, [kept.min(), kept.max()], atol=0.1 * test.se)


def test_a_p_value_of_zero_prints_as_a_bound():
    assert "p-value < 0.0078" in repr(rl.boot_test(rl.lm("y ~ x + z", panel()), "z", "g", null=-90))


def test_it_warns_of_one_treated_cluster_and_of_too_few_replicates():
    fit = rl.lm("y ~ x + I(g == 0)", panel(12))
    with pytest.warns(UserWarning, match="rests on about 1"):
        rl.boot_test(fit, "I(g == 0)TRUE", "g")
    with pytest.warns(UserWarning, match="too few for level=0.999"):
        rl.boot_test(fit, "x", "g", R=99, level=0.999, seed=1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d, fit: rl.boot_test(fit, "X"), "'X' is not a coefficient.*Did you mean 'x'"),
        (lambda d, fit: rl.boot_test(fit, 1), "term=1 cannot be used"),
        (lambda d, fit: rl.boot_test(fit, {"x": 0}), "no coefficient a weight"),
        (lambda d, fit: rl.boot_test(fit, "x", 0 * d.g), "one cluster"),
        (lambda d, fit: rl.boot_test(fit, "x", d.g.where(d.g > 0)), "missing label"),
        (lambda d, fit: rl.boot_test(fit, "x", [1, 2]), "2 values"),
        (lambda d, fit: rl.boot_test(fit, "x", "firm"), "firm"),
        (lambda d, fit: rl.boot_test(fit, "x", null=np.nan), "null=nan"),
        (lambda d, fit: rl.boot_test(fit, "x", R=0), "R=0"),
        (lambda d, fit: rl.boot_test(fit, "x", level=95), "level=95"),
        (lambda d, fit: rl.boot_test("y ~ x", "x"), "not a linear model"),
        (lambda d, fit: rl.boot_test(rl.glm("treated ~ x", "binomial", d), "x"), "least squares"),
        (lambda d, fit: rl.boot_test(smf.rlm("y ~ x", d).fit(), "x"), "least squares"),
        (
            lambda d, fit: rl.boot_test(
                smf.ols("y ~ x", d).fit(cov_type="HAC", cov_kwds={"maxlags": 1}), "x"
            ),
            "dependent",
        ),
        (
            lambda d, fit: rl.boot_test(rl.lm("y ~ treated + factor(g)", d), "treated", "g"),
            "has no estimate",
        ),
        (
            lambda d, fit: rl.boot_test(rl.lm("y ~ factor(g)", d), "factor(g)1", "g"),
            "standard error of 0",
        ),
        (lambda d, fit: rl.boot_test(rl.lm("I(2 * x) ~ x", d), "x"), "standard error of 0"),
        (
            lambda d, fit: rl.boot_test(rl.lm("y ~ x", d, weights=1.0 * (d.g == 0)), "x", "g"),
            "standard error of 0",
        ),
    ],
)
def test_bad_input_is_explained(call, message):
    d = panel()
    with pytest.raises((ValueError, TypeError, KeyError), match=message):
        call(d, rl.lm("y ~ x", d))
