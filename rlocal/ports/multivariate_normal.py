"""``mvrnorm`` of MASS and ``rmvnorm`` of mvtnorm, which draw differently from the same seed."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.interface import public
from rlocal._support.limits import check_size
from rlocal._support.messages import counted, warn
from rlocal.frames.columns.vectors import as_matrix, complete_numbers
from rlocal.random.stream import stream_for

_ROUNDING = 2.0**-26


@public(refuses=("EISPACK",))
def mvrnorm(
    n: int = 1,
    mu: Any = None,
    Sigma: Any = None,
    tol: float = 1e-6,
    empirical: bool = False,
    *,
    seed: int | None = None,
) -> Any:
    """Draw multivariate normal rows, like ``mvrnorm`` in R's MASS.

    Parameters
    ----------
    n : int
        The number of draws.
    mu : sequence of float
        The means.
    Sigma : matrix
        The covariance. Only its lower triangle is read.
    tol : float
        How far below 0 an eigenvalue may be, as a proportion of the largest.
    empirical : bool
        Whether the sample itself is to have this mean and covariance.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    ndarray, or DataFrame if `mu` or `Sigma` has labels
        With a row for each draw. As in R, a single draw is a vector.

    Notes
    -----
    Each row is ``mu + V sqrt(L) z``, for the eigenvalues L and eigenvectors V of `Sigma`. The signs
    of V depend on the last digits of `Sigma`, and above about ten variables on the processor, in R
    too. Other signs give other draws from the same distribution. `rmvnorm` has no such dependence.

    References
    ----------
    Ripley, B. D. (1987). *Stochastic Simulation*. Wiley.

    Examples
    --------
    >>> rl.mvrnorm(2, [0, 10], [[1, 0.5], [0.5, 2]], seed=1)
    array([[ 0.3312858 ,  8.85541535],
           [-1.20797446, 10.79566486]])
    """
    if mu is None or Sigma is None:
        raise TypeError("mvrnorm() needs mu and Sigma. Give the means and the covariance matrix.")
    n, means, covariance, labels = _checked(n, "mu", mu, "Sigma", Sigma)
    values, vectors = _eigen("Sigma", covariance, checks.number("tol", tol, 0))
    if not _is_symmetric(covariance):
        warn("Sigma is not symmetric. As in R, only its lower triangle is used.")
    if checks.flag("empirical", empirical) and n <= means.size:
        raise ValueError(f"n={n} is too few for empirical=True. Draw more than {means.size} rows.")
    z = stream_for(seed).normals(n * means.size).reshape(means.size, n).T
    if empirical:
        z = z - z.mean(axis=0)
        z = z @ np.linalg.svd(z, full_matrices=False)[2].T
        z /= z.std(axis=0, ddof=1)
    draws = means + z @ (vectors * np.sqrt(values)).T
    if n == 1:
        return draws[0] if labels is None else pd.Series(draws[0], labels)
    return draws if labels is None else pd.DataFrame(draws, columns=labels)


@public(refuses=("checkSymmetry", "rnorm"))
def rmvnorm(
    n: int,
    mean: Any = None,
    sigma: Any = None,
    method: str = "eigen",
    pre0_9_9994: bool = False,
    *,
    seed: int | None = None,
) -> Any:
    """Draw multivariate normal rows, like ``rmvnorm`` in R's mvtnorm.

    Parameters
    ----------
    n : int
        The number of draws.
    mean : sequence of float, optional
        The default is zeros.
    sigma : matrix, optional
        The covariance. The default is the identity.
    method : {"eigen", "svd", "chol"}
        The root A of `sigma`: the symmetric one for the first two, or the pivoted Cholesky factor.
    pre0_9_9994 : bool
        Whether to draw the normals a column at a time, as early versions of mvtnorm did.
    seed : int, optional
        Draw as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    ndarray, or DataFrame if `mean` has labels
        With a row for each draw.

    Notes
    -----
    Each row is ``mean + z A``, for standard normals z, where A'A is `sigma`.

    References
    ----------
    Genz, A. and Bretz, F. (2009). *Computation of Multivariate Normal and t Probabilities*.
    Springer.

    Examples
    --------
    >>> rl.rmvnorm(2, [0, 10], [[1, 0.5], [0.5, 2]], seed=1)
    array([[-0.57378255, 10.12499459],
           [-0.48122178, 12.05511074]])
    """
    from scipy.linalg.lapack import dpstrf

    if mean is None and sigma is None:
        raise TypeError("rmvnorm() needs mean or sigma. Give at least one of them.")
    method = checks.option("method", method, ("eigen", "svd", "chol"))
    n, means, covariance, labels = _checked(n, "mean", mean, "sigma", sigma)
    if not _is_symmetric(covariance):
        raise ValueError("sigma is not symmetric. Give a covariance matrix.")
    values, vectors = _eigen("sigma", covariance, _ROUNDING)
    if method == "chol":
        factor, pivots, rank, _ = dpstrf(covariance)
        factor[rank:] = 0
        root = np.triu(factor)[:, pivots.argsort()]
    else:
        root = vectors * np.sqrt(values) @ vectors.T
    order: Any = "F" if checks.flag("pre0_9_9994", pre0_9_9994) else "C"
    draws = (
        means + stream_for(seed).normals(n * means.size).reshape(n, means.size, order=order) @ root
    )
    return pd.DataFrame(draws, columns=labels) if isinstance(mean, pd.Series | Mapping) else draws


def _checked(
    n: Any, mean_name: str, mean: Any, matrix_name: str, matrix: Any
) -> tuple[int, Floats, Floats, pd.Index | None]:
    """The number of draws, the means, the covariance and any labels."""
    mean = pd.Series(mean) if isinstance(mean, Mapping) else mean
    means = None if mean is None else complete_numbers(mean_name, mean)
    if matrix is None:
        matrix = np.eye(np.size(mean))
    covariance = as_matrix(matrix_name, [[matrix]] if checks.is_number(matrix) else matrix)
    means = np.zeros(len(covariance)) if means is None else means
    if covariance.shape != (means.size, means.size) or not means.size:
        raise ValueError(
            f"{matrix_name} has shape {covariance.shape}, and {mean_name} has "
            f"{counted(means.size, 'value')}. Give a row and a column for each mean."
        )
    labels = matrix.columns if isinstance(matrix, pd.DataFrame) else None
    if isinstance(mean, pd.Series):
        if labels is not None and set(labels) == set(mean.index) and not labels.equals(mean.index):
            raise ValueError(
                f"{mean_name} has the labels of {matrix_name} in another order. Pass "
                f"{mean_name}[{matrix_name}.columns]."
            )
        labels = mean.index
    n = checks.count("n", n)
    check_size(n * means.size, "The draws would hold {} numbers", "Draw fewer at a time")
    return n, means, covariance, labels


def _is_symmetric(matrix: Floats) -> bool:
    return bool(abs(matrix - matrix.T).max() <= _ROUNDING * abs(matrix).max())


def _eigen(name: str, covariance: Floats, tolerance: float) -> tuple[Floats, Floats]:
    """Falling eigenvalues and their vectors, by the LAPACK routine that gives R's signs."""
    from scipy.linalg import eigh

    values, vectors = eigh(covariance, lower=True, driver="evr")
    if values[0] < -tolerance * abs(values[-1]):
        raise ValueError(
            f"{name} has the eigenvalue {values[0]:.3g}, so no variables have this covariance. "
            "Give a positive semi-definite matrix."
        )
    return values[::-1].clip(min=0), vectors[:, ::-1]
