curve <- function(fit) {
  some <- unique(round(seq(1, length(fit$x), length.out = 40)))
  list(x = fit$x[some], y = fit$y[some], at = some - 1, total = sum(fit$y), bw = fit$bw, n = fit$n)
}
kernels <- c("gaussian", "epanechnikov", "rectangular", "triangular", "biweight", "cosine", "optcosine")
for (x in expression(faithful$eruptions, galaxies$x, precip$x, iris$Petal.Length, geyser$duration, rivers$x, mcycle$accel)) {
  for (kernel in kernels) case(density(.(x), kernel = .(kernel)), curve, printed = kernel == "gaussian")
  for (bw in c("nrd", "ucv", "bcv", "SJ", "SJ-dpi")) case(density(.(x), .(bw)), curve)
}
for (kernel in kernels) {
  case(density(kernel = .(kernel), give.Rkern = TRUE))
  case(density(precip$x, width = 20, window = .(kernel), old.coords = TRUE), curve)
}

shares <- faithful$waiting / sum(faithful$waiting)
case(density(faithful$eruptions, 0.2, weights = shares), curve)
case(density(faithful$eruptions, weights = shares, kernel = "epan"), curve)
case(density(faithful$eruptions, 0.2, weights = faithful$waiting), curve)
case(density(faithful$eruptions, 0.2, weights = shares / 2, subdensity = TRUE), curve)
case(density(faithful$eruptions, "sj", 0.5), curve)
case(density(faithful$eruptions, n = 100, from = 2, to = 4), curve)
case(density(faithful$eruptions, n = 1500, cut = 1, ext = 2), curve)
case(density(penguins$body_mass_g, na.rm = TRUE), curve, printed = TRUE)
case(density(c(1, 2, NA, 4), 1, weights = c(0.1, 0.2, 0.3, 0.4), na.rm = TRUE), curve)
case(density(c(1, 2, 3, Inf, -Inf)), curve)
case(density(0, bw = 1), curve)
case(density(c(5, 5, 5)), curve)
