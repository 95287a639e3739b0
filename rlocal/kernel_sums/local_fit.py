"""Local constant and local linear fits, solved from kernel-weighted moments."""

from functools import cache
from typing import NamedTuple

import numpy as np

from rlocal._support.arrays import Bools, Floats, Ints
from rlocal.kernel_sums.sites import Moments

# A slope is shrunk to zero where its regressor's local variance is below the first share of the
# squared distance to the query, or where other regressors leave less than the second share of
# that variance unexplained. Moments about the nearest row are accurate down to there.
_NO_SPREAD, _COLLINEAR = 1e-100, 1e-13
LINEAR_CUTOFF = 260.0  # the weights down to _NO_SPREAD can decide a slope
_LOST_IN_NP = 1e-13  # np takes moments about the query, and loses a variance below this share
# exp(-708) is where weights underflow, about 38 bandwidths from the nearest data.
UNDERFLOW = -708.0


class LocalFit(NamedTuple):
    """A weighted least-squares fit at each query.

    The forms have an intercept and a slope for each feature, measured from the moments' origins.

    Attributes
    ----------
    influence : ndarray
        The form that, times a row's weight, is that row's share in the fit.
    residual : ndarray
        The form of a row's residual from the local line.
    leverage : ndarray
        `influence` at the query.
    singular, delicate : ndarray of bool
        Where a slope had to be shrunk; and where it was, or np would lose it to rounding.
    """

    mean: Floats
    influence: Floats
    residual: Floats
    leverage: Floats
    singular: Bools
    delicate: Bools


@cache
def regression_pairs(n_slopes: int) -> Ints:
    """The moments that a fit needs, if the features are its regressors and then the response."""
    return np.array([(a, b) for a in range(n_slopes + 1) for b in range(a, n_slopes + 2)])


def solve(moments: Moments, at: Floats, no_slopes: Bools | bool = False) -> LocalFit:
    """Fit the last feature on the others, and evaluate where those equal the rows of `at`."""
    n, p = at.shape
    total = moments.sums[:, 0]
    means = moments.sums[:, 1 : p + 2] / total[:, None]
    offsets = at - moments.origins[:, :p] - means[:, :p]
    # The covariances of the regressors with themselves and the response, then the offsets.
    system = np.zeros((p, p + 2, n))
    for column, (a, b) in enumerate(regression_pairs(p)[p + 2 :] - 1, start=p + 2):
        system[a, b] = moments.sums[:, column] / total - means[:, a] * means[:, b]
    system[:, p + 1] = offsets.T
    is_lost = np.diagonal(system[:, :p]) < _LOST_IN_NP * offsets**2
    (slopes, tilts), singular = _eliminate(system, no_slopes)

    influence, residual = np.zeros((n, p + 2)), np.ones((n, p + 2))
    influence[:, 0], influence[:, 1:-1] = 1 - _rowwise(tilts, means[:, :p]), tilts
    residual[:, 0], residual[:, 1:-1] = _rowwise(slopes, means[:, :p]) - means[:, p], -slopes
    return LocalFit(
        mean=moments.origins[:, p] + (means[:, p] + _rowwise(slopes, offsets)),
        influence=influence / total[:, None],
        residual=residual,
        leverage=(1 + _rowwise(tilts, offsets)) / total,
        singular=singular,
        delicate=singular | is_lost.any(axis=1),
    )


def _rowwise(a: Floats, b: Floats) -> Floats:
    return np.einsum("ij,ij->i", a, b)


def _eliminate(system: Floats, no_slopes: Bools | bool) -> tuple[Floats, Bools]:
    """Solve all queries' symmetric systems at once, for both right-hand sides.

    A pivot v with floor t is inverted as v / (v² + t²), which is 1/v to 1e-8 above 10,000 t and
    fades to zero below t.
    """
    p, _, n = system.shape
    floors = [
        (_NO_SPREAD * system[a, p + 1] ** 2 + _COLLINEAR * abs(system[a, a])) for a in range(p)
    ]
    inverses, singular = np.zeros((p, n)), np.zeros(n, bool)
    for a in range(p):
        floor = np.where((floors[a] > 1e-300) & np.logical_not(no_slopes), floors[a], np.inf)
        multiple = np.maximum(system[a, a], 0) / floor
        inverses[a] = multiple / (multiple**2 + 1) / floor
        singular |= multiple < 100
        for b in range(a + 1, p):
            system[b, b:] -= system[a, b] * inverses[a] * system[a, b:]
    solutions = np.empty((p, 2, n))
    for a in reversed(range(p)):
        known = np.einsum("bn,bsn->sn", system[a, a + 1 : p], solutions[a + 1 :])
        solutions[a] = (system[a, p:] - known) * inverses[a]
    return solutions.transpose(1, 2, 0), singular
