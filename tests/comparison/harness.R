# Makes seeded problems for one family of functions, and prints each with R's answer on a line.
# Usage: Rscript harness.R FAMILY.R FIRST COUNT [FUNCTION ...]

arguments <- commandArgs(trailingOnly = TRUE)
script <- arguments[1]
pdf(NULL)  # some calls plot
data_sets <- list()
for (part in c("recording.R", "twins.R")) source(file.path(dirname(script), "..", "reference", part))

pick <- function(...) list(...)[[sample.int(...length(), 1)]]
maybe <- function(value, chance = 0.3) if (runif(1) < chance) value
between <- function(low, high) round(exp(runif(1, log(low), log(high))))

# Any shape, in any units, and often rounded or sorted.
numbers <- function(n, are_tied = runif(1) < 0.3) {
  x <- switch(sample(6, 1),
    rnorm(n), runif(n), rlnorm(n), rt(n, 2), rnorm(n, sample(c(0, 4, 12), n, TRUE)),
    replace(rnorm(n), sample(n, 1), pick(-20, 100, 9999))
  )
  if (are_tied) x <- round(x * pick(2, 5, 20))
  x <- (x + pick(0, 0, 10)) * pick(1, 1, 0.01, 1000)
  if (runif(1) < 0.1) sort(x) else x
}
levels_of <- function(n, size = pick(2, 3, 5), is_ordered = FALSE) {
  labels <- sample(c("b", "A", "c", "e", "D"), size)
  # Every level is among the last rows, which are always training rows.
  drawn <- tail(c(sample(labels, n, TRUE, runif(size) + 0.2), labels, labels, labels), n)
  factor(drawn, labels, ordered = is_ordered)
}
predictors <- function(n, p, has_factors = FALSE, are_tied = runif(1) < 0.3) {
  column <- function(j) {
    if (has_factors && j > 1 && runif(1) < 0.6) levels_of(n, is_ordered = runif(1) < 0.4) else numbers(n, are_tied)
  }
  as.data.frame(setNames(lapply(seq_len(p), column), paste0("x", seq_len(p))))
}
signal <- function(x) {
  effects <- sapply(data.frame(x), function(v) sin(rank(v) / length(v) * pick(2, 6)))
  rowSums(effects) + rnorm(NROW(x), 0, pick(0.1, 0.5, 2))
}
response <- function(x) (signal(x) + pick(0, 10)) * pick(1, 1, 100)
classes <- function(x, size = pick(2, 3, 4), is_ordered = FALSE) {
  labels <- sample(c("b", "A", "c", "D"), size)
  factor(labels[cut(rank(signal(x)), size, labels = FALSE)], labels, ordered = is_ordered)
}
with_gaps <- function(rows, chance = 0.3) {
  if (runif(1) < chance) for (j in seq_along(rows)) rows[[j]][runif(nrow(rows)) < 0.04] <- NA
  rows
}

# A call without its NULL arguments. Long values go by name, so that its text stays short.
call_to <- function(.name, ...) {
  given <- Filter(Negate(is.null), list(...))
  for (i in seq_along(given)) {
    if (!is.language(given[[i]]) && (is.list(given[[i]]) || is.factor(given[[i]]) || length(given[[i]]) > 4)) {
      name <- paste0("v", length(ls(held)) + 1)
      held[[name]] <- given[[i]]
      given[[i]] <- as.name(name)
    }
  }
  as.call(c(as.name(.name), given))
}
flat <- function(v) {
  if (is.factor(v)) list(labels = I(as.character(v))) else I(as.numeric(if (length(dim(v)) == 2) t(v) else v))
}
value <- function(result) list(value = flat(result))
fields <- function(...) function(result) lapply(Filter(length, unclass(result)[c(...)]), flat)

# `keep` names R's values as rlocal's result does.
problem <- function(call, keep = value, ...) {
  seed <- sample.int(1e6, 1)
  kind <- pick("Rejection", "Rejection", "Rounding")
  held$keep <- keep
  tryCatch(
    eval(bquote(case(.(call), keep, seed = .(seed), kind = .(kind), ..(list(...))), splice = TRUE), held),
    error = function(e) {
      cases <<- list(list(
        r_call = as_text(call), call = call_json(call, held), seed = seed, sample_kind = kind,
        error = conditionMessage(e), expected = list(), warnings = list(), ...
      ))
    }
  )
}

# `wobble` is how far R's own curve moves with the last digits of x, as a proportion of y's range.
curve_problem <- function(call, ...) {
  curve <- function(noise) {
    call[[2]] <- eval(call[[2]], held) * (1 + noise)
    suppressWarnings(eval(call, held)$y)
  }
  moved <- tryCatch(sapply(c(-1, 1, 3) * 1e-15, curve) - curve(0), error = function(e) 0)
  problem(call, fields("x", "y"), wobble = max(abs(moved)) / diff(range(eval(call[[3]], held))), ...)
}

problems <- list()
suppressPackageStartupMessages(source(script))
chosen <- if (length(arguments) > 3) intersect(names(problems), arguments[-(1:3)]) else names(problems)
for (name in chosen) {
  for (number in as.integer(arguments[2]) + seq_len(as.integer(arguments[3])) - 1) {
    set.seed(sum(utf8ToInt(name) * seq_len(nchar(name))) %% 21474 * 1e5 + number, sample.kind = "Rejection")
    held <- new.env()
    cases <- inputs <- list()
    capture.output(problems[[name]]())
    cat(json(list(name = name, number = number, case = cases[[1]], inputs = inputs)), "\n")
  }
}
