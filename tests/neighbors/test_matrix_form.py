import copy
import pickle

import numpy as np
import pandas as pd
import pytest

import rlocal as rl


@pytest.fixture
def x(iris):
    return iris.drop(columns="Species")


def test_identical_rows_all_vote_where_r_stops():
    with pytest.warns(rl.DiffersFromRWarning, match="too many ties"):
        found = rl.knn(np.zeros((1500, 2)), [[0, 0]], ["a"] * 600 + ["b"] * 900, 3, prob=True)
    assert (found[0], found.prob[0]) == ("b", 0.6)


def test_k_of_500_works():
    train = np.arange(1000.0)[:, None]
    with pytest.warns(rl.DiffersFromRWarning, match="too many ties"):
        found = rl.knn(train, [[0.0]], train[:, 0] < 300, 500, prob=True)
    assert (found[0], found.prob[0]) == (True, 0.6)


def test_an_offset_changes_no_label(rng):
    train, test, labels = (
        rng.normal(size=(2000, 20)),
        rng.normal(size=(200, 20)),
        rng.integers(2, size=2000),
    )
    moved = rl.knn(train + 1e9, test + 1e9, labels, 5, seed=1)
    assert (moved == rl.knn(train, test, labels, 5, seed=1)).all()


def test_columns_are_matched_by_name(iris, x):
    with pytest.warns(rl.DiffersFromRWarning, match="by name"):
        assert (rl.knn(x, x.iloc[:, ::-1], iris["Species"]) == iris["Species"]).all()
    with pytest.raises(ValueError, match=r"test has no column 'Petal\.Width'"):
        rl.knn(x, x.iloc[:, :3], iris["Species"])


def test_labels_compare_with_whatever_holds_the_truth(iris, x):
    found, truth = rl.knn(x, x[:100], iris["Species"]), iris["Species"][:100]
    for held in (
        truth.cat.remove_unused_categories(),
        truth.astype(str).set_axis(range(5, 105)),
        list(truth),
    ):
        assert (found == held).mean() == np.mean(held == found) == 1
    assert rl.table(found, truth).shape == (3, 3)


def test_labels_keep_their_levels_and_shares_when_copied(iris, x):
    found = rl.knn(x, x[:3], iris["Species"], 3, prob=True)
    for twin in (pickle.loads(pickle.dumps(found)), copy.deepcopy(found)):
        assert (list(twin), twin.levels, list(twin.prob)) == (list(found), found.levels, [1, 1, 1])


def test_doubt_is_a_missing_label():
    assert pd.isna(rl.knn([[0], [1], [2]], [[1]], list("abc"), k=3, l=2)[0])


def test_equidistant_rows_come_in_their_order():
    assert rl.get_knnx(np.ones((700, 2)), np.ones((40, 2)), 3).nn_index.tolist() == [[0, 1, 2]] * 40
