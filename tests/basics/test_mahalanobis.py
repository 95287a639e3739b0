import numpy as np
import pytest
from numpy.testing import assert_allclose

import rlocal as rl

X = rl.data("mtcars")[["mpg", "wt", "hp"]]


@pytest.mark.parametrize("inverted", [False, True])
def test_the_centre_and_the_matrix_are_matched_by_name(inverted):
    plain = rl.mahalanobis(X.to_numpy(), X.mean().tolist(), X.cov().to_numpy(), inverted)
    named = rl.mahalanobis(X, X.mean()[::-1], X[["wt", "hp", "mpg"]].cov(), inverted)
    assert_allclose(named, plain)
    assert named.index.equals(X.index)
    assert_allclose(rl.mahalanobis(X.iloc[3, ::-1], X.mean(), X.cov(), inverted), plain[3])


def test_the_metric_is_the_root_of_the_distances():
    cars = rl.data("mtcars")
    near = rl.knn("qsec ~ mpg + wt + hp", cars, 5, metric=rl.mahalanobis(X.cov()))
    squares = np.sort(rl.mahalanobis(X, X.iloc[0], X.cov()))
    assert_allclose(near.neighbors(cars[:1])["distance"] ** 2, squares[:5], atol=1e-12)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, 0, np.eye(2)), "x has 3 variables, but cov has 2"),
        ((X, [0, 1], np.eye(3)), "center has 2 values"),
        ((X, X.mean()[:2], np.eye(3)), "center.*'hp'"),
        ((X, 0, np.ones((3, 3))), "singular"),
        ((X, 0), "needs its matrix"),
    ],
)
def test_errors_name_the_argument(arguments, message):
    with pytest.raises((ValueError, KeyError), match=message):
        rl.mahalanobis(*arguments)
