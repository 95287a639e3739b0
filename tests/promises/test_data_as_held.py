"""Data as users hold them give what clean data give, or a message that names the cause."""

from datetime import time
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import rlocal as rl
from rlocal.sklearn import KNNRegressor, NaiveBayesClassifier

CARS, Z = rl.data("mtcars"), rl.rnorm(400, seed=1)
MOMENTS = pd.Series(pd.date_range("2019-11-03 08:30", periods=32, freq="2500h"))


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d %H:%M", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m", "%m/%d/%Y", "%m/%d/%y"),
        *(
            "%d %b %Y",
            "%B %d, %Y",
            "%d%b%Y",
            "%b-%y",
            "%a, %d %b %Y",
            "%m/%d/%Y %I:%M %p",
            "%d.%m.%Y",
        ),
    ],
)
def test_dates_as_text_are_refused(spelling):
    data = CARS.assign(when=MOMENTS.dt.strftime(spelling).to_numpy())
    for fit in (
        lambda: rl.knn("mpg ~ when", data),
        lambda: rl.npreg("mpg ~ when", data),
        lambda: rl.boot("mpg ~ when", data),
        lambda: rl.daisy(data[["mpg", "when"]]),
        lambda: KNNRegressor().fit(data[["wt", "when"]], data["mpg"]),
    ):
        with pytest.raises(ValueError, match=r"'when' looks like dates.*to_datetime"):
            fit()
    assert rl.knn("mpg ~ factor(when)", data, 3).k == 3


def test_a_few_dates_and_other_codes_are_labels():
    waves = np.resize(["2020-01-15", "2020-07-15", "2021-01-15"], 32)
    for labels in (waves, [f"May {name}" for name in CARS.index], [f"A{j}-{j}" for j in range(32)]):
        assert rl.knn("mpg ~ g", CARS.assign(g=labels), 3).frame.predictors[0].kind == "nominal"


def column_of(values):
    return rl.knn("y ~ x", {"x": values, "y": [1, 2, 3]}, 1).frame.predictors[0]


@pytest.mark.parametrize("levels", [["low", "mid", "high"], [30, 10, 20]])
@pytest.mark.parametrize("ordered", [False, True])
def test_arrow_dictionaries_are_factors(levels, ordered):
    array = pa.DictionaryArray.from_arrays([2, 0, 1], levels, ordered=ordered)
    for values in (array, pd.Series(pd.arrays.ArrowExtensionArray(array))):
        column = column_of(values)
        assert (column.kind, list(column.levels)) == ("ordered" if ordered else "nominal", levels)
        assert_array_equal(column.values, [2, 0, 1])


def test_mixed_types_of_number_and_times_of_day_are_numbers():
    assert_array_equal(column_of([Decimal("1.5"), 2.5, 3]).values, [1.5, 2.5, 3])
    assert_allclose(column_of([time(6), time(12), time(18)]).values, [0.25, 0.5, 0.75])


@pytest.mark.parametrize(
    ("data", "remedy"),
    [(sparse.csr_matrix(np.eye(4)), "toarray"), (pl.LazyFrame({"V1": [1.0, 2, 3, 4]}), "collect")],
)
def test_a_table_that_is_not_all_there_is_refused(data, remedy):
    fit = rl.knnreg(np.eye(4), [1, 2, 3, 4], 1)
    for use in (
        lambda: rl.knn("V1 ~ .", data),
        lambda: rl.knn(data, data, list("abab")),
        lambda: rl.naive_bayes(data, list("abab")),
        lambda: rl.get_knn(data, 1),
        lambda: rl.density(data),
        lambda: rl.scale(data),
        lambda: rl.daisy(data),
        lambda: rl.boot(data, "mean", 9),
        lambda: fit.predict(data),
    ):
        with pytest.raises(TypeError, match=rf"\.{remedy}\(\)"):
            use()


@pytest.mark.parametrize("formula", ["~ log(v)", "~ sqrt(v) + w"])
def test_rows_that_a_term_leaves_undefined_are_counted_aloud(formula):
    data = pd.DataFrame({"v": [np.nan, *Z], "w": np.arange(401)})
    with pytest.warns(UserWarning, match=rf"\(v\)' is undefined \(NaN\) in {(Z < 0).sum()} rows"):
        rl.density(formula, data)
    assert rl.density("~ ifelse(v > 0, v, NA)", data).n == (Z > 0).sum()


TITANIC = rl.data("Titanic")
FREQ = TITANIC["Freq"]
PEOPLE = TITANIC.loc[TITANIC.index.repeat(TITANIC["Freq"])].drop(columns="Freq")


@pytest.mark.parametrize(
    "weights", ["Freq", FREQ, FREQ.to_numpy(), list(FREQ), FREQ.astype("Int32")]
)
def test_a_table_of_counts(weights):
    fit = rl.naive_bayes("Survived ~ .", TITANIC, weights=weights)
    same = rl.naive_bayes("Survived ~ .", PEOPLE)
    assert_allclose(fit.prior * 2201, [1490, 711])
    for each in (fit, fit.update()):
        assert_allclose(each.predict(type="prob"), same.predict(TITANIC, type="prob"))
    assert rl.cv(fit, seed=1).error == rl.cv(same, seed=1).error
    assert_allclose(rl.boot(fit, 3, seed=1).t, rl.boot(same, 3, TITANIC, seed=1).t)
    errors = [each.report().facts["Training error"] for each in (fit, same)]
    assert errors[0] == errors[1]


def test_weights_stay_with_their_rows_when_the_data_are_replaced():
    reordered = CARS.sort_values("wt")
    for fit_with, scale in (
        (lambda d, w: rl.naive_bayes("factor(am) ~ qsec", d, weights=w), 1),
        (lambda d, w: rl.density("~ qsec", d, weights=w, bw=1), 1 / CARS["carb"].sum()),
    ):
        data = CARS.assign(w=CARS["carb"] * scale)
        fit = fit_with(data, data["w"])
        assert_allclose(
            fit.update(data=data.loc[reordered.index]).tidy().select_dtypes("number"),
            fit.tidy().select_dtypes("number"),
        )
        with pytest.raises(ValueError, match="in another order"):
            fit_with(CARS, data["w"]).update(data=reordered)


@pytest.mark.parametrize("options", [{}, {"usekernel": True}, {"usepoisson": True, "laplace": 1}])
def test_counts_weigh_numeric_predictors_too(options):
    data = CARS.assign(n=np.arange(32) % 4, carb=CARS["carb"].astype(int))
    fit = rl.naive_bayes("factor(am) ~ qsec + carb", data, weights="n", **options)
    same = fit.update(data=data.iloc[np.repeat(range(32), data["n"])], weights=None)
    assert_allclose(fit.tidy()["estimate"], same.tidy()["estimate"])
    prior = fit.update(weights="wt").prior  # fractions are sampling weights
    assert_allclose(prior, CARS.groupby("am")["wt"].sum() / CARS["wt"].sum())


def test_where_counts_are_not_taken_the_remedy_keeps_them():
    with pytest.raises(TypeError, match="repeat them"):
        rl.npcdens("Survived ~ Sex", TITANIC, weights="Freq")
    with pytest.raises(ValueError, match="repeat them"):
        rl.boot(Z, lambda z, i: z[i].mean(), 9, weights=Z**2)


@pytest.mark.parametrize("value", [0, 7.5])
@pytest.mark.filterwarnings("ignore::rlocal.DiffersFromRWarning")
def test_constant_columns_change_no_prediction_of_kernel_naive_bayes(value):
    classes = np.repeat(["large", "small"], [30, 10])
    x = pd.DataFrame({"x": Z[:40] + 3 * (classes == "small")})
    padded = x.assign(**{f"c{j}": value for j in range(30)})
    expected = rl.naive_bayes(x, classes, usekernel=True).predict(type="prob")
    assert_allclose(rl.naive_bayes(padded, classes, usekernel=True).predict(type="prob"), expected)
    wrapped = NaiveBayesClassifier(usekernel=True).fit(padded, classes)
    assert_allclose(wrapped.predict_proba(padded), expected)


BRACKETS = np.array([5, 15, 25, 35, 45, 55, 67.5, 87.5, 125]) * 1000
INCOMES = BRACKETS[
    np.digitize(np.exp(3.6 + 0.7 * rl.rnorm(5000, seed=1)), [10, 20, 30, 40, 50, 60, 75, 100])
]


@pytest.mark.parametrize(
    "select",
    [rl.bw_SJ, rl.dpik, lambda x: rl.bw_SJ(x, method="dpi"), lambda x: rl.density(x, "SJ").bw],
)
def test_a_plug_in_bandwidth_is_no_finer_than_the_brackets(select):
    with pytest.warns(rl.DiffersFromRWarning, match="mistakes ties for detail"):
        assert select(INCOMES) == pytest.approx(10_000)


def test_nor_than_the_typical_observations_where_they_are_uneven():
    middles = np.array([*range(1, 13), 15, 20, 25, 30, 35, 40, 45, 50, 60, 70])
    incomes = middles[abs(np.exp(3.2 + Z.repeat(9) / 2)[:, None] - middles).argmin(axis=1)]
    with pytest.warns(rl.DiffersFromRWarning, match="about 5 apart"):
        assert rl.bw_SJ(incomes) >= 2.5


def test_cross_validation_at_a_bound_blames_ties_only_if_there_are_some():
    with pytest.warns(UserWarning, match="one end of the range") as caught:
        rl.bw_ucv(Z, upper=0.2)
    assert "tied" not in str(caught[0].message).lower()
    with pytest.warns(UserWarning, match="tied, as some of these are"):
        rl.bw_ucv(INCOMES)


@pytest.mark.parametrize(
    "model",
    [rl.naive_bayes, lambda *a: rl.naive_bayes(*a, usekernel=True), lambda *a: rl.kda(*a, "cv.ml")],
)
@pytest.mark.filterwarnings("ignore::rlocal.DiffersFromRWarning")
def test_a_class_of_two_rows_costs_cross_validation_only_those_rows(model, iris):
    fit = model("Species ~ Petal.Length", iris[:102])
    with pytest.warns(UserWarning, match="2 rows of 102 could not be predicted"):
        found = rl.cv(fit, 5, seed=1)
    assert found.predictions.isna().tolist() == [False] * 100 + [True] * 2
    with pytest.warns(UserWarning, match="2 rows of 102 could not be predicted"):
        rl.tune(fit, 5, seed=1, na_action=["omit"])


def test_so_does_a_group_of_two_rows(iris):
    with pytest.warns(UserWarning, match="2 rows of 102 could not be predicted"):
        rl.cv(rl.density("~ Sepal.Length | Species", iris[:102]), 5, seed=1)


def test_scikit_learns_estimators_take_masked_values_as_missing():
    masked = np.ma.masked_equal([1, 2, 3, -999], -999)
    for x, y in ((masked, range(4)), (np.arange(4), masked)):
        with pytest.raises(ValueError, match="NaN"):
            KNNRegressor(1).fit(x[:, None], y)
