"""``dpill``, as R's KernSmooth has it."""

from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.findings import Findings, wording
from rlocal._support.interface import public
from rlocal._support.messages import counted, shown, warn_differs
from rlocal.bandwidths.copied_rows import original_rows
from rlocal.bandwidths.lengths import with_unit
from rlocal.bandwidths.regression_plug_in import (
    CoarsePilotBins,
    FarOrigin,
    RuppertSheatherWand,
    SingularPilotFit,
    TiedBlocks,
)
from rlocal.ports.kernsmooth.plug_in import kernsmooth_grid
from rlocal.ports.smooth_curve import frame_of_pairs


@public()
def dpill(
    x: Any,
    y: Any,
    blockmax: int = 5,
    divisor: float = 20,
    trim: float = 0.01,
    proptrun: float = 0.05,
    gridsize: int | None = None,
    range_x: Any = None,
    truncate: bool = True,
) -> float:
    """A bandwidth for `locpoly`'s local lines by direct plug-in, like R's ``KernSmooth::dpill``.

    It is (v (b - a) / (2 √π c n))^(1/5) for `x` from a to b, with pilot estimates of the residual
    variance v and of the mean squared second derivative c.

    Parameters
    ----------
    x, y : sequence of float
        The data, none missing.
    blockmax, divisor : int
        The first estimate fits quartics to at most `blockmax` blocks, of at least `divisor` points.
    trim : float
        The proportion of the points to drop at each end of `x`.
    proptrun : float
        The proportion of the range to leave out, at each end, of the estimated curvature.
    gridsize : int, optional
        The number of bins. The default is 401, and more if they are wider than a pilot bandwidth.
    range_x : (float, float), optional
        The range of the bins. The default is that of the trimmed data.
    truncate : bool
        Whether points outside `range_x` are left out, or moved to its ends.

    Returns
    -------
    float

    References
    ----------
    Ruppert, D., Sheather, S. J. and Wand, M. P. (1995). An effective bandwidth selector for local
    least squares regression. *Journal of the American Statistical Association*, 90, 1257-1270.

    Examples
    --------
    >>> mcycle = rl.data("mcycle")
    >>> round(rl.dpill(mcycle["times"], mcycle["accel"]), 4)
    1.4453
    """
    frame, _ = frame_of_pairs(x, y)
    low, high, size = kernsmooth_grid(gridsize, range_x, 0, 1)
    selector = RuppertSheatherWand(
        most_blocks=checks.whole("blockmax", blockmax),
        least_block_size=checks.positive("divisor", divisor),
        trim=_proportion("trim", trim),
        margin=_proportion("proptrun", proptrun),
        bins=size,
        can_add_bins=gridsize is None,
        limits=None if range_x is None else (low, high),
        truncate=checks.flag("truncate", truncate),
    )
    responses = frame.response.values if frame.responses else np.empty(0)
    pairs, copies = _without_copies(frame.predictors[0].values, responses)
    (bandwidth,), findings, _ = selector.select(pairs)
    warn_differs((*copies, *findings))
    return with_unit(bandwidth, frame.predictors[0])


def _without_copies(x: Floats, y: Floats) -> tuple[tuple[Floats, Floats], Findings]:
    originals = original_rows([x, y]) if y.size else None
    if originals is None:
        return (x, y), ()
    return (x[originals], y[originals]), (
        f"The data have {counted(x.size - originals.size, 'row')} that repeat another exactly, as "
        "in a resample. R takes their noise for curvature, and so chooses too small a bandwidth. "
        "rlocal chooses it from the distinct rows.",
    )


def _proportion(name: str, value: Any) -> float:
    if not (checks.is_number(value) and 0 <= value < 0.5):
        raise ValueError(
            f"{name}={shown(value)} cannot be used. Give a proportion, from 0 to below 0.5."
        )
    return float(value)


@wording
def _tied_blocks(finding: TiedBlocks) -> str:
    return (
        "R fits quartics to blocks with fewer than five distinct values of x, which do not "
        "determine them. rlocal takes the best division without such blocks."
    )


@wording
def _far_origin(finding: FarOrigin) -> str:
    return (
        "x is so far from 0, for its spread, that R's quartics lose their digits. rlocal centres "
        "x first."
    )


@wording
def _coarse_bins(finding: CoarsePilotBins) -> str:
    return f"R's {finding.bins} bins are wider than its pilot bandwidth. rlocal uses more."


@wording
def _singular_fit(finding: SingularPilotFit) -> str:
    return (
        "A pilot fit is undefined where the data are sparse, which gives R's dpill NaN or "
        "rounding noise. rlocal lowers the degree there."
    )
