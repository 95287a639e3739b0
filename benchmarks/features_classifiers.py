"""Naive Bayes' other forms, the comparison of models, and caret's, pROC's and e1071's functions."""

import numpy as np
from sklearn.naive_bayes import GaussianNB, MultinomialNB

import rlocal as rl
from benchmarks.features import BY_X, X, on_tables
from benchmarks.wide import Feature

R_CURVES = """a <- pROC::roc(d$g, d$x1, direction = '<', quiet = TRUE)
b <- pROC::roc(d$g, d$x2, direction = '<', quiet = TRUE)"""
R_CLASSES = "g <- factor(d$g); p <- factor(ifelse(d$y > 0.5, 'yes', 'no'), levels(g))"
R_MATRIX = "x <- as.matrix(d[startsWith(names(d), 'x')]); "


def curve(d, score="x1"):
    return rl.roc(d["g"], d[score], direction="<", quiet=True)


def curves(d):
    return curve(d), curve(d, "x2")


def classes(d):
    return d["g"].astype("category"), (d["y"] > 0.5).map({True: "yes", False: "no"}).astype(
        "category"
    )


def with_probabilities(d):
    yes = 1 / (1 + np.exp(-d["y"]))
    return d[[]].assign(obs=d["g"].astype("category"), no=1 - yes, yes=yes)


def of_matrix(family, values, r_values, peer=None, tolerance=1e-6):
    name = f"{family}_naive_bayes"
    return Feature(
        name,
        (5e3, 5e4),
        lambda m: getattr(rl, name)(*m).predict(m[0], "prob"),
        f"predict({name}(x, d$g), x, 'prob')",
        {"scikit-learn": lambda m: peer.fit(*m).predict_proba(m[0])} if peer else {},
        tolerance,
        lambda d: (values(d.filter(like="x").to_numpy()), d["g"].to_numpy()),
        f"{R_MATRIX}x <- {r_values}",
        columns=10,
    )


def splitter(name, *arguments):
    def positions(g):
        return np.concatenate(list(getattr(rl, name)(g, *arguments, seed=1).values())) + 1

    call = ", ".join(["g", *map(str, arguments)])
    return Feature(
        name, (1e4, 1e5), positions, f"{{set.seed(1); unlist({name}({call}), use.names = FALSE)}}",
        prepare=lambda d: d["g"].astype("category"), r_setup="g <- factor(d$g)",
    )  # fmt: skip


def trained(d, method):
    control = rl.trainControl("cv", 3)
    return rl.train(f"g ~ {BY_X}", d, method, trControl=control, seed=1).results["Accuracy"]


FEATURES = [
    of_matrix("gaussian", np.asarray, "x", GaussianNB(), 0.01),
    of_matrix("bernoulli", lambda x: np.floor(x) % 2, "floor(x) %% 2"),
    of_matrix("poisson", lambda x: np.floor(abs(x)), "floor(abs(x))"),
    of_matrix("multinomial", lambda x: np.floor(abs(x)), "floor(abs(x))", MultinomialNB(alpha=0.5)),
    on_tables(
        "naiveBayes",
        (2e3, 1e4),
        lambda d, new: rl.naiveBayes(f"g ~ {BY_X}", d).predict(new, "raw"),
        f"predict(e1071::naiveBayes(g ~ {BY_X}, d), new, 'raw')",
    ),
    Feature(
        "tune_knn",
        (1e3, 3e3),
        lambda d: rl.tune_knn(d[X], d["g"], [3, 9], seed=1).performances["error"],
        "{set.seed(1); e1071::tune.knn(x, g, k = c(3, 9))$performances$error}",
        r_setup=f"{R_MATRIX}g <- factor(d$g)",
    ),
    *(
        Feature(
            f"train, {method}",
            (500, 1e3),
            lambda d, method=method: trained(d, method),
            f"{{set.seed(1); train(g ~ {BY_X}, d, method = '{method}', "
            "trControl = trainControl('cv', 3))$results$Accuracy}",
        )
        for method in ("knn", "naive_bayes")
    ),
    Feature(
        "compare",
        (2e3, 1e4),
        lambda d: rl.compare(rl.knn(f"g ~ {BY_X}", d, 5), rl.naive_bayes(f"g ~ {BY_X}", d)).results,
    ),
    splitter("createDataPartition"),
    splitter("createFolds"),
    splitter("createResample", 3),
    splitter("createMultiFolds", 5, 2),
    Feature(
        "createTimeSlices",
        (2e3, 2e4),
        lambda d: next(iter(rl.createTimeSlices(d["y"], 50)["test"].values())) + 1,
        "createTimeSlices(d$y, 50)$test[[1]]",
    ),
    Feature(
        "postResample",
        (1e4, 2e5),
        lambda d: rl.postResample(d["x1"], d["y"]),
        "postResample(d$x1, d$y)",
    ),
    Feature(
        "preProcess",
        (1e4, 2e5),
        lambda x: rl.preProcess(x).predict(x),
        "as.matrix(predict(preProcess(x), x))",
        prepare=lambda d: d[X],
        r_setup="x <- d[c('x1', 'x2', 'x3')]",
    ),
    Feature(
        "confusionMatrix",
        (1e4, 2e5),
        lambda pair: rl.confusionMatrix(pair[1], pair[0]).byClass,
        "confusionMatrix(p, g)$byClass",
        prepare=classes,
        r_setup=R_CLASSES,
    ),
    Feature(
        "roc and auc",
        (1e4, 1e5),
        lambda d: float(rl.auc(curve(d))),
        "as.numeric(pROC::auc(pROC::roc(d$g, d$x1, direction = '<', quiet = TRUE)))",
    ),
    Feature(
        "ci_auc, bootstrap",
        (1e3, 4e3),
        lambda pair: rl.ci_auc(pair[0], method="bootstrap", boot_n=50, seed=1),
        "{set.seed(1); as.numeric(pROC::ci.auc(a, method = 'bootstrap', boot.n = 50))}",
        prepare=curves,
        r_setup=R_CURVES,
    ),
    Feature(
        "coords",
        (1e4, 1e5),
        lambda pair: rl.coords(pair[0], "best")["sensitivity"],
        "pROC::coords(a, 'best')$sensitivity",
        prepare=curves,
        r_setup=R_CURVES,
    ),
    Feature(
        "ci_se",
        (1e3, 4e3),
        lambda pair: rl.ci_se(pair[0], boot_n=50, seed=1)["median"],
        "{set.seed(1); as.numeric(pROC::ci.se(a, boot.n = 50)[, 2])}",
        prepare=curves,
        r_setup=R_CURVES,
    ),
    Feature(
        "ci_thresholds",
        (1e3, 4e3),
        lambda pair: rl.ci_thresholds(pair[0], boot_n=50, thresholds=[2.5], seed=1).iloc[0],
        "{set.seed(1); unlist(pROC::ci.thresholds(a, boot.n = 50, thresholds = 2.5), FALSE)}",
        prepare=curves,
        r_setup=R_CURVES,
    ),
    Feature(
        "mnLogLoss",
        (1e4, 2e5),
        rl.mnLogLoss,
        "mnLogLoss(p, c('no', 'yes'))",
        prepare=with_probabilities,
        r_setup="yes <- plogis(d$y); p <- data.frame(obs = factor(d$g), no = 1 - yes, yes)",
    ),
    Feature(
        "groupKFold",
        (1e4, 1e5),
        lambda d: list(map(len, rl.groupKFold(d["f"], 4, seed=1).values())),
        "{set.seed(1); unname(lengths(groupKFold(d$f, 4)))}",
    ),
    Feature(
        "roc_test, Venkatraman",
        (200, 600),
        lambda pair: rl.roc_test(*pair, "venkatraman", boot_n=50, seed=1).statistic,
        "pROC::roc.test(a, b, 'venkatraman', boot.n = 50)$statistic",
        prepare=curves,
        r_setup=R_CURVES,
    ),
    Feature(
        "roc_test",
        (1e4, 5e4),
        lambda pair: rl.roc_test(*pair).statistic,
        "pROC::roc.test(a, b)$statistic",
        prepare=curves,
        r_setup=R_CURVES,
    ),
]
