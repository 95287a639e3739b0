"""The specification and the model of a kernel density of numbers and factors."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.messages import UnsupportedError
from rlocal.bandwidths.kernel_data import KernelData
from rlocal.bandwidths.likelihood_cv import DensityCrossValidation
from rlocal.bandwidths.product_selectors import GivenBandwidths, NormalReference, check_enough_rows
from rlocal.bandwidths.selector import Selection, Selector
from rlocal.bandwidths.variable_kernels import KernelTypes, variable_kernels
from rlocal.bandwidths.weighted_likelihood import WeightedDensityCrossValidation
from rlocal.bandwidths.weighted_rows import check_counts, shares_of
from rlocal.densities.kernel_density import KernelDensity
from rlocal.densities.reflection import UNBOUNDED, Folded
from rlocal.densities.region_methods import HasRegions
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models.case_weights import one_row_per_case
from rlocal.models.model import Specification
from rlocal.plots.bands import Band


@dataclass(frozen=True)
class MixedDensity(Specification):
    """A `KernelDensity` with a kernel for each kind of variable."""

    kernels: KernelTypes = field(default_factory=KernelTypes)
    bandwidth: Selector[KernelData] = field(default_factory=DensityCrossValidation)

    @override
    def fit(self, frame: ModelFrame) -> "MixedDensityModel":
        given, frame = frame, one_row_per_case(frame)
        variables, findings = variable_kernels(frame.predictors, self.kernels, for_density=True)
        bwtype, selector = self.kernels.bwtype, self.bandwidth
        data = KernelData(variables, frame.predictors, bwtype, shares_of(frame, bwtype))
        if isinstance(selector, DensityCrossValidation | NormalReference):
            check_enough_rows(data, selector.method, 2)
        if isinstance(selector, DensityCrossValidation):
            check_counts(given, frame)
            if data.weights is not None:
                selector = WeightedDensityCrossValidation(selector.method, selector.n_starts)
        elif isinstance(selector, NormalReference) and data.weights is not None:
            raise UnsupportedError(
                "bwmethod='normal-reference' takes no sampling weights. Use 'cv.ml' or 'cv.ls'."
            )
        selection = selector.select(data)
        return MixedDensityModel(
            frame,
            KernelDensity(data, selection.bandwidths),
            selection,
            specification=self,
            findings=(*findings, *selection.findings),
        )


@dataclass(frozen=True, eq=False, repr=False)
class MixedDensityModel(HasRegions):
    """A kernel density that takes typed rows."""

    estimator: KernelDensity
    selection: Selection
    specification: MixedDensity = field(kw_only=True)

    knows_empty_levels = True

    @property
    @override
    def tuned_specification(self) -> MixedDensity:
        return replace(self.specification, bandwidth=GivenBandwidths(self.estimator.bandwidths))

    @property
    @override
    def folded(self) -> Folded:
        return Folded(self.estimator, [UNBOUNDED] * self.estimator.bandwidths.size)

    @property
    def sampling_weights(self) -> Floats | None:
        """Those of the training rows, if they have any."""
        return self.frame.weights

    @override
    def row_masses(self) -> Floats | None:
        return self.estimator.data.weights

    @override
    def log_density(self, rows: Rows) -> Floats:
        return self.estimator.log_density(rows.matrix())

    @override
    def band_at(self, rows: Rows, **options: Any) -> Band:
        target = checks.option("target", options.get("target", "true"), ("true", "smoothed"))
        if target == "smoothed" and (order := self.estimator.data.kernel_order) > 2:
            raise UnsupportedError(
                f"target='smoothed' is not supported with ckerorder={order}. Use target='true', or "
                "the standard errors."
            )
        return super().band_at(rows, **options)

    @override
    def smoothing(self) -> dict[int, float]:
        data = self.estimator.data
        if data.bwtype != "fixed":
            return super().smoothing()
        return {
            j: self.estimator.bandwidths[j] * k.sd
            for j, k in zip(data.order.tolist(), data.numeric, strict=False)
        }

    def standard_errors(self, rows: Rows, density: Floats) -> Floats:
        r"""The asymptotic errors of the `density` at `rows`.

        With R(K), the integral of the squared kernel, and a product over the numeric variables:

        .. math:: \mathrm{se}^2 = \frac{\hat f(x)}{n} \prod_j \frac{R(K)}{h_j}.

        Under sampling weights that sum to 1, the estimate with their squares replaces f / n.
        """
        data = self.estimator.data
        if data.weights is not None:
            squared = KernelData(data.kernels, data.values, weights=data.n * data.weights**2)
            density = np.exp(replace(self.estimator, data=squared).log_density(rows.matrix()))
        complete = np.flatnonzero(rows.complete())
        points = data.points(rows.select(complete).predictors)
        widths = data.local_widths(self.estimator.bandwidths, points)
        roughness = np.prod([variable.roughness for variable in data.numeric])
        errors = 0 * density
        heights = np.where(density < 0, np.nan, density)[complete]
        errors[complete] = np.sqrt(heights * roughness / data.n / widths.prod(axis=0))
        return errors
