"""``weights=`` of `npreg`."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rlocal as rl

pytestmark = pytest.mark.filterwarnings("ignore::rlocal.DiffersFromRWarning")
each_regtype = pytest.mark.parametrize("regtype", ["lc", "ll"])


def sample(n=60, digits=8):
    rng = np.random.default_rng(2)
    x = np.append(rng.uniform(0, 3, n - 1), 5).round(digits)  # the last is isolated
    g = rng.choice(["a", "b"], n)
    y = np.sin(2 * x) + (g == "a") + rng.normal(0, 0.3, n)
    return pd.DataFrame({"x": x, "g": g, "y": y, "w": rng.lognormal(size=n)})


D = sample()


def smoother(d, w, x, g, bws, regtype):
    """The weight of each response in the fit at one point."""
    k = w * np.exp(-0.5 * ((d.x.to_numpy() - x) / bws[0]) ** 2)
    if len(bws) > 1:
        k = k * np.where(d.g == g, 1 - bws[1], bws[1])
    design = np.vander(d.x - x, 1 + (regtype == "ll"), increasing=True)
    roots = np.sqrt(k / k.max())
    return np.linalg.pinv(design * roots[:, None])[0] * roots


def left_out_weights(d, bws, regtype, rows):
    w = d.w.to_numpy()
    return np.array(
        [
            smoother(d, w * (d.index != d.index[i]), d.x.iloc[i], d.g.iloc[i], bws, regtype)
            for i in rows
        ]
    )


@each_regtype
@pytest.mark.parametrize("digits", [8, 1])
@pytest.mark.parametrize(("formula", "bws"), [("y ~ x", [0.3]), ("y ~ x + g", [0.3, 0.2])])
def test_the_fit_and_the_criterion_follow_their_definitions(regtype, digits, formula, bws):
    d = sample(digits=digits)
    fit = rl.npreg(formula, d, bws, regtype=regtype, weights="w")
    hat = np.array(
        [smoother(d, d.w.to_numpy(), x, g, bws, regtype) for x, g in zip(d.x, d.g, strict=True)]
    )
    assert_allclose(fit.mean, hat @ d.y, atol=1e-8)
    assert_allclose(fit.smoother_weights(fit.frame), hat, atol=1e-8)
    assert_allclose(fit.MSE, np.average((d.y - hat @ d.y) ** 2, weights=d.w))
    others = left_out_weights(d, bws, regtype, range(len(d)))
    errors = d.y - others @ d.y
    assert_allclose(fit._robust.left_out, [errors, (others**2).sum(axis=1)], rtol=1e-5)
    assert_allclose(fit.bws.fval, np.average(errors**2, weights=d.w), rtol=1e-6)

    criterion, at = fit.bws.criterion, fit.estimator.data.precisions(fit.bw)
    value, gradient = criterion.with_gradient(at)
    slopes = [(criterion(at + h) - criterion(at - h)) / 2e-4 for h in 1e-4 * np.eye(at.size)]
    assert_allclose([value, *gradient], [fit.bws.fval, *slopes], rtol=1e-4)


@each_regtype
@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov"])
def test_the_quick_sums_of_many_rows_leave_rows_out_whole(regtype, kernel):
    d = sample(1500)
    fit = rl.npreg("y ~ x", d, 0.3, regtype=regtype, ckertype=kernel, weights="w")
    errors = fit.leave_one_out_residuals()
    for i in (0, d.w.argmax(), d.x.argmin(), 1499):
        assert_allclose(errors[i], d.y[i] - fit.update(data=d.drop(i)).predict(d[i : i + 1]), 1e-5)
    assert_allclose(fit.bws.fval, np.average(errors**2, weights=d.w), rtol=1e-6)


def test_copies_are_left_out_together():
    d = D.sample(frac=1, replace=True, random_state=1)
    errors = d.y - left_out_weights(d, [0.3], "lc", range(len(d))) @ d.y
    assert_allclose(
        rl.npreg("y ~ x", d, 0.3, weights="w").bws.fval, np.average(errors**2, weights=d.w)
    )


def assert_same(ours, other, rtol=1e-4):
    for name in ("bw", "mean", "merr", "grad", "gerr", "R2"):
        assert_allclose(getattr(ours, name), getattr(other, name), rtol, 1e-6, err_msg=name)


@each_regtype
@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x + g"])
def test_scale_equal_weights_and_rows_without_weight_change_nothing(regtype, formula):
    d = sample(digits=2)[:-1]
    fit = rl.npreg(formula, d, regtype=regtype, weights="w")
    assert_same(fit.update(weights=d.w / 3e7), fit)
    padded = pd.concat([d, pd.DataFrame({"x": [90.0], "g": "c", "y": 1e9, "w": 0.0})])
    assert_same(fit.update(data=padded), fit)
    assert_same(fit.update(weights=np.full(len(d), 0.4)), fit.update(weights=None))


def test_counts_are_repeated_rows():
    cases = rl.data("faithful").round({"eruptions": 1})
    table = cases.value_counts().rename("n").reset_index()
    fit = rl.npreg("waiting ~ .", table, weights="n")
    plain = rl.npreg("waiting ~ eruptions", table.loc[table.index.repeat(table.n)])
    assert_same(fit, plain, rtol=0)
    assert_same(rl.npreg(fit.bws, regtype="ll"), rl.npreg(plain.bws, regtype="ll"), rtol=0)
    assert_array_equal(rl.boot(fit, 5, seed=1).t, rl.boot(plain, 5, seed=1).t)
    assert rl.cv(fit, 3, seed=1).error == rl.cv(plain, 3, seed=1).error
    assert f"counts, on {len(table)} rows" in str(fit.summary())


def test_the_weights_stay_with_the_fit_and_its_bandwidths():
    fit = pickle.loads(pickle.dumps(rl.npreg("y ~ x", D, weights="w")))
    assert "sampling weights" in str(fit.summary())
    assert "sampling weights" in repr(fit)
    by_values = rl.npregbw(xdat=D.x, ydat=D.y, weights=D.w.to_numpy())
    again = [fit.update(), rl.npreg(fit.bws, D), rl.npreg("y ~ x", D, fit.bws), rl.npreg(by_values)]
    for each in [*again, rl.npreg(by_values, ckertype="gaussian"), rl.npreg(by_values).update()]:
        assert_allclose(each.mean, fit.mean)
    with pytest.raises(ValueError, match="weights="):
        rl.npreg(by_values, D[::-1])


def test_resamples_keep_their_weights():
    fit = rl.npreg("y ~ x", D, 0.3, weights="w")
    b = rl.boot(fit, 3, {"x": [1.0]}, seed=1)
    for value, rows in zip(b.t[:, 0], rl.boot_array(b, indices=True), strict=True):
        d = D.iloc[rows]
        assert_allclose(value, smoother(d, d.w.to_numpy(), 1.0, None, [0.3], "lc") @ d.y)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("asymptotic", lambda fit: fit.update(errors="asymptotic")),
        ("generalized_nn", lambda fit: fit.update(bwtype="generalized_nn", bws=9)),
        ("cv.aic", lambda fit: fit.update(bwmethod="cv.aic")),
        ("npsigtest", rl.npsigtest),
        ("residual", lambda fit: rl.boot(fit, 9, sim="residual")),
        ("divide them by their mean", lambda fit: fit.update(weights=(100 * D.w).round())),
        ("contains -", lambda fit: fit.update(weights=-D.w)),
    ],
)
def test_what_cannot_be_right_is_refused_by_name(name, call):
    with pytest.raises(ValueError, match=name) as error:
        call(rl.npreg("y ~ x", D, weights="w"))
    assert "weights" in str(error.value)


def test_under_informative_sampling_only_the_weighted_fit_is_right():
    rng, at = np.random.default_rng(1), pd.DataFrame({"x": [0.1, 0.3, 0.5, 0.7, 0.9]})
    errors, ses, unweighted = [], [], []
    for _ in range(80):
        x, noise = rng.random(1000), rng.normal(size=1000)
        chance = 0.15 + 0.5 * (noise > 0)
        d = pd.DataFrame({"x": x, "y": x + noise, "w": 1 / chance})[rng.random(1000) < chance]
        fit = rl.npreg("y ~ x", d, 0.1, exdat=at, regtype="ll", weights="w")
        errors.append(fit.mean - at.x)
        ses.append(fit.merr)
        unweighted.append(fit.update(weights=None).mean - at.x)
    assert abs(np.mean(errors)) < 0.04
    assert np.mean(unweighted) > 0.4
    assert 0.88 < np.mean(np.square(ses)) ** 0.5 / np.std(errors) < 1.12


@pytest.mark.parametrize("is_density", [False, True])
def test_cv_weights_each_fold_and_the_mean_loss(is_density):
    choose, use, formula = (
        (rl.npudensbw, rl.npudens, "~ x") if is_density else (rl.npregbw, rl.npreg, "y ~ x")
    )
    fit, folds = use(formula, D, weights="w"), np.arange(len(D)) % 3
    predicted = pd.concat([fit.update(data=D[folds != k]).predict(D[folds == k]) for k in range(3)])
    losses = -np.log(predicted) if is_density else (D.y - predicted) ** 2
    expected = np.average(losses.sort_index(), weights=D.w)
    assert_allclose(rl.cv(fit, folds=folds).error, expected)
    assert_allclose(
        rl.cv(use(formula, D, choose(formula, D, weights="w").bw, weights="w"), folds=folds).error,
        expected,
    )
