"""``density(kernel=f)``."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import kstest, laplace

import rlocal as rl

DATA = rl.data("faithful")
X, BW = DATA["eruptions"].to_numpy(), 0.3
PARTS = laplace(X[:, None], BW / math.sqrt(2))


@pytest.fixture(scope="module")
def fit():
    return rl.density("~ eruptions", DATA, bw=BW, kernel=lambda u: 5 * np.exp(-u / 3))


def test_it_is_scaled_to_an_area_of_1_and_the_sd_bw(fit):
    points = np.linspace(-5, 12, 41)
    assert_allclose(fit.predict(points), PARTS.pdf(points).mean(axis=0), 1e-8)
    assert_allclose(fit.cdf(points), PARTS.cdf(points).mean(axis=0), 0, 1e-10)
    assert_allclose(fit.cdf(fit.quantile([0.1, 0.7]).to_numpy()), [0.1, 0.7])
    assert_allclose(fit.y, PARTS.pdf(fit.x).mean(axis=0), 0, 0.002)
    assert kstest(fit.sample(300, seed=1), fit.cdf).pvalue > 0.01
    ends = fit.hdr_intervals(0.8)[["lower", "upper"]].to_numpy()
    assert np.diff(fit.cdf(ends.ravel()))[::2].sum() == pytest.approx(0.8, 1e-6)


def test_a_named_kernels_shape_gives_its_numbers():
    own = rl.density(X, "SJ", kernel=lambda u: max(4 - u * u, 0))
    assert_array_equal(own.y, rl.density(X, "SJ", kernel="epanechnikov").y)


def test_it_pickles_updates_and_is_refitted(fit):
    again = pickle.loads(pickle.dumps(fit))
    assert_array_equal(again.update(bw=2 * BW, adjust=0.5).y, fit.y)
    assert again.update(kernel="gaussian").kernel == "gaussian"
    assert rl.boot(again, 5, [2.0], seed=1).t0 == pytest.approx(PARTS.pdf(2).mean())
    assert np.isfinite(rl.cv(again, 3, seed=1).tidy().select_dtypes("number").iloc[0, 0])


def test_several_variables_have_its_product():
    fit = rl.density(DATA, bw=[BW, 4], kernel=lambda u: np.exp(-u))
    second = laplace(DATA["waiting"].to_numpy(), 4 / math.sqrt(2)).pdf(70)
    expected = (PARTS.pdf(3)[:, 0] * second).mean()
    assert fit.predict({"eruptions": [3], "waiting": [70]}).item() == pytest.approx(expected)
