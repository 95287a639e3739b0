"""``kda``, after R's ks package."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd
from typing_extensions import override

import rlocal.ports.stats.bandwidths  # noqa: F401 (the wording of what selectors find)
from rlocal._support import checks
from rlocal._support.interface import public
from rlocal._support.messages import listed, warn_differs
from rlocal.bandwidths.likelihood_cv import DensityCrossValidation
from rlocal.bandwidths.reading import SELECTORS, given_bandwidths
from rlocal.bandwidths.selector import Selection, Selector
from rlocal.bandwidths.univariate import EachVariable
from rlocal.classification.class_bandwidths import ClassSample, Jointly, WithinClass, WithoutCopies
from rlocal.classification.discriminant import TITLE, KernelDiscriminant, KernelDiscriminantModel
from rlocal.frames.columns.levels import match_labels
from rlocal.frames.columns.tables import by_name
from rlocal.frames.formula.frame import model_frame
from rlocal.frames.frame import ModelFrame
from rlocal.losses.choice import as_classes
from rlocal.models import layout
from rlocal.models.predictions import confusion_table, likeliest
from rlocal.models.report import Report

_MOST_ROWS_LEFT_OUT = 5000


@dataclass(frozen=True, eq=False, repr=False)
class KdaFit(KernelDiscriminantModel):
    """The result of `kda`.

    Attributes
    ----------
    prior : Series
        The probability of each class.
    bw : DataFrame
        The bandwidths, with a row for each class and a column for each predictor.
    """

    specification: "_Kda" = field(kw_only=True)

    @override
    def __repr__(self) -> str:
        table = self.bw
        cells = (layout.numbers(table[name], 4) for name in table)
        bandwidths = layout.matrix(table.index, table.columns, cells)
        prior = layout.named_vector(self.frame.response.levels, self.prior_probabilities)
        return (
            f"{TITLE}\n\nCall:\n{self.call}\n\nPrior probabilities of groups:\n{prior}\n\n"
            f"Bandwidths ({self.specification.description}):\n{bandwidths}"
        )

    @override
    def report(self) -> Report:
        n = len(self.frame)
        positions = np.unique(np.linspace(0, n - 1, min(n, _MOST_ROWS_LEFT_OUT)).astype(np.int64))
        truth = self.frame.response.take(positions)
        predicted = likeliest(truth, self.leave_one_out(positions))
        sampled = f", on {positions.size:,} of the rows" if positions.size < n else ""
        error = layout.number(np.mean(predicted != truth.codes), 4)
        facts = self.data_facts() | {
            "Bandwidths": self.specification.description,
            "Misclassification rate": f"{error} (leave-one-out with the bandwidths held{sampled})",
        }
        tables = {
            "Prior probabilities": self.prior.to_frame().T,
            "Bandwidths by class": self.bw,
            "Leave-one-out confusion": confusion_table(truth, predicted),
        }
        return Report(TITLE, facts, tables)


@dataclass(frozen=True, eq=False)
class _Kda(KernelDiscriminant):
    """`description` says where the bandwidths come from."""

    description: str = ""

    model_class = KdaFit


@dataclass(frozen=True, eq=False)
class _UsersBandwidths:
    """The user's numbers for the predictors `names`, or a table with a row for each class."""

    bw: Any
    names: list[str]
    numeric: list[str]

    def select(self, data: ClassSample) -> Selection:
        bw = self.bw
        if isinstance(bw, pd.DataFrame):
            (row,) = match_labels([data.label], list(bw.index))
            if row < 0:
                raise ValueError(f"bw has the rows {listed(bw.index)}. Give it one for each class.")
            bw = bw.iloc[row]
        needed = {column.name for column in data.columns if not column.is_factor}
        optional = {*self.names} - needed
        if (
            not self.numeric
            and len(self.names) > 1
            and np.size(bw) == 1
            and not isinstance(by_name(bw), Mapping)
        ):
            bw = {}  # one number is for all the numeric predictors, and there are none
        given = given_bandwidths("bw", bw, self.names, shared_by=self.numeric, optional=optional)
        return data.selection(given)


def _selector(bw: Any, frame: ModelFrame) -> Selector[ClassSample]:
    if not isinstance(bw, str):
        names = [column.name for column in frame.predictors]
        numeric = [column.name for column in frame.predictors if not column.is_factor]
        return _UsersBandwidths(bw, names, numeric)
    if bw == "calibrated":
        return WithinClass()
    if bw in SELECTORS:
        within = WithinClass(EachVariable(SELECTORS[bw], bw))
        return WithoutCopies(within) if bw == "ucv" else within
    return WithoutCopies(Jointly(DensityCrossValidation(bw)))


@public()
def kda(
    formula: str,
    data: Any = None,
    bw: Any = "calibrated",
    prior: Any = None,
    *,
    adjust: float = 1,
    subset: Any = None,
    na_action: str = "omit",
) -> KdaFit:
    r"""Classify by Bayes' rule on a joint kernel density for each class.

    With the prior :math:`\pi_k` and the kernel density estimate :math:`\hat f_k` of class k,

    .. math:: \hat P(k \mid x) = \pi_k \hat f_k(x) \Big/ \sum_l \pi_l \hat f_l(x)

    Unlike `naive_bayes`, it does not take the predictors as independent. The kernel is a product of
    Gaussians, so this is R's ``ks::kda`` with diagonal bandwidth matrices. All the arithmetic is on
    the log scale, so that rows far from the data still get a class.

    Parameters
    ----------
    formula, data, subset, na_action
        As in `knn`. The response is taken as classes. Factors get np's kernels.
    bw : str, float, sequence, dict or DataFrame
        "calibrated" starts from each class's "nrd0", and then scales and pools the bandwidths for
        the least leave-one-out log loss, so that the probabilities can be believed. Or a selector
        of `density`, applied within each class, or "cv.ml" or "cv.ls" for the joint search of
        `npudensbw`. Or numbers: one for all numeric predictors, one for each in order or by name,
        or a DataFrame like the result's `bw`. A factor that is given no bandwidth gets the one that
        adds 1 to each level's count.
    prior : dict or sequence of float, optional
        By class name, or in level order. The default is the classes' proportions.
    adjust : float
        A multiplier of the numeric predictors' bandwidths.

    Returns
    -------
    KdaFit
        With fields `prior` and `bw`.

    References
    ----------
    - Hastie, T., Tibshirani, R. and Friedman, J. (2009). The Elements of Statistical Learning, 2nd
      edition, section 6.6.2. Springer.
    - Duong, T. (2007). ks: Kernel density estimation and kernel discriminant analysis for
      multivariate data in R. Journal of Statistical Software 21(7), 1-16.

    Examples
    --------
    >>> iris = rl.data("iris")
    >>> rl.kda("Species ~ .", iris).predict(iris.iloc[[0, 70]], type="prob").round(2)
        setosa  versicolor  virginica
    0      1.0        0.00       0.00
    70     0.0        0.39       0.61
    """
    frame = model_frame(formula, data, subset=subset, na_action=na_action, interactions=False)
    frame = replace(frame, responses=(as_classes(frame.response),))
    multiplier = checks.positive("adjust", adjust)
    prior = deepcopy(prior)
    if isinstance(bw, str):
        bw = description = checks.option("bw", bw, ("calibrated", *SELECTORS, "cv.ml", "cv.ls"))
    else:
        bw = deepcopy(bw)
        description = "given"
    if multiplier != 1:
        description += f", times {multiplier:g}"
    calibrates = isinstance(bw, str) and bw == "calibrated"
    selector = _selector(bw, frame)
    fit = _Kda(selector, multiplier, prior, description, calibrates=calibrates).fit(frame)
    warn_differs(fit.findings)
    recipe = partial(kda, **frame.arguments, bw=bw, prior=prior, adjust=adjust)
    return cast(KdaFit, replace(fit, recipe=recipe))
