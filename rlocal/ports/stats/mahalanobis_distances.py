"""``mahalanobis``, as R's stats package has it, and as a metric."""

from typing import Any, get_overloads, overload

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.interface import call_form, with_forms
from rlocal._support.messages import counted
from rlocal.distances import whitening
from rlocal.frames.columns.tables import as_table, has_names, unknown_column
from rlocal.frames.columns.vectors import as_numbers, check_finite, complete_numbers

_SINGULAR = 1e-14  # the least eigenvalue of the correlations, over the greatest


@overload
def mahalanobis(cov: Any) -> whitening.Mahalanobis:
    return whitening.mahalanobis(cov)


@overload
def mahalanobis(
    x: Any, center: Any, cov: Any = None, inverted: bool = False
) -> pd.Series | Floats | float:
    if cov is None:
        raise ValueError(
            "mahalanobis needs its matrix. Call mahalanobis(x, center, cov) for distances, or pass "
            "metric=rl.mahalanobis(cov) to a model."
        )
    matrix = whitening.mahalanobis(cov)
    is_point = np.ndim(x) <= 1 and (isinstance(x, pd.Series) or not has_names(x))
    table = as_table("x", pd.DataFrame([x]) if is_point else x)
    labels = [str(label) for label in table.columns]
    is_named = (isinstance(x, pd.Series) or has_names(x)) and not _is_numbered(labels)
    if len(labels) != matrix.sds.size:
        raise ValueError(
            f"x has {counted(len(labels), 'variable')}, but cov has {matrix.sds.size}. Give a row "
            "of x for each point, and a column for each variable of cov."
        )
    deviations = np.array([as_numbers(str(name), column) for name, column in table.items()])
    check_finite("x", deviations.ravel())
    deviations -= _centre(center, labels, is_named)[:, None]
    if is_named and matrix.names is not None:
        deviations = deviations[_positions("x", list(matrix.names), labels)]
    if checks.flag("inverted", inverted):
        deviations *= matrix.sds[:, None]
        squares = np.einsum("ij,ij->j", deviations, matrix.correlations @ deviations)
    else:
        whitened = _whitener(matrix) @ deviations
        squares = np.einsum("ij,ij->j", whitened, whitened)
    if is_point:
        return float(squares[0])
    return pd.Series(squares, table.index) if has_names(x) else squares


@with_forms
def mahalanobis(*args: Any, **kwargs: Any) -> Any:
    r"""Squared distances from a centre, like R's ``mahalanobis``, or a metric for `knn`.

    .. math:: D^2 = (x - \mu)^\top S^{-1} (x - \mu)

    ``mahalanobis(x, center, cov, inverted=False)`` gives D² for each row of `x`.

    ``mahalanobis(cov)`` gives the metric D between rows. The matrix is in the predictors' own
    units, so ``scale`` does not apply. It is held in every fold and resample, whereas
    ``metric="mahalanobis"`` takes the covariance of the training rows.

    Parameters
    ----------
    x : DataFrame, matrix or vector
        A row for each point. As in R, a vector is one point. A missing value gives NaN.
    center : number, sequence, Series or False
        The mean of each variable, or one for all. A Series is matched to the columns by name.
    cov : array or DataFrame
        Symmetric and positive definite. An array is in the order of the columns or the formula. A
        DataFrame is matched by name, and for a metric may have other variables too.
    inverted : bool
        Whether `cov` is already the inverse of S. It may then be singular.

    Returns
    -------
    Series, ndarray, float or Mahalanobis
        D² for a DataFrame, a matrix or one point; or what to pass as ``metric=``.

    References
    ----------
    - Mahalanobis, P. C. (1936). On the generalised distance in statistics. Proceedings of the
      National Institute of Sciences of India 2(1), 49-55.

    Examples
    --------
    >>> iris = rl.data("iris")
    >>> x = iris.iloc[:, :4]
    >>> rl.mahalanobis(x, x.mean(), x.cov()).head(3).round(3).tolist()
    [2.134, 2.849, 2.081]
    >>> within = iris.groupby("Species", observed=True).cov().groupby(level=1).mean()
    >>> round(rl.knn("Species ~ .", iris, 5, metric=rl.mahalanobis(within)).error, 3)
    0.027
    """
    as_metric, of_points = get_overloads(mahalanobis)
    form = as_metric if len(args) + len(kwargs) <= 1 else of_points
    return call_form("mahalanobis", form, args, kwargs)


def _is_numbered(labels: list[str]) -> bool:
    return labels == [str(position) for position in range(len(labels))]


def _positions(argument: str, wanted: list[str], labels: list[str]) -> list[int]:
    """Where each of `wanted` stands among the `labels` of an argument."""
    if absent := [name for name in wanted if name not in labels]:
        raise unknown_column(argument, absent[0], labels)
    return [labels.index(name) for name in wanted]


def _centre(center: Any, labels: list[str], is_named: bool) -> Floats:
    values = complete_numbers("center", center)  # R's FALSE, for no centring, is 0
    if is_named and isinstance(center, pd.Series):
        names = [str(name) for name in center.index]
        if not _is_numbered(names):
            return values[_positions("center", labels, names)]
    if values.size not in (1, len(labels)):
        raise ValueError(
            f"center has {counted(values.size, 'value')}, but x has {len(labels)} variables. Give "
            "one for each, or one for all."
        )
    return values


def _whitener(matrix: whitening.Mahalanobis) -> Floats:
    """W, for which W'W is the inverse of the covariance."""
    variances, axes = np.linalg.eigh(matrix.correlations)
    if variances[0] <= _SINGULAR * variances[-1]:
        raise ValueError(
            "cov is singular, so it has no inverse. Leave out a variable that the others "
            "determine, or pass np.linalg.pinv(cov) with inverted=True."
        )
    return (axes / np.sqrt(variances)).T / matrix.sds
