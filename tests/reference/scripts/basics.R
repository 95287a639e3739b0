scaled <- function(result) list(value = as.vector(t(result)))
measures <- penguins[1:20, 3:6]
case(scale(measures), scaled)
case(scale(measures, center = FALSE), scaled)
case(scale(measures, scale = FALSE), scaled)
case(scale(measures, c(40, 18, 200, 4000), c(2, 1, 10, 500)), scaled)
case(scale(c(0.1, 0.1, 0.1)), scaled)

counts <- function(result) list(value = as.vector(t(result)), rows = I(rownames(result)))
case(table(penguins$species, penguins$sex), counts)
case(table(penguins$sex, penguins$island, useNA = "ifany"), counts)
case(table(mtcars$cyl, mtcars$gear), counts)
case(table(iris$Species[1:60]), counts)
case(table(c("b", "A", "B", "a", "a b", "ab", "a_b", "Z", "10", "9", "\u00e9", "e", "f", "\u00d8l", "_x", "(y)")), counts)
