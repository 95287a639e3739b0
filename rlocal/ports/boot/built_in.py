"""The statistics that ``boot`` takes by name."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints, effective_size
from rlocal._support.messages import counted
from rlocal.frames.clusters import Clusters
from rlocal.frames.columns.column import Column, as_column, storage_of
from rlocal.frames.columns.tables import NamedColumns, as_series, as_table, has_names, paired
from rlocal.frames.columns.vectors import as_numbers, as_probabilities, complete_numbers
from rlocal.frames.formula.reading import is_column_of
from rlocal.frames.frame import ModelFrame
from rlocal.models import layout
from rlocal.models.case_weights import one_row_per_case, with_case_weights
from rlocal.ports.boot.arguments import FOR_BLOCKS
from rlocal.ports.boot.results import AboutWeights
from rlocal.resampling.statistic import Statistic
from rlocal.resampling.summaries import Means, Quantiles, Spreads
from rlocal.resampling.user_statistic.user_data import Groups
from rlocal.resampling.weighted_summaries import WeightedMoments, WeightedQuantiles


class Cases(NamedTuple):
    """The `rows` of the data, once for each case, and their sampling weights if they have any."""

    rows: Ints
    weights: Floats | None
    column: str | None  # that of the weights

    @classmethod
    def of(cls, weights: Any, data: Any, n: int) -> "Cases":
        """Read ``weights=``: a column's name, or a value for each of the `n` rows."""
        column = weights if isinstance(weights, str) else None
        if isinstance(weights, pd.Series) and isinstance(data, pd.DataFrame):
            is_column = is_column_of(weights, NamedColumns("data", data), str(weights.name))
            column = str(weights.name) if is_column else None
        if isinstance(weights, str) and has_names(data):
            weights = NamedColumns("data", data)[weights]
        elif not isinstance(weights, str):
            weights = paired("weights", weights, data, n).array
        cases = one_row_per_case(with_case_weights(ModelFrame((), pd.RangeIndex(n)), weights))
        return cls(cases.rows, cases.weights, column)

    def clusters(self, cluster: Any, data: Any, n: int) -> Clusters:
        """Read ``cluster=``, which is for the `n` rows of the data."""
        if isinstance(cluster, str):
            return Clusters.of(cluster, data, n, rows=self.rows)
        labels = paired("cluster", cluster, data, n).array[self.rows]
        return Clusters.of(labels, None, self.rows.size)

    @property
    def note(self) -> str:
        """For a summary."""
        if self.weights is None:
            counts = "The weights" + (f" {self.column!r}" if self.column else "")
            return AboutWeights(
                f"{counts} are whole numbers, so they count {self.rows.size:,} cases, which are "
                "drawn one by one. If they are sampling weights, divide them by their mean."
            )
        return about_weights(self.weights, self.column, "sampling weights")


def about_weights(weights: Floats, column: Any, noun: str = "weights") -> str:
    """For the summary of a bootstrap whose rows keep their weights."""
    name = f" {column!r}" if isinstance(column, str) else ""
    return AboutWeights(
        f"The rows keep their {noun}{name}, from {layout.number(weights.min(), 4)} to "
        f"{layout.number(weights.max(), 4)}, which make {weights.size:,} rows worth "
        f"{effective_size(weights):,.0f} of equal weight."
    )


def built_in(
    name: str,
    data: Any,
    options: Mapping[str, Any],
    cluster: str | None = None,
    cases: Cases | None = None,
    strata: Any = None,
) -> Statistic:
    """The statistic of that name, for a vector or each column but those of the design."""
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
    roles = {"cluster": cluster, "weights": cases and cases.column}
    if isinstance(strata, str) and strata in named:
        is_design = cluster is not None or as_column(strata, named[strata]).is_factor
        roles["strata"] = strata if is_design else None
    wanted = [(str(key), values) for key, values in named.items() if str(key) not in roles.values()]
    if not wanted and (used := [f"{k}={v!r}" for k, v in roles.items() if v is not None]):
        raise ValueError(f"data has only the column {' and '.join(used)}. Add some numbers.")
    times = [_time_of(label, values) for label, values in wanted]
    wanted = [(label, t.values if t else x) for (label, x), t in zip(wanted, times, strict=True)]
    weights = None if cases is None else cases.weights
    if cases is not None:
        wanted = [(label, as_numbers(label, values)[cases.rows]) for label, values in wanted]
    labels = [label for label, _ in wanted]
    columns = np.array([complete_numbers(label, values) for label, values in wanted])
    is_too_small = columns.shape[1] < 2 or len(columns) < (2 if kind == "cor" else 1)
    if kind in ("var", "sd", "cor") and is_too_small:
        raise ValueError(
            f"statistic={kind!r} needs more data than {counted(columns.shape[1], 'row')} and "
            f"{counted(len(columns), 'column')}. Give two rows, and for 'cor' two columns."
        )
    statistic = _statistic(kind, labels, columns, weights, options)
    if kind not in ("var", "cor"):
        each = len(statistic.names) // len(times)
        spreads = [time and replace(time, storage="duration") for time in times]
        statistic.times = [t for t in (spreads if kind == "sd" else times) for _ in range(each)]
    return statistic


def _time_of(label: str, values: Any) -> Column | None:
    series = as_series(label, values)
    is_time = series.dtype.kind not in "fiub" and storage_of(label, series) in ("date", "duration")
    return as_column(label, series) if is_time else None


def _statistic(
    kind: str,
    labels: list[str],
    columns: Floats,
    weights: Floats | None,
    options: Mapping[str, Any],
) -> Statistic:
    names = labels if len(labels) > 1 else [kind]
    quantiles = Quantiles if weights is None else partial(WeightedQuantiles, weights=weights)
    if kind == "median":
        return quantiles(columns, names, np.array([0.5]))
    if kind != "quantile":
        if weights is not None:
            return WeightedMoments(columns, names, kind, weights)
        return Means(columns, names) if kind == "mean" else Spreads(columns, names, kind)
    probs = as_probabilities("probs", options.get("probs", (0, 0.25, 0.5, 0.75, 1)), with_ends=True)
    starts = [f"{label} " for label in labels] if len(labels) > 1 else [""]
    return quantiles(columns, [f"{start}{100 * p:g}%" for start in starts for p in probs], probs)
