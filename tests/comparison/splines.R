problems$smooth_spline <- function() {
  x <- numbers(between(12, 1500))
  given <- pick("none", "none", "df", "spar", "lambda")
  call <- call_to("smooth.spline", x, response(x),
    w = maybe(runif(length(x), 0.2, 3)), df = if (given == "df") runif(1, 2.5, min(12, length(unique(x)))),
    spar = if (given == "spar") runif(1, 0.1, 1.2), lambda = if (given == "lambda") 10^runif(1, -6, -1),
    cv = maybe(TRUE, 0.2), nknots = if (length(unique(x)) > 20) maybe(20, 0.15)
  )
  curve_problem(call)
}
problems$supsmu <- function() {
  x <- numbers(between(8, 1500))
  is_periodic <- runif(1) < 0.15
  y <- response(x)
  curve_problem(call_to("supsmu", if (is_periodic) rank(x) / (length(x) + 1) else x, y,
    wt = maybe(runif(length(x), 0.2, 3)), span = maybe(runif(1, 0.05, 0.7)),
    periodic = if (is_periodic) TRUE, bass = maybe(runif(1, 0, 10))
  ))
}
