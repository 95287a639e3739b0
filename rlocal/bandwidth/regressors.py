"""Regressors as np weights them, and a regression's data merged into sites."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats, Ints
from rlocal.bandwidth.rules import robust_spread
from rlocal.columns.column import Column, Kind
from rlocal.columns.duplicates import distinct_rows
from rlocal.columns.levels import label_text
from rlocal.kernel_sums.sites import Sites
from rlocal.kernels import LOG_ROOT_2_PI

_SEPARATING_RATE = 1e6  # stands for a weight of zero, but leaves an empty cell a defined fit


@dataclass(frozen=True, eq=False)
class Regressor:
    """One regressor's kernel, and the conversion from np's bandwidth to a rate.

    Numbers get the Gaussian kernel, nominal factors Aitchison and Aitken's, and ordered ones
    Li and Racine's.

    Attributes
    ----------
    positions : ndarray
        Where a factor's levels lie.
    unit : float
        The bandwidth at np's scale factor 1, or a factor's largest bandwidth.
    """

    name: str
    kind: Kind
    positions: Floats
    unit: float

    def coordinates(self, column: Column) -> Floats:
        """A complete column's positions."""
        return self.positions[column.codes] if column.is_factor else column.values

    def rate(self, bw: float) -> float:
        """The rate at which the log weight falls with the gap."""
        if self.kind == "numeric":
            return 0.5 / bw**2
        ratio = self.ratio(bw)
        return max(-float(np.log(ratio)), 0.0) if ratio else _SEPARATING_RATE

    def ratio(self, bw: float) -> float:
        """A factor's weight for a neighbouring level, relative to the same level."""
        return bw if self.kind == "ordered" else bw / (1 - bw) / max(self.positions.size - 1, 1)

    def from_ratio(self, ratio: float) -> float:
        """The inverse of `ratio`."""
        others = ratio * (self.positions.size - 1)
        return ratio if self.kind == "ordered" else min(others / (1 + others), self.unit)

    def log_peak(self, bw: float) -> float:
        """The log of np's weight at a gap of zero, on which its standard errors depend."""
        if self.kind == "numeric":
            return -LOG_ROOT_2_PI
        return float(np.log1p(-bw)) if self.kind == "nominal" else 0.0


def as_regressors(columns: Sequence[Column]) -> tuple[list[Regressor], list[str]]:
    """The regressors, and any departures from np."""
    shrink = columns[0].values.size ** (-1 / (4 + sum(not c.is_factor for c in columns)))
    regressors, departures = [], []
    for column in columns:
        positions = np.arange(len(column.levels), dtype=float)
        if column.kind == "numeric":
            unit = 0.0 if column.is_constant else robust_spread(column.values) * shrink
        elif column.kind == "nominal":
            unit = 1 - 1 / positions.size
        else:
            labels = pd.to_numeric(list(map(label_text, column.levels)), errors="coerce") * 1.0
            unit, are_numbers = 1.0, np.isfinite(labels).all()
            if are_numbers and (np.diff(np.sort(labels)) >= 1).all():
                positions = labels
            elif are_numbers:
                departures.append(
                    f"np rounds the distances between the levels of {column.name!r} down to whole "
                    "numbers, and so cannot tell some of them apart. rlocal uses their ranks."
                )
        regressors.append(Regressor(column.name, column.kind, positions, unit))
    return regressors, departures


class RegressionData:
    """Rows with the same regressors, merged: their count, mean response and scatter about it."""

    def __init__(self, regressors: Sequence[Regressor], columns: Sequence[Column], y: Floats):
        self.regressors, self.n = regressors, y.size
        self.order = np.argsort([r.kind != "numeric" for r in regressors], kind="stable")
        points = self.points(columns)
        groups, first = distinct_rows(list(points.T))
        by_first_variable = np.argsort(points[first, 0])
        self.site_of: Ints = np.argsort(by_first_variable)[groups]
        first = first[by_first_variable]
        counts = np.bincount(self.site_of) * 1.0
        kinds = [regressors[j].kind for j in self.order]
        self.sites = Sites(np.ascontiguousarray(points[first].T), counts, kinds)
        self.level = float(np.median(y))  # taken out of the response, so that no offset matters
        centred = y - self.level
        # Mean squared errors below this are rounding noise, and no reason to prefer a bandwidth.
        self.rounding_floor = max(1e-20 * float(np.mean(centred**2)), 1e-300)
        self.means = np.bincount(self.site_of, centred) / counts
        self.scatter = np.bincount(self.site_of, (centred - self.means[self.site_of]) ** 2)

    def points(self, columns: Sequence[Column]) -> Floats:
        """Complete rows as queries, with the variables in the sites' order."""
        return np.column_stack([self.regressors[j].coordinates(columns[j]) for j in self.order])

    def rates(self, bws: Floats) -> Floats:
        """The rates for bandwidths in formula order."""
        return np.array([self.regressors[j].rate(float(bws[j])) for j in self.order])
