"""``naive_bayes``."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any, TypedDict, Unpack, cast, get_overloads, overload

from rlocal._support import checks
from rlocal._support.interface import call_form, has_formula, with_forms
from rlocal._support.messages import listed, shown, warn_differs
from rlocal.classification.conditionals import Families
from rlocal.classification.naive_bayes_classifier import NaiveBayes
from rlocal.frames.columns.levels import match_labels
from rlocal.frames.columns.tables import by_name
from rlocal.frames.formula.frame import as_formula_and_data, model_frame
from rlocal.frames.frame import ModelFrame
from rlocal.losses.choice import class_loss
from rlocal.models.case_weights import with_case_weights
from rlocal.ports.naivebayes.curves import BinnedEstimates
from rlocal.ports.naivebayes.result import NaiveBayesFit
from rlocal.ports.naivebayes.thresholds import FlooredGaussian, FlooredMultinomial, FlooredPoisson
from rlocal.ports.stats.density_options import DensityArguments

_FAMILIES = Families(FlooredGaussian, FlooredMultinomial, FlooredPoisson)


class DensityOptions(TypedDict, total=False):
    """The arguments that `naive_bayes` hands to `density`. None is the default there."""

    bw: float | str | None
    adjust: float | None
    window: str | None
    width: float | str | None
    n: int | None
    from_: Any
    to: Any
    cut: float | None
    ext: float | None
    old_coords: bool | None
    method: str | None
    bounds: Any


class _NaiveBayesAsInR(NaiveBayes):
    model_class = NaiveBayesFit


@overload
def naive_bayes(
    formula: str,
    data: Any = None,
    prior: Any = None,
    laplace: float = 0,
    usekernel: bool = False,
    usepoisson: bool = False,
    subset: Any = None,
    na_action: str = "pass",
    *,
    kernel: bool | str | None = None,
    weights: Any = None,
    loss: Any = None,
    **options: Unpack[DensityOptions],
) -> NaiveBayesFit:
    given = {name: deepcopy(value) for name, value in options.items() if value is not None}
    smoothing = _smoothing(usekernel, kernel, given)
    laplace = checks.number("laplace", laplace, 0)
    usepoisson = checks.flag("usepoisson", usepoisson)
    frame = model_frame(
        formula,
        data,
        subset=subset,
        na_action=na_action,
        interactions=False,
        can_skip_missing=True,
        weights=weights,
    )
    frame = with_case_weights(frame, weights)
    loss = class_loss(loss, frame.response)

    specification: NaiveBayes = _NaiveBayesAsInR(
        deepcopy(prior), laplace, usepoisson, families=_FAMILIES, loss=loss
    )
    if smoothing is not None:
        specification = _with_curves(specification, smoothing, frame)
    fit = cast(NaiveBayesFit, specification.fit(frame))

    findings = (*about_classes(fit, prior), *fit.findings)
    warn_differs(findings)
    if not (prior is None or isinstance(prior, str)):
        prior = dict(zip(fit.levels, fit.prior_probabilities, strict=True))
    recipe = partial(
        naive_bayes,
        **frame.arguments,
        prior=prior,
        laplace=laplace,
        usepoisson=usepoisson,
        usekernel=smoothing is not None,
        weights=frame.kept_weights(weights),
        loss=loss,
        **(smoothing or {}),
    )
    return replace(fit, findings=findings, recipe=recipe)


@overload
def naive_bayes(
    x: Any,
    y: Any,
    prior: Any = None,
    laplace: float = 0,
    usekernel: bool = False,
    usepoisson: bool = False,
    *,
    subset: Any = None,
    na_action: str = "pass",
    kernel: bool | str | None = None,
    weights: Any = None,
    loss: Any = None,
    **options: Unpack[DensityOptions],
) -> NaiveBayesFit:
    formula, data = as_formula_and_data("x", x, "y", y)
    of_formula: Any = get_overloads(naive_bayes)[0]
    by_position = (prior, laplace, usekernel, usepoisson, subset, na_action)
    return of_formula(
        formula, data, *by_position, kernel=kernel, weights=weights, loss=loss, **options
    )


@with_forms
def naive_bayes(*args: Any, **kwargs: Any) -> Any:
    r"""Fit a naive Bayes classifier, like ``naive_bayes`` in R's naivebayes.

    Call it as ``naive_bayes(formula, data, ...)`` or as ``naive_bayes(x, y, ...)``. With the prior
    :math:`\pi_k`, and the density :math:`f_{kj}` of predictor j within class k,

    .. math:: P(k \mid x) \propto \pi_k \prod_j f_{kj}(x_j)

    By default a numeric predictor is Gaussian and a factor is categorical. All the arithmetic is on
    the log scale, so that rows far from the data still go to the right class.

    Parameters
    ----------
    formula, data, subset
        As in `knn`. The response must be a factor, text or logical.
    prior : dict, sequence of float or "equal", optional
        By class name, or in level order. The default is the classes' proportions.
    laplace : float
        A count to add to each cell of a factor's table.
    usekernel : bool
        Whether numeric predictors get a kernel density estimate in each class.
    usepoisson : bool
        Whether columns with an integer dtype are Poisson counts.
    na_action : {"pass", "omit", "fail"}
        As in R, the default keeps incomplete rows and skips their missing values.
    kernel : bool or str, optional
        True is another spelling of ``usekernel=True``. A name chooses the kernel.
    weights : sequence of float, or a column's name, optional
        Whole numbers count the cases that each row stands for, as in a table of counts. Any others
        are sampling weights. R has no such argument.
    loss : DataFrame or function, optional
        The costs of errors, as in `knn`. The class with the least expected cost is predicted.
    x, y : DataFrame or array, and sequence
        The predictors and the classes.
    bw, adjust, window, width, n, from_, to, cut, ext, old_coords, method, bounds : optional
        For `density`. With `n`, R's curves are kept however coarse.

    Returns
    -------
    NaiveBayesFit
        With fields `prior` and `tables`.

    References
    ----------
    - Hastie, T., Tibshirani, R. and Friedman, J. (2009). The Elements of Statistical Learning, 2nd
      edition, section 6.6.3. Springer.
    - John, G. H. and Langley, P. (1995). Estimating continuous distributions in Bayesian
      classifiers. Proceedings of the Eleventh Conference on Uncertainty in Artificial Intelligence,
      338-345.

    Examples
    --------
    >>> iris = rl.data("iris")
    >>> fit = rl.naive_bayes("Species ~ .", iris, kernel=True)
    >>> fit.predict(iris.iloc[[0, 70]], type="prob").round(3)
        setosa  versicolor  virginica
    0      1.0       0.000      0.000
    70     0.0       0.187      0.813
    """
    of_formula, of_arrays = get_overloads(naive_bayes)
    form = of_formula if has_formula(args, kwargs) else of_arrays
    return call_form("naive_bayes", form, args, kwargs)


def _smoothing(usekernel: Any, kernel: Any, arguments: dict[str, Any]) -> dict[str, Any] | None:
    """The arguments for `density`, or None if numbers are Gaussian."""
    usekernel = checks.flag("usekernel", usekernel)
    if isinstance(kernel, str):
        arguments = {"kernel": kernel, **arguments}
    elif kernel is not None:
        if usekernel and not checks.flag("kernel", kernel):
            raise ValueError("kernel=False contradicts usekernel=True. Give only one.")
        usekernel = checks.flag("kernel", kernel)
    if arguments and not usekernel:
        name, value = next(iter(arguments.items()))
        raise ValueError(
            f"{name}={shown(value)} is for kernel density estimates. "
            "Pass usekernel=True as well, or leave it out."
        )
    return arguments if usekernel else None


def _with_curves(
    specification: NaiveBayes, smoothing: dict[str, Any], frame: ModelFrame
) -> NaiveBayes:
    """With the curves of ``density(**smoothing)`` for any predictors that were to be Gaussian."""
    names = [
        column.name
        for column in frame.predictors
        if not (column.is_factor or (specification.poisson and column.storage == "integer"))
    ]
    if not names:
        return specification
    arguments = DensityArguments(**smoothing)
    for name in names:  # they are all the same, but a bandwidth by name must suit each
        density = arguments.specification([name])
    layout = arguments.layout._replace(keep_r=arguments.layout.n is not None)
    families = specification.families._replace(
        kernel=partial(BinnedEstimates, layout=layout, arguments=smoothing)
    )
    return replace(specification, density=density, families=families)


def about_classes(fit: NaiveBayesFit, prior: Any) -> list[str]:
    """The departures from R for empty classes, and for a prior that is named in another order."""
    departures = []
    if empty := [level for level, n in zip(fit.levels, fit.class_sizes, strict=True) if not n]:
        departures.append(
            f"There are no rows of class {listed(empty)}, which makes every posterior NA in R. "
            "rlocal gives it probability 0."
        )
    if isinstance(named := by_name(prior), Mapping):
        positions = match_labels(named, fit.levels).tolist()
        if positions != sorted(positions):
            departures.append("R takes prior by position, ignoring its names. rlocal uses them.")
    return departures
