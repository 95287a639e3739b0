import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal, assert_series_equal

import rlocal as rl

SEPALS = "Species ~ Sepal.Length + Sepal.Width"


def slow_prediction(distances, y, k):
    """The definition: all rows tied with the k-th vote; then nearest voter; then first label."""
    voters = distances <= np.sort(distances)[k - 1] + 1e-9
    if y.dtype.kind == "f":
        return y[voters].mean()
    standing = [
        (-np.sum(voters & (y == label)), round(distances[y == label].min(), 9), label)
        for label in set(y[voters])
    ]
    return min(standing)[2]


def slow_distances(table, query, metric):
    if metric == "gower":
        numbers = (table[["a", "b"]] - query[["a", "b"]]).abs() / np.ptp(
            table[["a", "b"]].to_numpy(), axis=0
        )
        return (numbers.sum(axis=1) + (table["f"] != query["f"])).to_numpy(float) / 3
    gaps = ((table[["a", "b"]] - query[["a", "b"]]) / table[["a", "b"]].std()).to_numpy(float)
    return np.linalg.norm(gaps, 2 if metric == "euclidean" else 1, axis=1)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "gower"])
@pytest.mark.parametrize("response", ["label", "number"])
@pytest.mark.parametrize("index", ["kdtree", "brute"])
def test_predictions_and_the_curve_follow_the_definition(metric, response, index, rng):
    n, ks = 90, [1, 2, 5, 20, 89]
    table = pd.DataFrame({
        "a": rng.integers(6, size=n) / 10, "b": rng.integers(5, size=n) * 3.0,
        "f": rng.choice(list("uv"), n), "label": rng.choice(list("cab"), n),
        "number": rng.normal(size=n),
    })  # fmt: skip
    formula = f"{response} ~ a + b" + " + f" * (metric == "gower")
    fit, y = rl.knn(formula, table, ks, metric=metric, index=index), table[response].to_numpy()
    distances = [slow_distances(table, row, metric) for _, row in table.iterrows()]
    for k, error, se in fit.cv.to_numpy():
        held_out = [
            slow_prediction(np.delete(d, i), np.delete(y, i), int(k))
            for i, d in enumerate(distances)
        ]
        losses = (y - held_out) ** 2 if response == "number" else y != np.array(held_out)
        assert (error, se) == pytest.approx((losses.mean(), losses.std(ddof=1) / n**0.5))
        expected = [slow_prediction(d, y, int(k)) for d in distances]
        assert fit.update(k=k).predict().tolist() == pytest.approx(expected)
    assert fit.k == fit.cv["k"][fit.cv["error"].idxmin()]


@given(
    seed=st.integers(0, 1000),
    offset=st.sampled_from([0, 1e9]),
    unit=st.sampled_from([1e-9, 1, 1e9]),
)
def test_row_order_level_order_units_and_offsets_change_nothing(seed, offset, unit):
    iris, columns = rl.data("iris"), ["Sepal.Length", "Sepal.Width"]
    expected = rl.knn(SEPALS, iris, 5).predict(iris).astype(str)
    iris[columns] = (iris[columns] + offset) * unit
    shuffled = iris.sample(frac=1, random_state=seed)
    shuffled["Species"] = shuffled["Species"].cat.reorder_categories(
        ["virginica", "setosa", "versicolor"]
    )
    assert_series_equal(rl.knn(SEPALS, shuffled, 5).predict(iris).astype(str), expected)


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "mahalanobis"}, {"metric": "chebyshev"}, {"metric": "gower"},
        {"metric": rl.minkowski(3)}, {"metric": "haversine"}, {"kernel": "optimal"},
        {"kernel": "triweight"}, {"kernel": "inv"}, {"k": None, "radius": 0.5},
        {"loss": lambda y, z: (y != z) * (1 + (y == "virginica"))},
    ],
)  # fmt: skip
@pytest.mark.parametrize("response", ["Species", "Petal.Width"])
def test_no_option_brings_in_row_order_level_order_or_the_batch(options, response, iris):
    if response != "Species" and "loss" in options:
        options = {"loss": "absolute", "kernel": "rank"}
    fit = rl.knn(f"{response} ~ Sepal.Length + Sepal.Width", iris, **({"k": 4} | options))
    new = iris.assign(**{"Sepal.Width": iris["Sepal.Width"] + 0.05 * (iris.index % 2)})
    expected, levels = fit.predict(new), ["virginica", "setosa", "versicolor"]
    for seed in range(3):
        shuffled = iris.sample(frac=1, random_state=seed)
        shuffled["Species"] = shuffled["Species"].cat.reorder_categories(levels)
        other = fit.update(data=shuffled)
        assert_series_equal(other.predict(new), expected, check_category_order=False, rtol=1e-9)
        assert_frame_equal(other.cv, fit.cv)
    assert [fit.predict(new[i : i + 1]).iloc[0] for i in range(0, 150, 7)] == expected[::7].tolist()


def test_identical_rows_all_vote():
    table = pd.DataFrame({"x": np.zeros(1500), "y": ["a"] * 600 + ["b"] * 900})
    assert rl.knn("y ~ x", table, 3).predict({"x": [0]}, type="prob").to_numpy().tolist() == [
        [0.4, 0.6]
    ]


def test_heavy_ties_are_merged_rather_than_listed(rng):
    table = pd.DataFrame({"x": rng.integers(3, size=200_000), "y": rng.normal(size=200_000)})
    fit = rl.knn("y ~ x", table)
    assert_allclose(fit.predict({"x": [0, 1, 2]}), table.groupby("x")["y"].mean())


def test_a_row_is_left_out_by_position():
    table = pd.DataFrame({"x": [0, 0, 0, 0, 5], "y": [1.0, 2, 3, 6, 10]})
    held_out = np.array([11 / 3, 10 / 3, 3, 2, 3])
    assert rl.knn("y ~ x", table, 1).cv["error"][0] == pytest.approx(
        np.mean((table["y"] - held_out) ** 2)
    )


def test_a_tied_vote_goes_to_the_nearest_voter_then_to_the_first_label():
    table = pd.DataFrame({"x": [-1, 1], "y": pd.Categorical(["B", "a"], ["B", "a"])})
    assert rl.knn("y ~ x", table, 2).predict({"x": [-0.1, 0]}).tolist() == ["B", "a"]


def test_the_default_range_widens_until_the_best_k_is_inside_it(rng):
    x = rng.uniform(size=3000)
    fit = rl.knn("y ~ x", {"x": x, "y": x + rng.normal(size=3000)})
    assert 30 < fit.k < fit.cv["k"].max()


def test_gower_ranges_come_from_training(penguins):
    fit, row = rl.knn("species ~ .", penguins, 5), penguins.iloc[[10]].fillna({"sex": "male"})
    with_extreme = pd.concat([row, row.assign(body_mass_g=1e6)])
    assert "Gower" in repr(fit)
    assert_frame_equal(fit.neighbors(with_extreme).query("query == 0"), fit.neighbors(row))


def test_neighbors_are_positions_in_the_users_tables():
    table = pd.DataFrame({"x": [np.nan, 0, 1, 1, 7], "y": list("aabab")}, index=list("vwxyz"))
    found = rl.knn("y ~ x", table, 2, scale=False).neighbors({"x": [np.nan, 0.25]})
    assert found.to_dict("list") == {
        "query": [1] * 3,
        "row": [1, 2, 3],
        "distance": [0.25, 0.75, 0.75],
    }


def test_several_responses_are_predicted_together(iris):
    both = rl.knn("cbind(Petal.Length, log(Petal.Width)) ~ .", iris, 4)
    alone = rl.knn("log(Petal.Width) ~ . - Petal.Length", iris, 4)
    assert list(both.predict()) == ["Petal.Length", "log(Petal.Width)"]
    assert_series_equal(both.residuals()["log(Petal.Width)"], alone.residuals())


@pytest.mark.parametrize("constant", [0.1, [0.3, 0.1 + 0.2] * 75])
def test_a_constant_column_adds_nothing(iris, constant):
    fit = rl.knn("Species ~ .", iris.assign(c=constant), 5)
    assert_frame_equal(fit.neighbors(iris.assign(c=9)), rl.knn("Species ~ .", iris, 5).neighbors())


def test_one_row_is_enough():
    fit = rl.knn("y ~ x", {"x": [1], "y": ["a"]})
    assert (fit.k, fit.predict({"x": [5]})[0]) == (1, "a")
    assert "Observations" in fit.summary().as_text()
