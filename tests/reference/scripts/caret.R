source(file.path(dirname(dirname(script)), "judging_fields.R"))

for (y in list(quote(iris$Species), quote(mtcars$mpg), quote(mtcars$am), quote(faithful$waiting))) {
  case(createDataPartition(.(y), times = 2, p = 0.55), positions, seed = 1)
  case(createFolds(.(y)), positions, seed = 2)
}
case(createDataPartition(Pima.tr$type, p = 0.8, list = FALSE), positions, seed = 3, kind = "Rounding")
case(createFolds(crabs$sp, 3, list = FALSE), positions, seed = 1)
case(createFolds(mtcars$wt, 40, returnTrain = TRUE), positions, seed = 1)
case(createMultiFolds(mtcars$hp, 4, 2), positions, seed = 1)
case(createResample(mtcars$hp, 3), positions, seed = 1)
case(groupKFold(mtcars$carb), positions, seed = 1)
case(createTimeSlices(mtcars$mpg, 8, 3, FALSE, 2), positions)

gears <- data.frame(am = factor(mtcars$am), gear = factor(mtcars$gear), straight = mtcars$vs == 1, wt = mtcars$wt)
grid <- expand.grid(adjust = c(2, 1), usekernel = c(TRUE, FALSE), laplace = 1)
case(train(Species ~ ., iris, method = "knn"), judged, seed = 1)
case(train(mpg ~ ., mtcars, method = "knn", preProcess = c("center", "scale"), trControl = trainControl("cv", 5)), judged, seed = 1)
case(train(iris[1:2], iris$Species, "knn", "range", trControl = trainControl("LGOCV", 4, p = 0.6)), judged, seed = 2, kind = "Rounding")
case(train(mpg ~ log(wt) + factor(cyl), mtcars, method = "knn", metric = "MAE", trControl = trainControl("LOOCV")), judged, seed = 3)
case(train(mpg ~ wt * hp, mtcars, method = "knn", tuneGrid = data.frame(k = c(30, 3)), trControl = trainControl("cv", 3)), judged, seed = 3)
case(train(sp ~ FL + RW, crabs, method = "knn", trControl = trainControl("boot632", 3, selectionFunction = "oneSE")), judged, seed = 4)
for (fixed in c(TRUE, FALSE)) {
  case(train(accel ~ times, mcycle, method = "knn", trControl = trainControl("timeslice", initialWindow = 60, horizon = 9, fixedWindow = .(fixed), skip = 19)), judged, seed = 1)
}
case(train(Species ~ ., iris, method = "knn", trControl = trainControl("none", classProbs = TRUE)), judged, seed = 5)
case(train(mpg ~ wt, mtcars, method = "knn", trControl = trainControl("none")), judged, seed = 5)
case(train(sp ~ FL + RW, crabs, method = "naive_bayes", trControl = trainControl("cv", 4)), judged, seed = 6)
case(train(sex ~ FL + RW, crabs, method = "naive_bayes", tuneGrid = grid, trControl = trainControl("cv", 3)), judged, seed = 6)
case(train(gears[-1], gears$am, "naive_bayes", "scale", tuneGrid = grid[3, ], trControl = trainControl("LOOCV")), judged, seed = 7)
case(predict(train(Species ~ Sepal.Width, iris, method = "knn", trControl = trainControl("cv", 2)), iris), judged, seed = 8)
case(predict(train(mpg ~ wt + hp, mtcars, method = "knn", preProcess = "scale", trControl = trainControl("cv", 2)), mtcars), judged, seed = 8)
case(predict(train(gears[-1], gears$am, "naive_bayes", trControl = trainControl("cv", 2)), gears, type = "prob"), judged, seed = 8)

case(preProcess(penguins), judged)
case(preProcess(iris, "range"), judged)
case(predict(preProcess(Pima.tr), Pima.tr[1:9, ]), judged)

guess <- factor(ifelse(Pima.te$glu > 140, "Yes", "No"))
never <- factor(rep("No", nrow(Pima.te)), c("No", "Yes"))
contrary <- factor(ifelse(Pima.te$type == "No", "Yes", "No"))
species <- cut(iris$Petal.Length, c(0, 2, 4.8, 9), levels(iris$Species))
case(confusionMatrix(guess, Pima.te$type), judged)
case(confusionMatrix(guess, Pima.te$type, "Yes", c("test", "truth"), 0.05, "everything"), judged)
case(confusionMatrix(never, Pima.te$type, "Yes", mode = "everything"), judged)
case(confusionMatrix(never, never, mode = "everything"), judged)
case(confusionMatrix(contrary, Pima.te$type, mode = "everything"), judged)
case(confusionMatrix(species, iris$Species), judged)
case(confusionMatrix(species[1:90], iris$Species[1:90], mode = "prec_recall"), judged)
case(postResample(guess, Pima.te$type), judged)
case(postResample(mtcars$qsec, mtcars$mpg), judged)
case(defaultSummary(data.frame(obs = mtcars$mpg, pred = 20)), judged)
case(twoClassSummary(data.frame(obs = Pima.te$type, pred = guess, No = -Pima.te$glu, Yes = 0), c("No", "Yes")), judged)

# The worked example of docs/caret.md, with all that it prints.
worked_example <- function() {
  capture.output({
    pima <- Pima.te
    set.seed(1)
    rows <- createDataPartition(pima$type, p = 0.75, list = FALSE)
    training <- pima[rows, ]
    testing <- pima[-rows, ]
    control <- trainControl("repeatedcv", number = 10, repeats = 3, classProbs = TRUE, summaryFunction = twoClassSummary)
    fit <- train(type ~ ., training, method = "knn", preProcess = c("center", "scale"), metric = "ROC", trControl = control, tuneGrid = expand.grid(k = c(4, 10, 20, 30, 40)))
    print(fit)
    print(confusionMatrix(predict(fit, testing), testing$type, positive = "Yes"))
    curve <- roc(testing$type, predict(fit, testing, type = "prob")$Yes, levels = c("No", "Yes"), direction = "<")
    print(auc(curve))
    print(ci.auc(curve))
  })
}
case(worked_example(), function(lines) kept(text = lines))

# Resamples and seeds that the user gives, with a summary of their own.
own_resamples <- function() {
  set.seed(1)
  folds <- groupKFold(mtcars$carb, 3)
  worst <- function(data, lev, model) c(Worst = max(abs(data$obs - data$pred)))
  control <- trainControl("cv", 3, index = folds, summaryFunction = worst, savePredictions = "final", seeds = list(1:3, 4:6, 7:9, 10)[c(seq_along(folds), 4)])
  fit <- train(mpg ~ wt, mtcars, method = "knn", metric = "Worst", maximize = FALSE, trControl = control)
  kept(fit$pred$pred[order(fit$pred$rowIndex)], fit$resample$Worst[order(fit$resample$Resample)], runif(1), text = shown(fit))
}
case(own_resamples(), identity)

compared_fits <- function() {
  fits <- lapply(list(raw = NULL, scaled = "scale", ranged = "range"), function(steps) {
    set.seed(1)
    train(type ~ glu + ped, Pima.tr, "knn", steps, trControl = trainControl("cv", 4))
  })
  collected <- resamples(fits)
  tests <- lapply(diff(collected)$statistics$Kappa, function(t) c(t$estimate, t$conf.int, min(3 * t$p.value, 1)))
  kept(collected$values[-1], summary(collected)$statistics, tests, text = names(collected$values))
}
case(compared_fits(), identity)

case(train(type ~ ., Pima.tr, method = "knn", metric = "logLoss", trControl = trainControl("cv", 3, classProbs = TRUE, summaryFunction = mnLogLoss)), judged, seed = 1)
case(train(type ~ ., Pima.tr, method = "knn", tuneGrid = data.frame(k = c(1, 4, 10, 30, 90)), trControl = trainControl("adaptive_cv", 5, 3)), judged, seed = 2)
case(train(mpg ~ ., mtcars, method = "knn", tuneGrid = data.frame(k = c(20, 2, 5, 9)), trControl = trainControl("adaptive_boot", 12)), judged, seed = 3)
case(train(mpg ~ ., mtcars, method = "knn", tuneGrid = data.frame(k = c(3, 12, 20)), trControl = trainControl("adaptive_LGOCV", 12, adaptive = list(min = 3, alpha = 0.2, method = "gls", complete = FALSE))), function(x) kept(x$results, x$bestTune), seed = 4)
case(train(Species ~ Sepal.Length + Sepal.Width, iris, method = "knn", tuneGrid = data.frame(k = c(1, 6, 24, 2)), trControl = trainControl("adaptive_boot", 12, classProbs = TRUE)), judged, seed = 1)
