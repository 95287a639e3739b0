# A long run is checked by its ends and by a sum in which every position counts.
draws <- function(x) list(first = head(x, 10), last = tail(x, 10), checksum = sum(as.numeric(x) * seq_along(x)))
positions <- function(x) draws(x - 1)

for (seed in c(1, 0, -7, 2147483647)) case(runif(2000), draws, seed = seed)
case(runif(50, c(-1, 2, 5), c(1, 2, 9)), draws, seed = 2)
case(rnorm(200000), draws, seed = 1)
case(rnorm(50, c(0, 10), c(1, 0, 3)), draws, seed = 2)
case(rexp(100000), draws, seed = 1)
case(rexp(50, rate = c(0.3, 7)), draws, seed = 2)
for (mean in c(0, 0.01, 3, 9.99, 10, 12.5, 47, 1000, 1e7)) case(rpois(100000, .(mean)), draws, seed = 3)
case(rpois(5000, c(0, 2, 30, 8, 400)), draws, seed = 4)
for (size in c(0, 1, 12, 59, 60, 150, 1000, 1e5, 1e8)) {
  for (prob in c(0.03, 0.5, 0.8)) case(rbinom(100000, .(size), .(prob)), draws, seed = 5)
}
case(rbinom(5000, c(5, 500, 80), c(0, 0.2, 1, 0.6, 0.97)), draws, seed = 6)

tied <- rep(c(1, 2, 2, 0, 5), 8)
set.seed(1)
uneven <- rexp(500)
mostly_light <- c(rep(1e-4, 300), rep(1, 200))
for (kind in c("Rejection", "Rounding")) {
  for (n in c(2, 10, 100, 32768, 32769, 65536, 70000, 3e9, 1e12)) {
    case(sample(.(n), 1000, TRUE), positions, seed = 1, kind = kind)
  }
  for (n in c(1, 10, 1000, 1e5)) case(sample(.(n)), positions, seed = 2, kind = kind)
  for (n in c(1e7, 10000001, 5e9)) case(sample(.(n), 20000), positions, seed = 3, kind = kind)
  case(sample(151, 151 * 0.7), positions, seed = 3, kind = kind)
  case(sample(c(2.5, 7, -1, 40), 3), draws, seed = 4, kind = kind)
  case(sample(40, 500, TRUE, tied), positions, seed = 5, kind = kind)
  case(sample(40, 30, prob = tied), positions, seed = 5, kind = kind)
  case(sample(500, 5000, TRUE, uneven), positions, seed = 6, kind = kind)
  case(sample(500, prob = uneven), positions, seed = 6, kind = kind)
  case(sample(500, 5000, TRUE, mostly_light), positions, seed = 6, kind = kind)
  for (n in c(200, 201, 1000)) case(sample(.(n), 2000, TRUE, rep(0.3, .(n))), positions, seed = 7, kind = kind)
}
