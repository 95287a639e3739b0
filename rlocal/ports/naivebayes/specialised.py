"""naivebayes' classifiers for a matrix whose columns all have one kind of distribution."""

import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, Unpack, cast

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats, blocks
from rlocal._support.interface import public
from rlocal._support.limits import check_size
from rlocal._support.messages import warn_differs
from rlocal.classification.cases import Classes
from rlocal.classification.conditionals import Conditional, MultinomialCounts
from rlocal.classification.naive_bayes_classifier import NaiveBayes
from rlocal.classification.plots import Marginal, plot_marginals
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.levels import label_text
from rlocal.frames.columns.vectors import LARGEST
from rlocal.frames.formula.frame import FormulaFrame, as_formula_and_data, model_frame
from rlocal.frames.rows import Rows
from rlocal.models import layout
from rlocal.models.predictions import normalised
from rlocal.plots.effects import chosen_predictors
from rlocal.ports.naivebayes.fitting import DensityOptions, about_classes, naive_bayes
from rlocal.ports.naivebayes.result import NaiveBayesFit
from rlocal.ports.naivebayes.thresholds import (
    DEFAULT_FLOOR,
    Floor,
    Floored,
    FlooredMultinomial,
    FlooredPoisson,
    GaussianWithEps,
)

_MOST_CELLS, _BLOCK_CELLS, _MOST_BARS = 10**8, 2**16, 20
_UNSEEN_COUNT = (
    "A class has no count of some predictor, which makes every posterior NaN in R. rlocal rules "
    "that class out only for the rows that have such a count."
)


class KernelOptions(DensityOptions, total=False):
    """The arguments for `density`, with the kernel's name."""

    kernel: str | None


class _Gaussian(GaussianWithEps):
    parameter_names = ("mu", "sd")


class _Bernoulli(FlooredMultinomial):
    """Of numbers. A probability of 0 counts as 0.001, and its complement as 0.999."""

    takes_counts = True

    def __init__(self, column: Column, classes: Classes, laplace: float) -> None:
        self.column = replace(column, kind="nominal", levels=(0, 1))
        self._check(column.values)
        super().__init__(self.column, classes, laplace)

    def _check(self, values: Floats) -> None:
        if (others := values[(values != (values > 0)) & ~np.isnan(values)]).size:
            raise ValueError(f"{self.column.name!r} contains {others[0]:g}. Give only 0 and 1.")

    @override
    def log_density(self, values: Floats, floor: Floor = DEFAULT_FLOOR) -> Floats:
        self._check(values)
        p = self.probabilities
        kept = np.where(p == 0, floor.threshold, np.where(p == 1, 1 - floor.threshold, p))
        return np.log(kept).take(values.astype(np.int64), axis=1)


class _Poisson(FlooredPoisson):
    """A class without any counts is given one."""

    def __init__(self, column: Column, classes: Classes, laplace: float) -> None:
        super().__init__(column, classes, laplace)
        if not self.means.all():
            sizes = np.array([sample.size for sample in classes.split(column, fewest=1)])
            self.means = np.where(self.means > 0, self.means, 1 / sizes)


class _Counts(MultinomialCounts, Floored):
    @override
    def log_density(self, values: Floats, floor: Floor = DEFAULT_FLOOR) -> Floats:
        return super().log_density(values)

    @override
    def agreement(self, floor: Floor) -> tuple[float, float]:
        return -math.inf, math.inf


def _linear(kind: Conditional, logs: Floats, x: Sequence[Floats]) -> Floats | None:
    """By class and row, from each predictor's `logs` at 0 and 1. None if a value is not plain."""
    slopes, sums = (logs[:, :, 1] - logs[:, :, 0]).T, np.empty((logs.shape[1], x[0].size))
    for block in blocks(x[0].size, max(_BLOCK_CELLS // len(x), 1000)):
        values = np.array([column[block] for column in x])
        is_plain = values.min() >= 0 and values.max() <= LARGEST
        if not is_plain or (isinstance(kind, _Bernoulli) and (values != (values > 0)).any()):
            return None
        sums[:, block] = slopes @ values
    return sums


def _dense(name: str, x: Any) -> Any:
    """Any of SciPy's sparse matrices as an array."""
    if not type(x).__module__.startswith("scipy.sparse"):
        return x
    check_size(math.prod(x.shape), f"{name} has {{}} cells", "Give fewer at a time", _MOST_CELLS)
    return x.astype(float).toarray(order="F")


@dataclass(frozen=True, eq=False, repr=False)
class SpecialisedBayesFit(NaiveBayesFit):
    """The result of `gaussian_naive_bayes`, `multinomial_naive_bayes` and their like.

    Attributes
    ----------
    coefficients : DataFrame
        With a row for each predictor, and a column for each class or each of its parameters.
    """

    specification: "_Specialised" = field(kw_only=True)

    @property
    @override
    def title(self) -> str:
        return f"{self.conditionals[0].family} Naive Bayes"

    @property
    def coefficients(self) -> pd.DataFrame:
        """The estimates, like R's ``coef``."""
        first = self.conditionals[0].parameters()
        names = list(first.columns)
        if len(first) > 1:
            names = [f"{label_text(label)}:{name}" for label in names for name in first.index]
        rows = [each.estimates().T.ravel() for each in self.conditionals]
        return pd.DataFrame(rows, self.cond_dist.index, names)

    @override
    def rows_of(self, newdata: Any) -> Rows:
        return super().rows_of(_dense("newdata", newdata))

    @override
    def compared_with_r(
        self, x: Sequence[Floats], floor: Floor = DEFAULT_FLOOR
    ) -> tuple[Floats, list[str]]:
        """Bernoulli and multinomial log densities are linear, so plain rows need one product."""
        first = self.conditionals[0]
        if isinstance(first, _Bernoulli | _Counts) and self.class_sizes.all() and x[0].size:
            with np.errstate(divide="ignore"):
                logs = np.array(
                    [each.log_density(np.arange(2.0), floor) for each in self.conditionals]
                )
                intercepts = np.log(self.prior_probabilities) + logs[:, :, 0].sum(axis=0)
            if np.isfinite(logs).all() and (log_joint := _linear(first, logs, x)) is not None:
                return normalised(log_joint + intercepts[:, None], axis=0).T, []
        return super().compared_with_r(x, floor)

    @override
    def plot_conditionals(self, ax: Any, which: Any, prob: str, style: dict[str, Any]) -> Any:
        """Counts share one panel. It has those whose probabilities differ most between classes."""
        if not isinstance(self.conditionals[0], _Counts):
            return super().plot_conditionals(ax, which, prob, style)
        table = self.coefficients
        chosen = np.argsort(-np.ptp(table.to_numpy(), axis=1), kind="stable")[:_MOST_BARS].tolist()
        table = table.iloc[chosen if which is None else chosen_predictors(self.frame, which)]
        names = Column("Predictor", "nominal", np.empty(0), levels=tuple(table.index))
        bars = Marginal(names, lambda _: table.to_numpy().T * self.scales(prob))
        return plot_marginals([bars], list(table), self.frame, ax, style)

    @override
    def printed_tables(self) -> str:
        if not isinstance(self.conditionals[0], _Counts):
            return super().printed_tables()
        table = self.coefficients
        columns = (layout.numbers(values[: layout.MOST_ROWS]) for values in table.to_numpy().T)
        return layout.matrix(table.index, table.columns, columns, "Features")


@dataclass(frozen=True, eq=False)
class _Specialised(NaiveBayes):
    family: str = ""

    model_class = SpecialisedBayesFit

    @override
    def conditionals(self, classes: Classes, columns: Sequence[Column]) -> Sequence[Conditional]:
        if self.family == "multinomial":
            return _Counts.of_all(columns, classes, self.laplace)
        if self.family == "gaussian":
            return [_Gaussian(column, classes) for column in columns]
        family = _Bernoulli if self.family == "bernoulli" else _Poisson
        return [family(column, classes, self.laplace) for column in columns]


def _numeric_frame(x: Any, y: Any) -> FormulaFrame:
    formula, data = as_formula_and_data("x", _dense("x", x), "y", y)
    frame = model_frame(formula, data, na_action="pass", interactions=False, can_skip_missing=True)
    for column in frame.predictors:
        if column.is_factor and column.storage != "logical":
            raise TypeError(f"{column.name!r} in x is not numeric. Use naive_bayes().")
    return frame


def _fitted(family: str, x: Any, y: Any, prior: Any, laplace: float = 0) -> SpecialisedBayesFit:
    specification = _Specialised(
        deepcopy(prior), checks.number("laplace", laplace, 0), family=family
    )
    fit: Any = specification.fit(_numeric_frame(x, y))
    findings = about_classes(fit, prior)
    if any(isinstance(each, _Counts) and not each.probabilities.all() for each in fit.conditionals):
        findings.append(_UNSEEN_COUNT)
    warn_differs(findings)
    return cast(SpecialisedBayesFit, replace(fit, findings=tuple(findings)))


@public()
def gaussian_naive_bayes(x: Any, y: Any, prior: Any = None) -> SpecialisedBayesFit:
    """Fit naive Bayes to normal predictors, like ``gaussian_naive_bayes`` in R's naivebayes.

    Parameters
    ----------
    x, y : DataFrame, array or sparse matrix, and sequence
        Numeric predictors, and the classes.
    prior : optional
        As in `naive_bayes`.

    Examples
    --------
    >>> iris = rl.data("iris")
    >>> rl.gaussian_naive_bayes(iris.iloc[:, :2], iris["Species"]).coefficients.iloc[:, :2].round(2)
                  setosa:mu  setosa:sd
    Sepal.Length       5.01       0.35
    Sepal.Width        3.43       0.38
    """
    return _fitted("gaussian", x, y, prior)


@public()
def bernoulli_naive_bayes(
    x: Any, y: Any, prior: Any = None, laplace: float = 0
) -> SpecialisedBayesFit:
    """Fit naive Bayes to zeros and ones, like ``bernoulli_naive_bayes`` in R's naivebayes.

    The arguments are those of `gaussian_naive_bayes`, and `laplace` is added to each count.

    Examples
    --------
    >>> rl.bernoulli_naive_bayes({"a": [1, 1, 0, 1]}, list("uuvv"), laplace=1).coefficients
        u:0   u:1  v:0  v:1
    a  0.25  0.75  0.5  0.5
    """
    return _fitted("bernoulli", x, y, prior, laplace=laplace)


@public()
def poisson_naive_bayes(
    x: Any, y: Any, prior: Any = None, laplace: float = 0
) -> SpecialisedBayesFit:
    """Fit naive Bayes to Poisson counts, like ``poisson_naive_bayes`` in R's naivebayes.

    The arguments are those of `gaussian_naive_bayes`, and `laplace` is added to each class's total.
    As in R, a total that is still 0 counts as 1.

    Examples
    --------
    >>> rl.poisson_naive_bayes({"a": [3, 5, 0, 0]}, list("uuvv")).coefficients
         u    v
    a  4.0  0.5
    """
    return _fitted("poisson", x, y, prior, laplace=laplace)


@public()
def multinomial_naive_bayes(
    x: Any, y: Any, prior: Any = None, laplace: float = 0.5
) -> SpecialisedBayesFit:
    """Fit naive Bayes to counts of words, like ``multinomial_naive_bayes`` in R's naivebayes.

    Each row is a multinomial sample, with its class's probabilities. The arguments are those of
    `gaussian_naive_bayes`, and `laplace` is added to each column's total in each class.

    Examples
    --------
    >>> words = {"a": [1, 0, 2, 0], "b": [0, 3, 1, 1]}
    >>> rl.multinomial_naive_bayes(words, list("uvuv")).coefficients
         u    v
    a  0.7  0.1
    b  0.3  0.9
    """
    return _fitted("multinomial", x, y, prior, laplace=laplace)


@public()
def nonparametric_naive_bayes(
    x: Any, y: Any, prior: Any = None, **options: Unpack[KernelOptions]
) -> NaiveBayesFit:
    """Fit naive Bayes with kernel densities, like ``nonparametric_naive_bayes`` in R's naivebayes.

    It is `naive_bayes` with ``usekernel=True``, and `options` are for `density`.

    Examples
    --------
    >>> iris = rl.data("iris")
    >>> rl.nonparametric_naive_bayes(iris.iloc[:, :1], iris["Species"]).cond_dist.tolist()
    ['KDE']
    """
    return naive_bayes(x, y, prior, usekernel=True, **options)
