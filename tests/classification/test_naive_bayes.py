import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import rlocal as rl


def two_normals(mean, sd=1):
    rl.set_seed(1)
    return pd.DataFrame(
        {"x": [*rl.rnorm(200), *rl.rnorm(200, mean, sd)], "y": np.repeat(["a", "b"], 200)}
    )


def test_underflow_does_not_reverse_a_gaussian_prediction():
    fit = rl.naive_bayes("y ~ x", two_normals(10))
    with pytest.warns(rl.DiffersFromRWarning, match="At 2 rows") as caught:
        assert fit.predict({"x": [12, 39, 60]}).tolist() == ["b"] * 3
    assert len(caught) == 1


@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov"])
def test_a_held_end_value_does_not_reverse_a_kernel_prediction(kernel):
    fit = rl.naive_bayes("y ~ x", two_normals(3), usekernel=True, kernel=kernel)
    with pytest.warns(rl.DiffersFromRWarning):
        assert fit.predict({"x": [7, 10, 13, -9]}).tolist() == ["b", "b", "b", "a"]


@pytest.mark.parametrize("kernel", [False, True])
def test_a_wide_class_is_not_lost(kernel):
    table = two_normals(3000, 1000)
    with pytest.warns(rl.DiffersFromRWarning):
        assert (rl.naive_bayes("y ~ x", table, kernel=kernel).predict() == table["y"]).all()


def test_a_noisy_or_constant_column_leaves_the_others_alone(rng):
    table = two_normals(1).assign(noise=np.tile(rng.normal(0, 1e6, 200), 2), constant=5.0)
    crowded = rl.naive_bayes("y ~ .", table).predict(table.assign(constant=1e9), "prob")
    assert_frame_equal(crowded, rl.naive_bayes("y ~ x", table).predict(table, "raw"))


def test_a_prior_is_taken_by_name():
    with pytest.warns(rl.DiffersFromRWarning, match="by position"):
        fit = rl.naive_bayes("y ~ x", two_normals(1), prior={"b": 0.9, "a": 0.1})
    assert fit.prior.to_dict() == fit.update(laplace=1).prior.to_dict() == {"a": 0.1, "b": 0.9}


@pytest.mark.parametrize("kernel", [False, True])
def test_an_empty_class_has_probability_zero(iris, kernel):
    with pytest.warns(rl.DiffersFromRWarning, match="'setosa'"):
        fit = rl.naive_bayes("Species ~ Sepal.Width", iris[50:], kernel=kernel)
    found = fit.predict(type="prob")
    assert (found["setosa"] == 0).all()
    assert_allclose(found.sum(axis=1), 1)


def test_a_class_of_one_row_is_named(iris):
    with pytest.raises(ValueError, match="class 'virginica' has 1 row"):
        rl.naive_bayes("Species ~ .", iris[:101])


def test_missing_values_are_skipped_and_infinite_ones_cannot_be_classified(iris):
    fit = rl.naive_bayes("Species ~ Sepal.Length + Petal.Width", iris, [2, 1, 1])
    new = pd.DataFrame({"Sepal.Length": [6, np.nan, np.inf], "Petal.Width": np.nan})
    found = fit.predict(new, "prob").to_numpy()
    assert_allclose(
        found[0], fit.update(formula="Species ~ Sepal.Length").predict(new, "prob").iloc[0]
    )
    assert_allclose(found[1:], [[0.5, 0.25, 0.25], [np.nan] * 3])


def test_a_coarse_curve_is_refined_unless_n_is_given():
    table = two_normals(3)
    table.loc[0, "x"] = 9999
    with pytest.warns(rl.DiffersFromRWarning, match="'x' in class 'a'"):
        fit = rl.naive_bayes("y ~ x", table, kernel=True)
    assert fit.predict({"x": [0, 3]}).tolist() == ["a", "b"]
    assert rl.naive_bayes("y ~ x", table, kernel=True, n=512).tables["x"]["a"].x.size == 512


def test_a_floor_that_hangs_on_rounding_noise_is_never_kept():
    # In the gap of class a, R's curve is noise. Its floor would give that class about 1%.
    x = np.r_[np.linspace(0, 1, 30), 9, np.linspace(0, 10, 30)]
    fit = rl.naive_bayes(pd.DataFrame({"x": x}), ["a"] * 31 + ["b"] * 30, usekernel=True)
    with pytest.warns(rl.DiffersFromRWarning, match="fixed number"):
        assert fit.predict(pd.DataFrame({"x": [5.0]}), "prob").iloc[0, 0] < 1e-100
