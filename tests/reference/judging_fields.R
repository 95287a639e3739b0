# What is kept of the results of caret, pROC and e1071: their `numbers` and their `text`.
# tests/comparison/judging.py takes the same from rlocal's results.
library(caret)
library(e1071)
library(pROC)

replayed <- c(replayed, "trainControl", "train", "preProcess", "roc", "auc", "naiveBayes", "tune.control")
numbers_of <- function(x) {
  if (is.data.frame(x)) x <- unlist(lapply(x, as.numeric))
  as.numeric(if (is.list(x)) unlist(lapply(x, numbers_of)) else x)
}
kept <- function(..., text = character()) list(numbers = I(numbers_of(list(...))), text = list(lines = I(text)))
shown <- function(x) {
  lines <- capture.output(print(x))
  start <- match("Call:", lines)
  if (is.na(start)) lines else lines[-(start:(start + match("", lines[-(1:start)]) - 1))]
}

judged <- function(x) UseMethod("judged")
judged.default <- function(x) kept(x)
judged.train <- function(x) kept(if (nrow(x$results)) x$results, x$bestTune, text = shown(x))
judged.confusionMatrix <- function(x) kept(x$table, x$overall, x$byClass, text = shown(x))
judged.preProcess <- function(x) kept(text = shown(x))
judged.roc <- judged.smooth.roc <- function(x) kept(x$auc, x$thresholds, x$sensitivities, x$specificities, text = tail(shown(x), 1))
judged.auc <- judged.ci.auc <- function(x) kept(x, text = shown(x))
judged.ci.thresholds <- function(x) kept(x$specificity, x$sensitivity)
judged.htest <- function(x) kept(x$statistic, x$p.value, x$estimate, x$conf.int, text = grep("^data:", shown(x), value = TRUE, invert = TRUE))
judged.naiveBayes <- function(x) kept(x$apriori, x$tables, text = shown(x))
judged.tune <- function(x) kept(x$performances, x$best.parameters, text = shown(x))
positions <- function(x) {
  if (identical(names(x), c("train", "test"))) x <- c(x$train, x$test)
  kept(if (is.list(x)) lengths(x), unlist(x) - 1, text = if (is.list(x)) names(x) else character())
}
