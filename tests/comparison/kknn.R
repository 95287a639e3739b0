library(kknn)

table_of <- function() {
  x <- predictors(between(40, 300), pick(1, 2, 4), has_factors = TRUE)
  cbind(x, y = pick(response(x), classes(x), classes(x, is_ordered = TRUE)))
}
kernel <- function() {
  pick("rectangular", "triangular", "epanechnikov", "biweight", "triweight", "cos", "inv", "gaussian", "rank", "optimal")
}

problems$kknn <- function() {
  d <- table_of()
  problem(call_to("kknn", y ~ ., with_gaps(d[-(1:12), ]), d[1:12, ],
    k = between(1, 15), distance = pick(2, 2, 1, 3), kernel = kernel(), scale = maybe(FALSE)
  ), fields("fitted.values", "prob", "D"))
}
problems$train_kknn <- function() {
  d <- table_of()
  measures <- if (is.ordered(d$y)) c("MISCLASS", "MEAN.ABS") else if (is.factor(d$y)) "MISCLASS" else "MEAN.SQU"
  problem(call_to("train.kknn", y ~ ., d,
    kmax = between(2, 9), distance = pick(2, 1), kernel = kernel(), scale = maybe(FALSE)
  ), fields(measures))
}
