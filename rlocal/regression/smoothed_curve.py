r"""Inference on what a linear smoother would make of the true function, without noise.

Notes
-----
This is the band of last resort, for more regressors than the companion fit can take. It is centred
on the smoother's own :math:`\sum_i l_i(x) y_i`, and its target is :math:`\sum_i l_i(x) m(X_i)`. The
residuals are from held-out rows, so they include the smoother's bias and err on the large side.
"""

from collections.abc import Iterator

import numpy as np

from rlocal._support.arrays import Bools, Floats, blocks
from rlocal.frames.rows import Rows
from rlocal.models.protocols import LinearSmoother
from rlocal.regression.band import Sums
from rlocal.regression.band_bounds import ResponseBounds
from rlocal.regression.band_noise import ClusteredNoise, IndependentNoise, Noise
from rlocal.regression.band_rows import BandSample
from rlocal.regression.cells import Cells, Coding

_BLOCK_CELLS = 2**22
_MOST_POOLED = 5000  # rows whose neighbours are found in all the regressors


class SmoothedCurve:
    """A `smoother` of a sample, with its held-out `residuals`."""

    target = "smoothed"

    def __init__(self, sample: BandSample, smoother: LinearSmoother, residuals: Floats) -> None:
        self.sample, self._smoother = sample, smoother
        each = np.arange(len(sample.rows))
        self.cells = cells = Cells(Coding.of(sample.rows), each, each, np.ones(each.size), False)
        is_known = np.isfinite(residuals.sum(axis=1))
        residuals = np.where(is_known[:, None], residuals, 0)
        if each.size > _MOST_POOLED:
            is_known &= np.random.default_rng(0).permutation(each.size) < _MOST_POOLED
        self._bounds = None
        if not sample.is_binary:
            self._bounds = ResponseBounds(
                cells, cells.points, sample.y[:, 0], residuals[:, 0], is_known
            )
        self._noise: Noise
        if sample.clusters is not None:
            typical, has_band = self.weights(sample.rows.select(cells.spread_out()), None)
            self._noise = ClusteredNoise(
                cells, cells.points, residuals, sample.clusters, typical[has_band], sample.is_binary
            )
        else:
            self._noise = IndependentNoise(
                cells, cells.points, residuals, is_known, each.size - 1, sample.is_binary
            )

    def blocks(self, n_rows: int) -> Iterator[slice]:
        """Runs of rows to ask about at once."""
        return blocks(n_rows, _BLOCK_CELLS // len(self.cells))

    def weights(self, rows: Rows, gradient: int | None) -> tuple[Floats, Bools]:
        """The weights of the training rows at each row, and which rows have a band."""
        weights = self._smoother.smoother_weights(rows)[:, self.sample.positions]
        return np.nan_to_num(weights), rows.complete() & (abs(weights.sum(axis=1) - 1) < 1e-6)

    def sums(self, weights: Floats, is_difference: bool) -> Sums:
        """The estimates with these weights."""
        size = 1 / (weights**2).sum(axis=1, keepdims=True).clip(min=1e-300)
        sums = Sums(weights @ self.sample.y, *self._noise.errors(weights), size)
        return self._bounds.allowed_for(sums, weights, is_difference) if self._bounds else sums
