r"""Confidence intervals for a GLM's coefficients, from the profile likelihood.

Notes
-----
Hold one coefficient at :math:`b`, fit the others, and call the deviance :math:`D(b)`. Then

.. math:: z(b) = \operatorname{sign}(b - \hat\beta) \sqrt{(D(b) - D(\hat\beta)) / \hat\phi}

is nearly standard normal at the true :math:`b`. The limits are where it reaches the normal
quantiles. It is computed at a few steps on each side, and interpolated.

References
----------
- Venables, W. N. and Ripley, B. D. (2002). Modern Applied Statistics with S, 4th edition. Springer.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.regression.linear import LinearFit
from rlocal.regression.reweighting import reweighted

_STEPS_EXPECTED = 5
_MOST_STEPS = 9


def profile_limits(fit: LinearFit, column: int, level: float) -> Floats:
    """Those for a column of the model matrix. One that the profile does not reach is NaN."""
    from scipy import special

    estimate, se = fit.coefficients.iloc[column], fit.standard_errors[column]
    if not se > 0:
        return np.array([estimate, estimate]) + se
    outer = 1 - (1 - level) / 8
    is_estimated = fit.family.estimates_dispersion
    reach = special.stdtrit(fit.df_residual, outer) if is_estimated else special.ndtri(outer)
    step = reach / _STEPS_EXPECTED * se
    below, above = (list(_profile(fit, column, side * step, reach)) for side in (-1, 1))
    places, z = np.transpose([*below[::-1], (0, 0), *above])
    grid = np.linspace(places[0], places[-1], 3 * places.size)
    curve = _spline(places, z, grid)
    order = curve.argsort()
    quantiles = special.ndtri([(1 - level) / 2, (1 + level) / 2])
    return estimate + np.interp(quantiles, curve[order], grid[order], np.nan, np.nan)


def _profile(
    fit: LinearFit, column: int, step: float, reach: float
) -> Iterator[tuple[float, float]]:
    """Each distance from the estimate with its z, until that is beyond `reach`."""
    whole, estimate = fit.arrays, fit.coefficients.iloc[column]
    others = fit.kept & (np.arange(fit.kept.size) != column)
    x, names = whole.x[:, others], np.array(whole.names)[others].tolist()
    linear, least, dispersion = fit.linear_predictor, fit.deviance, fit.dispersion
    for distance in step * np.arange(1, _MOST_STEPS + 1):
        offset = whole.offset + (estimate + distance) * whole.x[:, column]
        held = replace(whole, x=x, names=names, offset=offset)
        (coefficients,) = reweighted(held, held.weights[None], fit.convergence, linear).coefficients
        linear = held.solver.x @ coefficients + offset
        means = held.means(coefficients)
        if not fit.family.allows_mean(means[held.weights > 0]).all():
            return
        z = np.sqrt(max(fit.deviance_at(means) - least, 0) / dispersion)
        yield distance, np.sign(step) * z
        if z >= reach:
            return


def _spline(x: Floats, y: Floats, at: Floats) -> Floats:
    """The cubic spline whose end pieces have the third derivatives of the outer four points."""
    from scipy.interpolate import BSpline

    if x.size < 4:
        return np.interp(at, x, y)
    x, at = x / np.ptp(x), at / np.ptp(x)
    knots = np.r_[[x[0]] * 3, x, [x[-1]] * 3]
    basis = BSpline(knots, np.eye(x.size + 2), 3)
    ends = [6 * np.polyfit(x[part], y[part], 3)[0] for part in (slice(4), slice(-4, None))]
    conditions = np.vstack([basis(x), basis([x[:2].mean(), x[-2:].mean()], nu=3)])
    return basis(at) @ np.linalg.solve(conditions, np.r_[y, ends])
