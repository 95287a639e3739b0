# Each number of predictors and degree has its own approximate degrees of freedom.
whole <- function(fit) {
  found <- predict(fit, (fit$x[1:4, , drop = FALSE] + fit$x[5:8, , drop = FALSE]) / 2, se = TRUE)
  list(
    fitted = as.vector(fit$fitted), enp = fit$enp, s = fit$s, df = found$df,
    fit = as.vector(found$fit), se_fit = as.vector(found$se.fit)
  )
}
for (p in 1:4) {
  formula <- reformulate(c("wt", "qsec", "disp", "drat")[1:p], "mpg")
  for (degree in 1:2) {
    case(loess(.(formula), mtcars, span = 0.9, degree = .(degree)), whole)
    case(loess(.(formula), mtcars, span = 1.6, degree = .(degree), trace.hat = "approximate"), whole)
  }
  case(loess(.(formula), mtcars, degree = 0), whole)
}
for (span in c(0.11, 0.13, 0.15, 0.2, 0.3, 0.45, 0.7, 3)) {
  case(loess(mpg ~ qsec, mtcars, span = .(span + 0.05), degree = 1), whole)
}
for (family in c("symmetric", "gaussian")) {
  case(loess.smooth(mcycle$times, mcycle$accel, 0.3, family = .(family), evaluation = 9), function(fit) fit)
}
case(loess(Sepal.Length ~ Sepal.Width + Petal.Length, iris, span = 0.4), whole)
case(loess(accel ~ times, mcycle, span = 0.2, cell = 0.03), whole)
case(loess(dist ~ speed, cars, cars$speed, family = "symmetric"), whole)
case(loess(dist ~ speed, cars, cars$speed, statistics = "exact"), whole)
case(loess(mpg ~ wt + hp, mtcars, surface = "direct", statistics = "exact", normalize = FALSE), whole)
