import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

import rlocal as rl


@pytest.fixture(scope="module")
def sheet():
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(21_000, 7))
    table = pd.DataFrame(np.tanh(hidden @ rng.normal(size=(7, 24)) / 3)).add_prefix("x")
    return table[:20_000].assign(y=hidden[:20_000, 0]), table[20_000:]


def true_recall(fit, new):
    exact = fit.update(index="brute").neighbors(new)
    return len(pd.merge(fit.neighbors(new), exact)) / len(exact)  # the distances must be equal too


@pytest.mark.parametrize(
    ("metric", "recall"), [("euclidean", 0.6), ("euclidean", 0.98), ("manhattan", 0.9)]
)
def test_the_recall_asked_for_is_reached_and_reported(sheet, metric, recall):
    fit = rl.knn("y ~ .", sheet[0], 8, metric=metric, index="projection", recall=recall)
    assert recall <= fit.recall < 1
    assert true_recall(fit, sheet[1]) == pytest.approx(fit.recall, abs=0.03)
    assert f"{fit.recall:.3f} as measured" in repr(fit)


def test_neither_row_order_nor_the_batch_matters(sheet):
    train, new = sheet
    fit = rl.knn("y ~ .", train, 5, index="projection", recall=0.7)
    assert_series_equal(fit.update(data=train[::-1]).predict(new), fit.predict(new))
    assert_series_equal(fit.predict(new[3:4]), fit.predict(new)[3:4], check_exact=True)
    assert rl.runif(1) == rl.runif(1, seed=0)


def test_k_is_chosen_through_the_forest(sheet):
    fit = rl.knn("y ~ .", sheet[0], index="projection")
    assert fit.cv["error"].min() == pytest.approx(
        fit.update(index="auto").cv["error"].min(), rel=0.05
    )


@pytest.mark.parametrize("shape", ["grid", "far clusters", "offset"])
def test_the_reported_recall_holds_on_awkward_data(shape, rng):
    points = rng.normal(size=(12_300, 6))
    points = {
        "grid": points.round(),
        "offset": points + 1e9,
        "far clusters": points + 1e8 * (points[:, :1] > 0),
    }[shape]
    table = pd.DataFrame(points).add_prefix("x").assign(y=1.0)
    fit = rl.knn("y ~ .", table[:12_000], 5, index="projection", recall=0.9, scale=False)
    assert true_recall(fit, table[12_000:]) > 0.87


def test_small_data_are_searched_exactly(iris):
    fit = rl.knn("Species ~ .", iris, 5, index="projection")
    assert fit.recall == 1
    assert_frame_equal(fit.neighbors(), fit.update(index="brute").neighbors())
