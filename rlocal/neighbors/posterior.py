r"""Bayesian k-NN: the posterior of k and beta, and the class probabilities averaged over it.

Notes
-----
Let :math:`s_{kc}(x)` be the proportion of class :math:`c` among the k nearest rows to :math:`x`,
with all that tie with the k-th. The model is a softmax whose strength is :math:`\beta`:

.. math:: p(c \mid x, k, \beta) = \frac{\exp(\beta s_{kc}(x))}{\sum_g \exp(\beta s_{kg}(x))}

The priors :math:`p(k)` and :math:`p(\beta)` are independent, and by default uniform. With each row
left out of its own neighbours, the posterior is proportional to them and the pseudo-likelihood,

.. math:: p(k, \beta \mid y) \propto p(k) \, p(\beta) \prod_i p(y_i \mid x_i, k, \beta)

and a new row gets

.. math:: p(c \mid x) = \sum_k \int p(c \mid x, k, \beta) \, p(k, \beta \mid y) \, d\beta

The sum and the integral are computed, not sampled.

References
----------
- Holmes, C. C. and Adams, N. M. (2002). A probabilistic nearest neighbour method for statistical
  pattern recognition. *Journal of the Royal Statistical Society, Series B*, 64, 295-306.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from rlocal._support.arrays import Floats, Ints, blocks
from rlocal._support.messages import SampleError
from rlocal.neighbors.beta_grid import BetaGrid, quadrature, refined
from rlocal.neighbors.neighbourhoods import Neighbourhoods, NeighbourhoodSize, NeighbourSearch
from rlocal.neighbors.priors import Prior

_FIRST_CAP = 256
_ALL_K_BELOW = 1000
_MOST_NEIGHBOURS = 500_000_000
_DIED_OUT = 1e-9  # of the posterior, in the last quarter of the range of k
_NEGLIGIBLE = 1e-14
_BLOCK_CELLS = 2**21
_BETA_CELLS = 512


class Evidence(NamedTuple):
    """Training rows with their class `codes`, and the rows that they are to predict.

    Without `queries`, each training row is predicted by the others.
    """

    search: NeighbourSearch
    codes: Ints
    queries: Floats | None = None
    query_codes: Ints | None = None


class Posterior:
    """The posterior, from evidence about rows of the classes `codes`. It keeps none of the rows.

    The prior on k ends at `k_max`, or else at a cap that grows until the posterior has died out.

    Attributes
    ----------
    classes : ndarray of int
        The codes that occur.
    of_k : ndarray
        The probability of k = 1, 2 and so on.
    beta_mean, near_bound : float
        The mean of beta, and the probability of the top fifth of its range.
    is_by_groups : bool
        Whether rows were predicted without their groups.
    is_cut_off : bool
        Whether the prior goes on beyond the cap, and the posterior has not died out before it.
    """

    def __init__(
        self,
        evidence: Sequence[Evidence],
        codes: Ints,
        k_max: int | None,
        beta_max: float,
        prior_k: Prior | None = None,
        prior_beta: Prior | None = None,
    ) -> None:
        self.classes, self.prior_k, self.prior_beta = np.unique(codes), prior_k, prior_beta
        doublings = math.log2(max(self.classes.size, 2)) - 1 + max(math.log2(beta_max / 50), 0)
        self.grid = BetaGrid(beta_max, n_nodes=32 + 16 * math.ceil(doublings / 2))
        self._margins: Floats = np.empty(0)
        self._log_totals: Floats = np.empty((0, self.grid.n_nodes))
        self.is_by_groups = evidence[0].queries is not None
        n = codes.size
        self._edges = self._intervals(n)
        log_prior = prior_k.log(np.arange(1, n)) if prior_k else np.zeros(n - 1)
        possible = np.flatnonzero(log_prior > -np.inf) + 1
        if not (possible <= (k_max or n)).any():
            raise SampleError(
                f"prior_k gives no weight to any k from 1 to {k_max or n - 1}. Give some to those."
            )
        least, most = int(possible[0]), int(possible[-1])
        limit = min(k_max or max(_MOST_NEIGHBOURS // n, _FIRST_CAP, least), most)
        cap = limit if k_max or n < _ALL_K_BELOW else min(max(_FIRST_CAP, least), limit)
        while True:
            self._extend_likelihood(evidence, cap)
            log_factors = self._integrate(log_prior[:cap])
            # The last quarter of the range stands for what is beyond it, at the prior's highest.
            last = 3 * cap // 4
            beyond = np.logaddexp.reduce(log_factors[last:]) + log_prior[last:].max()
            self.is_cut_off = bool(cap < most and beyond > math.log(_DIED_OUT))
            if cap == limit or not self.is_cut_off:
                break
            is_rising = self.of_k.argmax() > last
            cap = min((4 if is_rising else 2) * cap, limit)

    def _intervals(self, n: int) -> Floats:
        """The edges of intervals of beta, on each of which the posterior is smooth."""
        # On the grid's scale, the likelihood's sd is never much below 1 / sqrt(n).
        edges, prior = self.grid.edges(int(16 * math.sqrt(n)) + 256), self.prior_beta
        if prior is None:
            return edges
        edges = refined(np.union1d(edges, prior.landmarks.clip(0, edges[-1])), prior.log)
        if prior.log(quadrature(edges)[0]).max() == -np.inf:
            raise ValueError(
                f"prior_beta gives no weight to beta from 0 to beta_max={self.grid.largest:g}. "
                "Widen the prior, or raise beta_max."
            )
        return edges

    def _log_prior(self, beta: Floats) -> Floats:
        return self.prior_beta.log(beta) if self.prior_beta else np.zeros(beta.size)

    def _log_likelihood(self, ks: Ints | slice, beta: Floats, from_nodes: Floats) -> Floats:
        """By k and beta. Each softmax is taken relative to its leading class, for accuracy.

        A row's margin is how far its own class's proportion is behind the leader's, and its total
        is the softmax's denominator. The margins and log totals are summed over the rows.
        """
        return -(self._margins[ks, None] * beta + self._log_totals[ks] @ from_nodes)

    def _extend_likelihood(self, evidence: Sequence[Evidence], cap: int) -> None:
        """Sum the margins and log totals for each further k up to `cap`."""
        ks = np.arange(self._margins.size + 1, cap + 1)
        margins, log_totals = np.zeros(ks.size), np.zeros((ks.size, self.grid.n_nodes))
        for each in evidence:
            for block_margins, block_totals in self._sums(each, ks):
                margins += block_margins
                log_totals += block_totals
        self._margins = np.append(self._margins, margins)
        self._log_totals = np.vstack([self._log_totals, log_totals])

    def _sums(self, evidence: Evidence, ks: Ints) -> Iterator[tuple[Floats, Floats]]:
        """Those of each block of rows, from a compiled loop."""
        from rlocal._engine.loops.softmax import add_evidence

        search, codes, queries, query_codes = evidence
        betas = self.grid.nodes
        classes, counts, first = self.classes_of_points(search, codes), search.counts, 0
        if query_codes is not None:  # the queries follow the training points, with a row each
            first, counts = counts.size, np.append(counts, np.ones_like(query_codes))
            classes = np.append(classes, np.searchsorted(self.classes, query_codes))

        def sums(near: Neighbourhoods) -> tuple[Floats, Floats]:
            margins, log_totals = np.zeros(ks.size), np.zeros((ks.size, betas.size))
            add_evidence(
                near.points, near.counts, near.sizes, classes, counts, first + near.queries, betas,
                **self._scratch(near), product=np.empty(betas.size),
                lags=margins, log_totals=log_totals,
            )  # fmt: skip
            return margins, log_totals

        size = NeighbourhoodSize(ks)
        return search.map(
            sums, queries, size, cells_each=self._cells(size), block_cells=_BLOCK_CELLS
        )

    def _integrate(self, log_prior_k: Floats) -> Floats:
        """For each k, integrate 1, beta, the top fifth and each node's polynomial over beta.

        Returns the log of each k's posterior over its prior.
        """
        beta, widths = quadrature(self._edges)
        from_nodes, log_prior = self.grid.interpolation(beta), self._log_prior(beta)
        is_near_bound = beta > 0.8 * self.grid.largest
        integrands = np.column_stack([beta**0, beta, is_near_bound, from_nodes.T])
        cap = self._margins.size
        peaks, sums = np.empty(cap), np.empty((cap, integrands.shape[1]))
        for block in blocks(cap, _BLOCK_CELLS // beta.size):
            logs = self._log_likelihood(block, beta, from_nodes) + (log_prior + np.log(widths))
            peaks[block] = logs.max(axis=1)
            sums[block] = np.exp(np.maximum(logs - peaks[block, None], -600)) @ integrands
        log_factors = peaks + np.log(sums[:, 0])
        log_factors -= np.logaddexp.reduce(log_factors + log_prior_k)
        of_k = np.exp(log_factors + log_prior_k)
        self.of_k = of_k / of_k.sum()
        sums *= (self.of_k / sums[:, 0])[:, None]
        self.beta_mean, self.near_bound = sums[:, 1:3].sum(axis=0).tolist()
        self._node_weights = sums[:, 3:]
        self._likely = np.flatnonzero(self.of_k > _NEGLIGIBLE)
        self._log_prior_k = log_prior_k
        return log_factors

    def of_beta(self) -> tuple[Floats, Floats]:
        """The midpoints of equal cells over the likely range of beta, and their probabilities."""

        def log_likelihood(beta: Floats) -> Floats:
            """Averaged over the prior on k."""
            from_nodes = self.grid.interpolation(beta)
            logs: Floats = np.full(beta.size, -np.inf)
            for block in blocks(self._likely.size, _BLOCK_CELLS // beta.size):
                ks = self._likely[block]
                part = self._log_likelihood(ks, beta, from_nodes) + self._log_prior_k[ks, None]
                peak = part.max(axis=0)
                logs = np.logaddexp(logs, peak + np.log(np.exp(part - peak).sum(axis=0)))
            return logs

        beta, widths = quadrature(self._edges)
        logs: Floats = log_likelihood(beta) + self._log_prior(beta) + np.log(widths)
        likely = np.flatnonzero(logs > logs.max() + math.log(1e-8))
        ends = np.concatenate([[0], beta, [self.grid.largest]])[[likely[0], likely[-1] + 2]]
        cells = np.linspace(ends[0], ends[1], _BETA_CELLS + 1)
        middles = (cells[1:] + cells[:-1]) / 2
        # The likelihood is smooth within a cell, but the prior need not be.
        beta, widths = quadrature(np.union1d(cells, self._edges.clip(*ends)))
        of_prior = self._log_prior(beta) + np.log(widths)
        logs = log_likelihood(middles) + np.logaddexp.reduceat(
            of_prior, beta.searchsorted(cells[:-1])
        )
        return middles, np.exp(logs - np.logaddexp.reduce(logs))

    def predictive(self, search: NeighbourSearch, classes: Ints, queries: Floats) -> Floats:
        """p(c | x) for each query, among the points of `search` with their `classes_of_points`."""
        from rlocal._engine.loops.softmax import predictive

        size = NeighbourhoodSize(self._likely + 1)
        weights = self._node_weights[self._likely]

        def average(near: Neighbourhoods) -> tuple[Ints, Floats]:
            out = np.zeros((near.queries.size, self.classes.size))
            predictive(
                near.points, near.counts, near.sizes, classes, self.grid.nodes, weights,
                **self._scratch(near), out=out,
            )  # fmt: skip
            return near.queries, np.where(near.sizes[:, -1:], out.clip(min=0), np.nan)

        probabilities = np.empty((len(queries), self.classes.size))
        for at, block in search.map(average, queries, size, cells_each=self._cells(size)):
            probabilities[at] = block
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def classes_of_points(self, search: NeighbourSearch, codes: Ints) -> Ints:
        """The position among `classes` of each unique point's class."""
        return np.searchsorted(self.classes, codes[search.first_rows])

    def _cells(self, size: NeighbourhoodSize) -> int:
        """What a query counts as in a block, so that each ends soon enough for Ctrl-C."""
        return self.classes.size * max(size.ks.size * self.grid.n_nodes // 100, 1)

    def _scratch(self, near: Neighbourhoods) -> dict[str, Any]:
        return {
            "tallies": np.zeros((near.queries.size, self.classes.size)),
            "odds": np.empty((self.classes.size, self.grid.n_nodes)),
            "total": np.empty(self.grid.n_nodes),
        }
