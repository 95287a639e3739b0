# The R side of the vignette porting_labs.py. Each step's code, printout and numbers are written as JSON.
# Usage: Rscript porting_labs.R OUTPUT_ROOT

suppressPackageStartupMessages({library(boot); library(class); library(naivebayes)})
steps <- list()
step <- function(name, code, numbers) {
  lines <- strsplit(trimws(code), "\n")[[1]]
  printed <- capture.output(print(result <- eval(parse(text = lines), globalenv())))
  steps[[name]] <<- list(code = I(lines), printed = I(printed), numbers = I(as.vector(numbers(result))))
}

step("split", '
set.seed(1)
train <- sample(150, 100)
head(train)', function(rows) rows - 1)

step("knn", '
x <- scale(iris[, 1:2])
predicted <- knn(x[train, ], x[-train, ], iris$Species[train], k = 4)
table(predicted, truth = iris$Species[-train])', t)

step("naive_bayes", '
nb <- naive_bayes(Species ~ Sepal.Length + Sepal.Width, iris[train, ])
round(predict(nb, iris[c(51, 101), 1:2], type = "prob"), 4)', t)

step("boot", '
ratio <- function(d, i) sum(d$x[i]) / sum(d$u[i])
set.seed(2)
(b <- boot(city, ratio, R = 1999))', function(b) b$t[1:20])

step("boot.ci", '
boot.ci(b, type = c("perc", "bca"))', function(ci) c(ci$percent[4:5], ci$bca[4:5]))

step("coefficients", '
set.seed(3)
boot(mtcars, function(d, i) coef(lm(mpg ~ wt, d[i, ])), R = 999)', function(b) apply(b$t, 2, sd))

step("lm", '
coef(summary(lm(mpg ~ wt + I(wt^2), mtcars)))', t)

step("glm", '
suppressMessages(confint(glm(am ~ wt, binomial, mtcars)))', t)

step("r.squared", '
r_squared <- function(d, i) summary(lm(mpg ~ wt + I(wt^2), d, subset = i))$r.squared
set.seed(5)
boot(mtcars, r_squared, R = 999)', function(b) sd(b$t))

step("cv.glm", '
set.seed(4)
cv.glm(mtcars, glm(mpg ~ wt, data = mtcars), K = 8)$delta', identity)

folder <- file.path(commandArgs(trailingOnly = TRUE)[1], "vignettes")
dir.create(folder, showWarnings = FALSE)
writeLines(jsonlite::toJSON(steps, digits = I(17), pretty = TRUE), file.path(folder, "porting_labs.json"))
