# The public names. Each is imported from its module on first use.

from ._support.messages import DiffersFromRWarning, SampleError
from .datasets.loading import data
from .distances.powers import minkowski
from .distances.tangents import tangent
from .evaluation.comparison import Comparison, compare
from .evaluation.confusion import Confusion
from .evaluation.cross_validation import CrossValidation, cv
from .evaluation.roc_curve import Roc
from .evaluation.tuning import Tuning, tune
from .frames.columns.labels import Labels
from .frames.formula.frame import model_frame
from .frames.frame import ModelFrame
from .frames.rows import Rows
from .losses.numeric import pinball
from .models.model import Classifier, DensityModel, Model, Regressor, Specification
from .models.protocols import (
    LinearSmoother,
    PredictsLogDensities,
    PredictsMeans,
    PredictsProbabilities,
)
from .models.result import Result
from .neighbors.bayesian import bayes_knn
from .neighbors.bayesian_model import BayesKnnFit
from .neighbors.model import KnnClassifierFit, KnnFit, KnnMeanFit, KnnPositionFit, KnnRegressorFit
from .ports.base.scaling import scale
from .ports.base.seeding import set_seed
from .ports.base.tabulation import table
from .ports.boot.confidence import boot_ci
from .ports.boot.diagnostics import boot_array, empinf
from .ports.boot.envelopes import Envelope, envelope
from .ports.boot.forms import boot
from .ports.boot.glm_validation import GlmValidation, cv_glm
from .ports.boot.interval_set import IntervalSet
from .ports.boot.jackknife_plot import JackAfterBoot, jack_after_boot
from .ports.boot.permutation_test import PermutationTest
from .ports.boot.results import Bootstrap
from .ports.boot.time_series import tsboot
from .ports.car import Boot, ModelBootstrap
from .ports.caret.confusion_matrices import ConfusionMatrix, confusionMatrix
from .ports.caret.control import TrainControl, trainControl
from .ports.caret.functions import knn3, knn3Train, knnreg
from .ports.caret.metrics import defaultSummary, mnLogLoss, postResample, twoClassSummary
from .ports.caret.models import Knn3Fit, KnnregFit
from .ports.caret.preprocessing import PreProcess, preProcess
from .ports.caret.resampled import Resamples, ResampleTests, resamples
from .ports.caret.splitting import (
    createDataPartition,
    createFolds,
    createMultiFolds,
    createResample,
    createTimeSlices,
    groupKFold,
)
from .ports.caret.train_fit import TrainFit
from .ports.caret.training import train
from .ports.class_.classifiers import knn1, knn_cv
from .ports.class_.codebooks import Codebook, lvqinit, lvqtest
from .ports.class_.nearest_neighbors import knn
from .ports.class_.quantization import lvq1, lvq2, lvq3, olvq1
from .ports.class_.thinning import condense, multiedit, reduce_nn
from .ports.cluster import daisy
from .ports.coefficient_tests import BootTest, boot_test
from .ports.e1071.bayes import E1071NaiveBayesFit, naiveBayes
from .ports.e1071.tuning import KnnTuning, TuneControl, tune_control, tune_knn
from .ports.fnn.regression import KnnRegression, knn_reg
from .ports.fnn.search import NearestRows, get_knn, get_knnx
from .ports.kernsmooth.densities import bkde
from .ports.kernsmooth.local_polynomials import (
    DerivativeCurve,
    PolynomialCurve,
    PolynomialDensityCurve,
    locpoly,
)
from .ports.kernsmooth.plug_in import dpik
from .ports.kernsmooth.regression_plug_in import dpill
from .ports.kknn.predictions import (
    KknnClassPredictions,
    KknnNumericPredictions,
    KknnPredictions,
    kknn,
)
from .ports.kknn.training import (
    TrainedKknn,
    TrainedKknnClassifier,
    TrainedKknnRegressor,
    train_kknn,
)
from .ports.ks.bandwidths import Hlscv, Hns, Hpi, Hpi_diag, Hscv, Hscv_diag, hns, hpi
from .ports.ks.contours import contourLevels, contourProbs, contourSizes
from .ports.ks.cross_validation import hlscv, hscv
from .ports.ks.densities import kde
from .ports.ks.density_fit import KdeFit
from .ports.ks.discriminant import KdaFit, kda
from .ports.ks.mixtures import rmvnorm_mixt, rnorm_mixt
from .ports.mass import DensityGrid, kde2d
from .ports.mass_widths import bandwidth_nrd, bcv, ucv, width_SJ
from .ports.multivariate_normal import mvrnorm, rmvnorm
from .ports.naivebayes.fitting import naive_bayes
from .ports.naivebayes.result import NaiveBayesFit
from .ports.naivebayes.specialised import (
    SpecialisedBayesFit,
    bernoulli_naive_bayes,
    gaussian_naive_bayes,
    multinomial_naive_bayes,
    nonparametric_naive_bayes,
    poisson_naive_bayes,
)
from .ports.np.bandwidths import DensityBandwidths, RegressionBandwidths
from .ports.np.conditional_bandwidths import ConditionalBandwidths, DistributionBandwidths
from .ports.np.conditional_densities import npcdens, npcdensbw
from .ports.np.conditional_distributions import npcdist, npcdistbw
from .ports.np.conditional_fits import (
    ConditionalDensityFit,
    ConditionalDistributionFit,
    DistributionFit,
    QuantileFit,
)
from .ports.np.densities import npudens, npudensbw
from .ports.np.density_fit import NpDensityFit
from .ports.np.distributions import npudist, npudistbw
from .ports.np.modes import ModeFit, npconmode
from .ports.np.quantiles import npqreg
from .ports.np.regression import npreg, npregbw
from .ports.np.regression_fit import RegressionFit
from .ports.np.significance import npsigtest
from .ports.np.significance_result import SigTest
from .ports.np.slices import npplot
from .ports.np.specification import CmsTest, npcmstest
from .ports.np.sums import KernelSums, npksum
from .ports.proc.areas import auc, ci_auc
from .ports.proc.comparing import RocTest, roc_test
from .ports.proc.coordinates import coords
from .ports.proc.curve_fit import RocFit
from .ports.proc.curves import roc
from .ports.proc.point_intervals import ci_coords, ci_se, ci_sp, ci_thresholds
from .ports.sandwich import vcovBS
from .ports.sm import sm_density_compare
from .ports.sm_result import DensityComparison
from .ports.smooth_curve import SmoothCurve
from .ports.stats.bandwidths import bw_bcv, bw_nrd, bw_nrd0, bw_SJ, bw_ucv
from .ports.stats.compound_variates import rgeom, rmultinom, rnbinom
from .ports.stats.densities import density
from .ports.stats.density_fit import DensityFit
from .ports.stats.density_forms import GroupedDensityFit, JointDensityFit
from .ports.stats.gamma_variates import rbeta, rchisq, rf, rgamma, rt
from .ports.stats.glm_fit import GlmFit
from .ports.stats.linear_fits import LmFit
from .ports.stats.linear_models import glm, lm
from .ports.stats.local_regression import loess, loess_smooth, scatter_smooth
from .ports.stats.loess_fit import LoessFit
from .ports.stats.mahalanobis_distances import mahalanobis
from .ports.stats.simulated_series import arima_sim
from .ports.stats.smoothers import KernelCurve, LowessCurve, ksmooth, lowess
from .ports.stats.spline_fit import SmoothSpline, SuperCurve
from .ports.stats.splines import smooth_spline, supsmu
from .ports.stats.transformed_variates import rcauchy, rlnorm, rlogis, rweibull
from .ports.stats.variates import rbinom, rexp, rnorm, rpois, runif
from .random.sampling import sample

__version__: str

__all__ = [
    "BayesKnnFit",
    "Boot",
    "BootTest",
    "Bootstrap",
    "Classifier",
    "CmsTest",
    "Codebook",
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
    "KernelSums",
    "KknnClassPredictions",
    "KknnNumericPredictions",
    "KknnPredictions",
    "Knn3Fit",
    "KnnClassifierFit",
    "KnnFit",
    "KnnMeanFit",
    "KnnPositionFit",
    "KnnRegression",
    "KnnRegressorFit",
    "KnnTuning",
    "KnnregFit",
    "Labels",
    "LinearSmoother",
    "LmFit",
    "LoessFit",
    "LowessCurve",
    "ModeFit",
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
    "ResampleTests",
    "Resamples",
    "Result",
    "Roc",
    "RocFit",
    "RocTest",
    "Rows",
    "SampleError",
    "SigTest",
    "SmoothCurve",
    "SmoothSpline",
    "SpecialisedBayesFit",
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
    "bandwidth_nrd",
    "bayes_knn",
    "bcv",
    "bernoulli_naive_bayes",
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
    "ci_coords",
    "ci_se",
    "ci_sp",
    "ci_thresholds",
    "compare",
    "condense",
    "confusionMatrix",
    "contourLevels",
    "contourProbs",
    "contourSizes",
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
    "gaussian_naive_bayes",
    "get_knn",
    "get_knnx",
    "glm",
    "groupKFold",
    "hlscv",
    "hns",
    "hpi",
    "hscv",
    "jack_after_boot",
    "kda",
    "kde",
    "kde2d",
    "kknn",
    "knn",
    "knn1",
    "knn3",
    "knn3Train",
    "knn_cv",
    "knn_reg",
    "knnreg",
    "ksmooth",
    "lm",
    "locpoly",
    "loess",
    "loess_smooth",
    "lowess",
    "lvq1",
    "lvq2",
    "lvq3",
    "lvqinit",
    "lvqtest",
    "mahalanobis",
    "minkowski",
    "mnLogLoss",
    "model_frame",
    "multiedit",
    "multinomial_naive_bayes",
    "mvrnorm",
    "naiveBayes",
    "naive_bayes",
    "nonparametric_naive_bayes",
    "npcdens",
    "npcdensbw",
    "npcdist",
    "npcdistbw",
    "npcmstest",
    "npconmode",
    "npksum",
    "npplot",
    "npqreg",
    "npreg",
    "npregbw",
    "npsigtest",
    "npudens",
    "npudensbw",
    "npudist",
    "npudistbw",
    "olvq1",
    "pinball",
    "poisson_naive_bayes",
    "postResample",
    "preProcess",
    "rbeta",
    "rbinom",
    "rcauchy",
    "rchisq",
    "reduce_nn",
    "resamples",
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
    "rnorm_mixt",
    "roc",
    "roc_test",
    "rpois",
    "rt",
    "runif",
    "rweibull",
    "sample",
    "scale",
    "scatter_smooth",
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
    "ucv",
    "vcovBS",
    "width_SJ",
]
