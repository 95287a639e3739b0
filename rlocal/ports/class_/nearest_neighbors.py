"""``knn``."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any, get_overloads, overload

from rlocal._support.interface import call_form, has_formula, with_forms
from rlocal.distances.choice import as_metric
from rlocal.distances.space import Metric
from rlocal.frames.columns.labels import Labels
from rlocal.frames.formula.frame import model_frame
from rlocal.losses.choice import storable_loss
from rlocal.models.case_weights import with_case_weights
from rlocal.neighbors.model import KnnFit
from rlocal.neighbors.specification import Knn
from rlocal.neighbors.weighting import as_kernel
from rlocal.ports.class_.classifiers import voted_labels
from rlocal.ports.neighbor_matrices import column_names, query_matrix, rows_and_classes


@overload
def knn(
    formula: str,
    data: Any = None,
    k: int | Iterable[int] | None = None,
    *,
    metric: str | Metric | Callable[[Any, Any], float] = "auto",
    scale: bool = True,
    loss: Any = None,
    prior: Any = None,
    weights: Any = None,
    kernel: str | Callable[[Any], Any] = "rectangular",
    radius: float | timedelta | None = None,
    index: str = "auto",
    recall: float = 0.95,
    subset: Any = None,
    na_action: str = "omit",
) -> KnnFit:
    specification = Knn(
        k=deepcopy(k),
        radius=radius,
        metric=as_metric(metric),
        scale=scale,
        loss=storable_loss(loss),
        kernel=as_kernel(kernel),
        index=index,
        recall=recall,
        prior=deepcopy(prior),
    )
    frame = model_frame(
        formula, data, subset=subset, na_action=na_action, can_skip_missing=True, weights=weights
    )
    recipe = partial(
        knn, **frame.arguments, **vars(specification), weights=frame.kept_weights(weights)
    )
    return replace(specification.fit(with_case_weights(frame, weights)), recipe=recipe)


@overload
def knn(
    train: Any,
    test: Any,
    cl: Any,
    k: int = 1,
    l: int = 0,  # noqa: E741
    prob: bool = False,
    use_all: bool = True,
    *,
    seed: int | None = None,
) -> Labels:
    data, classes = rows_and_classes("train", train, "cl", cl)
    queries, findings = query_matrix("test", test, column_names(train), data.shape[1])
    return voted_labels(data, queries, classes, k, l, prob, use_all, seed, findings)


@with_forms
def knn(*args: Any, **kwargs: Any) -> Any:
    """Classify or regress by the k nearest neighbours.

    The prediction at x is the z with the least ``Σ w_i L(y_i, z)`` over the rows i nearest to x:
    their vote under zero-one loss, and their mean under squared loss.

    ``knn(formula, data, k=None, ...)`` fits a model. Every row tied with the k-th votes, and a
    tied vote goes to the class with the nearest neighbour, then to the label that sorts first. So
    nothing is random, and nothing depends on the order of rows or levels.

    ``knn(train, test, cl, k=1, l=0, prob=False, use_all=True)`` is R's ``class::knn``. It does
    not scale, and it breaks ties with the same random draws as R.

    Parameters
    ----------
    formula : str
        A factor or text response is classified. ``cbind(a, b)`` predicts several numbers at once.
    data : DataFrame or dict of columns
    k : int, sequence of int, or None
        The number of neighbours, or those to choose from by leave-one-out. None tries 1 to 30,
        and goes further while the best is near the end. Equal errors go to the smaller k.
    metric : str, `minkowski`, `mahalanobis`, `tangent` or function
        "euclidean", "manhattan", "chebyshev", "mahalanobis", "gower" (for factors and missing
        values) or "haversine" (latitude and longitude in degrees, giving kilometres). "auto" is
        Euclidean if all predictors are numeric, and Gower otherwise. A function gets two rows as
        arrays, with any factors as labels.
    scale : bool
        Whether to standardise numeric predictors by their training mean and sd. It does not apply
        to Mahalanobis, Gower, haversine or tangent distance.
    loss : str, `pinball`, DataFrame or function, optional
        The prediction minimises the neighbours' mean loss: "squared" gives their mean, "absolute"
        their median and "zero_one" their vote. A DataFrame holds costs, with a row for each true
        class and a column for each predicted one. A function ``loss(y, z)`` gets a true value and
        a prediction. The default is "squared" for numbers and "zero_one" for classes.
        "haversine" is for ``cbind(lat, lon)`` in degrees: it averages on the sphere, and its errors
        are great-circle distances in kilometres.
    prior : dict, sequence of float or "equal", optional
        How often each class will occur, by name or in level order. Each vote and each row's loss
        is weighted by its class's prior over its proportion of the rows.
    weights : sequence of float, or a column's name, optional
        Whole numbers count the cases that each row stands for, and the model has a row for each
        case. Any others are sampling weights, for classes only, which weight votes and losses.
    kernel : str or function
        How neighbours are weighted, as in `kknn`: "rectangular" (equally), "triangular",
        "epanechnikov", "biweight", "triweight", "cos", "inv", "gaussian", "rank" or "optimal".
        A function gets an array of distances over that of the (k + 1)-th row, or over the radius,
        and returns their weights, which must not be negative.
    radius : float or timedelta, optional
        Instead of k, use all rows within this distance, which is measured after scaling. Where
        there is none, the prediction is missing. A length of time needs ``scale=False``.
    index : {"auto", "kdtree", "brute", "projection"}
        How to search. The first three are exact and give the same neighbours. "projection" is
        approximate, and quicker for many rows in many dimensions.
    recall : float
        For "projection", the proportion of the true neighbours to find. The model's `recall` is
        the one that was measured.
    subset : mask, positions or str, optional
        The rows to train on.
    na_action : {"omit", "fail", "pass"}
        What to do with incomplete training rows. "pass" keeps them, for Gower distance.
    train, test : DataFrame or array
        Numbers, without missing values.
    cl : sequence
        The class of each row of `train`.
    l : int
        The fewest votes for a decision. With fewer, the label is missing.
    prob : bool
        Whether to put the winner's proportion of the votes in the result's `prob`.
    use_all : bool
        Whether all rows tied with the k-th vote, or a random choice that makes exactly k.
    seed : int, optional
        Break ties as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    KnnFit or Labels
        A model for a formula. Otherwise an array of labels.

    References
    ----------
    - Cover, T. M. and Hart, P. E. (1967). Nearest neighbor pattern classification. *IEEE
      Transactions on Information Theory*, 13, 21-27.
    - Stone, C. J. (1977). Consistent nonparametric regression. *Annals of Statistics*, 5, 595-620.

    Examples
    --------
    >>> iris = rl.data("iris")
    >>> fit = rl.knn("Species ~ .", iris, k=5)
    >>> fit.predict(iris.iloc[[0, 70]], type="prob")
        setosa  versicolor  virginica
    0      1.0         0.0        0.0
    70     0.0         0.4        0.6

    >>> x = iris.drop(columns="Species")
    >>> rl.knn(x, x.iloc[[0, 59, 119]], iris["Species"], k=3)
    setosa versicolor versicolor
    Levels: setosa versicolor virginica
    """
    of_formula, of_matrices = get_overloads(knn)
    return call_form("knn", of_formula if has_formula(args, kwargs) else of_matrices, args, kwargs)
