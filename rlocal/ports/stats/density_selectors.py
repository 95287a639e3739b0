"""R's bandwidth selectors side by side: as a table, and on a plot of the criterion."""

import math
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.findings import wording
from rlocal._support.messages import counted
from rlocal.bandwidths.copied_rows import CopiesLeftOut
from rlocal.bandwidths.density_cv import BiasedCV, UnbiasedCV
from rlocal.bandwidths.pairs import FinePairs
from rlocal.bandwidths.reading import SELECTORS
from rlocal.bandwidths.sample_summary import SampleSummary
from rlocal.bandwidths.selector import Choice
from rlocal.frames.columns.column import Column
from rlocal.models import layout
from rlocal.plots import canvas

_NAMES = ("nrd0", "nrd", "ucv", "bcv", "SJ", "SJ-dpi")


@wording
def _copies_left_out(finding: CopiesLeftOut) -> str:
    return (
        f"The data have {counted(finding.count, 'row')} that repeat another exactly, as in a "
        "resample. R's cross-validation rewards a spike on each, and so chooses too small a "
        "bandwidth. rlocal chooses it from the distinct rows."
    )


def _choices(sample: SampleSummary) -> dict[str, Choice]:
    """Those that exist for these values."""
    if sample.x.size < 2:
        return {}
    choices = {}
    for name in _NAMES:
        try:
            choices[name] = SELECTORS[name].choose(sample)
        except ValueError:
            continue
    return {name: choice for name, choice in choices.items() if choice.bw}


def selector_table(sample: SampleSummary, variable: Column) -> pd.DataFrame:
    """Each selector's bandwidth, with a remark where it needs one."""
    rows = {name: ["", "cannot be found"] for name in _NAMES}
    for name, choice in _choices(sample).items():
        remarks = []
        if choice.caution:
            remarks.append("at an end of its range")
        if choice.findings and sample.masses is None:
            remarks.append("differs from R")
        rows[name] = [layout.length(choice.bw, variable), ", ".join(remarks)]
    table = pd.DataFrame(rows, ["bandwidth", "remark"]).T.rename_axis("bw=")
    return table.loc[:, (table != "").any()]


def plot_criterion(
    sample: SampleSummary,
    variable: Column,
    bw: float,
    selector: str,
    ax: Any,
    style: dict[str, Any],
) -> Any:
    """The criterion of `selector` against the bandwidth, with all the selectors' choices.

    A plug-in rule minimises the asymptotic error, with the roughness that it estimated. Any other
    bandwidth is shown on the curve of unbiased cross-validation.
    """
    choices = {name: choice.bw for name, choice in _choices(sample).items()}
    if not choices:
        raise ValueError("kind='bandwidth' needs at least two values to choose a bandwidth from.")
    grid = np.geomspace(min(bw, *choices.values()) / 2, max(bw, *choices.values()) * 1.6, 120)
    if selector.startswith("SJ"):
        best = choices[selector.removesuffix("-ste")]
        heights = (1 + (grid / best) ** 5 / 4) / (2 * math.sqrt(math.pi) * sample.size * grid)
        label = f"Asymptotic MISE, as {selector} estimates it"
    else:
        validation = BiasedCV() if selector == "bcv" else UnbiasedCV()
        pairs = FinePairs(sample, grid[0])
        heights = np.array([validation.criterion(pairs, h) for h in grid])
        label = f"{validation.method.upper()} criterion"
    (ax,) = canvas.panels(ax, 1)
    ax.plot(grid, heights, **canvas.styled(style, color="black"))
    if selector.startswith("SJ"):
        # The error grows as the fourth power, which would flatten the dip.
        ax.set_ylim(0, min(heights.max(), 4 * heights.min()))
    used = ax.axvline(bw, color=canvas.GREY, linewidth=5, alpha=0.35)
    marks = [
        ax.axvline(
            h, color=canvas.colour(position), linestyle=canvas.dashes(position), linewidth=1.2
        )
        for position, h in enumerate(choices.values())
    ]
    canvas.plain_log_scale(ax)
    canvas.label_axes(ax, "Bandwidth (days)" if variable.is_time else "Bandwidth", label)
    canvas.legend(ax, [used, *marks], ["used", *choices])
    return ax
