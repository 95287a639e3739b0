r"""Fitting a generalised linear model, for many sets of case weights at once.

Notes
-----
With the link :math:`g`, the variance function :math:`V` and the prior weights :math:`p_i`, each
step is a least-squares fit of

.. math:: z_i = g(\mu_i) + (y_i - \mu_i) g'(\mu_i), \qquad w_i = p_i / (g'(\mu_i)^2 V(\mu_i)),

at the last step's means :math:`\mu`, until the deviance stops changing. A step that gives means
which the family cannot have is halved.

References
----------
- McCullagh, P. and Nelder, J. A. (1989). Generalized Linear Models, 2nd edition. Chapman and Hall.
"""

from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Array, Bools, Floats, Ints
from rlocal._support.messages import SampleError
from rlocal.regression.families import GAUSSIAN, Binomial, Family, Poisson
from rlocal.regression.linear_arrays import LinearArrays

_MOST_HALVINGS = 30


class Convergence(NamedTuple):
    """When to stop. The last digits of the coefficients depend on it."""

    epsilon: float = 1e-8
    maxit: int = 25


class Reweighted(NamedTuple):
    """Fits, with a row for each in every array.

    Attributes
    ----------
    coefficients, is_free
        As `LeastSquares.of_weights` gives them. They are NaN if no possible means were found.
    weights
        Those of the last step, on which the standard errors rest.
    is_separated
        Whether the deviance converged while the linear predictor kept growing.
    was_halved
        Whether the last step was, as at the edge of the possible means.
    began_badly
        Whether the first step was, or the family's own start was outside the link's range.
    """

    coefficients: Floats
    is_free: Bools
    weights: Floats
    iterations: Ints
    converged: Bools
    is_separated: Bools
    was_halved: Bools
    began_badly: Bools


@np.errstate(all="ignore")
def reweighted(
    arrays: LinearArrays,
    prior: Floats,
    convergence: Convergence = Convergence(),  # noqa: B008
    start: Floats | None = None,
) -> Reweighted:
    """Fit for each row of `prior` weights. `start` is a linear predictor to begin from."""
    family, solver, y = arrays.family or GAUSSIAN, arrays.solver, arrays.y
    count, p = len(prior), solver.x.shape[1]
    fits = Reweighted(
        np.full((count, p), np.nan),
        np.zeros((count, p), bool),
        np.empty(prior.shape),
        np.zeros(count, np.int64),
        *np.zeros((4, count), bool),
    )

    def evaluated(linear: Floats, prior: Floats) -> tuple[Floats, Floats]:
        means = family.link.inverse(linear)
        deviances = np.where(family.allows_mean(means), family.deviances(y, means), np.nan)
        return means, np.where(prior > 0, prior * deviances, 0).sum(axis=1)

    if start is None:
        start = family.link.of(family.start(y, arrays.weights))
        if not (is_finite := np.isfinite(start)).all():
            overall = family.link.of(np.array([np.average(y, weights=arrays.weights)]))
            start, fits.began_badly[:] = np.where(is_finite, start, overall), True
    linear = np.broadcast_to(start, prior.shape)
    means, deviance = evaluated(linear, prior)
    active: Array = np.arange(count)
    for iteration in range(1, convergence.maxit + 1):
        slope = family.link.slope(linear)
        weights = np.where(prior > 0, prior * slope**2 / family.variance(means), 0)
        z = np.where(weights > 0, linear - arrays.offset + (y - means) / slope, 0)
        coefficients, fits.is_free[active] = solver.of_weights(weights, z)
        last_linear, last_deviance = linear, deviance
        linear = coefficients @ solver.x.T + arrays.offset
        means, deviance = evaluated(linear, prior)
        fits.was_halved[active] = ~np.isfinite(deviance)
        if iteration == 1:
            fits.began_badly[:] |= fits.was_halved
        for _ in range(_MOST_HALVINGS):
            if not (at := np.flatnonzero(~np.isfinite(deviance))).size:
                break
            # The start has no coefficients, so they stay missing until a whole step is possible.
            coefficients[at] = (coefficients[at] + fits.coefficients[active[at]]) / 2
            linear[at] = (linear[at] + last_linear[at]) / 2
            means[at], deviance[at] = evaluated(linear[at], prior[at])
        coefficients[~np.isfinite(deviance)] = np.nan
        fits.coefficients[active], fits.weights[active] = coefficients, weights
        fits.iterations[active] = iteration
        goes_on = abs(deviance - last_deviance) >= convergence.epsilon * (abs(deviance) + 0.1)
        fits.converged[active] = ~goes_on
        if isinstance(family, Binomial | Poisson):
            fits.is_separated[active] = (abs(linear - last_linear) * (prior > 0)).max(axis=1) > 0.1
        if not goes_on.all():
            active, prior, linear, means, deviance = (
                each[goes_on] for each in (active, prior, linear, means, deviance)
            )
        if not active.size:
            break
    return fits


def check_possible(coefficients: Floats, family: Family | None, subject: str) -> None:
    """Refuse a fit that found no possible means."""
    if family is not None and np.isnan(coefficients).any():
        raise SampleError(
            f"{subject} has means that the {family.title} family cannot have. Choose another "
            f"link, as in family='{family.name}(log)'."
        )
