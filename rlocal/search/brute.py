"""Brute force in cache-sized tiles, for few points or many dimensions."""

from functools import cache
from typing import Any

import numpy as np

from rlocal._support.arrays import Floats, blocks
from rlocal.search.index import Index, Neighbours

_TILE_BYTES = 2**17
_SCREENED_QUERIES, _SCREENED_POINTS = 256, 1024


class BruteForce(Index):
    """Computes every distance."""

    name = "brute force"

    def __init__(self, data: Floats, caps: Floats | None) -> None:
        from rlocal._loops.nearest import Points

        super().__init__(data, caps)
        self.points = Points.of(data, self.caps)

    def _search(self, queries: Floats, found: Neighbours) -> None:
        from rlocal._loops import nearest, threads

        tile = nearest.RUN * max(_TILE_BYTES // (8 * self.dimension * nearest.RUN), 1)

        def search(block: slice) -> None:
            distances, rows = found.distances[block], found.rows[block]
            nearest.scan_all(
                self.points,
                queries[block],
                tile,
                run=np.empty(nearest.RUN),
                distances=distances,
                rows=rows,
            )

        threads.for_blocks(search, len(queries), self.n * (self.dimension / 4 + 1))


class ScreenedBruteForce(Index):
    """Euclidean brute force that first rules rows out with a single-precision matrix product.

    For centred x and q, the product gives |x|² - 2 q·x. Rounding the inputs and summing d + 1
    terms in any order errs by less than (d + 4) u (2|x|² + |q|²), where u = 2**-24. Twice that is
    subtracted, so the product is a lower bound, and the rows that survive it are computed exactly.
    """

    name = "brute force"

    def __init__(self, data: Floats, caps: Floats | None) -> None:
        super().__init__(data, caps)
        self.data = np.ascontiguousarray(data)
        # A robust centre keeps the bound tight for most rows even if a few are far away.
        self.centre = np.median(self.data[:: max(self.n // 64, 1)], axis=0)
        extent = max(self.data.max() - self.centre.min(), self.centre.max() - self.data.min())
        self.unit = 2.0 ** -np.clip(np.frexp(extent)[1], -500, 500)
        self.slack = 2 * (self.dimension + 4) * 2.0**-24
        self.screen = np.empty((self.n, self.dimension + 1), np.float32)
        for block in blocks(self.n, _TILE_BYTES // (8 * self.dimension)):
            centred = (self.data[block] - self.centre) * self.unit
            self.screen[block, :-1] = centred
            self.screen[block, -1] = (1 - 2 * self.slack) * np.einsum("ij,ij->i", centred, centred)

    def _search(self, queries: Floats, found: Neighbours) -> None:
        from rlocal._loops import threads

        size = min(_SCREENED_QUERIES, max(-(-len(queries) // threads.WORKERS), 32))
        with _blas().limit(limits=1, user_api="blas"):  # each of our threads has its own product
            threads.for_each(
                lambda block: self._search_block(
                    queries[block], Neighbours(found.distances[block], found.rows[block])
                ),
                blocks(len(queries), size),
            )

    def _search_block(self, queries: Floats, found: Neighbours) -> None:
        from rlocal._loops.nearest import refine_screened

        # Moving a far query towards the data only lowers its bounds, and avoids overflow.
        centred = np.clip(queries - self.centre, -1e9 / self.unit, 1e9 / self.unit) * self.unit
        factors = np.ones((len(queries), self.dimension + 1), np.float32)
        factors[:, :-1] = -2 * centred
        underflow = 1e-30
        offsets = (1 - self.slack) * np.einsum("ij,ij->i", centred, centred) - underflow
        for tile in blocks(self.n, _SCREENED_POINTS):
            refine_screened(
                factors @ self.screen[tile].T,
                tile.start,
                offsets,
                self.unit**2 * (1 + self.slack),
                self.data,
                queries,
                distances=found.distances,
                rows=found.rows,
            )


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
