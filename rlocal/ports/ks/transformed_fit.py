"""`kde` with ``positive=True`` or ``unit_interval=True``."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints, many_quantiles
from rlocal._support.messages import UnsupportedError, shown
from rlocal.bandwidths.matrix_selector import relative_sds
from rlocal.bandwidths.selector import Fixed
from rlocal.densities.band_limits import BandInputs
from rlocal.densities.model import DensitySpecification, KernelDensityModel
from rlocal.frames.columns.vectors import complete_numbers
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models.model import DensityModel, Specification
from rlocal.models.report import Report
from rlocal.plots import canvas
from rlocal.ports.ks.density_fit import KdeFit, proportions
from rlocal.ports.ks.scales import Logarithm, Probit, Scale, Transformed
from rlocal.ports.ks.selection import TOLERATED, KsPlugIn


def read_scale(
    frame: ModelFrame, positive: Any, adj_positive: Any, unit_interval: Any
) -> Scale | None:
    """The one that `kde`'s arguments ask for, if any."""
    is_log, is_probit = (
        checks.flag("positive", positive),
        checks.flag("unit_interval", unit_interval),
    )
    if adj_positive is not None and not is_log:
        raise ValueError(f"adj_positive={shown(adj_positive)} is for positive=True. Give that too.")
    if not (is_log or is_probit):
        return None
    if is_log and is_probit:
        raise ValueError("positive and unit_interval both choose a scale. Give one of them.")
    name, most = ("positive", 2) if is_log else ("unit_interval", 1)
    if (d := len(frame.predictors)) > most or any(each.is_time for each in frame.predictors):
        raise ValueError(
            f"{name}=True is for {'one or two columns' if is_log else 'one column'} of plain "
            "numbers. Use density(x, bounds=)."
        )
    if is_probit:
        return Probit()
    if adj_positive is None:
        return Logarithm(abs(frame.matrix().min(axis=0)))
    shifts = complete_numbers("adj_positive", adj_positive)
    if shifts.size not in (1, d):
        raise ValueError(
            f"adj_positive={shown(adj_positive)} cannot be used. Give a number for each variable."
        )
    return Logarithm(np.resize(shifts, d))


def _on_scale(rows: Any, scale: Scale) -> Any:
    """A frame, or rows, with the variables transformed."""
    values = scale(rows.matrix()).T
    columns = zip(rows.predictors, values, strict=True)
    return replace(
        rows,
        predictors=tuple(replace(each, values=y.copy(), storage="real") for each, y in columns),
    )


@dataclass(frozen=True, eq=False)
class TransformedSpecification(Specification):
    """A kernel density of the variables on a `scale`."""

    smoother: DensitySpecification
    scale: Scale

    @override
    def fit(self, frame: ModelFrame) -> "TransformedModel":
        self.scale.check(frame.matrix())
        density = self.smoother.fit(_on_scale(frame, self.scale))
        if isinstance(self.smoother.bandwidth, KsPlugIn) and isinstance(self.scale, Logarithm):
            density = self._as_in_ks(frame, self.scale, density)
        return TransformedModel(
            frame, density, self.scale, specification=self, findings=density.findings
        )

    def _as_in_ks(
        self, frame: ModelFrame, scale: Logarithm, correct: KernelDensityModel
    ) -> KernelDensityModel:
        """Ks chooses the bandwidth without the shift. That is kept if near the `correct` one."""
        if not scale.shifts.any() or frame.matrix().min() <= 0:
            return correct
        in_r = self.smoother.fit(_on_scale(frame, Logarithm(0 * scale.shifts)))
        if (error := abs(relative_sds(in_r.H, correct.H) - 1).max()) <= TOLERATED:
            given = replace(self.smoother, bandwidth=Fixed(in_r.H))
            return replace(given.fit(correct.frame), findings=in_r.findings)
        finding = (
            f"R's kde chooses its bandwidth for log(x) but smooths {scale}, so that here its "
            f"kernel is off by {error:.0%}. rlocal chooses for the scale that it smooths."
        )
        return replace(correct, findings=(finding,))


@dataclass(frozen=True, eq=False, repr=False)
class TransformedModel(DensityModel):
    """The `density` on a `scale`, as a density of the data."""

    density: KernelDensityModel
    scale: Scale

    @override
    def log_density(self, rows: Rows) -> Floats:
        return Transformed(self.density.estimate, self.scale).log_density(rows.matrix())


@dataclass(frozen=True, eq=False, repr=False)
class TransformedKdeFit(KdeFit):
    """Its `density`, `H` and `h` are on the `scale`, and all else on that of the data."""

    scale: Scale

    @property
    @override
    def _exact(self) -> Transformed:
        return Transformed(self.density.estimate, self.scale)

    @override
    def log_density(self, rows: Rows) -> Floats:
        return self._exact.log_density(rows.matrix())

    @override
    def rows_of(self, newdata: Any) -> Rows:
        return self.frame if newdata is None else super().rows_of(newdata)

    @property
    @override
    def tuned_specification(self) -> Specification:
        return TransformedSpecification(self.density.tuned_specification, self.scale)

    @property
    @override
    def default_newdata(self) -> Any:
        return self.tidy().iloc[:, :-1] if len(self.names) == 1 else None

    @override
    def suspected_selectors(self) -> Iterator[Any]:
        return iter(())

    def _refuse(self, name: str) -> UnsupportedError:
        return UnsupportedError(
            f"{name} is not supported for an estimate on the scale {self.scale}. Use that of "
            "density(x, bounds=), or of this fit's density, which is on that scale."
        )

    @override
    def band_rows(self, newdata: Any) -> Rows:
        raise self._refuse("bands()")

    @override
    def band_inputs(self, rows: Rows, clusters: Ints | None) -> list[BandInputs]:
        raise self._refuse("bands()")

    @override
    def hdr(self, prob: Any = 0.95) -> Any:
        raise self._refuse("hdr()")

    @override
    def hdr_intervals(self, prob: Any = 0.95) -> pd.DataFrame:
        raise self._refuse("hdr_intervals()")

    @override
    def sample(self, size: int, *, seed: int | None = None) -> Any:
        return self.scale.inverse(self.density.sample(size, seed=seed))

    @override
    def cdf(self, newdata: Any = None) -> Any:
        rows = self.rows_of(newdata)
        values = self.density.probability_below(_on_scale(rows, self.scale))
        if len(self.names) == 1 and isinstance(newdata, np.ndarray):
            return values
        return values[0] if np.isscalar(newdata) else pd.Series(values, rows.index, name="cdf")

    @override
    def plot(
        self, ax: Any = None, *, cont: Any = None, drawpoints: bool = False, **options: Any
    ) -> Any:
        """Draw the curve, or the contours of two variables at their `contourLevels` for `cont`."""
        if not self.gridded:
            return DensityModel.plot(self, ax, **options)
        (ax,), x = canvas.panels(ax, 1), self.frame.matrix()
        is_curve = len(self.names) == 1
        if is_curve:
            ax.plot(self.eval_points, self.estimate, **canvas.styled(options, linewidth=1.5))
        if cont is not None or not is_curve:
            shares = proportions("cont", (25, 50, 75) if cont is None else cont, 100)
            levels = np.unique(many_quantiles(self.heights_at_data(approx=True), 1 - shares))
            if is_curve:
                for level in levels:
                    is_inside = self.estimate >= level
                    ax.fill_between(self.eval_points, self.estimate, where=is_inside, alpha=0.2)
            else:
                look = canvas.styled(options, color=canvas.colour(len(ax.collections)))
                ax.contour(
                    *self.eval_points,
                    self.estimate.T,
                    levels,
                    colors=[look["color"]],
                    alpha=look.get("alpha"),
                    linewidths=look.get("linewidth"),
                    linestyles=look.get("linestyle"),
                )
        if checks.flag("drawpoints", drawpoints):
            canvas.data_points(ax, x[:, 0], np.zeros(len(x)) if is_curve else x[:, 1])
        canvas.label_axes(ax, self.names[0], "Density" if is_curve else self.names[1])
        return ax

    @override
    def __repr__(self) -> str:
        return f"{super().__repr__()}\nH is on the scale {self.scale}."

    @override
    def report(self) -> Report:
        report = super().report()
        return replace(report, facts={**report.facts, "Scale of H": str(self.scale)})
