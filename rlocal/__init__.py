"""Local statistical methods and the bootstrap, with R's numbers."""

from rlocal._support.messages import DiffersFromRWarning
from rlocal.bandwidth.selectors import bw_bcv, bw_nrd, bw_nrd0, bw_SJ, bw_ucv
from rlocal.basics.scaling import scale
from rlocal.basics.tabulation import table
from rlocal.classification.bayes_entry import naive_bayes
from rlocal.datasets.loading import data
from rlocal.neighbors.entry import knn
from rlocal.neighbors.fnn_package import get_knnx
from rlocal.random.distributions import rbinom, rexp, rnorm, rpois, runif
from rlocal.random.sampling import sample
from rlocal.random.stream import set_seed
from rlocal.resampling.bootstrap import boot
from rlocal.resampling.confidence import boot_ci
from rlocal.smoothing.density_entry import density
from rlocal.smoothing.regression_entry import npreg, npregbw

__version__ = "0.1.0"

__all__ = [
    "DiffersFromRWarning",
    "boot",
    "boot_ci",
    "bw_SJ",
    "bw_bcv",
    "bw_nrd",
    "bw_nrd0",
    "bw_ucv",
    "data",
    "density",
    "get_knnx",
    "knn",
    "naive_bayes",
    "npreg",
    "npregbw",
    "rbinom",
    "rexp",
    "rnorm",
    "rpois",
    "runif",
    "sample",
    "scale",
    "set_seed",
    "table",
]
