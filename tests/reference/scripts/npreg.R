library(np)

estimates <- function(fit) {
  some <- unique(round(seq(1, length(fit$mean), length.out = 30)))
  list(at = some - 1, mean = fit$mean[some], merr = fit$merr[some], R2 = fit$R2, MSE = fit$MSE)
}
mixed <- transform(wage1[c("lwage", "educ", "female", "numdep", "exper")], numdep = ordered(numdep))
birds <- na.omit(penguins[c("body_mass_g", "flipper_length_mm", "species")])
graded <- data.frame(
  mpg = mtcars$mpg, carb = ordered(mtcars$carb * 1.3),
  gear = ordered(mtcars$gear, labels = c("low", "mid", "high")), cyl = factor(mtcars$cyl, c(4, 6, 8, 12))
)
set.seed(1)
wave <- data.frame(x = runif(1200))
wave$y <- sin(6 * wave$x) + rnorm(1200, sd = 0.3)

# At given bandwidths, every number must be np's.
for (type in c("lc", "ll")) {
  case(npreg(bws = 2, txdat = cps71["age"], tydat = cps71$logwage, regtype = .(type)), estimates, printed = TRUE)
  case(npreg(bws = 0.03, txdat = wave["x"], tydat = wave$y, regtype = .(type)), estimates)
  case(npreg(bws = c(2, 0.1, 0.4, 5), txdat = mixed[-1], tydat = mixed$lwage, regtype = .(type)), estimates, printed = TRUE)
  case(npreg(bws = c(4, 0), txdat = birds[-1], tydat = birds$body_mass_g, regtype = .(type)), estimates)
  case(
    npreg(bws = c(2, 0.5, 1, 5), txdat = mixed[1:400, -1], tydat = mixed$lwage[1:400], exdat = mixed[401:526, -1], regtype = .(type)),
    function(fit) estimates(fit)[1:3], printed = TRUE
  )
}
case(npreg(bws = c(0.3, 0.5, 0.2), txdat = graded[-1], tydat = graded$mpg), estimates)

# np stops its search early, so its bandwidths agree only loosely. At them, its objective is exact.
searched <- function(call, ...) {
  npseed(42)
  eval(bquote(case(.(call), function(bws) list(bw = I(bws$bw), fval = as.numeric(bws$fval)), ...)))
}
for (type in c("lc", "ll")) {
  for (method in c("cv.ls", "cv.aic")) {
    for (call in expression(
      npregbw(logwage ~ age, data = cps71), npregbw(accel ~ times, data = mcycle),
      npregbw(waiting ~ eruptions, data = faithful), npregbw(mpg ~ wt, data = mtcars), npregbw(y ~ x, data = wave)
    )) {
      call[c("regtype", "bwmethod")] <- list(type, method)
      searched(call, rtol = 2e-4, why = "np's own tolerance on a bandwidth is 1.5e-4")
    }
    searched(bquote(npregbw(body_mass_g ~ flipper_length_mm + species, data = birds, regtype = .(type), bwmethod = .(method))))
  }
  searched(bquote(npregbw(lwage ~ educ + female + numdep + exper, data = mixed, regtype = .(type))))
  searched(bquote(npregbw(mpg ~ wt + hp + factor(am), data = mtcars, regtype = .(type))))
}
searched(quote(npregbw(lwage ~ educ + exper + tenure + female + married, data = wage1, regtype = "ll", bwmethod = "cv.aic")))
# At small bandwidths the slope at an isolated row is undetermined, which must not attract the search.
set.seed(10)
skewed <- data.frame(x = c(rlnorm(59), 16))
skewed$y <- sin(2 * skewed$x) + rnorm(60, sd = 0.4)
case(
  npregbw(y ~ x, data = skewed, regtype = "ll"), function(bws) list(bw = I(bws$bw)), isolated = TRUE,
  rtol = 2e-4, why = "np's own tolerance on a bandwidth is 1.5e-4"
)
searched(quote(npregbw(mpg ~ wt + factor(cyl), data = mtcars, regtype = "ll", nmulti = 10)))
searched(quote(npregbw(mpg ~ carb + gear + cyl, data = droplevels(graded))))
searched(quote(npregbw(Sepal.Length ~ Species, data = iris)))

case(npregbw(logwage ~ age, data = cps71), function(bws) list(bw = I(bws$bw)), printed = TRUE, published = TRUE,
  rtol = 2e-5, why = "np stops within 2e-5 of the optimum, and rlocal converges")
case(
  npreg(npregbw(logwage ~ age, data = cps71, regtype = "ll", bwmethod = "cv.aic")),
  function(fit) list(bw = I(fit$bw), R2 = fit$R2), printed = TRUE, published = TRUE,
  rtol = 2e-5, why = "np stops within 2e-5 of the optimum, and rlocal converges"
)

# ---- Gradients, other kernels, and nearest-neighbour bandwidths
set.seed(2)
varied <- data.frame(a = runif(90), f = factor(sample(c("u", "v", "w"), 90, TRUE)), b = rnorm(90), o = ordered(sample(4, 90, TRUE)))
height <- sin(5 * varied$a) + varied$b / 2 + as.numeric(varied$o) / 3 + (varied$f == "v") + rnorm(90, sd = 0.3)
slopes <- function(fit) {
  found <- estimates(fit)
  rows <- found$at + 1
  c(found, list(grad = as.vector(t(fit$grad[rows, ])), gerr = as.vector(t(fit$gerr[rows, fit$bws$icon]))))
}
for (type in c("lc", "ll")) {
  for (kernel in c("gaussian", "epanechnikov", "uniform")) {
    case(npreg(bws = c(0.4, 0.3, 2.5, 0.4), txdat = varied, tydat = height, regtype = .(type), ckertype = .(kernel), gradients = TRUE), slopes, printed = TRUE)
    case(npreg(bws = 0.11, txdat = wave["x"], tydat = wave$y, regtype = .(type), ckertype = .(kernel), gradients = TRUE), slopes)
  }
  case(npreg(bws = c(0.2, 0.3, 1, 0.4), txdat = varied, tydat = height, regtype = .(type), ukertype = "liracine", okertype = "wangvanryzin", gradients = TRUE), slopes, printed = TRUE)
  case(npreg(bws = 3, txdat = cps71["age"], tydat = cps71$logwage, regtype = .(type), gradients = TRUE), slopes)
  case(npreg(bws = c(2, 0.1, 0.4, 5), txdat = mixed[-1], tydat = mixed$lwage, regtype = .(type), gradients = TRUE), slopes)
  case(npreg(bws = c(20, 0.3, 30, 0.4), txdat = varied, tydat = height, regtype = .(type), bwtype = "generalized_nn", gradients = TRUE), function(fit) slopes(fit)[c("at", "mean", "grad")], printed = TRUE)
  case(npreg(bws = c(20, 0.3, 30, 0.4), txdat = varied, tydat = height, regtype = .(type), bwtype = "adaptive_nn", gradients = TRUE), function(fit) slopes(fit)[c("at", "mean", "grad")])
  for (method in c("cv.ls", "cv.aic")) {
    for (settings in list(
      list(ckertype = "epanechnikov"), list(ckertype = "uniform"), list(bwtype = "generalized_nn"), list(bwtype = "adaptive_nn")
    )) {
      searched(as.call(c(as.list(quote(npregbw(logwage ~ age, data = cps71))), regtype = type, bwmethod = method, settings)),
        stuck = type == "lc" && method == "cv.aic" && identical(settings$ckertype, "uniform")
      )
      is_wrong <- type == "ll" && identical(settings$bwtype, "generalized_nn") # it depends on the rows' order
      if (method == "cv.ls" && !is_wrong) searched(as.call(c(as.list(quote(npregbw(xdat = varied[1:2], ydat = height))), regtype = type, settings)))
    }
  }
  searched(bquote(npregbw(xdat = varied, ydat = height, regtype = .(type), ukertype = "liracine", okertype = "wangvanryzin")))
}
