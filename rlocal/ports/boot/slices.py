"""The plot of a bootstrapped fit of several predictors: along each, with the others held."""

from typing import Any

import numpy as np

from rlocal._support.arrays import Floats
from rlocal._support.messages import quietly
from rlocal.frames.columns.column import Column
from rlocal.frames.rows import Rows
from rlocal.models.model import Model
from rlocal.plots import canvas
from rlocal.plots.bands import Band
from rlocal.plots.curves import Key
from rlocal.plots.effects import Profiles, plot_along
from rlocal.regression.banded_plots import first_predictors, numeric_scale
from rlocal.resampling import bands
from rlocal.resampling.bootstrap import Replicates
from rlocal.resampling.fitted_errors import bootstrap_model
from rlocal.resampling.influence import repeatably
from rlocal.resampling.recounting.predictions import Predictions
from rlocal.resampling.refitting import Predictor


def has_slices(model: Model) -> bool:
    """Whether it has several predictors, one response, and terms that every resample shares."""
    frame = model.training_frame
    return len(frame.predictors) > 1 and len(frame.responses) == 1 and not frame.learns


def plot_slices(
    b: Replicates, model: Model, subject: str, level: float, ax: Any, style: dict[str, Any]
) -> Any:
    """The bands are those of the same resamples, which are drawn again for each panel."""
    cases, frame, style, key = model.as_cases(), model.frame, dict(style), Key()
    levels = frame.response.levels if model.classifies else ()
    columns = np.s_[:] if len(levels) > 2 else np.s_[:, -1]

    def heights(rows: Rows, position: int) -> Floats:
        return Predictor(cases, rows, None).original.to_numpy()[columns]

    def band(rows: Rows, position: int) -> Band:
        again = bootstrap_model(Predictions(Predictor(cases, rows, None)), b.scheme, b.rewound(), 1)
        inner = bands.pointwise(again.t, level)
        both = np.array([inner.T, bands.simultaneous(again.t0, again.t, level, inner).T])
        both = (both.clip(0, 1) if levels else both).reshape(2, 2, len(rows), -1)
        return Band(None, both[0], both[1], subject, level).part(columns)

    scale, observed = numeric_scale(frame.response), frame.response.values
    profiles = Profiles(scale, heights, band, observed=observed)
    if len(levels) > 2:
        key.title = frame.response.name
        profiles = Profiles(Column("Probability", "numeric", np.empty(0)), heights, band, levels)
    which = first_predictors(frame, ax, style.pop("which", None))
    with quietly(), repeatably(b):
        axes = plot_along(frame, profiles, ax, which, style, key)
    key.draw(canvas.top_right(axes))
    return canvas.returned(axes)
