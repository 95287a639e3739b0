# The resampling tests, and the jackknife after the bootstrap.
library(boot)
library(np)
library(sm)
source(file.path(dirname(script), "..", "reference", "drawn.R"))

problems$npsigtest <- function() {
  x <- predictors(between(25, 80), pick(1, 2, 3), has_factors = TRUE)
  bws <- unname(sapply(x, function(v) if (is.factor(v)) runif(1, 0.05, 0.45) else (IQR(v) + sd(v)) * runif(1, 0.2, 1)))
  chosen <- call_to("npregbw", xdat = x, ydat = response(x), bws = bws, bandwidth.compute = FALSE, regtype = pick("lc", "ll"))
  problem(
    call_to("npsigtest", chosen,
      boot.num = 9, boot.method = maybe(pick("wild", "wild", "pairwise", "wild-rademacher"), 0.5), pivot = maybe(FALSE),
      joint = maybe(TRUE), index = maybe(as.numeric(sample(ncol(x), between(1, ncol(x))))), random.seed = maybe(between(1, 1e6))
    ),
    fields("In", "P", "In.bootstrap")
  )
}

problems$sm_density_compare <- function() {
  n <- pick(between(15, 200), between(15, 200), between(600, 3000))
  problem(
    call_to("sm.density.compare", numbers(n), levels_of(n, pick(2, 2, 3, 4)), model = "equal", nboot = pick(20, 100), ngrid = maybe(30, 0.1)),
    fields("estimate", "eval.points", "h", "p", "lower", "upper")
  )
}

problems$jack_after_boot <- function() {
  x <- numbers(between(6, 60), are_tied = FALSE)
  resampled <- call_to("boot", x, quote(mean_of), between(100, 500),
    sim = maybe("balanced"), strata = maybe(as.numeric(levels_of(length(x), 2)))
  )
  problem(
    call_to("jack.after.boot", resampled, useJ = maybe(FALSE), stinf = maybe(FALSE), alpha = maybe(sort(runif(3)))),
    jackknife_plot
  )
}
