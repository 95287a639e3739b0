library(caret)
library(cluster)
library(FNN)
library(class) # last, as FNN has a knn too

labelled <- function(p = pick(1, 2, 3, 8), has_factors = FALSE) {
  x <- predictors(between(35, 700), p, has_factors)
  y <- classes(x)
  list(train = x[-(1:15), , drop = FALSE], test = x[1:15, , drop = FALSE], cl = y[-(1:15)], y = response(x)[-(1:15)])
}
votes <- function(found) c(value(found), if (length(attr(found, "prob"))) list(prob = flat(attr(found, "prob"))))
rows <- function(found) value(found - 1)
nearest <- function(found) list(nn_dist = flat(found$nn.dist), nn_index = flat(found$nn.index - 1))
algorithm <- function() maybe(pick("kd_tree", "brute"), 0.5)

problems$knn <- function() {
  d <- labelled()
  k <- between(1, 15)
  problem(call_to("knn", d$train, d$test, d$cl, k, l = maybe(k %/% 2 + 1), prob = TRUE, use.all = maybe(FALSE)), votes)
}
problems$knn_cv <- function() {
  d <- labelled()
  k <- between(1, 15)
  problem(call_to("knn.cv", d$train, d$cl, k, l = maybe(k %/% 2 + 1), prob = TRUE, use.all = maybe(FALSE)), votes)
}
problems$knn1 <- function() with(labelled(), problem(call_to("knn1", train, test, cl)))
problems$condense <- function() with(labelled(2), problem(call_to("condense", train, cl, trace = FALSE), rows))
problems$reduce_nn <- function() {
  d <- labelled(2)
  problem(call_to("reduce.nn", d$train, ind = condense(d$train, d$cl, trace = FALSE) + 0, class = d$cl), rows)
}
problems$multiedit <- function() {
  with(labelled(2), problem(call_to("multiedit", train, cl, k = pick(1, 3), V = pick(2, 3), I = pick(1, 5), trace = FALSE), rows))
}
replayed <- c(replayed, "lvqinit")
codebook <- function(found) list(x = as.vector(t(found$x)))
first_codebook <- function(d) call_to("lvqinit", d$train, d$cl, between(8, 20), k = pick(1, 3, 5))
problems$lvqinit <- function() problem(first_codebook(labelled(2)), codebook)
for (name in c("lvq1", "olvq1", "lvq2", "lvq3")) local({
  name <- name
  problems[[name]] <<- function() {
    d <- labelled(2)
    problem(call_to(name, d$train, d$cl, first_codebook(d), between(1, 300), pick(0.01, 0.1)), codebook)
  }
})
problems$get_knn <- function() with(labelled(), problem(call_to("get.knn", train, between(1, 15), algorithm()), nearest))
problems$get_knnx <- function() with(labelled(), problem(call_to("get.knnx", train, test, between(1, 15), algorithm()), nearest))
problems$knn_reg <- function() {
  with(labelled(), problem(call_to("knn.reg", train, test = maybe(test, 0.6), y = y, k = between(1, 15)), fields("pred", "PRESS")))
}
problems$knn3 <- function() {
  d <- labelled(has_factors = TRUE)
  fit <- call_to("knn3", y ~ ., with_gaps(cbind(d$train, y = d$cl)), k = between(1, 12))
  problem(call_to("predict", fit, d$test, type = pick("prob", "class")))
}
problems$knnreg <- function() {
  d <- labelled(has_factors = TRUE)
  problem(call_to("predict", call_to("knnreg", y ~ ., with_gaps(cbind(d$train, y = d$y)), k = between(1, 12)), d$test))
}
problems$daisy <- function() {
  x <- predictors(between(6, 40), pick(1, 3, 6), runif(1) < 0.6)
  x$flag <- maybe(runif(nrow(x)) < 0.3)
  x$binary <- maybe(rep_len(c(0, 1, 0), nrow(x)))
  type <- if (!is.null(x$binary)) pick(list(asymm = "binary"), list(symm = "binary"), NULL)
  metric <- if (is.null(type)) pick("euclidean", "manhattan", "gower") else "gower"
  problem(
    call_to("daisy", with_gaps(x, 0.5), metric, stand = maybe(TRUE), type = type, weights = if (metric == "gower") maybe(runif(ncol(x)))),
    function(found) value(as.matrix(found))
  )
}
