r"""The built-in statistics of rows with sampling weights. A row takes its weight into a resample.

Notes
-----
With weights :math:`w_i` that sum to 1, the mean and the covariance are

.. math:: \bar x = \sum_i w_i x_i, \qquad
    s_{xy} = \frac{\sum_i w_i (x_i - \bar x)(y_i - \bar y)}{1 - \sum_i w_i^2}.

A quantile inverts the weighted distribution function. Where that is flat at the probability, it is
the middle of the flat part, so equal weights give the usual median.
"""

from itertools import combinations

import numpy as np
from typing_extensions import override

from rlocal._support.arrays import Array, Floats, Ints
from rlocal._support.limits import check_size
from rlocal.frames.clusters import Clusters
from rlocal.resampling.summaries import OfCounts

_ROUNDING = 1e-12  # of a sum, as a share of its terms
_MOST_TERMS = 2**27


class _Weighted(OfCounts):
    @override
    def of_rows(self, rows: Ints) -> Floats:
        return self.of_counts(np.bincount(rows, minlength=self.n)[None])[0]


class WeightedMoments(_Weighted):
    """Each column's "mean", "var" or "sd", or each pair's "cor". All are functions of sums."""

    def __init__(self, columns: Floats, names: list[str], kind: str, weights: Floats) -> None:
        (k, self.n), self.kind = columns.shape, kind
        check_size(
            k * k * self.n * (kind == "cor"),
            "'cor' needs {} products",
            "Correlate fewer",
            _MOST_TERMS,
        )
        pairs = list(combinations(range(k), 2)) if kind == "cor" else []
        self.names = [f"{names[a]}, {names[b]}" for a, b in pairs] or names
        self.pairs = np.array([(j, j) for j in range(k) if kind != "mean"] + pairs, int).reshape(
            -1, 2
        )
        self.origins = np.quantile(columns, 0.5, axis=1, method="lower")
        w, x = weights / weights.mean(), columns - self.origins[:, None]
        a, b = self.pairs.T
        self.terms = np.vstack([w, w * w, w * x, w * x[a] * x[b]]).T

    def _of_sums(self, sums: Floats) -> Floats:
        k, (a, b) = self.origins.size, self.pairs.T
        with np.errstate(invalid="ignore", divide="ignore"):
            total = sums[:, :1]
            means, products = np.hsplit(sums[:, 2:] / total, [k])
            if self.kind == "mean":
                return self.origins + means
            centred = products - means[:, a] * means[:, b]
            variances = centred[:, :k] * (centred[:, :k] > _ROUNDING * products[:, :k])
            if self.kind == "cor":
                sds = np.sqrt(np.where(variances > 0, variances, np.nan))
                return (centred / sds[:, a] / sds[:, b])[:, k:].clip(-1, 1)
            variances /= 1 - sums[:, 1:2] / total**2
            return np.sqrt(variances) if self.kind == "sd" else variances

    @override
    def of_counts(self, counts: Array) -> Floats:
        return self._of_sums(counts @ self.terms)

    @override
    def jackknife(self, times: int) -> Floats:
        return self._of_sums(self.terms.sum(axis=0) + (times - 1) * self.terms)

    @override
    def cluster_jackknife(self, clusters: Clusters, times: int) -> Floats:
        return self._of_sums(self.terms.sum(axis=0) + (times - 1) * clusters.sums(self.terms))


class WeightedQuantiles(_Weighted):
    """Each column's quantiles."""

    def __init__(self, columns: Floats, names: list[str], probs: Floats, weights: Floats) -> None:
        self.n, self.names = columns.shape[1], names
        self.orders = columns.argsort(axis=1)
        self.sorted = np.sort(columns, axis=1)
        self.weights = weights
        # Just below and just above each probability.
        self.levels = np.add.outer([-_ROUNDING, _ROUNDING], probs).clip(_ROUNDING, 1 - _ROUNDING)

    @override
    def of_counts(self, counts: Array) -> Floats:
        parts = []
        for values, order in zip(self.sorted, self.orders, strict=True):
            cumulated = (counts.take(order, axis=1) * self.weights[order]).cumsum(axis=1)
            ranks = [each.searchsorted(self.levels * each[-1]) for each in cumulated]
            parts.append(values[np.array(ranks)].mean(axis=1))
        return np.hstack(parts)

    @override
    def jackknife(self, times: int) -> Floats:
        parts, changes = [], (times - 1) * self.weights[:, None, None]
        for values, order in zip(self.sorted, self.orders, strict=True):
            cumulated, own = self.weights[order].cumsum(), order.argsort()[:, None, None]
            targets = self.levels * (cumulated[-1] + changes)
            before = cumulated.searchsorted(targets)
            after = cumulated.searchsorted(targets - changes).clip(own, self.n - 1)
            parts.append(values[np.where(before < own, before, after)].mean(axis=1))
        return np.hstack(parts)
