"""Columns that would run without complaint and give nonsense."""

import re

import numpy as np

from rlocal._support.limits import check_size
from rlocal._support.messages import listed, warn
from rlocal.columns.column import Column

_NUMBER = re.compile(r"\s*[-+<>$€£]?\s*(\d[\d.,' ]*|[.,]\d+)([eE][-+]?\d+)?\s*%?\s*")
_FRACTION = re.compile(r"[.,]\d")
_ROW_LABEL = re.compile(
    r".*[a-z](Id|ID)|(?i:(.*[ _.])?id|index|row[ _.]?(names?|number)?|unnamed: 0)"
)
_NO_VALUE = re.compile(r"\s*(|[-?.]+|#?n/?a|nan|null|none|missing|unknown)\s*", re.I)
_MOST_CODES = 12  # whole numbers with more distinct values than this are no longer codes
_FEWEST_IDENTIFIERS = 10
_MOST_CLASSES = 10_000


def check_not_numbers_as_text(column: Column) -> None:
    """Reject text that is mostly numbers, which would otherwise get one level per value."""
    if column.storage != "text":
        return
    labels = [str(level) for level in column.levels]
    numbers = [label for label in labels if _NUMBER.fullmatch(label)]
    odd = [label for label in labels if "," in label or not _NUMBER.fullmatch(label)]
    is_measured = len(numbers) > _MOST_CODES or any(map(_FRACTION.search, numbers))
    has_only_gaps = bool(odd) and all(map(_NO_VALUE.fullmatch, odd))
    if (is_measured or has_only_gaps) and len(numbers) >= max(3, 0.6 * len(labels)):
        raise ValueError(
            f"{column.name!r} looks like numbers that were read as text, with values such as "
            f"{listed((odd + numbers)[:3])}. Convert it with pandas.to_numeric (read_csv has "
            f"decimal= and na_values=), or write factor({column.name}) if these are labels."
        )


def check_not_identifier(column: Column) -> None:
    """Reject a column that "." has swept in although it only tells rows apart."""
    present = column.values[~np.isnan(column.values)]
    if present.size < _FEWEST_IDENTIFIERS:
        return
    remedy = f"Leave it out with `. - {column.name}`, or name it in the formula to keep it."
    if column.kind == "nominal" and np.count_nonzero(column.counts) > 0.9 * present.size:
        raise ValueError(
            f"{column.name!r} has a different label in nearly every row, like an identifier, so "
            f"it cannot predict anything. {remedy}"
        )
    named_like_one = not column.is_factor and _ROW_LABEL.fullmatch(column.name)
    if named_like_one and not (present % 1).any() and np.unique(present).size == present.size:
        warn(f"{column.name!r} looks like a row identifier, but is a predictor. {remedy}")


def check_classes(response: Column) -> None:
    """Refuse so many classes that a table of them by each other could not be held."""
    remedy = "Drop unused levels, merge rare ones, or convert it to numbers"
    check_size(len(response.levels), f"{response.name!r} has {{}} classes", remedy, _MOST_CLASSES)
