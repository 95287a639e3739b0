library(np)

estimates <- function(fit) {
  some <- unique(round(seq(1, length(fit$dens), length.out = 30)))
  list(at = some - 1, dens = fit$dens[some], derr = fit$derr[some], log_likelihood = fit$log_likelihood)
}
set.seed(1)
mixed <- data.frame(a = rnorm(120), f = factor(sample(c("u", "v", "w"), 120, TRUE, c(5, 3, 1))), o = ordered(rbinom(120, 6, 0.4)))
mixed$b <- mixed$a + (mixed$f == "u") + rexp(120)
for (kernel in c("gaussian", "epanechnikov", "uniform")) {
  case(npudens(bws = c(0.5, 0.2, 0.3, 0.8), tdat = mixed, ckertype = .(kernel)), estimates, printed = TRUE)
}
case(npudens(bws = c(0.5, 0.2, 0.3, 0.8), tdat = mixed, ukertype = "liracine", okertype = "wangvanryzin"), estimates, printed = TRUE)
case(npudens(bws = c(0.5, 0, 0, 0.8), tdat = mixed[1:100, ], edat = mixed[1:20, ]), estimates, printed = TRUE)
case(npudens(bws = c(9, 0.2, 0.3, 12), tdat = mixed, bwtype = "generalized_nn"), estimates, printed = TRUE)
case(npudens(bws = c(9, 0.2, 0.3, 12), tdat = mixed, bwtype = "adaptive_nn"), function(fit) estimates(fit)[-3])
case(npudens(bws = 0.2, tdat = faithful["eruptions"]), estimates)

searched <- function(call, ...) {
  npseed(42)
  eval(bquote(case(.(call), function(bws) list(bw = I(bws$bw), fval = as.numeric(bws$fval)), ...)))
}
for (method in c("cv.ml", "cv.ls")) {
  for (x in expression(faithful["eruptions"], galaxies, precip, rivers, mixed["b"])) {
    searched(bquote(npudensbw(dat = .(x), bwmethod = .(method))), rtol = 2e-4, why = "np's own tolerance on a bandwidth is 1.5e-4")
  }
  searched(bquote(npudensbw(~ a + f + o + b, data = mixed, bwmethod = .(method))))
  searched(bquote(npudensbw(~ a + f + o, data = mixed, bwmethod = .(method), ukertype = "liracine", okertype = "wangvanryzin")))
  searched(bquote(npudensbw(~ f + o, data = mixed, bwmethod = .(method))))
  searched(bquote(npudensbw(~ a + b, data = mixed, bwmethod = .(method), ckertype = "epanechnikov")), loose = method == "cv.ls")
  searched(bquote(npudensbw(~ b, data = mixed, bwmethod = .(method), ckertype = "epanechnikov")), loose = method == "cv.ls")
}
searched(quote(npudensbw(~ eruptions + waiting, data = faithful)))
searched(quote(npudensbw(~ FL + RW + sex, data = crabs)))
searched(quote(npudensbw(~ a + b, data = mixed, ckertype = "uniform")))
for (type in c("generalized_nn", "adaptive_nn")) searched(bquote(npudensbw(~ a + b + f, data = mixed, bwtype = .(type))))
case(npudensbw(~ a + f + o + b, data = mixed, bwmethod = "normal-reference"), function(bws) list(bw = I(bws$bw)), printed = TRUE)
