library(sandwich)

replayed <- c(replayed, "lm")
set.seed(7)
firms <- c("b", "A", "a", "B", "c", "21_1", "2_1", "Z", "k", "m")
panel <- data.frame(firm = rep(firms, each = 6), year = rep(c(12, 3, 7, 100, 1, 20), 10), x = rnorm(60), t = runif(60, 1, 3))
panel$y <- panel$x + rep(rnorm(10), each = 6) + rnorm(60)
panel$count <- rpois(60, panel$t * exp(panel$x / 2))
panel$is_high <- as.numeric(panel$y + rnorm(60) > 0)
panel$region <- factor(sample(c("w", "n", "e", "s", "c"), 60, TRUE), c("w", "n", "e", "s", "c"))
panel$rare <- as.numeric(panel$firm == "c")
shuffled <- panel[sample(60)[1:53], ]
covariance <- function(result) list(value = c(result))

for (type in c("xy", "jackknife", "fractional", "residual", "wild", "mammen", "wild-webb", "norm")) {
  case(vcovBS(lm(y ~ x + offset(t), panel, weights = panel$t), panel$firm, 30, .(type)), covariance, seed = 1)
  case(vcovBS(lm(y ~ x + t, panel), R = 30, type = .(type)), covariance, seed = 2)
  if (type != "residual") {
    case(vcovBS(lm(y ~ x, shuffled), ~ firm + year, 30, .(type)), covariance, seed = 3)
    case(vcovBS(lm(y ~ x, shuffled), ~region, 30, .(type)), covariance, seed = 4)
  }
}
case(vcovBS(lm(y ~ x + t, shuffled), shuffled[c("firm", "year", "region")], 20, fix = TRUE), covariance, seed = 1)
case(vcovBS(lm(y ~ x, panel), ~firm, type = "jackknife", center = "estimate"), covariance)
case(vcovBS(lm(y ~ x, panel), ~firm, 30, "wild", qrjoint = TRUE), covariance, seed = 1)
for (type in c("xy", "jackknife", "fractional")) {
  case(vcovBS(glm(is_high ~ x, "binomial", shuffled), ~firm, 30, type = .(type)), covariance, seed = 1)
  case(vcovBS(glm(count ~ x + offset(log(t)), "poisson", shuffled), ~ firm + year, 20, type = .(type)), covariance, seed = 1)
}
case(vcovBS(glm(count ~ rare + x, "poisson", panel), ~firm, 30), covariance, seed = 1)
case(vcovBS(glm(count ~ rare + x, "poisson", panel), ~firm, 30, use = "complete.obs"), covariance, seed = 1)
case(vcovBS(glm(is_high ~ x, "binomial", panel), ~firm, 30, start = TRUE), covariance, seed = 1)
