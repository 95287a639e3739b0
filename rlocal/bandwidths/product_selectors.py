"""What the selectors of a product kernel's bandwidths have in common, and the two simplest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rlocal._support.arrays import Floats
from rlocal._support.messages import SampleError, counted
from rlocal.bandwidths.criteria import Criterion
from rlocal.bandwidths.joint_search import ManyBandwidths
from rlocal.bandwidths.kernel_data import KernelData
from rlocal.bandwidths.line_search import OneBandwidth
from rlocal.bandwidths.selector import Fixed, GivenStart, Selection, Starts
from rlocal.bandwidths.variable_kernels import NumericKernel, VariableKernel

_NORMAL_SCALE = 1.059224  # (4/3)^(1/5)


@dataclass(frozen=True, eq=False)
class GivenBandwidths(Fixed):
    """`Fixed` bandwidths that must suit the data, as a resample may have too few neighbours.

    An error calls them by the name of the user's `argument`.
    """

    argument: str = "bws"

    def select(self, data: KernelData) -> Selection:
        """The same bandwidths, if each is in its variable's range."""
        in_order = self.bandwidths[data.order].tolist()
        for j, (variable, bw) in enumerate(zip(data.in_order, in_order, strict=True)):
            if data.counts_neighbours(variable):
                most = data.unique.distinct[j].size - 1
                is_valid = bw.is_integer() and 1 <= bw <= most
                needed = f"a whole number from 1 to {most}"
            elif variable.kind == "numeric":
                is_valid = 1e-150 < bw < 1e150
                needed = "a positive, finite number"
            else:
                is_valid = 0 <= bw <= variable.unit * (1 + 1e-6)
                needed = f"from 0 to {variable.unit:.4g}"
            if not is_valid:
                raise SampleError(
                    f"{self.argument} gives {variable.name!r} the bandwidth {bw:g}. "
                    f"It must be {needed}."
                )
        return Selection(self.bandwidths)


class ScaleFactors(GivenBandwidths):
    """Bandwidths that are given free of the spread and of the number of rows."""

    @staticmethod
    def units(data: KernelData) -> Floats:
        """The bandwidths at a scale factor of 1. A constant has none."""
        of_factors = data.n**-data.factor_rate
        units = (v.unit or np.nan if v.kind == "numeric" else of_factors for v in data.kernels)
        return np.fromiter(units, float)

    def select(self, data: KernelData) -> Selection:
        """The bandwidths that they stand for."""
        check_varying(data)
        return GivenBandwidths(self.bandwidths * self.units(data)).select(data)


@dataclass(frozen=True)
class NormalReference:
    """The rule of thumb h = 1.06 s n^(-1/(4 + q)), for q numbers. Factors are not smoothed."""

    method: ClassVar[str] = "normal-reference"

    def select(self, data: KernelData) -> Selection:
        """The rule's bandwidths."""
        check_varying(data)
        return Selection(normal_reference(data.kernels))


def normal_reference(variables: Sequence[VariableKernel]) -> Floats:
    """The bandwidths of `NormalReference`."""
    return np.array(
        [_NORMAL_SCALE * v.unit / v.sd if isinstance(v, NumericKernel) else 0.0 for v in variables]
    )


def check_enough_rows(data: KernelData, method: str, fewest_rows: int) -> None:
    """Reject too few rows for the `method`."""
    if data.n < fewest_rows:
        raise SampleError(
            f"bwmethod={method!r} needs at least {fewest_rows} complete rows, and the data has "
            f"{counted(data.n, 'row')}. Give more data, or set the bandwidths with bws=."
        )


def check_varying(data: KernelData) -> None:
    """Reject a constant numeric variable."""
    for variable in data.numeric:
        if not variable.unit:
            raise SampleError(
                f"{variable.name!r} is constant, so no bandwidth can be chosen for it. "
                "Leave it out."
            )


def has_one_bandwidth(data: KernelData) -> bool:
    """Whether there is just the fixed bandwidth of one numeric variable to choose."""
    return list(data.unique.kinds) == ["numeric"] and data.bwtype == "fixed"


def minimise(criterion: Criterion, n_starts: Starts) -> Selection:
    """The bandwidths with the least `criterion`. The search is deterministic."""
    first = None
    if isinstance(n_starts, GivenStart):
        first = GivenBandwidths(np.array(n_starts.bandwidths)).select(criterion.data).bandwidths[0]
    if has_one_bandwidth(criterion.data):
        return OneBandwidth(criterion, first=first).search()
    return ManyBandwidths(criterion).search(n_starts)
