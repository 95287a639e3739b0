"""Reading a formula against the user's data: its columns, their vectors, and the subset."""

from collections.abc import Mapping
from copy import deepcopy
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Ints
from rlocal._support.messages import shown
from rlocal.frames.columns.column import as_column
from rlocal.frames.columns.tables import NamedColumns, as_series, paired
from rlocal.frames.formula.evaluation import Evaluator
from rlocal.frames.formula.stored_data import StoredData
from rlocal.frames.formula.subsets import subset_rows
from rlocal.frames.formula.syntax import (
    Formula,
    ParsedFormula,
    SelfContained,
    parse,
    parse_condition,
)
from rlocal.frames.formula.variables import Translator, Variable


def read_formula(
    text: Any, data: Any, subset: Any, has_groups: bool, weights: Any
) -> tuple[StoredData, Formula, ParsedFormula]:
    """Copy the data, read the formula against its columns, and choose the rows."""
    if not isinstance(text, str):
        raise TypeError(f"formula={shown(text)} is not text. Give a string such as 'y ~ x'.")
    earlier = data if isinstance(data, StoredData) else None
    if earlier:
        whole = earlier.without_vectors()
    else:
        whole = NamedColumns.copy_of("data", pd.DataFrame() if data is None else data)
    if data is not None and not len(whole):
        raise ValueError("data is empty: it has no rows. Check the step that made it.")
    translator = Translator(
        whole,
        None if data is None else len(whole),
        getattr(text, "captured", {}),
        _earlier_vectors(text, has_same_data=bool(earlier)),
        sees_caller=not isinstance(text, SelfContained),
    )
    reserved = {
        *getattr(text, "reserved", ()),
        *_column_of(weights if "." in text else None, whole),
    }
    parsed = parse(text, translator, has_groups, reserved)

    given = subset.subset if isinstance(subset, StoredData) else deepcopy(subset)
    if isinstance(subset, StoredData):
        subset = subset.rows if subset is data else given
    condition = parse_condition(subset, translator) if isinstance(subset, str) else None
    if translator.vectors:
        whole = NamedColumns(whole.name, _with_vectors(whole.table.copy(), translator.vectors))
    rows = _chosen_rows(whole, subset, condition, translator.captured)
    if earlier:
        earlier.check_has(rows, is_condition=condition is not None)

    variables = list(chain(parsed.responses, *parsed.terms, parsed.offsets))
    used = dict.fromkeys(name for variable in variables for name in variable.columns)
    if earlier:
        constants = [name for name, each in translator.captured.items() if not callable(each)]
        earlier.check_kept([*used, *constants, *(condition.columns if condition else ())])
    formula = Formula(text)
    formula.captured, formula.reserved = translator.captured, reserved
    formula.source = StoredData(
        whole,
        rows,
        used=used,
        subset=given,
        vectors=tuple(translator.vectors),
        named={name for variable in parsed.named for name in variable.columns},
        available=earlier.available if earlier else None,
        lost=earlier.lost if earlier else frozenset(),
    )
    return formula.source, formula, parsed


def _earlier_vectors(formula: str, has_same_data: bool) -> dict[str, pd.Series]:
    """The caller's vectors as a formula first found them, unless a pickle has lost some rows."""
    source = getattr(formula, "source", None)
    if source is None or not (has_same_data or source.available is None):
        return {}
    return {
        name: source.columns[name] for name in source.vectors if name in source.columns.positions
    }


def _column_of(weights: Any, data: NamedColumns) -> list[str]:
    """The column that `weights` names, or whose values it has. One of its own name comes first."""
    if weights is None or isinstance(weights, str):
        return [weights] if weights else []
    own = str(getattr(weights, "name", None))
    names = sorted(data.positions, key=lambda name: name != own)
    return list(islice((name for name in names if is_column_of(weights, data, name)), 1))


def is_column_of(weights: Any, data: NamedColumns, name: str) -> bool:
    """Whether the column `name` holds these very numbers."""
    if len(data.positions.get(name, ())) != 1:
        return False
    both = data[name], as_series("weights", weights)
    if not all(each.dtype.kind in "iuf" for each in both):
        return False
    first, second = (each.to_numpy(float, na_value=np.nan) for each in both)
    return np.array_equal(first, second, equal_nan=True)


def _with_vectors(table: pd.DataFrame, vectors: Mapping[str, Any]) -> pd.DataFrame:
    for name, vector in vectors.items():
        if not table.shape[1]:
            table = pd.DataFrame(index=as_series(name, vector).index)
        table[name] = paired(name, vector, table, len(table)).set_axis(table.index).copy()
    return table


def _chosen_rows(
    data: NamedColumns, subset: Any, condition: Variable | None, captured: Mapping[str, Any]
) -> Ints:
    if condition is not None:
        subset = next(iter(Evaluator(condition, captured, data).trained.values())).array
        if as_column("subset", subset).storage != "logical":
            raise ValueError(
                f"subset={condition.label!r} is not True or False in each row. "
                f"Give a condition, such as '{condition.label} == 1'."
            )
    rows = np.arange(len(data)) if subset is None else subset_rows(subset, data.index)
    if not rows.size:
        raise ValueError("No rows are left: the data or the subset is empty. Choose some rows.")
    return rows
