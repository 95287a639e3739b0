"""caret, pROC and e1071 against R's numbers, draws and printouts."""

import numpy as np
import pytest

import rlocal as rl
from tests.comparison.judging import agrees
from tests.reference.cases import load, r_cases

SCRIPTS = ("worked_example", "own_resamples", "compared_fits")


@r_cases("caret", lambda case: case.name not in SCRIPTS)
def test_caret(case):
    result = case.run()
    is_unprinted = isinstance(result, rl.TrainFit) and not case.expected["text"]["lines"]
    agrees(case, [result.results, result.bestTune] if is_unprinted else result)


@r_cases("proc")
def test_proc(case):
    agrees(case, case.run())


@r_cases("e1071")
def test_e1071(case):
    agrees(case, case.run())


@r_cases("caret", lambda case: case.name == "worked_example")
def test_a_seeded_script_prints_what_r_prints(case, capsys):
    pima = load("Pima.te")
    rl.set_seed(1)
    rows = rl.createDataPartition(pima["type"], p=0.75, list=False)
    training, testing = pima.iloc[rows], pima.drop(pima.index[rows])
    control = rl.trainControl(
        "repeatedcv", number=10, repeats=3, classProbs=True, summaryFunction=rl.twoClassSummary
    )
    fit = rl.train(
        "type ~ .", training, method="knn", preProcess=["center", "scale"], metric="ROC",
        trControl=control, tuneGrid={"k": [4, 10, 20, 30, 40]},
    )  # fmt: skip
    print(fit)
    print(rl.confusionMatrix(fit.predict(testing), testing["type"], positive="Yes"))
    scores = fit.predict(testing, type="prob")["Yes"]
    curve = rl.roc(testing["type"], scores, levels=["No", "Yes"], direction="<")
    print(rl.auc(curve))
    print(rl.ci_auc(curve))
    assert capsys.readouterr().out.splitlines() == case.expected["text"]["lines"]


@r_cases("caret", lambda case: case.name == "own_resamples")
def test_the_users_resamples_seeds_and_summary(case):
    cars = rl.data("mtcars")
    rl.set_seed(1)
    folds = rl.groupKFold(cars["carb"], 3)
    control = rl.trainControl(
        "cv", 3, index=folds, savePredictions="final",
        summaryFunction=lambda data, lev, model: {"Worst": abs(data["obs"] - data["pred"]).max()},
        seeds=[*np.arange(1, 10).reshape(3, 3)[: len(folds)], 10],
    )  # fmt: skip
    fit = rl.train("mpg ~ wt", cars, "knn", metric="Worst", maximize=False, trControl=control)
    predicted = fit.pred.sort_values("rowIndex")["pred"]
    case.check(numbers=[*predicted, *fit.resample["Worst"], *rl.runif(1)])
    assert repr(fit).splitlines() == case.expected["text"]["lines"]


@r_cases("caret", lambda case: case.name == "compared_fits")
def test_resamples_and_their_differences(case):
    def trained(steps, seed=1):
        control = rl.trainControl("cv", 4)
        return rl.train("type ~ glu + ped", pima, "knn", steps, trControl=control, seed=seed)

    pima = load("Pima.tr")
    fits = {"raw": trained(None), "scaled": trained("scale"), "ranged": trained("range")}
    collected = rl.resamples(fits)
    tables = [collected.values.iloc[:, 1:], *collected.summary().statistics.values()]
    tests = collected.diff().tidy().query("metric == 'Kappa'").iloc[:, 3:]
    case.check(numbers=np.concatenate([np.ravel(table, "F") for table in (*tables, tests.T)]))
    assert list(collected.values) == case.expected["text"]["lines"]
    with pytest.warns(UserWarning, match="not paired"):
        rl.resamples([fits["raw"], trained(None, seed=2)])
