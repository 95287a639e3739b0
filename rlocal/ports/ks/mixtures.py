"""``rmvnorm.mixt`` and ``rnorm.mixt``, as R's ks has them."""

from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.interface import public
from rlocal._support.limits import check_size
from rlocal._support.messages import shown
from rlocal.bandwidths.sphering import matrix_power
from rlocal.frames.columns.vectors import as_matrix, as_weights, complete_numbers
from rlocal.ports.ks.arguments import stacked_matrices
from rlocal.ports.stats.variates import rnorm
from rlocal.random.sampling import sample
from rlocal.random.stream import drawing_from, stream_for


@public(refuses=("mixt_label",))
def rmvnorm_mixt(
    n: int = 100, mus: Any = (0, 0), Sigmas: Any = None, props: Any = 1, *, seed: int | None = None
) -> Floats:
    """Draw from a mixture of multivariate normals, like R's ``ks::rmvnorm.mixt``.

    Parameters
    ----------
    n : int
    mus : matrix
        The means, with a row for each component.
    Sigmas : matrices, optional
        The covariances, in a list or one below another. The default is the identity.
    props : sequence of float
        The components' probabilities.
    seed : int, optional

    Returns
    -------
    ndarray
        With a row for each draw.

    Examples
    --------
    >>> rl.rmvnorm_mixt(2, seed=1).round(2)
    array([[-0.84,  1.6 ],
           [-0.63,  0.18]])
    """
    n, means = checks.whole("n", n), as_matrix("mus", np.atleast_2d(mus))
    k, d = means.shape
    check_size(n * d, f"n={n} makes {{}} numbers", "Give a smaller n")
    shares = as_weights("props", props, k)
    if abs(shares.sum() - 1) > 1e-8:
        raise ValueError(f"props sums to {shares.sum():g}. Give probabilities that sum to 1.")
    names = [f"column {j}" for j in range(d)]
    covariances = stacked_matrices(
        "Sigmas", [np.eye(d)] * k if Sigmas is None else Sigmas, k, names
    )
    with drawing_from(stream_for(seed)):
        sizes = np.bincount(sample(k, n, True, shares), minlength=k) if k > 1 else [n]
        parts = [
            mean + rnorm(size * d).reshape(size, d) @ matrix_power(covariance, 0.5)
            for size, mean, covariance in zip(sizes, means, covariances, strict=True)
        ]
        return np.vstack(parts)[sample(n)]


@public(refuses=("mixt_label",))
def rnorm_mixt(
    n: int = 100, mus: Any = 0, sigmas: Any = 1, props: Any = 1, *, seed: int | None = None
) -> Floats:
    """Draw from a mixture of normals, like R's ``ks::rnorm.mixt``.

    The arguments are those of `rmvnorm_mixt`, but `sigmas` are standard deviations.

    Examples
    --------
    >>> rl.rnorm_mixt(4, [0, 10], [1, 2], [0.3, 0.7], seed=1).shape
    (4,)
    """
    means, sds = complete_numbers("mus", mus), complete_numbers("sigmas", sigmas)
    if sds.size != means.size or not (sds > 0).all():
        raise ValueError(
            f"sigmas={shown(sigmas)} cannot be used. Give a positive sd for each mean."
        )
    return rmvnorm_mixt(n, means[:, None], sds[:, None] ** 2, props, seed=seed)[:, 0]
