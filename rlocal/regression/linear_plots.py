r"""The plots of a linear model or a GLM.

Notes
-----
With the leverage :math:`h_i`, a residual is standardised by :math:`\sqrt{\hat\phi (1 - h_i)}`.
For a standardised Pearson residual :math:`r_i` and :math:`p` coefficients, Cook's distance is
:math:`r_i^2 h_i / (p (1 - h_i))`.
"""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats
from rlocal.frames.columns.column import Column, as_column, as_factor
from rlocal.frames.formula.frame import FormulaFrame
from rlocal.frames.rows import Rows
from rlocal.plots import canvas
from rlocal.plots.bands import Band
from rlocal.plots.curves import Key
from rlocal.plots.effects import Profiles, plot_along
from rlocal.regression.linear import LinearFit

_LABELLED = 3
_TAILS = np.array([0.025, 0.975])
_GUIDE = {"color": canvas.GREY, "linestyle": "--", "linewidth": 1}


def plot_diagnostics(fit: LinearFit, ax: Any, style: dict[str, Any]) -> Any:
    """Residuals against the fit, normal quantiles, scale against location, and leverage."""
    from scipy.special import ndtri

    leverages = fit.leverages
    rows = np.flatnonzero((fit.arrays.weights > 0) & (leverages < 1 - 1e-10))
    if not (rows.size and fit.dispersion > 0):
        raise ValueError("The fit is exact, so it has no residuals to draw. Pass kind='fit'.")
    linear, leverages = fit.linear_predictor[rows], leverages[rows]
    scales = np.sqrt(fit.dispersion * (1 - leverages))
    residuals, pearson = fit.deviance_residuals[rows], fit.pearson_residuals[rows] / scales
    standard = residuals / scales
    quantiles = ndtri((standard.argsort().argsort() + 0.5) / rows.size)
    cooks = pearson**2 * leverages / (1 - leverages)
    is_glm = fit.arrays.family is not None
    response = fit.frame.response
    across = "Linear predictor" if is_glm else canvas.named(response, "Fitted value")
    up = "Deviance residual" if is_glm else canvas.differences(response, "Residual")
    pictures = [
        (linear, residuals, across, up, abs(residuals)),
        (quantiles, standard, "Normal quantile", "Standardised residual", abs(standard)),
        (linear, np.sqrt(abs(standard)), across, "√|Standardised residual|", abs(standard)),
        (leverages, pearson, "Leverage", "Standardised residual", cooks),
    ]
    axes = canvas.panels(ax, 4 if ax is None or np.size(ax) > 1 else 1)
    for panel, (x, y, x_label, y_label, sizes) in zip(axes, pictures, strict=False):
        canvas.scatter(panel, x, y, x_label, y_label, style)
        _label_extremes(panel, x, y, sizes, fit.frame.index[rows])
    axes[0].axhline(0, **_GUIDE)
    if len(axes) > 1:
        axes[1].axline((0, 0), slope=1, **_GUIDE)
        _cooks_contours(axes[3], fit.rank)
    return canvas.returned(axes)


def _label_extremes(ax: Any, x: Floats, y: Floats, sizes: Floats, labels: Any) -> None:
    extreme = np.argsort(-sizes)[:_LABELLED]
    ax.plot(x[extreme], y[extreme], "o", color="black", markersize=4, fillstyle="none")
    ax.margins(y=0.1)
    for rank, row in enumerate(extreme[np.argsort(y[extreme])]):
        is_right = x[row] > (x.min() + x.max()) / 2
        ax.annotate(
            canvas.literal(labels[row], 20),
            (x[row], y[row]),
            (-5 if is_right else 5, 9 * (rank - 1)),
            textcoords="offset points",
            ha="right" if is_right else "left",
            va="center",
            fontsize="x-small",
        )


def _cooks_contours(ax: Any, rank: int) -> None:
    ax.set_xlim(left=0)
    ax.set_ylim(ax.get_ylim())
    leverages = np.linspace(0, min(ax.get_xlim()[1], 1), 200)[1:]
    heights = np.sqrt(0.5 * rank * (1 - leverages) / leverages)
    ax.plot(leverages, heights, leverages, -heights, **_GUIDE)
    if heights[-1] < np.abs(ax.get_ylim()).max():
        ax.set_title("Dashed: Cook's distance of 0.5", loc="left", fontsize="small")


def plot_fit(
    fit: LinearFit, ax: Any, which: str | Sequence[str] | None, style: dict[str, Any]
) -> Any:
    """The fit against each column of the data that it uses, with its 95% interval.

    Where a GLM has several, it is drawn on the link's scale, on which their effects add up.
    """
    frame = cast(FormulaFrame, fit.frame)
    as_labels = {
        name
        for variable, (column, *_) in frame.blueprint.trained.items()
        if column.is_factor and column.storage == "category"
        for name in variable.columns
    }
    columns = [
        (as_factor if name in as_labels else as_column)(str(name), values)
        for name, values in frame.inputs().items()
    ]
    link, name = fit.family.link, frame.response.name
    is_on_link = len(columns) > 1 and link.name != "identity"

    def typed(inputs: Rows) -> Rows:
        durations = {
            column.name: pd.to_timedelta(column.values, "D")
            for column in inputs.predictors
            if column.storage == "duration"
        }
        return frame.typed(inputs.to_pandas().assign(**durations))

    def heights(inputs: Rows, position: int) -> Floats:
        rows = typed(inputs)
        return fit.predict_link(rows) if is_on_link else fit.predict_mean(rows)

    def band(inputs: Rows, position: int) -> Band:
        limits = fit.confidence_limits(typed(inputs), _TAILS, is_on_link)
        return Band(None, limits, target="the model's curve")

    response = Column(name, "numeric", fit.arrays.y)
    if frame.response.is_time:
        response = frame.response.holding(fit.arrays.y)
    if is_on_link:
        response = Column(
            f"{link.name}({name})", "numeric", fit.linear_predictor + fit.working_residuals
        )
    profiles = Profiles(
        response, heights, band, observed=response.values, has_far_points=is_on_link
    )
    key = Key()
    axes = plot_along(Rows(tuple(columns), frame.index), profiles, ax, which, style, key)
    key.draw(canvas.top_right(axes))
    return canvas.returned(axes)
