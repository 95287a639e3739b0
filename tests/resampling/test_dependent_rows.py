"""Clusters, blocks, and residual and wild resampling."""

import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import rlocal as rl
from rlocal.bandwidths.block_length import politis_white
from rlocal.random.multipliers import MULTIPLIERS, draw_multipliers
from rlocal.random.stream import stream_for
from tests.reference.cases import r_cases

RNG = np.random.default_rng(1)
G = RNG.integers(12, size=80)
D = pd.DataFrame({"g": G, "x": RNG.normal(size=80), "w": RNG.uniform(1, 3, 80)})
D["y"] = D["x"] + RNG.normal(size=12)[G] + RNG.normal(size=80)
X = np.column_stack([np.ones(80), D["x"]])
FIT = rl.lm("y ~ x", D)
SERIES = pd.DataFrame({"y": lfilter([1], [1, -0.7], RNG.normal(size=200))})
pytestmark = pytest.mark.filterwarnings("ignore:Some limits are the most extreme")


def line(d):
    return np.polyfit(d["x"], d["y"], 1)[::-1]


def by_groups(statistic, data=D, R=30):
    return rl.boot(data.groupby("g"), lambda d, i: statistic(pd.concat(d[i])), R, seed=1)


def test_every_form_draws_the_list_of_groups():
    expected = by_groups(line)
    declared = smf.ols("y ~ x", D).fit(cov_type="cluster", cov_kwds={"groups": G})
    for b in (
        rl.boot(D, lambda d, i: line(d.iloc[i]), 30, cluster="g", seed=1),
        rl.boot("y ~ x", D, 30, cluster=G, seed=1),
        rl.boot(FIT, 30, cluster=D["g"], seed=1),
        rl.boot(smf.ols("y ~ x", D).fit(), 30, cluster="g", seed=1),
        rl.boot(declared, 30, seed=1),
    ):
        assert_allclose(b.t, expected.t)
        assert_allclose(b.confint(0.6, "bca"), expected.confint(0.6, "bca"))
        assert_array_equal(rl.boot_array(b), rl.boot_array(expected))
        assert_array_equal(pickle.loads(pickle.dumps(b.update(R=30))).t, b.t)


@pytest.mark.parametrize("name", ["mean", "median", "var"])
def test_a_built_in_statistic_leaves_out_the_labels(name):
    b = rl.boot(D, name, 30, cluster="g", seed=1)
    expected = by_groups(lambda d: d.drop(columns="g").agg(name))
    assert b.names == ["x", "w", "y"]
    assert_allclose(b.t, expected.t)
    assert_allclose(rl.empinf(b, type="jack"), rl.empinf(expected, type="jack"), atol=1e-12)


def test_a_smoother_is_refitted_to_whole_clusters():
    new = {"x": [0, 1]}
    expected = by_groups(lambda d: rl.npreg("y ~ x", d, [0.5]).predict(new).to_numpy(), R=5)
    assert_allclose(rl.boot(rl.npreg("y ~ x", D, [0.5]), 5, new, cluster="g", seed=1).t, expected.t)


def test_labels_follow_the_rows_that_a_fit_keeps():
    gaps = D.assign(y=D["y"].mask(D["g"] == 3), g=D["g"].mask(D["g"] == 3))
    gaps.index = gaps.index[::-1] * 2
    kept = gaps.dropna().query("w > 1.2")
    expected = by_groups(line, kept).t
    fits = rl.lm("y ~ x", gaps, subset="w > 1.2"), smf.ols("y ~ x", gaps, gaps["w"] > 1.2).fit()
    for cluster in ("g", kept["g"], kept["g"].tolist()):
        for fit in fits:
            assert_allclose(rl.boot(fit, 30, cluster=cluster, seed=1).t, expected)
    assert_allclose(rl.boot(fits[0], 30, cluster=gaps["g"], seed=1).t, expected)


def test_workers_give_the_same_replicates(tmp_path):
    from dask.distributed import Client, LocalCluster

    def replicates(**options):
        of_data = rl.boot(D, lambda d, i: d.y[i].mean(), 12, cluster="g", seed=1, **options)
        wild = rl.boot(FIT, 12, {"x": [0]}, sim="wild", cluster="g", seed=1, **options)
        return np.hstack([of_data.t, wild.t])

    expected = replicates()
    assert_array_equal(replicates(n_jobs=2), expected)
    settings = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with (
        LocalCluster(n_workers=1, threads_per_worker=2, **settings) as workers,
        Client(workers),
        joblib.parallel_config(backend="dask"),
    ):
        assert_array_equal(replicates(), expected)


def weighted_parts():
    roots = np.sqrt(D["w"].to_numpy())
    solve = np.linalg.pinv(X * roots[:, None])
    hat = (X * roots[:, None]) @ solve
    y = roots * D["y"].to_numpy()
    return solve, hat, hat @ y, y - hat @ y


def test_residuals_are_modified_centred_and_drawn_as_rows_are():
    solve, hat, fitted, residuals = weighted_parts()
    modified = residuals / np.sqrt(1 - np.diag(hat))
    expected = rl.boot(modified - modified.mean(), lambda r, i: solve @ (fitted + r[i]), 30, seed=1)
    for fit in (rl.lm("y ~ x", D, weights="w"), smf.wls("y ~ x", D, weights=D["w"]).fit()):
        assert_allclose(rl.boot(fit, 30, sim="residual", seed=1).t, expected.t)


def test_rows_with_no_weight_give_no_errors():
    padded = pd.concat([D.assign(w=1), D.assign(w=0, y=99)], ignore_index=True)
    b = rl.boot(rl.lm("y ~ x", padded, weights="w"), 30, sim="residual", seed=1)
    assert_allclose(b.t, rl.boot(FIT, 30, sim="residual", seed=1).t)


@pytest.mark.parametrize("kind", MULTIPLIERS)
@pytest.mark.parametrize("units", [np.arange(80), G])
def test_wild_errors_are_those_of_a_fit_without_the_unit(kind, units):
    solve, hat, fitted, residuals = weighted_parts()
    errors = np.linalg.solve(np.eye(80) - hat * (units == units[:, None]), residuals)
    stream = stream_for(1)
    multipliers = draw_multipliers(kind, stream, 9, units.max() + 1)[:, units]
    rl.set_seed(1)
    fit = rl.lm("y ~ x", D, weights="w")
    b = rl.boot(fit, 9, sim="wild", multipliers=kind, cluster=G if units is G else None)
    assert_allclose(b.t, (fitted + multipliers * errors) @ solve.T)
    assert rl.runif(1) == stream.uniforms(1)
    assert_allclose(b.update(newdata={"x": [0, 1]}, seed=1).t, b.t.cumsum(axis=1))


@pytest.mark.parametrize("kind", MULTIPLIERS)
def test_multipliers_have_their_moments(kind):
    v = draw_multipliers(kind, stream_for(1), 100, 1000)
    assert_allclose([v.mean(), np.mean(v**2), np.mean(v**3)], [0, 1, kind == "mammen"], atol=0.04)


@pytest.mark.parametrize("sim", ["residual", "wild"])
def test_a_smoothers_errors_have_their_size_and_do_not_move_the_estimate(sim):
    rng = np.random.default_rng(2)
    x = rng.uniform(size=600)
    d = {"x": x, "y": np.sin(6 * x) + rng.normal(0, 0.3, 600)}
    b = rl.boot(rl.knn("y ~ x", d, k=2), 99, {"x": np.linspace(0, 1, 200)}, sim=sim, seed=1)
    assert np.mean(b.se**2) == pytest.approx(0.3**2 / 2, rel=0.2)
    b = rl.boot(rl.npreg("y ~ x", d, [0.15]), 99, {"x": [0.26]}, sim=sim, seed=1)
    assert abs(b.bias) < b.se / 2


@r_cases("np_block_length")
def test_the_automatic_length_is_that_of_rs_np(case):
    (series,), _ = case.arguments()
    lengths = [politis_white(np.asarray(series, float), each) for each in (True, False)]
    assert_allclose(lengths, case.expected["value"], case.rtol)


def test_blocks_are_those_of_tsboot():
    y = SERIES["y"].to_numpy()
    for block in (7, "auto"):
        b = rl.boot("y ~ 1", SERIES, 30, block=block, seed=1)
        assert_allclose(b.t, rl.tsboot(y, np.mean, 30, block, "fixed", seed=1).t)
        assert_allclose((b.t - b.t0) / np.sqrt(1 - 1 / 200), b.update(sim="residual").t - b.t0)
    assert b.block == np.ceil(politis_white(y)) > 5
    assert rl.tsboot(y, np.mean, 2, "auto", "geom").block == np.ceil(politis_white(y, True))
    by_block = rl.boot("y ~ 1", SERIES, 30, sim="wild", block=10, seed=1)
    assert by_block.se > 1.5 * by_block.update(block=None).se


@pytest.mark.slow
def test_intervals_cover_where_those_of_rows_do_not():
    covered = np.zeros((4, 150))
    for seed in range(150):
        rng = np.random.default_rng(seed)
        g = np.repeat(range(50), range(2, 52))
        grouped = rl.lm("y ~ 1", {"y": rng.normal(size=50)[g] + rng.normal(size=g.size)})
        serial = rl.lm("y ~ 1", {"y": lfilter([1], [1, -0.5], rng.normal(size=400))})
        ways = (grouped, {"cluster": g}), (serial, {"block": "auto"}), (grouped, {}), (serial, {})
        for way, (fit, options) in enumerate(ways):
            covered[way, seed] = rl.boot(fit, 199, seed=seed, **options).p_value().iloc[0] > 0.05
    assert covered[:2].mean(axis=1).min() > 0.88
    assert covered[2:].mean(axis=1).max() < 0.82


def test_likely_mistakes_are_warned_of():
    with pytest.warns(UserWarning, match="20 small groups.*pass cluster="):
        rl.boot("y ~ x", D, 9, strata=np.arange(80) // 4)
    with pytest.warns(UserWarning, match="same in every resample"):
        rl.boot("y ~ w + factor(g)", D.assign(w=D["w"] - D.groupby("g")["w"].transform("mean")),
                30, sim="wild", cluster="g")  # fmt: skip
    assert "boot_test" in repr(rl.boot(FIT, 9, cluster="g"))


REFUSED = {
    "one cluster": lambda: rl.boot(FIT, cluster=["a"] * 80),
    "1 missing label, the first in row 0": lambda: rl.boot(FIT, cluster=D["g"].shift()),
    "79 values, but the data has 80": lambda: rl.boot(D["y"], "mean", 9, cluster=G[1:]),
    "no column 'school'": lambda: rl.boot("y ~ x", D, cluster="school"),
    "there is no table": lambda: rl.boot(G, "mean", 9, cluster="g"),
    "another order": lambda: rl.boot(FIT, cluster=D["g"][::-1]),
    "lost when it was pickled": lambda: rl.boot(
        pickle.loads(pickle.dumps(rl.lm("y ~ x", D))), cluster="g"
    ),
    "several strata": lambda: rl.boot(FIT, cluster="g", strata=D["x"] > 0),
    "Each stratum is one cluster": lambda: rl.boot(FIT, cluster="g", strata="g"),
    "mix their rows": lambda: rl.boot(FIT, cluster="g", sim="residual"),
    "resampled with block=": lambda: rl.boot(FIT, cluster="g", block=2),
    "shuffle within groups": lambda: rl.boot(D, lambda d, i: 1, 9, "permutation", cluster="g"),
    "block=41": lambda: rl.boot(FIT, block=41),
    "without strata=": lambda: rl.boot(FIT, block=2, strata="g"),
    "keeps its own error": lambda: rl.boot(FIT, sim="wild", strata="g"),
    "Pass sim='wild'": lambda: rl.boot(FIT, multipliers="webb"),
    "a formula or a fit": lambda: rl.boot(G, "mean", 9, "wild"),
    "needs least-squares": lambda: rl.boot("g ~ x", D, family="poisson", sim="wild"),
    "no residuals to resample": lambda: rl.boot("y ~ x", D[:2], sim="wild"),
    "passes through": lambda: rl.boot(rl.knn("y ~ x", D, k=1), sim="residual"),
    "derivative": lambda: rl.boot(rl.locpoly(D["x"], D["y"], 1, bandwidth=1), sim="wild"),
    "l='auto' needs": lambda: rl.tsboot(list("abcd"), len, 9, "auto", "fixed"),
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_input_is_refused(message):
    with pytest.raises(ValueError, match=message):
        REFUSED[message]()
