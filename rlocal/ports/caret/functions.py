"""``knn3``, ``knn3Train`` and ``knnreg``."""

from dataclasses import replace
from functools import partial
from typing import Any, get_overloads, overload

from rlocal._support import checks
from rlocal._support.interface import call_form, has_formula, public, with_forms
from rlocal._support.messages import warn_differs
from rlocal.frames.columns.labels import Labels
from rlocal.frames.formula.frame import as_formula_and_data, model_frame
from rlocal.neighbors.tuning import checked_k
from rlocal.ports.caret.models import CaretKnn, Knn3Fit, KnnregFit, knn3_votes
from rlocal.ports.class_.rules import ClassRules
from rlocal.ports.neighbor_matrices import column_names, query_matrix, rows_and_classes
from rlocal.random.stream import stream_for


def _fitted(
    specification: CaretKnn, formula: str, data: Any, subset: Any = None, na_action: str = "omit"
) -> Any:
    frame = model_frame(formula, data, subset=subset, na_action=na_action, interactions=False)
    model = specification.fit(frame)
    function = knn3 if specification.method == "knn3" else knnreg
    recipe = partial(function, **frame.arguments, k=model.k, use_all=model.use_all)
    return replace(model, recipe=recipe)


@overload
def knn3(
    formula: str,
    data: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    k: int = 5,
    *,
    use_all: bool = True,
) -> Knn3Fit:
    return _fitted(CaretKnn("knn3", k, use_all), formula, data, subset, na_action)


@overload
def knn3(x: Any, y: Any, k: int = 5, *, use_all: bool = True) -> Knn3Fit:
    formula, data = as_formula_and_data("x", x, "y", y)
    return _fitted(CaretKnn("knn3", k, use_all), formula, data)


@with_forms
def knn3(*args: Any, **kwargs: Any) -> Any:
    """Fit a k-NN classifier that gives every class's votes, like R's ``caret::knn3``.

    Call it as ``knn3(formula, data, k=5)`` or ``knn3(x, y, k=5)``. Distances are Euclidean in R's
    model matrix, unscaled, and ties are those of ``knn(train, test, cl)``. A class's probability
    is its proportion of the neighbours.

    Parameters
    ----------
    formula : str
    data : DataFrame or dict of columns
    subset : mask, positions or str, optional
    na_action : {"omit", "fail"}
    x, y : DataFrame or array, and sequence
        The predictors, and the class of each row.
    k : int
    use_all : bool
        Whether all rows tied with the k-th vote, or a random choice that makes exactly k.

    Returns
    -------
    Knn3Fit
        As in caret, its `predict` gives probabilities unless ``type="class"``.

    References
    ----------
    - Cover, T. M. and Hart, P. E. (1967). Nearest neighbor pattern classification. *IEEE
      Transactions on Information Theory*, 13, 21-27.

    Examples
    --------
    >>> iris = rl.data("iris")
    >>> rl.knn3("Species ~ .", iris).predict(iris.iloc[[0, 70]])
        setosa  versicolor  virginica
    0      1.0         0.0        0.0
    70     0.0         0.4        0.6
    """
    of_formula, of_matrix = get_overloads(knn3)
    form = of_formula if has_formula(args, kwargs) else of_matrix
    return call_form("knn3", form, args, kwargs, refuses=("l", "prob"))


@overload
def knnreg(
    formula: str,
    data: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    k: int = 5,
    *,
    use_all: bool = True,
) -> KnnregFit:
    return _fitted(CaretKnn("knnreg", k, use_all), formula, data, subset, na_action)


@overload
def knnreg(x: Any, y: Any, k: int = 5, *, use_all: bool = True) -> KnnregFit:
    formula, data = as_formula_and_data("x", x, "y", y)
    return _fitted(CaretKnn("knnreg", k, use_all), formula, data)


@with_forms
def knnreg(*args: Any, **kwargs: Any) -> Any:
    """Fit a k-NN regression, like R's ``caret::knnreg``.

    The arguments are those of `knn3`, with a numeric response. The prediction is the mean over the
    k nearest rows and all that tie with the k-th.

    Returns
    -------
    KnnregFit

    References
    ----------
    - Stone, C. J. (1977). Consistent nonparametric regression. *Annals of Statistics*, 5, 595-620.

    Examples
    --------
    >>> fit = rl.knnreg("mpg ~ wt", rl.data("mtcars"), k=3)
    >>> fit.predict({"wt": [2, 4]}).round(2).tolist()
    [29.07, 16.3]
    """
    of_formula, of_matrix = get_overloads(knnreg)
    form = of_formula if has_formula(args, kwargs) else of_matrix
    return call_form("knnreg", form, args, kwargs, refuses=("l", "prob"))


@public()
def knn3Train(
    train: Any,
    test: Any,
    cl: Any,
    k: int = 1,
    l: int = 0,  # noqa: E741
    prob: bool = True,
    use_all: bool = True,
    *,
    seed: int | None = None,
) -> Labels:
    """Classify test rows and give every class's votes, like R's ``caret::knn3Train``.

    The arguments are those of ``knn(train, test, cl)``, but `l` must be 0.

    Returns
    -------
    Labels
        Its `prob` has a row for each test row, and a column for each of its `levels`.

    Examples
    --------
    >>> rl.knn3Train([[0], [1], [2], [9]], [[0]], ["a", "b", "b", "a"], k=3).prob.round(2)
    array([[0.33, 0.67]])
    """
    checks.refuse(l=l or None)
    data, classes = rows_and_classes("train", train, "cl", cl)
    queries, findings = query_matrix("test", test, column_names(train), data.shape[1])
    k, use_all = checked_k(k, len(data)), checks.flag("use_all", use_all)
    rules = ClassRules(data, len(queries))
    votes = knn3_votes(rules, queries, classes, k, stream_for(seed), use_all)
    warn_differs([*findings, *votes.findings])
    probabilities = votes.probabilities() if checks.flag("prob", prob) else None
    return Labels.of(classes.labelled(votes.winners), probabilities)
