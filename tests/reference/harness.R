# Runs one script of cases and writes what R did as JSON.
# Usage: Rscript harness.R scripts/NAME.R OUTPUT_ROOT

arguments <- commandArgs(trailingOnly = TRUE)
script <- arguments[1]
root <- arguments[2]
for (part in c("data_sets.R", "recording.R", "twins.R")) source(file.path(dirname(dirname(script)), part))
for (name in names(data_sets)) assign(name, data_sets[[name]]$data)

suppressPackageStartupMessages(source(script))

used <- sort(c("base", names(sessionInfo()$otherPkgs)))
versions <- sapply(used, function(package) as.character(packageVersion(package)), simplify = FALSE)
one_to_a_line <- function(items) paste(items, collapse = ",\n")
folder <- file.path(root, "tests", "reference", "values")
dir.create(folder, recursive = TRUE, showWarnings = FALSE)
writeLines(
  c(
    '{"inputs": {',
    one_to_a_line(vapply(names(inputs), function(n) paste0(json(n), ": ", json(inputs[[n]])), "")),
    '}, "cases": [',
    one_to_a_line(vapply(cases, function(each) json(c(each, list(versions = versions))), "")),
    "]}"
  ),
  file.path(folder, sub("R$", "json", basename(script))),
  useBytes = TRUE
)
