"""MASS's bandwidth selectors, whose widths are four times the kernel's sd, as `kde2d` takes."""

from typing import Any

from rlocal._support import checks
from rlocal._support.interface import public
from rlocal._support.messages import SampleError, quietly
from rlocal.bandwidths.lengths import positive_length
from rlocal.bandwidths.sample_summary import SampleSummary
from rlocal.bandwidths.switching import DEFAULT_BINS, is_close
from rlocal.frames.columns.vectors import complete_numbers
from rlocal.ports.stats.bandwidths import bw_bcv, bw_nrd, bw_SJ, bw_ucv


def _width(sd: float) -> float:
    return type(sd)(4 * sd)  # which keeps any unit


def _sd(argument: str, width: Any) -> float | None:
    return None if width is None else positive_length(argument, width) / 4


@public()
def bandwidth_nrd(x: Any) -> float:
    """Four times `bw_nrd`, like R's ``MASS::bandwidth.nrd``. It is the default `h` of `kde2d`.

    Examples
    --------
    >>> round(rl.bandwidth_nrd(rl.data("faithful")["eruptions"]), 3)
    1.577
    """
    return _width(bw_nrd(x))


@public()
def ucv(
    x: Any, nb: int | None = None, lower: float | None = None, upper: float | None = None
) -> float:
    """Four times `bw_ucv`, like R's ``MASS::ucv``. `lower` and `upper` are widths too.

    Examples
    --------
    >>> round(rl.ucv(rl.data("faithful")["eruptions"]), 3)
    0.408
    """
    return _width(bw_ucv(x, nb, _sd("lower", lower), _sd("upper", upper)))


@public()
def bcv(
    x: Any, nb: int | None = None, lower: float | None = None, upper: float | None = None
) -> float:
    """Four times `bw_bcv`, like R's ``MASS::bcv``. `lower` and `upper` are widths too.

    Examples
    --------
    >>> round(rl.bcv(rl.data("faithful")["eruptions"]), 3)
    0.631
    """
    return _width(bw_bcv(x, nb, _sd("lower", lower), _sd("upper", upper)))


@public()
def width_SJ(
    x: Any,
    nb: int | None = None,
    lower: float | None = None,
    upper: float | None = None,
    method: str = "ste",
) -> float:
    """About four times `bw_SJ`, like R's ``MASS::width.SJ``.

    MASS sets the range of its search by the sd alone, so it stops at a slightly different place.
    Where that range misses the solution, MASS fails and this widens it. As in MASS, `lower` and
    `upper` are sds here.

    Examples
    --------
    >>> round(rl.width_SJ(rl.data("faithful")["eruptions"]), 3)
    0.56
    """
    sample = SampleSummary(complete_numbers("x", x))
    has_range = sample.x.size > 1 and sample.sd > 0
    if has_range and checks.option("method", method, ("ste", "dpi")) == "ste":
        widest = 1.144 * sample.sd * sample.x.size**-0.2
        low = 0.1 * widest if lower is None else positive_length("lower", lower)
        high = widest if upper is None else positive_length("upper", upper)
        try:
            with quietly():
                in_r = bw_SJ(x, nb or DEFAULT_BINS, low, high)
                if nb or is_close(in_r, bw_SJ(x, None, lower, upper)):
                    return _width(in_r)
        except SampleError:
            pass
    return _width(bw_SJ(x, nb, lower, upper, method))
