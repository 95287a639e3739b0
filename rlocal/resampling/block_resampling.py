r"""Resampling blocks of a time series, which keeps the dependence within each block.

Notes
-----
A resample joins blocks end to end, and is cut off at the wanted size. With the series wrapped
around a circle, block :math:`j` is

.. math:: (y_{S_j}, y_{S_j + 1}, \dots, y_{S_j + L_j - 1}),

where the start :math:`S_j` is uniform. Fixed blocks have :math:`L_j = l`. In the stationary
bootstrap the lengths are geometric with mean :math:`l`,

.. math:: P(L_j = k) = (1 - p)^{k - 1} p, \quad p = 1 / l,

which makes the resampled series stationary.

References
----------
- Künsch, H. R. (1989). The jackknife and the bootstrap for general stationary observations. Annals
  of Statistics, 17, 1217-1241.
- Politis, D. N. and Romano, J. P. (1994). The stationary bootstrap. Journal of the American
  Statistical Association, 89, 1303-1313.
"""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from typing_extensions import override

from rlocal._support.arrays import Array, Ints, blocks, ranges
from rlocal.random.stream import Stream
from rlocal.resampling.index_matrices import BLOCK_CELLS
from rlocal.resampling.schemes import Dependence, RowScheme, Unit

_MOST_BLOCKS = 2**25


@dataclass(frozen=True, eq=False, kw_only=True)
class BlockScheme(RowScheme):
    """Blocks of about `length` rows, until there are `size`.

    Attributes
    ----------
    is_post_blackened : bool
        Whether the series holds a model's residuals, and each resample goes back through the model.
    """

    length: float
    size: int
    is_post_blackened: bool = False

    unit = Unit("block")
    name: ClassVar[str]
    length_name: ClassVar[str]

    @abstractmethod
    def _starts_and_lengths(self, stream: Stream) -> tuple[Array, Ints]:
        """Those of the blocks, with a row for each resample."""

    @property
    @override
    def title(self) -> str:
        name = f"Post-blackened {self.name.lower()}" if self.is_post_blackened else self.name
        return f"{name} bootstrap for time series"

    @property
    @override
    def details(self) -> str:
        return f"{self.length_name} of {self.length:g}"

    @property
    @override
    def dependence(self) -> Dependence:
        return Dependence(block=self.length)

    @override
    def index_matrices(self, stream: Stream) -> Iterator[Array]:
        self.check_draws(int(self.count * self.size / self.length), _MOST_BLOCKS)
        starts, lengths = self._starts_and_lengths(stream)

        def joined(part: slice) -> Array:
            kept = np.diff(lengths[part].cumsum(axis=1).clip(max=self.size), prepend=0)
            rows = ranges(starts[part].ravel(), kept.ravel()) % self.strata.n
            return rows.reshape(-1, self.size).T

        return map(joined, blocks(self.count, BLOCK_CELLS // self.size))


@dataclass(frozen=True, eq=False, kw_only=True)
class FixedBlocks(BlockScheme):
    """Blocks of one length. Unless it `wraps`, none starts so late as to pass the series' end."""

    wraps: bool = True

    name = "Block"
    length_name = "Fixed Block Length"

    @override
    def _starts_and_lengths(self, stream: Stream) -> tuple[Array, Ints]:
        length = int(self.length)
        n_starts = self.strata.n if self.wraps else self.strata.n - length + 1
        n_blocks = -(-self.size // length)
        starts = stream.indices(n_starts, n_blocks * self.count).reshape(-1, self.count).T
        return starts, np.broadcast_to(length, starts.shape)


class GeometricBlocks(BlockScheme):
    """The stationary bootstrap."""

    name = "Stationary"
    length_name = "Average Block Length"

    @override
    def _starts_and_lengths(self, stream: Stream) -> tuple[Array, Ints]:
        from rlocal._engine.loops.count_variates import fill_geometrics

        lengths = []
        totals = np.zeros(self.count, np.int64)
        while totals.min() < self.size:
            failures = np.empty_like(totals)
            fill_geometrics(1 / self.length, state=stream.state, out=failures)
            lengths.append(failures + 1)
            totals += lengths[-1]
        starts = stream.indices(self.strata.n, len(lengths) * self.count).reshape(-1, self.count)
        return starts.T, np.transpose(lengths)
