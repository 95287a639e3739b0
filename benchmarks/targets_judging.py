"""Tuning by caret's workflow, and the ROC curve."""

from functools import partial

import pandas as pd
from sklearn.metrics import auc, roc_curve

import rlocal as rl
from benchmarks.targets import Workload, classes


def tuned(d: pd.DataFrame) -> pd.Series:
    control = rl.trainControl("repeatedcv", 10, 3)
    return rl.train("y ~ .", d, "knn", trControl=control, tuneLength=10, seed=1).results["Accuracy"]


def interval(d: pd.DataFrame) -> tuple[float, ...]:
    curve = rl.roc(d["y"], d["x0"], quiet=True)
    assert curve.thresholds.size == curve.sensitivities.size == curve.specificities.size
    return tuple(rl.ci_auc(curve))


def sklearn_area(d: pd.DataFrame) -> float:
    return auc(*roc_curve(d["y"].cat.codes, d["x0"])[:2])


# fmt: off
WORKLOADS = [
    Workload("train, k-NN: 2,000 x 10, 10 folds x 3, ten values of k", partial(classes, 2000, 10),
             tuned, "R caret",
             "{set.seed(1); caret::train(y ~ ., d, method = 'knn', tuneLength = 10, trControl = "
             "caret::trainControl('repeatedcv', 10, 3))$results$Accuracy}", 20),
    Workload("roc with DeLong's interval: n = 1e6", partial(classes, 10**6, 1), interval, "R pROC",
             "as.numeric(pROC::ci.auc(pROC::roc(d$y, d$x0, quiet = TRUE)))", 2),
    Workload("the same, against a curve with no interval", partial(classes, 10**6, 1),
             lambda d: interval(d)[1], "scikit-learn", sklearn_area, 2),
]
# fmt: on
