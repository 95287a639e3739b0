library(KernSmooth)
library(MASS)

sample_of <- function() numbers(between(5, 3000))
curve <- fields("x", "y")
width_for <- function(x) (if (IQR(x)) IQR(x) else 1) * runif(1, 0.05, 0.8)
pairs_of <- function(least = 10) {
  x <- numbers(between(least, 600))
  data.frame(x = x, y = response(x))
}

problems$bw_nrd0 <- function() problem(call_to("bw.nrd0", sample_of()))
problems$bw_nrd <- function() problem(call_to("bw.nrd", sample_of()))
problems$bw_ucv <- function() problem(call_to("bw.ucv", sample_of(), nb = maybe(pick(100, 1000), 0.2)))
problems$bw_bcv <- function() problem(call_to("bw.bcv", sample_of(), nb = maybe(pick(100, 1000), 0.2)))
problems$bw_SJ <- function() {
  problem(call_to("bw.SJ", sample_of(), nb = maybe(pick(100, 1000), 0.2), method = maybe("dpi")))
}
problems$dpik <- function() {
  problem(call_to("dpik", sample_of(),
    scalest = maybe(pick("stdev", "iqr")), level = maybe(pick(0, 1, 3)),
    kernel = maybe(pick("box", "epanech", "biweight", "triweight")), gridsize = maybe(401, 0.1)
  ))
}
problems$density <- function() {
  x <- sample_of()
  weights <- maybe(prop.table(rexp(length(x))), 0.2)
  gaps <- if (is.null(weights)) maybe(sample(length(x), 2), 0.2)
  kernel <- maybe(pick("epanechnikov", "rectangular", "triangular", "biweight", "cosine", "optcosine"), 0.5)
  problem(call_to("density", replace(x, gaps, NA),
    bw = maybe(pick("nrd", "ucv", "bcv", "SJ", "SJ-dpi", width_for(x)), 0.6), adjust = maybe(runif(1, 0.5, 2)),
    kernel = kernel, weights = weights, n = maybe(pick(50, 1000), 0.2), cut = maybe(pick(0, 5), 0.2),
    from = maybe(unname(quantile(x, 0.1)), 0.1), na.rm = if (length(gaps)) TRUE
  ), fields("x", "y", "bw"))
}
problems$bkde <- function() {
  x <- sample_of()
  problem(call_to("bkde", x,
    kernel = maybe(pick("box", "epanech", "biweight", "triweight")), canonical = maybe(TRUE, 0.1),
    bandwidth = maybe(width_for(x), 0.5), gridsize = maybe(pick(101, 1000), 0.2)
  ), curve)
}
problems$kde2d <- function() {
  d <- pairs_of()
  problem(
    call_to("kde2d", d$x, d$y, h = maybe(c(width_for(d$x), width_for(d$y)) * 3), n = maybe(c(7, 12))),
    fields("x", "y", "z")
  )
}
problems$ksmooth <- function() {
  d <- pairs_of()
  problem(call_to("ksmooth", d$x, d$y, pick("box", "normal"), width_for(d$x),
    n.points = maybe(37), x.points = maybe(sample(d$x, 8), 0.2)
  ), curve)
}
problems$lowess <- function() {
  d <- pairs_of()
  problem(call_to("lowess", d$x, d$y, f = maybe(runif(1, 0.15, 1), 0.6), iter = maybe(pick(0, 1, 5)), delta = maybe(0)), curve)
}
problems$locpoly <- function() {
  d <- pairs_of(20)
  drv <- pick(0, 0, 0, 1)
  problem(call_to("locpoly", d$x, maybe(d$y, 0.85),
    drv = drv, degree = maybe(drv + pick(0, 1, 2)), bandwidth = width_for(d$x) * pick(1, 1, 1, 30), gridsize = maybe(101, 0.2)
  ), curve)
}
problems$dpill <- function() {
  d <- pairs_of(30)
  problem(call_to("dpill", d$x, d$y, blockmax = maybe(2), trim = maybe(0.05)))
}
problems$loess <- function() {
  d <- predictors(between(40, 200), pick(1, 1, 2))
  d$y <- response(d)
  family <- maybe("symmetric")
  fit <- call_to("loess", reformulate(setdiff(names(d), "y"), "y"), with_gaps(d),
    weights = if (is.null(family)) maybe(runif(nrow(d), 0.5, 2), 0.2), span = maybe(runif(1, 0.4, 1), 0.6),
    degree = maybe(1), family = family, surface = maybe("direct")
  )
  # How far R's own answer moves with the order of the rows and their last digits.
  answer <- function(rows) {
    fit[[3]] <- rows
    fit$weights <- NULL
    suppressWarnings(unlist(predict(eval(fit, held), d[1:12, ], se = TRUE)[1:2]))
  }
  rows <- eval(fit[[3]], held)
  moved <- tryCatch(replicate(3, answer(rows[sample(nrow(rows)), ] * (1 + 1e-15))) / answer(rows) - 1, error = function(e) 0)
  problem(call_to("predict", fit, d[1:12, ], se = TRUE), fields("fit", "se.fit"), wobble = max(abs(moved), 0, na.rm = TRUE))
}
