"""What was chosen from the rows, in any way, is chosen again in each fold."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rlocal as rl

RNG = np.random.default_rng(0)
N = 90
TABLE = pd.DataFrame(RNG.normal(size=(N, 4)), columns=["x", "z", "u", "y"])
FOLDS = np.arange(N) % 3
KS = [12, 14, 16, 18, 20, 22]

SITE = np.repeat(np.arange(30), 5)
SITES = pd.DataFrame(
    RNG.normal(size=(30, 2))[SITE] + RNG.normal(size=(150, 2)) / 50, columns=["a", "b"]
).assign(
    y=lambda d: d["a"] + RNG.normal(size=30)[SITE],
    c=lambda d: np.where(d["y"] > 0, "u", "v"),
)


def log_loss_by_hand(fit, data):
    parts = [np.log(fit(data[f != FOLDS]).predict(data[f == FOLDS])) for f in range(3)]
    return -np.concatenate(parts).mean()


@pytest.mark.parametrize(
    ("fit", "columns"),
    [
        (lambda x: rl.density(x, bw=rl.dpik(x)), "x"),
        (lambda x: rl.density(x, bw=rl.dpik(x, "stdev", 1)), "x"),
        (lambda x: rl.bkde(x, bandwidth=rl.dpik(x)), "x"),
        (lambda x: rl.bkde(x, "biweight", bandwidth=rl.dpik(x, kernel="biweight")), "x"),
        (lambda x: rl.kde(x, h=rl.hpi(x)), "x"),
        (lambda x: rl.kde(x, h=rl.bw_SJ(x)), "x"),
        (lambda x: rl.kde(x, H=rl.Hpi(x)), ["x", "z"]),
        (lambda x: rl.density(x, bw=rl.density(x, bw="Hpi").H), ["x", "z"]),
        (lambda x: rl.kde(x, H=rl.Hns(x)), ["x", "z"]),
    ],
)
@pytest.mark.filterwarnings("ignore::rlocal.DiffersFromRWarning")
def test_a_densitys_selected_bandwidth_is_selected_again(fit, columns):
    def exact(x):
        return getattr(model := fit(x), "density", model)

    held_out = rl.cv(fit(TABLE[columns]), folds=FOLDS)
    assert "each fold chose its own" in " ".join(repr(held_out).split())
    assert_allclose(held_out.error, log_loss_by_hand(exact, TABLE[columns]))


def test_a_local_polynomial_densitys_bandwidth_is_selected_again():
    def fit(x):
        return rl.locpoly(x, bandwidth=rl.dpik(x), range_x=(-5, 5))

    x = TABLE["x"].clip(-1.5, 1.5)
    assert_allclose(rl.cv(fit(x), folds=FOLDS).error, log_loss_by_hand(fit, x))


def test_a_matrix_from_other_rows_is_held():
    x = TABLE[["x", "z"]]
    H = rl.Hns(x[:50])
    expected = log_loss_by_hand(lambda rows: rl.kde(rows, H=H).density, x)
    assert_allclose(rl.cv(rl.kde(x, H=H), folds=FOLDS).error, expected)


def test_a_conditional_densitys_bandwidths_are_selected_again():
    table = TABLE.assign(y=TABLE["y"] + TABLE["x"])
    direct = rl.npcdens("y ~ x", table)
    passed = rl.npcdens("y ~ x", table, bws=direct.estimator.bandwidths)
    expected = log_loss_by_hand(lambda rows: rl.npcdens("y ~ x", rows), table)
    assert_allclose([rl.cv(fit, folds=FOLDS).error for fit in (direct, passed)], expected, 1e-3)


def tuned(formula="y ~ x + z", **grid):
    return rl.tune(rl.knn(formula, TABLE, 1), 5, seed=1, **(grid or {"k": KS}))


def error(fit):
    return rl.cv(fit, folds=FOLDS).error


def test_an_update_of_a_tuned_fit_is_tuned_again():
    tuning = tuned()
    held = error(rl.knn("y ~ x + z", TABLE, **tuning.best))
    assert error(tuning.fit) != pytest.approx(held)
    assert error(tuning.fit.update()) == error(tuning.fit)
    assert error(tuning.fit.update(data=TABLE.assign(more=1))) != pytest.approx(held)
    wider = pickle.loads(pickle.dumps(tuning.fit.update(". ~ . + u")))
    assert error(wider) == error(tuned("y ~ x + z + u").fit)
    assert error(tuning.fit.update(**tuning.best)) == held


def test_a_new_response_is_tuned_by_its_own_loss():
    fit = rl.tune(rl.knn("c ~ a", SITES), 2, k=[1, 9], loss="auc", seed=1).fit.update("y ~ .")
    assert "squared" in repr(rl.cv(fit, 2, seed=1))


def test_a_setting_from_other_rows_is_held():
    tuning, other = tuned(), TABLE + RNG.normal(size=TABLE.shape)
    assert error(tuning.fit.update(data=other)) == error(rl.knn("y ~ x + z", other, **tuning.best))


def test_tuning_in_two_steps_counts_both():
    metrics = ["euclidean", "manhattan"]
    second, joint = rl.tune(tuned().fit, 5, metric=metrics, seed=1), tuned(k=KS, metric=metrics)
    assert error(second.fit) == error(joint.fit)
    assert second.error == joint.error
    assert error(second.fit) != error(
        rl.tune(rl.knn("y ~ x + z", TABLE, second.fit.k), 5, metric=metrics, seed=1).fit
    )


def trained(table, **control):
    return rl.train(
        "y ~ a + b", table, "knn", tuneGrid={"k": [1, 10, 30]}, trControl=rl.trainControl(**control)
    )


def test_trains_own_index_follows_its_rows_into_each_fold():
    def by_sites(rows):
        index = [np.flatnonzero(SITE[rows] % 4 != j) for j in range(4)]
        return trained(SITES[rows], index=index)

    folds = SITE % 3
    expected = pd.concat([by_sites(folds != f).predict(SITES[folds == f]) for f in range(3)])
    held_out = rl.cv(by_sites(SITE >= 0), folds=folds, groups=SITE)
    assert_allclose(held_out.predictions, expected.sort_index())


@pytest.mark.parametrize(
    ("fit", "loss"),
    [
        (lambda: trained(SITES, method="cv", number=3), None),
        (lambda: rl.train_kknn("y ~ a + b", SITES, kmax=40), None),
        (lambda: rl.smooth_spline(SITES["a"], SITES["y"]), None),
        (lambda: rl.kda("c ~ a + b", SITES), "log"),
    ],
)
@pytest.mark.filterwarnings("ignore::rlocal.DiffersFromRWarning")
def test_groups_reach_a_models_own_tuning(fit, loss):
    rl.set_seed(1)
    model = fit()
    by_rows = rl.cv(model, folds=SITE % 3, loss=loss)
    by_groups = rl.cv(model, folds=SITE % 3, groups=SITE, loss=loss)
    assert by_groups.error < 0.85 * by_rows.error
    assert not by_groups.fit.fitted().equals(model.fitted())


def test_a_model_that_cannot_tune_by_groups_says_so():
    held_out = rl.cv(rl.density(SITES["a"]), 3, groups=SITE, seed=1)
    assert "knows nothing of groups=" in " ".join(repr(held_out).split())
    assert "groups=" not in repr(rl.cv(rl.naive_bayes("c ~ a", SITES), 3, groups=SITE, seed=1))


def test_compare_names_models_by_what_made_them():
    fits = [rl.lm("y ~ a", SITES) for _ in range(2)]
    fits += [trained(SITES, method="cv", number=2), rl.knnreg("y ~ a", SITES)]
    assert [*rl.compare(*fits, K=2, seed=1).results.index] == ["lm 1", "lm 2", "knn", "knnreg"]
