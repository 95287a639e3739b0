"""What the scatterplot smoothers share: the pairs that they take, and their curve."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support.arrays import Floats
from rlocal._support.messages import counted, warn
from rlocal.densities.bands import HasDensityBands
from rlocal.frames.columns.column import Column, as_column
from rlocal.frames.columns.tables import as_series, as_table, paired
from rlocal.frames.columns.vectors import as_numbers, as_weights, complete_numbers, numeric
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models import layout
from rlocal.models.model import Model
from rlocal.models.report import Report
from rlocal.plots import canvas
from rlocal.plots.bands import Band, band_options, draw_band
from rlocal.plots.curves import Key, keep_in_view
from rlocal.regression.banded import HasBands
from rlocal.regression.banded_plots import BandSource


def frame_of_pairs(x: Any, y: Any) -> tuple[ModelFrame, dict[str, Any]]:
    """The frame of complete `x` and any `y`, and private copies of both for `update`."""
    given = as_series("x", x).copy()
    predictor = numeric(as_column(str("x" if given.name is None else given.name), given))
    if not complete_numbers("x", predictor.values).size:
        raise ValueError("x is empty. Give some data.")
    if y is None:
        return ModelFrame((predictor,), given.index), {"x": given, "y": None}
    series = paired("y", y, x, len(given))
    is_plain = type(y) is np.ndarray and y.ndim == 1 and series.name is None
    y = y.copy() if is_plain else series.copy()  # an array is much quicker to copy and to check
    name = str("y" if series.name is None else series.name)
    response = Column(name, "numeric", complete_numbers("y", y))
    if series.dtype.kind not in "fiub" and (typed := as_column(name, y)).is_time:
        response = typed
    return ModelFrame((predictor,), given.index, (response,)), {"x": given, "y": y}


def two_variables(x: Any, y: Any) -> tuple[Any, Any]:
    """Without `y`: the first two columns of `x`, or else `x` against 1, 2 and so on."""
    if y is not None:
        return x, y
    table = as_table("x", x)
    if table.shape[1] > 1:
        return table.iloc[:, 0], table.iloc[:, 1]
    return pd.Series(np.arange(1, len(table) + 1), table.index), table


def weighted(frame: ModelFrame, name: str, weights: Any, x: Any) -> ModelFrame:
    """The frame with any `weights`, which are paired with `x`."""
    if weights is None:
        return frame
    n = len(frame)
    return frame.with_weights(as_weights(name, paired(name, weights, x, n), n).copy())


def finite_pairs(x: Any, y: Any, wt: Any = None) -> tuple[ModelFrame, dict[str, Any]]:
    """The frame of the rows whose values are all finite, and private copies of all the rows."""
    if y is None:
        raise ValueError("y is missing. Give a response for each x.")
    given = {"x": as_series("x", x).copy()}
    n = len(given["x"])
    for name, values in {"y": y, "wt": wt}.items():
        if values is not None:
            given[name] = paired(name, values, x, n).set_axis(given["x"].index).copy()
    kept = np.flatnonzero(
        np.all([np.isfinite(as_numbers(*each)) for each in given.items()], axis=0)
    )
    if n and not kept.size:
        raise ValueError("Every row has a missing or infinite value. Give some complete rows.")
    rows = given if kept.size == n else {name: values.iloc[kept] for name, values in given.items()}
    frame = weighted(frame_of_pairs(rows["x"], rows["y"])[0], "wt", rows.get("wt"), None)
    if kept.size < n:
        warn(f"Dropped {counted(n - kept.size, 'row')} with a missing or infinite value.")
        frame = replace(frame, positions=kept, n_given=n, n_omitted=n - kept.size)
    return frame, given


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SmoothCurve(Model):
    """The result of `ksmooth`, `locpoly` and `lowess`: a curve, and a model that predicts.

    Attributes
    ----------
    x, y : ndarray
        The points of the curve, in rising order of `x`. `y` is missing where no data are near.
    title, settings
        The method and its main arguments, for the summary.
    """

    x: Floats
    y: Floats
    title: str
    settings: Mapping[str, Any]

    @property
    @override
    def default_newdata(self) -> pd.Series | None:
        predictor = self.frame.predictors[0]
        if predictor.is_factor:  # nothing lies between False and True
            return None
        points = self._points()
        return pd.Series(points, points, name=predictor.name)

    def _points(self) -> Any:
        """`x`, as dates or durations if the data were."""
        predictor = self.frame.predictors[0]
        if predictor.storage == "duration":
            return pd.to_timedelta(self.x, unit="D")
        return predictor.restored(self.x)

    @override
    def tidy(self) -> pd.DataFrame:
        """The curve, with columns `x` and `y`."""
        is_response = self.frame.responses and not self.settings.get("Derivative")
        heights = self.frame.response.restored(self.y) if is_response else self.y
        return pd.DataFrame({"x": self._points(), "y": heights})

    @override
    def plot(self, ax: Any = None, *, bands: Any = None, **style: Any) -> Any:
        """Draw the curve over the data, with 95% bands for the true function.

        Parameters
        ----------
        ax : Axes, optional
            Pass the same again to add another curve.
        bands : bool or dict, optional
            A dict gives `level`, `cluster` or `block`. The bands do not depend on the smoother, so
            by default they are drawn only with the first curve.
        **style
            For the curve.
        """
        (ax,) = canvas.panels(ax, 1)
        frame, key = self.frame, Key()
        predictor = frame.predictors[0]
        label: Any = frame.response if frame.responses else canvas.per_unit("Density", predictor)
        n_drawn = sum(line.get_gid() == "smooth" for line in ax.lines)
        if order := self.settings.get("Derivative"):
            label = f"Derivative {order} of {frame.response.name if frame.responses else 'Density'}"
            label += ", with time in days" * any(c.is_time for c in (predictor, *frame.responses))
        elif frame.responses and not (n_drawn or ax.collections):
            shown = canvas.thinned(len(frame))
            canvas.data_points(ax, canvas.positions(predictor, shown), frame.response.values[shown])
        look = canvas.styled(style, color=canvas.colour(n_drawn), linewidth=2, gid="smooth")
        ax.plot(predictor.restored(self.x), self.y, **look)

        grid = canvas.span(predictor.holding(self.x), 300) if self.x.size else self.x
        rows = frame.varying({0: np.arange(2.0) if predictor.is_factor else grid})
        if band := self._band_to_draw(rows, False if n_drawn and bands is None else bands, key):
            x, heights = rows.predictors[0].values, np.asarray(self.predict(rows), float)
            limits = ax.get_ylim()
            key.leaves = draw_band(ax, predictor.restored(x), heights, band, look["color"])
            key.bands, key.looks = [band], {self.title.lower(): look}
            keep_in_view(ax, limits, [band])
        canvas.label_axes(ax, predictor, label)
        key.draw(ax)
        return ax

    def _band_to_draw(self, rows: Rows, bands: Any, key: Key) -> Band | None:
        if isinstance(self, HasBands):
            return BandSource(self, bands, key).at(rows)
        options = band_options(bands is None or bands, ("level", "cluster", "block", "target"))
        if isinstance(self, HasDensityBands) and options is not None:
            return self.band_at(rows, **options)
        return None

    @override
    def __repr__(self) -> str:
        if any(column.is_time for column in (*self.frame.predictors, *self.frame.responses)):
            return repr(self.tidy())
        return f"$x\n{layout.vector(self.x)}\n\n$y\n{layout.vector(self.y)}"

    @override
    def report(self) -> Report:
        facts = {"Observations": len(self.frame), **self.settings}
        predictor = self.frame.predictors[0]
        if predictor.is_time and not isinstance(h := facts.get("Bandwidth", ""), str):
            facts["Bandwidth"] = layout.length(h, predictor)
        if missing := int(np.isnan(self.y).sum()):
            facts["Points without data nearby"] = missing
        table = self.tidy().quantile([0, 0.25, 0.5, 0.75, 1])
        table.index = pd.Index(["min", "25%", "50%", "75%", "max"])
        return Report(self.title, facts, {f"The curve's {self.x.size} points": table})
