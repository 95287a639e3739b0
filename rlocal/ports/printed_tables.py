"""R's layout of a two-way table, which caret and e1071 share."""

import numpy as np
import pandas as pd

from rlocal.frames.columns.levels import label_text
from rlocal.models import layout

_MOST_LEVELS = 100


def as_in_r(label: object) -> str:
    """A label's text, with R's spelling of True and False."""
    return str(label).upper() if isinstance(label, bool | np.bool_) else label_text(label)


def two_way(table: pd.DataFrame, by_column: bool = False) -> str:
    """A table under the names of its margins. Its numbers are formatted all together, or not."""
    shown = table.iloc[:_MOST_LEVELS, :_MOST_LEVELS]
    values = shown.to_numpy().T
    if values.dtype == object:
        columns = values.tolist()
    elif by_column:
        columns = [layout.numbers(column) for column in values]
    else:
        is_whole = values.dtype.kind == "i"
        cells = [str(each) for each in values.flat] if is_whole else layout.numbers(values.flat)
        columns = np.reshape(layout.right_aligned(cells), values.shape).tolist()
    down, across = (str(margin.name or "") for margin in table.axes)
    stubs = layout.left_aligned([f"  {as_in_r(label)}" for label in shown.index])
    stubs = [stub.rjust(len(down)) for stub in stubs]
    lines = layout.matrix(stubs, list(map(as_in_r, shown.columns)), columns, down).split("\n")
    for start in range(0, len(lines), len(stubs) + 1):
        lines[start] = f"{' ' * len(stubs[0])}{across}\n{lines[start]}"
    if shown.shape != table.shape:
        lines.append(f" [ the first {_MOST_LEVELS} levels are shown ]")
    return "\n".join(lines)
