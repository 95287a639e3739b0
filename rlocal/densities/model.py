"""The specification and the model of a kernel density in numeric variables."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._engine.kernels import GAUSSIAN, Kernel
from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints, read_only
from rlocal._support.findings import Finding
from rlocal._support.messages import UnsupportedError, shown
from rlocal.bandwidths.full_matrix import AllVariables
from rlocal.bandwidths.lengths import with_unit
from rlocal.bandwidths.reading import SELECTORS
from rlocal.bandwidths.sample_summary import SampleSummary, WeightedSummary
from rlocal.bandwidths.selector import Fixed, Selector
from rlocal.bandwidths.univariate import EachVariable
from rlocal.densities.band_limits import BandInputs
from rlocal.densities.distribution import (
    UnivariateDistribution,
    joint_area_below,
    kernel_draws,
    tilted_area_below,
)
from rlocal.densities.kernel_density import KernelDensity
from rlocal.densities.reflection import Bounds, Folded, read_bounds
from rlocal.densities.region_methods import HasRegions
from rlocal.frames.columns.column import Column, conform
from rlocal.frames.columns.tables import as_series, is_table
from rlocal.frames.columns.vectors import as_numbers, as_weights, numeric
from rlocal.frames.formula.frame import FormulaFrame
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models import layout
from rlocal.models.model import Specification
from rlocal.random.sampling import sample
from rlocal.random.stream import drawing_from, stream_for

QUARTILES = (0, 0.25, 0.5, 0.75, 1)
_SILVERMAN = EachVariable(SELECTORS["nrd0"], "nrd0")


class ZeroWeightsLeftOut(Finding):
    """Some rows have weight 0, and had no say in the bandwidth."""


@dataclass(frozen=True, eq=False)
class DensitySpecification(Specification):
    """A `KernelDensity` of all the frame's variables.

    Attributes
    ----------
    bandwidth : Selector
        It gives the kernel's standard deviation in each variable, which `adjust` multiplies, or
        the covariance matrix of a Gaussian kernel.
    bounds : optional
        As in `density`. Mass beyond them is reflected.
    area : float or None
        What the frame's weights are scaled to sum to. None leaves them as they are.
    weighted_bw : bool
        Whether the selector heeds them, as survey weights.
    """

    kernel: Kernel = GAUSSIAN
    bandwidth: Selector[Mapping[str, SampleSummary]] = _SILVERMAN
    adjust: float = 1.0
    bounds: Any = None
    area: float | None = 1.0
    weighted_bw: bool = False

    @property
    def selector_name(self) -> str:
        """As `density` calls it, such as "nrd0". Numbers are "given"."""
        selector = self.bandwidth
        return selector.name if isinstance(selector, EachVariable | AllVariables) else "given"

    def selectors_sample(self, sample: SampleSummary, weights: Floats | None) -> SampleSummary:
        """One variable as the selector sees it: without rows of weight 0, and perhaps weighted."""
        if weights is None:
            return sample
        if not weights.all():
            sample, weights = sample.keeping(np.flatnonzero(weights)), weights[weights > 0]
        return (
            WeightedSummary(sample.x, weights) if self.weighted_bw and np.ptp(weights) else sample
        )

    @override
    def fit(self, frame: ModelFrame) -> "KernelDensityModel":
        variables = [as_number(column) for column in frame.predictors]
        weights = frame.weights
        if weights is not None:
            weights = as_weights("weights", weights, len(frame))
            if self.area is not None:
                weights = weights / (weights.sum() / self.area)
        bounds = read_bounds(self.bounds, variables)
        samples = {column.name: SampleSummary(column.values) for column in variables}
        seen = {name: self.selectors_sample(each, weights) for name, each in samples.items()}
        bandwidths, findings, _ = self.bandwidth.select(seen)
        if weights is not None and not isinstance(self.bandwidth, Fixed):
            if self.weighted_bw:
                # Findings compare a weighted bandwidth with a binned one that nobody would expect.
                findings = () if np.ptp(weights) else findings
            elif not weights.all():
                findings += (ZeroWeightsLeftOut(),)
        if bandwidths.ndim > 1 and not self.kernel.is_gaussian:
            raise UnsupportedError(
                f"kernel={self.kernel.name!r} cannot have a bandwidth matrix. Use the Gaussian "
                "kernel, or give a bandwidth for each variable."
            )
        estimate = KernelDensity.of_numbers(
            [column.values for column in variables], bandwidths, self.kernel, weights
        ).scaled(self.adjust)
        return KernelDensityModel(
            frame, estimate, tuple(samples.values()), bounds, specification=self, findings=findings
        )


@dataclass(frozen=True, eq=False, repr=False)
class KernelDensityModel(HasRegions):
    """A kernel density estimate in one or more numeric variables.

    Attributes
    ----------
    estimate : KernelDensity
        That of the observations, before any reflection.
    samples, bounds : tuple
        Each variable's values with their summaries, and where it can lie.
    """

    specification: DensitySpecification = field(kw_only=True)
    estimate: KernelDensity
    samples: tuple[SampleSummary, ...]
    bounds: tuple[Bounds, ...]

    @classmethod
    def extending(cls, model: "KernelDensityModel", **added: Any) -> Self:
        """`model` as a subclass, with the fields that this adds or changes."""
        return cls(**{name: getattr(model, name) for name in _MODEL_FIELDS} | added)

    @property
    def bw(self) -> Any:
        """The kernel's standard deviation: a number, or an array in the order of `names`."""
        bandwidths = self.estimate.bandwidths
        if bandwidths.size > 1:
            return read_only(bandwidths)
        return with_unit(bandwidths[0], self.frame.predictors[0])

    def shown_lengths(self, lengths: Any, digits: int = 4) -> Any:
        """One for each variable: as they are, or all as text with units if any is in time."""
        if not any(column.is_time for column in self.frame.predictors):
            return lengths
        pairs = zip(np.atleast_1d(lengths), self.frame.predictors, strict=True)
        return [layout.length(length, column, digits) for length, column in pairs]

    @property
    def H(self) -> Floats:
        """The bandwidth matrix, which is the kernel's covariance."""
        return read_only(self.estimate.H)

    @property
    def n(self) -> int:
        """The number of observations."""
        return len(self.frame)

    @property
    def kernel(self) -> str:
        """The kernel's name."""
        return self.estimate.kernel.name

    @property
    def names(self) -> list[str]:
        """The variables' names."""
        return [column.name for column in self.frame.predictors]

    @property
    @override
    def variables(self) -> list[Column]:
        """The frame's columns, as numbers."""
        return [as_number(column) for column in self.frame.predictors]

    @property
    def is_bounded(self) -> bool:
        """Whether any mass is reflected."""
        return self.folded.is_bounded

    @cached_property
    @override
    def folded(self) -> Folded:
        return Folded(self.estimate, self.bounds)

    @property
    def reflected(self) -> KernelDensity:
        """The `estimate` with any mirror images. Within the bounds, a product kernel's density."""
        return self.folded.with_images

    @property
    @override
    def tuned_specification(self) -> DensitySpecification:
        estimate = self.estimate
        held = estimate.bandwidths if estimate.correlation is None else estimate.H
        return replace(self.specification, bandwidth=Fixed(held), adjust=1.0)

    @override
    def row_masses(self) -> Floats | None:
        return self.estimate.data.weights

    @override
    def support(self, position: int) -> Bounds:
        return self.bounds[position]

    @override
    def smoothing(self) -> dict[int, float]:
        return dict(enumerate(self.estimate.bandwidths))

    @override
    def band_inputs(self, rows: Rows, clusters: Ints | None) -> list[BandInputs]:
        (inputs,) = super().band_inputs(rows, clusters)
        # Bounds would not stay along the axes of sheared variables.
        is_sheared = self.estimate.is_tilted and not self.is_bounded
        return [replace(inputs, root=self.estimate.root) if is_sheared else inputs]

    @override
    def rows_of(self, newdata: Any) -> Rows:
        if is_on_axis(self.frame, newdata):
            return rows_on_axis(self.frame, newdata)
        return super().rows_of(newdata)

    @override
    def log_density(self, rows: Rows) -> Floats:
        return self.log_density_at(rows.matrix())

    def log_density_at(self, points: Floats) -> Floats:
        """The same for a matrix, with a column for each variable."""
        return self.folded.log_density(points)

    @override
    def predict(self, newdata: Any = None) -> pd.Series:
        """The density at some points, by the exact sum rather than from a curve or a grid.

        Parameters
        ----------
        newdata : DataFrame or sequence of float, optional
            For one variable, a sequence gives points on the curve's axis. The formula is first
            applied to a table, and to a Series that has the name of the formula's column. The
            default is the observations.
        """
        storages = [column.storage for column in self.frame.predictors]
        if storages in (["real"], ["integer"]) and _are_plain_numbers(newdata):
            points = np.array(newdata, float)[:, None]
            return pd.Series(np.exp(self.log_density_at(points)), name="density")
        rows = self.rows_of(newdata)
        return pd.Series(np.exp(self.log_density(rows)), rows.index, name="density")

    @cached_property
    def _distribution(self) -> UnivariateDistribution:
        return UnivariateDistribution(self.reflected, self.bounds[0])

    def probability_below(self, rows: Rows) -> Floats:
        """The distribution function at each row."""
        if len(self.samples) == 1:
            return self._distribution.cdf(rows.predictors[0].values)
        if self.estimate.is_tilted:
            areas = tilted_area_below(self.estimate, self.bounds, rows.matrix())
        else:
            areas = joint_area_below(self.reflected, self.bounds, rows.matrix())
        return areas / self.estimate.masses.sum()

    def cdf(self, newdata: Any = None) -> Any:
        """The proportion of the mass at or below some points, which are as in `predict`.

        For one variable, a number gives a number and an array an array, so that SciPy's tests can
        call it. Otherwise it is a Series.
        """
        rows = self.rows_of(newdata)
        probabilities = self.probability_below(rows)
        if len(self.samples) == 1 and isinstance(newdata, np.ndarray):
            return probabilities
        if pd.api.types.is_scalar(newdata) and newdata is not None:
            return probabilities[0]
        return pd.Series(probabilities, rows.index, name="cdf")

    def quantile(self, probs: Any = QUARTILES) -> Any:
        """The inverse of `cdf`: a Series indexed by `probs`, or one value for one probability."""
        if len(self.samples) > 1:
            raise TypeError("Several variables have no quantiles. Estimate the density of one.")
        probabilities = as_numbers("probs", probs)
        if ((probabilities < 0) | (probabilities > 1)).any():
            raise ValueError(
                f"probs={shown(probs)} cannot be used. Give probabilities from 0 to 1."
            )
        (variable,) = self.variables
        points = self._distribution.quantile(probabilities)
        if variable.storage == "date":
            points[np.isinf(points)] = np.nan
        points = variable.restored(points)
        if np.isscalar(probs):
            return points[0]
        return pd.Series(points, probabilities, name=variable.name)

    def sample(self, size: int, *, seed: int | None = None) -> Any:
        """Draw observations at random and move each by the kernel. Several variables give a table.

        For one variable and the Gaussian kernel, the draws are those of
        ``sample(x, size, replace=True) + rnorm(size, 0, bw)``.
        """
        size = checks.count("size", size)
        estimate = self.estimate
        weights = estimate.data.weights
        if len(self.samples) > 1 and weights is not None and not np.ptp(weights):
            weights = None
        draws = {}
        with drawing_from(stream_for(seed)):
            rows = sample(len(self.frame), size, replace=True, prob=weights)
            noise = np.array([kernel_draws(estimate.kernel, size) for _ in self.samples])
        if estimate.correlation is not None:
            noise = np.linalg.cholesky(estimate.correlation) @ noise
        for j, column in enumerate(self.variables):
            values = self.bounds[j].folded(column.values[rows] + estimate.bandwidths[j] * noise[j])
            draws[column.name] = column.restored(values)
        return pd.DataFrame(draws) if len(draws) > 1 else draws[self.names[0]]


_MODEL_FIELDS = [each.name for each in fields(KernelDensityModel)]


def _are_plain_numbers(values: Any) -> bool:
    """Whether they have no labels or dates, and so need no typing."""
    if type(values) is np.ndarray:
        return values.ndim == 1 and values.dtype.kind in "fiu"
    return type(values) is list and {*map(type, values)} <= {int, float}


def as_number(column: Column) -> Column:
    """A numeric column as it is, and a logical one as 0 and 1."""
    return replace(numeric(column), kind="numeric", levels=()) if column.is_factor else column


def is_on_axis(frame: ModelFrame, newdata: Any) -> bool:
    """Whether `newdata` are values of a frame's one variable, and not input for its formula."""
    if len(frame.predictors) > 1 or newdata is None or isinstance(newdata, Rows):
        return False
    needed = frame.blueprint.needed if isinstance(frame, FormulaFrame) else ()
    return not (is_table(newdata) or str(getattr(newdata, "name", None)) in needed)


def rows_on_axis(frame: ModelFrame, values: Any) -> Rows:
    """Values of a frame's one variable, as rows."""
    series = as_series("newdata", values)
    variable = as_number(frame.predictors[0])
    if variable.storage == "duration" and series.dtype.kind in "fiu":  # days, as results give them
        return Rows((variable.holding(as_numbers("newdata", series)),), series.index)
    return Rows((conform(series, variable),), series.index)
