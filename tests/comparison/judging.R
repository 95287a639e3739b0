source(file.path(dirname(script), "..", "reference", "judging_fields.R"))
library(naivebayes)

outcome <- function(n = between(8, 200)) pick(numbers(n), levels_of(max(n, 16)), factor(sample(c(2, 10, 1), n, TRUE)))
problems$createDataPartition <- function() {
  call <- call_to("createDataPartition", outcome(), pick(1, 2, 11), round(runif(1, 0.2, 0.9), 2), pick(TRUE, FALSE), groups = maybe(pick(2, 3)))
  problem(call, positions)
}
problems$createFolds <- function() problem(call_to("createFolds", outcome(), between(2, 20), pick(TRUE, TRUE, FALSE), pick(TRUE, FALSE)), positions)
problems$createMultiFolds <- function() problem(call_to("createMultiFolds", outcome(), between(2, 12), between(1, 11)), positions)
problems$createResample <- function() problem(call_to("createResample", outcome(), between(1, 12), pick(TRUE, FALSE)), positions)
problems$groupKFold <- function() problem(call_to("groupKFold", factor(sample(rep(1:12, 3))), k = maybe(pick(3, 5))), positions)
problems$createTimeSlices <- function() {
  problem(call_to("createTimeSlices", rnorm(between(16, 120)), between(2, 10), between(1, 5), pick(TRUE, FALSE), pick(0, 1, 3)), positions)
}

problems$train <- function() {
  method <- pick("knn", "knn", "naive_bayes")
  x <- predictors(between(40, 120), pick(1, 2, 4), runif(1) < 0.4)
  y <- if (method == "knn" && runif(1) < 0.4) response(x) else classes(x, pick(2, 2, 3))
  scheme <- pick("boot", "boot632", "cv", "cv", "repeatedcv", "LGOCV")
  control <- call_to(
    "trainControl", scheme, pick(2, 3, 6), repeats = if (scheme == "repeatedcv") 2,
    search = if (method == "knn") maybe("random", 0.2), selectionFunction = pick("best", "oneSE", "tolerance")
  )
  if (nlevels(y) == 2 && runif(1) < 0.6) control[c("classProbs", "summaryFunction")] <- list(TRUE, quote(twoClassSummary))
  grid <- if (method == "knn") data.frame(k = sample(12, pick(1, 2, 4))) else expand.grid(adjust = c(2, 1), laplace = 0, usekernel = TRUE)
  problem(call_to(
    "train", y ~ ., cbind(x, y = y), method = method, preProcess = pick(NULL, c("center", "scale"), "scale", "range"),
    trControl = control, tuneGrid = maybe(grid, 0.5)
  ), judged)
}
problems$preProcess <- function() {
  x <- with_gaps(predictors(between(20, 60), 3, TRUE))
  problem(call_to("predict", call_to("preProcess", x[-(1:5), ], pick("center", "scale", c("center", "scale"), "range")), x), judged)
}
problems$confusionMatrix <- function() {
  truth <- levels_of(between(16, 900), pick(2, 2, 3, 4))
  wrong <- runif(length(truth)) < runif(1)
  guess <- replace(truth, wrong, sample(levels(truth), sum(wrong), TRUE))
  problem(call_to(
    "confusionMatrix", guess, truth, positive = maybe(levels(truth)[2]), prevalence = if (nlevels(truth) == 2) maybe(0.1),
    mode = pick("sens_spec", "prec_recall", "everything")
  ), judged)
}
problems$postResample <- function() {
  x <- numbers(between(16, 90))
  problem(if (runif(1) < 0.5) call_to("postResample", x, response(x)) else call_to("postResample", factor(signal(x) > 0), factor(x > median(x))), judged)
}

curve_of <- function(y, direction = pick("auto", "auto", "<", ">")) {
  x <- with_gaps(data.frame(x = round(rnorm(length(y), as.integer(y) * pick(0, 1, -1)), pick(0, 1, 6))))$x
  call_to("roc", y, x, levels = maybe(rev(levels(y))), direction = direction, quiet = TRUE)
}
two_classes <- function() levels_of(between(30, 200), 2)
problems$roc <- function() problem(curve_of(two_classes()), judged)
problems$auc <- function() {
  curve <- curve_of(two_classes())
  curve$smooth <- maybe(TRUE, 0.3)
  problem(call_to(
    "auc", curve, partial.auc = maybe(sample(0:10, 2) / 10), partial.auc.focus = pick("sp", "se"),
    partial.auc.correct = pick(TRUE, FALSE), allow.invalid.partial.auc.correct = TRUE
  ), judged)
}
for (family in c("gaussian", "bernoulli", "poisson", "multinomial")) local({
  family <- family
  name <- paste0(family, "_naive_bayes")
  problems[[name]] <<- function() {
    y <- levels_of(between(60, 200), pick(2, 3))
    x <- as.data.frame(matrix(rpois(3 * length(y), as.integer(y) * pick(0.4, 2)) * 1, ncol = 3))
    x <- with_gaps(switch(family, gaussian = x + rnorm(3 * length(y)), bernoulli = x %% 2, x))
    fit <- call_to(name, x, y, maybe(prop.table(runif(nlevels(y)))), laplace = if (family != "gaussian") maybe(1))
    problem(fit, function(fit) kept(coef(fit), predict(fit, type = "prob")))
  }
})
problems$ci_auc <- function() problem(call_to("ci.auc", curve_of(two_classes()), pick(0.95, 0.8), pick("delong", "bootstrap"), 30), judged)
problems$roc_test <- function() {
  y <- two_classes()
  curves <- list(curve_of(y), curve_of(pick(y, y, two_classes())))
  curves[[2]]$levels <- curves[[1]]$levels <- NULL
  problem(call_to("roc.test", curves[[1]], curves[[2]], pick("delong", "bootstrap", NULL), boot.n = 30, alternative = pick("two.sided", "less", "greater"), paired = maybe(FALSE)), judged)
}
problems$ci_se <- function() problem(call_to("ci.se", curve_of(two_classes()), runif(3), boot.n = 10), judged)
problems$ci_sp <- function() problem(call_to("ci.sp", curve_of(two_classes()), runif(3), pick(0.95, 0.8), boot.n = 10), judged)
problems$ci_thresholds <- function() problem(call_to("ci.thresholds", curve_of(two_classes()), boot.n = 10), judged)
problems$ci_coords <- function() problem(call_to("ci.coords", curve_of(two_classes()), runif(2), "sensitivity", c("specificity", "npv"), boot.n = 10), judged)
problems$coords <- function() {
  problem(call_to(
    "coords", curve_of(two_classes()), pick("all", "best", "best", "local maximas", c(0, 0.5, 0.93, 1)), pick("threshold", "specificity", "sensitivity"),
    ret = maybe("all"), best.method = maybe("closest.topleft"), best.weights = maybe(c(3, 0.2))
  ), judged)
}

problems$naiveBayes <- function() {
  x <- predictors(between(50, 200), pick(1, 3, 5), TRUE)
  rows <- cbind(with_gaps(x), y = classes(x))
  fit <- call_to("naiveBayes", y ~ ., rows[-(1:10), ], laplace = pick(0, 0, 1))
  problem(pick(fit, call_to("predict", fit, rows[1:10, ], type = "raw", eps = maybe(0.01)), call_to("predict", fit, rows[1:10, ])), judged)
}
problems$tune_knn <- function() {
  x <- predictors(between(40, 150), pick(1, 2, 4))
  control <- call_to("tune.control", sampling = pick("cross", "cross", "fix", "bootstrap"), cross = pick(3, 7, 10))
  problem(call_to("tune.knn", x, classes(x), k = 2 + sample(9, pick(1, 3)), l = maybe(c(0, 2)), tunecontrol = control), judged)
}
