r"""The k-nearest-neighbour rule: find the neighbours, weigh them, and vote or average.

Notes
-----
The neighbourhood :math:`N(x)` holds every training row that is no further from :math:`x` than the
k-th nearest, or than a fixed radius. Each has a weight :math:`w_i(x)`, which is 1 unless a kernel
from `weighting.py` is chosen. The prediction has the least weighted loss among the neighbours:

.. math:: \hat y(x) = \arg\min_z \sum_{i \in N(x)} w_i(x) \, L(y_i, z)

Under zero-one loss that is the vote, for the class :math:`c` with the greatest

.. math:: \hat p_c(x) = \sum_{i \in N(x)} w_i(x) \, 1(y_i = c) \Big/ \sum_{i \in N(x)} w_i(x)

and under squared loss it is the mean

.. math:: \hat m(x) = \sum_{i \in N(x)} w_i(x) \, y_i \Big/ \sum_{i \in N(x)} w_i(x)

In a vote, :math:`w_i` is also multiplied by the row's weight from any prior and sampling weights
(`rlocal.models.case_weights`). Identical rows are merged into one point, which carries the sum of
their weights.

References
----------
- Cover, T. M. and Hart, P. E. (1967). Nearest neighbor pattern classification. *IEEE Transactions
  on Information Theory*, 13, 21-27.
- Stone, C. J. (1977). Consistent nonparametric regression. *Annals of Statistics*, 5, 595-620.

Examples
--------
The vote as it is written, and as `NeighbourVote` computes it for `knn`:

>>> X, y, k, x = np.array([0.0, 1.0, 2.0, 9.0]), np.array(["a", "b", "b", "a"]), 3, 0.2
>>> distances = abs(X - x)
>>> neighbours = distances <= np.sort(distances)[k - 1]
>>> pd.Series(y[neighbours]).value_counts(normalize=True).round(3).to_dict()
{'b': 0.667, 'a': 0.333}
>>> rl.knn("y ~ X", {"X": X, "y": y}, k).predict({"X": [x]}, "prob").iloc[0].round(3).to_dict()
{'a': 0.333, 'b': 0.667}
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
from typing_extensions import override

from rlocal._engine.duplicates import distinct_rows
from rlocal._support.arrays import Floats, Ints
from rlocal._support.limits import check_size
from rlocal.frames.columns.levels import label_order
from rlocal.losses.classes import Costs
from rlocal.losses.numeric import Loss, SampleLoss
from rlocal.losses.sphere import Haversine
from rlocal.neighbors.neighbourhoods import (
    Answer,
    IndexOptions,
    Neighbourhoods,
    NeighbourhoodSize,
    NeighbourSearch,
)
from rlocal.neighbors.samples import NeighbourSamples, sample_blocks
from rlocal.neighbors.weighting import NeighbourKernel, NeighbourWeights


@dataclass(frozen=True, eq=False)
class NeighbourRule(ABC):
    """Training rows, and how their neighbours predict. `neighbour_rule` makes the right kind.

    Attributes
    ----------
    y : ndarray
        With a row for each training row and a column for each response.
    labels : tuple
        The classes whose codes are in `y`, if it is not numeric.
    weights : ndarray or None
        For classes, what each row counts as, in a vote and in the error.
    """

    search: NeighbourSearch
    y: Floats
    loss: Loss
    kernel: NeighbourKernel
    labels: tuple[Any, ...] = ()
    weights: Floats | None = None

    def predict(self, queries: Floats, size: NeighbourhoodSize) -> Floats:
        """Each response, or the winning class's code. It is NaN without neighbours."""
        predictions = np.empty((len(queries), self.y.shape[1]))

        def predict_block(neighbours: Neighbourhoods) -> None:
            weights = self.kernel.weights(neighbours, size)
            predictions[neighbours.queries] = self.decide(neighbours, weights)[:, 0]

        self.for_neighbourhoods(predict_block, queries, size)
        return predictions

    @abstractmethod
    def decide(self, neighbours: Neighbourhoods, weights: NeighbourWeights) -> Floats:
        """The value with the least weighted loss, by query, k and response."""

    def for_neighbourhoods(
        self,
        task: Callable[[Neighbourhoods], Answer],
        queries: Floats | None,
        size: NeighbourhoodSize,
    ) -> list[Answer]:
        """Find the neighbours, and run `task` on each block. No `queries` means leave-one-out."""
        is_compiled = not isinstance(self.loss, SampleLoss) or self.loss.is_compiled
        answers = self.search.map(
            task, queries, size, cells_each=len(self.labels), in_threads=is_compiled
        )
        return list(answers)

    def apart_from_copies(self, labels: Ints | None) -> "NeighbourRule":
        """The same rule, whose leave-one-out also leaves out the rows that share a label."""
        if labels is None:
            return self
        return replace(self, search=self.search.apart_from_copies(labels))

    def among(self, rows: Ints) -> "NeighbourRule":
        """The same rule on only some of the training rows."""
        x, y = self.search.coordinates(rows), self.y[rows]
        weights = None if self.weights is None else self.weights[rows]
        return neighbour_rule(
            x, y, self.loss, self.kernel, self.search.options, self.labels, weights
        )


class NeighbourVote(NeighbourRule):
    """For classes: the one with the most weight or, given costs, with the least expected cost."""

    @override
    def decide(self, neighbours: Neighbourhoods, weights: NeighbourWeights) -> Floats:
        return self.count(neighbours, weights).winners[:, :, None]

    def count(self, neighbours: Neighbourhoods, weights: NeighbourWeights) -> "VoteCounts":
        """The votes of some neighbourhoods."""
        if self.weights is not None:
            points = neighbours.points[:, : weights.per_point.shape[1]]
            per_point = weights.per_point * self._point_weights.take(points, mode="clip")
            weights = weights._replace(per_point=per_point)
        return count_votes(neighbours, weights, self._classes, self._label_ranks, self.loss)

    def probabilities(self, queries: Floats, size: NeighbourhoodSize) -> Floats:
        """Each class's proportion of the weight."""
        votes = np.empty((len(queries), len(self.labels)))

        def count_block(neighbours: Neighbourhoods) -> None:
            weights = self.kernel.weights(neighbours, size)
            votes[neighbours.queries] = self.count(neighbours, weights).votes

        self.for_neighbourhoods(count_block, queries, size)
        totals = votes.sum(axis=1, keepdims=True)
        return votes / np.where(totals, totals, np.nan)

    @cached_property
    def _classes(self) -> Floats:
        return self.y[self.search.first_rows, 0]

    @cached_property
    def _point_weights(self) -> Floats:
        return cast(Floats, self.weights)[self.search.first_rows]

    @cached_property
    def _label_ranks(self) -> Ints:
        return np.argsort(label_order(self.labels))


class NeighbourMean(NeighbourRule):
    """For squared loss: the weighted mean."""

    @override
    def decide(self, neighbours: Neighbourhoods, weights: NeighbourWeights) -> Floats:
        return self.from_means(weighted_means(neighbours, weights, self.point_means)[0])

    @property
    def averaged(self) -> Floats:
        """What is averaged, for each training row."""
        return self.y

    def from_means(self, means: Floats) -> Floats:
        """The predictions that some means stand for."""
        return means

    @cached_property
    def point_means(self) -> Floats:
        """The mean at each unique point, which stands for its rows."""
        search = self.search
        if not search.has_ties:
            return self.averaged
        sums = np.column_stack([np.bincount(search.point_of, column) for column in self.averaged.T])
        return sums / search.counts[:, None]

    def smoother_weights(self, queries: Floats, size: NeighbourhoodSize) -> Floats:
        """The weights over their sum, with a column for each training row."""
        by_point = np.zeros((len(queries), self.search.counts.size))

        def weigh_block(neighbours: Neighbourhoods) -> None:
            per_row = self.kernel.weights(neighbours, size).per_row
            query, place = np.nonzero(neighbours.inside())
            cells = neighbours.queries[query], neighbours.points[query, place]
            by_point[cells] = per_row[query, place]

        self.for_neighbourhoods(weigh_block, queries, size)
        totals = (by_point @ self.search.counts)[:, None]
        return (by_point / np.where(totals, totals, np.nan))[:, self.search.point_of]


class NeighbourDirection(NeighbourMean):
    """For places on a sphere: the direction of the weighted mean of their unit vectors."""

    loss: Haversine

    @cached_property
    @override
    def averaged(self) -> Floats:
        return self.loss.vectors(self.y)

    @override
    def from_means(self, means: Floats) -> Floats:
        return self.loss.places(means)


class NeighbourMinimiser(NeighbourRule):
    """For any other loss on numbers, such as absolute loss, which gives the weighted median."""

    loss: SampleLoss

    @override
    def decide(self, neighbours: Neighbourhoods, weights: NeighbourWeights) -> Floats:
        parts = [
            self.samples(neighbours.take(block)).minimise(self.loss, weights.take(block))
            for block in sample_blocks(self.search, neighbours)
        ]
        return np.concatenate(parts)

    def samples(self, neighbours: Neighbourhoods) -> NeighbourSamples:
        """The responses in each neighbourhood."""
        return NeighbourSamples(self.search, self.y, self._ranks, neighbours)

    @cached_property
    def _ranks(self) -> Ints:
        return self.y.argsort(axis=0).argsort(axis=0)


def neighbour_rule(
    x: Floats,
    y: Floats,
    loss: Loss,
    kernel: NeighbourKernel,
    options: IndexOptions,
    labels: tuple[Any, ...] = (),
    weights: Floats | None = None,
) -> NeighbourRule:
    """The rule that minimises `loss`, for training rows with coordinates `x` and responses `y`."""
    if labels:
        # Only rows with the same class and weight may be merged.
        kinds = y[:, 0] if weights is None else distinct_rows([y[:, 0], weights])[0]
        return NeighbourVote(NeighbourSearch(options, x, kinds), y, loss, kernel, labels, weights)
    if isinstance(loss, Haversine):
        return NeighbourDirection(NeighbourSearch(options, x), y, loss, kernel)
    rule = NeighbourMinimiser if isinstance(loss, SampleLoss) else NeighbourMean
    return rule(NeighbourSearch(options, x), y, loss, kernel)


def check_smoother_size(n_queries: int, n_rows: int) -> None:
    """Refuse a matrix of weights that could not be held."""
    check_size(n_queries * n_rows, "There are {} weights", "Ask for fewer rows at a time")


class VoteCounts(NamedTuple):
    """The `winners` by query and k. At the largest k, each class's `votes` and deciding score."""

    winners: Floats
    votes: Floats
    scores: Floats


def count_votes(
    neighbours: Neighbourhoods,
    weights: NeighbourWeights,
    classes: Floats,
    label_ranks: Ints,
    loss: Loss | None = None,
) -> VoteCounts:
    """Add each point's weight to its class, in a compiled loop.

    Equal scores go to the class with the nearest neighbour, and then to the lower label rank.
    """
    from rlocal._engine.loops.neighbourhoods import best_class, vote

    shape = len(neighbours.points), label_ranks.size
    votes = np.zeros(shape)
    nearest = np.full(shape, np.inf)
    winners = np.empty(weights.sizes.shape)
    vote(
        neighbours.distances, neighbours.points, weights.per_point, neighbours.tolerance,
        weights.sizes, classes, label_ranks, nearest=nearest, winners=winners, tallies=votes,
    )  # fmt: skip
    if not isinstance(loss, Costs):
        return VoteCounts(winners, votes, scores=votes)
    scores = -loss.expected(votes)
    cheapest = np.empty(shape[0], np.int64)
    best_class(scores, nearest, neighbours.tolerance, label_ranks, winners=cheapest)
    return VoteCounts(np.where(np.isnan(winners), np.nan, cheapest[:, None]), votes, scores)


def weighted_means(
    neighbours: Neighbourhoods, weights: NeighbourWeights, values: Floats
) -> tuple[Floats, Floats]:
    """The mean of the points' `values` by query, k and column; and the total weight of each."""
    from rlocal._engine.loops.neighbourhoods import average

    totals = np.empty(weights.sizes.shape)
    means = np.empty((*totals.shape, values.shape[1]))
    average(neighbours.points, weights.per_point, weights.sizes, values, means=means, totals=totals)
    return means, totals
