"""``kda``, after R's ks package."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, cast, get_overloads, overload

import numpy as np
import pandas as pd
from typing_extensions import override

import rlocal.ports.stats.bandwidths  # noqa: F401 (the wording of what selectors find)
from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.interface import call_form, has_formula, with_forms
from rlocal._support.messages import listed, shown, warn_differs
from rlocal.bandwidths.full_matrix import MATRIX_METHODS, read_matrix
from rlocal.bandwidths.given_matrix import checked_matrix, is_matrix
from rlocal.bandwidths.likelihood_cv import DensityCrossValidation
from rlocal.bandwidths.reading import SELECTORS, given_bandwidths
from rlocal.bandwidths.selector import Selection, Selector
from rlocal.bandwidths.univariate import EachVariable
from rlocal.classification.class_bandwidths import (
    ClassSample,
    HeldMatrices,
    Jointly,
    WithinClass,
    WithMatrix,
    WithoutCopies,
)
from rlocal.classification.discriminant import TITLE, KernelDiscriminant, KernelDiscriminantModel
from rlocal.frames.columns.levels import match_labels
from rlocal.frames.columns.tables import by_name, paired
from rlocal.frames.columns.vectors import complete_numbers
from rlocal.frames.formula.frame import as_formula_and_data, model_frame
from rlocal.frames.frame import ModelFrame
from rlocal.losses.choice import as_classes, class_loss
from rlocal.models import layout
from rlocal.models.case_weights import with_case_weights
from rlocal.models.class_report import weighting_facts
from rlocal.models.predictions import class_series
from rlocal.models.report import Report
from rlocal.ports.ks.arguments import by_position, frame_of, read_grid, stacked_matrices, table_of
from rlocal.ports.ks.selection import Binning, KsPlugIn

_OF_KS_GRIDS = ("eval_points", "binned", "bgridsize", "w")


@dataclass(frozen=True, eq=False, repr=False)
class KdaFit(KernelDiscriminantModel):
    """The result of `kda`.

    Attributes
    ----------
    prior : Series
        The probability of each class.
    bw : DataFrame
        The bandwidths, with a row for each class and a column for each predictor.
    H : dict
        Each class's bandwidth matrix.
    """

    specification: "_Kda" = field(kw_only=True)

    @property
    def prior_prob(self) -> Floats:
        """The `prior` in level order, as ks has it."""
        return self.prior.to_numpy(copy=True)

    @property
    def x_group(self) -> pd.Series:
        """The class of each training row."""
        response = self.frame.response
        return class_series(response, response.codes, self.frame.index)

    @property
    def x_group_estimate(self) -> Any:
        """The class predicted for each training row, which is not left out."""
        return self.predict()

    @override
    def predict(
        self, newdata: Any = None, type: str = "class", *, x: Any = None
    ) -> pd.Series | pd.DataFrame:
        """The class of each row of `newdata`, which ks calls `x`, or its probabilities.

        ``type="prob"`` gives those. Without any rows, it predicts the training rows.
        """
        if x is not None and newdata is not None:
            raise TypeError("newdata and x both give the rows. Give one of them.")
        return super().predict(newdata if x is None else by_position("x", x, self.frame), type)

    def _with_units(self) -> pd.DataFrame:
        """The bandwidths, with those in time as text."""
        table = self.bw
        for column in self.frame.predictors:
            if column.is_time:
                table[column.name] = [layout.length(h, column) for h in table[column.name]]
        return table

    def _bandwidth_table(self) -> pd.DataFrame:
        if not self.has_matrices:
            return self._with_units()
        matrices = {f"{label}:": H for label, H in self.H.items()}
        table = pd.concat(matrices)
        return table.set_axis([" ".join(pair) for pair in table.index])

    @property
    def _of_matrices(self) -> str:
        has_times = any(column.is_time for column in self.frame.predictors)
        return "Bandwidth matrices, with time in days" if has_times else "Bandwidth matrices"

    @override
    def __repr__(self) -> str:
        table = self._bandwidth_table()
        cells = (layout.numbers(h, 4) if h.dtype.kind == "f" else h for _, h in table.items())
        bandwidths = layout.matrix(table.index, table.columns, cells)
        prior = layout.named_vector(self.frame.response.levels, self.prior_probabilities)
        heading = self._of_matrices if self.has_matrices else "Bandwidths"
        return (
            f"{TITLE}\n\nCall:\n{self.call}\n\nPrior probabilities of groups:\n{prior}\n\n"
            f"{heading} ({self.specification.description}):\n{bandwidths}"
        )

    @override
    def report(self) -> Report:
        facts = self.data_facts() | {"Bandwidths": self.specification.description}
        facts |= weighting_facts(self)
        tables = {
            "Prior probabilities": self.prior.to_frame().T,
            "Bandwidths by class": self._with_units(),
        }
        if self.has_matrices:
            tables[self._of_matrices] = self._bandwidth_table()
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


def _is_one_matrix(bw: Any, frame: ModelFrame) -> bool:
    """A table is not one if it has a row for some class."""
    if isinstance(bw, pd.DataFrame):
        return max(match_labels(list(frame.response.levels), list(bw.index))) < 0 and (
            {*bw.index} == {*bw.columns}
        )
    return is_matrix(bw)


def _held(matrices: Sequence[Floats], levels: Sequence[Any], names: list[str]) -> HeldMatrices:
    tables = (pd.DataFrame(H, names, names) for H in matrices)
    return HeldMatrices(dict(zip(levels, tables, strict=True)))


def _selector(bw: Any, frame: ModelFrame) -> Selector[ClassSample]:
    names = [column.name for column in frame.predictors]
    numeric = [column.name for column in frame.predictors if not column.is_factor]
    if (isinstance(bw, str) and bw in MATRIX_METHODS) or _is_one_matrix(bw, frame):
        return WithMatrix(read_matrix("bw", bw, numeric))
    if isinstance(bw, Mapping) and bw and all(map(is_matrix, bw.values())):
        levels = frame.response.levels
        positions = match_labels(list(levels), list(bw))
        if min(positions) < 0:
            raise ValueError(f"bw has matrices for {listed(bw)}. Give one for each class.")
        given = list(bw.values())
        return _held([checked_matrix("bw", given[k], numeric) for k in positions], levels, numeric)
    if not isinstance(bw, str):
        return _UsersBandwidths(bw, names, numeric)
    if bw == "calibrated":
        return WithinClass()
    if bw in SELECTORS:
        within = WithinClass(EachVariable(SELECTORS[bw], bw))
        return WithoutCopies(within) if bw == "ucv" else within
    return WithoutCopies(Jointly(DensityCrossValidation(bw)))


@overload
def kda(
    formula: str,
    data: Any = None,
    bw: Any = "calibrated",
    prior: Any = None,
    *,
    adjust: float = 1,
    loss: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: str = "omit",
) -> KdaFit:
    frame = model_frame(
        formula, data, subset=subset, weights=weights, na_action=na_action, interactions=False
    )
    frame = replace(frame, responses=(as_classes(frame.response),))
    frame = with_case_weights(frame, weights)
    loss = class_loss(loss, frame.response)
    multiplier = checks.positive("adjust", adjust)
    prior = deepcopy(prior)
    if isinstance(bw, str):
        bw = description = checks.option(
            "bw", bw, ("calibrated", *SELECTORS, *MATRIX_METHODS, "cv.ml", "cv.ls")
        )
    else:
        bw = deepcopy(bw)
        description = "given"
    if multiplier != 1:
        description += f", times {multiplier:g}"
    calibrates = isinstance(bw, str) and bw == "calibrated"
    selector = _selector(bw, frame)
    fit = _Kda(selector, multiplier, prior, description, calibrates=calibrates, loss=loss).fit(
        frame
    )
    warn_differs(fit.findings)
    recipe = partial(
        kda,
        **frame.arguments,
        bw=bw,
        prior=prior,
        adjust=adjust,
        loss=loss,
        weights=frame.kept_weights(weights),
    )
    return cast(KdaFit, replace(fit, recipe=recipe))


@overload
def kda(
    x: Any,
    x_group: Any,
    Hs: Any = None,
    hs: Any = None,
    prior_prob: Any = None,
    gridsize: Any = None,
    xmin: Any = None,
    xmax: Any = None,
    supp: float = 3.7,
) -> KdaFit:
    table = table_of("x", x)
    read_grid(frame_of(table), Binning(), gridsize, xmin, xmax, supp)  # only to check them all
    x_group = paired("x_group", x_group, x, len(table)).copy()
    formula, data = as_formula_and_data(
        "x", table.reset_index(drop=True), "x_group", x_group.reset_index(drop=True)
    )
    frame = model_frame(formula, data.set_axis(table.index), na_action="fail", interactions=False)
    frame = replace(frame, responses=(as_classes(frame.response),))
    levels, names = frame.response.levels, [column.name for column in frame.predictors]
    recipe = partial(
        kda,
        x=table,
        x_group=x_group.array,
        **deepcopy({"Hs": Hs, "hs": hs, "prior_prob": prior_prob}),
    )
    if hs is not None:
        sds = complete_numbers("hs", hs)
        if Hs is not None or names[1:] or sds.size != len(levels) or sds.min() <= 0:
            raise ValueError(
                f"hs={shown(hs)} cannot be used. For one variable, give a positive sd for each of "
                f"the {len(levels)} classes. For more, give only Hs."
            )
        Hs = sds[:, None] ** 2
    selector: Selector[ClassSample] = WithMatrix(KsPlugIn())
    description = "Hpi" if names[1:] else "hpi"
    if Hs is not None:
        selector = _held(stacked_matrices("Hs", Hs, len(levels), names), levels, names)
        description = "given"
    fit = _Kda(selector, 1, deepcopy(prior_prob), description, calibrates=False).fit(frame)
    warn_differs(fit.findings)
    return cast(KdaFit, replace(fit, recipe=recipe))


@with_forms
def kda(*args: Any, **kwargs: Any) -> Any:
    r"""Classify by Bayes' rule on a joint kernel density for each class.

    With the prior :math:`\pi_k` and the kernel density estimate :math:`\hat f_k` of class k,

    .. math:: \hat P(k \mid x) = \pi_k \hat f_k(x) \Big/ \sum_l \pi_l \hat f_l(x)

    Unlike `naive_bayes`, it does not take the predictors as independent. All the arithmetic is on
    the log scale, so that rows far from the data still get a class.

    Call it as ``kda(formula, data, ...)``, or as ``kda(x, x_group, Hs, hs, prior_prob)``, which is
    R's ``ks::kda``. That gives each class its `Hpi`. Its predictions are exact, not from a grid.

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
        adds 1 to each level's count. For a full matrix in the numeric predictors, give "Hpi",
        "Hscv", "Hns", one matrix for all classes, or a dict like the result's `H`.
    prior : dict or sequence of float, optional
        By class name, or in level order. The default is the classes' proportions.
    adjust : float
        A multiplier of the numeric predictors' bandwidths.
    loss, weights
        As in `knn`.
    x, x_group : DataFrame or array, and sequence
        Numeric predictors and the classes, with none missing.
    Hs, hs : optional
        In level order, the classes' bandwidth matrices, in a list or one below another. For one
        variable, their sds.
    prior_prob : sequence of float, optional
        As `prior`.
    gridsize, xmin, xmax, supp : optional
        These lay out ks's grid, and have no effect. For a plot's limits, use ``ax.set_xlim``.

    Returns
    -------
    KdaFit
        With fields `prior`, `bw`, `H` and `x_group_estimate`. For ks's ``compare``, pass that and
        the classes to `table` or `confusionMatrix`.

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
    of_formula, of_arrays = get_overloads(kda)
    if has_formula(args, kwargs):
        return call_form("kda", of_formula, args, kwargs)
    return call_form("kda", of_arrays, args, kwargs, _OF_KS_GRIDS)
