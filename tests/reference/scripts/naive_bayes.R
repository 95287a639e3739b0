library(naivebayes)

# The posterior of every third row of `test`, and the class of every row.
on <- function(test) {
  function(fit) {
    rows <- test[names(fit$tables)]
    prob <- predict(fit, rows, type = "prob")[seq(1, nrow(rows), by = 3), ]
    list(
      test = argument_json(substitute(test, parent.env(environment())), globalenv()),
      prior = as.vector(fit$prior), prob = as.vector(t(prob)), labels = I(as.character(predict(fit, rows)))
    )
  }
}
past <- Smarket[Smarket$Year < 2005, ]
recent <- Smarket[Smarket$Year == 2005, ]
counts <- data.frame(am = mtcars$am == 1, carb = as.integer(mtcars$carb), wt = mtcars$wt, straight = mtcars$vs == 1)
flat <- data.frame(y = factor(rep(c("a", "b"), each = 4)), x = c(1, 1, 1, 1, 0.9, 1, 1.01, 1.2))
flat_test <- data.frame(x = c(1, 1.001, 1.002, 0.999))

case(naive_bayes(Direction ~ Lag1 + Lag2, past), on(recent), printed = TRUE)
case(naive_bayes(Species ~ ., iris), on(iris), printed = TRUE)
case(naive_bayes(Species ~ (Sepal.Length + Petal.Width)^2, iris, c(5, 3, 2)), on(iris))
case(naive_bayes(iris[1:4], iris$Species), on(iris))
case(naive_bayes(type ~ ., Pima.tr), on(Pima.te), printed = TRUE)
case(naive_bayes(type ~ ., Pima.tr, usepoisson = TRUE, laplace = 0.5), on(Pima.te))
case(naive_bayes(species ~ island + bill_length_mm + sex, penguins), on(penguins), printed = TRUE)
case(naive_bayes(species ~ island + bill_length_mm + sex, penguins, laplace = 1), on(penguins))
case(naive_bayes(am ~ ., counts, usepoisson = TRUE), on(counts))
case(naive_bayes(y ~ x, flat), on(flat_test))

case(naive_bayes(sp ~ FL + RW + CL + CW + BD, crabs, usekernel = TRUE), on(crabs))
case(naive_bayes(sex ~ FL + RW, crabs, usekernel = TRUE, bw = "SJ", adjust = 1.5), on(crabs))
case(naive_bayes(crabs[c("FL", "RW")], crabs$sex, usekernel = TRUE, n = 64, cut = 2), on(crabs))
case(naive_bayes(sex ~ bill_depth_mm + island, penguins[!is.na(penguins$sex), ], usekernel = TRUE), on(penguins))
case(
  naive_bayes(Species ~ ., iris, usekernel = TRUE), on(iris),
  atol = 1e-4, why = "far from a class's data, its true density replaces R's constant"
)
case(naive_bayes(type ~ ., Pima.tr, usekernel = TRUE), on(Pima.te), extrapolates = TRUE)
