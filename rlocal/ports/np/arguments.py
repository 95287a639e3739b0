"""The arguments that np's densities and regressions share."""

from collections.abc import Mapping
from typing import Any, TypedDict, TypeVar, cast

import numpy as np

from rlocal._engine.user_kernel import UserKernel, user_kernel
from rlocal._support import checks
from rlocal._support.messages import UnsupportedError, listed, shown
from rlocal.bandwidths.product_selectors import GivenBandwidths, ScaleFactors
from rlocal.bandwidths.reading import given_bandwidths
from rlocal.bandwidths.selector import GivenStart, Starts
from rlocal.bandwidths.variable_kernels import CONTINUOUS_KERNELS, KernelTypes
from rlocal.densities.mixed_model import MixedDensityModel
from rlocal.frames.columns.tables import NamedColumns, is_table
from rlocal.frames.columns.vectors import as_numbers
from rlocal.frames.formula.frame import FormulaFrame
from rlocal.frames.formula.stored_data import StoredData
from rlocal.ports.np.bandwidths import Bandwidths
from rlocal.regression.kernel_model import KernelRegressionModel


class BandwidthOptions(TypedDict, total=False):
    """The keywords that are passed on to ``npregbw`` or ``npudensbw``, which have the defaults."""

    bwmethod: str
    ckertype: str
    ukertype: str
    okertype: str
    bwtype: str
    nmulti: int | None
    bandwidth_compute: bool | None
    bwscaling: bool
    ckerorder: int
    tol: float | None
    ftol: float | None
    subset: Any
    na_action: str


Options = TypeVar("Options", bound=BandwidthOptions)


def of_fit(bws: Any, options: Options) -> Options:
    """A fit searches by default only if it has no `bws`."""
    if options.get("bandwidth_compute") is None:
        return cast(Options, options | {"bandwidth_compute": bws is None})
    return options


def read_kernels(
    ckertype: Any, ukertype: Any, okertype: Any, bwtype: Any, ckerorder: Any
) -> KernelTypes:
    """Check the names of the kernels and of the bandwidths' type, and the kernel's order."""
    kernels = KernelTypes(
        checks.option("ckertype", ckertype, CONTINUOUS_KERNELS, ["truncated gaussian"]),
        checks.option("ukertype", ukertype, ("aitchisonaitken", "liracine")),
        checks.option("okertype", okertype, ("liracine", "wangvanryzin")),
        checks.option("bwtype", bwtype, ("fixed", "generalized_nn", "adaptive_nn")),
    )
    return with_order(kernels, ckerorder)


def with_order(kernels: KernelTypes, ckerorder: Any) -> KernelTypes:
    """The same `kernels`, once the order has been checked."""
    order = checks.whole("ckerorder", ckerorder, 2, 8)
    if order % 2:
        raise ValueError(f"ckerorder={order} cannot be used. Choose from 2, 4, 6 and 8.")
    if order > 2 and kernels.ckertype not in ("gaussian", "epanechnikov"):
        raise UnsupportedError(
            f"ckerorder={order} is supported only with ckertype='gaussian' or 'epanechnikov'. "
            "Choose one of those, or leave it out."
        )
    return kernels._replace(ckerorder=order)


def read_regression_kernels(kernel: Any, ckertype: Any, *others: Any) -> KernelTypes:
    """The same where the continuous kernel may be a function, and may be given as `kernel`."""
    if kernel is not None and ckertype != "gaussian":
        raise ValueError("kernel and ckertype are two names for one argument. Give only one.")
    name, given = ("ckertype", ckertype) if kernel is None else ("kernel", kernel)
    if callable(given):
        given = user_kernel(given, name)
    elif not isinstance(given, UserKernel):
        given = checks.option(name, given, CONTINUOUS_KERNELS, ["truncated gaussian"])
    given = next((known for known, same in CONTINUOUS_KERNELS.items() if given == same), given)
    kernels = read_kernels("gaussian", *others)
    return with_order(kernels._replace(ckertype=given), kernels.ckerorder)


def are_given(bws: Any, bandwidth_compute: Any, bwscaling: Any, bwtype: str) -> bool:
    """Whether `bws` are to be taken as they are. Only then may they be scale factors."""
    searches = checks.flag("bandwidth_compute", bandwidth_compute)
    if checks.flag("bwscaling", bwscaling) and (searches or bwtype != "fixed"):
        raise UnsupportedError(
            "bwscaling=True is supported only for fixed bws with bandwidth_compute=False. Leave it "
            "out: the bandwidths' tidy() has their scale factors."
        )
    if bws is None and not searches:
        raise UnsupportedError("bandwidth_compute=False needs bws=. Give both, or neither.")
    return not searches


def check_tolerances(**tolerances: Any) -> None:
    """Scripts loosen np's to save time. The search here converges whatever they are."""
    for name, value in tolerances.items():
        if value is not None:
            checks.positive(name, value)


def read_starts(nmulti: Any, bws: Any, frame: FormulaFrame) -> Starts:
    """Read ``nmulti=``, and any `bws` as the first start."""
    count = None if nmulti is None else max(checks.whole("nmulti", nmulti, 0), 1)
    if bws is None:
        return count
    return GivenStart(tuple(read_bws(bws, frame).bandwidths.tolist()), count)


def stored_bandwidths(selector: Any) -> dict[str, Any]:
    """The arguments that give a selector its bandwidths, or its first start."""
    is_given = isinstance(selector, GivenBandwidths)
    source = selector if is_given else getattr(selector, "n_starts", None)
    return {"bws": getattr(source, "bandwidths", None), "bandwidth_compute": not is_given}


def read_bws(bws: Any, frame: FormulaFrame, bwscaling: bool = False) -> GivenBandwidths:
    """An earlier result, numbers in the formula's order, or numbers by name."""
    names = [column.name for column in frame.predictors]
    if isinstance(bws, Bandwidths):
        same_names = sorted(bws.xnames) == sorted(names)
        values = bws.bw if bwscaling else bws.bandwidth
        bws = dict(zip(bws.xnames, values, strict=True)) if same_names else values
    if holds_rows(bws):
        raise TypeError(
            f"bws={shown(bws)} is a table. Give one bandwidth for each of {listed(names)}, and "
            "pass any rows to predict as newdata=."
        )
    in_order = list(given_bandwidths("bws", bws, names).values())
    return (ScaleFactors if bwscaling else GivenBandwidths)(as_numbers("bws", in_order).copy())


def stored(model: KernelRegressionModel | MixedDensityModel, nmulti: Any) -> dict[str, Any]:
    """The arguments that `update` needs about the kernels and the search."""
    selector = model.specification.bandwidth
    return {
        **model.specification.kernels._asdict(),
        "nmulti": nmulti,
        **stored_bandwidths(selector),
        "bwscaling": isinstance(selector, ScaleFactors),
    }


def holds_rows(value: Any) -> bool:
    """Whether it is a table, and not bandwidths in order or by name."""
    if isinstance(value, Mapping):
        return any(np.ndim(each) or isinstance(each, str) for each in value.values())
    return is_table(value)


def one_of(name: str, rows: Any, newdata: Any) -> Any:
    """The evaluation rows, under np's name for them or as `newdata`."""
    if rows is not None and newdata is not None:
        raise ValueError(f"{name} and newdata are two names for one argument. Give only one.")
    return newdata if rows is None else rows


def private_copy(data: Any, frame: FormulaFrame) -> StoredData | None:
    """Evaluation rows that the caller cannot change."""
    if data is None:
        return None
    columns = NamedColumns.copy_of("newdata", frame.blueprint.with_names(data))
    return StoredData(columns, np.arange(len(columns)), frame.blueprint.needed)


def fit_arguments(chosen: Bandwidths, is_new: bool) -> dict[str, Any]:
    """The arguments that make a fit again. Bandwidths from an earlier call stay as they are."""
    arguments = dict(chosen.recipe.keywords)
    if not (is_new and arguments["bandwidth_compute"] and arguments["bws"] is not None):
        del arguments["bandwidth_compute"]  # a fit needs it only to take bws as a start
    if not is_new:
        arguments["bws"] = chosen.bw
    return arguments
