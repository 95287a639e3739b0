library(MASS)
library(mvtnorm)

size <- function() between(1, 2000)
spread <- function(sd = 2) rlnorm(pick(1, 1, 3), 0, sd)
centre <- function() rnorm(pick(1, 3), 0, 10)
problems$rgamma <- function() problem(call_to("rgamma", size(), spread(), pick(1, spread())))
problems$rchisq <- function() problem(call_to("rchisq", size(), spread(), ncp = maybe(spread())))
problems$rt <- function() problem(call_to("rt", size(), 5 * spread(1), ncp = maybe(centre())))
problems$rf <- function() problem(call_to("rf", size(), 3 * spread(1), 9 * spread(1), ncp = maybe(spread())))
problems$rbeta <- function() problem(call_to("rbeta", size(), spread(), spread(), ncp = maybe(spread())))
problems$rlnorm <- function() problem(call_to("rlnorm", size(), centre(), spread(1)))
problems$rweibull <- function() problem(call_to("rweibull", size(), spread(1), spread()))
problems$rcauchy <- function() problem(call_to("rcauchy", size(), centre(), spread()))
problems$rlogis <- function() problem(call_to("rlogis", size(), centre(), spread()))
problems$rgeom <- function() problem(call_to("rgeom", size(), runif(pick(1, 3))^3))
problems$rnbinom <- function() {
  prob <- maybe(runif(pick(1, 3)), 0.5)
  problem(call_to("rnbinom", size(), spread(), prob = prob, mu = if (is.null(prob)) 5 * spread()))
}
problems$rmultinom <- function() {
  classes <- between(2, 300)
  prob <- pick(rep(1, classes), rexp(classes), c(1, rpois(classes, 1)) / 10)
  problem(call_to("rmultinom", between(1, 20), between(1, 1e5), prob))
}

# A matrix is recorded as a table, from which R's function is given it back.
covariance <- function(p) as.data.frame(crossprod(matrix(rnorm(p * (p + 3)), ncol = p)))
mvrnorm <- function(n, mu, Sigma, ...) MASS::mvrnorm(n, mu, as.matrix(Sigma), ...)
rmvnorm <- function(n, mean, sigma, ...) mvtnorm::rmvnorm(n, mean, unname(as.matrix(sigma)), ...)
problems$mvrnorm <- function() {
  p <- between(1, 4)
  problem(call_to("mvrnorm", between(10, 200), rnorm(p), covariance(p), empirical = maybe(TRUE)))
}
problems$rmvnorm <- function() {
  p <- between(1, 20)
  problem(call_to("rmvnorm", between(1, 100), rnorm(p), covariance(p), method = maybe(pick("svd", "chol"), 0.6)))
}
problems$arima_sim <- function() {
  model <- list(ar = runif(pick(1, 2, 3), -0.33, 0.33), ma = rnorm(pick(1, 3)))[pick(1, 2, 1:2)]
  model$order <- maybe(c(length(model$ar), pick(0, 1, 2), length(model$ma)))
  problem(call_to("arima.sim", model, size(), n.start = maybe(30), sd = maybe(3)))
}
