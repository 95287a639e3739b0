r"""Gower's distance, for numbers and factors together and with missing values.

Notes
-----
It is a weighted mean, over the variables, of a difference on a scale from 0 to 1:

.. math:: d(x, z) = \frac{\sum_j w_j \delta_j d_j}{\sum_j w_j \delta_j}

For a nominal variable, d_j is 1 if the levels differ and 0 otherwise. For a number, or the rank of
an ordered level, it is the absolute difference divided by the variable's range. The indicator
delta_j is 0 if either value is missing, or if an asymmetric binary variable is absent from both
rows, and otherwise 1.

References
----------
- Gower, J. C. (1971). A general coefficient of similarity and some of its properties. Biometrics
  27, 857-874.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from typing_extensions import override

from rlocal._engine.search.distances import Norm
from rlocal._support.arrays import Bools, Floats
from rlocal.distances.space import ROUNDING, Space
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.vectors import LARGEST
from rlocal.frames.rows import Rows

_NEXT_TO_NOTHING = 1e-300


@dataclass(frozen=True, eq=False)
class MeanDifference(Norm):
    """A weighted mean of differences to the power `p`, 1 or 2, over what both rows have.

    Two rows with only absences in common are at distance 0 if `absences_match`.
    """

    weights: Floats
    divisors: Floats
    is_nominal: Bools
    is_asymmetric: Bools
    absences_match: bool = True
    p: float = 1

    @classmethod
    def gower(
        cls, columns: Sequence[Column], weights: Floats, is_asymmetric: Bools, absences_match: bool
    ) -> "MeanDifference":
        """A mismatch for each nominal column, and a fraction of the range for any other."""
        is_nominal = np.array([column.kind == "nominal" for column in columns])
        divisors = np.where(is_nominal, 1, [_range(column) for column in columns])
        return cls(weights, divisors, is_nominal, is_asymmetric, absences_match)

    @property
    @override
    def compiled(self) -> Any:
        from rlocal._engine.loops.norms import Mean

        absence = _NEXT_TO_NOTHING if self.absences_match else 0.0  # the weight of two absences
        caps = self.largest_differences(self.weights.size)
        return Mean(self.weights, caps, self.is_asymmetric, absence, self.p == 2)

    @override
    def largest_differences(self, dimension: int) -> Floats:
        return np.where(self.is_nominal, self.weights, np.inf)

    @override
    def uncapped(self, axis: int) -> Norm:
        return replace(self, is_nominal=self.is_nominal & (np.arange(self.weights.size) != axis))

    def points(self, values: Floats) -> Floats:
        """The coordinates of rows of values and codes."""
        from rlocal._engine.loops.norms import MISSING

        is_known = abs(values) <= LARGEST
        scaled = np.where(is_known, values, 0) / self.divisors * self.weights
        return np.where(is_known, scaled, MISSING)


def _range(column: Column) -> float:
    """Infinite for a constant, which then agrees with every value."""
    known = column.take(~np.isnan(column.values))
    return np.inf if not known.values.size or known.is_constant else float(np.ptp(known.values))


class GowerSpace(Space):
    """Gower's distance with equal weights, and the training rows' ranges.

    Unless it `is_symmetric`, two False values of a logical predictor are no match.
    """

    description = "Gower"
    distance: MeanDifference

    def __init__(self, training: Rows, is_symmetric: bool = False) -> None:
        columns = training.predictors
        is_asymmetric = np.array([c.storage == "logical" and not is_symmetric for c in columns])
        weights = np.ones(len(columns))
        self.distance = MeanDifference.gower(columns, weights, is_asymmetric, absences_match=True)

    @override
    def usable(self, rows: Rows) -> Bools:
        sizes = abs(rows.matrix())
        return np.logical_and((sizes <= LARGEST).any(axis=1), ~(sizes > LARGEST).any(axis=1))

    @override
    def coordinates(self, rows: Rows) -> Floats:
        return self.distance.points(rows.matrix())

    @override
    def rounding_error(self, points: Floats) -> Floats:
        from rlocal._engine.loops.norms import MISSING

        is_measured = (points != MISSING) & ~self.distance.is_nominal
        return ROUNDING * abs(points).max(axis=1, initial=0, where=is_measured)
