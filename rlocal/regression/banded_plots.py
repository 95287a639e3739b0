"""The plot and the summary of a model that has bands for the true function."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.messages import quietly
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.levels import label_text
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.plots import canvas
from rlocal.plots.bands import Band, band_options
from rlocal.plots.curves import MOST_BANDS, Key
from rlocal.plots.effects import Profiles, chosen_predictors, plot_along
from rlocal.plots.informative import most_informative
from rlocal.random.stream import drawing_from, stream_for
from rlocal.regression.band import NoBandError
from rlocal.regression.banded import HasBands
from rlocal.regression.true_curve import MOST_NUMERIC

if TYPE_CHECKING:
    from statsmodels.iolib.summary import Summary

_MOST_GROUPS = 4
_MOST_GROUPED_PANELS = 6
_MOST_COLUMNS, _MOST_WIDE_CELLS, _MOST_PREDICTORS = 30, 150_000, 200


class PlotsBands(HasBands):
    """A model whose plot has its bands, and whose summary has its average effects."""

    @override
    def plot(
        self,
        ax: Any = None,
        *,
        which: str | Sequence[str] | None = None,
        by: str | bool | None = None,
        bands: Any = None,
        **style: Any,
    ) -> Any:
        """Draw the fit against each predictor, with 95% bands for the true function.

        Parameters
        ----------
        ax : Axes or array of Axes, optional
        which : str or list of str, optional
            The predictors to show. The others are held at their median or commonest level.
        by : str or False, optional
            A factor whose levels each get a curve. The default is the first with up to four.
        bands : bool or dict, optional
            A dict gives `level`, `cluster` or `block`. By default, a band that cannot be had or
            would be slow is left out, and the legend says so.
        **style
            For the curves.
        """
        return plot_fit(self, ax, which, style | {"by": by, "bands": bands})

    @override
    def summary(self) -> "Summary":
        """A statsmodels Summary, with the average partial effects if they are quick to find."""
        summary = super().summary()
        report = summary.report
        return type(summary)(replace(report, tables={**report.tables, **self.effects_tables()}))


class BandSource:
    """The bands that a plot's ``bands=`` asks for. The `key` is told of any that are left out."""

    def __init__(self, model: HasBands, bands: Any, key: Key) -> None:
        self.model, self.key, self.is_required = model, key, bands is not None
        self.options = band_options(bands is None or bands, ("level", "cluster", "block"))
        if bands is None and model.classifies and len(model.frame.response.levels) > MOST_BANDS:
            self._leave_out("there are too many classes")
        elif bands is None and _is_slow(model.training_frame):
            self._leave_out("it would be slow, but bands=True draws it")

    def at(self, rows: Rows, gradient: int | None = None) -> Band | None:
        """The band at some rows, for the fit or for its gradient in one predictor."""
        if self.options is None:
            return None
        try:
            band = self.model.band_at(rows, gradient=gradient, **self.options)
        except NoBandError:
            if self.is_required:
                raise
            self._leave_out("bands() says why")
            return None
        target = band.pointwise_label.partition(" for ")[2]
        level = self.options.get("level", 0.95)
        return Band(band.corrected, band.pointwise, band.simultaneous, target, level)

    def _leave_out(self, reason: str) -> None:
        self.options, self.key.note = None, f"No band: {reason}"


def _is_slow(frame: Rows) -> bool:
    """The true function's band has a bounded cost, but that of a fit in many columns has not."""
    n_numeric = sum(not column.is_factor for column in frame.predictors)
    width = n_numeric + sum(len(column.levels) for column in frame.predictors)
    is_wide = n_numeric > MOST_NUMERIC or width > _MOST_COLUMNS
    is_large = len(frame) * width > _MOST_WIDE_CELLS or len(frame.predictors) > _MOST_PREDICTORS
    return is_wide and is_large


def plot_fit(
    model: HasBands, ax: Any, which: Any, style: dict[str, Any], of_gradients: bool = False
) -> Any:
    """`PlotsBands.plot`, or the same for gradients. `style` may hold its `by` and `bands`."""
    style, frame, key = dict(style), model.frame, Key()
    by = _grouping(model, style.pop("by", None))
    source = BandSource(model, style.pop("bands", None), key)
    response = frame.responses[0]
    fit: Any = model
    # With two classes, the first one's curve and band would only mirror the second's.
    is_binary = model.classifies and len(response.levels) == 2
    columns = np.s_[:, 1] if is_binary else np.s_[:]

    def heights(rows: Rows, position: int) -> Floats:
        if of_gradients:
            return model.predict_gradient(rows, position)
        if model.classifies:
            return fit.predict_probabilities(rows)[columns]
        return fit.predict_mean(rows).reshape(len(rows), -1)[:, 0]

    def band(rows: Rows, position: int) -> Band | None:
        found = source.at(rows, position if of_gradients else None)
        return found and found.part(columns)

    profiles = Profiles(numeric_scale(response), heights, band, by=by)
    if by is not None:
        key.title = frame.predictors[by].name
    if model.classifies and not is_binary:
        scale = Column("Probability", "numeric", np.empty(0))
        profiles = profiles._replace(scale=scale, columns=response.levels)
    elif of_gradients:
        profiles = profiles._replace(scale=Column(profiles.scale.name, "numeric", np.empty(0)))
    else:
        profiles = profiles._replace(observed=response.values)
    # A grid's ties are no news to the user, and breaking them must not move the stream.
    with quietly(), drawing_from(stream_for(1)):
        axes = plot_along(frame, profiles, ax, which, style, key)
    for panel, position in zip(axes, chosen_predictors(frame, which), strict=True):
        if of_gradients:
            column = frame.predictors[position]
            what = "Difference in" if column.is_factor else "Gradient of"
            label = f"{what} {profiles.scale.name}" + ", in days" * response.is_time
            panel.set_ylabel(canvas.literal(canvas.per_unit(label, column), 36, 3))
            panel.axhline(0, color=canvas.GREY, linestyle="--", linewidth=1)
    key.draw(canvas.top_right(axes))
    return canvas.returned(axes)


def numeric_scale(response: Column) -> Column:
    """The response, or if it has two levels the probability of the second."""
    if not response.is_factor:
        return response
    name = f"P({response.name} = {label_text(response.levels[-1])})"
    return replace(response, name=name, kind="numeric", levels=())


def first_predictors(frame: ModelFrame, ax: Any, which: Any) -> Any:
    """`which`, or else as many as there is room for. For classes, the most informative."""
    if len(frame.responses) == 1 and frame.response.is_factor:
        return most_informative(frame, ax, which)
    shown = frame.predictors[: canvas.FEW_PANELS if ax is None else np.size(ax)]
    return [column.name for column in shown] if which is None else which


def _grouping(model: HasBands, by: Any) -> int | None:
    """Read ``by=``."""
    columns = model.frame.predictors
    if by is None:
        is_busy = model.classifies or len(columns) > _MOST_GROUPED_PANELS
        if is_busy or all(column.is_factor for column in columns):
            return None
        sizes = [np.count_nonzero(column.counts) if column.is_factor else 0 for column in columns]
        return next((j for j, size in enumerate(sizes) if 1 < size <= _MOST_GROUPS), None)
    if not isinstance(by, str) and not checks.flag("by", by):
        return None
    position = chosen_predictors(model.frame, str(by))[0]
    column = columns[position]
    if model.classifies or not column.is_factor or np.count_nonzero(column.counts) > 2 * MOST_BANDS:
        raise ValueError(
            f"by={by!r} cannot be used. It is for a regression, and names a factor with up to "
            f"{2 * MOST_BANDS} levels."
        )
    return position
