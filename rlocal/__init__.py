"""Local statistical methods and the bootstrap, with R's numbers."""

from rlocal._support.messages import DiffersFromRWarning, SampleError
from rlocal.datasets.loading import data
from rlocal.distances.powers import minkowski
from rlocal.distances.tangents import tangent
from rlocal.evaluation.comparison import Comparison, compare
from rlocal.evaluation.confusion import Confusion
from rlocal.evaluation.cross_validation import CrossValidation, cv
from rlocal.evaluation.roc_curve import Roc
from rlocal.evaluation.tuning import Tuning, tune
from rlocal.frames.columns.labels import Labels
from rlocal.frames.formula.frame import model_frame
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.losses.numeric import pinball
from rlocal.models.model import Classifier, DensityModel, Model, Regressor, Specification
from rlocal.models.protocols import (
    LinearSmoother,
    PredictsLogDensities,
    PredictsMeans,
    PredictsProbabilities,
)
from rlocal.models.result import Result
from rlocal.neighbors.bayesian import bayes_knn
from rlocal.neighbors.bayesian_model import BayesKnnFit
from rlocal.neighbors.model import KnnClassifierFit, KnnFit, KnnMeanFit, KnnRegressorFit
from rlocal.ports.base.scaling import scale
from rlocal.ports.base.seeding import set_seed
from rlocal.ports.base.tabulation import table
from rlocal.ports.boot.confidence import boot_ci
from rlocal.ports.boot.diagnostics import boot_array, empinf
from rlocal.ports.boot.envelopes import Envelope, envelope
from rlocal.ports.boot.forms import boot
from rlocal.ports.boot.glm_validation import GlmValidation, cv_glm
from rlocal.ports.boot.interval_set import IntervalSet
from rlocal.ports.boot.jackknife_plot import JackAfterBoot, jack_after_boot
from rlocal.ports.boot.permutation_test import PermutationTest
from rlocal.ports.boot.results import Bootstrap
from rlocal.ports.boot.time_series import tsboot
from rlocal.ports.car import Boot, ModelBootstrap
from rlocal.ports.caret.confusion_matrices import ConfusionMatrix, confusionMatrix
from rlocal.ports.caret.control import TrainControl, trainControl
from rlocal.ports.caret.functions import knn3, knnreg
from rlocal.ports.caret.metrics import defaultSummary, postResample, twoClassSummary
from rlocal.ports.caret.models import Knn3Fit, KnnregFit
from rlocal.ports.caret.preprocessing import PreProcess, preProcess
from rlocal.ports.caret.splitting import (
    createDataPartition,
    createFolds,
    createMultiFolds,
    createResample,
    createTimeSlices,
    groupKFold,
)
from rlocal.ports.caret.train_fit import TrainFit
from rlocal.ports.caret.training import train
from rlocal.ports.class_.classifiers import knn1, knn_cv
from rlocal.ports.class_.nearest_neighbors import knn
from rlocal.ports.class_.thinning import condense, multiedit, reduce_nn
from rlocal.ports.cluster import daisy
from rlocal.ports.coefficient_tests import BootTest, boot_test
from rlocal.ports.e1071.bayes import E1071NaiveBayesFit, naiveBayes
from rlocal.ports.e1071.tuning import KnnTuning, TuneControl, tune_control, tune_knn
from rlocal.ports.fnn.regression import KnnRegression, knn_reg
from rlocal.ports.fnn.search import NearestRows, get_knn, get_knnx
from rlocal.ports.kernsmooth.densities import bkde
from rlocal.ports.kernsmooth.local_polynomials import (
    DerivativeCurve,
    PolynomialCurve,
    PolynomialDensityCurve,
    locpoly,
)
from rlocal.ports.kernsmooth.plug_in import dpik
from rlocal.ports.kernsmooth.regression_plug_in import dpill
from rlocal.ports.kknn.predictions import (
    KknnClassPredictions,
    KknnNumericPredictions,
    KknnPredictions,
    kknn,
)
from rlocal.ports.kknn.training import (
    TrainedKknn,
    TrainedKknnClassifier,
    TrainedKknnRegressor,
    train_kknn,
)
from rlocal.ports.ks.bandwidths import Hlscv, Hns, Hpi, Hpi_diag, Hscv, Hscv_diag, hns, hpi
from rlocal.ports.ks.densities import contourLevels, kde
from rlocal.ports.ks.density_fit import KdeFit
from rlocal.ports.ks.discriminant import KdaFit, kda
from rlocal.ports.ks.mixtures import rmvnorm_mixt
from rlocal.ports.mass import DensityGrid, kde2d
from rlocal.ports.multivariate_normal import mvrnorm, rmvnorm
from rlocal.ports.naivebayes.fitting import naive_bayes
from rlocal.ports.naivebayes.result import NaiveBayesFit
from rlocal.ports.np.bandwidths import DensityBandwidths, RegressionBandwidths
from rlocal.ports.np.conditional_bandwidths import ConditionalBandwidths, DistributionBandwidths
from rlocal.ports.np.conditional_densities import npcdens, npcdensbw
from rlocal.ports.np.conditional_distributions import npcdist, npcdistbw
from rlocal.ports.np.conditional_fits import (
    ConditionalDensityFit,
    ConditionalDistributionFit,
    DistributionFit,
    QuantileFit,
)
from rlocal.ports.np.densities import npudens, npudensbw
from rlocal.ports.np.density_fit import NpDensityFit
from rlocal.ports.np.distributions import npudist, npudistbw
from rlocal.ports.np.quantiles import npqreg
from rlocal.ports.np.regression import npreg, npregbw
from rlocal.ports.np.regression_fit import RegressionFit
from rlocal.ports.np.significance import npsigtest
from rlocal.ports.np.significance_result import SigTest
from rlocal.ports.proc.areas import auc, ci_auc
from rlocal.ports.proc.comparing import RocTest, roc_test
from rlocal.ports.proc.coordinates import coords
from rlocal.ports.proc.curves import RocFit, roc
from rlocal.ports.sandwich import vcovBS
from rlocal.ports.sm import sm_density_compare
from rlocal.ports.sm_result import DensityComparison
from rlocal.ports.smooth_curve import SmoothCurve
from rlocal.ports.stats.bandwidths import bw_bcv, bw_nrd, bw_nrd0, bw_SJ, bw_ucv
from rlocal.ports.stats.compound_variates import rgeom, rmultinom, rnbinom
from rlocal.ports.stats.densities import density
from rlocal.ports.stats.density_fit import DensityFit
from rlocal.ports.stats.density_forms import GroupedDensityFit, JointDensityFit
from rlocal.ports.stats.gamma_variates import rbeta, rchisq, rf, rgamma, rt
from rlocal.ports.stats.glm_fit import GlmFit
from rlocal.ports.stats.linear_fits import LmFit
from rlocal.ports.stats.linear_models import glm, lm
from rlocal.ports.stats.local_regression import loess
from rlocal.ports.stats.loess_fit import LoessFit
from rlocal.ports.stats.simulated_series import arima_sim
from rlocal.ports.stats.smoothers import KernelCurve, LowessCurve, ksmooth, lowess
from rlocal.ports.stats.spline_fit import SmoothSpline, SuperCurve
from rlocal.ports.stats.splines import smooth_spline, supsmu
from rlocal.ports.stats.transformed_variates import rcauchy, rlnorm, rlogis, rweibull
from rlocal.ports.stats.variates import rbinom, rexp, rnorm, rpois, runif
from rlocal.random.sampling import sample

__version__ = "0.2.0"

__all__ = [
    "BayesKnnFit",
    "Boot",
    "BootTest",
    "Bootstrap",
    "Classifier",
    "Comparison",
    "ConditionalBandwidths",
    "ConditionalDensityFit",
    "ConditionalDistributionFit",
    "Confusion",
    "ConfusionMatrix",
    "CrossValidation",
    "DensityBandwidths",
    "DensityComparison",
    "DensityFit",
    "DensityGrid",
    "DensityModel",
    "DerivativeCurve",
    "DiffersFromRWarning",
    "DistributionBandwidths",
    "DistributionFit",
    "E1071NaiveBayesFit",
    "Envelope",
    "GlmFit",
    "GlmValidation",
    "GroupedDensityFit",
    "Hlscv",
    "Hns",
    "Hpi",
    "Hpi_diag",
    "Hscv",
    "Hscv_diag",
    "IntervalSet",
    "JackAfterBoot",
    "JointDensityFit",
    "KdaFit",
    "KdeFit",
    "KernelCurve",
    "KknnClassPredictions",
    "KknnNumericPredictions",
    "KknnPredictions",
    "Knn3Fit",
    "KnnClassifierFit",
    "KnnFit",
    "KnnMeanFit",
    "KnnRegression",
    "KnnRegressorFit",
    "KnnTuning",
    "KnnregFit",
    "Labels",
    "LinearSmoother",
    "LmFit",
    "LoessFit",
    "LowessCurve",
    "Model",
    "ModelBootstrap",
    "ModelFrame",
    "NaiveBayesFit",
    "NearestRows",
    "NpDensityFit",
    "PermutationTest",
    "PolynomialCurve",
    "PolynomialDensityCurve",
    "PreProcess",
    "PredictsLogDensities",
    "PredictsMeans",
    "PredictsProbabilities",
    "QuantileFit",
    "RegressionBandwidths",
    "RegressionFit",
    "Regressor",
    "Result",
    "Roc",
    "RocFit",
    "RocTest",
    "Rows",
    "SampleError",
    "SigTest",
    "SmoothCurve",
    "SmoothSpline",
    "Specification",
    "SuperCurve",
    "TrainControl",
    "TrainFit",
    "TrainedKknn",
    "TrainedKknnClassifier",
    "TrainedKknnRegressor",
    "TuneControl",
    "Tuning",
    "arima_sim",
    "auc",
    "bayes_knn",
    "bkde",
    "boot",
    "boot_array",
    "boot_ci",
    "boot_test",
    "bw_SJ",
    "bw_bcv",
    "bw_nrd",
    "bw_nrd0",
    "bw_ucv",
    "ci_auc",
    "compare",
    "condense",
    "confusionMatrix",
    "contourLevels",
    "coords",
    "createDataPartition",
    "createFolds",
    "createMultiFolds",
    "createResample",
    "createTimeSlices",
    "cv",
    "cv_glm",
    "daisy",
    "data",
    "defaultSummary",
    "density",
    "dpik",
    "dpill",
    "empinf",
    "envelope",
    "get_knn",
    "get_knnx",
    "glm",
    "groupKFold",
    "hns",
    "hpi",
    "jack_after_boot",
    "kda",
    "kde",
    "kde2d",
    "kknn",
    "knn",
    "knn1",
    "knn3",
    "knn_cv",
    "knn_reg",
    "knnreg",
    "ksmooth",
    "lm",
    "locpoly",
    "loess",
    "lowess",
    "minkowski",
    "model_frame",
    "multiedit",
    "mvrnorm",
    "naiveBayes",
    "naive_bayes",
    "npcdens",
    "npcdensbw",
    "npcdist",
    "npcdistbw",
    "npqreg",
    "npreg",
    "npregbw",
    "npsigtest",
    "npudens",
    "npudensbw",
    "npudist",
    "npudistbw",
    "pinball",
    "postResample",
    "preProcess",
    "rbeta",
    "rbinom",
    "rcauchy",
    "rchisq",
    "reduce_nn",
    "rexp",
    "rf",
    "rgamma",
    "rgeom",
    "rlnorm",
    "rlogis",
    "rmultinom",
    "rmvnorm",
    "rmvnorm_mixt",
    "rnbinom",
    "rnorm",
    "roc",
    "roc_test",
    "rpois",
    "rt",
    "runif",
    "rweibull",
    "sample",
    "scale",
    "set_seed",
    "sm_density_compare",
    "smooth_spline",
    "supsmu",
    "table",
    "tangent",
    "train",
    "trainControl",
    "train_kknn",
    "tsboot",
    "tune",
    "tune_control",
    "tune_knn",
    "twoClassSummary",
    "vcovBS",
]
