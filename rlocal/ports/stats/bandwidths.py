"""R's ``bw.*`` functions, and the wording of where their bandwidths differ from R's."""

from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal._support.findings import wording
from rlocal._support.interface import public
from rlocal._support.messages import warn_differs
from rlocal.bandwidths.density_cv import BiasedCV, InflatedRange, UnbiasedCV
from rlocal.bandwidths.lengths import positive_length, with_unit
from rlocal.bandwidths.normal_reference import Scott, Silverman
from rlocal.bandwidths.sample_summary import SampleSummary
from rlocal.bandwidths.sheather_jones import SheatherJones
from rlocal.bandwidths.switching import DEFAULT_BINS, CoarseBins, HeavyTies, SearchOptions
from rlocal.bandwidths.univariate import UnivariateSelector
from rlocal.frames.columns.column import as_column
from rlocal.frames.columns.vectors import complete_numbers

DPIK_GRID_SIZE = 401
_MOST_BINS = 10**7


def _departure(method: str, in_r: float, cause: str, instead: str) -> str:
    remedy = f"nb={DEFAULT_BINS} to bw_{method}()"
    if method == "dpik":
        remedy = f"gridsize={DPIK_GRID_SIZE}"
    return (
        f"R's {method} bandwidth would be {in_r:.4g}, because {cause}. rlocal gives {instead}. "
        f"Pass {remedy} for R's number."
    )


@wording
def _coarse_bins(finding: CoarseBins) -> str:
    cause = "its bins are too coarse for these data"
    return _departure(finding.method, finding.binned, cause, f"{finding.exact:.4g}")


@wording
def _inflated_range(finding: InflatedRange) -> str:
    cause = "outliers inflate the sd that sets its search range"
    return _departure(finding.method, finding.binned, cause, f"{finding.exact:.4g}")


@wording
def _heavy_ties(finding: HeavyTies) -> str:
    cause = (
        "it mistakes ties for detail: rounding or grouping has left tied values about "
        f"{finding.spacing:.4g} apart"
    )
    instead = f"{finding.chosen:.4g}, which smooths over that spacing"
    return _departure(finding.method, finding.binned, cause, instead)


def selected_bandwidth(selector: UnivariateSelector, x: Any) -> float:
    """The bandwidth for a user's values, with a warning if it is not R's."""
    selection = selector.select(SampleSummary(complete_numbers("x", x)))
    warn_differs(selection.findings)
    bandwidth = float(selection.bandwidths[0])
    is_plain = isinstance(getattr(x, "dtype", None), np.dtype) and x.dtype.kind in "fiub"
    return bandwidth if is_plain else with_unit(bandwidth, as_column("x", x))


def _search_options(nb: Any, lower: Any, upper: Any, tol: Any) -> SearchOptions:
    return SearchOptions(
        lower=None if lower is None else positive_length("lower", lower),
        upper=None if upper is None else positive_length("upper", upper),
        tol=None if tol is None else positive_length("tol", tol),
        bins=None if nb is None else checks.whole("nb", nb, 2, _MOST_BINS),
    )


@public()
def bw_nrd0(x: Any) -> float:
    """Silverman's rule of thumb for a density's bandwidth, like R's ``bw.nrd0``.

    Parameters
    ----------
    x : sequence of float
        At least two values, none missing.

    Returns
    -------
    float

    Notes
    -----
    The bandwidth is ``0.9 * min(sd, IQR / 1.34) * n**(-1/5)``.

    References
    ----------
    Silverman, B. W. (1986). Density Estimation. Chapman and Hall.

    Examples
    --------
    >>> round(rl.bw_nrd0(rl.data("faithful")["eruptions"]), 4)
    0.3348
    """
    return selected_bandwidth(Silverman(), x)


@public()
def bw_nrd(x: Any) -> float:
    """Scott's rule of thumb for a density's bandwidth, like R's ``bw.nrd``.

    Parameters
    ----------
    x : sequence of float
        At least two values, none missing.

    Returns
    -------
    float
        Zero if the interquartile range is, as in R.

    Notes
    -----
    The bandwidth is ``1.06 * min(sd, IQR / 1.34) * n**(-1/5)``.

    References
    ----------
    Scott, D. W. (1992). Multivariate Density Estimation: Theory, Practice, and Visualization.
    Wiley.

    Examples
    --------
    >>> round(rl.bw_nrd(rl.data("faithful")["eruptions"]), 4)
    0.3943
    """
    return selected_bandwidth(Scott(), x)


@public()
def bw_ucv(
    x: Any,
    nb: int | None = None,
    lower: float | None = None,
    upper: float | None = None,
    tol: float | None = None,
) -> float:
    """A density's bandwidth by unbiased cross-validation, like R's ``bw.ucv``.

    Parameters
    ----------
    x : sequence of float
        At least two values, none missing.
    nb : int, optional
        R's number of bins. If given, the answer is R's even where the bins are too coarse.
    lower, upper, tol : float, optional
        The range to search and the tolerance, with R's defaults.

    Returns
    -------
    float

    Notes
    -----
    It minimises ``R(f) - 2 * mean(f_i(x_i))``, where ``R(f)`` is the integral of the squared
    estimate and ``f_i`` is the estimate without ``x_i``. Up to a constant, that estimates the
    integrated squared error.

    References
    ----------
    Scott, D. W. (1992). Multivariate Density Estimation: Theory, Practice, and Visualization.
    Wiley.

    Examples
    --------
    >>> round(rl.bw_ucv(rl.data("faithful")["eruptions"]), 10)
    0.1019193027
    """
    return selected_bandwidth(UnbiasedCV(_search_options(nb, lower, upper, tol)), x)


@public()
def bw_bcv(
    x: Any,
    nb: int | None = None,
    lower: float | None = None,
    upper: float | None = None,
    tol: float | None = None,
) -> float:
    """A density's bandwidth by biased cross-validation, like R's ``bw.bcv``.

    Parameters
    ----------
    x, nb, lower, upper, tol
        As in `bw_ucv`.

    Returns
    -------
    float

    Notes
    -----
    It minimises the asymptotic mean integrated squared error, ``R(K) / (n h) + h**4 R(f'') / 4``.
    ``R`` is the integral of the square, and ``R(f'')`` is estimated with the same bandwidth h.

    References
    ----------
    Scott, D. W. (1992). Multivariate Density Estimation: Theory, Practice, and Visualization.
    Wiley.

    Examples
    --------
    >>> round(rl.bw_bcv(rl.data("faithful")["eruptions"]), 10)
    0.1576921422
    """
    return selected_bandwidth(BiasedCV(_search_options(nb, lower, upper, tol)), x)


@public()
def bw_SJ(
    x: Any,
    nb: int | None = None,
    lower: float | None = None,
    upper: float | None = None,
    method: str = "ste",
    tol: float | None = None,
) -> float:
    """Sheather and Jones's bandwidth for a density, like R's ``bw.SJ``.

    Parameters
    ----------
    x, nb, lower, upper, tol
        As in `bw_ucv`.
    method : {"ste", "dpi"}
        Solve the equation, or plug in directly.

    Returns
    -------
    float

    Notes
    -----
    The bandwidth is ``h = (R(K) / (n R(f'')))**(1/5)``, where ``R`` is the integral of the square.
    ``R(f'')`` is estimated with a pilot bandwidth, which depends on h in "ste" and not in "dpi".

    References
    ----------
    Sheather, S. J. and Jones, M. C. (1991). A reliable data-based bandwidth selection method for
    kernel density estimation. Journal of the Royal Statistical Society B, 53, 683-690.

    Examples
    --------
    >>> round(rl.bw_SJ(rl.data("faithful")["eruptions"]), 10)
    0.1400435359
    """
    direct = checks.option("method", method, ("ste", "dpi")) == "dpi"
    return selected_bandwidth(SheatherJones(direct, _search_options(nb, lower, upper, tol)), x)
