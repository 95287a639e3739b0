r"""The jackknife after the bootstrap: how each case bears on the bootstrap distribution.

Notes
-----
About 37% of the resamples lack case j, and they are a bootstrap of the data without it. So no new
resamples are needed. With :math:`m_j` the mean of their replicates, its influence value is

.. math:: l_j = (n - 1)(\bar m - m_j),

and their quantiles less :math:`m_j` show the centred bootstrap distribution without that case.

References
----------
- Efron, B. (1992). Jackknife-after-bootstrap standard errors and influence functions. Journal of
  the Royal Statistical Society B, 54, 83-127.
- Davison, A. C. and Hinkley, D. V. (1997). Bootstrap Methods and Their Application. Cambridge
  University Press.
"""

from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Array, Floats, Ints, blocks

_BLOCK_CELLS = 2**20


class WithoutEachCase(NamedTuple):
    """The replicates that lack each case: their number, their mean, and a row of quantiles.

    The quantiles are centred at the mean. Both are NaN for a case that no resample lacks.
    """

    counts: Ints
    means: Floats
    quantiles: Floats

    @property
    def influence(self) -> Floats:
        """The jackknife influence values."""
        return (self.means.size - 1) * (np.nanmean(self.means) - self.means)


def without_each_case(t: Floats, frequencies: Array, probabilities: Floats) -> WithoutEachCase:
    """From the finite replicates in `t`, each of which has a row of the cases' `frequencies`."""
    order = np.argsort(t)
    order = order[np.isfinite(t[order])]
    centre = t[order].mean()
    ordered = t[order] - centre
    parts = []
    for block in blocks(frequencies.shape[1], _BLOCK_CELLS // t.size):
        is_absent = frequencies[order, block].T == 0
        counts = is_absent.sum(axis=1)
        means = is_absent @ ordered / np.where(counts, counts, np.nan)
        # Each case's replicates, in order and end to end. A quantile lies between two of them.
        values = np.append(ordered[is_absent.nonzero()[1]], 0)
        ranks = (counts.cumsum() - counts)[:, None] + np.outer(counts - 1, probabilities)
        quantiles = np.interp(ranks, np.arange(values.size), values)
        parts.append((counts, centre + means, quantiles - means[:, None]))
    return WithoutEachCase(*map(np.concatenate, zip(*parts, strict=True)))
