set.seed(1)
normal <- rnorm(400)
large <- rnorm(2000, 10)
skewed <- rgamma(150, 3)
samples <- expression(
  faithful$eruptions, faithful$waiting, galaxies$x, precip$x, iris$Sepal.Length, iris$Petal.Length,
  geyser$duration, geyser$waiting, rivers$x, mcycle$accel, mcycle$times, normal, large, skewed, city$u
)
for (x in samples) {
  case(bw.nrd0(.(x)))
  case(bw.nrd(.(x)))
  case(bw.ucv(.(x)))
  case(bw.bcv(.(x)))
  case(bw.SJ(.(x)))
  case(bw.SJ(.(x), method = "dpi"))
}
case(bw.nrd0(c(0, 0, 0, 0, 0, 0, 0, 9)))
case(bw.nrd0(c(-3, -3)))
case(bw.nrd0(c(0, 0)))
case(bw.nrd0(c(1, 4, 9)))
case(bw.nrd(c(0, 0, 0, 0, 0, 0, 0, 9)))
case(bw.ucv(faithful$eruptions, 500, 0.05, 0.5, 0.001))
case(bw.SJ(faithful$eruptions, lower = 0.05, upper = 0.5, tol = 1e-6))

# R's own number of bins gives R's number, even where that is wrong.
stray <- c(normal, 9999)
case(bw.SJ(stray, nb = 1000))
case(bw.ucv(stray, nb = 1000))
case(bw.SJ(islands$x, nb = 1000))

# MASS's widths.
library(MASS)
for (x in expression(precip$x, rivers$x, faithful$waiting)) case(width.SJ(.(x)))
case(width.SJ(precip$x, method = "dpi"))
case(width.SJ(faithful$eruptions, nb = 200, lower = 0.05, upper = 0.6))
case(ucv(faithful$eruptions))
case(bcv(faithful$eruptions, lower = 0.1, upper = 0.3))
case(bandwidth.nrd(precip$x))
