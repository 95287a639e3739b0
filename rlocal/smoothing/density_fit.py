"""A fitted kernel density estimate."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats
from rlocal._support.messages import counted
from rlocal.columns.column import Column, conform
from rlocal.columns.tables import NamedColumns, as_series, as_table, has_names
from rlocal.columns.vectors import LARGEST, numeric
from rlocal.formula.frame import ModelFrame
from rlocal.kernel_sums.exact import exact_density
from rlocal.kernels import Kernel
from rlocal.results import canvas, layout
from rlocal.results.base import Refittable
from rlocal.results.report import Report
from rlocal.smoothing.density_curve import Sample
from rlocal.smoothing.density_options import other_spellings

_SIX_NUMBERS = ("Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max.")


@dataclass(frozen=True, eq=False, repr=False)
class DensityFit(Refittable):
    """The result of `density`.

    Attributes
    ----------
    x, y : ndarray
        The points of the curve, and the density at them.
    bw : float
        The bandwidth: the kernel's standard deviation.
    n : int
        The number of observations.
    """

    x: Floats
    y: Floats
    bw: float
    _kernel: Kernel
    _selector: str
    _sample: Sample
    _variable: Column
    _frame: ModelFrame | None

    @property
    def n(self) -> int:
        """The number of observations."""
        return self._sample.n

    @property
    def kernel(self) -> str:
        """The kernel's name."""
        return self._kernel.name

    @property
    def data_name(self) -> str:
        """The variable's name."""
        return self._variable.name

    def predict(self, newdata: Any = None) -> pd.Series:
        """The density at some points, by the exact sum rather than from the curve.

        Parameters
        ----------
        newdata : sequence of float or DataFrame, optional
            Points on the curve's axis. The formula is first applied to a table, and to a Series
            that has the name of the formula's column. The default is the observations.
        """
        points, index = self._points(newdata)
        finite, density = np.abs(points) <= LARGEST, np.where(np.isnan(points), np.nan, 0.0)
        density[finite] = exact_density(self._sample.sites, self._kernel, self.bw, points[finite])
        return pd.Series(density, index, name="density")

    def _points(self, newdata: Any) -> tuple[Floats, pd.Index]:
        frame, name = self._frame, getattr(newdata, "name", None)
        if newdata is None:
            data = self._recipe.keywords.get("x") if frame is None else frame
            return self._variable.values, data.index  # type: ignore[union-attr]
        is_table = has_names(newdata) and np.ndim(newdata) != 1
        if frame is not None and (is_table or str(name) in frame.blueprint.needed):
            rows = frame.blueprint.apply(newdata)
            return rows.predictors[0].values, rows.index
        if is_table and as_table("newdata", newdata).shape[1] > 1:
            newdata = NamedColumns("newdata", as_table("newdata", newdata))[self.data_name]
        series = as_series("newdata", newdata)
        return numeric(conform(series, self._variable)).values, series.index

    def fitted(self) -> pd.Series:
        """The density at each observation."""
        return self.predict()

    def _outdated_by(self, changes: Mapping[str, Any]) -> Collection[str]:
        return other_spellings(changes)

    def tidy(self) -> pd.DataFrame:
        """The curve, with columns `x` and `y`."""
        return pd.DataFrame({"x": self.x, "y": self.y})

    def plot(self, ax: Any = None, *, rug: bool = True, **style: Any) -> Any:
        """Draw the curve. Pass the same `ax` again to overlay another, as with R's ``lines``.

        Parameters
        ----------
        ax : Axes, optional
        rug : bool
            Whether to mark the observations along the axis.
        **style
            For the curve.
        """
        (ax,) = canvas.panels(ax, 1)
        drawn = sum(line.get_gid() == "density" for line in ax.lines)
        look = canvas.styled(style, color=canvas.colour(drawn), gid="density")
        ax.plot(self._variable.restored(self.x), self.y, **look)
        if rug:
            values = self._sample.values[canvas.thinned(self._sample.values.size)]
            shown = self._variable.restored(values[(values >= self.x[0]) & (values <= self.x[-1])])
            ticks = {"color": look["color"], "alpha": 0.4, "transform": ax.get_xaxis_transform()}
            ax.vlines(shown, 0, 0.025, linewidth=0.8, **ticks)
        title = "" if drawn else f"N = {self.n}   Bandwidth = {layout.number(self.bw, 4)}"
        canvas.label_axes(ax, self.data_name, "Density", title)
        return ax

    def _six_numbers(self) -> pd.DataFrame:
        curve = self.tidy()
        summaries = np.insert(
            np.quantile(curve, [0, 0.25, 0.5, 0.75, 1], axis=0), 3, curve.mean(), 0
        )
        return pd.DataFrame(summaries, _SIX_NUMBERS, curve.columns)

    def __repr__(self) -> str:
        columns = []
        for name, values in self._six_numbers().items():
            cells = layout.numbers(layout.zap_small(values.to_numpy()), 4)
            column = [
                f"{label:<7}:{cell}  " for label, cell in zip(_SIX_NUMBERS, cells, strict=True)
            ]
            columns.append([(" " * 6 + str(name)).ljust(len(column[0])), *column])
        return "\n".join([
            f"\nCall:\n\t{self.call}\n",
            f"Data: {self.data_name} ({self.n} obs.);\tBandwidth 'bw' = {self.bw:.4g}\n",
            *(f" {left} {right}" for left, right in zip(*columns, strict=True)),
        ])  # fmt: skip

    def _report(self) -> Report:
        omitted = (
            self._variable.values.size - self.n + (self._frame.n_omitted if self._frame else 0)
        )
        dropped = f" ({counted(omitted, 'missing value')} omitted)" if omitted else ""
        facts = {
            "Data": self.data_name,
            "Observations": f"{self.n}{dropped}",
            "Kernel": self.kernel,
            "Bandwidth": f"{layout.number(self.bw)} ({self._selector})",
            "Highest at": self._variable.restored(self.x[[self.y.argmax()]])[0],
        }
        curve = self._six_numbers().apply(lambda values: layout.zap_small(values.to_numpy()))
        return Report(
            "Kernel density estimate", facts, {f"The curve's {self.x.size} points": curve}
        )
