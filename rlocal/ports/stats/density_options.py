"""The arguments of `density` and its relatives, checked once."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date, time, timedelta
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._engine.kernels import KERNELS, Kernel
from rlocal._engine.user_kernel import user_kernel
from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.messages import shown
from rlocal.bandwidths.full_matrix import MATRIX_METHODS, read_matrix
from rlocal.bandwidths.given_matrix import is_matrix
from rlocal.bandwidths.lengths import positive_length
from rlocal.bandwidths.reading import SELECTORS, read_bandwidths
from rlocal.densities.curve import MOST_POINTS
from rlocal.densities.model import DensitySpecification
from rlocal.frames.columns.column import Column, as_column
from rlocal.frames.columns.tables import by_name
from rlocal.frames.columns.vectors import complete_numbers, numeric
from rlocal.models.result import Updatable
from rlocal.ports.stats.density_curve import CurveLayout

_KERNELS = [name for name in KERNELS if name != "triweight"]


class DensityArguments:
    """A kernel, bandwidths or a selector's name, the curve's layout, and any bounds."""

    def __init__(
        self,
        bw: Any = "nrd0",
        adjust: Any = 1,
        kernel: Any = "gaussian",
        window: Any = None,
        width: Any = None,
        n: Any = None,
        from_: Any = None,
        to: Any = None,
        cut: Any = 3,
        ext: Any = 4,
        old_coords: Any = False,
        method: Any = None,
        bounds: Any = None,
        weighted_bw: Any = False,
    ) -> None:
        if window is not None and kernel not in ("gaussian", window):
            raise ValueError(
                f"window={shown(window)} contradicts kernel={kernel!r}. Give only one."
            )
        self.kernel = _kernel(kernel if window is None else window)
        self.layout = CurveLayout(
            n=None if n is None else checks.whole("n", n, 1, MOST_POINTS),
            from_=axis_point("from_", from_),
            to=axis_point("to", to),
            cut=checks.number("cut", cut),
            ext=checks.number("ext", ext, minimum=0),
            old_coords=checks.flag("old_coords", old_coords),
        )
        self.bw = _bandwidth(bw, width, method, self.kernel)
        self.adjust = checks.positive("adjust", adjust)
        self.bounds = bounds
        self.weighted_bw = checks.flag("weighted_bw", weighted_bw)

    def to_keep(self, given: dict[str, Any]) -> dict[str, Any]:
        """The `given` arguments for `update`. A function is kept as it was read, which pickles."""
        return given | {name: self.kernel for name in ("kernel", "window") if callable(given[name])}

    def specification(self, names: Sequence[str], area: float | None = 1.0) -> DensitySpecification:
        """For the variables `names`, and with any weights scaled to sum to `area`."""
        has_matrix = self.bw in MATRIX_METHODS if isinstance(self.bw, str) else is_matrix(self.bw)
        bandwidth = (read_matrix if has_matrix else read_bandwidths)("bw", self.bw, names)
        return DensitySpecification(
            self.kernel, bandwidth, self.adjust, self.bounds, area, self.weighted_bw
        )


SMOOTHING_ARGUMENTS = tuple(signature(DensityArguments).parameters)[:-1]  # but for weighted_bw


class HasSpellings(Updatable):
    """A result for which several arguments set the same thing, so that `update` keeps just one."""

    @override
    def outdated_by(self, changes: Mapping[str, Any]) -> Collection[str]:
        groups = ({"bw", "width", "method"}, {"kernel", "window"})
        return {name for group in groups if not group.isdisjoint(changes) for name in group}


def complete_column(argument: str, series: pd.Series) -> Column:
    """Finite numbers, named as the Series is. Errors name the `argument`."""
    column = as_column(argument, series)
    complete_numbers(argument, numeric(column).values)
    return column if series.name is None else replace(column, name=str(series.name))


def _kernel(given: Any) -> Kernel:
    if isinstance(given, Kernel):
        return given
    if callable(given):
        return user_kernel(given).kernel
    return KERNELS[checks.option("kernel", given, _KERNELS)]


def axis_point(name: str, value: Any) -> float | None:
    """A number, or a date or a duration as days."""
    if isinstance(value, date | time | timedelta | np.datetime64 | np.timedelta64):
        value = as_column(name, [value]).values[0]
    return None if value is None else checks.number(name, value)


def axis_points(name: str, values: Any) -> Floats:
    """The same for some, of which each may be along another variable."""
    given = values if isinstance(values, np.ndarray) else np.array(values, object)
    return np.array([axis_point(name, each) for each in given.ravel()], float)


def _bandwidth(bw: Any, width: Any, method: Any, kernel: Kernel) -> Any:
    is_default = isinstance(bw, str) and bw == "nrd0"
    spellings = {"bw": None if is_default else bw, "width": width, "method": method}
    given = {name: value for name, value in spellings.items() if value is not None}
    if len(given) > 1 and len({shown(value) for value in given.values()}) > 1:
        both = " and ".join(f"{name}={shown(value)}" for name, value in given.items())
        raise ValueError(f"{both} each set the bandwidth. Give only one.")
    name, value = next(iter(given.items()), ("bw", "nrd0"))
    if isinstance(value, str) or name == "method":
        return checks.option(name, value, (*SELECTORS, *MATRIX_METHODS))
    if name == "bw" and is_matrix(value):
        return value
    full_width = 4 if kernel.is_gaussian else 2 * kernel.radius
    divisor = full_width if name == "width" else 1
    value = by_name(value)
    if isinstance(value, Mapping):
        return {str(key): positive_length(name, each) / divisor for key, each in value.items()}
    if pd.api.types.is_list_like(value):
        return [positive_length(name, each) / divisor for each in value]
    return positive_length(name, value) / divisor
