"""The lines that np's printouts have in common."""

from collections.abc import Sequence

from rlocal.bandwidths.variable_kernels import KernelTypes

ESTIMATORS = {"lc": "Local-Constant", "ll": "Local-Linear"}
METHODS = {
    "cv.ls": "Least Squares Cross-Validation",
    "cv.aic": "Expected Kullback-Leibler Cross-Validation",
    "cv.ml": "Maximum Likelihood Cross-Validation",
    "normal-reference": "Normal Reference",
}
TYPES = {
    "fixed": "Fixed",
    "generalized_nn": "Generalized Nearest Neighbour",
    "adaptive_nn": "Adaptive Nearest Neighbour",
}
_KINDS = {
    "numeric": "Continuous",
    "nominal": "Unordered Categorical",
    "ordered": "Ordered Categorical",
}
_ORDERS = {4: "Fourth", 6: "Sixth", 8: "Eighth"}
_KERNELS = {
    "gaussian": "Second-Order Gaussian",
    "epanechnikov": "Second-Order Epanechnikov",
    "uniform": "Uniform",
    "triangular": "Triangular",
    "aitchisonaitken": "Aitchison and Aitken",
    "liracine": "Li and Racine",
    "wangvanryzin": "Wang and Van Ryzin",
}


def kernel_name(kind: str, types: KernelTypes, for_density: bool) -> str:
    """The name that np prints for the kernel of a kind of variable."""
    kernel = (types.ckertype, types.ukertype, types.okertype)[list(_KINDS).index(kind)]
    if not isinstance(kernel, str):
        return f"User-Supplied ({kernel.kernel.name})"
    if kind == "numeric" and types.ckerorder > 2:
        return _KERNELS[kernel].replace("Second", _ORDERS[types.ckerorder])
    if kernel == "liracine" and (for_density or kind == "nominal"):
        return f"{_KERNELS[kernel]} (normalized)"
    return _KERNELS[kernel]


def kernel_blocks(kinds: Sequence[str], types: KernelTypes, for_density: bool) -> str:
    """The kernel and the number of variables, for each kind."""
    role = "" if for_density else " Explanatory"
    return "\n\n".join(
        f"{label} Kernel Type: {kernel_name(kind, types, for_density)}\n"
        f"No. {label}{role} Vars.: {kinds.count(kind)}"
        for kind, label in _KINDS.items()
        if kind in kinds
    )


def two_sided_blocks(
    regressors: tuple[Sequence[str], KernelTypes],
    responses: tuple[Sequence[str], KernelTypes],
    of_bandwidths: bool,
) -> str:
    """The same for a conditional estimate, from each side's kinds and kernels."""
    sides = {"Explanatory": regressors, "Dependent": responses}
    blocks = []
    for kind, label in _KINDS.items():
        names = {
            role: kernel_name(kind, types, of_bandwidths and role == "Dependent")
            for role, (_, types) in sides.items()
        }
        counts = {role: kinds.count(kind) for role, (kinds, _) in sides.items() if kind in kinds}
        if len({*names.values()}) == 1:
            lines = [f"{label} Kernel Type: {names[role]}" for role in list(counts)[:1]]
        else:
            lines = [f"{label} Kernel Type ({role[:3]}. Var.): {names[role]}" for role in counts]
        roles = sorted(counts) if of_bandwidths else counts
        blocks.append("\n".join(lines + [f"No. {label} {r} Vars.: {counts[r]}" for r in roles]))
    return "\n\n".join(filter(None, blocks))


def data_line(model: str, n: int, n_evaluated: int | None, n_variables: int) -> str:
    """The first line of a fit."""
    evaluated = "" if n_evaluated is None else f" and {n_evaluated} evaluation points,"
    return f"{model} Data: {n} training points,{evaluated} in {n_variables} variable(s)"
