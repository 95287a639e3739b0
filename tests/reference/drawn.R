# Reads numbers back from the plots of functions that return none.

pdf(NULL)
dev.control("enable")
drawn <- function(operation) {
  calls <- lapply(recordPlot()[[1]], function(entry) as.list(entry[[2]]))
  Filter(function(call) call[[1]]$name == operation, calls)
}

# The curves of jack.after.boot, case by case in the order of influence, and its dashed lines.
jackknife_plot <- function(result) {
  curves <- lapply(drawn("C_plotXY")[-1], `[[`, 2)
  list(
    influence = I(curves[[1]]$x),
    quantiles = I(as.numeric(t(sapply(curves, `[[`, "y")))),
    overall = I(unname(sapply(drawn("C_abline"), `[[`, 4)))
  )
}
