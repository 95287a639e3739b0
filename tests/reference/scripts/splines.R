replayed <- c(replayed, "smooth.spline")
few <- function(v) I(v[unique(round(seq(1, length(v), length.out = min(length(v), 25))))])
spline <- function(fit) {
  c(lapply(fit[c("x", "y", "w", "yin", "lev")], few), fit[c("df", "lambda", "crit", "pen.crit", "cv.crit")], spar = as.numeric(fit$spar))
}
curve <- function(fit) lapply(fit[c("x", "y")], few)
searched <- "The search's last steps depend on the last digits of its criterion."

set.seed(1)
x <- round(runif(1000), 5)
y <- round(sin(8 * x) + rnorm(1000, 0, 0.3), 3)
x50 <- x[1:50]; y50 <- y[1:50]; x200 <- x[1:200]; y200 <- y[1:200]
weights <- round(rexp(133), 2) + 0.1
some_zero <- replace(weights, c(1, 20:23, 90), 0)

for (spar in c(0.2, 0.6, 0.9)) {
  case(smooth.spline(cars$speed, cars$dist, spar = .(spar)), spline, printed = TRUE)
  case(smooth.spline(mcycle$times, mcycle$accel, weights, spar = .(spar)), spline, printed = TRUE)
}
case(smooth.spline(x, y, spar = 0.7), spline)
case(smooth.spline(x50, y50, spar = 0.7), spline)
case(smooth.spline(x200, y200, spar = 0.7), spline)
case(smooth.spline(y200, spar = 0.7), spline)
case(smooth.spline(cars, lambda = 0.01), spline, printed = TRUE)
case(smooth.spline(mcycle$times, mcycle$accel, some_zero, spar = 0.6), spline)
case(smooth.spline(mcycle$times, mcycle$accel, spar = 0.6, cv = TRUE), spline, printed = TRUE)
case(smooth.spline(mcycle$times, mcycle$accel, spar = 0.6, all.knots = TRUE), spline)
case(smooth.spline(mcycle$times, mcycle$accel, spar = 0.3, nknots = 10, tol = 0.7), spline)

chosen <- function(call, ...) {
  eval.parent(bquote(case(.(substitute(call)), spline, rtol = 1e-6, why = searched, ..(list(...))), splice = TRUE))
}
chosen(smooth.spline(cars$speed, cars$dist), printed = TRUE)
chosen(smooth.spline(cars$speed, cars$dist, df = 10))
chosen(smooth.spline(faithful$eruptions, faithful$waiting))
chosen(smooth.spline(mcycle$times, mcycle$accel))
chosen(smooth.spline(mcycle$times, mcycle$accel, some_zero))
chosen(smooth.spline(mcycle$times, mcycle$accel, weights, cv = TRUE))
chosen(smooth.spline(mcycle$times, mcycle$accel, df.offset = 2, penalty = 1.4))
chosen(smooth.spline(x, y))
chosen(smooth.spline(x200, y200, control.spar = list(low = 0.3, high = 1.2, tol = 0.01)))
chosen(smooth.spline(x200, y200, cv = TRUE))
chosen(smooth.spline(x, y, df = 12))

for (deriv in 0:3) {
  case(
    predict(smooth.spline(mcycle$times, mcycle$accel, spar = 0.6), c(-5, 10.1, 14.6, 20, 33.3, 50, 70), deriv = .(deriv)),
    function(result) list(y = result$y)
  )
}

case(supsmu(cars$speed, cars$dist), curve)
case(supsmu(cars$speed, cars$dist, bass = 7), curve)
case(supsmu(faithful$eruptions, faithful$waiting), curve)
case(supsmu(mcycle$times, mcycle$accel), curve)
case(supsmu(mcycle$times, mcycle$accel, weights, bass = 3), curve)
for (span in c(0.01, 0.3, 1)) case(supsmu(mcycle$times, mcycle$accel, span = .(span)), curve)
case(supsmu(x, y), curve)
case(supsmu(x200, y200, periodic = TRUE), curve)
case(supsmu(x50, y50, periodic = TRUE, span = 0.3), curve)
case(supsmu(replace(x50, 3, NA), replace(y50, 9, Inf)), curve)
case(supsmu(x50, y50, replace(rep(1, 50), c(4, 30), 0), span = 0.2), curve)
case(supsmu(c(1, 2, 3), c(1, 5, 2)), curve)
case(supsmu(c(1, 1, 1, 1, 1), c(1, 5, 2, 7, 3)), curve)
