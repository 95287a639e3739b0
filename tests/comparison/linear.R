library(car)
library(sandwich)

replayed <- c(replayed, "lm")
formula_of <- function(d) {
  terms <- setdiff(names(d), c("y", "g", "h", "t"))
  right <- paste(terms, collapse = if (length(terms) == 2) pick(" + ", " * ") else " + ")
  as.formula(paste("y ~", right, maybe("+ offset(log(t))"), maybe("- 1", 0.15)), held)
}
regression_data <- function(family, n = between(30, 200), has_factors = TRUE) {
  d <- predictors(n, pick(1, 2, 3), has_factors)
  linear <- signal(d) / 3
  d$t <- runif(n, 1, 2)
  d$y <- switch(family,
    gaussian = (linear + pick(0, 10)) * pick(1, 100),
    binomial = rbinom(n, 1, plogis(linear)) + 0,
    Gamma = rgamma(n, 5) * exp(linear),
    rpois(n, 3 * exp(linear)) + 0
  )
  d
}
fit_to <- function(d, family, link = NULL) {
  weights <- maybe(sample(4, nrow(d), TRUE) + 0)
  if (family == "gaussian") return(call_to("lm", formula_of(d), d, weights = weights))
  call_to("glm", formula_of(d), as.call(c(as.name(family), link)), d, weights = weights)
}
of_fit <- function(fit) list(
  coefficients = flat(coef(fit)), standard_errors = flat(sqrt(diag(vcov(fit)))), deviance = flat(deviance(fit))
)

problems$lm <- function() {
  problem(fit_to(with_gaps(regression_data("gaussian")), "gaussian"), function(fit) {
    c(of_fit(fit), list(r_squared = flat(summary(fit)$r.squared), aic = flat(AIC(fit))))
  })
}
problems$glm <- function() {
  family <- pick("binomial", "poisson", "quasipoisson", "Gamma")
  link <- switch(family, binomial = pick("logit", "probit", "cloglog"), "log")
  problem(fit_to(with_gaps(regression_data(family)), family, link), function(fit) {
    c(of_fit(fit), list(null_deviance = flat(fit$null.deviance)))
  })
}
problems$Boot <- function() {
  family <- pick("gaussian", "gaussian", "poisson")
  fit <- fit_to(regression_data(family, has_factors = FALSE), family)
  method <- if (family == "gaussian") pick("case", "residual")
  list2env(as.list(held), globalenv()) # where the residual method looks for its data
  problem(call_to("Boot", fit, R = between(5, 30), method = method), fields("t0", "t"))
}
problems$vcovBS <- function() {
  family <- pick("gaussian", "gaussian", "gaussian", "poisson")
  type <- pick("xy", "jackknife", "fractional")
  if (family == "gaussian") type <- pick(type, pick("wild", "mammen", "webb", "norm", "residual"))
  count <- between(8, 25)
  d <- regression_data(family, 6 * count, has_factors = FALSE)
  labels <- pick(sample(200, count) + 0, sample(c(letters, LETTERS), count))
  d$g <- if (type == "residual") rep(labels, each = 6) else sample(labels, nrow(d), TRUE)
  d$h <- levels_of(nrow(d), 5)
  cluster <- if (type == "residual") ~g else pick(~g, ~g, ~ g + h, NULL)
  problem(call_to("vcovBS", fit_to(d, family), cluster, R = between(5, 30), type = type))
}
