"""The plot of a metric over a grid of settings, for ``train`` and ``tune_knn``."""

from typing import Any

import numpy as np
import pandas as pd

from rlocal.plots import canvas
from rlocal.plots.abridging import Groups
from rlocal.ports.printed_tables import as_in_r


def plot_grid(
    ax: Any, settings: pd.DataFrame, values: Any, best: int, label: str, style: Any
) -> Any:
    """Draw the `values` against the parameter that varies most, with lines for the others."""
    (ax,) = canvas.panels(ax, 1)
    counts = settings.nunique()
    across = counts.idxmax()
    others = [name for name in settings if name != across and counts[name] > 1]
    x, y = settings[across].to_numpy(float), np.asarray(values)
    groups = np.array([", ".join(map(as_in_r, row)) for row in settings[others].to_numpy(object)])
    labels, lines = list(dict.fromkeys(groups.tolist())), {}
    nearness = [-np.nanmin(abs(y[groups == label] - y[best]), initial=np.inf) for label in labels]
    curves = Groups(labels, nearness, ", ".join(others))
    for j in curves.curves:
        rows = np.flatnonzero(groups == labels[j])
        rows = rows[x[rows].argsort()]
        (lines[j],) = ax.plot(x[rows], y[rows], **canvas.styled(style, **curves.points(j)))
    ax.scatter(x[best], y[best], s=220, facecolors="none", edgecolors="black")
    if settings[across].dtype.kind == "b":
        canvas.level_ticks(ax.xaxis, ["FALSE", "TRUE"])
    elif settings[across].dtype.kind == "i":
        ax.locator_params("x", integer=True)
    canvas.label_axes(ax, across, label)
    if others:
        curves.legend(ax, lines)
    return ax
