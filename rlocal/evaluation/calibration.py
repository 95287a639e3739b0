"""Whether probabilities mean what they say."""

from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Bools, Floats
from rlocal.losses.mean_loss import wilson_interval
from rlocal.plots import canvas

_MOST_BINS, _LEAST_ROWS = 10, 25


def calibration_table(is_case: Bools, probabilities: Floats) -> pd.DataFrame:
    """For bins of about equally many rows, their `predicted` and `observed` proportion of cases.

    Equal probabilities share a bin. The limits are Wilson's, at 95%.
    """
    rows = pd.DataFrame({"predicted": probabilities, "observed": is_case}).dropna()
    count = min(max(len(rows) // _LEAST_ROWS, 2), _MOST_BINS)
    bins = rows.groupby(((rows["predicted"].rank() - 0.5) * count // len(rows)).to_numpy())
    table = bins.mean().assign(rows=bins.size()).reset_index(drop=True)
    z = NormalDist().inv_cdf(0.975)
    limits = [wilson_interval(p, n, z) for p, n in table[["observed", "rows"]].to_numpy()]
    table[["lower", "upper"]] = np.array(limits)
    return table


def plot_calibration(
    tables: dict[Any, pd.DataFrame], name: str, ax: Any, style: dict[str, Any]
) -> Any:
    """Draw the `calibration_table` of each of some classes of the response `name`."""
    (ax,) = canvas.panels(ax, 1)
    lines = []
    for position, table in enumerate(tables.values()):
        look = canvas.styled(
            style, color=canvas.colour(position), marker=canvas.marker(position), markersize=4
        )
        lines += ax.plot(table["predicted"], table["observed"], **look)
        ax.vlines(table["predicted"], table["lower"], table["upper"], look["color"], alpha=0.4)
    top = max(table[["predicted", "upper"]].max().max() for table in tables.values())
    ax.plot([0, top], [0, top], color=canvas.GREY, linestyle="--", linewidth=1)
    event = "the class" if len(tables) > 1 else next(iter(tables))
    across = f"Predicted probability of {event}"
    canvas.label_axes(ax, across, "Observed proportion, 95% interval", "Calibration")
    if len(tables) > 1:
        canvas.legend(ax, lines, list(tables), name)
    return ax
