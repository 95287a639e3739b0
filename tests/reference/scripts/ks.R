library(ks)
replayed <- c(replayed, "kde", "kda")
# A matrix goes by its columns.
as_vector_json <- as_json
as_json <- function(value) as_vector_json(if (is.matrix(value)) as.data.frame(value) else value)
flat <- function(r) list(value = c(t(r)))

searched <- "R has a closed form, where rlocal searches"
sepals <- iris[, 1:2]
three <- iris[1:50, 1:3]
four <- iris[51:100, 1:4]
positions <- quakes[, 1:2]
set.seed(1)
many <- data.frame(a = rnorm(510), b = rnorm(510))

case(hpi(faithful$eruptions))
case(hpi(precip$x, nstage = 1, bgridsize = 101))
case(hns(precip$x))
case(Hns(four), flat)
case(Hns(cars, deriv.order = 2), flat)
case(hns(precip$x, deriv.order = 1))
for (x in expression(cars, sepals, three, four)) case(Hpi(.(x)), flat)
case(Hpi(many), flat)
case(Hpi(cars, nstage = 1), flat)
case(Hpi(cars, pre = "scale"), flat)
case(Hpi(cars, pilot = "dscalar", amise = TRUE), function(r) list(H = c(r$H), PI_star = r$PI.star))
case(Hpi(cars, pilot = "dscalar", binned = TRUE, bgridsize = c(41, 41)), flat)
case(Hpi.diag(cars), flat, rtol = 1e-6, why = searched)
case(Hpi.diag(three), flat)
case(Hpi.diag(many, pilot = "dscalar"), flat)
case(Hscv(cars), flat)
case(Hscv(many), flat)
case(Hscv(positions, pre = "scale", bgridsize = c(41, 31)), flat)
case(Hscv.diag(cars, pilot = "dscalar", binned = TRUE, bgridsize = c(21, 21)), flat)
case(Hscv.diag(cars), flat)
case(Hscv.diag(positions, bgridsize = c(41, 41)), flat)
case(Hlscv(cars), flat)
case(Hlscv(cars, binned = TRUE, bgridsize = c(21, 21)), flat)

# Some of a grid's values.
surface <- function(r) {
  list(estimate = r$estimate[seq(1, length(r$estimate), 97)], eval_points = unlist(r$eval.points), H = c(r$H), cont = unname(r$cont))
}
at_points <- function(r) list(estimate = r$estimate)
labelled <- function(H, x) `colnames<-`(H, names(x))
case(kde(faithful$eruptions), surface)
case(kde(precip$x, h = 4, binned = FALSE, gridsize = 200, xmin = 0, xmax = 70), surface)
case(kde(cars), surface)
case(kde(cars, w = cars$speed), surface)
case(kde(cars, binned = TRUE, bgridsize = c(30, 41)), surface)
case(kde(cars, binned = TRUE, gridsize = c(400, 400)), surface)
case(kde(many, H = labelled(4 * Hns(many), many)), surface)
case(kde(three, H = labelled(4 * Hns(three), three)), surface)
case(kde(cars, eval.points = head(cars)), at_points)
case(kde(faithful$waiting, eval.points = c(50, 71.5)), at_points)
case(kde(four, H = labelled(Hns(four), four), eval.points = head(four)), at_points)
case(predict(kde(cars), x = c(15, 40)))
case(contourLevels(kde(cars), cont = c(50, 95)), function(r) list(value = unname(r)))
case(contourLevels(kde(cars), prob = 0.3, approx = FALSE), function(r) list(value = unname(r)))

classified <- function(r) {
  list(x_group_estimate = as.character(r$x.group.estimate), prior_prob = r$prior.prob, H = unlist(r$H))
}
some <- iris[c(1:30, 51:150), ]
case(kda(some[, 1:2], some$Species), classified)
case(kda(some[, 1:2], some$Species, Hs = diag(0.1, 2)[c(1, 2, 1, 2, 1, 2), ] * c(1, 1, 2, 2, 3, 3), prior.prob = c(0.2, 0.5, 0.3)), classified)
case(kda(some$Sepal.Length, some$Species), classified)

centres <- rbind(c(0, 0), c(3, 1))
spreads <- rbind(diag(2), matrix(c(1, 0.6, 0.6, 2), 2))
case(rmvnorm.mixt(12, centres, spreads, c(0.3, 0.7)), flat, seed = 1)
case(rmvnorm.mixt(3), flat, seed = 2)
case(rnorm.mixt(9, c(0, 10), c(1, 2), c(0.3, 0.7)), seed = 1)
case(rnorm.mixt(4, mus = -1), seed = 2)

case(hscv(faithful$eruptions))
case(hscv(precip$x, nstage = 1, binned = FALSE))
case(hscv(precip$x, bgridsize = 101))
case(hlscv(faithful$eruptions))
case(hlscv(precip$x, bgridsize = 500))
unnamed <- function(r) list(value = unname(r))
case(contourSizes(kde(cars)), unnamed)
case(contourSizes(kde(precip$x), abs.cont = c(0.01, 0.02)), unnamed)
case(contourProbs(kde(cars), cont = c(50, 90)), unnamed)
case(contourProbs(kde(precip$x), abs.cont = c(0.01, 0.025)), unnamed)

set.seed(2)
skewed <- data.frame(a = rgamma(510, 3) + 0.05, b = rgamma(510, 2))
shares <- data.frame(u = ppoints(300))
case(kde(skewed$b, positive = TRUE), surface)
case(kde(skewed$b, positive = TRUE, binned = FALSE, w = skewed$a), surface)
case(kde(skewed$a, h = 0.2, positive = TRUE, adj.positive = 1, binned = FALSE, xmin = 0.1, xmax = 11), surface)
case(kde(skewed[1:60, ], positive = TRUE, adj.positive = c(0, 0)), surface)
case(kde(skewed, H = labelled(diag(0.1, 2), skewed), positive = TRUE, adj.positive = c(1, 1)), surface)
case(kde(skewed$a, positive = TRUE, adj.positive = 0, eval.points = c(1, 2.5), binned = FALSE), at_points)
case(kde(shares$u, h = 0.12, unit.interval = TRUE), surface)
case(kde(shares$u, unit.interval = TRUE, binned = FALSE), surface)
case(kda(some$Sepal.Length, some$Species, xmin = 3, xmax = 9), classified)
