library(splines)

# The columns of a model frame, learnt from some cars and applied to others.
columns <- function(formula, train, test) {
  terms <- delete.response(terms(model.frame(formula, train)))
  as.vector(t(model.matrix(terms, model.frame(terms, test, na.action = na.pass))[, -1]))
}
train <- mtcars[1:24, c("mpg", "hp", "wt", "qsec", "cyl")]
test <- mtcars[25:32, names(train)]
test$wt[2] <- NA
for (formula in c(
  mpg ~ ., mpg ~ . - hp, log(mpg) ~ . - cyl + I(cyl^2), mpg ~ log(hp) + sqrt(wt) + exp(-wt) + abs(qsec - 18),
  mpg ~ (hp + wt + qsec)^2, mpg ~ .^2, mpg ~ hp * wt - hp, mpg ~ hp:wt + qsec, mpg ~ hp^2 + 0 + 1,
  mpg ~ poly(hp, 3), mpg ~ poly(wt, 2, raw = TRUE), mpg ~ poly(log(hp), degree = 2) + scale(wt),
  mpg ~ scale(hp, center = FALSE) + scale(wt, scale = FALSE), mpg ~ I(-wt^2) + I(2^-cyl) + I(hp %% 7) + I(hp %/% 7),
  mpg ~ as.numeric(wt > 2 & !cyl == 8 | hp < 70) + ifelse(wt > 3, hp, 0) + as.numeric(cyl %in% c(4, 6)),
  mpg ~ bs(hp, df = 5) + bs(wt, knots = 3, degree = 2, intercept = TRUE),
  mpg ~ ns(hp, df = 4) + ns(wt, knots = 3, intercept = TRUE, Boundary.knots = c(2, 4)) + ns(qsec),
  mpg ~ I((wt > 2) + (hp > 100)) + I(-(cyl == 4)) + exp(hp > 100) + pmax(wt, 2, qsec / 6),
  mpg ~ I(2 * hp %% 7) + I((2 * hp) %% 7) + I(wt / 2 * hp %/% 9 %% 4) + I(3 * cyl %in% 4:6),
  mpg ~ as.numeric(factor(cyl) != "4") + as.numeric(cyl == "8") + as.numeric(factor(cyl) %in% c("4", "6")),
  mpg ~ as.numeric(wt %in% c(2.14, NA)) + as.numeric(ordered(cyl) > 4) + ifelse(hp > 100, wt > 3, 0),
  mpg ~ as.numeric(ifelse(cyl > 4, "b", "A") < "B") + round(hp / 20, 1) + pmax(wt, 2, na.rm = TRUE),
  mpg ~ log(hp, 2) + round(wt, 1) + pmin(hp, 150) + as.numeric(is.na(wt))
)) case(columns(.(formula), train, test))
