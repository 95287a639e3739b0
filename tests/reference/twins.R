# Functions that cases pass as arguments. Each has a twin of the same name in twins.py.

mean_of <- function(d, i) mean(d[i])
median_of <- function(d, i) median(d[i])
trimmed <- function(d, i, cut) mean(pmin(d[i], cut))
mean_and_variance <- function(d, i) c(mean(d[i]), var(d[i]) / length(i))
ratio <- function(d, i) sum(d$x[i]) / sum(d$u[i])
weighted_ratio <- function(d, w) sum(d$x * w) / sum(d$u * w)
alpha <- function(d, i) with(d[i, ], (var(Y) - cov(X, Y)) / (var(X) + var(Y) - 2 * cov(X, Y)))
line <- function(d, i) unname(coef(lm(mpg ~ wt, d[i, ])))
reciprocal <- function(t) 1 / t

difference <- function(d, i) mean(d[i][1:5]) - mean(d[i][-(1:5)])
prediction_error <- function(d, i, j) mean(d[i]) - d[j]
exponentials <- function(d, mle) rexp(length(d), 1 / mle)
noisy_mean <- function(d) mean(d) + rnorm(1)
lag_one <- function(x) cor(x[-length(x)], x[-1])
jittered <- function(x, n, sd) x[1:n] + rnorm(n, 0, sd)
wrong_side <- function(y, p) mean(abs(y - p) > 0.5)

inverse_mean <- function(d, i) 1 / mean(d[i])
weighted_mean <- function(d, w) sum(d * w) / sum(w)
counted_mean <- function(d, f) sum(d * f) / sum(f)
correlation <- function(d, i) cor(d$x[i], d$y[i])
residual_spread <- function(d, i) sd(d$fit + d$resid[i])
null_correlation <- function(d, i) cor(d$x, d$y[i])
means_by_group <- function(d, i) unname(c(tapply(d$x[i], d$g, mean)))
mean_of_first_group <- function(d, i) mean(d$x[i][d$g == 0])
slope <- function(d) cov(d$x, d$y) / var(d$x)
with_new_residuals <- function(d, mle) transform(d, y = fit + sample(resid, replace = TRUE))
r_squared <- function(formula, data, indices) summary(lm(as.formula(formula), data[indices, ]))$r.squared
pooled_mean <- function(d, i) mean(do.call(rbind, d[i])$mpg)
slope_and_sigma <- function(fit) c(unname(coef(fit)[2]), sigma(fit))

# cluster= stands for R's bootstrap of the list of groups that split() gives.
boot_by_cluster <- function(data, statistic, R, cluster, strata = NULL, family = "gaussian", ...) {
  if (inherits(data, "formula")) {
    model <- data
    data <- statistic
    statistic <- function(d, i) coef(glm(model, family, d[i, ]))
  }
  groups <- split(seq_len(NROW(data)), if (length(cluster) == 1) data[[cluster]] else cluster, drop = TRUE)
  strata <- if (is.null(strata)) rep(1, length(groups)) else sapply(groups, function(rows) strata[rows[1]])
  boot::boot(groups, function(groups, i) statistic(data, unlist(groups[i])), R, strata = strata, ...)
}
