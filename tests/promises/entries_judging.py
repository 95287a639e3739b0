"""caret's workflow, pROC and e1071."""

import numpy as np
import pandas as pd

import rlocal as rl

THREE_FOLDS = rl.trainControl("cv", 3)
# Without random folds, the order of the rows and their units cannot matter.
EACH_IN_TURN = rl.trainControl("LOOCV")


def _curve(d, score="x"):
    return rl.roc(d["g"], d[score], levels=["a", "c"], quiet=True)


def _estimates(function, d):
    return function(pd.get_dummies(d["f"], dtype=int), d["g"]).coefficients


def _trained(d, predictor):
    return rl.train(f"y ~ {predictor}", d, "knn", trControl=THREE_FOLDS, tuneLength=1, seed=1)


def _positions(parts):
    return np.concatenate(list(parts.values()))


MODELS = {
    "naiveBayes": lambda d: rl.naiveBayes("g ~ x + z", d),
    "train": lambda d: rl.train("y ~ x + z", d, "knn", "scale", trControl=EACH_IN_TURN, seed=1),
}
OTHERS = {
    "train, naive_bayes": lambda d: (
        rl.train("g ~ x + z", d, "naive_bayes", trControl=THREE_FOLDS, seed=1).results
    ),
    "gaussian_naive_bayes": lambda d: rl.gaussian_naive_bayes(d[["x", "z"]], d["g"]).coefficients,
    "bernoulli_naive_bayes": lambda d: _estimates(rl.bernoulli_naive_bayes, d),
    "poisson_naive_bayes": lambda d: _estimates(rl.poisson_naive_bayes, d),
    "multinomial_naive_bayes": lambda d: _estimates(rl.multinomial_naive_bayes, d),
    "nonparametric_naive_bayes": lambda d: rl.nonparametric_naive_bayes(d[["x"]], d["g"]).prior,
    "resamples": lambda d: rl.resamples([_trained(d, "x"), _trained(d, "z")]).statistics["MAE"],
    "createDataPartition": lambda d: rl.createDataPartition(d["y"], list=False, seed=1),
    "createFolds": lambda d: rl.createFolds(d["g"], 3, list=False, seed=1),
    "createMultiFolds": lambda d: _positions(rl.createMultiFolds(d["g"], 3, 2, seed=1)),
    "createResample": lambda d: rl.createResample(d["y"], 2, list=False, seed=1),
    "groupKFold": lambda d: _positions(rl.groupKFold(d["f"], seed=1)),
    "createTimeSlices": lambda d: _positions(rl.createTimeSlices(d["y"], 1)["test"]),
    "preProcess": lambda d: rl.preProcess(d[["x", "z"]]).predict(d[["x", "z"]]),
    "confusionMatrix": lambda d: rl.confusionMatrix(d["g"], d["g"]).table,
    "postResample": lambda d: rl.postResample(d["x"], d["y"])["RMSE"],
    "roc": lambda d: _curve(d).sensitivities,
    "auc": lambda d: rl.auc(_curve(d)),
    "ci_auc": lambda d: rl.ci_auc(_curve(d)),
    "ci_se": lambda d: rl.ci_se(_curve(d), boot_n=5, seed=1),
    "ci_sp": lambda d: rl.ci_sp(_curve(d), boot_n=5, seed=1),
    "ci_thresholds": lambda d: rl.ci_thresholds(_curve(d), boot_n=5, seed=1).to_numpy(),
    "ci_coords": lambda d: rl.ci_coords(_curve(d), 0.5, "specificity", boot_n=5, seed=1),
    "coords": lambda d: rl.coords(_curve(d), "best"),
    "roc_test": lambda d: rl.roc_test(_curve(d), _curve(d, "z"), "delong"),
    "tune_knn": lambda d: rl.tune_knn(d[["x", "z"]], d["g"], [1, 3], seed=1),
}
