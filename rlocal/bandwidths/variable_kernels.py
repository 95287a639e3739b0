r"""The kernel of each variable in a product kernel: numeric, nominal or ordered.

Notes
-----
A numeric variable with bandwidth :math:`h` has the kernel :math:`K((x - X) / h) / h`. A factor has
a bandwidth :math:`\lambda` from 0, where only the same level counts, up to at most 1. With
:math:`c` levels, or ordered levels that are :math:`d` apart, the weights are:

============================= =================== =====================================
Kernel                        The same level      Another level
============================= =================== =====================================
Nominal, Aitchison and Aitken :math:`1 - \lambda` :math:`\lambda / (c - 1)`
Nominal, Li and Racine        1                   :math:`\lambda`
Ordered, Li and Racine        1                   :math:`\lambda^d`
Ordered, Wang and van Ryzin   :math:`1 - \lambda` :math:`(1 - \lambda) \lambda^d / 2`
============================= =================== =====================================

For a density, Li and Racine's are scaled to sum to 1. The engine takes each kernel as its height
at 0 times exp(-precision * distance), or a polynomial. These classes make that conversion.

References
----------
- Aitchison, J. and Aitken, C. G. G. (1976). Multivariate binary discrimination by the kernel
  method. *Biometrika*, 63, 413-420.
- Wang, M. C. and van Ryzin, J. (1981). A class of smooth estimators for discrete distributions.
  *Biometrika*, 68, 301-309.
- Li, Q. and Racine, J. S. (2007). *Nonparametric Econometrics: Theory and Practice*. Princeton
  University Press.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._engine.higher_order import HigherOrderKernel, of_order
from rlocal._engine.kernels import KERNELS, Kernel
from rlocal._engine.user_kernel import UserKernel
from rlocal._support.arrays import Floats
from rlocal._support.findings import Finding
from rlocal.bandwidths.sample_summary import SampleSummary
from rlocal.frames.columns.column import Column, Kind
from rlocal.frames.columns.levels import label_text

_SEPARATING_PRECISION = 1e6  # stands for a weight of 0, but leaves an empty cell a defined fit
# The kernel and its standard deviation at a bandwidth of 1.
CONTINUOUS_KERNELS = {
    "gaussian": (KERNELS["gaussian"], 1.0),
    "epanechnikov": (KERNELS["epanechnikov"], 1.0),
    "uniform": (KERNELS["rectangular"], KERNELS["rectangular"].shape_sd),
    "triangular": (KERNELS["triangular"], KERNELS["triangular"].shape_sd),
}
_CONVOLUTIONS = {"rectangular": (1.0, -1.0), "epanechnikov": (1.0, 0.0, -5.0, 5.0, 0.0, -1.0)}


@dataclass(frozen=True)
class CloseLevels(Finding):
    """An ordered factor's labels are numbers less than 1 apart, so their ranks are used."""

    name: str


class KernelTypes(NamedTuple):
    """The names of the continuous, unordered and ordered kernels, and of the bandwidths' type."""

    ckertype: str | UserKernel = "gaussian"
    ukertype: str = "aitchisonaitken"
    okertype: str = "liracine"
    bwtype: str = "fixed"
    ckerorder: int = 2


@dataclass(frozen=True, eq=False)
class VariableKernel(ABC):
    """One variable. `unit` is the spread times n**(-1/(d + 4)), or a factor's largest bandwidth."""

    name: str
    kind: Kind
    unit: float

    def coordinates(self, values: Floats) -> Floats:
        """Where some numbers or codes lie on the variable's axis."""
        return values

    @abstractmethod
    def precision(self, bw: Any) -> Any:
        """The precision in the engine's `ProductKernel`."""

    @abstractmethod
    def bandwidth(self, precision: float) -> float:
        """The inverse of `precision`."""

    @abstractmethod
    def log_peak(self, precision: Any) -> Any:
        """The log of the kernel's height at a distance of 0."""

    @property
    def polynomial(self) -> tuple[float, ...]:
        """The polynomial in the engine's `ProductKernel`."""
        return ()

    @abstractmethod
    def convolved(self, precision: float) -> tuple[float, tuple[float, ...], float]:
        """The precision, polynomial and log peak of the kernel's convolution with itself."""


@dataclass(frozen=True, eq=False)
class NumericKernel(VariableKernel):
    """`sd` is the kernel's standard deviation at a bandwidth of 1.

    A user's function is `stretch` times as wide as such a kernel usually is. Its `unit` allows for
    that, so the function's own scale changes nothing but the bandwidth's number.
    """

    kernel: Kernel
    sd: float = 1.0
    stretch: float = 1.0

    @override
    def precision(self, bw: Any) -> Any:
        return self.kernel.precision(bw * self.sd)

    @override
    def bandwidth(self, precision: Any) -> Any:
        return (self.precision(1.0) / precision) ** 0.5

    @override
    def log_peak(self, precision: Any) -> Any:
        return self.kernel.log_peak(self.sd * self.bandwidth(precision))

    @property
    @override
    def polynomial(self) -> tuple[float, ...]:
        return self.kernel.polynomial

    @property
    def roughness(self) -> float:
        """The integral of the squared kernel, at a bandwidth of 1."""
        return self.kernel.roughness / self.sd

    @property
    def has_convolution(self) -> bool:
        """Whether `convolved` knows its kernel."""
        return self.kernel.is_gaussian or self.kernel.order > 2 or self.kernel.name in _CONVOLUTIONS

    @override
    def convolved(self, precision: float) -> tuple[float, Any, float]:
        log_peak = math.log(self.roughness / self.bandwidth(precision))
        if self.kernel.is_gaussian:
            return precision / 2, (), log_peak
        if isinstance(self.kernel, HigherOrderKernel):
            return precision / 4, self.kernel.convolution, log_peak
        return precision / 4, _CONVOLUTIONS[self.kernel.name], log_peak


@dataclass(frozen=True, eq=False)
class _FactorKernel(VariableKernel):
    """The ratio is the weight for a neighbouring level, relative to the same level."""

    positions: Floats
    kernel_type: str

    def coordinates(self, values: Floats) -> Floats:
        return self.positions[values.astype(np.int64)]

    def ratio(self, bw: float) -> float:
        return bw

    def precision(self, bw: float) -> float:
        ratio = self.ratio(bw)
        return max(-math.log(ratio), 0.0) if ratio else _SEPARATING_PRECISION

    def bandwidth(self, precision: float) -> float:
        return math.exp(-precision)


class NominalKernel(_FactorKernel):
    """Aitchison and Aitken's kernel, or Li and Racine's, which rescales its bandwidth."""

    def ratio(self, bw: float) -> float:
        """The weight of another level, relative to the same one."""
        if self.kernel_type == "liracine":
            return bw
        return bw / (1 - bw) / max(self.positions.size - 1, 1)

    @override
    def bandwidth(self, precision: float) -> float:
        if self.kernel_type == "liracine":
            return math.exp(-precision)
        others = math.exp(-precision) * (self.positions.size - 1)
        return min(others / (1 + others), self.unit)

    @override
    def log_peak(self, precision: float) -> float:
        return -math.log1p((self.positions.size - 1) * math.exp(-precision))

    @override
    def convolved(self, precision: float) -> tuple[float, tuple[float, ...], float]:
        ratio = math.exp(-precision)
        size = self.positions.size
        same = 1 + (size - 1) * ratio**2
        different = precision + math.log(same / (2 + (size - 2) * ratio))
        return max(different, 0.0), (), 2 * self.log_peak(precision) + math.log(same)


@dataclass(frozen=True, eq=False)
class OrderedKernel(_FactorKernel):
    """Li and Racine's kernel, which `is_normalised` for densities, or Wang and van Ryzin's."""

    is_normalised: bool

    @property
    @override
    def polynomial(self) -> tuple[float, ...]:
        return (0.5,) if self.kernel_type == "wangvanryzin" else ()

    @override
    def log_peak(self, precision: float) -> float:
        complement = max(-math.expm1(-precision), 1e-300)
        if self.kernel_type == "wangvanryzin":
            return math.log(complement)
        return math.log(complement / (2 - complement)) if self.is_normalised else 0.0

    @override
    def convolved(self, precision: float) -> tuple[float, tuple[float, ...], float]:
        total = 1 / math.tanh(precision)  # the sum of the squared ratios over all integers
        if self.kernel_type == "wangvanryzin":
            same = (total + 3) / 4
            polynomial = (total + 2) / 4 / same, 1 / 4 / same
        else:
            same = total
            polynomial = 1.0, 1 / same
        return precision, polynomial, 2 * self.log_peak(precision) + math.log(same)


def variable_kernels(
    columns: Sequence[Column], types: KernelTypes, for_density: bool = False
) -> tuple[list[VariableKernel], list[Finding]]:
    """A kernel for each column, and any findings about them."""
    n_numeric = sum(not column.is_factor for column in columns)
    shrink = columns[0].values.size ** (-1 / (2 * types.ckerorder + n_numeric))
    kernels: list[VariableKernel] = []
    findings: list[Finding] = []
    for column in columns:
        name = column.name
        kind = column.kind
        ranks = np.arange(len(column.levels), dtype=float)
        if kind == "numeric":
            spread = 0.0 if column.is_constant else SampleSummary(column.values).robust_spread
            kernels.append(_numeric_kernel(name, spread * shrink, types))
        elif kind == "nominal":
            largest = 1.0 if types.ukertype == "liracine" else 1 - 1 / ranks.size
            kernels.append(NominalKernel(name, kind, largest, ranks, types.ukertype))
        else:
            positions = _ordered_positions(column, ranks, findings)
            kernels.append(OrderedKernel(name, kind, 1.0, positions, types.okertype, for_density))
    return kernels, findings


def _numeric_kernel(name: str, unit: float, types: KernelTypes) -> NumericKernel:
    given = types.ckertype
    if types.ckerorder > 2:
        return NumericKernel(name, "numeric", unit, of_order(given, types.ckerorder))
    kernel, sd = CONTINUOUS_KERNELS[given] if isinstance(given, str) else given
    stretch = sd / next((usual for each, usual in CONTINUOUS_KERNELS.values() if each is kernel), 1)
    return NumericKernel(name, "numeric", unit / stretch, kernel, sd, stretch)


def numeric_labels(column: Column) -> Floats | None:
    """The numbers that a factor's labels spell, if they all do."""
    labels = pd.to_numeric(list(map(label_text, column.levels)), errors="coerce") * 1.0
    return labels if np.isfinite(labels).all() else None


def _ordered_positions(column: Column, ranks: Floats, findings: list[Finding]) -> Floats:
    if (labels := numeric_labels(column)) is None:
        return ranks
    if (np.diff(np.sort(labels)) >= 1).all():
        return labels
    findings.append(CloseLevels(column.name))
    return ranks
