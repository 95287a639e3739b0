library(class)
library(FNN, include.only = c("get.knn", "get.knnx", "knn.reg"))
library(caret, include.only = c("knn3", "knn3Train", "knnreg"))

labels <- function(found) list(labels = I(as.character(found)), prob = attr(found, "prob"))

past <- Smarket[Smarket$Year < 2005, ]
recent <- Smarket[Smarket$Year == 2005, ]
lags <- c("Lag1", "Lag2")
confusion <- function(found) c(labels(found), list(table = as.vector(t(table(found, recent$Direction)))))
for (k in c(1, 3)) case(knn(past[lags], recent[lags], past$Direction, k = .(k)), confusion, seed = 1)
# The lab of James et al. goes on to k = 3 without seeding again, and one vote is tied.
set.seed(1)
invisible(knn(past[lags], recent[lags], past$Direction, k = 1))
case(knn(past[lags], recent[lags], past$Direction, k = 3), confusion, after_k = 1)

odd <- iris[c(TRUE, FALSE), ]
even <- iris[c(FALSE, TRUE), ]
for (k in c(1, 2, 4, 15, 75)) case(knn(odd[1:2], even[1:2], odd$Species, .(k), prob = TRUE), labels, seed = 1)
case(knn(odd[1:4], c(6, 3, 4.8, 1.8), odd$Species, 3), labels, seed = 1)
case(knn(Pima.tr[1:7], Pima.te[1:7], Pima.tr$type, 6, prob = TRUE), labels, seed = 2)

# Exact ties, and ties within R's tolerance, among enough rows for the tree.
set.seed(1)
lattice <- function(n, size, jitter) {
  nudge <- function() sample(size, n, TRUE) + sample(0:3, n, TRUE) * jitter
  data.frame(a = nudge(), b = nudge())
}
grid <- lattice(80, 5, 1e-5)
probes <- lattice(60, 5, 0) + 0.5
colour <- factor(sample(c("red", "green", "blue", "grey"), 80, TRUE), c("red", "green", "unused", "blue", "grey"))
for (k in c(1, 2, 3, 5, 8)) {
  for (l in unique(c(0, k %/% 2 + 1))) {
    for (all in c(TRUE, FALSE)) case(knn(grid, probes, colour, .(k), .(l), TRUE, .(all)), labels, seed = k)
  }
}
wide_grid <- lattice(800, 30, 1e-5)
wide_probes <- lattice(100, 30, 0)
side <- factor(sample(3, 800, TRUE))
for (all in c(TRUE, FALSE)) case(knn(wide_grid, wide_probes, side, 4, 0, TRUE, .(all)), labels, seed = 3)

found <- function(near) list(nn_index = as.vector(t(near$nn.index)) - 1, nn_dist = as.vector(t(near$nn.dist)))
case(get.knnx(past[lags], recent[1:40, lags], 5, "brute"), found)
case(get.knnx(Pima.tr[1:7], Pima.te[1:20, 1:7], algorithm = "kd_tree"), found)
case(get.knn(Pima.tr[1:60, 1:7], 4), found)
case(get.knn(crabs[1:50, 4:8], 3, "brute"), found)

# ---- Leave-one-out, and the single nearest row
for (k in c(1, 2, 5)) {
  for (l in unique(c(0, k %/% 2 + 1))) {
    for (all in c(TRUE, FALSE)) case(knn.cv(grid, colour, .(k), .(l), TRUE, .(all)), labels, seed = k)
  }
}
case(knn.cv(wide_grid, side, 3, prob = TRUE), labels, seed = 1)
case(knn.cv(Pima.tr[1:7], Pima.tr$type, 4, prob = TRUE), labels, seed = 1)
case(knn1(grid, probes, colour), labels, seed = 1)
case(knn1(grid, grid, colour), labels, seed = 2)
case(knn1(wide_grid, wide_probes, side), labels, seed = 3)
case(knn1(odd[1:2], even[1:2], odd$Species), labels, seed = 1)
case(knn1(Pima.tr[1:7], Pima.te[1:7], Pima.tr$type), labels, seed = 1)

# ---- Choosing rows
rows <- function(kept) list(rows = kept - 1)
for (seed in 1:2) {
  kept <- case(condense(iris[1:4], iris$Species, trace = FALSE), rows, seed = seed)
  case(reduce.nn(iris[1:4], ind = as.numeric(kept), class = iris$Species), rows, seed = seed)
  kept <- case(condense(grid, colour, trace = FALSE), rows, seed = seed)
  case(reduce.nn(grid, ind = as.numeric(kept), class = colour), rows, seed = seed)
  case(multiedit(iris[1:4], iris$Species, trace = FALSE), rows, seed = seed)
  case(multiedit(synth.tr[1:2], factor(synth.tr$yc), 3, 4, 2, FALSE), rows, seed = seed)
}
case(condense(iris[1:2], iris$Species, store = c(120, 5, 60), trace = FALSE), rows, seed = 1)
kept <- case(condense(synth.tr[1:2], factor(synth.tr$yc), trace = FALSE), rows, seed = 3, kind = "Rounding")
case(reduce.nn(synth.tr[1:2], ind = as.numeric(rev(kept)), class = factor(synth.tr$yc)), rows, seed = 3)
case(multiedit(grid, colour, trace = FALSE), rows, seed = 1)

# ---- Regression in FNN
regression <- function(fit) fit[intersect(c("pred", "residuals", "PRESS", "R2Pred"), names(Filter(length, fit)))]
case(knn.reg(Pima.tr[1:5], y = Pima.tr$ped), regression, printed = TRUE)
case(knn.reg(Pima.tr[1:6], Pima.te[1:30, 1:6], Pima.tr$age, 5, "cover_tree"), regression)
case(knn.reg(cars[1], data.frame(speed = c(4.2, 12, 19.5)), cars$dist, 3, "brute"), regression)

# ---- caret
birds <- na.omit(penguins)
known <- birds[c(TRUE, FALSE), ]
unknown <- birds[seq(2, 333, 6), ]
sized <- transform(mtcars, cyl = ordered(cyl), am = am == 1, gear = factor(gear))
hue <- droplevels(colour) # caret stops on an unused level
points <- cbind(grid, hue, height = rnorm(80))
shares <- function(found) list(prob = as.vector(t(found)))
case(knn3(Species ~ ., iris), function(fit) list(k = fit$k), printed = TRUE)
case(knnreg(mpg ~ wt, mtcars, k = 3), function(fit) list(k = fit$k), printed = TRUE)
for (k in c(1, 2, 4)) {
  case(predict(knn3(hue ~ a + b, points, k = .(k)), probes), shares, seed = k)
  case(predict(knn3(grid, hue, k = .(k)), probes, type = "class"), labels, seed = k)
  case(predict(knnreg(height ~ a + b, points, k = .(k)), probes), seed = k)
}
case(predict(knn3(hue ~ a + b, points, k = 4, use.all = FALSE), probes), shares, seed = 1)
case(predict(knn3(sex ~ bill_depth_mm + species + island, known, k = 4), unknown, type = "class"), labels, seed = 1)
case(predict(knnreg(Pima.tr[1:6], Pima.tr$age), Pima.te[1:40, 1:6]), seed = 1)
for (formula in c(mpg ~ wt + cyl + am + gear, mpg ~ drat + gear + am - 1, mpg ~ gear / wt + cyl * am, mpg ~ poly(wt, 2) + gear:am)) {
  case(knnreg(.(formula), sized), function(fit) list(design = as.vector(t(fit$learn$X)), names = I(colnames(fit$learn$X))),
    atol = 1e-14, why = "polynomial contrasts that are zero come out as rounding error"
  )
}

# ---- One minus the inner product
case(get.knn(crabs[1:30, 4:8] / 50, 3, "CR"), found)
case(get.knnx(past[lags], recent[1:20, lags], 4, "CR"), found)

# ---- Every class's votes, from matrices
votes <- function(found) list(labels = I(as.character(found)), prob = as.vector(t(attr(found, "prob"))))
for (k in c(1, 4)) case(knn3Train(odd[1:2], even[1:2], odd$Species, .(k)), votes, seed = 1)
case(knn3Train(grid, probes, droplevels(colour), 3, use.all = FALSE), votes, seed = 2)
