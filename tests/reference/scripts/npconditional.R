library(np)
replayed <- c(replayed, "npcdensbw", "npcdistbw", "npudistbw")

set.seed(1)
mixed <- data.frame(
  a = rnorm(70), f = factor(sample(c("u", "v", "w"), 70, TRUE)), o = ordered(sample(c(1, 2, 4, 7), 70, TRUE))
)
mixed$y <- mixed$a + (mixed$f == "u") + rnorm(70, 0, 0.7)
mixed$z <- mixed$y + rexp(70)
mixed$g <- factor(ifelse(mixed$a + rnorm(70) > 0, "high", "low"))
mixed$k <- ordered(findInterval(mixed$a + rnorm(70), c(-1, 0, 1)))
x <- mixed[c("a", "f", "o")]
new <- transform(mixed[1:8, ], a = a + 0.3, y = y - 0.2)

taking <- function(...) function(fit) lapply(unclass(fit)[c(...)], function(field) I(as.numeric(unlist(field))))
given <- function(name, formula, bws, ...) as.call(list(as.name(name), formula, data = quote(mixed), bws = bws, bandwidth.compute = FALSE, ...))
rough <- "np's normal distribution function has about seven digits"
# np's gradients corrupt its memory if the response is a factor.
has_gradients <- function(bws) identical(bws[[2]][[2]], quote(y))
fields_for <- function(bws, ...) taking(..., "conderr", if (has_gradients(bws)) "congrad")
of_density <- function(bws) {
  case(npcdens(.(bws), gradients = .(has_gradients(bws))), fields_for(bws, "condens", "log_likelihood"),
    printed = TRUE, atol = 1e-9, why = "rlocal's gradients are differences"
  )
}
of_distribution <- function(bws) {
  case(npcdist(.(bws), gradients = .(has_gradients(bws))), fields_for(bws, "condist"), printed = TRUE, atol = 2e-6, why = rough)
}

of_density(given("npcdensbw", y ~ a + f + o, c(0.5, 0.6, 0.3, 0.4)))
of_density(given("npcdensbw", y ~ a + f + o, c(0.5, 0.6, 0.3, 0.4), uxkertype = "liracine", oxkertype = "wangvanryzin"))
of_density(given("npcdensbw", y ~ a + z, c(0.5, 0.6, 0.7), cxkertype = "epanechnikov", cykertype = "epanechnikov"))
# np's errors take the response's kernel for the regressors too.
case(npcdens(.(given("npcdensbw", y ~ a, c(0.5, 0.6), cykertype = "epanechnikov"))), taking("condens"), printed = TRUE)
of_density(given("npcdensbw", g ~ a + f, c(0.2, 0.6, 0.3)))
of_density(given("npcdensbw", k ~ a + o, c(0.2, 0.6, 0.3)))
of_density(given("npcdensbw", k ~ a, c(0.2, 0.6), oykertype = "wangvanryzin"))
of_distribution(given("npcdistbw", y ~ a + f + o, c(0.5, 0.6, 0.3, 0.4)))
of_distribution(given("npcdistbw", o ~ a + k, c(0.5, 0.6, 0.3)))
of_distribution(given("npcdistbw", y ~ a, c(0.5, 0.6), cxkertype = "epanechnikov", cykertype = "epanechnikov"))
case(npcdens(.(given("npcdensbw", y ~ a + f, c(0.5, 0.6, 0.3))), newdata = new), taking("condens", "conderr"), printed = TRUE)
case(
  npcdens(bws = c(0.5, 0.2, 0.6, 0.3, 0.4), txdat = x, tydat = mixed[c("y", "g")], exdat = new[names(x)], eydat = new[c("y", "g")]),
  taking("condens", "conderr")
)
case(npcdist(bws = c(0.5, 0.7, 0.6, 0.3, 0.4), txdat = x, tydat = mixed[c("y", "z")]), taking("condist"), atol = 2e-6, why = rough)
for (tau in c(0.01, 0.3, 0.5)) {
  bws <- given("npcdistbw", y ~ a + f + o, c(0.5, 0.6, 0.3, 0.4))
  case(npqreg(.(bws), tau = .(tau)), taking("quantile"), printed = TRUE, atol = 1e-4, why = "np stops its search for a quantile early")
}
case(npudist(.(given("npudistbw", ~ y + o, c(0.5, 0.3)))), taking("dist", "derr"), printed = TRUE, atol = 2e-6, why = rough)
case(npudist(bws = 0.4, tdat = mixed["y"], edat = new["y"]), taking("dist", "derr"), printed = TRUE, atol = 2e-6, why = rough)
case(.(given("npcdensbw", k ~ a + f + o, c(0.2, 0.6, 0.3, 0.4))), taking("sfactor"), printed = TRUE)
case(.(given("npcdistbw", y ~ a + f + o, c(0.5, 0.6, 0.3, 0.4), cykertype = "epanechnikov")), taking("sfactor"), printed = TRUE)
case(npcdensbw(y ~ a + f, data = mixed, bwmethod = "normal-reference"), taking("xbw", "ybw"), printed = TRUE)
case(npcdistbw(y ~ a + z + o, data = mixed, bwmethod = "normal-reference"), taking("xbw", "ybw"), printed = TRUE)
case(npudistbw(~ y + a, data = mixed, bwmethod = "normal-reference"), taking("bw"), printed = TRUE)

searched <- function(call, rtol = 5e-3) {
  npseed(42)
  fields <- if (call[[1]] == "npudistbw") taking("bw", "fval") else taking("xbw", "ybw", "fval")
  eval(bquote(case(.(call), fields, rtol = .(rtol), atol = 1e-3, why = "np's search stops short of the optimum")))
}
searched(quote(npcdensbw(eruptions ~ waiting, data = faithful)), 2e-4)
searched(quote(npcdensbw(y ~ a + f, data = mixed)))
searched(quote(npcdensbw(g ~ a, data = mixed)))
searched(quote(npcdensbw(k ~ a, data = mixed)))
searched(quote(npcdensbw(xdat = mixed["a"], ydat = mixed[c("y", "z")])))
searched(quote(npcdistbw(y ~ a + f, data = mixed, nmulti = 1)))
searched(quote(npcdistbw(k ~ a, data = mixed, nmulti = 1)))
searched(quote(npcdistbw(y ~ a, data = mixed, do.full.integral = TRUE, nmulti = 1)))
searched(quote(npcdistbw(y ~ a, data = mixed, ngrid = 20)))
searched(quote(npudistbw(~eruptions, data = faithful)))
searched(quote(npudistbw(~ y + k, data = mixed, do.full.integral = TRUE)))
