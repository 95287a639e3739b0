# Bandwidth matrices, and the densities and classifiers that use them.
library(ks)

# Columns in like units, as ks's roots lose digits otherwise.
cloud <- function(n = between(20, 120), d = pick(2, 2, 3)) {
  x <- scale(predictors(n, d, are_tied = FALSE))
  as.data.frame(x %*% chol(diag(d) + pick(0, 1)) * pick(1, 10))
}
pilot_for <- function(x) if (ncol(x) == 2) maybe("dscalar")

problems$hpi <- function() problem(call_to("hpi", numbers(between(10, 2000)), nstage = maybe(1)))
problems$hns <- function() problem(call_to("hns", numbers(between(3, 200))))
problems$hscv <- function() problem(call_to("hscv", rgamma(between(20, 300), pick(2, 20)), nstage = maybe(1), binned = maybe(FALSE)))
problems$hlscv <- function() problem(call_to("hlscv", numbers(between(20, 300))))
for (name in c("contourSizes", "contourProbs")) local({
  name <- name
  problems[[name]] <<- function() {
    replayed <<- union(replayed, "kde")
    problem(call_to(name, call_to("kde", rnorm(between(30, 200)), h = 0.4, binned = FALSE), abs.cont = runif(2, 0, 0.3)))
  }
})
problems$Hns <- function() problem(call_to("Hns", cloud(d = between(2, 6))))
problems$Hpi <- function() problem(call_to("Hpi", x <- cloud(), pilot = pilot_for(x), pre = maybe("scale")))
problems$Hpi_diag <- function() problem(call_to("Hpi.diag", x <- cloud(), pilot = pilot_for(x)))
problems$Hscv <- function() problem(call_to("Hscv", x <- cloud(between(20, 60)), pilot = if (ncol(x) == 2) maybe("dscalar", 0.8)))
problems$Hscv_diag <- function() problem(call_to("Hscv.diag", x <- cloud(between(20, 60)), pilot = pilot_for(x)))
problems$Hlscv <- function() problem(call_to("Hlscv", cloud(between(30, 80), 2)))

problems$kde <- function() {
  x <- cloud(d = pick(1, 2, 2))
  if (ncol(x) == 1) x <- x[[1]]
  problem(
    call_to("kde", x, gridsize = rep(between(30, 60), NCOL(x)), binned = maybe(pick(TRUE, FALSE)), w = maybe(runif(NROW(x)))),
    fields("estimate", "H", "cont")
  )
}
problems$contourLevels <- function() {
  replayed <<- union(replayed, "kde")
  fit <- call_to("kde", cloud(d = 2), gridsize = c(60, 60))
  problem(call_to("contourLevels", fit, prob = runif(2), approx = maybe(FALSE)))
}
problems$kda <- function() {
  x <- cloud(between(40, 100), 2)
  problem(
    call_to("kda", x, classes(x, 2), prior.prob = maybe(c(0.25, 0.75))),
    fields("x.group.estimate", "prior.prob")
  )
}
# Matrices reach Python as tables.
rmvnorm.mixt <- function(n, mus, Sigmas, props) ks::rmvnorm.mixt(n, as.matrix(mus), as.matrix(Sigmas), props)
problems$rmvnorm_mixt <- function() {
  spreads <- as.data.frame(rbind(diag(2) + runif(1), diag(runif(2))))
  problem(call_to("rmvnorm.mixt", between(20, 200), as.data.frame(matrix(rnorm(4), 2)), spreads, c(0.4, 0.6)))
}
