"""A bandwidth matrix for some named variables: one that is given, or a selector's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rlocal.bandwidths.given_matrix import check_full_rank, checked_matrix
from rlocal.bandwidths.sample_summary import SampleSummary
from rlocal.bandwidths.selector import Fixed, Selection

if TYPE_CHECKING:
    from rlocal.bandwidths.matrix_selector import MatrixSelector, NormalScale

MATRIX_METHODS = ("Hpi", "Hscv", "Hns")


@dataclass(frozen=True)
class AllVariables:
    """A `Selector` that asks `selector`, called `name`, for the matrix of all the variables."""

    selector: "MatrixSelector | NormalScale"
    name: str

    def select(self, data: Mapping[str, SampleSummary]) -> Selection:
        """The kernel's covariance."""
        x = np.column_stack([sample.x for sample in data.values()])
        check_full_rank(x, list(data))
        return self.selector.select(x, masses=next(iter(data.values())).masses)


def read_matrix(argument: str, value: Any, names: Sequence[str]) -> AllVariables | Fixed:
    """The selector for a matrix, or for one of `MATRIX_METHODS`."""
    if isinstance(value, str):
        from rlocal.bandwidths.matrices import MATRIX_SELECTORS

        return AllVariables(MATRIX_SELECTORS[value], value)
    return Fixed(checked_matrix(argument, value, names))
