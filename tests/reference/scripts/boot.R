library(boot)

# Each statistic has a twin of the same name in tests/reference/twins.py.
mean_of <- function(d, i) mean(d[i])
median_of <- function(d, i) median(d[i])
trimmed <- function(d, i, cut) mean(pmin(d[i], cut))
mean_and_variance <- function(d, i) c(mean(d[i]), var(d[i]) / length(i))
ratio <- function(d, i) sum(d$x[i]) / sum(d$u[i])
weighted_ratio <- function(d, w) sum(d$x * w) / sum(d$u * w)
alpha <- function(d, i) with(d[i, ], (var(Y) - cov(X, Y)) / (var(X) + var(Y) - 2 * cov(X, Y)))
line <- function(d, i) unname(coef(lm(mpg ~ wt, d[i, ])))
reciprocal <- function(t) 1 / t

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
  boot.ci(boot(precip$x, median_of, 2000)),
  boot.ci(boot(tenths, mean_of, 4999)),
  boot.ci(boot(mtcars, line, 999), index = 2)
)) interval(call)
