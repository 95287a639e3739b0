"""Coefficients and their tests, laid out as R prints them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import EPSILON, Floats
from rlocal.models import layout
from rlocal.models.report import Report

if TYPE_CHECKING:
    from statsmodels.iolib.summary import Summary

LEGEND = "Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1"  # noqa: RUF001
MOST_SHOWN = 200
_MARKS = {0.001: "***", 0.01: "**", 0.05: "*", 0.1: "."}


def figures(value: float) -> str:
    """To four significant figures."""
    return "NaN" if np.isnan(value) else layout.number(float(f"{value:.4g}"))


def mark(p: float) -> str:
    """The stars of a p-value."""
    return next((stars for level, stars in _MARKS.items() if p < level), "")


def p_values(values: Floats, digits: int) -> list[str]:
    """R's ``format.pval``: the small and the large each share a form, and the tiny are a bound."""
    texts = np.full(values.shape, "NA", object)
    is_tiny = values < EPSILON
    is_large = values >= 1e-4
    for group in (is_large, (values >= EPSILON) & ~is_large):
        texts[group] = layout.numbers(values[group], digits)
    figures, width = max(digits - 2, 1), max(map(len, texts[values >= EPSILON]), default=0)
    if width and figures + 6 > width:
        figures = max(width - 7, 1)
    space = "" if figures == 1 and width <= 6 else " "
    texts[is_tiny] = f"<{space}{layout.number(EPSILON, figures)}"
    return texts.tolist()


def coefficient_matrix(table: pd.DataFrame) -> str:
    """R's ``printCoefmat``, of estimates, standard errors, statistics and p-values."""
    shown = table[:MOST_SHOWN]
    values = shown.to_numpy()
    sizes = abs(values[:, :2])
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    decimals = max(3 - math.floor(math.log10(sizes.min())), 1) if sizes.size else 3
    both = layout.numbers((round(float(each), decimals) for each in values[:, :2].T.ravel()), 4)
    columns = [
        both[: len(shown)],
        both[len(shown) :],
        layout.numbers(values[:, 2].round(3), 4),
        p_values(values[:, 3], 3),
    ]
    for row, column in zip(*np.nonzero(np.isnan(values) & ~np.isnan(values[:, :1])), strict=True):
        columns[column][row] = "NaN"
    names, marks = list(table.columns), list(map(mark, values[:, 3]))
    if any(marks):
        names, columns = [*names, ""], [*columns, layout.left_aligned(marks)]
    lines = [layout.matrix(list(shown.index), names, columns), *about_hidden(len(table))]
    return "\n".join([*lines, "---", LEGEND] if any(marks) else lines)


def about_hidden(count: int) -> list[str]:
    """A line about the coefficients that a printout leaves out, if there are any."""
    hidden = count - MOST_SHOWN
    return [f"There are {hidden:,} more, which tidy() has."] if hidden > 0 else []


def under_names(names: Sequence[Any], values: Floats, gap: int) -> str:
    """Values to four figures under their names, at one width, with a `gap` after each."""
    cells = layout.right_aligned([*map(str, names), *layout.numbers(values, 4)])
    across = max(layout.WIDTH // (len(cells[0]) + gap), 1)
    halves = cells[: len(names)], cells[len(names) :]
    return "\n".join(
        "".join(cell + " " * gap for cell in half[start : start + across])
        for start in range(0, len(names), across)
        for half in halves
    )


def percent_labels(probabilities: Floats) -> list[str]:
    """The names of the columns of R's ``confint``, such as "2.5 %"."""
    return [f"{float(text):g} %" for text in layout.numbers(100 * probabilities, 3)]


def worded_summary(report: Report, text: str, departures: Sequence[str]) -> "Summary":
    """A summary whose HTML and LaTeX are the report's, and whose text is R's own."""
    from rlocal.ports.stats.worded_summary import WordedSummary

    notes = (*report.notes, *(f"Differs from R: {departure}" for departure in departures))
    fresh = (layout.wrapped(note) for note in notes if note not in text)
    return WordedSummary(replace(report, notes=notes), "\n".join([text, *fresh]))
