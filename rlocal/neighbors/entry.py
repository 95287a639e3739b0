"""``knn``."""

from copy import deepcopy
from functools import partial
from typing import Any, overload

from rlocal._support import checks
from rlocal._support.interface import call_form, has_formula, with_arguments_of
from rlocal._support.messages import UnsupportedError, shown
from rlocal.columns.labels import Labels
from rlocal.formula.frame import model_frame
from rlocal.losses import as_loss
from rlocal.metrics.spaces import fit_space
from rlocal.neighbors.class_package import classify
from rlocal.neighbors.model import KnnFit
from rlocal.neighbors.tuning import choose_k
from rlocal.neighbors.voters import Voters


def _fit(
    formula: str,
    data: Any = None,
    k: Any = None,
    *,
    metric: str = "auto",
    scale: bool = True,
    loss: str | None = None,
    kernel: str = "rectangular",
    radius: None = None,
    index: str = "auto",
    subset: Any = None,
    na_action: str = "omit",
) -> KnnFit:
    if kernel != "rectangular" or radius is not None:
        raise UnsupportedError(
            f"kernel={shown(kernel)} with radius={shown(radius)} is not supported: the k nearest "
            "rows vote, with equal weights. Leave both out."
        )
    frame = model_frame(formula, data, subset=subset, na_action=na_action)
    space = fit_space(metric, frame, checks.flag("scale", scale))
    chosen_loss = as_loss(loss, frame.responses)
    voters = Voters(space, space.coordinates(frame), frame.responses, index)
    best, curve = choose_k(k, voters, chosen_loss)
    options = {"k": deepcopy(k), "metric": metric, "scale": scale, "loss": loss, "index": index}
    recipe = partial(knn, **frame.arguments, **options)
    return KnnFit(frame, best, chosen_loss, voters, curve, _recipe=recipe)


@overload
def knn(formula: str, data: Any = None, k: Any = None, **options: Any) -> KnnFit: ...
@overload
def knn(train: Any, test: Any, cl: Any, k: int = 1, *more: Any, **options: Any) -> Labels: ...
@with_arguments_of(_fit, classify)
def knn(*args: Any, **kwargs: Any) -> KnnFit | Labels:
    """Classify or regress by the k nearest neighbours.

    ``knn(formula, data, k=None, ...)`` fits a model. Every row tied with the k-th votes, and a
    tied vote goes to the class with the nearest voter, then to the label that sorts first. So
    nothing is random, and nothing depends on the order of rows or levels.

    ``knn(train, test, cl, k=1, l=0, prob=False, use_all=True)`` is R's ``class::knn``. It does
    not scale, and it breaks ties with the same random draws as R.

    Parameters
    ----------
    formula : str
        A factor or text response is classified. A numeric one, or ``cbind(a, b)``, is averaged.
    data : DataFrame or dict of columns
    k : int, sequence of int, or None
        The number of neighbours, or those to choose from by leave-one-out. None tries 1 to 30,
        and goes further while the best is near the end. Equal errors go to the smaller k.
    metric : {"auto", "euclidean", "manhattan", "gower"}
        "auto" is Euclidean if all predictors are numeric, and Gower otherwise.
    scale : bool
        Whether to divide predictors by their training sd. Gower always uses the training range.
    loss : {"squared", "zero_one"}, optional
        It follows from the response.
    index : {"auto", "kdtree", "brute"}
        How to search. All are exact and give the same neighbours.
    subset : mask, positions or str, optional
        The rows to train on.
    na_action : {"omit", "fail"}
        What to do with incomplete training rows.
    train, test : DataFrame or array
        Numbers, without missing values.
    cl : sequence
        The class of each row of `train`.
    l : int
        The fewest votes for a decision. With fewer, the label is missing.
    prob : bool
        Whether to put the winner's share of the votes in the result's `prob`.
    use_all : bool
        Whether all rows tied with the k-th vote, or a random choice that makes exactly k.
    seed : int, optional
        Break ties as after ``set_seed(seed)``, and leave the global stream alone.

    Returns
    -------
    KnnFit or Labels
        A model for a formula. Otherwise an array of labels.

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
    return call_form("knn", _fit if has_formula(args, kwargs) else classify, args, kwargs)
