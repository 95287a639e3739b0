"""The bands of a bootstrap, and their plot."""

from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.messages import quietly, warn
from rlocal.densities.bands import HasDensityBands
from rlocal.frames.columns.column import Column, as_column
from rlocal.frames.rows import Rows
from rlocal.models.model import Model
from rlocal.models.result import Updatable
from rlocal.plots.bands import Band
from rlocal.plots.given_rows import plot_at_rows
from rlocal.ports.boot.arguments import warn_too_few
from rlocal.ports.boot.slices import has_slices, plot_slices
from rlocal.ports.boot.times import Times
from rlocal.ports.smooth_curve import SmoothCurve
from rlocal.regression.band import NoBandError
from rlocal.regression.banded import HasBands
from rlocal.regression.banded_plots import first_predictors, plot_fit
from rlocal.resampling import bands
from rlocal.resampling.bootstrap import Replicates
from rlocal.resampling.of_models import Curves

_KINDS = ("pointwise", "simultaneous")


@dataclass(frozen=True, eq=False, repr=False)
class BandedReplicates(Replicates):
    """Replicates whose components may be the points of a model's curves."""

    curves: Curves | None = field(default=None, kw_only=True)

    def bands(
        self,
        level: float = 0.95,
        kind: str = "pointwise",
        *,
        target: str | None = None,
        seed: int | None = None,
    ) -> pd.DataFrame:
        """Limits for all the components, such as a model's predictions.

        Parameters
        ----------
        level : float
        kind : {"pointwise", "simultaneous", "prediction"}
            The limits hold for each component, or for all at once, or for a new response.
        target : {"true", "smoothed"}, optional
            "true" is the model's own `bands`, for the true function, with any clusters or blocks.
            It is the default for smoothers, densities and k-NN. "smoothed" is the percentile
            interval of the replicates, or a band that holds that proportion of them throughout.
            That shows how much the estimate varies, and does not allow for a smoother's bias.
        seed : int, optional
            For the simulation in a model's simultaneous band.

        Returns
        -------
        DataFrame
            With columns `estimate`, `lower` and `upper`, and for the truth `corrected`. Where a
            model predicts several values for each row, the index has the row and the class.
        """
        level = checks.probability("level", level)
        if truth := self._for_the_truth(target):
            model, newdata = truth
            try:
                return model.bands(newdata, level, kind, seed=seed, **self._dependence(model))
            except NoBandError as error:
                if target is not None or "prediction".startswith(kind):
                    raise
                warn(f'This is the band of the replicates, as with target="smoothed". {error}')
        return self._of_replicates(level, checks.option("kind", kind, _KINDS))

    def _for_the_truth(self, target: Any) -> tuple[Any, Rows | None] | None:
        """The model and the user's rows, if its own band is the one to give."""
        if target is not None and checks.option("target", target, ("true", "smoothed")) != "true":
            return None
        curves = self.curves
        if curves and isinstance(curves.model, HasBands | HasDensityBands):
            return curves.model, curves.newdata
        if target is not None:
            raise ValueError(
                f"target={target!r} is for the bootstrap of a smoother, a density or a k-NN model. "
                "Leave it out for the band of the replicates."
            )
        return None

    def _dependence(self, model: Model) -> dict[str, Any]:
        """The clusters or blocks that were resampled, as the arguments of a model's `bands`."""
        if self.block is not None:  # "auto" is for the band to read in its own way
            return {"block": cast(Updatable, self).recipe.keywords["block"]}
        if self.clusters is None:
            return {}
        frame = model.training_frame
        labels = np.zeros(frame.n_given or len(frame), int)
        labels[frame.rows] = self.clusters.codes
        return {"cluster": labels}

    def _check_enough(self, level: float) -> None:
        if (self.R + 1) * (1 - level) / 2 <= 1:
            warn_too_few(self.R, f"level={level:g}")

    def _of_replicates(self, level: float, kind: str) -> pd.DataFrame:
        curves = self.curves
        self._check_enough(level)
        limits = bands.pointwise(self.t, level)
        if kind == "simultaneous" and curves and curves.limits == (0, np.inf):
            # A density's variance grows with its height, and that of its root does not.
            roots = bands.simultaneous(np.sqrt(self.t0), np.sqrt(self.t), level, np.sqrt(limits))
            limits = roots.clip(min=0) ** 2
        elif kind == "simultaneous":
            limits = bands.simultaneous(self.t0, self.t, level, limits)
        lower, upper = limits.T.clip(*curves.limits) if curves else limits.T
        columns = {"estimate": self.t0, "lower": lower, "upper": upper}
        if (times := Times.of(self)) and times.shared:
            columns = {name: times.restored(days) for name, days in columns.items()}
        table = pd.DataFrame(columns, curves.index if curves else list(self.labels), copy=True)
        table.attrs["label"] = f"{100 * level:g}% {kind} band for {self._subject}"
        return table

    @property
    def _subject(self) -> str:
        """What the band of the replicates covers."""
        model = self.curves and self.curves.model
        if isinstance(model, HasBands | HasDensityBands):
            return "the smoothed curve, not the true one"
        return "the mean of the estimate" if self.curves else "the statistic"

    def plot_bands(
        self, ax: Any, level: float, style: dict[str, Any], target: str | None = None
    ) -> Any:
        """Draw the pointwise and the simultaneous band."""
        if truth := self._for_the_truth(target):
            try:
                return self._plot_truth(*truth, ax, level, style)
            except NoBandError:
                if target is not None:  # otherwise the legend says which band this is
                    raise
        model = self.curves.model if self.curves and self.curves.newdata is None else None
        if model is not None and self.stream and has_slices(model):
            level = checks.probability("level", level)
            self._check_enough(level)
            return plot_slices(self, model, self._subject, level, ax, style)
        inner = self.bands(level, target="smoothed")
        with quietly():  # it would only repeat a warning
            outer = self.bands(level, "simultaneous", target="smoothed")
        return self._plot_tables(inner, outer, self._subject, level, ax, style)

    def _plot_truth(
        self, model: Any, newdata: Rows | None, ax: Any, level: float, style: dict[str, Any]
    ) -> Any:
        options = {"level": level, **self._dependence(model)}
        if newdata is not None:
            inner = model.bands(newdata, **options)
            with quietly():
                outer = model.bands(newdata, kind="simultaneous", **options)
            subject = inner.attrs.get("label", "").partition(" for ")[2] or inner.attrs["target"]
            return self._plot_tables(inner, outer, subject, level, ax, style)
        if isinstance(model, HasBands):  # any refusal must come before a figure is made
            model.band_at(model.frame.typical(), **options)
        if isinstance(model, SmoothCurve | HasDensityBands):
            return model.plot(ax, bands=options, **style)
        which = first_predictors(model.frame, ax, style.pop("which", None))
        return plot_fit(model, ax, which, style | {"bands": options})

    def _plot_tables(
        self,
        inner: pd.DataFrame,
        outer: pd.DataFrame,
        subject: str,
        level: float,
        ax: Any,
        style: dict[str, Any],
    ) -> Any:
        terms = Column("Term", "nominal", np.arange(self.t0.size, dtype=float), levels=self.labels)
        curves = self.curves or Curves(pd.Index(self.labels), pd.Index([""]), (terms,), "Estimate")

        def values(series: pd.Series) -> Floats:
            return _as_numbers(series, curves.label).values.reshape(len(curves.rows), -1)

        limits = ([values(table["lower"]), values(table["upper"])] for table in (inner, outer))
        centre = values(inner["corrected"]) if "corrected" in inner else None
        band = Band(centre, next(limits), next(limits), subject, level)
        scale, estimates = _as_numbers(inner["estimate"], curves.label), values(inner["estimate"])
        return plot_at_rows(curves.inputs, estimates, band, scale, list(curves.columns), ax, style)


def _as_numbers(series: pd.Series, name: str) -> Column:
    """Limits may be infinite, which data may not."""
    is_float = series.dtype.kind == "f"
    return Column(name, "numeric", series.to_numpy()) if is_float else as_column(name, series)
