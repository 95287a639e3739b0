"""The band for the true function: its definition, its coverage, and awkward data."""

import gc
import pickle
import weakref

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import stats

import rlocal as rl
from rlocal.regression.band import NoBandError
from rlocal.regression.band_rows import BandSample
from rlocal.regression.true_curve import TrueCurve

GRID = pd.DataFrame({"x": np.linspace(0.05, 0.95, 19)})


def sine(d):
    return np.sin(2 * np.pi * d["x"])


def sample(rng, n=150):
    d = pd.DataFrame({"x": rng.uniform(size=n), "u": rng.uniform(size=n)})
    return d.assign(z=rng.choice(["a", "b"], n), y=sine(d) + 0.3 * rng.normal(size=n))


def fitted(d, formula="y ~ x", **options):
    return rl.knn(formula, d, k=9, **options)


def holds(band, truth):
    return (band["lower"].to_numpy() <= truth) & (truth <= band["upper"].to_numpy())


@pytest.fixture
def d(rng):
    return sample(rng)


def test_the_band_is_its_definition(d):
    fit, x, y = fitted(d), d["x"].to_numpy(), d["y"].to_numpy()
    curve = TrueCurve(BandSample.of(fit.frame, False, None))
    h = curve.companion.bandwidths[0] * x.std(ddof=1)

    def weights(at, degree=2):
        design, kernel = np.vander(x - at, degree + 1, True), stats.norm.pdf(x, at, h)
        return np.linalg.solve(design.T * kernel @ design, design.T * kernel)

    hat = np.array([weights(at)[0] for at in x])
    squares = ((y - hat @ y) / (1 - hat.diagonal())) ** 2
    pool = (abs(x[:, None] - x).argsort().argsort() < 30) / 30
    for gradient, own in [(None, weights(0.5)[0]), ("x", weights(0.5, 3)[1])]:
        a = own**2 @ pool
        margin = np.sqrt(a @ squares) * stats.t.ppf(0.95, a.sum() ** 2 / (a @ a))
        band = fit.bands({"x": [0.5]}, 0.9, gradient=gradient)
        assert_allclose(band.iloc[0, 1:], own @ y + np.array([0, -margin, margin]), rtol=1e-7)


def test_the_band_does_not_depend_on_the_smoother_the_order_or_the_units(d):
    band = fitted(d).bands(GRID, kind="simultaneous").iloc[:, 1:]
    other = rl.loess("y ~ x", d[::-1], span=1).bands(GRID, kind="simultaneous")
    assert_allclose(other.iloc[:, 1:], band, atol=1e-8)
    moved = fitted(d.assign(x=d["x"] * 1e-100, y=d["y"] * 1e100))
    assert_allclose(moved.bands(GRID * 1e-100, kind="simultaneous").iloc[:, 1:] / 1e100, band, 1e-5)
    assert_allclose(moved.effects()["p_value"], fitted(d).effects()["p_value"], 1e-6)


def test_reading_a_band_changes_nothing(d):
    fit = fitted(d)
    fit.predict(GRID)
    size = len(pickle.dumps(fit))
    rl.set_seed(1)
    band = fit.bands(GRID, kind="simultaneous")
    assert rl.runif(1) == rl.runif(1, seed=1)
    assert len(pickle.dumps(fit)) == size
    assert_frame_equal(fit.bands(GRID, kind="simultaneous"), band)
    assert not fit.bands(GRID, kind="simultaneous", seed=2).equals(band)
    assert band.attrs["label"] == "95% simultaneous band for the true curve"


def test_bands_effects_and_predictions_cover():
    found = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        d, new = sample(rng), sample(rng)
        fit, slope = fitted(d), 2 * np.pi * np.cos(2 * np.pi * GRID["x"])
        found.append(
            [
                holds(fit.bands(GRID), sine(GRID)).mean(),
                holds(fit.bands(new, kind="prediction"), new["y"]).mean(),
                holds(fit.bands(GRID, kind="simultaneous"), sine(GRID)).all(),
                holds(fit.bands(GRID, kind="simultaneous", gradient="x"), slope).all(),
                holds(fit.effects(), 2 * np.pi * np.cos(2 * np.pi * d["x"]).mean()).all(),
            ]
        )
    coverage = np.mean(found, axis=0)
    assert_allclose(coverage[:2], 0.95, atol=0.025)
    assert coverage[2:].min() > 0.86


def test_clusters_restore_the_coverage():
    found = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        d = pd.DataFrame({"g": range(50), "x": np.linspace(0, 1, 50), "e": rng.normal(size=50)})
        d = d.loc[d.index.repeat(8)].reset_index()
        fit = fitted(d.assign(y=sine(d) + 0.2 * (d["e"] + rng.normal(size=400))))
        by_cluster = fit.bands(GRID, cluster="g")
        found.append([holds(band, sine(GRID)).mean() for band in (fit.bands(GRID), by_cluster)])
    naive, clustered = np.mean(found, axis=0)
    assert naive < 0.85
    assert clustered > 0.92
    assert_frame_equal(fit.bands(GRID, block=8), by_cluster)


def test_a_new_cluster_is_predicted_from_other_clusters(rng):
    def clustered():
        d = pd.DataFrame({"g": range(100), "x": rng.uniform(size=100), "e": rng.normal(size=100)})
        d = d.loc[d.index.repeat(10)].reset_index()
        return d.assign(y=d["e"] + 0.1 * rng.normal(size=1000))

    fit, new = fitted(clustered()), pd.concat([clustered() for _ in range(5)])
    assert holds(fit.bands(new, kind="prediction", cluster="g"), new["y"]).mean() > 0.9
    assert holds(fit.bands(new, kind="prediction"), new["y"]).mean() < 0.7


def test_rare_classes_have_limits_that_cover():
    truth = np.outer(0.05 * GRID["x"], [-1, 1]) + np.array([1, 0])
    found = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        d = sample(rng)
        band = fitted(d.assign(y=rng.uniform(size=150) < 0.05 * d["x"])).bands(GRID)
        found.append(holds(band, truth.ravel()).mean())
    assert np.mean(found) > 0.95
    assert band.index[:2].tolist() == [(0, False), (0, True)]
    assert band.min(axis=None) >= 0
    assert band.max(axis=None) <= 1


def test_survey_weights_undo_a_biased_sample(rng):
    d = sample(rng, 4000)
    chance = np.where(d["y"] > sine(d), 0.6, 0.1)
    d = d.assign(w=1 / chance)[rng.uniform(size=4000) < chance]
    assert holds(rl.loess("y ~ x", d, weights="w").bands(GRID), sine(GRID)).mean() > 0.8
    assert holds(rl.loess("y ~ x", d).bands(GRID), sine(GRID)).mean() < 0.2


def test_a_quadratic_has_exact_effects_and_gradients(d):
    d["o"] = pd.Categorical(np.arange(150) % 3, ordered=True)
    d["y"] = d["x"] ** 2 - 3 * d["x"] * d["u"] + 2 * (d["z"] == "b") + d["o"].astype(int) ** 2
    fit = fitted(d, "y ~ z + x + o + u")
    effects = fit.effects()["estimate"]
    assert effects.index.tolist() == ["z: b - a", "x", "o: 1 - 0", "o: 2 - 0", "u"]
    slopes = 2 * d["x"] - 3 * d["u"]
    assert_allclose(effects, [2, slopes.mean(), 1, 4, -3 * d["x"].mean()], atol=1e-5)
    assert_allclose(fit.bands(d[:6], gradient="x")["corrected"], slopes[:6], atol=1e-5)
    assert_allclose(fit.bands(d[:3], gradient="o")["corrected"], [1, 1, 3], atol=1e-5)


def test_many_rows_are_binned_without_bias(rng):
    d = sample(rng, 20_000)
    fit = fitted(d.assign(y=d["x"] ** 2))
    assert_allclose(fit.bands(GRID)["corrected"], GRID["x"] ** 2, atol=1e-8)
    fit = fitted(d)
    assert holds(fit.bands(GRID, kind="simultaneous"), sine(GRID)).all()
    assert_allclose(fit.bands(d)[:20], fit.bands(d[:20]), atol=1e-3)


def test_rows_too_many_to_bin_are_sampled_and_the_label_says_so(rng):
    d = pd.DataFrame(rng.uniform(size=(20_000, 3)), columns=["x", "u", "v"])
    fit = fitted(d.assign(y=np.sin(20 * d["x"]) + 0.1 * rng.normal(size=20_000)), "y ~ .")
    grid = GRID.assign(u=0.5, v=0.5)
    band = fit.bands(grid, kind="simultaneous")
    assert band.attrs["label"].endswith("true curve, from 2,500 of the rows")
    assert holds(band, np.sin(20 * grid["x"])).all()
    with pytest.warns(UserWarning, match="from 2,500 of the 20,000 rows"):
        effects = fit.effects()
    assert holds(effects, [20 * np.cos(20 * d["x"]).mean(), 0, 0]).all()


def test_an_outlier_in_the_regressor_does_not_set_the_bandwidth(d):
    d.loc[0, "x"] = 1e6
    band = fitted(d).bands(GRID, kind="simultaneous")
    assert holds(band, sine(GRID)).all()
    assert (band["upper"] - band["lower"]).mean() < 1


@pytest.mark.parametrize("kind", ["pointwise", "simultaneous", "prediction"])
def test_there_are_no_limits_outside_the_data(d, kind):
    new = pd.DataFrame({"x": [0.5, np.nan, 3]}, list("abc"))
    band = fitted(d).bands(new, kind=kind)
    assert band["lower"].isna().to_dict() == {"a": False, "b": True, "c": True}


def test_levels_that_do_not_overlap_are_not_compared(d):
    d["x"] += 5 * (d["z"] == "b")
    with pytest.warns(UserWarning, match=r"z: b - a \(0%\)"):
        effects = fitted(d, "y ~ x + z").effects()
    assert effects["estimate"].isna().tolist() == [False, True]


@pytest.mark.parametrize("term", ["x:u", "x:z", "I(x^2)"])
def test_terms_that_the_others_determine_add_nothing(d, term):
    plain, fit = fitted(d, "y ~ x + u + z"), fitted(d, f"y ~ x + u + z + {term}")
    assert_allclose(fit.bands(d[:5])["upper"], plain.bands(d[:5])["upper"])
    with pytest.warns(UserWarning, match="other regressors determine"):
        assert_frame_equal(fit.effects(), plain.effects())
    with pytest.raises(NoBandError, match="Leave out interactions"):
        fit.bands(gradient="x")


def test_dates_are_in_days_and_a_constant_has_no_effect(d):
    d["x"] = (d["x"] * 300).round()
    d["t"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(d["x"], "D")
    assert isinstance(fitted(d, "y ~ t").bands().index, pd.DatetimeIndex)
    assert_allclose(fitted(d, "y ~ t").effects(), fitted(d).effects(), 1e-6)
    assert fitted(d.assign(y=3.0)).effects().iloc[0].tolist() == [0, 0, 0, 0, 1]


def test_many_regressors_get_a_band_for_the_smoothed_curve(rng):
    d = pd.DataFrame(rng.normal(size=(100, 10))).add_prefix("x")
    fit = fitted(d.assign(y=d["x0"] + rng.normal(size=100)), "y ~ .")
    with pytest.warns(UserWarning, match="smoothed curve"):
        band = fit.bands(d, kind="simultaneous")
    assert band.attrs["label"] == "95% simultaneous band for the smoothed curve"
    assert holds(band, fit.smoother_weights(fit.frame) @ d["x0"]).all()
    assert fit.effects_tables() == {}
    with pytest.raises(NoBandError, match="10 numeric regressors"):
        fit.effects()
    reference = weakref.ref(fit)
    del fit
    gc.collect()
    assert reference() is None


def test_a_median_has_prediction_intervals_only(d):
    fit = fitted(d, loss="absolute")
    assert holds(fit.bands(d, kind="prediction"), d["y"]).mean() > 0.9
    with pytest.raises(NoBandError, match="squared loss"):
        fit.bands()


@pytest.mark.parametrize(
    ("n", "arguments", "message"),
    [
        (150, {"level": 95}, "level=95"),
        (150, {"kind": "joint"}, "kind='joint'"),
        (150, {"gradient": "u"}, "'u'"),
        (150, {"gradient": True}, "gradient=True"),
        (150, {"gradient": "x", "kind": "prediction"}, "no prediction interval"),
        (150, {"cluster": "z"}, "2 groups"),
        (150, {"cluster": [1, 2]}, "cluster"),
        (150, {"cluster": "z", "block": 3}, "together"),
        (38, {"kind": "prediction"}, "needs 39"),
        (9, {}, "9 complete rows"),
    ],
)
def test_bad_arguments_are_named(d, n, arguments, message):
    with pytest.raises(ValueError, match=message):
        rl.knn("y ~ x", d[:n], k=3).bands(**arguments)
