library(boot)
library(np)
library(sm)
source(file.path(dirname(dirname(script)), "drawn.R"))

set.seed(2)
n <- 50
d <- data.frame(a = runif(n), f = factor(sample(3, n, TRUE)), b = runif(n), o = ordered(sample(4, n, TRUE)))
d$y <- d$a + (d$f == 2) / 3 + rnorm(n, sd = 0.5)
tied <- data.frame(a = round(4 * d$a), f = d$f, y = d$y)
tests <- function(s) list(In = I(s$In), P = I(s$P), In_bootstrap = I(as.numeric(t(s$In.bootstrap))))
sigtest <- function(bws, ..., boot.num = 19) {
  call <- as.call(list(quote(npsigtest), bws, boot.num = boot.num, ...))
  eval(bquote(case(.(call), tests, printed = TRUE)))
}
for (type in c("lc", "ll")) {
  given <- function(formula, data, bws, ...) {
    bquote(npregbw(.(formula), data = .(data), bws = .(bws), bandwidth.compute = FALSE, regtype = .(type), ..(list(...))), splice = TRUE)
  }
  mixed <- given(quote(y ~ a + f + b + o), quote(d), c(0.25, 0.3, 0.4, 0.5))
  for (method in c("iid", "wild", "pairwise")) sigtest(mixed, boot.method = method, boot.num = 9)
  sigtest(mixed, pivot = FALSE, index = c(3, 2), random.seed = 7)
  sigtest(mixed, joint = TRUE, index = c(1, 3))
  sigtest(mixed, joint = TRUE, index = c(2, 4))
  sigtest(mixed, joint = TRUE, pivot = FALSE, boot.method = "wild")
  sigtest(given(quote(y ~ a + f), quote(tied), c(0.8, 0.2), ukertype = "liracine"))
  sigtest(given(quote(y ~ a + b), quote(d), c(0.2, 0.3), ckertype = "epanechnikov"))
}
sigtest(given(quote(y ~ a + f), quote(d), c(0.2, 0.3)), boot.num = 199)

# The groups of `large` are binned.
compared <- function(r) c(list(estimate = I(as.numeric(t(r$estimate)))), r[intersect(names(r), c("eval.points", "h", "p", "lower", "upper"))])
large <- rnorm(1250)
halves <- rep(1:2, c(550, 700))
thirds <- rep(1:3, c(200, 600, 450))
invisible(capture.output({
  case(sm.density.compare(mtcars$qsec, mtcars$am, model = "equal"), compared, seed = 1)
  case(sm.density.compare(iris$Sepal.Width, iris$Species, model = "equal"), compared, seed = 2)
  case(sm.density.compare(d$y, d$o, 0.4, "equal", nboot = 30, ngrid = 20, xlim = c(-1, 2)), compared, seed = 3, kind = "Rounding")
  case(sm.density.compare(mtcars$mpg, mtcars$cyl), compared, seed = 4)
  case(sm.density.compare(mtcars$mpg, mtcars$vs, model = "equal", test = FALSE), compared, seed = 4)
  case(sm.density.compare(large, halves, model = "equal"), compared, seed = 5)
  case(sm.density.compare(large, thirds, model = "equal"), compared, seed = 6)
}))

case(jack.after.boot(boot(aircondit$hours, mean_of, 199)), jackknife_plot, seed = 1)
case(jack.after.boot(boot(aircondit$hours, mean_of, 199), stinf = FALSE, alpha = c(0.25, 0.75)), jackknife_plot, seed = 2)
case(jack.after.boot(boot(d$y, mean_of, 199, strata = d$f), useJ = FALSE), jackknife_plot, seed = 3)
case(jack.after.boot(boot(aircondit$hours, weighted_mean, 99, stype = "w"), useJ = FALSE, stinf = FALSE), jackknife_plot, seed = 4)
case(jack.after.boot(boot(aircondit$hours, mean_of, 99, sim = "balanced"), t = log(1:99)), jackknife_plot, seed = 5)
