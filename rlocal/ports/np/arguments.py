"""The arguments that np's densities and regressions share."""

from collections.abc import Mapping
from typing import Any, TypedDict, TypeVar, cast

import numpy as np

from rlocal._engine.user_kernel import UserKernel, user_kernel
from rlocal._support import checks
from rlocal._support.messages import UnsupportedError, listed, shown
from rlocal.bandwidths.product_selectors import GivenBandwidths, ScaleFactors
from rlocal.bandwidths.reading import given_bandwidths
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
    subset: Any
    na_action: str


Options = TypeVar("Options", bound=BandwidthOptions)


def of_fit(bws: Any, options: Options) -> Options:
    """A fit searches by default only if it has no `bws`."""
    if options.get("bandwidth_compute") is None:
        return cast(Options, options | {"bandwidth_compute": bws is None})
    return options


def read_kernels(ckertype: Any, ukertype: Any, okertype: Any, bwtype: Any) -> KernelTypes:
    """Check the names of the kernels and of the bandwidths' type."""
    return KernelTypes(
        checks.option("ckertype", ckertype, CONTINUOUS_KERNELS, ["truncated gaussian"]),
        checks.option("ukertype", ukertype, ("aitchisonaitken", "liracine")),
        checks.option("okertype", okertype, ("liracine", "wangvanryzin")),
        checks.option("bwtype", bwtype, ("fixed", "generalized_nn", "adaptive_nn")),
    )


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
    return read_kernels("gaussian", *others)._replace(ckertype=given)


def check_supported(
    bws: Any, bandwidth_compute: Any, bwscaling: Any, ckerorder: Any, bwtype: str | None = None
) -> None:
    """Refuse kernels of a higher order, starting values, and most uses of scale factors."""
    if ckerorder != 2:
        raise UnsupportedError(f"ckerorder={shown(ckerorder)} is not supported. Leave it out.")
    if checks.flag("bwscaling", bwscaling) and (bws is None or bwtype != "fixed"):
        raise UnsupportedError(
            "bwscaling=True is supported only for given, fixed bws of npreg and npudens. Leave it "
            "out: the bandwidths' tidy() has their scale factors."
        )
    if checks.flag("bandwidth_compute", bandwidth_compute) != (bws is None):
        raise UnsupportedError(
            "Give bws= together with bandwidth_compute=False, or neither: the search takes no "
            "starting values."
        )


def read_starts(nmulti: Any) -> int | None:
    """Read ``nmulti=``."""
    return None if nmulti is None else max(checks.whole("nmulti", nmulti, 0), 1)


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
    given = selector.bandwidths if isinstance(selector, GivenBandwidths) else None
    return {
        **model.specification.kernels._asdict(),
        "nmulti": nmulti,
        "bws": given,
        "bandwidth_compute": given is None,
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
    del arguments["bandwidth_compute"]
    if not is_new:
        arguments["bws"] = chosen.bw
    return arguments
