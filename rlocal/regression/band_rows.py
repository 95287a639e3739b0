"""The rows that a band rests on, their clusters, and the rows at which it is wanted."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rlocal._engine.copies import copy_labels
from rlocal._support.arrays import Floats, Ints
from rlocal._support.messages import counted
from rlocal.frames.columns.column import Column
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.plots import canvas
from rlocal.regression.band import NoBandError

N_FOLDS = 10
_FEWEST_ROWS = 10
_FEWEST_CLUSTERS = 5
_GRID_POINTS = 300


@dataclass(frozen=True, eq=False)
class BandSample:
    """The complete training rows that have weight.

    Attributes
    ----------
    positions : ndarray of int
        Those of the rows in the frame.
    y : ndarray
        The response as a column, or a column of indicators for each class.
    clusters : ndarray of int or None
        Each row's cluster or block, numbered from 0. If none were given, a row and its copies, as
        in a resample, are a cluster.
    """

    rows: Rows
    positions: Ints
    y: Floats
    weights: Floats
    clusters: Ints | None

    @classmethod
    def of(cls, frame: ModelFrame, classifies: bool, clusters: Ints | None) -> "BandSample":
        """Those of a frame."""
        if len(frame.responses) != 1:
            raise NoBandError(f"{frame.formula!r} has several responses. Fit one at a time.")
        weights = np.ones(len(frame)) if frame.weights is None else frame.weights
        kept = np.flatnonzero(frame.complete() & (weights > 0))
        if kept.size < _FEWEST_ROWS:
            raise NoBandError(
                f"The noise cannot be estimated from {counted(kept.size, 'complete row')}. "
                f"Give at least {_FEWEST_ROWS}."
            )
        y = frame.response.values[kept, None]
        if classifies:
            y = 1.0 * (y == np.arange(len(frame.response.levels)))
        if clusters is not None:
            clusters = np.unique(clusters[kept], return_inverse=True)[1]
            if (count := int(clusters.max()) + 1) < _FEWEST_CLUSTERS:
                raise NoBandError(
                    f"cluster= or block= leaves {counted(count, 'group')} of rows, and a band "
                    f"needs at least {_FEWEST_CLUSTERS}. Give more clusters, or shorter blocks."
                )
        rows = frame.select(kept)
        if clusters is None:
            clusters = _copies(rows, frame.response.values[kept])
        return cls(rows, kept, y, weights[kept] / weights[kept].mean(), clusters)

    def shuffled(self) -> Ints:
        """A random rank for each row, which does not depend on their order."""
        order = np.lexsort([*self.y.T, *self.rows.matrix().T])
        return np.random.default_rng(0).permutation(order.size)[np.argsort(order)]

    def thinned(self, size: int) -> "BandSample":
        """That many of the rows, at random."""
        kept = np.flatnonzero(self.shuffled() < size)
        clusters = self.clusters
        if clusters is not None:
            clusters = np.unique(clusters[kept], return_inverse=True)[1]
        rows = self.rows.select(kept)
        return BandSample(rows, self.positions[kept], self.y[kept], self.weights[kept], clusters)

    @cached_property
    def outcomes(self) -> tuple[float, float] | None:
        """The response's two values, if it has no others. Then its mean is like a probability."""
        for low, high in ((0.0, 1.0), (float(self.y.min()), float(self.y.max()))):
            if low < high and ((self.y == low) | (self.y == high)).all():
                return low, high
        return None

    @property
    def is_binary(self) -> bool:
        """Whether the response has two `outcomes`."""
        return self.outcomes is not None

    @cached_property
    def folds(self) -> Ints | None:
        """Groups of whole clusters, to leave out together."""
        return None if self.clusters is None else self.clusters % N_FOLDS


def _copies(rows: Rows, y: Floats) -> Ints | None:
    labels = copy_labels([y, *(column.values for column in rows.predictors)])
    return None if labels is None or labels.max() + 1 < _FEWEST_ROWS else labels


def with_values(rows: Rows, position: int, values: Floats | float) -> Rows:
    """The same rows with other values of one predictor."""
    columns = list(rows.predictors)
    columns[position] = columns[position].holding(np.zeros(len(rows)) + values)
    return Rows(tuple(columns), rows.index)


def contrasted(rows: Rows, position: int, training: Rows) -> tuple[Rows, Rows]:
    """The rows whose difference is a factor's gradient.

    A nominal level is compared with the first. An ordered one is compared with the one below,
    except that the lowest gets the same as the next.
    """
    factor = rows.predictors[position]
    seen = np.flatnonzero(training.predictors[position].counts)
    upper, lower = factor.values, seen[0] + 0 * factor.values
    if factor.kind == "ordered" and seen.size > 1:
        upper = np.maximum(upper, seen[1])
        lower = seen[np.searchsorted(seen, upper) - 1] + 0 * upper
    return with_values(rows, position, upper), with_values(rows, position, lower)


def grids_along(frame: Rows, positions: list[int]) -> list[Rows]:
    """Rows along each of those predictors, with the others typical, labelled by its values."""
    grids = []
    for position in positions:
        column = frame.predictors[position]
        if column.is_factor:
            values = 1.0 * np.flatnonzero(column.counts)
        else:
            values = column.values[:1] if column.is_constant else canvas.span(column, _GRID_POINTS)
        index = pd.Index(_as_given(column.holding(values)), name=column.name)
        grids.append(Rows(frame.varying({position: values}).predictors, index))
    return grids


def _as_given(column: Column) -> Any:
    is_duration = column.storage == "duration"
    return pd.to_timedelta(column.values, unit="D") if is_duration else column.to_pandas()
