# Kernel sums, kernels of a higher order, starting values, np's plots and its specification test.
library(np)
replayed <- c(replayed, "npcdensbw", "npcdistbw", "npudistbw", "lm")

set.seed(3)
n <- 60
d <- data.frame(a = rnorm(n), b = runif(n), f = factor(sample(3, n, TRUE)), o = ordered(sample(c(1, 2, 4), n, TRUE)))
d$y <- d$a + d$a^2 / 4 + (d$f == 2) + rnorm(n, sd = 0.5)
d$s <- as.numeric(filter(d$a, 0.8, "recursive"))
d$r <- round(2 * d$a)
new <- transform(d[1:6, ], a = 2 * a + 0.3)
taking <- function(...) function(fit) lapply(unclass(fit)[c(...)], function(field) I(as.numeric(unlist(field))))
given <- function(name, formula, bws, ...) as.call(list(as.name(name), formula, data = quote(d), bws = bws, bandwidth.compute = FALSE, ...))
rough <- "np's normal distribution function and its kernels' constants have about seven digits"

sums <- taking("ksum")
case(npksum(txdat = d[1:4], tydat = d$y, bws = c(0.5, 0.3, 0.2, 0.4)), sums)
case(npksum(txdat = d[1:4], exdat = new[1:4], bws = c(0.5, 0.3, 0.2, 0.4), ukertype = "liracine", okertype = "wangvanryzin"), sums)
case(npksum(txdat = d[c("f", "a")], tydat = d$y, exdat = new[c("f", "a")], bws = c(0.2, 0.5), return.kernel.weights = TRUE), taking("ksum", "kw"))
case(npksum(y ~ a + o, data = d, bws = c(0.5, 0.3)), sums)
case(npksum(txdat = d$a, tydat = d$y, bws = .(given("npregbw", y ~ a, 0.5, ckertype = "epanechnikov"))), sums)
for (power in 1:3) for (divides in c(FALSE, TRUE)) {
  case(npksum(txdat = d[c("r", "o")], tydat = d$y, bws = c(0.8, 0.3), leave.one.out = TRUE, kernel.pow = .(power), bandwidth.divide = .(divides)), sums)
}
for (type in c("generalized_nn", "adaptive_nn")) for (divides in c(FALSE, TRUE)) {
  case(npksum(txdat = d[c("a", "b")], tydat = d$y, bws = c(7, 9), bwtype = .(type), bandwidth.divide = .(divides)), sums)
}
for (kernel in c("gaussian", "epanechnikov")) for (order in c(2, 4, 6, 8)) for (operator in c("normal", "convolution", "derivative", "integral")) {
  case(npksum(txdat = d$a, tydat = d$y, exdat = new$a, bws = 0.7, ckertype = .(kernel), ckerorder = .(order), operator = .(operator)), sums, atol = 1e-5, why = rough)
}
case(npksum(txdat = d[c("a", "f", "b")], exdat = new[c("a", "f", "b")], bws = c(0.5, 0.2, 0.3), operator = c("derivative", "normal", "convolution"), bandwidth.divide = TRUE), sums)

for (kernel in c("gaussian", "epanechnikov")) for (order in c(4, 6, 8)) {
  of_order <- function(name, formula, bws) given(name, formula, bws, ckertype = kernel, ckerorder = order)
  case(npudens(.(of_order("npudensbw", ~ a + f, c(0.6, 0.2))), newdata = new), taking("dens", "log_likelihood"), printed = TRUE, rtol = 1e-6, why = rough)
  case(npudist(.(of_order("npudistbw", ~ a + o, c(0.6, 0.2))), newdata = new), taking("dist"), printed = TRUE, atol = 2e-6, why = rough)
  case(npreg(.(of_order("npregbw", y ~ a + b, c(1.5, 0.6))), gradients = TRUE), taking("mean", "grad"), printed = TRUE, atol = 1e-6, why = rough)
}
case(npudens(.(given("npudensbw", ~b, 0.2, ckerorder = 4))), taking("dens", "derr"))
case(npudensbw(~ a + b, data = d, bwmethod = "normal-reference", ckerorder = 4), taking("bw"), printed = TRUE)
case(npudistbw(~ a + b, data = d, bwmethod = "normal-reference", ckerorder = 6), taking("bw"), printed = TRUE)
for (order in c(2, 4)) for (name in c("npudensbw", "npudistbw")) {
  case(.(given(name, ~ a + o, c(1.5, 0.5), bwscaling = TRUE, ckerorder = order)), taking("bw", "bandwidth"), printed = TRUE)
}
for (type in c("generalized_nn", "adaptive_nn")) {
  case(npudist(.(given("npudistbw", ~ o + a + b, c(0.2, 7, 9), bwtype = type)), newdata = new), taking("dist", "derr"), printed = TRUE, atol = 2e-6, why = rough)
}

searched <- function(call) {
  npseed(42)
  eval(bquote(case(.(call), function(b) list(optimum = I(if (is.null(b$bw)) c(b$ybw, b$xbw) else b$bw), fval = b$fval))))
}
searched(quote(npregbw(y ~ a, data = d, ckerorder = 4)))
searched(quote(npregbw(y ~ a + f, data = d, ckerorder = 4, bwmethod = "cv.aic", nmulti = 1)))
searched(quote(npudensbw(~a, data = d, ckerorder = 4)))
searched(quote(npudensbw(~a, data = d, ckerorder = 4, bwmethod = "cv.ls")))
searched(quote(npudensbw(~ a + f, data = d, ckerorder = 6, ckertype = "epanechnikov", bwmethod = "cv.ls", nmulti = 1)))
searched(quote(npudistbw(~a, data = d, ckerorder = 4)))
searched(quote(npudistbw(~a, data = d, bwtype = "generalized_nn")))
searched(quote(npudistbw(~ a + b, data = d, bwtype = "adaptive_nn", nmulti = 1)))
searched(quote(npregbw(y ~ a, data = d, bws = 2)))
searched(quote(npregbw(y ~ a + f, data = d, bws = c(1, 0.5), nmulti = 1)))
searched(quote(npudensbw(~ o + a, data = d, bws = c(1, 1), nmulti = 1)))
searched(quote(npudistbw(~a, data = d, bws = 1)))
searched(quote(npcdensbw(xdat = d["a"], ydat = d["y"], bws = c(1, 1), nmulti = 1)))

panels <- function(...) function(all) sapply(c(...), function(name) I(unlist(lapply(unname(all), function(p) as.numeric(p[[name]])))), simplify = FALSE)
plotted <- function(bws, keep, ..., atol = 0) {
  call <- as.call(list(quote(npplot), bws, plot.behavior = "data", neval = 4, ...))
  eval(bquote(if (atol) case(.(call), keep, atol = atol, why = rough) else case(.(call), keep)))
}
resampled <- function(...) plotted(..., plot.errors.method = "bootstrap", plot.errors.boot.num = 9)
npplot <- function(bws, ...) plot(bws, ...)
pdf(NULL)
mixed <- given("npregbw", y ~ a + f + o, c(0.5, 0.2, 0.3))
plotted(mixed, panels("mean", "merr"), plot.errors.method = "asymptotic", xq = 0.2, xtrim = 0.1)
plotted(given("npregbw", y ~ a + b, c(0.7, 0.4), regtype = "ll"), panels("grad", "gerr"), plot.errors.method = "asymptotic", gradients = TRUE)
plotted(given("npregbw", y ~ o + a, c(0.3, 0.5)), panels("mean"), xtrim = -0.1)
resampled(mixed, panels("mean", "merr"), random.seed = 7)
resampled(mixed, panels("grad", "gerr"), gradients = TRUE, plot.errors.type = "quantiles", plot.errors.quantiles = c(0.1, 0.8))
resampled(given("npregbw", y ~ a + b, c(0.7, 0.4)), panels("mean", "merr"))
for (method in c("fixed", "geom")) {
  resampled(given("npregbw", y ~ a, 0.5), panels("merr"), plot.errors.boot.method = method, plot.errors.boot.blocklen = 5)
  resampled(given("npregbw", y ~ s, 0.5), panels("merr"), plot.errors.boot.method = method)
}
for (errors in c("asymptotic", "bootstrap")) {
  with_errors <- function(...) plotted(..., plot.errors.method = errors, plot.errors.boot.num = 9)
  with_errors(given("npudensbw", ~ a + f, c(0.5, 0.2)), panels("dens", "derr"))
  with_errors(given("npudistbw", ~ a + b, c(0.5, 0.2)), panels("dist", "derr"), perspective = FALSE, atol = 2e-6)
  two_sided <- function(name) bquote(.(as.name(name))(xdat = d[c("a", "f")], ydat = d["y"], bws = c(0.6, 0.5, 0.2), bandwidth.compute = FALSE))
  with_errors(two_sided("npcdensbw"), panels("condens", "conderr"), yq = 0.3, ytrim = 0.1)
  with_errors(two_sided("npcdistbw"), panels("condist", "conderr"), atol = 2e-6)
}

tested <- function(...) {
  keep <- function(t) c(taking("Jn", "In", "Omega.hat", "P", "q.90", "q.95", "q.99")(t), list(bws = I(t$bws$bw), replicates = I(as.numeric(na.omit(c(t$Jn.bootstrap, t$In.bootstrap))))))
  call <- as.call(list(quote(npcmstest), model = quote(lm(y ~ a + f, data = d, x = TRUE, y = TRUE)), boot.num = 39, nmulti = 1, ...))
  eval(bquote(case(.(call), keep)))
}
for (pivot in c(TRUE, FALSE)) {
  for (method in c("iid", "wild")) tested(xdat = quote(d[c("a", "f")]), ydat = quote(d$y), pivot = pivot, boot.method = method)
  tested(xdat = quote(d[c("a", "f")]), ydat = quote(d$y), pivot = pivot, distribution = "asymptotic")
}
tested(formula = quote(y ~ a + o), data = quote(d), random.seed = 5, ckertype = "epanechnikov")
