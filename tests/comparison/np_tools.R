# Kernel sums, np's plots and its specification test.
library(np)
replayed <- c(replayed, "lm")

widths_of <- function(x) {
  unname(sapply(x, function(v) if (is.factor(v)) runif(1, 0.05, 0.45) else (IQR(v) + sd(v)) * runif(1, 0.2, 1)))
}
problems$npksum <- function() {
  x <- predictors(between(10, 120), pick(1, 2, 3), has_factors = TRUE)
  problem(
    call_to("npksum",
      txdat = x, tydat = response(x), bws = widths_of(x), ckerorder = maybe(pick(4, 6)), kernel.pow = maybe(pick(2, 3)),
      leave.one.out = maybe(TRUE), bandwidth.divide = maybe(TRUE), okertype = maybe("wangvanryzin")
    ),
    fields("ksum")
  )
}

# plot() makes the bandwidths, which use random numbers, before the seed is set.
npplot <- function(bws, ...) plot(bws, ...)
problems$npplot <- function() {
  x <- predictors(between(25, 80), pick(1, 2, 3), has_factors = TRUE)
  y <- response(x)
  chosen <- call_to("npregbw", xdat = x, ydat = y, bws = widths_of(x), bandwidth.compute = FALSE)
  problem(
    call_to("npplot", chosen,
      xq = maybe(runif(1)), xtrim = maybe(runif(1, -0.1, 0.3)), neval = 5, plot.behavior = "data",
      plot.errors.method = "bootstrap", plot.errors.boot.num = 9, plot.errors.type = maybe("quantiles")
    ),
    function(panels) sapply(c("mean", "merr"), function(name) flat(unlist(lapply(panels, `[[`, name), use.names = FALSE)), simplify = FALSE)
  )
}

problems$npcmstest <- function() {
  x <- predictors(between(30, 80), 1)
  d <- data.frame(x = x[[1]], y = response(x))
  problem(
    call_to("npcmstest",
      xdat = d["x"], ydat = d$y, model = call_to("lm", y ~ x, data = d, x = TRUE, y = TRUE),
      boot.num = 19, boot.method = maybe("wild"), pivot = maybe(FALSE)
    ),
    function(test) c(fields("Jn", "In", "P")(test), list(bws = flat(test$bws$bw)))
  )
}
