"""A loess surface for given weights, and its linear algebra. See `loess_smoother.py`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from typing_extensions import override

from rlocal._support.arrays import Floats, blocks
from rlocal._support.progress import progress
from rlocal.regression.loess_cells import CellTree
from rlocal.regression.loess_polynomials import BLOCK_CELLS, LoessNeighbourhoods, Polynomials
from rlocal.regression.standard_errors import weighted_variances

_MOST_HEIGHTS = 4096  # whose covariance matrix is kept


@dataclass(frozen=True, eq=False)
class DirectSurface:
    """The surface that has a polynomial about every point."""

    neighbourhoods: LoessNeighbourhoods
    y: Floats

    @property
    def rows(self) -> Floats:
        """The training points."""
        return self.neighbourhoods.x.T

    @cached_property
    def fits(self) -> Polynomials:
        """The polynomials on which the fitted values rest."""
        return self.neighbourhoods.fit(self.rows, self.y)

    @cached_property
    def fitted(self) -> Floats:
        """The surface at the training points."""
        return self.fits.heights[:, 0]

    def at(self, points: Floats) -> Floats:
        """The surface."""
        return self.neighbourhoods.fit(points, self.y).heights[:, 0]

    def weights(self, points: Floats) -> Floats:
        """The weight of each row's response in the surface at each point."""
        weights = np.empty((len(points), self.y.size))
        for at in blocks(len(points), BLOCK_CELLS // self.y.size):
            fits = self.neighbourhoods.fit(points[at], self.y)
            operator = self.neighbourhoods.operator(fits, 1)
            operator[fits.is_ill_conditioned] = self.neighbourhoods.stable_operator(fits, 1)
            weights[at] = operator[:, 0]
        return weights

    def leverages(self) -> Floats:
        """Each row's weight in its own fitted value."""
        return self.neighbourhoods.weights * (self.fits.roots[:, 0] ** 2).sum(axis=1)

    def variances(self, points: Floats, noise: Floats) -> Floats:
        """Those of the surface, from each row's."""
        return weighted_variances(lambda at: self.weights(points[at]), len(points), noise)


@dataclass(frozen=True, eq=False)
class InterpolatedSurface(DirectSurface):
    """The surface that has polynomials only about a `tree`'s vertices."""

    tree: CellTree

    @cached_property
    @override
    def fits(self) -> Polynomials:
        return self.neighbourhoods.fit(self.tree.vertices, self.y)

    @cached_property
    @override
    def fitted(self) -> Floats:
        return self.at(self.rows)

    @override
    def at(self, points: Floats) -> Floats:
        surface = np.empty(len(points))
        for at in blocks(len(points), BLOCK_CELLS // 16):
            surface[at] = self.tree.blend(points[at]).of(self.fits.heights)
        return surface

    @override
    def weights(self, points: Floats) -> Floats:
        blend = self.tree.blend(points).matrix(len(self.tree.vertices))
        weights = np.empty((len(points), self.y.size))
        for rows, operator in self._operators():
            weights[:, rows] = blend @ operator.reshape(blend.shape[1], -1)
        return weights

    @override
    def leverages(self) -> Floats:
        leverages = np.empty(self.y.size)
        for rows, operator in self._operators():
            vertices, weights = self.tree.blend(self.rows[rows])
            own = operator[vertices, :, np.arange(len(vertices))[:, None]]
            leverages[rows] = (weights * own).sum(axis=(1, 2))
        return leverages

    @override
    def variances(self, points: Floats, noise: Floats) -> Floats:
        if (size := self.fits.heights.size) > _MOST_HEIGHTS:
            return super().variances(points, noise)
        covariances, sds = np.zeros((size, size)), np.sqrt(noise)
        for rows, operator in self._operators():
            scaled = operator.reshape(size, -1) * sds[rows]
            covariances += scaled @ scaled.T
        variances = np.empty(len(points))
        for at in blocks(len(points), 4 * BLOCK_CELLS // size):
            blend = self.tree.blend(points[at]).matrix(len(self.tree.vertices))
            variances[at] = np.einsum("ij,ij->i", blend @ covariances, blend.toarray())
        return variances.clip(min=0)

    def _operators(self) -> Iterator[tuple[slice, Floats]]:
        """Runs of rows, with their weights in the value and the slopes at each vertex."""
        n_vertices, count = self.fits.heights.shape
        stable = self.neighbourhoods.stable_operator(self.fits, count)
        with progress(self.y.size, "Loess", "row") as bar:
            for rows in blocks(self.y.size, max(BLOCK_CELLS // n_vertices, 256)):
                operator = self.neighbourhoods.operator(self.fits, count, rows)
                operator[self.fits.is_ill_conditioned] = stable[:, :, rows]
                yield rows, operator
                bar.update(rows.stop - rows.start)
