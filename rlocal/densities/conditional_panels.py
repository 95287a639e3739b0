"""Conditional distribution functions at very many points, in about linear time.

With a Gaussian kernel, F(y | x) is a polynomial in y to 1e-7 across a panel of four bandwidths. Its
values at the panel's nodes are kernel regressions, which take linear time. Points in sparse panels
are left as NaN, to be summed directly.
"""

from collections.abc import Iterator

import numpy as np
from numpy.polynomial import chebyshev

from rlocal._engine.kernel_sums.unique_points import Request
from rlocal._support.arrays import Floats
from rlocal._support.progress import progress
from rlocal.densities.conditional_density import ConditionalDensity

FEWEST_PAIRS = 100_000_000
_FEWEST_IN_PANEL = 100
_HALF_WIDTH = 2  # bandwidths
_NODES = chebyshev.chebpts2(16)
_TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(_NODES, _NODES.size - 1))
_BISECTIONS = 32


def suits_panels(estimate: ConditionalDensity, n_points: int) -> bool:
    """Whether there is one numeric response, few numeric regressors, and much to sum."""
    data = estimate.data
    has_one_number = data.n_responses == 1 and data.kernels[0].kind == "numeric"
    is_gaussian = data.bwtype == "fixed" and all(each.kernel.is_gaussian for each in data.numeric)
    is_large = n_points * len(data.unique) >= FEWEST_PAIRS
    return has_one_number and is_gaussian and len(data.numeric) <= 4 and is_large


def probabilities(estimate: ConditionalDensity, y: Floats, x: Floats) -> Floats:
    """F(y | x)."""
    found, radius = np.full(y.size, np.nan), _HALF_WIDTH * estimate.bandwidths[0]
    for centre in _crowded_centres(y, radius):
        at = np.flatnonzero(abs(y - centre) <= radius)
        coefficients = _TO_COEFFICIENTS @ _at_nodes(estimate, centre, x[at])
        found[at] = chebyshev.chebval((y[at] - centre) / radius, coefficients, tensor=False)
    return found


def quantiles(estimate: ConditionalDensity, x: Floats, wanted: Floats) -> Floats:
    """The inverse, for a row of probabilities at each x. The panels are tried in rising order."""
    y, radius = estimate.data.values[0], _HALF_WIDTH * estimate.bandwidths[0]
    found = np.full(wanted.shape, np.nan)
    pending = np.arange(len(x))
    for centre in _crowded_centres(y, radius):
        if pending.size < _FEWEST_IN_PANEL:
            break
        values, own = _at_nodes(estimate, centre, x[pending]), wanted[pending]
        is_above = values[-1, :, None] < own
        rows, columns = np.nonzero((values[0, :, None] < own) & ~is_above & (own > 0) & (own < 1))
        coefficients, t = _TO_COEFFICIENTS @ values[:, rows], np.zeros(rows.size)
        for step in 0.5 ** np.arange(1, _BISECTIONS):
            is_low = chebyshev.chebval(t, coefficients, tensor=False) < own[rows, columns]
            t += np.where(is_low, step, -step)
        found[pending[rows], columns] = centre + radius * t
        pending = pending[is_above.any(axis=1)]
    return found.clip(y.min(), y.max())


def _crowded_centres(y: Floats, radius: float) -> Iterator[float]:
    panels, counts = np.unique(np.round(y[np.isfinite(y)] / (2 * radius)), return_counts=True)
    centres = 2 * radius * panels[counts >= _FEWEST_IN_PANEL]
    with progress(centres.size, "Tabulating distributions", "panel") as bar:
        for centre in centres.tolist():
            yield centre
            bar.update()


def _at_nodes(estimate: ConditionalDensity, centre: float, x: Floats) -> Floats:
    """F at a panel's nodes, with a column for each x."""
    data, regressors = estimate.data, estimate.data.regressors
    z = (centre - data.values[0]) / estimate.bandwidths[0]
    areas = (estimate.joint.kernel.area_below(z + _HALF_WIDTH * node) for node in _NODES)
    means = np.array([np.bincount(regressors.point_of, each) for each in areas])
    request = Request.of_totals(regressors.unique, regressors.coordinates(x.T))
    return data.local_means(estimate.precisions, (means / regressors.unique.counts).T, request).T
