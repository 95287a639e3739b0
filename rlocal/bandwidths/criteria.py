"""What a search for a product kernel's bandwidths needs from its criterion."""

import math
from abc import ABC, abstractmethod

from rlocal._support.arrays import Floats, Ints
from rlocal.bandwidths.kernel_data import KernelData

FLAT = 1e6  # times its range: the bandwidth of a regressor that is smoothed out
CLEARLY_BETTER = 0.01  # the relative gain that lets one optimum displace the usual one
# A search starts at this scale factor, and this fraction of a factor's largest bandwidth. With its
# first step in the scale factor, they lead to the optima that textbooks print.
FIRST_SCALE, FIRST_FRACTION, FIRST_STEP = 0.5, 0.375, 1.25 * (3 - math.sqrt(5))


class Criterion(ABC):
    """A function to minimise, of the kernels' precisions."""

    data: KernelData
    can_be_flat = True  # whether a variable can be smoothed out
    # Whether a line search may go on past its optimum. A density's could land on heaped values.
    searches_onward = False

    @abstractmethod
    def __call__(self, precisions: Floats) -> float:
        """The criterion."""

    @abstractmethod
    def with_gradient(self, precisions: Floats) -> tuple[float, Floats]:
        """The criterion and its derivative in each precision, if it `is_smooth`."""

    @abstractmethod
    def scale_at(self, value: float) -> float:
        """What makes a change from `value` a relative change in the error."""

    @abstractmethod
    def of_rows(self, rows: Ints) -> "Criterion":
        """The same criterion for some of the data's rows."""

    @property
    def is_smooth(self) -> bool:
        """Whether all numeric variables have a Gaussian kernel and a fixed bandwidth."""
        return self.data.bwtype == "fixed" and all(a.kernel.is_gaussian for a in self.data.numeric)

    def objective(self, value: float) -> float:
        """A value as it is reported."""
        return value

    def is_determined(self, precisions: Floats) -> bool:
        """Whether a minimum here is no artefact of a singular fit."""
        return True

    def thinned(self) -> "Criterion":
        """A quicker estimate of the criterion, good enough to compare distant bandwidths."""
        return self
