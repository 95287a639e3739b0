r"""Learning vector quantization: a few labelled vectors, moved so that their 1-NN rule does well.

Notes
-----
Training rows come one at a time. A codebook vector :math:`m` moves towards a row :math:`x` of its
own class, with :math:`s = 1`, and away from one of another class, with :math:`s = -1`:

.. math:: m \leftarrow m + s \, \alpha_t \, (x - m)

- **LVQ1** moves the nearest vector. The rate falls evenly, :math:`\alpha_t = \alpha (1 - t / T)`.
- **Optimized LVQ1** gives each vector its own rate, which after a move becomes
  :math:`\alpha_t / (1 + s \alpha_t)`, but never more than :math:`\alpha`.
- **LVQ2.1** moves the nearest two if just one has the row's class, and if the row is in a window
  about their boundary: the ratio of its squared distances exceeds :math:`(1 - w) / (1 + w)`.
- **LVQ3** also moves them, at the rate :math:`\epsilon \alpha_t`, if both have the row's class.

References
----------
- Kohonen, T. (1990). The self-organizing map. *Proceedings of the IEEE*, 78, 1464-1480.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Floats, Ints, blocks
from rlocal._support.progress import progress

_BLOCK_CELLS = 10**8  # coordinates compared between two chances for Ctrl-C


class Quantization(NamedTuple):
    """Rows `x` of classes `y`, the `order` in which they come, and the codebook to start from."""

    x: Floats
    y: Ints
    order: Ints
    vectors: Floats
    classes: Ints
    alpha: float

    def lvq1(self) -> Floats:
        """The vectors after LVQ1."""
        from rlocal._engine.loops.prototypes import as_codebook, move_nearest

        moved, run = as_codebook(self.vectors)
        for rows, rates in self._steps():
            move_nearest(self.x, self.y, rows, rates, self.classes, codebook=moved, run=run)
        return moved.T[: self.classes.size].copy()

    def optimized_lvq1(self) -> Floats:
        """The vectors after optimized LVQ1."""
        from rlocal._engine.loops.prototypes import as_codebook, move_at_own_rates

        (moved, run), rates = as_codebook(self.vectors), np.full(self.classes.size, self.alpha)
        for rows, _ in self._steps():
            move_at_own_rates(
                self.x, self.y, rows, self.alpha, self.classes, rates=rates, codebook=moved, run=run
            )
        return moved.T[: self.classes.size].copy()

    def lvq3(self, window: float, epsilon: float) -> Floats:
        """The vectors after LVQ3, or with an `epsilon` of 0 after LVQ2.1."""
        from rlocal._engine.loops.prototypes import as_codebook, move_nearest_two

        (moved, run), ratio = as_codebook(self.vectors), (1 - window) / (1 + window)
        for rows, rates in self._steps():
            move_nearest_two(
                self.x, self.y, rows, rates, ratio, epsilon, self.classes, codebook=moved, run=run
            )
        return moved.T[: self.classes.size].copy()

    def _steps(self) -> Iterator[tuple[Ints, Floats]]:
        """Blocks of the rows, with their falling rates."""
        total = self.order.size
        with progress(total, "Steps", "step") as bar:
            for block in blocks(total, _BLOCK_CELLS // self.vectors.size):
                left = total - np.arange(block.start, block.stop)
                yield self.order[block], self.alpha * left / total
                bar.update(left.size)
