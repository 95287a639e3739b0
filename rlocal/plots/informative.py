r"""The predictors that say most about the classes, which a classifier's plot shows by default.

Notes
-----
Numbers are cut at their quantiles, and every class gets the same total weight, so that a rare one
counts. A predictor, or a pair, is scored by the mutual information of its cell :math:`c` and the
class :math:`k`,

.. math:: \sum_{c, k} p_{ck} \log \frac{p_{ck}}{p_{c \cdot} \, p_{\cdot k}},

less the same for shuffled classes, which is what its number of cells would give by chance.
"""

from itertools import combinations
from typing import Any

import numpy as np

from rlocal._support.arrays import Floats, Ints, members_of
from rlocal.frames.columns.column import Column
from rlocal.frames.frame import ModelFrame
from rlocal.plots.canvas import FEW_PANELS

_MOST_ROWS, _MOST_CLASSES = 10_000, 50
_MOST_BINS, _MOST_LEVELS = 8, 30
_MOST_PAIRED = 15
_SHUFFLES = 3


class _Information:
    def __init__(self, frame: ModelFrame) -> None:
        rng = np.random.default_rng(0)
        classes = sorted(members_of(frame.response.codes), key=len, reverse=True)[:_MOST_CLASSES]
        most = _MOST_ROWS // len(classes)
        classes = [rng.choice(c, most, replace=False) if c.size > most else c for c in classes]
        sizes = np.array([rows.size for rows in classes])
        self._sizes, self._classes = sizes, np.arange(sizes.size).repeat(sizes)
        self._shuffled = [rng.permutation(self._classes) for _ in range(_SHUFFLES)]
        rows = np.concatenate(classes)
        n_bins = int(np.clip(np.sqrt(rows.size / 5), 2, _MOST_BINS))
        weights = 1 / sizes[self._classes]
        self._bins = [_binned(column.take(rows), weights, n_bins) for column in frame.predictors]

    def __call__(self, positions: tuple[int, ...]) -> float:
        cells = np.zeros_like(self._classes)
        for j in positions:
            cells = cells * (self._bins[j].max() + 1) + self._bins[j]
        by_chance = np.mean([self._mutual(cells, classes) for classes in self._shuffled])
        return float(self._mutual(cells, self._classes) - by_chance)

    def _mutual(self, cells: Ints, classes: Ints) -> float:
        size = self._sizes.size
        counts = np.bincount(cells * size + classes, minlength=(cells.max() + 1) * size)
        joint = counts.reshape(-1, size) / (size * self._sizes)
        cell, _ = occupied = np.nonzero(joint)
        return float(joint[occupied] @ np.log(joint[occupied] * size / joint.sum(axis=1)[cell]))

    def ranking(self) -> list[int]:
        """The predictors' positions, the most informative first."""
        return sorted(range(len(self._bins)), key=lambda j: -self((j,)))


def _binned(column: Column, weights: Floats, n_bins: int) -> Ints:
    """Missing values have bin 0, and a factor's rarest levels share one."""
    if column.is_factor:
        ranks = np.argsort(np.argsort(-column.counts, kind="stable"))
        return np.append(ranks.clip(max=_MOST_LEVELS) + 1, 0)[column.codes]
    order = column.values.argsort()
    below = weights[order].cumsum() / weights.sum()
    cuts = np.unique(column.values[order][below.searchsorted(np.arange(1, n_bins) / n_bins)])
    # A value that fills a bin or more, such as a common zero, is set apart on both sides.
    is_heavy = [weights[column.values == cut].sum() > weights.sum() / n_bins for cut in cuts]
    cuts = np.union1d(cuts, np.nextafter(cuts[is_heavy], -np.inf))
    return np.where(np.isnan(column.values), 0, cuts.searchsorted(column.values) + 1)


def most_informative(frame: ModelFrame, ax: Any, which: Any) -> Any:
    """`which`, or else the names of as many predictors as there is room for."""
    room = FEW_PANELS if ax is None else np.size(ax)
    if which is not None or len(frame.predictors) <= room:
        return which
    return [frame.predictors[j].name for j in _Information(frame).ranking()[:room]]


def best_pair(frame: ModelFrame) -> list[str] | None:
    """The names of the two that say most together, if there is a choice."""
    if len(frame.predictors) <= 2:
        return None
    information = _Information(frame)
    pair = max(combinations(information.ranking()[:_MOST_PAIRED], 2), key=information)
    columns = sorted((frame.predictors[j] for j in sorted(pair)), key=lambda c: c.is_factor)
    return [column.name for column in columns]
