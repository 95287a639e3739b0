import numpy as np
import pandas as pd

import rlocal as rl
from tests.reference.cases import load, r_cases


def named(*names):
    return lambda case: case.name in names


@r_cases("knn", named("knn", "knn.cv", "knn1", "knn3Train"))
def test_labels_and_draws_are_those_of_class(case):
    if "after_k" in case.record:
        rl.set_seed(1)
        case.run(k=case.record["after_k"])
    found = case.run()
    case.check_labels(labels=found)
    if case.expected["prob"] is not None:
        case.check(prob=found.prob)
    if "table" in case.expected:
        case.check(table=rl.table(found, load("Smarket").query("Year == 2005")["Direction"]))


@r_cases("knn", named("condense", "reduce.nn", "multiedit"))
def test_the_rows_kept_and_the_draws_are_those_of_class(case):
    case.check(rows=case.run())


@r_cases("knn", named("get.knn", "get.knnx", "knn.reg"))
def test_neighbours_and_means_are_those_of_fnn(case):
    found = case.run()
    case.check(**{name: getattr(found, name) for name in case.expected})
    case.check_printed(found)


@r_cases("knn", named("knn3", "knnreg"))
def test_models_print_and_code_factors_as_in_caret(case):
    fit = case.run()
    case.check_printed(fit)
    if "design" in case.expected:
        case.check(design=fit.tidy().iloc[:, 1:])
        names = [name.replace("[", "").replace("]", "") for name in fit.tidy().columns[1:]]
        assert names == case.expected["names"]
    else:
        case.check(k=fit.k)


@r_cases("knn", named("predict"))
def test_predictions_and_draws_are_those_of_caret(case):
    found = case.run()
    if "labels" in case.expected:
        case.check_labels(labels=found)
    else:
        case.check(**dict.fromkeys(case.expected, found))


@r_cases("kknn", named("kknn"))
def test_predictions_neighbours_and_weights_are_those_of_kknn(case):
    found = case.run()
    fields = case.expected.keys() - {"labels", "errors"}
    case.check(**{name: getattr(found, name) for name in fields})
    if "labels" in case.expected:
        case.check_labels(labels=found.fitted_values)
    if "errors" in case.expected:
        case.check(errors=(found.fitted_values != load("Pima.te")["type"]).sum())
    case.check_printed(found, unless=["kknn("])


@r_cases("kknn", named("train.kknn"))
def test_leave_one_out_errors_are_those_of_train_kknn(case):
    fit = case.run()
    last = fit.fitted_values.iloc[:, -1]
    last = last.cat.codes + 1 if isinstance(last.dtype, pd.CategoricalDtype) else last
    case.check(MISCLASS=fit.MISCLASS, MEAN_ABS=fit.MEAN_ABS, MEAN_SQU=fit.MEAN_SQU, last=last)
    assert fit.best_parameters == case.expected["best"]
    assert "train_kknn(formula=" in repr(fit)
    case.check_printed(fit, unless=["kknn(", '")', "kernel ="])


@r_cases("kknn", named("predict"))
def test_a_trained_kknn_predicts_as_in_r(case):
    case.check(value=case.run())


@r_cases("daisy")
def test_dissimilarities_are_those_of_daisy(case):
    found = case.run()
    case.check(value=found)
    assert found.index.equals(found.columns)
    np.testing.assert_array_equal(found, found.T)
