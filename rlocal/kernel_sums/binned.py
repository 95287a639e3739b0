"""Linear binning and convolution: the approximation behind R's ``density``."""

from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Floats, blocks
from rlocal.kernels import Kernel

_BLOCK = 2**15  # so that the temporaries stay in the cache


class Grid(NamedTuple):
    """`size` evenly spaced nodes from `low` to `high`."""

    low: float
    high: float
    size: int

    @property
    def step(self) -> float:
        """The distance between nodes."""
        return (self.high - self.low) / (self.size - 1)

    def nodes(self) -> Floats:
        """The nodes' positions."""
        return np.linspace(self.low, self.high, self.size)


def linear_bins(x: Floats, weights: Floats | None, grid: Grid) -> Floats:
    """Share each value between the two nodes around it. A share beyond either end is lost."""
    size = grid.size + 2
    totals, upper_shares = np.zeros(size), np.zeros(size)
    for block in blocks(x.size, max(_BLOCK, size)):
        position = (x[block] - grid.low) / grid.step
        position.clip(-1, grid.size, out=position)
        lower = np.floor(position)
        position -= lower
        node = lower.astype(np.int64)
        node += 1
        weight = None if weights is None else weights[block]
        totals += np.bincount(node, weight, size)
        upper_shares += np.bincount(node, position if weight is None else position * weight, size)
    return (totals - upper_shares)[1:-1] + upper_shares[:-2]


def smooth(masses: Floats, kernel: Kernel, bw: float, step: float) -> Floats:
    """Convolve masses on a grid with the kernel, sampled at multiples of `step`."""
    size = masses.size
    lags = np.concatenate([np.arange(size + 1), np.arange(size - 1, 0, -1)])
    spectrum = np.fft.rfft(masses, 2 * size) * np.fft.rfft(kernel.density(lags * step, bw))
    return np.maximum(np.fft.irfft(spectrum)[:size], 0)
