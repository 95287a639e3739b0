"""Where caret, pROC and e1071 are wrong or have no counterpart, and what they refuse."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rlocal as rl
from rlocal.ports.class_.rules import ClassRules
from rlocal.random.stream import stream_for
from tests.results import test_contract as contract

IRIS, CARS = rl.data("iris"), rl.data("mtcars")
FOLDS = rl.trainControl("cv", 3)


def test_a_search_ahead_changes_no_vote_and_no_draw():
    x, codes = IRIS.iloc[:, :2].to_numpy(), IRIS["Species"].cat.codes.to_numpy(np.int64)
    queries, plain, ahead = x[::2], ClassRules(x), ClassRules(x)
    ahead.search_ahead(queries, 9)
    for k, asked in [(1, queries), (4, queries), (9, queries), (12, queries), (4, x[1::2])]:
        first, second = (each.vote(asked, codes, 3, k, stream_for(k)) for each in (plain, ahead))
        assert_allclose(first[:2], second[:2])


def test_a_resample_that_lacks_a_class_counts():
    control = rl.trainControl("cv", index=[np.arange(50, 150), np.arange(0, 150, 2)])
    with pytest.warns(rl.DiffersFromRWarning, match="lack a class"):
        fit = rl.train("Species ~ .", IRIS, "knn", trControl=control, tuneLength=1)
    assert fit.resample["Accuracy"][0] == 0
    assert fit.results["Accuracy"][0] == fit.resample["Accuracy"][1] / 2


def test_held_out_rows_take_no_part_in_the_scaling():
    control = rl.trainControl(index=[np.arange(30)], savePredictions=True)
    spoilt = CARS.assign(wt=np.append(CARS["wt"][:31], 1e6))
    first, second = (
        rl.train("mpg ~ wt + hp", d, "knn", "scale", trControl=control).pred.query("rowIndex == 30")
        for d in (CARS, spoilt)
    )
    assert len(first) == 3
    assert_allclose(first["pred"], second["pred"])


def test_cv_repeats_the_search_and_a_seed_leaves_the_stream_alone():
    before = rl.runif(1, seed=0)
    fit = rl.train("Species ~ Petal.Width + Sepal.Width", IRIS, "knn", trControl=FOLDS, seed=1)
    assert rl.runif(1) == before
    assert rl.cv(fit, 3, seed=1).error < 0.1
    assert fit.update(tuneLength=2).results["k"].tolist() == [5, 7]
    twin = pickle.loads(pickle.dumps(fit))
    assert twin.predict(IRIS, seed=1).equals(fit.predict(IRIS, seed=1))


def test_an_incomplete_row_keeps_its_place_or_is_classified_by_the_rest(penguins):
    rows = penguins[["bill_depth_mm", "sex"]][6:10]
    by_formula = rl.train(
        "species ~ bill_depth_mm + sex", penguins, "naive_bayes", na_action="omit", trControl=FOLDS
    )
    assert by_formula.predict(rows).isna().tolist() == [False, False, True, True]
    by_table = rl.train(penguins[list(rows)], penguins["species"], "naive_bayes", trControl=FOLDS)
    assert by_table.predict(rows).notna().all()


def test_curves_of_the_same_rows_are_paired_in_either_form():
    first, second = rl.roc("am ~ mpg + drat", CARS, quiet=True).values()
    with pytest.warns(rl.DiffersFromRWarning, match="pairs them"):
        mixed = rl.roc_test(first, rl.roc(CARS["am"], CARS["drat"], quiet=True))
    assert mixed.p_value == rl.roc_test(first, second).p_value


def test_knn3s_bands_and_summary_use_no_draws():
    fit, before = rl.knn3("Species ~ Sepal.Width", IRIS, k=20), rl.runif(1, seed=0)
    bands = fit.bands({"Sepal.Width": [3.0]})
    assert fit.summary().as_text()
    assert rl.runif(1) == before
    assert_allclose(bands["estimate"], fit.predict({"Sepal.Width": [3.0]}).iloc[0])


def test_the_summary_says_which_way_the_table_lies():
    counts = rl.confusionMatrix(list("aab"), list("abb")).report().tables["Counts"]
    assert counts.index.name.startswith("predicted")
    assert counts.loc["a", "b"] == 1


def test_roc_says_what_it_chose(capsys):
    rl.roc(CARS["am"], CARS["wt"])
    said = "Setting levels: control = 0, case = 1\nSetting direction: controls > cases\n"
    assert capsys.readouterr().err == said


def test_e1071s_tables_add_up_and_its_terms_are_used():
    rows = pd.DataFrame({"y": list("aaabbb"), "t": list("uuvvvw"), "x": np.arange(1.0, 7)})
    with pytest.warns(rl.DiffersFromRWarning, match="more than 1"):
        fit = rl.naiveBayes("y ~ t", rows, laplace=1)
    assert_allclose(fit.tables["t"].loc["a"], [3 / 6, 2 / 6, 1 / 6])
    with pytest.warns(rl.DiffersFromRWarning, match="ignores 'log"):
        assert rl.naiveBayes("y ~ log(x)", rows).predict({"x": [1, 5]}).tolist() == ["a", "b"]


def test_a_table_of_counts_is_its_rows():
    rows = CARS[["am", "vs", "gear"]].astype("category")
    by_rows, by_counts = (rl.naiveBayes("am ~ .", d) for d in (rows, rl.table(rows)))
    assert_allclose(by_counts.predict(rows, "raw"), by_rows.predict(rows, "raw"))
    counts = rl.table(rows["vs"], rows["am"])
    assert rl.confusionMatrix(counts).overall.equals(
        rl.confusionMatrix(rows["vs"], rows["am"]).overall
    )


def test_predictions_are_matched_by_label():
    truth = pd.Categorical(list("abb"), ["b", "a"])
    assert rl.confusionMatrix(list("aab"), truth).table.to_numpy().tolist() == [[1, 0], [1, 1]]
    assert rl.confusionMatrix(list("acb"), list("acc")).levels == ("a", "b", "c")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rl.train("mpg ~ wt", CARS), "method='rf' is not supported"),
        (lambda: rl.train("mpg ~ wt", CARS, "knn", "pca"), "preProcess='pca' is not supported"),
        (lambda: rl.train("mpg ~ wt", CARS, "knn", tuneGrid={"K": 3}), "values for 'k'"),
        (lambda: rl.train("Species ~ .", IRIS, "knn", metric="ROC"), "'ROC' is not among"),
        (lambda: rl.train("Species ~ .", IRIS[:99], "knn"), "'virginica': 0"),
        (lambda: rl.train(IRIS.iloc[:, 1:], IRIS.iloc[:, 0], "knn"), "Give a formula"),
        (lambda: rl.train("mpg ~ wt", CARS, "knn", trControl=rl.trainControl(index=[[32]])), "32"),
        (lambda: rl.trainControl(sampling="down"), "sampling= is not supported"),
        (lambda: rl.trainControl("oob"), "method='oob' is not supported"),
        (lambda: rl.confusionMatrix([0.2, 1.0], [0, 1]), "0.2, which are not classes"),
        (lambda: rl.confusionMatrix(["Yes", "No"], [1, 0]), "same labels"),
        (lambda: rl.roc([0, 1], [1, 2], levels=[0, 2]), r"levels=\[0, 2\]"),
        (lambda: rl.roc([0, 1], [1, 2], smooth=True), "too few points"),
        (lambda: rl.roc([0, 1], [1, 2], density=True), "density= is not supported"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def _curve(d, score=contract.X):
    return rl.roc(d[contract.GROUP], d[score], levels=["virginica", contract.LEVEL], quiet=True)


MAKERS = {
    "train": lambda d: rl.train(f"`{contract.GROUP}` ~ .", d, "knn", trControl=FOLDS, seed=1),
    "confusionMatrix": lambda d: rl.confusionMatrix(d[contract.GROUP], d[contract.GROUP]),
    "preProcess": rl.preProcess,
    "roc": _curve,
    "roc_test": lambda d: rl.roc_test(_curve(d), _curve(d, "z"), "delong"),
    "naiveBayes": lambda d: rl.naiveBayes(f"`{contract.GROUP}` ~ .", d),
    "tune_knn": lambda d: rl.tune_knn(d[["z"]], d[contract.GROUP], [3, 5], seed=1),
}
awkward = contract.awkward


@pytest.mark.parametrize("name", MAKERS)
def test_it_keeps_the_promises_of_every_result(name, awkward):
    result = MAKERS[name](awkward)
    contract.test_its_class_is_importable_from_the_package(result)
    contract.test_it_prints_summarises_and_tidies(result)
    contract.test_the_users_text_stays_text(result)
    contract.test_it_plots_without_touching_global_settings(result)
    contract.test_it_is_immutable_and_survives_copying(result)
    contract.test_an_update_without_changes_gives_the_same(result)


def test_an_adaptive_search_keeps_the_best_among_settings_that_score_alike():
    control = rl.trainControl("adaptive_cv", 10, returnResamp="all", savePredictions="all")
    with pytest.warns(rl.DiffersFromRWarning, match="score alike"):
        fit = rl.train(
            "Species ~ .", rl.data("iris"), "knn", trControl=control, seed=1,
            tuneGrid={"k": [9, 11, 13, 15, 130]},
        )  # fmt: skip
    assert fit.results[".B"].tolist() == [10, 10, 10, 10, 5]
    assert fit.resample.groupby("k").size().tolist() == [10, 10, 10, 10, 5]
    assert fit.pred.groupby("k").size().tolist() == [150, 150, 150, 150, 75]
