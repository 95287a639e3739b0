"""``kde``, as R's ks has it."""

from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import read_only
from rlocal._support.interface import public
from rlocal._support.messages import warn_differs
from rlocal.bandwidths.given_matrix import checked_matrix
from rlocal.bandwidths.lengths import positive_length
from rlocal.bandwidths.selector import Fixed
from rlocal.densities.model import DensitySpecification, KernelDensityModel
from rlocal.frames.columns.tables import paired
from rlocal.frames.columns.vectors import as_weights
from rlocal.models.model import Specification
from rlocal.ports.ks.arguments import by_position, frame_of, read_binning, read_grid, table_of
from rlocal.ports.ks.density_fit import KdeFit
from rlocal.ports.ks.grids import Exact, Surface, ks_surface
from rlocal.ports.ks.scales import Transformed
from rlocal.ports.ks.selection import KsPlugIn
from rlocal.ports.ks.transformed_fit import (
    TransformedKdeFit,
    TransformedSpecification,
    read_scale,
)
from rlocal.ports.ks.transformed_grids import transformed_surface
from rlocal.ports.stats.density_curve import BinnedCurve, CurveLayout, density_curve
from rlocal.ports.stats.density_fit import DensityFit
from rlocal.ports.stats.density_forms import JointDensityFit


def _selector(H: Any, h: Any, names: list[str]) -> Fixed | KsPlugIn:
    if h is None:
        return KsPlugIn() if H is None else Fixed(checked_matrix("H", H, names))
    if H is not None or len(names) > 1:
        raise ValueError(
            "h is the kernel's sd for one variable, and H its covariance. Give only H."
        )
    return Fixed(np.array([positive_length("h", h)]))


def _as_density(model: KernelDensityModel, surface: Surface) -> KernelDensityModel:
    if len(model.names) > 1:
        return JointDensityFit.extending(model, _layout=CurveLayout())
    if surface.axes:
        return DensityFit.of(model, BinnedCurve(surface.axes[0], surface.heights))
    return DensityFit.of(model, density_curve(model, CurveLayout()))


@public(refuses=("density", "verbose"))
def kde(
    x: Any,
    H: Any = None,
    h: float | None = None,
    gridsize: Any = None,
    gridtype: None = None,
    xmin: Any = None,
    xmax: Any = None,
    supp: float = 3.7,
    eval_points: Any = None,
    binned: bool | None = None,
    bgridsize: Any = None,
    positive: bool = False,
    adj_positive: Any = None,
    w: Any = None,
    compute_cont: bool = True,
    approx_cont: bool = True,
    unit_interval: bool = False,
) -> KdeFit:
    """A Gaussian density estimate with a full bandwidth matrix, like R's ``ks::kde``.

    The estimate is the mean of normal densities with covariance `H`, one centred on each row. ks's
    approximations are kept while they are within 5% of the peak. Otherwise they are corrected, with
    a `DiffersFromRWarning`.

    Parameters
    ----------
    x : sequence, DataFrame or array
        Numbers, with none missing.
    H : matrix, optional
        The kernel's covariance. The default is `Hpi`, which takes up to six variables.
    h : float, optional
        For one variable, the kernel's sd. The default is `hpi`.
    gridsize, xmin, xmax : optional
        For each variable, the number of points of the grid and its ends.
    supp : float
        How many of the kernel's sds the grid reaches beyond the data.
    eval_points : sequence, DataFrame or array, optional
        Where to estimate, instead of on a grid. Beyond four variables the default is `x`.
    binned, bgridsize
        As in `Hpi`. One variable is binned by default.
    positive, adj_positive : optional
        Whether to smooth ``log(x + adj_positive)`` and transform back, in one or two variables. As
        in R the shift defaults to the size of the least value, which lets a little mass fall below
        0. Give 0 for none. `H` and `h` are on the log scale.
    w : sequence of float, optional
        Weights. As in R, the choice of bandwidth ignores them.
    compute_cont, approx_cont : bool
        `cont` is always computed when it is read: from the grid, or else by exact sums.
    unit_interval : bool
        Whether to smooth the normal quantiles of one variable that lies between 0 and 1.

    Returns
    -------
    KdeFit
        With fields `estimate`, `eval_points`, `H`, `h` and `cont`.

    References
    ----------
    Duong, T. (2007). ks: Kernel density estimation and kernel discriminant analysis for
    multivariate data in R. Journal of Statistical Software 21(7), 1-16.

    Examples
    --------
    >>> fit = rl.kde(rl.data("cars"))
    >>> fit.estimate.shape, round(float(fit.predict(x=[15, 40]).iloc[0]), 5)
    ((151, 151), 0.00155)
    """
    checks.refuse(gridtype=gridtype)
    checks.flag("compute_cont", compute_cont)
    table = table_of("x", x)
    frame = frame_of(table)
    names = [column.name for column in frame.predictors]
    if w is not None:
        w = as_weights("w", paired("w", w, x, len(frame)), len(frame)).copy()
        frame = frame.with_weights(w)
    binning = read_binning(binned, bgridsize, len(names))
    options = read_grid(frame, binning, gridsize, xmin, xmax, supp)
    is_binned = options is not None and options.is_binned
    scale = read_scale(frame, positive, adj_positive, unit_interval)
    smoother = DensitySpecification(bandwidth=_selector(H, h, names))
    specification: Specification = smoother
    exact: Exact
    if scale is None:
        model = smoother.fit(frame)
        exact, surface_for = model.estimate, partial(ks_surface, model.estimate)
    else:
        specification = transformed = TransformedSpecification(smoother, scale)
        model = transformed.fit(frame).density
        exact = on_scale = Transformed(model.estimate, scale)
        surface_for = partial(transformed_surface, on_scale, frame.matrix())
    gridded = options is not None and eval_points is None
    surface = Surface([], np.empty(0))
    if options is not None and (gridded or is_binned):
        surface = surface_for(options)
    if gridded:
        points: Any = [*map(read_only, surface.axes)] if names[1:] else read_only(surface.axes[0])
        estimate = surface.heights
    else:
        points = model.rows_of(by_position("eval_points", eval_points, frame)).matrix()
        estimate = surface.at(points, exact)
        points = read_only(points.copy() if names[1:] else points[:, 0].copy())
    given = {"H": H, "h": h, "gridsize": gridsize, "xmin": xmin, "xmax": xmax, "supp": supp}
    given |= {"eval_points": eval_points, "binned": binned, "bgridsize": bgridsize}
    given |= {"positive": positive, "adj_positive": adj_positive, "unit_interval": unit_interval}
    kind: Any = KdeFit if scale is None else partial(TransformedKdeFit, scale=scale)
    fit = kind(
        frame,
        _as_density(model, surface if scale is None else Surface([], np.empty(0))),
        read_only(estimate),
        points,
        gridded,
        is_binned,
        surface,
        checks.flag("approx_cont", approx_cont),
        specification=specification,
        findings=model.findings + surface.findings,
        recipe=partial(kde, x=table, w=w, approx_cont=approx_cont, **deepcopy(given)),
    )
    warn_differs(fit.findings)
    return fit
