r"""Naive Bayes: Bayes' rule, with the predictors taken as independent within each class.

Notes
-----
Class k has the prior probability :math:`\pi_k`, and predictor j has the density :math:`f_{kj}` in
it. Then

.. math:: P(k \mid x) = \frac{\pi_k \prod_j f_{kj}(x_j)}{\sum_l \pi_l \prod_j f_{lj}(x_j)}.

Each :math:`f_{kj}` is estimated from that class's values of that predictor alone: for a factor by
its levels' proportions, and for a number by a normal, Poisson or kernel density. These are in
`rlocal.classification.conditionals`. A missing value drops its term from the product. The product
is taken as a sum of logs, so that it cannot underflow.

References
----------
- Hastie, T., Tibshirani, R. and Friedman, J. (2009). The Elements of Statistical Learning, 2nd
  edition, section 6.6.3. Springer.
- John, G. H. and Langley, P. (1995). Estimating continuous distributions in Bayesian classifiers.
  Proceedings of the Eleventh Conference on Uncertainty in Artificial Intelligence, 338-345.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats, blocks
from rlocal._support.messages import quietly
from rlocal.bandwidths.selector import Fixed
from rlocal.classification.cases import Classes
from rlocal.classification.conditionals import (
    Conditional,
    Families,
    KernelEstimates,
)
from rlocal.classification.plots import Marginal, plot_marginals, plot_regions
from rlocal.classification.priors import BayesClassifier
from rlocal.densities.model import DensitySpecification
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.vectors import LARGEST
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models.case_weights import are_counts, class_prior, one_row_per_case
from rlocal.models.model import Model, Specification
from rlocal.models.predictions import normalised
from rlocal.plots.effects import chosen_predictors
from rlocal.plots.informative import most_informative

_BLOCK_CELLS = 2**16
_FEWEST_ROWS_FOR_THREADS = 20_000

# From one predictor's values to their log densities, with a row for each class.
LogDensity = Callable[[Floats], Floats]


def posterior(prior: Floats, log_densities: Sequence[LogDensity], x: Sequence[Floats]) -> Floats:
    """The probabilities, with a row for each class. `x` holds each predictor's values."""
    with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
        log_joint = np.log(prior)[:, None].repeat(x[0].size, axis=1)
        for log_density, values in zip(log_densities, x, strict=True):
            is_finite = np.abs(values) <= LARGEST
            at: Any = slice(None)
            if not is_finite.all():
                at = is_finite
                log_joint[:, np.abs(values) > LARGEST] = np.nan  # no class gives an infinite value
            terms = log_density(values[at])
            # A huge term that is the same in all classes would otherwise round the others away.
            log_joint[:, at] += terms - terms.max(axis=0)
    return normalised(log_joint, axis=0)


@dataclass(frozen=True, eq=False, repr=False)
class NaiveBayesModel(BayesClassifier):
    """A fitted `NaiveBayes`.

    Attributes
    ----------
    class_sizes : ndarray
        The number of cases at each level of the response.
    conditionals : list of Conditional
        Each predictor's distribution within the classes that have cases.
    """

    specification: "NaiveBayes" = field(kw_only=True)
    class_sizes: Floats
    conditionals: Sequence[Conditional]

    knows_empty_levels = True
    skips_missing = True

    @override
    def predict_probabilities(self, rows: Rows) -> Floats:
        x = [column.values for column in rows.predictors]
        return self.probabilities_from([each.log_density for each in self.conditionals], x)

    def probabilities_from(
        self, log_densities: Sequence[LogDensity], x: Sequence[Floats]
    ) -> Floats:
        """The `posterior`, in blocks and threads, with a column for each level of the response."""
        from rlocal._engine.loops.threads import mapped

        has_cases = self.class_sizes > 0
        prior = self.prior_probabilities[has_cases]
        probabilities = np.zeros((has_cases.size, x[0].size))

        def fill(block: slice) -> None:
            in_block = [values[block] for values in x]
            probabilities[has_cases, block] = posterior(prior, log_densities, in_block)

        mapped(fill, list(blocks(x[0].size, _BLOCK_CELLS // has_cases.size)))
        probabilities[:, np.isnan(probabilities).any(axis=0)] = np.nan
        return probabilities.T

    @property
    @override
    def tuned_specification(self) -> "NaiveBayes":
        tuned = {
            (each.column.name, label): fit.bw
            for each in self.conditionals
            if isinstance(each, KernelEstimates)
            for label, fit in zip(each.classes, each.fits, strict=True)
        }
        return replace(self.specification, bandwidths=tuned)

    @override
    def as_cases(self) -> Model:
        if not are_counts(self.frame.weights):
            return self
        with quietly():
            return self.specification.fit(one_row_per_case(self.frame))

    @override
    def tidy(self) -> pd.DataFrame:
        """One `estimate` for each `term`, `class` and `parameter`. Those of times are times."""
        records = [
            (each.column.name, each.family, label, parameter, estimate)
            for each in self.conditionals
            for label, estimates in zip(
                each.classes, each.parameters().to_numpy(object).T, strict=True
            )
            for parameter, estimate in zip(each.parameter_names, estimates, strict=True)
        ]
        names = ["term", "distribution", "class", "parameter", "estimate"]
        return pd.DataFrame(records, columns=names)

    @override
    def plot(
        self,
        ax: Any = None,
        *,
        kind: str = "marginals",
        which: Any = None,
        prob: str = "conditional",
        **style: Any,
    ) -> Any:
        """Draw each predictor's distribution within each class, or the decision regions.

        Parameters
        ----------
        ax : Axes or array of Axes, optional
        kind : {"marginals", "fit"}
        which : str, int or a list of them, optional
            The predictors to show, with the others held at typical values. By default they are the
            most informative, and the others take their local averages.
        prob : {"conditional", "marginal"}
            Whether each class's distribution is as estimated, or multiplied by its prior.
        **style
            For the curves, or for the points over regions.
        """
        prob = checks.option("prob", prob, ("conditional", "marginal"))
        which = _names(self.frame, which)
        if checks.option("kind", kind, ("marginals", "fit")) == "fit":
            counts = [each.column.name for each in self.conditionals if each.takes_counts]
            return plot_regions(self, "Naive Bayes", which, ax, style, counts)
        return self.plot_conditionals(ax, which, prob, style)

    def scales(self, prob: str) -> Any:
        """What multiplies each class's row of densities in a plot."""
        return self.prior_probabilities[self.class_sizes > 0, None] if prob == "marginal" else 1

    def plot_conditionals(self, ax: Any, which: Any, prob: str, style: dict[str, Any]) -> Any:
        """A panel for each predictor."""
        which = most_informative(self.frame, ax, which)
        chosen = [self.conditionals[j] for j in chosen_predictors(self.frame, which)]

        def heights(conditional: Conditional, values: Floats) -> Floats:
            return conditional.density(values) * self.scales(prob)

        marginals = [
            Marginal(each.column, partial(heights, each), each.takes_counts, each.reach)
            for each in chosen
        ]
        is_joint = prob == "marginal"
        return plot_marginals(marginals, chosen[0].classes, self.frame, ax, style, is_joint)


def _names(frame: ModelFrame, which: Any) -> Any:
    """`which`, with a name in the place of each position."""
    if which is None or isinstance(which, str):
        return which
    columns = frame.predictors
    return [
        each
        if isinstance(each, str)
        else columns[checks.whole("which", each, 0, len(columns) - 1)].name
        for each in (which if np.ndim(which) else [which])
    ]


@dataclass(frozen=True, eq=False)
class NaiveBayes(Specification):
    """Naive Bayes for a factor response. A frame's weights are counts or sampling weights.

    Attributes
    ----------
    prior : dict or sequence of float, optional
        By class name, or in level order. The default is the classes' proportions.
    laplace : float
        A count to add to each level of a factor, and to a Poisson total, in each class.
    poisson : bool
        Whether integer predictors are Poisson.
    density : DensitySpecification, optional
        The kernel density of a numeric predictor within a class. Without one, it is normal.
    bandwidths : dict
        Any that are held, by a predictor's name and a class. `density` chooses the others.
    families : Families
        What estimates each kind of distribution.
    loss : optional
        The costs of errors.
    """

    prior: Any = None
    laplace: float = 0
    poisson: bool = False
    density: DensitySpecification | None = None
    bandwidths: Mapping[tuple[str, Any], float] = field(default_factory=dict)
    families: Families = field(default_factory=Families)
    loss: Any = None

    model_class: ClassVar[type[NaiveBayesModel]] = NaiveBayesModel

    @override
    def fit(self, frame: ModelFrame) -> NaiveBayesModel:
        classes = Classes(frame.response, frame.weights)
        prior = class_prior(self.prior, frame.response, classes.sizes)
        conditionals = self.conditionals(classes, frame.predictors)
        findings = tuple(finding for each in conditionals for finding in each.findings)
        return self.model_class(
            frame, prior, classes.sizes, conditionals, specification=self, findings=findings
        )

    def conditionals(self, classes: Classes, columns: Sequence[Column]) -> Sequence[Conditional]:
        """Each predictor's distribution within the classes."""
        from rlocal._engine.loops.threads import mapped

        # Another selector may warn, which it must do in the caller's thread.
        never_warns = self.density is None or self.density.selector_name == "nrd0"
        in_threads = never_warns and columns[0].values.size >= _FEWEST_ROWS_FOR_THREADS
        return mapped(partial(self._conditional, classes), columns, in_threads)

    def _conditional(self, classes: Classes, column: Column) -> Conditional:
        if column.is_factor:
            return self.families.multinomial(column, classes, self.laplace)
        if self.poisson and column.storage == "integer":
            return self.families.poisson(column, classes, self.laplace)
        if self.density is None:
            return self.families.gaussian(column, classes)
        densities = []
        for label in classes.labels:
            density = self.density
            if held := self.bandwidths.get((column.name, label)):
                density = replace(density, bandwidth=Fixed(np.array([held])), adjust=1)
            densities.append(density)
        return self.families.kernel(column, classes, densities)
