# Times one of R's calls on the data that rlocal was given, and prints the time and the answer.
# Usage: Rscript peers.R DATA.csv CALL

for (package in intersect(c("boot", "class", "kknn", "naivebayes", "np"), .packages(all.available = TRUE))) {
  suppressPackageStartupMessages(library(package, character.only = TRUE))
}
options(np.messages = FALSE)
arguments <- commandArgs(trailingOnly = TRUE)
d <- read.csv(arguments[1], stringsAsFactors = TRUE)
call <- str2lang(arguments[2])

times <- c()
while (length(times) < 200 && sum(times) < 2) {
  set.seed(1)
  start <- Sys.time()
  answer <- eval(call)
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(jsonlite::toJSON(list(seconds = min(times), answer = I(as.numeric(answer))), digits = NA, auto_unbox = TRUE))
