"""Exact kernel sums, by whichever route is quicker."""

import numpy as np

from rlocal._support.arrays import Floats, blocks, ranges
from rlocal.kernel_sums.direct import NEGLIGIBLE, direct_moments, sites_within
from rlocal.kernel_sums.series import series_moments
from rlocal.kernel_sums.sites import Moments, Request, Sites
from rlocal.kernels import LOG_ROOT_2_PI, Kernel

_FEWEST_PAIRS_FOR_SERIES = 500_000
_FEWEST_SITES_PER_BANDWIDTH = 10
_BLOCK_PAIRS = 2**16


def kernel_moments(
    sites: Sites, rates: Floats, request: Request, cutoff: float = NEGLIGIBLE
) -> Moments:
    """Weighted sums of products of features, at each query. The first pair must be (0, 0)."""
    n_queries = len(request.queries)
    is_large = n_queries >= 64 and n_queries * len(sites) >= _FEWEST_PAIRS_FOR_SERIES
    if is_large and list(sites.kinds) == ["numeric"] and rates[0] > 0:
        h = (2 * rates[0]) ** -0.5
        if sites_within(sites, h) >= _FEWEST_SITES_PER_BANDWIDTH:
            found, doubtful = series_moments(sites, h, request)
            if doubtful.any():
                again = direct_moments(sites, rates, request.only(np.flatnonzero(doubtful)), cutoff)
                for whole, part in zip(found, again, strict=True):
                    whole[doubtful] = part
            return found
    return direct_moments(sites, rates, request, cutoff)


def line_sites(x: Floats, weights: Floats | None) -> Sites:
    """The distinct values of one variable that carry weight. Without weights, each has 1/n."""
    if weights is None:
        values, counts = np.unique(x, return_counts=True)
        return Sites(values[None], counts / x.size, ["numeric"])
    values, positions = np.unique(x[weights > 0], return_inverse=True)
    return Sites(values[None], np.bincount(positions, weights[weights > 0]) * 1.0, ["numeric"])


def log_gaussian_density(sites: Sites, bw: float, points: Floats) -> Floats:
    """The log of a Gaussian kernel estimate, finite however far out the points are."""
    own = np.full(points.size, -1)
    request = Request(np.empty((0, len(sites))), np.zeros((1, 2), np.int64), points[:, None], own)
    found = kernel_moments(sites, np.array([0.5 / bw**2]), request)
    with np.errstate(divide="ignore"):
        return found.log_scales + np.log(found.sums[:, 0] / bw) - LOG_ROOT_2_PI


def exact_density(sites: Sites, kernel: Kernel, bw: float, points: Floats) -> Floats:
    """A kernel estimate in one variable, at finite points."""
    if kernel.is_gaussian:
        return np.exp(log_gaussian_density(sites, bw, points))
    x, reach = sites.columns[0], kernel.support * bw
    starts = np.searchsorted(x, points - reach)
    sizes = np.searchsorted(x, points + reach, side="right") - starts
    density = np.empty(points.size)
    for block in blocks(points.size, _BLOCK_PAIRS // max(sizes.max(initial=0), 1)):
        near = ranges(starts[block], sizes[block])
        point = np.repeat(np.arange(block.stop - block.start), sizes[block])
        terms = sites.counts[near] * kernel.density(points[block][point] - x[near], bw)
        density[block] = np.bincount(point, terms, block.stop - block.start)
    return density
