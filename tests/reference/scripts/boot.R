library(boot)

# Each statistic has a twin of the same name in tests/reference/twins.py.
replicates <- function(b) {
  list(
    t0 = I(b$t0), first = as.vector(t(head(b$t, 5))), checksum = I(colSums(b$t * seq_len(b$R))),
    bias = I(colMeans(b$t) - b$t0), se = I(apply(b$t, 2, sd))
  )
}
thirds <- c(2, 3, 2, 1, 3, 3, 2, 3, 3, 2)
halves <- rep(1:2, 5)
for (kind in c("Rejection", "Rounding")) {
  case(boot(city, ratio, 999), replicates, seed = 1, kind = kind, printed = TRUE)
  case(boot(city, ratio, 99, strata = thirds), replicates, seed = 2, kind = kind, printed = TRUE)
  case(boot(city, ratio, 99, simple = TRUE), replicates, seed = 3, kind = kind)
  # The lab of James et al. draws one resample by hand first.
  case(boot(Portfolio, alpha, R = 1000), replicates, seed = 1, kind = kind, printed = TRUE)
  suppressWarnings(set.seed(1, sample.kind = kind))
  invisible(sample(100, 100, TRUE))
  case(boot(Portfolio, alpha, R = 1000), replicates, after_sample = kind)
}
case(boot(city, ratio, 99, strata = thirds, simple = TRUE), replicates, seed = 3)
case(boot(city, weighted_ratio, 99, stype = "f", strata = thirds), replicates, seed = 4)
case(boot(city, weighted_ratio, 99, stype = "w", strata = halves), replicates, seed = 4)
case(boot(aircondit$hours, trimmed, 99, cut = 100), replicates, seed = 5)
case(boot(mtcars, line, 200), replicates, seed = 6, printed = TRUE)

limits <- function(ci) {
  kinds <- intersect(c("normal", "basic", "student", "percent", "bca"), names(ci))
  lapply(ci[kinds], function(ends) as.vector(t(ends[, ncol(ends) - 1:0, drop = FALSE])))
}
interval <- function(call, printed = TRUE, ...) eval(bquote(case(.(call), limits, seed = 1, printed = printed, ...)))
tenths <- c(0.1, 0.2, 0.3, 0.3, 0.4, 0.7, 0.6, 1.1, 0.9, 0.4)
for (call in expression(
  boot.ci(boot(aircondit$hours, mean_and_variance, 999)),
  boot.ci(boot(aircondit$hours, mean_and_variance, 1000), c(0.8, 0.9, 0.99)),
  boot.ci(boot(aircondit$hours, mean_and_variance, 999), h = log, hdot = reciprocal, hinv = exp),
  boot.ci(boot(aircondit$hours, mean_and_variance, 999), h = log, hdot = reciprocal),
  boot.ci(boot(aircondit$hours, mean_of, 500), type = "norm", var.t0 = 1500),
  boot.ci(boot(aircondit$hours, mean_of, 19), type = c("basic", "perc")),
  boot.ci(boot(city, ratio, 999)),
  boot.ci(boot(city, ratio, 999), type = "bca", L = c(-1, 2, 0.5, 0, 0, 3, -2, -1, -1, -0.5)),
  boot.ci(boot(city, ratio, 999, strata = thirds), 0.9, c("norm", "perc", "bca")),
  boot.ci(boot(city, weighted_ratio, 999, stype = "f"), type = "bca"),
  boot.ci(boot(city, weighted_ratio, 999, stype = "w"), type = "bca"),
  boot.ci(boot(city, weighted_ratio, 999, stype = "w", strata = halves), type = "bca"),
  boot.ci(boot(Portfolio, alpha, 1000)),
  boot.ci(boot(Portfolio, alpha, 100), 0.5, "bca"),
  boot.ci(boot(rivers$x, mean_of, 120), 0.8, "bca"),
  boot.ci(boot(precip$x, median_of, 2000), type = c("norm", "basic", "perc")),
  boot.ci(boot(tenths, mean_of, 4999)),
  boot.ci(boot(mtcars, line, 999), index = 2)
)) interval(call)

wear <- with(MASS::shoes, B - A)
case(boot.ci(boot(wear, mean_of, 1000), type = "bca"), limits, seed = 4, printed = TRUE)
# The estimate sets the number of decimals, and not the limits.
law <- data.frame(
  x = c(576, 635, 558, 578, 666, 580, 555, 661, 651, 605, 653, 575, 545, 572, 594),
  y = c(3.39, 3.3, 2.81, 3.03, 3.44, 3.07, 3, 3.43, 3.36, 3.13, 3.12, 2.74, 2.76, 2.88, 2.96)
) # Efron and Tibshirani (1993), An Introduction to the Bootstrap, table 3.1
interval(quote(boot.ci(boot(law, correlation, 999), type = c("norm", "basic"))))

# Statistics that pair a resample with rows that are not resampled.
lines <- local({
  fit <- lm(mpg ~ wt, mtcars)
  data.frame(x = mtcars$wt, y = mtcars$mpg, g = mtcars$am, fit = unname(fitted(fit)), resid = unname(resid(fit)))
})
case(boot(lines, residual_spread, 99), replicates, seed = 1)
for (statistic in expression(null_correlation, means_by_group, mean_of_first_group)) {
  case(boot(lines, .(statistic), 99, "permutation"), replicates, seed = 1)
}
case(boot(lines, slope, 99, "parametric", ran.gen = with_new_residuals), replicates, seed = 1)
case(boot(statistic = r_squared, data = mtcars, R = 99, formula = "mpg ~ wt"), replicates, seed = 1)
by_carb <- split(mtcars[c("mpg", "wt")], mtcars$carb)
case(boot(by_carb, pooled_mean, 99), replicates, seed = 1)

local({
  boot <- boot_by_cluster
  makes <- sub(" .*", "", rownames(datasets::mtcars))
  mixed_case <- c("b", "A", "a", "B", "b", "a_2", "A", "a10", "a2", "b")
  reversed <- factor(mtcars$carb, 9:1)
  sites <- as.numeric(nchar(makes) > 6)
  for (call in expression(
    boot(mtcars, line, 99, cluster = makes),
    boot(mtcars, line, 99, cluster = "carb"),
    boot(mtcars, line, 99, cluster = reversed),
    boot(mtcars, line, 99, cluster = makes, strata = sites),
    boot(mtcars, line, 99, cluster = makes, sim = "balanced"),
    boot(mtcars, line, 99, cluster = makes, simple = TRUE),
    boot(city, ratio, 99, cluster = mixed_case),
    boot(mpg ~ wt + hp, mtcars, 99, cluster = makes),
    boot(carb ~ wt, mtcars, 99, family = "poisson", cluster = makes, strata = sites)
  )) case(.(call), replicates, seed = 1)
  case(boot(city, ratio, 99, cluster = mixed_case), replicates, seed = 1, kind = "Rounding")
  for (call in expression(
    boot.ci(boot(mtcars, line, 999, cluster = makes), index = 2, type = c("norm", "basic", "perc", "bca")),
    boot.ci(boot(mpg ~ wt, mtcars, 499, cluster = makes, strata = sites), 0.9, "bca", index = 2),
    boot.ci(boot(mpg ~ wt, mtcars, 20, cluster = makes), 0.5, "bca", index = 2)
  )) case(.(call), limits, seed = 1)
})

for (kind in c("Rejection", "Rounding")) {
  case(boot(city, ratio, 99, "balanced"), replicates, seed = 1, kind = kind, printed = TRUE)
  case(boot(city, ratio, 99, "balanced", strata = thirds), replicates, seed = 1, kind = kind, printed = TRUE)
  case(boot(city$x, difference, 99, "permutation"), replicates, seed = 1, kind = kind)
  case(boot(city$x, difference, 99, "permutation", strata = thirds), replicates, seed = 1, kind = kind)
}
case(boot(city, weighted_ratio, 99, "balanced", "f"), replicates, seed = 2)
case(boot(city, weighted_ratio, 99, stype = "f", simple = TRUE), replicates, seed = 2)
case(boot(city$x, prediction_error, 99, m = 2), replicates, seed = 3)
case(boot(city$x, prediction_error, 99, strata = halves, m = c(2, 1)), replicates, seed = 3)
case(boot(aircondit$hours, mean, 99, "parametric", ran.gen = exponentials, mle = 108), replicates, seed = 4, printed = TRUE)
case(boot(aircondit$hours, noisy_mean, 99, "parametric", ran.gen = exponentials, mle = 108), replicates, seed = 4)
interval(quote(boot.ci(boot(city, ratio, 999, "balanced"))))
interval(quote(boot.ci(tsboot(faithful$waiting, lag_one, 999, 8, "fixed"))))

for (sim in c("fixed", "geom")) {
  case(tsboot(faithful$waiting, lag_one, 50, 7, .(sim)), replicates, seed = 1, printed = TRUE)
  case(tsboot(faithful$waiting, lag_one, 50, 40, .(sim), FALSE, 100), replicates, seed = 2, kind = "Rounding")
  case(tsboot(city$x, mean, 50, 1, .(sim), ran.gen = jittered, ran.args = 2), replicates, seed = 3, printed = TRUE)
}
case(tsboot(city$x, mean, 50, ran.gen = jittered, ran.args = 2, n.sim = 6), replicates, seed = 4, printed = TRUE)
case(tsboot(city$x, mean, 50, 3, "fixed", orig.t = FALSE), function(b) list(t = as.vector(b$t)), seed = 5, printed = TRUE)

by_row <- function(a) list(value = as.vector(t(a)))
# boot.array rewinds R's stream to before its argument was computed, so its end is not compared.
array_case <- function(call, shift = 0) {
  set.seed(1)
  eval(bquote(case(.(call), function(a) by_row(a - shift), after_seed = 1)))
}
for (sim in c("fixed", "geom")) array_case(bquote(boot.array(tsboot(city$x, mean, 5, 3, .(sim)))), 1)
for (sim in c("ordinary", "balanced", "permutation")) {
  array_case(bquote(boot.array(boot(city$x, difference, 6, .(sim), strata = thirds))))
  array_case(bquote(boot.array(boot(city$x, difference, 6, .(sim)), TRUE)), 1)
  case(empinf(boot(city$x, difference, 99, .(sim))), by_row, seed = 1)
}
for (type in c("reg", "jack", "pos")) {
  case(empinf(boot(city, ratio, 99, strata = thirds), type = .(type)), by_row, seed = 1)
  case(empinf(boot(city, weighted_ratio, 99, stype = "f"), type = .(type)), by_row, seed = 1)
  case(empinf(boot(city, weighted_ratio, 99, stype = "w"), type = .(type)), by_row, seed = 1)
}
case(empinf(data = city, statistic = weighted_ratio, strata = halves, eps = 0.01), by_row)
case(empinf(data = city, statistic = ratio, stype = "i"), by_row)
case(empinf(boot(wage1$lwage, median_of, 2000)), by_row, seed = 1)

bands <- function(e) c(lapply(e[c("point", "overall")], function(m) as.vector(t(m))), e[c("k.pt", "err.pt", "k.ov", "err.ov")])
for (level in list(0.95, c(0.8, 0.9))) case(envelope(boot(mtcars, line, 499), level = .(level)), bands, seed = 1)
set.seed(1)
tied <- as.data.frame(matrix(round(rnorm(199 * 4), 1), 199))
case(envelope(mat = tied, level = 0.8), bands)
# Exactly a fifth of these curves are extreme, and in floats that is more than 1 - 0.8.
even <- data.frame(a = 1:99 + 0, b = c(11:20, 1:10, 21:79, 90:99, 80:89) + 0)
local({
  envelope <- function(mat, ...) boot::envelope(mat = as.matrix(mat), ...)
  case(envelope(mat = even, level = 0.8), bands)
})

deltas <- function(found) found[c("K", "delta")]
case(cv.glm(Auto, glm(mpg ~ horsepower, data = Auto)), deltas, seed = 1)
for (K in c(5, 10, 30)) case(cv.glm(Auto, glm(mpg ~ horsepower + I(horsepower^2), data = Auto), K = .(K)), deltas, seed = 17)
bs <- splines::bs
for (K in c(5, 32)) case(cv.glm(mtcars, glm(mpg ~ bs(disp, df = 5) + qsec, data = mtcars), K = .(K)), deltas, seed = 1)
case(cv.glm(mtcars, glm(am ~ hp, "binomial", mtcars), wrong_side, 8), deltas, seed = 1)
case(cv.glm(mtcars, glm(carb ~ hp + wt, "poisson", mtcars)), deltas, seed = 1)

# The short forms. `form` says what rlocal is given in place of R's function.
short <- function(name, statistic, form, R = 200, ...) {
  of_rows <- function(d, i) unname(statistic(if (is.data.frame(d)) d[i, ] else d[i]))
  keep <- function(b) c(replicates(b), bca = list(boot.ci(b, 0.8, "bca", length(b$t0))$bca[4:5]))
  eval(bquote(case(boot(.(name), of_rows, .(R)), keep, seed = 1, form = form, ...)))
}
for (R in c(60, 500)) {
  for (name in c("mean", "median", "var", "sd")) short(quote(precip$x), get(name), list(statistic = name), R)
  short(quote(precip$x), function(x) quantile(x, c(0.1, 0.75)), list(statistic = "quantile", probs = c(0.1, 0.75)), R)
  short(quote(Portfolio), function(d) cor(d$X, d$Y), list(statistic = "cor"), R)
}
coefficients <- function(name, formula, family = "gaussian", R = 200) {
  short(name, function(d) coef(glm(as.formula(formula), family, d)), list(formula = formula, family = family), R)
}
coefficients(quote(Auto), "mpg ~ horsepower", R = 1000)
coefficients(quote(Auto), "mpg ~ horsepower + I(horsepower^2)")
coefficients(quote(Auto), "log(mpg) ~ weight * factor(origin)")
coefficients(quote(Pima.tr), "type ~ glu + bmi", "binomial", 300)
coefficients(quote(wage1), "numdep ~ educ + female", "poisson")
coefficients(quote(Auto), "mpg ~ weight", "Gamma")
