library(class)

replayed <- c(replayed, "lvqinit", "olvq1")
book <- function(found) list(x = as.vector(t(as.matrix(found$x))), labels = I(as.character(found$cl)))
shells <- crabs[4:8]
kind <- interaction(crabs$sp, crabs$sex)

case(lvqinit(shells, kind), book, seed = 1)
case(lvqinit(shells, kind, 18, c(0.25, 0.25, 0.4, 0.1), 3), book, seed = 2)
case(lvqinit(Pima.tr[1:7], Pima.tr$type, 200, k = 4), book, seed = 3)
# Only one row of the second class is classified correctly.
case(lvqinit(data.frame(x = c(1:4, 20, 25, 28)), factor(c(1, 1, 1, 1, 2, 2, 1)), 4, k = 1), book, seed = 1)

case(lvq1(shells, kind, lvqinit(shells, kind, 20)), book, seed = 1)
case(lvq1(Pima.tr[1:7], Pima.tr$type, lvqinit(Pima.tr[1:7], Pima.tr$type, 9), 50, 0.2), book, seed = 2)
case(olvq1(shells, kind, lvqinit(shells, kind, 20)), book, seed = 1)
case(olvq1(Pima.tr[1:7], Pima.tr$type, lvqinit(Pima.tr[1:7], Pima.tr$type, 9), 500, 0.1), book, seed = 2)
case(lvq2(shells, kind, lvqinit(shells, kind, 20)), book, seed = 1)
case(lvq2(shells, kind, lvqinit(shells, kind, 20), 400, 0.1, 0.6), book, seed = 2)
case(lvq3(shells, kind, lvqinit(shells, kind, 20)), book, seed = 1)
case(lvq3(Pima.tr[1:7], Pima.tr$type, lvqinit(Pima.tr[1:7], Pima.tr$type, 9), 700, 0.05, 0.2, 0.4), book, seed = 2)
case(lvqtest(olvq1(shells, kind, lvqinit(shells, kind, 20)), shells), function(found) list(labels = I(as.character(found))), seed = 1)
