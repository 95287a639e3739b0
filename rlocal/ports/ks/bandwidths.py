"""ks's bandwidth selectors."""

from typing import Any

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.interface import public
from rlocal._support.messages import UnsupportedError, shown, warn_differs
from rlocal.bandwidths.lengths import with_unit
from rlocal.bandwidths.matrix_plug_in import PilotedSelector, PlugInMatrix
from rlocal.bandwidths.matrix_selector import normal_scale
from rlocal.bandwidths.sphering import check_selectable, standardised
from rlocal.ports.kernsmooth.plug_in import dpik
from rlocal.ports.ks.arguments import frame_of, read_binning, table_of
from rlocal.ports.ks.selection import (
    Chosen,
    KsSmoothedCrossValidation,
    least_squares_matrix,
    piloted_matrix,
)

_SEARCH_OPTIONS = ("verbose", "optim_fun", "trunc")


def _data(x: Any, deriv_order: Any, one_variable: str | None = None) -> tuple[Floats, list[str]]:
    """The matrix and its columns' names. `one_variable` is the function to use for a vector."""
    check_order(deriv_order)
    frame = frame_of(table_of("x", x))
    if one_variable and len(frame.predictors) == 1:
        raise ValueError(f"x has one variable, and a matrix needs more. Use {one_variable}(x).")
    return frame.matrix(), [column.name for column in frame.predictors]


def check_order(deriv_order: Any) -> None:
    """Refuse derivatives."""
    if checks.whole("deriv_order", deriv_order, 0):
        raise UnsupportedError(
            f"deriv_order={shown(deriv_order)} is not supported: only bandwidths for the density "
            "itself are. Leave it out."
        )


def _reported(chosen: Chosen, amise: Any, label: str) -> Any:
    warn_differs(chosen.findings)
    return {"H": chosen.H, label: float(chosen.value)} if checks.flag("amise", amise) else chosen.H


def _piloted(
    name: str,
    x: Any,
    nstage: Any,
    pilot: Any,
    pre: Any,
    Hstart: Any,
    binned: Any,
    bgridsize: Any,
    amise: Any,
    deriv_order: Any,
) -> Any:
    checks.refuse(Hstart=Hstart)
    is_plug_in, is_diagonal = name.startswith("Hpi"), name.endswith("diag")
    data, names = _data(x, deriv_order, "hpi" if is_plug_in else "hscv")
    if pilot is not None:
        refused = ("amse", "unconstr", "dunconstr", *(["samse"] if len(names) > 2 else []))
        choices = [each for each in ("samse", "dscalar") if each not in refused]
        pilot = checks.option("pilot", pilot, choices, refused)
    spheres = checks.option("pre", pre, ("sphere", "scale")) == "sphere"
    if spheres and is_diagonal:
        raise ValueError("pre='sphere' would not give a diagonal matrix. Use pre='scale'.")
    kind = PlugInMatrix if is_plug_in else KsSmoothedCrossValidation
    selector: PilotedSelector = kind(is_diagonal, checks.whole("nstage", nstage, 1, 2), pilot)
    if selector.stages == 1 and not selector.uses_samse(len(names)):
        raise UnsupportedError(
            "nstage=1 is supported only with pilot='samse', in two variables. Leave it out."
        )
    binning = read_binning(binned, bgridsize, len(names))
    chosen = piloted_matrix(name, selector, standardised(data, spheres, names), binning)
    return _reported(chosen, amise, "PI_star" if is_plug_in else "SCV_star")


@public()
def hpi(
    x: Any, nstage: int = 2, binned: bool = True, bgridsize: int | None = None, deriv_order: int = 0
) -> float:
    """The plug-in bandwidth for one variable, like R's ``ks::hpi``.

    It is `dpik` with ``level=nstage`` and ``gridsize=bgridsize``. As in R, `binned` has no effect.

    Examples
    --------
    >>> round(rl.hpi(rl.data("faithful")["eruptions"]), 4)
    0.1648
    """
    check_order(deriv_order)
    checks.flag("binned", binned)
    (size,) = read_binning(None, bgridsize, 1).shape or (None,)
    return dpik(x, level=checks.whole("nstage", nstage, 1, 2), gridsize=size)


@public()
def hns(x: Any, deriv_order: int = 0) -> float:
    """The normal scale bandwidth, ``(4 / (3 n))**(1/5)`` times the sd, like R's ``ks::hns``.

    Examples
    --------
    >>> round(rl.hns(rl.data("faithful")["eruptions"]), 4)
    0.394
    """
    data, names = _data(x, 0)
    if len(names) > 1:
        raise ValueError(f"x has {len(names)} variables. Give one, or use Hns(x).")
    (variable,) = frame_of(table_of("x", x)).predictors
    return with_unit(_normal_scale(data, names, deriv_order)[0, 0] ** 0.5, variable)


@public()
def Hns(x: Any, deriv_order: int = 0) -> Floats:
    """The normal scale bandwidth matrix, like R's ``ks::Hns``.

    It is ``(4 / (n (d + 2)))**(2 / (d + 4))`` times the covariance of n rows of d variables. That
    is best for normal data, and too wide for data with clusters. For the density's derivative of
    order r, d + 2 r takes the place of d.

    Examples
    --------
    >>> rl.Hns(rl.data("faithful")).round(2)
    array([[ 0.2 ,  2.16],
           [ 2.16, 28.53]])
    """
    return _normal_scale(*_data(x, 0), deriv_order)


def _normal_scale(data: Floats, names: list[str], deriv_order: Any) -> Floats:
    check_selectable(data, names)
    return normal_scale(data, order=checks.whole("deriv_order", deriv_order, 0))


@public(refuses=_SEARCH_OPTIONS)
def Hpi(
    x: Any,
    nstage: int = 2,
    pilot: str | None = None,
    pre: str = "sphere",
    Hstart: None = None,
    binned: bool | None = None,
    bgridsize: Any = None,
    amise: bool = False,
    deriv_order: int = 0,
) -> Any:
    """The plug-in bandwidth matrix, like R's ``ks::Hpi``.

    The matrix is the covariance of the kernel. ks's is given while its sd in every direction is
    within 15% of the correct one's. Otherwise the correct one is, with a `DiffersFromRWarning`.

    Parameters
    ----------
    x : DataFrame or array
        Two to six numeric columns, with no missing values.
    nstage : {1, 2}
        The number of stages of pilot estimates. 1 needs the "samse" pilot.
    pilot : {"samse", "dscalar"}, optional
        The first is for two variables only, where it is the default.
    pre : {"sphere", "scale"}
        Whether the data are first given the identity as their covariance, or only unit variances.
    binned : bool, optional
        The default is to bin over 500 rows of two variables, or over 1,000 of three or four.
    bgridsize : int or sequence of int, optional
        The number of bins on each axis. If given, a binned answer is R's however coarse it is.
        As in R, the "samse" plug-in ignores it.
    amise : bool
        Whether to return a dict, with `H` and the criterion's minimum, `PI_star`.

    Returns
    -------
    ndarray

    Notes
    -----
    It minimises the asymptotic mean integrated squared error, with kernel estimates of the
    integrals of the density's second derivatives. See `rlocal.bandwidths.matrix_plug_in`.

    References
    ----------
    Duong, T. and Hazelton, M. L. (2003). Plug-in bandwidth matrices for bivariate kernel density
    estimation. Journal of Nonparametric Statistics 15, 17-30.

    Examples
    --------
    >>> rl.Hpi(rl.data("cars")).round(2)
    array([[ 10.31,  35.12],
           [ 35.12, 175.75]])
    """
    return _piloted("Hpi", x, nstage, pilot, pre, Hstart, binned, bgridsize, amise, deriv_order)


@public(refuses=_SEARCH_OPTIONS)
def Hpi_diag(
    x: Any,
    nstage: int = 2,
    pilot: str | None = None,
    pre: str = "scale",
    Hstart: None = None,
    binned: bool | None = None,
    bgridsize: Any = None,
    amise: bool = False,
    deriv_order: int = 0,
) -> Any:
    """The diagonal plug-in bandwidth matrix, like R's ``ks::Hpi.diag``. See `Hpi`.

    Examples
    --------
    >>> rl.Hpi_diag(rl.data("cars")).round(2)
    array([[ 3.36,  0.  ],
           [ 0.  , 62.81]])
    """
    return _piloted(
        "Hpi.diag", x, nstage, pilot, pre, Hstart, binned, bgridsize, amise, deriv_order
    )


@public(refuses=_SEARCH_OPTIONS)
def Hscv(
    x: Any,
    nstage: int = 2,
    pre: str = "sphere",
    pilot: str | None = None,
    Hstart: None = None,
    binned: bool | None = None,
    bgridsize: Any = None,
    amise: bool = False,
    deriv_order: int = 0,
) -> Any:
    """The bandwidth matrix by smoothed cross-validation, like R's ``ks::Hscv``.

    The arguments are those of `Hpi`, and `amise` gives `SCV_star`. The criterion has the exact
    squared bias of a pilot estimate, and not the asymptotic one. See `rlocal.bandwidths.matrix_cv`.

    References
    ----------
    Duong, T. and Hazelton, M. L. (2005). Cross-validation bandwidth matrices for multivariate
    kernel density estimation. Scandinavian Journal of Statistics 32, 485-506.

    Examples
    --------
    >>> rl.Hscv(rl.data("faithful")).round(2)
    array([[ 0.06,  0.51],
           [ 0.51, 12.4 ]])
    """
    return _piloted("Hscv", x, nstage, pilot, pre, Hstart, binned, bgridsize, amise, deriv_order)


@public(refuses=_SEARCH_OPTIONS)
def Hscv_diag(
    x: Any,
    nstage: int = 2,
    pre: str = "scale",
    pilot: str | None = None,
    Hstart: None = None,
    binned: bool | None = None,
    bgridsize: Any = None,
    amise: bool = False,
    deriv_order: int = 0,
) -> Any:
    """The diagonal matrix by smoothed cross-validation, like R's ``ks::Hscv.diag``. See `Hscv`.

    Examples
    --------
    >>> rl.Hscv_diag(rl.data("cars")).round(1)
    array([[ 5.3,  0. ],
           [ 0. , 82.3]])
    """
    return _piloted(
        "Hscv.diag", x, nstage, pilot, pre, Hstart, binned, bgridsize, amise, deriv_order
    )


@public(refuses=_SEARCH_OPTIONS)
def Hlscv(
    x: Any,
    Hstart: None = None,
    binned: bool | None = None,
    bgridsize: Any = None,
    amise: bool = False,
    deriv_order: int = 0,
) -> Any:
    """The bandwidth matrix by least-squares cross-validation, like R's ``ks::Hlscv``.

    The arguments are those of `Hpi`, and `amise` gives `LSCV`. The criterion is unbiased but noisy,
    and can have several minima. If tied values leave it with none, the matrix of smoothed
    cross-validation is given, with a `DiffersFromRWarning`.

    References
    ----------
    Bowman, A. (1984). An alternative method of cross-validation for the smoothing of kernel density
    estimates. Biometrika 71, 353-360.

    Examples
    --------
    >>> rl.Hlscv(rl.data("faithful")).round(3).tolist()
    [[0.014, 0.111], [0.111, 11.913]]
    """
    checks.refuse(Hstart=Hstart)
    data, names = _data(x, deriv_order, "hlscv")
    binning = read_binning(binned, bgridsize, len(names))
    chosen = least_squares_matrix(data, standardised(data, True, names), binning)
    return _reported(chosen, amise, "LSCV")
