source(file.path(dirname(dirname(script)), "judging_fields.R"))

gears <- data.frame(am = factor(mtcars$am), gear = factor(mtcars$gear), straight = mtcars$vs == 1, wt = mtcars$wt)
strange <- data.frame(gear = factor(c("5", "6", NA)), straight = TRUE, wt = c(3, 3.2, 2))
case(naiveBayes(Species ~ ., iris), judged)
case(naiveBayes(species ~ island + bill_length_mm + sex, penguins, laplace = 1), judged)
case(naiveBayes(am ~ ., gears), judged)
case(predict(naiveBayes(am ~ ., gears), strange, type = "raw"), judged)
case(predict(naiveBayes(gears[-1], gears$am, 0.5), gears, type = "raw", threshold = 0.02, eps = 0.05), judged)
case(predict(naiveBayes(type ~ ., Pima.tr), Pima.te), judged)
case(tune.knn(iris[1:4], iris$Species, k = c(1, 2, 3, 8)), judged, seed = 1)
case(tune.knn(crabs[4:5], crabs$sp, k = c(3, 4), l = c(0, 3), tunecontrol = tune.control(sampling = "boot", nboot = 4)), judged, seed = 2)
case(tune.knn(crabs[4:5], crabs$sex, k = 5, tunecontrol = tune.control(sampling = "fix")), judged, seed = 3, kind = "Rounding")
case(tune.knn(crabs[1:12 * 16, 4:5], crabs$sex[1:12 * 16], k = 3, l = c(0, 3)), judged, seed = 4)  # a fold is all in doubt
