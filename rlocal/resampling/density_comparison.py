r"""The permutation test that several groups have the same density.

Notes
-----
All groups are smoothed with one bandwidth h, so that under the null hypothesis their estimates
have the same bias. With sums over a grid, and the estimate :math:`\hat f` from all the rows,

.. math:: T = \sum (\hat f_1 - \hat f_2)^2 \quad \text{for two groups, and} \quad
          T = \sum_i n_i \sum (\hat f_i - \hat f)^2 \quad \text{for more.}

A replicate deals the rows out at random to groups of the same sizes. The p-value is the proportion
of the replicates that reach T.

The root of a Gaussian estimate has a variance of about :math:`1 / (8 \sqrt\pi n h)`, whatever the
density. The reference band for two groups is centred on the mean of their roots, and is two
standard errors of their difference wide. The curves leave it where they differ by more than that.

References
----------
- Bowman, A. W. and Azzalini, A. (1997). Applied Smoothing Techniques for Data Analysis. Oxford
  University Press. Section 6.2.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from rlocal._support.arrays import Floats, Ints
from rlocal._support.progress import progress
from rlocal.densities.kernel_density import KernelDensity
from rlocal.random.stream import Stream

# The estimate on the grid, from the rows at some positions.
Estimator: TypeAlias = Callable[[Ints], Floats]

_MOST_KERNEL_CELLS = 2**23
_REACH = 4  # bandwidths


def common_bandwidth(samples: Sequence[Floats]) -> float:
    """The geometric mean of the bandwidths that would be best for normal samples."""
    each = [x.std(ddof=1) * (4 / (3 * x.size)) ** 0.2 for x in samples]
    return math.exp(np.log(each).mean())


def covering_grid(x: Floats, h: float) -> Floats:
    """The points near the data, of a lattice whose step is half a bandwidth."""
    cells = np.unique(np.round((x - x.min()) / (h / 2)))
    return x.min() + np.unique(cells[:, None] + np.arange(-2 * _REACH, 2 * _REACH + 1)) * (h / 2)


def gaussian_kernels(x: Floats, grid: Floats, h: float) -> Floats:
    """A row for each observation, with its kernel on the grid."""
    return np.exp(-0.5 * ((x[:, None] - grid) / h) ** 2) / (h * math.sqrt(2 * math.pi))


def exact_estimator(x: Floats, grid: Floats, h: float) -> Estimator:
    """Gaussian estimates. The kernels of all the rows are kept, unless they are very many."""
    if x.size * grid.size > _MOST_KERNEL_CELLS:
        points = grid[:, None]
        return lambda rows: np.exp(KernelDensity.of_numbers([x[rows]], [h]).log_density(points))
    kernels = gaussian_kernels(x, grid, h)
    return lambda rows: np.bincount(rows, minlength=x.size) @ kernels / rows.size


def dealt(sizes: Sequence[int], stream: Stream) -> Iterator[Ints]:
    """The rows of each group in turn, drawn from those that are left."""
    left = np.arange(sum(sizes))
    for size in sizes:
        drawn = stream.distinct_indices(left.size, size)
        yield left[drawn]
        left = np.delete(left, drawn)


def permutation_test(
    estimator: Estimator, groups: Sequence[Ints], count: int, stream: Stream
) -> tuple[float, Floats]:
    """The statistic of the `groups` of rows, and `count` replicates of it."""
    sizes = [rows.size for rows in groups]
    pooled = estimator(np.arange(sum(sizes))) if len(sizes) > 2 else None

    def statistic(curves: list[Floats]) -> float:
        if pooled is None:
            return float(np.square(curves[0] - curves[1]).sum())
        return float(sizes @ np.square(curves - pooled).sum(axis=1))

    replicates = np.empty(count)
    with progress(count, "Permuting", "replicate") as bar:
        for r in range(count):
            replicates[r] = statistic([*map(estimator, dealt(sizes, stream))])
            bar.update()
    return statistic([*map(estimator, groups)]), replicates


def reference_band(curves: Floats, sizes: Ints, h: float) -> Floats:
    """Its lower and upper edge, for two groups."""
    centre = np.sqrt(curves).mean(axis=0)
    se = math.sqrt((1 / sizes).sum() / (8 * math.sqrt(math.pi) * h))
    return np.square([np.maximum(centre - se, 0), centre + se])
