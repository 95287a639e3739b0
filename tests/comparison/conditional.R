# Conditional densities, distributions and quantiles.
library(np)

smoothing_of <- function(x) {
  unname(sapply(x, function(v) if (is.factor(v)) runif(1, 0.05, 0.45) else (IQR(v) + sd(v) / 10) * runif(1, 0.1, 1)))
}
for (name in c("npcdens", "npcdist", "npqreg")) local({
  own <- name
  problems[[own]] <<- function() {
    x <- predictors(between(20, 80), pick(1, 2, 3), has_factors = TRUE)
    y <- response(x)
    problem(
      call_to(own,
        bws = smoothing_of(cbind(y, x)), txdat = x, tydat = y, tau = if (own == "npqreg") runif(1, 0.05, 0.95),
        cxkertype = maybe("epanechnikov"), oxkertype = maybe("wangvanryzin")
      ),
      fields(c(npcdens = "condens", npcdist = "condist", npqreg = "quantile")[[own]])
    )
  }
})
for (name in c("npcdensbw", "npcdistbw")) local({
  own <- name
  problems[[own]] <<- function() {
    npseed(42)
    x <- predictors(between(20, 50), pick(1, 1, 2), has_factors = TRUE)
    problem(call_to(own, xdat = x, ydat = response(x)), fields("xbw", "ybw"))
  }
})
problems$npudist <- function() {
  x <- predictors(between(20, 120), pick(1, 2, 3))
  problem(call_to("npudist", bws = smoothing_of(x), tdat = x), fields("dist"))
}
problems$npudistbw <- function() {
  npseed(42)
  problem(call_to("npudistbw", dat = predictors(between(20, 70), pick(1, 1, 2))), fields("bw"))
}
