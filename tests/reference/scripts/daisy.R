library(cluster)

square <- function(found) list(value = as.vector(as.matrix(found)))
set.seed(1)
n <- 14
with_gaps <- function(rows) data.frame(lapply(rows, function(values) replace(values, runif(n) < 0.15, NA)))
full <- data.frame(
  a = rnorm(n), b = rexp(n) * 100, f = factor(sample(c("u", "v", "w"), n, TRUE)),
  o = ordered(sample(c(2, 3, 6), n, TRUE), 1:7), l = runif(n) < 0.4, z = rbinom(n, 1, 0.4), same = 3
)
gaps <- with_gaps(full)
for (rows in c(quote(full), quote(gaps))) {
  for (metric in c("euclidean", "manhattan", "gower")) {
    for (stand in c(FALSE, TRUE)) case(daisy(.(rows)[c("a", "b")], .(metric), .(stand)), square)
  }
  case(daisy(.(rows)), square)
  case(daisy(.(rows), weights = c(1, 2, 0.5, 3, 2, 0, 1), warnType = FALSE), square)
  case(daisy(.(rows), type = list(symm = "l", asymm = "z", logratio = "b")), square)
  case(daisy(.(rows), type = list(ordratio = "b", asymm = c("l", "z"))), square)
  case(daisy(.(rows)[c("a", "b")], type = list(ordratio = "b")), square)
  case(daisy(.(rows)[c("a", "b")], "manhattan", type = list(logratio = "b")), square)
  case(daisy(.(rows)[c("l", "z")], type = list(asymm = c("l", "z"))), square)
}
case(daisy(full[c("a", "z", "f")]), square)
case(daisy(full[c("a", "z")]), square)
case(daisy(full[c("a", "same")], stand = TRUE), square)
case(daisy(penguins[c(1:6, 200:204, 300:304), -8]), square)
