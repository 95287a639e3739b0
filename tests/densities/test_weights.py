"""``weights=`` of `npudens`."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm

import rlocal as rl

pytestmark = pytest.mark.filterwarnings("ignore::rlocal.DiffersFromRWarning")


def sample(n=60, digits=8):
    rng = np.random.default_rng(2)
    x = np.append(rng.normal(size=n - 1), 7).round(digits)  # the last is isolated
    return pd.DataFrame({"x": x, "g": rng.choice(["a", "b"], n), "w": rng.lognormal(size=n)})


D = sample()


@pytest.mark.parametrize("method", ["cv.ml", "cv.ls"])
@pytest.mark.parametrize("d", [D, sample(digits=1), sample(1200)], ids=["plain", "tied", "large"])
@pytest.mark.parametrize(("formula", "bws"), [("~ x", [0.3]), ("~ x + g", [0.3, 0.2])])
def test_the_estimate_and_the_criteria_follow_their_definitions(method, d, formula, bws):
    fit = rl.npudens(formula, d, bws, bwmethod=method, weights="w")
    w, x, g = d.w.to_numpy() / d.w.sum(), d.x.to_numpy(), (d.g == "a").to_numpy()
    k, twice = (norm.pdf(x[:, None], x, h) for h in (0.3, 0.3 * 2**0.5))
    if len(bws) > 1:
        k *= np.where(g[:, None] == g, 0.8, 0.2)
        twice *= np.where(g[:, None] == g, 0.68, 0.32)
    assert_allclose(fit.dens, k @ w, rtol=1e-6)
    assert_allclose(fit.derr**2, k @ w**2 / (0.3 * 2 * np.pi**0.5), rtol=1e-6)
    assert_allclose(fit.log_likelihood, len(d) * w @ np.log(k @ w))
    np.fill_diagonal(k, 0)
    left_out = k @ w / (1 - w)
    by_method = {"cv.ml": len(d) * w @ np.log(left_out), "cv.ls": 2 * w @ left_out - w @ twice @ w}
    assert_allclose(fit.bws.fval, by_method[method], rtol=1e-6)

    criterion, at = fit.bws.criterion, fit.estimator.data.precisions(fit.bw)
    value, gradient = criterion.with_gradient(at)
    slopes = [(criterion(at + h) - criterion(at - h)) / 2e-3 for h in 1e-3 * np.eye(at.size)]
    assert_allclose([value, *gradient], [criterion(at), *slopes], rtol=1e-3)


def assert_same(ours, other, rtol=1e-3):
    for name in ("bw", "dens", "derr", "log_likelihood"):
        assert_allclose(getattr(ours, name), getattr(other, name), rtol, err_msg=name)


@pytest.mark.parametrize("formula", ["~ x", "~ x + g"])
def test_scale_equal_weights_and_rows_without_weight_change_nothing(formula):
    fit = pickle.loads(pickle.dumps(rl.npudens(formula, D, weights="w")))
    assert_same(fit.update(weights=D.w / 3e7), fit)
    assert_same(fit.update(data=pd.concat([D, pd.DataFrame({"x": [90.0], "g": "c", "w": 0})])), fit)
    assert_same(fit.update(weights=np.full(len(D), 0.4)), fit.update(weights=None))
    assert_same(rl.npudens(fit.bws, D), fit)
    assert "sampling weights" in str(fit.summary())


def test_counts_are_repeated_rows():
    table = rl.data("faithful").waiting.value_counts().rename("n").reset_index()
    fit = rl.npudens(tdat=table, weights="n")
    plain = rl.npudens("~ waiting", table.loc[table.index.repeat(table.n)])
    assert_same(fit, plain, rtol=0)
    assert_array_equal(rl.boot(fit, 5, seed=1).t, rl.boot(plain, 5, seed=1).t)


@pytest.mark.parametrize("option", [{"bwmethod": "normal-reference"}, {"bwtype": "adaptive_nn"}])
def test_what_takes_no_sampling_weights_is_refused_by_name(option):
    with pytest.raises(ValueError, match=f"{next(iter(option.values()))}.*sampling weights"):
        rl.npudens("~ x", D, weights="w", **option)


def test_under_informative_sampling_only_the_weighted_estimate_is_right():
    rng, at = np.random.default_rng(1), pd.DataFrame({"x": [-1.0, 1.0]})
    x = rng.normal(size=5000)
    chance = 0.1 + 0.6 * norm.cdf(2 * x)
    fit = rl.npudens(
        "~ x",
        pd.DataFrame({"x": x, "w": 1 / chance})[rng.random(5000) < chance],
        edat=at,
        weights="w",
    )
    plain = fit.update(weights=None)
    assert (abs(fit.dens - norm.pdf(1)) < 3 * fit.derr).all()
    assert (abs(plain.dens - norm.pdf(1)) > 6 * plain.derr).all()
    for each, covers in ((fit, True), (plain, False)):
        band = each.bands(at)
        assert ((band.lower < norm.pdf(1)) & (norm.pdf(1) < band.upper) == covers).all()
