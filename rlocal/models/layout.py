"""Numbers, vectors and matrices, laid out as R prints them."""

import textwrap
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.levels import label_text

WIDTH = 80
MOST_ROWS, MOST_COLUMNS = 200, 60  # of a table that is shown
_TIME_UNITS = {"days": 1, "hours": 24, "minutes": 1440, "seconds": 86400}  # in a day
_NOT_FINITE = {"nan": "NA", "inf": "Inf", "-inf": "-Inf"}


def numbers(values: Iterable[float], digits: int = 7) -> list[str]:
    """R's ``format``: the fewest common decimals that show every value to `digits` figures."""
    floats = [float(value) + 0.0 for value in values]
    figures, exponents = [1], []
    for value in filter(np.isfinite, floats):
        mantissa, exponent = f"{abs(value):.{digits - 1}e}".split("e")
        figures.append(max(len(mantissa.replace(".", "").rstrip("0")), 1))
        exponents.append(int(exponent))
    decimals = max([0, *(f - e - 1 for f, e in zip(figures[1:], exponents, strict=True))])
    fixed, scientific = (
        [_NOT_FINITE.get(str(value)) or format(value, style) for value in floats]
        for style in (f".{decimals}f", f".{max(figures) - 1}e")
    )
    return right_aligned(fixed if _widest(fixed) <= _widest(scientific) else scientific)


def number(value: float, digits: int = 7) -> str:
    """One number to `digits` significant figures."""
    return numbers([value], digits)[0]


def length(value: float, column: Column, digits: int = 4) -> str:
    """A bandwidth or another length along a column. One in time has its unit."""
    if not column.is_time:
        return number(value, digits)
    unit = next((unit for unit, count in _TIME_UNITS.items() if value * count >= 1), "seconds")
    return f"{number(value * _TIME_UNITS[unit], digits)} {unit}"


def abridgement(n_rows: int, n_columns: int) -> str:
    """What is said of a table that is too large to show, or nothing."""
    sizes = {"rows": (n_rows, MOST_ROWS), "columns": (n_columns, MOST_COLUMNS)}
    parts = [f"{most} of {size:,} {name}" for name, (size, most) in sizes.items() if size > most]
    return f"the first {' and '.join(parts)}" if parts else ""


def zap_small(values: Floats, digits: int = 8) -> Floats:
    """R's ``zapsmall``: round away what is negligible beside the largest value."""
    largest = np.abs(values).max()
    return values.round(min(round(digits - np.log10(largest)), 300)) if largest else values


def _widest(texts: Iterable[str]) -> int:
    return max(map(len, texts), default=0)


def right_aligned(texts: Sequence[str]) -> list[str]:
    """Texts padded on the left to one width."""
    width = _widest(texts)
    return [text.rjust(width) for text in texts]


def left_aligned(texts: Sequence[str]) -> list[str]:
    """Texts padded on the right to one width."""
    width = _widest(texts)
    return [text.ljust(width) for text in texts]


def matrix(
    row_names: Sequence[Any],
    column_names: Sequence[Any],
    columns: Iterable[Sequence[str]],
    corner: str = "",
) -> str:
    """Formatted columns under their names, continued below when a line is full."""
    stubs = left_aligned([corner, *map(label_text, islice(row_names, MOST_ROWS))])
    bands = [stubs]
    for name, cells in islice(zip(column_names, columns, strict=True), MOST_COLUMNS):
        column = right_aligned([label_text(name), *islice(cells, MOST_ROWS)])
        if bands[-1] is not stubs and len(bands[-1][0]) + 1 + len(column[0]) > WIDTH:
            bands.append(stubs)
        bands[-1] = [f"{line} {cell}" for line, cell in zip(bands[-1], column, strict=True)]
    if shown := abridgement(len(row_names), len(column_names)):
        bands.append([f" [ {shown} ]"])
    return "\n".join(line for band in bands for line in band)


def vector(values: Floats, most: int = 200) -> str:
    """Values in lines that each start with their first position, counted from 0."""
    cells = numbers(values[:most])
    margin = len(f"[{len(cells) - 1}]")
    across = max((WIDTH - margin) // (_widest(cells) + 1), 1)
    lines = [
        " ".join([f"[{start}]".rjust(margin), *cells[start : start + across]])
        for start in range(0, len(cells), across)
    ]
    if values.size > most:
        lines.append(f" [ {values.size - most:,} more ]")
    return "\n".join(lines)


def named_vector(names: Sequence[Any], values: Iterable[float]) -> str:
    """Values under their names, all at one width."""
    cells = right_aligned([*map(label_text, names), *numbers(values)])
    lines = matrix([""], cells[: len(names)], ([cell] for cell in cells[len(names) :]))
    return "\n".join(f"{line[1:]} " for line in lines.splitlines())


def outcome_counts(response: Column) -> str:
    """The size of each class, as caret prints it."""
    return f"Training set outcome distribution:\n\n{named_vector(response.levels, response.counts)}"


def wrapped(text: str) -> str:
    """A paragraph, broken into lines."""
    return textwrap.fill(text, WIDTH)
