"""Evaluating a formula again, on other rows, without reading it or building a model frame.

This serves a model that is fitted inside a resampling loop. It takes only what is plain: columns,
``factor(column)``, and arithmetic on numbers. Anything else is left to `model_frame`.
"""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import CodeType
from typing import Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Array, Floats
from rlocal._support.caller import user_variables
from rlocal.frames.columns.column import Column, as_column, as_factor
from rlocal.frames.columns.suspects import check_not_identifier
from rlocal.frames.formula.frame import FormulaFrame
from rlocal.frames.formula.variables import Variable, is_users_own
from rlocal.frames.formula.vocabulary import CONSTANTS, FUNCTIONS, TRANSFORMS

_ARITHMETIC = (
    *(ast.Expression, ast.Name, ast.Load, ast.Constant, ast.Call, ast.keyword),
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.UnaryOp, ast.USub),
)
_OF_NUMBERS = ("I", "offset", "log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "sin", "cos")
_FACTORS = ("factor", "as.factor")
_FEW_COLUMNS = 30


def _learnt_and_applied(name: str, *arguments: Any, **options: Any) -> Floats:
    transform: Any = TRANSFORMS[name]()
    transform.memorize_chunk(*arguments, **options)
    return transform.transform(*arguments, **options)


_KNOWN: dict[str, Callable[..., Any]] = {
    **{name: FUNCTIONS[name] for name in _OF_NUMBERS},
    **{name: partial(_learnt_and_applied, name) for name in ("poly", "scale", "bs", "ns")},
}
_KNOWN |= {f"np.{name}": getattr(np, name) for name in ("log", "exp", "sqrt")}


@dataclass(frozen=True)
class _Numbers:
    """A numeric variable of `width` columns. A column of the data has no `code`."""

    variable: Variable
    code: CodeType | None
    functions: dict[str, Any]
    width: int

    def __call__(self, table: Any, rows: Any) -> list[Array] | None:
        inputs = {}
        for position, name in enumerate(self.variable.columns):
            column = table[name]
            if not isinstance(column.dtype, np.dtype) or column.dtype.kind not in "fi":
                return None
            values = column if type(table) is dict else column.values
            inputs[f"_c{position}"] = values[rows].astype(float)
        if self.code is None:
            return list(inputs.values())
        with np.errstate(all="ignore"):
            values = eval(self.code, self.functions, inputs)
        return list(values.T.reshape(self.width, len(values)))


@dataclass(frozen=True)
class _Codes:
    """A factor, whose rows must have all of its levels and no others."""

    variable: Variable
    form: tuple[Any, ...]

    def __call__(self, table: pd.DataFrame, rows: Any) -> list[Array] | None:
        (name,) = self.variable.columns
        column = (as_column if self.variable.is_column else as_factor)(name, table[name]).take(rows)
        is_same = _form(column) == self.form and column.counts.all()
        return [column.codes] if is_same and column.codes.min() >= 0 else None


def _form(column: Column) -> tuple[Any, ...]:
    return column.kind, repr(column.levels)  # as text, since 1 equals True


def _reader(variable: Variable, columns: list[Column]) -> _Numbers | _Codes | None:
    if columns[0].is_factor:
        is_converted = variable.code == "_n0 ( _c0 )" and variable.names[0] in _FACTORS
        return _Codes(variable, _form(columns[0])) if variable.is_column or is_converted else None
    if variable.is_column:
        return _Numbers(variable, None, {}, 1)
    tree = ast.parse(variable.code.strip(), mode="eval")
    if not (
        {*variable.names} <= {*_KNOWN} and all(isinstance(n, _ARITHMETIC) for n in ast.walk(tree))
    ):
        return None
    functions = {f"_n{position}": _KNOWN[name] for position, name in enumerate(variable.names)}
    return _Numbers(variable, compile(tree, "<formula>", "eval"), functions, len(columns))


@dataclass(frozen=True)
class PlainFormula:
    """How a frame's formula reads any table that has the same `columns`. It holds no rows."""

    columns: list[Any]
    readers: list[_Numbers | _Codes]
    functions: set[str]
    # What a dot brought in that could be an identifier, by position.
    swept: list[tuple[int, Column]]
    was_matrix: bool

    @classmethod
    def of(cls, frame: FormulaFrame) -> "PlainFormula | None":
        """None unless the formula is plain, and has one numeric response."""
        blueprint, table = frame.blueprint, frame.data.source
        if frame.stored.vectors or len(frame.responses) != 1 or frame.response.is_factor:
            return None
        captured = frame.arguments["formula"].captured
        columns = table.columns.tolist()
        is_named = all(type(name) is str for name in columns)
        if not is_named or any(_KNOWN.get(name) is not each for name, each in captured.items()):
            return None
        variables = {blueprint.parsed.responses[0]: [frame.response], **blueprint.trained}
        readers = [reader for pair in variables.items() if (reader := _reader(*pair))]
        functions = {name for variable in variables for name in variable.names}
        swept = [
            (position, column.holding(np.empty(0)))
            for position, (variable, (column, *_)) in enumerate(variables.items())
            if position and variable not in blueprint.parsed.named and column.storage != "real"
        ]
        if len(readers) < len(variables):
            return None
        is_matrix = all(isinstance(each, _Numbers) for each in readers) and all(
            dtype == np.float64 for dtype in table.dtypes
        )
        return cls(
            columns, readers, functions, swept, is_matrix and 1 < len(columns) <= _FEW_COLUMNS
        )

    def values(self, table: pd.DataFrame, rows: Any) -> list[list[Array]] | None:
        """The columns of the response and of each variable. None if the table needs more care."""
        if table.columns.tolist() != self.columns:
            return None
        if self.functions:
            visible = user_variables()
            is_numpys = visible.get("np", np) is CONSTANTS["np"]
            if not is_numpys or any(is_users_own(visible.get(name)) for name in self.functions):
                return None
        source: Any = table
        # Only the view of one block of numbers is read-only. It is far quicker than a Series each.
        if self.was_matrix and not (matrix := table.to_numpy()).flags.writeable:
            source = dict(zip(self.columns, matrix.T, strict=True))
        values = []
        for reader in self.readers:
            try:
                columns = reader(source, rows)
            except (ValueError, TypeError, IndexError):
                return None
            if columns is None:
                return None
            values.append(columns)
        for position, column in self.swept:
            check_not_identifier(column.holding(1.0 * values[position][0]))
        return values
