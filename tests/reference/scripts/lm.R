library(splines)

replayed <- c(replayed, "lm")
# A case's arguments are evaluated outside its data, so weights and subsets are vectors.
cars32 <- transform(mtcars, gears = ordered(gear), shape = c("v", "s")[vs + 1], is_manual = am == 1)
rownames(cars32) <- NULL
unequal <- replace(mtcars$hp / 100, c(3, 20), 0)
gaps <- replace(mtcars$qsec, 5, NA)
claims <- as.data.frame(MASS::Insurance)
budworm <- data.frame(
  dose = rep(0:5, 2), dead = c(1, 4, 9, 13, 18, 20, 0, 2, 6, 10, 12, 16), sex = factor(rep(c("M", "F"), each = 6))
)
trials <- rep(20, 12)
twice <- rep(1:2, 6)

# The lines of a printout that follow its call.
after_call <- function(value) {
  lines <- capture.output(print(value))
  lines <- lines[-seq_len(which(lines == "")[2])]
  I(gsub("\u2018|\u2019|<U\\+201[89]>", "'", lines))
}
flat_table <- function(table) I(c(t(as.matrix(table))))
of_fit <- function(fit) list(
  names = I(as.character(names(coef(fit)))), coefficients = I(coef(fit)), vcov = I(c(vcov(fit))),
  confint = I(c(suppressMessages(confint(fit, level = 0.9)))), deviance = deviance(fit), sigma = sigma(fit),
  aic = AIC(fit), fitted = fitted(fit)[1:4], residuals = residuals(fit)[1:4],
  loglik = c(logLik(fit)), anova = flat_table(anova(fit)), anova_rows = I(rownames(anova(fit))),
  anova_columns = I(names(anova(fit))), pearson = residuals(fit, "pearson")[1:4], print = after_call(fit), summary = after_call(summary(fit))
)
of_lm <- function(fit) c(of_fit(fit), summary(fit)[c("r.squared", "adj.r.squared")])
of_glm <- function(fit) c(of_fit(fit), fit[c("null.deviance", "iter")])

for (formula in c(
  mpg ~ wt, mpg ~ 1, mpg ~ 0 + wt, mpg ~ 0 + shape + wt, mpg ~ (wt + hp + qsec)^2, mpg ~ wt * factor(cyl),
  mpg ~ hp + wt:hp + shape / wt, log(mpg) ~ poly(hp, 3) + I(wt^2) + offset(log(qsec)), mpg ~ gears + is_manual + wt,
  mpg ~ wt + I(2 * wt) + hp, mpg ~ factor(cyl) * factor(gear), mpg ~ bs(hp, df = 4) + I(wt > 3),
  I(mpg * 1e6) ~ I(wt / 1e4) + disp, is_manual ~ wt, mpg ~ relevel(factor(cyl), "6") + drat
)) case(lm(.(formula), cars32), of_lm)
case(lm(mpg ~ wt + factor(cyl), cars32, weights = unequal), of_lm)
case(lm(mpg ~ wt + offset(drat), cars32, weights = gaps), of_lm)
case(lm(mpg ~ wt + factor(cyl), cars32, subset = cars32$cyl > 4), of_lm)
case(lm(body_mass_g ~ species + sex + flipper_length_mm, penguins), of_lm)

for (link in c("logit", "probit", "cloglog", "cauchit")) {
  case(glm(type ~ glu + bmi + age, .(call("binomial", link)), Pima.tr), of_glm)
}
case(glm(am ~ wt + I(2 * wt), "binomial", cars32), of_glm)
case(glm(is_manual ~ 1, "binomial", cars32), of_glm)
case(glm(Species ~ Sepal.Width, "binomial", iris), of_glm)
case(glm(sex ~ body_mass_g + species, "binomial", penguins), of_glm)
case(glm(cbind(dead, 20 - dead) ~ sex * dose, "binomial", budworm), of_glm)
case(glm(cbind(dead, 20 - dead) ~ dose, "binomial", budworm, weights = twice), of_glm)
case(glm(dead / 20 ~ sex + dose, "binomial", budworm, weights = trials), of_glm)
case(glm(cbind(dead, 20 - dead) ~ dose, "quasibinomial", budworm), of_glm)
case(glm(Claims ~ District + Group + Age + offset(log(Holders)), "poisson", claims), of_glm)
case(glm(Claims ~ 0 + Age + offset(log(Holders)), "quasipoisson", claims), of_glm)
case(glm(carb ~ hp, poisson("sqrt"), cars32), of_glm)
case(glm(carb ~ hp, poisson("identity"), cars32, start = c(1, 0.01)), of_glm)
for (family in expression(gaussian(), gaussian("log"), Gamma(), Gamma("log"), inverse.gaussian())) {
  case(glm(mpg ~ wt + shape, .(family), cars32, weights = cars32$carb), of_glm)
}

new <- data.frame(wt = c(2, 3.5, NA), cyl = c(4, 8, 6), qsec = c(17, 18, 19))
of_prediction <- function(result) {
  if (is.list(result)) list(value = c(t(cbind(result$fit, result$se.fit)))) else list(value = c(t(result)))
}
case(predict(lm(mpg ~ poly(wt, 2) + factor(cyl) + offset(qsec), cars32), new, TRUE), of_prediction)
for (interval in c("confidence", "prediction")) {
  case(predict(lm(mpg ~ wt + I(2 * wt), cars32), new[1:2, ], interval = .(interval), level = 0.9), of_prediction)
  case(predict(lm(mpg ~ wt, cars32, weights = cars32$carb), new, interval = .(interval), weights = 2), of_prediction)
}
for (type in c("link", "response")) {
  case(predict(glm(am ~ wt, "binomial", cars32), new, .(type), se.fit = TRUE), of_prediction)
  case(predict(glm(mpg ~ wt + offset(log(qsec)), Gamma("log"), cars32), new, .(type), TRUE), of_prediction)
}

of_anova <- function(table) list(value = flat_table(table), columns = I(names(table)))
case(anova(lm(mpg ~ wt, cars32), lm(mpg ~ wt * hp, cars32), lm(mpg ~ hp, cars32), lm(mpg ~ qsec, cars32)), of_anova)
case(anova(lm(mpg ~ wt, cars32), lm(mpg ~ qsec + drat, cars32), lm(mpg ~ wt + hp, cars32), test = "Chisq"), of_anova)
for (family in c("poisson", "quasipoisson")) {
  case(anova(glm(carb ~ wt + hp + shape, .(family), cars32), glm(carb ~ wt, .(family), cars32)), of_anova)
  for (test in list("F", "LRT", FALSE)) case(anova(glm(carb ~ wt + hp, .(family), cars32), test = .(test)), of_anova)
}
