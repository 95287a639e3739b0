library(np)

set.seed(1)
noise <- rnorm(100)
memory <- as.vector(arima.sim(list(ar = 0.5), 400))
alternating <- as.vector(arima.sim(list(ar = -0.6), 150))
walk <- cumsum(rnorm(200))
for (series in expression(noise, memory, alternating, walk, faithful$waiting)) {
  case(b.star(.(series)), function(lengths) list(value = as.vector(lengths)))
}
