"""Faults that the random comparison with R found, each on a small input."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import rlocal as rl


def test_rounding_error_does_not_reweight_lowess():
    x, y = np.sort(rl.runif(19, seed=1)), rl.rnorm(19, seed=2)
    with pytest.warns(rl.DiffersFromRWarning, match="passes through its point"):
        assert_allclose(rl.lowess(x, y, 0.2, delta=0).y, rl.lowess(x, y, 0.2, 0, 0).y)


def test_rows_that_tie_through_an_ordered_factor_all_vote():
    rows = pd.DataFrame({"o": pd.Categorical([0, 2] * 3 + [1], ordered=True), "y": range(7)})
    with pytest.warns(rl.DiffersFromRWarning, match="rounding of an ordered factor"):
        assert rl.knnreg("y ~ o", rows, k=2).predict(rows[6:]).item() == 3


def test_the_edge_of_a_uniform_window_is_outside_it_whatever_the_rounding():
    with pytest.warns(rl.DiffersFromRWarning, match="very edge"):
        fit = rl.npudens("~ x", {"x": [0.1, 0.2, 0.3, 0.4]}, 0.1, ckertype="uniform")
    assert_allclose(fit.dens, 1.25)


def test_an_overflowing_fold_is_explained():
    x, y = np.append(np.arange(9), 1e5), np.append(np.arange(1, 10), 3)
    fit = sm.GLM(y, sm.add_constant(x), sm.families.Poisson()).fit()
    with pytest.warns(rl.DiffersFromRWarning, match="overflows"):
        assert rl.cv_glm(x, fit).delta.tolist() == [np.inf, np.inf]


def test_an_empty_part_in_multiedit_is_pointed_out():
    x = np.arange(10.0)
    seed = next(seed for seed in range(10**4) if not rl.sample(2, 10, True, seed=seed).any())
    with pytest.warns(rl.DiffersFromRWarning, match="A part is empty"):
        assert rl.multiedit(x, x > 4, V=2, I=1, trace=False, seed=seed).size == 10


def test_two_close_rows_are_not_merged_in_an_exact_local_polynomial():
    x, y = np.array([0, 0.004, 0.6, 50]), np.array([1.0, 2, 0, 0])
    with pytest.warns(rl.DiffersFromRWarning):
        fit = rl.locpoly(x, y, degree=2, bandwidth=1, gridsize=51)
    assert_allclose(fit.y[:3], np.polyval(np.polyfit(x[:3], y[:3], 2), fit.x[:3]), 1e-6)
