# Makes a call, and records it with its answer in the form that cases.py replays.

icuSetCollate(locale = "en_US")
options(np.messages = FALSE, width = 80)

cases <- list()
inputs <- list()
# An argument that calls one of these is made again by rlocal. A script may add to them.
replayed <- c("boot", "tsboot", "glm", "npregbw", "knn3", "knnreg", "train.kknn", "npudensbw", "loess", "naive_bayes")
json <- function(value) jsonlite::toJSON(value, auto_unbox = TRUE, digits = I(17), na = "string", null = "null")
as_text <- function(expression) paste(trimws(deparse(expression, 500)), collapse = " ")

as_json <- function(value) {
  if (is.data.frame(value)) return(list(columns = lapply(value, as_json)))
  if (is.list(value)) return(list(named = lapply(value, as_json)))
  if (is.logical(value) && anyNA(value) && length(value) > 1) return(list(logicals = I(as.integer(value))))
  if (is.factor(value)) {
    return(list(labels = I(as.character(value)), levels = I(levels(value)), ordered = is.ordered(value)))
  }
  if (is.integer(value) && length(value) > 1) return(list(integers = I(value)))
  value
}

# Data sets go by name, functions by the name of their Python twin, and long values once per file.
argument_json <- function(expression, env) {
  text <- as_text(expression)
  parts <- strsplit(text, "$", fixed = TRUE)[[1]]
  if (parts[1] %in% names(data_sets) && all(parts == make.names(parts))) return(list(data = I(parts)))
  if (is.call(expression) && as_text(expression[[1]]) %in% replayed) {
    return(list(result_of = call_json(expression, env)))
  }
  value <- eval(expression, env)
  if (inherits(value, "family")) return(list(value = sprintf("%s(%s)", value$family, value$link)))
  if (inherits(value, "formula")) return(list(value = as_text(value)))
  if (is.function(value)) return(list(twin = text))
  if (is.atomic(value) && !is.factor(value) && length(value) <= 10) return(list(value = as_json(value)))
  while (!is.null(inputs[[text]]) && !identical(inputs[[text]], as_json(value))) text <- paste0(text, "'")
  inputs[[text]] <<- as_json(value)
  list(input = text)
}

call_json <- function(call, env) {
  given <- as.list(call)[-1]
  list(
    name = as_text(call[[1]]),
    keywords = I(if (is.null(names(given))) rep("", length(given)) else names(given)),
    arguments = unname(lapply(given, argument_json, env = env))
  )
}

# `keep` picks the values to compare. `...` is recorded as it is: a looser `rtol` needs its `why`.
case <- function(call, keep = function(result) list(value = result), seed = NULL, kind = "Rejection",
                 printed = FALSE, ...) {
  call <- eval.parent(bquote(bquote(.(substitute(call)))))
  described <- call_json(call, parent.frame())
  if (!is.null(seed)) suppressWarnings(set.seed(seed, sample.kind = kind))
  warned <- character()
  result <- withCallingHandlers(eval.parent(call), warning = function(w) {
    warned <<- c(warned, conditionMessage(w))
    invokeRestart("muffleWarning")
  })
  record <- list(r_call = as_text(call), call = described, warnings = I(warned), ...)
  if (!is.null(seed)) record <- c(record, seed = seed, sample_kind = kind, next_uniform = runif(1))
  if (printed) record$printed <- I(capture.output(print(result)))
  record$expected <- suppressWarnings(keep(result))
  RNGkind(sample.kind = "Rejection")
  cases[[length(cases) + 1]] <<- record
  invisible(result)
}
