# Writes the data sets as CSV, with a catalogue of their factor levels and a page of sources.
# Usage: Rscript export_data.R FOLDER_OF_THIS_SCRIPT OUTPUT_ROOT

arguments <- commandArgs(trailingOnly = TRUE)
source(file.path(arguments[1], "data_sets.R"))

# The fewest digits that read back as the same double, with a point so that it stays a double.
exact_text <- function(values) {
  text <- sprintf("%.15g", values)
  text <- ifelse(is.na(values) | suppressWarnings(as.numeric(text)) == values, text, sprintf("%.17g", values))
  sub("^(-?[0-9]+)$", "\\1.0", text)
}

export <- function(sets, folder) {
  dir.create(folder, recursive = TRUE, showWarnings = FALSE)
  for (set in sets) {
    columns <- lapply(set$data, function(values) if (is.double(values)) exact_text(values) else values)
    write.csv(data.frame(columns), file.path(folder, paste0(set$name, ".csv")), row.names = FALSE, quote = FALSE)
  }
  catalogue <- lapply(sets, function(set) {
    labels <- rownames(set$data)
    list(
      package = set$package,
      source = set$source,
      levels = lapply(Filter(is.factor, set$data), function(values) I(levels(values))),
      row_names = I(labels[!grepl("^[0-9]+$", labels)])
    )
  })
  jsonlite::write_json(catalogue, file.path(folder, "catalogue.json"), auto_unbox = TRUE, pretty = TRUE)
  rows <- vapply(sets, function(set) sprintf("| %s | %s | %s |", set$name, set$package, set$source), "")
  heading <- c("# Sources", "", "| Data | Exported from the R package | Origin |", "|---|---|---|")
  writeLines(c(heading, rows), file.path(folder, "SOURCES.md"))
}

is_bundled <- vapply(data_sets, function(set) set$bundled, TRUE)
export(data_sets[is_bundled], file.path(arguments[2], "rlocal", "datasets", "files"))
export(data_sets[!is_bundled], file.path(arguments[2], "tests", "data"))
