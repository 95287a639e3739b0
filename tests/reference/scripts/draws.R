library(MASS)
library(mvtnorm)

# A long run is checked by its ends and by a sum in which every position counts.
draws <- function(x) {
  x <- as.numeric(if (is.matrix(x)) t(x) else x)
  list(first = I(head(x, 6)), last = I(tail(x, 6)), checksum = sum(abs(atan(x)) * seq_along(x)))
}
drawn <- function(call, ...) eval.parent(bquote(case(.(substitute(call)), draws, seed = 1, ..(list(...))), splice = TRUE))

for (shape in c(0.01, 0.5, 1, 1.3, 3.686, 3.7, 13.022, 14, 1e6)) drawn(rgamma(100000, .(shape)))
drawn(rgamma(3000, c(0, 0.4, 2, 30), c(0.3, 7, Inf)))
drawn(rgamma(3000, c(2, Inf), scale = c(0, 3, 0.1)))
drawn(rgamma(5, 2, rate = 0))
for (a in c(0.002, 0.5, 1, 2.5)) for (b in c(0.5, 1, 3, 400)) drawn(rbeta(20000, .(a), .(b)))
drawn(rbeta(3000, c(0, 5, 0.3, Inf), c(0, 2, Inf, 0.7, 9)))
drawn(rbeta(3000, c(2, 0.4), 3, ncp = c(0, 1, 40)))
drawn(rchisq(3000, c(0, 1, 2.5, 50)))
drawn(rchisq(3000, c(0, 1, 7), ncp = c(0, 0.5, 3, 90)))
drawn(rt(3000, c(0.5, 1, 5, Inf)))
drawn(rt(3000, c(1, 5), ncp = 0))
drawn(rt(3000, 4, ncp = c(-2, 1)))
drawn(rf(3000, c(1, 4, Inf), c(2, 30, 0.7, Inf)))
drawn(rf(3000, c(1, 4), 9, ncp = c(0, 2, 50)))
drawn(rlnorm(3000))
drawn(rlnorm(3000, c(-1, 2), c(0, 0.5, 2)))
drawn(rweibull(3000, c(0.5, 2), c(0, 1, 30)))
drawn(rcauchy(3000))
drawn(rcauchy(3000, c(-1, 2), c(0, 0.5, 2)))
drawn(rlogis(3000, c(-1, 2), c(0, -0.5, 2)))
drawn(rgeom(3000, 0.2))
drawn(rgeom(3000, c(1, 0.9, 0.01, 1e-12)))
drawn(rnbinom(3000, c(0.3, 4), c(1, 0.5, 0.01)))
drawn(rnbinom(3000, c(0.3, 4, Inf), mu = c(0, 2, 50, 1e4)))

for (classes in c(1:12, 49, 100, 1000)) drawn(rmultinom(20, 300, rep(1, .(classes))))
drawn(rmultinom(200, 1e5, c(0, 0.1, 0.2, 0, 0.35, 0.35, 0)))
drawn(rmultinom(200, 2.7, c(1, 1e-30, 2, 1e-300)))
drawn(rmultinom(3, 0, c(1, 2)))

covariances <- list(
  matrix(4), diag(3), diag(c(1, 4, 4, 2)), matrix(c(10, 3, 3, 2), 2), matrix(c(1, 0.5, 0.5, 1), 2),
  0.5^abs(outer(1:5, 1:5, "-")), 0.25 + 0.75 * diag(4), unname(round(cov(iris[1:4]), 2))
)
for (covariance in covariances) {
  Sigma <- as.data.frame(covariance)
  mu <- as.numeric(seq_along(Sigma))
  recorded <- function(call) {
    # The matrix is recorded as a table, from which R's function is given it back.
    mvrnorm <- function(n, mu, Sigma, ...) MASS::mvrnorm(n, mu, unname(as.matrix(Sigma)), ...)
    rmvnorm <- function(n, mean, sigma, ...) mvtnorm::rmvnorm(n, mean, unname(as.matrix(sigma)), ...)
    eval(bquote(drawn(.(substitute(call)))))
  }
  recorded(mvrnorm(1, mu, Sigma))
  recorded(mvrnorm(50, mu, Sigma))
  recorded(mvrnorm(50, mu, Sigma, empirical = TRUE))
  recorded(rmvnorm(50, mu, Sigma))
  recorded(rmvnorm(50, mu, Sigma, method = "chol"))
  recorded(rmvnorm(50, mu, Sigma, method = "svd", pre0.9_9994 = TRUE))
}
drawn(rmvnorm(5, c(1, 2, 3)))

drawn(arima.sim(list(ar = 0.7), 200))
drawn(arima.sim(list(ar = 0), 20))
drawn(arima.sim(list(ar = c(0.5, 0)), 20))
drawn(arima.sim(list(ar = -0.99), 20, n.start = 5))
drawn(arima.sim(list(ma = c(0.4, -2)), 20))
drawn(arima.sim(list(ar = c(0.8897, -0.4858), ma = c(-0.2279, 0.2488)), 63, sd = sqrt(0.1796)))
drawn(arima.sim(list(order = c(1, 1, 0), ar = 0.7), 200))
drawn(arima.sim(list(order = c(0, 2, 1), ma = 0.3), 20))
drawn(arima.sim(list(ar = 0.5), 3, innov = c(1, -2, 3, 4)))
drawn(arima.sim(list(ar = 0.5, ma = 0.2), 5, n.start = 3, start.innov = c(1, -2, 3, 4)))
