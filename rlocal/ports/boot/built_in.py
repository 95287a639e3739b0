"""The statistics that ``boot`` takes by name."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rlocal._support import checks
from rlocal._support.messages import counted, shown
from rlocal.frames.columns.tables import as_table, has_names
from rlocal.frames.columns.vectors import as_numbers, complete_numbers
from rlocal.ports.boot.arguments import FOR_BLOCKS
from rlocal.resampling.statistic import Statistic
from rlocal.resampling.summaries import Means, Quantiles, Spreads
from rlocal.resampling.user_statistic.user_data import Groups


def built_in(
    name: str, data: Any, options: Mapping[str, Any], cluster: str | None = None
) -> Statistic:
    """The statistic of that name, for a vector or for each column of a table but `cluster`."""
    kind = checks.option("statistic", name, ("mean", "median", "var", "sd", "cor", "quantile"))
    if "block" in options:
        raise TypeError(FOR_BLOCKS)
    for option in options.keys() - ({"probs"} if kind == "quantile" else set()):
        raise TypeError(
            f"boot() has no argument {option!r}, nor has statistic={kind!r}. Check its spelling, "
            "or give a function of the data and the indices that takes it."
        )
    if isinstance(data, Groups):
        raise TypeError(
            f"statistic={kind!r} is for rows of numbers, but data is a list of groups. Give a "
            "function, such as lambda d, i: pd.concat(d[i]).mean()."
        )
    named = {"data": data} if np.ndim(data) == 1 and not has_names(data) else as_table("data", data)
    wanted = [(str(label), values) for label, values in named.items() if str(label) != cluster]
    if cluster is not None and not wanted:
        raise ValueError(f"data has only the column cluster={cluster!r}. Add some numbers.")
    labels = [label for label, _ in wanted]
    columns = np.array([complete_numbers(label, values) for label, values in wanted])
    is_too_small = columns.shape[1] < 2 or len(columns) < (2 if kind == "cor" else 1)
    if kind in ("var", "sd", "cor") and is_too_small:
        raise ValueError(
            f"statistic={kind!r} needs more data than {counted(columns.shape[1], 'row')} and "
            f"{counted(len(columns), 'column')}. Give two rows, and for 'cor' two columns."
        )
    names = labels if len(labels) > 1 else [kind]
    if kind == "mean":
        return Means(columns, names)
    if kind == "median":
        return Quantiles(columns, names, np.array([0.5]))
    if kind != "quantile":
        return Spreads(columns, names, kind)
    probs = as_numbers("probs", options.get("probs", (0, 0.25, 0.5, 0.75, 1))).copy()
    if not (probs.size and ((probs >= 0) & (probs <= 1)).all()):
        raise ValueError(
            f"probs={shown(options['probs'])} cannot be used. Give probabilities from 0 to 1."
        )
    starts = [f"{label} " for label in labels] if len(labels) > 1 else [""]
    return Quantiles(columns, [f"{start}{100 * p:g}%" for start in starts for p in probs], probs)
