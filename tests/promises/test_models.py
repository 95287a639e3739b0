"""What every formula model promises about its data."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal, assert_series_equal

import rlocal as rl

MODELS = {
    "knn classes": partial(rl.knn, "sex ~ bill_depth_mm + species", k=5),
    "knn numbers": partial(rl.knn, "body_mass_g ~ bill_depth_mm + species", k=5),
    "bayes_knn": partial(rl.bayes_knn, "sex ~ bill_depth_mm + species"),
    "knnreg": partial(rl.knnreg, "body_mass_g ~ I(round(10 * bill_depth_mm)) + species"),
    "npreg": partial(rl.npreg, "body_mass_g ~ bill_depth_mm + species", bws=[1, 0.1]),
    "kda": partial(rl.kda, "sex ~ bill_depth_mm + species"),
    "npudens": partial(rl.npudens, "~ bill_depth_mm + species", bws=[1, 0.1]),
    "naive_bayes": partial(rl.naive_bayes, "sex ~ bill_depth_mm + species"),
    "kernel naive_bayes": partial(rl.naive_bayes, "sex ~ bill_depth_mm + species", kernel=True),
}


@pytest.fixture(params=MODELS)
def model(request):
    return MODELS[request.param]


def test_every_new_row_stays_with_its_label(model, penguins):
    new = penguins[:6].set_axis(list("aabbcc"))
    found = model(penguins).predict(new)
    assert found.index.equals(new.index)
    skips_missing = model.func in (rl.naive_bayes, rl.knn, rl.bayes_knn)  # by Gower distance
    assert found.isna().tolist() == [False] * 3 + [not skips_missing] + [False] * 2
    assert model(penguins).predict(new[:0]).empty


def test_new_data_is_matched_by_name_and_label(model, penguins):
    fit, new = model(penguins), penguins[200:300:10]
    shuffled = new.iloc[:, ::-1].assign(
        species=pd.Categorical(list(new["species"]), ["Gentoo", "Chinstrap"])
    )
    assert_series_equal(fit.predict(shuffled), fit.predict(new))
    assert fit.predict(new.iloc[0]).iloc[0] == fit.predict(new).iloc[0]


def test_a_missing_column_is_named_although_a_variable_has_its_name(model, penguins):
    bill_depth_mm = penguins.pop("bill_depth_mm")
    fit = model(penguins.assign(bill_depth_mm=bill_depth_mm))
    with pytest.raises(ValueError, match="newdata has no column 'bill_depth_mm'"):
        fit.predict(penguins)


def test_an_unseen_level_is_named(model, penguins):
    with pytest.raises(ValueError, match="'species' has the level 'Emperor'"):
        model(penguins).predict(penguins.assign(species="Emperor"))


@pytest.mark.parametrize("name", ["knn numbers", "npreg"])
def test_a_declared_level_without_rows_is_unseen_too(name, penguins):
    with pytest.raises(ValueError, match="'species' has the level 'Gentoo'"):
        MODELS[name](penguins, subset="species != 'Gentoo'").predict(penguins)


def test_the_callers_data_is_neither_changed_nor_relied_on(model, penguins):
    fit, before = model(penguins), rl.data("penguins")
    expected = fit.predict()
    assert_frame_equal(penguins, before)
    penguins.loc[:, ["bill_depth_mm", "body_mass_g"]] = 0.0
    assert_series_equal(fit.predict(), expected)
    assert_series_equal(fit.update().predict(), expected)


def test_row_order_and_dtypes_do_not_matter(model, penguins):
    held = penguins.astype({"species": object, "sex": object}).convert_dtypes(
        dtype_backend="pyarrow"
    )
    found = model(held.sample(frac=1, random_state=0)).predict(held)
    assert_series_equal(found, model(penguins).predict(penguins), check_categorical=False)


def test_omitted_rows_are_counted_or_refused(model, penguins):
    fit = model(penguins, na_action="omit")
    assert f"{344 - fit.rows.size} rows omitted" in fit.summary().as_text()
    assert fit.fitted().index.tolist() == fit.rows.tolist()
    with pytest.raises(ValueError, match="missing values, and na_action='fail'"):
        model(penguins, na_action="fail")


@pytest.mark.parametrize("name", ["knn classes", "naive_bayes"])
def test_classifiers_keep_all_training_levels(name, penguins):
    fit = MODELS[name](penguins)
    assert list(fit.predict(penguins[:1]).cat.categories) == ["female", "male"]
    probabilities = fit.predict(penguins[:3], type="prob")
    assert list(probabilities) == ["female", "male"]
    assert_allclose(probabilities.sum(axis=1), 1)


def test_several_threads_get_the_same_answers(model, penguins):
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: np.asarray(model(penguins).predict()), range(4)))
    assert all((answer == answers[0]).all() for answer in answers)


def test_update_reads_a_dot_as_r_does(iris):
    fit = rl.knn("Species ~ Petal.Length + Petal.Width", iris, 5)
    assert fit.update(". ~ . - Petal.Width").frame.blueprint.needed == ["Petal.Length"]
    assert len(fit.update("~ .^2 + Sepal.Width").frame.predictors) == 4


def test_a_vector_that_only_chose_the_rows_never_becomes_a_predictor(iris):
    position = np.arange(150)  # noqa: F841
    fit = rl.knn("Species ~ .", iris, 5, subset="position >= 10")
    assert_frame_equal(fit.update().cv, fit.cv)


def test_update_drops_the_arguments_that_a_change_outdates(iris):
    fit = rl.naive_bayes("Species ~ Sepal.Width", iris, kernel=True, bw=0.3)
    assert_frame_equal(
        fit.update(kernel=False).tidy(), rl.naive_bayes(fit.frame.formula, iris).tidy()
    )
    assert fit.update(method="nrd").tables["Sepal.Width"]["setosa"].bw != 0.3
    bws = rl.npregbw("Sepal.Width ~ Sepal.Length", iris)
    assert bws.update(bws=0.5).update(bandwidth_compute=True).bw == bws.bw


def test_a_time_is_predicted_in_its_zone():
    times = pd.date_range("2020-09-22", periods=3, tz="Asia/Tokyo")
    assert rl.knn("t ~ x", {"t": times, "x": [1, 2, 3]}, 1).predict().tolist() == times.tolist()
