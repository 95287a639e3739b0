"""Kernel densities with a full bandwidth matrix, against sums of SciPy's normal densities."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal

import rlocal as rl
from rlocal.bandwidths.full_matrix import read_matrix
from rlocal.bandwidths.given_matrix import check_full_rank
from rlocal.classification.class_bandwidths import WithMatrix
from rlocal.classification.discriminant import KernelDiscriminant
from rlocal.densities.kernel_density import KernelDensity
from rlocal.frames.formula.frame import model_frame

H = np.array([[0.06, 0.6], [0.6, 11.0]])
H3 = np.array([[0.3, 0.1, -0.1], [0.1, 0.2, 0.05], [-0.1, 0.05, 0.4]])
FAITHFUL = rl.data("faithful")
X = FAITHFUL.to_numpy(float)
BOTH = "~ eruptions + waiting"


def kernels(points, x, matrix):
    return multivariate_normal(cov=matrix).pdf(points[:, None] - x)


def test_weighted_sum_in_three_variables_far_from_the_origin():
    rng = np.random.default_rng(1)
    x, points = np.round(rng.normal(size=(2, 50, 3)) * 1024) / 1024
    weights = rng.dirichlet(np.ones(50))
    estimate = KernelDensity.of_numbers(list(x.T + 2.0**30), H3, weights=weights)
    found = np.exp(estimate.log_density(points + 2.0**30))
    np.testing.assert_allclose(found, kernels(points, x, H3) @ weights, rtol=1e-9)
    np.testing.assert_allclose(estimate.H, H3)


def test_leaving_out_and_the_grid():
    estimate = KernelDensity.of_numbers(list(X.T), H)
    pairs = kernels(X, X, H)
    others = (pairs.sum(axis=1) - pairs.diagonal()) / (len(X) - 1)
    np.testing.assert_allclose(np.exp(estimate.log_leave_one_out()), others, rtol=1e-9)
    grid = estimate.on_grid(np.array([2.0, 4.0, 4.5]), np.array([55.0, 80.0]))
    assert grid[2, 1] == pytest.approx(kernels(np.array([[4.5, 80]]), X, H).mean())


def test_classes_with_a_factor_between_the_numbers():
    data = FAITHFUL.assign(f=np.arange(272) % 3 == 0, g=np.where(X[:, 0] > 3, "long", "short"))
    selector = WithMatrix(read_matrix("bw", H, ["eruptions", "waiting"]))
    frame = model_frame("g ~ eruptions + f + waiting", data)
    fit = KernelDiscriminant(selector, calibrates=False).fit(frame)
    own = data[data.g == "long"]
    same = own.f.to_numpy() == data.f.to_numpy()[:, None]
    smoothing = fit.bw.loc["long", "f"]
    expected = kernels(X, X[own.index], H) * np.where(same, 1 - smoothing, smoothing)
    found = np.exp(fit.densities[0].log_density(frame.matrix()))
    np.testing.assert_allclose(found, expected.mean(axis=1), rtol=1e-8)
    again = fit.tuned_specification.fit(frame)
    np.testing.assert_allclose(again.predict(type="prob"), fit.predict(type="prob"), atol=1e-12)


def test_a_labelled_matrix_goes_by_name():
    names = ["waiting", "eruptions"]
    fit = rl.density(BOTH, FAITHFUL, bw=pd.DataFrame(H[::-1, ::-1], names, names))
    np.testing.assert_allclose(fit.predict(), kernels(X, X, H).mean(axis=1), rtol=1e-9)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[1, 2], [2, 4]], "singular"),
        ([[1, 3], [3, 4]], "not positive definite"),
        ([[1, 0.5], [0.4, 1]], "not symmetric.*0.5 and 0.4"),
        ([[1, 0], [0, -1]], "'waiting' the variance -1"),
        ([[1, np.nan], [np.nan, 1]], "missing"),
        ([[1, 0], [1]], "not a matrix of numbers"),
        (np.eye(3), "is 3 by 3. Give a 2 by 2"),
        (pd.DataFrame(H, columns=["a", "waiting"]), "labels 'a', 'waiting'"),
    ],
)
def test_a_bad_matrix_is_explained(matrix, message):
    with pytest.raises(ValueError, match=message):
        rl.density(BOTH, FAITHFUL, bw=matrix)


def test_collinear_columns_are_named():
    x = np.column_stack([X, 60 * X[:, 0] + 1])
    with pytest.raises(ValueError, match=r"^'minutes', 'seconds' are collinear"):
        check_full_rank(x, ["minutes", "waiting", "seconds"])


def test_the_distribution_function():
    x = X[:12]
    points = np.array([x[0], [3, 70], [x[1, 0], 90], [2, np.inf]])
    fit = rl.density(BOTH, FAITHFUL[:12], bw=H)
    expected = multivariate_normal(cov=H).cdf(points[:, None] - x).mean(axis=1)
    found = fit.cdf(pd.DataFrame(points, columns=fit.names))
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_the_plug_in_matrix_is_the_same_in_either_order_and_for_either_sign():
    matrix = rl.density(BOTH, FAITHFUL, "Hpi").H
    turned = rl.density("~ I(-waiting) + eruptions", FAITHFUL, "Hpi").H
    np.testing.assert_allclose(turned[::-1, ::-1], matrix * [[1, -1], [-1, 1]], rtol=1e-5)


def test_draws_have_the_kernel_s_covariance():
    fit = rl.density(BOTH, FAITHFUL[:2], H, adjust=2, weights=[1, 0])
    np.testing.assert_allclose(fit.sample(20_000, seed=1).cov(), 4 * H, rtol=0.05)


def test_a_pair_s_grid_integrates_the_others_out():
    fit = rl.density(rl.data("iris").iloc[:, :3], H3, n=5)
    point = np.array([[fit.x[2], fit.y[1]]])
    expected = kernels(point, fit.frame.matrix()[:, :2], H3[:2, :2]).mean()
    assert fit.z[2, 1] == pytest.approx(expected)


def test_the_smoothed_band_is_for_the_tilted_kernel():
    band = rl.density(BOTH, FAITHFUL, H).bands(FAITHFUL[:20], target="smoothed")
    np.testing.assert_allclose(band["corrected"], band["estimate"], rtol=1e-4)


def test_refits_hold_a_matrix_or_choose_it_again():
    fit = rl.density(BOTH, FAITHFUL, "Hscv")
    half = fit.frame.take(np.arange(136))
    np.testing.assert_allclose(fit.tuned_specification.fit(half).H, fit.H)
    np.testing.assert_allclose(fit.specification.fit(half).H, fit.update(data=FAITHFUL[:136]).H)
    assert rl.tune(fit, bw=[100 * H, H], seed=1).best["bw"] is H


def test_each_group_chooses_its_own_matrix():
    iris = rl.data("iris")
    fit = rl.density("~ Sepal.Length + Sepal.Width | Species", iris, "Hpi")
    np.testing.assert_allclose(fit.H["setosa"], rl.density(iris.iloc[:50, :2], "Hpi").H)
    assert "Bandwidth matrix H of setosa" in str(fit.summary())


def test_only_the_gaussian_kernel_has_a_matrix():
    with pytest.raises(ValueError, match="cannot have a bandwidth matrix"):
        rl.density(BOTH, FAITHFUL, H, kernel="biweight")
