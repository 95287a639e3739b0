"""The densities and regressions of R's np package, for numbers and factors together."""
