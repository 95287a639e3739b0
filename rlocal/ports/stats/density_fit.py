"""The result of `density` for one variable, and of `bkde`."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

import rlocal.ports.stats.bandwidths  # noqa: F401 (the wording of what selectors find)
from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.findings import Findings, wording
from rlocal._support.messages import counted
from rlocal.bandwidths.sample_summary import SampleSummary
from rlocal.densities.bands import BAND_ARGUMENTS, fit_view
from rlocal.densities.model import DensitySpecification, KernelDensityModel, ZeroWeightsLeftOut
from rlocal.frames.columns.column import Column
from rlocal.frames.rows import Rows
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.plots import canvas
from rlocal.plots.bands import band_options, draw_band, explain_bands
from rlocal.ports.stats.density_curve import BinnedCurve
from rlocal.ports.stats.density_options import HasSpellings
from rlocal.ports.stats.density_selectors import plot_criterion, selector_table
from rlocal.ports.stats.density_weights import weight_facts
from rlocal.ports.suspected_selectors import SuspectsPorts

_SIX_NUMBERS = ("Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max.")


@wording
def _zero_weights(finding: ZeroWeightsLeftOut) -> str:
    return "R lets rows of weight 0 set the bandwidth. rlocal leaves them out."


@dataclass(frozen=True, eq=False, repr=False)
class DensityFit(KernelDensityModel, HasSpellings, SuspectsPorts):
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
    _given: Rows = field(kw_only=True)  # with any values that add no mass, such as missing ones

    @classmethod
    def of(
        cls,
        model: KernelDensityModel,
        curve: BinnedCurve,
        recipe: Any = None,
        given: Rows | None = None,
        departures: Findings = (),
    ) -> "DensityFit":
        """A model of one variable, with its curve. Refits keep the area under that."""
        specification = model.specification
        if (weights := model.estimate.data.weights) is not None:
            specification = replace(specification, area=float(weights.sum()))
        return cls.extending(
            model,
            x=curve.x,
            y=curve.y,
            _given=model.frame if given is None else given,
            specification=specification,
            findings=departures + model.findings + curve.findings,
            recipe=recipe,
        )

    @property
    @override
    def n(self) -> int:
        """The number of observations. As in R, infinite values count."""
        return int(np.count_nonzero(~np.isnan(self._given.predictors[0].values)))

    @property
    def data_name(self) -> str:
        """The variable's name."""
        return self.names[0]

    @property
    @override
    def default_newdata(self) -> pd.Series:
        points = self.variables[0].restored(self.x)
        return pd.Series(points, points)

    @override
    def rows_of(self, newdata: Any) -> Rows:
        return self._given if newdata is None else super().rows_of(newdata)

    @override
    def tidy(self) -> pd.DataFrame:
        """The curve, with columns `x` and `y`."""
        return pd.DataFrame({"x": self.variables[0].restored(self.x), "y": self.y})

    @override
    def plot(
        self,
        ax: Any = None,
        *,
        kind: str = "fit",
        rug: bool = True,
        bands: Any = False,
        prob: Any = None,
        **style: Any,
    ) -> Any:
        """Draw the curve. Pass the same `ax` again to overlay another, as with R's ``lines``.

        Parameters
        ----------
        ax : Axes, optional
        kind : {"fit", "bandwidth"}
            "bandwidth" draws the selector's criterion instead, and marks every selector's choice.
        rug : bool
            Whether to mark the observations along the axis.
        bands : bool or dict
            Whether to draw both kinds of `bands`. A dict gives their arguments, such as `cluster`.
        prob : float or sequence of float, optional
            The probabilities whose highest-density regions are shaded.
        **style
            For the curve.
        """
        if checks.option("kind", kind, ("fit", "bandwidth")) == "bandwidth":
            selector = self.specification.selector_name
            return plot_criterion(
                self._selectors_sample, self.variables[0], self.bw, selector, ax, style
            )
        (ax,) = canvas.panels(ax, 1)
        (variable,) = self.variables
        drawn = sum(line.get_gid() == "density" for line in ax.lines)
        look = canvas.styled(style, color=canvas.colour(drawn), gid="density")
        ax.plot(variable.restored(self.x), self.y, **look)
        if (options := band_options(bands, BAND_ARGUMENTS)) is not None:
            band = self.band_at(self.band_rows(None), **options)
            leaves = draw_band(ax, variable.restored(self.x), self.y, band, look["color"])
            if not drawn:
                fit_view(ax, self.y, band)
            explain_bands(ax, [band], leaves, curves={"estimate": look})
        if prob is not None:
            self.shade_curve(ax, variable, np.array([self.x, self.y]), prob, look["color"])
        if checks.flag("rug", rug):
            values = variable.values[canvas.thinned(variable.values.size)]
            marks = variable.restored(values[(values >= self.x[0]) & (values <= self.x[-1])])
            along = ax.get_xaxis_transform()
            color = look["color"]
            ax.vlines(marks, 0, 0.025, linewidth=0.8, color=color, alpha=0.4, transform=along)
        title = "" if drawn else f"N = {self.n}   Bandwidth = {layout.length(self.bw, variable)}"
        canvas.label_axes(ax, variable, canvas.per_unit("Density", variable), title)
        return ax

    def _six_numbers(self) -> pd.DataFrame:
        curve = np.array([self.x, self.y])
        quartiles = np.quantile(curve, [0, 0.25, 0.5, 0.75, 1], axis=1)
        x, y = np.insert(quartiles, 3, curve.mean(axis=1), 0).T
        (variable,) = self.variables
        points = shown_points(variable, x, self.bw) if variable.is_time else layout.zap_small(x)
        return pd.DataFrame({"x": points, "y": layout.zap_small(y)}, _SIX_NUMBERS)

    @override
    def __repr__(self) -> str:
        columns = []
        for name, values in self._six_numbers().items():
            is_text = values.dtype.kind != "f"
            cells = layout.left_aligned([*values]) if is_text else layout.numbers(values, 4)
            column = [
                f"{label:<7}:{cell}  " for label, cell in zip(_SIX_NUMBERS, cells, strict=True)
            ]
            columns.append([(" " * 6 + str(name)).ljust(len(column[0])), *column])
        (variable,) = self.variables
        bandwidth = layout.length(self.bw, variable) if variable.is_time else f"{self.bw:.4g}"
        return "\n".join([
            f"\nCall:\n\t{self.call}\n",
            f"Data: {self.data_name} ({self.n} obs.);\tBandwidth 'bw' = {bandwidth}\n",
            *(f" {left} {right}" for left, right in zip(*columns, strict=True)),
        ])  # fmt: skip

    @override
    def report(self) -> Report:
        omitted = self.frame.n_omitted
        dropped = f" ({counted(omitted, 'missing value')} omitted)" if omitted else ""
        (variable,) = self.variables
        bandwidth = layout.length(self.bw, variable, 7)
        facts = {
            "Data": self.data_name,
            "Observations": f"{self.n}{dropped}",
            **weight_facts(self, self.specification),
            "Kernel": self.kernel,
            "Bandwidth": f"{bandwidth} ({bandwidth_source(self.specification)})",
            "Highest at": shown_points(variable, self.x[[self.y.argmax()]], self.bw)[0],
        }
        if self.is_bounded:
            ends = shown_points(variable, [*filter(np.isfinite, self.bounds[0])])
            facts["Reflected at"] = " and ".join(
                end if variable.is_time else f"{end:g}" for end in ends
            )
        curve = self._six_numbers()
        tables = {f"The curve's {self.x.size} points": curve, "Selectors": self._selectors}
        return Report("Kernel density estimate", facts, tables)

    @cached_property
    def _selectors(self) -> pd.DataFrame:
        return selector_table(self._selectors_sample, self.variables[0])

    @property
    def _selectors_sample(self) -> SampleSummary:
        return self.specification.selectors_sample(self.samples[0], self.frame.weights)


def shown_points(column: Column, values: Any, bandwidth: float = 0) -> list[Any]:
    """Numbers as they are, and times as text that is as precise as a `bandwidth` deserves."""
    if not column.is_time:
        return [float(each) for each in values]
    if column.storage != "date":
        return [layout.length(each, column) for each in values]
    dates = column.restored(np.where(np.isfinite(values), values, np.nan))
    clock = dates.tz_localize(None)
    if bandwidth:
        limits = {"D": 3, "min": 10 / 1440, "s": 10 / 86400, "us": 0}
        clock = clock.round(next(unit for unit, least in limits.items() if bandwidth >= least))
    zone = "" if dates.tz is None else f" {dates.tz}"
    return [
        f"{text}{zone}" if isinstance(text, str) and text != "NaT" else "none"
        for text in clock.astype(str)
    ]


def bandwidth_source(specification: DensitySpecification) -> str:
    """Where the bandwidth comes from, for a summary."""
    name = specification.selector_name
    return name if specification.adjust == 1 else f"{name}, times {specification.adjust:g}"
