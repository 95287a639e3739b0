library(class)
library(FNN, include.only = "get.knnx")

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
