"""cv, tune and compare against literal loops, and against errors that are known."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics

import rlocal as rl
from rlocal.evaluation.comparison import compare
from rlocal.evaluation.roc_curve import Roc

RNG = np.random.default_rng(0)
N = 120
TABLE = pd.DataFrame(RNG.normal(size=(N, 2)), columns=["x", "z"]).assign(
    y=lambda d: np.sin(2 * d["x"]) + RNG.normal(size=N) / 2,
    g=lambda d: pd.Categorical(np.where(d["x"] + RNG.normal(size=N) > 1, "yes", "no")),
    site=RNG.integers(12, size=N),
    fold=np.arange(N) % 3,
)
MEAN, VOTE = rl.knn("y ~ x + z", TABLE, 7), rl.knn("g ~ x + z", TABLE, 7)
RESAMPLE = TABLE.assign(y=RNG.normal(size=N)).iloc[RNG.integers(N, size=N)]


def by_hand(fit, folds, data=TABLE, **options):
    parts = [
        fit.update(data=data[folds != f]).predict(data[folds == f], **options) for f in {*folds}
    ]
    return pd.concat(parts).sort_index()


def noise(seed, n=100):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(n, 4)), columns=list("abcd")).assign(y=rng.random(n) < 0.5)


def test_folds_are_labels_or_positions_in_the_data():
    gappy = TABLE.assign(x=TABLE["x"].mask(TABLE.index < 5))
    fit = MEAN.update(data=gappy)
    expected = by_hand(fit, gappy["fold"][5:].to_numpy(), gappy[5:])
    positions = [np.arange(j, N, 3) for j in range(3)]
    for folds in ("fold", gappy["fold"], positions, dict(enumerate(positions))):
        result = rl.cv(fit, folds=folds)
        pd.testing.assert_series_equal(result.predictions, expected)
    assert "Rows: 115 (5 more dropped" in repr(result)


def test_groups_stay_whole_and_strata_are_spread():
    folds = rl.cv(MEAN, 4, groups="site", seed=1).folds
    assert (TABLE.assign(f=folds).groupby("site")["f"].nunique() == 1).all()
    left_out = rl.cv(MEAN, method="loo", groups="site")
    assert_allclose(left_out.predictions, by_hand(MEAN, TABLE["site"].to_numpy()))
    counts = pd.crosstab(rl.cv(VOTE, 7, strata="g", seed=1).folds, TABLE["g"])
    assert (counts.max() - counts.min() <= 1).all()


def test_repeats_average_successive_draws():
    rl.set_seed(3)
    errors = [rl.cv(MEAN, 3).error for _ in range(2)]
    assert rl.cv(MEAN, 3, repeats=2, seed=3).error == pytest.approx(np.mean(errors))


def test_holdout_rolling_and_out_of_bag_predict_from_the_other_rows():
    held = rl.cv(MEAN, method="holdout", train_size=0.7, strata="g", seed=1).predictions.dropna()
    assert len(held) == 36
    assert_allclose(held, MEAN.update(data=TABLE.drop(held.index)).predict(TABLE.loc[held.index]))
    rolled = rl.cv(MEAN, 2, method="rolling", train_size=80).predictions
    blocks = [MEAN.update(data=TABLE[:at]).predict(TABLE[at : at + 20]) for at in (80, 100)]
    assert_allclose(rolled.dropna(), pd.concat(blocks))
    drawn = rl.boot_array(rl.boot(TABLE["y"], "mean", R=1, seed=2), indices=True)[0]
    bagged = MEAN.update(data=TABLE.iloc[drawn]).predict(TABLE.drop(drawn))
    assert_allclose(rl.cv(MEAN, method="boot", R=1, seed=2).predictions.dropna(), bagged)


@pytest.mark.parametrize("fit", [VOTE, rl.naive_bayes("g ~ x + z", TABLE)])
def test_probabilities_and_their_losses(fit):
    folds = TABLE["fold"].to_numpy()
    table = by_hand(fit, folds, type="prob")
    p, is_case = table["yes"], TABLE["g"] == "yes"
    result = rl.cv(fit, folds="fold")
    pd.testing.assert_frame_equal(result.probabilities, table)
    assert result.roc().auc == pytest.approx(metrics.roc_auc_score(is_case, p))
    assert result.confusion().error == pytest.approx(result.error)
    assert result.calibration().eval("observed * rows").sum() == pytest.approx(is_case.sum())
    areas = [metrics.roc_auc_score(is_case[folds == f], p[folds == f]) for f in range(3)]
    expected = {
        "brier": metrics.brier_score_loss(is_case, p),
        "log": -np.log(np.where(is_case, p, 1 - p).clip(1e-15)).mean(),
        "auc": 1 - np.average(areas, weights=np.bincount(folds, is_case)),
    }
    for loss, error in expected.items():
        assert rl.cv(fit, folds="fold", loss=loss).error == pytest.approx(error)
    single = rl.cv(fit, folds=[np.arange(80)], loss="auc")
    delong = Roc.of(is_case.to_numpy(), single.probabilities["yes"].to_numpy())
    assert single.se == pytest.approx(delong.se, rel=0.03)


@pytest.mark.parametrize("options", [{}, {"kernel": "triangular"}, {"loss": "absolute"}])
def test_one_search_serves_every_k(options):
    fit, ks = MEAN.update(**options), [9, 1, 4, 50]
    expected = [rl.cv(fit.update(k=k), 3, seed=1).error for k in ks]
    assert_allclose(rl.tune(fit, 3, k=ks, seed=1).results["error"], expected)
    expected = [rl.cv(VOTE.update(k=k), 3, loss="brier", seed=1).error for k in ks]
    assert_allclose(rl.tune(VOTE, 3, k=ks, loss="brier", seed=1).results["error"], expected)


def test_a_tuned_fit_is_tuned_again_in_each_fold():
    ks = [1, 2, 3, 5, 8, 12]
    tuning = rl.tune(MEAN, folds="fold", k=ks)
    losses = []
    for fold in range(3):
        rest, held = TABLE[TABLE["fold"] != fold], TABLE[TABLE["fold"] == fold]
        best = rl.tune(MEAN.update(data=rest), folds="fold", k=ks).fit
        losses += list((best.predict(held) - held["y"]) ** 2)
    assert tuning.error == pytest.approx(np.mean(losses))
    assert rl.cv(pickle.loads(pickle.dumps(tuning.fit)), folds=TABLE["fold"]).error == tuning.error


@pytest.mark.slow
def test_errors_after_tuning_are_a_half_on_noise():
    fits = [rl.knn("y ~ .", noise(seed)) for seed in range(100)]
    least, honest = np.mean([(fit.cv["error"].min(), fit.error) for fit in fits], axis=0)
    blended = np.mean([rl.cv(fit, method="boot632+", R=6, seed=1).error for fit in fits[:25]])
    assert least < 0.45
    assert honest == pytest.approx(0.5, abs=0.03)
    assert blended > 0.46


def test_the_honest_error_does_not_depend_on_the_order_of_the_rows():
    for fit in (MEAN.update(k=None), rl.bayes_knn("g ~ x + z", TABLE)):
        assert fit.update(data=TABLE[::-1]).error == pytest.approx(fit.error)


@pytest.mark.parametrize(
    ("formula", "options"),
    [("g ~ x", {}), ("y ~ x", {}), ("y ~ x", {"kernel": "inv"}), ("y ~ x", {"loss": "absolute"})],
)
def test_knn_leaves_copies_out_together(formula, options):
    formula += " + z"
    fit = rl.knn(formula, RESAMPLE, 4, scale=False, **options)
    expected = rl.cv(fit, folds=RESAMPLE.index.to_numpy()).error
    assert fit.error == pytest.approx(expected)
    assert fit.cv["error"][0] == pytest.approx(expected)
    assert rl.cv(fit, method="loo").error == pytest.approx(expected)
    assert fit.update(k=None).k > 2


def test_copies_do_not_make_one_neighbour_best():
    assert rl.bayes_knn("g ~ x + z", RESAMPLE).k > 2
    assert rl.tune(MEAN.update(data=RESAMPLE), k=[1, 9], seed=1).best == {"k": 9}


@pytest.mark.parametrize("model", [rl.knn, rl.npreg])
def test_tuning_in_a_fold_leaves_out_whole_groups(model):
    rng = np.random.default_rng(1)
    group = np.repeat(np.arange(40), 6)
    x, y = rng.normal(size=(2, 40))[:, group] + rng.normal(size=(2, 240)) * [[0.001], [0.1]]
    fit = model("y ~ x", {"x": x, "y": y, "group": group})
    grouped = rl.cv(fit, 5, groups="group", seed=1)
    # A new group's response is noise, so no error is below its variance, and 1-NN doubles that.
    assert rl.cv(fit, 5, seed=1).error < 0.3 * y.var()
    assert 0.9 < grouped.error / y.var() < 1.45
    assert grouped.fit.predict().var() < 0.5 * fit.predict().var()
    losses = pd.Series((grouped.predictions - y) ** 2).groupby(group).mean()
    assert grouped.se == pytest.approx(losses.sem())


@pytest.mark.parametrize("selector", ["ucv", "SJ"])
def test_a_density_bandwidth_from_these_rows_is_selected_again(selector):
    x = TABLE["y"] + 4 * TABLE["fold"]
    given = rl.density(x, bw=getattr(rl, f"bw_{selector}")(x))
    assert rl.cv(given, 3, seed=1).error == rl.cv(rl.density(x, bw=selector), 3, seed=1).error


def test_compare_uses_the_rows_that_all_models_have():
    gappy = TABLE.assign(z=TABLE["z"].mask(TABLE.index % 10 == 0))
    fits = {"knn": VOTE.update(data=gappy), "bayes": rl.naive_bayes("g ~ x", gappy)}
    result = compare(fits, K=4, seed=1)
    errors = [rl.cv(fit.update(data=gappy.dropna()), 4, seed=1).error for fit in fits.values()]
    assert_allclose(result.results["error"], errors)
    assert_allclose(result.results["difference"], errors - np.min(errors))
    assert_array_equal(*(each.folds for each in result.validations.values()))
    assert "12 more dropped" in repr(result)


def test_intervals_cover_the_error_and_the_difference_on_noise():
    covered = []
    for seed in range(40):
        fit = rl.knn("y ~ .", noise(seed), 1)
        result = compare(fit, fit.update(k=15), K=5, seed=seed)
        lower, upper = result.validations["knn 2"].ci()
        covered.append((lower < 0.5 < upper, (result.results["lower"] <= 0).all()))
    assert (np.mean(covered, axis=0) >= 0.92).all()


@pytest.mark.parametrize("kind", [None, "roc", "pr", "calibration", "confusion", "losses"])
def test_held_out_classes_can_be_drawn(kind):
    for fit in (VOTE, rl.naive_bayes("Species ~ .", rl.data("iris"))):
        assert rl.cv(fit, 2, seed=1).plot(kind=kind).has_data()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"folds": [[0, N]]}, "positions"),
        ({"folds": [np.arange(N)]}, "all of them"),
        ({"folds": "fold", "groups": "site"}, "both sides"),
        ({"folds": "fold", "repeats": 2}, "only one"),
        ({"method": "rolling", "strata": "g"}, "strata="),
        ({"method": "holdout", "train_size": 1.5}, "train_size=1.5"),
        ({"groups": "site", "K": 13}, "K=13"),
        ({"loss": "auc"}, "is for classes"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        rl.cv(MEAN, **arguments)


def test_compare_refuses_different_responses():
    with pytest.raises(ValueError, match="different responses"):
        compare(MEAN, rl.knn("z ~ x", TABLE, 3))


def test_a_rolling_origin_follows_and_shows_the_order_of_time():
    days = pd.date_range("2024-01-01", periods=24)
    d = pd.DataFrame({"y": np.sin(np.arange(24)), "day": days, "age": days - days[0]})
    in_order = rl.cv(rl.knn("y ~ day", d, 2), 3, method="rolling")
    assert "Periods predicted: 2024-01-13 to 2024-01-24" in repr(in_order)
    backward = rl.knn("y ~ day", d[::-1], 2)
    for periods in ("day", "age"):
        by_period = rl.cv(backward, 3, method="rolling", groups=periods)
        assert by_period.error == pytest.approx(in_order.error)
    with pytest.warns(UserWarning, match="not in the order of day"):
        rl.cv(backward, 3, method="rolling")
    for index in (days.date, pd.MultiIndex.from_arrays([["a"] * 24, days])):
        dated = d.set_axis(index)
        assert "2024-01-13 to" in repr(rl.cv(rl.knn("y ~ age", dated, 2), 3, method="rolling"))
        with pytest.warns(UserWarning, match="not in the order of the index"):
            rl.cv(rl.knn("y ~ age", dated[::-1], 2), 3, method="rolling")
