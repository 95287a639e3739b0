"""What in one variable's values would bias a kernel estimate: rounding, edges and fine detail."""

import numpy as np

from rlocal._engine.duplicates import distinct_rows
from rlocal._support.arrays import Floats
from rlocal.densities.band_sums import ratio
from rlocal.densities.reflection import Bounds

_ROWS_AT_AN_EDGE = 7  # within a bandwidth of the last; a normal tail has about 2
_FRACTIONS = 4.0 ** -np.arange(1, 5)
_STEEPEST = 1.5  # the density at a bound, over its mean within two bandwidths
_LOST_FREQUENCIES = 1.5, 6  # over the bandwidth; the band's kernel keeps under 70% of them
_RIPPLE_CHANCE = 0.01
_STEP_BINS, _MOST_SUSPECTS = 32, 16
_WORST_DEVIANCE = 48
_STEP_MARGINS = {3: 12, 5: 6}  # of deviance, over a polynomial of each degree


def unrounded(x: Floats, step: float, bounds: Bounds) -> Floats:
    """Each value's rows, spread evenly over the part of its step that is within the bounds."""
    if not step:
        return x
    groups, _ = distinct_rows([x], sort=True)
    counts = np.bincount(groups)
    # Shuffled, or rows that are tied in two variables would lie on a diagonal.
    shuffle = np.random.default_rng(groups[:1000]).permutation(x.size)
    order = shuffle[groups[shuffle].argsort(kind="stable")]
    ranks = np.empty(x.size)
    ranks[order] = np.arange(x.size) - np.repeat(counts.cumsum() - counts, counts)
    low, high = np.clip([x - step / 2, x + step / 2], *bounds)
    return low + (high - low) * (ranks + 0.5) / counts[groups]


def support_of(x: Floats, bandwidth: float, bounds: Bounds) -> Bounds:
    """The bounds, or the last value where the data are dense and then stop well short of them."""
    ends = []
    for last, bound in zip((x.min(), x.max()), bounds, strict=True):
        n_near = np.count_nonzero(abs(x - last) < bandwidth) - 1
        is_edge = n_near * min(abs(bound - last) / bandwidth, 1) >= _ROWS_AT_AN_EDGE
        ends.append(float(last) if is_edge else bound)
    return Bounds(*ends)


def has_pole(x: Floats, bandwidth: float, support: Bounds) -> bool:
    """Whether the values crowd against an end of the support, as if the density had no limit."""
    from scipy.special import bdtrc

    for end in filter(np.isfinite, support):
        distances = abs(x - end) / (2 * bandwidth)
        near = np.sort(distances[distances < 1])[1:]  # the first may be the end itself
        counts = near.searchsorted(_FRACTIONS)
        if near.size and bdtrc(counts - 1, near.size, _STEEPEST * _FRACTIONS).min() < 0.005:
            return True
    return False


def has_ripple(
    x: Floats, weights: Floats, variances: Floats, bandwidth: float, support: Bounds
) -> bool:
    """Whether the periodogram has a peak at a frequency that the kernel would smooth away.

    A row of narrow peaks shows there long before any one of them stands out. Without one, each
    ordinate is exponential, with the sum of the `variances` of the `weights` as its mean.
    """
    room = np.minimum(x - support.lower, support.upper - x) / (4 * bandwidth)
    taper = np.sin(np.pi / 2 * room.clip(0, 1)) ** 2  # an edge has every frequency
    order = x.argsort()
    below = weights[order].cumsum()
    low, high = x[order[below.searchsorted(np.array([0.1, 0.9]) * below[-1])]]
    # Values are wrapped round a circle, so that outliers cost nothing.
    size = int(np.clip(32 * (high - low) / bandwidth, 64, 2**16))
    nodes = np.rint((x - low) / bandwidth * 8) % size
    power = abs(np.fft.rfft(np.bincount(nodes.astype(np.int64), weights * taper, size))) ** 2
    frequencies = 16 * np.pi * np.fft.rfftfreq(size)
    power = power[slice(*frequencies.searchsorted(_LOST_FREQUENCIES))]
    return bool(power.max() > np.log(power.size / _RIPPLE_CHANCE) * (variances @ taper**2))


def has_step(x: Floats, weights: Floats, variances: Floats, probes: Floats, width: float) -> bool:
    """Whether, within `width` of a probe, a step fits the log density far better than a curve.

    `x` is sorted. The step may lie on a slope. Counts in bins are taken as quasi-Poisson.
    """
    edges = np.linspace(-1, 1, _STEP_BINS + 1)
    u = (edges[1:] + edges[:-1]) / 2
    ends = x.searchsorted(probes[:, None] + width * edges)
    masses, spreads = (np.diff(np.append(0, each.cumsum())[ends]) for each in (weights, variances))
    counts = masses * ratio(masses.sum(axis=1), spreads.sum(axis=1))[:, None]
    contrast = np.sign(u) - u * abs(u).sum() / (u @ u)  # which a straight line cancels
    scores = abs(counts @ contrast) / np.sqrt(counts @ contrast**2 + 1)
    suspects = scores.argsort()[-_MOST_SUSPECTS:]
    counts = counts[suspects[scores[suspects] > 3]]
    if not len(counts):
        return False
    of_step = _deviances(counts, np.column_stack([np.vander(u, 2), np.sign(u)]))
    is_step = of_step < _WORST_DEVIANCE  # two humps, say, suit no model
    for degree, margin in _STEP_MARGINS.items():
        is_step &= _deviances(counts, np.vander(u, degree + 1)) > of_step + margin
    return bool(is_step.any())


def _deviances(counts: Floats, design: Floats) -> Floats:
    """Those of a Poisson regression of each row of `counts`, by reweighted squares."""
    logs, ridge = np.log(counts + 0.5), 1e-6 * np.eye(design.shape[1])
    for _ in range(8):
        means = np.exp(logs)
        information = design.T * means[:, None] @ design + ridge
        totals = (means * logs + counts - means) @ design
        logs = (np.linalg.solve(information, totals[:, :, None])[:, :, 0] @ design.T).clip(-50, 50)
    excess = counts * (np.log(counts.clip(min=1e-300)) - logs) - counts + np.exp(logs)
    return 2 * excess.sum(axis=1)
