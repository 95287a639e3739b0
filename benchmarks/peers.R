# Times calls for timing.py, one to a line of its input, and answers each with a line.

wanted <- c("boot", "caret", "cluster", "KernSmooth", "kknn", "naivebayes", "np", "class")
for (package in intersect(wanted, .packages(all.available = TRUE))) {
  suppressPackageStartupMessages(library(package, character.only = TRUE))
}
options(np.messages = FALSE, warn = -1)
pdf(NULL)  # some calls plot

tables <- new.env()
timed <- function(request) {
  if (file.exists(request$path)) {
    types <- sapply(read.csv(request$path, nrows = 100, stringsAsFactors = TRUE), class)
    tables[[request$table]] <- read.csv(request$path, colClasses = types)
  }
  d <- tables[[request$table]]
  eval(parse(text = request$setup))
  call <- parse(text = request$call)
  times <- c()
  while (length(times) < 200 && sum(times) < request$seconds) {
    set.seed(1)
    start <- Sys.time()
    answer <- eval(call)
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }
  list(seconds = min(times), answer = I(as.numeric(head(c(if (is.matrix(answer)) t(answer) else answer), 1e4))))
}

requests <- file("stdin", "r")
while (length(line <- readLines(requests, 1))) {
  found <- tryCatch(timed(jsonlite::fromJSON(line)), error = function(e) list(error = conditionMessage(e)))
  cat(jsonlite::toJSON(found, digits = NA, auto_unbox = TRUE, na = "null"), "\n")
}
