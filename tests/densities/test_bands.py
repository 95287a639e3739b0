import pickle
import re
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import stats

import rlocal as rl
from benchmarks.coverage.densities import FIRST, FURTHER, HARD, simulate, trial
from rlocal.densities.corrected_kernel import CorrectedKernel
from rlocal.densities.reflection import UNBOUNDED, Bounds

LIMITS = ["corrected", "lower", "upper"]


@pytest.fixture
def table():
    rng = np.random.default_rng(1)
    columns = {"x": rng.normal(size=300), "z": rng.normal(size=300)}
    return pd.DataFrame(columns).assign(g=["a", "b"] * 150, school=np.arange(300) // 6)


@pytest.mark.parametrize(
    ("name", "widest"),
    [
        ("Bimodal", 0.226),
        ("Lognormal, bound 0", 0.214),
        ("Uniform, two bounds", 1.5),
        ("Normal, rounded to 0.25", 0.2),
        ("Poisson(3) counts", 0.11),
        ("Two normals, correlation 0.8, n = 500", 0.16),
        ("Informative weights, n = 400", 0.21),
        ("50 clusters of 20, correlation 0.9", 0.35),
        ("A number and a factor, n = 400", 0.11),
    ],
)
@pytest.mark.slow
def test_coverage(name, widest):
    found = simulate((FIRST | FURTHER)[name], 20)
    assert found["pointwise"] >= 93
    assert found["simultaneous"] >= 85
    assert found["simultaneous width"] < widest
    assert found["smoothed"] == 100 if "counts" in name else found["smoothed"] <= 10


def test_it_is_its_definition_away_from_the_ends(table):
    x, at = table["x"].to_numpy(), np.array([-1, 0, 0.7])
    h = rl.bw_SJ(x)
    u = (at[:, None] - x) / h
    centre = ((3 - u**2) / 2 * stats.norm.pdf(u)).mean(axis=1) / h
    size = 27 / (32 * np.pi**0.5) / (x.size * h)
    limits = stats.gamma.ppf([[0.05], [0.95]], centre / size + np.array([[0], [1]]), scale=size)
    for fit in (
        rl.density(x, bw=2),
        rl.bkde(x),
        rl.locpoly(x, bandwidth=1),
        rl.npudens("~ x", table),
    ):
        band = fit.bands(pd.DataFrame({"x": at}), 0.9)
        assert_allclose(band[LIMITS].T, [centre, *limits], rtol=1e-4)
        assert_allclose(band["estimate"], fit.predict(pd.DataFrame({"x": at})))
        assert band.attrs["label"].startswith("90% pointwise band for the true density, if it has")


def test_the_kernel_has_its_moments_at_a_bound():
    x = np.linspace(0, 1, 20_001)
    x, points = (x[1:] + x[:-1]) / 2, np.array([0, 0.1, 0.5, 1])
    local = CorrectedKernel(0.2, Bounds(0, 1)).at(points)
    moments = [(local(x) * (x - points[:, None]) ** k).mean(axis=1) for k in range(3)]
    assert_allclose(moments, np.outer([1, 0, 0], np.ones(4)), atol=1e-6)
    assert_allclose((local(x) ** 2).mean(axis=1), local.roughness, rtol=1e-6)
    length = CorrectedKernel(0.2, UNBOUNDED).path_length(x)
    assert length == pytest.approx((55 / 54) ** 0.5 / 0.2, rel=2e-3)


def test_the_simultaneous_level_is_that_of_white_noise(table):
    fit, at = rl.density(table["x"]), np.linspace(-2, 2, 200)
    weights = CorrectedKernel(rl.bw_SJ(table["x"]), UNBOUNDED).at(at)(np.linspace(-4, 4, 200))
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    largest = abs(weights @ np.random.default_rng(0).normal(size=(200, 20_000))).max(axis=0)
    level = 1 - 2 * stats.norm.sf(np.quantile(largest, 0.95))
    assert_allclose(
        fit.bands(at, kind="simultaneous")["upper"], fit.bands(at, level)["upper"], 0.01
    )
    assert_allclose(fit.bands([0], kind="simultaneous"), fit.bands([0]), 1e-5)


def test_it_repeats_and_leaves_the_stream_alone(table):
    fit = rl.density(table["x"].round(1))
    rl.set_seed(1)
    first = fit.bands(kind="simultaneous")
    assert rl.runif(1) == rl.runif(1, seed=1)
    assert_frame_equal(first, pickle.loads(pickle.dumps(fit)).bands(kind="simultaneous", seed=3))
    assert_allclose(first.index, fit.x)


def test_rows_keep_their_labels_and_lie_anywhere(table):
    new = pd.DataFrame({"x": [np.nan, -1, np.inf, 1]}, list("abcd"))
    band = rl.density("~ x", table.assign(x=table["x"].abs()), bounds=(0, None)).bands(new)
    assert band.loc["a"].isna().all()
    assert (band.loc[["b", "c"]] == 0).all(axis=None)
    assert band.loc["d", "lower"] > 0


def test_each_group_has_its_own_band(table):
    fit = rl.density("~ x | g", table)
    assert_frame_equal(fit.bands([0, 1]).loc["b"], fit["b"].bands([0, 1]))
    clustered = fit.bands(pd.DataFrame({"x": [0], "g": ["b"]}), cluster="school")
    assert_frame_equal(clustered, fit["b"].bands([0], cluster="school"))
    together, alone = fit.bands(kind="simultaneous").loc["a"], fit["a"].bands(kind="simultaneous")
    assert (together["upper"] > alone["upper"]).all()
    assert 0 <= fit.compare(nboot=19, seed=1).p <= 1


def test_copies_in_clusters_add_nothing(table):
    x = table["x"].to_numpy()
    once = rl.density(x, 0.3).bands([0], target="smoothed")
    copied = rl.density(x.repeat(5), 0.3)
    clustered = copied.bands([0], target="smoothed", cluster=np.arange(1500) // 5)
    assert_frame_equal(clustered, copied.bands([0], target="smoothed", block=5))
    ratio = np.ptp(clustered[LIMITS].to_numpy()) / np.ptp(once[LIMITS].to_numpy())
    assert 0.7 < ratio < 1.05
    assert clustered["corrected"].item() == pytest.approx(once["estimate"].item(), rel=1e-4)


def test_factors_alone_get_poisson_limits():
    table = pd.DataFrame({"g": pd.Categorical(["a"] * 10 + ["b"] * 90, ["a", "b", "c"])})
    band = rl.npudens("~ g", table, bws=[0.1]).bands()
    assert_allclose(band["corrected"], [0.1, 0.9, 0])
    assert_allclose(band["upper"], (stats.gamma.ppf(0.975, [11, 91, 1]) / 100).clip(max=1))


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(size=300) * (rng.random(300) < 0.8),
        lambda rng: rng.chisquare(1, 1000),
        lambda rng: (rng.random(10_000) + (rng.random(10_000) < 0.2)) / 2,
        lambda rng: np.ones(3),
    ],
    ids=["spike", "pole", "jump", "constant"],
)
def test_what_is_out_of_reach_is_labelled(draw):
    fit = rl.density(draw(np.random.default_rng(0)))
    with pytest.warns(UserWarning, match="smoothed by the fit's bandwidth"):
        band = fit.bands()
    assert band.attrs["label"].endswith("the smoothed density")
    assert_allclose(band["corrected"], band["estimate"], rtol=1e-3, atol=1e-6)
    with warnings.catch_warnings(action="error"):
        assert_frame_equal(band, fit.bands(target="smoothed"))


@pytest.mark.parametrize(
    "make",
    [
        lambda d: rl.density(d["x"]),
        lambda d: rl.density("~ x | g", d),
        lambda d: rl.density("~ x + z", d),
        lambda d: rl.kde2d(d["x"], d["z"]),
        lambda d: rl.npudens("~ g + x", d),
    ],
)
def test_a_drawn_band_says_what_it_is(table, make):
    ax = np.ravel(make(table).plot(bands={"level": 0.9}))[-1]
    title = ax.get_legend().get_title().get_text().replace("\n", " ")
    assert title.startswith("90% bands for the true density, if it has no jump and no peak")
    assert "pointwise" in [each.get_gid() for each in ax.collections]
    plt.close("all")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"level": 95}, "level=95"),
        ({"kind": "prediction"}, "kind="),
        ({"cluster": "school", "block": 3}, "Give one"),
        ({"cluster": "g"}, "In the group 'a'.*one cluster"),
    ],
)
def test_bad_arguments(table, arguments, message):
    with pytest.raises(ValueError, match=message):
        rl.density("~ x | g", table).bands(**arguments)


def test_the_label_states_the_smoothness_that_it_assumes():
    x = np.random.default_rng(1).normal(size=(200, 2)) * [1, 100]
    clause = "for the true density, if it has no jump and no peak narrower than "
    label = rl.density(x[:, 0]).bands([0]).attrs["label"]
    assert float(label.partition(clause)[2]) == pytest.approx(3 * rl.bw_SJ(x[:, 0]), 0.05)
    table = pd.DataFrame(x, columns=["a", "b"])
    label = rl.density(table).bands(table[:1]).attrs["label"]
    assert re.fullmatch(r"[\d.]+ in a or \d+ in b", label.partition(clause)[2])


@pytest.mark.parametrize(
    ("design", "most"), [("Claw", 5), ("A step from 1.6 to 0.4, n = 1000", 3)], ids=["claw", "step"]
)
def test_a_ripple_or_a_step_seldom_gets_a_band_that_misses_it(design, most):
    trials = [trial(HARD[design], seed) for seed in range(20)]
    assert sum(each["simultaneous"] == 0 for each in trials) <= most
