r"""Venkatraman's permutation tests of whether two ROC curves are the same.

Notes
-----
With the cases' and the controls' distribution functions F and G, and a prevalence :math:`\kappa`,
a threshold x lies at the quantile :math:`p = \kappa F(x) + (1 - \kappa) G(x)` of all scores, and
has the error rate :math:`e(p) = \kappa F(x) + (1 - \kappa)(1 - G(x))`. Two curves are the same if
and only if their error rates are, so the statistic is :math:`E = \int |e_1(p) - e_2(p)| \, dp`.
If they are the same, a class's quantiles p are exchangeable between them, and its scores are not.

References
----------
- Venkatraman, E. S. and Begg, C. B. (1996). A distribution-free procedure for comparing receiver
  operating characteristic curves from a paired experiment. Biometrika 83, 835-848.
- Venkatraman, E. S. (2000). A permutation test to compare receiver operating characteristic
  curves. Biometrics 56, 1134-1138.
"""

from collections.abc import Sequence

import numpy as np

from rlocal._support.arrays import Bools, Floats, Ints
from rlocal.evaluation.roc_curve import ScoreCounts
from rlocal.random.stream import Stream


def distinct_ranks(scores: Floats, stream: Stream | None = None) -> Ints:
    """From 0. Ties go in the order of the rows, or with a `stream` at random."""
    keys = [scores] if stream is None else [stream.uniforms(scores.size), scores]
    return np.argsort(np.lexsort(keys))


def order_within_ties(is_case: Bools, scores: Floats) -> float:
    """Mann and Whitney's z for whether, among equal scores, the cases come in later rows."""
    counts = ScoreCounts.of(is_case, scores)
    pairs = counts.cases * counts.controls.astype(float)
    variance = pairs @ (counts.cases + counts.controls + 1) / 12
    gain = ScoreCounts.of(is_case, distinct_ranks(scores).astype(float)).area() - counts.area()
    return gain * counts.cases.sum() * counts.controls.sum() / variance**0.5 if variance else 0.0


class PairedRanks:
    """Two rankings of the same rows. E is in counts: n**2 times the integral."""

    def __init__(self, is_case: Bools, ranks: Sequence[Ints]) -> None:
        self._cases, self._ranks = is_case.astype(np.int64), np.array(ranks, float)
        self.statistic = self._distance(self._ranks)

    def _distance(self, values: Floats) -> float:
        first, second = self._cases[values.argsort()]
        return float(2 * abs(np.cumsum(first - second)).sum())

    def permuted(self, stream: Stream) -> float:
        """E after each row has exchanged its ranks on the toss of a coin. New ties fall by lot."""
        draws = stream.uniforms(3 * self._cases.size).reshape(3, -1) - 0.5
        return self._distance(np.where(draws[2] < 0, self._ranks + draws[:2], self._ranks[::-1]))


class UnpairedRanks:
    """The rankings of two independent samples. The prevalence is that of both together."""

    def __init__(self, are_cases: Sequence[Bools], ranks: Sequence[Ints]) -> None:
        is_case, n = np.concatenate(are_cases), are_cases[0].size
        self._samples = slice(n), slice(n, None)
        self._classes = np.flatnonzero(~is_case), np.flatnonzero(is_case)
        kappa = is_case.mean()
        self._steps = np.concatenate(
            [np.where(each, kappa / each.sum(), (1 - kappa) / (~each).sum()) for each in are_cases]
        )
        self._falls = np.where(is_case, -self._steps, self._steps)  # of the error rate
        self._quantiles = np.concatenate(
            [
                self._steps[rows][each.argsort()].cumsum()[each]
                for rows, each in zip(self._samples, ranks, strict=True)
            ]
        )
        self.statistic = self._distance(self._quantiles)

    def _distance(self, values: Floats) -> float:
        """By trapezoids, from the first quantile that both samples have."""
        curves = []
        for rows in self._samples:
            order = values[rows].argsort()
            curves.append((self._steps[rows][order].cumsum(), self._falls[rows][order].cumsum()))
        (p, first), (q, second) = curves
        knots = np.sort(np.concatenate([p, q]), kind="stable").clip(max(p[0], q[0]))
        gaps = abs(np.interp(knots, p, first) - np.interp(knots, q, second))
        return float(np.diff(knots) @ (gaps[1:] + gaps[:-1]) / 2)

    def permuted(self, stream: Stream) -> float:
        """E after each class's quantiles, each spread over its step, are dealt out afresh."""
        values = self._quantiles - self._steps * (1 - stream.uniforms(self._steps.size))
        for rows in self._classes:
            values[rows] = values[rows[stream.distinct_indices(rows.size, rows.size)]]
        return self._distance(values)
