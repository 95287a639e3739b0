r"""Kernel discriminant analysis: Bayes' rule on a joint kernel density for each class.

Notes
-----
Class k has the prior probability :math:`\pi_k`, and :math:`n_k` rows that give its density:

.. math::

    \hat f_k(x) = \frac{1}{n_k} \sum_{i : y_i = k} \prod_j
        \frac{1}{h_{kj}} \phi\left( \frac{x_j - x_{ij}}{h_{kj}} \right),
    \qquad
    \hat P(k \mid x) = \frac{\pi_k \hat f_k(x)}{\sum_l \pi_l \hat f_l(x)}.

Each class has its own bandwidths, or a bandwidth matrix that tilts the Gaussian. A factor has a
discrete kernel instead. The rule is applied on the log scale, so that a row far from every class
still gets its probabilities.

References
----------
- Hastie, T., Tibshirani, R. and Friedman, J. (2009). The Elements of Statistical Learning, 2nd
  edition, section 6.6.2. Springer.
- Aitchison, J. and Aitken, C. G. G. (1976). Multivariate binary discrimination by the kernel
  method. Biometrika 63, 413-420.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal._support.findings import InPart
from rlocal._support.messages import SampleError, concerning
from rlocal.bandwidths.lengths import with_unit_column
from rlocal.bandwidths.selector import Selector
from rlocal.classification.calibration import calibrated
from rlocal.classification.class_bandwidths import (
    ClassSample,
    HeldBandwidths,
    HeldMatrices,
    WithinClass,
)
from rlocal.classification.plots import Marginal, plot_marginals, plot_regions
from rlocal.classification.priors import BayesClassifier, weighted_density
from rlocal.densities.kernel_density import KernelDensity
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models.case_weights import class_prior, class_totals, one_row_per_case
from rlocal.models.model import Specification
from rlocal.models.predictions import normalised
from rlocal.plots.effects import chosen_predictors
from rlocal.plots.informative import most_informative

TITLE = "Kernel discriminant analysis"


def posterior(prior: Floats, log_densities: Floats) -> Floats:
    """Bayes' rule, with a row for each point and a column for each class."""
    with np.errstate(divide="ignore"):
        return normalised(np.log(prior) + log_densities, axis=1)


@dataclass(frozen=True, eq=False, repr=False)
class KernelDiscriminantModel(BayesClassifier):
    """A fitted `KernelDiscriminant`.

    Attributes
    ----------
    varying : list of int
        The positions of the predictors in use. A constant is the same in every class, and cancels.
    densities : dict
        The estimate for each class that has rows, by its position among the levels.
    """

    specification: "KernelDiscriminant" = field(kw_only=True)
    varying: Sequence[int]
    densities: Mapping[int, KernelDensity]

    @override
    def predict_probabilities(self, rows: Rows) -> Floats:
        points = rows.matrix()[:, self.varying]
        logs = np.full((len(points), self.prior_probabilities.size), -np.inf)
        for k, density in self.densities.items():
            logs[:, k] = density.log_density(points)
        logs[~rows.complete()] = np.nan
        return posterior(self.prior_probabilities, logs)

    def leave_one_out(self, positions: Ints) -> Floats:
        """The probabilities of some training rows, each left out of its own class's density.

        The prior and the bandwidths are held. A class's only row stays in.
        """
        points = self.frame.select(positions).matrix()[:, self.varying]
        logs = np.full((len(points), self.prior_probabilities.size), -np.inf)
        for k, density in self.densities.items():
            in_class = self.frame.response.codes == k
            is_own = in_class[positions] & (in_class.sum() > 1)
            logs[~is_own, k] = density.log_density(points[~is_own])
            if is_own.any():
                position_in_class = in_class.cumsum() - 1
                logs[is_own, k] = density.log_leave_one_out(position_in_class[positions[is_own]])
        return posterior(self.prior_probabilities, logs)

    @property
    def bw(self) -> pd.DataFrame:
        """The bandwidths, with a row for each class and a column for each predictor."""
        names = [column.name for column in self.frame.predictors]
        return pd.DataFrame(self._bandwidths()).T.reindex(columns=names)

    @property
    def H(self) -> dict[Any, pd.DataFrame]:
        """Each class's bandwidth matrix, which is its kernel's covariance in the numbers."""
        columns = (self.frame.predictors[j] for j in self.varying)
        names = [column.name for column in columns if not column.is_factor]
        levels = self.frame.response.levels
        return {levels[k]: pd.DataFrame(f.H, names, names) for k, f in self.densities.items()}

    @property
    def has_matrices(self) -> bool:
        """Whether the kernels have more to them than `bw`."""
        return any(density.correlation is not None for density in self.densities.values())

    def _bandwidths(self) -> dict[Any, dict[str, float]]:
        names = [self.frame.predictors[j].name for j in self.varying]
        return {
            self.frame.response.levels[k]: dict(zip(names, density.bandwidths, strict=True))
            for k, density in self.densities.items()
        }

    @property
    @override
    def tuned_specification(self) -> "KernelDiscriminant":
        own = self._bandwidths()
        held = HeldMatrices(self.H, own) if self.has_matrices else HeldBandwidths(own)
        return replace(self.specification, selector=held, adjust=1, calibrates=False)

    @override
    def tidy(self) -> pd.DataFrame:
        """The `bandwidth` of each `class` and `term`, and if some are in time their `unit`."""
        table = self.bw.rename_axis(index="class", columns="term")
        table = table.melt(value_name="bandwidth", ignore_index=False).reset_index()
        return with_unit_column(table, self.frame.predictors)

    @override
    def plot(
        self,
        ax: Any = None,
        *,
        kind: str = "fit",
        which: str | Sequence[str] | None = None,
        **style: Any,
    ) -> Any:
        """Draw the decision regions, or each predictor's distribution within each class.

        Parameters
        ----------
        ax : Axes or array of Axes, optional
        kind : {"fit", "marginals"}
        which : str or list of str, optional
            The predictors to show, as in a plot of `knn`.
        **style
            For the points over regions, or for the curves.
        """
        if checks.option("kind", kind, ("fit", "marginals")) == "fit":
            return plot_regions(self, TITLE, which, ax, style)
        which = most_informative(self.frame, ax, which)
        chosen = [j for j in chosen_predictors(self.frame, which) if j in self.varying]
        curves = [Marginal(self.frame.predictors[j], partial(self._marginals, j)) for j in chosen]
        return plot_marginals(curves, list(self.bw.index), self.frame, ax, style)

    def _marginals(self, j: int, values: Floats) -> Floats:
        """The marginal density is the estimate from that variable alone."""
        logs = []
        for k, density in self.densities.items():
            alone = ClassSample.of([self.frame.predictors[j]], self.frame.response, k)
            marginal = KernelDensity(alone.data, density.bandwidths[[self.varying.index(j)]])
            logs.append(weighted_density(marginal, self.frame, k).log_density(values[:, None]))
        return np.exp(logs)


@dataclass(frozen=True, eq=False)
class KernelDiscriminant(Specification):
    """Kernel discriminant analysis of a factor response.

    Attributes
    ----------
    selector : Selector
        It chooses each class's bandwidths.
    adjust : float
        A multiplier of the numeric predictors' bandwidths.
    prior : dict or sequence of float, optional
        By class name, or in level order. The default is the classes' proportions.
    calibrates : bool
        Whether the selector's bandwidths are then `calibrated`, before any `adjust`.
    loss : optional
        The costs of errors.
    """

    selector: Selector[ClassSample] = field(default_factory=WithinClass)
    adjust: float = 1
    prior: Any = None
    calibrates: bool = field(default=True, kw_only=True)
    loss: Any = field(default=None, kw_only=True)

    model_class: ClassVar[type[KernelDiscriminantModel]] = KernelDiscriminantModel

    @override
    def fit(self, frame: ModelFrame) -> KernelDiscriminantModel:
        frame = one_row_per_case(frame)
        varying = [j for j, column in enumerate(frame.predictors) if not column.is_constant]
        if not varying:
            raise SampleError(
                f"Every predictor of {frame.formula!r} is constant. Give one that varies."
            )
        response = frame.response
        prior = class_prior(self.prior, response, class_totals(frame))
        columns = [frame.predictors[j] for j in varying]
        multipliers = np.array([1 if column.is_factor else self.adjust for column in columns])
        densities = {}
        findings = []
        for k in np.flatnonzero(response.counts).tolist():
            sample = ClassSample.of(columns, response, k)
            part = f"In class {sample.label!r}"
            with concerning(f"{part}: ", (response.name, sample.label)):
                selection = self.selector.select(sample)
            densities[k] = KernelDensity.of(sample.data, selection.bandwidths)
            findings += [InPart(part, finding) for finding in selection.findings]
        if self.calibrates:
            tuned = calibrated([*densities.values()], prior[list(densities)])
            densities = dict(zip(densities, tuned, strict=True))
        densities = {
            k: weighted_density(f.scaled(multipliers), frame, k) for k, f in densities.items()
        }
        return self.model_class(
            frame, prior, varying, densities, specification=self, findings=tuple(findings)
        )
