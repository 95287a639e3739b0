"""How each of the estimators' findings makes a result differ from np's."""

from rlocal._support.findings import wording
from rlocal._support.messages import counted
from rlocal.bandwidths.kernel_data import OnWindowEdge
from rlocal.bandwidths.likelihood_cv import SpikesOnTies
from rlocal.bandwidths.line_search import BetterOptimum
from rlocal.bandwidths.variable_kernels import CloseLevels
from rlocal.frames.columns.levels import label_text
from rlocal.frames.frame import ModelFrame
from rlocal.regression.kernel_cv import (
    IllConditionedCriterion,
    IsolatedRows,
    LinesWithOwnBandwidths,
)
from rlocal.regression.kernel_model import BinaryResponse, FarFromData, IllConditionedSlopes

LOCAL_ERRORS = (
    "With nearest-neighbour bandwidths, np's standard errors use the first row's bandwidth "
    "everywhere, or none. rlocal uses the bandwidth at each point."
)
FACTOR_ERRORS = (
    "np gives a factor's gradient a standard error of 0. rlocal gives that of the difference of "
    "two fits, taken as independent."
)
LARGE_OFFSET = (
    "The response is so far from zero that np's standard errors are lost to rounding. "
    "rlocal centres it first."
)
UNFAIR_SIGNS = "np's Rademacher signs are negative 72% of the time. rlocal's are fair."
WRONG_CONVOLUTION = (
    "For the uniform kernel, np's least-squares criterion has the wrong integral of the squared "
    "density. rlocal uses the right one."
)


def about_scaling(bwscaling: bool, frame: ModelFrame) -> tuple[str, ...]:
    """The departure of a fit from scale factors."""
    if not bwscaling or all(column.is_factor for column in frame.predictors):
        return ()
    return (
        "With bwscaling=True, np's fit can use other bandwidths than those that it reports. rlocal "
        "uses the reported ones.",
    )


def about_unused_levels(frame: ModelFrame) -> tuple[str, ...]:
    """The departures from np's search."""
    return tuple(
        f"{column.name!r} has unused levels, which np counts when it fits but not when it chooses "
        "a bandwidth. rlocal counts them in both."
        for column in frame.predictors
        if column.kind == "nominal" and not column.counts.all()
    )


@wording
def _binary_response(finding: BinaryResponse) -> str:
    return (
        f"np regresses the codes 1 and 2 of the factor {finding.name!r}. rlocal estimates the "
        f"probability of its second level, {label_text(finding.second_level)!r}."
    )


@wording
def _far_from_data(finding: FarFromData) -> str:
    return (
        f"At {counted(finding.count, 'row')}, far from all the data, np's weights underflow or "
        "vanish and it returns 0. rlocal returns the nearest responses' value, with an "
        "infinite error."
    )


@wording
def _ill_conditioned_slopes(finding: IllConditionedSlopes) -> str:
    return (
        f"At {counted(finding.count, 'row')}, the nearby data hardly determine a local slope, "
        "and np returns a biased value or rounding noise. rlocal finds the slope if there "
        "is one, and otherwise leaves it out."
    )


@wording
def _lines_with_own_bandwidths(finding: LinesWithOwnBandwidths) -> str:
    return (
        "For local lines with bwtype='generalized_nn', np's criterion gives each pair of "
        "rows the earlier one's bandwidth, and so depends on their order. rlocal uses "
        "each fit's own."
    )


@wording
def _isolated_rows(finding: IsolatedRows) -> str:
    return (
        f"np's weights underflow or vanish for {counted(finding.count, 'row')} "
        "far from all the others, which it then predicts as 0, and that distorts its "
        "bandwidths. rlocal predicts from the nearest rows."
    )


@wording
def _ill_conditioned_criterion(finding: IllConditionedCriterion) -> str:
    return (
        "Some rows' neighbours hardly determine a local slope, so at these bandwidths np's "
        "objective holds bias or rounding noise, and np may choose others."
    )


@wording
def _spikes_on_ties(finding: SpikesOnTies) -> str:
    names = ", ".join(map(repr, finding.names))
    return (
        f"The criterion rewards a spike on each tied value of {names}, and np can return such a "
        "row of spikes. rlocal keeps the bandwidth no finer than the data's rounding."
    )


@wording
def _on_window_edge(finding: OnWindowEdge) -> str:
    return (
        "Some rows lie on the very edge of a uniform window. np counts those that rounding error "
        "puts inside. rlocal counts none of them."
    )


@wording
def _close_levels(finding: CloseLevels) -> str:
    return (
        f"np rounds the distances between the levels of {finding.name!r} down to whole numbers, "
        "and so cannot tell some of them apart. rlocal uses their ranks."
    )


@wording
def _better_optimum(finding: BetterOptimum) -> str:
    return (
        f"np can stop at a local optimum near h = {finding.local:.4g}, with objective "
        f"{finding.local_objective:.4g}. rlocal found h = {finding.best:.4g}, with "
        f"{finding.best_objective:.4g}."
    )
