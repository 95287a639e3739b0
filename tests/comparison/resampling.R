library(boot)

size <- function() between(1, 500)
problems$runif <- function() problem(call_to("runif", size(), runif(pick(1, 3), -5, 0), pick(0, 1, 1e6)))
problems$rnorm <- function() problem(call_to("rnorm", size(), rnorm(pick(1, 3), 0, 100), pick(1, c(0, 2), 1e-3)))
problems$rexp <- function() problem(call_to("rexp", size(), rlnorm(pick(1, 3), 0, 3)))
problems$rpois <- function() problem(call_to("rpois", size(), rlnorm(pick(1, 3), 2, 3)))
problems$rbinom <- function() problem(call_to("rbinom", size(), between(1, 1e7), pick(runif(1), runif(3), 0, 1, 1e-4)))
problems$sample <- function() {
  n <- between(2, 2000)
  replace <- runif(1) < 0.5
  prob <- maybe(pick(rexp(n), ceiling(rexp(n)), rlnorm(n, 0, 3)), 0.6)
  problem(call_to("sample", as.numeric(1:n), between(1, n * (1 + replace)), replace, prob = prob))
}
problems$scale <- function() {
  problem(call_to("scale", with_gaps(predictors(between(3, 60), pick(1, 3))), center = maybe(FALSE), scale = maybe(FALSE)))
}
mahalanobis <- function(x, center, cov, ...) stats::mahalanobis(x, center, as.matrix(cov), ...)
problems$mahalanobis <- function() {
  x <- predictors(between(12, 60), pick(1, 2, 4))
  spread <- cov(x) + diag(diag(cov(x)) + 1e-6, ncol(x)) / 10
  inverted <- pick(FALSE, TRUE)
  if (inverted) spread <- chol2inv(chol(spread))
  problem(call_to("mahalanobis", x, unname(colMeans(x)), setNames(as.data.frame(spread), names(x)), inverted))
}
problems$table <- function() {
  d <- with_gaps(predictors(between(12, 300), 2, TRUE, are_tied = TRUE), 0.5)
  problem(call_to("table", d$x1, maybe(d$x2, 0.7), useNA = maybe(pick("ifany", "always"), 0.5), exclude = maybe(pick("b", c("A", "c"), 0))))
}

bootstrap <- function(count, statistics, sims = "ordinary") {
  x <- numbers(between(6, 80))
  statistic <- pick_from(statistics)
  if (statistic == "inverse_mean") x <- c(1, 1, rbinom(length(x) - 2, 1, 0.1))
  stype <- switch(statistic, weighted_mean = "w", counted_mean = "f", "i")
  sim <- pick_from(sims)
  call_to("boot", x, as.name(statistic), count,
    sim = sim, stype = stype, strata = maybe(as.numeric(levels_of(length(x), 2))),
    simple = if (sim == "ordinary" && stype == "i") maybe(TRUE, 0.15)
  )
}
pick_from <- function(choices) choices[sample.int(length(choices), 1)]
STATISTICS <- c("mean_of", "median_of", "mean_and_variance", "weighted_mean", "counted_mean")

problems$boot <- function() {
  problem(bootstrap(between(2, 200), STATISTICS, c("ordinary", "balanced", "permutation")), fields("t0", "t"))
}
problems$`boot(cluster=)` <- function() {
  held$boot <- boot_by_cluster
  count <- between(6, 30)
  codes <- sample(rep(seq_len(count), 2 + rpois(count, rlnorm(count))))
  labels <- pick(sample(100, count) - 20, paste0(sample(c("a", "B"), count, TRUE), sample(count)))
  labels <- pick(labels, factor(labels, sample(c(labels, "unused"))))
  d <- data.frame(x = rnorm(length(codes)), y = numbers(length(codes)), g = labels[codes])
  sim <- pick("ordinary", "ordinary", "balanced")
  given <- pick(
    list(d$y, as.name(pick_from(STATISTICS[1:3])), cluster = d$g),
    list(as.formula("y ~ x", held), d, cluster = pick("g", d$g))
  )
  # Balanced draws are refused for strata of few clusters.
  strata <- if (sim == "ordinary" || count > 13) maybe(codes %% 2)
  options <- list(R = between(2, 60), sim = sim, strata = strata, simple = if (sim == "ordinary") maybe(TRUE))
  problem(do.call(call_to, c("boot", given, options), quote = TRUE), fields("t0", "t"))
}
problems$boot_ci <- function() {
  limits <- function(found) lapply(unclass(found)[-(1:3)], function(m) flat(t(m[, ncol(m) - 1:0, drop = FALSE])))
  problem(call_to("boot.ci", bootstrap(between(60, 999), c(STATISTICS, "inverse_mean"), c("ordinary", "ordinary", "balanced")),
    conf = pick(0.95, 0.8, c(0.9, 0.99)), type = pick("norm", "basic", "perc", "bca", "bca", "all")
  ), limits, rewinds = TRUE)
}
problems$boot_array <- function() {
  indices <- runif(1) < 0.5
  fit <- bootstrap(between(2, 30), STATISTICS, c("ordinary", "balanced", "permutation"))
  problem(call_to("boot.array", fit, indices), function(found) value(found - indices), rewinds = TRUE)
}
problems$empinf <- function() {
  problem(call_to("empinf", bootstrap(between(40, 400), STATISTICS), type = maybe(pick("jack", "pos"), 0.5)), rewinds = TRUE)
}
problems$envelope <- function() {
  curves <- predictors(between(99, 999), pick(2, 6, 20), are_tied = runif(1) < 0.2)
  held$envelope <- function(mat, ...) boot::envelope(mat = as.matrix(mat), ...)
  problem(call_to("envelope", mat = curves, level = pick(0.95, 0.8, c(0.9, 0.95))), fields("point", "overall", "k.pt", "k.ov", "err.ov"))
}
problems$tsboot <- function() {
  x <- cumsum(numbers(between(12, 200)))
  problem(call_to("tsboot", x, pick(quote(mean), quote(lag_one)), between(2, 60), between(1, length(x) / 2), pick("fixed", "geom"),
    endcorr = maybe(FALSE), n.sim = maybe(between(10, 300))
  ), fields("t0", "t"))
}
problems$cv_glm <- function() {
  d <- predictors(between(30, 150), pick(1, 2, 3))
  family <- pick("gaussian", "binomial", "poisson")
  d$y <- switch(family, gaussian = response(d), binomial = rbinom(nrow(d), 1, 0.4) + 0, poisson = rpois(nrow(d), 3) + 0)
  fit <- call_to("glm", reformulate(setdiff(names(d), "y"), "y"), family, d)
  problem(call_to("cv.glm", d, fit, K = maybe(between(2, 25), 0.8)), fields("K", "delta"))
}
