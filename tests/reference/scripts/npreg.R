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

# Rugged criteria: the best optimum is finer than the rows' spacing, or lies beside another.
fine_x <- c(
  0.01943, 0.04465, 0.1276, 0.2464, 0.2601, 0.3141, 0.3356, 0.368, 0.3707, 0.3884, 0.4085, 0.4322, 0.4415,
  0.4649, 0.485, 0.4883, 0.4959, 0.5766, 0.5768, 0.5841, 0.6486, 0.6786, 0.6947, 0.7941, 0.8085, 0.8412,
  0.8439, 0.8593, 0.8918, 0.9555, 0.9582, 0.9711, 0.985, 0.9872
)
fine_y <- c(
  10.18, 10.47, 10.49, 10.8, 10.71, 11.04, 10.9, 11.06, 11, 10.79, 10.79, 10.91, 10.9, 10.69, 10.47, 10.32,
  10.05, 9.918, 9.699, 9.583, 9.427, 9.31, 9.291, 9.03, 9.082, 9.154, 9.223, 9.047, 9.247, 9.239, 9.136,
  9.583, 9.766, 9.854
)
searched(quote(npregbw(xdat = fine_x, ydat = fine_y)), rtol = 2e-4, why = "np's own tolerance on a bandwidth is 1.5e-4")
rugged <- data.frame(a = c(
  -4.728, -3.872, -2.659, -1.852, -1.56, -1.269, -0.8123, -0.8006, -0.7361, -0.6114, -0.6106, -0.585, -0.572,
  -0.2974, -0.2797, -0.2484, -0.1812, -0.1746, -0.1428, -0.03547, 0.06752, 0.1873, 0.3047, 0.3728, 0.3921,
  0.4104, 0.4725, 0.5124, 0.6022, 0.6049, 0.7406, 0.8564, 0.8876, 0.9202, 0.9579, 1.039, 1.223, 1.665, 1.672,
  2.135, 2.375, 2.585, 3.018, 4.641
), b = c(
  0.845, 0.5707, 0.9262, 5.856, 1.444, 2.157, 1.052, 0.136, 1.363, 11.04, 2.856, 0.5477, 1.673, 1.372, 0.1754,
  2.37, 0.5046, 0.8416, 1.901, 0.3346, 0.4079, 3.289, 0.7315, 0.4223, 4.412, 1.383, 0.964, 0.7786, 1.027,
  0.5117, 1.662, 1.349, 3.906, 0.6991, 0.6707, 3.42, 0.3037, 0.404, 0.6265, 5.762, 0.2241, 2.73, 0.3627, 1.563
), y = c(
  66.92, 106, 77.24, 5.465, 27.45, 6.706, 39.9, 40.78, 99.49, 56.75, -80.73, 140.4, -8.58, 91.39, 7.333,
  -91.78, 99.02, 117.1, -35.56, 155.9, 132.8, 5.754, 31.86, 165.5, -45.38, -107.2, -124.4, 51.69, -101.5,
  16.25, -229, -116.1, -133.7, 7.103, -45.12, -196.1, -28.71, 31.34, 24, -183.3, 1.891, -56.06, 42.53, -84.79
))
searched(quote(npregbw(y ~ a + b, data = rugged, nmulti = 20)))
