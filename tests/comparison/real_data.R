# The main functions with default settings. Problem `number` uses the data set of that number, which
# sweep.py has written to a folder: numbers x and y, and classes g.
for (package in c("boot", "caret", "cluster", "FNN", "KernSmooth", "kknn", "ks", "MASS", "naivebayes", "np", "pROC", "class")) {
  if (nzchar(system.file(package = package))) library(package, character.only = TRUE, warn.conflicts = FALSE)
}
replayed <- c(replayed, "dpill")

all_rows <- function() {
  path <- file.path(Sys.getenv("SWEEP_FOLDER"), paste0(number, ".csv"))
  read.csv(path, colClasses = c("numeric", "numeric", "factor"))
}
complete <- function() data.frame(na.omit(all_rows()), row.names = NULL)
fifths <- function(d) seq(1, nrow(d), 5)
curve <- fields("x", "y")

# `judged_as` names the checks of the random comparison that apply.
add <- function(label, judged_as, make, keep = value, ...) {
  problems[[label]] <<- function() problem(make(complete()), keep, judged_as = judged_as, ...)
}

if (nzchar(system.file(package = "kknn"))) {
  add("kknn", "kknn", function(d) {
    call_to("kknn", y ~ ., d[-fifths(d), ], d[fifths(d), ], k = 7, distance = 2, kernel = "optimal")
  }, fields("fitted.values"))
} else {
  add("density", "density", function(d) call_to("density", all_rows()$x, na.rm = TRUE), curve)
  for (name in c("bw.SJ", "bw.ucv", "bw.bcv", "dpik", "hpi")) local({
    name <- name
    add(sub(".", "_", name, fixed = TRUE), sub(".", "_", name, fixed = TRUE), function(d) call_to(name, d$x))
  })
  add("bkde", "bkde", function(d) call_to("bkde", d$x), curve)
  add("kde2d", "kde2d", function(d) call_to("kde2d", d$x, d$y), fields("z"))
  add("Hpi", "Hpi", function(d) call_to("Hpi", d[1:2]))
  add("kde", "kde", function(d) call_to("kde", d$x), function(fit) list(estimate = flat(fit$estimate), H = flat(fit$H)))
  add("ksmooth", "ksmooth", function(d) call_to("ksmooth", d$x, d$y), curve)
  add("lowess", "lowess", function(d) call_to("lowess", d$x, d$y), curve)
  add("loess", "loess", function(d) call_to("predict", call_to("loess", y ~ x, all_rows()), d), wobble = 0)
  problems$smooth_spline <- function() with(complete(), curve_problem(call_to("smooth.spline", x, y), judged_as = "smooth_spline"))
  problems$supsmu <- function() with(complete(), curve_problem(call_to("supsmu", x, y), judged_as = "supsmu"))
  problems[["locpoly with dpill"]] <- function() {
    d <- complete()
    # R's quartics in a raw x, such as a year, have few digits.
    rule <- function(noise) dpill(d$x * (1 + noise), d$y)
    wobble <- tryCatch(max(abs(sapply(c(-1, 1, 3) * 1e-15, rule) / rule(0) - 1), 0, na.rm = TRUE), error = function(e) 0)
    keep <- function(fit) c(curve(fit), list(bandwidth = flat(rule(0))))
    call <- call_to("locpoly", d$x, d$y, drv = 0, bandwidth = call_to("dpill", d$x, d$y))
    problem(call, keep, judged_as = "locpoly with dpill", wobble = wobble)
  }
  searched <- function(fit) list(mean = flat(fit$mean), bw = flat(fit$bws$bw))
  for (regtype in c("lc", "ll")) local({
    regtype <- regtype
    add(paste0("npreg, ", c(lc = "local constant", ll = "local linear")[[regtype]]), "npreg with its search", function(d) {
      call_to("npreg", call_to("npregbw", xdat = d["x"], ydat = d$y, regtype = regtype))
    }, searched)
  })
  add("npudensbw", "npudensbw", function(d) call_to("npudensbw", dat = d["x"], bwmethod = "cv.ml"), fields("bw"))
  add("knn", "knn", function(d) call_to("knn", d[-fifths(d), 1:2], d[fifths(d), 1:2], d$g[-fifths(d)]))
  add("knn_reg", "knn_reg", function(d) call_to("knn.reg", d["x"], y = d$y, k = 3), fields("pred"))
  add("knn3", "knn3", function(d) {
    call_to("predict", call_to("knn3", y ~ ., with(d[-fifths(d), ], data.frame(y = g, x1 = x, x2 = y))), with(d[fifths(d), ], data.frame(x1 = x, x2 = y)))
  })
  add("daisy", "daisy", function(d) call_to("daisy", head(all_rows(), 60)), function(found) value(as.matrix(found)))
  for (usekernel in c(FALSE, TRUE)) local({
    usekernel <- usekernel
    add(paste0("naive_bayes", if (usekernel) ", kernel"), "naive_bayes", function(d) {
      d <- with(d, data.frame(x1 = x, x2 = y, y = g))
      fit <- call_to("naive_bayes", y ~ ., d[-fifths(d), ], usekernel = usekernel, usepoisson = FALSE)
      call_to("predict", fit, d[fifths(d), 1:2], type = "prob")
    })
  })
  add("lm", "lm", function(d) call_to("lm", y ~ x * g, all_rows()), fields("coefficients"))
  add("glm", "glm", function(d) call_to("predict", call_to("glm", g ~ x, quote(binomial()), all_rows()), d, type = "response"))
  add("boot", "boot", function(d) call_to("boot", d$x, quote(median_of), 99, sim = "ordinary", stype = "i"), fields("t0", "t"))
  add("boot_ci", "boot_ci", function(d) {
    call_to("boot.ci", call_to("boot", d$x, quote(mean_of), 999, sim = "ordinary", stype = "i"), conf = 0.95, type = "bca")
  }, function(found) list(bca = flat(found$bca[4:5])), rewinds = TRUE)
}
