library(car)

replayed <- c(replayed, "lm")
of_boot <- function(b) {
  limits <- function(...) c(t(unclass(confint(b, ...))))
  list(
    t0 = I(b$t0), t = c(t(b$t[1:5, ])), names = I(rownames(summary(b))), vcov = I(c(vcov(b))),
    moments = c(t(summary(b, high.moments = TRUE, extremes = TRUE))),
    summary = I(capture.output(summary(b, high.moments = TRUE))),
    bca = limits(level = 0.8), norm = limits(level = c(0.68, 0.9), type = "norm"),
    basic = limits(type = "basic"), perc = limits(type = "perc"),
    columns = colnames(confint(b, level = c(0.68, 0.95), type = "perc"))
  )
}
for (method in c("case", "residual")) {
  case(Boot(lm(mpg ~ wt + scale(hp), mtcars), R = 99, method = .(method)), of_boot, seed = 1)
  case(Boot(lm(mpg ~ wt, mtcars, weights = mtcars$qsec), R = 99, method = .(method)), of_boot, seed = 2)
  case(Boot(lm(dist ~ speed, cars), slope_and_sigma, R = 99, method = .(method)), of_boot, seed = 3)
}
case(Boot(glm(carb ~ hp, "poisson", mtcars), R = 99), of_boot, seed = 1)
case(Boot(glm(dist ~ speed, Gamma("log"), cars), slope_and_sigma, c("slope", "root"), R = 99), of_boot, seed = 1)
