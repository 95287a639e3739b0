# The methods that multiply kernels or densities across mixed columns.
library(np)
library(naivebayes)

bandwidths_for <- function(x, bwtype, ukertype) {
  unname(sapply(x, function(v) {
    if (is.ordered(v) || (is.factor(v) && ukertype == "liracine")) return(runif(1, 0, 0.9))
    if (is.factor(v)) return(runif(1, 0, 1 - 1 / nlevels(v)))
    if (bwtype == "fixed") (IQR(v) + sd(v) / 10) * runif(1, 0.1, 1) else ceiling((length(unique(v)) - 2) * runif(1, 0.2, 0.8))
  }))
}
at_bandwidths <- function(.name, x, ...) {
  bwtype <- pick("fixed", "fixed", "fixed", "generalized_nn", "adaptive_nn")
  ukertype <- pick("aitchisonaitken", "liracine")
  call_to(.name,
    bws = bandwidths_for(x, bwtype, ukertype), ..., bwtype = bwtype, ukertype = ukertype,
    ckertype = maybe(pick("epanechnikov", "uniform")), okertype = maybe("wangvanryzin")
  )
}
mixed <- function(most) predictors(between(20, most), pick(1, 1, 2, 3), has_factors = TRUE)
moved <- function(x) {
  x$x1 <- x$x1 + rnorm(nrow(x), 0, IQR(x$x1) / 3)
  x[1:12, , drop = FALSE]
}

problems$npreg <- function() {
  x <- mixed(120)
  problem(
    at_bandwidths("npreg", x, txdat = x, tydat = response(x), exdat = maybe(moved(x), 0.5), regtype = pick("lc", "ll")),
    function(fit) if (fit$bws$type == "fixed") fields("mean", "merr")(fit) else fields("mean")(fit)
  )
}
problems$npudens <- function() {
  x <- mixed(120)
  problem(at_bandwidths("npudens", x, tdat = x, edat = maybe(moved(x), 0.5)), fields("dens"))
}
problems$npregbw <- function() {
  npseed(42)
  x <- mixed(70)
  problem(call_to("npregbw",
    xdat = x, ydat = response(x), regtype = pick("lc", "ll"), bwmethod = maybe("cv.aic"),
    ckertype = maybe("epanechnikov", 0.15)
  ), fields("bw"))
}
problems$npudensbw <- function() {
  npseed(42)
  x <- mixed(70)
  # A spike on each tied value is no answer, so it counts as a failure of R's.
  unless_spiked <- function(bws) {
    steps <- sapply(x, function(v) if (is.factor(v) || !anyDuplicated(v)) 0 else median(diff(sort(unique(v)))))
    if (bws$method != "normal-reference" && any(bws$bw < steps / 2)) stop("spikes")
    fields("bw")(bws)
  }
  problem(call_to("npudensbw", dat = x, bwmethod = pick("cv.ml", "cv.ml", "cv.ls", "normal-reference")), unless_spiked)
}
problems$naive_bayes <- function() {
  d <- predictors(between(40, 400), pick(1, 2, 4), has_factors = TRUE)
  is_poisson <- runif(1) < 0.2
  if (is_poisson) d$count <- rpois(nrow(d), pick(0.5, 20))
  y <- classes(d)
  d <- with_gaps(d)
  is_kernel <- runif(1) < 0.5
  fit <- call_to("naive_bayes", y ~ ., cbind(d, y)[-(1:10), ],
    prior = maybe(prop.table(runif(nlevels(y))), 0.2), laplace = maybe(pick(0.5, 1)), usekernel = is_kernel,
    usepoisson = is_poisson, bw = if (is_kernel) maybe("SJ", 0.2), adjust = if (is_kernel) maybe(2, 0.2)
  )
  problem(call_to("predict", fit, d[1:15, , drop = FALSE], type = "prob"))
}
