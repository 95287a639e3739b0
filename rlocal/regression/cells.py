"""The rows of a regression, gathered into cells so that a band costs time in proportion to them.

A cell is a set of rows with the same regressors. If there are too many, it is a small box instead.
Its rows' mean and covariance are kept, so that a local quadratic still fits a quadratic exactly.
"""

from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from rlocal._engine.duplicates import distinct_rows
from rlocal._support.arrays import Bools, Floats, Ints
from rlocal.frames.rows import Rows

MOST_CELLS = 2500
_MOST_BINS = 1500


@dataclass(frozen=True, eq=False)
class Coding:
    """Turns rows into points: standardised numbers first, and then indicators of levels.

    Two points' squared distance in a factor's indicators is 1 if nominal levels differ, and the
    number of steps between ordered ones. Regressors that do not vary are left out.

    Attributes
    ----------
    numeric, factors : list of int
        The positions of the regressors of each kind.
    levels : list of ndarray
        The codes that occur in each factor.
    """

    training: Rows
    numeric: list[int]
    factors: list[int]
    levels: list[Ints]
    centres: Floats
    scales: Floats

    @classmethod
    def of(cls, rows: Rows) -> "Coding":
        """The coding of these complete rows."""
        columns = rows.predictors
        varying = [j for j, column in enumerate(columns) if not column.is_constant]
        numeric = [j for j in varying if not columns[j].is_factor]
        factors = [j for j in varying if columns[j].is_factor]
        levels = [np.flatnonzero(columns[j].counts) for j in factors]
        centres, scales = np.array([_placed(columns[j].values) for j in numeric]).reshape(-1, 2).T
        return cls(rows, numeric, factors, levels, centres, scales)

    def without(self, positions: Container[int]) -> "Coding":
        """The same, with some regressors left out."""
        numbers = [k for k, j in enumerate(self.numeric) if j not in positions]
        factors = [k for k, j in enumerate(self.factors) if j not in positions]
        return Coding(
            self.training,
            [self.numeric[k] for k in numbers],
            [self.factors[k] for k in factors],
            [self.levels[k] for k in factors],
            self.centres[numbers],
            self.scales[numbers],
        )

    @cached_property
    def variable_of(self) -> Ints:
        """For each coordinate of a point, its place among the numbers and then the factors."""
        widths = [1] * len(self.numeric) + [codes.size for codes in self.levels]
        return np.repeat(np.arange(len(widths)), widths)

    def numbers(self, rows: Rows) -> Floats:
        """The standardised numeric regressors."""
        return (rows.matrix()[:, self.numeric] - self.centres) / self.scales

    def points(self, rows: Rows) -> Floats:
        """A point for each row."""
        parts = [self.numbers(rows)]
        for j, codes in zip(self.factors, self.levels, strict=True):
            column = rows.predictors[j]
            values = column.values[:, None]
            is_ordered = column.kind == "ordered"
            parts.append(1.0 * (values >= codes) if is_ordered else (values == codes) / 2**0.5)
        return np.hstack(parts)

    def covers(self, rows: Rows) -> Bools:
        """Which rows are complete, and have only levels and constants that the training rows do."""
        known = rows.complete()
        for j, (new, seen) in enumerate(
            zip(rows.predictors, self.training.predictors, strict=True)
        ):
            if seen.is_factor:
                known &= np.append(seen.counts > 0, False)[new.codes]
            elif j not in self.numeric and seen.is_constant:
                known &= np.isclose(new.values, seen.values[0], rtol=1e-12, atol=0)
        return known


@dataclass(frozen=True, eq=False)
class Cells:
    """Cells in an order that does not depend on that of the rows.

    Attributes
    ----------
    of_row : ndarray of int
        Each row's cell.
    row_weights : ndarray
        The case weights.
    are_boxes : bool
        Whether the rows of a cell differ.
    """

    coding: Coding
    of_row: Ints
    first: Ints
    row_weights: Floats
    are_boxes: bool

    @classmethod
    def of(cls, coding: Coding, weights: Floats, may_bin: bool = True) -> "Cells":
        """Those of the training rows of `coding`."""
        rows = coding.training
        numbers = list(coding.numbers(rows).T)
        codes = [rows.predictors[j].values for j in coding.factors] or [np.zeros(len(rows))]
        keys, are_boxes = numbers + codes, False
        groups, first = distinct_rows(keys)
        bins = int(np.clip(3 * len(rows) ** 0.5, 250, _MOST_BINS))
        most = min(bins * np.unique(codes[0]).size, MOST_CELLS)
        if len(numbers) > 1 or len(codes) > 1:
            most = MOST_CELLS
        if may_bin and numbers and first.size > most:
            bins = min(bins, int(3 * most ** (1 / len(numbers))))
            places = [_places(x) for x in numbers]
            while first.size > most and bins >= 2:
                keys = [np.floor(place * bins) for place in places] + codes
                groups, first = distinct_rows(keys)
                are_boxes = True
                excess = (first.size / most) ** (1 / len(numbers))
                bins = min(bins - 1, int(bins / excess))
        order = np.lexsort([key[first] for key in reversed(keys)])
        return cls(coding, np.argsort(order)[groups], first[order], weights, are_boxes)

    def __len__(self) -> int:
        return self.first.size

    def spread_out(self, count: int = 60) -> Ints:
        """Some cells that stand for all the rows."""
        ends = self.weights.cumsum()
        return np.searchsorted(ends, (np.arange(count) + 0.5) * ends[-1] / count)

    def total(self, values: Floats) -> Floats:
        """The sum of a value, or of each column of values, over each cell's rows."""
        if values.ndim == 1:
            return np.asarray(np.bincount(self.of_row, values, len(self)), float)
        return np.array([self.total(column) for column in values.T]).reshape(-1, len(self)).T

    def mean(self, values: Floats) -> Floats:
        """The weighted mean of each column of values in each cell."""
        return self.total(values * self.row_weights[:, None]) / self.weights[:, None]

    @cached_property
    def weights(self) -> Floats:
        """Each cell's total weight."""
        return self.total(self.row_weights)

    @cached_property
    def sizes(self) -> Floats:
        """Each cell's effective number of rows."""
        return self.weights**2 / self.total(self.row_weights**2)

    @cached_property
    def points(self) -> Floats:
        """Each cell's mean point."""
        points = self.coding.points(self.coding.training.select(self.first))
        if self.are_boxes:
            numbers = self.coding.numbers(self.coding.training)
            points[:, : numbers.shape[1]] = self.mean(numbers)
        return points

    @cached_property
    def offsets(self) -> Floats:
        """Each row's numeric regressors, less their mean in its cell."""
        numbers = self.coding.numbers(self.coding.training)
        return numbers - self.points[self.of_row, : numbers.shape[1]]

    @cached_property
    def covariances(self) -> Floats:
        """Those of the numeric regressors within the cells, which run along the last axis."""
        return np.array([self.mean(self.offsets * x[:, None]).T for x in self.offsets.T])

    @cached_property
    def box_widths(self) -> Floats:
        """The side of a typical row's box, in each numeric regressor."""
        if not self.are_boxes:
            return np.zeros(len(self.coding.numeric))
        return np.sqrt(12 * np.median(np.diagonal(self.covariances)[self.spread_out()], axis=0))

    @cached_property
    def distinct_values(self) -> list[Floats]:
        """Those of each numeric regressor, in order."""
        return [np.unique(x) for x in self.coding.numbers(self.coding.training).T]

    def monomials(self, degree: int) -> list[tuple[int, ...]]:
        """The regressors that each term multiplies. One with k values has powers below k."""
        counts = [values.size for values in self.distinct_values]
        return [
            term
            for power in range(degree + 1)
            for term in combinations_with_replacement(range(len(counts)), power)
            if all(term.count(j) < counts[j] for j in term)
        ]


def _placed(x: Floats) -> tuple[float, float]:
    """The median, and the standard deviation unless outliers have made it far too large."""
    low, median, high = np.quantile(x, [0.1, 0.5, 0.9])
    unit = np.ptp(x)  # or the squares could underflow
    return median, min(unit * (x / unit).std(ddof=1), (high - low) / 2 or np.inf)


def _places(x: Floats) -> Floats:
    """Places from 0 to 1, half by value and half by rank, so that tails get narrow boxes too."""
    probabilities = np.linspace(0, 1, 65)
    knots, first = np.unique(np.sort(x)[(probabilities * (x.size - 1)).astype(int)], True)
    ranks = np.interp(x, knots, probabilities[first])
    return ((x - knots[0]) / (knots[-1] - knots[0]) + ranks) * (0.5 - 1e-9)
