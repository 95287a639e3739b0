# The order of R's arguments, on which a call by position depends. The names are those of the methods.
methods <- list(
  base = c("sample", "scale"),
  boot = c("boot", "tsboot", "boot.ci", "boot.array", "empinf", "envelope", "cv.glm", "jack.after.boot"),
  caret = c("knn3.formula", "knn3.matrix", "knnreg.formula", "knnreg.matrix", "predict.knn3", "predict.knnreg",
    "createDataPartition", "createFolds", "createMultiFolds", "createResample", "groupKFold", "createTimeSlices",
    "trainControl", "postResample"
  ),
  class = c("knn", "knn1", "knn.cv", "condense", "reduce.nn", "multiedit"),
  cluster = "daisy",
  FNN = c("get.knn", "get.knnx", "knn.reg"),
  ks = c("hpi", "Hns", "Hpi", "Hpi.diag", "Hscv", "Hlscv", "kde", "contourLevels.kde"),
  KernSmooth = c("bkde", "dpik", "dpill", "locpoly"),
  MASS = c("kde2d", "mvrnorm"),
  mvtnorm = "rmvnorm",
  naivebayes = c("naive_bayes.formula", "naive_bayes.default", "predict.naive_bayes"),
  np = c("npreg.formula", "npudens.formula", "npregbw.formula", "npudensbw.formula"),
  sandwich = "vcovBS.lm",
  sm = "sm.density.compare",
  stats = c(
    "density.default", "bw.nrd0", "bw.nrd", "bw.ucv", "bw.bcv", "bw.SJ", "ksmooth", "lowess", "loess",
    "predict.loess", "runif", "rnorm", "rexp", "rbinom", "rpois", "rgamma", "rchisq", "rt", "rf", "rbeta",
    "rlnorm", "rweibull", "rcauchy", "rlogis", "rgeom", "rnbinom", "rmultinom", "arima.sim", "smooth.spline",
    "supsmu", "lm", "glm"
  )
)
arguments_of <- function(name, package) {
  names <- names(formals(getFromNamespace(name, package)))
  I(names[cumsum(names == "...") == 0])
}
for (package in names(methods)) for (name in methods[[package]]) case(arguments_of(.(name), .(package)))
