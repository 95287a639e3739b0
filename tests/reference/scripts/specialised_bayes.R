library(naivebayes)

# The estimates, and the posterior of the first rows.
on <- function(x, ...) function(fit) {
  list(
    coef = if (!inherits(fit, "nonparametric_naive_bayes")) as.vector(as.matrix(coef(fit))) else 0,
    prob = as.vector(predict(fit, as.matrix(x[1:12, ]), type = "prob", ...)), families = I(unname(get_cond_dist(fit)))
  )
}
parts <- mtcars[c("vs", "am", "carb")]
flags <- transform(parts, carb = 1 * (carb > 2))
sizes <- mtcars[c("wt", "qsec")]
gaps <- transform(parts, vs = replace(vs, 2, NA), carb = replace(carb, 6, NA))
gears <- factor(mtcars$gear)

case(gaussian_naive_bayes(sizes, gears, c(0.2, 0.3, 0.5)), on(sizes))
case(gaussian_naive_bayes(sizes, gears), on(sizes, eps = 0.05, threshold = 0.01), floored = TRUE)
case(bernoulli_naive_bayes(flags, gears), on(flags))
case(bernoulli_naive_bayes(flags, gears, laplace = 0.5), on(flags))
case(poisson_naive_bayes(parts, gears), on(parts))
case(poisson_naive_bayes(gaps, gears, laplace = 1), on(gaps))
case(multinomial_naive_bayes(parts, gears), on(parts))
case(multinomial_naive_bayes(gaps, gears, laplace = 2), on(gaps))
case(nonparametric_naive_bayes(sizes, gears, adjust = 2), on(sizes))
