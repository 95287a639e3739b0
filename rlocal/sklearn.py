"""rlocal's models as scikit-learn estimators, for pipelines and grid searches.

Each takes the arguments of the function that it wraps, and keeps that function's result as
`model_`. A DataFrame keeps its factors.
"""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, DensityMixin, RegressorMixin
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from rlocal._support.arrays import Array, Floats
from rlocal.frames.columns.tables import as_table
from rlocal.frames.formula.frame import as_formula_and_data
from rlocal.ports.class_.nearest_neighbors import knn
from rlocal.ports.naivebayes.fitting import naive_bayes
from rlocal.ports.np.regression import npreg
from rlocal.ports.stats.densities import density

__all__ = [
    "KNNClassifier",
    "KNNRegressor",
    "KernelDensity",
    "KernelRegressor",
    "NaiveBayesClassifier",
]


def _unmasked(values: Any) -> Any:
    """Masked values as missing ones. scikit-learn would drop the mask and keep them."""
    if not isinstance(values, np.ma.MaskedArray):
        return values
    return pd.DataFrame(values).to_numpy().reshape(values.shape)


class _Wrapper(BaseEstimator):
    _function: ClassVar[Callable[..., Any]]

    def _table(self, X: Any, is_training: bool) -> pd.DataFrame:
        is_table = hasattr(X, "columns")
        checks = {"skip_check_array": True} if is_table else {"ensure_min_samples": 1 + is_training}
        table = as_table("X", validate_data(self, _unmasked(X), reset=is_training, **checks))
        # As scikit-learn has checked any names, the columns go by position from here on.
        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(table.shape[1])])
        return table.set_axis(list(names), axis=1)

    def _fit(self, table: pd.DataFrame, y: Any, **options: Any) -> Self:
        check_consistent_length(table, y)
        formula, data = as_formula_and_data("X", table, "y", y)
        self.model_ = type(self)._function(formula, data, **self.get_params(deep=False), **options)
        return self

    def _predict(self, X: Any, **options: Any) -> Any:
        check_is_fitted(self)
        return self.model_.predict(self._table(X, is_training=False), **options)

    def _response(self, y: Any, dtype: Any) -> Array:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        return check_array(
            column_or_1d(_unmasked(y), warn=True), ensure_2d=False, dtype=dtype, input_name="y"
        )


class _Regressor(RegressorMixin, _Wrapper):
    def fit(self, X: Any, y: Any) -> Self:
        """Fit to the rows of `X`."""
        return self._fit(self._table(X, is_training=True), self._response(y, float))

    def predict(self, X: Any) -> Floats:
        """The prediction for each row of `X`."""
        return self._predict(X).to_numpy(float, copy=True)


class _Classifier(ClassifierMixin, _Wrapper):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to the rows of `X`. `sample_weight` is the function's `weights`, by position."""
        table, y = self._table(X, is_training=True), self._response(y, None)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if sample_weight is not None:
            sample_weight = check_array(sample_weight, ensure_2d=False, input_name="sample_weight")
            check_consistent_length(table, column_or_1d(sample_weight))
        classes = pd.Categorical.from_codes(codes, self.classes_.tolist())
        return self._fit(table, classes, weights=sample_weight)

    def predict(self, X: Any) -> Array:
        """The class of each row of `X`."""
        codes = self._predict(X).cat.codes.to_numpy()
        if (codes < 0).any():
            raise ValueError(
                f"Row {codes.argmin()} of X cannot be classified, as it has a missing value or no "
                "neighbours. Impute first, or give k in place of radius."
            )
        return self.classes_[codes]

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, for each row of `X`."""
        probabilities = self._predict(X, type="prob").to_numpy(copy=True)
        # scikit-learn takes the prediction to be the first maximum, so a tie's winner gains a bit.
        leads = probabilities >= probabilities.max(axis=1, keepdims=True) - 1e-10
        if (tied := np.flatnonzero(leads.sum(axis=1) > 1)).size:
            winners = self.model_.predict(self._table(X, False).iloc[tied]).cat.codes.to_numpy()
            tied, winners = tied[leads[tied, winners]], winners[leads[tied, winners]]
            probabilities[tied, winners] = np.nextafter(probabilities[tied].max(axis=1), 1)
        return probabilities


class _Neighbours(_Wrapper):
    _function = knn

    def __init__(
        self,
        k: int | None = None,
        *,
        metric: Any = "auto",
        scale: bool = True,
        loss: Any = None,
        kernel: Any = "rectangular",
        radius: float | None = None,
        index: str = "auto",
        recall: float = 0.95,
    ) -> None:
        self.k, self.metric, self.scale, self.loss = k, metric, scale, loss
        self.kernel, self.radius, self.index, self.recall = kernel, radius, index, recall


class KNNClassifier(_Neighbours, _Classifier):
    """`rlocal.knn` for classes, like R's ``class::knn`` with scaling and a choice of k.

    Examples
    --------
    >>> KNNClassifier(k=1).fit([[0], [1], [5]], ["a", "a", "b"]).predict([[4]]).tolist()
    ['b']
    """

    def __init__(
        self,
        k: int | None = None,
        *,
        metric: Any = "auto",
        scale: bool = True,
        loss: Any = None,
        prior: Any = None,
        kernel: Any = "rectangular",
        radius: float | None = None,
        index: str = "auto",
        recall: float = 0.95,
    ) -> None:
        super().__init__(
            k, metric=metric, scale=scale, loss=loss, kernel=kernel, radius=radius, index=index,
            recall=recall,
        )  # fmt: skip
        self.prior = prior


class KNNRegressor(_Neighbours, _Regressor):
    """`rlocal.knn` for numbers, like R's ``FNN::knn.reg`` with scaling and a choice of k.

    Examples
    --------
    >>> KNNRegressor(k=2).fit([[0], [1], [5]], [2, 4, 9]).predict([[0]])
    array([3.])
    """


class KernelRegressor(_Regressor):
    """`rlocal.npreg`, which is R's ``np::npreg``.

    Examples
    --------
    >>> KernelRegressor([1], regtype="ll").fit([[0], [1], [3]], [0, 2, 6]).predict([[2]]).round(6)
    array([4.])
    """

    _function = npreg

    def __init__(
        self,
        bws: Any = None,
        *,
        regtype: str = "lc",
        bwmethod: str = "cv.ls",
        ckertype: str = "gaussian",
        bwtype: str = "fixed",
        nmulti: int | None = None,
    ) -> None:
        self.bws, self.regtype, self.bwmethod = bws, regtype, bwmethod
        self.ckertype, self.bwtype, self.nmulti = ckertype, bwtype, nmulti


class NaiveBayesClassifier(_Classifier):
    """`rlocal.naive_bayes`, which is R's ``naivebayes::naive_bayes``.

    Examples
    --------
    >>> NaiveBayesClassifier().fit([[0], [1], [5], [7]], [0, 0, 1, 1]).predict([[4]])
    array([1])
    """

    _function = naive_bayes

    def __init__(
        self,
        prior: Any = None,
        *,
        laplace: float = 0,
        usekernel: bool = False,
        usepoisson: bool = False,
        loss: Any = None,
    ) -> None:
        self.prior, self.laplace, self.loss = prior, laplace, loss
        self.usekernel, self.usepoisson = usekernel, usepoisson


class KernelDensity(DensityMixin, _Wrapper):
    """`rlocal.density`, which is R's ``density`` for any number of variables.

    Examples
    --------
    >>> KernelDensity(bw=1).fit([[0], [0]]).score_samples([[0]]).round(4)
    array([-0.9189])
    """

    def __init__(
        self, bw: Any = "nrd0", *, adjust: float = 1, kernel: str = "gaussian", bounds: Any = None
    ) -> None:
        self.bw, self.adjust, self.kernel, self.bounds = bw, adjust, kernel, bounds

    def fit(self, X: Any, y: Any = None) -> Self:
        """Estimate the density of the rows of `X`."""
        self.model_ = density(
            "~ .", self._table(X, is_training=True), **self.get_params(deep=False)
        )
        return self

    def score_samples(self, X: Any) -> Floats:
        """The log density at each row of `X`."""
        check_is_fitted(self)
        table = self._table(X, is_training=False)
        return self.model_.log_density(self.model_.rows_of(table))

    def score(self, X: Any, y: Any = None) -> float:
        """The log-likelihood of the rows of `X`."""
        return float(self.score_samples(X).sum())
