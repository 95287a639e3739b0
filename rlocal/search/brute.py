"""Brute force in cache-sized tiles, for few points or a distance that is not Euclidean."""

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.search.index import Index, Neighbours

TILE_BYTES = 2**17


class BruteForce(Index):
    """Computes every distance."""

    name = "brute force"

    def __init__(self, data: Floats, caps: Floats | None) -> None:
        from rlocal._loops.nearest import Points

        super().__init__(data, caps)
        self.points = Points.of(data, self.caps)

    def _search(self, queries: Floats, found: Neighbours) -> None:
        from rlocal._loops import nearest, threads

        tile = nearest.RUN * max(TILE_BYTES // (8 * self.dimension * nearest.RUN), 1)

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
