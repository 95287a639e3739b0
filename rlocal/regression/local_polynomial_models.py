"""The specification of local polynomials, and its models of a mean, a density and a derivative."""

from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._engine.kernel_sums.local_polynomial import within
from rlocal._support.arrays import Floats
from rlocal._support.messages import SampleError
from rlocal.bandwidths.selector import Fixed, Selector
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models.model import DensityModel, Model, Regressor, Specification
from rlocal.plots.effects import plot_profiles
from rlocal.regression.band import Band, NoBandError
from rlocal.regression.banded_plots import PlotsBands
from rlocal.regression.local_polynomial import HistogramSmoother, PolynomialSmoother


@dataclass(frozen=True, eq=False)
class LocalPolynomial(Specification):
    """Local polynomials in one predictor. A frame without a response gets its density.

    Attributes
    ----------
    bandwidth : Selector
        It is given the predictor and the response, and chooses a bandwidth for each of the `knots`.
    limits : (float, float) or None
        The range of the estimate. With `truncate`, rows outside it are left out, and otherwise they
        are moved to its ends. A density's default is the range of the data.
    """

    bandwidth: Selector[tuple[Floats, Floats]]
    degree: int = 1
    derivative: int = 0
    knots: Floats | None = None
    limits: tuple[float, float] | None = None
    truncate: bool = True

    @override
    def fit(self, frame: ModelFrame) -> "PolynomialModel":
        x = frame.predictors[0].values
        y = frame.response.values if frame.responses else np.empty(0)
        bandwidths, findings, _ = self.bandwidth.select((x, y))
        knots = np.zeros(1) if self.knots is None else self.knots
        if self.limits:
            x, y = within(x, y, *self.limits, self.truncate)
        elif x[0] == x[-1] and not np.ptp(x):  # the first test nearly always spares the second
            raise SampleError(f"Every x is {x[0]:g}. Give values that vary.")
        kind: type[PolynomialModel]
        if frame.responses:
            kind = PolynomialRegression
            smoother = PolynomialSmoother(x, y, self.degree, bandwidths, knots, self.limits)
        else:
            kind = PolynomialDensity
            smoother = HistogramSmoother(
                x, y, self.degree, bandwidths, knots, self.limits, n=len(frame)
            )
        if self.derivative:
            kind = PolynomialDerivative
        return kind(frame, smoother, specification=self, findings=findings)


@dataclass(frozen=True, eq=False, repr=False)
class PolynomialModel(Model):
    """What the three models share."""

    smoother: PolynomialSmoother
    specification: LocalPolynomial = field(kw_only=True)

    @property
    @override
    def tuned_specification(self) -> LocalPolynomial:
        return replace(self.specification, bandwidth=Fixed(self.smoother.bandwidths))

    def estimate(self, rows: Rows) -> Floats:
        """The mean, the density or the derivative at each row, and NaN where it is undefined."""
        return self.smoother.estimate(rows.predictors[0].values, self.specification.derivative)

    def standard_errors(self, rows: Rows) -> Floats:
        """The robust standard error of a regression's `estimate`."""
        if not self.frame.responses:
            raise ValueError("se=True is for a regression. Give y, or bootstrap this with boot().")
        return self.smoother.errors(rows.predictors[0].values, self.specification.derivative)


@dataclass(frozen=True, eq=False, repr=False)
class PolynomialRegression(PolynomialModel, PlotsBands, Regressor):
    """The local polynomial estimate of a regression function."""

    @override
    def predict_mean(self, rows: Rows) -> Floats:
        return self.estimate(rows)

    def smoother_weights(self, rows: Rows) -> Floats:
        """The weight of each training row's response in the fit at each of `rows`."""
        weights = self.smoother.weights(rows.predictors[0].values)
        x, limits = self.frame.predictors[0].values, self.specification.limits
        if limits is None or x.size == self.smoother.x.size:
            return weights
        of_all_rows = np.repeat(0 * weights[:, :1], x.size, axis=1)  # undefined rows stay NaN
        of_all_rows[:, (limits[0] <= x) & (x <= limits[1])] = weights
        return of_all_rows


@dataclass(frozen=True, eq=False, repr=False)
class PolynomialDensity(PolynomialModel, DensityModel):
    """The local polynomial estimate of a density. Above degree 0, it can fall below zero."""

    @override
    def log_density(self, rows: Rows) -> Floats:
        """The log of the estimate's positive part."""
        with np.errstate(divide="ignore"):
            return np.log(np.maximum(self.estimate(rows), 0))

    @override
    def predict(self, newdata: Any = None) -> pd.Series:
        """The estimate at each row of `newdata`, or at the observations."""
        rows = self.rows_of(newdata)
        return pd.Series(self.estimate(rows), rows.index, name="density")

    def residuals(self) -> NoReturn:
        """Refused, as there is no response."""
        raise ValueError("A density has no response, and so no residuals. Give y for a regression.")


class PolynomialDerivative(PolynomialModel, PlotsBands):
    """A derivative of either. It can be bootstrapped, but no observation can judge it."""

    @property
    def label(self) -> str:
        """What it estimates."""
        name = self.frame.response.name if self.frame.responses else "Density"
        return f"Derivative {self.specification.derivative} of {name}"

    def predict_mean(self, rows: Rows) -> Floats:
        """The derivative at each row."""
        return self.estimate(rows)

    @override
    def predict(self, newdata: Any = None) -> pd.Series:
        """The derivative at each row of `newdata`, or of the training data."""
        rows = self.rows_of(newdata)
        return pd.Series(self.estimate(rows), rows.index, name=self.label)

    @override
    def bands(
        self, newdata: Any = None, level: float = 0.95, kind: str = "pointwise", **options: Any
    ) -> pd.DataFrame:
        """Confidence limits for the true slope, with the options of a regression's `bands`."""
        self._check_is_slope()
        options = {"gradient": self.frame.predictors[0].name} | options
        return super().bands(newdata, level, kind, **options)

    @override
    def band_at(self, rows: Rows, level: float = 0.95, **options: Any) -> Band:
        self._check_is_slope()
        return super().band_at(rows, level, **options | {"gradient": 0})

    @override
    def predict_gradient(self, rows: Rows, position: int) -> Floats:
        return self.estimate(rows)

    def _check_is_slope(self) -> None:
        if self.specification.derivative > 1 or not self.frame.responses:
            raise NoBandError(
                "Of derivatives, only a regression's first has a band for the truth. Use "
                'boot(fit).bands(target="smoothed").'
            )

    @override
    def plot(self, ax: Any = None, **style: Any) -> Any:
        """Draw the derivative."""
        return plot_profiles(self.frame, self.estimate, self.label, (), ax, None, style)

    @property
    @override
    def loss(self) -> NoReturn:
        self._refuse("it cannot be cross-validated")

    def residuals(self) -> NoReturn:
        """Refused, as the data hold no values of the derivative."""
        self._refuse("it has no residuals")

    def _refuse(self, consequence: str) -> NoReturn:
        raise ValueError(
            f"This fit is of a derivative, which the data do not observe, so {consequence}. Use "
            "the fit of the function itself, with drv=0."
        )
