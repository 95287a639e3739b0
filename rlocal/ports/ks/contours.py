"""The probability contours of a `kde`: their heights, and the size and mass within them."""

from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats, many_quantiles
from rlocal._support.interface import public
from rlocal.frames.columns.vectors import complete_numbers
from rlocal.ports.ks.density_fit import KdeFit, proportions


def _check_kde(x: Any) -> None:
    if not isinstance(x, KdeFit):
        raise TypeError(f"x is a {type(x).__name__}. Give a result of kde, or use x.hdr(prob).")


@public()
def contourLevels(x: KdeFit, prob: Any = None, cont: Any = None, approx: bool = True) -> pd.Series:
    """The heights of a `kde`'s probability contours, like R's ``ks::contourLevels``.

    They are quantiles of the density at the observations, which as in R ignore any weights. The
    fit's `hdr` heeds them.

    Parameters
    ----------
    x : KdeFit
    prob : float or sequence of float
        The share of the observations that lies outside each contour.
    cont : float or sequence of float
        Or else the percentage that lies inside.
    approx : bool
        Whether the densities are those of `predict`, or exact sums.

    Returns
    -------
    Series
        Labelled, as in R, by the percentage outside.

    Examples
    --------
    >>> rl.contourLevels(rl.kde(rl.data("cars")), cont=[50, 95]).index.tolist()
    ['50%', '5%']
    """
    _check_kde(x)
    if (prob is None) == (cont is None):
        raise ValueError("Give either prob, such as [0.05, 0.5], or cont, such as [95, 50].")
    outside = proportions("prob", prob, 1) if cont is None else 1 - proportions("cont", cont, 100)
    heights = many_quantiles(x.heights_at_data(checks.flag("approx", approx)), outside)
    return pd.Series(heights, [f"{100 * each:.7g}%" for each in outside])


def _cells(x: KdeFit) -> tuple[list[Floats], Floats]:
    """The widths of the grid's cells along each axis, and the estimate at its nodes."""
    if not x.gridded:
        raise ValueError("x has no grid. Give a kde of up to four variables, without eval_points.")
    axes = x.eval_points if isinstance(x.eval_points, list) else [x.eval_points]
    return [*map(np.diff, axes)], x.estimate


def _levels(x: KdeFit, abs_cont: Any, cont: Any, approx: bool) -> pd.Series:
    if abs_cont is None:
        return contourLevels(x, cont=cont, approx=approx)
    _check_kde(x)
    labels = abs_cont.index if isinstance(abs_cont, pd.Series) else None
    return pd.Series(complete_numbers("abs_cont", abs_cont), labels)


@public()
def contourSizes(
    x: KdeFit, abs_cont: Any = None, cont: Any = (25, 50, 75), approx: bool = True
) -> pd.Series:
    """The length, area or volume within a `kde`'s contours, like R's ``ks::contourSizes``.

    It counts the grid's nodes above each height, so it is only as fine as the grid. `abs_cont`
    gives the heights. Otherwise they are the `contourLevels` for `cont` and `approx`.

    Examples
    --------
    >>> rl.contourSizes(rl.kde(rl.data("cars")), cont=50).round().tolist()
    [267.0]
    """
    levels = _levels(x, abs_cont, cont, approx)
    widths, heights = _cells(x)
    around = [(np.r_[each[0], each] + np.r_[each, each[-1]]) / 2 for each in widths]
    sizes = reduce(np.multiply.outer, around)
    return levels.map(lambda level: sizes[heights > level].sum())


@public()
def contourProbs(
    x: KdeFit, abs_cont: Any = None, cont: Any = (25, 50, 75), approx: bool = True
) -> pd.Series:
    """The estimate's probability within a `kde`'s contours, like R's ``ks::contourProbs``.

    It sums over the grid's cells whose mean height is above each contour. The arguments are those
    of `contourSizes`. It is mostly less than `cont`, as the estimate is more spread than the rows.

    Examples
    --------
    >>> rl.contourProbs(rl.kde(rl.data("cars")), cont=50).round(2).tolist()
    [0.37]
    """
    levels = _levels(x, abs_cont, cont, approx)
    widths, heights = _cells(x)
    for axis in range(heights.ndim):
        heights = (np.delete(heights, 0, axis) + np.delete(heights, -1, axis)) / 2
    masses = heights * reduce(np.multiply.outer, widths)
    return levels.map(lambda level: masses[heights > level].sum())
