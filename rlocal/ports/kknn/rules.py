"""The distance, the weights and the decisions of R's kknn package."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np
from typing_extensions import override

from rlocal._engine.search.choice import build_index
from rlocal._engine.search.index import Index, Neighbours
from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal._support.messages import UnsupportedError, shown
from rlocal.distances.powers import PowerSpace, checked_power
from rlocal.distances.space import spread_of
from rlocal.frames.columns.column import Column
from rlocal.frames.formula.design import Design
from rlocal.frames.formula.frame import FormulaFrame
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.neighbors.k_nearest import count_votes, weighted_means
from rlocal.neighbors.neighbourhoods import Neighbourhoods, NeighbourhoodSize
from rlocal.neighbors.weighting import (
    BY_DISTANCE,
    BY_RANK,
    CLIP,
    KernelWeights,
    NeighbourKernel,
    NeighbourWeights,
)
from rlocal.ports.neighbor_matrices import coded_matrix
from rlocal.ports.neighbor_ties import arbitrary_choices

_CONTRASTS = {"unordered": "contr.dummy", "ordered": "contr.ordinal"}
_SHRUNK = (
    "Some neighbourhoods have a total weight below 1e-6, as when all their rows tie with the next. "
    "R divides by 1e-6 instead, which shrinks those predictions towards 0. rlocal gives the "
    "weighted mean."
)
_NARROW = (
    "Some neighbourhoods are narrower than 1e-6, which R takes as their width, so that its weights "
    "depend on the data's units. rlocal uses the true width."
)


def _thresholds(n_levels: int) -> Floats:
    return (np.arange(n_levels)[:, None] > np.arange(n_levels - 1)) - 0.5


def check_unsupported(ykernel: Any, contrasts: Any) -> None:
    """Accept only R's defaults."""
    if ykernel not in (None, 0):
        checks.refuse(ykernel=ykernel)
    if contrasts is not None and contrasts != _CONTRASTS:
        raise UnsupportedError(f"contrasts={shown(contrasts)} is not supported. Leave it out.")


class _KknnWeights(KernelWeights):
    """For exactly k rows. Tied ones share their weights only under "rank", and only among those."""

    @override
    def by_rank(self, k: Any, width: int) -> Floats:
        if self.kernel.name == "rank":
            before, through = (np.minimum(ranks[:, :width], k) for ranks in self.ranks)
        else:
            before = np.arange(width, dtype=float)[None]
            through = before + 1
        total = BY_RANK[str(self.kernel.name)](before, through, k, self.kernel.dimension)
        return total / np.maximum(through - before, 1)


class _TrainingWeights(_KknnWeights):
    """In train.kknn, rows whose relative distances are clipped to the same bound tie too."""

    @override
    def by_rank(self, k: Any, width: int) -> Floats:
        weights = super().by_rank(k, width)
        if self.kernel.name == "rank":
            distances = self.distances[:, :width]
            h = self.bandwidth(k)
            for is_clipped in (distances >= (1 - CLIP) * h, distances <= CLIP * h):
                means = (weights * is_clipped).sum(axis=1) / is_clipped.sum(axis=1).clip(1)
                weights = np.where(is_clipped, means[:, None], weights)
        return weights


class Decision(NamedTuple):
    """The neighbours' weights, a number or a code, each class's proportion, and any departures."""

    weights: Floats
    values: Floats
    probabilities: Floats
    findings: list[str]


@dataclass(frozen=True, eq=False)
class KknnRules:
    """A training set in kknn's space, where each term of the formula counts equally.

    Its `index` is the quickest for `n_queries` rows.
    """

    response: Column
    design: Design
    space: PowerSpace
    index: Index
    n_queries: int = 0

    @classmethod
    def of(cls, frame: ModelFrame, distance: Any, scale: Any) -> "KknnRules":
        """Each term is divided by the root mean variance of its columns, and by their number."""
        p = checked_power("distance", distance)
        scale = checks.flag("scale", scale)
        design = Design(cast(FormulaFrame, frame).blueprint, np.eye, _thresholds)
        points = coded_matrix(design, frame)
        pairs = zip(design.names, points.T, strict=True)
        columns = Rows(tuple(Column(name, "numeric", x) for name, x in pairs), frame.index)
        sds = np.array([spread_of(column) for column in columns.predictors])
        widths = np.bincount(design.term_of)
        totals = np.bincount(design.term_of, np.where(sds < np.inf, sds, 0) ** 2)
        variances = totals / widths.clip(1)
        spreads = np.where(variances, np.sqrt(variances) if scale else 1, np.inf)
        space = PowerSpace.of("", p, (spreads * widths ** (1 / p))[design.term_of], columns)
        points /= space.divisors
        index = build_index(points, space.distance, n_queries=0)
        return cls(frame.response, design, space, index)

    def for_queries(self, n_queries: int) -> "KknnRules":
        """With an index that suits so many."""
        if self.n_queries >= min(n_queries, self.index.n):
            return self
        index = build_index(self.index.data, self.space.distance, n_queries=n_queries)
        return replace(self, index=index, n_queries=n_queries)

    def points(self, rows: Rows) -> Floats:
        """The coordinates of complete rows."""
        return coded_matrix(self.design, rows) / self.space.divisors

    def neighbourhoods(self, points: Floats, nearest: Neighbours, ks: Ints) -> Neighbourhoods:
        """Exactly k rows for each k, whatever ties with the last."""
        n = len(points)
        return Neighbourhoods(
            queries=np.arange(n),
            distances=nearest.distances,
            points=nearest.rows,
            counts=np.ones(nearest.rows.shape),
            own=np.full(n, -1),
            tolerance=self.space.rounding_error(points),
            sizes=np.broadcast_to(ks, (n, ks.size)),
        )

    def about_ties(
        self, points: Floats, near: Neighbourhoods, kernels: Sequence[str], own: Ints | None = None
    ) -> list[str]:
        """The departure from R, if ties matter. `own` are the rows that the points leave out."""

        def search(at: Ints, k: int) -> Neighbours:
            index = self.index
            return index.nearest(points[at], k) if own is None else index.nearest_others(own[at], k)

        ks = near.sizes[0]
        ranks = ks if BY_RANK.keys().isdisjoint(kernels) else np.arange(1, ks[-1] + 1)
        n_rows = self.index.n if own is None else self.index.n - 1
        nearest = Neighbours(near.distances, near.points)
        y = self.response.values
        return arbitrary_choices(nearest, search, n_rows, ranks, y, near.tolerance)

    def decisions(self, near: Neighbourhoods, kernel: str, is_training: bool) -> Iterator[Decision]:
        """For each k in turn: the weighted mean, the weighted median of levels, or the vote."""
        weighting = _TrainingWeights if is_training else _KknnWeights
        dimension = sum(map(len, self.design.terms))
        ks = near.sizes[0]
        all_weights = weighting(NeighbourKernel(kernel, dimension), near, NeighbourhoodSize(ks))
        by_farthest = kernel == "rectangular" and not is_training
        for k, weights in zip(ks, all_weights, strict=True):
            findings = []
            h = near.distances[:, min(k, near.distances.shape[1] - 1)]
            if k > 1 and kernel in BY_DISTANCE and ((near.tolerance < h) & (h < CLIP)).any():
                findings.append(_NARROW)
            if self.response.is_factor:
                values, probabilities = self._vote(near, weights, by_farthest)
            else:
                means, totals = weighted_means(near, weights, self.response.values[:, None])
                values = means[:, 0, 0]
                probabilities = np.empty((values.size, 0))
                if totals.min() < CLIP:
                    findings.append(_SHRUNK)
            yield Decision(weights.per_point, values, probabilities, findings)

    def _vote(
        self, near: Neighbourhoods, weights: NeighbourWeights, by_farthest: bool
    ) -> tuple[Floats, Floats]:
        """The heaviest class or the median level, and each one's proportion of the weight."""
        from rlocal._engine.loops.neighbourhoods import EVEN

        response = self.response
        n_classes = len(response.levels)
        votes = count_votes(near, weights, response.values, np.arange(n_classes)).votes.T.copy()
        proportions = votes / votes.sum(axis=0)
        if response.kind == "ordered":
            return (proportions.cumsum(axis=0) < 0.5 - EVEN).sum(axis=0), proportions.T
        is_best = proportions >= proportions.max(axis=0) - EVEN
        winners = is_best.argmax(axis=0)
        tied = np.flatnonzero(is_best.sum(axis=0) > 1)
        if tied.size:
            codes = response.codes[near.points[tied, : weights.per_point.shape[1]]]
            winners[tied] = _break_ties(codes, weights.per_point[tied], n_classes, by_farthest)
        return winners, proportions.T


def _break_ties(codes: Ints, weights: Floats, n_classes: int, by_farthest: bool) -> Ints:
    """The winners of tied votes, given the neighbours' classes and weights.

    In R the last bit of the weights decides, in sums that are rounded only once. The first level
    wins what is then still equal or, `by_farthest`, the class whose farthest neighbour is nearest.
    """
    n, k = codes.shape
    cells = (codes + n_classes * np.arange(n)[:, None]).ravel()
    coarse = weights.astype(np.float32).astype(float)  # each of the two parts sums without error
    sums = [np.bincount(cells, part.ravel(), n * n_classes) for part in (coarse, weights - coarse)]
    scores = sums[0] + sums[1]
    if by_farthest:
        last_rank = np.zeros(scores.size)
        np.maximum.at(last_rank, cells, np.tile(np.arange(k), n))
        scores = scores - last_rank / (k + 1)
    return scores.reshape(n, n_classes).argmax(axis=1)
