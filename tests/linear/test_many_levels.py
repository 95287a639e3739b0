"""A factor that is absorbed gives what the whole model matrix gives."""

import numpy as np
import pandas as pd
import pytest

import rlocal as rl
from rlocal.regression import least_squares, level_columns

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RNG = np.random.default_rng(3)
CODES = np.append(np.arange(40), RNG.integers(1, 40, 260))  # the baseline has a single row
D = pd.DataFrame({"x": RNG.normal(1e3, 1, 300), "g": pd.Categorical(CODES), "u": np.sin(CODES)})
D["h"], D["w"] = RNG.choice(["a", "b", "c"], 300), RNG.choice([0, 0.5, 2], 300, p=[0.1, 0.5, 0.4])
D["y"] = 1 + RNG.poisson(3 + D.u)


def answers(formula, family):
    fit = rl.glm(formula, family, D, weights="w")
    rows, clusters = (rl.boot(fit, 6, cluster=each, seed=1).t for each in (None, "g"))
    return fit.coefficients, fit.standard_errors, fit.leverages, rows, clusters


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
@pytest.mark.parametrize(
    "formula", ["y ~ x + g + h", "y ~ 0 + g", "y ~ g + u", "y ~ u + g", "y ~ h + x:g"]
)
def test_absorbing_changes_no_answer(formula, family, monkeypatch):
    monkeypatch.setattr(least_squares, "_MOST_PRODUCTS_OF_LEVELS", 0)
    assert rl.glm(formula, family, D).arrays.solver.absorbs_levels
    absorbed = answers(formula, family)
    monkeypatch.setattr(level_columns, "_FEWEST_LEVELS", 10**6)
    for found, expected in zip(absorbed, answers(formula, family), strict=True):
        np.testing.assert_allclose(found, expected, 1e-6, 1e-8)


def test_aliased_columns_are_found_in_their_order():
    fine = np.arange(240) // 2
    nested = np.column_stack([np.eye(12)[fine // 10], np.eye(120)[fine]])
    is_last = np.append(np.zeros(12, bool), np.arange(120) % 10 == 9)
    np.testing.assert_array_equal(least_squares.independent_columns(nested), ~is_last)
    wide = RNG.normal(size=(20, 150))
    wide[:, 3] = wide[:, 0] - wide[:, 1]
    kept = least_squares.independent_columns(wide)
    assert np.flatnonzero(kept).tolist() == [0, 1, 2, *range(4, 21)]
