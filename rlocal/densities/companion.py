r"""The companion estimate, on which a density's band is centred, and its limits.

Notes
-----
The true density does not depend on the user's bandwidth, so neither does its band. The companion is
:math:`\tilde f(x) = \sum_i w_i K_x(X_i)`, with a product of `CorrectedKernel`s at Sheather and
Jones's bandwidths. It is treated as a Poisson count :math:`k = \tilde f / s` of events of size
:math:`s = w \int K_x^2`, so that the limits hold in the tails too (after Fay and Feuer):

.. math:: s \, \Gamma^{-1}(p; k) \quad \text{and} \quad s \, \Gamma^{-1}(1 - p; k + 1).

Here :math:`w` is 1 / n, or the mean weight near :math:`x`. With weights or clusters, :math:`s` is
multiplied by any excess of the sandwich variance over that of a Poisson process.

Three things in the data would bias the companion, and are looked for:

- **Rounding.** Tied values are spread evenly over the step to which they are rounded.
- **An edge.** Where the data stop abruptly, the last value serves as a bound.
- **Fine detail.** If halving the bandwidths changes the companion by more than chance, or the
  periodogram has a peak that the kernel would smooth away, they are halved.

There is no companion for the true density if the rounding is coarse, the detail is finer still, or
the data show a jump or a pole. A sample can always hide a peak that is too narrow for it, so the
band's label states the `resolution` that it assumes.

References
----------
Fay, M. P. and Feuer, E. J. (1997). Confidence intervals for directly standardized rates: a method
based on the gamma distribution. *Statistics in Medicine*, 16, 791-801.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from rlocal._support.arrays import Floats, Ints, blocks
from rlocal._support.messages import SampleError
from rlocal.bandwidths.sample_summary import SampleSummary
from rlocal.bandwidths.sheather_jones import SheatherJones
from rlocal.densities.band_sums import KernelMatrix, MergedSample, Sampling, product_of, ratio
from rlocal.densities.corrected_kernel import CorrectedKernel
from rlocal.densities.irregularities import has_pole, has_ripple, has_step, support_of, unrounded
from rlocal.densities.reflection import Bounds

_COARSEST_ROUNDING = 1.5  # bandwidths
_JUMP_WINDOW = 1.5  # bandwidths
_STEP_WINDOWS = 4, 8, 14  # bandwidths
_PROBES = 256
_CHANCE = 3.7  # standard errors, which noise exceeds at some probe in about 2% of samples
_CHANCE_OF_STEP = 4.5  # more, as neighbouring steps are nearly independent


@dataclass(frozen=True, eq=False)
class Companion:
    """A kernel for each numeric variable, and the rows that they are summed over."""

    kernels: Sequence[CorrectedKernel]
    sample: MergedSample

    @classmethod
    def of_truth(
        cls, points: Floats, rows: Ints, sampling: Sampling, bounds: Sequence[Bounds]
    ) -> "Companion | None":
        """From the `points` of a sample's `rows`, if they can show the true density."""
        steps = np.array([SampleSummary(x).spacing for x in points.T])
        points = np.column_stack(list(map(unrounded, points.T, steps, bounds)))
        try:
            bandwidths = _bandwidths(points)
        except SampleError:
            return None
        supports = list(map(support_of, points.T, bandwidths, bounds))
        sample = MergedSample.of(points, rows, sampling, bandwidths)
        companion = cls(list(map(CorrectedKernel, bandwidths, supports)), sample)
        if any(map(has_pole, points.T, bandwidths, supports)) or companion.has_step():
            return None
        # Values 1 apart may be counts, which have no density.
        narrowest = np.where(steps == 1, 1, steps / _COARSEST_ROUNDING)
        for _ in range(2):
            if (companion.bandwidths < narrowest).any() or companion.has_jump():
                break
            if not (companion.has_ripple() or companion.misses_detail()):
                return companion
            companion = companion.halved()
        return None

    @classmethod
    def of_smoothed(
        cls,
        points: Floats,
        rows: Ints,
        sampling: Sampling,
        bounds: Sequence[Bounds],
        bandwidths: Floats,
    ) -> "Companion":
        """The plain Gaussian estimate, which is unbiased for the density smoothed by its kernel."""
        kernels = [CorrectedKernel(h, b, 0) for h, b in zip(bandwidths, bounds, strict=True)]
        return cls(kernels, MergedSample.of(points, rows, sampling, bandwidths))

    @property
    def bandwidths(self) -> Floats:
        """One for each variable."""
        return np.array([kernel.bandwidth for kernel in self.kernels])

    @property
    def resolution(self) -> Floats:
        """For each variable, the width at half height of a normal peak that loses 7% of it."""
        return 3 * self.bandwidths

    def of_rows(self, points: Floats, rows: Ints) -> "Companion":
        """The same kernels, summed over other rows of the sample."""
        sample = MergedSample.of(points, rows, self.sample.sampling, self.bandwidths)
        return replace(self, sample=sample)

    def halved(self) -> "Companion":
        """The same at half the bandwidths."""
        return replace(self, kernels=[replace(k, bandwidth=k.bandwidth / 2) for k in self.kernels])

    def within_support(self, queries: Floats) -> Floats:
        """The nearest point of the support to each of some points."""
        return queries.clip(*np.array([kernel.support for kernel in self.kernels]).T)

    @cached_property
    def _probes(self) -> Floats:
        """Observations that are evenly spread through the mass."""
        below = self.sample.weights.cumsum()
        at = below.searchsorted(np.linspace(0, below[-1], _PROBES))
        return self.within_support(self.sample.points[np.unique(at)])

    def misses_detail(self) -> bool:
        """Whether the estimate at half the bandwidths differs anywhere by more than chance."""
        wide, narrow = product_of(self.kernels), product_of(self.halved().kernels)

        def difference(queries: Floats) -> Callable[[Floats], Floats]:
            first, second = wide(queries), narrow(queries)
            return lambda points: first(points) - second(points)

        return bool(
            (abs(self._scores(difference, self._probes, self.bandwidths[0])) > _CHANCE).any()
        )

    def has_ripple(self) -> bool:
        """Whether any variable has a periodic detail that is too fine for its kernel."""
        sample = self.sample
        variances = sample.squared_weights * self._design_effect
        return any(
            has_ripple(x, sample.weights, variances, kernel.bandwidth, kernel.support)
            for x, kernel in zip(sample.points.T, self.kernels, strict=True)
        )

    def has_step(self) -> bool:
        """Whether, for one variable, a jump shows over a wider stretch than `has_jump` sees."""
        if len(self.kernels) > 1:
            return False
        sample, (kernel,), probes = self.sample, self.kernels, self._probes[:, 0]
        variances = sample.squared_weights * self._design_effect
        room = np.minimum(probes - kernel.support.lower, kernel.support.upper - probes)
        return any(
            has_step(sample.points[:, 0], sample.weights, variances, probes[room > width], width)
            for width in kernel.bandwidth * np.array(_STEP_WINDOWS)
        )

    def has_jump(self) -> bool:
        """Whether, for one variable, local lines from the left and from the right fail to meet."""
        if len(self.kernels) > 1:
            return False
        width = _JUMP_WINDOW * self.bandwidths[0]
        room = abs(self._probes - np.array(self.kernels[0].support)).min(axis=1)
        probes = self._probes[room > 3.5 * width]
        scores = self._scores(partial(_step_kernel, width), probes, width)
        suspects = np.flatnonzero(abs(scores) > _CHANCE_OF_STEP)
        # A bend fades as the window narrows, and a jump does not.
        closer = self._scores(partial(_step_kernel, width / 2), probes[suspects], width)
        return bool((closer * np.sign(scores[suspects]) > 0.65 * _CHANCE_OF_STEP).any())

    def _scores(self, contrast: KernelMatrix, queries: Floats, width: float) -> Floats:
        sums = self.sample.sums(contrast, queries, width)
        return ratio(sums.estimate, np.sqrt(np.maximum(sums.variance, sums.squares)))

    @cached_property
    def _design_effect(self) -> float:
        """How much clusters inflate the variance on the whole, as few reach any one tail."""
        if self.sample.by_cluster is None or not self.sample.weights.size:
            return 1.0
        sums = self.sample.sums(product_of(self.kernels), self._probes, self.bandwidths[0])
        return max(float(sums.variance.sum() / sums.squares.sum()), 1.0)

    def limits(self, queries: Floats, tails: Floats) -> Floats:
        """Rows of the estimate, of a lower limit for each tail probability, and of an upper one."""
        inside = self.within_support(queries)
        sums = self.sample.sums(product_of(self.kernels), inside, self.bandwidths[0])
        roughness, peaks = np.array(
            list(map(_roughness_and_peak, self.kernels, inside.T))
        ).swapaxes(0, 1)
        inflation = np.maximum(ratio(sums.variance, sums.squares), self._design_effect)
        unseen = inflation * np.maximum(sums.row_weight, self.sample.sampling.usual_weight)
        if self.kernels[0].degree:
            size = inflation * sums.row_weight * roughness.prod(axis=0)
            unseen *= roughness.prod(axis=0)
        else:  # nothing says that the density is even under the kernel
            size = inflation * ratio(sums.squares, sums.estimate)
            unseen *= peaks.prod(axis=0)
        estimate = sums.estimate.clip(min=0)
        lower, upper = gamma_limits(estimate, size, unseen, tails[:, None])
        if self.kernels[0].degree and len(points := self.sample.points):
            # The support may end with the data, though too few rows are there to show it.
            lower[
                :, ((queries < points.min(axis=0)) | (queries > points.max(axis=0))).any(axis=1)
            ] = 0
        # Past an edge the density is taken to fall, and no row was seen on the way.
        sparseness = (abs(queries - inside).T * roughness).max(axis=0)
        past = np.flatnonzero(sparseness)
        estimate[past] = lower[:, past] = 0
        none_seen = np.outer(-np.log(tails), unseen[past] / sparseness[past])
        upper[:, past] = np.minimum(upper[:, past], none_seen)
        return np.vstack([estimate, lower, upper])


def gamma_limits(
    total: Floats, size: Floats, unseen: Floats, tail: Floats
) -> tuple[Floats, Floats]:
    """For a `total` of events of some `size`. The upper allows for one more, as yet `unseen`."""
    from scipy.special import gammainccinv, gammaincinv

    lower = size * gammaincinv(np.maximum(ratio(total, size), 1e-9), tail)
    lower[lower < 0.01 * size] = 0  # a sliver of one event does not rule out a density of 0
    larger = total + unseen
    mean_size = size * (total / larger) + unseen * (unseen / larger)
    return lower, mean_size * gammainccinv(larger / mean_size, tail)


def _step_kernel(width: float, queries: Floats) -> Callable[[Floats], Floats]:
    """Weights of opposite signs on the two sides of each query, which a straight line cancels."""

    def heights(points: Floats) -> Floats:
        u = ((points.T - queries) / width).clip(-30, 30)
        return (np.sign(u) - (2 / np.pi) ** 0.5 * u) * np.exp(-0.5 * u * u)

    return heights


def _roughness_and_peak(kernel: CorrectedKernel, x: Floats) -> Floats:
    distinct, places = np.unique(x, return_inverse=True)
    local = (kernel.at(distinct[block]) for block in blocks(distinct.size, 4096))
    return np.hstack([[each.roughness, each.coefficients[:, 0]] for each in local])[:, places]


def _bandwidths(points: Floats) -> Floats:
    """Sheather and Jones's. Correlated variables form a ridge, whose width is their residuals'."""
    n, d = points.shape
    if n < 2 * d + 3:
        raise SampleError("There are too few rows.")

    def chosen(x: Floats) -> float:
        return SheatherJones().choose(SampleSummary(np.ascontiguousarray(x))).bw

    bandwidths = np.array([chosen(x) for x in points.T])
    centred = (points - points.mean(axis=0)) / bandwidths
    for j in range(d if d > 1 else 0):
        others = np.delete(centred, j, axis=1)
        across = chosen(centred[:, j] - others @ np.linalg.lstsq(others, centred[:, j], None)[0])
        if across < 1e-6:
            raise SampleError("The variables are collinear.")
        bandwidths[j] *= min(across, 1)
    return bandwidths * n ** (1 / 5 - 1 / (d + 4))
