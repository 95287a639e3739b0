"""The results of ``loess`` and ``loess.smooth``."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Bools
from rlocal.frames.formula.frame import FormulaFrame
from rlocal.frames.rows import Rows
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.models.standard_errors import wants_errors
from rlocal.plots import canvas, planes
from rlocal.ports.smooth_curve import SmoothCurve
from rlocal.regression.loess_smoother import LoessModel
from rlocal.regression.standard_errors import PredictsErrors


@dataclass(frozen=True, eq=False, repr=False)
class LoessCurve(SmoothCurve, PredictsErrors, LoessModel):
    """The result of `loess_smooth`."""


@dataclass(frozen=True, eq=False, repr=False)
class LoessFit(LoessModel):
    """The result of `loess`."""

    frame: FormulaFrame

    @property
    def n(self) -> int:
        """The number of observations."""
        return len(self.frame)

    @property
    def enp(self) -> float:
        """The equivalent number of parameters."""
        return float(self.deltas[0] + 2 * self.trace - self.n)

    @property
    def s(self) -> float:
        """The residual standard error."""
        return self.residual_scale

    @property
    def df(self) -> float:
        """The degrees of freedom for a t interval."""
        return float(self.deltas[0] ** 2 / self.deltas[1])

    @override
    def methods_at(self, rows: Rows) -> tuple[Bools, Bools]:
        """R's interpolated surface ends with the data. A refit's goes on, to score every row."""
        is_interpolated, is_direct = super().methods_at(rows)
        return is_interpolated, is_direct & (self.specification.surface == "direct")

    @override
    def predict(
        self, newdata: Any = None, se: bool = False, *, se_fit: bool = False
    ) -> pd.Series | pd.DataFrame:
        """Predict each row of `newdata`, or of the training data.

        Parameters
        ----------
        newdata : DataFrame, optional
            As in R, a row outside the range of the data is missing, unless ``surface="direct"``.
        se, se_fit : bool
            Either gives a DataFrame of the `fit` and its standard error, `se_fit`. That is R's,
            which takes the noise to have the same variance everywhere.
        """
        se = wants_errors(se, se_fit)
        rows, response = self.rows_of(newdata), self.frame.response
        fit = self.predict_mean(rows)
        if se:
            errors = self.standard_errors(rows)
            return pd.DataFrame({"fit": response.restored(fit), "se_fit": errors}, rows.index)
        return pd.Series(response.restored(fit), rows.index, name=response.name)

    @override
    def fitted(self) -> pd.Series:
        """The fit at the training rows."""
        values, response = self.last.fitted.copy(), self.frame.response
        return pd.Series(response.restored(values), self.frame.index, name=response.name)

    @override
    def residuals(self) -> pd.Series:
        """The response minus the fit."""
        residuals = self.frame.response.values - self.last.fitted
        return pd.Series(residuals, self.frame.index, name=self.frame.response.name)

    @override
    def tidy(self) -> pd.DataFrame:
        """The predictors, and each row's `fitted` value and `residual`."""
        columns = {"fitted": self.fitted().array, "residual": self.residuals().array}
        return pd.concat([self.frame.to_pandas(), pd.DataFrame(columns, self.frame.index)], axis=1)

    @override
    def plot(
        self,
        ax: Any = None,
        *,
        kind: str = "fit",
        which: str | Sequence[str] | None = None,
        by: str | bool | None = None,
        bands: Any = None,
        **style: Any,
    ) -> Any:
        """Draw the "fit" against each predictor, the "surface" over two, or the "residuals".

        The fit has 95% bands for the true function. `bands` is as in a plot of `npreg`.
        """
        kind = checks.option("kind", kind, ("fit", "surface", "residuals"))
        if kind == "residuals":
            return canvas.plot_residuals(
                ax,
                self.frame.response,
                self.fitted().to_numpy(),
                self.residuals().to_numpy(),
                style,
            )
        if kind == "surface":
            plane = planes.Plane(self.frame, which, planes.RESOLUTION // 2)
            return planes.plot_surface(plane, self.predict_mean, "Loess", ax, style)
        return super().plot(ax, which=which, by=by, bands=bands, **style)

    def _facts(self) -> dict[str, Any]:
        spread = "Standard Error" if self.specification.family == "gaussian" else "Scale Estimate"
        return {
            "Equivalent Number of Parameters": layout.number(round(self.enp, 2)),
            f"Residual {spread}": layout.number(self.s, 4),
        }

    @override
    def __repr__(self) -> str:
        facts = {"Number of Observations": self.n} | self._facts()
        return "\n".join(["Call:", self.call, "", *(f"{k}: {v} " for k, v in facts.items())])

    @override
    def report(self) -> Report:
        names = ("span", "degree", "family", "surface")
        settings = {name.title(): getattr(self.specification, name) for name in names}
        return Report("Local regression", self.data_facts() | self._facts() | settings)
