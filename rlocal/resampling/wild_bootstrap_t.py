r"""The restricted wild cluster bootstrap-t: a test of a coefficient, and its interval.

Notes
-----
To test :math:`c'\beta = r` in a least-squares fit with :math:`k` coefficients and :math:`G`
clusters, put :math:`A = (X'X)^{-1}`, :math:`q = X A c` and :math:`\delta = c'\hat\beta - r`. With
the residuals :math:`e`, and the subscript :math:`g` for a cluster's rows, the statistic is

.. math:: t = \frac{\delta}{\sqrt{\kappa \sum_g (q_g' e_g)^2}}, \qquad
          \kappa = \frac{G (n - 1)}{(G - 1)(n - k)}.

The fit under the null hypothesis has the residuals :math:`\tilde e = e + \delta q / c'Ac`. A
replicate adds :math:`v_g \tilde e_g` to that fit, with one random multiplier for each cluster, and
computes t again. That needs no refit. With :math:`s_g = X_g' \tilde e_g`,

.. math:: t^* = \frac{\sum_g v_g c' A s_g}{\sqrt{\kappa \sum_g J_g^2}}, \qquad
          J_g = v_g c' A s_g - q_g' X_g A \sum_h v_h s_h.

The p-value is the proportion of the replicates with :math:`|t^*| > |t|`, and the interval spans the
r that are not rejected. The numerator and each :math:`J_g` are linear in :math:`\delta`, so five
numbers give a replicate at every r. Without clusters, each row is its own.

References
----------
- Cameron, A. C., Gelbach, J. B. and Miller, D. L. (2008). Bootstrap-based improvements for
  inference with clustered errors. Review of Economics and Statistics, 90, 414-427.
- Roodman, D., MacKinnon, J. G., Nielsen, M. O. and Webb, M. D. (2019). Fast and wild: bootstrap
  inference in Stata using boottest. The Stata Journal.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rlocal._support.arrays import Floats, blocks
from rlocal._support.frozen import Frozen
from rlocal._support.progress import progress
from rlocal.frames.clusters import Clusters
from rlocal.random.multipliers import draw_multipliers
from rlocal.random.stream import Stream
from rlocal.regression.linear_arrays import LinearArrays

FEWEST_FOR_SIGNS = 8  # clusters; with fewer, the signs give p-values in steps of over 0.01
_BLOCK_CELLS = 2**15
_TIE = 1e-10  # equal multipliers give |t*| = |t|, which rounding must not decide
_FARTHEST = 2.0**20  # standard errors; a limit beyond is infinite
_LADDER = (_FARTHEST, *(2.0 ** np.r_[12:5:-1, 5:0:-0.125, 0, -1]).tolist(), 0.0)
_BISECTIONS = 30
_VANISHING, _ROUNDING = 1e-7, 1e-14  # standard errors, as parts of the classical one and of y


class ClusterScores:
    """All that the test needs of a fit: a row of sums for each cluster.

    They are in the coordinates in which X'WX is the identity, and A drops out of the formulas.

    Attributes
    ----------
    s : ndarray
        s_g is ``s[0] + t * s[1]``, at the null value that is t standard errors from the estimate.
    a : ndarray
        c'A s_g, likewise.
    d : ndarray
        X_g' q_g.
    """

    def __init__(self, arrays: LinearArrays, contrast: Floats, clusters: Clusters | None) -> None:
        fit, weights = arrays.solver, arrays.weights
        contrast, root = contrast[fit.kept], fit.from_basis.T
        c, k = contrast @ root, contrast.size
        residuals, q = np.array([-fit.coefficients, root @ c]) @ fit.x.T
        residuals += arrays.y - arrays.offset
        weighted = weights * residuals
        scores, self.d = (_sums(each, fit.x, clusters) @ root for each in (weighted, weights * q))
        n = int(np.count_nonzero(weights))
        if n < weights.size:  # rows without weight count for nothing
            is_used = (weights if clusters is None else clusters.sums(weights)) > 0
            scores, self.d = scores[is_used], self.d[is_used]
        self.n, self.count = n, len(scores)
        self.kappa = self.count * (n - 1) / max((self.count - 1) * (n - k), 1)
        self.estimate = float(contrast @ fit.coefficients)
        self.se = math.sqrt(self.kappa) * float(np.linalg.norm(scores @ c))
        # The fit leaves nothing of the scores if it is exact, or if fixed effects absorb them.
        sizes = _VANISHING**2 * (weighted @ residuals) + _ROUNDING**2 * (weights @ arrays.y**2)
        self.is_degenerate = n <= k or not self.se**2 > sizes / n * (c @ c)
        self.s = np.array([scores, self.d * (self.se / (c @ c))])
        self.a = self.s @ c
        # The clusters' shares of the estimate's variance, if the errors were all alike.
        self.shares = self.d @ c / (c @ c)

    def polynomials(self, v: Floats) -> Floats:
        """For each row of multipliers, two coefficients of the numerator and three of sum J²."""
        j0, j1 = v * self.a[:, None] - (v @ self.s) @ self.d.T
        squares = [np.einsum("rg,rg->r", *pair) for pair in ((j0, j0), (j0, j1), (j1, j1))]
        return np.vstack([self.a @ v.T / math.sqrt(self.kappa), *squares])


def _sums(values: Floats, x: Floats, clusters: Clusters | None) -> Floats:
    """X_g' values_g for each cluster."""
    if clusters is None:
        return values[:, None] * x
    if x.flags.f_contiguous:
        return np.column_stack([clusters.sums(values * column) for column in x.T])
    from scipy.sparse import csc_array

    return csc_array((values, clusters.codes, np.arange(len(x) + 1)), (clusters.count, len(x))) @ x


@dataclass(frozen=True, eq=False, repr=False)
class WildReplicates(Frozen):
    """The replicates of t at every null value.

    Attributes
    ----------
    is_enumerated : bool
        Whether they are those of all the patterns of signs, and not a random sample.
    """

    estimate: float
    se: float
    polynomials: Floats
    is_enumerated: bool

    @property
    def count(self) -> int:
        """The number of replicates."""
        return self.polynomials.shape[1]

    def t_star(self, t: float) -> Floats:
        """The replicates, under the null value at which the statistic is `t`."""
        n0, n1, j00, j01, j11 = self.polynomials
        with np.errstate(all="ignore"):
            return (n0 + t * n1) / np.sqrt(np.maximum(j00 + t * (2 * j01 + t * j11), 0))

    def p_value(self, t: float) -> float:
        """The proportion of them that are further from zero than `t`."""
        if abs(t) <= _TIE:
            return 1.0
        t = min(max(t, -_FARTHEST), _FARTHEST)
        return int(np.count_nonzero(abs(self.t_star(t)) > abs(t) * (1 + _TIE))) / self.count

    def interval(self, level: float) -> tuple[float, float]:
        """The least and the greatest null value with a p of at least ``1 - level``."""
        alpha = round(1 - level, 12)
        lower = self.estimate - self.se * self._critical(alpha, 1)
        upper = self.estimate + self.se * self._critical(alpha, -1)
        return lower, upper

    def _critical(self, alpha: float, sign: int) -> float:
        """The p-value need not fall steadily, so the search comes from the outside."""
        rejected = math.inf
        for kept in _LADDER:
            if self.p_value(sign * kept) >= alpha:
                break
            rejected = kept
        if rejected == math.inf:
            return math.inf
        for _ in range(_BISECTIONS):
            middle = (kept + rejected) / 2
            if self.p_value(sign * middle) >= alpha:
                kept = middle
            else:
                rejected = middle
        return kept


def wild_bootstrap_t(
    scores: ClusterScores, multipliers: str, count: int, stream: Stream
) -> WildReplicates:
    """Draw `count` replicates, or take each pattern of signs once if there are no more."""
    is_enumerated = multipliers == "rademacher" and scores.count <= math.log2(count)
    if is_enumerated:
        count = 2**scores.count

    def draws() -> Iterator[Floats]:
        with progress(count, "Bootstrap", "replicate") as bar:
            for block in blocks(count, _BLOCK_CELLS // scores.count):
                numbers = np.arange(block.start, block.stop)
                if is_enumerated:
                    yield 1.0 - 2 * (numbers[:, None] >> np.arange(scores.count) & 1)
                else:
                    yield draw_multipliers(multipliers, stream, numbers.size, scores.count)
                bar.update(numbers.size)

    polynomials = np.hstack([scores.polynomials(v) for v in draws()])
    return WildReplicates(scores.estimate, scores.se, polynomials, is_enumerated)
