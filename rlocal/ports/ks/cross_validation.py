"""``hscv`` and ``hlscv``: ks's cross-validation in one variable."""

from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal._support.interface import public
from rlocal._support.messages import SampleError, UnsupportedError, warn_differs
from rlocal.bandwidths.lengths import with_unit
from rlocal.bandwidths.matrix_selector import normal_scale
from rlocal.bandwidths.pair_means import Pairs, pairs_of
from rlocal.bandwidths.smoothed_cv import pilot_constant, smoothed_minimum
from rlocal.bandwidths.sphering import check_selectable
from rlocal.frames.columns.column import Column
from rlocal.ports.ks.arguments import frame_of, read_binning, table_of
from rlocal.ports.ks.bandwidths import check_order
from rlocal.ports.ks.binning import BINS, SUPPORT, BinnedPairs
from rlocal.ports.ks.selection import TOLERATED, unbinned
from rlocal.ports.stats.bandwidths import bw_ucv as unbiased_bandwidth

_R_TOLERANCE = 2**-13  # of R's optimize, in the units of the data


def _variable(x: Any, of_matrices: str) -> Column:
    frame = frame_of(table_of("x", x))
    if len(frame.predictors) > 1:
        raise ValueError(
            f"x has {len(frame.predictors)} variables. Give one, or use {of_matrices}(x)."
        )
    check_selectable(frame.matrix(), [frame.predictors[0].name])
    return frame.predictors[0]


def _minimum_near(h: float, pairs: Pairs, stages: int) -> float:
    """By short searches, as many rows are tabulated at one resolution."""
    constant = pilot_constant(pairs, stages)
    for _ in range(20):
        start, h = h, smoothed_minimum(pairs, constant, h / 1.5, h * 1.5, h / 100)
        if 1 / 1.4 < h / start < 1.4:
            break
    return h


@public(refuses=("plot",))
def hscv(x: Any, nstage: int = 2, binned: bool = True, bgridsize: int | None = None) -> float:
    """The bandwidth for one variable by smoothed cross-validation, like R's ``ks::hscv``.

    The arguments are those of `Hscv`. ks's bandwidth is given while it is within 15% of the correct
    one. See `rlocal.bandwidths.smoothed_cv`.

    Examples
    --------
    >>> round(rl.hscv(rl.data("faithful")["eruptions"]), 4)
    0.1586
    """
    variable, stages = _variable(x, "Hscv"), checks.whole("nstage", nstage, 1, 2)
    binning = read_binning(binned, bgridsize, 1)
    sd = float(variable.values.std(ddof=1))
    z = (variable.values[:, None] - variable.values.mean()) / sd
    normal = normal_scale(z).item() ** 0.5
    pairs: Pairs = unbinned(z)
    if binning.is_wanted:
        margins: Any = dict.fromkeys((0, 4, 6, 8, 10), SUPPORT * normal)
        pairs = BinnedPairs(z, binning.shape or (BINS[1],), margins)
    constant = pilot_constant(pairs, stages)
    h = smoothed_minimum(pairs, constant, normal / 10, 2 * normal, _R_TOLERANCE / sd)
    if not (binning.is_wanted and binning.shape):
        correct = _minimum_near(h, pairs_of(z), stages)
        if abs(h / correct - 1) > TOLERATED:
            finding = (
                f"R's hscv would be {h * sd:.4g}, as its bins or its search are too coarse for "
                f"these data. rlocal gives {correct * sd:.4g}."
            )
            warn_differs([finding])
            h = correct
    return with_unit(h * sd, variable)


@public(refuses=("amise",))
def hlscv(
    x: Any,
    binned: bool = True,
    bgridsize: int | None = None,
    *,
    deriv_order: int = 0,
    bw_ucv: bool = True,
) -> float:
    """The bandwidth for one variable by least-squares cross-validation, like R's ``ks::hlscv``.

    It is `bw_ucv` with 10,000 bins or `bgridsize`, searching from the least gap between two values,
    which keeps the kernel from shrinking onto ties. As in R, `binned` has no effect.

    Examples
    --------
    >>> round(rl.hlscv(rl.data("faithful")["eruptions"]), 4)
    0.1032
    """
    check_order(deriv_order)
    checks.flag("binned", binned)
    if not checks.flag("bw_ucv", bw_ucv):
        raise UnsupportedError("bw_ucv=False is not supported. Leave it out.")
    variable = _variable(x, "Hlscv")
    (bins,) = read_binning(None, bgridsize, 1).shape or (10_000,)
    values = variable.values
    if np.ptp(values) < 1e-12 * abs(values).max():
        raise SampleError(f"x is {values[0]:g} but for rounding. Give values that vary.")
    gap = np.diff(np.unique(values)).min()
    low, high = sorted([gap, 1.144 * values.std(ddof=1) * values.size**-0.2])
    return with_unit(unbiased_bandwidth(values, bins, low, high, gap / 10), variable)
