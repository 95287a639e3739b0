"""Reading a least-squares fit of rlocal's or of statsmodels', with its clusters."""

from typing import Any

from rlocal._support.messages import UnsupportedError, shown
from rlocal.frames.clusters import Clusters
from rlocal.ports.boot.sampling import clusters_of_fit
from rlocal.regression.linear import LinearFit
from rlocal.regression.linear_arrays import LinearArrays
from rlocal.resampling import statsmodels_fits


def read_fit(fit: Any, cluster: Any) -> tuple[LinearArrays, Clusters | None]:
    """Its arrays, and the clusters that are given or that it declares."""
    if isinstance(fit, LinearFit):
        arrays = _of_least_squares(fit.arrays)
        return arrays, None if cluster is None else clusters_of_fit(fit, cluster)
    if not statsmodels_fits.is_statsmodels_fit(fit):
        raise TypeError(
            f"fit={shown(fit)} is not a linear model. Give the result of lm(), or a statsmodels "
            "OLS or WLS fit. For a kernel regression, use npsigtest()."
        )
    model = statsmodels_fits.as_linear_model(fit)
    arrays = _of_least_squares(None if model is None else model.arrays)
    if cluster is None:
        cluster = statsmodels_fits.declared_clusters(fit)
    if cluster is not None:
        return arrays, clusters_of_fit(fit, cluster)
    try:
        statsmodels_fits.check_refittable(fit)
    except UnsupportedError:
        raise UnsupportedError(
            f"A fit with cov_type={fit.cov_type!r} says that its rows are dependent, but not in "
            "one set of clusters. Give cluster=, or for a time series use boot() with block=."
        ) from None
    return arrays, None


def _of_least_squares(arrays: LinearArrays | None) -> LinearArrays:
    if arrays is None or arrays.family is not None:
        raise UnsupportedError(
            "The wild bootstrap is for least squares, and this fit is a GLM or another model. Give "
            "the result of lm(), or use boot(fit, cluster=...).confint()."
        )
    return arrays
