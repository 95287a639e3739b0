import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rlocal as rl


def laplace(u):
    return np.exp(-abs(u))


def tricube(u):
    return np.maximum(1 - abs(u) ** 3, 0) ** 3


def cut_gaussian(u):
    return np.exp(-u * u / 2) * (abs(u) < 2)


@pytest.fixture
def d(rng):
    x, g = rng.uniform(size=80), rng.choice(["a", "b"], 80)
    return pd.DataFrame({"x": x, "g": g, "y": np.sin(6 * x) + (g == "a") + rng.normal(0, 0.3, 80)})


def literal_weights(d, f, at, degree, h=0.2, ratio=0.25):
    rows = []
    for x, g in zip(at["x"], at["g"], strict=True):
        w = f((d["x"].to_numpy() - x) / h) * np.where(d["g"] == g, 1, ratio)
        X = np.vander(d["x"] - x, degree + 1, increasing=True)
        rows.append(np.linalg.solve(X.T * w @ X, X.T * w))
    return np.array(rows)


@pytest.mark.parametrize("f", [laplace, tricube, cut_gaussian])
@pytest.mark.parametrize("degree", [0, 1])
def test_the_fit_its_gradient_and_their_errors_are_the_literal_ones(d, f, degree):
    at = pd.DataFrame({"x": [0.7, 0.02, 0.4], "g": ["a", "b", "a"]})
    fit = rl.npreg("y ~ x + g", d, [0.2, 0.2], exdat=at, kernel=f, regtype=["lc", "ll"][degree])
    weights = literal_weights(d, f, at, degree)
    slopes = weights[:, -1]
    if not degree:
        above, below = (literal_weights(d, f, at.assign(x=at.x + s), 0) for s in (1e-7, -1e-7))
        slopes = (above - below)[:, 0] / 2e-7
    noise = fit._robust.noise[fit.estimator.data.point_of]
    assert_allclose(fit.mean, weights[:, 0] @ d["y"], 1e-9)
    assert_allclose(fit.smoother_weights(fit.rows_of(at)), weights[:, 0], atol=1e-10)
    assert_allclose(fit.merr**2, weights[:, 0] ** 2 @ noise, 1e-7)
    assert_allclose(fit.grad[:, 0], slopes @ d["y"], 1e-4)
    assert_allclose(fit.gerr[:, 0] ** 2, slopes**2 @ noise, 1e-4)


@pytest.mark.parametrize(
    ("name", "f", "scale"),
    [
        ("gaussian", lambda u: np.exp(-u * u / 2), 1),
        ("gaussian", lambda u: 7 * np.exp(-((u / 100) ** 2) / 2), 100),
        ("epanechnikov", lambda u: np.maximum(1 - u * u, 0), 5**-0.5),
        ("uniform", lambda u: 1.0 * (u < 1), 1),
    ],
)
def test_a_named_kernels_shape_gives_its_numbers(d, name, f, scale):
    named, own = rl.npreg("y ~ x", d, ckertype=name), rl.npreg("y ~ x", d, kernel=f)
    assert_allclose(own.bw * scale, named.bw, 1e-6)
    for errors in ("robust", "asymptotic"):
        tables = (fit.update(errors=errors, gradients=True).tidy() for fit in (own, named))
        assert_allclose(*tables, 1e-4, 1e-8)


def test_the_search_finds_the_least_literal_criterion(d):
    def criterion(h):
        w = laplace(np.subtract.outer(d["x"].to_numpy(), d["x"].to_numpy()) / h) - np.eye(len(d))
        return np.mean((d["y"] - w @ d["y"] / w.sum(axis=1)) ** 2)

    found = rl.npregbw("y ~ x", d, kernel=laplace)
    assert found.fval == pytest.approx(criterion(found.bw[0]), rel=1e-9)
    assert found.fval <= min(map(criterion, np.geomspace(0.005, 1, 60)))


def test_it_is_a_full_model(d):
    fit = pickle.loads(pickle.dumps(rl.npreg("y ~ x", d, kernel=lambda u: np.exp(-u))))
    assert "User-Supplied" in str(fit.summary())
    assert_allclose(rl.npreg("y ~ x", d, fit.bws).mean, fit.mean)
    assert_allclose(fit.bands(d[:3])["estimate"], fit.mean[:3])
    assert_allclose(rl.boot(fit, 5, d[:3], seed=1).t0, fit.mean[:3])
    assert 0.7 < rl.cv(fit, K=2, seed=1).error / fit.bws.fval < 1.4
    assert_allclose(fit.update(ckertype="gaussian").mean, rl.npreg("y ~ x", d).mean)
    assert_allclose(fit.update(kernel=tricube).bw, rl.npregbw("y ~ x", d, kernel=tricube).bw)


def test_an_empty_window_gives_the_nearest_response(d):
    with pytest.warns(rl.DiffersFromRWarning, match="far from all"):
        fit = rl.npreg("y ~ x", d, 0.01, exdat={"x": [9]}, kernel=cut_gaussian)
    assert fit.mean[0] == pytest.approx(d["y"][d["x"].idxmax()])
    assert fit.merr[0] == np.inf


def test_errors_name_the_argument(d):
    with pytest.raises(ValueError, match="kernel gives the weight -"):
        rl.npreg("y ~ x", d, kernel=lambda u: 1 - u)
    with pytest.raises(ValueError, match="two names"):
        rl.npreg("y ~ x", d, kernel=laplace, ckertype="uniform")
