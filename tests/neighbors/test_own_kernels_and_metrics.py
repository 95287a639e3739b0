"""``kernel=`` as a function, and ``mahalanobis(cov)``."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

import rlocal as rl
from tests.neighbors import definitions as slow

TWINS = {
    "rectangular": lambda u: 1,
    "triangular": lambda u: max(1 - u, 0),
    "epanechnikov": lambda u: 5 * (1 - u**2) * (u < 1),
    "cos": lambda u: math.cos(math.pi * u / 2),
    "inv": lambda u: 1 / u,
}


@pytest.mark.parametrize("name", TWINS)
def test_a_function_gives_the_numbers_of_its_named_kernel(name, rng):
    table = slow.tied_table(rng)
    for formula, options in [
        ("number ~ a + b", {"k": range(1, 9)}),
        ("number ~ a + b", {"radius": 1.5, "loss": "absolute"}),
        ("label ~ a + f", {"k": 6}),
    ]:
        own, named = (rl.knn(formula, table, kernel=k, **options) for k in (TWINS[name], name))
        pd.testing.assert_frame_equal(own.cv, named.cv, rtol=1e-9)
        pd.testing.assert_series_equal(own.predict(), named.predict(), rtol=1e-9)


def test_a_function_survives_pickling_updating_and_resampling(rng):
    table, power = slow.tied_table(rng), 1
    own = rl.knn("number ~ a + b", table, 5, kernel=lambda u: 1 - u**power)
    power = 9
    own, named = pickle.loads(pickle.dumps(own)).update(k=7), own.update(k=7, kernel="triangular")
    assert_allclose(*(rl.boot(fit, 5, seed=1).t for fit in (own, named)))
    assert_allclose(*(rl.cv(fit, 3, seed=1).error for fit in (own, named)))
    errors = rl.tune(named, kernel=[TWINS["inv"], "inv"], K=3, seed=1).results["error"]
    assert errors[0] == pytest.approx(errors[1])


def test_a_k_that_leaves_rows_without_weight_is_not_chosen(rng):
    table = pd.DataFrame({"x": rng.uniform(size=60)}).assign(y=lambda d: d["x"])
    fit = rl.knn("y ~ x", table, [1, 30], kernel=lambda u: u < 0.5)
    assert fit.cv["error"].idxmin() == 0
    assert fit.k == 30


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (lambda u: 0.5 - u, "gave -.* zero or more"),
        (lambda u: u * np.nan, "gave nan"),
        (lambda u: "a", "gave 'a'"),
        (lambda u: 0 * u, "is zero from 0 to 1"),
        (lambda u: u / u.sum(), "depends on the others"),
    ],
)
def test_a_function_that_is_no_kernel_is_refused(kernel, message, iris):
    with pytest.raises(ValueError, match=message):
        rl.knn("Species ~ .", iris, 3, kernel=kernel)


def test_a_given_covariance_is_matched_by_name_or_position(rng):
    x = pd.DataFrame(rng.normal(size=(40, 3)) * [1e-6, 1, 1e6], columns=list("abc"))
    cov = (x + x.shift(1).assign(a=x["b"] * 1e-6)).cov()
    table = x.assign(y=rng.normal(size=40))

    def distances(formula, matrix):
        near = rl.knn(formula, table, 40, metric=rl.mahalanobis(matrix)).neighbors()
        return near.pivot(index="query", columns="row", values="distance")

    expected = cdist(x, x, "mahalanobis", VI=np.linalg.inv(cov))
    for matrix in (cov.to_numpy(), cov.loc[list("bca"), list("cba")], pd.DataFrame(cov.to_numpy())):
        assert_allclose(distances("y ~ a + b + c", matrix), expected)
    assert_allclose(distances("y ~ b", cov), distances("y ~ b", cov.loc["b", "b"]))
    own, named = (
        rl.knn("y ~ .", table, metric=m) for m in (rl.mahalanobis(x.cov()), "mahalanobis")
    )
    assert_allclose(pickle.loads(pickle.dumps(own)).update().cv, named.cv)


@pytest.mark.parametrize(
    ("cov", "message"),
    [
        (np.ones((2, 3)), "must be square"),
        (np.eye(3), "3 by 3, but the model has 2 predictors"),
        ([[1, 0.5], [0, 1]], "not symmetric"),
        ([[1, 2], [2, 1]], "not positive definite"),
        ([[1, 2], [2, 4]], "singular"),
        ([[1, 0], [0, 0]], "0 on its diagonal"),
        ([[1, np.nan], [np.nan, 1]], "missing"),
        (pd.DataFrame(np.eye(2), ["a", "z"], ["a", "z"]), "no column for 'b'"),
        (pd.DataFrame(np.eye(2), ["a", "z"], ["a", "b"]), "same labels"),
    ],
)
def test_a_matrix_that_is_no_covariance_is_refused(cov, message, rng):
    with pytest.raises(ValueError, match=message):
        rl.knn("number ~ a + b", slow.tied_table(rng), 3, metric=rl.mahalanobis(cov))
