library(kknn)

# Continuous predictors keep every row at its own distance, as kknn orders ties arbitrarily.
set.seed(1)
mixed <- function(n) {
  rows <- data.frame(
    a = rnorm(n), b = rexp(n) * 30, f = factor(sample(c("u", "v", "w"), n, TRUE)),
    o = ordered(sample(4, n, TRUE)), l = runif(n) < 0.4, same = 2
  )
  signal <- rows$a + rows$b / 40 + (rows$f == "v") + rnorm(n)
  cbind(rows,
    y = signal, label = factor(c("z", "m", "a")[findInterval(signal, c(0.3, 1.6)) + 1], c("m", "z", "a")),
    grade = ordered(findInterval(signal, c(0, 1, 2)), 0:3)
  )
}
train <- mixed(80)
test <- mixed(12)
by_row <- function(values) if (!is.null(values)) as.vector(t(values))
predicted <- function(fit) {
  values <- if (is.factor(fit$fitted.values)) list(labels = I(as.character(fit$fitted.values))) else list(fitted_values = fit$fitted.values)
  c(values, Filter(length, list(prob = by_row(fit$prob), C = by_row(fit$C) - 1, D = by_row(fit$D), W = by_row(fit$W))))
}
kernels <- c("rectangular", "triangular", "epanechnikov", "biweight", "triweight", "cos", "inv", "gaussian", "rank", "optimal")
for (kernel in kernels) {
  case(kknn(y ~ a + b + f + o + l, train, test, kernel = .(kernel)), predicted)
  case(kknn(label ~ a + b + f, train, test, k = 6, distance = 1, kernel = .(kernel)), predicted)
}
for (k in c(2, 4, 5)) case(kknn(label ~ a + b, train, test, k = .(k), kernel = "rectangular"), predicted)
for (p in c(1.5, 3)) {
  for (scale in c(TRUE, FALSE)) case(kknn(grade ~ a + b + f + o + l + same, train, test, distance = .(p), scale = .(scale)), predicted)
}
case(kknn(grade ~ a + b, train, test, k = 4, kernel = "rectangular"), predicted)
case(kknn(y ~ a * b + f, train, test), predicted)
case(kknn(y ~ a * f + b, train, test), predicted)
case(kknn(y ~ poly(a, 2) + log(b), train, test, k = 1), predicted)
case(kknn(type ~ ., Pima.tr, Pima.te), function(fit) {
  list(labels = I(as.character(fit$fitted.values)), errors = sum(fit$fitted.values != Pima.te$type))
}, printed = TRUE)

trained <- function(fit) {
  tables <- lapply(fit[c("MISCLASS", "MEAN.ABS", "MEAN.SQU")], function(table) as.numeric(t(table)))
  c(setNames(tables, sub(".", "_", names(tables), fixed = TRUE)), list(
    best = fit$best.parameters, last = as.numeric(fit$fitted.values[[length(fit$fitted.values)]])
  ))
}
smooth <- c("rectangular", "triangular", "epanechnikov", "cos", "inv", "gaussian", "rank", "optimal")
case(train.kknn(label ~ a + b + f + o, train, 8, kernel = kernels), trained, printed = TRUE)
case(train.kknn(y ~ a + b + l, train, 6, kernel = smooth), trained, printed = TRUE)
case(train.kknn(y ~ a + b, train, ks = c(3, 9, 20), kernel = c("biweight", "triweight"), distance = 1, scale = FALSE), trained)
case(train.kknn(grade ~ a + b + f, train, 7, kernel = c("rectangular", "triangular", "optimal")), trained, printed = TRUE)
case(train.kknn(type ~ ., Pima.tr, 30), trained, printed = TRUE)
case(train.kknn(Species ~ ., iris, 4, kernel = c("rectangular", "optimal")), trained, printed = TRUE)
case(predict(train.kknn(y ~ a + b + f, train), test))
case(predict(train.kknn(label ~ a + b, train), test, type = "prob"), function(prob) list(value = by_row(prob)))
# With two predictors, the optimal weights are whole multiples of one another, and votes often tie.
case(train.kknn(label ~ a + b, train, 20), trained)
case(kknn(y ~ x, data.frame(x = c(1, 2, 2, 5), y = c(0, 9, 9, 1)), data.frame(x = 0), k = 2, kernel = "rank"), function(fit) predicted(fit)[c("fitted_values", "W")])
case(kknn(y ~ o + a - 1, train, test), predicted)

# From far away, neighbours within a millionth of the window share their ranks, but only in training.
case(kknn(y ~ a, train, data.frame(a = c(3e5, -1e6)), k = 6, kernel = "rank"), function(fit) list(fitted_values = fit$fitted.values))
far <- rbind(train[c("a", "y")], c(-1e6, 0))
case(train.kknn(y ~ a, far, ks = 6, kernel = "rank"), trained)
