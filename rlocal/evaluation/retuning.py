"""What was chosen from a model's rows before it was fitted, and must be chosen again in each fold.

A bandwidth that was selected in one call and passed to another is just a number. It is traced by
its value: it has many digits, and is what a selector finds on these very rows. One that was
selected on other rows, or rounded, is held as given.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol, cast, runtime_checkable

import numpy as np

from rlocal._support.arrays import Floats
from rlocal._support.messages import quietly
from rlocal.bandwidths.conditional_cv import ConditionalCrossValidation
from rlocal.bandwidths.criteria import Criterion
from rlocal.bandwidths.distribution_cv import DistributionCrossValidation
from rlocal.bandwidths.full_matrix import MATRIX_METHODS, read_matrix
from rlocal.bandwidths.likelihood_cv import DensityCrossValidation
from rlocal.bandwidths.product_selectors import GivenBandwidths, NormalReference, normal_reference
from rlocal.bandwidths.reading import SELECTORS
from rlocal.bandwidths.regression_plug_in import RuppertSheatherWand
from rlocal.bandwidths.sample_summary import SampleSummary
from rlocal.bandwidths.selector import Fixed, Selection, Selector
from rlocal.bandwidths.univariate import EachVariable
from rlocal.bandwidths.weighted_likelihood import density_criterion
from rlocal.classification.discriminant import KernelDiscriminant
from rlocal.densities.conditional_models import ConditionalModel, Distribution
from rlocal.densities.mixed_model import MixedDensityModel
from rlocal.densities.model import DensitySpecification
from rlocal.models.model import Model, Specification
from rlocal.neighbors.model import KnnFit
from rlocal.neighbors.specification import Knn
from rlocal.regression.kernel_cv import RegressionCrossValidation
from rlocal.regression.kernel_model import KernelRegressionModel
from rlocal.regression.local_polynomial_models import PolynomialDensity, PolynomialRegression
from rlocal.regression.spline_model import SplineModel
from rlocal.regression.weighted_cv import regression_criterion

_STEP = 0.005  # a bandwidth is the optimum if no step of this relative size improves on it
_FLOORS = (0.25, 0.4, 0.6, 1, 1.5, 2.5, 4, 10)  # times the normal reference
_LARGEST_K = 1000
_WIDENINGS = np.geomspace(1, 64, 13)

_ProductKernel = KernelRegressionModel | MixedDensityModel | ConditionalModel


@runtime_checkable
class SuspectsSelectors(Protocol):
    """A density whose bandwidth may have come from a selector that no specification names."""

    def suspected_selectors(self) -> Iterator[Selector[Any]]:
        """Each takes the samples of the variables."""


@runtime_checkable
class ChoseAmongRivals(Protocol):
    """A model that chose among specifications by leaving out single rows."""

    def rival_specifications(self) -> Sequence[Specification]:
        """Those that it chose among."""


@dataclass(frozen=True)
class _OfPredictor:
    """A density's selector, for local polynomials."""

    selector: Selector[Any]

    def select(self, data: tuple[Floats, Any]) -> Selection:
        return self.selector.select({"x": SampleSummary(data[0])})


def traced_selector(model: Model) -> Any:
    """The selector that its fixed bandwidths came from, or None."""
    given = getattr(model.specification, "bandwidth", None)
    if not isinstance(given, Fixed):
        return None
    bandwidths = np.asarray(given.bandwidths, float)
    is_product = isinstance(model, _ProductKernel)
    counts_neighbours = is_product and cast(Any, model).estimator.data.bwtype != "fixed"
    if all(float(f"{h:.4g}") == h for h in bandwidths.flat) and not counts_neighbours:
        return None
    with quietly():
        for selector, gives in _suspects(model):
            try:
                if gives(bandwidths):
                    return selector
            except ValueError:  # it has no answer for these rows
                continue
    return None


def _suspects(model: Model) -> Iterator[tuple[Any, Any]]:
    """Each selector that suits the model, and a test of whether it gives some bandwidths."""
    if isinstance(model, KernelRegressionModel | MixedDensityModel):
        data = model.estimator.data
        of_regression = ("cv.ls", "cv.aic") if data.weights is None else ("cv.ls",)
        for method in of_regression if model.frame.responses else ("cv.ml", "cv.ls"):
            if isinstance(model, KernelRegressionModel):
                of_means = regression_criterion(
                    model.estimator.data, model.estimator.degree, method
                )
                yield RegressionCrossValidation(method), partial(_is_optimum, of_means)
            else:
                of_density = density_criterion(data, method)
                yield DensityCrossValidation(method), partial(_is_optimum, of_density)
        if isinstance(model, MixedDensityModel) and data.weights is None:
            yield NormalReference(), partial(_selects, NormalReference(), data)
    elif isinstance(model, ConditionalModel):
        is_cumulative = isinstance(model.specification, Distribution)
        validation = (
            DistributionCrossValidation() if is_cumulative else ConditionalCrossValidation()
        )
        yield validation, partial(_is_optimum, validation.criterion(model.estimator.data))
    elif isinstance(model.specification, DensitySpecification):
        names = [column.name for column in model.frame.predictors]
        samples = dict(zip(names, model.specification.fit(model.frame).samples, strict=True))
        others = model.suspected_selectors() if isinstance(model, SuspectsSelectors) else ()
        own: list[Any] = [EachVariable(each, name) for name, each in SELECTORS.items()]
        if len(samples) > 1 and np.ndim(cast(Fixed, model.specification.bandwidth).bandwidths) > 1:
            own = [read_matrix("bw", name, names) for name in MATRIX_METHODS]
        for selector in (*own, *others):
            yield selector, partial(_selects, selector, samples)
    elif isinstance(model, PolynomialDensity) and isinstance(model, SuspectsSelectors):
        for of_x in map(_OfPredictor, model.suspected_selectors()):
            yield of_x, partial(_selects, of_x, (model.frame.predictors[0].values, None))
    elif isinstance(model, PolynomialRegression):
        pairs = model.frame.predictors[0].values, model.frame.response.values
        yield RuppertSheatherWand(), partial(_selects, RuppertSheatherWand(), pairs)


def _selects(selector: Any, data: Any, bandwidths: Floats) -> bool:
    selected = selector.select(data).bandwidths
    return selected.shape == bandwidths.shape and np.allclose(selected, bandwidths, 1e-6, 0)


def _is_optimum(criterion: Criterion, bandwidths: Floats) -> bool:
    """Whether no step in one bandwidth lowers the criterion, which costs far less than a search."""
    data = criterion.data
    value = criterion(data.precisions(bandwidths))
    least = value - 1e-8 * criterion.scale_at(value)
    for j, variable in enumerate(data.kernels):
        h = bandwidths[j]
        if data.counts_neighbours(variable):
            most = data.unique.distinct[list(data.order).index(j)].size - 1
            steps = np.clip([h - 1, h + 1], 1, most)
        elif variable.kind == "numeric":
            steps = h * np.array([1 - _STEP, 1 + _STEP])
        else:
            steps = np.clip(h + _STEP * np.array([-1, 1]), 0, variable.unit * (1 - 1e-6))
        for step in steps:
            moved = np.where(np.arange(bandwidths.size) == j, step, bandwidths)
            if criterion(data.precisions(moved)) < least:
                return False
    return bool(np.isfinite(value))


def smoother_rivals(model: Model) -> list[Specification]:
    """What to choose among when whole groups are left out. It is empty if there is no such choice.

    Leaving out single rows smooths too little, as a row's own group predicts it. So a product
    kernel keeps its bandwidths, which say what variables matter, but tries several floors for them.
    """
    specification: Any = model.specification
    if isinstance(model, KnnFit) and isinstance(specification, Knn) and model.chose_k:
        most = min(max(len(model.frame) // 2, 1), _LARGEST_K)
        default = np.unique(np.geomspace(1, most, 30).round())
        ks = default if specification.k is None else specification.k
        return [replace(specification, k=int(k)) for k in ks]
    if isinstance(model, ChoseAmongRivals):
        return list(model.rival_specifications())
    if isinstance(specification, KernelDiscriminant) and specification.calibrates:
        tuned: Any = model.tuned_specification
        return [replace(tuned, adjust=c) for c in _WIDENINGS.tolist()]
    if isinstance(model, SplineModel) and (
        specification.df is specification.spar is specification.lambda_ is None
    ):
        spline = model.search.spline
        dfs = np.geomspace(2.01, max(spline.df, 2.01), 12)[:-1]
        smoother = [replace(specification, df=df) for df in np.unique(dfs).tolist()]
        return [*smoother, model.tuned_specification]
    if isinstance(model, _ProductKernel):
        data, chosen = model.estimator.data, model.estimator.bandwidths
        is_validated = isinstance(
            specification.bandwidth, RegressionCrossValidation | DensityCrossValidation
        )
        if is_validated and data.numeric and data.bwtype == "fixed":
            reference = normal_reference(data.kernels)
            floored = np.unique([np.maximum(chosen, c * reference) for c in (0, *_FLOORS)], axis=0)
            return [replace(specification, bandwidth=GivenBandwidths(each)) for each in floored]
    return []
