"""The lines that np's printouts have in common."""

from collections import Counter
from collections.abc import Sequence

from rlocal._support.arrays import Floats
from rlocal.bandwidth.regressors import Regressor
from rlocal.results import layout

ESTIMATORS = {"lc": "Local-Constant", "ll": "Local-Linear"}
METHODS = {
    "cv.ls": "Least Squares Cross-Validation",
    "cv.aic": "Expected Kullback-Leibler Cross-Validation",
}
_KERNELS = {
    "numeric": ("Continuous", "Second-Order Gaussian"),
    "nominal": ("Unordered Categorical", "Aitchison and Aitken"),
    "ordered": ("Ordered Categorical", "Li and Racine"),
}


def bandwidth_row(regressors: Sequence[Regressor], bws: Floats) -> str:
    """The bandwidths under the regressors' names."""
    names = [regressor.name for regressor in regressors]
    return layout.matrix(["Bandwidth(s):"], names, ([layout.number(bw)] for bw in bws))


def kernel_blocks(regressors: Sequence[Regressor]) -> str:
    """The kernel and the number of regressors, for each kind."""
    counts = Counter(regressor.kind for regressor in regressors)
    return "\n\n".join(
        f"{label} Kernel Type: {kernel}\nNo. {label} Explanatory Vars.: {count}"
        for kind, (label, kernel) in _KERNELS.items()
        for counted_kind, count in counts.items()
        if counted_kind == kind
    )


def kernel_name(regressor: Regressor) -> str:
    """Np's name for a regressor's kernel."""
    return _KERNELS[regressor.kind][1]


def labelled_lines(facts: dict[str, str]) -> str:
    """One "label: value" to a line."""
    return "\n".join(f"{label}: {value}" for label, value in facts.items())
