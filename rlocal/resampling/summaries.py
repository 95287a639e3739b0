"""The built-in statistics, which are computed for many resamples at once."""

from abc import abstractmethod
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from typing_extensions import override

from rlocal._support.arrays import Array, Floats, Ints, blocks
from rlocal._support.limits import check_size
from rlocal._support.progress import progress
from rlocal.frames.clusters import Clusters
from rlocal.random.stream import Stream
from rlocal.resampling.index_matrices import column_blocks, frequencies
from rlocal.resampling.running import Runner
from rlocal.resampling.schemes import ROW, Scheme
from rlocal.resampling.statistic import Outcome, Statistic, check_room

_BLOCKS_AT_ONCE = 64


class OfCounts(Statistic):
    """A statistic that is computed from how often each row is drawn, when n rows are."""

    @abstractmethod
    def of_counts(self, counts: Array) -> Floats:
        """A row of values for each row of counts."""

    @override
    def run(self, scheme: Scheme, stream: Stream, runner: Runner) -> Outcome:
        from rlocal._engine.loops.threads import mapped

        if scheme.unit != ROW:
            return super().run(scheme, stream, Runner())
        check_room(scheme.count, len(self.names))
        parts = []
        with progress(scheme.count, "Replicates", "replicate") as bar:
            for matrix in scheme.index_matrices(stream):
                slices = column_blocks(matrix, self.n)
                for some in blocks(len(slices), _BLOCKS_AT_ONCE):
                    values = mapped(partial(self._of_block, matrix), slices[some])
                    parts += values
                    bar.update(sum(map(len, values)))
                del matrix  # or it would stay in memory while the next is drawn
        t0 = self.of_counts(np.ones((1, self.n), np.uint8))[0]
        return Outcome(t0, np.concatenate(parts), self.names)

    def _of_block(self, matrix: Array, block: slice) -> Floats:
        zeros = np.zeros((block.stop - block.start, self.n), np.uint8)
        return self.of_counts(frequencies(matrix, block, zeros))


class Means(Statistic):
    """Each column's mean. Only the totals are kept, so no resample is ever held."""

    def __init__(self, columns: Floats, names: list[str]) -> None:
        self.n = columns.shape[1]
        self.names = names
        # About a value of the data, sums of tied or whole numbers stay exact.
        self.origins = np.quantile(columns[:, :: self.n // 256 + 1], 0.5, axis=1, method="lower")
        self.deviations = columns - self.origins[:, None]

    @override
    def of_rows(self, rows: Ints) -> Floats:
        return self.origins + self.deviations[:, rows].mean(axis=1)

    @override
    def run(self, scheme: Scheme, stream: Stream, runner: Runner) -> Outcome:
        from rlocal._engine.loops.drawn_rows import add_drawn

        clusters = scheme.dependence.clusters
        if scheme.unit != ROW and clusters is None:
            return super().run(scheme, stream, Runner())
        check_room(scheme.count, len(self.names))
        terms = self.deviations if clusters is None else self._sums_and_sizes(clusters)
        totals = np.zeros((len(terms), scheme.count))
        with progress(scheme.strata.n * scheme.count, "Draws", "draw") as bar:
            for resamples, draws in scheme.index_strips(stream):
                for values, own in zip(terms, totals, strict=True):
                    add_drawn(draws, values, totals=own[resamples])
                bar.update(draws.size)
        means = totals / self.n if clusters is None else totals[:-1] / totals[-1]
        t0 = self.origins + self.deviations.mean(axis=1)
        return Outcome(t0, self.origins + means.T, self.names)

    def _sums_and_sizes(self, clusters: Clusters) -> Floats:
        return np.array([*map(clusters.sums, self.deviations), clusters.sizes])

    @override
    def cluster_jackknife(self, clusters: Clusters, times: int) -> Floats:
        terms = self._sums_and_sizes(clusters).T
        totals = terms.sum(axis=0) + (times - 1) * terms
        return self.origins + totals[:, :-1] / totals[:, -1:]

    @override
    def jackknife(self, times: int) -> Floats:
        totals = self.deviations.sum(axis=1) + (times - 1) * self.deviations.T
        return self.origins + totals / max(self.n + times - 1, 1)

    @override
    def exact_slopes(self) -> Floats:
        return self.deviations.T / self.n


class Spreads(OfCounts):
    """Each column's "var" or "sd", or each pair's "cor"."""

    def __init__(self, columns: Floats, names: list[str], kind: str) -> None:
        self.n = columns.shape[1]
        self.kind = kind
        self.deviations = columns - np.median(columns, axis=1, keepdims=True)
        if kind == "cor":
            check_size(len(columns), "data has {} columns", "Correlate fewer", 1000)
        self.typical = np.median(abs(self.deviations), axis=1, keepdims=True)
        self.pairs = list(combinations(range(len(columns)), 2)) if kind == "cor" else []
        self.names = [f"{names[a]}, {names[b]}" for a, b in self.pairs] or names

    def _from_products(self, products: Any, size: int) -> Floats:
        squares = np.array([products(j, j) for j in range(len(self.deviations))]).clip(min=0)
        # What rounding leaves of a constant resample's spread.
        squares[squares < 1e-28 * size * self.typical**2] = 0
        if not self.pairs:
            return (squares.T / (size - 1)) ** (0.5 if self.kind == "sd" else 1)
        lengths = np.sqrt(np.where(squares > 0, squares, np.nan))
        correlations = [products(a, b) / lengths[a] / lengths[b] for a, b in self.pairs]
        return np.transpose(correlations).clip(-1, 1)

    @override
    def of_rows(self, rows: Ints) -> Floats:
        centred = self.deviations[:, rows] - self.deviations[:, rows].mean(axis=1, keepdims=True)
        return self._from_products(lambda a, b: centred[[a]] @ centred[b], rows.size)[0]

    @override
    def of_counts(self, counts: Array) -> Floats:
        from rlocal._engine.loops.drawn_rows import sum_products

        def products(a: int, b: int) -> Floats:
            out = np.empty(len(counts))
            sum_products(counts, self.deviations[a], self.deviations[b], out=out)
            return out

        return self._from_products(products, self.n)

    @override
    def jackknife(self, times: int) -> Floats:
        centred = self.deviations - self.deviations.mean(axis=1, keepdims=True)
        size = self.n + times - 1
        factor = (times - 1) * self.n / size
        with np.errstate(invalid="ignore", divide="ignore"):
            return self._from_products(
                lambda a, b: centred[a] @ centred[b] + factor * centred[a] * centred[b], size
            )


class Quantiles(OfCounts):
    """Each column's quantiles, interpolated linearly between the order statistics."""

    def __init__(self, columns: Floats, names: list[str], probs: Floats) -> None:
        self.n = columns.shape[1]
        self.names = names
        self.probs = probs
        self.columns = columns
        self.orders = columns.argsort(axis=1)

    @override
    def of_rows(self, rows: Ints) -> Floats:
        return np.quantile(self.columns[:, rows], self.probs, axis=1).T.ravel()

    def _interpolated(self, size: int, at_ranks: Any) -> Floats:
        places = (size - 1) * self.probs
        ranks, where = np.unique([np.floor(places), np.ceil(places)], return_inverse=True)
        below, above = where.reshape(2, -1)
        fraction = places % 1
        parts = []
        for values, order in zip(self.columns, self.orders, strict=True):
            ranked = values[at_ranks(order, ranks.astype(np.int64))]
            low, high = ranked[:, below], ranked[:, above]
            parts.append(np.where(low == high, low, (1 - fraction) * low + fraction * high))
        return np.hstack(parts)

    @override
    def of_counts(self, counts: Array) -> Floats:
        from rlocal._engine.loops.drawn_rows import find_ranked

        def at_ranks(order: Array, ranks: Array) -> Array:
            rows = np.empty((len(counts), ranks.size), np.int64)
            find_ranked(counts, order, ranks, rows=rows)
            return rows

        return self._interpolated(self.n, at_ranks)

    @override
    def jackknife(self, times: int) -> Floats:
        def at_ranks(order: Array, ranks: Array) -> Array:
            own = order.argsort()[:, None]
            return order[ranks - (own < ranks) if times else ranks + (own <= ranks)]

        return self._interpolated(self.n + times - 1, at_ranks)
