"""boot(fit), cv and tune, beside loops that refit by hand."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rlocal as rl

IRIS = rl.data("iris").iloc[::2].set_axis(["l", "w", "p", "q", "s"], axis=1).set_axis([5] * 75)
NEW = IRIS.iloc[[3, 30, 60]]
# How to fit, and how to fit to other rows with what the first fit chose.
MODELS = {
    "knn": (lambda d: rl.knn("s ~ l + w", d), lambda d, f: rl.knn("s ~ l + w", d, f.k)),
    "knn of two": (lambda d: rl.knn("cbind(l, w) ~ scale(p) + s", d, 4), None),
    "edited": (lambda d: rl.knn("s ~ l + w", d, 5).edit(), None),
    "knnreg": (lambda d: rl.knnreg("l ~ w + p", d), None),
    "knn3": (lambda d: rl.knn3("s ~ p + q", d, k=1), None),
    "train_kknn": (
        lambda d: rl.train_kknn("l ~ w + p", d),
        lambda d, f: rl.train_kknn("l ~ w + p", d, ks=[f.best_parameters["k"]]),
    ),
    "npreg": (lambda d: rl.npreg("l ~ p + s", d), lambda d, f: rl.npreg("l ~ p + s", d, f.bw)),
    "npreg in two steps": (
        lambda d: rl.npreg(rl.npregbw("l ~ p", d)),
        lambda d, f: rl.npreg("l ~ p", d, f.bw),
    ),
    "loess": (lambda d: rl.loess("l ~ p", d, surface="direct", weights="w"), None),
    "density": (
        lambda d: rl.density("~ log(l)", d, "SJ"),
        lambda d, f: rl.density("~ log(l)", d, f.bw),
    ),
    "joint": (
        lambda d: rl.density("~ l + w", d, adjust=2),
        lambda d, f: rl.density("~ l + w", d, f.bw),
    ),
    "npudens": (lambda d: rl.npudens("~ l + s", d), lambda d, f: rl.npudens("~ l + s", d, f.bw)),
    "naive_bayes": (lambda d: rl.naive_bayes("s ~ l + w", d), None),
    "kda": (lambda d: rl.kda("s ~ l + w", d), lambda d, f: rl.kda("s ~ l + w", d, bw=f.bw)),
}
pytestmark = pytest.mark.filterwarnings("ignore::rlocal.DiffersFromRWarning")


def resamples(n, count):
    return rl.boot_array(rl.boot(range(n), "mean", count, seed=1), indices=True)


def refitted(fit, rows):
    return fit.tuned_specification.fit(fit.training_frame.take(rows))


def is_classifier(fit):
    return hasattr(fit, "frame") and any(column.is_factor for column in fit.frame.responses)


def numbers(fit):
    return np.ravel(fit.predict(NEW, type="prob") if is_classifier(fit) else fit.predict(NEW))


@pytest.mark.parametrize("name", MODELS)
def test_replicates_are_refits_with_the_tuning_held(name):
    make, again = MODELS[name]
    b = rl.boot(fit := make(IRIS), 3, NEW, seed=1)
    refits = [again(IRIS.iloc[i], fit) if again else make(IRIS.iloc[i]) for i in resamples(75, 3)]
    assert_allclose(b.t0, numbers(fit))
    assert_allclose(b.t, [numbers(refit) for refit in refits], 1e-7, 1e-12)


@pytest.mark.parametrize("name", [name for name in MODELS if name != "knn3"])
def test_each_fold_is_fitted_from_its_own_rows_alone(name):
    make = MODELS[name][0]
    found = rl.cv(make(IRIS), 3, seed=1)
    assert_array_equal(found.folds, rl.sample(np.arange(75) % 3, seed=1))
    expected = make(IRIS[found.folds != 1]).predict(IRIS[found.folds == 1])
    assert found.predictions[found.folds == 1].equals(expected) or np.allclose(
        found.predictions[found.folds == 1], expected
    )


def test_each_groups_bandwidth_is_held():
    fit = rl.density("~ l | s", IRIS, adjust=2)
    rows = IRIS.iloc[resamples(75, 2)[0]]
    expected = [
        rl.density(rows["l"][rows["s"] == s], fit.bw[s]).predict([x]).item()
        for x, s in NEW[["l", "s"]].to_numpy()
    ]
    assert_allclose(rl.boot(fit, 2, NEW, seed=1).t[0], expected)
    assert rl.boot(fit, 2, [5, 6]).bands(0.1).index.shape == (6,)
    joint = rl.density("~ l + w | s", IRIS)["setosa"]
    assert_allclose(rl.boot(joint, 2, NEW).t0, joint.predict(NEW))


def test_each_classs_bandwidth_and_the_posterior_of_k_are_held():
    rows, bayes = resamples(75, 1)[0], rl.naive_bayes("s ~ l", IRIS, usekernel=True)
    bws = [[each.bw for each in fit.tables["l"].values()] for fit in (bayes, refitted(bayes, rows))]
    assert bws[0] == bws[1]
    fit = rl.bayes_knn("s ~ l + w", IRIS)
    b = rl.boot(fit, 30, NEW, seed=1)
    assert refitted(fit, rows).posterior_k.equals(fit.posterior_k)
    assert_allclose(b.t0, numbers(fit))
    assert 0.01 < b.se.max() < 0.3


def test_weights_stay_with_their_rows(rng):
    x, weights = rng.normal(size=20), rng.dirichlet(np.ones(20))
    i = resamples(20, 1)[0]
    expected = rl.density(x[i], 0.5, weights=weights[i] / weights[i].sum()).predict([0])
    assert_allclose(rl.boot(rl.density(x, 0.5, weights=weights), 1, [0], seed=1).t[0], expected)
    joint = rl.density("~ a + b", {"a": x, "b": x}, 0.5, weights=weights)
    again = joint.update(data={"a": x[i], "b": x[i]}, weights=weights[i] / weights[i].sum())
    assert_allclose(rl.boot(joint, 1, seed=1).t[0], again.predict({"a": x, "b": x}))


def test_only_rows_with_a_lost_level_go_without_a_prediction():
    table = IRIS.assign(g=["rare", *"uv" * 37])
    fit = rl.npreg("l ~ p + g", table, [0.5, 0.6])
    b = rl.boot(fit, 20, table[:2], seed=1)
    assert_array_equal(np.isnan(b.t).T, [rl.boot_array(b)[:, 0] == 0, np.zeros(20)])
    with pytest.warns(UserWarning, match="1 row of 75 could not be predicted"):
        assert rl.cv(fit, 5).predictions.isna().tolist() == [True] + [False] * 74


def test_bands_hold_their_share_of_the_replicates():
    b = rl.boot(rl.density(rl.data("faithful")["waiting"]), 399, seed=1)
    inner, outer = (b.bands(0.9, kind, target="smoothed") for kind in ("pointwise", "simultaneous"))

    def inside(band):
        return (band["lower"].to_numpy() <= b.t) & (b.t <= band["upper"].to_numpy())

    assert_allclose(inside(inner)[:, 100:400].mean(axis=0), 0.9, atol=0.01)
    assert inside(outer).all(axis=1).mean() == pytest.approx(0.9, abs=0.02)
    assert inner["lower"].iloc[200] == b.ci(0.9, "perc", 200).percent.lower
    assert (outer["lower"] >= 0).all()


def test_leave_one_out_agrees_with_the_models_own():
    fit = rl.knn("l ~ w + p", IRIS, 3, scale=False, loss="absolute")
    found = rl.cv(fit, method="loo")
    assert [found.error, found.se] == pytest.approx(fit.cv[["error", "se"]].iloc[0].tolist())


def test_632_plus_is_not_fooled_by_repeated_rows(rng):
    noise = pd.DataFrame({"x": rng.normal(size=200), "y": ["a", "b"] * 100})
    fit = rl.knn("y ~ x", noise, 1)
    draws = resamples(200, 25)
    wrong = np.array(
        [fit.update(data=noise.iloc[i]).predict(noise) != noise["y"] for i in draws], float
    )
    wrong[np.arange(25)[:, None], draws] = np.nan
    out_of_bag = np.nanmean(wrong, axis=0).mean()
    capped = min(out_of_bag, 0.5)
    expected = 0.632 * out_of_bag + capped * 0.368 * 0.632 * 2 * capped / (1 - 0.368 * 2 * capped)
    assert rl.cv(fit, method="boot632+", R=25, seed=1).error == pytest.approx(expected)
    assert expected == pytest.approx(0.5, abs=0.08)


def test_a_probability_is_judged_as_a_number_or_as_a_class():
    table = IRIS.assign(big=np.where(IRIS["l"] > 5.8, "yes", "no"))
    fit = rl.npreg("big ~ p", table, [0.4])
    found, truth = rl.cv(fit, seed=1), table["big"] == "yes"
    assert found.error == pytest.approx(np.mean((found.predictions - truth) ** 2))
    assert rl.cv(fit, loss="zero_one", seed=1).error == np.mean((found.predictions > 0.5) != truth)


def test_tune_judges_every_setting_on_the_same_folds():
    fit = rl.knn("l ~ w + p", IRIS)
    tuned = rl.tune(fit, 4, k=[1, 5, 30], metric=["euclidean", rl.minkowski(3)], seed=2)
    errors = [
        rl.cv(fit.update(k=k, metric=m), 4, seed=2).error
        for k in (1, 5, 30)
        for m in ("euclidean", rl.minkowski(3))
    ]
    assert tuned.results["error"].tolist() == errors
    assert tuned.best["k"] == tuned.fit.k == (1, 5, 30)[np.argmin(errors) // 2]


def test_loess_is_not_spared_the_resamples_that_lack_its_extreme_row():
    cars = rl.data("mtcars")
    found, direct = (
        rl.boot(rl.loess("mpg ~ hp", cars, surface=surface), 30, {"hp": [335]}, seed=1)
        for surface in ("interpolate", "direct")
    )
    assert_allclose(found.se, direct.se, rtol=0.01)


def test_a_scaled_response_keeps_one_scale():
    plain, scaled = (rl.cv(rl.knn(f"{y} ~ p", IRIS, 3), 2, seed=1).error for y in ("l", "scale(l)"))
    assert scaled == pytest.approx(plain / IRIS["l"].var())


def test_bkdes_default_bandwidth_is_chosen_in_each_fold():
    x = IRIS["l"].to_numpy()
    found = rl.cv(rl.bkde(x), 2, seed=1)
    held = found.folds == 0
    assert_allclose(found.predictions[held], rl.bkde(x[~held]).predict(x[held]))


@pytest.mark.parametrize(
    "make",
    [
        lambda x, y: rl.lowess(x, y),
        lambda x, y: rl.ksmooth(x, y, "normal", 1),
        lambda x, y: rl.locpoly(x, y, bandwidth=0.5),
        lambda x, y: rl.bkde(x, bandwidth=0.5),
        lambda x, y: rl.knn_reg(x[:, None], y=y, k=5),
        lambda x, y: rl.kknn("y ~ x", {"x": x, "y": y}, {"x": x[:3]}),
    ],
)
def test_the_results_of_rs_curves_are_models(make, rng):
    x, y = rng.uniform(0, 4, (2, 60))
    fit = make(x, y)
    new = np.array([[1.5], [2.5]])
    expected = [make(x[i], y[i]).predict(new) for i in resamples(60, 3)]
    assert_allclose(rl.boot(fit, 3, new, seed=1).t, expected)
    assert np.isfinite(rl.cv(fit, 3, seed=1).error)
