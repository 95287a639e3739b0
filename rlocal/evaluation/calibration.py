"""Whether probabilities mean what they say."""

from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Bools, Floats
from rlocal.losses.mean_loss import wilson_interval
from rlocal.plots import canvas

_MOST_BINS, _LEAST_ROWS = 10, 25


def calibration_table(
    is_case: Bools, probabilities: Floats, weights: Floats | None = None
) -> pd.DataFrame:
    """For bins of about equal weight, their `predicted` and `observed` proportion of cases.

    Equal probabilities share a bin. The limits are Wilson's, at 95%, for the bin's effective size.
    Where cases weigh r times as much as the others on average, as under a prior, they are found
    without that factor, and their odds are then multiplied by r.
    """
    weights = np.ones(is_case.size) if weights is None else weights
    known = ~np.isnan(probabilities) & (weights > 0)
    is_case, probabilities, weights = is_case[known], probabilities[known], weights[known]
    count = min(max(is_case.size // _LEAST_ROWS, 2), _MOST_BINS)
    places = np.unique(probabilities, return_inverse=True)[1]
    at_each = np.bincount(places, weights)
    bins = ((at_each.cumsum() - at_each / 2) * count // at_each.sum())[places]
    total = partial(np.bincount, np.unique(bins, return_inverse=True)[1])

    has_both = is_case.any() and not is_case.all()
    r = weights[is_case].mean() / weights[~is_case].mean() if has_both else 1
    even = np.where(is_case, weights / r, weights)
    trials = zip(
        total(even * is_case) / total(even), total(even) ** 2 / total(even**2), strict=True
    )
    z = NormalDist().inv_cdf(0.975)
    limits = np.array([wilson_interval(p, n, z) for p, n in trials]).T
    lower, upper = r * limits / (r * limits + 1 - limits)
    predicted, observed = (total(weights * x) / total(weights) for x in (probabilities, is_case))
    columns = {"predicted": predicted, "observed": observed, "rows": total()}
    return pd.DataFrame(columns | {"lower": lower, "upper": upper})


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
