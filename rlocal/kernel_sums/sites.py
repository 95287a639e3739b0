"""The distinct rows that a kernel sum runs over."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Floats, Ints
from rlocal.columns.column import Kind


@dataclass(frozen=True, eq=False)
class Sites:
    """Points with counts or weights, one variable to a row and sorted by the first.

    A weight falls as exp(-rate * gap) in each variable. The gap is the squared difference for a
    numeric variable, 0 or 1 for a nominal one, and the whole steps apart for an ordered one.
    Numeric variables come first.
    """

    columns: Floats
    counts: Floats
    kinds: Sequence[Kind]

    def __len__(self) -> int:
        return self.counts.size

    @property
    def n_numeric(self) -> int:
        """How many variables are numeric."""
        return self.kinds.count("numeric")

    def stretches(self, reach: float) -> tuple[Floats, Floats]:
        """The starts and stops of the first variable's stretches within `reach` of a site."""
        x = self.columns[0]
        breaks = np.flatnonzero(np.diff(x) > 2 * reach)
        return x[np.append(0, breaks + 1)] - reach, x[np.append(breaks, -1)] + reach


class Request(NamedTuple):
    """Which sums of weight * feature * feature are wanted, and where.

    Attributes
    ----------
    features : ndarray
        One row for each feature, and one column for each site.
    pairs : ndarray of int
        Rows (a, b) in rising order. Feature 0 is the constant 1, and a is ``features[a - 1]``.
    queries : ndarray
        One row for each query.
    own : ndarray of int
        The site from which each query leaves one row out, or -1.
    """

    features: Floats
    pairs: Ints
    queries: Floats
    own: Ints

    def only(self, positions: Ints) -> "Request":
        """The same request for some of the queries."""
        return self._replace(queries=self.queries[positions], own=self.own[positions])


class Moments(NamedTuple):
    """The answer to a `Request`, one row for each query.

    Features are measured from `origins`, and the true sums are ``exp(log_scales) * sums``.
    """

    log_scales: Floats
    origins: Floats
    sums: Floats

    @classmethod
    def empty(cls, request: Request) -> "Moments":
        """Room for the answer."""
        n = len(request.queries)
        return cls(
            np.zeros(n), np.empty((n, len(request.features))), np.empty((n, len(request.pairs)))
        )
